"""What calendar programs write beyond RFC 5545, or read in different ways."""

import pytest

import reason_tree
from schedule.calendar_helpers import BERLIN, MONDAY, NINE_TO_TEN, busy, diary, in_doubt
from schedule.helpers import check, event, solve, starts, write_calendar

ELSEWHERE = "X-MICROSOFT-CDO-BUSYSTATUS:WORKINGELSEWHERE"
DELEGATED = (
    'ATTENDEE;PARTSTAT=DELEGATED;DELEGATED-TO="mailto:you@example.com":mailto:me@example.com'
)
LONDON = ["X-WR-TIMEZONE:Europe/London"]
FLOATING = event("DTSTART:20270104T080000", "DTEND:20270104T100000")


@pytest.mark.parametrize(
    "line",
    [
        *(
            ELSEWHERE,
            f"{ELSEWHERE}\r\nTRANSP:OPAQUE",
            "X-MICROSOFT-CDO-BUSYSTATUS:WorkingElsewhere",
        ),
        *(DELEGATED, "X-MICROSOFT-MSNCALENDAR-BUSYSTATUS:FREE", "STATUS:CANCELED"),
    ],
)
def test_an_event_that_leaves_its_owner_free(owner, line):
    assert busy(owner(event(*NINE_TO_TEN, line))) == []


def test_an_invitation_delegated_to_the_owner_is_busy(owner):
    assert busy(owner(event(*NINE_TO_TEN, DELEGATED), email="you@example.com")) == MONDAY


def test_a_delegated_invitation_counts_as_declined_ones_do(owner):
    assert busy(owner(event(*NINE_TO_TEN, DELEGATED)), declined="busy") == MONDAY
    assert "an email" in diary(owner(event(*NINE_TO_TEN, DELEGATED), email=None)).warnings.pop()


@pytest.mark.parametrize(
    ("method", "blocks"), [("CANCEL", False), ("cancel", False), ("REQUEST", True)]
)
def test_a_cancellation_is_not_busy_time(owner, method, blocks):
    assert busy(owner([f"METHOD:{method}"], event(*NINE_TO_TEN))) == MONDAY * blocks


@pytest.mark.parametrize(
    ("message", "warned"),
    [
        ([["METHOD:CANCEL"], event(*NINE_TO_TEN)], True),
        ([event("DTSTART:20270105T090000Z", "DURATION:PT1H", "SEQUENCE:1")], True),
        ([["METHOD:CANCEL"], event(*NINE_TO_TEN, uid="b")], False),
        ([event(*NINE_TO_TEN)], False),
    ],
)
def test_an_event_that_another_file_cancels_or_revises(owner, tmp_path, message, warned):
    data = owner(event(*NINE_TO_TEN))
    data["people"]["owner"]["calendars"].append(str(write_calendar(tmp_path / "b.ics", *message)))
    assert any("cancels or revises" in each for each in diary(data).warnings) == warned


@pytest.mark.parametrize(
    "line",
    [
        *("RESOURCES:P101", "RESOURCES;LANGUAGE=en:PT2", "NAME:P3", "CONFERENCE:tel:20270104"),
        *("ATTACH:https://example.com/?FREQ=1", "ORGANIZER;CN=Room:P12"),
    ],
)
def test_a_standard_property_may_look_like_a_time(owner, line):
    assert busy(owner(event(*NINE_TO_TEN, line))) == MONDAY


def test_a_week_number_takes_its_weekday_from_the_start(owner):
    series = event("DTSTART:20260511T090000Z", "DURATION:PT1H", "RRULE:FREQ=YEARLY;BYWEEKNO=20")
    data = owner(series, start="2027-05-17T00:00Z", end="2027-05-24T00:00Z")
    assert busy(data) == ["05-17T09:00/05-17T10:00"]


def daily(*lines, rule="COUNT=2"):
    return event(*BERLIN, f"RRULE:FREQ=DAILY;{rule}", *lines)


MOVED = event("RECURRENCE-ID:20270105T090000Z", "DTSTART:20270105T140000Z", "DURATION:PT1H")
TUESDAY, MOVED_TO = "01-05T09:00/01-05T10:00", "01-05T14:00/01-05T15:00"
DISPUTED = {
    "a series that ends before it starts": ([daily(rule="UNTIL=20270103T225959Z")], MONDAY[0]),
    "or on the day before": ([daily(rule="UNTIL=20270103")], MONDAY[0]),
    "or a second before": ([daily(rule="UNTIL=20270104T085959Z")], MONDAY[0]),
    "a count whose start is off the rule": ([daily(rule="BYDAY=TU;COUNT=1")], TUESDAY),
    "a yearly day with no month": (
        [event("DTSTART:20260605T090000Z", "DURATION:PT1H", "RRULE:FREQ=YEARLY;BYMONTHDAY=5")],
        TUESDAY,
    ),
    "an occurrence excluded by its midnight": (
        [daily("EXDATE;TZID=Europe/Berlin:20270105T000000")],
        TUESDAY,
    ),
    "or moved by it": ([daily(), event("RECURRENCE-ID:20270105T000000Z", *MOVED[4:6])], TUESDAY),
    "a change that was deleted later": (
        [daily("EXDATE:20270105T090000Z", "SEQUENCE:1"), MOVED],
        MOVED_TO,
    ),
    "or that the series no longer reaches": (
        [daily("SEQUENCE:1", rule="UNTIL=20270104T225959Z"), MOVED],
        MOVED_TO,
    ),
}


