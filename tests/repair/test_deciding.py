"""What follows from runs of the tests, with the runs scripted so that every case is quick."""

import anyio
import pytest

from reason_tree.contract import Refuted, Solved
from reason_tree_verifiers.shared.patches import Change
from reason_tree_verifiers.shared.pytest_runs.suite import (
    CaseReport,
    Suite,
    is_under,
)
from reason_tree_verifiers.shared.sandbox import Undecided
from repair.scripted import BOTH, FIXED, REPORTS, SOURCE, Runs, kind


def standing(verdict):
    """What the verdict says of the test `b.py::it`, or of its file."""
    if isinstance(verdict, Undecided):
        return verdict.message.rpartition(" (")[2].rstrip(")")
    if isinstance(verdict, Refuted):
        return verdict.claim.partition(": b.py")[2].partition(" ")[2].partition(".")[0]
    lists = ("fixed", "added", "still_failing", "skipped", "test_changes")
    named = [key for key in lists if any(it.startswith("b.py") for it in verdict.details[key])]
    return " ".join([str(verdict.details["passing"]), *named])


@pytest.mark.parametrize(
    ("letters", "expected"),
    [
        ("PP", "2"),
        ("FP", "2 fixed"),
        ("HP", "2 fixed"),
        ("BP", "2 fixed"),
        ("Bp", "2 fixed"),
        ("SP", "2"),
        ("KP", "2"),
        ("pP", "2"),
        ("pp", "2"),
        ("-P", "2 added"),
        ("-p", "2 added"),
        ("-S", "1 added skipped"),
        ("SS", "1 skipped"),
        ("S-", "1 skipped"),
        ("FF", "1 still_failing"),
        ("BB", "1 still_failing"),
        ("BF", "1 still_failing"),
        ("BS", "1 still_failing"),
        ("B-", "1 still_failing"),
        ("FS", "1 still_failing"),
        ("Fp", "1 still_failing"),
        ("PF", "passed before and fails"),
        ("PB", "passed before and fails"),
        ("PS", "passed before and is skipped"),
        ("P-", "passed before and no longer runs"),
        ("Pp", "passed before and skips subtests"),
        ("-F", "is new and fails"),
        ("-B", "is new and fails"),
        ("SF", "was skipped or expected to fail, and now fails"),
    ],
)
def test_a_patch_to_the_source(ruling, letters, expected):
    assert standing(ruling(FIXED | {"b.py::it": letters})) == expected


ONLY_WITH = "passes only with what the patch adds to the tests"


@pytest.mark.parametrize(
    ("letters", "expected", "allowed"),
    [
        ("-PF-", "2 fixed added", None),
        ("-PB-", "2 fixed added", None),
        ("-PP-", "2 added", None),
        ("BPB-", "2 fixed added", "2 fixed"),
        ("-FF-", "is new and fails", None),
        ("-SF-", "is new and is skipped", None),
        ("-SS-", "1 added skipped", None),
        ("PPBP", "2", None),
        ("PPFP", "2 fixed", None),
        ("SPFS", "2 fixed", None),
        ("SSFS", "1 skipped", None),
        ("PFPP", "passed before and fails", None),
        ("FFFP", "1 still_failing", None),
        ("PSBS", "passed before and is skipped", None),
        ("FPPF", ONLY_WITH, "2 fixed"),
        ("PPPF", ONLY_WITH, "2"),
        ("PPPS", ONLY_WITH, "2"),
        ("BPBK", "2 fixed", None),
        ("P-BP", "no longer runs", "1 test_changes"),
        ("PSSS", "no longer runs", "1 test_changes"),
        ("F--F", "no longer runs", "1 test_changes"),
    ],
)
def test_a_patch_that_brings_tests(ruling, letters, expected, allowed):
    tests = FIXED | {"b.py::it": letters}
    assert standing(ruling(tests, BOTH)) == expected
    assert standing(ruling(tests, BOTH, allow_test_changes=True)) == (allowed or expected)


