"""Crossing between blocking code and the event loop, in both directions."""

import asyncio
import signal
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from inspect import isawaitable
from typing import Any, Generic, TypeVar

import anyio
import anyio.from_thread
import anyio.lowlevel

T = TypeVar("T")

TICK_SECONDS = 0.1
GRACE_SECONDS = 2

_watched: dict[tuple[threading.Thread, float], bool] = {}
_watchdog: "list[_Call[None]]" = []


class Overdue(BaseException):
    """Raised inside code that has outrun its time, and that cancelling cannot reach."""


def block_on(
    work: Callable[[], Awaitable[T]],
    interrupt: Callable[[], None] | None = None,
    tick: Callable[[], None] | None = None,
) -> T:
    """Run async work to its end, also where a loop is running already, as in a notebook.

    The work gets a thread, which leaves this one free to show progress and to hear Ctrl-C. The
    first Ctrl-C calls `interrupt` in the work's loop, or here if that has ended. A later one, or
    the first where there is no `interrupt`, cancels the work, lets it clean up, and is raised.
    """
    scopes: list[anyio.CancelScope] = []
    cancelled = threading.Event()

    async def cancellable() -> Any:
        with anyio.CancelScope() as scope:
            scopes.append(scope)
            return None if cancelled.is_set() else await work()

    def cancel() -> None:
        for scope in scopes:
            scope.cancel()

    def in_loop(function: Callable[[], None]) -> None:
        with suppress(RuntimeError):  # The loop has just closed.
            loop.call_soon_threadsafe(function)

    call: _Call[T] | None = None
    pressed = False
    try:
        with undisturbed():
            loop = asyncio.new_event_loop()
            options = {"loop_factory": lambda: loop}
            call = _Call(lambda: anyio.run(cancellable, backend_options=options))
        while not call.ended:
            try:
                while not call.wait(TICK_SECONDS):
                    if tick:
                        tick()
            except KeyboardInterrupt:
                if pressed or not interrupt:
                    raise
                pressed = True
                in_loop(interrupt)
    finally:
        if call and not call.ended:
            cancelled.set()
            in_loop(cancel)
            call.wait(5)
    if pressed and interrupt:
        interrupt()
    return call.result()


async def call_off_loop(function: Callable[[], T]) -> T:
    """Call a function so that cancelling, and leaving the program, work if it never returns."""
    ended, token = anyio.Event(), anyio.lowlevel.current_token()
    call = _Call(function, lambda: anyio.from_thread.run_sync(ended.set, token=token))
    try:
        await ended.wait()
        return call.result()
    finally:
        if not call.ended:  # Left alone, it would take processor time from every later problem.
            _abort(call.thread)


async def call_either(function: Callable[[], Any]) -> Any:
    """Call a user's function, which may block or may be async."""
    value = await call_off_loop(function)
    return await value if isawaitable(value) else value


def call_within(seconds: float, function: Callable[[], T]) -> T:
    """Call a function in this thread, and raise `Overdue` in it if it outruns `seconds`."""
    if not (_watchdog and _watchdog[0].thread.is_alive()):  # A fork keeps no thread.
        _watchdog[:] = [_Call(_abort_the_overdue)]
    watched = threading.current_thread(), time.monotonic() + seconds
    _watched[watched] = True
    try:
        return function()
    finally:
        if not _watched.pop(watched, False) and not isinstance(sys.exception(), Overdue):
            time.sleep(GRACE_SECONDS)  # The abort is on its way, and must not land in the caller.


def _abort_the_overdue() -> None:
    while True:
        time.sleep(5 * TICK_SECONDS)
        for watched in list(_watched):
            if watched[1] < time.monotonic() and _watched.pop(watched, False):
                _abort(watched[0])


async def await_watched(awaitable: Awaitable[T], seconds: float) -> T:
    """Await a coroutine, and abort it if it outruns `seconds` without ever yielding."""
    ended, here = threading.Event(), threading.current_thread()

    def watch() -> None:
        ended.wait(min(seconds, threading.TIMEOUT_MAX))
        while not ended.wait(GRACE_SECONDS):
            if getattr(awaitable, "cr_running", False):
                _abort(here)

    _Call(watch)
    try:
        return await awaitable
    finally:
        ended.set()


@contextmanager
def undisturbed() -> Iterator[None]:
    """Defer Ctrl-C and SIGTERM until a short block has ended."""
    heard: list[int] = []
    usual: dict[int, Any] = {}
    try:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if callable(handler := signal.getsignal(number)):
                    usual[number] = handler
                    signal.signal(number, lambda number, frame: heard.append(number))
        yield
    finally:
        for kind, handler in usual.items():
            signal.signal(kind, handler)
        if heard:
            usual[heard[0]](heard[0], None)


class _Call(Generic[T]):
    """A function in a thread of its own. Unlike a future's, its wait is safe from Ctrl-C."""

    def __init__(self, function: Callable[[], T], then: Callable[[], None] | None = None) -> None:
        self.ended = False
        self._error: BaseException | None = None
        self._running = threading.Lock()
        self._running.acquire()
        self.thread = threading.Thread(target=self._run, args=(function, then), daemon=True)
        self.thread.start()

    def _run(self, function: Callable[[], T], then: Callable[[], None] | None) -> None:
        with suppress(Overdue, RuntimeError):  # Nobody is waiting any more.
            try:
                self._value = function()
            except BaseException as error:
                self._error = error
            self.ended = True
            self._running.release()
            if then:
                then()

    def wait(self, seconds: float) -> bool:
        return self.ended or self._running.acquire(timeout=seconds)

    def result(self) -> T:
        if self._error:
            raise self._error
        return self._value


def _abort(thread: threading.Thread) -> None:
    import ctypes

    ident = ctypes.c_ulong(thread.ident or 0)
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, ctypes.py_object(Overdue))
