"""Run a query in SQLite itself, where it may only read the problem's tables."""

import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from reason_tree_verifiers.shared.duckdb_session import QueryFailed, QueryUndecided, identifier
from reason_tree_verifiers.shared.duckdb_session.query_text import bare

_HARMLESS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)


def read_only_uri(location: Path) -> str:
    return f"{location.resolve().as_uri()}?immutable=1"


class SqliteEngine:
    def __init__(self) -> None:
        self._db = sqlite3.connect(":memory:", uri=True, isolation_level=None)
        self._db.execute("PRAGMA temp_store = MEMORY")
        self._files: dict[str, str] = {}
        self._readable: set[str] = set()
        self._allow("json_each('[]'), json_tree('[]')")

    def attach(self, name: str, location: Path, table: str) -> None:
        """The table is read in place, so that it keeps its affinities, collations and indexes."""
        if (uri := read_only_uri(location)) not in self._files:
            self._files[uri] = f"file{len(self._files)}"
            self._db.execute(f"ATTACH ? AS {self._files[uri]}", [uri])
        stored = f"{self._files[uri]}.{identifier(table)}"
        if self._files[uri] != "file0" or name.lower() != table.lower():  # A view has no rowid.
            self._db.execute(f"CREATE TEMP VIEW {identifier(name)} AS SELECT * FROM {stored}")
        self._allow(identifier(name))

    def store(self, name: str, affinities: dict[str, str], rows: Iterable[Sequence[Any]]) -> None:
        table = f"temp.{identifier(name)}"
        columns = ", ".join(f"{identifier(column)} {kind}" for column, kind in affinities.items())
        self._db.executescript(f"DROP TABLE IF EXISTS {table}; CREATE TABLE {table} ({columns})")
        self._db.executemany(
            f"INSERT INTO {table} VALUES ({','.join('?' * len(affinities))})", rows
        )
        self._allow(table)

    def drop(self, name: str) -> None:
        self._db.execute(f"DROP TABLE temp.{identifier(name)}")

    def scan_backwards(self, backwards: bool) -> None:
        self._db.execute(f"PRAGMA reverse_unordered_selects = {int(backwards)}")

    @contextmanager
    def cursor(self, query: str) -> Iterator[sqlite3.Cursor]:
        if not re.match(r"\s*(select|with|values)\b", bare(query), re.IGNORECASE):
            raise QueryFailed("it is not a SELECT")
        self._db.set_authorizer(self._authorize)
        cursor = self._db.cursor()
        try:
            yield cursor.execute(query)
        except (sqlite3.Error, ValueError) as error:
            if getattr(error, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_TOOBIG"):
                raise QueryUndecided(f"could not be run in SQLite: {error}") from None
            raise QueryFailed(str(error)[:400]) from None
        finally:
            cursor.close()
            self._db.set_authorizer(None)

    def _authorize(self, action: int, table: str | None, column: str | None, *_: Any) -> int:
        # With no column, the read is of a row count, perhaps of the query's own WITH table.
        listed = not column or str(table).lower() in self._readable
        allowed = action in _HARMLESS or (action == sqlite3.SQLITE_READ and listed)
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

    def _allow(self, source: str) -> None:
        """Let queries read this table and, if it is a view, the tables behind it."""

        def note(action: int, table: str | None, *_: Any) -> int:
            if action == sqlite3.SQLITE_READ:
                self._readable.add(str(table).lower())
            return sqlite3.SQLITE_OK

        self._db.execute(f"SELECT * FROM {source} LIMIT 0")  # Its first use may read the schema.
        self._db.set_authorizer(note)
        self._db.execute(f"SELECT * FROM {source} WHERE false")
        self._db.set_authorizer(None)
