"""Recurrence rules and their exceptions."""

import random
from datetime import UTC, datetime, timedelta

import icalendar
import pytest
import recurring_ical_events

from reason_tree_verifiers.shared.calendars import rules
from schedule.calendar_helpers import BERLIN, EAST, MONDAY, NINE_TO_TEN, WEEK, busy, zone
from schedule.helpers import event

SERIES = {
    "moved into the window": (
        [
            event("DTSTART:20261201T090000Z", "DURATION:PT1H", "RRULE:FREQ=WEEKLY;COUNT=2"),
            event("RECURRENCE-ID:20261208T090000Z", *NINE_TO_TEN),
        ],
        MONDAY,
    ),
    "moved out of it": (
        [
            event(*BERLIN, "RRULE:FREQ=DAILY;COUNT=2"),
            event("RECURRENCE-ID:20270105T090000Z", "DTSTART:20270205T090000Z", "DURATION:PT1H"),
        ],
        MONDAY,
    ),
    "an exception with no series": ([event("RECURRENCE-ID:20270101T090000Z", *BERLIN)], MONDAY),
    "a busy exception to a free series": (
        [
            event(*BERLIN, "RRULE:FREQ=DAILY", "TRANSP:TRANSPARENT"),
            event("RECURRENCE-ID:20270104T090000Z", *BERLIN),
        ],
        MONDAY,
    ),
    "this and future": (
        [
            event(*BERLIN, "RRULE:FREQ=DAILY;COUNT=3"),
            event(
                "RECURRENCE-ID;RANGE=THISANDFUTURE:20270105T090000Z",
                "DTSTART;TZID=Europe/Berlin:20270105T150000",
                "DURATION:PT30M",
            ),
        ],
        [*MONDAY, "01-05T14:00/01-05T14:30", "01-06T14:00/01-06T14:30"],
    ),
    "a later revision": (
        [event("DTSTART:20270105T090000Z", "DURATION:PT1H"), event(*BERLIN, "SEQUENCE:2")],
        MONDAY,
    ),
    "empty UIDs": (
        [event(*BERLIN, uid=""), event("DTSTART:20270105T090000Z", "DURATION:PT1H", uid="")],
        [*MONDAY, "01-05T09:00/01-05T10:00"],
    ),
    "a period that began long ago": (
        [
            event(
                "DTSTART:20260101T090000Z",
                "DURATION:PT1H",
                "RDATE;VALUE=PERIOD:20260601T000000Z/20270104T120000Z",
            )
        ],
        ["01-04T00:00/01-04T12:00"],
    ),
    "a long occurrence": (
        [event("DTSTART:20251120T000000Z", "DURATION:P46D", "RRULE:FREQ=YEARLY")],
        ["01-04T00:00/01-05T00:00"],
    ),
    "dates as exceptions": (
        [event(*BERLIN, "RRULE:FREQ=DAILY;COUNT=3", "EXDATE;VALUE=DATE:20270105,20270106")],
        MONDAY,
    ),
    "Outlook's exception to an all-day series": (
        [
            event("DTSTART;VALUE=DATE:20270105", "RRULE:FREQ=DAILY;UNTIL=20270106T000000Z"),
            event("RECURRENCE-ID;TZID=Pacific Standard Time:20270105T000000", "STATUS:CANCELLED"),
        ],
        ["01-05T23:00/01-06T23:00"],
    ),
    "a maker's prefix": (
        [event("DTSTART;TZID=/mozilla.org/1/Europe/Berlin:20270104T100000", "DURATION:PT1H")],
        MONDAY,
    ),
    "a Windows name alone": (
        [event('DTSTART;TZID="Tokyo Standard Time":20270104T180000', "DURATION:PT1H")],
        MONDAY,
    ),
    "a day that never comes": (
        [event(*BERLIN, "RRULE:FREQ=MONTHLY;BYMONTH=2;BYMONTHDAY=30")],
        MONDAY,
    ),
    "an exception that copies its series' rules": (
        [
            event(*BERLIN, "RRULE:FREQ=DAILY;COUNT=3", "EXDATE;VALUE=DATE:20270105"),
            event(
                *("RECURRENCE-ID:20270106T090000Z", "DTSTART:20270105T140000Z"),
                *("RRULE:FREQ=DAILY;COUNT=3", "EXDATE;VALUE=DATE:20270105"),
            ),
        ],
        [*MONDAY, "01-05T14:00/01-05T15:00"],
    ),
    "an exception with rules and no series": (
        [event("RECURRENCE-ID:20270104T090000Z", *BERLIN, "RDATE:20270105T140000Z")],
        [*MONDAY, "01-05T14:00/01-05T15:00"],
    ),
    "an exception to a lone event": (
        [
            event("DTSTART:20270105T090000Z", "DURATION:PT2H"),
            event("RECURRENCE-ID:20270105", *BERLIN),
        ],
        MONDAY,
    ),
    "an exception leaves a namesake of its series alone": (
        [
            event(*BERLIN),
            event("DTSTART:20270103T090000Z", "DURATION:PT2H", "RDATE:20270104T090000Z"),
            event("DTSTART:20270103T090000Z", "DURATION:PT2H", "RRULE:FREQ=DAILY;COUNT=2"),
            event("RECURRENCE-ID:20270104T090000Z", "STATUS:CANCELLED"),
        ],
        MONDAY,
    ),
    "an exception that takes all day": (
        [
            event(*BERLIN, "RRULE:FREQ=DAILY;COUNT=2"),
            event("RECURRENCE-ID:20270105T090000Z", "DTSTART:20270106"),
        ],
        [*MONDAY, "01-05T23:00/01-06T23:00"],
    ),
    "this and future, cancelled and then held again": (
        [
            event(*BERLIN, "RRULE:FREQ=DAILY"),
            event("RECURRENCE-ID;RANGE=THISANDFUTURE:20270105T090000Z", "STATUS:CANCELLED"),
            event("RECURRENCE-ID;RANGE=THISANDFUTURE:20270107T090000Z", "DURATION:PT2H"),
        ],
        [*MONDAY, "01-07T09:00/01-07T11:00", "01-08T09:00/01-08T11:00"],
    ),
    "this and future, moved in UTC before a clock change": (
        [
            event(
                "DTSTART;TZID=Europe/Berlin:20261005T080000", "DURATION:PT1H", "RRULE:FREQ=WEEKLY"
            ),
            event("RECURRENCE-ID;RANGE=THISANDFUTURE:20261012T060000Z", "DTSTART:20261012T080000Z"),
        ],
        MONDAY,
    ),
    "this and future, moved weeks on and to another zone": (
        [
            event("DTSTART:20261005T090000Z", "RRULE:FREQ=MONTHLY;COUNT=3"),
            event(
                "RECURRENCE-ID;RANGE=THISANDFUTURE:20261105T090000Z",
                *("DTSTART;TZID=Japan:20261205T180000", "DURATION:PT1H"),
            ),
        ],
        MONDAY,
    ),
    "this and future, moved weeks back": (
        [
            event("DTSTART:20270204T090000Z", "DURATION:PT1H", "RRULE:FREQ=MONTHLY"),
            event("RECURRENCE-ID;RANGE=THISANDFUTURE:20270204T090000Z", "DTSTART:20261207T090000Z"),
        ],
        MONDAY,
    ),
    "this and future, with a date added in another zone": (
        [
            event("DTSTART:20270101T080000Z", "DURATION:PT1H", "RDATE;TZID=Japan:20270104T170000"),
            event("RECURRENCE-ID;RANGE=THISANDFUTURE:20270101T080000Z", "DTSTART:20270101T090000Z"),
        ],
        MONDAY,
    ),
    "added days and times keep the series' clock": (
        [
            event(
                "DTSTART;TZID=Japan:20270101T180000",
                "DURATION:PT1H",
                "RDATE:20270104Z,20270105T190000",
            )
        ],
        [*MONDAY, "01-05T10:00/01-05T11:00"],
    ),
    "excluded times keep the series' clock": (
        [
            event(
                "DTSTART;TZID=Japan:20270104T180000",
                "DURATION:PT1H",
                "RRULE:FREQ=DAILY;COUNT=2",
                "EXDATE:20270105T180000",
            )
        ],
        MONDAY,
    ),
    "an excluded date takes all of that day's": (
        [event(*NINE_TO_TEN, "RDATE:20270105T120000Z", "EXDATE:20270105")],
        MONDAY,
    ),
    "an all-day series less an instant": (
        [event("DTSTART:20270105", "RRULE:FREQ=DAILY;COUNT=2", "EXDATE:20270105T230000Z")],
        ["01-04T23:00/01-05T23:00"],
    ),
    "an all-day series has no hours": (
        [event("DTSTART:20261229", "RRULE:FREQ=WEEKLY;BYHOUR=9")],
        ["01-04T23:00/01-05T23:00"],
    ),
    "a day that ends as it starts": (
        [event("DTSTART:20270105", "DTEND:20270105"), event("DTSTART:20270107", "DURATION:P0D")],
        ["01-04T23:00/01-05T23:00", "01-06T23:00/01-07T23:00"],
    ),
    "a date at one end": (
        [
            event("DTSTART:20270105", "DTEND:20270105T090000Z"),
            event("DTSTART:20270106T090000Z", "DTEND:20270107"),
        ],
        ["01-04T23:00/01-05T09:00", "01-06T09:00/01-07T00:00"],
    ),
    "a flight": ([event("DTSTART;TZID=Japan:20270104T180000", BERLIN[1])], MONDAY),
    "a second": ([event(BERLIN[0], "DTEND:20270104T090001Z")], ["01-04T09:00/01-04T09:00"]),
    "this and future, made weeks long": (
        [
            event("DTSTART:20261115T090000Z", "DURATION:PT1H", "RRULE:FREQ=MONTHLY;COUNT=2"),
            event("RECURRENCE-ID;RANGE=THISANDFUTURE:20261115T090000Z", "DURATION:P20D"),
        ],
        ["01-04T00:00/01-04T09:00"],
    ),
    "an exception in an unknown zone, long before": (
        [
            event("DTSTART:20260104T090000Z", "DURATION:PT1H", "RRULE:FREQ=YEARLY"),
            event("RECURRENCE-ID:20260104T090000Z", "DTSTART;TZID=Office:20260105T090000"),
        ],
        MONDAY,
    ),
    "two exceptions, one revised": (
        [
            event("RECURRENCE-ID:20270104T090000Z", *BERLIN),
            event("RECURRENCE-ID:20270105T090000Z", "SEQUENCE:1"),
        ],
        MONDAY,
    ),
    "no UIDs, one revised": (
        [event(*BERLIN, uid=""), event(BERLIN[0], "SEQUENCE:1", uid="")],
        MONDAY,
    ),
    "an unreadable exception that is cancelled": (
        [event("RECURRENCE-ID:soon", "STATUS:CANCELLED")],
        [],
    ),
    "a titled task": ([["BEGIN:VTODO", "SUMMARY:Task", *NINE_TO_TEN, "END:VTODO"]], []),
    "a feed with a stamp": (
        [
            [
                "BEGIN:VFREEBUSY",
                "DTSTAMP:20270101T000000Z",
                "DTSTART:20270101",
                "DTEND:20270201",
                "END:VFREEBUSY",
            ]
        ],
        [],
    ),
    "a moment": ([event(BERLIN[0]), event(BERLIN[0], "DTEND:20270104T090000Z")], []),
    "no end": ([event("DTSTART:20260101", "DTEND:99991231")], WEEK),
    "an unreadable revision number": (
        [
            event(*BERLIN),
            event(BERLIN[0], "SEQUENCE:x"),
            event(BERLIN[0], "SEQUENCE:" + "9" * 5000),
        ],
        MONDAY,
    ),
    "an unreadable event that is cancelled": ([event("DTSTART:soon", "STATUS:CANCELLED")], []),
    "an unknown zone, long before": (
        [event("DTSTART;TZID=A,B:20260104T090000", "DURATION:PT1H")],
        [],
    ),
    "Google's busy block": (
        [["BEGIN:VFREEBUSY", *NINE_TO_TEN, "SUMMARY:Busy", "END:VFREEBUSY"]],
        MONDAY,
    ),
    "a titled feed": (
        [["BEGIN:VFREEBUSY", "SUMMARY:Feed", "FREEBUSY:20270104T090000Z/PT1H", "END:VFREEBUSY"]],
        MONDAY,
    ),
    "a feed among events": (
        [event(*BERLIN), ["BEGIN:VFREEBUSY", "DTEND:20270101T000000Z", "END:VFREEBUSY"]],
        MONDAY,
    ),
    "an event indented by hand": (
        [["  BEGIN:VEVENT", *NINE_TO_TEN, "END:VEVENT"], ["BEGIN:X-NOTE", "END:X-NOTE"]],
        MONDAY,
    ),
    "a file's own meaning of GMT": (
        [zone("GMT", EAST), event("DTSTART;TZID=GMT:20270104T120000", "DURATION:PT1H")],
        MONDAY,
    ),
    "a name that only looks like IANA's": (
        [
            zone("Europe/lisbon", EAST),
            event("DTSTART;TZID=Europe/lisbon:20270104T120000", "DURATION:PT1H"),
        ],
        MONDAY,
    ),
    "IANA's rules before an abridged copy": ([zone("Europe/Berlin", EAST), event(*BERLIN)], MONDAY),
    "UTC is never redefined": ([zone("UTC", EAST), event(*NINE_TO_TEN)], MONDAY),
    "tasks": ([["BEGIN:VTODO", *NINE_TO_TEN, "END:VTODO"]], []),
}


