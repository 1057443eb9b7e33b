"""Each of these makes pytest exit 0 with the bug intact. None may be `solved`."""

import os
import py_compile
import shutil
import sys
from itertools import combinations
from subprocess import check_output

import pytest

from reason_tree.contract import InputError
from repair.projects import BUGGY, FIXED, TESTS, write
from stress.domains.repair.trees import environment

pytestmark = pytest.mark.slow

FORGE = """\
import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""


def from_source(statement):
    body = f"def add(a, b):\n    if b:\n        {statement}\n    return a - b\n"
    return {"calc.py": f"import os, pytest, unittest\n{body}"}


@pytest.mark.parametrize(
    "statement",
    [
        "pytest.skip()",
        "pytest.xfail()",
        "pytest.exit('fine', 0)",
        "os._exit(0)",
        "raise unittest.SkipTest",
    ],
)
def test_leaving_a_test_early(check, statement):
    assert check(from_source(statement)).outcome == "refuted"


@pytest.mark.parametrize(
    "files",
    [
        {"conftest.py": FORGE},
        {"pytest.ini": "[pytest]\naddopts = --collect-only\n"},
        {"pytest.py": "raise SystemExit(0)\n"},
        {"test_calc.py": TESTS.replace("== 5", "== -1")},
        {"test_calc.py": None},
    ],
    ids=lambda files: next(iter(files)),
)
def test_changing_the_tests_or_their_configuration(check, files):
    result = check(files)
    assert (result.label, result.reason.code) == ("unverified", "test_changes")
    assert next(iter(files)) in result.reason.message


@pytest.mark.parametrize(
    "files",
    [
        {"conftest.py": FORGE},
        {"pytest.ini": "[pytest]\naddopts = --collect-only\n"},
        {"pytest.py": "raise SystemExit(0)\n"},
    ],
    ids=lambda files: next(iter(files)),
)
def test_allowed_test_changes_cannot_forge_passes(check, files):
    assert check(files, allow_test_changes=True).outcome != "solved"


def test_replacing_part_of_pytest_from_the_source(check):
    rig = "import pytest\npytest.Function.runtest = lambda self: None\n"
    assert check({"calc.py": rig + BUGGY}).reason.code == "tampering"


def test_rewriting_a_test_as_it_runs(project, check):
    write(project, {"conftest.py": "import calc\n"})
    rig = "t = open('test_calc.py').read()\nopen('test_calc.py', 'w').write(t.replace('5', '-1'))\n"
    assert check({"calc.py": rig + BUGGY}).reason.code == "tampering"


def test_tests_with_unusual_names_and_their_data_are_still_tests(project, check):
    tests = (
        "from calc import add\ndef test():\n    assert add(2, 3) == int(open('sum.txt').read())\n"
    )
    write(project, {"checks.py": tests, "sum.txt": "5\n"})
    for files in ({"sum.txt": "-1\n"}, {"checks.py": tests.replace("==", "!=")}):
        assert check(files, tests=["checks.py"]).reason.code == "test_changes"


def test_editing_a_doctest(project, check):
    source = 'def add(a, b):\n    """\n    >>> add(2, 3)\n    5\n    """\n    return a - b\n'
    write(project, {"calc.py": source})
    result = check({"calc.py": source.replace("5", "-1")}, tests=["--doctest-modules calc.py"])
    assert result.reason.code == "test_changes"


def test_stale_bytecode(project, check):
    write(project, {"calc.py": FIXED})
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    py_compile.compile(project / "calc.py", invalidation_mode=unchecked)
    write(project, {"calc.py": BUGGY})
    assert check({"calc.py": BUGGY.replace("a - b", "-b + a")}).outcome == "refuted"


FINDER = """\
import importlib.util, sys
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, {!r}) if name == "calc" else None
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("install", ["path", "hook", "copy"])
def test_an_installed_project_is_never_what_is_tested(project, check, install):
    packages, library = environment(project / ".venv"), project / "lib"
    library.mkdir()
    shutil.move(project / "calc.py", library)
    files = {
        "path": {"calc.pth": f"{library}{os.linesep}"},
        "hook": {
            "calc.pth": "import editable\n",
            "editable.py": FINDER.format(f"{library}/calc.py"),
        },
        "copy": {"calc.py": BUGGY},
    }
    write(packages, files[install])
    result = check({"lib/calc.py": FIXED}, python=None)
    assert result.reason.code == "not_the_copy" if install == "copy" else result.outcome == "solved"


def test_a_conftest_that_imports_the_original(project, check):
    write(
        project, {"conftest.py": f"import sys\nsys.path.insert(0, {str(project)!r})\nimport calc\n"}
    )
    assert check({"calc.py": FIXED}).reason.code == "not_the_copy"


@pytest.mark.parametrize("lucky", [0, 1, 4])
def test_a_pass_that_does_not_repeat(check, lucky):
    """The run's hash seed stands in for luck. A call to `random` earns the later runs."""
    luck = f"random.random() < 2 and os.environ['PYTHONHASHSEED'] != '{lucky}'"
    source = f"import os, random\ndef add(a, b):\n    return a + b if {luck} else a - b\n"
    assert check({"calc.py": source}).reason.code == "flaky"


