"""One run of a suite: what the events mean."""

from contextlib import asynccontextmanager
from types import SimpleNamespace

import anyio
import pytest

from reason_tree_verifiers.shared.patches import Change
from reason_tree_verifiers.shared.pytest_runs.runner import Runner
from reason_tree_verifiers.shared.pytest_runs.suite import CaseReport, Suite
from reason_tree_verifiers.shared.sandbox import Undecided
from repair.projects import outcomes, write

HANG, DEATH = "hang", None


def collected(*names, files=(), plugins=()):
    facts = {"seconds": 0, "doctests": {}, "deselected": 0, "cases": {}, "distributed": False}
    return {"collected": names, "test_files": files, "plugins": plugins, "spared": ()} | facts


def ran(name, outcome="passed", note=""):
    return [{"start": name}, {"end": name, "outcome": outcome, "note": note}]


def last(status=0, **facts):
    empty = dict.fromkeys(["tampered", "strays", "opened", "extensions", "installed_builds"], ())
    return {"status": status, "chance": False, "readers": {}, "unset": {}} | empty | facts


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
        both.project, both.root, both.given = tmp_path, tmp_path / "copy", {}
        both.home, both.end = tmp_path, lambda _: anyio.lowlevel.checkpoint()
        both.errors, both.over_limit = errors, over_limit
        try:
            return anyio.run(lambda: Runner(both, [], timeout).run(dict(changes), **options))
        except Undecided as doubt:
            return doubt

    return run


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
