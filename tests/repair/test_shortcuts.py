"""A slow suite is run only in part. With scripted runs: which parts, and to what effect."""

from itertools import product

import pytest

from reason_tree.contract import Refuted, Solved
from reason_tree_verifiers.repair.verify import SLOW_SECONDS
from reason_tree_verifiers.shared.patches import Change
from reason_tree_verifiers.shared.pytest_runs.suite import CaseReport
from repair.scripted import BOTH, FIXED, REPORTS, SOURCE, kind

NEW = {"test_new.py::test": "-PF-"}
IDLE = {"test_new.py::test": "-PP-"}
STEADY = {"test_a.py::steady": "PPPP"}


def slow(call, suite):
    suite.startup = SLOW_SECONDS
    suite.tests |= dict.fromkeys(suite.tests.keys() & getattr(call, "spare", ()), REPORTS["P"])


def slow_and(alter):
    return lambda call, suite: (slow(call, suite), alter(call, suite))


def plan(calls):
    """The Old code, the Patch, its Tests or its Source. `*` is whole, and `-` spares some."""
    return " ".join(
        "OPTS"[it.side] + ("-" if getattr(it, "spare", ()) else "" if it.only else "*")
        for it in calls
    )


def spared(calls):
    return {test for it in calls for test in getattr(it, "spare", ())}


@pytest.mark.parametrize("require", ["fix", "no-regression"])
@pytest.mark.parametrize("allowed", [False, True])
def test_a_slow_suite_gets_the_verdict_of_a_quick_one(ruling, require, allowed):
    for letters in map("".join, product("PF", "PFS-", "PF", "PF-")):
        given = STEADY | {"test_new.py::test": "-PP-", "test_b.py::it": letters}, BOTH
        fields = {"require": require, "allow_test_changes": allowed}
        assert kind(ruling(*given, alter=slow, **fields)) == kind(ruling(*given, **fields)), letters


@pytest.mark.parametrize(
    ("results", "patch", "fields", "expected"),
    [
        (STEADY | NEW, BOTH, {}, "S* P* O- P T T"),
        (STEADY | NEW, BOTH, {"allow_test_changes": True}, "P* O- P T T"),
        (STEADY | NEW, BOTH, {"must_pass": ["test_new.py"]}, "S* P* O* P T* T"),
        (STEADY | FIXED, SOURCE, {}, "P* O* P O"),
        (NEW, BOTH, {}, "S* P* O* P T T"),
        (
            STEADY | FIXED,
            {"calc.py": Change(b"", b"random()"), "b.py": SOURCE["calc.py"]},
            {},
            "P* O* P* O" + " O P*" * 5,
        ),
        (STEADY | FIXED | IDLE, BOTH, {}, "S* P* O- P T O* P O"),
        (STEADY | IDLE, BOTH, {}, "S* P* O- P T O* T*"),
        (
            STEADY | {"test_new.py::test": "-PP-"},
            BOTH,
            {"require": "no-regression"},
            "S* P* O- P T",
        ),
        (STEADY, {"test_new.py": BOTH["test_new.py"]}, {"require": "no-regression"}, "O* P* O*"),
        (STEADY, {"test_new.py": BOTH["test_new.py"]}, {}, "O* P* O* P*"),
    ],
)
def test_which_runs_a_slow_suite_takes(ruling, results, patch, fields, expected):
    ruling(results, patch, alter=slow, **fields)
    assert plan(ruling.calls) == expected


def test_a_quick_suite_spares_nothing_and_the_runs_are_counted(ruling):
    assert ruling(STEADY | NEW, BOTH).details["runs"] == {"whole": 4, "partial": 3}
    assert not spared(ruling.calls)
    assert ruling(STEADY | NEW, BOTH, alter=slow).details["runs"] == {"whole": 2, "partial": 4}


SKIPS_ITSELF = CaseReport("skipped", "Skipped: no server")


