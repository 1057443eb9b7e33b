"""Certify a patch by running the project's tests without it and with it, in fresh copies."""

import shlex
from typing import Any

from reason_tree.contract import Gap, InputError, Rejected, Solved, Verdict, Verifier
from reason_tree_verifiers.repair.history import changes_since
from reason_tree_verifiers.repair.judging import judge, suite_remark
from reason_tree_verifiers.repair.outputs import agree, outputs, test_to_add
from reason_tree_verifiers.repair.problem import (
    Answer,
    Certificate,
    Disagreement,
    RepairProblem,
    Targets,
)
from reason_tree_verifiers.repair.suite import Runner
from reason_tree_verifiers.shared import patches
from reason_tree_verifiers.shared.sandbox import Sandbox, examine

ROUNDS_FOR_OUTPUTS = 5


async def verify(problem: RepairProblem, answer: Any, certificate: Any) -> Verdict:
    evidence, project = Certificate.model_validate(certificate), problem.project
    if (evidence.targets == "the tests named") != bool(problem.must_pass):
        return Rejected("the certificate's targets are not those that the problem asks for")
    rivals = evidence.disagreement
    if rivals and (answer is not None or problem.base):
        return Rejected("two rival patches leave no answer")
    if rivals and evidence.targets == "whatever turns green":
        return Rejected("two rival patches must pass the same tests")
    if rivals and (len(set(rivals.patches)) == 1 or agree(*rivals.outputs)):
        return Rejected("the two patches, or their outputs, do not differ")
    diffs = rivals.patches if rivals else [Answer.model_validate(answer).diff]
    try:
        changes = [_changes(problem, diff) for diff in diffs]
    except InputError as error:
        return Rejected(error.message)

    async def experiment(sandbox: Sandbox) -> Verdict:
        if rivals:
            return await _gap(Runner(sandbox, problem), changes, evidence.targets, rivals)
        return await judge(Runner(sandbox, problem), changes[0], evidence.targets)

    return await examine(project.location, problem.python, problem.require_sandbox, experiment)


def _changes(problem: RepairProblem, diff: str) -> patches.Changes:
    root = problem.project.location
    changes = (
        changes_since(root, problem.base) if problem.base else patches.apply(diff, root, "diff")
    )
    if patches.render(changes) != diff:
        raise InputError("the diff is not written as git would write it for this project")
    return changes


async def _gap(
    runner: Runner, rivals: list[patches.Changes], targets: Targets, claimed: Disagreement
) -> Verdict:
    (first, second), seconds = claimed.outputs, runner.problem.test_timeout
    for seed in range(ROUNDS_FOR_OUTPUTS):  # In turns, so that the clock favours neither.
        for changes, output in zip(rivals, claimed.outputs, strict=True):
            if await outputs(runner.sandbox, changes, [claimed.input], seconds, seed) != [output]:
                return Rejected(f"a patch does not always do this for {claimed.input}: {output}")
    for changes in rivals:
        verdict = await judge(runner, changes, targets)
        if not isinstance(verdict, Solved):
            return Rejected(f"one of the two patches does not pass. {verdict.claim}")
    return Gap(
        f"Two patches each make the target tests pass and break none, yet they differ: in "
        f"{claimed.input.module}, `{claimed.input}` {first} with the first, and {second} with "
        f"the second.{suite_remark(runner.problem)}",
        details={"test_to_add": test_to_add(claimed)},
        settle=[
            f"Add a test of `{claimed.input}` with the output that you expect, and solve again."
        ],
    )


def commands(problem: RepairProblem) -> list[str]:
    tests = shlex.join([problem.python or "python", "-m", "pytest", *problem.tests])
    history = [f"git diff {problem.base}"] if problem.base else []
    return [*history, f"{tests}  # in copies of the project, with and without the result's patch"]


verifier = Verifier("repair", RepairProblem, verify, commands=commands, timeout=3600)
