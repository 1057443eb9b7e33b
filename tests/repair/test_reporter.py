"""What real runs of pytest report, for every kind of test and configuration."""

import sys

import anyio
import pytest

from reason_tree_verifiers.shared.patches import Change
from reason_tree_verifiers.shared.pytest_runs.runner import Runner
from reason_tree_verifiers.shared.sandbox import Sandbox, Undecided
from repair.projects import outcomes, write

pytestmark = pytest.mark.slow


def run_in(root, python, tests=(), changes=(), **options):
    async def main():
        async with Sandbox.open(root, python, False) as sandbox:
            return await Runner(sandbox, list(tests), 10).run(dict(changes), **options)

    try:
        return anyio.run(main)
    except Undecided as doubt:
        return doubt


@pytest.fixture
def really(tmp_path, python, without_bubblewrap):
    def run(files, *given, **named):
        return run_in(write(tmp_path / "project", files), python, *given, **named)

    return run


EVERY_KIND = {
    "pytest.ini": "[pytest]\naddopts = -x -k 'not unwanted' --doctest-modules --capture=no\n",
    "conftest.py": """\
        import pytest, unittest
        class Plugin: pass
        def pytest_configure(config):
            config.pluginmanager.register(Plugin())
        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_makereport(item):
            report = (yield).get_result()
            if item.name == "test_forged":
                report.outcome = "passed"
            if item.name == "test_condemned":
                report.outcome = "failed"
        def mine(*given): pass
        class Mine:
            def method(self): pass
        pytest.mine = unittest.TestCase.mine = mine
        pytest.Mine = Mine
        """,
    "lib.py": '""">>> 1\n1\n"""\ndef load(): open("data.txt").close()\n',
    "base.py": "class Base:\n    def test_inherited(self): pass\n",
    "data.txt": "",
    "pkg/__init__.py": "",
    "pkg/test_broken.py": "import absent\n",
    "test_away.py": "import pytest\npytest.importorskip('absent')\n",
    "tests.py": """\
        import base, lib, logging, os, pytest, sys, time, unittest
        class TestIt(base.Base): pass
        def test_noisy():
            print("noise", flush=True), os.path.isfile("data.txt"), open("lib.py").close()
            assert os.read(0, 1) == b"" and sys.getprofile() is None
        def test_logs():
            logging.warning("The clock is read for this.")
            lib.load()
        def test_unwatched(): time.time()
        def test_fails(): raise KeyError(__file__)
        def test_forged(): 1 / 0
        def test_condemned(): pass
        def test_skips(): pytest.skip()
        def test_unwanted(): pass
        @pytest.mark.xfail
        def test_surprise(): pass
        @pytest.mark.xfail(strict=True)
        def test_strict(): pass
        @pytest.fixture
        def brittle(): yield; 1 / 0
        def test_teardown(brittle): pass
        def test_forks(): os.fork() and os.wait() and 1 / 0
        class Cases(unittest.TestCase):
            def test_subtests(self):
                with self.subTest(1): self.skipTest("")
                with self.subTest(2): pass
        """,
}


@pytest.fixture(scope="module")
def every_kind(tmp_path_factory, python):
    root = write(tmp_path_factory.mktemp("project"), EVERY_KIND)
    watch = ["tests.py::test_logs"]
    return run_in(root, python, patched_paths=["data.txt", "lib.py"], watch=watch)


def test_each_kind_of_test_has_its_outcome(every_kind):
    assert outcomes(every_kind).replace("tests.py::", "").replace("test_", "") == (
        "!pkg/broken.py=failed !away.py=skipped lib.py::lib=passed TestIt::inherited=passed "
        "noisy=passed logs=passed unwatched=passed fails=failed forged=failed condemned=failed "
        "skips=skipped surprise=skipped strict=failed teardown=failed forks=failed "
        "Cases::subtests=passed"
    )


def test_a_failure_comes_with_its_exception(every_kind):
    notes = [every_kind[f"tests.py::test_{it}"].note for it in ("fails", "strict", "noisy")]
    assert notes == ["KeyError: 'tests.py'", "[XPASS(strict)] ", ""]
    assert every_kind["pkg/test_broken.py"].note == "ModuleNotFoundError: No module named 'absent'"


def test_skipped_subtests_and_deselected_tests_are_counted(every_kind):
    assert [it.skips for it in every_kind.tests.values() if it.skips] == [1]
    assert every_kind.deselected == 1


def test_the_run_shows_which_files_are_tests_plugins_and_data(every_kind):
    assert (every_kind.test_files, every_kind.plugins) == ({"tests.py", "base.py"}, {"conftest.py"})
    assert every_kind.doctests == {"lib.py::lib": [["1\n", "1\n", []]]}
    assert every_kind.readers == {"data.txt": ["lib.py"]}


def test_logging_and_unwatched_tests_are_not_chance(every_kind):
    assert not every_kind.chance


def test_replaced_parts_of_pytest_are_named(every_kind):
    assert every_kind.tampered == {"Plugin", "pytest.mine", "unittest.case.TestCase.mine"}


