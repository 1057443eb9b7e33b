"""Talk to the engine's process. Past a limit it is ended, and the next request starts another."""

import json
import os
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from tempfile import TemporaryDirectory
from typing import Any, Literal

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from reason_tree.contract import InputError, Record, require_extra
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
    null_columns: list[str] = []
    clock: bool = False
    """Whether the query or an invariant reads the date or the time."""

    @property
    def is_empty(self) -> bool:
        """The sum of no rows is a NULL, and that is as empty."""
        return self.output is not None and self.output.columns == self.null_columns


class _Undecided(Exception):
    """Its arguments are a code and a note."""


class Engine:
    """The process that holds DuckDB."""

    def __init__(self, process: Process) -> None:
        self._process = process

    @staticmethod
    async def start(megabytes: int, folder: str) -> "Engine":
        process = await anyio.open_process(
            [sys.executable, "-P", "-m", f"{__package__}.engine", str(megabytes)],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            stderr=subprocess.DEVNULL,
        )
        return Engine(process)

    async def exchange(self, request: str) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            await self._process.stdin.send(f"{request}\n".encode())
            replies = BufferedByteReceiveStream(self._process.stdout)
            return json.loads(await replies.receive_until(b"\n", MAX_REPLY_BYTES))
        except (anyio.IncompleteRead, anyio.BrokenResourceError, anyio.DelimiterNotFound):
            raise _Undecided("query_memory", "ended DuckDB, perhaps for lack of memory") from None

    async def stop(self) -> None:
        with suppress(ProcessLookupError):
            self._process.kill()
        with anyio.CancelScope(shield=True):
            await self._process.aclose()


class Session:
    def __init__(self, problem: SqlProblem, folder: str) -> None:
        self._problem, self._folder = problem, folder
        self._engine: Engine | None = None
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

    async def whether(self, test: Literal["rehearse", "minds_order"], *arguments: Any) -> bool:
        """A question that only guides, so no answer in time is a no."""
        with suppress(_Undecided):
            return bool(await self._ask(test, self._problem.query_timeout, *arguments))
        return False

    async def start(self) -> None:
        self._engine = await Engine.start(self._problem.memory, self._folder)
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
        if engine := self._engine:
            self._engine = None
            await engine.stop()

    async def _ask(self, method: str, seconds: float, *arguments: Any) -> Any:
        async with self._lock:
            if self._engine is None:
                await self.start()
            return await self._exchange(method, seconds, *arguments)

    async def _exchange(self, method: str, seconds: float, *arguments: Any) -> Any:
        assert self._engine
        reply: dict[str, Any] = {"undecided": ["query_timeout", f"timed out after {seconds:g} s"]}
        try:
            with anyio.move_on_after(seconds):
                reply = await self._engine.exchange(json.dumps([method, arguments]))
        finally:
            if "value" not in reply:
                await self.stop()
        if "bad_input" in reply:
            raise InputError(*reply["bad_input"])
        if "undecided" in reply:
            raise _Undecided(*reply["undecided"])
        return reply["value"]


@asynccontextmanager
async def open_session(problem: SqlProblem) -> AsyncIterator[Session]:
    require_extra("data", "duckdb", by="sql")
    with TemporaryDirectory(prefix="reason-tree-") as folder:
        session = Session(problem, folder)
        try:
            await session.start()
            yield session
        finally:
            await session.stop()
