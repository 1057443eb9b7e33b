"""A DuckDB connection on which users' queries can only read the tables."""

import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any

from reason_tree.contract import Record
from reason_tree_verifiers.shared.duckdb_session import (
    QueryFailed,
    Refused,
    Undecided,
    identifier,
    literal,
)
from reason_tree_verifiers.shared.duckdb_session.parsing import ParsedQuery

SHOWN_ROWS = 5

Row = list[str | None]

_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_persistent_secrets": False,
    "python_enable_replacements": False,
    "temp_directory": "",
}


class Excerpt(Record):
    columns: list[str]
    rows: list[Row]
    count: int


def is_number(kind: str) -> bool:
    return bool(re.fullmatch(r"FLOAT|DOUBLE|\w*INT(EGER)?|DECIMAL\(.*\)", kind))


class Database:
    def __init__(self, megabytes: int) -> None:
        import duckdb  # The parent process imports this module too, and needs no DuckDB.

        self.megabytes = megabytes
        self.tables: list[str] = []
        self._db = duckdb.connect(config=_SETTINGS | {"memory_limit": f"{megabytes}MiB"})
        self._db.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
        self.parse = cache(_own_errors()(partial(ParsedQuery, self._db)))
        self._kept: tuple[str, str] | None = None

    def attempt(self, function: Callable[..., Any], given: tuple[Any, ...]) -> Any:
        """What the function returns, or what it raises, for the parent to raise."""
        try:
            return function(self, *given)
        except MemoryError:
            return Undecided(f"ran out of its {self.megabytes:,} MB", "query_memory")
        except (QueryFailed, Refused) as error:
            return Undecided(f"could not be run here: {error}")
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

    def excerpt(self, table: str) -> Excerpt:
        """The first rows in sorted order, so that each run shows the same ones."""
        first = f"FROM {table} ORDER BY ALL LIMIT {SHOWN_ROWS}"
        rows = self.rows(f"SELECT left(COLUMNS(*)::VARCHAR, 200) FROM ({first})")
        return Excerpt(columns=list(self.columns(table)), rows=rows, count=self.count(table))

    @contextmanager
    def output(self, query: str) -> Iterator[str]:
        """A table of the query's rows, under a name that no other query can know."""
        self.parse(query)
        table = f"output_{secrets.token_hex(8)}"
        self.rows("BEGIN TRANSACTION READ ONLY")
        try:
            self.rows(f"CREATE TEMP TABLE {table} AS FROM query({literal(query)})")
        except BaseException:
            self.rows("ROLLBACK")
            raise
        self.rows("COMMIT")
        try:
            yield table
        finally:
            self.rows(f"DROP TABLE IF EXISTS {table}")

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
        with self.output(query) as output:
            return self.keep(query, output)

    @contextmanager
    def first_rows(self, rows: int, order: str = "") -> Iterator[None]:
        """For a while, each table's name stands for its first rows."""
        with ExitStack() as views:
            for name in map(identifier, self.tables):
                first = f"FROM (FROM memory.main.{name} LIMIT {rows}) {order}"
                views.enter_context(self.view(name, first))
            yield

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
            QueryFailed(brief) if own_fault else Undecided(f"could not be run here: {brief}")
        ) from error
