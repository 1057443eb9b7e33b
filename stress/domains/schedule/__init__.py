"""Scheduling: random problems around clock changes, judged minute by minute."""

import hashlib
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

import reason_tree
from reason_tree import Result
from reason_tree_adapters.inputs.times import read_duration, read_hours, read_period, read_time
from reason_tree_verifiers.shared.calendars.files import read_file
from reason_tree_verifiers.shared.calendars.owner import Owner
from reason_tree_verifiers.shared.times import clock, notation
from stress import Target
from stress.changes import Place
from stress.domains.schedule.claims import oracle
from stress.domains.schedule.problems import (
    any_proposal,
    export_calendars,
    forget_a_zone,
    random_problem,
    random_rota,
)
from stress.domains.schedule.reading import minute_of, stamp

__all__ = ["FUZZ", "SIZES", "near", "oracle", "results"]


def results(folder: Path, rng: Random) -> Iterator[Result]:
    for turn in count():
        problem = random_problem(rng, rng.choice([1, 1, 2, 3]))
        problem["step"] = max(problem["step"], "15m", key=lambda step: int(step[:-1]))
        for person in problem["people"].values() if turn % 5 < 3 else ():
            person["hours"] = rng.choice([None, None, person["hours"]])  # Else few have a slot.
        if turn % 4 == 1:
            problem = forget_a_zone(problem)
        elif turn % 4 == 2:
            problem = export_calendars(problem, folder / f"calendars-{turn}", rng)
        if turn % 3 == 1 and turn % 4 in (0, 3):
            yield reason_tree.solve(
                "schedule", random_rota(rng, rng.randint(1, 3), rng.randint(0, 2))
            )
        elif turn % 3 == 2:
            yield reason_tree.check("schedule", problem, any_proposal(problem, rng))
        else:
            options = rng.choice([*[{}] * 5, {"options": 2}, {"options": 3}, {"max_nodes": 1}])
            yield reason_tree.solve("schedule", problem, **options)


def near(place: Place, value: Any, result: dict[str, Any]) -> Iterator[Any]:
    """A whole meeting moved, so that it keeps its length; a case cut short; a name for another."""
    step = notation.parse_duration(result["problem"]["step"]) // 60

    def moved(entry: Any, by: int) -> Any:
        return entry | {k: stamp(minute_of(entry[k]) + by) for k in ("start", "end") if k in entry}

    entries = value if isinstance(value, list) else [value]
    if entries and all(isinstance(each, dict) and "start" in each for each in entries):
        for by in (1, -1, step, -step, 2 * step, 60, -60):
            shifted = [moved(each, by) for each in entries]
            yield shifted if isinstance(value, list) else shifted[0]
    if place[-1] in ("cases", "unsafe"):
        yield [None]
    if place[-1] == "floors":
        yield from ([floor | {"least": floor["least"] + 1}] for floor in value[:1])
    if place == ("certificate",):
        yield from ({"kind": "found"}, {"kind": "proposed"})
    if isinstance(value, str) and value in result["problem"]["people"]:
        yield from result["problem"]["people"]


def _hours(text: str) -> None:
    ranges = notation.parse_hours(read_hours(text))
    assert all(
        0 <= opens < clock.WEEK and 0 < closes - opens <= clock.DAY for opens, closes in ranges
    )


def _times(text: str) -> None:
    """A duration, a busy time or a lone time. Each must read back as it is written out."""
    if text[:4].isdecimal() and len(text) > 7:
        ends = notation.parse_period(read_period(text)) if "/" in text else [read_time(text)]
        for instant in (
            i for end in ends for i in notation.instants(end, clock.zone("Europe/Berlin"))
        ):
            assert datetime.fromisoformat(clock.stamp(instant)).timestamp() == instant
    else:
        seconds = notation.parse_duration(read_duration(text))
        assert notation.parse_duration(clock.duration_text(seconds)) == seconds


def _calendar(path: Path) -> None:
    data = path.read_bytes()
    first, last = (int(datetime(2027, 3, day, tzinfo=UTC).timestamp()) for day in (22, 31))
    owner = Owner("owner", "Europe/Berlin", None, "me@example.com", 2, True, False, (first, last))
    diary = read_file.__wrapped__(path, path.name, hashlib.sha256(data).hexdigest(), owner)
    assert all(max(start, first) < min(end, last) for start, end in diary.events)


def _file(*lines: str) -> str:
    return "\r\n".join(["BEGIN:VCALENDAR", *" ".join(lines).split(), "END:VCALENDAR", ""])


def _timetable(path: Path) -> object:
    return reason_tree.check("schedule", path, None)


