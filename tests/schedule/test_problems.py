"""What people type, and the constraints that the brute force is too slow to reach."""

import pytest

from reason_tree.contract import InputError, validate
from reason_tree_adapters.schedule.lenient import LenientSchedule
from reason_tree_verifiers.shared.times import clock, notation
from schedule.helpers import check, problem, solve, starts

OFFICE = {"zone": "UTC", "hours": "Mon-Fri 09:00-17:00"}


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
        ({"Hours": "09:00-17:00"}, {}, "Did you mean 'hours'"),
        ({"zone": "GMT+1"}, {}, "such as Europe/Berlin"),
        ({}, {"attendees": ["Ana"]}, "Did you mean 'ana'"),
        ({}, {"attendees": ["zzz"]}, "The names are: ana"),
        ({}, {"attendees": []}, "name someone"),
        ({}, {"duration": "0m"}, "at least 1m"),
        ({}, {"after": ["call", "call"]}, "listed twice under after"),
        ({}, {"after": {"meeting": "x", "min_gap": "2h", "max_gap": "1h"}}, "at least min_gap"),
        ({}, {"repeat": {"every": "biweekly", "times": 2}}, "such as 2 weeks"),
        ({}, {"repeat": {"every": "0 weeks", "times": 2}}, "such as 2 weeks"),
        ({}, {"repeat": {"every": "2 weekdays", "times": 2}}, "such as 2 weeks"),
        ({"zone": "UTC", "buffer": "21h1m"}, {"repeat": {"every": "day", "times": 2}}, "too long"),
        ({"buffer": "24h1m"}, {}, "at most 24h"),
        ({"zone": "UTC", "daily_cap": -1}, {}, "a number of meetings"),
        ({"email": "mailto:ana@example.com"}, {}, "one address alone"),
        ({"busy": ["01/02/2027"]}, {}, "cannot read"),
        ({"busy": ["2027-01-04T10:00/09:00"]}, {}, "must end after"),
        ({"daily_cap": 2}, {}, "needs a zone"),
        ({"calendars": ["missing.ics"]}, {}, "cannot read missing.ics"),
    ],
)
def test_bad_input_names_the_cause(person, meeting, message):
    with pytest.raises(InputError, match=message):
        solve(problem({"ana": person}, **meeting))


CALL = {"name": "call", "duration": "1h", "attendees": ["ana"]}
LONGEST = {"every": "day", "times": 400, "zone": "UTC"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"people": {"ana": OFFICE, "ana ": {}}}, "listed twice"),
        ({"people": ["ana"]}, "must be lines of"),
        ({"rooms": {"ana": None}}, "both a person and a room"),
        ({"meetings": [CALL, CALL]}, "names two meetings"),
        ({"window": {"from": "2027-01-04T00:00Z", "to": "2029-01-23T00:01Z"}}, "750 days"),
        ({"people": {"ana": {"hours": "9-17, " * 400}}}, "2,000 characters"),
        ({"meetings": [CALL | {"repeat": LONGEST}], "step": "1m"}, "2,000,000 starts"),
        ({"meetings": [CALL | {"name": n, "repeat": LONGEST} for n in range(26)]}, "10,000 occ"),
        ({"step": 0}, "from 1m to 24h"),
        ({"step": "24h1m"}, "from 1m to 24h"),
        ({"options": True}, "must be a whole number"),
        ({"window": {"from": "2027-01-04T00:00Z", "to": "2027-01-04T00:00Z"}}, "must end after"),
        ({"window": {"from": "2027-01-04", "to": "2027-01-05"}}, "has no offset"),
    ],
)
def test_a_bad_problem_names_the_cause(change, message):
    with pytest.raises(InputError, match=message):
        validate(LenientSchedule, problem({"ana": {}}) | change)


def test_values_at_their_limits_are_read():
    people = {
        "ana": OFFICE | {"email": None, "busy": None, "buffer": "21h", "daily_cap": 0},
        "ben": {"buffer": "24h"},
        "cy": None,
    }
    data = problem(people, attendees=["ana"], repeat={"every": "daily", "times": 2})
    after = {"meeting": "call", "min_gap": "1h", "max_gap": "1h"}
    data["meetings"].append(CALL | {"name": "next", "after": after})
    data["window"]["to"] = "2029-01-23T00:00Z"
    read = validate(LenientSchedule, data | {"step": "24h"})
    assert read.everyone["ana"].caps == {"cap": 0}
    assert validate(LenientSchedule, data | {"step": read.step}).step == 86_400


def test_a_series_must_leave_room_for_the_longest_buffer():
    data = problem({"ana": OFFICE, "ben": OFFICE | {"buffer": "22h"}}, repeat=LONGEST)
    with pytest.raises(InputError, match="too long"):
        validate(LenientSchedule, data)


