"""The gate: run a verifier on exactly what will be saved, and label by its verdict alone."""

import json
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from inspect import isawaitable
from pathlib import Path
from typing import Any

import anyio
from pydantic import BaseModel, ValidationError

from reason_tree.contract import (
    CouldNotRun,
    File,
    Gap,
    InputError,
    NoSolution,
    Objective,
    Refuted,
    Rejected,
    Solved,
    Verdict,
    Verifier,
)
from reason_tree.contract.errors import invalid
from reason_tree.contract.limits import MAX_NESTING
from reason_tree.contract.problem import has_changed
from reason_tree.contract.reading import nests_too_deep
from reason_tree.contract.result import Label, Outcome, VerifierInfo
from reason_tree.contract.verdict import Flaw
from reason_tree.trust import no_solution
from reason_tree.trust.serialization import is_model, jsonable, outside_files, restore, same
from reason_tree.trust.threads import Overdue, await_watched, call_off_loop

MAX_CERTIFICATE_BYTES = 64_000_000

TOO_LARGE = CouldNotRun(
    f"the answer and certificate are past the limit of {MAX_CERTIFICATE_BYTES:,} bytes or "
    f"{MAX_NESTING} levels of JSON",
    "too_large",
    settle=["Ask a smaller question, or give the verifier shorter and flatter evidence."],
)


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


def as_verifier(verifier: Any, problem_type: Any) -> Verifier[Any]:
    if isinstance(verifier, Verifier):
        return verifier
    return Verifier(getattr(verifier, "__name__", type(verifier).__name__), problem_type, verifier)


def identify(verifier: Verifier[Any]) -> VerifierInfo:
    return VerifierInfo(
        name=verifier.name,
        version=verifier.version,
        independent=verifier.independent,
        shares=None if verifier.shares is None else list(verifier.shares),
    )


def held_to(problem: Any, verifier: Verifier[Any]) -> Verifier[Any]:
    """The verifier, guarded against a problem that JSON changes, as {1: 2} to {"1": 2}."""
    if not is_model(verifier.problem):  # No model can read it back, so pass a copy.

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
    examination = _Examination(verifier, problem, answer, certificate, root)
    seconds = timeout or verifier.timeout
    with anyio.move_on_after(seconds), suppress(Overdue):
        try:
            said = await call_off_loop(examination.start)
            return examination.finish(
                await await_watched(said, seconds) if isawaitable(said) else said
            )
        except (Exception, SystemExit) as error:
            return _failed(error)
    return timed_out(seconds)


def examine_here(
    verifier: Verifier[Any],
    problem: Any,
    answer: Any,
    certificate: Any,
    *,
    root: Path,
    resolve: Callable[[Any], Any],
) -> Verdict:
    """As `examine`, in this thread and with no time limit. `resolve` deals with an awaitable."""
    examination = _Examination(verifier, problem, answer, certificate, root)
    try:
        return examination.finish(resolve(examination.start()))
    except (Exception, SystemExit) as error:
        return _failed(error)


def timed_out(seconds: float) -> CouldNotRun:
    return CouldNotRun(
        f"the verifier did not finish in {seconds:g} s",
        "verifier_timeout",
        settle=["Give it longer with --verify-timeout."],
    )


class _Examination:
    def __init__(
        self, verifier: Verifier[Any], problem: Any, answer: Any, certificate: Any, root: Path
    ) -> None:
        self._verifier, self._problem, self._root = verifier, problem, root
        self._too_deep = nests_too_deep(answer, certificate)
        self._denial = no_solution.evidence(answer, certificate)
        self._evidence = self._denial or (answer, certificate)
        self._files: list[File] = []

    def start(self) -> Any:
        if self._too_deep or len(saved := json.dumps(self._evidence)) > MAX_CERTIFICATE_BYTES:
            return TOO_LARGE
        restored = restore(self._verifier.problem, jsonable(self._problem), self._root)
        self._files += outside_files(restored)
        return self._verifier.verify(restored, *json.loads(saved))

    def finish(self, said: Any) -> Verdict:
        if changed := next(filter(has_changed, self._files), None):
            return CouldNotRun(f"{changed.path} changed while the verifier ran", "file_changed")
        verdict = _coherent(said, self._evidence[0])
        return no_solution.verdict(verdict) if self._denial else verdict


def _failed(error: BaseException) -> Verdict:
    if isinstance(error, Flaw):
        return Rejected(*error.args)
    if isinstance(error, ValidationError | InputError):
        return _unreadable(error)
    return CouldNotRun(f"the verifier crashed: {type(error).__name__}: {error}")


def _unreadable(error: ValidationError | InputError) -> Verdict:
    """Malformed data rejects the result. A missing file or tool only leaves it unchecked."""
    if isinstance(error, InputError):
        return CouldNotRun(error.message, error.code)
    message = invalid(error).message
    if all(each["type"] == "outside_file" for each in error.errors()):
        return CouldNotRun(message, "outside_file")
    return Rejected(f"malformed: {message}", "malformed")


def _coherent(verdict: Any, answer: Any) -> Verdict:
    """Refuse what no verifier may say, whatever its domain."""
    if isinstance(verdict, Rejected | CouldNotRun):
        return verdict
    if not isinstance(verdict, Solved | NoSolution | Refuted | Gap):
        return CouldNotRun(f"the verifier returned {verdict!r}, which is not a verdict")
    if not isinstance(verdict.claim, str) or not verdict.claim.strip():
        return CouldNotRun("the verifier did not say what it checked")
    if not isinstance(verdict.text, str | None):
        return CouldNotRun(f"the verifier worded the answer as {verdict.text!r}, which is not text")
    if not isinstance(getattr(verdict, "objective", None), Objective | None):
        return CouldNotRun("the verifier's objective is not an Objective")
    if isinstance(verdict, NoSolution) and answer is not None:
        return Rejected("a claim of no solution cannot come with an answer", "unexpected_answer")
    if isinstance(verdict, Solved | Refuted) and answer is None:
        return Rejected("there is no answer to judge", "missing_answer")
    return verdict
