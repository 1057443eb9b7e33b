from pathlib import Path

import reason_tree
from reason_tree.contract import validate
from reason_tree_adapters.schedule.lenient import LenientSchedule
from reason_tree_verifiers.schedule.verify import verifier

CALENDARS = Path(__file__).parent / "calendars"


def event(*lines, uid="a"):
    return ["BEGIN:VEVENT", f"UID:{uid}", "SUMMARY:Secret title", *lines, "END:VEVENT"]


def write_calendar(path, *components):
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", *(line for c in components for line in c)]
    path.write_bytes("\r\n".join([*lines, "END:VCALENDAR", ""]).encode())
    return path


def problem(people, start="2027-01-04T00:00Z", end="2027-01-09T00:00Z", **meeting):
    meeting = {"name": "call", "duration": "1h", "attendees": list(people)} | meeting
    return {"window": {"from": start, "to": end}, "people": people, "meetings": [meeting]}


def plan(people, *meetings, first="2027-01-04", last="2027-01-04", zone="UTC", **keys):
    return {
        "zone": zone,
        "window": {"from": first, "to": last},
        "people": {name: {"zone": zone} | person for name, person in people.items()},
        "meetings": [{"duration": "1h", "attendees": ["ann"]} | each for each in meetings],
        **keys,
    }


def solve(data, **options):
    return reason_tree.solve("schedule", data, **options)


def check(data, answer, **options):
    return reason_tree.check("schedule", data, answer, **options)


def verdict(data, answer, certificate):
    return verifier.verify(validate(LenientSchedule, data), answer, certificate)


def starts(result):
    assert result.outcome == "solved", result.reason or result.claim
    return [entry["start"][:16] for entry in result.answer["meetings"]]
