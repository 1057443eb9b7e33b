"""An adapter with its optional extras looked up once, so that strategies never ask for them."""

from collections.abc import AsyncIterable, Callable, Hashable, Iterable
from functools import partial
from inspect import isasyncgenfunction, isawaitable, iscoroutinefunction
from typing import Any, Generic, TypeVar

import anyio.to_thread

from reason_tree.contract import Check, Node, Stop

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
        extra = partial(getattr, adapter)
        self.adapter = adapter
        self.state: Callable[[Any], S] = adapter.state
        self.stop: Callable[[S, Check], Stop] = adapter.stop

        self.blocking: bool = extra("blocking", False)
        self.slow = self.blocking or any(map(_is_async, (adapter.transition, adapter.check)))
        self.transition: Callable[[S, A], Any] = self._paced(adapter.transition)
        self.check: Callable[[S], Any] = self._paced(adapter.check)
        self.actions: Callable[[S], Any] = adapter.actions
        self.async_actions = _is_async(adapter.actions)
        """If so, list them with `list_actions`."""
        self.held_actions: Callable[[S], Any] | None = extra("_held_actions", None)
        self.concurrency: int = extra("concurrency", 8)
        self.batch: int = extra("batch", 16)
        """Slow siblings taken together. Apart from `concurrency`, which must not alter a result."""

        self.adversarial = hasattr(adapter, "our_turn")
        self.our_turn: Callable[[S], bool] = extra("our_turn", lambda state: True)
        self.key: Callable[[S], Hashable] | None = extra("key", None)
        self.exhaustive: bool = extra("exhaustive", False)
        self.horizon: int | None = extra("horizon", None)
        """The problem's own limit on actions. Unlike `--max-depth`, reaching it is a failure."""
        self.describe: Callable[[S, A], str] = extra("describe", lambda state, action: str(action))
        self.snapshot: Callable[[S], Any] = extra("snapshot", lambda state: None)

        # For searching against an opponent. docs/strategies.md says how each is used.
        self.tactics: Callable[[S], list[A]] = extra("tactics", lambda state: [])
        """Actions to play out before a score counts, best first."""
        self.pressed: Callable[[S], bool] = extra("pressed", lambda state: False)
        """Whether the mover must answer a threat, so that the score does not count here."""
        self.forcing: Callable[[S], list[A]] | None = extra("forcing", None)
        """Actions that press the other side, with every one that could win at once."""
        self.skip: Callable[[S], S | None] | None = extra("skip", None)
        """The state if the mover did nothing, or `None` where that could help the mover."""
        self.margin: float | None = extra("margin", None)
        """How far a quiet action usually moves the score. With it, alphabeta prunes by guess."""
        self.effort: Callable[[S], float] | None = extra("effort", None)
        """How hard a win looks from the opponent's turn. By default, the number of replies."""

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
        actions: Iterable[A] | AsyncIterable[A] = await resolved(self.actions(state))
        return actions

    async def list_actions(self, state: S) -> list[A]:
        actions = await self.offer(state)
        if isinstance(actions, AsyncIterable):
            return [action async for action in actions]
        return list(actions)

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


def _is_async(function: Any) -> bool:
    return iscoroutinefunction(function) or isasyncgenfunction(function)
