"""Many problems, in this process or spread over others, with results in input order."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import BaseModel

from reason_tree.contract import InputError, Result, validate
from reason_tree.controller import Controller
from reason_tree.faults import fault
from reason_tree.plugins import load_domain
from reason_tree.problems import options_of
from reason_tree.settings import Settings
from reason_tree.threads import block_on

Row = Result | InputError

LOOKAHEAD = 32
"""Problems in flight for each worker: enough that one slow row leaves no core idle for long."""

_working = threading.Lock()
_dismissed = threading.Event()


@dataclass(frozen=True)
class Job:
    """What to do with each problem. It travels to other processes, so it names its domain."""

    domain: str
    options: dict[str, Any]
    """As given, since a domain's default options model is made at run time."""
    settings: Settings
    answer: str | None = None

    def controller(self, problem: BaseModel) -> Controller[Any]:
        domain = load_domain(self.domain)
        return Controller(
            domain, problem, validate(options_of(domain), self.options), self.settings
        )

    def __call__(self, problem: BaseModel, tick: Callable[[], None] | None = None) -> Row:
        try:
            with _working:
                controller = self.controller(problem)
                work = partial(controller.run, self.answer)
                return block_on(work, controller.meter.interrupt, tick or _stop_if_dismissed)
        except InputError as error:
            return error
        except (Exception, SystemExit) as error:
            return fault(error)


def run_all(
    job: Job,
    problems: Iterable[Any],
    executor: Executor | None = None,
    workers: int = 1,
    tick: Callable[[], None] | None = None,
) -> Iterator[Row]:
    """One row for each problem. Bad rows pass through, and memory does not grow with the file."""
    if executor is None:
        for problem in problems:
            yield problem if isinstance(problem, InputError) else job(problem, tick)
        return
    pending: deque[Future[Row] | InputError] = deque()

    def oldest() -> Row:
        first = pending.popleft()
        return first if isinstance(first, InputError) else first.result()

    try:
        for problem in problems:
            bad = isinstance(problem, InputError)
            pending.append(problem if bad else executor.submit(job, problem))
            if len(pending) >= LOOKAHEAD * workers:
                yield oldest()
        while pending:
            yield oldest()
    except BrokenExecutor:
        message = "a worker process died. With -o, --resume goes on from the finished rows"
        raise InputError(message, "fault") from None


@contextmanager
def process_pool(workers: int) -> Iterator[Executor | None]:
    """Workers that clean up and leave when this block ends, or when this process is killed."""
    if workers == 1:
        yield None
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    context = get_context("spawn")
    theirs, ours = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(workers, context, _start_worker, (theirs,))
    try:
        yield pool
    finally:
        ours.close()
        pool.shutdown(cancel_futures=True)


def _start_worker(lifeline: Any) -> None:
    def leave_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        _dismissed.set()
        _working.acquire(timeout=10)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _stop_if_dismissed() -> None:
    if _dismissed.is_set():
        raise KeyboardInterrupt
