"""Expanding a node with costs, for the strategies that bound every plan."""

from collections.abc import Callable, Hashable
from itertools import count
from math import inf, isnan
from typing import Any, Generic, NamedTuple, TypeVar

from reason_tree.contract import InputError, Node
from reason_tree.contract.objective import Number
from reason_tree.contract.rules import Costs
from reason_tree.search.certificate import UNRECORDED, Recorder
from reason_tree.search.search import Search
from reason_tree.search.single.expansion import EXPAND, KEPT_CHILDREN, SHOWN_DEPTH, SUBMIT

S = TypeVar("S")
A = TypeVar("A")


class Reached(NamedTuple, Generic[S, A]):
    node: Node[S, A]
    key: Hashable
    g: Number
    """The cost so far."""
    h: Number
    """The bound on the cost still to come."""
    number: int
    """Its place in the certificate."""


class CostedSearch(Generic[S, A]):
    """A search with costs, which records a certificate as it goes."""

    def __init__(self, search: Search[S, A], *, trim: bool = False) -> None:
        rules = search.rules
        if rules.adversarial:
            message = "costs are for one agent. Against an opponent, use --strategy proof"
            raise InputError(message, "usage", "strategy")
        self.search, self.costs = search, Costs[S, A](rules.adapter)
        self.key = _identity(rules.key, rules.horizon)
        if search.trace:
            search.trace.cost = self.costs.cost
        self.cut_off = False
        """Whether `--max-depth` has left a state unexpanded."""
        root = search.root
        h = self._bound(root)
        self.start = Reached(root, self.key(root.state, 0), 0, h, 0)
        self.recorder = Recorder(h)
        search.certificates.append((self.recorder, trim))

    async def expand(
        self, parent: Reached[S, A], cheapest: dict[Hashable, Number] | None = None
    ) -> list[Reached[S, A]]:
        """The live children, less those that `cheapest` has at no greater cost.

        Nothing is recorded until all are known, so the certificate holds wherever the budget ends.
        """
        search, node = self.search, parent.node
        if node.depth >= search.max_depth and search.depth_is_budget:
            self.cut_off = True
            return []
        found = []
        if node.stop is EXPAND and node.depth < search.max_depth:
            found = await self._children(node, parent.g, {} if cheapest is None else cheapest)
            search.meter.depth = max(search.meter.depth, node.depth + 1)
        if node.depth < SHOWN_DEPTH:
            node.children = [child for child, *_ in found[:KEPT_CHILDREN]]
        describe: Callable[[S, Any], str] = search.rules.describe
        live = [(child, key, g, h) for child, key, g in found if (h := self._bound(child)) < inf]
        rows = [(describe(node.state, child.action), g, h) for child, _, g, h in live]
        numbers = self.recorder.close(parent.number, rows) or [UNRECORDED] * len(live)
        return [Reached(*each, number) for each, number in zip(live, numbers, strict=True)]

    def _bound(self, node: Node[S, A]) -> Number:
        if node.stop is not EXPAND:
            return 0 if node.stop is SUBMIT else inf
        bound = self.costs.bound(node.state)
        if isinstance(bound, float):
            if isnan(bound):
                raise ValueError("`bound` gave NaN; is there a 0 * inf or an inf - inf?")
            bound = int(bound) if bound.is_integer() else bound  # So that exact costs stay exact.
        return max(bound, 0)

    async def _children(
        self, node: Node[S, A], so_far: Number, cheapest: dict[Hashable, Number]
    ) -> list[tuple[Node[S, A], Hashable, Number]]:
        rules, meter, key_of = self.search.rules, self.search.meter, self.key
        state, depth, found = node.state, node.depth + 1, []
        actions = await rules.list_actions(state)
        taken: dict[int, Node[S, A]] = {}
        if rules.slow or self.search.trace:
            await self.search.take([(node, action) for action in actions], taken)
        for index, action in enumerate(actions):
            if child := taken.get(index):
                after = child.state
            else:
                if meter.nodes >= meter.due:
                    await meter.pause()
                meter.nodes += 1
                after = rules.transition(state, action)
            if not (cost := self.costs.cost(state, action)) >= 0:
                what = rules.describe(state, action)
                raise ValueError(f"`cost` gave {cost} for {what}, and no cost may be negative")
            key, g = key_of(after, depth), so_far + cost
            if g < cheapest.get(key, inf):  # Most states are met again: check only the others.
                if not child:
                    check = rules.check(after)
                    child = Node(after, check, rules.stop(after, check), node, action, depth)
                found.append((child, key, g))
        return found

    async def finish(self) -> None:
        """The strategy has nothing left to try."""
        search = self.search
        if self.cut_off:
            search.gave_up = "depth"
        elif not search.incumbent:
            await search.exhausted()
        else:
            await search.submit_incumbent()


def _identity(key: Any, horizon: int | None) -> Callable[[Any, int], Hashable]:
    """Under a horizon, the actions that are left are part of a state's future."""
    if key is None:
        fresh = count()
        return lambda state, depth: next(fresh)
    if horizon is None:
        return lambda state, depth: key(state)
    return lambda state, depth: (key(state), depth)
