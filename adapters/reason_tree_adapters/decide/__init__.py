"""The decide domain: every option against every fact. Always unverified."""

from pathlib import Path

from reason_tree.contract import Candidate, Domain, Finding, InputError, Record, Run, did_you_mean
from reason_tree_adapters.decide.adapter import Decide
from reason_tree_adapters.decide.collisions import collisions, unmatched
from reason_tree_adapters.decide.panel import Panel, Review
from reason_tree_adapters.decide.pictures import picture
from reason_tree_adapters.decide.problem import Decision
from reason_tree_adapters.decide.recommendation import SHOWN, Dossier


class Options(Record):
    """None: all that matters to a decision is in its file."""


def adapter(run: Run[Decision]) -> Decide:
    decision = run.problem
    panel = Panel(run.model, decision, collisions(decision), run.warn) if run.model else None
    return Decide(decision, panel)


async def conclude(run: Run[Decision], finding: Finding[Review | None, str]) -> Candidate | None:
    """Nothing is concluded until every option has been heard, or the search has stopped."""
    decide: Decide = finding.adapter
    if finding.kind == "goal":
        return None
    dossier = _dossier(run, decide.reviews if decide.panel else None)
    if skipped := dossier.skipped():
        pairs, first = {(each["option"], each["fact"]) for each in skipped}, skipped[0]
        run.warn(
            f"The model's review skipped {len(pairs)} of the pairs of an option and a fact (first: "
            f"the {first['by']}, on {first['option']} and fact {first['fact']}), so it was not "
            "asked to recommend."
        )
    elif decide.panel and finding.kind == "exhausted":
        reviews = [decide.reviews[name] for name in run.problem.options]
        return dossier.recommend(await decide.panel.chair(reviews, dossier.eligible()))
    return dossier.recommend() if finding.kind == "stopped" or not decide.panel else None


def judge(run: Run[Decision], answer: str) -> Candidate:
    names, answer = list(run.problem.options), answer.strip()
    named = [answer] if answer in names else [n for n in names if n.casefold() == answer.casefold()]
    if len(named) != 1:
        fix = did_you_mean(answer, names) or f" The options are: {', '.join(names)}."
        raise InputError(f"--answer: there is no option {answer!r}.{fix}", field="answer")
    dossier = _dossier(run, None)
    for collision in dossier.against[named[0]][:SHOWN]:
        run.warn(str(collision))
    count = len(dossier.against[named[0]])
    return dossier.candidate(named[0], f"it has {count or 'no'} collision{'s' * (count > 1)}")


def _dossier(run: Run[Decision], reviews: dict[str, Review] | None) -> Dossier:
    for warning in unmatched(run.problem):
        run.warn(warning)
    return Dossier(run.problem, collisions(run.problem), reviews)


def examples(folder: Path) -> list[Decision]:
    demo = {"text": "A customer sees a demo.", "when": "2027-03-01", "needs": "site up"}
    outage = {"breaks": "site up", "when": "2027-03-01T08:00/12:00"}
    options = {"now": {"effects": outage}, "later": "Migrate next month."}
    return [Decision.model_validate({"question": "When?", "facts": [demo], "options": options})]


domain = Domain(
    name="decide",
    summary="Weigh options against facts. INPUT is a YAML file, as in examples/decide/.",
    problem=Decision,
    options=Options,
    adapter=adapter,
    conclude=conclude,
    judge=judge,
    strategy="beam:50",
    picture=picture,
    examples=examples,
)
