"""The contract's `Model`: calls within hard limits, validated against a schema."""

import re
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar

import anyio
from pydantic import BaseModel, ValidationError

from reason_tree.contract import ModelError, require_extra
from reason_tree.contract.errors import invalid
from reason_tree.contract.result import Usage
from reason_tree.llm import recording
from reason_tree.llm.allowance import Allowance
from reason_tree.llm.endpoint import Endpoint, locate
from reason_tree.llm.exchange import Reply, Request
from reason_tree.llm.own import OwnModel
from reason_tree.search.meter import Meter, OutOfBudget

if TYPE_CHECKING:
    from reason_tree.llm.wire import Wire


R = TypeVar("R", bound=BaseModel)

REASONING_TOKENS = {"none": 2048, "low": 4096, "default": 8192, "medium": 12288, "high": 20480}
"""Added to each reply's limit. Some models cannot be kept from reasoning first."""
MAX_RETRIES = 5
FIRST_WAIT = 0.25
"""Seconds before a retry. It doubles each time, unless the server asks for longer."""
MAX_SILENCES = 3
"""After so many calls in a row with no reply at all, the search stops calling."""


class ClientSettings(Protocol):
    """The run's settings that concern the model."""

    model: str | None
    base_url: str | None
    narrate: bool
    max_calls: int | None
    max_tokens: int | None
    model_timeout: float
    temperature: float | None
    seed: int | None
    reasoning: Literal["none", "low", "medium", "high", "default"] | None
    reasoning_tokens: int | None
    record: Path | None
    replay: Path | None


@asynccontextmanager
async def connect(
    settings: ClientSettings, meter: Meter, own: Any = None
) -> AsyncIterator["Client"]:
    """Sends nothing, and imports no SDK, until the first call. `own` is for `OwnModel`."""
    client = Client(settings, meter, own)
    try:
        yield client
    finally:
        with anyio.CancelScope(shield=True):
            await client.close()