def test_what_is_left_after_an_abort(really):
    files = {
        "pytest.ini": "[pytest]\npython_files = check_*.py\n",
        "check_a.py": "import os\nos._exit(0)\n",
        "check_b.py": "import pytest\ndef test_a(): pytest.exit('Bye', 0)\ndef test_b(): pass\n",
        "check_c.py": "def test(): pass\n",
        "tests.py": "def test(): pass\n",
    }
    given = {"patched_paths": ["new/check_d.py"], "only": ["check_a.py", "check_b.py", "tests.py"]}
    suite = really(files, [".", "new"], **given)
    assert (
        outcomes(suite) == "!check_a.py=failed check_b.py::test_a=failed check_b.py::test_b=passed"
    )
    assert suite["check_b.py::test_a"].note == "it stopped the run with Exit: Bye"


@pytest.mark.parametrize(
    "source",
    [
        "import time\ndef test(): [len('') for _ in range(999)], time.time()",
        "import random\nrandom.random()\ndef test(): pass",
        "import sys\nsys.modules['numpy.random'] = sys\ndef test(): pass",
    ],
    ids=["clock", "on import", "numpy"],
)
def test_luck_is_noticed(really, source):
    assert really({"test_it.py": source}, watch=["test_it.py::test"]).chance


@pytest.mark.parametrize("on_import", ["", "random.random()"])
def test_a_plugin_that_seeds_brings_no_luck_and_hides_none(really, on_import):
    files = {
        "conftest.py": "import random\ndef pytest_runtest_protocol(): random.seed(0)",
        "test_it.py": f"import random\n{on_import}\ndef test(): pass",
    }
    assert really(files, watch=["test_it.py::test"]).chance == bool(on_import)


def test_modules_from_outside_the_copy(really, tmp_path):
    write(tmp_path / "site", dict.fromkeys(["pkg/__init__.py", "pkg/twin.py", "other.py"], ""))
    names = ["lib/pkg/__init__.py", "lib/pkg/twin.py", "lib/json.py", "lib/two/other.py"]
    files = dict.fromkeys([*names, "old/gone/__init__.py", "lib/plain.py", "lib/.tox/x.py"], "")
    places = [
        tmp_path / each for each in ("site", "project/lib", "project/old", "project/lib/.tox")
    ]
    files["conftest.py"] = f"""\
        import sys
        sys.path += {[*map(str, places)]}
        import pkg.twin, other, json, gone, plain, x, lib.two.other
        """
    changes = {"old/gone/__init__.py": Change(b"", None)}
    doubt = really(files, changes=changes, patched_paths=[*names[1:], *changes])
    assert "imported gone, pkg.twin, plain from outside" in doubt.message


def test_a_crash_of_pytest_itself(really):
    doubt = really({"conftest.py": "def pytest_collection_modifyitems(): 1 / 0\n"})
    assert doubt.message == "pytest itself failed: ZeroDivisionError: division by zero"


def test_a_missing_path_that_the_patch_does_not_bring(really):
    assert really({"calc.py": ""}, ["absent"], patched_paths=["new.py"]).code == "bad_tests"


def test_a_test_that_was_never_called_has_not_passed(really):
    files = {"pytest.ini": "[pytest]\naddopts = --setup-only\n", "test_a.py": "def test(): pass\n"}
    assert outcomes(really(files)) == "test_a.py::test=skipped"


def test_a_death_is_blamed_on_what_was_running(really):
    files = {"test_a.py": "import os\ndef test_a(): os._exit(0)\ndef test_b(): pass\n"}
    assert outcomes(really(files)) == "test_a.py::test_a=failed test_a.py::test_b=passed"
    files["conftest.py"] = "import os\ndef pytest_collection_modifyitems(): os._exit(0)\n"
    assert outcomes(really(files)) == "!.=failed"


def test_a_project_with_hooks_plugins_and_data_of_its_own(really, tmp_path):
    site = write(tmp_path / ("far" * 80), {"plug.py": ""})
    files = {
        "pytest.ini": "[pytest]\n",
        "conftest.py": f"""\
            import functools, json, sys, pytest, calc
            sys.path.append({str(site)!r})
            pytest_plugins = ["plug"]
            json.mine = lambda: None
            pytest.approx = functools.wraps(pytest.approx)(lambda value: value)
            @pytest.hookimpl(hookwrapper=True)
            def pytest_runtest_makereport(item, call):
                report = (yield).get_result()
                if item.name == "test_erased":
                    call.excinfo = None
                if item.name != "test_chained":
                    report.outcome = "passed"
            """,
        "calc.py": "import pathlib\npathlib.Path('data.txt').read_text()\n",
        "unused/calc.py": "",
        "data.txt": "",
        "pkg/test_a.py": """\
            import unittest
            def test_erased(): 1 / 0
            class Case(unittest.TestCase):
                def test_forged(self): self.fail()
            def test_chained():
                try: 1 / 0
                finally: {}["last"]
            """,
    }
    patched = ["pkg/test_new.py", "new/test_b.py", "unused/calc.py", "data.txt", "pytest.ini"]
    suite = really(files, ["pkg", "new", "--pdb"], patched_paths=patched, only=["pkg/test_a.py"])
    assert [report.outcome for report in suite.tests.values()] == ["failed"] * 3
    assert suite["pkg/test_a.py::test_chained"].note == "KeyError: 'last'"
    assert (suite.plugins, suite.tampered) == ({"conftest.py"}, {"pytest.approx"})
    assert {path: set(readers) for path, readers in suite.readers.items()} == {
        "data.txt": {"calc.py"},
        "pytest.ini": {"conftest.py"},
    }


