"""What people type, and the constraints that the brute force is too slow to reach."""

import pytest

from reason_tree.contract import InputError
from reason_tree_verifiers.schedule.times import parse_duration, parse_hours
from schedule.helpers import check, problem, solve, starts

OFFICE = {"zone": "UTC", "hours": "Mon-Fri 09:00-17:00"}


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("monday - friday 9:00 – 17:00", "Mon-Fri 09:00-17:00"),
        ("Weekdays 9am to 5pm", "Mon-Fri 09:00-17:00"),
        ("Mon, Tue: 9-17", "Mon-Tue 09:00-17:00"),
        ("Fri-Mon 22:00-06:00", "Fri,Sat,Sun,Mon 22:00-06:00"),
        ("Mon 09:00-12:00, 13:00-17:00", "Mon 09:00-12:00; Mon 13:00-17:00"),
        ("09:00-24:00", "Mon-Sun 09:00-00:00"),
    ],
)
def test_hours_as_typed(typed, clean):
    assert parse_hours(typed) == parse_hours(clean)


@pytest.mark.parametrize("text", ["90m", "1h30m", "1h 30 min", "1.5 hours", "PT1H30M"])
def test_durations_as_typed(text):
    assert parse_duration(text) == 5400


@pytest.mark.parametrize(
    ("person", "meeting", "message"),
    [
        ({"zone": "Europe/Berln"}, {}, "Did you mean 'Europe/Berlin'"),
        ({"zone": "New York"}, {}, "Did you mean 'America/New_York'"),
        ({"zone": "CST"}, {}, "ambiguous"),
        ({"zone": "EST"}, {}, "ambiguous"),
        ({"zone": "../../etc"}, {}, "unknown zone"),
        ({}, {"attendees": ["anna"]}, "Did you mean 'ana'"),
        ({}, {"optional": ["ana"]}, "invited twice"),
        ({}, {"duration": 45}, "give a unit"),
        ({}, {"after": "call"}, "no other meeting"),
        ({}, {"repeat": {"every": "week", "times": 2}}, "add a zone"),
        ({"hours": "Mon-Fri 9-5"}, {}, "the day or the night"),
        ({"hours": "T 09:00-17:00"}, {}, "cannot read the hours"),
        ({"hours": "Mon-Fri 09:00-17:00 CET"}, {}, "cannot read the hours"),
        ({"busy": ["01/02/2027"]}, {}, "cannot read"),
        ({"busy": ["2027-01-04T10:00/09:00"]}, {}, "must end after"),
        ({"daily_cap": 2}, {}, "needs a zone"),
        ({"calendars": ["missing.ics"]}, {}, "cannot read missing.ics"),
    ],
)
def test_bad_input_names_the_cause(person, meeting, message):
    with pytest.raises(InputError, match=message):
        solve(problem({"ana": person}, **meeting))


def test_the_first_slot_says_when_a_later_one_is_better():
    people = {
        "ana": OFFICE | {"preferred": "14:00-16:00"},
        "ben": {"busy": ["2027-01-04"], **OFFICE},
    }
    data = problem(people, attendees=["ana"], optional=["ben"])
    assert starts(solve(data)) == ["2027-01-04T09:00"]
    assert "--options" in solve(data).warnings[0]
    best = solve(data, options=1)
    assert starts(best) == ["2027-01-05T14:00"]
    assert best.answer["meetings"][0]["attendees"] == ["ana", "ben"]


def test_the_smallest_change_may_need_two_people():
    ana = OFFICE | {"busy": ["2027-01-04T09:50/17:00"]}
    ben = OFFICE | {"busy": ["2027-01-04T09:00/09:05", "2027-01-04T10:00/17:00"]}
    result = solve(problem({"ana": ana, "ben": ben}, end="2027-01-05T00:00Z"))
    change = "free 10m of the busy time of ana and free 5m of the busy time of ben"
    assert result.details["change"]["text"] == change


def test_a_series_that_does_not_fit_the_window():
    result = solve(problem({"ana": OFFICE}, repeat={"every": "week", "times": 2}))
    assert (result.outcome, result.details["conflict"]) == ("no_solution", [])
    assert "widen the window" in result.claim


def test_check_looks_at_every_occurrence():
    ana = OFFICE | {"busy": ["2027-01-06T09:30/09:35"]}
    result = check(problem({"ana": ana}, repeat={"every": "day", "times": 4}), "2027-01-04T09:07Z")
    assert result.details["broken"] == ["ana is busy for 5m of Wed 2027-01-06 09:07-10:07 UTC"]


def many(count, people, rooms=None, **meeting):
    data = problem(people, end="2027-01-06T00:00Z") | {"rooms": rooms or {}}
    meetings = [{"name": f"m{n}", "duration": "1h", "attendees": ["ana"]} for n in range(count)]
    return data | {"meetings": [each | meeting for each in meetings]}


@pytest.mark.parametrize(
    ("ana", "most"),
    [
        (OFFICE, 16),
        (OFFICE | {"hours": "09:00-12:45, 13:00-16:45"}, 12),
        (OFFICE | {"buffer": "30m"}, 10),
        (OFFICE | {"daily_cap": "5h30m"}, 10),
        (OFFICE | {"daily_cap": 6}, 12),
    ],
)
def test_one_meeting_too_many_is_counted_not_searched(ana, most):
    assert len(starts(solve(many(most, {"ana": ana})))) == most
    result = solve(many(most + 1, {"ana": ana}))
    assert (result.outcome, result.details["minimal"]) == ("no_solution", True)
    assert len(result.certificate["cases"]) == 1


def test_too_few_rooms():
    rooms = dict.fromkeys(["east", "west"], OFFICE | {"hours": "09:00-12:00"})
    wanted = {"attendees": [], "room": list(rooms)}
    assert len(starts(solve(many(12, {"ana": {}}, rooms, **wanted)))) == 12
    assert solve(many(13, {"ana": {}}, rooms, **wanted)).outcome == "no_solution"


def test_several_timetables():
    result = solve(many(3, {"ana": OFFICE}), options=3)
    assert result.outcome == "solved"
    assert len(result.answer["alternatives"]) == 2


@pytest.mark.parametrize("strategy", ["best-first", "beam:3"])
def test_other_strategies_never_prove_too_much(strategy):
    assert solve(many(3, {"ana": OFFICE}), strategy=strategy).outcome == "solved"
    assert solve(many(17, {"ana": OFFICE}), strategy=strategy).outcome == "no_solution"


def test_a_spent_budget_is_no_proof():
    assert solve(many(16, {"ana": OFFICE}), max_nodes=5).label == "unverified"
