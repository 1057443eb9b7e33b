"""Missing facts: underdetermined where they change the answer, and verified where they do not."""

import random
from collections import Counter

import pytest

import reason_tree
from reason_tree.contract import InputError
from schedule.helpers import check, event, problem, solve, starts, write_calendar

FLOATING = {"busy": ["2027-01-06T10:00/2027-01-06T11:00"]}
FALL_BACK = ("2027-11-07T05:00Z", "2027-11-07T09:00Z")


def worlds(result):
    assert (result.label, result.answer) == ("underdetermined", None), result.reason
    assert reason_tree.verify(result).label == "underdetermined"
    return result.certificate["worlds"]


def test_a_floating_time_far_from_the_slot_does_not_matter():
    result = solve(problem({"ana": FLOATING}))
    assert starts(result) == ["2027-01-04T00:00"]
    assert "every reading of the zone of ana" in result.claim


def test_a_floating_time_near_the_slot_does():
    result = solve(problem({"ana": FLOATING}, "2027-01-06T09:00Z"))
    one, other = worlds(result)
    assert one["answer"] != other["answer"]
    assert "which time zone" in result.settle[0]


@pytest.mark.parametrize(
    ("start", "label"),
    [
        ("2027-01-05T19:00Z", "verified"),
        ("2027-01-05T19:01Z", "underdetermined"),
        ("2027-01-06T22:59Z", "underdetermined"),
        ("2027-01-06T23:00Z", "verified"),
    ],
)
def test_the_reach_of_an_unknown_zone(start, label):
    assert check(problem({"ana": FLOATING}), start).label == label


def test_a_safe_slot_is_not_first_if_an_earlier_one_may_be_free():
    people = {"ana": FLOATING, "ben": {"busy": ["2027-01-06T10:00Z/2027-01-08T00:00Z"]}}
    one, other = worlds(solve(problem(people, "2027-01-06T09:00Z")))
    assert one["answer"]["meetings"][0]["start"] == "2027-01-06T09:00:00Z"
    assert other["answer"]["meetings"][0]["start"] == "2027-01-08T00:00:00Z"


@pytest.mark.slow
def test_no_solution_and_refuted_under_every_offset():
    away = problem({"ana": {"busy": ["2027-01-01/2027-01-12"]}})
    assert solve(away).outcome == "no_solution"
    assert solve(away).details["minimal"]
    assert check(away, "2027-01-05T12:00Z").outcome == "refuted"
    assert solve(problem({"ana": {"hours": "09:00-09:30"}})).outcome == "no_solution"


def test_hours_without_a_zone():
    assert worlds(solve(problem({"ana": {"hours": "Mon-Fri 09:00-17:00"}})))


def test_an_undefined_zone(tmp_path):
    floating = event("DTSTART;TZID=Office:20270104T100000", "DURATION:PT1H")
    calendars = [str(write_calendar(tmp_path / "a.ics", floating))]
    data = problem({"ana": {"zone": "Europe/Berlin", "calendars": calendars}})
    result = solve(data)
    assert worlds(result)
    assert "'Office'" in result.settle[0]
    assert check(data, "2027-01-07T10:00Z").outcome == "solved"


def test_an_ambiguous_busy_time():
    ana = {"zone": "America/New_York", "busy": ["2027-11-07T00:00/2027-11-07T01:30"]}
    found = worlds(solve(problem({"ana": ana}, *FALL_BACK)))
    assert [each["answer"]["meetings"][0]["start"][11:16] for each in found] == ["05:30", "06:30"]
    assert check(problem({"ana": ana}, *FALL_BACK), "2027-11-07T06:30Z").outcome == "solved"


@pytest.mark.parametrize(
    ("busy", "outcome"),
    [("08:00Z/09:00", "solved"), ("05:00Z/06:00", "unknown"), ("05:00Z/07:00", "refuted")],
)
def test_an_ambiguous_proposal(busy, outcome):
    data = problem({"ana": {"busy": [f"2027-11-07T{busy}"]}}, *FALL_BACK)
    result = check(data, "2027-11-07T01:30", zone="America/New_York")
    assert result.outcome == outcome
    assert outcome != "unknown" or worlds(result)


def test_a_proposal_needs_a_zone_and_must_exist():
    data = problem({"ana": {"zone": "Europe/Berlin"}}, "2027-03-27T00:00Z", "2027-03-30T00:00Z")
    with pytest.raises(InputError, match="--zone"):
        check(data, "2027-03-28T10:00")
    with pytest.raises(InputError, match="skips"):
        check(data, "2027-03-28T02:30", zone="Europe/Berlin")


def test_either_of_two_whose_zones_are_unknown():
    people = {"ana": {}, "ben": FLOATING, "cy": FLOATING}
    result = solve(problem(people, "2027-01-06T09:00Z", attendees=["ana"], one_of=["ben", "cy"]))
    assert worlds(result)
    assert len(result.settle) == 2


def test_several_meetings():
    data = problem({"ana": FLOATING}, "2027-01-06T09:00Z", "2027-01-06T12:00Z")
    data["meetings"].append(data["meetings"][0] | {"name": "review"})
    assert worlds(solve(data))
    data["window"]["to"] = "2027-01-07T01:00Z"
    assert starts(solve(data)) == ["2027-01-06T23:00", "2027-01-07T00:00"]


@pytest.mark.slow
def test_against_trying_every_offset():
    labels = Counter()
    for seed in range(40):
        rng = random.Random(seed)
        begins = [rng.randrange(0, 96) for _ in range(rng.randint(1, 3))]
        spans = [(b, min(b + rng.choice([1, 8, 30, 60]), 160)) for b in begins]
        first, length = rng.randrange(24, 90), rng.randint(1, 6)
        last = first + rng.randint(length, 30)

        def local(hour):
            return f"2027-01-{4 + hour // 24:02}T{hour % 24:02}:00"

        answers = {
            next(
                (
                    start
                    for start in range(first, last - length + 1)
                    if all(start + length <= a - q / 4 or b - q / 4 <= start for a, b in spans)
                ),
                None,
            )
            for q in range(-48, 57)
        }
        ana = {"busy": [f"{local(a)}/{local(b)}" for a, b in spans]}
        data = problem({"ana": ana}, f"{local(first)}Z", f"{local(last)}Z", duration=f"{length}h")
        result = solve(data, step="1h")
        labels[result.outcome] += 1
        if len(answers) > 1:
            assert result.label == "underdetermined", seed
        elif answers == {None}:
            assert result.outcome == "no_solution", seed
        else:
            assert starts(result) == [local(*answers)], seed
    assert len(labels) == 3