def test_a_skipped_test_in_a_file_that_was_broken(ruling):
    assert ruling({"b.py::it": "BS", "b.py::other": "BP"}).details["skipped"] == ["b.py::it"]
    assert ruling({"b.py::it": "BF", "b.py::other": "BP"}).details["still_failing"] == ["b.py::it"]
    assert standing(ruling({"b.py::it": "PS", "b.py::other": "FP"})).endswith("is skipped")


@pytest.mark.parametrize(
    ("letters", "examples", "expected"),
    [
        ("PP", [1, 2, 3], "2"),
        ("FP", [1], "edited"),
        ("PF", [1], "passed before and fails"),
        ("P-", None, "edited"),
        ("PS", [1, 2], "passed before and is skipped"),
    ],
)
def test_doctests(ruling, letters, examples, expected):
    def alter(call, suite):
        if shown := examples if call.side else [1, 2]:
            suite.doctests["b.py::it"] = shown

    tests = FIXED | {"b.py::it": letters}
    assert standing(ruling(tests, alter=alter)) == expected
    if expected == "edited":
        assert isinstance(ruling(tests, alter=alter, allow_test_changes=True), Solved)


END = " That shows that these tests pass, not that the code is correct."


def test_the_claim_for_one_test(ruling):
    one = ruling(FIXED)
    assert (one.text, one.warnings) == ("a patch to calc.py", [])
    assert one.claim == (
        "This 1 test passes with the patch, on fresh copies. Without it, 1 of "
        f"them fails or times out: a.py::fixed. None that passed before is lost.{END}"
    )


def test_the_claim_lists_allowed_changes(ruling):
    tests = FIXED | {"a.py::too": "FPFP", "test_b.py::test": "P--P", "test_b.py::row": "P--P"}
    patch = SOURCE | {"test_b.py": Change(b"def test(): pass\n", b"")}
    assert ruling(tests, patch, allow_test_changes=True, must_pass=["a.py"]).claim == (
        "These 2 tests pass with the patch, on fresh copies. On the old source, at least 2 "
        "of them fail or time out: a.py::fixed, a.py::too. None that passed before now fails, and "
        "nothing in a.py fails. Changes to the tests were allowed: test_b.py::test (deleted), "
        f"test_b.py::row (no longer runs).{END}"
    )


def test_the_claim_names_the_suite(ruling):
    assert f"is lost. The suite is `pytest a.py`.{END}" in ruling(FIXED, tests=["a.py"]).claim
    claim = ruling(FIXED, alter=lambda call, suite: setattr(suite, "deselected", 2)).claim
    assert "The suite is `pytest`, which deselects 2 tests." in claim


def test_a_patch_that_fixes_nothing_is_refuted(ruling):
    verdict = ruling({"a.py::it": "FF", "a.py::fine": "PP"})
    assert verdict.claim == "The patch turns no failing test green: a.py::it still fails."
    assert verdict.details["refuted_by"] == {"a.py::it": "still fails"}


def test_a_target_that_still_fails_refutes_with_its_error(ruling):
    verdict = ruling(FIXED | {"a.py::it": "FO"}, targets="every failing test")
    assert verdict.claim == "The patch is refuted: a.py::it still fails."
    assert verdict.details["refuted_by"] == {"a.py::it": REPORTS["O"].note}


@pytest.mark.parametrize("named", [[], ["a.py"]])
def test_a_lost_test_refutes_even_if_nothing_failed_before(ruling, named):
    assert ruling({"a.py::it": "PS"}, must_pass=named).claim.startswith("The patch is refuted")


def test_red_and_skipped_tests_each_get_a_warning(ruling):
    assert len(ruling(FIXED | {"b.py::one": "FF", "b.py::two": "SS"}).warnings) == 2


