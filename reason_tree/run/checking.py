"""`check`: from an answer as it was given to a verdict on it."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol

from pydantic import BaseModel

from reason_tree.contract import (
    Candidate,
    Domain,
    InputError,
    NoSolution,
    Reason,
    Refuted,
    Rejected,
    Solved,
    Verdict,
)
from reason_tree.contract.reading import collecting_warnings, never_a_path
from reason_tree.run import defaults, extractor
from reason_tree.run.report import Conclusion, RunLog
from reason_tree.trust import no_solution
from reason_tree.trust.serialization import jsonable, strings_in

MAX_WRAPPINGS = 4
"""Marks within marks, as in a bold answer after `Answer:`."""

_AMBIGUOUS = "ambiguous_answer"
"""The code by which a domain's reader says that "no solution" could be right or wrong as meant."""
_LONE_NUMBER = re.compile(r"(?:\W|boxed)*?(-?\d+(?:[./]\d+)?)\W*")
"""With any marks around it that a domain's reader drops by itself."""


class Checker(Protocol):
    """The controller, as far as `check` needs it."""

    domain: Domain[Any]
    log: RunLog

    async def examine(self, candidate: Candidate) -> Verdict | None: ...

    async def interruptible(self, function: Callable[..., Any], *arguments: Any) -> Any: ...

    async def search_alone(self) -> Conclusion: ...


async def check_answer(run: Checker, answer: Any, *, paths: bool) -> Conclusion:
    """Without `paths`, the answer is a model's, and may not name a file for the domain to read."""
    if isinstance(answer, dict | list | tuple | BaseModel):
        return await _check_data(run, answer, paths)
    return await _check_text(run, str(answer), paths)


def is_about_the_answer(error: InputError) -> bool:
    return error.field == "answer" or error.message.startswith("--answer")


def unreadable(error: BaseException) -> Conclusion:
    why, code = f"{type(error).__name__}: {error}", "unreadable_answer"
    if isinstance(error, InputError):
        why = error.message.replace("--answer: ", "")
        code = error.code if error.code in ("several_answers", "no_answer") else code
    why = f"the answer could not be read: {why[:2000].encode(errors='replace').decode()}"
    reason = Reason(code=code, message=why)
    return Conclusion(Candidate(None, reason=reason, settle=["Give one answer, plainly."]))


async def _check_data(run: Checker, answer: Any, paths: bool) -> Conclusion:
    """Data goes to the verifier as it is. Failing that, the domain may read it as text."""
    data, domain, meter = jsonable(answer), run.domain, run.log.meter
    if isinstance(data, list) and not (domain.judge or domain.conclude):
        return await _read(run, str(data), paths)
    reproducible = meter.reproducible
    as_is = Conclusion(candidate := Candidate(data, {}), await run.examine(candidate))
    refuted = isinstance(as_is.verdict, Refuted)
    if isinstance(as_is.verdict, Solved) or (refuted and not domain.judge):
        return as_is
    if data == no_solution.ANSWER:
        answer = no_solution.TEXT
    elif isinstance(data, dict):
        values = [*data.values()]
        if len(values) == 1 and (isinstance(values[0], str) or not domain.judge):
            [answer] = values
        elif not domain.judge:
            return as_is
    meter.reproducible = reproducible
    try:
        read = await _check_text(run, str(answer), paths)
    except InputError:
        if refuted:
            return as_is
        raise
    return as_is if refuted and isinstance(read.verdict, Refuted) else read


async def _check_text(run: Checker, given: str, paths: bool) -> Conclusion:
    """The domain reads the text whole. Only if it cannot is the marked part taken out."""
    text, statement = given, ""
    for _ in range(MAX_WRAPPINGS):
        text = extractor.stated(text)
        outcome: Conclusion | Exception
        try:
            outcome = await _read(run, text, paths and text == given)
        except (InputError, ValueError, LookupError) as error:
            outcome = error
        if extractor.says_no_solution(text):
            outcome = await _check_no_solution(run, text, outcome)
            break
        if not (inner := _next_reading(run.domain, text, outcome)):
            break
        statement, text = statement or text, inner
    if isinstance(outcome, Exception):
        raise outcome
    if isinstance(outcome.verdict, Refuted) and (bare := _bare_target(run, text, statement)):
        return _ambiguous(f"only {bare} is marked as the answer, and the problem itself gives that")
    return outcome


def _bare_target(run: Checker, part: str, statement: str) -> str | None:
    """As in "100 + 7 = 107, so the answer is **107**", whose real answer is left unmarked."""
    fields = run.log.problem.values() if isinstance(run.log.problem, dict) else ()
    if not (number := _LONE_NUMBER.fullmatch(part)) or number[1] not in map(str, fields):
        return None
    return number[1] if re.search(r"\d", statement.replace(number[1], "")) else None


def _ambiguous(why: str) -> Conclusion:
    reason = Reason(code=_AMBIGUOUS, message=why)
    return Conclusion(Candidate(None, reason=reason, settle=["Give one answer, plainly."]))


def _next_reading(domain: Domain[Any], text: str, outcome: Conclusion | Exception) -> str | None:
    """Never a second guess: the domain could not read the text, or took the marks as part of it."""
    if isinstance(outcome, Exception):
        return extractor.marked(text)
    candidate, verdict = outcome.candidate, outcome.verdict
    if not (candidate and verdict) or isinstance(verdict, Solved | NoSolution):
        return None
    if not domain.judge:  # Any text reads as a list of actions.
        return extractor.marked(text)
    with suppress(InputError):
        if inner := extractor.marked(text):
            kept = "\n".join(strings_in(jsonable(candidate.answer)))
            return inner if isinstance(verdict, Rejected) or extractor.marked(kept) else None
    return None


async def _read(run: Checker, text: str, paths: bool) -> Conclusion:
    read_answer = run.domain.judge or defaults.read_answer
    with collecting_warnings() as warnings, never_a_path(None if paths else text):
        candidate: Candidate | None = await run.interruptible(read_answer, run, text)
    run.log.warnings += warnings
    if candidate is None:
        return Conclusion()
    return Conclusion(candidate, await run.examine(candidate), candidate.tree)


async def _check_no_solution(
    run: Checker, text: str, literal: Conclusion | Exception
) -> Conclusion | Exception:
    """The words stay an ordinary answer if they are a right one, or a name in the problem."""
    run.log.denies_a_solution = True
    if isinstance(literal, InputError) and literal.code == _AMBIGUOUS:
        return _ambiguous(literal.message.removeprefix("--answer: "))
    if isinstance(literal, Conclusion):
        names = {name.casefold() for name in strings_in(run.log.problem)}
        if isinstance(literal.verdict, Solved | NoSolution) or text.strip().casefold() in names:
            return literal
    try:
        found = await run.search_alone()
    except InputError as error:
        if isinstance(literal, Exception):
            message = f'--answer: "no solution" takes a search, which cannot run: {error}'
            raise InputError(message, error.code, "answer") from None
        return literal  # The domain takes any text, and cannot search without a model.
    searched = found.candidate or Candidate(None)
    claimed = replace(searched, answer=no_solution.ANSWER, certificate=None, text=no_solution.TEXT)
    if found.verdict is None:
        return Conclusion(claimed, None, found.tree)
    # The gate derives this same verdict when it is given the saved answer and certificate.
    proof = no_solution.certificate(jsonable(searched.answer), jsonable(searched.certificate))
    verdict = no_solution.verdict(found.verdict)
    return Conclusion(replace(claimed, certificate=proof), verdict, found.tree)
