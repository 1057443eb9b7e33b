"""A decision as a search space: each option's collisions, then its advocate, then the skeptic."""

from dataclasses import replace
from itertools import islice

from reason_tree.contract import Check, GeneralExtras, Model, Run, SlowStepExtras, Status, Stop
from reason_tree_adapters.decide.collisions import Needs
from reason_tree_adapters.decide.panel import Panel, Review
from reason_tree_adapters.decide.problem import Decision

SHOWN = 5
"""Collisions that are spelt out for one option. `details` has them all."""


class Decide(GeneralExtras[Review | None, str], SlowStepExtras):
    """With no model, an option's branch ends once its collisions are known."""

    concurrency = 4

    def __init__(self, run: Run[Decision], model: Model | None) -> None:
        self.options, self.needs = run.problem.options, Needs(run.problem)
        self.panel = Panel(model, run.problem, self.needs, run.warn) if model else None
        for warning in [*self.needs.unmatched(), *islice(run.problem.doubtful_times(), 10)]:
            run.warn(warning)

    def state(self, decision: Decision) -> Review | None:
        return None

    def actions(self, review: Review | None) -> list[str]:
        if review is None:
            return list(self.options)
        return ["its advocate" if review.risks is None else "the skeptic"]

    async def transition(self, review: Review | None, action: str) -> Review:
        if review is None or self.panel is None:
            return Review(action, self.needs.collisions(action))
        if review.risks is None:
            case, risks = await self.panel.advocate(review.option)
            return replace(review, case=case, risks=risks)
        return replace(review, doubts=await self.panel.skeptic(review))

    def check(self, review: Review | None) -> Check:
        """An option passes if nothing rules it out. None fails: a collision may be tolerable."""
        if review is None:
            return Check()
        note = " ".join(map(str, review.collisions[:SHOWN])) or "no collision"
        if review.risks is not None:
            said = review.case if review.doubts is None else review.objections or "No objection."
            note = f"the model: {' '.join(said.split())}"
        heard = self.panel is None or review.doubts is not None
        fatal = any(doubt.severity == "fatal" for doubt in (review.doubts or {}).values())
        passes = heard and not fatal and not review.collisions
        return Check(Status.PASS if passes else Status.OPEN, -len(review.collisions), note)

    def stop(self, review: Review | None, check: Check) -> Stop:
        if review and check.status is Status.OPEN and (not self.panel or review.doubts is not None):
            return Stop.END
        return Stop.usual(check)

    def snapshot(self, review: Review | None) -> str | None:
        return self.options[review.option].text if review else None
