"""OR-Tools CP-SAT, on one core, as a peer for the weeks of schedule_weeks.py.

It needs `pip install ortools`. Its time is that of building and solving its model.
"""

import json
import sys
import time

import ortools.sat.python.cp_model  # noqa: F401 - loaded before the clock starts.
from schedule_weeks import case, cp_sat, stamp


def main():
    (zones, meetings, blocks), _ = case(json.load(sys.stdin)["problem"]["id"])
    began = time.process_time()
    timetable = cp_sat(zones, meetings, blocks)
    reply = {"answer": None, "seconds": time.process_time() - began}
    if timetable:
        entries = [
            {
                "name": f"m{index:02}",
                "start": stamp(start),
                "end": stamp(start + meetings[index]["length"]),
                "attendees": present,
            }
            for index, (start, present) in enumerate(timetable)
        ]
        reply["answer"] = {"meetings": entries, "alternatives": []}
        reply["certificate"] = {"kind": "proposed"}
    if timetable is not None:
        reply["claims"] = "solved" if timetable else "no_solution"
    print(json.dumps(reply))


if __name__ == "__main__":
    main()
