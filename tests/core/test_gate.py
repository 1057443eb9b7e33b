"""Only an executed verifier certifies."""

import asyncio
import sys
import threading
import time

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reason_tree import InputError, check, solve, solve_async
from reason_tree.contract import (
    Candidate,
    Check,
    CouldNotRun,
    Domain,
    Gap,
    NoSolution,
    Problem,
    Reason,
    Refuted,
    Rejected,
    Solved,
    Status,
    Verifier,
)
from reason_tree_verifiers.schedule.problem import Schedule
from toys import Counting, Endless, count_up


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
        lambda *_: Solved(" "),
        lambda *_: Solved(["It is so."]),
        lambda *_: Solved("It is so.", text=4),
        lambda *_: 1 / 0,
        lambda *_: sys.exit(0),
    ],
)
def test_a_faulty_verifier_certifies_nothing(verifier):
    result = solve(Counting(), 4, verifier=verifier)
    assert (result.label, result.reason.code) == ("unverified", "verifier_could_not_run")
    assert "AttributeError" not in result.reason.message  # It is told what it did wrong.


def test_a_verdict_must_fit_the_answer():
    denial = check(Counting(), 4, "double; double", verifier=lambda *_: NoSolution("None."))
    assert denial.label == "unverified"
    for verdict in (Solved, Refuted):
        result = solve(Counting(), 0, verifier=lambda *_, verdict=verdict: verdict("So."))
        assert (result.label, "no answer to judge" in result.reason.message) == ("unverified", True)


@pytest.mark.parametrize("kind", ["spins", "spins in the loop", "awaits", "sleeps"])
def test_a_hanging_verifier_is_timed_out_and_stopped(kind, monkeypatch):
    if kind == "spins in the loop":
        monkeypatch.setattr("reason_tree.trust.threads.GRACE_SECONDS", 0.05)
    started, stopped = threading.Event(), threading.Event()

    def spin(*_):
        try:
            started.set()
            while True:
                time.sleep(0.01) if kind == "sleeps" else None
        finally:
            stopped.set()

    async def wait(*_):
        if kind != "awaits":
            spin()
        await anyio.sleep_forever()

    verifier = spin if kind in ("spins", "sleeps") else wait
    result = solve(Counting(), 4, verifier=verifier, verify_timeout=0.1)
    assert (result.reason.code, result.search.reproducible) == ("verifier_timeout", False)
    assert result.settle == ["Give it longer with --verify-timeout."]
    assert not started.is_set() or stopped.wait(60)


def test_a_verifier_that_lacks_a_tool_says_which():
    def lacking(*_):
        raise InputError("install it", "missing_extra")

    reason = solve(Counting(), 4, verifier=lacking).reason
    assert reason == Reason(code="missing_extra", message="install it")


def nested(levels):
    return [nested(levels - 1)] if levels else 0


@pytest.mark.parametrize(
    ("answer", "certificate", "fits"),
    [
        (1, nested(64), True),
        (1, nested(65), False),
        (1, nested(500), False),
        (nested(65), 1, False),
        (1, "x" * 993, True),
        (1, "x" * 994, False),
    ],
    ids=range(6),
)
def test_evidence_past_the_limit_never_reaches_a_verifier(answer, certificate, fits, monkeypatch):
    monkeypatch.setattr("reason_tree.trust.gate.MAX_CERTIFICATE_BYTES", 1000)
    result = concluded(Candidate(answer, certificate), Solved("So."))
    assert (result.reason and result.reason.code) == (None if fits else "too_large")


def concluded(candidate, verdict):
    def read_answer(run, text):
        run.warn("Run.")
        run.details.update(a="run", b="run", c="run")
        return candidate

    verifier = verdict and Verifier("v", int, lambda *_: verdict)
    return check(
        Domain(name="d", problem=int, adapter=None, judge=read_answer), 1, "", verifier=verifier
    )


HINTS = {"details": {"c": "verdict"}, "warnings": ["Run.", "Verdict."]}
OWN = Reason(code="own", message="its own")


