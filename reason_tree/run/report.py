"""Assemble the result from what the run recorded and what the gate said."""

import os
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reason_tree.contract import (
    Branch,
    Budget,
    Candidate,
    CouldNotRun,
    Reason,
    Rejected,
    Result,
    TreeNode,
    Verdict,
    Verifier,
)
from reason_tree.contract.result import Effort, Narration, Usage
from reason_tree.search.meter import Meter
from reason_tree.trust import gate
from reason_tree.trust.serialization import escaped, jsonable
from reason_tree.version import VERSION
from reason_tree.view.narration import narrate
from reason_tree.view.text import STOPS

MAX_TREE_NODES = 5000

_MEND = "Mend what the verifier names. If that is not in your input, report it as a bug."
_REMEDIES = {
    "nodes": ("budget", "Search further with a higher --max-nodes."),
    "depth": ("budget", "Search deeper with a higher --max-depth."),
    "time": ("budget", "Search longer with a higher --timeout."),
    "calls": ("budget", "Allow more with --max-calls."),
    "tokens": ("budget", "Allow more with --max-tokens."),
    "answers": ("budget", "Allow more with --best-of."),
    "interrupt": ("interrupted", "Run it again, and let it finish."),
    "incomplete": ("incomplete", "Use a --strategy that leaves none out, such as proof."),
    "exhausted": (
        "exhausted",
        "Offer more candidates, or give the verifier a proof that none exists.",
    ),
    "settled": ("no_certificate", "Have a verifier check this answer."),
}
"""For each way to stop, the reason's code and what would take the search further."""


@dataclass
class RunLog:
    """The facts of one run, filled in as it goes."""

    domain: str
    problem: Any
    root: Path | None
    budget: Budget
    meter: Meter
    verifier: Verifier[Any] | None = None
    strategies: dict[str, None] = field(default_factory=dict)
    stopped_by: str = ""
    rejected: int = 0
    last_objection: str = ""
    denies_a_solution: bool = False
    """Whether the answer that was checked says that there is none."""
    ended: float | None = None
    """When the work ended, if the result is built later."""
    warnings: list[str] = field(default_factory=list)

    def stop(self, reason: str) -> None:
        """Keep the first limit that was met: any later one follows from it."""
        if self.stopped_by in ("", "settled"):
            self.stopped_by = reason


@dataclass(frozen=True)
class Conclusion:
    candidate: Candidate | None = None
    verdict: Verdict | None = None
    tree: Branch | None = None


def report(
    log: RunLog, conclusion: Conclusion, details: dict[str, Any], usage: Usage | None
) -> Result:
    candidate, verdict = conclusion.candidate or Candidate(None), conclusion.verdict
    label, outcome = gate.label(verdict)
    accepted = label != "unverified"
    effort = _effort(log, usage)
    reason, remedy = _shortfall(log, candidate, verdict, effort.stopped_by)
    settle = [*(verdict.settle if verdict else ())]
    if label != "verified":
        settle += candidate.settle
    if label == "unverified" and verdict is None:
        settle = _helpful(settle, effort.stopped_by)
    warnings = [*log.warnings, *(verdict.warnings if verdict else ())]
    details = {**details, **candidate.details, **(verdict.details if verdict else {})}
    result = Result(
        format=1,
        version=VERSION,
        domain=log.domain,
        problem=log.problem,
        root=escaped(Path(os.path.relpath(log.root)).as_posix()) if log.root else None,
        label=label,
        outcome=outcome,
        answer=jsonable(candidate.answer),
        answer_text=getattr(verdict, "text", candidate.text),
        objective=getattr(verdict, "objective", None),
        claim=getattr(verdict, "claim", None),
        certificate=jsonable(candidate.certificate) if accepted else None,
        verifier=gate.identify(log.verifier) if log.verifier and verdict else None,
        reason=reason and reason.model_copy(update={"message": escaped(reason.message)}),
        settle=escaped([*dict.fromkeys(settle or remedy)]),
        warnings=escaped([*dict.fromkeys(warnings)]),
        details=jsonable(escaped(details)),
        search=effort,
        tree=_flatten(conclusion.tree) if conclusion.tree else [],
        narration=Narration(text=""),
    )
    return result.model_copy(update={"narration": Narration(text=narrate(result))})


