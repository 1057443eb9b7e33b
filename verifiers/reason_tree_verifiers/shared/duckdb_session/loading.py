"""Make each file a table, exactly as its source says. The first bytes tell the kind of file."""

import csv
import glob
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from reason_tree.contract import InputError, did_you_mean
from reason_tree_verifiers.shared.duckdb_session import (
    QueryFailed,
    QueryUndecided,
    cells,
    first_release,
    identifier,
    literal,
)
from reason_tree_verifiers.shared.duckdb_session.database import Database, Dialect
from reason_tree_verifiers.shared.duckdb_session.sources import Column, Source

_MAGIC = {b"PAR1": "Parquet", b"SQLite format 3\0": "SQLite"}
_KEYS = {
    "Parquet": {"file"},
    "SQLite": {"file", "table", "columns"},
    "CSV": Source.model_fields.keys() - {"table"},
}


def load_tables(
    db: Database, sources: Mapping[str, Source], dialects: tuple[Dialect, ...] = ("DuckDB",)
) -> None:
    """Afterwards the connection can reach no other file, and its settings are locked."""
    in_place: list[str] = []
    for name, source in sources.items():
        with blaming(name, source):
            if (kind := kind_of(source, db.megabytes)) == "Parquet":
                pattern = glob.escape(path := str(source.file.location.resolve()))
                in_place += [path, pattern]
                scan = f"read_parquet({literal(pattern)}, hive_partitioning = false)"
                db.rows(f"CREATE VIEW {identifier(name)} AS FROM {scan}")
            else:
                create_table(db, f"memory.main.{identifier(name)}", *_read_cells(db, name, source))
                db.rows("DROP TABLE temp.cells")
            if kind == "SQLite" and "SQLite" in dialects:
                db.sqlite.attach(name, source.file.location, source.table or name)
            elif dialects == ("SQLite",):
                db.copy_to_sqlite(name, identifier(name))
    db.tables, db.dialects = list(sources), dialects
    db.rows("SET allowed_paths = ?", in_place)
    db.rows("SET enable_external_access = false; SET lock_configuration = true")


def kind_of(source: Source, megabytes: int) -> str:
    with source.file.location.open("rb") as stream:
        magic = stream.read(16)
    if magic.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise InputError("this is a workbook or an archive; save the table as CSV or Parquet")
    kind = next((kind for start, kind in _MAGIC.items() if magic.startswith(start)), "CSV")
    for key, value in source:
        if value is not None and key not in _KEYS[kind]:
            raise InputError(f"`{key}` does not apply to a {kind} file; remove it")
    if kind == "CSV" and source.file.location.stat().st_size > megabytes * 2**20:
        message = f"it is larger than {megabytes:,} MB; raise --memory, or save it as Parquet"
        raise InputError(message, "too_large")
    return kind


def _read_cells(db: Database, name: str, source: Source) -> tuple[cells.Names, dict[str, Column]]:
    """A source with no `columns` is from a result of the first release, and is read as then."""
    if kind_of(source, db.megabytes) == "SQLite":
        with cells.open_sqlite(source.file.location) as sqlite:
            table = first_release.sqlite_table(sqlite, name, source.table)
            columns = source.columns or first_release.sqlite_columns(sqlite, table)
            return cells.read_sqlite(db, sqlite, table), columns
    names = cells.read_csv(db, source if source.columns else first_release.layout(source))
    return names, source.columns or first_release.csv_columns(db, names, source)


def create_table(db: Database, table: str, names: cells.Names, columns: dict[str, Column]) -> None:
    """From `temp.cells`. A cell that does not fit its column's type is an error."""
    for name in columns.keys() - names.values():
        raise InputError(f"it has no column {name!r}.{did_you_mean(name, names.values())}")
    selected = []
    for key, name in names.items():
        if (column := columns.get(name)) is None:
            raise InputError(f"`columns` gives no type for {name!r}")
        value = key
        if column != Column(type="TEXT"):
            misfit = f"error({literal(f'column {name} is {column.type}, and holds ')} || {key})"
            fitting = f"coalesce({cells.converted(key, column)}, {misfit})"
            value = f"if({cells.is_missing(key)}, NULL, {fitting})"
        selected.append(f"{value} AS {identifier(name)}")
    # There is nothing to plan, and planning takes seconds for a few hundred columns.
    db.rows(f"""
        PRAGMA disable_optimizer;
        CREATE OR REPLACE TABLE {table} AS SELECT {", ".join(selected)} FROM temp.cells;
        PRAGMA enable_optimizer
    """)


@contextmanager
def blaming(name: str, source: Source) -> Iterator[None]:
    """Turn any fault in reading a table into bad input that names it."""
    where = f"table {name} ({source.file.path})"
    try:
        yield
    except MemoryError:
        raise InputError(f"{where}: too large for the limit; raise --memory", "too_large") from None
    except InputError as error:
        raise InputError(f"{where}: {error}", error.code) from None
    except UnicodeError:
        raise InputError(f"{where}: it is not {source.encoding or 'UTF-8'} text") from None
    except csv.Error as error:
        raise InputError(f"{where}: it is not CSV: {error}") from None
    except sqlite3.Error as error:
        raise InputError(f"{where}: SQLite cannot read it: {error}") from None
    except (OSError, LookupError, QueryFailed, QueryUndecided) as error:
        raise InputError(f"{where}: {error}") from None
