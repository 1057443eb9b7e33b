"""`--timetable`: the answer as CSV, one row an occurrence. `--answer` reads it back."""

import csv
from io import StringIO

from reason_tree_adapters.schedule.sheets.cells import inert
from reason_tree_adapters.schedule.sheets.rows import written
from reason_tree_verifiers.schedule.problem import Schedule
from reason_tree_verifiers.shared.times.timetable import Timetable


def as_csv(problem: Schedule, timetable: Timetable) -> bytes:
    text, zone = StringIO(), problem.clock or "UTC"
    writer = csv.writer(text)
    writer.writerow(["name", "start", "end", "zone", "attendees", "room"])
    for each in sorted(timetable.meetings, key=lambda each: each.start):
        start, end = (written(instant, zone).replace("T", " ") for instant in each.span)
        people = "; ".join(who for who in each.attendees if who not in problem.rooms)
        rooms = "; ".join(who for who in each.attendees if who in problem.rooms)
        writer.writerow([inert(each.name), start, end, zone, inert(people), inert(rooms)])
    return text.getvalue().encode("utf-8-sig")  # With the byte-order mark, Excel reads UTF-8.