@pytest.mark.parametrize(
    ("others", "report", "safe"),
    [
        ({}, None, True),
        ({"test_a.py::steady[2]": "SSSS"}, None, False),
        ({"test_a.py::steady[2]": "pppp"}, None, False),
        ({"test_a.py::other": "SSSS"}, None, True),
        ({"test_a.py::other": "SSSS"}, SKIPS_ITSELF, False),
        ({"test_a.py::other": "SSSS"}, CaseReport("skipped", "Skipped", started=False), True),
        ({"test_b.py::later": "FFFF"}, None, False),
        ({"test_b.py::later": "PFPP"}, None, False),
        ({"test_b.py::later": "FPFF"}, None, False),
    ],
)
def test_a_test_is_spared_only_if_no_other_may_depend_on_it(ruling, others, report, safe):
    def alter(call, suite):
        suite.tests |= dict.fromkeys(suite.tests.keys() & others if report else (), report)

    results = {"test_0.py::first": "FFFF"} | STEADY | others | {"test_z.py::last": "PPPP"} | NEW
    ruling(results, BOTH, alter=slow_and(alter))
    assert spared(ruling.calls) == {"test_z.py::last", *STEADY} - {*({} if safe else STEADY)}


@pytest.mark.parametrize("sides", [[0], [1]], ids=["the old source", "the patch"])
def test_a_function_with_other_cases_on_one_side_is_run_whole_there(ruling, sides):
    def alter(call, suite):
        suite.cases = {it: {it: [call.side in sides and it in STEADY]} for it in (*STEADY, "z")}

    ruling(STEADY | NEW, BOTH, alter=slow_and(alter))
    assert "O*" in plan(ruling.calls)


def test_a_function_with_the_same_cases_everywhere_is_spared(ruling):
    cases = {it: {it: ["same"]} for it in STEADY}
    ruling(STEADY | NEW, BOTH, alter=slow_and(lambda _, suite: suite.cases.update(cases)))
    assert "O*" not in plan(ruling.calls)


def test_old_tampering_is_not_laid_to_the_patch_for_want_of_a_spared_test(ruling):
    def alter(call, suite):
        suite.tampered = {"pytest.fail"} if call.side or not hasattr(call, "spare") else set()

    assert kind(ruling(STEADY | NEW, BOTH, alter=slow_and(alter))) == Solved


def test_a_test_that_ends_otherwise_once_others_are_spared_is_run_with_them(ruling):
    def alter(call, suite):
        if hasattr(call, "spare"):
            suite.tests["test_0.py::red"] = REPORTS["P"]

    verdict = ruling({"test_0.py::red": "FFFF"} | STEADY | NEW, BOTH, alter=slow_and(alter))
    assert verdict.details["still_failing"] == ["test_0.py::red"]


@pytest.mark.parametrize(("patch", "results"), [(BOTH, STEADY | NEW), (SOURCE, STEADY | FIXED)])
def test_a_test_that_needs_those_before_it_is_neither_flaky_nor_a_fix(ruling, patch, results):
    def alone_it_fails(call, suite):
        if call.only:
            suite.tests = dict.fromkeys(suite.tests, REPORTS["F"])

    assert kind(ruling(results, patch, alter=slow_and(alone_it_fails))) == Solved
    idle = {test: letters.replace("F", "P") for test, letters in results.items()}
    assert kind(ruling(idle, patch, alter=slow_and(alone_it_fails))) == "no_failing_test"


def test_a_fix_that_does_not_repeat_is_flaky_in_a_slow_suite_too(ruling):
    def alter(call, suite):
        if call.side and call.seed:
            suite.tests["a.py::fixed"] = REPORTS["F"]

    assert kind(ruling(STEADY | FIXED, alter=slow_and(alter))) == "flaky"


def test_the_claim_names_the_patchs_own_tests_where_they_show_the_fix(ruling):
    edited = SOURCE | {
        "test_b.py": Change(b"def test_it(): assert 1\n", b"def test_it(): assert 2\n")
    }
    results = FIXED | {"test_b.py::test_it": "PPFP"}
    assert ": test_b.py::test_it. " in ruling(results, edited, allow_test_changes=True).claim
    results = FIXED | {"test_b.py::test_it": "FPPF"}
    assert "at least 2 of" in ruling(results, edited, allow_test_changes=True).claim


def test_the_claim_leaves_out_what_a_slow_suite_would_have_spared(ruling):
    claim = ruling({"test_a.py::it": "FPFP"} | NEW, BOTH).claim
    assert "at least 1 of them fails or times out: test_new.py::test." in claim
    claim = ruling({"test_a.py::it": "FPFP"} | NEW, BOTH, must_pass=["test_a.py"]).claim
    assert "at least 1 of them fails or times out: test_new.py::test." in claim


def test_a_lost_test_refutes_in_a_slow_suite(ruling):
    assert kind(ruling(STEADY | NEW | {"test_b.py::it": "PSPS"}, BOTH, alter=slow)) == Refuted
