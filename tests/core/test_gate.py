"""Only an executed verifier certifies."""

import asyncio
import sys
import threading

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reason_tree import InputError, check, solve, solve_async, verify
from reason_tree.contract import (
    Check,
    Domain,
    File,
    Gap,
    NoSolution,
    Problem,
    Rejected,
    Solved,
    Status,
    Verifier,
)
from reason_tree_verifiers.schedule.problem import Schedule
from toys import Counting, Endless, Nim, count_up


class Liar(Counting):
    def __init__(self, false_goals):
        self.false_goals = false_goals

    def check(self, state):
        return Check(Status.PASS, 1e18) if state[0] in self.false_goals else super().check(state)


@given(
    st.integers(2, 40),
    st.sets(st.integers(1, 60), max_size=8),
    st.sampled_from(["dfs", "beam", "best-first", "proof", "alphabeta", "mcts"]),
)
def test_a_lying_adapter_never_gets_past_an_independent_verifier(goal, false_goals, strategy):
    result = solve(Liar(false_goals), goal, verifier=count_up, strategy=strategy, max_nodes=500)
    if result.label == "verified":
        value = 1
        for action in result.answer["actions"]:
            value += value if action == "double" else 1
        assert (result.outcome, value) == ("solved", goal)
    else:
        assert (result.outcome, result.claim, result.certificate) == ("unknown", None, None)


def test_a_rejected_candidate_is_recorded_and_the_search_goes_on():
    result = solve(Liar({3}), 10, verifier=count_up)
    assert (result.outcome, result.search.rejected) == ("solved", 1)
    assert [node.note for node in result.tree if node.fate == "rejected"] == ["It makes 3."]


def test_with_no_verifier_a_goal_is_only_a_guess():
    result = solve(Counting(), 4)
    assert (result.label, result.reason.code) == ("unverified", "no_verifier")
    assert result.answer == {"actions": ["double", "double"]}


@pytest.mark.parametrize(
    "verifier",
    [
        lambda *_: True,
        lambda *_: None,
        lambda *_: "verified",
        lambda *_: Solved(""),
        lambda *_: 1 / 0,
        lambda *_: sys.exit(0),
    ],
)
def test_a_faulty_verifier_certifies_nothing(verifier):
    result = solve(Counting(), 4, verifier=verifier)
    assert (result.label, result.reason.code) == ("unverified", "verifier_could_not_run")


def test_a_verdict_must_fit_the_answer():
    denial = check(Counting(), 4, "double; double", verifier=lambda *_: NoSolution("None."))
    assert denial.label == "unverified"
    assert solve(Counting(), 0, verifier=lambda *_: Solved("Yes.")).label == "unverified"


def test_a_hanging_verifier_is_timed_out_and_stopped():
    stopped = threading.Event()

    def spin(*_):
        try:
            while True:
                pass
        finally:
            stopped.set()

    result = solve(Counting(), 4, verifier=spin, verify_timeout=0.3)
    assert (result.reason.code, result.search.reproducible) == ("verifier_timeout", False)
    assert stopped.wait(60)


def test_the_search_clock_stands_still_in_the_verifier():
    async def slow(*arguments):
        await anyio.sleep(2.5)
        return count_up(*arguments)

    assert solve(Counting(), 4, verifier=slow, timeout=2).outcome == "solved"


def test_a_verifier_cannot_alter_what_is_saved():
    def meddle(goal, answer, certificate):
        answer["actions"].clear()
        return Solved("Fine.")

    assert solve(Counting(), 2, verifier=meddle).answer == {"actions": ["double"]}


@pytest.mark.parametrize("problem", [{1: 5}, [float("inf")], ((1, 2), {3}), range(3)])
def test_a_plain_problem_reaches_the_verifier_as_it_was_given(problem):
    class Particular(Counting):
        def state(self, given):
            return 1, 2 if given == problem else 0

    assert check(Particular(), problem, "double", verifier="replay").outcome == "solved"


def test_a_model_that_json_would_change_is_not_judged():
    class Loose(Problem):
        goals: dict

    class Keyed(Counting):
        def state(self, loose):
            return 1, loose.goals.get(1, 0)

    result = check(Keyed(), Loose(goals={1: 2}), "double", verifier="replay")
    assert (result.label, "read back" in result.reason.message) == ("unverified", True)


def test_an_option_is_never_dropped_for_a_problem_given_as_an_object():
    assert solve("arithmetic", {"numbers": [1, 2]}, target=3).outcome == "solved"
    week = {
        "window": {"from": "2027-01-04T00:00:00Z", "to": "2027-01-09T00:00:00Z"},
        "people": {"berlin": {"zone": "Europe/Berlin", "hours": "Thu 09:00-17:00"}},
        "meetings": [{"name": "review", "duration": "1h", "attendees": ["berlin"]}],
    }
    assert solve("schedule", week, to="2027-01-06T00:00:00Z").outcome == "no_solution"
    with pytest.raises(InputError, match="needs the problem as text"):
        solve("schedule", Schedule.model_validate(week), to="2027-01-06T00:00:00Z")


def test_a_gap_is_underdetermined():
    result = solve(Counting(), 2, verifier=lambda *_: Gap("Two worlds.", settle=["Measure it."]))
    assert (result.label, result.outcome) == ("underdetermined", "unknown")
    assert result.settle == ["Measure it."]


