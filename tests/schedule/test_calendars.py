import json
import random
from datetime import UTC, datetime, timedelta

import icalendar
import pytest
import recurring_ical_events

from reason_tree.contract import InputError
from schedule.helpers import CALENDARS, check, event, problem, solve, write_calendar

EXPECTED = json.loads((CALENDARS / "expected.json").read_text())
NINE_TO_TEN = ["DTSTART:20270104T090000Z", "DTEND:20270104T100000Z"]
BERLIN = ["DTSTART;TZID=Europe/Berlin:20270104T100000", "DTEND;TZID=Europe/Berlin:20270104T110000"]
MONDAY = ["01-04T09:00/01-04T10:00"]


@pytest.fixture
def owner(tmp_path):
    def make(*components, start="2027-01-04T00:00Z", end="2027-01-09T00:00Z", **person):
        path = write_calendar(tmp_path / "owner.ics", *components)
        person = {"zone": "Europe/Berlin", "email": "me@example.com", **person}
        return problem({"owner": person | {"calendars": [str(path)]}}, start, end)

    return make


def busy(data, **options):
    result = solve(data, **options)
    assert "every reading" not in result.claim
    return [f"{start[5:16]}/{end[5:16]}" for start, end in result.details["busy"]["owner"]]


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
        ("BEGIN:VALARM\r\nDURATION:PT5M\r\nSTATUS:CANCELLED\r\nEND:VALARM", {}, True),
        ("DESCRIPTION:one line\r\nand one that is not folded", {}, True),
        ("DESCRIPTION:folded\r\n STATUS:CANCELLED", {}, True),
    ],
)
def test_what_blocks_time(owner, line, options, blocks):
    assert busy(owner(event(*NINE_TO_TEN, line)), **options) == MONDAY * blocks


def test_a_decline_needs_an_email(owner):
    declined = event(*NINE_TO_TEN, "ATTENDEE;PARTSTAT=DECLINED:mailto:me@example.com")
    result = solve(owner(declined, email=None))
    assert result.details["busy"]["owner"]
    assert any("email" in warning for warning in result.warnings)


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
    "tasks": ([["BEGIN:VTODO", *NINE_TO_TEN, "END:VTODO"]], []),
}


@pytest.mark.parametrize("name", SERIES)
def test_series_and_exceptions(owner, name):
    components, expected = SERIES[name]
    assert busy(owner(*components)) == expected


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["DTSTART;TZID=Europe/Berlin:20270327T120000", "DURATION:P1D"], "03-27T11:00/03-28T10:00"),
        (["DTSTART:20270327T120000", "DURATION:PT24H"], "03-27T11:00/03-28T11:00"),
        (["DTSTART:20270328T023000", "DURATION:PT1H"], "03-28T01:30/03-28T02:30"),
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
        ["DTSTART:20270103T090000Z", "DURATION:PT1H", "RRULE:FREQ=DAYLY"],
        ["DTSTART:20270103T090000Z", "DURATION:PT1H", "RRULE:FREQ=DAILY;INTERVAL=0"],
        ["DTSTART:20270103T090000Z", "DURATION:PT1H", "RRULE:FREQ=DAILY;BYDAY=XX"],
        ["DTSTART:20270103T090000Z", "DURATION:PT1H", "RRULE:RSCALE=HEBREW;FREQ=YEARLY"],
        ["DTSTART:20270103T090000Z", "DURATION:PT1H", "RDATE:tomorrow"],
    ],
)
def test_an_unreadable_event_is_never_free_time(owner, lines):
    result = check(owner(event(*lines)), "2027-01-04T09:00Z")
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


@pytest.mark.parametrize(
    "rule",
    [
        "FREQ=SECONDLY",
        "FREQ=SECONDLY;COUNT=999999999",
        "FREQ=MINUTELY;BYSETPOS=2",
        "FREQ=MINUTELY;BYSECOND=" + ",".join(map(str, range(60))),
    ],
)
def test_a_rule_without_end_is_refused(owner, rule):
    with pytest.raises(InputError, match=r"owner\.ics, line 3: .* too often"):
        solve(owner(event(*NINE_TO_TEN, f"RRULE:{rule}")))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data[:-20],
        lambda data: b"",
        lambda data: b"<html>Sign in</html>",
        lambda data: data.replace(b"END:VEVENT\r\n", b""),
        lambda data: data.replace(b"BEGIN:VEVENT\r\n", b""),
        lambda data: data.decode().encode("utf-16"),
    ],
)
def test_a_damaged_file_is_refused(owner, tmp_path, spoil):
    data, path = owner(event(*NINE_TO_TEN)), tmp_path / "owner.ics"
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(InputError, match=r"owner\.ics, line \d+: .* Export"):
        solve(data)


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
    ],
)
def test_a_file_as_people_save_it(owner, tmp_path, resave):
    data, path = owner(event(*BERLIN)), tmp_path / "owner.ics"
    path.write_bytes(resave(path.read_bytes()))
    assert busy(data) == MONDAY


def test_ordinary_series_agree_with_another_library(owner, tmp_path):
    rng = random.Random(0)
    rules = [
        "DAILY;INTERVAL=3",
        "WEEKLY;BYDAY=MO,TH",
        "WEEKLY;INTERVAL=2;WKST=SU;BYDAY=SU,TU",
        "MONTHLY;BYDAY=-1FR",
        "MONTHLY;BYMONTHDAY=31",
        "MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1",
        "YEARLY;BYMONTH=3;BYDAY=2SU",
    ]
    for _ in range(40):
        zone = rng.choice(["America/New_York", "Australia/Sydney", "Asia/Kathmandu"])
        start = datetime(2026, 1, 1, rng.randrange(5, 20)) + timedelta(rng.randrange(450))
        end = rng.choice(["", ";COUNT=30", ";UNTIL=20270401T120000Z"])
        lines = [f"DTSTART;TZID={zone}:{start:%Y%m%dT%H%M%S}", "DURATION:PT50M"]
        series = event(*lines, f"RRULE:FREQ={rng.choice(rules)}{end}")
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
