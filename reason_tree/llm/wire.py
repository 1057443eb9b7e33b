"""The one place that sends a request. Its imports take over a second, so it is imported late."""

import warnings
from contextlib import suppress

import anyio
import httpx2
from pydantic_ai import ModelRequest, ModelResponse, ModelSettings
from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition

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

# Such as that a model ignores the temperature. They would break into the terminal's output.
warnings.filterwarnings("ignore", module=r"pydantic_ai\b|reason_tree\.llm\.wire")


class Wire:
    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self._endpoint, self._timeout = endpoint, timeout
        self._http: httpx2.AsyncClient | None = None
        self._model: Model | None = None

    async def close(self) -> None:
        if self._http:
            await self._http.aclose()

    async def send(self, request: Request, max_tokens: int) -> Reply:
        """Exactly one HTTP request. Every failure comes back as a reply with an `error`."""
        try:
            self._model = self._model or self._build()
            with anyio.fail_after(self._timeout):
                return self._read(await self._request(self._model, request, max_tokens), max_tokens)
        except Exception as error:  # A faulty server can make the SDKs raise almost anything.
            return Reply(error=" ".join(self._endpoint.scrub(self._explain(error)).split())[:300])

    def _read(self, response: ModelResponse, max_tokens: int) -> Reply:
        cost = None
        if self._endpoint.hosted and response.model_name:
            with suppress(LookupError, ValueError):
                cost = float(response.cost().total_price)
        cut_off = response.finish_reason == "length"
        return Reply(
            text=self._endpoint.scrub(response.text or ""),
            error=f"the reply was cut off at {max_tokens} tokens" if cut_off else None,
            input_tokens=max(response.usage.input_tokens, 0),
            output_tokens=max(response.usage.output_tokens, 0),
            cost=cost,
        )

    async def _request(self, model: Model, request: Request, max_tokens: int) -> ModelResponse:
        settings = ModelSettings(max_tokens=max_tokens, max_retries=0, timeout=self._timeout)
        if request.temperature is not None:
            settings["temperature"] = request.temperature
        if self._endpoint.hosted:
            settings["thinking"] = False
        native = model.profile.get("supports_json_schema_output", False)
        strict = self._endpoint.hosted or self._endpoint.protocol == "anthropic"
        return await model_request(
            model,
            [ModelRequest.user_text_prompt(request.prompt, instructions=request.system or None)],
            model_settings=settings,
            model_request_parameters=ModelRequestParameters(
                output_mode="native" if native else "prompted",
                output_object=OutputObjectDefinition(
                    request.schema, name="reply", strict=(native and strict) or None
                ),
            ),
            instrument=False,
        )

    def _build(self) -> Model:
        endpoint = self._endpoint
        key, url = endpoint.key or "none", endpoint.base_url
        # A redirect would be a second request, and could carry the key elsewhere.
        http = self._http = self._http or httpx2.AsyncClient(
            follow_redirects=False,
            event_hooks={"request": [] if endpoint.hosted else [self._keep_secrets]},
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

        if url is None:
            openai = OpenAIProvider(api_key=key, http_client=http)
            return OpenAIChatModel(endpoint.name, provider=openai)
        # Ollama ignores the newer name for the limit on a reply's tokens.
        profile = OpenAIModelProfile(
            supports_json_schema_output=True, openai_chat_supports_max_completion_tokens=False
        )
        server = OpenAICompatibleProvider(
            "server", base_url=url, api_key=key, http_client=http, profile=profile
        )
        return OpenAIChatModel(endpoint.name, provider=server)

    async def _keep_secrets(self, request: httpx2.Request) -> None:
        """The SDKs add headers from their provider's variables. Another server gets none."""
        for name in set(request.headers) - PLAIN_HEADERS:
            del request.headers[name]
        key = self._endpoint.key or "none"
        if self._endpoint.protocol == "anthropic":
            request.headers["x-api-key"] = key
        else:
            request.headers["authorization"] = f"Bearer {key}"

    def _explain(self, error: BaseException) -> str:
        if isinstance(error, ModelHTTPError):
            status = f"the server answered HTTP {error.status_code}"
            if error.status_code in (401, 403):  # Their bodies quote parts of the key.
                return f"{status}; check {self._endpoint.key_variable}"
            return f"{status}: {_message(error.body)}"
        cause: BaseException | None = error
        while cause is not None:
            if isinstance(cause, TimeoutError | httpx2.TimeoutException):
                return f"the call timed out after {self._timeout:g} s; see --model-timeout"
            if isinstance(cause, httpx2.ConnectError):
                return f"could not connect to {cause.request.url.netloc.decode()}"
            if isinstance(cause, httpx2.TransportError):
                return "the connection broke before the reply was complete"
            if 300 <= getattr(cause, "status_code", 0) < 400:
                return "the server redirected the call, which is not followed; check its address"
            cause = cause.__cause__
        if self._model is None:
            return f"the client could not be set up: {error}"
        return f"the server's reply could not be read: {error}"


def _message(body: object) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return str(body or "no message")
