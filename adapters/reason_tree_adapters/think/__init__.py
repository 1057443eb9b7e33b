"""The think domain: Tree of Thoughts for an open question."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from reason_tree.contract import (
    Candidate,
    Domain,
    Finding,
    InputError,
    Picture,
    Reason,
    Result,
    Run,
    Table,
    Text,
    TreeNode,
    validate,
)
from reason_tree_adapters.think.adapter import Line, Think
from reason_tree_adapters.think.reading import Options, read
from reason_tree_adapters.think.thinker import Thought
from reason_tree_verifiers.think.verify import MAX_TEXT, Answer, Question


@contextmanager
def adapter(run: Run[Question]) -> Iterator[Think]:
    think = Think(run)
    try:
        yield think
    finally:
        think.report()


def conclude(run: Run[Question], finding: Finding[Line, Thought]) -> Candidate | None:
    """With a check, each answer goes to it. Without, the search runs on and the best is a guess."""
    think: Think = finding.adapter
    if finding.kind == "goal" and think.checked:
        return replace(_candidate(run, finding.best.state.answer), tree=think.tree(finding.best))
    if finding.kind != "stopped":
        return None
    if finding.survivors:
        best = max(finding.survivors, key=lambda node: node.check.score)
        return replace(_candidate(run, best.state.answer), tree=think.tree(best))
    reason, settle = _why_none(run, think)
    return Candidate(None, reason=reason, settle=settle, tree=think.tree(finding.best))


def judge(run: Run[Question], answer: str) -> Candidate:
    if not 0 < len(answer.strip()) <= MAX_TEXT:
        raise InputError(f"--answer: give from 1 to {MAX_TEXT:,} characters", field="answer")
    return _candidate(run, validate(Answer, {"text": answer.strip()}, where="--answer").text)


def _candidate(run: Run[Question], answer: str | None) -> Candidate:
    if run.problem.check is not None:
        return Candidate({"text": answer}, {})
    return Candidate(
        {"text": answer},
        reason=Reason(code="no_check", message="nothing has checked this answer"),
        settle=[
            "Give --check COMMAND: a program that reads an answer, and exits 0 if it is right."
        ],
    )


def _why_none(run: Run[Question], think: Think) -> tuple[Reason | None, list[str]]:
    """With no reason from here, the controller names the budget that ran out."""
    if think.cut_short:
        return None, []
    if think.capped:
        message = "the expansions ran out before any answer stood"
        return Reason(code="budget", message=message), ["Allow more with --max-expansions."]
    if run.rejections:
        message = f"the check turned down every answer (last: {run.rejections[-1].reason})"
        settle = "Try a stronger model, more --retries or a wider search."
        return Reason(code="rejected", message=message), [settle]
    if think.pruned:
        message = "every branch was pruned on the model's own rating"
        return Reason(code="pruned", message=message), ["Lower --threshold."]
    if failures := think.thinker.failures:
        message = f"the model gave nothing usable: {failures[-1]}"
        return Reason(code="model_failed", message=message), ["Mend that, and run this again."]
    return None, []


def picture(result: Result, node: TreeNode | None) -> list[Picture]:
    if node:
        return [Text(node.state, "The model's thought")] if node.state else []
    pictures: list[Picture] = []
    if output := result.details.get("check_output"):
        pictures.append(Text(output, "The check printed", "code"))
    if scores := result.details.get("scores"):
        row = [f"{value:g}" for value in scores.values()]
        pictures.append(Table(list(scores), [row], "The model's ratings, from 0 to 1"))
    return pictures


def examples(scratch: Path) -> Iterator[Question]:
    (scratch / "check.sh").write_text('test "$(cat)" = 42\n')
    fields = {"question": "What is six times seven?", "check": "sh check.sh", "files": ["check.sh"]}
    yield validate(Question, fields, root=scratch)


domain = Domain(
    name="think",
    summary="Tree of Thoughts with a model. INPUT is a question, or a file that holds one.",
    problem=Question,
    options=Options,
    read=read,
    adapter=adapter,
    conclude=conclude,
    judge=judge,
    strategy=lambda run: f"beam:{run.options.beam_width}",
    picture=picture,
    examples=examples,
)
