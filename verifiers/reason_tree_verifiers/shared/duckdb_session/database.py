"""A DuckDB connection on which users' queries can only read the tables."""

import json
import re
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from types import NoneType
from typing import Any, Literal

from reason_tree.contract import Record
from reason_tree_verifiers.shared.duckdb_session import (
    QueryFailed,
    QueryUndecided,
    Refused,
    identifier,
    literal,
)
from reason_tree_verifiers.shared.duckdb_session.parsing import ParsedQuery
from reason_tree_verifiers.shared.duckdb_session.sqlite_engine import SqliteEngine

SHOWN_ROWS = 5
COPIED_ROWS = 10_000

Row = list[str | None]
Dialect = Literal["DuckDB", "SQLite"]

_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_persistent_secrets": False,
    "python_enable_replacements": False,
    "temp_directory": "",
}
_FROM_SQLITE: dict[frozenset[type], str] = {
    frozenset(): "NULL",
    frozenset({int}): "{}::BIGINT",
    frozenset({float}): "{}::DOUBLE",
    frozenset({int, float}): "{}::DOUBLE",
    frozenset({bytes}): "unhex({})",
}
"""How a column is converted, by the types that it holds. Any other mix stays text."""


class Excerpt(Record):
    columns: list[str]
    rows: list[Row]
    count: int


def is_number(kind: str) -> bool:
    return bool(re.fullmatch(r"FLOAT|DOUBLE|\w*INT(EGER)?|DECIMAL\(.*\)", kind))


def _affinity(kind: str) -> str:
    if re.fullmatch(r"\w*INT(EGER)?|BOOLEAN", kind):
        return "INTEGER"
    return "REAL" if is_number(kind) else "BLOB" if kind == "BLOB" else "TEXT"


