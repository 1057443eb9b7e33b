"""Make each file a table. The first bytes say what kind of file it is."""

import glob
import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from reason_tree_verifiers.sql.engine import BadInput, TooLarge
from reason_tree_verifiers.sql.engine.spreadsheet import load_csv
from reason_tree_verifiers.sql.quoting import identifier, literal

_CSV_KEYS = ("delimiter", "header", "footer", "decimal", "dates")


def load(
    db: DuckDBPyConnection, name: str, source: dict[str, Any], megabytes: int, readable: list[str]
) -> list[str]:
    """Returns notes for the user. A file that is read in place is added to `readable`."""
    location = Path(source["location"])
    with location.open("rb") as stream:
        magic = stream.read(16)
    if magic.startswith(b"PAR1"):
        _refuse_keys(source, "Parquet", "table", *_CSV_KEYS)
        pattern = glob.escape(str(location))
        readable += [str(location), pattern]
        scan = f"read_parquet({literal(pattern)}, hive_partitioning = false)"
        db.execute(f"CREATE VIEW {identifier(name)} AS FROM {scan}")
        return []
    if magic == b"SQLite format 3\0":
        _refuse_keys(source, "SQLite", *_CSV_KEYS)
        try:
            return _load_sqlite(db, name, source["table"], location)
        except sqlite3.Error as error:
            raise BadInput(f"SQLite cannot read it: {error}") from None
    if magic.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise BadInput("this is a workbook or an archive; save the table as CSV or Parquet")
    _refuse_keys(source, "CSV", "table")
    if location.stat().st_size > megabytes * 2**20:
        raise TooLarge(f"it is larger than {megabytes:,} MB; raise --memory, or save it as Parquet")
    return load_csv(db, name, source)


def _refuse_keys(source: dict[str, Any], kind: str, *keys: str) -> None:
    for key in keys:
        if source[key] is not None:
            raise BadInput(f"`{key}` does not apply to a {kind} file; remove it")


def _load_sqlite(
    db: DuckDBPyConnection, name: str, wanted: str | None, location: Path
) -> list[str]:
    """Through Python's own module, since DuckDB's reader would have to be downloaded."""
    for suffix in ("-wal", "-journal"):
        log = Path(f"{location}{suffix}")
        if log.exists() and log.stat().st_size:
            raise BadInput(
                f"{log.name} may hold changes that are not in the file; close the program that "
                "has it open, or make a copy with VACUUM INTO"
            )
    with closing(sqlite3.connect(f"{location.as_uri()}?immutable=1", uri=True)) as sqlite:
        table = identifier(_sqlite_table(sqlite, name, wanted))
        declared = {
            row[1]: row[2].upper() for row in sqlite.execute(f"PRAGMA table_xinfo({table})")
        }
        names = [each[0] for each in sqlite.execute(f"SELECT * FROM {table} LIMIT 0").description]
        stored = ", ".join(f"group_concat(DISTINCT typeof({identifier(each)}))" for each in names)
        kinds = sqlite.execute(f"SELECT {stored} FROM {table}").fetchone()
        longest = ", ".join(f"max(length({identifier(each)}))" for each in names)
        lengths = dict(
            zip(names, sqlite.execute(f"SELECT {longest} FROM {table}").fetchone(), strict=True)
        )
        with open("rows.json", "w", encoding="utf-8") as copy:
            for row in sqlite.execute(f"SELECT * FROM {table}"):
                print(json.dumps(row, default=bytes.hex), file=copy)

    notes, selected = [], []
    for index, (column, kind) in enumerate(zip(names, kinds, strict=True), 1):
        found, value = set((kind or "null").split(",")) - {"null"}, f"cells[{index}]"
        if found == {"blob"}:
            value = f"unhex({value})"
        elif not found:
            value = "NULL"
        elif found <= {"integer", "real"}:
            value += "::DOUBLE" if "real" in found else "::BIGINT"
        elif found == {"text"} and declared[column] in ("DATE", "DATETIME", "TIMESTAMP"):
            # SQLite keeps whatever was written: a DATE may hold a time, and that a zone.
            timed = declared[column] != "DATE" or lengths[column] > len("2024-01-31")
            value += "::TIMESTAMPTZ::TIMESTAMP" if timed else "::DATE"
        elif len(found) > 1:
            notes.append(f"column {column} mixes {' and '.join(sorted(found))}, so it is text")
        selected.append(f"{value} AS {identifier(column)}")
    db.execute(f"""
        CREATE TABLE {identifier(name)} AS SELECT {", ".join(selected)}
        FROM read_json('rows.json', format = 'newline_delimited', records = false,
                       columns = {{cells: 'VARCHAR[]'}})
    """)
    os.remove("rows.json")
    return notes


def _sqlite_table(sqlite: sqlite3.Connection, name: str, wanted: str | None) -> str:
    listing = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
    tables = [each for (each,) in sqlite.execute(listing) if not each.startswith("sqlite_")]
    matches = [each for each in tables if each.lower() == (wanted or name).lower()]
    if not matches and (wanted or len(tables) != 1):
        raise BadInput(
            f"it has no table {wanted or name!r}; write {{file: ..., table: NAME}} with one of: "
            f"{', '.join(tables)}"
        )
    return str((matches or tables)[0])
