"""One run of a suite: what the events mean, and that the reporter sends the right ones."""

from contextlib import asynccontextmanager
from types import SimpleNamespace

import anyio
import pytest

from reason_tree.contract import validate
from reason_tree_verifiers.repair.problem import RepairProblem
from reason_tree_verifiers.shared.patches import Change
from reason_tree_verifiers.shared.pytest_runs.runner import Runner
from reason_tree_verifiers.shared.pytest_runs.suite import CaseReport, Suite
from reason_tree_verifiers.shared.sandbox import Sandbox, Undecided
from repair.projects import write

HANG, DEATH = "hang", None


def collected(*names, files=(), plugins=()):
    facts = {"seconds": 0, "doctests": {}, "deselected": 0}
    return {"collected": names, "test_files": files, "plugins": plugins} | facts


def ran(name, outcome="passed", note=""):
    return [{"start": name}, {"end": name, "outcome": outcome, "note": note}]


def last(status=0, **facts):
    return {"status": status, "chance": False, "readers": {}, "tampered": [], "strays": []} | facts


@pytest.fixture
def replay(tmp_path):
    """Each list is the events of one process."""

    def run(*processes, errors="", over_limit=False, timeout=10, changes=(), **options):
        waiting, run.limits, run.plans = list(processes), [], []

        @asynccontextmanager
        async def enter(*_, **__):
            yield both

        async def send(plan):
            run.plans.append(plan)
            both.events = iter(waiting.pop(0))

        async def receive(seconds):
            run.limits.append(seconds)
            if (event := next(both.events)) == HANG:
                raise TimeoutError
            return event and dict(event)

        both = SimpleNamespace(copy=enter, script=enter, send=send, receive=receive)
        both.project, both.root = tmp_path, tmp_path / "copy"
        both.errors, both.over_limit = errors, over_limit
        problem = validate(RepairProblem, {"project": ".", "test_timeout": timeout}, root=tmp_path)
        try:
            return anyio.run(lambda: Runner(both, problem).run(dict(changes), **options))
        except Undecided as doubt:
            return doubt

    return run


def outcomes(suite):
    if isinstance(suite, Undecided):
        return f"{suite.code}: {suite.message}"
    broken = {f"!{name}": report for name, report in suite.broken.items()}
    return " ".join(f"{name}={it.outcome}" for name, it in (broken | suite.tests).items())


A, AB = collected("a"), collected("a", "b")
REST = [collected("b"), *ran("b"), last()]


@pytest.mark.parametrize(
    ("processes", "expected"),
    [
        ([[A, *ran("a"), last(1)]], "a=passed"),
        ([[collected(), last(5)]], ""),
        ([[collected(), last(2)]], "!.=failed"),
        ([[A, *ran("a"), DEATH]], "a=passed"),
        ([[A, *ran("a"), *ran("a", "failed"), *ran("a"), last()]], "a=failed"),
        ([[*ran("f", "failed"), A, *ran("a"), last(1)]], "!f=failed a=passed"),
        ([[AB, *ran("a"), last(0)], REST], "a=passed b=passed"),
        ([[AB, {"start": "a"}, DEATH], REST], "a=failed b=passed"),
        ([[AB, {"start": "a"}, HANG], REST], "a=hung b=passed"),
        ([[{"start": "f"}, DEATH], REST], "!f=failed b=passed"),
        ([[{"start": "f"}, DEATH], [{"start": "g"}, HANG], REST], "!f=failed !g=hung b=passed"),
        ([[{"start": "f"}, DEATH], [DEATH]], "!f=failed !.=failed"),
        ([[last(0)]], "!.=failed"),
        ([[AB, *ran("a"), DEATH], [collected("b"), last()]], "aborted: pytest never ran 1 test: b"),
        ([[A, *ran(".", "aborted", "Oops")]], "aborted: pytest itself failed: Oops"),
        ([[A, *ran("a", "failed", "MemoryError"), last(1)]], "a=failed"),
    ],
)
def test_events_without_the_patch(replay, processes, expected):
    assert outcomes(replay(*processes, over_limit=True)) == expected
    assert len(replay.plans) == len(processes)


@pytest.mark.parametrize(
    ("events", "over_limit", "expected"),
    [
        ([A, {"start": "a"}, HANG], False, "test_hangs: with the patch, a did not end in 30 s"),
        ([A, {"start": "a"}, DEATH], False, "a=failed"),
        ([A, {"start": "a"}, DEATH], True, "over_limit: with the patch, a ran"),
        ([DEATH], True, "over_limit: with the patch, pytest ran"),
        ([A, *ran("a", "failed", "OSError: [Errno 28] Full")], False, "over_limit: with the p"),
        ([A, *ran("a"), last(strays=["calc"])], False, "not_the_copy: the tests imported calc"),
    ],
)
def test_events_with_the_patch(replay, events, over_limit, expected):
    assert outcomes(replay(events, patched=True, over_limit=over_limit)).startswith(expected)


