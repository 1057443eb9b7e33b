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
UNTIL_TUESDAY = "RRULE:FREQ=DAILY;UNTIL=20270105T085959Z"
DISPUTED = {
    "a series that ends before it starts": ([daily(rule="UNTIL=20270103T225959Z")], MONDAY[0]),
    "or on the day before": ([daily(rule="UNTIL=20270103")], MONDAY[0]),
    "or a second before": ([daily(rule="UNTIL=20270104T085959Z")], MONDAY[0]),
    "or by a day in another zone": (
        [event("DTSTART;TZID=America/Adak:20270104T230000", "DURATION:PT1H", UNTIL_TUESDAY)],
        TUESDAY,
    ),
    "a count among other rules": (
        [daily("RRULE:FREQ=DAILY;COUNT=1", rule="BYDAY=TU;COUNT=1")],
        TUESDAY,
    ),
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
    "or by it, among others": (
        [daily("EXDATE;TZID=Europe/Berlin:20270105T000000,20270106T100000", rule="COUNT=3")],
        TUESDAY,
    ),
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
        ([daily("RRULE:FREQ=DAILY;UNTIL=20270101", rule="BYDAY=TU")], [*MONDAY, TUESDAY]),
        (
            [
                event(
                    "DTSTART:20270104T000000Z",
                    "DURATION:PT1H",
                    "RRULE:FREQ=HOURLY;INTERVAL=9;COUNT=2",
                    "EXDATE:20270104T000000Z",
                )
            ],
            MONDAY,
        ),
        ([event(*BERLIN, "RDATE:20270105T090000Z", "SEQUENCE:1"), MOVED], [*MONDAY, MOVED_TO]),
        ([daily("RRULE:FREQ=DAILY;UNTIL=20270101", "SEQUENCE:1"), MOVED], [*MONDAY, MOVED_TO]),
        ([daily("EXDATE:20270105T120000Z", "EXDATE:20270107T000000Z")], [*MONDAY, TUESDAY]),
        ([daily("EXDATE:20270105T090000Z"), MOVED], [*MONDAY, MOVED_TO]),
        ([daily("EXDATE;TZID=America/Anchorage:20270105T000000")], MONDAY),
    ],
)
def test_one_on_which_they_agree_is_not(owner, components, expected):
    assert busy(owner(*components)) == expected


@pytest.mark.parametrize(
    ("start", "rule"),
    [
        ("20260105", "YEARLY;BYMONTHDAY=5"),
        ("20260605", "MONTHLY;BYMONTHDAY=5"),
        ("20260602", "YEARLY;BYDAY=TU"),
        ("20260605", "YEARLY;BYMONTH=1,6;BYMONTHDAY=5"),
        ("20261230", "DAILY;BYDAY=TU;COUNT=9"),
        ("20261228", "YEARLY;BYWEEKNO=1;BYDAY=TU"),
    ],
)
def test_a_rule_that_every_program_reads_alike_is_sure(owner, start, rule):
    series = event(f"DTSTART:{start}T090000Z", "DURATION:PT1H", f"RRULE:FREQ={rule}")
    assert busy(owner(series)) == [TUESDAY]


def test_a_disputed_occurrence_is_asked_about_by_its_first_day_in_the_window(owner):
    series = event(
        "DTSTART:20260605T090000Z", "DURATION:PT1H", "RRULE:FREQ=YEARLY;BYMONTHDAY=2,5,7"
    )
    assert "on Tue 2027-01-05:" in in_doubt(owner(series))[0]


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


def test_a_file_may_name_its_zone_as_some_phones_do(owner):
    assert diary(owner(["TIMEZONE-ID:Europe/London"], FLOATING)).doubts


def test_floating_zone_leaves_a_time_with_a_zone_alone(owner):
    mixed = event("DTSTART:20270104T180000", "DTEND:20270104T100000Z")
    assert busy(owner(mixed, floating_zone="Asia/Tokyo")) == MONDAY
    day = owner(event("DTSTART:20270105"), floating_zone="Asia/Tokyo")
    assert busy(day) == ["01-04T23:00/01-05T23:00"]


def test_floating_zone_does_not_stand_for_a_zone_that_is_named_and_unknown(owner):
    mixed = event("DTSTART:20270103T100000", "DTEND;TZID=Office:20270105T100000")
    assert "'Office'" in in_doubt(owner(mixed, floating_zone="Asia/Tokyo"))[0]


def test_a_reply_that_both_declines_and_delegates_frees_the_time(owner):
    declined = "ATTENDEE;PARTSTAT=DECLINED:mailto:me@example.com"
    assert busy(owner(event(*NINE_TO_TEN, DELEGATED, declined))) == []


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


@pytest.mark.parametrize(
    ("zone", "lines"),
    [
        (LONDON, ["DTSTART:20261207T090000Z", "RRULE:FREQ=WEEKLY"]),
        (LONDON, ["DTSTART;TZID=Europe/London:20260601T090000", "RRULE:FREQ=WEEKLY"]),
        (LONDON, ["DTSTART:20270104T090000Z"]),
        ([], ["DTSTART:20260601T090000Z", "RRULE:FREQ=WEEKLY"]),
        (["X-WR-TIMEZONE:Office"], ["DTSTART:20260601T090000Z", "RRULE:FREQ=WEEKLY"]),
    ],
)
def test_a_series_that_no_clock_change_moves_gets_no_warning(owner, zone, lines):
    assert diary(owner(zone, event(*lines, "DURATION:PT1H"))).warnings == set()


@pytest.mark.parametrize(
    ("components", "then"),
    [
        ([event(*NINE_TO_TEN, DELEGATED)], MONDAY),
        ([event(*NINE_TO_TEN, "STATUS:CANCELED")], MONDAY),
        ([["METHOD:CANCEL"], event(*NINE_TO_TEN)], MONDAY),
        ([daily(rule="UNTIL=20270103")], MONDAY),
        (
            [event("DTSTART:20261228T090000Z", "DURATION:PT1H", "RRULE:FREQ=YEARLY;BYWEEKNO=1")],
            [f"01-0{day}T09:00/01-0{day}T10:00" for day in range(4, 9)],
        ),
    ],
)
def test_the_first_rules_still_read_a_calendar_as_they_did(owner, components, then):
    data = owner(*components, calendar_rules=1)
    assert (busy(data), len(diary(data).outdated)) == (then, 1)


def test_by_the_first_rules_a_property_that_looks_like_a_time_is_still_in_doubt(owner):
    assert diary(owner(event(*NINE_TO_TEN, "RESOURCES:P101"), calendar_rules=1)).doubts


def test_a_result_records_the_rules_that_read_its_calendars(owner):
    assert solve(owner(event(*NINE_TO_TEN))).problem["people"]["owner"]["calendar_rules"] == 2


@pytest.mark.parametrize(("line", "outdated"), [(ELSEWHERE, True), ("CLASS:PUBLIC", False)])
def test_a_result_without_that_record_keeps_its_meaning(owner, line, outdated):
    earlier = solve(owner(event(*NINE_TO_TEN, line), start="2027-01-04T09:00Z", calendar_rules=1))
    assert "calendar_rules" not in earlier.problem["people"]["owner"]
    assert starts(earlier) == ["2027-01-04T10:00"]
    audit = reason_tree.verify(earlier)
    assert (audit.status, bool(audit.warnings)) == ("confirmed", outdated)