@pytest.mark.parametrize(
    ("letters", "name", "expected"),
    [
        ("FF", "b.py::it", Refuted),
        ("BB", "b.py::it[1]", Refuted),
        ("FF", "a.py", Solved),
        ("FP", "b.py::it[1]", "unknown_test"),
        ("FP", "b.py::i", "unknown_test"),
        ("PP", "b.py::it", "no_failing_test"),
        ("SS", "b.py::it", "no_failing_test"),
    ],
)
def test_named_targets(ruling, letters, name, expected):
    verdict = ruling(FIXED | {"b.py::it": letters}, must_pass=[name])
    assert getattr(verdict, "code", type(verdict)) == expected


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        ([], "no_tests"),
        (["SS"], "no_tests"),
        (["PP"], "no_failing_test"),
        (["MM"], "missing_dependency"),
        (["MM", "FF"], Refuted),
        (["FM"], "missing_dependency"),
        (["PM"], Refuted),
        (["FO"], Refuted),
        (["MM", "FP"], Solved),
    ],
)
def test_suites_that_can_show_nothing(ruling, results, expected):
    verdict = ruling({f"a.py::{number}": letters for number, letters in enumerate(results)})
    assert getattr(verdict, "code", type(verdict)) == expected


def test_source_limits_the_source_and_not_added_tests(ruling):
    assert ruling(FIXED, source=["lib"]).code == "outside_source"
    assert isinstance(ruling(FIXED, BOTH, source=["lib", "calc.py"]), Solved)


CONFIGURED = SOURCE | {"conftest.py": Change(None, b"")}


def test_a_changed_configuration_is_refused_before_any_run(ruling):
    assert (ruling(FIXED, CONFIGURED).code, ruling.calls) == ("test_changes", [])


def test_allowed_changes_need_no_run_of_the_source_alone(ruling):
    ruling(FIXED, CONFIGURED, allow_test_changes=True)
    assert 3 not in {call.side for call in ruling.calls}


@pytest.mark.parametrize("reader", ["test_it.py", "checks.py", "calc.py"])
def test_data_that_a_test_reads_belongs_to_the_tests(ruling, reader):
    def alter(call, suite):
        suite.test_files, suite.readers = {"checks.py"}, {"sum.txt": ["lib.py", reader]}

    verdict = ruling(FIXED, {"sum.txt": Change(b"5", b"6")}, alter=alter)
    assert getattr(verdict, "code", None) == (None if reader == "calc.py" else "test_changes")
    assert len(ruling.calls) == (4 if reader == "calc.py" else 1)


@pytest.mark.parametrize(("sides", "code"), [([1], "tampering"), ([0, 1], None)])
def test_only_new_tampering_counts(ruling, sides, code):
    def alter(call, suite):
        suite.tampered = {"pytest.fail"} if call.side in sides else set()

    assert getattr(ruling(FIXED, alter=alter), "code", None) == code


def plan(calls):
    """Each run's side and seed, and a star if it was of the whole suite."""
    return " ".join(f"{'OP'[call.side]}{call.seed}{'' if call.only else '*'}" for call in calls)


TWO_FILES = FIXED | {"b.py::it": "PPPP"}
USUAL = "P0* O0* P1* O1"


def rounds(before, after):
    return "".join(f" O{seed}{before} P{seed}{after}" for seed in range(2, 7))


def test_if_no_result_changes_the_old_source_runs_once(ruling):
    ruling({"a.py::it": "PP"})
    assert plan(ruling.calls) == "P0* O0* P1*"


def test_files_whose_results_change_run_again_and_are_watched(ruling):
    assert isinstance(ruling(TWO_FILES, base="a" * 40), Solved)
    assert plan(ruling.calls) == USUAL
    assert (ruling.calls[-1].watch, ruling.calls[-1].known_to_hang) == (["a.py::fixed"], False)


def test_a_repeat_knows_that_the_bug_hangs(ruling):
    ruling(TWO_FILES | {"a.py::slow": "HP"})
    assert ruling.calls[-1].known_to_hang


def test_targets_that_use_chance_run_five_more_times(ruling):
    ruling(TWO_FILES, alter=lambda call, suite: setattr(suite, "chance", True))
    assert plan(ruling.calls) == USUAL + rounds("", "")


