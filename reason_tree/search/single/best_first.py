"""Best-first search: the highest score next, and the oldest among equals.

With no scores this is breadth-first, and finds a shortest line. Complete for a single agent.
"""

from heapq import heappop, heappush
from itertools import count
from typing import TypeVar

from reason_tree.contract import Node, Stop
from reason_tree.search.search import Search
from reason_tree.search.single.expansion import Expansion, Traversal

S = TypeVar("S")
A = TypeVar("A")


async def best_first(search: Search[S, A], parameter: int | None = None) -> None:
    traversal = Traversal(search, drops_repeats=True)
    frontier: list[tuple[float, int, Expansion[S, A]]] = []
    age = count()

    def add(node: Node[S, A]) -> None:
        if node.stop is Stop.EXPAND and traversal.is_new(node):
            heappush(frontier, (-node.check.score, next(age), Expansion(traversal, node)))

    await traversal.start()
    add(search.root)
    while frontier:
        # A half-expanded node keeps its place, until a better child overtakes it.
        expansion = frontier[0][2]
        children = await expansion.more()
        if expansion.done:
            heappop(frontier)
        for child in children:
            add(child)
    if not traversal.omissions:
        await search.exhausted()
