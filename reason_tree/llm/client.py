"""The contract's `Model`: one request a call, within hard limits, validated against a schema."""

import re
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

import anyio
from pydantic import BaseModel, ValidationError

from reason_tree.contract import ModelError, require_extra
from reason_tree.contract.result import Usage
from reason_tree.llm import recording
from reason_tree.llm.allowance import Allowance
from reason_tree.llm.endpoint import Endpoint, locate
from reason_tree.llm.exchange import Reply, Request
from reason_tree.search.meter import Meter

if TYPE_CHECKING:
    from reason_tree.llm.wire import Wire


R = TypeVar("R", bound=BaseModel)

REASONING_TOKENS = 2048
"""Added to a hosted model's reply, since some cannot be kept from reasoning first."""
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
    record: Path | None
    replay: Path | None


@asynccontextmanager
async def connect(settings: ClientSettings, meter: Meter) -> AsyncIterator["Client"]:
    """Sends nothing, and imports no SDK, until the first call."""
    client = Client(settings, meter)
    try:
        yield client
    finally:
        with anyio.CancelScope(shield=True):
            await client.close()


class Client:
    def __init__(self, settings: ClientSettings, meter: Meter) -> None:
        self.settings, self._meter = settings, meter
        self._recorded = recording.load(settings.replay) if settings.replay else {}
        self._endpoint = None if settings.replay else _find(settings)
        self._wire: Wire | None = None
        self._asked: Counter[str] = Counter()
        self._silences: list[str] = []
        self.name = settings.model or next((entry.model for entry in self._recorded.values()), "")
        self.allowance = Allowance(settings.max_calls, settings.max_tokens)
        self.usage = Usage(model=self.name)
        """What the search has spent. The narration is counted apart."""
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
        self._meter.reproducible = False
        if len(self._silences) >= MAX_SILENCES:
            raise ModelError(self._silences[-1])
        request = Request(prompt, system, reply.model_json_schema(), temperature, max_tokens)
        return parse(await self.exchange(request), reply)

    async def exchange(self, request: Request) -> Reply:
        """One call, counted and recorded. Raises `OutOfBudget` rather than pass a limit."""
        endpoint = self._endpoint
        if endpoint and endpoint.hosted and not endpoint.key:
            raise ModelError(f"{endpoint.key_variable} is not set")
        digest, bound = request.digest, request.most_input_tokens
        sample = self._asked[digest]
        self._asked[digest] += 1
        least = bound + request.max_tokens
        spare = REASONING_TOKENS if endpoint and endpoint.hosted else 0
        async with self.allowance.spend(least, least + spare) as charge:
            self.usage = _add(self.usage, calls=1)
            if endpoint:
                reply = await self._connection(endpoint).send(request, charge.tokens - bound)
            else:
                reply = await self._replayed(digest, sample)
            charge.tokens = reply.input_tokens + reply.output_tokens or charge.tokens
        self.usage = _add(self.usage, reply)
        silent = reply.error and not reply.input_tokens
        self._silences = [*self._silences, str(reply.error)] if silent else []
        if path := self.settings.record:
            entry = recording.RecordedCall(
                model=self.name, request=digest, sample=sample, prompt=request.prompt, reply=reply
            )
            recording.append(path, entry)
        return reply

    async def close(self) -> None:
        if self._wire:
            await self._wire.close()

    def _connection(self, endpoint: Endpoint) -> "Wire":
        from reason_tree.llm.wire import Wire

        self._wire = self._wire or Wire(endpoint, self.settings.model_timeout)
        return self._wire

    async def _replayed(self, digest: str, sample: int) -> Reply:
        await anyio.sleep(0)
        if entry := self._recorded.get((digest, sample)):
            return entry.reply
        return Reply(error="the recording lacks this call; replay with the same input and options")


def parse(reply: Reply, schema: type[R]) -> R:
    if reply.error:
        raise ModelError(reply.error)
    # A model that is only told the schema tends to fence its JSON.
    text = re.sub(r"\A```(?:json)?|```\Z", "", reply.text.strip()).strip()
    if not text:
        raise ModelError("the reply was empty")
    try:
        return schema.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))[:60]
        problem = f"{where}: {first['msg']}" if where else "it is not the JSON object asked for"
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