@pytest.mark.parametrize("name", DISPUTED)
def test_an_occurrence_on_which_programs_differ_is_in_doubt(owner, name):
    components, time = DISPUTED[name]
    question, times = in_doubt(owner(*components))
    assert ("programs differ" in question, times) == (True, [time])


@pytest.mark.parametrize(
    ("components", "expected"),
    [
        ([daily(rule="UNTIL=20270104T090000Z")], MONDAY),
        ([daily("SEQUENCE:1"), MOVED], [*MONDAY, MOVED_TO]),
        ([daily("EXDATE:20270105T090000Z"), MOVED], [*MONDAY, MOVED_TO]),
        ([daily("EXDATE;TZID=America/Anchorage:20270105T000000")], MONDAY),
    ],
)
def test_one_on_which_they_agree_is_not(owner, components, expected):
    assert busy(owner(*components)) == expected


def test_a_deleted_series_neither_refutes_nor_clears_its_first_time(owner):
    data = owner(daily(rule="UNTIL=20270103T225959Z"))
    assert check(data, "2027-01-04T09:00Z").label == "underdetermined"
    assert check(data, "2027-01-05T09:00Z").outcome == "solved"


@pytest.mark.parametrize(
    ("start", "outcome"), [("08:00", "refuted"), ("09:00", "unknown"), ("10:00", "solved")]
)
def test_a_floating_time_may_be_in_the_file_s_own_zone(owner, start, outcome):
    result = check(owner(LONDON, FLOATING), f"2027-01-04T{start}Z")
    assert result.outcome == outcome
    assert outcome != "unknown" or "`floating_zone`" in result.settle[0]


@pytest.mark.parametrize("zone", ["Europe/Berlin", None])
def test_floating_zone_settles_it(owner, zone):
    data = owner(LONDON, FLOATING, zone=zone, floating_zone="Europe/London")
    assert busy(data) == ["01-04T08:00/01-04T10:00"]


@pytest.mark.parametrize("name", ["Europe/Berlin", "Europe/Paris", "W. Europe Standard Time"])
def test_a_file_s_zone_with_the_owner_s_clock_is_no_doubt(owner, name):
    assert busy(owner([f"X-WR-TIMEZONE:{name}"], FLOATING)) == ["01-04T07:00/01-04T09:00"]


def test_a_whole_day_is_its_owner_s_whatever_the_file_s_zone(owner):
    assert busy(owner(LONDON, event("DTSTART:20270105"))) == ["01-04T23:00/01-05T23:00"]


def test_two_owners_of_one_file_are_each_asked(owner):
    data = owner(LONDON, FLOATING)
    data["people"]["other"] = data["people"]["owner"] | {"zone": "Europe/Helsinki"}
    data["meetings"][0]["attendees"].append("other")
    assert check(data, "2027-01-04T09:00Z").label == "underdetermined"


@pytest.mark.parametrize(
    ("components", "warning"),
    [
        ([["X-WR-TIMEZONE:Office"], FLOATING], "unknown zone 'Office'"),
        ([event(*NINE_TO_TEN, "X-APPLE-TRAVEL-DURATION;VALUE=DURATION:PT30M")], "Travel time"),
        (
            [LONDON, event("DTSTART:20260601T090000Z", "DURATION:PT1H", "RRULE:FREQ=WEEKLY")],
            "keeps its time in UTC",
        ),
    ],
)
def test_what_another_program_may_show_otherwise_gets_a_warning(owner, components, warning):
    (found,) = diary(owner(*components)).warnings
    assert warning in found


def test_a_result_records_the_rules_that_read_its_calendars(owner):
    assert solve(owner(event(*NINE_TO_TEN))).problem["people"]["owner"]["calendar_rules"] == 2


@pytest.mark.parametrize(("line", "outdated"), [(ELSEWHERE, True), ("CLASS:PUBLIC", False)])
def test_a_result_without_that_record_keeps_its_meaning(owner, line, outdated):
    earlier = solve(owner(event(*NINE_TO_TEN, line), start="2027-01-04T09:00Z", calendar_rules=1))
    assert "calendar_rules" not in earlier.problem["people"]["owner"]
    assert starts(earlier) == ["2027-01-04T10:00"]
    audit = reason_tree.verify(earlier)
    assert (audit.status, bool(audit.warnings)) == ("confirmed", outdated)
