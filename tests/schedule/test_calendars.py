import json
import random
from datetime import UTC, datetime, timedelta

import icalendar
import pytest
import recurring_ical_events

from reason_tree.contract import InputError, validate
from reason_tree_verifiers.schedule.calendars import lines as calendar_lines
from reason_tree_verifiers.schedule.calendars import reader, rules
from reason_tree_verifiers.schedule.calendars.diary import diaries
from reason_tree_verifiers.schedule.problem import Schedule
from reason_tree_verifiers.schedule.spans import Spans
from reason_tree_verifiers.schedule.times import stamp
from schedule.helpers import CALENDARS, check, event, problem, solve, write_calendar

EXPECTED = json.loads((CALENDARS / "expected.json").read_text())
NINE_TO_TEN = ["DTSTART:20270104T090000Z", "DTEND:20270104T100000Z"]
BERLIN = ["DTSTART;TZID=Europe/Berlin:20270104T100000", "DTEND;TZID=Europe/Berlin:20270104T110000"]
WEEK = ["01-04T00:00/01-09T00:00"]
EAST = "DTSTART:19700101T000000 TZOFFSETFROM:+0300 TZOFFSETTO:+0300"
MONDAY = ["01-04T09:00/01-04T10:00"]


@pytest.fixture
def owner(tmp_path):
    def make(*components, start="2027-01-04T00:00Z", end="2027-01-09T00:00Z", **person):
        path = write_calendar(tmp_path / "owner.ics", *components)
        person = {"zone": "Europe/Berlin", "email": "me@example.com", **person}
        return problem({"owner": person | {"calendars": [str(path)]}}, start, end)

    return make


def diary(data, **options):
    return diaries(validate(Schedule, data | options))["owner"]


def shown(spans, data):
    inside = Spans(spans).within(*validate(Schedule, data).span)
    return [f"{stamp(start)[5:16]}/{stamp(end)[5:16]}" for start, end in inside]


def busy(data, **options):
    read = diary(data, **options)
    assert not read.doubts
    return shown(read.events, data)


def in_doubt(data):
    """The one doubt's question, and the time that it may take."""
    (doubt,) = diary(data).doubts.values()
    return doubt.question, shown(set().union(*doubt.choices.values()), data)


def zone(name, *periods):
    lines = [f"BEGIN:STANDARD {period} END:STANDARD".split() for period in periods]
    return ["BEGIN:VTIMEZONE", f"TZID:{name}", *sum(lines, []), "END:VTIMEZONE"]  # noqa: RUF017


@pytest.mark.parametrize("name", EXPECTED)
def test_calendars_in_which_tools_have_missed_busy_time(name):
    case = EXPECTED[name]
    people = {
        who: each | {"calendars": [str(CALENDARS / file) for file in each["calendars"]]}
        for who, each in case["people"].items()
    }
    result = solve(problem(people, *case["window"].values(), duration="15m"))
    if case["busy"] is None:
        assert result.label == "underdetermined"
    else:
        assert (result.outcome, result.details["busy"]) == ("solved", case["busy"])


@pytest.mark.parametrize(
    ("line", "options", "blocks"),
    [
        ("STATUS:TENTATIVE", {}, True),
        ("STATUS:TENTATIVE", {"tentative": "free"}, False),
        ("ATTENDEE;PARTSTAT=TENTATIVE:mailto:me@example.com", {"tentative": "free"}, False),
        ("ATTENDEE;PARTSTAT=TENTATIVE:mailto:some@example.com", {"tentative": "free"}, True),
        ("ATTENDEE;PARTSTAT=DECLINED:MAILTO:Me@Example.com", {}, False),
        ("ATTENDEE;PARTSTAT=DECLINED:mailto:me@example.com", {"declined": "busy"}, True),
        ("ATTENDEE;PARTSTAT=DECLINED:mailto:not.me@example.com", {}, True),
        ('ATTENDEE;CN="A: B";EMAIL=me@example.com;PARTSTAT=DECLINED:/1/principal/', {}, False),
        ("ATTENDEE;PARTSTAT=NEEDS-ACTION:mailto:me@example.com", {}, True),
        ("X-MICROSOFT-CDO-BUSYSTATUS:FREE", {}, False),
        ("X-MICROSOFT-CDO-BUSYSTATUS:TENTATIVE", {"tentative": "free"}, False),
        ("X-MICROSOFT-CDO-BUSYSTATUS:OOF\r\nTRANSP:TRANSPARENT", {}, True),
        ("X-MICROSOFT-CDO-INTENDEDSTATUS:FREE", {}, True),
        ("transp:transparent", {}, False),
        ("STATUS:CANCELLED", {}, False),
        ("STATUS:CANCELLED\r\nSTATUS:CONFIRMED", {}, True),
        ("X-MICROSOFT-CDO-BUSYSTATUS:OUTOFOFFICE\r\nTRANSP:TRANSPARENT", {}, True),
        ("ATTENDEE;PARTSTAT=DECLINED;;:mailto:me@example.com", {}, True),
        ("X-SOME_STAMP:20270104T090000Z\r\nDTSTAMP:20270104T090000Z\r\nCLASS:PUBLIC", {}, True),
        ("DESCRIPTION:an\r\nAgenda: one\r\ntwo", {}, True),
        (NINE_TO_TEN[0], {}, True),
        ("DESCRIPTION:at the\r\nend of a line,\r\n...\r\nuid\r\nand more", {}, True),
        ("EXDATE:", {}, True),
        ("BEGIN:VALARM\r\nDURATION:PT5M\r\nSTATUS:CANCELLED\r\nEND:VALARM", {}, True),
        ("DESCRIPTION:one line\r\nand one that is not folded", {}, True),
        ("DESCRIPTION:folded\r\n STATUS:CANCELLED", {}, True),
    ],
)
def test_what_blocks_time(owner, line, options, blocks):
    assert busy(owner(event(*NINE_TO_TEN, line)), **options) == MONDAY * blocks


