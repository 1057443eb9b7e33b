"""From what the search found, or what the user gave, to a candidate."""

from reason_tree.contract import (
    Candidate,
    Finding,
    InputError,
    Reason,
    Result,
    Run,
    Status,
    read_text,
)
from reason_tree_adapters.inputs.diffs import read_diff, write_diff
from reason_tree_adapters.repair.adapter import PatchMove, PatchState, Repair
from reason_tree_adapters.repair.rivals import disagreement, varied_inputs
from reason_tree_verifiers.repair.certificate import Certificate, Disagreement, Targets
from reason_tree_verifiers.repair.problem import RepairProblem
from reason_tree_verifiers.shared import patches
from reason_tree_verifiers.shared.history import changes_since
from reason_tree_verifiers.shared.patches import Changes
from reason_tree_verifiers.shared.patches.parsing import MAX_BYTES
from reason_tree_verifiers.shared.sandbox.folder import Folder
from reason_tree_verifiers.shared.wording import some

MAX_RIVALS = 8

_Finding = Finding[PatchState, PatchMove]


async def conclude(run: Run[RepairProblem], finding: _Finding) -> Candidate | None:
    if obstacle := finding.best.path[0].state.obstacle:
        reason = Reason(code=obstacle.code, message=obstacle.message)
        return Candidate(None, reason=reason, settle=obstacle.settle)
    _rank_patch_files(run, finding)
    targets: Targets = "the tests named" if run.problem.must_pass else "every failing test"
    if finding.kind == "goal" and run.options.rivals:
        if found := await _rivals(run, finding):
            return Candidate(None, Certificate(targets=targets, disagreement=found))
        if len(finding.survivors) <= MAX_RIVALS:
            return None
    refused = [each.candidate.answer for each in run.rejections]
    for node in finding.survivors:
        if {"diff": node.state.diff} not in refused:
            return _candidate(node.state.changes, Certificate(targets=targets, attributed=True))
    if finding.kind != "stopped":
        return None
    settle = [
        "Narrow the search with --source or --must-pass, or give it longer with --timeout.",
        "Offer a patch with --patch, or let a model suggest some with --propose.",
    ]
    if not finding.best.state.changes or finding.best.check.status is not Status.OPEN:
        return Candidate(None, settle=settle)
    guess = _candidate(finding.best.state.changes, None)
    text = f"{guess.text}, which fixes some of the tests"
    return Candidate(guess.answer, text=text, settle=settle)


def _candidate(changes: Changes, certificate: Certificate | None) -> Candidate:
    answer = {"diff": write_diff(changes)}
    if len(answer["diff"].encode()) > MAX_BYTES:
        raise InputError(f"the diff is past the limit of {MAX_BYTES:,} bytes", "too_large")
    evidence = certificate and certificate.model_dump(exclude_defaults=True)
    return Candidate(
        answer, evidence, text=f"a patch to {some(sorted(changes)) if changes else 'nothing'}"
    )


async def _rivals(run: Run[RepairProblem], finding: _Finding) -> Disagreement | None:
    """Compare the latest passing patch with the first."""
    adapter, (first, *rivals) = finding.adapter_as(Repair), finding.survivors
    inputs = varied_inputs(adapter.survey, first.state.changes)
    run.details["rivals"] = {"patches": len(rivals), "inputs": len(inputs)}
    if not rivals:
        return None
    if not inputs:
        run.warn(
            "The patch has rivals that pass too, and they could not be compared: the tests "
            "make no call with literal arguments that could be varied."
        )
        return None
    pair = first.state.changes, rivals[-1].state.changes
    return await disagreement(adapter.pool.sandbox, *pair, inputs)


def _rank_patch_files(run: Run[RepairProblem], finding: _Finding) -> None:
    given = finding.adapter_as(Repair).given
    nodes = [*finding.best.path[0].children, *finding.survivors]
    checks = {it.action.name: it.check for it in nodes if it.action and it.action in given}
    ranked = sorted(checks.items(), key=lambda each: -each[1].score)
    if ranked:
        run.details["patches"] = [
            {"patch": name, "passes": check.status is Status.PASS, "note": check.note}
            for name, check in ranked
        ]
    for name, check in ranked:
        if check.status is Status.FAIL:
            run.warn(f"--patch {name} was set aside: {check.note.rstrip('.')}.")


def read_answer(run: Run[RepairProblem], answer: str) -> Candidate:
    problem, root = run.problem, run.problem.project.location
    for name in ("patch", "rivals"):
        if getattr(run.options, name):
            raise InputError(f"--{name} is for `solve`; `check` takes --answer", "usage", name)
    if bool(answer) == bool(problem.base):
        raise InputError("give either --answer FILE, a patch, or --base REF", "usage", "answer")
    if problem.base:
        changes = changes_since(root, problem.base, problem.head)
        if not changes and problem.require == "fix":
            raise InputError("--base: the project has not changed since then", field="base")
    elif "\n" in answer:
        changes = read_diff(answer, root, "--answer", warn=run.warn)
    else:
        changes = read_diff(read_text(answer), root, answer, warn=run.warn)
    targets: Targets = "the tests named" if problem.must_pass else "whatever turns green"
    return _candidate(changes, Certificate(targets=targets, attributed=True))


def act(run: Run[RepairProblem], result: Result) -> None:
    if not run.options.apply:
        return
    project = run.problem.project
    if Folder.digest(project.location) != project.sha256:
        raise InputError("--apply: the project has changed since; nothing was written")
    try:
        changes = patches.apply_exactly(result.answer["diff"], project.location, "the patch")
        patches.write_apart(project.location, changes)
    except OSError as error:
        raise InputError(f"--apply: cannot write the patch: {error.strerror}") from None
