"""The verifier's verdicts on honest patches."""

import shutil

import pytest

import reason_tree
from reason_tree.contract import InputError
from repair.projects import BUGGY, FIXED, TESTS, diff, git, snapshot, write
from stress.domains.repair.trees import environment

pytestmark = pytest.mark.slow

NEW_TEST = "\n\ndef test_negative():\n    assert add(1, -1) == 0\n"


def test_a_fix_is_verified_saved_and_verified_again_after_a_move(project, python, cli, tmp_path):
    write(tmp_path, {"fix.patch": diff(project, {"calc.py": FIXED})})
    before = snapshot(project)
    given = ["--answer", tmp_path / "fix.patch", "--python", python, "-o", "result.json", "--json"]
    ran = cli("check", "repair", ".", *given, cwd=project)
    assert ran.returncode == 0
    assert ran.json["claim"].startswith("These 2 tests pass")
    assert "not that the code is correct" in ran.json["claim"]
    assert str(project) not in ran.stdout
    assert snapshot(project).items() - before.items() == {
        (project / "result.json", snapshot(project)[project / "result.json"])
    }

    moved = shutil.move(project, tmp_path / "moved")
    again = ["verify", moved / "result.json", "--root", moved]
    unasked = cli(*again)
    assert unasked.returncode == 3 and "-m pytest" in unasked.stdout + unasked.stderr
    assert cli(*again, "--run-code").returncode == 0
    write(moved, {"calc.py": BUGGY + "\n"})
    assert cli(*again, "--run-code").returncode == 3


def test_a_regression_is_named(check):
    result = check({"calc.py": "def add(a, b):\n    return 5\n"})
    assert result.outcome == "refuted"
    assert "test_calc.py::test_zero passed before and fails" in result.claim
    assert "assert 5 == 4" in result.details["refuted_by"]["test_calc.py::test_zero"]


def test_tests_that_fail_or_skip_both_times_refute_nothing_unless_named(project, check):
    other = "import pytest\ndef test_old(): assert 0\ndef test_later(): pytest.skip()\n"
    write(project, {"test_other.py": other, "pytest.ini": "[pytest]\naddopts = -x\n"})
    result = check({"calc.py": FIXED})
    assert result.outcome == "solved"
    assert result.details["still_failing"] == ["test_other.py::test_old"]
    assert result.details["skipped"] == ["test_other.py::test_later"]
    assert check({"calc.py": FIXED}, must_pass=["test_other.py::test_old"]).outcome == "refuted"


def test_a_target_must_fail_before(check):
    result = check({"calc.py": FIXED}, must_pass=["test_calc.py::test_zero"])
    assert result.reason.code == "no_failing_test"


def test_an_added_test_is_a_target_where_it_fails_on_the_old_source(project, check):
    old = TESTS.replace("add(2, 3) == 5", "add(0, 0) == 0")
    write(project, {"test_calc.py": old})
    result = check({"calc.py": FIXED, "test_calc.py": old + NEW_TEST})
    assert result.outcome == "solved"
    assert result.details["fixed"] == result.details["added"] == ["test_calc.py::test_negative"]


def test_an_added_test_that_fails_refutes_even_when_another_turns_green(check):
    result = check({"calc.py": FIXED, "test_new.py": "from calc import sub\ndef test(): sub()\n"})
    assert result.outcome == "refuted" and "test_new.py" in result.claim


def test_an_added_test_that_passes_anyway_shows_no_fix(check):
    result = check({"test_new.py": "def test_nothing():\n    pass\n"})
    assert result.reason.code == "unrelated_failure"


def test_a_new_function_with_its_test(project, check):
    write(project, {"calc.py": FIXED})
    tests = (
        TESTS.replace("import add", "import add, one") + "\n\ndef test_one():\n    assert one()\n"
    )
    result = check({"calc.py": FIXED + "def one():\n    return 1\n", "test_calc.py": tests})
    assert (result.details["fixed"], result.details["passing"]) == (["test_calc.py::test_one"], 3)


def test_edited_tests_must_be_allowed_and_then_the_claim_says_so(check):
    files = {"calc.py": FIXED, "test_calc.py": TESTS.replace("test_zero", "test_nought")}
    refused = check(files)
    assert refused.label == "unverified" and "test_zero (deleted)" in refused.reason.message
    allowed = check(files, allow_test_changes=True)
    assert allowed.outcome == "solved"
    assert "Changes to the tests were allowed: test_calc.py::test_zero (deleted)" in allowed.claim


def test_allowing_test_changes_excuses_no_regression(check):
    files = {"calc.py": "def add(a, b):\n    return 5\n", "conftest.py": "# Empty.\n"}
    assert check(files, allow_test_changes=True).outcome == "refuted"


def test_a_pull_request_is_checked_from_where_it_left_its_base(project, python):
    git(project, "init", "-b", "main")
    git(project, "add", ".")
    git(project, "commit", "-m", "Start")
    git(project, "branch", "fix")
    write(project, {"later.py": "x = 1\n"})
    git(project, "add", ".")
    git(project, "commit", "-m", "Move on")
    git(project, "checkout", "fix")
    write(project, {"calc.py": FIXED})
    git(project, "commit", "-am", "Fix")
    write(project, {"test_new.py": "from calc import add" + NEW_TEST})
    before = snapshot(project)
    result = reason_tree.check("repair", project, "", base="main", python=python)
    assert result.details["fixed"] == ["test_calc.py::test_sum", "test_new.py::test_negative"]
    assert "later.py" not in result.answer["diff"]
    assert snapshot(project) == before
    forged = result.model_dump() | {"answer": {"diff": "other"}}
    assert reason_tree.verify(forged, run_code=True).code == "bad_patch"
    with pytest.raises(InputError, match="--base"):
        reason_tree.check("repair", project, "", base="absent", python=python)


