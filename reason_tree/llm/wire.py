"""The one place that sends a request. Its imports take over a second, so it is imported late."""

import json
import re
import warnings
from contextlib import suppress
from typing import Any, Literal, cast

import anyio
import httpx2
from pydantic_ai import ModelRequest, ModelResponse, ModelSettings
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition

from reason_tree.llm import failures
from reason_tree.llm.endpoint import Endpoint
from reason_tree.llm.exchange import Reply, Request

PLAIN_HEADERS = {
    "accept",
    "accept-encoding",
    "anthropic-beta",
    "anthropic-version",
    "connection",
    "content-length",
    "content-type",
    "host",
    "user-agent",
}
SAMPLING_VERSION = {"anthropic-version": "2023-06-01"}
"""Later versions of Anthropic's protocol have no temperature."""
PARAMETERS = {
    "token limit": r"(?:use|argument supplied:) .?max_completion_tokens",
    "reasoning": r"reasoning|\bthink",
    "temperature": r"temperature",
    "seed": r"\bseed\b",
}
"""What a request can drop or rename, and the words with which a server refuses each."""

# These would break into the terminal's output. `Wire` puts them in the result's warnings.
warnings.filterwarnings("ignore", module=r"pydantic_ai\b|reason_tree\.llm\.wire")


