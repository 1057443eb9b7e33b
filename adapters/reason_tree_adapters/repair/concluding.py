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
from reason_tree_adapters.repair.adapter import LOOK_FOR_RIVALS, Move, Repair, State
from reason_tree_adapters.repair.rivals import Rivalry
from reason_tree_verifiers.repair.history import changes_since
from reason_tree_verifiers.repair.problem import Certificate, RepairProblem, Targets
from reason_tree_verifiers.shared import patches
from reason_tree_verifiers.shared.patches import Changes
from reason_tree_verifiers.shared.patches.parsing import MAX_BYTES
from reason_tree_verifiers.shared.sandbox.folder import Folder
from reason_tree_verifiers.shared.wording import some

MAX_RIVALS = 8


async def conclude(run: Run[RepairProblem], finding: Finding[State, Move]) -> Candidate | None:
    adapter: Repair = finding.adapter
    if obstacle := adapter.obstacle:
        reason = Reason(code=obstacle.code, message=obstacle.message)
        return Candidate(None, reason=reason, settle=obstacle.settle)
    _rank_patch_files(run, adapter)
    targets: Targets = "the tests named" if run.problem.must_pass else "every failing test"
    if finding.kind == "goal" and run.options.rivals:
        return await _rivals(adapter, finding, targets)
    refused = [each.candidate.answer for each in run.rejections]
    for node in finding.survivors:
        if {"diff": node.state.diff} not in refused:
            _report_rivals(run, adapter)
            return _candidate(node.state.changes, Certificate(targets=targets))
    if finding.kind != "stopped":
        return None
    settle = [
        "Narrow the search with --source or --must-pass, or give it longer with --timeout.",
        "Offer a patch with --patch, or let a model suggest some with --propose.",
    ]
    if not finding.best.state.changes or finding.best.check.status is not Status.OPEN:
        return Candidate(None, settle=settle)
    guess = _candidate(finding.best.state.changes, None)
    return Candidate(
        guess.answer, text=f"{guess.text}, which fixes some of the tests", settle=settle
    )


def _candidate(changes: Changes, certificate: Certificate | None) -> Candidate:
    answer = {"diff": patches.render(changes)}
    if len(answer["diff"].encode()) > MAX_BYTES:
        raise InputError(f"the diff is past the limit of {MAX_BYTES:,} bytes", "too_large")
    evidence = certificate and certificate.model_dump(exclude_none=True)
    return Candidate(answer, evidence, text=f"a patch to {some(sorted(changes))}")


async def _rivals(
    adapter: Repair, finding: Finding[State, Move], targets: Targets
) -> Candidate | None:
    """Hold the first passing patch back, and compare each later one with it."""
    changes = finding.best.state.changes
    if adapter.rivalry is None:
        survey = (await adapter.screener(adapter.root)).survey
        adapter.rivalry = Rivalry(adapter.pool.sandbox, survey, changes)
        adapter.allowance = LOOK_FOR_RIVALS
        return None
    if adapter.rivalry.compared >= MAX_RIVALS:
        adapter.allowance = 0
        return None
    if disagreement := await adapter.rivalry.disagreement(changes):
        return Candidate(None, Certificate(targets=targets, disagreement=disagreement))
    return None


def _report_rivals(run: Run[RepairProblem], adapter: Repair) -> None:
    if rivalry := adapter.rivalry:
        run.details["rivals"] = {"patches": rivalry.compared, "inputs": len(rivalry.inputs)}
        if rivalry.compared and not rivalry.inputs:
            run.warn(
                "The patch has rivals that pass too, and they could not be compared: the tests "
                "make no call with literal arguments that could be varied."
            )


def _rank_patch_files(run: Run[RepairProblem], adapter: Repair) -> None:
    tried = [(move, adapter.tried[move]) for move in adapter.given if move in adapter.tried]
    tried.sort(key=lambda each: -each[1].score)
    if tried:
        run.details["patches"] = [
            {"patch": move.name, "passes": check.status is Status.PASS, "note": check.note}
            for move, check in tried
        ]
    for move, check in tried:
        if check.status is Status.FAIL:
            run.warn(f"--patch {move.name} was set aside: {check.note.rstrip('.')}.")


def judge(run: Run[RepairProblem], answer: str) -> Candidate:
    problem, root = run.problem, run.problem.project.location
    for name in ("patch", "rivals"):
        if getattr(run.options, name):
            raise InputError(f"--{name} is for `solve`; `check` takes --answer", "usage", name)
    if bool(answer) == bool(problem.base):
        raise InputError("give either --answer FILE, a patch, or --base REF", "usage", "answer")
    if problem.base:
        changes = changes_since(root, problem.base)
        if not changes:
            raise InputError("--base: the project has not changed since then", field="base")
    elif "\n" in answer:
        changes = patches.apply(answer, root, "--answer", warn=run.warn)
    else:
        changes = patches.apply(read_text(answer), root, answer, warn=run.warn)
    targets: Targets = "the tests named" if problem.must_pass else "whatever turns green"
    return _candidate(changes, Certificate(targets=targets))


def act(run: Run[RepairProblem], result: Result) -> None:
    if not run.options.apply:
        return
    project = run.problem.project
    if Folder.digest(project.location) != project.sha256:
        raise InputError("--apply: the project has changed since; nothing was written")
    try:
        changes = patches.apply(result.answer["diff"], project.location, "the patch")
        patches.write_apart(project.location, changes)
    except OSError as error:
        raise InputError(f"--apply: cannot write the patch: {error.strerror}") from None
