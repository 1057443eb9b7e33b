"""Certificates of the least cost, on small random maps whose table of roads is the problem."""

import re
from collections.abc import Iterator
from itertools import count, pairwise
from math import inf
from pathlib import Path
from random import Random
from typing import Annotated, Any

from pydantic import Field

import reason_tree
from reason_tree.contract import Check, Domain, Problem, Result, Status, Stop
from stress import Said
from stress.changes import Place

TOWNS = "abcdefg"


class RoadMap(Problem):
    """A trip starts at `a` and ends at `goal`."""

    tolls: dict[str, dict[str, Annotated[int, Field(ge=0, strict=True)]]]


class Trip:
    exhaustive = True

    def __init__(self, roads: RoadMap) -> None:
        self.tolls = roads.tolls

    def state(self, roads: RoadMap) -> str:
        return "a"

    def actions(self, at: str) -> list[str]:
        return list(self.tolls.get(at, {}))

    def transition(self, at: str, to: str) -> str:
        return to

    def check(self, at: str) -> Check:
        return Check(Status.PASS if at == "goal" else Status.OPEN)

    def stop(self, at: str, check: Check) -> Stop:
        return Stop.usual(check)

    def key(self, at: str) -> str:
        return at

    def cost(self, at: str, to: str) -> int:
        return self.tolls[at][to]

    def bound(self, at: str) -> float:
        """The verifier trusts this, so it must hold on a spoiled map too."""
        return 0 if at == "goal" else min(self.tolls.get(at, {}).values(), default=inf)


DOMAIN = Domain(
    name="trip",
    problem=RoadMap,
    adapter=lambda run: Trip(run.problem),
    strategy="astar",
    verifier="replay",
)
VERIFY = {"domain": DOMAIN}


def results(folder: Path, rng: Random) -> Iterator[Result]:
    for turn in count():
        ends = {at: rng.sample([*TOWNS, "goal"], rng.randint(1, 4)) for at in TOWNS}
        roads = RoadMap(tolls={at: {to: rng.randint(0, 6) for to in ends[at]} for at in TOWNS})
        strategy = rng.choice(["astar", "astar:2", "branch-and-bound"])
        found = reason_tree.solve(DOMAIN, roads, strategy=strategy, max_nodes=rng.choice([9, 500]))
        if turn % 4 == 2:
            found = reason_tree.check(DOMAIN, roads, "no solution")
        elif (
            turn % 4 == 3 and (any_trip := reason_tree.solve(DOMAIN, roads, strategy="dfs")).answer
        ):
            found = reason_tree.check(DOMAIN, roads, any_trip.answer)
        yield found


def near(place: Place, value: Any, result: dict[str, Any]) -> Iterator[Any]:
    """Other roads in the trip, and in the certificate."""
    if place[0] in ("answer", "certificate") and isinstance(value, str):
        yield from [*TOWNS, "goal"]


def oracle(said: Said) -> bool:
    tolls = said.problem["tolls"]
    least = _cheapest(tolls)
    if said.outcome == "no_solution":
        return least == inf
    if said.answer == {"no_solution": True}:
        return (said.outcome == "solved") == (least == inf)
    stops = ["a", *said.answer["actions"]]
    paid = sum(tolls.get(at, {}).get(to, inf) for at, to in pairwise(stops))
    arrives = paid < inf and stops[-1] == "goal"
    if said.outcome == "refuted" or not said.objective:
        return arrives == (said.outcome == "solved")
    bounds = [said.objective["bound"], *map(int, re.findall(r"less than (\d+)", said.claim))]
    bounds += [paid] * ("no plan costs less." in said.claim or said.objective["optimal"])
    return arrives and said.objective["value"] == paid and max(bounds) <= least


def _cheapest(tolls: dict[str, dict[str, int]]) -> float:
    """By Bellman and Ford's method."""
    best: dict[str, float] = {"a": 0}
    for _ in tolls:
        for at, roads in tolls.items():
            for to, toll in roads.items():
                best[to] = min(best.get(to, inf), best.get(at, inf) + toll)
    return best.get("goal", inf)