def test_a_decline_needs_an_email(owner):
    declined = event(*NINE_TO_TEN, "ATTENDEE;PARTSTAT=DECLINED:mailto:me@example.com")
    assert busy(owner(declined, email=None)) == MONDAY
    assert "an email" in diary(owner(declined, email=None)).warnings.pop()
    assert not diary(owner(declined, email=None), declined="busy").warnings
    assert not diary(owner(declined, email="other@example.com")).warnings
    assert not diary(owner(event(*NINE_TO_TEN), email=None)).warnings


def test_only_the_owner_s_reply_among_many(owner):
    replies = [f"ATTENDEE;PARTSTAT={p}@example.com" for p in ("ACCEPTED:you", "DECLINED:me")]
    assert busy(owner(event(*NINE_TO_TEN, *replies))) == []
    assert not diary(owner(event(*NINE_TO_TEN, replies[0]), email=None)).warnings
    assert busy(owner(event(*NINE_TO_TEN, "ATTENDEE;PARTSTAT=DECLINED:"), email=None)) == MONDAY


@pytest.mark.parametrize("start", ["20270103T225900Z", "20270109T000100Z"])
def test_events_beside_the_window_count_for_buffers_and_caps(owner, start):
    beside = event(f"DTSTART:{start}", "DURATION:PT1H")
    assert not diary(owner(beside)).events
    assert diary(owner(beside, buffer="2m")).events
    assert diary(owner(beside, daily_cap=1)).events


def test_the_longest_day_counts_for_a_cap(owner):
    early = event("DTSTART:20271030T220000Z", "DURATION:PT30M")
    assert diary(
        owner(early, start="2027-10-31T22:45Z", end="2027-11-01T00:00Z", daily_cap=1)
    ).events
    late = event("DTSTART:20271031T223000Z", "DURATION:PT30M")
    assert diary(
        owner(late, start="2027-10-30T22:00Z", end="2027-10-30T22:15Z", daily_cap=1)
    ).events


def test_a_calendar_is_a_constraint(owner):
    assert validate(Schedule, owner()).constraints == [("busy", "owner")]


def test_events_that_are_passed_over_get_a_warning(owner):
    (revised,) = diary(owner(event(*NINE_TO_TEN), event(*BERLIN, "SEQUENCE:1"))).warnings
    assert "higher SEQUENCE" in revised
    (empty,) = diary(owner(event("DTSTART:20270103T230000Z", "DURATION:PT1H"))).warnings
    assert "Nothing in" in empty
    assert not diary(owner(event("DTSTART:soon"))).warnings
    assert not diary(owner(event(*BERLIN), event(*NINE_TO_TEN))).warnings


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


