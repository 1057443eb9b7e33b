"""`conform` on costs and outside files, and the two examples with costs."""

import runpy
from itertools import permutations
from pathlib import Path

import pytest

from reason_tree import check_adapter
from reason_tree.conformance import examine
from reason_tree.contract import Candidate, Domain, File, Problem, Rejected, Solved, Verifier
from search.test_costs import DETOUR, Graph
from toys import Counting

EXAMPLES = Path(__file__).parents[2] / "examples"


class Tolls(Counting):
    """Doubling is dearer after an addition, which the key forgets."""

    def state(self, goal):
        return 1, goal, ""

    def transition(self, state, action):
        return *super().transition(state[:2], action), action

    def check(self, state):
        return super().check(state[:2])

    def key(self, state):
        return state[:2]

    def cost(self, state, action):
        return 5 if (state[2], action) == ("add", "double") else 1


FAULTS = {
    "bound": Graph(DETOUR.edges, DETOUR.goals, {4: 2}),
    "cost": Graph({0: {1: 1, 2: 1}, 2: {1: -1}}, {1}),
    "key": Tolls(),
}


@pytest.mark.parametrize("rule", FAULTS)
def test_a_fault_in_the_costs_is_a_breach(rule):
    assert [each.rule for each in examine(FAULTS[rule], [9], "replay", "astar").failures] == [rule]


@pytest.mark.parametrize("rule", FAULTS)
def test_and_only_a_warning_under_a_strategy_that_reads_none(rule):
    with pytest.warns(UserWarning, match="astar would go wrong"):
        check_adapter(FAULTS[rule], [9], verifier="replay")


@pytest.mark.parametrize("strategy", ["astar", "branch-and-bound", "unique"])
@pytest.mark.parametrize("verifier", ["replay", DETOUR.verify])
def test_sound_costs_conform(strategy, verifier):
    report = examine(DETOUR, [0], verifier, strategy)
    assert (report.failures, report.near_misses) == ([], [])


class Note(Problem):
    file: File


@pytest.mark.parametrize("folder", [".", "data"])
@pytest.mark.parametrize("opened", ["path", "location", "itself"])
def test_a_verifier_that_opens_the_relative_path_is_caught(tmp_path, monkeypatch, folder, opened):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    for place in ("a.txt", "data/a.txt"):
        Path(place).write_text("yes")
    Path(folder, "note.yaml").write_text("file: a.txt")

    def verify(note, answer, certificate):
        with open(getattr(note.file, opened, note.file)) as file:
            return Solved("Yes.") if (answer, certificate) == (file.read(), {}) else Rejected("no")

    class Two(Counting):
        def state(self, note):
            return 1, 2

    domain = Domain(
        name="note",
        problem=Note,
        adapter=lambda run: Two(),
        conclude=lambda run, finding: Candidate("yes", {}),
        verifier=Verifier("note", Note, verify),
    )
    causes = [each.cause for each in examine(domain, [f"{folder}/note.yaml"]).failures]
    assert ["Open its `location`" in cause for cause in causes] == [True] * (opened == "path")


def test_the_planner_solves_the_sussman_anomaly_in_six():
    strips = runpy.run_path(str(EXAMPLES / "planning/strips.py"))
    task = strips["blocksworld"]("C A, B", "A B C")
    assert str(strips["plan"](task).objective) == "cost 6, optimal"
    check_adapter(strips["Planner"](task), [task], verifier=strips["verify"], strategy="astar")


def test_the_job_shop_agrees_with_trying_every_order():
    shop = runpy.run_path(str(EXAMPLES / "job_shop/job_shop.py"))
    jobs = [job[:2] for job in shop["read"](EXAMPLES / "job_shop/workshop.txt")]

    def makespan(order):
        done, job_free, machine_free = [0] * 4, [0] * 4, [0] * 3
        for j in order:
            machine, duration = jobs[j][done[j]]
            job_free[j] = machine_free[machine] = max(job_free[j], machine_free[machine]) + duration
            done[j] += 1
        return max(job_free)

    objective = shop["schedule"](jobs).objective
    assert (
        objective.bound == objective.value == min(map(makespan, {*permutations([0, 1, 2, 3] * 2)}))
    )
    check_adapter(shop["JobShop"](jobs), [jobs], verifier="replay", strategy="branch-and-bound")
