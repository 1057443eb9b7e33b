"""Load the tables, lock the doors, and run queries and their invariants."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import duckdb

from reason_tree_verifiers.sql.engine import BadInput, TooLarge
from reason_tree_verifiers.sql.engine.guard import Reading, Refused
from reason_tree_verifiers.sql.engine.rows import columns, difference, excerpt, null_columns
from reason_tree_verifiers.sql.engine.tables import load
from reason_tree_verifiers.sql.quoting import identifier, literal

REVERSED_ROWS = 100_000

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


def _undecided(code: str, note: str) -> dict[str, Any]:
    return {"status": "undecided", "code": code, "note": note}


class Database:
    def __init__(self, megabytes: int) -> None:
        self._megabytes = megabytes
        self._db = duckdb.connect(config=_SETTINGS | {"memory_limit": f"{megabytes}MiB"})
        self._db.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
        self._tables: list[str] = []
        self._invariants: dict[str, str] = {}
        self._readings: dict[str, Reading] = {}
        self._kept: tuple[str, str] | None = None
        """The first survivor's query, and the table of its output."""

    def reply(self, method: str, arguments: list[Any]) -> dict[str, Any]:
        try:
            return {"value": getattr(self, method)(*arguments)}
        except BadInput as error:
            return {"bad_input": [str(error), error.code]}
        except (MemoryError, duckdb.OutOfMemoryException):
            return {"undecided": ["query_memory", f"ran out of its {self._megabytes:,} MB"]}
        except duckdb.Error as error:
            return {"undecided": ["query_undecided", f"could not be run here: {brief(error)}"]}

    def open(self, sources: dict[str, dict[str, Any]], invariants: dict[str, str]) -> Any:
        self._tables, self._invariants = list(sources), invariants
        warnings: list[str] = []
        readable: list[str] = []
        for name, source in sources.items():
            where = f"{name} ({source['path']})"
            try:
                notes = load(self._db, name, source, self._megabytes, readable)
            except duckdb.OutOfMemoryException:
                raise TooLarge(f"table {where}: too large for the limit; raise --memory") from None
            except TooLarge as error:
                raise TooLarge(f"table {where}: {error}") from None
            except (BadInput, OSError, duckdb.Error) as error:
                raise BadInput(f"table {where}: {brief(error)}") from None
            warnings += [f"In table {where}, {note}." for note in notes]
        self._db.execute("SET allowed_paths = ?", [readable])
        self._db.execute("SET enable_external_access = false; SET lock_configuration = true")
        self._readings = {name: self._read_invariant(name) for name in invariants}
        schema = {name: columns(self._db, identifier(name)) for name in sources}
        return {"schema": schema, "warnings": warnings}

    def judge(self, query: str, reference: str | None, twice: bool) -> dict[str, Any]:
        """Run a query and its invariants. A survivor is compared with the `reference` query."""
        with ExitStack() as cleanup:
            try:
                reading = Reading(self._db, query)
                output = cleanup.enter_context(self._output(query))
            except Refused as why:
                return {"status": "refused", "note": f"may not be run: {why}"}
            except duckdb.PermissionException:
                return {"status": "refused", "note": "may not be run: it reads a file"}
            except _QUERY_FAULTS as error:
                return {"status": "failed", "note": f"does not run: {brief(error)}"}
            trial = {"output": excerpt(self._db, output)} | self._test(output)
            trial["clock"] = any(each.reads_clock for each in [reading, *self._readings.values()])
            if trial["status"] != "survived":
                return trial
            if reading.draws_lots:  # No number of runs would show that it always passes.
                return trial | _undecided("unstable", "draws at random, so its rows may vary")
            trial["null_columns"] = null_columns(self._db, output)
            found = reference and difference(self._db, self._keep(reference), output)
            if found and found.pop("faint"):
                note = "differs from a rival by what may be floating-point noise"
                return trial | _undecided("float_noise", note)
            # Matching the reference is as good as matching a second run of its own.
            if twice and (found or not reference):
                with self._output(query) as again:
                    if difference(self._db, output, again):
                        return trial | _undecided("unstable", "returns other rows on a second run")
            if not reference:
                self._replace_kept(query, output)
            return trial | {"difference": found}

    def rehearse(self, query: str, rows: int) -> bool:
        """Does the query survive on the first rows of each table?"""
        with suppress(Refused, *_QUERY_FAULTS), self._first(rows), self._output(query) as output:
            return bool(self._test(output)["status"] == "survived")
        return False

    def minds_order(self, query: str) -> bool:
        """Does a survivor return other rows once the first rows of each table are reversed?"""
        with ExitStack() as cleanup, suppress(*_QUERY_FAULTS):
            outputs = []
            for order in ("", "ORDER BY row_number() OVER () DESC"):
                with self._first(REVERSED_ROWS, order):
                    outputs.append(cleanup.enter_context(self._output(query)))
            found = difference(self._db, *outputs)
            return bool(found and not found["faint"])
        return False

    def _read_invariant(self, name: str) -> Reading:
        try:
            reading = Reading(self._db, self._invariants[name])
            if "result" not in reading.tables:
                raise Refused("it never reads `result`, so it says nothing about a candidate")
            if reading.draws_lots:
                raise Refused("it draws at random, so it could miss a row")
        except (Refused, duckdb.Error) as error:
            fix = "Write one SELECT for the rows of `result` that break it"
            raise BadInput(f"invariant {name!r}: {brief(error)}. {fix}") from None
        return reading

    def _test(self, output: str) -> dict[str, Any]:
        trial: dict[str, Any] = {"status": "survived"}
        with self._view("result", f"FROM {output}"):
            for name, invariant in self._invariants.items():
                try:
                    with self._output(invariant) as offending:
                        breach = excerpt(self._db, offending)
                    if breach["count"] and self._readings[name].has_no_filter:
                        raise Refused("it selects a row from any output, not only from a wrong one")
                except (Refused, *_QUERY_FAULTS) as error:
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
        Reading(self._db, query)
        table = f"output_{secrets.token_hex(8)}"
        self._db.execute("BEGIN TRANSACTION READ ONLY")
        try:
            self._db.execute(f"CREATE TEMP TABLE {table} AS FROM query({literal(query)})")
        except BaseException:
            self._db.execute("ROLLBACK")
            raise
        self._db.execute("COMMIT")
        try:
            yield table
        finally:
            self._db.execute(f"DROP TABLE IF EXISTS {table}")

    @contextmanager
    def _first(self, rows: int, order: str = "") -> Iterator[None]:
        """For a while, each table's name stands for its first rows."""
        with ExitStack() as views:
            for name in map(identifier, self._tables):
                first = f"FROM (FROM memory.main.{name} LIMIT {rows}) {order}"
                views.enter_context(self._view(name, first))
            yield

    @contextmanager
    def _view(self, name: str, query: str) -> Iterator[None]:
        self._db.execute(f"CREATE TEMP VIEW {name} AS {query}")
        try:
            yield
        finally:
            self._db.execute(f"DROP VIEW temp.main.{name}")
