"""CSV as spreadsheets save it: find the table in the file, and read its cells as text."""

import csv
import os
import re
from collections import Counter
from itertools import chain
from typing import Any, NamedTuple, TextIO

import duckdb

from reason_tree_verifiers.sql.engine import BadInput, TooLarge
from reason_tree_verifiers.sql.engine.cells import MISSING, looks_like_data, typed
from reason_tree_verifiers.sql.engine.footer import ask_about_footer, drop_footer
from reason_tree_verifiers.sql.quoting import identifier, literal

HEAD_LINES = 200
MAX_LINE = 2_000_000
MAX_COLUMNS = 2000
DELIMITERS = "\t;|,"
"""In the order that breaks ties: a comma is the likeliest to be part of a cell."""


class _Record(NamedTuple):
    line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> set[int]:
        return {index for index, cell in enumerate(self.cells) if cell}


def load_csv(db: duckdb.DuckDBPyConnection, name: str, source: dict[str, Any]) -> list[str]:
    try:
        with open(source["location"], encoding="utf-8-sig") as text:
            head = _head(text)
            delimiter = source["delimiter"] or _delimiter(head)
            records = _records(head, delimiter)
            header = _header(records, source["header"])
            with open("body.csv", "w", encoding="utf-8", newline="") as body:
                # Blank lines stand in for the header, so that errors count lines as the file does.
                body.write("\n" * header.last_line)
                lines = chain(head[header.last_line :], text)
                body.writelines("\n" if line.isspace() else line for line in lines)
    except UnicodeDecodeError:
        raise BadInput("it is not UTF-8 text; save it as CSV UTF-8") from None
    except csv.Error as error:
        raise BadInput(f"it is not CSV: {error}") from None

    if len(header.cells) > MAX_COLUMNS:
        raise TooLarge(f"it has {len(header.cells):,} columns, and the limit is {MAX_COLUMNS:,}")
    _read_cells(db, delimiter, len(header.cells))
    os.remove("body.csv")
    drop_footer(db, source["footer"] or 0)
    names = _names(db, header)
    expressions, notes = typed(db, names, delimiter, source["decimal"], source["dates"])
    selected = ", ".join(f"{expressions[key]} AS {identifier(names[key])}" for key in names)
    table = f"memory.main.{identifier(name)}"
    # There is nothing to plan, and planning takes seconds for a few hundred columns.
    db.execute(f"""
        PRAGMA disable_optimizer;
        CREATE TABLE {table} AS SELECT {selected} FROM temp.cells;
        PRAGMA enable_optimizer
    """)
    if source["footer"] is None:
        notes += ask_about_footer(db, table)
    db.execute("DROP TABLE temp.cells")
    if header is not records[0] and not source["header"]:
        notes.append(f"the column names are taken from line {header.line}, below a title")
    return notes


def _head(text: TextIO) -> list[str]:
    """The first lines, or fewer if they are long."""
    head: list[str] = []
    while len(head) < HEAD_LINES and sum(map(len, head)) < MAX_LINE:
        if len(line := text.readline(MAX_LINE)) == MAX_LINE:
            raise TooLarge(f"line {len(head) + 1} passes the limit of {MAX_LINE:,} characters")
        head.append(line)
    return head


def _records(head: list[str], delimiter: str) -> list[_Record]:
    """Those that are not empty."""
    csv.field_size_limit(MAX_LINE)
    reader, records, line = csv.reader(head, delimiter=delimiter, skipinitialspace=True), [], 1
    for cells in reader:
        record = _Record(line, reader.line_num, [cell.strip() for cell in cells])
        if record.filled and not (line == 1 and head[0].startswith("sep=")):
            records.append(record)
        line = reader.line_num + 1
    return records


def _width(records: list[_Record]) -> tuple[int, int]:
    """The usual number of cells, and how many records have it."""
    widths = Counter(len(record.cells) for record in records)
    return max(widths.items(), key=lambda item: (item[0] > 1 and item[1] > 1, item[1], item[0]))