@pytest.mark.parametrize(
    "lines",
    [
        ["DTEND:20270104T100000Z"],
        ["DTSTART:2027-01-04T09:00", "DTEND:20270104T100000Z"],
        ["DTSTART:20270104T090000Z", "DTEND:20270104T250000Z"],
        ["DTSTART:20270104T090000Z", "DTEDN:20270104T100000Z"],
        ["DTSTART:20270104T090000Z", "DURATION:1h"],
        ["DTSTART:20270104T090000Z", "DURATION:-PT1H"],
        ["DTSTART:20270104T100000Z", "DTEND:20270104T090000Z"],
        ["DTSTART:20270105T090000Z", *NINE_TO_TEN],
        ["DTSTART:20270103T090000Z", "DURATION:PT1H", "RRULE FREQ=DAILY"],
        ["DTSTART:20270104T090000Z", "DURATON:PT1H"],
        ["DTSTART:20270104T090000Z", "DURATION PT1H"],
        ["DTSTART:20270104T090000Z", "DURATION:P"],
        ["DTSTART:20270104T000000Z", "DTEND:20270104"],
        ["DTSTART;TZID=Office:20260104T090001", "DTEND;TZID=Office:20260104T090000"],
        ["DTSTART:20270104T090000Z", "DTEND:20270104T085959Z"],
        ["DTSTART:20270104T090000Z", "DTEND;;:20270104T100000Z"],
        ["DTSTART:20270104", "DTEND:20270103"],
        ["DTSTART;TZID=Here:20270104T090000", "DTEND;TZID=There:20270104T100000"],
        [*NINE_TO_TEN, "STATUS:CANCELLED", "BEGIN VEVENT"],
        ["DTSTART:20270104T090000Z", "DESCRIPTION:a", "DURATION PT1H"],
        ["DTSTART;TZID=Office:20270104T090000", "DTEND;TZID=Office:20260104T100000"],
        ["DESCRIPTION:a", *NINE_TO_TEN, "until noon"],
        [*NINE_TO_TEN, ":noon"],
        [*NINE_TO_TEN, "DESCRIPTION:a", ":20270104T100000Z"],
        [*NINE_TO_TEN, "DESCRIPTION:a", "DTEDN 20270104T100000Z"],
        [*NINE_TO_TEN, "RDATES:20270105T090000Z,20270106T090000Z"],
        [*NINE_TO_TEN, "RULE:COUNT=2;FREQ=DAILY"],
        [*NINE_TO_TEN, "EXRULE:FREQ=DAILY"],
        [*NINE_TO_TEN, "X-MICROSOFT-RRULE:FREQ=YEARLY"],
        [*NINE_TO_TEN, "RECURRENCE-ID;RANGE=THISANDPRIOR:20270104T090000Z"],
        ["DTSTART:20270104T090000Z", "DURATION:P9999999999D"],
        *(
            [*NINE_TO_TEN, f"RRULE:{rule}"]
            for rule in (
                *("FREQ=DAYLY", "COUNT=2", "FREQ=DAILY;INTERVAL=0", "FREQ=DAILY;COUNT=0"),
                *("FREQ=DAILY;FREQ=WEEKLY", "FREQ=DAILY;BYDAY=XX", "RSCALE=HEBREW;FREQ=YEARLY"),
                *("FREQ=YEARLY;BYEASTER=0", "FREQ=YEARLY;BYMONTH=13", "FREQ=YEARLY;BYMONTH=-1"),
                *("FREQ=MONTHLY;BYMONTHDAY=1,0", "FREQ=MONTHLY;BYMONTHDAY=-32"),
                *("FREQ=MONTHLY;BYDAY=1MO,6TU", "FREQ=YEARLY;BYMONTH=1;BYDAY=6TU"),
            )
        ),
        ["DTSTART:20270103T090000Z", "DURATION:PT1H", "RDATE:tomorrow"],
    ],
)
def test_an_unreadable_event_is_never_free_time(owner, lines):
    question, (time,) = in_doubt(owner(event(*lines)))
    assert "line 3 of" in question
    assert time[:11] <= "01-04T09:00" < "01-09T00:00" <= time[12:]


