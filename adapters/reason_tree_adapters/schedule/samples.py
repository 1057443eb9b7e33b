"""Problems for the conformance check, and the grading of benchmark cases."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reason_tree.contract import Result, validate
from reason_tree_adapters.schedule.lenient import LenientSchedule


def examples(folder: Path) -> Iterator[LenientSchedule]:
    """A slot, a conflict, a timetable, a case split and two readings."""
    hours = "Mon-Fri 09:00-17:00"
    berlin = {"zone": "Europe/Berlin", "hours": hours}
    call = {"name": "call", "duration": "1h", "attendees": ["berlin", "abroad"]}
    review = call | {"name": "review", "after": "call"}
    for zone, meetings in [
        ("America/New_York", [call]),
        ("America/Los_Angeles", [call]),
        ("America/New_York", [call, review]),
        ("America/Chicago", [call, review]),
        (None, [call]),
    ]:
        people = {"berlin": berlin, "abroad": {"zone": zone, "hours": hours}}
        window = {"from": "2027-06-07T00:00Z", "to": "2027-06-08T00:00Z"}
        yield validate(LenientSchedule, {"window": window, "people": people, "meetings": meetings})


def grade(result: Result, key: Any) -> bool:
    """A key says whether a timetable exists and, for one meeting, when its first slot starts."""
    if not key["feasible"]:
        return result.outcome == "no_solution"
    if result.outcome != "solved":
        return False
    return key.get("start") in (None, result.answer["meetings"][0]["start"])
