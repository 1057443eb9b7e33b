"""Search for a second solution: depth first, to the end or to two goals that differ."""

from collections.abc import Hashable
from typing import TypeVar

from reason_tree.contract import Node, Stop
from reason_tree.contract.objective import Number
from reason_tree.search.search import Search
from reason_tree.search.single.costs import CostedSearch

S = TypeVar("S")
A = TypeVar("A")


async def unique(search: Search[S, A], parameter: Number | None = None) -> None:
    space = CostedSearch(search)
    expanded: dict[Hashable, tuple[Number, int]] = {}
    goals: dict[Hashable, Node[S, A]] = {}
    stack = [space.start]
    while stack:
        node, key, g, _, number = state = stack.pop()
        if node.stop is Stop.SUBMIT:
            if (end := space.end_of(node)) not in goals:
                for earlier in goals.values():
                    await search.submit(earlier, evidence=search.evidence(only=True, rival=node))
                goals[end] = node
                search.best = next(iter(goals.values()))
        elif key in expanded and expanded[key][0] <= g:
            space.recorder.cover(number, by=expanded[key][1])
        else:
            expanded[key] = g, number
            stack += reversed(await space.expand(state))
    for goal in () if space.cut_off else goals.values():
        await search.submit(goal, evidence=search.evidence(only=True))
    if not goals or space.cut_off:
        await space.finish()
