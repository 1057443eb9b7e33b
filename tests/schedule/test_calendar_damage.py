"""Entries that cannot be read, files that are damaged, and the limits."""

import pytest

from reason_tree.contract import InputError, validate
from reason_tree_adapters.schedule.lenient import LenientSchedule
from reason_tree_verifiers.shared.calendars import files, reader, rules
from reason_tree_verifiers.shared.calendars import lines as calendar_lines
from schedule.calendar_helpers import BERLIN, MONDAY, NINE_TO_TEN, busy, diary, in_doubt
from schedule.helpers import check, event, solve, write_calendar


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


@pytest.mark.parametrize(
    ("module", "limit", "enough", "lines"),
    [
        (calendar_lines, "MAX_COMPONENTS", 2, NINE_TO_TEN),
        (calendar_lines, "MAX_NESTING", 2, NINE_TO_TEN),
        (files, "MAX_BYTES", 150, NINE_TO_TEN),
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
    read = validate(LenientSchedule, owner(event(*NINE_TO_TEN)))
    write_calendar(tmp_path / "owner.ics")
    with pytest.raises(InputError, match="changed while"):
        read.diaries()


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