@pytest.mark.parametrize("name", SERIES)
def test_series_and_exceptions(owner, name):
    components, expected = SERIES[name]
    assert busy(owner(*components)) == expected


@pytest.mark.parametrize(
    ("start", "rule", "days"),
    [
        ("20261201", "MONTHLY;BYDAY=MO,1TU", [4, 5, 11, 18, 25]),
        ("20261201", "MONTHLY;BYDAY=FR,-5SU", [1, 3, 8, 15, 22, 29]),
        ("20260101", "YEARLY;BYDAY=MO,-52TU", [4, 5, 11, 18, 25]),
        ("20270106", "WEEKLY;BYDAY=MO,WE,FR;BYSETPOS=2;COUNT=2", [6, 13]),
        ("20270106", "WEEKLY;BYDAY=MO,WE;COUNT=3", [6, 11, 13]),
        ("19800107", "WEEKLY;INTERVAL=2", [4, 18]),
        ("19800101", "MINUTELY;INTERVAL=14400", [4, 14, 24]),
        ("20270101", "SECONDLY;INTERVAL=86400;COUNT=2", [1, 2]),
        ("20270101", "HOURLY;BYHOUR=9;COUNT=2", [1, 2]),
        ("20260101", "DAILY;BYMONTHDAY=-31,31;BYMONTH=1,12", [1, 31]),
        ("20270101", "DAILY;UNTIL=20270102", [1, 2]),
        ("20270101", "DAILY;UNTIL=20270102T090000", [1, 2]),
        ("20270101", "DAILY;UNTIL=20270103T085959", [1, 2]),
        ("20270101", "DAILY;UNTIL=20270102T080000Z;", [1, 2]),
        ("20270101", "DAILY;UNTIL=20270103T075959Z", [1, 2]),
        ("20260101", "DAILY;UNTIL=20260201", []),
        ("20280101", "DAILY", []),
        ("19000101", "HOURLY;INTERVAL=24;UNTIL=20270102", [1, 2]),
        (
            "20270101",
            "YEARLY;INTERVAL=1;COUNT=1;UNTIL=20280101;WKST=MO;BYDAY=FR;BYMONTH=1;BYMONTHDAY=1",
            [1],
        ),
    ],
)
def test_odd_rules(owner, start, rule, days):
    series = event(f"DTSTART:{start}T090000", "DURATION:PT1H", f"RRULE:FREQ={rule}")
    data = owner(series, start="2027-01-01T00:00Z", end="2027-02-01T00:00Z")
    assert busy(data) == [f"01-{day:02}T08:00/01-{day:02}T09:00" for day in days]


