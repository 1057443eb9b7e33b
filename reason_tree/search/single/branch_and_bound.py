"""Depth-first branch and bound: dive to a goal, then prune whatever cannot beat the best so far.

It has an answer early, and holds only the states beside the current path.
"""

from collections import OrderedDict
from collections.abc import Hashable
from typing import TypeVar

from reason_tree.contract import Stop
from reason_tree.contract.objective import Number
from reason_tree.search.search import Search
from reason_tree.search.single.costs import CostedSearch, Reached

S = TypeVar("S")
A = TypeVar("A")

MAX_REMEMBERED = 50_000
"""Keys of the latest states expanded, so that cycles and repeats are pruned."""


async def branch_and_bound(search: Search[S, A], parameter: Number | None = None) -> None:
    space = CostedSearch(search, trim=True)
    expanded: OrderedDict[Hashable, tuple[Number, int]] = OrderedDict()
    stack = [space.start]
    while stack and space.start.h < search.least_found:
        node, key, g, h, number = state = stack.pop()
        if g + h >= search.least_found:
            continue
        if node.stop is Stop.SUBMIT:
            await search.improve(node, g)
        elif key in expanded and expanded[key][0] <= g:
            space.recorder.cover(number, by=expanded[key][1])
        else:
            expanded[key] = g, number
            if len(expanded) > MAX_REMEMBERED + node.depth:
                expanded.popitem(last=False)
            stack += sorted(await space.expand(state), key=_promise)[::-1]
    await space.finish()


def _promise(state: Reached[S, A]) -> tuple[Number, float]:
    return state.g + state.h, -state.node.check.score
