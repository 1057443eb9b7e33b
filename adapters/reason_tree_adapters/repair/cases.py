"""Problems for the conformance check, and benchmark cases with hidden tests as their key."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import anyio

from reason_tree.contract import Case, InputError, Record, Result, parse_yaml, read_text, validate
from reason_tree_verifiers.repair.problem import RepairProblem
from reason_tree_verifiers.shared import patches
from reason_tree_verifiers.shared.pytest_runs.runner import Runner
from reason_tree_verifiers.shared.pytest_runs.suite import file_of
from reason_tree_verifiers.shared.sandbox import Sandbox

_HIDDEN = "test_hidden_from_the_search.py"


class _CaseEntry(Record):
    project: str
    bug: str = ""
    hidden_tests: str


def examples(scratch: Path) -> Iterator[RepairProblem]:
    (scratch / "ages.py").write_text("def is_adult(age):\n    return age > 18\n")
    (scratch / "test_ages.py").write_text(
        "from ages import is_adult\n\n\n"
        "def test_boundary():\n    assert is_adult(18) and is_adult(19) and not is_adult(17)\n"
    )
    yield validate(RepairProblem, {"project": "."}, root=scratch)


def cases(path: Path) -> Iterator[Case[RepairProblem]]:
    """A YAML list, each entry with a `project` folder beside the file, and its `hidden_tests`."""
    rows = parse_yaml(read_text(path), str(path))
    if not isinstance(rows, list):
        raise InputError(f"{path}: expected a list of entries with `project` and `hidden_tests`")
    for number, data in enumerate(rows, 1):
        row = validate(_CaseEntry, data, where=f"{path}, entry {number}")
        fields = {"id": row.project, "project": "."}
        problem = validate(RepairProblem, fields, root=path.parent / row.project)
        yield Case(problem, {"hidden_tests": row.hidden_tests}, {"bug": row.bug})


def grade(result: Result, key: Any) -> dict[str, bool]:
    """A verified patch that fails the hidden tests is overfitted. Its claim is still true."""
    if result.outcome != "solved":
        return {"right": False, "overfitted": False, "false_verified": False}
    with ThreadPoolExecutor(1) as thread:  # The caller may be running an event loop.
        failing = thread.submit(anyio.run, _failing, result, key["hidden_tests"]).result()
    return {
        "right": not failing,
        "overfitted": failing == {_HIDDEN},
        "false_verified": bool(failing - {_HIDDEN}),
    }


async def _failing(result: Result, tests: str) -> set[str]:
    """The test files that do not pass with the patch, the hidden one included."""
    problem = validate(RepairProblem, result.problem, root=Path(result.root or "."))
    root = problem.project.location
    patch = patches.apply_exactly(result.answer["diff"], root, "the answer")
    changes = {**patch, _HIDDEN: patches.Change(None, tests.encode())}
    async with Sandbox.open(root, problem.python, problem.require_sandbox) as sandbox:
        runner = Runner(sandbox, problem.tests, problem.test_timeout)
        suites = [await runner.run(changes, only=[_HIDDEN]), await runner.run(patch)]
    return {file_of(test) for suite in suites for test in suite.failing}
