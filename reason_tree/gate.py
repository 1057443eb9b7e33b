"""The gate: run a verifier on exactly what will be saved, and label by its verdict alone."""

import json
from copy import deepcopy
from dataclasses import replace
from inspect import isawaitable
from pathlib import Path
from typing import Any

import anyio
from pydantic import BaseModel, ValidationError

from reason_tree.contract import (
    CouldNotRun,
    Gap,
    InputError,
    NoSolution,
    Refuted,
    Rejected,
    Solved,
    Verdict,
    Verifier,
)
from reason_tree.contract.result import Label, Outcome
from reason_tree.problems import is_model, restore, same
from reason_tree.threads import call_off_loop


def label(verdict: Verdict | None) -> tuple[Label, Outcome]:
    match verdict:
        case Solved():
            return "verified", "solved"
        case NoSolution():
            return "verified", "no_solution"
        case Refuted():
            return "verified", "refuted"
        case Gap():
            return "underdetermined", "unknown"
    return "unverified", "unknown"


def held_to(problem: Any, verifier: Verifier[Any]) -> Verifier[Any]:
    """JSON can change a problem, as it turns {1: 2} into {"1": 2}. Never judge another one."""
    if not is_model(verifier.problem):  # Nothing says how to read it back.

        def verify(_: Any, answer: Any, certificate: Any) -> Any:
            return verifier.verify(deepcopy(problem), answer, certificate)

        return replace(verifier, problem=object, verify=verify)

    def verify_if_intact(restored: Any, answer: Any, certificate: Any) -> Any:
        if isinstance(problem, BaseModel) and not same(restored, problem):
            return CouldNotRun(
                "the problem does not read back from JSON as it was",
                settle=["Give each field of the problem's model an exact type."],
            )
        return verifier.verify(restored, answer, certificate)

    return replace(verifier, verify=verify_if_intact)


async def examine(
    verifier: Verifier[Any],
    problem: Any,
    answer: Any,
    certificate: Any,
    *,
    root: Path,
    timeout: float | None = None,
) -> Verdict:
    """The verdict on three pieces of JSON data. The verifier gets copies of its own."""
    seconds = timeout or verifier.timeout
    copies = json.loads(json.dumps([problem, answer, certificate]))
    with anyio.move_on_after(seconds):
        try:
            verdict = await call_off_loop(
                verifier.verify, restore(verifier.problem, copies[0], root), *copies[1:]
            )
            return _coherent(await verdict if isawaitable(verdict) else verdict, answer)
        except (ValidationError, InputError) as error:
            return unreadable(error)
        except (Exception, SystemExit) as error:
            return CouldNotRun(f"the verifier crashed: {type(error).__name__}: {error}")
    return CouldNotRun(
        f"the verifier did not finish in {seconds:g} s",
        "verifier_timeout",
        settle=["Give it longer with --verify-timeout."],
    )


def unreadable(error: ValidationError | InputError) -> Verdict:
    """Malformed data is the result's fault. A missing file or tool is not."""
    if isinstance(error, InputError):
        return CouldNotRun(error.message, error.code)
    message = InputError.invalid(error).message
    if all(each["type"] == "outside_file" for each in error.errors()):
        return CouldNotRun(message, "outside_file")
    return Rejected(f"malformed: {message}")


def _coherent(verdict: Any, answer: Any) -> Verdict:
    """Refuse what no verifier may say, whatever its domain."""
    if isinstance(verdict, Rejected | CouldNotRun):
        return verdict
    if not isinstance(verdict, Solved | NoSolution | Refuted | Gap):
        return CouldNotRun(f"the verifier returned {verdict!r}, which is not a verdict")
    if not isinstance(verdict.claim, str) or not verdict.claim.strip():
        return CouldNotRun("the verifier did not say what it checked")
    if isinstance(verdict, NoSolution) and answer is not None:
        return Rejected("a claim of no solution cannot come with an answer")
    if isinstance(verdict, Solved | Refuted) and answer is None:
        return Rejected("there is no answer to judge")
    return verdict
