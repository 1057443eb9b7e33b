"""Whether checking a timetable takes time in proportion to its rows.

    python benchmarks/schedule_checking.py

A school with a class for every 25 lessons, and a rota whose staff stays the same as it lengthens.
Time is the least CPU time of `check` in three runs: reading the CSV, and the verifier.
"""

import time
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import reason_tree

ROWS = (250, 500, 1000, 2000)
MONDAY, ZONE = datetime(2027, 3, 8), "Europe/London"

Row = tuple[str, datetime, int, list[str]]
"""A name, a start, a length in minutes, and who comes."""
Json = dict[str, Any]


def school(count: int) -> tuple[Json, list[Row]]:
    classes, rows = count // 25, []
    for number in range(count):
        group, period = divmod(number, 25)
        start = MONDAY + timedelta(days=period // 5, hours=9 + period % 5)
        who = [f"class {group}", f"teacher {(group + period) % classes}"]
        rows.append((f"lesson {number}", start, 60, who))
    person = {"zone": ZONE, "hours": "Mon-Fri 08:00-16:00", "daily_cap": 6}
    people = {name: person for *_, who in rows for name in who}
    meetings = [{"name": name, "duration": "1h", "attendees": who} for name, _, _, who in rows]
    return {"people": people, "meetings": meetings, "step": "1h"}, rows


def rota(count: int) -> tuple[Json, list[Row]]:
    staff = [f"nurse {number}" for number in range(12)]
    rows = [
        (f"shift {n}", MONDAY + timedelta(hours=6 + 8 * n), 480, [staff[n % 12]])
        for n in range(count)
    ]
    meetings = [
        {"name": name, "start": f"{start:%Y-%m-%d %H:%M}", "duration": "8h", "one_of": staff}
        for name, start, _, _ in rows
    ]
    people = {name: {"zone": ZONE, "rest": "11h", "weekly_cap": "40h"} for name in staff}
    return {"people": people, "meetings": meetings, "step": "1h"}, rows


def seconds(work: Callable[[], reason_tree.Result], outcome: str) -> float:
    times = []
    for _ in range(3):
        began = time.process_time()
        result = work()
        times.append(time.process_time() - began)
        if (result.label, result.outcome) != ("verified", outcome):
            raise SystemExit(result.claim or str(result.reason))
    return min(times)


def write(path: Path, rows: list[Row]) -> str:
    lines = (f"{n},{at:%Y-%m-%d %H:%M},{length}m,{'; '.join(who)}" for n, at, length, who in rows)
    path.write_text("\n".join(["name,start,duration,attendees", *lines]), "utf-8")
    return str(path)


def measure(make: Callable[[int], tuple[Json, list[Row]]], count: int, folder: Path) -> list[float]:
    problem, rows = make(count)
    last = max(start for _, start, _, _ in rows) + timedelta(1)
    problem |= {"zone": ZONE, "window": {"from": f"{MONDAY:%Y-%m-%d}", "to": f"{last:%Y-%m-%d}"}}
    right = write(folder / "right.csv", rows)
    wrong = write(folder / "wrong.csv", [(name, rows[0][1], *rest) for name, _, *rest in rows])
    check = partial(reason_tree.check, "schedule")
    return [
        seconds(partial(check, problem, right), "solved"),
        seconds(partial(check, problem, wrong), "refuted"),
        seconds(partial(check, right, right, zone=ZONE), "solved"),
    ]


def main() -> None:
    print(f"{'':8}{'rows':>6}", *(f"{each:>22}" for each in ("right", "all at once", "on its own")))
    with TemporaryDirectory() as folder:
        for make in (school, rota):
            for count in ROWS:
                times = measure(make, count, Path(folder))
                cells = (f"{each:6.2f} s {1000 * each / count:5.2f} ms a row" for each in times)
                print(f"{make.__name__:8}{count:6,}", *cells, flush=True)


if __name__ == "__main__":
    main()