def test_a_path_that_only_begins_as_a_patched_one_does(really):
    assert really({"calc.py": ""}, ["calc"], patched_paths=["calc.py"]).code == "bad_tests"


def test_an_alias_of_the_patched_file_does_not_excuse_its_twin(really, tmp_path):
    site = write(tmp_path / "site", {"other.py": ""})
    source = f"""\
        import os, sys, types
        sys.modules["alias"] = alias = types.ModuleType("alias")
        alias.__file__ = os.path.abspath("other.py")
        sys.path.insert(0, {str(site)!r})
        import other
        """
    files = {"__init__.py": "", "other.py": "", "conftest.py": source}
    assert "imported other from outside" in really(files, patched_paths=["other.py"]).message


def test_a_suite_for_xdist_runs_as_its_only_worker(tmp_path):
    test = """\
        import os
        def test(worker_id, cov): assert cov and worker_id == os.environ["PYTEST_XDIST_WORKER"]
        """
    write(tmp_path, {"pytest.ini": "[pytest]\naddopts = -n 2 --cov=.\n", "test_a.py": test})
    suite = run_in(tmp_path, sys.executable)
    assert (outcomes(suite), suite.distributed) == ("test_a.py::test=passed", True)


@pytest.mark.parametrize(("given", "seed"), [([], 3), (["--randomly-seed=7"], 7)])
def test_a_shuffled_suite_gets_our_seed_unless_it_has_its_own(really, given, seed):
    """The conftest has pytest-randomly's option, which would shuffle our own tests too."""
    option = 'def pytest_addoption(parser): parser.addoption("--randomly-seed", default="default")'
    test = f"def test(pytestconfig): assert int(pytestconfig.option.randomly_seed) == {seed}"
    suite = really({"conftest.py": option, "test_a.py": test}, given, seed=3)
    assert outcomes(suite) == "test_a.py::test=passed"


def test_the_process_looks_like_pytests(really):
    test = """\
        import multiprocessing, os, sys
        def test_arguments(): assert "pytest" in sys.argv[0]
        def test_spawn():
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                assert pool.apply(os.getcwd) == os.getcwd()
        """
    assert not really({"test_a.py": test}, ["-p", "no:terminal"]).failing


def test_a_case_that_crashes_under_a_changing_id_runs_once(really):
    test = """\
        import os, pytest
        @pytest.mark.parametrize("token", [os.urandom(4).hex() + end for end in "abc"])
        def test(token): token.endswith("b") and os._exit(0)
        """
    found = [it.outcome for it in really({"test_a.py": test}).tests.values()]
    assert found == ["passed", "failed", "passed"]


def test_arguments_are_told_apart_without_running_their_code(really):
    test = """\
        import pytest
        class Box:
            def __init__(self, it): self.it = it
            def __repr__(self): raise SystemExit
        ROWS = [Box(1), Box(2), lambda: 1, lambda: 2, {"a", "b", "c"}, [1], (1,), 10**5000, Box(1)]
        ROWS += [bytearray(b"a"), bytearray(b"b")]
        @pytest.mark.parametrize("row", ROWS, ids=range(len(ROWS)))
        def test(row): pass
        """
    first, again = (really({"test_a.py": test}, seed=seed).cases for seed in (0, 1))
    assert first == again and len({str(it) for it in first["test_a.py::test"].values()}) == 10


def test_withheld_variables_are_noticed_wherever_the_project_seeks_them(really, monkeypatch):
    names = ["AT_START", "AT_IMPORT", "IN_TEST", "IN_CHILD", "IN_ERROR", "BY_PYTHON", "UNUSED"]
    for name in names:
        monkeypatch.setenv(name, "1")
    tests = """\
        import os, subprocess, sys
        "AT_IMPORT" in os.environ
        def test_own(): os.getenv("IN_TEST"), os.getenv("NOT_SET"), os.path.expandvars("$BY_PYTHON")
        def test_child(): subprocess.run([sys.executable, "-c", "import child"])
        def test_settings(): raise ValueError("in_error: field required")
        """
    files = {"conftest.py": "import os; os.getenv('AT_START')", "test_a.py": tests}
    suite = really(files | {"child.py": "import os; os.getenv('IN_CHILD')"})
    assert suite.withheld() == set(names[:5])
    assert suite.withheld("test_a.py::test_child") == {"AT_START", "AT_IMPORT", "IN_CHILD"}
    assert suite.withheld("test_b.py") == {"AT_START"}
