"""Load the tables, lock the doors, and run queries and their invariants."""

import re
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import duckdb

from reason_tree_verifiers.sql.engine import BadInput
from reason_tree_verifiers.sql.engine.guard import Refused, tables_read
from reason_tree_verifiers.sql.engine.rows import columns, difference, excerpt
from reason_tree_verifiers.sql.engine.tables import load
from reason_tree_verifiers.sql.quoting import identifier

CHANCY_RERUNS = 20
"""Two tosses of a coin agree half the time."""

_QUERY_FAULTS = (
    duckdb.ProgrammingError,
    duckdb.DataError,
    duckdb.PermissionException,
)
"""Errors that are the query's own. Any other leaves it undecided."""

_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_persistent_secrets": False,
    "python_enable_replacements": False,
    "temp_directory": "",
}


def brief(error: Exception) -> str:
    return " ".join(str(error).split("\n\nLINE")[0].split())[:400]


class Database:
    def __init__(self, megabytes: int) -> None:
        self._db = duckdb.connect(config=_SETTINGS | {"memory_limit": f"{megabytes}MiB"})
        self._db.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
        self._tables: list[str] = []
        self._invariants: dict[str, str] = {}
        self._kept: tuple[str, str] | None = None
        """The first survivor's query, and the table of its output."""

    def open(self, sources: dict[str, dict[str, Any]], invariants: dict[str, str]) -> Any:
        self._tables, self._invariants = list(sources), invariants
        warnings: list[str] = []
        readable: list[str] = []
        for name, source in sources.items():
            where = f"table {name} ({source['path']})"
            try:
                warnings += [f"{where}: {note}" for note in load(self._db, name, source, readable)]
            except duckdb.OutOfMemoryException:
                raise BadInput(f"{where}: too large for the limit; raise --memory") from None
            except (BadInput, OSError, duckdb.Error) as error:
                raise BadInput(f"{where}: {brief(error)}") from None
        self._db.execute("SET allowed_paths = ?", [readable])
        self._db.execute("SET enable_external_access = false; SET lock_configuration = true")
        for name, query in invariants.items():
            try:
                if "result" not in tables_read(self._db, query):
                    raise Refused("it never reads `result`, so it says nothing about a candidate")
            except (Refused, duckdb.Error) as error:
                fix = "Write one SELECT for the rows of `result` that break it"
                raise BadInput(f"invariant {name!r}: {brief(error)}. {fix}") from None
        schema = {name: columns(self._db, identifier(name)) for name in sources}
        return {"schema": schema, "warnings": warnings}

    def judge(self, query: str, reference: str | None, twice: bool) -> dict[str, Any]:
        """Run a query and its invariants. A survivor is compared with the `reference` query."""
        with ExitStack() as cleanup:
            try:
                output = cleanup.enter_context(self._output(query))
            except (Refused, duckdb.PermissionException) as error:
                note = f"is not one read-only query over the tables: {brief(error)}"
                return {"status": "refused", "note": note}
            except _QUERY_FAULTS as error:
                return {"status": "failed", "note": f"does not run: {brief(error)}"}
            trial = {"output": excerpt(self._db, output)} | self._test(output)
            if trial["status"] != "survived":
                return trial
            if reference is not None:
                trial["difference"] = difference(self._db, self._keep(reference), output)
            # Matching the reference is as good as matching a second run of its own.
            reruns = int(reference is None or trial["difference"] is not None)
            if re.search(r"(random|uuid\w*)\W*\(|(using\s+|table)sample", query, re.IGNORECASE):
                reruns = CHANCY_RERUNS
            for _ in range(reruns * twice):
                with self._output(query) as again:
                    if difference(self._db, output, again):
                        note = "returns other rows on a second run"
                        return trial | {"status": "undecided", "code": "unstable", "note": note}
            if reference is None:
                self._replace_kept(query, output)
            return trial

    def rehearse(self, query: str, rows: int) -> bool:
        """Does the query survive on the first rows of each table?"""
        with ExitStack() as cleanup:
            for name in map(identifier, self._tables):
                cleanup.enter_context(self._view(name, f"FROM memory.main.{name} LIMIT {rows}"))
            try:
                with self._output(query) as output:
                    return bool(self._test(output)["status"] == "survived")
            except (Refused, *_QUERY_FAULTS):
                return False

    def _test(self, output: str) -> dict[str, Any]:
        trial: dict[str, Any] = {"status": "survived"}
        with self._view("result", f"FROM {output}"):
            for name, invariant in self._invariants.items():
                try:
                    with self._output(invariant) as offending:
                        breach = excerpt(self._db, offending)
                except _QUERY_FAULTS as error:
                    note = f"cannot be tested for {name!r}: {brief(error)}"
                    trial = {"status": "untestable", "invariant": name, "note": note}
                    continue
                if breach["count"]:
                    note = f"breaks {name!r}"
                    return {"status": "broken", "invariant": name, "note": note, "breach": breach}
        return trial

    def _keep(self, query: str) -> str:
        """Its output is at hand, unless this process replaces one that was ended."""
        if self._kept is None or self._kept[0] != query:
            with self._output(query) as output:
                return self._replace_kept(query, output)
        return self._kept[1]

    def _replace_kept(self, query: str, output: str) -> str:
        if self._kept:
            self._db.execute(f"DROP TABLE {self._kept[1]}")
        self._kept = query, f"{output}_kept"
        self._db.execute(f"ALTER TABLE {output} RENAME TO {self._kept[1]}")
        return self._kept[1]

    @contextmanager
    def _output(self, query: str) -> Iterator[str]:
        """A table of the query's rows, under a name that no other query can know."""
        tables_read(self._db, query)
        table = f"output_{secrets.token_hex(8)}"
        self._db.execute("BEGIN TRANSACTION READ ONLY")
        try:
            self._db.execute(f"CREATE TEMP TABLE {table} AS\n{query}")
        except BaseException:
            self._db.execute("ROLLBACK")
            raise
        self._db.execute("COMMIT")
        try:
            yield table
        finally:
            self._db.execute(f"DROP TABLE IF EXISTS {table}")

    @contextmanager
    def _view(self, name: str, query: str) -> Iterator[None]:
        self._db.execute(f"CREATE TEMP VIEW {name} AS {query}")
        try:
            yield
        finally:
            self._db.execute(f"DROP VIEW temp.main.{name}")
