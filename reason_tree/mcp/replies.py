"""What an agent is told: enough to report truthfully, and a link to the rest."""

import json
from typing import Any

from pydantic import Field

from reason_tree.contract import Objective, Record, Result
from reason_tree.contract.result import Label, Outcome
from reason_tree.trust.audit import Audit, AuditStatus
from reason_tree.trust.wording import brief, caution_of

MAX_ANSWER = 8000
MAX_SENTENCE = 2000
MAX_SENTENCES = 5
MAX_STEPS = 12


class ResultReply(Record):
    outcome: Outcome = Field(description="`solved` alone means that `answer` is right.")
    label: Label = Field(description="`verified`: a program has checked `claim`, and nothing more.")
    answer: Any = Field(description="With `refuted`, the wrong answer. With `unknown`, a guess.")
    objective: Objective | None = Field(
        default=None, description="The answer's cost. Call it the best only if `optimal` is true."
    )
    claim: str | None = Field(description="Exactly what the verifier checked.")
    refutation: str | None = Field(description="With `refuted`: what beats the answer.")
    reason: str | None = Field(description="Why the result is not verified.")
    settle: list[str] = Field(description="What would settle it.")
    warnings: list[str]
    result: str = Field(description="The URI of the full result, with its certificate and tree.")


class AuditReply(Record):
    status: AuditStatus = Field(
        description="`confirmed`: the result is honest, whatever its outcome."
    )
    message: str
    outcome: Outcome
    label: Label
    objective: Objective | None = None
    claim: str | None
    domain: str
    problem: Any = Field(description="What was checked. Compare it with what you were asked.")
    answer: Any
    warnings: list[str]


def reply(result: Result, uri: str) -> ResultReply:
    return ResultReply(
        outcome=result.outcome,
        label=result.label,
        answer=_if_short(result.answer),
        objective=result.objective,
        claim=result.claim and _cut(result.claim),
        refutation=_cut(_refutation(result)) if result.outcome == "refuted" else None,
        reason=_cut(result.reason.message) if result.reason else None,
        settle=_few(result.settle),
        warnings=_few(_cautioned(result)),
        result=uri,
    )


def finding(audit: Audit) -> AuditReply:
    return AuditReply(
        status=audit.status,
        message=_cut(audit.message),
        outcome=audit.outcome,
        label=audit.label,
        objective=audit.objective,
        claim=audit.claim and _cut(audit.claim),
        domain=audit.domain,
        problem=_if_short(audit.problem),
        answer=_if_short(audit.answer),
        warnings=_few(_cautioned(audit)),
    )


def _cautioned(result: Result | Audit) -> list[str]:
    return [*filter(None, [caution_of(result)]), *result.warnings]


def _refutation(result: Result) -> str:
    """The verifier's words, and the tree's first line where that shows an opponent's reply."""
    line = result.tree[:1]
    for node in result.tree:
        if node.parent == line[-1].id and len(line) <= MAX_STEPS:
            line.append(node)
    steps = " → ".join(brief(node.action, 80) for node in line[1:])
    answered = any(node.opponent for node in line)
    return f"{result.claim} One line: {steps}" if answered else result.claim or ""


def _if_short(data: Any) -> Any:
    size = len(json.dumps(data, ensure_ascii=False))
    return data if size <= MAX_ANSWER else f"({size:,} characters: read the full result)"


def _cut(text: str) -> str:
    return text if len(text) <= MAX_SENTENCE else f"{text[:MAX_SENTENCE]}… (cut short)"


def _few(sentences: list[str]) -> list[str]:
    more = len(sentences) - MAX_SENTENCES
    return [*map(_cut, sentences[:MAX_SENTENCES]), *[f"({more} more in the result)"] * (more > 0)]
