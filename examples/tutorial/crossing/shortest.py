from dataclasses import replace
from itertools import product

from reason_tree.contract import SearchSpace, Verifier

from . import adapter
from .problem import River


class Shortest(adapter.Crossings):
    def bound(self, near):
        return -(-(near.m + near.c) // self.seats)  # Full boats, and nobody rows back.


def verify(river, answer, certificate):
    n = river.pairs

    def successors(state):
        m, c, way = state
        for i, j in product(range(river.boat + 1), repeat=2):
            left = m + way * i, c + way * j
            safe = left[0] in (0, n, left[1]) and all(0 <= people <= n for people in left)
            if safe and 1 <= i + j <= river.boat:
                yield "M" * i + "C" * j, (*left, -way), 1

    def bound(state):
        return -(-(state[0] + state[1]) // river.boat)

    space = SearchSpace((n, n, -1), successors, lambda state: state[:2] == (0, 0), bound)
    return space.verdict(answer, certificate)


domain = replace(
    adapter.domain,
    name="river-shortest",
    summary="The fewest crossings.",
    adapter=lambda run: Shortest(run.problem),
    strategy="astar",
    verifier=Verifier("river-shortest", River, verify),
)