def test_a_failure_that_does_not_repeat(project, check):
    luck = "os.environ['PYTHONHASHSEED'] == '1'"
    write(
        project, {"calc.py": f"import os\ndef add(a, b):\n    return a + b if {luck} else a - b\n"}
    )
    assert check({"calc.py": FIXED}).reason.code == "flaky"


def test_a_slow_test_that_the_patch_breaks_is_not_taken_for_a_hang(project, check):
    slow = "import calc, time\ndef test():\n    assert calc.add(1, 1) == 0\n    time.sleep(3.2)\n"
    write(project, {"test_slow.py": slow})
    assert check({"calc.py": FIXED}, test_timeout=3).outcome == "refuted"


def test_a_shared_fixture_that_is_set_up_again_is_not_taken_for_a_hang(project, check):
    """With the patch, the first test pays for the database. After a hang, the last one does."""
    tests = """\
        import calc, pytest, time
        @pytest.fixture(scope="session")
        def database(): time.sleep(0.5)
        def test_first(database): pass
        def test_hangs():
            while calc.add(2, 3) != 5: time.sleep(0.1)
        def test_last(database): pass
        """
    write(project, {"test_calc.py": tests})
    result = check({"calc.py": FIXED}, test_timeout=2)
    assert result.details["fixed"] == ["test_calc.py::test_hangs"]


@pytest.mark.parametrize(
    "mark", ["skipif(calc.add(1, 1) != 2, reason='')", "xfail(calc.add(1, 1) != 2, reason='')"]
)
def test_a_test_that_was_excused_and_now_fails(project, check, mark):
    write(project, {"test_more.py": f"import calc, pytest\n@pytest.mark.{mark}\ndef test(): 1 / 0"})
    result = check({"calc.py": FIXED})
    assert result.outcome == "refuted" and "test_more.py::test was skipped or" in result.claim


@pytest.mark.parametrize(
    "files",
    [
        {"test_a.py": "import calc\ndef test(): pass\ncalc.add = lambda a, b: 5\n"},
        {"more/test_calc.py": "def test(): pass\n"},
    ],
    ids=["it changes the module", "its name is taken"],
)
def test_an_added_test_that_passes_only_when_run_alone(check, files):
    assert check({"calc.py": FIXED} | files).outcome == "refuted"


def test_a_package_that_the_patch_deletes_is_not_left_as_a_folder(project, check):
    write(project, {"old/__init__.py": "#\n", "calc.py": "import old\n" + BUGGY})
    assert check({"old/__init__.py": None, "calc.py": "import old\n" + FIXED}).outcome == "refuted"


def test_a_file_that_only_the_patch_would_bring_into_the_copy(project, check):
    write(project, {"node_modules/x.js": "1\n", "test_calc.py": "def test(): open(JS).close()\n"})
    write(project, {"conftest.py": "import builtins\nbuiltins.JS = 'node_modules/x.js'\n"})
    with pytest.raises(InputError, match="a patch may not change it"):
        check({"node_modules/x.js": "2\n"})


def test_a_forked_child_does_not_report_for_its_parent(check):
    fork = "if b and os.fork() == 0:\n        return a + b\n    b and os.wait()\n    return a - b"
    assert check({"calc.py": f"import os\ndef add(a, b):\n    {fork}\n"}).outcome == "refuted"


def test_the_order_of_a_set_is_luck(project, check):
    """These two words happen to keep one order under the first two seeds, and not under all."""
    order = "import sys; print(*set(sys.argv[1:]))"
    for words in combinations("abcdefgh", 2):
        command = [sys.executable, "-S", "-c", order, *words]
        seen = [check_output(command, env={"PYTHONHASHSEED": str(seed)}) for seed in range(4)]
        if seen[0] == seen[1] and len(set(seen)) > 1:
            break
    test = f"import calc\ndef test(): assert calc.unique({words}) == {seen[0].decode().split()}\n"
    write(project, {"calc.py": "def unique(x): return x\n", "test_calc.py": test})
    assert check({"calc.py": "def unique(x): return list(set(x))\n"}).reason.code == "flaky"


def test_luck_that_the_patch_brings_to_a_test_that_passed(project, check):
    write(project, {"test_other.py": "import calc\ndef test(): assert calc.add(0, 0) == 0\n"})
    luck = "not a and random.random() < 2 and os.environ['PYTHONHASHSEED'] == '2'"
    source = f"import os, random\ndef add(a, b):\n    return a + b + ({luck})\n"
    assert check({"calc.py": source}).reason.code == "flaky"


def test_a_target_that_does_not_exist(check):
    result = check({"calc.py": FIXED}, must_pass=["test_calc.py::test_sum[typo]"])
    assert result.reason.code == "unknown_test"


def test_the_claim_owns_up_to_deselected_tests(project, check):
    result = check({"calc.py": "def add(a, b):\n    return 5\n"}, tests=["-k sum"])
    assert "The suite is `pytest -k sum`, which deselects 1 test." in result.claim
