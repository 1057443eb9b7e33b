from typing import NamedTuple

from reason_tree.contract import Check, Domain, Status, Stop, Table

from .problem import River


class Near(NamedTuple):
    """Who is still on the near bank, and whether the boat is."""

    m: int
    c: int
    boat: bool


class Crossings:
    def __init__(self, river):
        self.pairs, self.seats = river.pairs, river.boat

    def state(self, river):
        return Near(river.pairs, river.pairs, boat=True)

    def actions(self, near):
        m, c = (near.m, near.c) if near.boat else (self.pairs - near.m, self.pairs - near.c)
        crews = ["M" * i + "C" * j for i in range(m + 1) for j in range(c + 1)]
        return [crew for crew in crews if 1 <= len(crew) <= self.seats]

    def transition(self, near, crew):
        way = -1 if near.boat else 1
        return Near(near.m + way * crew.count("M"), near.c + way * crew.count("C"), not near.boat)

    def check(self, near):
        if 0 < near.m < near.c:
            return Check(Status.FAIL, note="outnumbered on the near bank")
        if 0 < self.pairs - near.m < self.pairs - near.c:
            return Check(Status.FAIL, note="outnumbered on the far bank")
        return Check(Status.PASS, note="all across") if near.m == near.c == 0 else Check()

    def stop(self, near, check):
        return Stop.usual(check)

    def key(self, near):
        return near

    def snapshot(self, near):
        far = "M" * (self.pairs - near.m) + "C" * (self.pairs - near.c)
        return ["M" * near.m + "C" * near.c, "near" if near.boat else "far", far]


def picture(result, node):
    return [Table(["Near bank", "Boat", "Far bank"], [node.state])] if node else []


domain = Domain(
    name="river",
    summary="Ferry missionaries and cannibals. An answer lists the crews: 'CC; C; MM'.",
    problem=River,
    adapter=lambda run: Crossings(run.problem),
    picture=picture,
    examples=lambda folder: [River(pairs=3), River(pairs=4)],
)