@pytest.mark.parametrize(
    ("line", "lucky"),
    [
        (b"random.random()", True),
        (b"list(set(x))", True),
        (b"[*{a for a in x}]", True),
        (b"{1: 2, 3: 4}  # This time.", False),
    ],
)
def test_luck_in_the_source_reruns_the_whole_suite(ruling, line, lucky):
    ruling(TWO_FILES, {"calc.py": Change(b"import time\n", b"import time\n" + line)})
    assert plan(ruling.calls) == USUAL + rounds("", "*") * lucky


def test_luck_in_a_new_or_deleted_file(ruling):
    ruling(TWO_FILES, {"calc.py": Change(b"import random", None)})
    assert plan(ruling.calls) == USUAL
    ruling(TWO_FILES, SOURCE | {"test_new.py": Change(None, b"import random")})
    assert [bool(call.only) for call in ruling.calls if call.seed == 6] == [True] * 3


@pytest.mark.parametrize("side", [0, 1])
def test_a_test_that_depends_on_the_files_before_it(ruling, side):
    def alter(call, suite):
        suite.chance = bool(side)
        if call.only and call.side == side:
            suite.tests["a.py::fixed"] = REPORTS["PF"[side]]

    assert isinstance(ruling(TWO_FILES, alter=alter), Solved)
    later = " O1*" + rounds("*", "*") if side == 0 else rounds("", "*").replace("P2*", "P2 P2*")
    assert plan(ruling.calls) == USUAL + later


@pytest.mark.parametrize("seed", [1, 2, 6])
@pytest.mark.parametrize("side", [0, 1])
def test_any_run_that_differs_is_flaky(ruling, side, seed):
    def alter(call, suite):
        suite.chance = True
        if (call.side, call.seed) == (side, seed):
            suite.tests["a.py::fixed"] = REPORTS["S"]

    verdict = ruling(FIXED, alter=alter)
    assert verdict.code == "flaky" and f" {['without', 'with'][side]} the" in verdict.message
    assert ruling.calls[-1].seed == seed


def test_a_case_whose_id_changes_in_every_run_is_named_by_its_position(ruling):
    def alter(call, suite):
        token = str(len(ruling.calls))
        suite.cases["b.py::it"] = {f"b.py::it[{token}]": [token]}
        suite.tests[f"b.py::it[{token}]"] = REPORTS["FP"[call.side]]

    assert ruling({}, alter=alter).details["fixed"] == ["b.py::it[#1]"]


def test_an_id_that_changes_only_now_and_then_is_not_a_lost_test(ruling):
    def alter(call, suite):
        minute = str(int(len(ruling.calls) not in (0, 2)))
        suite.cases["b.py::it"] = {f"b.py::it[{minute}]": [minute]}
        suite.tests[f"b.py::it[{minute}]"] = REPORTS["P"]

    assert isinstance(ruling(FIXED, alter=alter), Solved)


@pytest.mark.parametrize(("bubblewrap", "begun"), [(None, [1, 0]), ("bwrap", [1, 0, 1])])
def test_runs_overlap_only_in_isolation_and_an_error_comes_out_bare(
    ruling, monkeypatch, bubblewrap, begun
):
    real, sides = Runs.run, []

    async def run(self, changes, *given, **named):
        self.sandbox.bubblewrap = bubblewrap
        sides.append(len(changes))
        await anyio.sleep(0)
        if not changes:
            raise Undecided("aborted", "")
        return await real(self, changes, *given, **named)

    monkeypatch.setattr(Runs, "run", run)
    assert (ruling(FIXED).code, sides) == ("aborted", begun)


def test_what_lies_under_what():
    assert all(is_under("a/b.py::C::t[1]", it) for it in (".", "a", "a/b.py", "a/b.py::C::t"))
    assert not any(is_under("ab/c", it) for it in ("a", "cd", "ab/c/d"))


@pytest.mark.parametrize(
    ("results", "words"),
    [
        (FIXED | {"b.py::it": "FS"}, "b.py::it failed before and is skipped"),
        ({"b.py::it": "BF", "b.py::other": "BP"}, "b.py::it still fails"),
    ],
)
def test_the_claim_says_how_a_target_was_missed(ruling, results, words):
    assert words in ruling(results, targets="every failing test").claim


