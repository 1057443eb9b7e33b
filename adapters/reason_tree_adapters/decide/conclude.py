"""From the options' reviews to a candidate. It never has a certificate: it is a judgment."""

from dataclasses import replace
from typing import Any

from reason_tree.contract import (
    TRY_ALL,
    Candidate,
    Finding,
    InputError,
    Reason,
    Run,
    Status,
    did_you_mean,
)
from reason_tree_adapters.decide.adapter import SHOWN, Decide
from reason_tree_adapters.decide.panel import Recommendation, Review
from reason_tree_adapters.decide.problem import Decision


async def conclude(run: Run[Decision], finding: Finding[Review, str]) -> Candidate:
    panel, reviews = finding.adapter_as(Decide).panel, [leaf.state for leaf in finding.leaves]
    details, choice = _details(run.problem, reviews, modelled=bool(panel)), None
    if len(reviews) < len(run.problem.options):
        return Candidate(None, details=details)
    if skipped := details.get("skipped"):
        pairs, first = {(each["option"], each["fact"]) for each in skipped}, skipped[0]
        run.warn(
            f"The model's review skipped {len(pairs)} of the pairs of an option and a fact (first: "
            f"the {first['by']}, on {first['option']} and fact {first['fact']}), so it was not "
            "asked to recommend."
        )
    elif panel and finding.kind == "exhausted":
        # The model may choose an option that collides only if every other is ruled out too.
        passed = [leaf.state.option for leaf in finding.leaves if leaf.check.status is Status.PASS]
        choice = await panel.chair(reviews, passed or list(run.problem.options))
    if choice:
        chosen = next(review for review in reviews if review.option == choice.option)
        return _candidate(run.problem, chosen, "this is the model's judgment", details, choice)
    clear = [review for review in reviews if not review.collisions]
    if len(clear) == 1:
        return _candidate(run.problem, clear[0], "it is the only option with no collision", details)
    cause, mend = "every option collides with a fact", "Look for an option that has no collision."
    if clear:
        cause = f"{len(clear)} options are free of collisions"
        mend = "Give facts `when` and `needs`, and options their `effects`."
    weigh = "Weigh the options yourself, or have a model do it with --model."
    if panel:
        weigh = "Run it again, with enough --max-calls for the model to finish, or weigh it."
    reason = Reason(code="nothing_to_choose_by", message=f"nothing is recommended: {cause}")
    return Candidate(None, details=details, reason=reason, settle=[mend, weigh])


async def read_answer(run: Run[Decision], answer: str) -> Candidate:
    names, answer = list(run.problem.options), answer.strip()
    named = [answer] if answer in names else [n for n in names if n.casefold() == answer.casefold()]
    if len(named) != 1:
        fix = did_you_mean(answer, names) or f" The options are: {', '.join(names)}."
        raise InputError(f"--answer: there is no option {answer!r}.{fix}", field="answer")
    finding = await run.explore(Decide(run, None), run.problem, TRY_ALL)
    reviews = {leaf.state.option: leaf.state for leaf in finding.leaves if leaf.state}
    details = _details(run.problem, list(reviews.values()), modelled=False)
    if (review := reviews.get(named[0])) is None:
        return Candidate(None, details=details)
    for collision in review.collisions[:SHOWN]:
        run.warn(str(collision))
    basis = f"it has {len(review.collisions) or 'no'} collision{'s' * (len(review.collisions) > 1)}"
    return replace(_candidate(run.problem, review, basis, details), tree=finding.tree())


def _candidate(
    decision: Decision,
    review: Review,
    basis: str,
    details: dict[str, Any],
    choice: Recommendation | None = None,
) -> Candidate:
    name = review.option
    assumptions = ["The facts are true, and no fact that matters is missing."]
    assumptions += [f"This can be borne: {each}" for each in review.collisions[:SHOWN]]
    if not review.collisions:
        effects = decision.options[name].effects
        assumptions.append(f"{name} breaks nothing{' but what is listed' * bool(effects)}.")
        if details["collisions"] and not choice:
            assumptions.append("A collision outweighs whatever else sets the options apart.")
    if choice:
        assumptions += [f"The model: {each}" for each in choice.assumptions]
        details = details | {"rationale": choice.rationale}
    return Candidate(
        {"option": name},
        text=name,
        details=details | {"assumptions": assumptions},
        reason=Reason(code="judgment", message=f"{basis}, and no machine can check a judgment"),
        settle=["Confirm each assumption with someone who can know it."],
    )


def _details(decision: Decision, reviews: list[Review], modelled: bool) -> dict[str, Any]:
    """With a model, every option is paired with every fact, whatever the model left out."""
    collisions = [each.data() for review in reviews for each in review.collisions]
    details: dict[str, Any] = {"collisions": collisions, "assumptions": []}
    if not modelled:
        return details
    pairs = [_pair(review, at + 1) for review in reviews for at in range(len(decision.facts))]
    skipped = [
        {"option": pair["option"], "fact": pair["fact"], "by": role}
        for pair in pairs
        for role, key in (("advocate", "risk"), ("skeptic", "finding"))
        if pair[key] is None
    ]
    return details | {"review": pairs, "skipped": skipped, "rationale": None}


def _pair(review: Review, fact: int) -> dict[str, Any]:
    risk, doubt = (review.risks or {}).get(fact), (review.doubts or {}).get(fact)
    found = doubt.model_dump() if doubt else {"finding": None, "severity": None}
    return {"option": review.option, "fact": fact, "risk": risk} | found
