"""Rotas, conferences and replans as people write them: which costs are certified, and how fast.

    python benchmarks/schedule_optima.py [--seeds 3] [NAME...]

Each problem is generated from a seed. Time is the CPU time of `solve`, the verifier included.
"""

import time
from argparse import ArgumentParser
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from random import Random
from typing import Any

import reason_tree

Json = dict[str, Any]
ZONE = "Europe/London"


def rota(
    rng: Random,
    *,
    crews: tuple[int, int, int] = (2, 2, 1),
    staff: int = 12,
    weeks: int = 4,
    seniors: int = 0,
    leave: int = 0,
    first: date = date(2027, 3, 8),
    minimize: str = "load",
    **terms: Any,
) -> Json:
    """Three shifts a day. The clocks go forward in the third week."""
    names = [f"nurse {number}" for number in range(staff)]
    people: Json = {name: {"zone": ZONE, **terms} for name in names}
    for name in rng.sample(names, leave):
        away = first + timedelta(rng.randrange(7 * weeks - 3))
        people[name]["busy"] = f"{away}/{away + timedelta(rng.choice([2, 4, 6, 13]))}"
    for name in names if "inconvenience" in minimize else ():
        people[name]["preferred"] = rng.choice(
            ["06:00-14:00", "06:00-22:00", "14:00-06:00", "Mon-Fri 06:00-22:00"]
        )
    shifts = [
        {
            "name": name,
            "start": f"{first} {hour:02}:00",
            "duration": "8h",
            "repeat": {"every": "day", "times": 7 * weeks, "rotate": True},
            "one_of": [names[:seniors] if seniors and crew > 1 else names, *[names] * (crew - 1)],
        }
        for name, hour, crew in zip(("early", "late", "night"), (6, 14, 22), crews, strict=True)
    ]
    window = {"from": str(first), "to": str(first + timedelta(7 * weeks))}
    return {
        "zone": ZONE,
        "window": window,
        "minimize": minimize,
        "people": people,
        "meetings": shifts,
    }


def conference(rng: Random, *, talks: int, days: int, rooms: int) -> Json:
    """Speakers prefer a morning, an afternoon or a day, and a few join from abroad."""
    likes = ["09:00-12:00", "09:00-12:00", "09:00-11:00", "13:00-16:00", "Tue 09:00-17:00", None]
    zones = [*[ZONE] * 8, "America/New_York", "Asia/Kolkata"]
    people = {
        f"speaker {number}": {"zone": rng.choice(zones), "preferred": rng.choice(likes)}
        for number in range(talks * 3 // 4)
    }
    seats = {f"room {n}": {"capacity": [400, 150, 80][min(n, 2)]} for n in range(rooms)}
    sessions = [
        {
            "name": f"talk {number}",
            "duration": rng.choice(["30m", "30m", "1h", "1h", "90m"]),
            "attendees": rng.sample(sorted(people), rng.choice([1, 1, 1, 2])),
            "size": rng.choice([*[40] * 2 * rooms, 120, 300]),
            "room": [*seats],
            "hours": "09:00-12:30, 13:30-17:30",
        }
        for number in range(talks)
    ]
    return {
        "zone": ZONE,
        "window": {"from": "2027-05-11", "to": f"2027-05-{10 + days}"},
        "step": "30m",
        "minimize": "inconvenience",
        "people": people,
        "rooms": seats,
        "meetings": sessions,
    }


def replan(rng: Random, *, meetings: int, staff: int, minimize: str = "moves") -> Json:
    """A week that worked, until two people each lost a day and two workshops were added."""
    names = [f"person {number}" for number in range(staff)]
    office = {"zone": ZONE, "hours": "Mon-Fri 09:00-17:00", "preferred": "10:00-16:00"}
    people: Json = {name: dict(office) for name in names}
    for name in rng.sample(names, 2):
        people[name]["busy"] = f"2027-01-{rng.randint(4, 8):02}"
    taken: set[tuple[str, int, int]] = set()
    wanted: list[Json] = []
    while len(wanted) < meetings:
        who, halves = rng.sample(names, rng.choice([2, 2, 3, 4])), rng.choice([1, 2, 2, 3])
        day, half = rng.randint(4, 8), rng.randint(18, 34 - halves)
        needs = {(name, day, half + each) for name in who for each in range(halves)}
        if not needs & taken:
            taken |= needs
            now = f"2027-01-{day:02} {half // 2:02}:{half % 2 * 30:02}"
            wanted.append({"duration": f"{30 * halves}m", "attendees": who, "currently": now})
    wanted += [{"duration": "3h", "attendees": rng.sample(names, 5)} for _ in range(2)]
    return {
        "zone": ZONE,
        "window": {"from": "2027-01-04", "to": "2027-01-08"},
        "step": "30m",
        "minimize": minimize,
        "people": people,
        "meetings": [each | {"name": f"meeting {n}"} for n, each in enumerate(wanted)],
    }


ward = partial(rota, rest="11h", weekly_cap="40h", leave=6)
PROBLEMS: dict[str, Callable[[Random], Json]] = {
    "rota-bare": partial(rota, crews=(1, 1, 1)),
    "rota-rest": partial(rota, crews=(1, 1, 1), rest="11h", leave=4),
    "rota-ward": ward,
    "rota-pairs": partial(ward, crews=(2, 2, 2), daily_cap=1),
    "rota-seniors": partial(ward, seniors=4, leave=3),
    "rota-few-seniors": partial(ward, seniors=4, crews=(2, 2, 2), weekly_cap="48h", leave=2),
    "rota-autumn": partial(ward, first=date(2027, 10, 13), weekly_cap=4),
    "rota-full": partial(ward, crews=(3, 3, 2), leave=0),
    "rota-wishes": partial(ward, minimize="load, then inconvenience"),
    "rota-wishes-first": partial(ward, minimize="inconvenience, then load"),
    "rota-quarter": partial(ward, staff=30, weeks=13, crews=(5, 5, 3), leave=25),
    "conference-20": partial(conference, talks=20, days=1, rooms=4),
    "conference-60": partial(conference, talks=60, days=2, rooms=5),
    "conference-150": partial(conference, talks=150, days=3, rooms=8),
    "replan-40": partial(replan, meetings=40, staff=8),
    "replan-100": partial(replan, meetings=100, staff=15),
    "replan-300": partial(replan, meetings=300, staff=60),
    "replan-wishes": partial(replan, meetings=60, staff=12, minimize="moves, then inconvenience"),
}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="the start of a problem's name")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--timeout", type=float, default=300)
    parser.add_argument("--solver", action="store_true", help="let CP-SAT propose too")
    given = parser.parse_args()
    options = {"timeout": given.timeout, "no_solver": not given.solver}
    for name in (each for each in PROBLEMS if each.startswith(tuple(given.names or [""]))):
        for seed in range(given.first_seed, given.first_seed + given.seeds):
            problem, began = PROBLEMS[name](Random(f"{name} {seed}")), time.process_time()
            result = reason_tree.solve("schedule", problem, **options)
            found = result.objective or result.reason or ""
            print(
                f"{name:18} {seed} {time.process_time() - began:6.1f} s {result.search.nodes:7,}",
                f"nodes  {result.outcome} ({result.label})  {found}",
                flush=True,
            )


if __name__ == "__main__":
    main()