@pytest.mark.parametrize(
    ("place", "start", "until", "expected"),
    [
        ("America/Denver", "20270104", "20270105T000000Z", ["01-04T07:00/01-06T07:00"]),
        ("America/Denver", "20270104T090000", "20270105T090000Z", ["01-04T16:00/01-05T16:00"]),
        ("Pacific/Auckland", "20270105", "20270105T110000Z", ["01-04T11:00/01-06T11:00"]),
        ("Pacific/Auckland", "20270108", "20280101", ["01-07T11:00/01-09T00:00"]),
    ],
)
def test_the_last_day_far_from_utc(owner, place, start, until, expected):
    series = event(f"DTSTART:{start}", "DURATION:P1D", f"RRULE:FREQ=DAILY;UNTIL={until}")
    assert busy(owner(series, zone=place)) == expected


def test_a_rule_is_listed_only_near_the_window(owner, monkeypatch):
    monkeypatch.setattr(rules, "MAX_PER_RULE", 20)
    assert (
        busy(owner(event("DTSTART:19800107T090000Z", "DURATION:PT1H", "RRULE:FREQ=WEEKLY")))
        == MONDAY
    )
    assert busy(owner(event("DTSTART:20280101T000000Z", "RRULE:FREQ=HOURLY;BYMONTH=1"))) == []
    assert (
        busy(owner(event("DTSTART:20260101T000000Z", "RRULE:FREQ=SECONDLY;UNTIL=20260102"))) == []
    )


