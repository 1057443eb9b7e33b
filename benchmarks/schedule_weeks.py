"""Generated busy weeks, 30 meetings among 15 people, and a CP-SAT model of them.

A seed gives the people, the meetings and a long list of busy blocks. A case takes the first so
many blocks. The boundary is the least number that leaves no timetable; CP-SAT finds it, and
schedule_weeks.json records it for the frozen seeds. No block takes a meeting's last few starts,
so a case never fails for one meeting alone. Nothing here imports reason-tree.

    python benchmarks/schedule_weeks.py > weeks.jsonl      # the frozen seeds' cases, for `freeze`
    python benchmarks/schedule_weeks.py 1 2 3 4 > benchmarks/schedule_weeks.json
"""

import json
import random
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

MONDAY = datetime(2027, 6, 7, tzinfo=UTC)
DAY = 96  # Time is counted in quarter hours.
OFFSETS = {"Europe/Berlin": 8, "Europe/London": 4, "America/New_York": -16}
STYLES = ("mixed", "teams", "manager", "rooms")
FEWEST_STARTS = 6
BOUNDARIES = Path(__file__).with_suffix(".json")


def week(style, seed):
    rng = random.Random(f"{style} {seed}")
    names = [f"p{index:02}" for index in range(15)]
    zones = dict(zip(names, rng.choices(list(OFFSETS), [7, 6, 1], k=15), strict=True))
    rooms = ["room1", "room2", "room3"] if style == "rooms" else []
    zones |= dict.fromkeys(rooms, "Europe/Berlin")
    meetings = []
    for index in range(30):
        team = rng.randrange(3) * 5
        pool = names[team : team + 5] if style == "teams" and index % 5 else names
        attendees = set(rng.sample(pool, rng.choice([2, 2, 3, 3, 4, 5])))
        if style == "manager" and index % 2:
            attendees.add(names[0])
        follows = index % 10 == 9
        meetings.append(
            {
                "attendees": sorted(attendees),
                "length": rng.choice([2, 2, 3, 4, 4, 6]),
                "rooms": rooms if index % 3 else [],
                "after": (index - 1, rng.choice([0, 1, 4])) if follows else None,
            }
        )
    free = {name: working(zone) for name, zone in zones.items()}
    blocks = []
    for _ in range(1500):
        name = rng.choice(list(zones))
        start = rng.randrange(5) * DAY + 36 - OFFSETS[zones[name]] + 2 * rng.randrange(16)
        block = set(range(start, start + rng.choice([2, 2, 4, 4, 6])))
        trial = free | {name: free[name] - block}
        touched = [each for each in meetings if name in each["attendees"] + each["rooms"]]
        if block & free[name] and all(len(starts(m, trial)) >= FEWEST_STARTS for m in touched):
            free = trial
            blocks.append((name, min(block), max(block) + 1))
    return zones, meetings, blocks


def working(zone):
    return {day * DAY + cell - OFFSETS[zone] for day in range(5) for cell in range(36, 68)}


def fits(cells, length):
    return {start for start in cells if all(start + step in cells for step in range(length))}


def starts(meeting, free):
    found = fits(set.intersection(*(free[n] for n in meeting["attendees"])), meeting["length"])
    if meeting["rooms"]:
        found &= set().union(*(fits(free[room], meeting["length"]) for room in meeting["rooms"]))
    return found


def stamp(cell):
    return f"{MONDAY + timedelta(minutes=15 * cell):%Y-%m-%dT%H:%M:%SZ}"


def problem(zones, meetings, blocks):
    """The case as a problem file."""
    everyone = {
        name: {
            "zone": zone,
            "hours": "Mon-Fri 09:00-17:00",
            "busy": [f"{stamp(start)}/{stamp(end)}" for who, start, end in blocks if who == name],
        }
        for name, zone in zones.items()
    }
    listed = []
    for index, meeting in enumerate(meetings):
        entry = {
            "name": f"m{index:02}",
            "duration": f"{15 * meeting['length']}m",
            "attendees": meeting["attendees"],
        }
        if meeting["rooms"]:
            entry["room"] = meeting["rooms"]
        if meeting["after"]:
            earlier, gap = meeting["after"]
            entry["after"] = {"meeting": f"m{earlier:02}", "min_gap": f"{15 * gap}m"}
        listed.append(entry)
    return {
        "window": {"from": stamp(0), "to": stamp(5 * DAY)},
        "people": {name: each for name, each in everyone.items() if name.startswith("p")},
        "rooms": {name: each for name, each in everyone.items() if name.startswith("room")},
        "meetings": listed,
    }


def cp_sat(zones, meetings, blocks, seconds=60):
    """Each meeting's start and attendees; [] if there is no timetable; None if time runs out."""
    from ortools.sat.python import cp_model

    free = {name: working(zone) for name, zone in zones.items()}
    for name, start, end in blocks:
        free[name] -= set(range(start, end))
    model = cp_model.CpModel()
    begins, users, choices = [], {}, []
    for meeting in meetings:
        ways = []
        for room in meeting["rooms"] or [None]:
            present = meeting["attendees"] + ([room] if room else [])
            common = set.intersection(*(free[name] for name in present))
            for start in sorted(fits(common, meeting["length"])):
                chosen = model.new_bool_var("")
                ways.append((start, chosen))
                choices.append((start, present, chosen))
                for name in present:
                    for cell in range(start, start + meeting["length"]):
                        users.setdefault((name, cell), []).append(chosen)
        model.add_exactly_one(chosen for _, chosen in ways)
        begins.append(sum(start * chosen for start, chosen in ways))
        if meeting["after"]:
            earlier, gap = meeting["after"]
            model.add(begins[-1] >= begins[earlier] + meetings[earlier]["length"] + gap)
    for rivals in users.values():
        model.add_at_most_one(rivals)
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    solver.parameters.max_time_in_seconds = seconds
    status = solver.solve(model)
    if status in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return [(start, present) for start, present, chosen in choices if solver.value(chosen)]
    return [] if status == cp_model.INFEASIBLE else None


def boundary(style, seed):
    zones, meetings, blocks = week(style, seed)
    low, high = 0, len(blocks)
    while low < high:
        middle = (low + high) // 2
        if cp_sat(zones, meetings, blocks[:middle], seconds=10):
            low = middle + 1
        else:
            high = middle
    return low


def case(name):
    """A week under one of four loads: well below its boundary, one block below, on it, or above."""
    style, seed, load = name.split("-")
    edge = json.loads(BOUNDARIES.read_text())[f"{style} {seed}"]
    count = {"light": edge * 3 // 4, "below": edge - 1, "on": edge, "heavy": edge * 5 // 4}[load]
    zones, meetings, blocks = week(style, int(seed))
    endless = edge == len(blocks)  # Even every block leaves a timetable.
    return (zones, meetings, blocks[: max(count, 0)]), count < edge or endless


def main(seeds):
    if seeds:
        found = {f"{style} {seed}": boundary(style, seed) for seed in seeds for style in STYLES}
        print(json.dumps(found, indent=1))
        return
    for name in json.loads(BOUNDARIES.read_text()):
        for load in ("light", "below", "on", "heavy"):
            parts, feasible = case(label := f"{name} {load}".replace(" ", "-"))
            row = {"problem": {"id": label, **problem(*parts)}, "key": {"feasible": feasible}}
            print(json.dumps(row | {"facts": {"load": load}}))


if __name__ == "__main__":
    main(sys.argv[1:])
