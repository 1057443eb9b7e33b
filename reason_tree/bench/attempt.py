"""One case under one condition. Every answer goes through the gate, a model's or peer's too."""

import json
import os
import re
import shlex
import time
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import anyio
from pydantic import BaseModel, Field, ValidationError

from reason_tree.batch.pools import Tick
from reason_tree.batch.workers import Job, Row
from reason_tree.bench.manifest import Condition, digest
from reason_tree.contract import Candidate, InputError, ModelError, Reason, Record, Result
from reason_tree.contract.errors import invalid
from reason_tree.contract.result import Usage
from reason_tree.run.controller import Controller
from reason_tree.run.settings import Settings
from reason_tree.search.meter import Meter, OutOfBudget
from reason_tree.trust.faults import fault
from reason_tree.trust.plugins import load_domain
from reason_tree.trust.serialization import jsonable, root_of
from reason_tree.trust.threads import block_on

PEER_SECONDS = 600
VOTE_TEMPERATURE = 0.7


class PeerReply(Record):
    answer: Any
    certificate: Any = None
    claims: Literal["solved", "no_solution"] | None = None
    """What the peer believes. It is scored, but never affects the result's label."""
    nodes: int = Field(default=0, ge=0)
    usage: Usage | None = None
    seconds: float | None = Field(default=None, ge=0)
    """Its processor time as it measures it, so that its start-up is not counted."""


