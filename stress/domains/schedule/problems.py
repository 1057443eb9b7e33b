"""Random small problems around clock changes, as a user would write them."""

import json
from datetime import datetime
from itertools import chain
from pathlib import Path
from random import Random
from typing import Any

from stress.domains.schedule.reading import DAYS, clock, local, minute_of, stamp, wall

Json = dict[str, Any]

CHANGES = [
    ("America/New_York", "2027-03-14"),
    ("America/New_York", "2027-11-07"),
    ("Europe/Berlin", "2027-03-28"),
    ("Europe/London", "2027-10-31"),
    ("America/St_Johns", "2027-03-14"),
    ("America/Santiago", "2027-04-04"),
    ("America/Santiago", "2027-09-05"),
    ("Australia/Adelaide", "2027-04-04"),
    ("Australia/Lord_Howe", "2027-10-03"),
    ("Australia/Lord_Howe", "2027-04-04"),
    ("Pacific/Chatham", "2027-09-26"),
    ("Pacific/Chatham", "2027-04-04"),
]
ZONES = sorted(
    {zone for zone, _ in CHANGES} | {"Asia/Kathmandu", "Asia/Kolkata", "Australia/Eucla"}
)


def random_problem(rng: Random, meetings: int = 1) -> Json:
    """Several meetings get a short window, to keep the brute force quick."""
    zone, day = rng.choice(CHANGES)
    change = int(datetime.fromisoformat(day).replace(tzinfo=clock(zone)).timestamp()) // 60
    repeats = rng.random() < 0.3
    if meetings == 1:
        start, length = change - rng.randrange(60, 2000), rng.randrange(300, 3000)
    else:
        start, length = change - rng.randrange(0, 240), rng.randrange(180, 420)
    end = start + length + 1440 * repeats

    def hours() -> list[str]:
        ranges = []
        for _ in range(rng.randint(1, 2 if meetings == 1 else 4)):
            a = rng.randrange(0, 1440, rng.choice([5, 30, 60]))
            days = ",".join(DAYS[day] for day in sorted(rng.sample(range(7), rng.randint(4, 7))))
            b = (a + rng.randrange(60, 1080, 15)) % 1440
            ranges.append(f"{days} {a // 60:02}:{a % 60:02}-{b // 60}:{b % 60:02}")
        return sorted(ranges, key=lambda each: each.split()[1])  # Else some read as afternoons.

    people = {}
    for name in ["ana", "ben", "cy", "dee"][: rng.randint(2, 4)]:
        begins = [rng.randrange(start - 60, end) for _ in range(rng.randint(0, 6 // meetings))]
        people[name] = {
            "zone": zone if name == "ana" else rng.choice(ZONES),
            "hours": hours() if rng.random() < 0.8 else None,
            "preferred": hours() if rng.random() < 0.4 else None,
            "busy": sorted(
                {f"{stamp(b)}/{stamp(b + rng.randrange(5, 300 // meetings))}" for b in begins}
            ),
            "buffer": rng.choice(["0m", "0m", "0m", "10m", "30m"]),
            "daily_cap": rng.choice([*[None] * 6, 2, 3, "150m"]),
        }
    wanted = []
    for index in range(meetings):
        names = rng.sample(list(people), len(people))
        required = rng.randint(1, len(names))
        rest = names[required:]
        group = rest if len(rest) > 1 and rng.random() < 0.7 else []
        gap = rng.choice([0, 0, 20])
        after = index and {
            "meeting": f"m{rng.randrange(index)}",
            "min_gap": f"{gap}m",
            "max_gap": rng.choice([None, f"{gap + 40}m"]),
        }
        meeting: Json = {
            "name": f"m{index}",
            "attendees": names[:required],
            "one_of": group,
            "optional": [] if group else rest,
            "duration": f"{rng.choice([25, 30, 45, 60, 90])}m",
        }
        if repeats and index == 0:
            meeting["repeat"] = {"every": "day", "times": 2, "zone": zone}
        if rng.random() < 0.4 and after:
            meeting["after"] = after
        wanted.append(meeting)
    step = rng.choice([1, 5, 15, 30] if meetings == 1 else [30, 60] if repeats else [20, 30])
    window = {"from": stamp(start), "to": stamp(end)}
    return {"window": window, "step": f"{step}m", "people": people, "meetings": wanted}


def random_rota(rng: Random, meetings: int, aims: int = 0) -> Json:
    """With pools, rooms, rests and weekly caps, from a clock change into the next week."""
    zone, day = rng.choice(CHANGES)
    change = int(datetime.fromisoformat(day).replace(tzinfo=clock(zone)).timestamp()) // 60
    step = rng.choice([180, 240, 360]) if meetings > 1 else rng.choice([30, 60])
    start = change - 1440 * (rng.random() < 0.3)
    start -= wall(start, zone) % 1440  # Midnight itself may be skipped.
    grid = range(
        start + -(wall(start, zone) % 1440) % step, start + rng.randrange(1500, 2700), step
    )

    def hours(chance: float) -> str | None:
        opens, length = rng.randrange(6, 24), rng.randrange(5, 20)
        text = (
            f"{','.join(DAYS)} {opens:02}:{rng.choice(['00', '20'])}-{(opens + length) % 24:02}:00"
        )
        return text if rng.random() < chance else None

    people: Json = {}
    for name in ["ana", "ben", "cy", "dee"][: rng.randint(3, 4)]:
        away = rng.randrange(start - 3000, grid[-1] + 3000)
        people[name] = {
            "zone": zone if rng.random() < 0.7 else rng.choice(ZONES),
            "hours": hours(0.15),
            "preferred": hours(0.7),
            "busy": [f"{stamp(away)}/{stamp(away + rng.choice([60, 200, 1440]))}"],
            "buffer": rng.choice(["0m", "0m", "0m", "30m"]),
            "rest": rng.choice([*[None] * (2 + aims), "2h", "11h", "22h"]),
            "daily_cap": rng.choice([*[None] * 4, 1, "9h"]),
            "weekly_cap": rng.choice([*[None] * (2 + 2 * aims), 1, 2, "7h", "12h"]),
        }
    rooms = {"den": {"capacity": 4}, "hall": {"capacity": rng.choice([6, 7, None])}}
    wanted = []
    for index in range(meetings):
        names = rng.sample(list(people), len(people))
        pool = names[(required := rng.choice([0, 0, 1])) :]
        meeting: Json = {
            "name": f"m{index}",
            "duration": f"{rng.choice([60, 150, 240, 360])}m",
            "attendees": names[:required],
            "one_of": rng.choice(
                [[pool], [pool, pool], [pool, pool[:2]], [pool[:2]], [pool[:2], pool[1:]]]
            ),
            "room": rng.choice([[], [], ["den", "hall"]]),
            "size": rng.choice([None, 4, 5, 5, 7]),
            "hours": hours(0.1 if aims else 0.3),
            "start": stamp(rng.choice(grid[:-1])) if rng.random() < 0.4 else None,
            "currently": stamp(rng.choice(grid[:4])) if rng.random() < 0.7 else None,
        }
        if names[-1] not in chain(*meeting["one_of"]):
            meeting["optional"] = names[-1:]
        if index == 0 and rng.random() < 0.3:
            meeting["repeat"] = {"every": "day", "times": 2, "zone": zone}
            meeting["start"] = meeting["start"] and stamp(grid[0])
        wanted.append(meeting)
    window = {"from": stamp(start), "to": stamp(grid.stop)}
    problem = {"zone": zone, "window": window, "step": f"{step}m", "people": people, "rooms": rooms}
    minimize = rng.sample(["inconvenience", "load", "moves"], aims)
    return problem | {"meetings": wanted, "minimize": minimize}


def random_contest(rng: Random, aims: list[str]) -> Json:
    """Meetings that want the same few hours and people, so that a cost comes from competing.

    The window holds a clock change, or the midnight after it, when a week ends.
    """
    zone, day = rng.choice(CHANGES)
    change = int(datetime.fromisoformat(day).replace(tzinfo=clock(zone)).timestamp()) // 60
    start = change + rng.choice([0, 21 * 60])
    start += -(wall(start, zone) % 1440) % 60
    grid = range(start, start + 60 * rng.randint(5, 7), 60)
    people: Json = {}
    for name in ["ana", "ben", "cy"]:
        opens = wall(rng.choice(grid[:2]), zone) // 60 % 24
        closes = f"{(opens + rng.randint(1, 3)) % 24}:{rng.choice(['00', '00', '30'])}"
        away = rng.choice(grid)
        people[name] = {
            "zone": zone,
            "preferred": f"{','.join(DAYS)} {opens:02}:00-{closes}",
            "busy": [f"{stamp(away)}/{stamp(away + 60)}"] * (rng.random() < 0.3),
            "rest": rng.choice([None, None, "30m", "1h"]),
            "daily_cap": rng.choice([*[None] * 4, 2]),
            "weekly_cap": rng.choice([None, None, None, 2, "150m"]),
        }
    wanted = []
    for index in range(rng.randint(3, 4)):
        names = rng.sample(list(people), 3)
        pools = rng.choice([[], [names[1:]], [names[1:]], [names], [names, names]])
        wanted.append(
            {
                "name": f"m{index}",
                "duration": f"{rng.choice([45, 60, 60, 90])}m",
                "attendees": [] if names in pools else names[:1],
                "one_of": pools,
                "room": rng.choice([[], ["den", "hall"]]),
                "size": rng.choice([4, 5]),
                "start": stamp(rng.choice(grid[:-1])) if rng.random() < 0.2 else None,
                "currently": stamp(rng.choice(grid[:2])),
            }
        )
    return {
        "zone": zone,
        "window": {"from": stamp(start), "to": stamp(grid.stop)},
        "step": "60m",
        "people": people,
        "rooms": {"den": {"capacity": 4}, "hall": {}},
        "meetings": wanted,
        "minimize": aims,
    }


def any_proposal(problem: Json, rng: Random) -> str:
    """For `--answer`: each meeting starts at any minute of its own part of the window."""
    first, last = map(minute_of, problem["window"].values())
    meetings = problem["meetings"]
    share = (last - first - 1440 * ("repeat" in meetings[0])) // len(meetings)
    entries = [
        {
            "name": each["name"],
            "start": stamp(first + number * share + rng.randrange(share // 2)),
            "attendees": each["attendees"] + each["one_of"][:1],
        }
        for number, each in enumerate(meetings)
    ]
    return json.dumps(entries)


def forget_a_zone(problem: Json) -> Json:
    """The first attendee's times stay as that person's clock showed them."""
    name = problem["meetings"][0]["attendees"][0]
    person = problem["people"][name]
    walls = [[_wall(end, person["zone"]) for end in each.split("/")] for each in person["busy"]]
    busy = [f"{a:%Y-%m-%dT%H:%M}/{b:%Y-%m-%dT%H:%M}" for a, b in walls if a < b]
    lost = person | {"zone": None, "daily_cap": None, "busy": busy}
    return problem | {"step": "60m", "people": problem["people"] | {name: lost}}


def export_calendars(problem: Json, folder: Path, rng: Random) -> Json:
    """Move the busy times to files. Some events repeat or are free, and some exports are short."""
    folder.mkdir()
    first, last = map(minute_of, problem["window"].values())
    people = {}
    for name, person in problem["people"].items():
        lines = ["BEGIN:VCALENDAR", "VERSION:2.0"]
        if name == "ana" and rng.random() < 0.4:
            lines.append(f"X-CLIPEND:{local(rng.randrange(first, last), 0):%Y%m%dT%H%M%SZ}")
        for uid, period in zip("abcdef", person["busy"], strict=False):
            start, end = (
                f"{_wall(each, 'Asia/Kolkata'):%Y%m%dT%H%M%S}" for each in period.split("/")
            )
            extra = ["RRULE:FREQ=DAILY;COUNT=2", "TRANSP:TRANSPARENT", "STATUS:CONFIRMED"]
            lines += ["BEGIN:VEVENT", f"UID:{uid}", rng.choice(extra)]
            lines += [f"DTSTART;TZID=Asia/Kolkata:{start}", f"DTEND;TZID=Asia/Kolkata:{end}"]
            lines.append("END:VEVENT")
        path = folder / f"{name}.ics"
        path.write_text("\r\n".join([*lines, "END:VCALENDAR", ""]), newline="")
        people[name] = person | {"busy": [], "calendars": [str(path)]}
    return problem | {"people": people}


def _wall(text: str, zone: str) -> datetime:
    return local(minute_of(text), zone).replace(tzinfo=None)
