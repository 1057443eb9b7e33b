"""A decision as a search space: a branch for each option, through its advocate and the skeptic."""

from reason_tree.contract import Check, Status, Stop
from reason_tree_adapters.decide.panel import Panel, Review
from reason_tree_adapters.decide.problem import Decision

SKEPTIC = "the skeptic"


class Decide:
    """With no panel, an option's branch ends at once: only its collisions are known."""

    concurrency = 4

    def __init__(self, decision: Decision, panel: Panel | None) -> None:
        self.decision, self.panel = decision, panel
        self.reviews: dict[str, Review] = {}
        """The furthest that each option has got."""

    def state(self, decision: Decision) -> Review | None:
        return None

    def actions(self, review: Review | None) -> list[str]:
        return [SKEPTIC] if review else list(self.decision.options)

    async def transition(self, review: Review | None, action: str) -> Review:
        if self.panel is None:
            return Review(action)
        after = await (self.panel.skeptic(review) if review else self.panel.advocate(action))
        self.reviews[after.option] = after
        return after

    def check(self, review: Review | None) -> Check:
        return Check(Status.OPEN)

    def stop(self, review: Review | None, check: Check) -> Stop:
        heard = review and (self.panel is None or review.doubts is not None)
        return Stop.SUBMIT if heard else Stop.EXPAND
