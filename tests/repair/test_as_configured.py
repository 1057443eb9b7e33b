"""Verdicts on pull requests whose tests must run for us as they do under plain pytest."""

import shutil
import subprocess
import sys
import sysconfig

import pytest

import reason_tree
from repair.projects import BUGGY, FIXED, TESTS, git, needs_bubblewrap, snapshot, write

pytestmark = pytest.mark.slow

FIX = {"calc.py": FIXED}
RED = {
    "calc.py": FIXED + "def half(a):\n    return a / 2\n",
    "test_old.py": "def test(): assert 0\n",
}


@pytest.fixture
def pull(project, python):
    """Commit `base`, write `patch` over it, and check the checkout."""

    def run(base, patch, **options):
        git(write(project, base), "init", "--template=", "-b", "main")
        git(project, "add", ".")
        git(project, "commit", "--allow-empty", "-m", "Start")
        write(project, patch)
        return reason_tree.check("repair", project, "", base="main", **{"python": python} | options)

    return run


def table(*rows):
    mark = f"@pytest.mark.parametrize('pair, want', [{', '.join(rows)}])"
    test = "def test(pair, want): assert calc.add(*pair) == want"
    return {"test_rows.py": f"import calc, pytest, time, uuid\n{mark}\n{test}\n"}


def test_a_row_added_above_others_is_only_an_addition(pull):
    old = "([1, 0], 1)", "([2, 0], 2)"
    result = pull(table(*old), FIX | table("([1, 1], 2)", *old))
    assert (result.outcome, result.details["added"]) == ("solved", ["test_rows.py::test[pair0-2]"])


def test_a_renumbered_row_that_the_patch_breaks_is_a_regression(pull):
    result = pull(table("([3, 1], 2)"), FIX | table("([1, 1], 2)", "([3, 1], 2)"))
    assert result.claim.endswith("test_rows.py::test[pair1-2] passed before and fails.")


STAMPED = """\
import calc, os, pytest, time
@pytest.mark.parametrize("stamp", [str(time.time()), os.urandom(4).hex()])
def test(stamp): assert calc.add(1, 1) == 2
"""


def test_an_id_that_holds_the_time_gives_a_claim_that_repeats(pull):
    result = pull({"test_a.py": STAMPED}, FIX)
    assert result.details["fixed"][:2] == ["test_a.py::test[#1]", "test_a.py::test[#2]"]
    assert reason_tree.verify(result, run_code=True)


def test_the_search_finds_a_target_whose_id_holds_the_time(project, solve):
    write(project, {"test_calc.py": STAMPED})
    assert solve(max_nodes=16).outcome == "solved"


GUARD = {
    "pytest.ini": "[pytest]\naddopts = --cov=calc --cov-fail-under=100\n",
    "test_guard.py": "import calc, pytest\n@pytest.mark.no_cover\n"
    "def test(): assert calc.add(1, 1) == 0",
}


def test_a_regression_in_a_test_that_pauses_coverage(pull):
    result = pull(GUARD, FIX, python=sys.executable)
    assert list(result.details["refuted_by"]) == ["test_guard.py::test"]


def test_the_search_runs_under_a_strict_configuration(project, solve):
    write(
        project, {"pytest.ini": "[pytest]\naddopts = --strict-config\nfaulthandler_timeout = 60\n"}
    )
    assert solve(max_nodes=16).outcome == "solved"


C_SOURCE = """\
#include <Python.h>
static PyObject *answer(PyObject *self, PyObject *args) { return PyLong_FromLong(%d); }
static PyMethodDef methods[] = {{"answer", answer, METH_NOARGS, 0}, {0}};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast", 0, -1, methods};
PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&module); }
"""
BUILD = ["gcc", "-shared", "-fPIC", f"-I{sysconfig.get_path('include')}", "fast.c", "-o", "fast.so"]


@pytest.mark.skipif(not shutil.which("gcc"), reason="it needs gcc")
@pytest.mark.parametrize("rebuilds", [False, True])
def test_a_change_to_compiled_code_counts_only_if_the_tests_build_it(project, pull, rebuilds):
    subprocess.run(BUILD, cwd=write(project, {"fast.c": C_SOURCE % 41}), check=True)
    base = {
        ".gitignore": "*.so",
        "test_fast.py": "import fast\ndef test(): assert fast.answer() > 0",
    }
    base |= {"conftest.py": f"import subprocess\nsubprocess.run({BUILD})"} if rebuilds else {}
    result = pull(base, FIX | {"fast.c": C_SOURCE % -1})
    assert result.outcome == "refuted" if rebuilds else result.reason.code == "needs_build"


