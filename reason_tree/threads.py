"""Crossing between blocking code and the event loop, in both directions."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from inspect import iscoroutinefunction
from typing import Any, TypeVar

import anyio
import anyio.to_thread

T = TypeVar("T")

TICK_SECONDS = 0.1


def block_on(
    work: Callable[[], Awaitable[T]],
    interrupt: Callable[[], None] | None = None,
    tick: Callable[[], None] | None = None,
) -> T:
    """Run async work to its end, also where a loop is running already, as in a notebook.

    The work gets a thread, which leaves this one free to show progress and to hear Ctrl-C. The
    first Ctrl-C calls `interrupt` in the work's loop. A later one, or the first where there is no
    `interrupt`, cancels the work, lets it clean up, and is raised.
    """
    loop = asyncio.new_event_loop()
    scopes: list[anyio.CancelScope] = []
    cancelled = threading.Event()

    async def cancellable() -> Any:
        with anyio.CancelScope() as scope:
            scopes.append(scope)
            return None if cancelled.is_set() else await work()

    def cancel() -> None:
        for scope in scopes:
            scope.cancel()

    thread, future = _start(
        lambda: anyio.run(cancellable, backend_options={"loop_factory": lambda: loop})
    )
    while True:
        try:
            while not wait([future], TICK_SECONDS).done:
                if tick:
                    tick()
            break
        except KeyboardInterrupt:
            if not interrupt:
                cancelled.set()
            with suppress(RuntimeError):  # The loop has just closed.
                loop.call_soon_threadsafe(interrupt or cancel)
            if cancelled.is_set():
                thread.join(5)
                raise
            interrupt = None
    result: T = future.result()
    return result


async def call_off_loop(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function so that cancelling works even if it never returns."""
    if iscoroutinefunction(function):
        return await function(*arguments)
    thread, future = _start(lambda: function(*arguments))
    try:
        await anyio.to_thread.run_sync(thread.join, abandon_on_cancel=True)
        return future.result()
    finally:
        if not future.done():
            _abort(thread)


def _start(function: Callable[[], Any]) -> tuple[threading.Thread, "Future[Any]"]:
    future: Future[Any] = Future()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread, future


def _abort(thread: threading.Thread) -> None:
    """An abandoned thread would go on taking processor time from every later problem."""
    import ctypes

    ident = ctypes.c_ulong(thread.ident or 0)
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, ctypes.py_object(SystemExit))