class Client:
    def __init__(self, settings: ClientSettings, meter: Meter, own: Any = None) -> None:
        self.settings, self.meter = settings, meter
        self._recorded = recording.load(settings.replay) if settings.replay else {}
        self._own = None if own is None else OwnModel(own, settings.model_timeout)
        self._endpoint = None if settings.replay or self._own else _find(settings)
        self._wire: Wire | None = None
        self._asked: Counter[str] = Counter()
        self._drawn: Counter[str] = Counter()
        self._silences: list[str] = []
        self._not_before = 0.0
        """When a busy server may be called again, by any of the calls under way."""
        recorded_name = next((entry.model for entry in self._recorded.values()), "")
        self.name = self._own.name if self._own else settings.model or recorded_name
        self.allowance = Allowance(settings.max_calls, settings.max_tokens)
        self.usage = Usage(model=self.name)
        """What the search has spent. The narration is counted apart."""
        self.warnings: dict[str, None] = {}
        if settings.record:
            recording.append(settings.record)

    async def ask(
        self,
        prompt: str,
        reply: type[R],
        *,
        system: str = "",
        temperature: float | None = None,
        max_tokens: int = 512,
    ) -> R:
        self.meter.reproducible = False
        if len(self._silences) >= MAX_SILENCES:
            raise ModelError(self._silences[-1])
        temperature = self.settings.temperature if temperature is None else temperature
        # The same seed for the same prompt would give the same reply.
        seed = None if self.settings.seed is None else self.settings.seed + self._drawn[prompt]
        self._drawn[prompt] += 1
        request = Request(prompt, system, reply.model_json_schema(), temperature, max_tokens, seed)
        return parse(await self.exchange(request), reply)

    async def exchange(self, request: Request) -> Reply:
        """Send a request, and again while the server is busy, for up to --model-timeout."""
        endpoint = self._endpoint
        if endpoint and endpoint.hosted and not endpoint.key:
            raise ModelError(f"{endpoint.key_variable} is not set")
        sample = self._asked[request.digest]
        self._asked[request.digest] += 1
        waited, reply = 0.0, Reply()
        for retry in count():
            try:
                reply = await self._call(request, sample, retry)
            except OutOfBudget:
                if retry:
                    self.warnings[f"A call failed, with no budget to try again: {reply.error}."] = (
                        None
                    )
                raise
            if reply.retry_after is None or request.only_try or retry == MAX_RETRIES:
                break
            wait = max(reply.retry_after, FIRST_WAIT * 2**retry)
            if (waited := waited + wait) > self.settings.model_timeout:
                why = f"{reply.error}; waiting {wait:g} s more would pass --model-timeout"
                reply = Reply(error=why)
                break
            if endpoint:
                self._not_before = max(self._not_before, anyio.current_time() + wait)
        silent = reply.error and not reply.input_tokens
        self._silences = [*self._silences, str(reply.error)] if silent else []
        self.warnings |= dict.fromkeys(reply.warnings)
        return reply

    async def close(self) -> None:
        if self._wire:
            await self._wire.close()

    async def _call(self, request: Request, sample: int, retry: int) -> Reply:
        """One call, counted and recorded. Raises `OutOfBudget` rather than pass a limit."""
        digest, bound = request.digest, request.most_input_tokens
        least = bound + request.max_tokens
        async with self.allowance.spend(least, least + self._room()) as charge:
            while anyio.current_time() < self._not_before:
                await anyio.sleep_until(self._not_before)
            self.usage = _add(self.usage, calls=1)
            if self.settings.replay:
                reply = await self._replayed(digest, sample, retry)
            else:
                reply = await self._sender().send(request, charge.tokens - bound)
            if used := reply.input_tokens + reply.output_tokens:
                charge.tokens = used
            elif reply.retry_after is not None:  # It was turned away unread.
                charge.tokens = 0
            elif self._own:  # A function reports no usage, so count a token a byte.
                charge.tokens = bound + len(reply.text.encode())
        self.usage = _add(self.usage, reply)
        if path := self.settings.record:
            key = {"request": digest, "sample": sample, "retry": retry}
            call = {"model": self.name, "prompt": request.prompt, "reply": reply}
            recording.append(path, recording.RecordedCall.model_validate(key | call))
        return reply

    def _room(self) -> int:
        given = self.settings.reasoning_tokens
        return REASONING_TOKENS[self.settings.reasoning or "none"] if given is None else given

    def _sender(self) -> "Wire | OwnModel":
        if self._own:
            return self._own
        from reason_tree.llm.wire import Wire

        assert self._endpoint
        settings = self.settings
        self._wire = self._wire or Wire(self._endpoint, settings.model_timeout, settings.reasoning)
        return self._wire

    async def _replayed(self, digest: str, sample: int, retry: int) -> Reply:
        await anyio.sleep(0)
        if entry := self._recorded.get((digest, sample, retry)):
            return entry.reply
        return Reply(error="the recording lacks this call; replay with the same input and options")


def parse(reply: Reply, schema: type[R]) -> R:
    if reply.error:
        raise ModelError(reply.error)
    # Some chat templates open <think> in the prompt, so that the reply only closes it.
    thought = r'\A(?!\s*(?:```(?:json)?\s*)?\{\s*").*?</think>'
    text = re.sub(thought, "", reply.text, flags=re.DOTALL).strip()
    # A model that is only told the schema tends to fence its JSON.
    text = re.sub(r"\A```(?:json)?|```\Z", "", text).strip()
    if not text:
        raise ModelError("the reply was empty")
    try:
        return schema.model_validate_json(text)
    except ValidationError as error:
        fault = invalid(error)
        problem = fault.message[:120] if fault.field else "it is not the JSON object asked for"
        raise ModelError(f"the reply did not fit the schema ({problem})") from None


def _find(settings: ClientSettings) -> Endpoint:
    endpoint = locate(settings.model or "", settings.base_url)
    require_extra("llm", "pydantic_ai", endpoint.protocol, by="a model")
    return endpoint


def _add(usage: Usage, reply: Reply | None = None, calls: int = 0) -> Usage:
    reply = reply or Reply()
    return Usage(
        model=usage.model,
        calls=usage.calls + calls,
        input_tokens=usage.input_tokens + reply.input_tokens,
        output_tokens=usage.output_tokens + reply.output_tokens,
        cost=usage.cost if reply.cost is None else round((usage.cost or 0) + reply.cost, 9),
    )
