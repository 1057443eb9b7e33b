"""Turn the branches' evidence into a candidate. A cause counts once the others are ruled out."""

from dataclasses import replace

from reason_tree.contract import (
    TRY_ALL,
    Candidate,
    Finding,
    InputError,
    Reason,
    Run,
    Stop,
    did_you_mean,
)
from reason_tree_adapters.diagnose.adapter import Inquiry, open_adapter
from reason_tree_verifiers.diagnose.certificate import Certificate
from reason_tree_verifiers.diagnose.problem import DiagnoseProblem
from reason_tree_verifiers.shared.sandbox.shell import ending


def conclude(
    run: Run[DiagnoseProblem], finding: Finding[Inquiry, str], cause: str | None = None
) -> Candidate:
    ends = [leaf.state for leaf in finding.leaves if leaf.stop is not Stop.EXPAND]
    if obstacle := next((end.obstacle for end in ends if end.obstacle), None):
        reason = Reason(code=obstacle.code, message=obstacle.message)
        return Candidate(None, reason=reason, settle=obstacle.settle)
    found = {end.hypothesis: end.evidence for end in ends if end.evidence}
    standing = [name for name, evidence in found.items() if evidence.stands]
    if cause not in found or not found[cause].cleared:
        cause = None if len(standing) > 1 else cause or next(iter(standing), None)
    evidence, whole = Certificate(evidence=found), len(found) == len(run.problem.hypotheses)
    answer = None if cause is None else {"cause": cause}
    details = evidence.model_dump()
    if symptom := next((end.symptom for end in ends), None):
        details["symptom"] = ending(symptom)
    return Candidate(answer, evidence if whole else None, details=details)


async def read_answer(run: Run[DiagnoseProblem], answer: str) -> Candidate:
    names = run.problem.hypotheses
    alike = [name for name in names if name.casefold().split() == answer.casefold().split()]
    if answer not in names and len(alike) != 1:
        hint = did_you_mean(answer, names) or f" They are: {', '.join(names)}."
        raise InputError(f"--answer: no hypothesis is named {answer!r}.{hint}", field="answer")
    async with open_adapter(run) as adapter:
        finding = await run.explore(adapter, run.problem, TRY_ALL)
    candidate = conclude(run, finding, answer if answer in names else alike[0])
    return replace(candidate, tree=finding.tree())
