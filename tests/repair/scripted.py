"""Runs of a suite that end as a test says, so that each case of the verifier is quick."""

from types import SimpleNamespace

import anyio

from reason_tree.contract import validate
from reason_tree_verifiers.repair.certificate import Certificate
from reason_tree_verifiers.repair.problem import RepairProblem
from reason_tree_verifiers.repair.verify import Experiment, decide
from reason_tree_verifiers.shared.patches import Change
from reason_tree_verifiers.shared.pytest_runs.suite import (
    CaseReport,
    Suite,
    file_of,
    is_among,
)
from reason_tree_verifiers.shared.sandbox import Undecided

SOURCE = {"calc.py": Change(b"x = 1\n", b"x = 2\n")}
BOTH = SOURCE | {"test_new.py": Change(None, b"def test(): pass\n")}
REPORTS = {
    "P": CaseReport("passed"),
    "F": CaseReport("failed", calls=[("calc.py", 1, ["x"])]),
    "B": CaseReport("failed", "SyntaxError: oops", started=False, origin=("calc.py", 0)),
    "U": CaseReport("failed", calls=[("calc.py", 1, ["y"])]),
    "E": CaseReport("failed", "RuntimeError: no database", started=False),
    "N": CaseReport("failed", "OSError: [Errno 101] Network is unreachable"),
    "V": CaseReport("failed", "KeyError: 'MODE'", unset=["MODE"]),
    "v": CaseReport("skipped", unset=["MODE"]),
    "H": CaseReport("hung"),
    "S": CaseReport("skipped"),
    "p": CaseReport("passed", skips=1),
    "M": CaseReport("failed", "ModuleNotFoundError: No module named 'numpy'"),
    "O": CaseReport("failed", "ModuleNotFoundError: No module named 'own'"),
}
FIXED = {"a.py::fixed": "FPFP"}


class Runs:
    """A test's letters are its results: before, with the patch, its tests alone, its source alone.

    `-` is absent, `B` a file that cannot be imported, and `K` one that is skipped whole. `F`
    fails in code that the patch changes, `U` in other code, and `E` before its body runs.
    """

    def __init__(self, problem, patch, tests, alter):
        self.problem, self.patch, self.tests, self.alter = problem, patch, tests, alter
        self.sandbox = SimpleNamespace(project=problem.project.location, bubblewrap=None)
        self.calls = []

    async def run(self, changes, paths, *, only=None, seed=0, **more):
        applied = self.patch.keys() - changes.keys() if self.problem.base else changes.keys()
        side = (
            0 if not applied else 1 if applied == self.patch.keys() else 2 + ("calc.py" in applied)
        )
        call, suite = SimpleNamespace(side=side, only=only, seed=seed, **more), Suite()
        for test, letters in self.tests.items():
            if (letter := letters[side]) == "-" or (only and not is_among(test, only)):
                continue
            if letter in "BK":
                suite.broken[file_of(test)] = REPORTS["B" if letter == "B" else "S"]
            else:
                suite.tests[test] = REPORTS[letter]
        self.alter(call, suite)
        self.calls.append(call)
        return suite


def rulings(tmp_path):
    """A function from a suite's results to the verdict. It keeps the `calls` of the last."""
    (tmp_path / "own.py").touch()

    def run(results, patch=SOURCE, targets=None, alter=lambda *_: None, attributed=True, **fields):
        bubblewrap = fields.pop("bubblewrap", None)
        problem = validate(RepairProblem, {"project": "."} | fields, root=tmp_path)
        targets = targets or ("the tests named" if problem.must_pass else "whatever turns green")
        runs = Runs(problem, patch, results, alter)
        runs.sandbox.bubblewrap = bubblewrap
        run.calls, evidence = runs.calls, Certificate(targets=targets, attributed=attributed)
        try:
            return anyio.run(decide, Experiment(problem, runs, patch), evidence)
        except Undecided as doubt:
            return doubt

    return run


def kind(verdict):
    return getattr(verdict, "code", type(verdict))
