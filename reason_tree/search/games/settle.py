"""Alpha-beta for someone who waits for one action: it stops once the best one is clear."""

from math import inf, nextafter, sqrt
from typing import TypeVar

from reason_tree.contract import Stop
from reason_tree.search.games.alphabeta import AlphaBetaRoot, Estimate, RootAction
from reason_tree.search.games.lookahead import DECISIVE, Lookahead
from reason_tree.search.games.proof import try_to_prove
from reason_tree.search.search import Search

S = TypeVar("S")
A = TypeVar("A")

STANDING = 4
"""For how many iterations in a row an action must be the best."""
PATIENCE, LEAST_LEAD = 40, 1 / 2
"""Its lead over every rival must be one `margin` after this many times the budget's square root
in nodes. It must be twice that at half the nodes, half at twice, and so on down to the least."""
PARTIAL_DEPTH = 6
"""An iteration this deep is too costly to waste, so it counts even if the budget cuts it short."""
SHOWN_RIVALS, RIVAL_DEPTH = 5, 3
"""How many rivals are searched for their strongest reply, and how deep."""


async def settle(search: Search[S, A], parameter: int | None = None) -> None:
    """The parameter is the deepest iteration. With no `margin`, no lead is clear enough to stop."""
    await _SettlingRoot(search).run(parameter)


class _SettlingRoot(AlphaBetaRoot[S, A]):
    def __init__(self, search: Search[S, A]) -> None:
        super().__init__(search)
        self._first_node = search.meter.nodes
        self._patience = PATIENCE * sqrt(search.meter.limit - search.meter.nodes)
        self._standing = 0
        self._aside = Lookahead(search)
        """For the rivals' shallow searches, which would overwrite the main one's entries."""
        self._shallow: dict[RootAction[S, A], tuple[int, Estimate]] = {}

    @property
    def _spent(self) -> int:
        return self.search.meter.nodes - self._first_node

    async def deepen(self, depth: int) -> bool:
        before = self.options[:1]
        try:
            exact = await super().deepen(depth)
            await self._punish_rivals(min(depth, RIVAL_DEPTH))
        except BaseException:
            if self.leader and [self.leader] != before and depth >= PARTIAL_DEPTH:
                self.options.sort(key=lambda option: option is not self.leader)
                self.show()
            raise
        self._standing = self._standing + 1 if self.options[:1] == before else 1
        return exact

    async def _punish_rivals(self, depth: int) -> None:
        """Alpha-beta stops at the first reply that is good enough. Look for the strongest."""
        for rival in self.options[1 : 1 + SHOWN_RIVALS]:
            if rival.node.stop is Stop.EXPAND and self._shallow.get(rival, (0,))[0] < depth:
                value = await self.search_option(rival, self._aside, depth, -inf, inf)
                self._shallow[rival] = depth, Estimate(value, self._aside.variations[1])

    def estimate(self, option: RootAction[S, A]) -> Estimate:
        """The shallow search's value, unless the deep one has shown that it is too high."""
        deep = super().estimate(option)
        _, shallow = self._shallow.get(option, (0, deep))
        return shallow if deep.is_bound and shallow.value <= deep.value else deep

    async def may_stop(self, depth: int) -> bool:
        if not await self._leads_clearly(depth):
            return False
        # The action is known, but not yet whether it wins by force.
        await try_to_prove(self.search, self.search.best.actions[:1], self._spent // 8)
        return True

    async def _leads_clearly(self, depth: int) -> bool:
        """It counts nodes and never seconds, so it repeats exactly."""
        margin, (best, *rivals) = self.search.rules.margin, self.options
        if not margin or self._standing < STANDING or abs(best.value) > DECISIVE:
            return False
        bar = best.value - margin * max(self._patience / self._spent, LEAST_LEAD)
        for rival in rivals:
            if (
                await self.search_option(rival, self.look, depth - 2, bar, nextafter(bar, inf))
                > bar
            ):
                return False
        return True
