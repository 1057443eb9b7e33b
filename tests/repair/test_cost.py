"""How often `check` runs a suite, and what it compiles."""

import pytest

from reason_tree_verifiers.shared.pytest_runs import bytecode
from reason_tree_verifiers.shared.pytest_runs.runner import Runner
from repair.projects import FIXED, write

pytestmark = pytest.mark.slow

NEW = "from calc import add\n\n\ndef test_more():\n    assert add(1, 1) == 2\n"


@pytest.fixture
def whole_runs(monkeypatch):
    runs, run = [], Runner.run

    def counted(self, *arguments, **options):
        runs.extend([] if options.get("only") else [options])
        return run(self, *arguments, **options)

    monkeypatch.setattr(Runner, "run", counted)
    return runs


def test_only_the_patchs_test_files_run_on_the_old_source(check, whole_runs):
    result = check({"calc.py": FIXED, "test_new.py": NEW})
    assert result.details["fixed"] == ["test_calc.py::test_sum", "test_new.py::test_more"]
    assert len(whole_runs) == 4


def test_a_test_that_fails_only_when_run_alone_shows_no_fix(check, project):
    write(project, {"calc.py": FIXED, "test_a.py": "import calc\ndef test(): calc.ready = 1\n"})
    needy = "import calc\ndef test(): assert calc.ready\n"
    assert (
        check({"calc.py": FIXED + "x = 1\n", "test_z.py": needy}).reason.code == "no_failing_test"
    )


def test_unchanged_modules_are_compiled_once_unless_they_warn(check, project, monkeypatch):
    monkeypatch.setattr(bytecode, "MIN_BYTES", 1)
    lent, lend = set(), bytecode.Bytecode.lend

    def noted(self, root):
        lend(self, root)
        lent.update(path.name.partition(".")[0] for path in root.rglob("*.pyc"))

    monkeypatch.setattr(bytecode.Bytecode, "lend", noted)
    write(project, {"kept.py": "x = 1\n", "warns.py": "x = 1 is 1\n"})
    write(project, {"test_more.py": "import kept, warns\ndef test(): assert kept.x\n"})
    assert check({"calc.py": FIXED}).outcome == "solved"
    assert lent == {"kept"}
