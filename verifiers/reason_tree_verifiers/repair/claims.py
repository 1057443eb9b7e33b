"""The wording of what the runs showed."""

import os
import shlex
from collections.abc import Collection, Mapping
from pathlib import Path

from reason_tree_verifiers.repair.certificate import Targets
from reason_tree_verifiers.repair.problem import RepairProblem
from reason_tree_verifiers.shared.pytest_runs.split import outer_configuration
from reason_tree_verifiers.shared.pytest_runs.suite import Suite
from reason_tree_verifiers.shared.wording import count, some


def passes(
    problem: RepairProblem,
    targets: Targets,
    passing: int,
    fixed: list[str],
    remarks: str,
    *,
    brings_tests: bool,
    edits_tests: bool,
) -> str:
    tests = "This 1 test passes" if passing == 1 else f"These {passing:,} tests pass"
    without = "On the old source, at least" if brings_tests else "Without it,"
    fail = "fails or times out" if len(fixed) == 1 else "fail or time out"
    scope = {
        "the tests named": f", and nothing in {some(problem.must_pass)} fails",
        "every failing test": ", and no failing test is left",
        "whatever turns green": "",
    }[targets]
    return (
        f"{tests} with the patch, on fresh copies. {without} {len(fixed):,} of "
        f"them {fail}: {some(fixed, 3)}. None that passed before "
        f"{'now fails' if edits_tests else 'is lost'}{scope}.{remarks} "
        "That shows that these tests pass, not that the code is correct."
    )


def no_regression(passing: int, added: int, remarks: str, *, edits_tests: bool) -> str:
    tests = "1 test passes" if passing == 1 else f"{passing:,} tests pass"
    new = f" It adds {added:,} of them, and none that it adds fails." if added else ""
    return (
        f"No regression: {tests} with the patch, on fresh copies. None that "
        f"passed before {'now fails' if edits_tests else 'is lost'}.{new}{remarks} "
        "That shows that these tests pass, not that the code is correct."
    )


def unchanged(problem: RepairProblem) -> str:
    what = f"Commit {problem.head[:12]}" if problem.head else "The working tree"
    return f"{what} changes nothing in the project since {problem.base:.12}, so no test was run."


def refuted(tests: Mapping[str, str], remarks: str, *, only_unfixed: bool) -> str:
    lead = "The patch turns no failing test green" if only_unfixed else "The patch is refuted"
    return f"{lead}: {some([f'{test} {why}' for test, why in sorted(tests.items())])}.{remarks}"


def remarks(problem: RepairProblem, deselected: int, edits: list[str]) -> str:
    """Names the suite, unless it is all that pytest finds, and any allowed changes to it."""
    suite = f" The suite is `{problem.test_command or shlex.join(['pytest', *problem.tests])}`"
    suite += f", which deselects {count(deselected, 'test')}." if deselected else "."
    allowed = f" Changes to the tests were allowed: {some(edits)}." if edits else ""
    said = [
        suite if deselected or problem.tests or problem.test_command else "",
        f" Each copy was built with `{problem.build}`." if problem.build else "",
        f" The tests were given {some(problem.env)}." if problem.env else "",
        f" The patched code is commit {problem.head[:12]}." if problem.head else "",
    ]
    return "".join(said) + allowed


def uncounted(
    run: Suite, unfixed: Collection[str], skipped: Collection[str], unsteady: Collection[str]
) -> list[str]:
    def with_cause(test: str) -> str:
        lacks = run.setup_fault(test)
        cause = f"seems to need {lacks}" if lacks else run[test].note[:100]
        return f"{test} ({cause})" if cause else test

    return [
        f"{count(len(tests), 'test')} {what}: {some([*map(with_cause, sorted(tests))])}."
        for tests, what in [
            (unfixed, "failing without the patch and not passing with it, and not counted"),
            (skipped, "skipped or expected to fail, and not counted"),
            (unsteady, "flaky without the patch and steady with it, and not counted as fixed"),
        ]
        if tests
    ]


def not_built(sources: list[str]) -> list[str]:
    warning = (
        f"Nothing is built here: unless the tests build {some(sources)}, they say nothing of it."
    )
    return [warning] if sources else []


def differences(project: Path, run: Suite) -> list[str]:
    """How this run was unlike `pytest` in the checkout, where that could matter."""
    found = []
    if withheld := sorted(run.withheld()):
        found.append(f"The tests read {some(withheld)}, which the sandbox withholds.")
    if options := [name for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS") if os.environ.get(name)]:
        found.append(f"pytest took settings from your {some(options)}, which no result records.")
    if run.failing and run.distributed:
        found.append("The tests ran in one process, not among the workers of pytest-xdist.")
    if run.failing and (outer := outer_configuration(project)):
        found.append(f"pytest did not read {outer}, which is outside the project's folder.")
    return found