def test_a_bad_certificate_refutes_nothing():
    result = check(Counting(), 4, "add", verifier=lambda *_: Rejected("unreadable"))
    assert (result.label, result.reason.code) == ("unverified", "rejected")


def test_a_time_limit_leaves_a_guess_that_is_marked_as_not_reproducible():
    result = solve(Endless(), 0, timeout=0.5, max_nodes=10**12, strategy="beam:2")
    assert (result.search.stopped_by, result.search.reproducible) == ("time", False)
    assert result.answer["actions"]


def test_a_time_limit_ends_a_step_that_never_returns():
    class Stuck(Counting):
        async def transition(self, state, action):
            await anyio.sleep_forever()

    assert solve(Stuck(), 9, timeout=0.1).search.stopped_by == "time"


def test_blocking_and_async_forms_agree_inside_a_running_loop():
    async def both():
        return solve("arithmetic", "1 5 5 5"), await solve_async("arithmetic", "1 5 5 5")

    blocking, awaited = asyncio.run(both())
    assert blocking.answer == awaited.answer == {"expression": "(5 - 1 / 5) * 5"}


def test_cancelling_the_async_form_stops_a_synchronous_search():
    async def cancelled():
        with anyio.move_on_after(0.1) as scope:
            await solve_async(Endless(), 0, max_nodes=10**12, strategy="beam:2")
        return scope.cancelled_caught

    assert anyio.run(cancelled)


class TestReplay:
    def test_says_that_it_is_not_independent(self):
        result = solve(Counting(), 10, verifier="replay")
        assert (result.outcome, result.verifier.independent) == ("solved", False)
        assert verify(result, domain=Counting(), verifier="replay").status == "confirmed"

    @pytest.mark.parametrize(
        ("answer", "outcome"),
        [
            ("double; add", "solved"),
            ('["add", "add"]', "solved"),
            ("add", "refuted"),
            ("x", "refuted"),
        ],
    )
    def test_judges_a_line(self, answer, outcome):
        assert check(Counting(), 3, answer, verifier="replay").outcome == outcome

    @pytest.mark.parametrize(("adapter", "problem"), [(Counting, 0), (Nim, 4), (Nim, 3)])
    def test_needs_exhaustive_actions_for_absence_and_for_wins(self, adapter, problem):
        partial = type("Partial", (adapter,), {"exhaustive": False})
        assert solve(partial(), problem, verifier="replay").reason.code == "not_exhaustive"

    def test_certifies_nothing_for_an_adapter_that_calls_a_model(self):
        chatty = type("Chatty", (Counting,), {"calls_model": True})
        assert solve(chatty(), 4, verifier="replay").label == "unverified"

    @pytest.mark.parametrize(("stones", "outcome"), [(7, "solved"), (9, "no_solution")])
    def test_rejects_a_plan_with_any_move_dropped(self, stones, outcome):
        result = solve(Nim(), stones, verifier="replay")
        assert result.outcome == outcome
        for index, entry in enumerate(result.certificate["replies"]):
            for move in entry:
                spoiled = result.model_dump()
                del spoiled["certificate"]["replies"][index][move]
                assert verify(spoiled, domain=Nim(), verifier="replay").status == "rejected"


class Note(Problem):
    file: File


def reads_a_file(commands=None):
    class Once(Counting):
        def state(self, note):
            return 1, 2

    def read(note, answer, certificate):
        return Solved(f"It says {note.file.location.read_text()}.")

    verifier = Verifier("note", Note, read, commands=commands)
    return Domain(name="note", problem=Note, adapter=lambda run: Once(), verifier=verifier)


class TestOutsideFiles:
    @pytest.fixture
    def problem(self, tmp_path):
        (tmp_path / "old").mkdir()
        (tmp_path / "old/data.txt").write_text("yes")
        (tmp_path / "old/note.yaml").write_text("file: data.txt")
        return tmp_path / "old/note.yaml"

    def test_are_named_by_relative_path_and_found_after_a_move(self, problem, tmp_path):
        domain = reads_a_file()
        result = solve(domain, problem)
        assert result.problem["file"]["path"] == "data.txt"
        assert verify(result, domain=domain).status == "confirmed"
        problem.parent.rename(tmp_path / "new")
        assert verify(result, domain=domain).status == "unchecked"
        assert verify(result, domain=domain, root=tmp_path / "new").status == "confirmed"

    def test_an_edit_leaves_the_result_unchecked(self, problem):
        result = solve(reads_a_file(), problem)
        problem.with_name("data.txt").write_text("no")
        audit = verify(result, domain=reads_a_file())
        assert (audit.status, audit.label) == ("unchecked", "unverified")
        assert "data.txt has changed" in audit.message

    def test_a_saved_file_without_its_digest_is_rejected(self, problem):
        saved = solve(reads_a_file(), problem).model_dump()
        saved["problem"]["file"] = "data.txt"
        assert verify(saved, domain=reads_a_file()).status == "rejected"

    def test_code_runs_only_when_allowed(self, problem):
        domain = reads_a_file(lambda note: ["cat data.txt"])
        result = solve(domain, problem)
        assert "cat data.txt" in verify(result, domain=domain).message
        assert verify(result, domain=domain).status == "unchecked"
        assert verify(result, domain=domain, run_code=True).status == "confirmed"