class Wire:
    def __init__(
        self,
        endpoint: Endpoint,
        timeout: float,
        reasoning: Literal["none", "low", "medium", "high", "default"] | None,
    ) -> None:
        self._endpoint, self._timeout, self._reasoning = endpoint, timeout, reasoning
        self._http: httpx2.AsyncClient | None = None
        self._model: Model | None = None
        self._refused: set[str] = set()
        """The `PARAMETERS` that this server has refused, which are not sent again."""
        self._sent: set[str] = set()
        """The keys that have really gone out, after the library has had its say."""

    async def close(self) -> None:
        if self._http:
            await self._http.aclose()

    async def send(self, request: Request, max_tokens: int) -> Reply:
        """Exactly one HTTP request. Every failure comes back as a reply with an `error`."""
        refused_before = set(self._refused)
        try:
            self._model = self._model or self._build()
            with anyio.fail_after(self._timeout):
                return await self._request(self._model, request, max_tokens)
        except Exception as error:  # A faulty server can make the SDKs raise almost anything.
            why = failures.explain(error, self._endpoint, self._timeout, built=bool(self._model))
            wait = failures.retry_after(error)
            if failures.is_bad_request(error):
                named = {name for name, words in PARAMETERS.items() if re.search(words, why, re.I)}
                if self._reasoning:  # The user's own choice is not dropped.
                    named.discard("reasoning")
                if named - refused_before:
                    self._refused |= named
                    self._model = None  # The name of the token limit is built into it.
                    wait = 0
                    why += "; try --reasoning default" * ("reasoning" in named)
            return Reply(error=why, retry_after=wait)

    async def _request(self, model: Model, request: Request, max_tokens: int) -> Reply:
        native = model.profile.get("supports_json_schema_output", False)
        strict = self._endpoint.hosted or self._endpoint.protocol == "anthropic"
        settings = self._settings(model, request, max_tokens)
        parameters = ModelRequestParameters(
            output_mode="native" if native else "prompted",
            output_object=OutputObjectDefinition(
                request.schema, name="reply", strict=(native and strict) or None
            ),
        )
        # Warnings are global, so they can be caught only around a call that does not await.
        with warnings.catch_warnings(record=True, action="always") as caught:
            model.prepare_request(settings, parameters)
        response = await model_request(
            model,
            [ModelRequest.user_text_prompt(request.prompt, instructions=request.system or None)],
            model_settings=settings,
            model_request_parameters=parameters,
            instrument=False,
        )
        notes = [str(each.message) for each in caught if "Sampling" not in str(each.message)]
        for name in ("temperature", "seed"):
            if getattr(request, name) is not None and name not in self._sent - self._refused:
                notes.append(f"{self._endpoint.name} takes no {name}, so none was set.")
        return self._read(response, max_tokens, notes)

    def _settings(self, model: Model, request: Request, max_tokens: int) -> ModelSettings:
        settings: Any = {"max_tokens": max_tokens, "max_retries": 0, "timeout": self._timeout}
        refused = self._refused
        # An Azure deployment's name does not tell whether its model takes a temperature.
        if request.only_try and self._endpoint.is_azure:
            refused = refused | {"temperature"}
        if request.temperature is not None and "temperature" not in refused:
            settings["temperature"] = request.temperature
            takes_one = not model.profile.get("anthropic_disallows_sampling_settings")
            if self._endpoint.protocol == "anthropic" and takes_one:
                settings["extra_headers"] = SAMPLING_VERSION
        if request.seed is not None and "seed" not in refused:
            settings["seed"] = request.seed
        if self._reasoning != "default" and "reasoning" not in refused:
            settings |= self._effort(model, request)
        return cast("ModelSettings", settings)

    def _effort(self, model: Model, request: Request) -> dict[str, Any]:
        """Ask for the reasoning that the user chose, or else for the least."""
        endpoint, chosen = self._endpoint, self._reasoning
        known = any(map(model.profile.get, ["supports_thinking", "thinking_always_enabled"]))
        if endpoint.hosted or endpoint.protocol == "anthropic" or (known and not chosen):
            return {"thinking": False if chosen in (None, "none") else chosen}
        # Ollama, llama.cpp and vLLM take this for any model. Services may refuse it, which a call
        # with no second try cannot risk.
        if chosen or endpoint.is_self_hosted or not request.only_try:
            return {"openai_reasoning_effort": chosen or "none"}
        return {}

    def _read(self, response: ModelResponse, max_tokens: int, notes: list[str]) -> Reply:
        cost = None
        if self._endpoint.hosted and response.model_name:
            with suppress(LookupError, ValueError):
                cost = float(response.cost().total_price)
        why = failures.unfinished(response, max_tokens)
        return Reply(
            text=self._endpoint.scrub(response.text or ""),
            error=why and failures.one_line(why, self._endpoint),
            input_tokens=max(response.usage.input_tokens, 0),
            output_tokens=max(response.usage.output_tokens, 0),
            cost=cost,
            warnings=notes,
        )

    def _build(self) -> Model:
        endpoint = self._endpoint
        key, url = endpoint.key or "none", endpoint.address
        # A redirect would be a second request, and could carry the key elsewhere.
        http = self._http = self._http or httpx2.AsyncClient(
            follow_redirects=False,
            event_hooks={"request": [self._finish], "response": [failures.raise_error_in_body]},
        )
        if endpoint.protocol == "anthropic":
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            anthropic = AnthropicProvider(api_key=key, base_url=url, http_client=http)
            return AnthropicModel(endpoint.name, provider=anthropic)

        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.profiles.openai import OpenAIModelProfile
        from pydantic_ai.providers.openai import OpenAIProvider
        from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

        if endpoint.hosted or url is None:
            openai = OpenAIProvider(api_key=key, base_url=url, http_client=http)
            return OpenAIChatModel(endpoint.name, provider=openai)
        # Ollama ignores the newer name for the limit on a reply's tokens. OpenAI's later models,
        # on Azure or behind a proxy, refuse the older one.
        newer = endpoint.is_azure or bool(re.match(r"gpt-[5-9]|o\d", endpoint.name))
        profile = OpenAIModelProfile(
            supports_json_schema_output=True,
            openai_chat_supports_max_completion_tokens=newer != ("token limit" in self._refused),
        )
        server = OpenAICompatibleProvider(
            "server", base_url=url, api_key=key, http_client=http, profile=profile
        )
        return OpenAIChatModel(endpoint.name, provider=server)

    async def _finish(self, request: httpx2.Request) -> None:
        endpoint = self._endpoint
        self._sent |= json.loads(request.content).keys()
        if endpoint.query:
            request.url = request.url.copy_merge_params(endpoint.query)
        if endpoint.hosted:
            return
        # The SDKs add headers from their provider's variables. Another server gets none.
        for name in set(request.headers) - PLAIN_HEADERS:
            del request.headers[name]
        key = endpoint.key or "none"
        if endpoint.protocol == "anthropic":
            request.headers["x-api-key"] = key
        else:
            request.headers["authorization"] = f"Bearer {key}"
            if endpoint.is_azure:
                request.headers["api-key"] = key
