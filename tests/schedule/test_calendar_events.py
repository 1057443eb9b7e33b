"""Which of a calendar's entries take up time."""

import json

import pytest

from reason_tree.contract import validate
from reason_tree_adapters.schedule.lenient import LenientSchedule
from schedule.calendar_helpers import (
    BERLIN,
    MONDAY,
    NINE_TO_TEN,
    busy,
    diary,
    in_doubt,
)
from schedule.helpers import CALENDARS, check, event, problem, solve

EXPECTED = json.loads((CALENDARS / "expected.json").read_text())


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


DECLINED = "ATTENDEE;PARTSTAT=DECLINED:mailto:me@example.com"
ACCEPTED = "ATTENDEE;PARTSTAT=ACCEPTED:mailto:you@example.com"


@pytest.mark.parametrize("line", [DECLINED, "ATTENDEE;PARTSTAT=DECLINED:"])
def test_without_an_email_a_decline_is_busy_with_a_warning(owner, line):
    data = owner(event(*NINE_TO_TEN, line), email=None)
    assert busy(data) == MONDAY
    assert "an email" in diary(data).warnings.pop()


@pytest.mark.parametrize(
    ("line", "email", "declined"),
    [(DECLINED, None, "busy"), (DECLINED, "other@example.com", "free"), (ACCEPTED, None, "free")],
)
def test_no_warning_where_an_email_would_change_nothing(owner, line, email, declined):
    assert not diary(owner(event(*NINE_TO_TEN, line), email=email), declined=declined).warnings


def test_only_the_owner_s_reply_among_many(owner):
    assert busy(owner(event(*NINE_TO_TEN, ACCEPTED, DECLINED))) == []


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
    assert validate(LenientSchedule, owner()).constraints == [("busy", "owner")]


def test_an_event_that_is_superseded_gets_a_warning(owner):
    (warning,) = diary(owner(event(*NINE_TO_TEN), event(*BERLIN, "SEQUENCE:1"))).warnings
    assert "higher SEQUENCE" in warning


def test_a_calendar_that_blocks_nothing_gets_a_warning(owner):
    (warning,) = diary(owner(event("DTSTART:20270103T230000Z", "DURATION:PT1H"))).warnings
    assert "Nothing in" in warning


@pytest.mark.parametrize("events", [[["DTSTART:soon"]], [BERLIN, NINE_TO_TEN]])
def test_a_calendar_that_may_block_something_gets_none(owner, events):
    assert not diary(owner(*(event(*lines) for lines in events))).warnings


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
