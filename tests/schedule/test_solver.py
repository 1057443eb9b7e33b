"""CP-SAT as a proposer: its model against a brute force, and how far its word is taken."""

import subprocess
import sys
from collections import Counter
from pathlib import Path
from random import Random

import anyio
import pytest

from reason_tree.contract import validate
from reason_tree.run.controller import Controller
from reason_tree_adapters.schedule import domain, optimum
from reason_tree_adapters.schedule.solver import proposer
from schedule.helpers import solve
from schedule.schools import exams, school
from stress.domains.schedule.brute import Brute
from stress.domains.schedule.problems import random_contest, random_problem, random_rota

cp_model = pytest.importorskip("ortools.sat.python.cp_model")
pytestmark = pytest.mark.slow

REPOSITORY = Path(__file__).parents[2]


@pytest.fixture
def without_ortools():
    """Here it is not hidden."""


@pytest.fixture
def no_head_start(monkeypatch):
    monkeypatch.setattr(proposer, "handover", lambda problem: 1)


@pytest.fixture
def no_search_for_the_best(monkeypatch):
    async def nothing(*arguments):
        pass

    monkeypatch.setattr(optimum._Bracket, "close", nothing)


def says(result, words):
    return any(words in each for each in result.warnings)


@pytest.mark.parametrize("generate", [random_problem, random_rota])
def test_it_finds_a_timetable_exactly_where_a_brute_force_does(generate):
    opinions = Counter()
    for seed in range(60):
        result = solve(data := generate(Random(f"solver {seed}"), 3), strategy="solver")
        assert (result.outcome == "solved") == Brute(data).feasible(), seed
        assert not result.search.rejected
        assert all(node.fate == "survived" for node in result.tree if "CP-SAT" in node.action)
        opinions[result.details.get("solver", {}).get("opinion")] += 1
    assert opinions["feasible"] > 8


@pytest.mark.parametrize("aims", [1, 3])
def test_the_cost_that_it_calls_least_is_least(aims, no_search_for_the_best):
    opinions = Counter()
    for seed in range(40):
        rng = Random(f"solver {aims} {seed}")
        order = rng.sample(["inconvenience", "load", "moves"], aims)
        result = solve(
            data := random_contest(rng, order) if seed % 2 else random_rota(rng, 3, aims)
        )
        if result.objective:
            value = result.objective.value
            assert not Brute(data).cheaper_than(value if aims > 1 else [value]), seed
            assert says(result, "no timetable costs less") != result.objective.optimal
            opinions[result.objective.optimal] += 1
    assert opinions[False] > 3


def test_what_our_own_search_soon_settles_never_reaches_it():
    result = solve(school(0, classes=2, days=2))
    assert result.outcome == "solved"
    assert "solver" not in result.details
    assert not says(result, "CP-SAT")


def test_it_takes_over_from_our_own_search_and_the_result_says_so(no_head_start):
    result = solve(school(0))
    assert (result.label, result.outcome) == ("verified", "solved")
    assert result.details["solver"] == {"name": "CP-SAT", "opinion": "feasible"}
    assert says(result, "CP-SAT, from OR-Tools, proposed")


@pytest.mark.parametrize("option", [{"no_solver": True}, {"strategy": "restarts"}])
def test_it_can_be_left_out(option, no_head_start):
    result = solve(school(0, classes=2, days=2), **option)
    assert (result.outcome, result.search.strategy) == ("solved", "restarts")


def test_it_repeats_under_any_budget_whose_share_covers_its_work(no_head_start):
    first = solve(data := school(1, classes=10))
    assert first.search.reproducible
    for budget in (2 * first.search.nodes, 10**6):
        again = solve(data, max_nodes=budget)
        assert (again.answer, again.search.nodes) == (first.answer, first.search.nodes)


def test_its_infeasible_is_only_an_opinion():
    result = solve(exams(4), strategy="solver")
    assert (result.label, result.reason.code) == ("unverified", "solver_opinion")


def test_after_its_infeasible_our_own_search_still_gives_the_proof(no_head_start):
    result = solve(exams(4))
    assert (result.outcome, result.details["solver"]["opinion"]) == ("no_solution", "infeasible")


def test_a_wrong_timetable_from_it_is_not_verified(monkeypatch):
    monkeypatch.setattr(cp_model.CpModel, "add_at_most_one", lambda *arguments: None)
    result = solve(exams(4), strategy="solver")
    assert (result.label, result.answer) == ("unverified", None)


@pytest.mark.parametrize(("name", "value"), [("MAX_BOOLEANS", 10), ("MODELLED", {"meeting"})])
def test_it_declines_what_it_cannot_model(name, value, no_head_start, monkeypatch):
    monkeypatch.setattr(proposer, name, value)
    result = solve(school(0, classes=2, days=2))
    assert (result.outcome, result.details["solver"]["opinion"]) == ("solved", "declined")


def test_it_stops_at_the_node_budget():
    result = solve(exams(8), strategy="solver", max_nodes=50)
    assert (result.search.stopped_by, result.search.reproducible) == ("nodes", True)


def test_it_stops_at_the_timeout():
    result = solve(exams(8), strategy="solver", max_nodes=10**9, timeout=1.5)
    assert (result.label, result.search.stopped_by) == ("unverified", "time")


def test_it_stops_at_an_interrupt(monkeypatch):
    controller = Controller(domain, validate(domain.problem, exams(8)))
    monkeypatch.setattr(proposer, "handover", lambda problem: 1)
    real, begun = cp_model.CpSolver.solve, []

    def noting(*arguments):
        begun.append(True)
        return real(*arguments)

    async def interrupt():
        while not begun:
            await anyio.sleep(0.01)
        controller.meter.interrupt()

    async def run():
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(interrupt)
            return await controller.run()

    monkeypatch.setattr(cp_model.CpSolver, "solve", noting)
    result = anyio.run(run)
    assert (result.reason.code, result.details["solver"]["opinion"]) == ("interrupted", "unknown")


def test_it_is_imported_only_when_it_is_asked_and_loads_beside_highspy():
    pytest.importorskip("highspy")
    script = """
import sys, reason_tree
reason_tree.solve("schedule", "examples/schedule/conference.yaml")
assert "ortools" not in sys.modules
import highspy
result = reason_tree.solve("schedule", "examples/schedule/conference.yaml", strategy="solver")
assert result.outcome == "solved" and highspy.Highs().run()
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=REPOSITORY)
