"""`--propose`: the model's suggestions are tried first, and the adapter's own actions after."""

from collections.abc import AsyncIterable, AsyncIterator
from copy import copy
from inspect import isawaitable
from typing import Any

from pydantic import BaseModel, Field

from reason_tree.contract import InputError, ModelError, Run
from reason_tree.contract.rules import HOLD, Rules
from reason_tree.llm.client import Client
from reason_tree.search.meter import OutOfBudget

DEFAULT_CALLS = 20
"""The default limit on calls for suggestions: asking at every state would cost too much."""
MAX_ROUNDS = 3
MAX_SUGGESTIONS = 5

TASK = (
    f'Reply in JSON, with up to {MAX_SUGGESTIONS} "suggestions", the most promising first. '
    "Each is a string that holds one suggestion and no commentary."
)


class Suggestions(BaseModel):
    suggestions: list[str] = Field(json_schema_extra={"minItems": 1, "maxItems": MAX_SUGGESTIONS})


def proposing(rules: Rules[Any, Any], client: Client, run: Run[Any]) -> Rules[Any, Any]:
    """The same rules, with more actions. None is lost, so a complete search stays complete."""
    proposer, widened = _Proposer(rules, client, run), copy(rules)
    widened.actions, widened.held_actions = proposer.actions, proposer.held_actions
    widened.async_actions = True
    return widened


class _Proposer:
    def __init__(self, rules: Rules[Any, Any], client: Client, run: Run[Any]) -> None:
        if not (rules.prompt and rules.parse):
            raise InputError(
                "this domain takes no suggestions, since its adapter has no `prompt` and `parse`; "
                "leave out --propose",
                field="propose",
            )
        self._rules, self._client, self._run = rules, client, run
        self._prompt, self._parse = rules.prompt, rules.parse
        self._counts = run.details["proposals"] = dict.fromkeys(
            ("suggested", "legal", "illegal", "repeated", "failed_calls"), 0
        )
        self._calls_left = DEFAULT_CALLS if run.budget.calls is None else run.budget.calls
        if client.settings.narrate and (run.budget.calls or 0) > 1:
            self._calls_left -= 1  # Keep one call for the narration.

    async def actions(self, state: Any) -> AsyncIterator[Any]:
        async for action in self.held_actions(state):
            if action is not HOLD:
                yield action

    async def held_actions(self, state: Any) -> AsyncIterator[Any]:
        """The model is asked again whenever failures have changed the adapter's prompt."""
        prompts: list[str] = []
        suggested: list[Any] = []
        async for action in self._rounds(state, prompts, suggested):
            yield action
        own = await self._rules.offer(state)
        if isinstance(own, AsyncIterable):
            async for action in own:
                if action not in suggested:
                    yield action
        else:
            for action in own:
                if action not in suggested:
                    yield action
        yield HOLD
        async for action in self._rounds(state, prompts, suggested):
            yield action

    async def _rounds(
        self, state: Any, prompts: list[str], suggested: list[Any]
    ) -> AsyncIterator[Any]:
        for _ in range(MAX_ROUNDS):
            if not self._calls_left or not self._rules.our_turn(state):
                return
            if (prompt := self._prompt(state)) in prompts:
                return
            prompts.append(prompt)
            for text in await self._suggestions(prompt):
                await self._client.meter.count()  # Trying it out is a transition like any other.
                self._counts["suggested"] += 1
                action = await self._legal(state, text)
                kind = (
                    "illegal" if action is None else "repeated" if action in suggested else "legal"
                )
                self._counts[kind] += 1
                if kind == "legal":
                    suggested.append(action)
                    yield action
                    yield HOLD  # Try it before asking for more, since it may end the search.

    async def _suggestions(self, prompt: str) -> list[str]:
        self._calls_left -= 1
        tokens = self._rules.suggestion_tokens
        try:
            reply = await self._client.ask(f"{prompt}\n\n{TASK}", Suggestions, max_tokens=tokens)
        except OutOfBudget:
            self._calls_left = 0
            return []
        except ModelError as error:
            if not self._counts["failed_calls"]:
                self._run.warn(f"A call for suggestions failed, and the search went on: {error}.")
            self._counts["failed_calls"] += 1
            return []
        return reply.suggestions[:MAX_SUGGESTIONS]

    async def _legal(self, state: Any, text: str) -> Any:
        """The action, if the adapter can read it and its real transition can carry it out."""
        try:
            if (action := self._parse(state, text)) is not None:
                after = self._rules.transition(state, action)
                if isawaitable(after):
                    await after
        except Exception:  # A model can write anything, and no adapter foresees it all.
            return None
        return action
