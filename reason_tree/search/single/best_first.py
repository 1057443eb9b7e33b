"""Best-first search: the highest score next, and the oldest among equals.

With no scores this is breadth-first, and finds a shortest line. Complete for a single agent.
"""

import sys
from collections.abc import Callable, Hashable
from heapq import heappop, heappush
from itertools import count
from typing import Generic, TypeVar

from reason_tree.contract import Node
from reason_tree.search.search import Search
from reason_tree.search.single.expansion import (
    EXPAND,
    KEPT_CHILDREN,
    SHOWN_DEPTH,
    SUBMIT,
    Expansion,
    Traversal,
)

S = TypeVar("S")
A = TypeVar("A")


async def best_first(search: Search[S, A], parameter: int | None = None) -> None:
    await _BestFirst(search).run()


class _BestFirst(Generic[S, A]):
    def __init__(self, search: Search[S, A]) -> None:
        self.search, self.traversal = search, Traversal(search)
        self.frontier: list[tuple[float, int, Node[S, A]]] = []
        self.age = count()

    async def run(self) -> None:
        search, frontier, rules = self.search, self.frontier, self.search.rules
        special = rules.slow or rules.async_actions or rules.adversarial or search.trace
        key = None if special or search.max_depth < sys.maxsize else rules.key
        begun: dict[Node[S, A], Expansion[S, A]] = {}
        await self.traversal.start()
        self._add(search.root)
        while frontier:
            node = frontier[0][2]
            if key and node.depth >= SHOWN_DEPTH and node not in begun:
                if type(actions := rules.actions(node.state)) is list:
                    heappop(frontier)
                    await self._expand_whole(node, actions, key)
                    continue
                begun[node] = Expansion(self.traversal, node, actions)
            # A half-expanded node keeps its place, until a better child overtakes it.
            if (expansion := begun.get(node)) is None:
                expansion = begun[node] = Expansion(self.traversal, node)
            children = await expansion.more()
            if expansion.done:
                del begun[heappop(frontier)[2]]
            for child in children:
                self._add(child)
        if not self.traversal.omissions:
            await search.exhausted()

    def _add(self, node: Node[S, A]) -> None:
        if node.stop is EXPAND and self.traversal.is_new(node):
            heappush(self.frontier, (-node.check.score, next(self.age), node))

    async def _expand_whole(
        self, node: Node[S, A], actions: list[A], key: Callable[[S], Hashable]
    ) -> None:
        """The usual case, at half the cost: a state that was seen before is not even checked."""
        search, visited, depth = self.search, self.traversal.visited, node.depth + 1
        rules, meter = search.rules, search.meter
        for action in actions:
            if meter.nodes >= meter.due:
                await meter.pause()
            meter.nodes += 1
            state = rules.transition(node.state, action)
            if (identity := key(state)) in visited:
                continue
            check = rules.check(state)
            child = Node(state, check, rules.stop(state, check), node, action, depth)
            if depth > meter.depth:
                meter.depth = depth
            if len(node.children) < KEPT_CHILDREN:
                node.children.append(child)
            if child.stop is EXPAND:
                visited[identity] = 0
                heappush(self.frontier, (-check.score, next(self.age), child))
            elif child.stop is SUBMIT:
                await self.traversal.offer(child)
            promising = check.score > search.best.check.score or child.stop is SUBMIT
            if promising or search.best is search.root:
                self.traversal.consider(child)
