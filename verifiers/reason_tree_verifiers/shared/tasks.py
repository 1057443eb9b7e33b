"""Run things at once, and let an exception out as it was raised."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from typing import TypeVar

import anyio
from anyio.abc import TaskGroup

T = TypeVar("T")


@asynccontextmanager
async def task_group() -> AsyncIterator[TaskGroup]:
    try:
        async with anyio.create_task_group() as group:
            yield group
    except BaseExceptionGroup as errors:
        raise errors.exceptions[0] from None


async def gather(jobs: Sequence[Callable[[], Awaitable[T]]]) -> list[T]:
    """The results, in the order given."""
    results: dict[int, T] = {}

    async def work(index: int) -> None:
        results[index] = await jobs[index]()

    async with task_group() as group:
        for index in range(len(jobs)):
            group.start_soon(work, index)
    return [results[index] for index in range(len(jobs))]