def _delimiter(head: list[str]) -> str:
    if stated := re.fullmatch(r'sep=([^"])\n', head[0]):
        return stated[1]

    def support(delimiter: str) -> int:
        width, count = _width(records) if (records := _records(head, delimiter)) else (1, 0)
        return count if width > 1 else 0

    best = max(DELIMITERS, key=support)
    return best if support(best) else ","


def _header(records: list[_Record], stated: int | None) -> _Record:
    """The first record that names every column in use. What is above it is a title."""
    if not records:
        raise BadInput("it is empty")
    if stated:
        for record in records:
            if record.line == stated:
                return record
        raise BadInput(f"line {stated} is empty, or past the first {HEAD_LINES}")
    width, _ = _width(records)
    full = [record for record in records if len(record.cells) == width]
    used = set().union(*(record.filled for record in full))
    # An exported index has no name, so the first column may go without.
    header = next((record for record in full if record.filled >= used - {0}), full[0])
    fix = "give the line of the column names, as in {file: ..., header: 1}"
    if data := [cell for cell in header.cells if looks_like_data(cell)]:
        raise BadInput(f"line {header.line} holds {data[0]!r}, which is no column name; {fix}")
    for record in records[: records.index(header)]:
        if 2 * len(record.filled) > len(used) and not any(map(looks_like_data, record.cells)):
            raise BadInput(f"line {record.line} or {header.line} may name the columns; {fix}")
    below = [record for record in full if record.line > header.line]
    if below and _heads(below[0], below[1:]):  # A title with a separator in it is as wide as a row.
        raise BadInput(f"line {header.line} or {below[0].line} may name the columns; {fix}")
    return header


def _heads(record: _Record, rest: list[_Record]) -> bool:
    """Whether it is all words, with a column of numbers or dates beneath one of them."""
    if any(not cell or cell.lower() in MISSING or looks_like_data(cell) for cell in record.cells):
        return False
    columns = zip(*(each.cells for each in rest), strict=True)
    return any(any(cells) and all(map(looks_like_data, filter(None, cells))) for cells in columns)


def _read_cells(db: duckdb.DuckDBPyConnection, delimiter: str, width: int) -> None:
    keys = [f"c{index}" for index in range(width)]
    # DuckDB sees no quotes that follow more than one space.
    bare = r"""if(cell LIKE '  %', regexp_replace(cell, '^ +"(.*)" *$', '\1'), cell)"""
    # Text that looks the same must group and join as the same.
    plain = f"nullif(trim(replace(nfc_normalize({bare}), '\xa0', ' '), ' \t'), '')"
    try:
        db.execute(f"""
            CREATE TEMP TABLE cells AS SELECT {plain.replace("cell", "COLUMNS(*)")} FROM read_csv(
                'body.csv', auto_detect = false, header = false, delim = {literal(delimiter)},
                quote = '"', escape = '"', new_line = '\\n', max_line_size = {MAX_LINE},
                columns = {{{", ".join(f"{key}: 'VARCHAR'" for key in keys)}}}
            );
            DELETE FROM temp.cells WHERE coalesce({", ".join(keys)}) IS NULL
        """)
    except duckdb.InvalidInputException as error:
        place = re.search(r"Line: (\d+)", str(error))
        found = re.search(r"Found: (\d+)", str(error))
        fault = (
            f"has {found[1]} cells, not {width}" if found else "has a stray quote, or is too long"
        )
        raise BadInput(
            f"{f'line {place[1]}' if place else 'a line'} {fault}. Mend or remove it, and quote "
            f"any cell that holds the separator {delimiter!r}"
        ) from None


def _names(db: duckdb.DuckDBPyConnection, header: _Record) -> dict[str, str]:
    """By the key of each column's cells. A column with no name and no values is left out."""
    [counts] = db.execute("SELECT count(COLUMNS(*)) FROM temp.cells").fetchall()
    names = {
        f"c{index}": name or f"column{index}"
        for index, (name, count) in enumerate(zip(header.cells, counts, strict=True))
        if name or count
    }
    for name, times in Counter(name.lower() for name in names.values()).items():
        if times > 1:
            raise BadInput(f"line {header.line} names the column {name!r} twice; rename one")
    return names