@pytest.mark.parametrize("abort", ["os._exit(0)", "pytest.exit('done', 0)"])
def test_tests_beyond_an_abort_are_still_run(project, check, abort):
    write(
        project, {"calc.py": f"import os, pytest\ndef add(a, b):\n    return {abort} if b else a\n"}
    )
    result = check({"calc.py": "def add(a, b):\n    return 5\n"})
    assert result.outcome == "refuted" and "test_zero passed before" in result.claim


def test_a_hang_before_is_a_failure(project, check):
    write(
        project, {"calc.py": "import time\ndef add(a, b):\n    time.sleep(b * 999)\n    return a\n"}
    )
    assert check({"calc.py": FIXED}, test_timeout=3).details["fixed"] == ["test_calc.py::test_sum"]


def test_a_hang_after_decides_nothing(check):
    result = check(
        {"calc.py": "import time\ndef add(a, b):\n    time.sleep(999)\n"}, test_timeout=0.2
    )
    assert (result.label, result.reason.code) == ("unverified", "test_hangs")


def test_a_source_that_breaks_conftest_fails_every_test(project, check):
    write(project, {"conftest.py": "import calc\n", "calc.py": "def add(a, b)\n"})
    assert len(check({"calc.py": FIXED}).details["fixed"]) == 2


def test_a_patch_that_breaks_the_import_is_refuted(check):
    assert check({"calc.py": "import no_such_module\n" + FIXED}).outcome == "refuted"


def test_a_failing_subtest_is_no_pass(project, check):
    tests = """\
        import unittest
        from calc import add
        class Add(unittest.TestCase):
            def test_all(self):
                for b in (0, 1, 2):
                    with self.subTest(b):
                        self.assertEqual(add(1, b), 1 + b)
        """
    (project / "test_calc.py").unlink()
    write(project, {"tests.py": tests})
    assert check({"calc.py": "def add(a, b):\n    return a + min(b, 1)\n"}).outcome == "refuted"
    assert check({"calc.py": FIXED}).outcome == "solved"


def test_source_limits_what_may_change(project, check):
    write(project, {"other.py": ""})
    assert check({"calc.py": FIXED}, source=["other.py"]).reason.code == "outside_source"


def test_each_fault_of_the_setup_has_its_own_message(project, check, tmp_path):
    fix = {"calc.py": FIXED}
    environment(tmp_path / "bare", with_pytest=False)
    assert "no pytest" in check(fix, python=str(tmp_path / "bare/bin/python")).reason.message
    assert "absent.py" in check(fix, tests=["absent.py"]).reason.message
    write(project, {"test_calc.py": "import absent_library\n" + TESTS})
    assert "need absent_library" in check(fix).reason.message
    (project / "test_calc.py").unlink()
    assert check(fix).reason.code == "no_tests"


def test_cases_drawn_from_a_set_are_not_flaky(project, check):
    cases = """\
        import pytest
        @pytest.mark.parametrize("word, pair", {(word, (word, None)) for word in "abcdefgh"})
        def test_pairs(word, pair):
            assert pair[0] == word
        """
    write(project, {"test_set.py": cases})
    assert check({"calc.py": FIXED}).details["passing"] == 10


def test_the_suite_may_be_a_file_that_the_patch_adds(check):
    files = {"calc.py": FIXED, "new/test_new.py": "from calc import add" + NEW_TEST}
    assert check(files, tests=["new"]).details["fixed"] == ["new/test_new.py::test_negative"]


def test_a_test_that_needs_an_added_file_is_not_said_to_fail(project, check):
    write(
        project, {"calc.py": FIXED, "tests/test_data.py": "def test(): open('tests/data').close()"}
    )
    assert check({"tests/data": "1\n"}).reason.code == "test_changes"
    assert check({"tests/data": "1\n"}, allow_test_changes=True).outcome == "solved"


def test_a_new_module_in_a_package_that_is_named_like_the_project(tmp_path, python):
    project = write(tmp_path / "calc", {"calc/__init__.py": BUGGY, "test_calc.py": TESTS})
    patch = diff(project, {"calc/__init__.py": "from .sums import add\n", "calc/sums.py": FIXED})
    assert reason_tree.check("repair", project, patch, python=python).outcome == "solved"


def test_a_test_that_passes_with_the_whole_patch_does_not_refute_it(project, check):
    test = "import calc\ndef test(): assert calc.ALL == open('tests/all.txt').read().split()\n"
    write(
        project, {"calc.py": BUGGY + "ALL = ['a']\n", "tests/all.txt": "a\n", "test_all.py": test}
    )
    result = check({"calc.py": FIXED + "ALL = ['a', 'b']\n", "tests/all.txt": "a\nb\n"})
    assert (result.label, result.reason.code) == ("unverified", "test_changes")


def test_a_folder_whose_conftest_is_mended_is_not_said_to_fail(project, check):
    files = {"sub/conftest.py": "from calc import one\n", "sub/test_one.py": "def test(): pass\n"}
    write(project, files)
    result = check({"calc.py": FIXED + "one = 1\n"}, must_pass=["sub"])
    assert (result.outcome, result.details["still_failing"]) == ("solved", [])


def test_an_expected_failure_that_is_mended_and_unmarked(project, check):
    marked = TESTS.replace("def test_sum", "@pytest.mark.xfail(strict=True)\ndef test_sum")
    write(project, {"test_calc.py": f"import pytest\n{marked}"})
    result = check({"calc.py": FIXED, "test_calc.py": TESTS}, allow_test_changes=True)
    assert result.details["fixed"] == ["test_calc.py::test_sum"]