@pytest.mark.parametrize(
    ("components", "since"),
    [
        ([event("DTSTART:20270106T090000Z", "DTEND:20270105T090000Z")], "01-05T09:00"),
        ([event("DTSTART;TZID=Office:20270106T150000", "DTEND:soon")], "01-06T01:00"),
        ([event("DTSTART:20270106T090000Z", "RDATE:soon")], "01-04T00:00"),
        (
            [event("DTSTART:20270107T090000Z"), event("DTSTART:20270106T090000Z", "DTEND:soon")],
            "01-06T09:00",
        ),
        (
            [
                event("DTSTART:20270106T090000Z", "RRULE:FREQ=DAILY"),
                event(
                    "RECURRENCE-ID:20270107T090000Z",
                    "DTSTART:20270107T100000Z",
                    "RRULE:FREQ=WEEKLY",
                ),
            ],
            "01-06T09:00",
        ),
        ([["DTSTART:20270106T090000Z"]], "01-04T00:00"),
        ([["BEGIN VEVENT"]], "01-04T00:00"),
        (
            [event(*BERLIN, "STATUS:CANCELLED"), event(*BERLIN, "STATUS:CANCELLED", "?")],
            "01-04T09:00",
        ),
        ([event("DTSTART:20270106T090000Z"), event(*BERLIN, "RDATE:soon")], "01-04T00:00"),
        (
            [
                event("DTSTART:20270101T090000Z", "RDATE:20270106T090000Z"),
                event(
                    "RECURRENCE-ID;RANGE=THISANDFUTURE:00010101T090000Z", "DTSTART:99990101T090000Z"
                ),
            ],
            "01-04T00:00",
        ),
        ([["BEGIN:VAVAILABILITY", "END:VAVAILABILITY"]], "01-04T00:00"),
        ([["BEGIN:VEVNT", "DTSTART:20270106T090000Z", "END:VEVNT"]], "01-04T00:00"),
        ([event("DTSTART:20270106T090000Z", *event(*BERLIN))], "01-04T09:00"),
        ([event(*BERLIN, "BEGIN:VALARM", "END:VALARM", *event(*BERLIN))], "01-04T00:00"),
        ([["BEGIN:VFREEBUSY", "FREEBUSY:20270106T090000Z", "END:VFREEBUSY"]], "01-04T00:00"),
        ([["BEGIN:VFREEBUSY", "FREEBUZY:20270106T090000Z/PT1H", "END:VFREEBUSY"]], "01-04T00:00"),
        ([["X-CLIPEND;TZID=Office:20270106T090000"]], "01-04T00:00"),
    ],
)
def test_how_far_back_an_unreadable_entry_reaches(owner, components, since):
    question, time = in_doubt(owner(*components))
    assert (question.startswith("Mend"), time) == (True, [f"{since}/01-09T00:00"])


def test_an_unreadable_event_is_underdetermined_and_keeps_its_title(owner):
    result = check(owner(event("DTSTART:20270104T090000Z", "DTEND:soon")), "2027-01-04T09:00Z")
    assert result.label == "underdetermined"
    assert "line 3 of" in result.settle[0]
    assert "Secret" not in result.model_dump_json()


def test_an_unreadable_event_does_not_reach_back(owner):
    data = owner(event("DTSTART:20270104T090000Z", "DTEND:soon"))
    assert "every reading" in check(data, "2027-01-04T08:00Z").claim
    assert check(data, "2027-01-04T08:00Z").outcome == "solved"


def test_a_feed_says_nothing_outside_its_range(owner):
    data = owner(["BEGIN:VFREEBUSY", *NINE_TO_TEN, "END:VFREEBUSY"])
    assert check(data, "2027-01-04T09:00Z").outcome == "solved"
    assert check(data, "2027-01-04T09:15Z").label == "underdetermined"


def test_outlook_says_nothing_outside_the_dates_exported(owner):
    data = owner(["X-CLIPSTART:20270104T230000Z", "X-CLIPEND:20270105T230000Z"])
    assert in_doubt(data)[1] == ["01-04T00:00/01-04T23:00", "01-05T23:00/01-09T00:00"]
    assert check(data, "2027-01-05T09:00Z").outcome == "solved"
    assert check(data, "2027-01-06T09:00Z").label == "underdetermined"


def test_feeds_cover_time_between_them(owner):
    ranges = [("20270101", "20270107"), ("20270105", "20270106"), ("20270108", "20270201")]
    feeds = [["BEGIN:VFREEBUSY", f"DTSTART:{a}", f"DTEND:{b}", "END:VFREEBUSY"] for a, b in ranges]
    assert in_doubt(owner(*feeds))[1] == ["01-06T23:00/01-07T23:00"]


@pytest.mark.parametrize(
    ("kind", "tentative", "blocks"),
    [("BUSY-TENTATIVE", "busy", True), ("BUSY-TENTATIVE", "free", False), ("BUSY", "free", True)],
)
def test_tentative_time_in_a_feed(owner, kind, tentative, blocks):
    feed = ["BEGIN:VFREEBUSY", f"FREEBUSY;FBTYPE={kind}:20270104T090000Z/PT1H", "END:VFREEBUSY"]
    assert busy(owner(feed), tentative=tentative) == MONDAY * blocks


