"""Write benchmark cases whose keys come from oracles that share no code with reason-tree.

    python benchmarks/schedule_cases.py > benchmarks/schedule_cases.jsonl

Small problems around clock changes are keyed by the tests' minute-by-minute brute force, and
30-meeting weeks by OR-Tools CP-SAT. No test or tuning run uses these seeds.
"""

import json
import random
import sys
from pathlib import Path

from schedule_weeks import STYLES, boundary, cp_sat, problem, week

sys.path.append(str(Path(__file__).parents[1]))

from stress.domains.schedule.brute import Brute
from stress.domains.schedule.problems import random_problem
from stress.domains.schedule.reading import stamp


def small(meetings, each):
    """So many cases with a timetable, and as many without."""
    rng, wanted = random.Random(f"holdout {meetings}"), {True: each, False: each}
    while any(wanted.values()):
        case = random_problem(rng, meetings)
        key = {"feasible": Brute(case).feasible()}
        if wanted[key["feasible"]]:
            wanted[key["feasible"]] -= 1
            if meetings == 1 and key["feasible"]:
                key["start"] = stamp(Brute(case).first_start())
            yield case, key


def weeks():
    """One block below each week's boundary, and on it."""
    for style in STYLES:
        zones, meetings, blocks = week(style, 900)
        edge = boundary(style, 900)
        for count in (max(edge - 1, 0), edge):
            case = zones, meetings, blocks[:count]
            timetable = cp_sat(*case)
            assert timetable is not None
            yield problem(*case), {"feasible": bool(timetable)}


if __name__ == "__main__":
    for number, (data, key) in enumerate([*small(1, 10), *small(3, 3), *small(4, 3), *weeks()], 1):
        row = {"problem": {"id": f"schedule-{number:02}", **data}, "key": key}
        row["facts"] = {"meetings": len(data["meetings"])}
        print(json.dumps(row, separators=(",", ":")))