FUZZ = {
    "hours": Target(
        _hours,
        ["Mon-Thu 09:00-12:00, 13:00-17:00; Fri 22:00-06:00", "weekdays: 9am to 5.30pm", "9 – 24"],
        (ValueError,),
    ),
    "times": Target(
        _times,
        [
            *("2027-03-28T02:30/2027-10-31 2:30:00", "2027-03-08T14:00+01:00/24:00", "20270308"),
            *("2027-03-08/2027-03-10", "2027-03-08 14:00 UTC", "1.5 hours", "P1DT2H30M", "1h 5m"),
        ],
        (ValueError,),
    ),
    "calendar": Target(
        _calendar,
        [
            _file(
                "X-CLIPEND:20270330T000000Z BEGIN:VTIMEZONE TZID:Office BEGIN:STANDARD",
                "DTSTART:20001029T030000 TZOFFSETFROM:+0200 TZOFFSETTO:+0100",
                "RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10 RDATE:20270101T000000 END:STANDARD",
                "END:VTIMEZONE BEGIN:VEVENT UID:a DTSTART;TZID=Office:20270301T100000",
                "DURATION:P1DT1H RRULE:FREQ=WEEKLY;INTERVAL=2;BYDAY=MO,TU;UNTIL=20280101T000000Z",
                "EXDATE:20270323T090000Z END:VEVENT BEGIN:VEVENT UID:a SEQUENCE:1",
                "RECURRENCE-ID;RANGE=THISANDFUTURE:20270315T090000Z DTSTART:20270316T090000Z",
                "DTEND:20270316T100000Z END:VEVENT",
            ),
            _file(
                "BEGIN:VEVENT DTSTART;VALUE=DATE:20270125 DTEND;VALUE=DATE:20270126",
                "RRULE:FREQ=MONTHLY;COUNT=9;BYMONTHDAY=25,-1;BYSETPOS=1 STATUS:TENTATIVE",
                'ATTENDEE;CN="a:b";PARTSTAT=ACCEPTED:mailto:me@example.com END:VEVENT',
                "BEGIN:VEVENT DTSTART:20270328T013000 DURATION:PT5M RRULE:FREQ=HOURLY;BYHOUR=2",
                "RDATE;VALUE=PERIOD;TZID=Nowhere:20270329T090000/PT1H END:VEVENT",
            ),
            _file(
                "BEGIN:VFREEBUSY DTSTART:20270322T000000Z DTEND:20270329T000000Z",
                "FREEBUSY;FBTYPE=BUSY:20270323T090000Z/PT1H,20270324T090000Z/20270324T100000Z",
                "END:VFREEBUSY",
            ),
        ],
        suffix=".ics",
    ),
    "timetable": Target(
        _timetable,
        [
            'Day 1\nTitle,Date,Time,Speakers,Room,Notes\na,2027-03-15,09:00-10:00,"Lee, Ann",'
            'Rooms 1-3,odd weeks\nHall\nb (cancelled),,9:30am-11am,Dr A. Lee & Bo / Acme,"""",\n'
            'c,15 March 2027,9.45-10.15,"Chair: Cy Day\nAcme",Room 07 (north),moved to Friday\n',
            "Days;Start;End;Year;Class;Teacher;Weeks\nMWF;8:00;9:00;7;A/B;Mr & Mrs Fox;1-6, 8\n"
            "Option B\nMon-Fri;8:30;1:30;8;A;ditto;7-12\n",
            "First Name,Last Name,Start Date,End Date,Start,Duration (h),Location,Zone\n"
            "Ann,Lee,03/27/2027,03/29/2027,22:00,8,Shop,Europe/Berlin\nAnn,Lee,46473,,0.5,1:30,,\n",
        ],
        suffix=".csv",
    ),
    "listing": Target(
        _timetable,
        [
            _file(
                "BEGIN:VEVENT UID:a SUMMARY:a DTSTART;TZID=Europe/Berlin:20270322T100000",
                "DURATION:PT1H RRULE:FREQ=WEEKLY;COUNT=3 LOCATION:Oak",
                "ATTENDEE;CN=Ann;PARTSTAT=ACCEPTED:mailto:ann@example.com END:VEVENT",
                "BEGIN:VEVENT UID:b DTSTART;VALUE=DATE:20270329 TRANSP:TRANSPARENT",
                "ATTENDEE;CUTYPE=ROOM;CN=Oak:mailto:oak@example.com END:VEVENT",
            )
        ],
        suffix=".ics",
    ),
}


def _office(people: dict[str, Any], meetings: list[Any], last: str) -> Callable[[], object]:
    office = {"zone": "Europe/Berlin", "hours": "Mon-Fri 09:00-17:00"}
    problem = {
        "window": {"from": "2027-01-04", "to": last},
        "people": {name: office | person for name, person in people.items()},
        "meetings": meetings,
    }

    def work() -> None:
        assert reason_tree.solve("schedule", problem).label == "verified"

    return work


def _calendars(folder: Path, scale: int) -> Callable[[], object]:
    """Over a quarter. A tenth of the events are weekly, and began up to three years before."""
    rng, people = Random(0), {}
    for name in ("ana", "ben", "cy", "dee", "eli"):
        events = []
        for number in range(1000 * scale):
            start = datetime(2027, 4, 4, 8) + timedelta(
                -rng.randrange(1200), 900 * rng.randrange(40)
            )
            rule = "RRULE:FREQ=WEEKLY" * (number % 10 == 0)
            events += [
                f"BEGIN:VEVENT UID:{number} DTSTART;TZID=Europe/Berlin:{start:%Y%m%dT%H%M%S}"
            ]
            events += [f"DURATION:PT30M {rule} END:VEVENT"]
        (folder / f"{name}.ics").write_text(_file(*events), newline="")
        people[name] = {"calendars": [str(folder / f"{name}.ics")]}
    return _office(people, [{"duration": "45m", "attendees": list(people)}], "2027-04-04")


def _meetings(folder: Path, scale: int) -> Callable[[], object]:
    """In one week, with as many people as meetings."""
    rng, names = Random(0), [f"p{number}" for number in range(20 * scale)]
    meetings = [{"name": n, "duration": "1h", "attendees": rng.sample(names, 4)} for n in names]
    return _office({name: {} for name in names}, meetings, "2027-01-08")


SIZES = {"five calendars of 1,000 events": _calendars, "a week of 20 meetings": _meetings}
