"""Floors under a timetable's cost, where meetings compete for the same hours and people."""

import json
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

import reason_tree
from reason_tree import Result
from stress.changes import Place
from stress.domains import schedule
from stress.domains.schedule.claims import oracle
from stress.domains.schedule.problems import random_contest

__all__ = ["near", "oracle", "results"]

_EASED = {"rest", "daily_cap", "weekly_cap", "capacity", "preferred", "currently", "start", "size"}


def results(folder: Path, rng: Random) -> Iterator[Result]:
    """Every other one prices a careless timetable, which leaves room to raise its floor."""
    for turn in count():
        aims = rng.sample(["inconvenience", "load", "moves"], rng.choice([1, 1, 2, 3]))
        problem = random_contest(rng, aims)
        found = reason_tree.solve("schedule", problem | {"minimize": aims * (turn % 2)})
        if found.answer and not found.objective:
            found = reason_tree.check("schedule", problem, json.dumps(found.answer))
        if found.objective and any(floor["least"] for floor in found.certificate["floors"]):
            yield found


def near(place: Place, value: Any, result: dict[str, Any]) -> Iterator[Any]:
    """A higher floor, other prices, or the same proof for a problem with a cheaper timetable."""
    key = place[-1]
    if key == "floors":
        for at, floor in enumerate(value):
            raised = (floor | {"least": floor["least"] + more} for more in (1, 15, 30))
            yield from ([*value[:at], each] for each in raised)
        yield from (value[1:], value[::-1])
    elif key == "least":
        yield from (value + more for more in (1, 15, 30))
    elif key == "price" or "time" in place[:-2] or "aims" in place[:-1]:
        yield from (0, value * 2, value // 2)
    elif key == "kind" and "caps" in place:
        yield from ("cap", "weekly_cap", "load")
    elif key == "minimize":
        yield from (value[::-1], ["inconvenience"], ["load"], ["moves"])
    elif place[0] == "problem" and key in _EASED:
        yield None
    else:
        yield from schedule.near(place, value, result)
