"""Zones that a calendar defines, names or leaves out, and clock changes."""

import pytest

from reason_tree_verifiers.shared.calendars import rules
from schedule.calendar_helpers import BERLIN, EAST, MONDAY, NINE_TO_TEN, busy, in_doubt, zone
from schedule.helpers import event

SUMMER = "TZOFFSETFROM:+0100 TZOFFSETTO:+0200 DTSTART:"
WINTER = "TZOFFSETFROM:+0200 TZOFFSETTO:+0100 DTSTART:"


@pytest.mark.parametrize(
    ("periods", "wall", "utc"),
    [
        ([f"{SUMMER}20270105T020000"], "025900", "01:59"),
        ([f"{SUMMER}20270105T020000"], "030000", "01:00"),
        ([f"{SUMMER}20270105T010000Z"], "025900", "01:59"),
        ([f"{WINTER}20270105T030000"], "025900", "00:59"),
        ([f"{WINTER}20270105T030000"], "030000", "02:00"),
        (
            [f"{SUMMER}20200101T020000 RDATE:20270101T020000", f"{WINTER}20210101T030000"],
            "090000",
            "07:00",
        ),
        *(
            (
                [f"{SUMMER}20200101T020000 RRULE:FREQ=YEARLY{end}", f"{WINTER}20260601T030000"],
                "090000",
                utc,
            )
            for end, utc in [
                ("", "07:00"),
                (";UNTIL=20270101T010000Z", "07:00"),
                (";UNTIL=20261231", "08:00"),
            ]
        ),
    ],
)
def test_a_zone_that_the_file_defines(owner, periods, wall, utc):
    once = event(f"DTSTART;TZID=Office:20270105T{wall}", "DURATION:PT1H")
    (found,) = busy(owner(zone("Office", *periods), zone("Office", *periods), once))
    assert found.startswith(f"01-05T{utc}")


@pytest.mark.parametrize(
    ("name", "definitions"),
    [
        ("Office", [zone("Office")]),
        ("Office", [zone("Office", "TZOFFSETFROM:+0300 TZOFFSETTO:+0300")]),
        ("Office", [zone("Office", f"{EAST} RULE:FREQ=YEARLY")]),
        ("Office", [zone("Office", EAST), zone("Office", f"{SUMMER}19700101T000000")]),
        ("Office", [["BEGIN:X-ZONE", *zone("Office", EAST)[1:-1], "END:X-ZONE"]]),
        ("Office/Japan", []),
        ("EST", []),
    ],
)
def test_a_zone_that_nothing_defines(owner, name, definitions):
    once = event(f"DTSTART;TZID={name}:20270106T120000", "DURATION:PT1H")
    question, time = in_doubt(owner(*definitions, once))
    assert (repr(name) in question, time) == (True, ["01-05T22:00/01-07T01:00"])


@pytest.mark.parametrize(
    ("lines", "time"),
    [
        (["DTSTART:20270103T120000", "DURATION:PT1H"], "01-04T00:00/01-04T01:00"),
        (["DTSTART:20261203T120000", "DURATION:P31DT1H"], "01-04T00:00/01-04T01:00"),
        (["DTSTART:20270109T130000", "DURATION:PT1H"], "01-08T23:00/01-09T00:00"),
        (
            ["DTSTART:20260103T120000", "DURATION:PT1H", "RRULE:FREQ=YEARLY"],
            "01-04T00:00/01-04T01:00",
        ),
    ],
)
def test_floating_events_reach_in_from_outside_the_window(owner, lines, time):
    question, times = in_doubt(owner(event(*lines), zone=None))
    assert ("which time zone" in question, times) == (True, [time])


@pytest.mark.parametrize(
    "components",
    [
        [event(*NINE_TO_TEN, "RRULE:FREQ=DAILY;COUNT=1", "EXDATE;TZID=Office:20270104T090000")],
        [event("DTSTART:20270104T090000Z", "DTEND;TZID=Office:20270105T090000")],
        [event("DTSTART:20260104T090000Z", "RDATE;TZID=Office:20270105T090000/PT1H")],
        [
            event(*NINE_TO_TEN, "RRULE:FREQ=DAILY;COUNT=1"),
            event("RECURRENCE-ID;TZID=Office:20270104T090000", "STATUS:CANCELLED"),
        ],
        [
            event("DTSTART:20260104T090000Z", "DURATION:PT1H", "RRULE:FREQ=YEARLY"),
            event(
                "RECURRENCE-ID;RANGE=THISANDFUTURE:20260104T090000Z",
                "DTSTART;TZID=Office:20260105T090000",
            ),
        ],
    ],
)
def test_an_unknown_zone_in_any_part_of_a_series(owner, components):
    assert "'Office'" in in_doubt(owner(*components))[0]


def test_a_floating_end_is_in_the_zone_of_its_start(owner):
    assert busy(owner(event(BERLIN[0], "DTEND:20270104T110000"), zone=None)) == MONDAY


def test_past_events_in_an_unknown_zone_cost_nothing(owner, monkeypatch):
    monkeypatch.setattr(rules, "MAX_PER_FILE", 0)
    far = [event(f"DTSTART:{year}0104T090000", uid=year) for year in (2026, 2028)]
    assert busy(owner(*far, zone=None)) == []


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["DTSTART;TZID=Europe/Berlin:20270327T120000", "DURATION:P1D"], "03-27T11:00/03-28T10:00"),
        (["DTSTART:20270327T120000", "DURATION:PT24H"], "03-27T11:00/03-28T11:00"),
        (["DTSTART:20270328T023000", "DURATION:PT1H"], "03-28T01:30/03-28T02:30"),
        (["DTSTART:20270328T023000", "DTEND:20270328T033000"], "03-28T01:30/03-28T02:30"),
        (["DTSTART:20270328T013000", "DTEND:20270328T033000"], "03-28T00:30/03-28T01:30"),
        (
            ["DTSTART:20270320T220000", "DTEND:20270321T060000", "RRULE:FREQ=WEEKLY"],
            "03-27T21:00/03-28T05:00",
        ),
        (
            ["DTSTART:20270321T090000Z", "DURATION:PT1H", "RRULE:FREQ=WEEKLY"],
            "03-28T09:00/03-28T10:00",
        ),
    ],
)
def test_over_a_clock_change(owner, lines, expected):
    header = ["X-WR-TIMEZONE:Europe/Berlin"]
    data = owner(header, event(*lines), start="2027-03-27T00:00Z", end="2027-03-30T00:00Z")
    assert busy(data) == [expected]
