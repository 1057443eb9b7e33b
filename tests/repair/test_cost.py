"""How often `check` runs a suite, and what it compiles."""

import marshal
from importlib import import_module

import pytest

import reason_tree
from reason_tree_verifiers.shared.pytest_runs.runner import Runner
from repair.projects import FIXED, TESTS, write

slow = pytest.mark.slow
NEW = "from calc import add\n\n\ndef test_more():\n    assert add(1, 1) == 2\n"
SKIPS = "import pytest\nadd = lambda a, b: a + b if b else pytest.skip()\n"
RIG = "import calc\ncalc.add = lambda a, b: a + b\n"


@pytest.fixture
def slow_suite(monkeypatch):
    """Any suite counts as slow."""
    monkeypatch.setattr(import_module("reason_tree_verifiers.repair.verify"), "SLOW_SECONDS", 0)


@slow
def test_only_the_patchs_own_tests_run_on_the_old_source(check):
    result = check({"calc.py": FIXED, "test_new.py": NEW})
    assert result.details["fixed"] == ["test_calc.py::test_sum", "test_new.py::test_more"]
    assert result.details["runs"] == {"whole": 4, "partial": 4}


@slow
@pytest.mark.parametrize(
    ("tests", "allowed", "runs"),
    [
        (None, False, (2, 2)),
        (TESTS + NEW, False, (2, 4)),
        (TESTS.replace("(4, 0) == 4", "(4, 1) == 5"), True, (1, 4)),
    ],
    ids=["no test", "an added test", "an edited test"],
)
def test_a_slow_suite_runs_whole_at_most_twice(check, slow_suite, tests, allowed, runs):
    patch = {"calc.py": FIXED} | ({"test_calc.py": tests} if tests else {})
    result = check(patch, allow_test_changes=allowed)
    assert (result.outcome, *result.details["runs"].values()) == ("solved", *runs)


@slow
def test_a_faster_machine_makes_the_same_claim(check, slow_suite, monkeypatch):
    result = check({"calc.py": FIXED, "test_new.py": NEW})
    assert result.details["fixed"] == ["test_new.py::test_more"]
    monkeypatch.undo()
    assert reason_tree.verify(result, run_code=True).status == "confirmed"


@slow
@pytest.mark.parametrize(
    ("source", "new", "expected"),
    [
        (FIXED.replace("a + b", "a + b + (b == 0)"), NEW, "refuted"),
        (
            FIXED + SKIPS,
            NEW,
            "refuted",
        ),
        (FIXED, NEW + "    import test_z\n    test_z.LEFT.clear()\n", "refuted"),
        (FIXED + "CASES = [1]\n", NEW, "refuted"),
        (FIXED.replace("a + b", "a + b + (b == 0)"), RIG + NEW, "test_changes"),
    ],
    ids=["broken", "skipped", "spoiled by a new test", "lost", "rigged"],
)
def test_no_test_that_a_patch_harms_is_spared(check, project, slow_suite, source, new, expected):
    last = """\
        import calc, pytest
        LEFT = [1]
        @pytest.mark.parametrize("n", getattr(calc, "CASES", [1, 2]))
        def test(n): assert LEFT
    """
    write(project, {"test_z.py": last})
    result = check({"calc.py": source, "test_a.py": new})
    assert (result.reason.code if result.outcome == "unknown" else result.outcome) == expected


@slow
def test_the_tests_before_a_red_one_are_not_spared(check, project, slow_suite):
    first = "import calc\ndef test(): calc.add(1, 1)\n"
    second = "import calc\ndef test(): assert calc.used\n"
    old = "used = []\ndef add(a, b):\n    used.append(1)\n    return a - b\n"
    write(project, {"calc.py": old, "test_a.py": first, "test_b.py": second})
    result = check({"calc.py": "used = []\n" + FIXED, "test_new.py": NEW})
    assert list(result.details["refuted_by"]) == ["test_b.py::test"]


@slow
def test_a_test_that_fails_only_when_run_alone_shows_no_fix(check, project):
    write(project, {"calc.py": FIXED, "test_a.py": "import calc\ndef test(): calc.ready = 1\n"})
    needy = "import calc\ndef test(): assert calc.ready\n"
    assert (
        check({"calc.py": FIXED + "x = 1\n", "test_z.py": needy}).reason.code == "no_failing_test"
    )


@slow
def test_modules_are_compiled_once_unless_they_warn(check, project, monkeypatch):
    runners, run = [], Runner.run
    monkeypatch.setattr(Runner, "run", lambda it, *a, **k: runners.append(it) or run(it, *a, **k))
    where = "def test(): assert kept.f.__code__.co_filename == kept.__file__\n"
    write(project, {"kept.py": "def f(): 1\n", "warns.py": "x = 1 is 1\n"})
    write(project, {"test_more.py": f"import kept, warns\n{where}"})
    assert check({"calc.py": FIXED}).outcome == "solved"
    kept = sorted(path for path, *_ in marshal.loads(runners[0]._bytecode.content))
    assert kept == ["calc.py", "calc.py", "kept.py", "test_calc.py", "test_more.py"]
