"""Search for a second plan: depth first, to the end or until there are two.

A second plan has a goal of its own, or it joins the first at a state that is reached two ways.
"""

from collections.abc import Hashable, Iterator
from typing import Any, TypeVar

from reason_tree.contract import Node, Stop
from reason_tree.contract.objective import Number
from reason_tree.search.search import Search
from reason_tree.search.single.costs import CostedSearch

S = TypeVar("S")
A = TypeVar("A")


async def unique(search: Search[S, A], parameter: Number | None = None) -> None:
    space, line = CostedSearch(search), search.rules.line
    expanded: dict[Hashable, tuple[Number, int]] = {}
    arrivals: dict[Hashable, list[Node[S, A]]] = {}
    """The first two ways to each state."""
    goals: list[Node[S, A]] = []
    stack = [space.start]
    while stack:
        node, key, g, _, number = state = stack.pop()
        if node.stop is Stop.SUBMIT:
            for earlier in goals:
                await search.submit(earlier, evidence=search.evidence(only=True, rival=line(node)))
            goals.append(node)
            search.best = goals[0]
            continue
        arrivals[key] = [*arrivals.get(key, ()), node][:2]
        if key in expanded and expanded[key][0] <= g:
            space.recorder.cover(number, by=expanded[key][1])
        else:
            expanded[key] = g, number
            stack += reversed(await space.expand(state))
    for goal in goals:
        for rival in _joining(space, goal, arrivals):
            await search.submit(goal, evidence=search.evidence(only=True, rival=rival))
        if not space.cut_off:
            await search.submit(goal, evidence=search.evidence(only=True))
    if not goals or space.cut_off:
        await space.finish()


def _joining(
    space: CostedSearch[S, A], goal: Node[S, A], arrivals: dict[Hashable, list[Any]]
) -> Iterator[list[str]]:
    """Plans that reach a state of the goal's plan another way, and go on as it does."""
    line = space.search.rules.line
    for node in goal.path[:-1]:
        for other in arrivals.get(space.key(node.state, node.depth), ()):
            if other is not node:
                yield line(other) + line(goal)[node.depth :]