def feedback(log: RunLog, conclusion: Conclusion) -> str:
    """The verifier's claim, after any explanation; with none, why the answer is not verified."""
    candidate = conclusion.candidate or Candidate(None)
    if claim := getattr(conclusion.verdict, "claim", None):
        explanation = candidate.details.get("explanation")
        return f"{escaped(explanation)} {claim}" if isinstance(explanation, str) else str(claim)
    reason, _ = _shortfall(log, candidate, conclusion.verdict, log.stopped_by or "settled")
    return escaped(reason.message) if reason else ""


def _effort(log: RunLog, usage: Usage | None) -> Effort:
    meter = log.meter
    return Effort(
        strategy=",".join(log.strategies) or "none",
        budget=log.budget,
        nodes=meter.nodes,
        depth=meter.depth,
        stopped_by="interrupt" if meter.interrupted else log.stopped_by or "settled",
        reproducible=meter.reproducible,
        seconds=round((log.ended or time.monotonic()) - meter.started, 3),
        rejected=log.rejected,
        usage=usage if usage and usage.calls else None,
    )


def _shortfall(
    log: RunLog, candidate: Candidate, verdict: Verdict | None, stopped_by: str
) -> tuple[Reason | None, list[str]]:
    """Why the result is not verified, and a remedy for when the domain names none."""
    if isinstance(verdict, CouldNotRun):
        remedy = "Remove what stopped the verifier, and run this again."
        return Reason(code=verdict.code, message=verdict.reason), [remedy]
    if isinstance(verdict, Rejected):
        message = f"the verifier rejected the evidence: {verdict.reason}"
        return Reason(code="rejected", message=message), [_MEND]
    match gate.label(verdict)[0]:
        case "verified":
            return None, []
        case "underdetermined":
            message = "the stated facts allow more than one answer"
            return candidate.reason or Reason(code="underdetermined", message=message), []
    if candidate.certificate is not None:
        message = f"{log.domain} has no verifier"
        return Reason(code="no_verifier", message=message), ["Give this domain a verifier."]
    code, remedy = _REMEDIES[stopped_by]
    message = f"{STOPS[stopped_by]}, and nothing was proved"
    if log.rejected:
        message += f"; the verifier turned down {log.rejected} (last: {log.last_objection})"
        remedy = _MEND if stopped_by == "settled" else remedy
    own = None if stopped_by == "interrupt" else candidate.reason
    return own or Reason(code=code, message=message), [remedy]


def _helpful(advice: list[str], stopped_by: str) -> list[str]:
    """A domain cannot tell which limit ended its search, and may have named the wrong one."""
    if stopped_by == "interrupt":
        return []
    if stopped_by not in ("time", "depth"):
        return advice
    _, remedy = _REMEDIES[stopped_by]
    flag = remedy.split()[-1].removesuffix(".")
    kept = [each for each in advice if flag in each or "--max-nodes" not in each]
    return kept if kept == advice or any(flag in each for each in kept) else [remedy, *kept]


def _flatten(top: Branch) -> list[TreeNode]:
    """Breadth first: parents come before children, and a cut takes the deepest nodes."""
    listed: list[tuple[Branch, int | None]] = [(top, None)]
    for index, (branch, _) in enumerate(listed):
        listed += [(child, index) for child in branch.children[: MAX_TREE_NODES - len(listed)]]
    return [
        TreeNode(
            id=index,
            parent=parent,
            action=escaped(branch.action),
            fate=branch.fate,
            note=escaped(branch.note),
            score=branch.score,
            opponent=branch.opponent,
            state=jsonable(branch.state),
        )
        for index, (branch, parent) in enumerate(listed)
    ]
