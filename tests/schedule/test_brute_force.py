"""Seeded random problems around clock changes, against a minute-by-minute brute force."""

import os
import random
from collections import Counter

import pytest

import reason_tree
from schedule.oracle import BruteForce, as_problem, minute_of, random_case, stamp

SCALE = int(os.environ.get("SCHEDULE_CASES", "1"))


def seeded(count, meetings=1):
    for seed in range(count * SCALE):
        yield seed, random_case(random.Random(f"{count} {meetings} {seed}"), meetings)


def placed(timetable):
    found = {}
    for entry in timetable["meetings"]:
        span = range(minute_of(entry["start"]), minute_of(entry["end"]))
        found.setdefault(entry["name"], ([], entry["attendees"]))[0].append(span)
    return found


def assert_minimal_conflict(case, result, seed):
    assert result.outcome == "no_solution", (seed, result.reason)
    conflict = {tuple(each) for each in result.certificate["constraints"]}
    assert result.details["minimal"], seed
    assert not BruteForce(case, conflict).feasible(), seed
    for constraint in conflict:
        assert BruteForce(case, conflict - {constraint}).feasible(), (seed, constraint)


def test_one_meeting_has_the_same_first_slot_or_a_minimal_conflict():
    outcomes = Counter()
    for seed, case in seeded(150):
        result = reason_tree.solve("schedule", as_problem(case))
        outcomes[result.outcome] += 1
        if (start := BruteForce(case).first_start()) is None:
            assert_minimal_conflict(case, result, seed)
        else:
            assert result.outcome == "solved", (seed, result.reason)
            assert result.answer["meetings"][0]["start"] == stamp(start), seed
            assert BruteForce(case).works(placed(result.answer)), seed
    assert min(outcomes["solved"], outcomes["no_solution"]) > 20


@pytest.mark.parametrize("meetings", [2, 3, 4])
def test_several_meetings_have_a_timetable_or_a_minimal_conflict(meetings):
    outcomes = Counter()
    for seed, case in seeded(40, meetings):
        result = reason_tree.solve("schedule", as_problem(case))
        outcomes[result.outcome] += 1
        if BruteForce(case).feasible():
            assert result.outcome == "solved", (seed, result.reason)
            assert BruteForce(case).works(placed(result.answer)), seed
            assert len(placed(result.answer)) == meetings
        else:
            assert_minimal_conflict(case, result, seed)
    assert min(outcomes["solved"], outcomes["no_solution"]) > 3


def test_options_are_the_best_few():
    for seed, case in seeded(40):
        if best := BruteForce(case).best(3):
            result = reason_tree.solve("schedule", as_problem(case), options=3)
            assert result.outcome == "solved", (seed, result.reason)
            offered = [result.answer, *result.answer["alternatives"]]
            assert [each["meetings"][0]["start"] for each in offered] == [*map(stamp, best)], seed


def test_check_agrees_on_any_start():
    outcomes = Counter()
    for seed, case in seeded(100):
        brute = BruteForce(case | {"step": 1})
        starts = {spans[0].start for spans, _ in brute.ways(case["meetings"][0])}
        edges = sorted(s + d for s in starts for d in (-1, 1) if s + d not in starts)
        rng = random.Random(seed)
        start = rng.choice(edges or [case["window"][0]]) + rng.choice([-1, 0, 1])
        result = reason_tree.check("schedule", as_problem(case), stamp(start))
        outcomes[result.outcome] += 1
        assert result.outcome == ("solved" if start in starts else "refuted"), seed
    assert min(outcomes["solved"], outcomes["refuted"]) > 10
