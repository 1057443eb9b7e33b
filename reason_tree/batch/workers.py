"""Many problems, in this process or spread over a pool. Memory does not grow with their number."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from pydantic import BaseModel

from reason_tree.batch.pools import BATCH_SECONDS, Done, Pool, Task, Tick
from reason_tree.contract import InputError, Result, validate
from reason_tree.run.controller import Controller
from reason_tree.run.problems import options_of
from reason_tree.run.settings import Settings
from reason_tree.trust.faults import fault
from reason_tree.trust.plugins import load_domain
from reason_tree.trust.threads import TICK_SECONDS, block_on, undisturbed

Row = Result | InputError

LOOKAHEAD = 32
"""Batches in flight for each worker: enough that one slow row leaves no core idle for long."""
MAX_BATCH = 32
"""Quick problems travel together, since sending one can cost more than solving it."""


class Answered(NamedTuple):
    """A problem with an answer of its own, in place of the job's."""

    problem: BaseModel
    answer: Any


@dataclass(frozen=True)
class Job:
    """What to do with each problem. It travels to other processes, so it names its domain."""

    domain: str
    options: dict[str, Any]
    """As given, since a domain's default options model is made at run time."""
    settings: Settings
    answer: Any = None
    warnings: Sequence[str] = ()
    """About the input that the problems were read from."""

    def controller(self, problem: BaseModel) -> Controller[Any]:
        domain = load_domain(self.domain)
        options = validate(options_of(domain), self.options)
        return Controller(domain, problem, options, self.settings, self.warnings)

    def __call__(self, problem: BaseModel | Answered, tick: Tick | None = None) -> Row:
        if isinstance(problem, Answered):
            return replace(self, answer=problem.answer)(problem.problem, tick)
        try:
            controller = self.controller(problem)
            work = partial(controller.run, self.answer)
            result = block_on(work, controller.meter.interrupt, tick)
        except InputError as error:
            return error
        except (Exception, SystemExit) as error:
            return fault(error)
        if controller.meter.interrupted and result.search.stopped_by != "interrupt":
            raise KeyboardInterrupt  # Too late to end this search, but no other may start.
        return result


def run_all(
    task: Task,
    items: Iterable[Any],
    pool: Pool | None = None,
    tick: Tick | None = None,
    *,
    in_order: bool = True,
) -> Iterator[Row]:
    """One row for each item, in the items' order or else as they finish. Bad rows pass through."""
    if pool is None:
        for item in items:
            yield item if isinstance(item, InputError) else task(item, tick)
        return
    unread, size = iter(items), 1
    pending: deque[Future[Done]] = deque()
    batches: dict[Future[Done], list[Any]] = {}

    def submit(batch: list[Any]) -> Future[Done]:
        try:
            future = pool.submit(task, batch)
        except Exception:
            if pool.is_lost():
                raise _lost() from None
            raise
        batches[future] = batch
        return future

    def take() -> Future[Done]:
        watched = [pending[0]] if in_order else pending
        while True:
            with undisturbed():  # Ctrl-C could leave a future locked, and the pool waiting on it.
                if done := wait(watched, TICK_SECONDS, FIRST_COMPLETED).done:
                    pending.remove(future := done.pop())
                    return future
            if pool.is_lost():
                raise _lost()
            if tick:
                tick()

    try:
        while True:
            room = LOOKAHEAD * max(pool.size(), 1)
            while len(pending) < room and (batch := list(islice(unread, size))):
                pending.append(submit(batch))
            if not pending:
                return
            rows, seconds = _done(future := take(), pool)
            unstarted = [submit([item]) for item in batches.pop(future)[len(rows) :]]
            pending.extendleft(reversed(unstarted))
            size = _batch_size(seconds / len(rows))
            yield from rows
    except BrokenExecutor:
        raise InputError("a worker process died. The finished rows stand", "fault") from None


def _batch_size(seconds_each: float) -> int:
    """As many as take half the time that a batch may."""
    fitting = BATCH_SECONDS / 2 / seconds_each if seconds_each else MAX_BATCH
    return max(1, min(int(fitting), MAX_BATCH))


def _lost() -> InputError:
    return InputError("the scheduler was lost. The finished rows stand", "cluster")


def _done(future: Future[Done], pool: Pool) -> Done:
    """What a task raises, where it could have returned a bad row, ends the whole run."""
    try:
        with undisturbed():
            return future.result()
    except (InputError, BrokenExecutor):
        raise
    except Exception as error:
        if isinstance(error, CancelledError) or pool.is_lost():
            raise _lost() from None
        raise InputError(
            f"a worker could not do its work: {type(error).__name__}: {error}. "
            "Every machine needs the same reason-tree, plugins and Dask",
            "fault",
        ) from None
