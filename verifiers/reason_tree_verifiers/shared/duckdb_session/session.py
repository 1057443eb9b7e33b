"""Call functions in DuckDB's process. Past a limit it is ended; the next call starts another."""

import os
import pickle
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from tempfile import TemporaryDirectory
from typing import TypeVar, TypeVarTuple

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from reason_tree.contract import InputError, require_extra
from reason_tree_verifiers.shared.duckdb_session import QueryUndecided
from reason_tree_verifiers.shared.duckdb_session.database import Database

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

Preparation = Callable[[Database], None]
"""What each new process does first, such as loading the tables."""

LOADING_SECONDS = 600


class Session:
    """It takes one call at a time."""

    def __init__(self, megabytes: int, folder: str, prepare: Preparation | None) -> None:
        self._megabytes, self._folder, self._prepare = megabytes, folder, prepare
        self._process: Process | None = None

    async def call(self, seconds: float, function: Callable[[Database, *Ts], T], *given: *Ts) -> T:
        """`function(database, *given)`. Raises `QueryUndecided` past a time or memory limit."""
        if self._process is None:
            self._process = await start_process(self._megabytes, self._folder)
            if self._prepare:
                await self.load(self._prepare)
        with anyio.move_on_after(seconds):
            reply = await exchange(self._process, pickle.dumps((function, given)))
            returned: T | Exception = pickle.loads(reply)
            if isinstance(returned, Exception):
                await self.stop()
                raise returned
            return returned
        await self.stop()
        raise QueryUndecided(f"timed out after {seconds:g} s", "query_timeout")

    async def load(self, function: Callable[[Database, *Ts], T], *given: *Ts) -> T:
        """A call that reads the input, so a limit that it meets is the input's fault."""
        try:
            return await self.call(LOADING_SECONDS, function, *given)
        except QueryUndecided as why:
            raise InputError(f"loading the tables {why}", "too_large") from None

    async def stop(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(ProcessLookupError):
                process.kill()
            with anyio.CancelScope(shield=True):
                await process.aclose()


async def start_process(megabytes: int, folder: str) -> Process:
    command = [sys.executable, "-P", "-m", __package__, str(megabytes)]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    return await anyio.open_process(command, cwd=folder, env=env, stderr=subprocess.DEVNULL)


async def exchange(process: Process, request: bytes) -> bytes:
    assert process.stdin and process.stdout
    try:
        await process.stdin.send(request)
        replies = BufferedByteReceiveStream(process.stdout)
        return await replies.receive_exactly(int.from_bytes(await replies.receive_exactly(8)))
    except (anyio.IncompleteRead, anyio.BrokenResourceError):
        return pickle.dumps(
            QueryUndecided("ended DuckDB, perhaps for lack of memory", "query_memory")
        )


@asynccontextmanager
async def open_session(
    megabytes: int, prepare: Preparation | None = None
) -> AsyncIterator[Session]:
    require_extra("data", "duckdb", by="sql")
    with TemporaryDirectory(prefix="reason-tree-") as folder:
        session = Session(megabytes, folder, prepare)
        try:
            yield session
        finally:
            await session.stop()
