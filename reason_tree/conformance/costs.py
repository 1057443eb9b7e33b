"""`cost`, `bound` and `key`, on which a claim of "cheapest" rests."""

from collections import defaultdict
from collections.abc import Hashable
from heapq import heappop, heappush
from itertools import count
from math import isclose, isinf, isnan
from numbers import Real
from typing import Any, cast

from reason_tree.conformance.report import Breach
from reason_tree.contract import Node, Stop
from reason_tree.contract.objective import Number
from reason_tree.contract.rules import Costs, Rules

QUICK_STEPS, SLOW_STEPS = 6000, 20
"""Transitions for each of two searches."""
COMPARED_DEPTH = 3

_Node = Node[Any, Any]


class CostCheck:
    """Explores part of the space, and holds each bound against the real plans found from there."""

    def __init__(self, adapter: Any) -> None:
        self.rules: Rules[Any, Any] = Rules(adapter)
        self.costs: Costs[Any, Any] = Costs(adapter)
        self.steps = 0
        self.first: dict[Hashable, _Node] = {}
        self.ways_in: dict[Hashable, list[tuple[Hashable, Number]]] = defaultdict(list)

    async def run(self, problem: Any) -> None:
        root = await self.rules.root(problem)
        # A wrong bound steers A* away from its own fault, and a blind search may find no goal.
        for guided in (True, False):
            await self._explore(root, guided)
        for key, cost in self._costs_to_a_goal().items():
            node = self.first[key]
            bound = self._number(self.costs.bound(node.state), "bound", node)
            if bound > cost and not (isinstance(bound, float) and isclose(bound, cost)):
                found = f"{self._place(node)}, `bound` is {bound}, but a goal costs only {cost}."
                cause = "`bound` overestimates, so a dearer plan can be called the cheapest."
                raise Breach("bound", found, cause)

    async def _explore(self, root: _Node, guided: bool) -> None:
        age, expanded = count(), set()
        frontier: list[tuple[Number, int, Number, _Node]] = [(0, next(age), 0, root)]
        self.first.setdefault(self._key(root), root)
        end = self.steps + (SLOW_STEPS if self.rules.slow else QUICK_STEPS)
        while frontier and self.steps < end:
            *_, so_far, node = heappop(frontier)
            if (key := self._key(node)) in expanded:
                continue
            expanded.add(key)
            for child, cost in (await self._successors(node)).values():
                twin = self.first.setdefault(self._key(child), child)
                self.ways_in[self._key(child)].append((key, cost))
                if twin is not child and twin.state != child.state:
                    await self._compare(twin, child, COMPARED_DEPTH)
                bound = self._number(self.costs.bound(child.state), "bound", child)
                rank = bound if guided else so_far + cost
                heappush(frontier, (rank, -next(age), so_far + cost, child))

    async def _successors(self, node: _Node) -> dict[str, tuple[_Node, Number]]:
        rules, found = self.rules, {}
        if node.stop is Stop.EXPAND and (rules.horizon is None or node.depth < rules.horizon):
            for action in await rules.list_actions(node.state):
                text = rules.describe(node.state, action)
                cost = self._number(self.costs.cost(node.state, action), "cost", node)
                if cost < 0:
                    cause = "no cost may be negative, or a longer plan could undercut any bound."
                    raise Breach("cost", f"{self._place(node)}, {text} costs {cost}.", cause)
                self.steps += 1
                found[text] = await rules.child(node, action), cost
        return found

    async def _compare(self, one: _Node, other: _Node, depth: int) -> None:
        """Two states with one key must charge alike, here and some way on."""
        ours, theirs = await self._successors(one), await self._successors(other)
        common = [text for text in ours if text in theirs]
        for text in common:
            if ours[text][1] != theirs[text][1]:
                found = (
                    f"the states ({self._place(one)}) and ({self._place(other)}) count as one, but "
                    f"{text} costs {ours[text][1]} from one and {theirs[text][1]} from the other."
                )
                raise Breach(
                    "key", found, "`key` leaves out a part of the state that `cost` reads."
                )
        if common and depth > 1:
            text = common[self.steps % len(common)]
            await self._compare(ours[text][0], theirs[text][0], depth - 1)

    def _costs_to_a_goal(self) -> dict[Hashable, Number]:
        """Dijkstra's algorithm, backwards over the steps that were seen."""
        age = count()
        goals = (key for key, node in self.first.items() if node.stop is Stop.SUBMIT)
        frontier: list[tuple[Number, int, Hashable]] = [(0, next(age), key) for key in goals]
        known: dict[Hashable, Number] = {}
        while frontier:
            cost, _, key = heappop(frontier)
            if key not in known:
                known[key] = cost
                for before, step in self.ways_in[key]:
                    heappush(frontier, (cost + step, next(age), before))
        return {key: cost for key, cost in known.items() if self.first[key].stop is Stop.EXPAND}

    def _key(self, node: _Node) -> Hashable:
        key = self.rules.key
        return (key(node.state), self.rules.horizon and node.depth) if key else node

    def _number(self, value: Any, name: str, node: _Node) -> Number:
        if not isinstance(value, Real) or isnan(value) or (name == "cost" and isinf(value)):
            found = f"{self._place(node)}, `{name}` returned {value!r:.80}."
            raise Breach("cost", found, f"`{name}` must return an int, a Fraction or a float.")
        return cast("Number", value)

    def _place(self, node: _Node) -> str:
        return f"after {'; '.join(self.rules.line(node))}" if node.parent else "at the start"