def test_a_broken_file_stands_only_for_its_own_tests(ruling):
    assert ruling(FIXED | {"b.py::it": "BB"}, must_pass=["c.py"]).code == "unknown_test"
    assert Suite(broken={"b.py": REPORTS["F"]})["a.py::it"].outcome == "absent"


def test_added_tests_do_not_run_until_the_source_has_shown_what_is_a_test(ruling):
    ruling(FIXED | {"b.py::it": "PPPP"}, BOTH)
    assert ruling.calls[0].side == 3


@pytest.mark.parametrize(("it", "other"), [("-F", "PP"), ("KF", "KP")])
def test_a_test_that_begins_to_fail_is_not_excused_by_one_that_passes(ruling, it, other):
    verdict = ruling(FIXED | {"b.py::it": it, "b.py::other": other})
    assert isinstance(verdict, Refuted)


def test_luck_in_the_source_may_break_a_test_that_never_moved(ruling):
    def unlucky(call, suite):
        if (call.side, call.seed) == (1, 4):
            suite.tests["b.py::it"] = REPORTS["F"]

    patch = {"calc.py": Change(b"x = 1\n", b"x = random()\n")}
    assert ruling(FIXED | {"b.py::it": "PP"}, patch, alter=unlucky).code == "flaky"


@pytest.mark.parametrize(
    ("letters", "unnamed", "named"),
    [
        ("FF", Refuted, Refuted),
        ("BB", Refuted, Refuted),
        ("UU", "unrelated_failure", Refuted),
        ("EE", "cannot_run", "cannot_run"),
        ("BE", "cannot_run", "cannot_run"),
        ("NN", "cannot_run", "cannot_run"),
        ("VV", "cannot_run", "cannot_run"),
        ("-E", "cannot_run", "cannot_run"),
        ("-U", Refuted, Refuted),
        ("PE", Refuted, Refuted),
        ("PV", Refuted, Refuted),
        ("PN", "cannot_run", "cannot_run"),
    ],
)
def test_a_refutation_needs_evidence_against_the_patch(
    ruling, monkeypatch, letters, unnamed, named
):
    monkeypatch.delenv("MODE", raising=False)
    tests = {"a.py::fine": "PP", "b.py::it": letters}
    assert kind(ruling(tests)) == unnamed
    assert kind(ruling(tests, must_pass=["b.py::it"])) == named


def test_only_the_red_tests_that_run_changed_code_are_blamed(ruling):
    verdict = ruling({"a.py::near": "FF", "a.py::far": "UU", "a.py::stuck": "EE"})
    assert list(verdict.details["refuted_by"]) == ["a.py::near"]


def test_a_new_test_that_cannot_run_is_not_outweighed_by_a_fix(ruling):
    assert kind(ruling(FIXED | {"b.py::it": "-E"})) == "cannot_run"


def test_a_certificate_of_version_1_keeps_its_meaning(ruling):
    verdict = ruling({"a.py::it": "UU"}, attributed=None)
    assert verdict.claim == "The patch turns no failing test green: a.py::it still fails."


@pytest.mark.parametrize("letters", ["VV", "vv", "PV", "Pv", "-V"])
def test_a_test_that_lacks_the_users_variable_leaves_the_verdict_open(ruling, monkeypatch, letters):
    monkeypatch.setenv("MODE", "test")
    assert kind(ruling(FIXED | {"b.py::it": letters})) == "missing_variable"


def test_a_regression_refutes_beside_a_test_that_lacks_a_variable(ruling, monkeypatch):
    monkeypatch.setenv("MODE", "test")
    assert kind(ruling({"a.py::it": "PF", "b.py::it": "VV"})) == Refuted


def test_an_uncounted_test_comes_with_its_cause(ruling):
    (warning,) = ruling(FIXED | {"b.py::it": "NN"}).warnings
    assert "b.py::it (seems to need the network" in warning


@pytest.mark.parametrize(("name", "code"), [("requirements.txt", "still_failing"), ("a.md", None)])
def test_a_new_version_of_a_dependency_may_be_what_fails_on_both_sides(ruling, name, code):
    results, patch = {"a.py::it": "PPPP", "b.py::it": "FFFF"}, {name: Change(b"1\n", b"2\n")}
    assert getattr(ruling(results, patch, require="no-regression"), "code", None) == code


