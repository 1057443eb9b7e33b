"""From collisions and reviews to a candidate. It never has a certificate: it is a judgment."""

from collections.abc import Iterator
from typing import Any

from reason_tree.contract import Branch, Candidate, Reason
from reason_tree_adapters.decide.collisions import Collision
from reason_tree_adapters.decide.panel import Choice, Review
from reason_tree_adapters.decide.problem import Decision

SHOWN = 5
"""Collisions that are spelt out for one option. `details` has them all."""


class Dossier:
    """All that is known of a decision. `reviews` is `None` if no model took part."""

    def __init__(
        self, decision: Decision, found: list[Collision], reviews: dict[str, Review] | None = None
    ) -> None:
        self.decision, self.found, self.reviews = decision, found, reviews
        self.against: dict[str, list[Collision]] = {name: [] for name in decision.options}
        for collision in found:
            self.against[collision.option].append(collision)
        self.clear = [name for name, against in self.against.items() if not against]

    def pairs(self) -> Iterator[dict[str, Any]]:
        """Every option with every fact, whatever the model left out."""
        for name in self.decision.options if self.reviews is not None else ():
            review = (self.reviews or {}).get(name, Review(name))
            for number in range(1, len(self.decision.facts) + 1):
                doubt = (review.doubts or {}).get(number)
                yield {
                    "option": name,
                    "fact": number,
                    "risk": review.risks.get(number),
                    "finding": doubt and doubt.finding,
                    "severity": doubt and doubt.severity,
                }

    def skipped(self) -> list[dict[str, Any]]:
        return [
            {"option": pair["option"], "fact": pair["fact"], "by": role}
            for pair in self.pairs()
            for role, key in (("advocate", "risk"), ("skeptic", "finding"))
            if pair[key] is None
        ]

    def eligible(self) -> list[str]:
        """The model may not pass over a clear option for a colliding one without a fatal flaw."""
        doomed = {pair["option"] for pair in self.pairs() if pair["severity"] == "fatal"}
        return [name for name in self.clear if name not in doomed] or list(self.decision.options)

    def recommend(self, choice: Choice | None = None) -> Candidate:
        if choice:
            return self.candidate(choice.option, "this is the model's judgment", choice)
        if len(self.clear) == 1:
            return self.candidate(self.clear[0], "it is the only option with no collision")
        cause = "every option collides with a fact"
        if self.clear:
            cause = f"{len(self.clear)} options are free of collisions"
        weigh = "Weigh the options yourself, or have a model do it with --model."
        if self.reviews is not None:
            weigh = "Run it again, with enough --max-calls for the model to finish, or weigh it."
        mend = "Give facts `when` and `needs`, and options their `effects`."
        return Candidate(
            None,
            details=self._details([], None),
            reason=Reason(code="nothing_to_choose_by", message=f"nothing is recommended: {cause}"),
            settle=[mend if self.clear else "Look for an option that has no collision.", weigh],
            tree=self._tree(None),
        )

    def candidate(self, name: str, basis: str, choice: Choice | None = None) -> Candidate:
        assumptions = ["The facts are true, and no fact that matters is missing."]
        assumptions += [f"This can be borne: {each}" for each in self.against[name][:SHOWN]]
        if not self.against[name]:
            effects = self.decision.options[name].effects
            assumptions.append(f"{name} breaks nothing{' but what is listed' * bool(effects)}.")
        if self.found and not choice and not self.against[name]:
            assumptions.append("A collision outweighs whatever else sets the options apart.")
        assumptions += [f"The model: {each}" for each in (choice.assumptions if choice else ())]
        return Candidate(
            {"option": name},
            text=name,
            details=self._details(assumptions, choice),
            reason=Reason(code="judgment", message=f"{basis}, and no machine can check a judgment"),
            settle=["Confirm each assumption with someone who can know it."],
            tree=self._tree(name),
        )

    def _details(self, assumptions: list[str], choice: Choice | None) -> dict[str, Any]:
        details = {"collisions": [each.data() for each in self.found], "assumptions": assumptions}
        if self.reviews is None:
            return details
        return details | {
            "review": list(self.pairs()),
            "skipped": self.skipped(),
            "rationale": choice and choice.rationale,
        }

    def _tree(self, chosen: str | None) -> Branch:
        branches = {}
        for name, option in self.decision.options.items():
            note = " ".join(map(str, self.against[name][:SHOWN])) or "no collision"
            review = (self.reviews or {}).get(name)
            said = f"\n\nIts advocate, a model: {review.case}" if review and review.case else ""
            state = f"{option.text}{said}".strip()
            branches[name] = Branch(
                name, "survived" if name == chosen else "open", note, None, state
            )
        for pair in self.pairs():
            if pair["severity"] not in (None, "none"):
                note = f"the model: {pair['finding']}"
                action = f"fact {pair['fact']}: {pair['severity']}"
                branches[pair["option"]].children.append(Branch(action, note=note))
        return Branch("start", "survived", children=list(branches.values()))
