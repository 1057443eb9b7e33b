"""One problem's budget, and what has been spent of it."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import anyio
import anyio.lowlevel

from reason_tree.contract import Budget

PAUSE_SECONDS = 0.02


class OutOfBudget(BaseException):
    """Unwinds a search. Not an `Exception`, so that an adapter's handlers let it through."""

    def __init__(self, limit: str) -> None:
        self.limit = limit


class Meter:
    """Before each transition, a strategy does this, inline where speed matters:

    if meter.nodes >= meter.due:
        await meter.pause()
    meter.nodes += 1
    """

    def __init__(self, budget: Budget) -> None:
        self.nodes = 0
        self.depth = 0
        self.due = 0
        self.limit = budget.nodes or sys.maxsize
        self.started = self._paused = time.monotonic()
        self.deadline = self.started + (budget.seconds or math.inf)
        self._whole = self.limit, self.deadline
        self.off_clock = 0.0
        """Seconds spent in the verifier, which has a time limit of its own."""
        self.interrupted = False
        self.reproducible = True
        self._stride = 1
        self._scopes: list[anyio.CancelScope] = []

    @property
    def seconds_left(self) -> float:
        return self.deadline + self.off_clock - time.monotonic()

    async def pause(self) -> None:
        """Stop if the nodes are spent; else let other tasks, and a cancellation, through."""
        if self.nodes >= self.limit:
            raise OutOfBudget("nodes")
        now = time.monotonic()
        quick = now - self._paused < PAUSE_SECONDS
        self._stride = min(self._stride * 2, 1024) if quick else max(self._stride // 4, 1)
        self._paused = now
        self.due = min(self.nodes + self._stride, self.limit)
        if self.interrupted:
            raise OutOfBudget("interrupt")
        if self.seconds_left <= 0:
            raise OutOfBudget("time")
        await anyio.lowlevel.checkpoint()

    async def count(self) -> None:
        if self.nodes >= self.due:
            await self.pause()
        self.nodes += 1

    @contextmanager
    def allow(self, nodes: int | None = None, seconds: float = math.inf) -> Iterator[None]:
        """Lower the limits for a while. The block ends in `OutOfBudget` if it meets one."""
        limit, deadline = self.limit, self.deadline
        self.limit = limit if nodes is None else min(limit, self.nodes + nodes)
        self.deadline = min(deadline, time.monotonic() - self.off_clock + seconds)
        self.due = self.nodes
        try:
            with self._cancellable(self.seconds_left) as scope:
                yield
            if scope.cancelled_caught:
                raise OutOfBudget("interrupt" if self.interrupted else "time")
        except OutOfBudget as out:
            self.reproducible &= out.limit == "nodes"
            raise
        finally:
            self.limit, self.deadline, self.due = limit, deadline, self.nodes

    @contextmanager
    def suspended(self, *, clock_runs: bool) -> Iterator[anyio.CancelScope]:
        """Work that only an interrupt cuts short: concluding, or, off the clock, verifying.

        Side searches within it may use the whole budget, not just this strategy's share.
        """
        share = self.limit, self.deadline
        self.limit, self.deadline = self._whole
        deadlines = [(scope, scope.deadline) for scope in self._scopes]
        for scope, _ in deadlines:
            scope.deadline = math.inf
        before, off_clock = time.monotonic(), self.off_clock
        try:
            with self._cancellable(math.inf) as scope:
                yield scope
        finally:
            self.limit, self.deadline, self.due = *share, self.nodes
            if not clock_runs:
                self.off_clock = off_clock + time.monotonic() - before
            for scope, deadline in deadlines:
                scope.deadline = deadline + self.off_clock - off_clock

    @contextmanager
    def setting_up(self) -> Iterator[Callable[[], None]]:
        """An interrupt abandons the block, until it calls what it is given to say it is ready."""
        with self._cancellable(math.inf) as scope:
            yield lambda: self._scopes.remove(scope)

    def interrupt(self) -> None:
        """End the search where it stands. Call this in the event loop's thread."""
        self.interrupted, self.reproducible, self.due = True, False, 0
        for scope in self._scopes:
            scope.cancel()

    @contextmanager
    def _cancellable(self, seconds: float) -> Iterator[anyio.CancelScope]:
        with anyio.move_on_after(seconds) as scope:
            if self.interrupted:
                scope.cancel()
            self._scopes.append(scope)
            try:
                yield scope
            except BaseExceptionGroup as group:
                # A domain's own task group wraps whatever its model calls raise.
                spent: BaseException | None = group.subgroup(OutOfBudget)
                while isinstance(spent, BaseExceptionGroup):
                    spent = spent.exceptions[0]
                raise spent or group from None
            finally:
                if scope in self._scopes:
                    self._scopes.remove(scope)
