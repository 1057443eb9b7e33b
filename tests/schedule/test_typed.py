"""Times as people type them: each is saved in one spelling, refused, or read with a warning."""

import pytest

import reason_tree
from reason_tree.contract import InputError
from reason_tree_adapters.inputs.times import read_duration, read_hours, read_period, read_time
from schedule.helpers import check, problem, solve, starts

BERLIN = {"zone": "Europe/Berlin", "hours": "Mon-Fri 09:00-17:00"}


@pytest.mark.parametrize(
    ("typed", "saved"),
    [
        ("weekdays 9am to 5.30pm", "Mon-Fri 09:00-17:30"),
        ("Monday through Friday, 9 a.m. until 5 p.m.", "Mon-Fri 09:00-17:00"),
        ("M-F 9a-5p", "Mon-Fri 09:00-17:00"),
        ("Mon.-Fri. from 9h to 17h30", "Mon-Fri 09:00-17:30"),
        ("Mon/Weds & Fridays 0900-1700", "Mon,Wed,Fri 09:00-17:00"),
        ("Mon and Tue 9am-noon and 1pm-midnight", "Mon,Tue 09:00-12:00, 13:00-00:00"),
        ("Mon 9-17\nTue 10\u221218\n", "Mon 09:00-17:00; Tue 10:00-18:00"),
        ("every day 10\u00a0–\u00a012 noon", "Mon-Sun 10:00-12:00"),
        ("12:30-14:45, 06:05-16:35", "12:30-14:45, 06:05-16:35"),
        ("14:00-16:00, 09:00-11:00", "14:00-16:00, 09:00-11:00"),
        ("24/7", "00:00-24:00"),
        ("12am-11:59pm", "00:00-23:59"),
        ("9am-midnight", "09:00-00:00"),
        ("01:00-05:00, 09:00-12:00", "01:00-05:00, 09:00-12:00"),
        ("22:00-24:00, 01:00-05:00", "22:00-24:00, 01:00-05:00"),
        ("Mon 09:00-12:00; Tue 01:00-05:00", "Mon 09:00-12:00; Tue 01:00-05:00"),
        ("Mon-Fri 09:00-17:00; Mon 07:00-09:00", "Mon-Fri 09:00-17:00; Mon 07:00-09:00"),
    ],
)
def test_hours(typed, saved):
    assert read_hours(typed) == read_hours(saved) == saved


@pytest.mark.parametrize(
    ("read", "typed", "saved"),
    [
        *((read_duration, each, "1h30m") for each in ("1h30", "1,5 h", "1 hour and 30 min.")),
        (read_duration, ".5h", "30m"),
        (read_duration, "1.25h", "1h15m"),
        (read_duration, "2 weeks", "336h"),
        (read_time, "2027/3/8 2pm", "2027-03-08T14:00"),
        (read_time, "Mon 2027-03-08 at 2:30 P.M. UTC", "2027-03-08T14:30Z"),
        (read_time, "2027-03-08 12:15am", "2027-03-08T00:15"),
        (read_time, "2027-03-08 noon", "2027-03-08T12:00"),
        (read_time, "2027-03-08 9", "2027-03-08T09:00"),
        (read_time, "2027-03-08T09:00-05:00", "2027-03-08T09:00:00-05:00"),
        (read_time, "2027-03-08 09:00:00.000-05", "2027-03-08T09:00:00-05:00"),
        (read_period, "2027-03-08 14:00-15:00", "2027-03-08T14:00/2027-03-08T15:00"),
        (read_period, "2027-03-08T07:00-08:00", "2027-03-08T07:00/2027-03-08T08:00"),
        (read_period, "2027-03-08 9am to 1pm", "2027-03-08T09:00/2027-03-08T13:00"),
        (read_period, "2027-03-08 14-15", "2027-03-08T14:00/2027-03-08T15:00"),
        (read_period, "2027-03-08 8pm-12am", "2027-03-08T20:00/2027-03-09T00:00"),
        (read_period, "2027/03/08 - 2027/03/10", "2027-03-08/2027-03-10"),
        (read_period, "2027-03-08..2027-03-10", "2027-03-08/2027-03-10"),
        (read_period, "20270308/20270310", "2027-03-08/2027-03-10"),
        (
            read_period,
            "2027-03-08T07:00-08:00/09:00",
            "2027-03-08T07:00:00-08:00/2027-03-08T09:00:00-08:00",
        ),
        (
            read_period,
            "2027-03-08T11:00-10:00/12:00",
            "2027-03-08T11:00:00-10:00/2027-03-08T12:00:00-10:00",
        ),
    ],
)
def test_durations_times_and_periods(read, typed, saved):
    assert read(typed) == read(saved) == saved


@pytest.mark.parametrize(
    ("person", "cause"),
    [
        ({"hours": "Mon-Fri 09:00-12:00, 01:00-05:00"}, "may mean the afternoon"),
        ({"hours": ["Mon-Fri 09:00-12:00", "Mon-Fri 01:30-17:00"]}, "may mean the afternoon"),
        ({"preferred": "9-12, 7-9"}, "may mean the afternoon"),
        ({"hours": "0800-1200, 0100-0500"}, "may mean the afternoon"),
        ({"hours": "9am-12am"}, "12am is midnight"),
        ({"hours": "12am-5pm"}, "12am is midnight"),
        ({"hours": "Mon-Fri 9-17 except Wed"}, "cannot read the hours"),
        ({"hours": "9-17 Mon-Fri, 10-14 Sat"}, "cannot read the hours"),
        ({"busy": "2027-01-04T2:00/4:00"}, "the night or the afternoon"),
        ({"busy": "2027-01-04 11-1"}, "the night or the afternoon"),
        ({"busy": "2027-01-04 7-9pm"}, "am or pm at both ends"),
        ({"busy": "2027-01-04T09:00-05:00"}, "must end after"),
        ({"busy": "2027-01-04 10-11pm"}, "am or pm at both ends"),
        ({"hours": "9-midnight"}, "am or pm at both ends"),
        ({"busy": "2027-01-04/10"}, "on a day or at an hour"),
        ({"busy": "2027-01-04-10"}, "on a day or at an hour"),
        ({"busy": "Tue 2027-01-04"}, "is a Mon"),
        ({"busy": "04.01.2027"}, "cannot read"),
        ({"buffer": None}, "this is empty"),
        ({"buffer": "1.30h"}, "1h30m"),
    ],
)
def test_what_could_be_misread_is_refused(person, cause):
    with pytest.raises(InputError, match=cause):
        solve(problem({"ana": BERLIN | person}))


