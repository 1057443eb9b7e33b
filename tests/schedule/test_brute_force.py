"""Seeded random problems around clock changes, against a minute-by-minute brute force."""

import json
import os
from collections import Counter
from pathlib import Path
from random import Random

import pytest

from schedule.helpers import check, solve
from stress import Said
from stress.domains.schedule.brute import Brute
from stress.domains.schedule.claims import oracle
from stress.domains.schedule.problems import (
    forget_a_zone,
    random_contest,
    random_problem,
    random_rota,
)
from stress.domains.schedule.reading import many, minute_of, stamp

pytestmark = pytest.mark.slow

SCALE = int(os.environ.get("SCHEDULE_CASES", "1"))


def seeded(count, meetings=1):
    for seed in range(count * SCALE):
        yield random_problem(Random(f"{count} {meetings} {seed}"), meetings)


def rotas(count, meetings, aims=0):
    for seed in range(count * SCALE):
        yield random_rota(Random(f"{count} {meetings} {aims} {seed}"), meetings, aims)


def outcomes(results):
    """Each must be decided, with every part of its claim true."""
    found = Counter()
    for r in results:
        assert r.label != "unverified", (r.reason, r.problem)
        cost = r.objective and r.objective.model_dump()
        assert oracle(Said(r.problem, r.answer, r.label, r.outcome, r.claim, Path(), cost)), r
        assert r.details.get("minimal", True), r
        found[r.outcome] += 1
        if r.objective:
            found["costly"] += r.objective.value not in (0, [0, 0], [0, 0, 0])
            found["optimal"] += r.objective.optimal
    return found


def test_one_meeting_has_the_same_first_slot_or_a_minimal_conflict():
    found = outcomes(map(solve, seeded(60)))
    assert min(found["solved"], found["no_solution"]) > 10


@pytest.mark.parametrize("meetings", [2, 3, 4])
def test_several_meetings_have_a_timetable_or_a_minimal_conflict(meetings):
    found = outcomes(map(solve, seeded(40, meetings)))
    assert min(found["solved"], found["no_solution"]) > 3


def test_options_are_the_best_few():
    assert outcomes(solve(each, options=3) for each in seeded(25))["solved"] > 5


def test_check_agrees_at_the_edges_of_free_time():
    def results():
        for seed, data in enumerate(seeded(50)):
            starts = {spans[0].start for spans, _ in Brute(data | {"step": "1m"}).ways("m0")}
            edges = sorted(s + d for s in starts for d in (-1, 1) if s + d not in starts)
            rng = Random(seed)
            start = rng.choice(edges or [minute_of(data["window"]["from"])]) + rng.randint(-1, 1)
            result = check(data, stamp(start))
            assert (result.outcome == "solved") == (start in starts), seed
            yield result

    found = outcomes(results())
    assert min(found["solved"], found["refuted"]) > 5


def test_an_unknown_zone_is_read_at_every_offset():
    results = [solve(forget_a_zone(each)) for each in seeded(8)]
    assert outcomes(each for each in results if each.label != "unverified")["unknown"] > 3


@pytest.mark.parametrize("meetings", [1, 2, 4])
def test_pools_rooms_rests_and_weekly_caps_give_a_timetable_or_a_minimal_conflict(meetings):
    found = outcomes(map(solve, rotas(25, meetings)))
    assert min(found["solved"], found["no_solution"]) > 2


def test_options_with_pools_that_overlap_are_the_best_few():
    assert outcomes(solve(each, options=3) for each in rotas(20, 1))["solved"] > 4


@pytest.mark.parametrize(("meetings", "aims"), [(1, 2), (2, 3)])
def test_the_least_cost_is_found_and_proved(meetings, aims):
    found = outcomes(map(solve, rotas(20, meetings, aims)))
    assert found["optimal"] == found["solved"] >= found["costly"] > 3


@pytest.mark.parametrize(
    "aims", ["inconvenience", "load", "moves", "moves inconvenience", "inconvenience load"]
)
def test_a_cost_that_comes_from_competing_is_proved_by_solve_and_by_check(aims):
    def results():
        for seed in range(6 * SCALE):
            data = random_contest(Random(f"{aims} {seed}"), aims.split())
            yield (best := solve(data))
            if best.answer:
                careless = solve(data | {"minimize": []}).answer
                yield (checked := check(data, json.dumps(careless)))
                assert best.objective.optimal, seed
                assert many(checked.objective.bound)[0] == many(best.objective.value)[0], seed

    assert outcomes(results())["costly"] > 4


def test_check_agrees_on_any_crew_at_any_start_and_prices_it():
    def results():
        for seed, data in enumerate(rotas(60, 2, 1)):
            brute, rng, entries = Brute(data), Random(seed), []
            for name in brute.meetings:
                spans, people = rng.choice([*brute.ways(name)] or [([brute.grid], [])])
                if rng.random() < 0.1:
                    people = rng.sample(sorted(brute.people), len(people))
                start = stamp(spans[0].start + rng.choice([*[0] * 8, 7, -60]))
                entries.append({"name": name, "start": start, "attendees": people})
            yield check(data, json.dumps(entries))

    found = outcomes(results())
    assert min(found["solved"], found["refuted"]) > 5


def test_the_oracle_reads_the_end_of_a_day_as_the_next_midnight():
    assert minute_of("2027-10-30T24:00:00Z") == minute_of("2027-10-31T00:00Z")
    assert minute_of("2027-10-31 24:00", "Europe/London") == minute_of("2027-11-01T00:00Z")
