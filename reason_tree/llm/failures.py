"""Why a call failed, in the server's own words, and whether to try it again."""

from collections.abc import Iterator
from typing import Any

import httpx2
from pydantic_ai import ModelResponse
from pydantic_ai.exceptions import ModelHTTPError, ModelQuotaExceededError

from reason_tree.llm.endpoint import Endpoint

BUSY = (429, 503, 529)
"""Rate limited, unavailable, and Anthropic's overloaded."""


async def raise_error_in_body(response: httpx2.Response) -> None:
    """A gateway such as OpenRouter sends status 200 first, and any error later, in the body."""
    if response.status_code != 200:
        return
    await response.aread()
    try:
        body = response.json()
        error = body.get("error") or body["choices"][0]["error"]
    except (ValueError, LookupError, TypeError, AttributeError):
        return
    if error:
        code = str(error.get("code")) if isinstance(error, dict) else ""
        status = int(code) if code.isdecimal() else 200
        raise ModelHTTPError(status, "", error, headers=response.headers, in_stream=True)


def retry_after(error: BaseException) -> float | None:
    """Seconds that a busy server asks for, or 0 if it does not say. `None` if it is not busy."""
    answer = _answer(error)
    if not answer or isinstance(answer, ModelQuotaExceededError):
        return None
    if answer.status_code in BUSY or (answer.status_code >= 500 and answer.retry_after):
        return answer.retry_after or 0
    return None


def is_bad_request(error: BaseException) -> bool:
    answer = _answer(error)
    return bool(answer and answer.status_code in (400, 422))


def explain(error: BaseException, endpoint: Endpoint, timeout: float, *, built: bool) -> str:
    if answer := _answer(error):
        status = f"the server answered HTTP {answer.status_code}"
        if answer.status_code == 401:
            return f"{status}; check {endpoint.key_variable}"
        said = "the server sent an error" if answer.in_stream else status
        return one_line(f"{said}: {_message(answer.body)}", endpoint)
    for cause in _causes(error):
        if isinstance(cause, TimeoutError | httpx2.TimeoutException):
            return f"the call timed out after {timeout:g} s; see --model-timeout"
        if isinstance(cause, httpx2.ConnectError):
            return f"could not connect to {cause.request.url.netloc.decode()}"
        if isinstance(cause, httpx2.TransportError):
            return "the connection broke before the reply was complete"
        if 300 <= getattr(cause, "status_code", 0) < 400:
            return "the server redirected the call, which is not followed; check its address"
    what = "the server's reply could not be read" if built else "the client could not be set up"
    return one_line(f"{what}: {error}", endpoint)


def unfinished(response: ModelResponse, max_tokens: int) -> str | None:
    """Why a well-formed reply holds no whole answer."""
    details = response.provider_details or {}
    if response.finish_reason == "length":
        advice = "if the model reasons first, see --reasoning and --reasoning-tokens"
        return f"the reply was cut off at {max_tokens} tokens; {advice}"
    if response.finish_reason != "content_filter":
        return None
    if "refusal" in details or details.get("finish_reason") == "refusal":
        why = details.get("refusal") or details.get("refusal_category") or "it gave no reason"
        return f"the model refused: {why}"
    return "the provider's content filter stopped the reply"


def one_line(text: str, endpoint: Endpoint) -> str:
    """Servers quote a key by its two ends, so a word that holds either is removed too."""
    ends = (endpoint.key[:8], f"*{endpoint.key[-4:]}", f"..{endpoint.key[-4:]}")
    words = endpoint.scrub(text).split()
    if len(endpoint.key) >= 8:
        words = ["[key]" if any(end in word for end in ends) else word for word in words]
    return " ".join(words)[:300]


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _answer(error: BaseException) -> ModelHTTPError | None:
    return next((cause for cause in _causes(error) if isinstance(cause, ModelHTTPError)), None)


def _message(body: Any) -> str:
    """The innermost message, with the upstream cause that a gateway keeps in `metadata`."""
    more = None
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        if isinstance(metadata := body.get("metadata"), dict):
            more = metadata.get("raw") or metadata.get("reasons")
        body = inner
    return f"{body} ({more})" if more else str(body or "no message")
