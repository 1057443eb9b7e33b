"""From what the search found, or what the user gave, to a candidate."""

import os
from dataclasses import replace

from reason_tree.contract import (
    Candidate,
    Finding,
    InputError,
    Node,
    Reason,
    Result,
    Run,
    Status,
    read_text,
)
from reason_tree_adapters.inputs.diffs import read_diff, write_diff
from reason_tree_adapters.repair.adapter import WIDEN, PatchMove, PatchState, Repair
from reason_tree_adapters.repair.rivals.choice import PatchChoice
from reason_tree_adapters.repair.rivals.inquiry import Inquiry
from reason_tree_verifiers.repair.certificate import Certificate, Targets
from reason_tree_verifiers.repair.problem import RepairProblem
from reason_tree_verifiers.shared import patches
from reason_tree_verifiers.shared.history import changes_since
from reason_tree_verifiers.shared.patches import Changes
from reason_tree_verifiers.shared.patches.parsing import MAX_BYTES
from reason_tree_verifiers.shared.sandbox import Sandbox, variables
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
    adapter, refused = finding.adapter_as(Repair), [it.candidate.answer for it in run.rejections]
    is_looking = run.problem.rivals and len(finding.survivors) <= MAX_RIVALS
    if finding.kind == "goal" and is_looking:
        return None
    found = [(_name(adapter, it), it.state) for it in finding.survivors]
    found += adapter.passing_diffs if found else ()
    patches = {name: state.changes for name, state in found if {"diff": state.diff} not in refused}
    if patches:
        return await _chosen(run, finding, patches, Certificate(targets=targets, attributed=True))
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


def _name(adapter: Repair, node: Node[PatchState, PatchMove]) -> str:
    steps = zip(node.path, node.actions, strict=False)
    return ", then ".join(
        adapter.describe(at.state, move) for at, move in steps if move is not WIDEN
    )


async def _chosen(
    run: Run[RepairProblem], finding: _Finding, patches: dict[str, Changes], evidence: Certificate
) -> Candidate:
    """Without `--rivals`, the evidence only decides among several patches that were offered."""
    adapter = finding.adapter_as(Repair)
    if not (run.problem.rivals or adapter.passing_diffs[1:]):
        return _candidate(next(iter(patches.values())), evidence)
    choice = PatchChoice(run, adapter.pool.sandbox, patches)
    name = await choice.choose()
    may_disagree = run.problem.rivals and all(it.candidate.answer for it in run.rejections)
    found = await choice.disagreement(name) if may_disagree else None
    inquiry = choice.inquiries[name]
    run.details["rivals"] = inquiry.details | choice.details
    for other, why in choice.details["set_aside"].items():
        if other != name and other in [move.name for move in adapter.given]:
            run.warn(f"--patch {other} passes, but was set aside for a finding: {why}.")
    if found:
        return Candidate(None, Certificate(targets=evidence.targets, disagreement=found))
    if not run.problem.rivals:
        candidate = _candidate(patches[name], evidence)
    else:
        candidate = _with_search(run, patches[name], evidence, inquiry)
    return replace(candidate, tree=choice.marked(finding.tree(), name))


def _with_search(
    run: Run[RepairProblem], patch: Changes, evidence: Certificate, inquiry: Inquiry
) -> Candidate:
    for warning in inquiry.warnings:
        run.warn(warning)
    return _candidate(patch, evidence.model_copy(update={"search": inquiry.search}))


def _candidate(changes: Changes, certificate: Certificate | None) -> Candidate:
    answer = {"diff": write_diff(changes)}
    if len(answer["diff"].encode()) > MAX_BYTES:
        raise InputError(f"the diff is past the limit of {MAX_BYTES:,} bytes", "too_large")
    evidence = certificate and certificate.model_dump(exclude_defaults=True)
    return Candidate(
        answer, evidence, text=f"a patch to {some(sorted(changes)) if changes else 'nothing'}"
    )


def _rank_patch_files(run: Run[RepairProblem], finding: _Finding) -> None:
    given = finding.adapter_as(Repair).given
    nodes = [*finding.best.path[0].children, *finding.survivors]
    checks = {it.action.name: it.check for it in nodes if it.action and it.action in given}
    screened = {it.action.name: it.state.screening for it in nodes if it.action}
    errors = {name: {"error": it.error} for name, it in screened.items() if it and it.error}
    ranked = sorted(checks.items(), key=lambda each: -each[1].score)
    if ranked:
        run.details["patches"] = [
            {"patch": name, "passes": check.status is Status.PASS, "note": check.note}
            | errors.get(name, {})
            for name, check in ranked
        ]
    for name, check in ranked:
        if check.status is Status.FAIL:
            run.warn(f"--patch {name} was set aside: {check.note.rstrip('.')}.")


async def read_answer(run: Run[RepairProblem], answer: str) -> Candidate:
    problem, root = run.problem, run.problem.project.location
    if run.options.patch:
        raise InputError("--patch is for `solve`; `check` takes --answer", "usage", "patch")
    if bool(answer) == bool(problem.base):
        raise InputError("give either --answer FILE, a patch, or --base REF", "usage", "answer")
    if problem.base:
        changes = changes_since(root, problem.base, problem.head)
        if not changes and problem.require == "fix":
            why = "; --head leaves out what is not committed" if problem.head else ""
            raise InputError(f"--base: the project has not changed since then{why}", field="base")
    elif "\n" in answer:
        changes = read_diff(answer, root, "--answer", warn=run.warn)
    else:
        changes = read_diff(read_text(answer), root, answer, warn=run.warn)
    targets: Targets = "the tests named" if problem.must_pass else "whatever turns green"
    certificate = Certificate(targets=targets, attributed=True)
    if not problem.rivals:
        return _candidate(changes, certificate)
    async with Sandbox.open(root, problem.python, problem.require_sandbox) as box:
        if all(name in os.environ for name in variables.passed_through(problem.env)):
            box = replace(box, given=variables.resolve(problem.env))  # Else the verifier refuses.
        box = box.at(problem.head) if problem.head else box
        async with Inquiry.open(run, box, changes, run.options.rivals_timeout) as inquiry:
            await inquiry.attack()
    run.details["rivals"] = inquiry.details
    return replace(_with_search(run, changes, certificate, inquiry), tree=inquiry.tree)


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