@dataclass(frozen=True)
class Attempt:
    job: Job
    condition: Condition
    folder: Path
    """Where a peer runs."""

    def __call__(self, entry: tuple[int, Any], tick: Tick | None = None) -> Row:
        """The row, with its case's number. An error that every case would meet is raised."""
        number, problem = entry[0], self.condition.posed(entry[1])
        wall, processor = time.monotonic(), sum(os.times()[:4])
        answer = self._peer if self.condition.peer else self._vote
        try:
            if self.condition.peer or self.condition.ask:
                row: Row = block_on(partial(answer, problem), tick=tick)
            else:
                row = self.job(problem, tick)
        except Exception as error:
            row = fault(error)
        if isinstance(row, InputError):
            flags = {*Settings.model_fields, *self.condition.options}
            if row.code in ("peer", "model", "missing_extra") or row.field in flags:
                raise InputError(f"{self.condition.name}: {row}", row.code, row.field)
            return InputError(row.message, row.code, row=number)
        if row.search.stopped_by == "interrupt":
            raise KeyboardInterrupt
        if (usage := row.search.usage) and not _tokens(usage) and row.warnings:
            raise InputError(f"{self.condition.name}: {row.warnings[0]}", "model")
        own = {
            "case": number,
            "seconds": round(time.monotonic() - wall, 3),
            "cpu_seconds": round(sum(os.times()[:4]) - processor, 3),
        }
        own |= row.details.get("bench", {})
        return row.model_copy(update={"details": row.details | {"bench": own}})

    async def _vote(self, problem: Any) -> Result:
        """The commonest answer, or the earliest in a tie. Verdicts do not affect the vote."""
        texts, usage = await self._samples(problem)
        checked = {text: await self._check(problem, text) for text in dict.fromkeys(texts)}
        # Two spellings of one answer vote together. An unreadable answer has no vote.
        ballots = [checked[text] for text in texts if checked[text].answer is not None]
        votes = Counter(digest(ballot.answer) for ballot in ballots)
        winner = max(ballots, key=lambda ballot: votes[digest(ballot.answer)], default=None)
        result = winner or await self._check(problem, texts[0] if texts else "")
        fates = {text: each.outcome for text, each in checked.items() if each.answer is not None}
        samples = [{"text": text, "fate": fates.get(text, "unreadable")} for text in texts]
        return _amended(result, 0, usage, {"samples": samples})

    async def _samples(self, problem: Any) -> tuple[list[str], Usage]:
        from reason_tree import llm

        count, pattern = self.condition.ask or 1, self.condition.answer_pattern

        class Sample(BaseModel):
            answer: str = Field(json_schema_extra={"pattern": pattern} if pattern else None)

        texts = []
        async with llm.connect(self.job.settings, Meter(self.condition.budget)) as client:
            ask = partial(client.ask, temperature=VOTE_TEMPERATURE if count > 1 else 0)
            for _ in range(count):
                before = _tokens(client.usage)
                try:
                    texts.append((await ask(self._prompt(problem), Sample)).answer)
                except ModelError as error:
                    # An unreadable reply counts as a wrong answer, but no reply ends the run.
                    if _tokens(client.usage) == before:
                        raise InputError(f"the model gave no reply: {error}", "model") from None
                    texts.append("")
                except OutOfBudget:
                    break
        return texts, client.usage

    def _prompt(self, problem: Any) -> str:
        data = jsonable(problem)
        fields = {k: v for k, v in data.items() if k != "id"} if isinstance(data, dict) else {}

        def field(match: re.Match[str]) -> str:
            value = fields.get(match[1], match[0])
            return value if isinstance(value, str) else json.dumps(value)

        if self.condition.prompt:
            text = re.sub(r"\{(\w+)\}", field, self.condition.prompt)
        else:
            text = f"{load_domain(self.job.domain).summary}\nProblem: {json.dumps(fields or data)}"
        return f'{text}\n\nReply in JSON. "answer" is a string with the answer and no commentary.'

    async def _peer(self, problem: Any) -> Result:
        reply = await self._consult(problem)
        if isinstance(reply.answer, str):
            result = await self._check(problem, reply.answer)
        else:
            silence = Reason(code="no_answer", message="the peer gave no answer")
            word = Reason(code="no_certificate", message="this is the peer's word alone")
            reason = silence if reply.answer is None else word
            candidate = Candidate(reply.answer, reply.certificate, reason=reason)
            result = await self._submit(problem, candidate)
        told = {"claims": reply.claims, "cpu_seconds": reply.seconds}
        told = {name: value for name, value in told.items() if value is not None}
        return _amended(result, reply.nodes, reply.usage, told)

    async def _consult(self, problem: Any) -> PeerReply:
        command = self.condition.peer or ""
        task = {"problem": jsonable(problem), "root": root_of(problem)}
        request = json.dumps(task, default=str).encode() + b"\n"
        with anyio.move_on_after(self.condition.budget.seconds or PEER_SECONDS):
            try:
                done = await anyio.run_process(
                    shlex.split(command), input=request, cwd=self.folder, check=False
                )
            except OSError as error:
                raise InputError(f"cannot run `{command}`: {error.strerror}", "peer") from None
            if done.returncode:
                said = done.stderr.decode(errors="replace").strip()[-300:]
                raise InputError(f"`{command}` ended with {done.returncode}: {said}", "peer")
            try:
                return PeerReply.model_validate_json(done.stdout)
            except ValidationError as error:
                why = invalid(error)
                message = f'`{command}` must print one JSON object with "answer": {why}'
                raise InputError(message, "peer") from None
        return PeerReply(answer=None)

    async def _check(self, problem: Any, text: str) -> Result:
        why = "there was no answer"
        if text.strip():
            try:
                return await self._checker(problem).run(text)
            except InputError as error:
                if error.code == "missing_extra":
                    raise
                why = error.message
        reason = Reason(code="unreadable_answer", message=why)
        return await self._submit(problem, Candidate(None, reason=reason))

    async def _submit(self, problem: Any, candidate: Candidate) -> Result:
        controller = self._checker(problem)
        controller.domain = replace(controller.domain, judge=lambda run, text: candidate)
        return await controller.run("")

    def _checker(self, problem: Any) -> Controller[Any]:
        no_model = dict.fromkeys(("model", "base_url", "record", "replay"))
        settings = self.job.settings.model_copy(update=no_model)
        return replace(self.job, settings=settings).controller(problem)


def _tokens(usage: Usage) -> int:
    return usage.input_tokens + usage.output_tokens


def _amended(result: Result, nodes: int, usage: Usage | None, own: dict[str, Any]) -> Result:
    """The result, showing what the peer or model spent rather than what `check` did."""
    effort = {"nodes": nodes, "usage": usage, "reproducible": False}
    search = result.search.model_copy(update=effort)
    return result.model_copy(update={"search": search, "details": result.details | {"bench": own}})