@pytest.mark.parametrize(
    ("module", "limit", "enough", "lines"),
    [
        (calendar_lines, "MAX_COMPONENTS", 2, NINE_TO_TEN),
        (calendar_lines, "MAX_NESTING", 2, NINE_TO_TEN),
        (reader, "MAX_BYTES", 150, NINE_TO_TEN),
        (reader, "MAX_DOUBTS", 1, ["DTSTART:soon"]),
        (rules, "MAX_PER_RULE", 3, [*NINE_TO_TEN, "RRULE:FREQ=DAILY;COUNT=3"]),
        (rules, "MAX_PER_FILE", 1, NINE_TO_TEN),
        (rules, "MAX_PER_FILE", 105, ["DTSTART;TZID=Office:20270104T090000", "DURATION:PT1H"]),
        (
            rules,
            "MAX_PER_FILE",
            210,
            [
                "DTSTART;TZID=Office:20270104T090000",
                "DURATION:PT1H",
                "RDATE:20270105T090000Z,20270106T090000Z",
            ],
        ),
        (rules, "MAX_PER_FILE", 8, [*NINE_TO_TEN, "RRULE:FREQ=DAILY;COUNT=3"]),
        (rules, "MAX_PER_FILE", 11, [*NINE_TO_TEN, "RRULE:FREQ=DAILY;COUNT=1;BYMONTH=1"]),
        (rules, "MAX_PER_FILE", 200_001, [*NINE_TO_TEN, "RRULE:FREQ=YEARLY;BYSETPOS=2"]),
    ],
)
def test_each_limit_is_exact(owner, monkeypatch, module, limit, enough, lines):
    data = owner(event(*lines))
    monkeypatch.setattr(module, limit, enough - 1)
    with pytest.raises(InputError, match=r"owner\.ics.*(limit|too often|out of place)"):
        diary(data)
    monkeypatch.setattr(module, limit, enough)
    assert diary(data).events or diary(data).doubts


def test_a_file_that_changes_after_its_digest_is_taken(owner, tmp_path):
    read = validate(Schedule, owner(event(*NINE_TO_TEN)))
    write_calendar(tmp_path / "owner.ics")
    with pytest.raises(InputError, match="changed while"):
        diaries(read)


@pytest.mark.parametrize(
    "rule",
    [
        "FREQ=SECONDLY",
        "FREQ=SECONDLY;COUNT=999999999",
        "FREQ=HOURLY;BYMONTH=1;COUNT=1",
        "FREQ=SECONDLY;BYHOUR=9;COUNT=1",
        "FREQ=MINUTELY;BYSECOND=" + ",".join(map(str, range(60))),
    ],
)
def test_a_rule_without_end_is_refused(owner, monkeypatch, rule):
    monkeypatch.setattr(rules, "MAX_PER_RULE", 1000)
    with pytest.raises(InputError, match=r"owner\.ics, line 3: .* too often"):
        solve(owner(event(*NINE_TO_TEN, f"RRULE:{rule}")))


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda data: data[:-15], "1: this BEGIN has no END"),
        (lambda data: data[:-20], "8: this END does not match"),
        (lambda data: data + data[: data.index(b"END:")], "12: this BEGIN has no END"),
        (lambda data: b"", "1: the file is empty"),
        (lambda data: data + b"END:", "10: this END does not match"),
        (lambda data: data + b"DTSTART:20270104", "10: expected BEGIN"),
        (lambda data: data.replace(b"VCALENDAR", b"VEVENT"), "1: this BEGIN is out of place"),
        (lambda data: data.replace(b"VEVENT", b"VCALENDAR"), "3: this BEGIN is out of place"),
        (lambda data: b"<html>Sign in</html>", "1: expected BEGIN"),
        (lambda data: data.replace(b"END:VEVENT\r\n", b""), "8: this END does not match"),
        (lambda data: data.replace(b"BEGIN:VEVENT\r\n", b""), "7: this END does not match"),
        (lambda data: data.decode().encode("utf-16"), "1: expected BEGIN"),
    ],
)
def test_a_damaged_file_is_refused(owner, tmp_path, spoil, fault):
    data, path = owner(event(*NINE_TO_TEN)), tmp_path / "owner.ics"
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(InputError, match=rf"owner\.ics, line {fault}.* Export"):
        diary(data)


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\r\n", b"\n"),
        lambda data: data.replace(b"\r\n", b"\r\n\r\n"),
        lambda data: data.replace(b"Secret", b"Caf\xe9"),
        lambda data: data.replace(b"T1000", b"T10\r\n 00"),
        lambda data: data.lower(),
        lambda data: data + data,
        lambda data: data.replace(b"\r\n", b"\r"),
        lambda data: data.replace(b"T1000", b"T10\r\n\r\n 00"),
        lambda data: b" \r\n  " + data + b"X-COMMENT:cached",
    ],
)
def test_a_file_as_people_save_it(owner, tmp_path, resave):
    data, path = owner(event(*BERLIN)), tmp_path / "owner.ics"
    path.write_bytes(resave(path.read_bytes()))
    assert busy(data) == MONDAY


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
