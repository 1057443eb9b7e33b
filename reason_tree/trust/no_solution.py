"""The answer "no solution", whose certificate holds what a search found.

It is right if the verifier confirms that there is none, and wrong if it confirms a solution.
"""

from dataclasses import replace
from typing import Any

from reason_tree.contract import (
    CouldNotRun,
    NoSolution,
    Refuted,
    Rejected,
    Result,
    Solved,
    Verdict,
)

ANSWER = {"no_solution": True}
TEXT = "no solution"
_KEY = "search_for_a_solution"


def certificate(found: Any, proof: Any) -> dict[str, Any]:
    """`found` is a solution or `None`, and `proof` the domain's own certificate of that."""
    return {_KEY: {"answer": found, "certificate": proof}}


def evidence(answer: Any, certificate: Any) -> tuple[Any, Any] | None:
    """The solution or `None`, and its proof, if this is the answer "no solution"."""
    if answer != ANSWER or not isinstance(certificate, dict) or [*certificate] != [_KEY]:
        return None
    inner = certificate[_KEY]
    if not isinstance(inner, dict) or inner.keys() != {"answer", "certificate"}:
        return None
    return inner["answer"], inner["certificate"]


def verdict(on_evidence: Verdict) -> Verdict:
    kept: dict[str, Any] = {"details": on_evidence.details, "warnings": on_evidence.warnings}
    match on_evidence:
        case NoSolution(claim=claim):
            return Solved(claim, text=TEXT, **kept)
        case Solved(claim=claim):
            return Refuted(f"There is a solution. {claim}", text=TEXT, **kept)
        case Rejected() | CouldNotRun():
            return on_evidence
    why = "it shows neither a solution nor that there is none"
    return replace(Rejected(why, "undecided", **kept), settle=on_evidence.settle)


def as_searched(result: Result) -> Result:
    """A verdict on "no solution" as the result of its search, which is what a domain knows."""
    if not (held := evidence(result.answer, result.certificate)):
        return result
    outcome = "no_solution" if held[0] is None else "solved"
    found = {"answer": held[0], "certificate": held[1], "answer_text": None, "outcome": outcome}
    return result.model_copy(update=found)
