"""Small problems, with answers and certificates written by hand."""

from reason_tree.contract import Rejected
from schedule.helpers import problem, verdict

FOUND, PROPOSED = {"kind": "found"}, {"kind": "proposed"}
OFFICE = {"zone": "UTC", "hours": "Mon-Fri 09:00-17:00"}
FLOATING = {"busy": ["2027-01-04T09:00/10:00"]}
SCOPE = "from Mon 2027-01-04 09:00 to Mon 2027-01-04 12:00 UTC, with starts every 1h"
ANY_ZONE = (
    " This holds under every reading of the zone of ana (for a zone, each quarter hour from "
    "UTC-12:00 to UTC+14:00)."
)
LATE = OFFICE | {"preferred": "11:00-12:00"}
OUT_AT_NINE = OFFICE | FLOATING
BUSY = OFFICE | {"busy": "2027-01-04"}
GROUP = {"attendees": ["ana"], "one_of": ["ben", "cy"]}
GUEST = {"attendees": ["ana"], "optional": ["ben"]}
NINE, TEN = "Mon 2027-01-04 09:00-10:00 UTC", "Mon 2027-01-04 10:00-11:00 UTC"
DAILY = {"end": "2027-02-09T00:00Z", "repeat": {"every": "day", "times": 2}}


def morning(people=None, *more, end="2027-01-04T12:00Z", **meeting):
    data = problem(people or {"ana": OFFICE}, "2027-01-04T09:00Z", end, **meeting)
    data["meetings"] += [{"name": "next", "duration": "1h", "attendees": ["ana"]} | m for m in more]
    return data | {"step": "1h"}


def at(hour, *attendees, name="call", day="01-04", minute="00"):
    start, end = (f"2027-{day}T{each:02}:{minute}:00Z" for each in (hour, hour + 1))
    return {"name": name, "start": start, "end": end, "attendees": list(attendees or ["ana"])}


def answer(*entries, others=()):
    return {"meetings": entries, "alternatives": [{"meetings": each} for each in others]}


def placed(hour, name="call", chosen=()):
    return {"meeting": name, "start": at(hour)["start"], "chosen": chosen}


def conflict(*constraints, witnesses=(), **more):
    listed = [each.split() for each in constraints]
    return {
        "kind": "conflict",
        "constraints": listed,
        "cases": [None],
        "witnesses": witnesses,
    } | more


def witness(without, *timetable, **reading):
    return {"without": without.split(), "timetable": timetable, **reading}


def rejection(*arguments):
    found = verdict(*arguments)
    assert type(found) is Rejected, found
    return found.code