@pytest.mark.parametrize(
    ("verdict", "reason", "label", "code", "settle"),
    [
        (Solved("So.", **HINTS), OWN, "verified", None, []),
        (Refuted("So.", **HINTS), OWN, "verified", None, []),
        (Gap("So.", settle=["V."], **HINTS), None, "underdetermined", "underdetermined", ["V."]),
        (Gap("So.", **HINTS), OWN, "underdetermined", "own", []),
        (Rejected("no", **HINTS), OWN, "unverified", "rejected", []),
        (CouldNotRun("no", "tool", **HINTS), OWN, "unverified", "tool", []),
    ],
)
def test_what_each_verdict_makes_of_a_candidate(verdict, reason, label, code, settle):
    details = {"b": "candidate", "c": "candidate"}
    result = concluded(Candidate(1, {}, reason=reason, settle=["C."], details=details), verdict)
    assert (result.label, result.reason and result.reason.code) == (label, code)
    assert result.settle == settle + ["C."] * (label != "verified")
    assert (result.certificate, result.claim) == (
        (None, None) if label == "unverified" else ({}, "So.")
    )
    assert (result.warnings, result.verifier.name) == (HINTS["warnings"], "v")
    assert result.details == {"a": "run", "b": "candidate", "c": "verdict"}
    assert result.narration.text


@pytest.mark.parametrize(
    ("candidate", "verdict", "code", "remedy"),
    [
        (Candidate(1), Solved("So."), "no_certificate", "Have a verifier check"),
        (Candidate(1, reason=OWN), Solved("So."), "own", "Have a verifier check"),
        (Candidate(1, {}), None, "no_verifier", "Give this domain a verifier"),
        (Candidate(1, {}), Rejected("no"), "rejected", "Mend what the verifier names"),
        (Candidate(1, {}), CouldNotRun("no"), "verifier_could_not_run", "Remove what stopped"),
    ],
)
def test_what_is_unverified_says_why_and_what_would_settle_it(candidate, verdict, code, remedy):
    result = concluded(candidate, verdict)
    assert (result.label, result.reason.code) == ("unverified", code)
    assert result.settle[0].startswith(remedy)
    assert bool(result.verifier) == (code in ("rejected", "verifier_could_not_run"))


def test_a_spent_budget_is_named_with_what_was_turned_down():
    spent = "the node budget ran out, and nothing was proved"
    assert solve(Counting(), 99, verifier=count_up, max_nodes=3).reason.message == spent
    reason = solve(Liar({3}), 99, verifier=count_up, max_nodes=5).reason
    assert reason.message == f"{spent}; the verifier turned down 1 (last: It makes 3.)"


def test_an_interrupt_is_the_reason_whatever_the_domain_says():
    def read_answer(run, text):
        run.meter.interrupt()
        return Candidate(1, reason=OWN)

    result = check(Domain(name="d", problem=int, adapter=None, judge=read_answer), 1, "")
    assert result.reason.code == "interrupted"


@pytest.mark.parametrize("chosen", [None, "beam:1"])
def test_check_searches_by_the_strategy_given_within_the_domains_share(chosen):
    async def read_answer(run, text):
        await run.explore(Endless(), 0, "dfs@10%")
        return Candidate(1)

    domain = Domain(name="d", problem=int, adapter=None, judge=read_answer)
    search = check(domain, 1, "", strategy=chosen, max_nodes=100).search
    assert (search.strategy, search.nodes) == (chosen or "dfs@10%", 10)
    assert search.stopped_by == "nodes"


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


def test_a_plain_problem_is_read_into_the_verifiers_model():
    class Goal(Problem):
        goal: int

    class Given(Counting):
        def state(self, given):
            return 1, given["goal"]

    verifier = Verifier("v", Goal, lambda given, *rest: count_up(given.goal, *rest))
    assert solve(Given(), {"goal": 2}, verifier=verifier).outcome == "solved"


def test_an_option_is_never_dropped_for_a_problem_given_as_an_object():
    assert solve("arithmetic", {"numbers": [1, 2]}, target=3).outcome == "solved"
    week = {
        "window": {"from": "2027-01-04T00:00:00Z", "to": "2027-01-09T00:00:00Z"},
        "people": {"berlin": {"zone": "Europe/Berlin", "hours": "Thu 09:00-17:00"}},
        "meetings": [{"name": "review", "duration": "1h", "attendees": ["berlin"]}],
    }
    assert solve("schedule", week, to="2027-01-06T00:00:00Z").outcome == "no_solution"
    assert solve("schedule", Schedule.model_validate(week), options=2).answer["alternatives"]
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