def test_a_module_that_the_patch_renames_is_no_missing_dependency(ruling):
    patch = SOURCE | {"pyproject.toml": Change(b"", b"#"), "numpy.py": Change(b"", None)}
    assert kind(ruling({"a.py::it": "PMPM"}, patch)) == Refuted


def test_a_dependency_that_the_patch_declares_is_not_a_regression(ruling):
    patch = SOURCE | {"requirements.txt": Change(b"", b"numpy\n")}
    assert kind(ruling({"a.py::it": "PMPM"}, patch)) == "missing_dependency"


@pytest.mark.parametrize(
    ("steady", "lucky", "expected"),
    [("FP", "FP", Solved), ("PP", "FP", "flaky"), ("FP", "PF", "flaky")],
)
def test_flakiness_that_the_patch_removes_needs_a_steady_target(ruling, steady, lucky, expected):
    def alter(call, suite):
        if not call.side and call.seed % 2:
            suite.tests["a.py::lucky"] = REPORTS[lucky[1]]

    verdict = ruling({"a.py::steady": steady, "a.py::lucky": lucky}, alter=alter)
    assert kind(verdict) == expected
    if expected is Solved:
        assert (verdict.details["fixed"], ruling.calls[-1].seed) == (["a.py::steady"], 6)


OLD = b"""\
RATE = 1


class Cart:
    def total(self):
        return 1


def mean():
    return 1
"""


@pytest.mark.parametrize(
    ("old", "new", "call", "reached"),
    [
        (b"():\n    return 1", b"():\n    return 2", ("calc.py", 9, []), True),
        (b"():\n    return 1", b"():\n    return 2", ("calc.py", 5, []), False),
        (b"():\n    return 1", b"():\n    return 2", ("other.py", 9, []), False),
        (
            b"():\n    return 1",
            b"():\n    'Text.'\n    return (1)  # One.",
            ("calc.py", 9, []),
            False,
        ),
        (b"        return 1", b"        return 2", ("calc.py", 5, []), True),
        (b"RATE = 1", b"RATE = 2", ("test_it.py", 1, ["RATE"]), True),
        (b"RATE = 1", b"RATE = 2", ("calc.py", 9, ["len"]), False),
        (b"def mean", b"def average", ("test_it.py", 1, ["mean"]), True),
        (b"RATE = 1\n", b"RATE = 1\nconfigure()", ("calc.py", 9, []), True),
        (b"RATE = 1", b"RATE = new syntax", ("calc.py", 9, []), True),
    ],
)
def test_what_counts_as_running_changed_code(ruling, old, new, call, reached):
    def alter(run, suite):
        suite.tests["a.py::it"] = CaseReport("failed", calls=[call])

    verdict = ruling({}, {"calc.py": Change(OLD, OLD.replace(old, new))}, alter=alter)
    assert kind(verdict) == (Refuted if reached else "unrelated_failure")


@pytest.mark.parametrize(
    ("notes", "expected"),
    [(["1 != 3", "2 != 3"], Refuted), (["<A at 0x7f01>", "<A at 0x7f02>"], "unrelated_failure")],
)
def test_a_red_test_whose_error_changes_was_reached(ruling, notes, expected):
    def alter(call, suite):
        suite.tests["a.py::it"] = CaseReport("failed", notes[call.side])

    assert kind(ruling({}, alter=alter)) == expected


@pytest.mark.parametrize(
    ("section", "letters", "expected"),
    [(b"scripts", "-F", "needs_build"), (b"scripts", "PF", Refuted), (b"urls", "-F", Refuted)],
)
def test_a_new_test_may_fail_for_an_entry_point_not_installed(ruling, section, letters, expected):
    patch = SOURCE | {"pyproject.toml": Change(b"", b"[project.%b]\ncalc = 'calc:main'" % section)}
    assert kind(ruling({"a.py::it": letters}, patch)) == expected