def test_a_fix_for_the_order_of_a_set(pull):
    test = "def test_{0}(): assert unique(list('{0}')) == list('{0}')\n".format
    tests = "from calc import unique\n" + "".join(map(test, ["abcdefghijkl", "cd", "ij", "kl"]))
    base = {"calc.py": "def unique(xs): return list(set(xs))\n", "test_calc.py": tests}
    result = pull(base, {"calc.py": "def unique(xs): return list(dict.fromkeys(xs))\n"})
    assert result.details["fixed"] == ["test_calc.py::test_abcdefghijkl"]


def test_a_suite_whose_framework_is_not_set_up_refutes_nothing(pull):
    """So Django's test cases fail under pytest, without pytest-django."""
    tests = """\
import calc, unittest
class Case(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise RuntimeError("no settings")
    def test_zero(self): assert calc.add(1, 0) == 1
"""
    added = "    def test_sum(self): assert calc.add(1, 1) == 2\n"
    result = pull({"test_calc.py": tests}, FIX | {"test_calc.py": tests + added})
    assert result.reason.code == "cannot_run"
    assert result.reason.message.startswith("RuntimeError: no settings")


GUARDED = "import os, pytest\n@pytest.mark.skipif(not os.getenv('MODE'), reason='')\ndef test(): 1"


@pytest.mark.parametrize(
    ("files", "given", "code"),
    [
        ({"test_calc.py": f"import os\nos.environ['MODE']\n{TESTS}"}, True, "missing_variable"),
        ({"conftest.py": "import os\nos.environ['MODE']\n"}, False, "cannot_run"),
        ({"test_a.py": GUARDED}, True, "missing_variable"),
    ],
    ids=["at import", "in conftest, and unset", "to skip"],
)
def test_a_suite_that_needs_a_variable(pull, monkeypatch, files, given, code):
    monkeypatch.setenv("MODE" if given else "OTHER", "hunter2")
    result = pull(files, FIX)
    assert result.reason.code == code and "MODE" in result.reason.message
    assert "hunter2" not in result.model_dump_json()


def test_a_new_test_may_bind_a_socket(pull, isolation):
    test = """\
        import calc, socket
        def test_server_gives_the_sum_of_two_numbers(tmp_path):
            socket.socket(socket.AF_UNIX).bind(str(tmp_path / "a-long-name-for-the-server.sock"))
            assert calc.add(1, 1) == 2
        """
    assert pull({}, FIX | {"test_server.py": test}).outcome == "solved"


def test_a_new_test_may_write_to_tmp_by_name(pull, tmp_path):
    needs_bubblewrap()
    test = f"def test(): open('/tmp/{tmp_path.name}.txt', 'x').close()\n"
    assert pull({}, FIX | {"test_new.py": test}).outcome == "solved"


@pytest.mark.parametrize(
    "patch", [{"README.md": "Sums.\n"}, {"calc.py": RED["calc.py"].replace("/", "//")}]
)
def test_a_red_test_that_the_patch_does_not_touch_refutes_nothing(pull, patch):
    assert pull(RED, patch).reason.code == "unrelated_failure"


@pytest.mark.parametrize(
    "call",
    [
        "calc.add(2, 3) == 5",
        "not os.system('python -c \"import calc; assert calc.add(2, 3) == 5\"')",
    ],
    ids=["directly", "in a subprocess"],
)
def test_a_change_to_what_a_red_test_runs_that_mends_nothing_is_refuted(pull, call):
    base = {"test_calc.py": f"import calc, os\ndef test(): assert {call}, 'no'\n"}
    assert pull(base, {"calc.py": BUGGY.replace("a - b", "-b + a")}).outcome == "refuted"


def test_each_side_has_its_own_history_and_the_checkout_is_untouched(project, python):
    test = """\
        import subprocess
        def git(line): return subprocess.check_output(f"git {line}", shell=True, text=True)
        def test():
            assert git("describe --tags").startswith("v1") and not git("status --porcelain")
            git("tag made-by-a-test")
        """
    git(write(project, {"test_git.py": test}), "init", "--template=", "-b", "main")
    for command in (["add", "."], ["commit", "-m", "Start"], ["tag", "v1"]):
        git(project, *command)
    git(write(project, FIX), "commit", "-am", "Fix")
    before = snapshot(project)
    result = reason_tree.check("repair", project, "", base="v1", python=python)
    assert (result.details["passing"], result.details["fixed"]) == (3, ["test_calc.py::test_sum"])
    assert snapshot(project) == before