def test_restarts_end(replay):
    deaths = ([{"start": str(number)}, DEATH] for number in range(100))
    assert "cut short 100 times" in replay(*deaths).message
    assert replay.plans[2]["skip"] == ["0", "1"]


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        ("reporter.py, line 1\n  import pytest\nModuleNotFoundError", "missing_dependency"),
        ("ERROR: not found: /t/copy/p/x.py", "bad_tests: pytest refused to start: not found: x.py"),
    ],
)
def test_faults_of_the_setup(replay, errors, expected):
    assert outcomes(replay([DEATH], errors=errors)).startswith(expected)


def test_last_words(replay):
    assert replay([DEATH], errors="KeyError: 1\nE   NameError: x")["a"].note == "NameError: x"
    assert replay([DEATH])["a"].note == "the test process died"


def test_the_plan_and_the_facts_go_through(replay):
    events = [collected(plugins=["plug.py"]), last(tampered=["pytest.fail"])]
    suite = replay(events, patched_paths=["a.py", "b.txt"], only={"a.py"})
    assert (suite.plugins, suite.tampered) == ({"plug.py"}, {"pytest.fail"})
    assert [replay.plans[0][key] for key in ("only", "changed", "data")] == [
        ["a.py"],
        ["a.py"],
        ["b.txt"],
    ]
    replay(events)
    assert replay.plans[0]["only"] is None


def test_a_test_file_must_end_the_run_as_it_began(replay, tmp_path):
    write(tmp_path, dict.fromkeys(["same", "copy/same", "edited", "removed", "patched"], "old"))
    write(
        tmp_path, dict.fromkeys(["copy/edited", "copy/made", "copy/added", "copy/patched"], "new")
    )
    files = ["same", "edited", "removed", "made", "added", "patched"]
    changes = {"added": Change(None, b"new"), "patched": Change(b"old", b"new")}
    suite = replay([collected(files=files), last()], changes=changes)
    assert suite.tampered == {"the file edited", "the file removed", "the file made"}


def pace(outcome, seconds=0):
    return Suite({"a": CaseReport(outcome, seconds=seconds)})


@pytest.mark.parametrize(
    ("options", "to_start", "for_the_test"),
    [
        ({}, 30, 10),
        ({"timeout": 1}, 10, 1),
        ({"patched": True}, 30, 30),
        ({"known_to_hang": True}, 30, 1),
        ({"pace": pace("passed")}, 30, 10),
        ({"pace": pace("passed", 2)}, 30, 20),
        ({"pace": pace("failed")}, 30, 30),
        ({"pace": pace("passed"), "known_to_hang": True}, 30, 1),
        ({"pace": pace("failed"), "known_to_hang": True}, 30, 10),
        ({"pace": Suite(startup=5)}, 50, 30),
    ],
)
def test_time_limits(replay, options, to_start, for_the_test):
    replay([{"start": "f"}, {"start": "."}, A, *ran("a"), last()], **options)
    assert replay.limits == [*[to_start] * 4, for_the_test, to_start]


def test_only_failures_lack_modules():
    lacks = "ModuleNotFoundError: No module named '{}'".format
    suite = Suite(
        {"a": CaseReport("failed", lacks("one")), "b": CaseReport("skipped", lacks("two"))}
    )
    assert suite.missing_modules([]) == ["one"]


@pytest.fixture
def really(tmp_path, python, without_bubblewrap):
    def run(files, tests=(), changes=(), **options):
        root = write(tmp_path / "project", files)
        problem = validate(RepairProblem, {"project": ".", "tests": list(tests)}, root=root)

        async def main():
            async with Sandbox.open(root, python, False) as sandbox:
                return await Runner(sandbox, problem).run(dict(changes), **options)

        try:
            return anyio.run(main)
        except Undecided as doubt:
            return doubt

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


def test_every_kind_of_test(really):
    suite = really(EVERY_KIND, patched_paths=["data.txt", "lib.py"], watch=["tests.py::test_logs"])
    assert outcomes(suite).replace("tests.py::", "").replace("test_", "") == (
        "!pkg/broken.py=failed !away.py=skipped lib.py::lib=passed TestIt::inherited=passed "
        "noisy=passed logs=passed unwatched=passed fails=failed forged=failed condemned=failed "
        "skips=skipped surprise=skipped strict=failed teardown=failed forks=failed "
        "Cases::subtests=passed"
    )
    assert [suite[f"tests.py::test_{it}"].note for it in ("fails", "strict", "noisy")] == [
        "KeyError: 'tests.py'",
        "[XPASS(strict)] ",
        "",
    ]
    assert suite["pkg/test_broken.py"].note == "ModuleNotFoundError: No module named 'absent'"
    assert [it.skips for it in suite.tests.values() if it.skips] == [1]
    assert (suite.test_files, suite.plugins) == ({"tests.py", "base.py"}, {"conftest.py"})
    assert suite.doctests == {"lib.py::lib": [["1\n", "1\n", []]]}
    assert (suite.readers, suite.deselected, suite.chance) == ({"data.txt": ["lib.py"]}, 1, False)
    assert suite.tampered == {"Plugin", "pytest.mine", "unittest.case.TestCase.mine"}
    assert max(suite.startup, suite["tests.py::test_logs"].seconds) < 100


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