@pytest.mark.parametrize(
    ("zone", "ben", "step", "first", "last"),
    [
        (None, "Asia/Kolkata", "1h", "01-03T19:00", "01-04T18:00"),
        ("Asia/Kolkata", "UTC", "1h", "01-03T18:30", "01-04T17:30"),
        ("UTC", "UTC", "7h", "01-04T00:00", "01-04T21:00"),
    ],
)
def test_the_window_and_its_starts(zone, ben, step, first, last):
    people = {"ana": {"zone": "Asia/Kolkata"}, "ben": {"zone": ben}}
    data = problem(people, "2027-01-04", "2027-01-04") | {"zone": zone, "step": step}
    grid = validate(LenientSchedule, data).grid
    assert (clock.stamp(grid[0])[5:16], clock.stamp(grid[-1])[5:16]) == (first, last)


def test_starts_are_round_though_the_window_is_not():
    grid = validate(
        LenientSchedule, problem({"ana": {}}, "2027-01-04T09:10:30Z") | {"step": "2h"}
    ).grid
    assert clock.stamp(grid[0]) == "2027-01-04T10:00:00Z"


@pytest.mark.parametrize(
    ("every", "first", "later"),
    [
        ("weekday", "2027-01-07", ["2027-01-08", "2027-01-11"]),
        ("weekday", "2027-01-08", ["2027-01-11", "2027-01-12"]),
        ("weekday", "2027-01-09", None),
        ("day", "2027-01-08", ["2027-01-09", "2027-01-10"]),
        ("Fortnight", "2027-01-09", ["2027-01-23", "2027-02-06"]),
        ("month", "2027-11-30", ["2027-12-30", "2028-01-30"]),
        ("month", "2027-01-29", None),
        ("2 months", "2027-01-31", ["2027-03-31", "2027-05-31"]),
    ],
)
def test_the_days_of_a_series(every, first, later):
    read = validate(LenientSchedule, problem({"ana": OFFICE}, repeat={"every": every, "times": 3}))
    found = read.occurrences(read.meetings[0], notation.instant(f"{first}T09:00Z"))
    assert [clock.stamp(start)[:10] for start, _ in found] == ([first, *later] if later else [])


@pytest.mark.parametrize(
    ("own", "ben", "kept"),
    [("Japan", "UTC", "Japan"), (None, "UTC", "UTC"), (None, "Japan", "Europe/Berlin")],
)
def test_whose_clock_a_series_keeps(own, ben, kept):
    repeat = {"every": "day", "times": 2, "zone": own}
    data = problem({"ana": OFFICE, "ben": {"zone": ben}}, repeat=repeat) | {"zone": "Europe/Berlin"}
    read = validate(LenientSchedule, data)
    assert read.series_zone(read.meetings[0]) == kept


def test_likely_slips_get_a_warning():
    people = {"ana": OFFICE | {"hours": "09:00-05:00"}, "Ana": OFFICE | {"hours": "22:00-06:00"}}
    spare, overnight = solve(problem(people, attendees=["ana"])).warnings
    assert "No meeting invites Ana" in spare
    assert "The hours of ana (09:00-05:00) run from one day into the next" in overnight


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


def test_a_timetable_as_typed():
    data = problem({"ana": OFFICE})
    assert starts(check(data, "[{name: ' call ', start: 2027-01-04 9:07Z}]")) == [
        "2027-01-04T09:07"
    ]
    with pytest.raises(InputError, match=r"^--answer: .* unknown key 'begin'"):
        check(data, "[{begin: 2027-01-04T09:00Z}]")


def many(count, people, rooms=None, **meeting):
    data = problem(people, end="2027-01-06T00:00Z") | {"rooms": rooms or {}}
    meetings = [{"name": f"m{n}", "duration": "1h", "attendees": ["ana"]} for n in range(count)]
    return data | {"meetings": [each | meeting for each in meetings]}


@pytest.mark.slow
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


@pytest.mark.slow
def test_too_few_rooms():
    rooms = dict.fromkeys(["east", "west"], OFFICE | {"hours": "09:00-12:00"})
    wanted = {"attendees": [], "room": list(rooms)}
    assert len(starts(solve(many(12, {"ana": {}}, rooms, **wanted)))) == 12
    assert solve(many(13, {"ana": {}}, rooms, **wanted)).outcome == "no_solution"


def test_several_timetables():
    result = solve(many(3, {"ana": OFFICE}), options=3)
    assert result.outcome == "solved"
    assert len(result.answer["alternatives"]) == 2


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["best-first", "beam:3"])
def test_other_strategies_never_prove_too_much(strategy):
    assert solve(many(3, {"ana": OFFICE}), strategy=strategy).outcome == "solved"
    assert solve(many(17, {"ana": OFFICE}), strategy=strategy).outcome == "no_solution"


def test_a_spent_budget_is_no_proof():
    assert solve(many(16, {"ana": OFFICE}), max_nodes=5).label == "unverified"


def test_times_are_told_in_the_zone_that_everyone_shares():
    result = solve(problem({"ana": OFFICE | {"zone": "Asia/Tokyo"}}))
    assert "09:00-10:00 Asia/Tokyo" in result.answer_text
    assert "UTC" not in result.claim
