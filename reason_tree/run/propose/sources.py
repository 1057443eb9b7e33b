"""A function, a program or a model as the proposer."""

import json
import sys
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import ByteReceiveStream, Process
from pydantic import BaseModel, Field

from reason_tree.contract import Domain, Model, ModelError, Run
from reason_tree.contract.limits import MAX_BYTES
from reason_tree.run.propose.loop import (
    CheckedAnswer,
    Objection,
    ProposalLoop,
    Proposer,
    ProposerFailed,
)
from reason_tree.run.report import RunLog
from reason_tree.run.settings import Settings
from reason_tree.search.meter import OutOfBudget
from reason_tree.trust.serialization import jsonable
from reason_tree.trust.threads import call_either, call_off_loop
from reason_tree.trust.wording import brief

DEFAULT_ANSWERS = 8
SHOWN_OBJECTIONS = 8
ANSWER_TOKENS = 1024
TEMPERATURE = 0.7
_REAPER = [sys.executable, "-I", "-S", str(Path(__file__).with_name("reaper.py"))]

_Source = Callable[[list[Objection], int], Awaitable[list[Any] | AsyncIterator[Any]]]


def proposal_loop(
    run: Run[Any],
    domain: Domain[Any],
    settings: Settings,
    log: RunLog,
    function: Callable[..., Any] | None,
    check: Callable[[Any, int], Awaitable[CheckedAnswer]],
) -> ProposalLoop:
    data = f"{domain.name}: {domain.summary}\nProblem: {json.dumps(log.problem)}"
    question = domain.question(run) if domain.question else data
    propose: Proposer
    if settings.proposer:
        root = log.root and str(log.root)
        task = {"domain": domain.name, "question": question, "problem": log.problem, "root": root}
        ask: _Source = partial(_ask_program, settings.proposer, task)
        ask = partial(_ask_function, function, log.problem) if function else ask
        propose = _limited(ask, run.budget.calls, settings.proposer_timeout)
    else:
        assert run.model
        # A domain's own --temperature, as think's, takes the place of the shared flag.
        given = settings.temperature, getattr(run.options, "temperature", None), TEMPERATURE
        temperature = next(each for each in given if isinstance(each, float) and 0 <= each <= 2)
        propose = partial(_ask_model, run.model, question, temperature)
    turns = settings.best_of or DEFAULT_ANSWERS
    return ProposalLoop(propose, check, log, turns, feedback=settings.feedback)


def _limited(ask: _Source, calls: int | None, seconds: float) -> Proposer:
    """The same proposer, held to --max-calls and --proposer-timeout.

    A generator gives one answer a turn, so that it does no more work once one is verified.
    """
    made = 0
    unfinished: list[AsyncIterator[Any]] = []

    async def next_of(stream: AsyncIterator[Any]) -> list[Any]:
        with _as_failure():
            async for answer in stream:
                unfinished.append(stream)
                return [answer]
        return []

    async def propose(objections: list[Objection], wanted: int) -> list[Any]:
        nonlocal made
        if unfinished and (answers := await next_of(unfinished.pop())):
            return answers
        if made == calls:
            raise OutOfBudget("calls")
        made += 1
        said = await ask(objections, wanted)
        return said if isinstance(said, list) else await next_of(said)

    async def within_limits(objections: list[Objection], wanted: int) -> list[Any]:
        with anyio.move_on_after(seconds):
            return await propose(objections, wanted)
        raise ProposerFailed(f"it gave no answer in {seconds:g} s; see --proposer-timeout")

    return within_limits


@contextmanager
def _as_failure() -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        raise ProposerFailed(brief(f"it raised {type(error).__name__}: {error}", 300)) from None


async def _ask_function(
    function: Callable[..., Any], problem: Any, objections: list[Objection], wanted: int
) -> list[Any] | AsyncIterator[Any]:
    with _as_failure():
        said = await call_either(partial(function, *deepcopy((problem, objections))))
        if isinstance(said, AsyncIterable):
            return aiter(said)
    if isinstance(said, Iterator):
        return _off_loop(said)
    if isinstance(said, list | tuple):
        return list(said[:wanted])
    return [] if said is None else [said]


async def _off_loop(answers: Iterator[Any]) -> AsyncIterator[Any]:
    end = object()
    while (answer := await call_off_loop(lambda: next(answers, end))) is not end:
        yield answer


async def _ask_program(
    command: str, task: dict[str, Any], objections: list[Objection], wanted: int
) -> list[Any]:
    # json.dumps escapes half an emoji in an earlier answer, which `jsonable` would refuse.
    line = json.dumps(task | {"objections": objections}, default=lambda v: jsonable(v, repr))
    request = line.encode() + b"\n"
    output, errors = bytearray(), bytearray()
    with anyio.CancelScope(shield=True):
        process = await anyio.open_process([*_REAPER, command], start_new_session=True)
    try:
        async with anyio.create_task_group() as group:
            group.start_soon(_send, process, request)
            group.start_soon(_keep_tail, process.stderr, errors)
            assert process.stdout
            async for chunk in process.stdout:
                output += chunk
                if len(output) > MAX_BYTES:
                    group.cancel_scope.cancel()
            await process.wait()
    finally:
        with anyio.CancelScope(shield=True):
            with suppress(ProcessLookupError):
                process.terminate()
            await process.aclose()
    if len(output) > MAX_BYTES:
        raise ProposerFailed(f"it wrote more than the limit of {MAX_BYTES:,} bytes")
    if process.returncode:
        last = brief(errors.decode(errors="replace"), 300) or "it gave no reason"
        raise ProposerFailed(f"it exited with {process.returncode}: {last}")
    return _answers(output.decode("utf-8-sig", errors="replace"))


async def _send(process: Process, request: bytes) -> None:
    assert process.stdin
    with suppress(anyio.BrokenResourceError, ConnectionError):  # It need not read its input.
        await process.stdin.send(request)
        await process.stdin.aclose()


async def _keep_tail(stream: ByteReceiveStream | None, tail: bytearray) -> None:
    assert stream
    async for chunk in stream:
        tail[:] = (tail + chunk)[-300:]


def _answers(text: str) -> list[Any]:
    """Lines of {"answer": ...} are one answer each. Any other output is one answer."""
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        return [json.loads(line)["answer"] for line in text.split("\n") if line.strip()]
    return [text if "\n" in text.strip() else text.strip()]


class WholeAnswer(BaseModel):
    answer: str = Field(coerce_numbers_to_str=True)


async def _ask_model(
    model: Model, question: str, temperature: float, objections: list[Objection], wanted: int
) -> list[Any]:
    parts = [question]
    if objections:
        lines = (
            f"- {brief(str(each['answer']), 400)}: {brief(each['feedback'], 400)}"
            for each in objections[-SHOWN_OBJECTIONS:]
        )
        parts.append("\n".join(["These answers failed. Give a different one.", *lines]))
    parts.append('Reply in JSON. "answer" is a string with one answer and no commentary.')
    try:
        prompt = "\n\n".join(parts)
        reply = await model.ask(
            prompt, WholeAnswer, temperature=temperature, max_tokens=ANSWER_TOKENS
        )
    except ModelError as error:
        raise ProposerFailed(str(error)) from None
    return [reply.answer]
