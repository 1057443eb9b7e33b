"""Depth-first search that starts again after so many dead ends, and keeps what they taught it.

The cut-offs follow the Luby sequence, which grows without limit, so some attempt runs to its end
and the search is complete. Nothing depends on the budget: a larger one only goes further.
"""

from collections import Counter
from collections.abc import Iterator
from operator import truediv
from typing import Any, Generic, TypeVar

from reason_tree.contract import Node, RestartExtras, Stop
from reason_tree.search.search import Search
from reason_tree.search.single.dfs import Steering, descend

S = TypeVar("S")
A = TypeVar("A")

DEAD_ENDS = 16
"""In the shortest attempt."""
RECENCY = 1.02
"""Each dead end weighs this much more than the one before."""
_HEAVY = 1e50


async def restarts(search: Search[S, A], nodes: int | None = None) -> None:
    rules = search.rules
    has_variables = all(hasattr(rules.adapter, n) for n in ("breadths", "branches", "culprits"))
    learner = _VariableWeights(search) if has_variables else _ActionWeights(search)
    with search.meter.allow(nodes):
        for length in luby():
            search.root.children, learner.patience = [], length * DEAD_ENDS
            if await descend(search, learner):
                return
            learner.restart()


def luby() -> Iterator[int]:
    """1, 1, 2, 1, 1, 2, 4, 1, ..., by Knuth's reluctant doubling."""
    count = length = 1
    while True:
        yield length
        count, length = (count + 1, 1) if count & -count == length else (count, 2 * length)


class _Learner(Steering[S, A], Generic[S, A]):
    def __init__(self, search: Search[S, A]) -> None:
        self.rules = search.rules
        self.patience = 0
        """The dead ends left to this attempt."""
        self._has_offered = False
        """Once a goal has gone to the gate, a restart would offer it again."""

    def gives_up(self, node: Node[S, A]) -> bool:
        if node.stop is Stop.END:
            self.blame(node)
            self.patience -= 1
        self._has_offered |= node.stop is Stop.SUBMIT
        return self.patience <= 0 and not self._has_offered

    def blame(self, dead_end: Node[S, A]) -> None:
        pass

    def restart(self) -> None:
        pass


class _VariableWeights(_Learner[S, A]):
    """Decide first the variable with the fewest ways for its weight of failures (dom/wdeg)."""

    def __init__(self, search: Search[S, A]) -> None:
        super().__init__(search)
        self.adapter: RestartExtras[S, A] = search.rules.adapter
        self.weights = [1.0] * len(self.adapter.breadths(search.root.state))
        self.increment = 1.0
        self.furthest: Node[S, A] | None = None
        self.guide: S | None = None

    async def actions(self, node: Node[S, A]) -> Any:
        if self.furthest is None or node.check.score >= self.furthest.check.score:
            self.furthest = node
        ratios = [*map(truediv, self.adapter.breadths(node.state), self.weights)]
        return self.adapter.branches(node.state, ratios.index(min(ratios)), self.guide)

    def blame(self, dead_end: Node[S, A]) -> None:
        self.increment *= RECENCY
        for variable in self.adapter.culprits(dead_end.state):
            self.weights[variable] += self.increment
        if self.increment > _HEAVY:  # Scale down, before the floats overflow.
            self.weights = [1 + weight / _HEAVY**0.5 for weight in self.weights]
            self.increment /= _HEAVY**0.5

    def restart(self) -> None:
        if self.furthest:
            self.guide, self.furthest = self.furthest.state, None


class _ActionWeights(_Learner[S, A]):
    """With no variables to choose from: try last the actions that led to the most dead ends."""

    def __init__(self, search: Search[S, A]) -> None:
        super().__init__(search)
        self.failures: Counter[str] = Counter()
        self.latest = search.root

    async def actions(self, node: Node[S, A]) -> Any:
        rules, state = self.rules, node.state
        if rules.held_actions:
            return None
        actions = await rules.offer(state)
        if not self.failures or not isinstance(actions, list | tuple | range):
            return actions
        return sorted(actions, key=lambda action: self.failures[rules.describe(state, action)])

    def blame(self, dead_end: Node[S, A]) -> None:
        self.latest = dead_end

    def restart(self) -> None:
        self.failures.update(self.rules.line(self.latest))
