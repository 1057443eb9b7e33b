"""An adapter with its optional extras looked up once, so that strategies never ask for them."""

from collections.abc import AsyncIterable, Callable, Hashable, Iterable
from functools import partial
from inspect import isasyncgenfunction, isawaitable, iscoroutinefunction
from types import MethodType
from typing import Any, Generic, TypeVar

import anyio.to_thread

from reason_tree.contract.adapter import Check, Stop
from reason_tree.contract.extras import EXTRAS
from reason_tree.contract.finding import Node
from reason_tree.contract.objective import Number

S = TypeVar("S")
A = TypeVar("A")

FIVE_FUNCTIONS = ("state", "actions", "transition", "check", "stop")

HOLD: Any = object()
"""Among `held_actions`: carry out those taken so far before asking for another."""


async def resolved(value: Any) -> Any:
    """The value of a call that may or may not have been `async`."""
    return await value if isawaitable(value) else value


class Rules(Generic[S, A]):
    """Hot loops call `transition` and `check` directly, and await them only if `slow`."""

    def __init__(self, adapter: Any) -> None:
        if missing := [name for name in FIVE_FUNCTIONS if not hasattr(adapter, name)]:
            raise TypeError(f"the adapter {type(adapter).__name__} lacks {', '.join(missing)}")
        own, extra = partial(own_extra, adapter), partial(_own_or_default, adapter)
        self.adapter = adapter
        self.state: Callable[[Any], S] = adapter.state
        self.stop: Callable[[S, Check], Stop] = adapter.stop

        self.blocking: bool = extra("blocking")
        self.batch: int = extra("batch")
        self.concurrency: int = extra("concurrency")
        self.slow = self.blocking or any(map(_is_async, (adapter.transition, adapter.check)))
        self.transition: Callable[[S, A], Any] = self._paced(adapter.transition)
        self.check: Callable[[S], Any] = self._paced(adapter.check)
        self.actions: Callable[[S], Any] = adapter.actions
        self.async_actions = _is_async(adapter.actions)
        """If so, list them with `list_actions`."""
        self.held_actions: Callable[[S], Any] | None = None
        """Under `--propose`: the actions, with `HOLD` among them."""

        self.exhaustive: bool = extra("exhaustive")
        self.horizon: int | None = extra("horizon")
        self.calls_model: bool = extra("calls_model")
        self.key: Callable[[S], Hashable] | None = own("key")
        self.describe: Callable[[S, A], str] = extra("describe")
        self.snapshot: Callable[[S], Any] = extra("snapshot")

        self.adversarial = own("our_turn") is not None
        self.our_turn: Callable[[S], bool] = extra("our_turn")
        self.tactics: Callable[[S], list[A]] = extra("tactics")
        self.pressed: Callable[[S], bool] = extra("pressed")
        self.margin: float | None = extra("margin")
        self.forcing: Callable[[S], list[A]] | None = own("forcing")
        self.skip: Callable[[S], S | None] | None = own("skip")
        self.effort: Callable[[S], float] | None = own("effort")

        self.prompt: Callable[[S], str] | None = own("prompt")
        self.parse: Callable[[S, str], A | None] | None = own("parse")
        self.suggestion_tokens: int = extra("suggestion_tokens")

    def _paced(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Make both step functions awaitable if either is, so that one flag covers them."""
        if not self.slow or _is_async(function):
            return function

        async def paced(*arguments: Any) -> Any:
            if self.blocking:
                return await anyio.to_thread.run_sync(function, *arguments, abandon_on_cancel=True)
            return function(*arguments)

        return paced

    async def offer(self, state: S) -> Iterable[A] | AsyncIterable[A]:
        """The actions as the adapter gives them, lazy or not."""
        actions: Iterable[A] | AsyncIterable[A] = self.actions(state)
        return actions if type(actions) is list else await resolved(actions)

    async def list_actions(self, state: S) -> list[A]:
        actions = await self.offer(state)
        if type(actions) is not list and isinstance(actions, AsyncIterable):
            return [action async for action in actions]
        return list(actions)

    def line(self, node: Node[S, Any]) -> list[str]:
        """The actions that lead to a node, as text."""
        steps = zip(node.path, node.actions, strict=False)
        return [self.describe(before.state, action) for before, action in steps]

    async def root(self, problem: Any) -> Node[S, A]:
        state = self.state(problem)
        check = await self.check(state) if self.slow else self.check(state)
        return Node(state, check, self.stop(state, check))

    async def child(self, parent: Node[S, A], action: A) -> Node[S, A]:
        """Take one action. The caller counts the node, and keeps it in `children` if it likes."""
        if self.slow:
            state = await self.transition(parent.state, action)
            check = await self.check(state)
        else:
            state = self.transition(parent.state, action)
            check = self.check(state)
        return Node(state, check, self.stop(state, check), parent, action, parent.depth + 1)


class Costs(Generic[S, A]):
    """Looked up apart from the rules: an adapter that needs none may use these names otherwise."""

    def __init__(self, adapter: Any) -> None:
        self.cost: Callable[[S, A], Number] = _own_or_default(adapter, "cost")
        self.bound: Callable[[S], Number] = _own_or_default(adapter, "bound")


def own_extra(adapter: Any, name: str) -> Any:
    """The adapter's extra, or `None`. A default inherited from a protocol is not its own."""
    found = getattr(adapter, name, None)
    return None if getattr(found, "__func__", found) is EXTRAS[name] else found


def _own_or_default(adapter: Any, name: str) -> Any:
    default = EXTRAS[name]
    return getattr(adapter, name, MethodType(default, adapter) if callable(default) else default)


def _is_async(function: Any) -> bool:
    return iscoroutinefunction(function) or isasyncgenfunction(function)
