"""Each fault is planted in a sound domain, and must be named with its cause."""

import itertools
import random

import pytest

from kit.packages import expose
from reason_tree import check_adapter
from reason_tree.conformance import examine
from reason_tree.contract import (
    Candidate,
    Check,
    Domain,
    NoSolution,
    Refuted,
    Rejected,
    Solved,
    Status,
    Stop,
)
from reason_tree.kit import write_package


class Sums:
    """Reach 7 in steps of 1, 2 and 3."""

    def state(self, goal):
        return {"steps": []}

    def actions(self, state):
        return [1, 2, 3]

    def transition(self, state, action):
        return {"steps": [*state["steps"], action]}

    def check(self, state):
        total = sum(state["steps"])
        return Check(Status.OPEN if total < 7 else Status.PASS if total == 7 else Status.FAIL)

    def stop(self, state, check):
        return Stop.usual(check)

    def key(self, state):
        return sum(state["steps"])


def verify(goal, answer, certificate):
    if certificate != {} or answer is None or not set(answer["actions"]) <= set("123"):
        return Rejected("malformed")
    total = sum(map(int, answer["actions"]))
    return Solved(f"They make {goal}.") if total == goal else Refuted(f"They make {total}.")


def shallow_copy(self, state, action):
    copy = dict(state)
    copy["steps"].append(action)
    return copy


def note_in_state(self, state):
    state["listed"] = True
    return [1, 2, 3]


chance, ticks = random.Random(1), itertools.count()

ADAPTER_FAULTS = [
    ({"transition": shallow_copy}, "mutation", "`transition` changes the state"),
    ({"actions": note_in_state}, "mutation", "`actions` must only read"),
    ({"key": lambda self, s: len(s["steps"])}, "key", "leaves out part of the state"),
    # The merged states are judged alike and have the same actions; only their sequels differ.
    ({"key": lambda self, s: max(sum(s["steps"]), 1)}, "key", "leaves out part of the state"),
    ({"key": lambda self, s: s["steps"]}, "key", "hashable"),
    ({"key": lambda self, s: id(s)}, "key", "identity"),
    ({"actions": lambda self, s: chance.sample([1, 2, 3], 3)}, "order", "shuffles"),
    ({"actions": lambda self, s: {1, 2, 3}}, "order", "sort the set"),
    ({"actions": lambda self, s, once=iter([1, 2, 3]): once}, "order", "one iterator twice"),  # noqa: B008
    ({"check": lambda self, s: Check(score=next(ticks))}, "determinism", "earlier call changed"),
    ({"check": lambda self, s: Check(score=float("nan"))}, "functions", "can be ordered"),
    ({"stop": lambda self, s, check: True}, "functions", "must return a Stop"),
    ({"actions": lambda self, s: [object()]}, "functions", "`describe"),
    ({"transition": lambda self, s, action: s["step"]}, "functions", "test_conform.py"),
]


def test_a_sound_domain_conforms():
    report = examine(Sums, [7], verify)
    assert report.failures == []
    assert report.states > 50 and report.spoiled > 3


@pytest.mark.parametrize(("fault", "rule", "cause"), ADAPTER_FAULTS)
def test_a_faulty_adapter(fault, rule, cause):
    (failure,) = examine(type("Faulty", (Sums,), fault), [7], verify).failures
    assert failure.rule == rule
    assert cause in failure.cause


def only_the_shape(goal, answer, certificate):
    return Solved(f"{answer['actions']} is right.")


def takes_its_word(goal, answer, certificate):
    return NoSolution("None was found.") if answer is None else verify(goal, answer, certificate)


VERIFIER_FAULTS = [
    (lambda *anything: Solved("Fine."), "accepts anything"),
    (only_the_shape, "accepts anything"),
    (takes_its_word, "takes the search's word"),
    (lambda goal, answer, certificate: verify(100, answer, certificate), "disagree on a rule"),
]


@pytest.mark.parametrize(("verifier", "cause"), VERIFIER_FAULTS)
def test_a_faulty_verifier(verifier, cause):
    (failure,) = examine(Sums, [7], verifier).failures
    assert failure.rule == "verifier"
    assert cause in failure.cause


def test_fields_that_the_verifier_overlooks():
    def conclude(run, finding):
        actions = [str(action) for action in finding.best.actions]
        return Candidate({"actions": actions, "fewest": True}, {"total": 7})

    def overlook(goal, answer, certificate):
        return verify(goal, answer, {})

    domain = Domain(name="sums", problem=int, adapter=lambda run: Sums(), conclude=conclude)
    assert [failure.found for failure in examine(domain, [7], overlook).failures] == [
        "it made the same claim with answer.fewest spoiled.",
        "it made the same claim with certificate.total spoiled.",
    ]


def test_the_pytest_helper_says_where_and_why():
    with pytest.raises(AssertionError, match=r"mutation: at the start, 1 .*\n +Likely cause"):
        check_adapter(type("Faulty", (Sums,), {"transition": shallow_copy}), [7])


def test_a_missing_verifier_is_no_failure_but_is_reported():
    assert "no result can be verified" in str(examine(Sums, [7]))


@pytest.mark.parametrize(
    ("file", "sound", "faulty", "rule"),
    [
        ("adapter.py", "", "", None),
        # Within one process this order never changes.
        (
            "adapter.py",
            "in self._steps(state).items()",
            "in set(self._steps(state).items())",
            "order",
        ),
        ("domain.py", "return [Table(", "return [(", "picture"),
    ],
)
def test_the_command(cli, tmp_path, file, sound, faulty, rule):
    folder = tmp_path / "jugs"
    write_package("jugs", folder)
    source = folder / "src/jugs_domain" / file
    source.write_text(source.read_text().replace(sound, faulty))
    env = expose(folder, folder / "src", tmp_path / "site")
    done = cli("conform", "jugs", folder / "examples/problem.yaml", "--json", env=env)
    assert [failure["rule"] for failure in done.json["failures"]] == ([rule] if rule else [])
    assert (done.returncode, done.json["problems"]) == (1 if rule else 0, 1)