@pytest.mark.parametrize(
    ("person", "warning"),
    [
        ({"hours": "01:00-05:00"}, "small hours"),
        ({"hours": "Mon-Fri 09:00-12:00; Mon-Thu 01:00-05:00"}, "small hours"),
        ({"preferred": "02:00-04:00"}, "small hours"),
        ({"hours": "13:00-05:00"}, "one day into the next"),
        ({"hours": "10pm-12pm"}, "one day into the next"),
        ({"busy": "2027-01-04T02:00/04:00"}, "at night"),
        ({"zone": "Etc/GMT+1"}, "is UTC-1"),
        ({"zone": "GMT"}, "Europe/London"),
    ],
)
def test_a_likely_slip_gets_a_warning(person, warning):
    (found,) = solve(problem({"ana": BERLIN | person})).warnings
    assert warning in found


@pytest.mark.parametrize(
    "person",
    [
        *({"hours": each} for each in ("22:00-06:00", "18:00-08:00", "05:00-13:00", "00:00-24:00")),
        {"hours": "22:00-06:00", "busy": "2027-01-04T02:00/04:00"},
        {"hours": "22:00-06:00", "busy": "2027-01-05T02:00/04:00"},
    ],
)
def test_an_ordinary_shift_gets_none(person):
    assert solve(problem({"ana": BERLIN | person})).warnings == []


@pytest.mark.parametrize(
    "start",
    [
        *("2027-01-04T07:00-08:00", "2027-01-04 14-15", "2027-01-04 9-10", "2027-01-04 0900-1000"),
        *("2027-01-04 14:00-15", "2027-01-04T14:00:00-15:00", "2027-01-04 06:00 -07:00"),
        "[{start: 2027-01-04T07:00-08:00}]",
    ],
)
def test_a_range_is_not_taken_for_a_start_and_its_offset(start):
    with pytest.raises(InputError, match="range"):
        check(problem({"ana": BERLIN}), start, zone="Europe/Berlin")


@pytest.mark.parametrize(
    ("start", "zone", "utc", "warned"),
    [
        ("2027-01-04T07:00-08:00", "America/Los_Angeles", "15:00", True),
        ("2027-01-04T09:00-05:00", "Europe/Berlin", "14:00", True),
        ("2027-01-04T09:00-05:00", "America/New_York", "14:00", False),
        ("2027-01-04T07:00:00-08:00", "Europe/Berlin", "15:00", False),
        ("Mon 2027-01-04 3pm", "Europe/Berlin", "14:00", False),
    ],
)
def test_a_start_with_an_offset_that_may_be_meant(start, zone, utc, warned):
    result = check(problem({"ana": BERLIN}), start, zone=zone)
    assert (starts(result), bool(result.warnings)) == ([f"2027-01-04T{utc}"], warned)


def test_the_result_shows_what_was_read():
    ana = {"zone": "europe/berlin", "hours": "weekdays 9am-5pm", "daily_cap": "4 hours"}
    saved = solve(problem({"ana": ana})).problem["people"]["ana"]
    assert saved | BERLIN | {"daily_cap": "4h"} == saved


def test_a_result_that_holds_the_text_as_typed_is_confirmed():
    ana = BERLIN | {"busy": "2027-01-04T09:00/2027-01-04T11:30", "daily_cap": "4h"}
    saved = solve(problem({"ana": ana})).model_dump()
    typed = {"hours": "weekdays: 9am to 5pm", "busy": ["20270104 9:00/11:30"], "daily_cap": "PT4H"}
    saved["problem"]["people"]["ana"] |= typed
    assert reason_tree.verify(reason_tree.Result(**saved)).status == "confirmed"


HEAD = "zone: UTC\nwindow: {from: 2027-03-08, to: 2027-03-12}\n"


def test_a_key_given_twice_beside_a_merge_is_refused():
    people = "people:\n  ann: &office {zone: UTC}\n  bob:\n    <<: *office\n"
    twice = "    busy: [2027-03-08]\n    busy: [2027-03-09]\n"
    with pytest.raises(InputError, match="busy"):
        solve(f"{HEAD}{people}{twice}meetings: [{{duration: 1h, attendees: [ann, bob]}}]")


@pytest.mark.parametrize(("name", "other"), [("3.10", "3.1"), ("007", "7"), ("1e3", "1000.0")])
def test_a_name_that_looks_like_a_number_keeps_its_spelling(name, other):
    rooms = f"rooms:\n  {other}: {{}}\n  {name}: {{zone: UTC, busy: [2027-03-08]}}\n"
    meetings = f"meetings: [{{name: {name}, duration: 1h, attendees: [ann], room: [{name}]}}]"
    result = solve(f"{HEAD}people: {{ann: }}\n{rooms}{meetings}")
    (entry,) = result.answer["meetings"]
    assert (entry["name"], entry["attendees"]) == (name, ["ann", name])
    assert starts(result) == ["2027-03-09T00:00"]
