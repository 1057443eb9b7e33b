"""Where work runs: in this process, in a pool of others, or on a Dask cluster."""

import logging
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import ExitStack, chdir, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

from reason_tree.contract import InputError, require_extra, validate
from reason_tree.trust.serialization import outside_files
from reason_tree.trust.threads import undisturbed
from reason_tree.version import VERSION

Tick = Callable[[], None]
Task = Callable[[Any, Tick | None], Any]
"""Takes one item, and a function to call now and then while it works."""

CONNECT_SECONDS = 10
BATCH_SECONDS = 0.2
"""After this a worker starts no further item of a batch, so that slow ones are shared out."""

_working = threading.Lock()
_dismissed = threading.Event()


class Done(NamedTuple):
    """What a worker made of the first items of a batch."""

    rows: list[Any]
    seconds: float


@dataclass(frozen=True)
class Pool:
    executor: Executor
    size: Callable[[], int]
    """How many workers there are now. A cluster's may come and go."""
    is_lost: Callable[[], bool] = lambda: False
    """Whether a cluster's scheduler has gone. Its futures may then never end."""

    def submit(self, task: Task, batch: list[Any]) -> Future[Done]:
        with undisturbed(), _sigint_blocked():
            return self.executor.submit(partial(_work, task, batch, Path.cwd(), VERSION))


@contextmanager
def open_pool(jobs: int | None, scheduler: str | None = None) -> Iterator[Pool | None]:
    """A pool of workers, or `None` to work in this process."""
    if scheduler is None and (jobs or 1) == 1:
        yield None
    else:
        with _processes(jobs or 1) if scheduler is None else _cluster(scheduler) as pool:
            yield pool


@contextmanager
def _processes(jobs: int) -> Iterator[Pool]:
    """Workers that clean up and leave when this block ends, or when this process is killed."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    context = get_context("spawn")
    theirs, ours = context.Pipe(duplex=False)
    with ExitStack() as stack:
        with undisturbed():
            executor = ProcessPoolExecutor(jobs, context, _start_worker, (theirs,))
            stack.callback(executor.shutdown, cancel_futures=True)
            stack.callback(ours.close)
        yield Pool(executor, lambda: jobs)


@contextmanager
def _sigint_blocked() -> Iterator[None]:
    """A terminal sends Ctrl-C to workers too, and one that is still starting would crash."""
    _mask("SIG_BLOCK")
    try:
        yield
    finally:
        _mask("SIG_UNBLOCK")


def _mask(how: str) -> None:
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(getattr(signal, how), [signal.SIGINT])


@contextmanager
def _cluster(address: str) -> Iterator[Pool]:
    require_extra("cluster", "distributed", by="--scheduler")
    from distributed import Client

    # Dask logs a traceback for each failure. Those that matter get one line of ours.
    logging.disable()
    connect: Any = Client
    try:
        client = connect(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {address!r} ({error}). "
            "Give the address that `dask scheduler` printed, such as tcp://127.0.0.1:8786",
            "cluster",
            "scheduler",
        ) from None
    try:
        executor = client.get_executor(pure=False)
        yield Pool(executor, _worker_count(client), lambda: client.status != "running")
    finally:
        with suppress(Exception):  # With no scheduler to tell, closing fails or times out.
            client.close(timeout=2)


def _worker_count(client: Any) -> Callable[[], int]:
    @lru_cache(maxsize=1)
    def count(period: float) -> int:
        with suppress(Exception):  # A lost scheduler shows in the futures.
            return len(client.nthreads())
        return 0

    return lambda: count(monotonic() // 5)


def _work(task: Task, batch: list[Any], home: Path, version: str) -> Done:
    """In a worker: one item at a time, with relative paths meaning what they do to the user."""
    if version != VERSION:
        message = f"a worker has reason-tree {VERSION}; install {version} on every machine"
        raise InputError(message, "cluster")
    with _working, chdir(home) if home.is_dir() else nullcontext():
        rows, began = [], monotonic()
        for item in batch:
            _confirm_files(item)
            rows.append(item if isinstance(item, InputError) else task(item, _stop_if_dismissed))
            if monotonic() - began > BATCH_SECONDS:
                break
        return Done(rows, monotonic() - began)


def _confirm_files(item: Any) -> None:
    try:
        for file in outside_files(item):
            validate(type(file), file.model_dump(), root=file.root)
    except InputError as error:
        message = f"on a worker, {error}. Put it on a path that every machine shares"
        raise InputError(message, "outside_file") from None


def _start_worker(lifeline: Any) -> None:
    def leave_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        _dismissed.set()
        _working.acquire(timeout=10)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _mask("SIG_UNBLOCK")
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _stop_if_dismissed() -> None:
    if _dismissed.is_set():
        raise KeyboardInterrupt
