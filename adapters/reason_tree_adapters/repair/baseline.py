"""The tests as they stand: what there is to fix, or why there is nothing to search for."""

from dataclasses import dataclass

from reason_tree.contract import InputError
from reason_tree_verifiers.repair.problem import RepairProblem
from reason_tree_verifiers.shared.pytest_runs.runner import (
    Runner,
    cannot_run,
    missing_dependency,
    missing_variable,
    select,
)
from reason_tree_verifiers.shared.pytest_runs.split import is_test
from reason_tree_verifiers.shared.pytest_runs.suite import Suite, is_under
from reason_tree_verifiers.shared.sandbox import Sandbox, Undecided
from reason_tree_verifiers.shared.sandbox.folder import files


@dataclass(frozen=True)
class Baseline:
    suite: Suite
    targets: frozenset[str]
    order: tuple[str, ...]
    """The targets and the passing tests, as pytest runs them."""
    sources: list[str]
    """The Python files that may be edited."""


async def take_baseline(problem: RepairProblem, sandbox: Sandbox) -> Baseline:
    paths = files(sandbox.project)
    try:
        suite = await Runner(sandbox, problem.tests, problem.test_timeout).run({})
        targets = _targets(suite, problem.must_pass)
        needed = Suite({name: suite[name] for name in targets}).missing_modules(paths)
        if needed:
            raise missing_dependency(needed)
        if withheld := {name for test in targets for name in suite.withheld(test)}:
            raise missing_variable(withheld)
        if all(map(suite.setup_fault, targets)):
            raise cannot_run(suite, min(targets))
    except Undecided as cause:
        raise InputError(" ".join([f"{cause.message}.", *cause.settle]), cause.code) from None
    everything = suite.broken | suite.tests
    test_code = suite.test_files | suite.plugins
    sources = [
        path
        for path in paths
        if path.endswith(".py") and not is_test(path) and path not in test_code
        if any(is_under(path, allowed) for allowed in problem.source or ["."])
        if not (sandbox.project / path).is_symlink()
    ]
    order = tuple(name for name, each in everything.items() if each.passes or name in targets)
    return Baseline(suite, targets, order, sources)


def _targets(suite: Suite, must_pass: list[str]) -> frozenset[str]:
    if not suite.tests and not suite.failing:
        raise Undecided("no_tests", "pytest collected no test", "Name the suite with --tests.")
    if not suite.failing:
        message = "no test fails, so there is nothing to repair"
        raise Undecided("no_failing_test", message, "Add a test that shows the bug.")
    targets = set() if must_pass else set(suite.failing)
    for name in must_pass:
        meant = select(name, suite.tests | suite.failing) & suite.failing.keys()
        if not meant:
            raise Undecided("no_failing_test", f"--must-pass: {name} does not fail")
        targets |= meant
    return frozenset(targets)