@pytest.mark.slow
def test_ordinary_series_agree_with_another_library(owner, tmp_path):
    rng = random.Random(0)
    texts = [
        "DAILY;INTERVAL=3",
        "WEEKLY;BYDAY=MO,TH",
        "WEEKLY;INTERVAL=2;WKST=SU;BYDAY=SU,TU",
        "MONTHLY;BYDAY=-1FR",
        "MONTHLY;BYMONTHDAY=31",
        "MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1",
        "YEARLY;BYMONTH=3;BYDAY=2SU",
    ]
    for _ in range(40):
        place = rng.choice(["America/New_York", "Australia/Sydney", "Asia/Kathmandu"])
        start = datetime(2026, 1, 1, rng.randrange(5, 20)) + timedelta(rng.randrange(450))
        end = rng.choice(["", ";COUNT=30", ";UNTIL=20270401T120000Z"])
        lines = [f"DTSTART;TZID={place}:{start:%Y%m%dT%H%M%S}", "DURATION:PT50M"]
        series = event(*lines, f"RRULE:FREQ={rng.choice(texts)}{end}")
        data = owner(series, start="2027-03-01T00:00Z", end="2027-05-01T00:00Z")
        calendar = icalendar.Calendar.from_ical((tmp_path / "owner.ics").read_bytes())
        window = [datetime(2027, month, 1, tzinfo=UTC) for month in (3, 5)]
        theirs = [
            "/".join(
                f"{min(max(t.astimezone(UTC), window[0]), window[1]):%m-%dT%H:%M}" for t in ends
            )
            for each in recurring_ical_events.of(calendar).between(*window)
            for ends in [(each.start, each.end)]
        ]
        assert busy(data) == sorted(theirs), series
