"""The wording of what the runs showed."""

import shlex
from collections.abc import Collection, Mapping

from reason_tree_verifiers.repair.certificate import Disagreement, Targets
from reason_tree_verifiers.repair.problem import RepairProblem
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
    without = "On the old source" if brings_tests else "Without it"
    fail = "fails or times out" if len(fixed) == 1 else "fail or time out"
    scope = {
        "the tests named": f", and nothing in {some(problem.must_pass)} fails",
        "every failing test": ", and no failing test is left",
        "whatever turns green": "",
    }[targets]
    return (
        f"{tests} with the patch, in repeated runs on fresh copies. {without}, {len(fixed):,} of "
        f"them {fail}: {some(fixed, 3)}. None that passed before "
        f"{'now fails' if edits_tests else 'is lost'}{scope}.{remarks} "
        "That shows that these tests pass, not that the code is correct."
    )


def refuted(tests: Mapping[str, str], remarks: str, *, only_unfixed: bool) -> str:
    lead = "The patch turns no failing test green" if only_unfixed else "The patch is refuted"
    return f"{lead}: {some([f'{test} {why}' for test, why in sorted(tests.items())])}.{remarks}"


def gap(problem: RepairProblem, rivals: Disagreement) -> str:
    first, second = rivals.outputs
    return (
        f"Two patches each make the target tests pass and break none, yet they differ: in "
        f"{rivals.input.module}, `{rivals.input}` {first} with the first, and {second} with "
        f"the second.{remarks(problem, 0, [])}"
    )


def remarks(problem: RepairProblem, deselected: int, edits: list[str]) -> str:
    """Names the suite, unless it is all that pytest finds, and any allowed changes to it."""
    suite = f" The suite is `{shlex.join(['pytest', *problem.tests])}`"
    suite += f", which deselects {count(deselected, 'test')}." if deselected else "."
    allowed = f" Changes to the tests were allowed: {some(edits)}." if edits else ""
    return (suite if deselected or problem.tests else "") + allowed


def uncounted(unfixed: Collection[str], skipped: Collection[str]) -> list[str]:
    return [
        f"{count(len(tests), 'test')} {what}, and not counted: {some(sorted(tests))}."
        for tests, what in [
            (unfixed, "failing without the patch and not passing with it"),
            (skipped, "skipped or expected to fail"),
        ]
        if tests
    ]


def test_to_add(disagreement: Disagreement) -> str:
    """A test with a line for each patch, of which the user keeps the one that is right."""
    *setup, call = disagreement.input.statements
    lines = ["def test_that_tells_the_patches_apart():", *setup, "# Keep the line that is right."]
    for number, output in enumerate(disagreement.outputs, 1):
        verb, _, value = output.partition(" ")
        check = {
            "returns": f"assert {call} == {value}",
            "yields": f"assert list({call}) == {value}",
            "raises": f"with pytest.raises({value}): {call}",
        }.get(verb, f"{call}  # Assert that it {output}")
        lines.append(f"{check}  # patch {number}")
    return "\n    ".join(lines) + "\n"
