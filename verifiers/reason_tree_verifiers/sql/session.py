"""Talk to the engine's process. Past a limit it is ended, and the next request starts another."""

import json
import os
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.util import find_spec
from tempfile import TemporaryDirectory
from typing import Any, Literal

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from reason_tree.contract import InputError, Record
from reason_tree_verifiers.sql.problem import SqlProblem

LOADING_SECONDS = 600
MAX_REPLY_BYTES = 64_000_000
SHOWN_COLUMNS = 12

Row = list[str | None]


def row_text(columns: list[str], row: Row | None) -> str:
    if row is None:
        return "no further row"
    values = ["NULL" if cell is None else cell for cell in row[:SHOWN_COLUMNS]]
    cells = [f"{name} = {value}" for name, value in zip(columns, values, strict=False)]
    return f"({', '.join(cells + ['…'] * (len(row) > SHOWN_COLUMNS))})"


class Excerpt(Record):
    columns: list[str]
    rows: list[Row]
    count: int


class Difference(Record):
    """Where two outputs first part, in sorted order."""

    columns: tuple[list[str], list[str]]
    rows: tuple[Row | None, Row | None]

    def text(self, first: str, second: str) -> str:
        left, right = map(row_text, self.columns, self.rows)
        return f"{first} has {left} where {second} has {right}"


class Trial(Record):
    """What became of one query. `undecided` neither rules it out nor lets it stand."""

    status: Literal["survived", "broken", "untestable", "failed", "refused", "undecided"]
    note: str = "passes every invariant"
    code: str | None = None
    invariant: str | None = None
    output: Excerpt | None = None
    breach: Excerpt | None = None
    difference: Difference | None = None


class _Undecided(Exception):
    """Its arguments are a code and a note."""


class Session:
    def __init__(self, problem: SqlProblem, folder: str) -> None:
        self._problem, self._folder = problem, folder
        self._process: Process | None = None
        self._lock = anyio.Lock()
        self.schema: dict[str, dict[str, str]] = {}
        self.warnings: list[str] = []

    async def judge(self, query: str, reference: str | None, *, twice: bool = False) -> Trial:
        """If the query survives, it is compared with `reference`, an earlier survivor."""
        seconds = self._problem.query_timeout * (2 if twice else 1)
        try:
            return Trial.model_validate(await self._ask("judge", seconds, query, reference, twice))
        except _Undecided as why:
            return Trial(status="undecided", code=why.args[0], note=why.args[1])

    async def rehearse(self, query: str, rows: int) -> bool:
        with suppress(_Undecided):
            return bool(await self._ask("rehearse", self._problem.query_timeout, query, rows))
        return False

    async def start(self) -> None:
        self._process = await anyio.open_process(
            [sys.executable, "-P", "-m", f"{__package__}.engine", str(self._problem.memory)],
            cwd=self._folder,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            stderr=subprocess.DEVNULL,
        )
        sources = {
            name: source.model_dump(exclude={"file"})
            | {"path": source.file.path, "location": str(source.file.location.resolve())}
            for name, source in self._problem.tables.items()
        }
        invariants = self._problem.invariant_queries()
        try:
            opened = await self._exchange("open", LOADING_SECONDS, sources, invariants)
        except _Undecided as why:
            raise InputError(f"loading the tables {why.args[1]}", "too_large") from None
        self.schema, self.warnings = opened["schema"], opened["warnings"]

    async def stop(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(ProcessLookupError):
                process.kill()
            with anyio.CancelScope(shield=True):
                await process.aclose()

    async def _ask(self, method: str, seconds: float, *arguments: Any) -> Any:
        async with self._lock:
            if self._process is None:
                await self.start()
            return await self._exchange(method, seconds, *arguments)

    async def _exchange(self, method: str, seconds: float, *arguments: Any) -> Any:
        assert self._process and self._process.stdin and self._process.stdout
        reply: dict[str, Any] = {}
        try:
            with anyio.fail_after(seconds):
                request = json.dumps([method, seconds, arguments]) + "\n"
                await self._process.stdin.send(request.encode())
                replies = BufferedByteReceiveStream(self._process.stdout)
                reply = json.loads(await replies.receive_until(b"\n", MAX_REPLY_BYTES))
        except TimeoutError:
            limit = self._problem.query_timeout if method != "open" else seconds
            raise _Undecided("query_timeout", f"timed out after {limit:g} s") from None
        except (anyio.IncompleteRead, anyio.BrokenResourceError, anyio.DelimiterNotFound):
            raise _Undecided("query_memory", "ended DuckDB, likely for lack of memory") from None
        finally:
            if "value" not in reply:
                await self.stop()
        if "bad_input" in reply:
            raise InputError(reply["bad_input"])
        if "undecided" in reply:
            raise _Undecided(*reply["undecided"])
        return reply["value"]


@asynccontextmanager
async def open_session(problem: SqlProblem) -> AsyncIterator[Session]:
    if not find_spec("duckdb"):
        message = 'sql needs the extra `data`: run pip install ".[data]" in the checkout'
        raise InputError(message, "missing_extra")
    with TemporaryDirectory(prefix="reason-tree-") as folder:
        session = Session(problem, folder)
        try:
            await session.start()
            yield session
        finally:
            await session.stop()
