"""A*: expand the state with the least cost so far plus bound, g + h, until that is a goal.

The bound need only be admissible, since a state that is reached more cheaply is opened again.
With a weight W it orders by g + W * h, which is quicker and may cost up to W times too much.
"""

from collections.abc import Hashable
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import TypeVar

from reason_tree.contract import Stop
from reason_tree.contract.objective import Number
from reason_tree.search.search import Search
from reason_tree.search.single.costs import CostedSearch, Reached

S = TypeVar("S")
A = TypeVar("A")


async def astar(search: Search[S, A], weight: Number | None = None) -> None:
    space, weight = CostedSearch(search), weight or 1
    frontier: list[tuple[Number, Number, int, Reached[S, A]]] = []
    cheapest: dict[Hashable, Number] = {}
    numbers: dict[Hashable, int] = {}
    age = count()

    async def add(states: list[Reached[S, A]]) -> None:
        for state in states:
            node, key, g, h, number = state
            if node.stop is Stop.SUBMIT:
                # Kept in case the budget ends. It is the answer only once nothing is cheaper.
                await search.improve(node, g)
            elif g < cheapest.get(key, inf):
                if key in numbers:
                    space.recorder.cover(numbers[key], by=number)
                cheapest[key], numbers[key] = g, number
                heappush(frontier, (g + weight * h, h, next(age), state))
            else:
                space.recorder.cover(number, by=numbers[key])

    await add([space.start])
    while frontier and frontier[0][0] < search.least_found:
        state = heappop(frontier)[-1]
        if state.g == cheapest[state.key]:
            await add(await space.expand(state, cheapest))
    if weight <= 1 or not frontier:
        await space.finish()