class Database:
    def __init__(self, megabytes: int) -> None:
        import duckdb  # The parent process imports this module too, and needs no DuckDB.

        self.megabytes = megabytes
        self.tables: list[str] = []
        self.dialects: tuple[Dialect, ...] = ("DuckDB",)
        self.sqlite = SqliteEngine()
        self._db = duckdb.connect(config=_SETTINGS | {"memory_limit": f"{megabytes}MiB"})
        self._db.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
        self.parse = cache(_own_errors()(partial(ParsedQuery, self._db)))
        self._kept: tuple[str, str] | None = None

    def attempt(self, function: Callable[..., Any], given: tuple[Any, ...]) -> Any:
        """What the function returns, or what it raises, for the parent to raise."""
        try:
            return function(self, *given)
        except MemoryError:
            return QueryUndecided(f"ran out of its {self.megabytes:,} MB", "query_memory")
        except (QueryFailed, Refused) as error:
            return QueryUndecided(f"could not be run here: {error}")
        except Exception as error:
            return error

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        """Run SQL of our own. A user's goes through `output`."""
        with _own_errors():
            return self._db.execute(sql, parameters).fetchall()

    def columns(self, table: str) -> dict[str, str]:
        return {name: kind for name, kind, *_ in self.rows(f"DESCRIBE {table}")}

    def count(self, table: str) -> int:
        return int(self.rows(f"SELECT count(*) FROM {table}")[0][0])

    def excerpt(self, table: str, in_order: bool = False) -> Excerpt:
        """The first rows. Unless `in_order`, they are sorted, so that each run shows the same."""
        first = f"FROM {table} {'' if in_order else 'ORDER BY ALL'} LIMIT {SHOWN_ROWS}"
        rows = self.rows(f"SELECT left(COLUMNS(*)::VARCHAR, 200) FROM ({first})")
        return Excerpt(columns=list(self.columns(table)), rows=rows, count=self.count(table))

    @contextmanager
    def output(self, query: str, dialect: Dialect = "DuckDB") -> Iterator[str]:
        """A table of the query's rows, under a name that no other query can know."""
        table = f"output_{secrets.token_hex(8)}"
        (self._run_in_duckdb if dialect == "DuckDB" else self._run_in_sqlite)(query, table)
        try:
            yield table
        finally:
            self.rows(f"DROP TABLE IF EXISTS {table}")

    @contextmanager
    def outputs(self, query: str) -> Iterator[dict[Dialect, str]]:
        """The query's output in each of the problem's dialects in which it runs."""
        tables, errors = {}, []
        with ExitStack() as cleanup:
            for dialect in self.dialects:
                try:
                    tables[dialect] = cleanup.enter_context(self.output(query, dialect))
                except QueryFailed as error:
                    errors.append(f"in {dialect}, {error}" if self.dialects[1:] else str(error))
            if not tables:
                raise QueryFailed("; ".join(errors))
            yield tables

    def _run_in_duckdb(self, query: str, table: str) -> None:
        self.parse(query)
        self.rows("BEGIN TRANSACTION READ ONLY")
        try:
            self.rows(f"CREATE TEMP TABLE {table} AS FROM query({literal(query)})")
        except BaseException:
            self.rows("ROLLBACK")
            raise
        self.rows("COMMIT")

    def _run_in_sqlite(self, query: str, table: str) -> None:
        selected = []
        try:
            with self.sqlite.cursor(query) as cursor:
                names = [identifier(each[0] or "column") for each in cursor.description]
                for index, kinds in enumerate(self.copy_from_sqlite(cursor)):
                    value = _FROM_SQLITE.get(frozenset(kinds - {NoneType}), "{}")
                    selected.append(f"{value.format(f'c{index}')} AS {names[index]}")
            self.rows(f"CREATE TEMP TABLE {table} AS SELECT {', '.join(selected)} FROM temp.cells")
        finally:
            self.rows("DROP TABLE IF EXISTS temp.cells")

    def copy_from_sqlite(self, cursor: sqlite3.Cursor) -> list[set[type]]:
        """Into `temp.cells`, as text. Returns the types that each column held."""
        kinds: list[set[type]] = [set() for _ in cursor.description]
        cells = ", ".join(f"cells[{index + 1}] AS c{index}" for index in range(len(kinds)))
        given = f"SELECT {cells} FROM (SELECT unnest(?::JSON::VARCHAR[][]) AS cells)"
        self.rows(f"CREATE OR REPLACE TEMP TABLE cells AS {given}", "[]")
        while rows := cursor.fetchmany(COPIED_ROWS):
            for seen, values in zip(kinds, zip(*rows, strict=True), strict=True):
                seen.update(map(type, values))
            self.rows(f"INSERT INTO temp.cells {given}", json.dumps(rows, default=bytes.hex))
        return kinds

    def copy_to_sqlite(self, name: str, table: str) -> None:
        """SQLite has no decimals or dates, so they become floats and text."""
        kinds = {column: _affinity(kind) for column, kind in self.columns(table).items()}
        casts = {"INTEGER": "BIGINT", "REAL": "DOUBLE", "TEXT": "TEXT", "BLOB": "BLOB"}
        values = ", ".join(f"{identifier(column)}::{casts[kinds[column]]}" for column in kinds)
        self.sqlite.store(name, kinds, self.rows(f"SELECT {values} FROM {table}"))

    def keep(self, query: str, output: str) -> str:
        """Hold on to one output, in place of any other, so that its query need not run again."""
        if self._kept:
            self.rows(f"DROP TABLE {self._kept[1]}")
        self._kept = query, f"{output}_kept"
        self.rows(f"ALTER TABLE {output} RENAME TO {self._kept[1]}")
        return self._kept[1]

    def kept(self, query: str) -> str:
        """The query runs again if this process replaces one that was ended."""
        if self._kept and self._kept[0] == query:
            return self._kept[1]
        with self.outputs(query) as outputs:
            return self.keep(query, next(iter(outputs.values())))

    @contextmanager
    def rearranged(self, clause: str) -> Iterator[None]:
        """For a while, each table's name stands for its rows under this LIMIT or ORDER BY."""
        with ExitStack() as views:
            for name in map(identifier, self.tables):
                views.enter_context(self.view(name, f"FROM memory.main.{name} {clause}"))
            yield

    @contextmanager
    def backwards(self) -> Iterator[None]:
        """For a while, each table's rows come last to first."""
        self.sqlite.scan_backwards(True)
        try:
            with self.rearranged("ORDER BY row_number() OVER () DESC"):
                yield
        finally:
            self.sqlite.scan_backwards(False)

    @contextmanager
    def view(self, name: str, query: str) -> Iterator[None]:
        self.rows(f"CREATE TEMP VIEW {name} AS {query}")
        try:
            yield
        finally:
            self.rows(f"DROP VIEW temp.main.{name}")


@contextmanager
def _own_errors() -> Iterator[None]:
    import duckdb

    try:
        yield
    except duckdb.OutOfMemoryException:
        raise MemoryError from None
    except duckdb.PermissionException:
        raise Refused("it reads a file") from None
    except duckdb.Error as error:
        brief = " ".join(str(error).split("\n\nLINE")[0].split())[:400]
        own_fault = isinstance(error, duckdb.ProgrammingError | duckdb.DataError)
        raise (
            QueryFailed(brief) if own_fault else QueryUndecided(f"could not be run here: {brief}")
        ) from error
