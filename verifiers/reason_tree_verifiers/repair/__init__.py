"""Certify a patch by running the project's tests without it and with it, in fresh copies."""

import shlex
from dataclasses import replace
from typing import Any

from reason_tree.contract import CouldNotRun, Gap, InputError, Rejected, Solved, Verdict, Verifier
from reason_tree_verifiers import patches
from reason_tree_verifiers.repair.history import changes_since
from reason_tree_verifiers.repair.judging import judge
from reason_tree_verifiers.repair.outputs import agree, outputs, test_to_add
from reason_tree_verifiers.repair.problem import (
    Answer,
    Certificate,
    Disagreement,
    RepairProblem,
    Targets,
)
from reason_tree_verifiers.repair.suite import Runner, Undecided
from reason_tree_verifiers.sandbox import Sandbox
from reason_tree_verifiers.sandbox.folder import Folder


async def verify(problem: RepairProblem, answer: Any, certificate: Any) -> Verdict:
    evidence, project = Certificate.model_validate(certificate), problem.project
    if (evidence.targets == "the tests named") != bool(problem.must_pass):
        return Rejected("the certificate's targets are not those that the problem asks for")
    if evidence.disagreement and (answer is not None or problem.base):
        return Rejected("two rival patches leave no answer")
    rivals = evidence.disagreement
    diffs = rivals.patches if rivals else [Answer.model_validate(answer).diff]
    try:
        changes = [_changes(problem, diff) for diff in diffs]
    except InputError as error:
        return Rejected(error.message)

    verdict: Verdict
    try:
        async with Sandbox.open(project.location, problem.python, problem.require_sandbox) as box:
            try:
                if rivals:
                    verdict = await _gap(Runner(box, problem), changes, evidence.targets, rivals)
                else:
                    verdict = await judge(Runner(box, problem), changes[0], evidence.targets)
            except Undecided as doubt:
                verdict = CouldNotRun(doubt.message, doubt.code, settle=doubt.settle)
    except InputError as error:
        return CouldNotRun(error.message, error.code)
    if Folder.digest(project.location) != project.sha256:
        verdict = CouldNotRun("the project changed during the run; run again", "project_changed")
    details, warnings = {**verdict.details, **box.details}, [*verdict.warnings, *box.warnings]
    return replace(verdict, details=details, warnings=warnings)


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
    first, second = claimed.outputs
    if agree(first, second):
        return Rejected("the two outputs do not differ")
    for changes, output in zip(rivals, claimed.outputs, strict=True):
        for seed in range(3):
            seconds = runner.problem.test_timeout
            if await outputs(runner.sandbox, changes, [claimed.input], seconds, seed) != [output]:
                return Rejected(f"a patch does not always do this for {claimed.input}: {output}")
    for changes in rivals:
        verdict = await judge(runner, changes, targets)
        if not isinstance(verdict, Solved):
            return Rejected(f"one of the two patches does not pass. {verdict.claim}")
    return Gap(
        f"Two patches each make the target tests pass and break none, yet they differ: in "
        f"{claimed.input.module}, `{claimed.input}` {first} with the first, and {second} with "
        "the second.",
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
