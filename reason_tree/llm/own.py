"""The user's own function or client as the model. The limits and the recording stay ours."""

import json
from collections.abc import Callable
from functools import partial
from inspect import Parameter, signature
from typing import Any

import anyio

from reason_tree.contract import InputError
from reason_tree.llm.exchange import Reply, Request
from reason_tree.trust.threads import call_either
from reason_tree.trust.wording import brief


class OwnModel:
    """A function of the prompt, a Pydantic AI model, or an SDK's client with a model's name."""

    def __init__(self, given: Any, timeout: float) -> None:
        self._timeout = timeout
        self._ask: Callable[[str, Request, int], Any]
        match given:
            case (client, str(name)) if hasattr(client, "chat"):
                self.name, self._ask = name, partial(_ask_openai, client, name)
            case (client, str(name)) if hasattr(client, "messages"):
                self.name, self._ask = name, partial(_ask_anthropic, client, name)
            case _ if hasattr(given, "prepare_request"):
                self.name, self._ask = given.model_name, partial(_ask_pydantic_ai, given)
            case _ if callable(given):
                self.name = getattr(given, "__name__", type(given).__name__)
                self._ask = partial(_ask_function, given)
            case _:
                raise InputError(
                    "model takes a name, a function of the prompt, a Pydantic AI model, or an "
                    'OpenAI or Anthropic client with the name of a model: model=(client, "NAME")',
                    field="model",
                )

    async def send(self, request: Request, max_tokens: int) -> Reply:
        prompt = f"{request.prompt}\n\nThe reply's JSON schema: {json.dumps(request.schema)}"
        try:
            with anyio.move_on_after(self._timeout):
                reply: Reply = await self._ask(prompt, request, max_tokens)
                return reply
        except Exception as error:
            return Reply(error=brief(f"{self.name} raised {type(error).__name__}: {error}", 300))
        return Reply(error=f"the call timed out after {self._timeout:g} s; see --model-timeout")


async def _ask_function(function: Any, prompt: str, request: Request, max_tokens: int) -> Reply:
    offered = {"schema": request.schema, "max_tokens": max_tokens, **_sampling(request)}
    try:
        parameters = list(signature(function).parameters.values())[1:]
    except ValueError:  # Some built-in functions have no signature.
        parameters = []
    if not any(parameter.kind is Parameter.VAR_KEYWORD for parameter in parameters):
        offered = {p.name: offered[p.name] for p in parameters if p.name in offered}
    prompt = f"{request.system}\n\n{prompt}".lstrip()
    said = await call_either(partial(function, prompt, **offered))
    if hasattr(said, "model_dump"):
        said = said.model_dump(mode="json")
    text = said if isinstance(said, str) else json.dumps(said)
    return Reply(text=text.encode(errors="replace").decode())


async def _ask_openai(client: Any, name: str, prompt: str, request: Request, most: int) -> Reply:
    messages = [{"role": "system", "content": request.system}] * bool(request.system)
    messages.append({"role": "user", "content": prompt})
    create = client.with_options(max_retries=0).chat.completions.create
    options = {"max_completion_tokens": most, **_sampling(request)}
    said = await call_either(partial(create, model=name, messages=messages, **options))
    return Reply(
        text=said.choices[0].message.content or "",
        input_tokens=said.usage.prompt_tokens if said.usage else 0,
        output_tokens=said.usage.completion_tokens if said.usage else 0,
    )


async def _ask_anthropic(client: Any, name: str, prompt: str, request: Request, most: int) -> Reply:
    messages = [{"role": "user", "content": f"{request.system}\n\n{prompt}".lstrip()}]
    create = client.with_options(max_retries=0).messages.create
    said = await call_either(partial(create, model=name, messages=messages, max_tokens=most))
    return Reply(
        text="".join(block.text for block in said.content if block.type == "text"),
        input_tokens=said.usage.input_tokens,
        output_tokens=said.usage.output_tokens,
        warnings=[f"Your own Anthropic client is given no {key}." for key in _sampling(request)],
    )


async def _ask_pydantic_ai(model: Any, prompt: str, request: Request, most: int) -> Reply:
    from pydantic_ai import ModelRequest
    from pydantic_ai.direct import model_request

    message = ModelRequest.user_text_prompt(prompt, instructions=request.system or None)
    settings: Any = {"max_tokens": most, "max_retries": 0, **_sampling(request)}
    said = await model_request(model, [message], model_settings=settings)
    return Reply(
        text=said.text or "",
        input_tokens=said.usage.input_tokens,
        output_tokens=said.usage.output_tokens,
    )


def _sampling(request: Request) -> dict[str, Any]:
    given = {"temperature": request.temperature, "seed": request.seed}
    return {name: value for name, value in given.items() if value is not None}
