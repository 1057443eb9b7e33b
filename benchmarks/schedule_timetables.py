"""30 meetings among 15 people, beside OR-Tools CP-SAT on one core. Needs `pip install ortools`.

    python benchmarks/schedule_timetables.py [BOUNDARIES.json]

Our time is the whole of `solve`: search, minimal conflict, smallest change and verifier.
CP-SAT's is building and solving its model, which explains nothing.
"""

import json
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

from schedule_weeks import cases, cp_sat, problem

import reason_tree

SECONDS = 10


def timed(function, *arguments, **options):
    before = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - before


def main(path):
    counts, ours, theirs = Counter(), [], []
    for name, case in cases(json.loads(path.read_text())):
        truth, their_seconds = timed(cp_sat, *case)
        result, seconds = timed(reason_tree.solve, "schedule", problem(*case), timeout=SECONDS)
        found = {"solved": True, "no_solution": False}.get(result.outcome)
        ours.append(seconds)
        theirs.append(their_seconds)
        counts.update(
            {
                "cases": 1,
                "feasible": truth is True,
                "infeasible": truth is False,
                f"decided within {SECONDS} s": found is not None and seconds <= SECONDS,
                "disagreements": None not in (found, truth) and found != truth,
                "conflicts shown minimal": result.details.get("minimal", False),
                "conflicts with a change": "change" in result.details,
            }
        )
        print(
            f"{name:18} {result.outcome:12} {result.search.nodes:6} nodes {seconds:6.2f} s"
            f"   CP-SAT {truth!s:5} {their_seconds:6.2f} s",
            flush=True,
        )
    print(*(f"{name}: {int(count)}" for name, count in counts.items()), sep="\n")
    for name, times in (("reason-tree", ours), ("CP-SAT", theirs)):
        print(f"{name}: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("schedule_weeks.json"))
