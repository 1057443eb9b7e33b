"""From a chain of thoughts to a candidate, or to the reason why there is none."""

from dataclasses import replace

from reason_tree.contract import Branch, Candidate, Finding, InputError, Reason, Run, validate
from reason_tree_adapters.think.adapter import Chain, Think
from reason_tree_adapters.think.thinker import Thought
from reason_tree_verifiers.think.certificate import Answer
from reason_tree_verifiers.think.problem import MAX_TEXT, Question


def conclude(run: Run[Question], finding: Finding[Chain, Thought]) -> Candidate | None:
    """Send each answer to the check. With no check, wait for the end and return the best."""
    if finding.kind != "stopped" and (finding.kind != "goal" or run.problem.check is None):
        return None
    finding.survivors.sort(key=lambda node: -node.check.score)  # The tree shows the first few.
    chosen = next(iter(finding.survivors), finding.best)
    path = [(str(node.action), node.action.text) for node in chosen.path if node.action]
    printed = {each.reason: each.details.get("check_output", "")[-400:] for each in run.rejections}
    _relabel(tree := finding.tree(), path, printed)
    if finding.survivors:
        return replace(_candidate(run, chosen.state.answer), tree=tree)
    reason, settle = _why_none(run, finding.adapter_as(Think))
    return Candidate(None, reason=reason, settle=settle, tree=tree)


def _relabel(branch: Branch, path: list[tuple[str, str]], printed: dict[str, str]) -> None:
    """A rating refutes nothing, so only the chosen path and the check's rejections are marked."""
    for child in branch.children:
        chosen = path[:1] == [(child.action, child.state)]
        if child.fate == "rejected":
            child.note = printed.get(child.note) or child.note
        else:
            child.fate = "survived" if chosen else "open"
        _relabel(child, path[1:] if chosen else [], printed)


def read_answer(run: Run[Question], answer: str) -> Candidate:
    if not 0 < len(answer.strip()) <= MAX_TEXT:
        raise InputError(f"--answer: give from 1 to {MAX_TEXT:,} characters", field="answer")
    return _candidate(run, validate(Answer, {"text": answer.strip()}, where="--answer").text)


def _candidate(run: Run[Question], answer: str | None) -> Candidate:
    if run.problem.check is not None:
        return Candidate({"text": answer}, {})
    reason = Reason(code="no_check", message="nothing has checked this answer")
    settle = "Give --check COMMAND: a program that reads an answer, and exits 0 if it is right."
    return Candidate({"text": answer}, reason=reason, settle=[settle])


def _why_none(run: Run[Question], think: Think) -> tuple[Reason | None, list[str]]:
    """Why no answer was found. On `None`, the controller names the budget that ran out."""
    if None in think.replies.values():
        return None, []
    if run.rejections and all(each.code == "check_crashed" for each in run.rejections):
        message = f"the check broke on every answer (last: {run.rejections[-1].reason})"
        return Reason(code="check_crashed", message=message), ["Mend the check."]
    if len(think.replies) >= think.options.max_expansions:
        message = "the expansions ran out before any answer stood"
        return Reason(code="budget", message=message), ["Allow more with --max-expansions."]
    if run.rejections:
        message = f"the check turned down every answer (last: {run.rejections[-1].reason})"
        settle = "Try a stronger model, more --retries or a wider search."
        return Reason(code="rejected", message=message), [settle]
    if any(map(think.is_pruned, think.chains())):
        message = "every branch was pruned on the model's own rating"
        return Reason(code="pruned", message=message), ["Lower --threshold."]
    if failures := think.thinker.failures:
        message = f"the model gave nothing usable: {failures[-1]}"
        return Reason(code="model_failed", message=message), ["Mend that, and run this again."]
    return None, []
