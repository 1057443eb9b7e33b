"""Read a file's cells as text into `temp.cells`, and convert a column to its stated type."""

import csv
import os
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from reason_tree.contract import InputError
from reason_tree_verifiers.shared.duckdb_session import QueryFailed, identifier, literal
from reason_tree_verifiers.shared.duckdb_session.database import Database
from reason_tree_verifiers.shared.duckdb_session.sources import Column, Source
from reason_tree_verifiers.shared.duckdb_session.sqlite_engine import read_only_uri

HEAD_LINES = 200
MAX_LINE = 2_000_000
MAX_COLUMNS = 2000

MISSING = ("null", "na", "n/a", "#n/a", "nan", "none", "\\n", "-")
"""These are NULL in any column but one of text."""
CURRENCY = "[$€£¥₹]"
GROUP_MARKS = {".": "[, '’\xa0\u202f]", ",": "[. '’\xa0\u202f]"}
"""What may part the thousands, by decimal mark."""
TIME_FORMATS = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]

Names = dict[str, str]
"""Each column's name, by its key in `temp.cells`."""


class CsvRow(NamedTuple):
    line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> set[int]:
        return {index for index, cell in enumerate(self.cells) if cell}


def first_lines(source: Source) -> list[str]:
    """Fewer if they are long."""
    head: list[str] = []
    with open(source.file.location, encoding=source.encoding) as text:
        while len(head) < HEAD_LINES and sum(map(len, head)) < MAX_LINE:
            if len(line := text.readline(MAX_LINE)) == MAX_LINE:
                message = f"line {len(head) + 1} passes the limit of {MAX_LINE:,} characters"
                raise InputError(message, "too_large")
            head.append(line if head else line.removeprefix("\ufeff"))
    return head


def csv_rows(lines: Iterable[str], delimiter: str) -> Iterator[CsvRow]:
    """Those that are not empty."""
    csv.field_size_limit(MAX_LINE)
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    for cells in reader:
        row = CsvRow(line, reader.line_num, [cell.strip() for cell in cells])
        if any(row.cells) and not (line == 1 and cells[0].startswith("sep=")):
            yield row
        line = reader.line_num + 1


def body_lines(source: Source, header: CsvRow) -> Iterator[str]:
    """Blank lines stand in for the header and for those skipped, so each keeps its number."""
    skipped = set(source.skip or ())
    with open(source.file.location, encoding=source.encoding) as text:
        for number, line in enumerate(text, 1):
            yield (
                "\n" if number <= header.last_line or number in skipped or line.isspace() else line
            )


def header_row(source: Source) -> CsvRow:
    for row in csv_rows(first_lines(source), source.delimiter or ","):
        if row.line == source.header:
            return row
    raise InputError(f"line {source.header} is empty, or past the first {HEAD_LINES}")


def read_csv(db: Database, source: Source) -> Names:
    if not (source.encoding and source.delimiter and source.header) or source.footer is None:
        raise InputError("`columns` needs `encoding`, `delimiter`, `header` and `footer` beside it")
    if source.skip == "totals":
        raise InputError("`skip` must list its lines")
    header = header_row(source)
    if (width := len(header.cells)) > MAX_COLUMNS:
        raise InputError(f"it has {width:,} columns, and the limit is {MAX_COLUMNS:,}", "too_large")
    with open("body.csv", "w", encoding="utf-8", newline="") as body:
        body.writelines(body_lines(source, header))
    _read_body(db, source.delimiter, width)
    os.remove("body.csv")
    last = f"SELECT rowid FROM temp.cells ORDER BY rowid DESC LIMIT {min(source.footer, 2**62)}"
    db.rows(f"DELETE FROM temp.cells WHERE rowid IN ({last})")
    return _names(db, header)


def _read_body(db: Database, delimiter: str, width: int) -> None:
    keys = [f"c{index}" for index in range(width)]
    # DuckDB sees no quotes that follow more than one space.
    bare = r"""if(cell LIKE '  %', regexp_replace(cell, '^ +"(.*)" *$', '\1'), cell)"""
    # Text that looks the same must group and join as the same.
    plain = f"trim(replace(nfc_normalize({bare}), '\xa0', ' '), ' \t')"
    try:  # In one SELECT, planning `nullif` takes time in the square of the number of columns.
        db.rows(f"""
            CREATE OR REPLACE TEMP TABLE cells AS SELECT nullif(COLUMNS(*), '')
            FROM (SELECT {plain.replace("cell", "COLUMNS(*)")} FROM read_csv(
                'body.csv', auto_detect = false, header = false, delim = {literal(delimiter)},
                quote = '"', escape = '"', new_line = '\\n', max_line_size = {MAX_LINE},
                columns = {{{", ".join(f"{key}: 'VARCHAR'" for key in keys)}}}
            ));
            DELETE FROM temp.cells WHERE coalesce({", ".join(keys)}) IS NULL
        """)
    except QueryFailed as error:
        place = re.search(r"Line: (\d+)", str(error.__cause__))
        found = re.search(r"Found: (\d+)", str(error.__cause__))
        fault = f"has {found[1]} cells, not {width}" if found else "has a stray quote"
        raise InputError(
            f"{f'line {place[1]}' if place else 'a line'} {fault}. Mend or `skip` it, and quote "
            f"any cell that holds the separator {delimiter!r}"
        ) from None


def _names(db: Database, header: CsvRow) -> Names:
    """A column with no name and no values is left out."""
    [counts] = db.rows("SELECT count(COLUMNS(*)) FROM temp.cells")
    names = {
        f"c{index}": name or f"column{index}"
        for index, (name, count) in enumerate(zip(header.cells, counts, strict=True))
        if name or count
    }
    for name, times in Counter(name.lower() for name in names.values()).items():
        if times > 1:
            raise InputError(f"line {header.line} names the column {name!r} twice; rename one")
    return names


@contextmanager
def open_sqlite(location: Path) -> Iterator[sqlite3.Connection]:
    """Through Python's own module, since DuckDB's reader would have to be downloaded."""
    for suffix in ("-wal", "-journal"):
        log = Path(f"{location.resolve()}{suffix}")
        if log.exists() and log.stat().st_size:
            raise InputError(
                f"{log.name} may hold changes that are not in the file; close the program that "
                "has it open, or make a copy with VACUUM INTO"
            )
    with closing(sqlite3.connect(read_only_uri(location), uri=True)) as sqlite:
        yield sqlite


def read_sqlite(db: Database, sqlite: sqlite3.Connection, table: str) -> Names:
    cursor = sqlite.execute(f"SELECT * FROM {identifier(table)}")
    db.copy_from_sqlite(cursor)
    return {f"c{index}": each[0] for index, each in enumerate(cursor.description)}


def is_missing(cell: str) -> str:
    return f"(lower(coalesce({cell}, '')) IN ('', {', '.join(map(literal, MISSING))}))"


def converted(cell: str, column: Column) -> str:
    """An expression for the cell's value. It is NULL where the cell does not fit the type."""
    if column.decimal or re.match("BIGINT|HUGEINT|DOUBLE|DECIMAL", column.type):
        return _as_number(cell, column.type, column.decimal or ".")
    if column.dates:
        times = TIME_FORMATS[: 1 if column.type == "DATE" else None]
        formats = ", ".join(literal(column.dates + time) for time in times)
        day = f"try_strptime({cell}, [{formats}])"
        if column.first_year and "%y" in column.dates:
            day += f" + to_years((100 * ceil(({column.first_year} - year({day})) / 100))::INT)"
        return f"({day})::{column.type}"
    if column.type == "TIMESTAMP":  # A plain cast would drop an offset from UTC.
        return f"TRY_CAST({cell} AS TIMESTAMPTZ)::TIMESTAMP"
    special = {"BLOB": f"unhex({cell})", "NULL": "NULL"}
    return special.get(column.type, f"TRY_CAST({cell} AS {column.type})")


def _as_number(cell: str, kind: str, mark: str) -> str:
    """A cast alone would round 1.5 to fit a whole number, so the spelling is checked first."""
    scale = re.search(r",(\d+)", kind)
    decimals = rf"([{mark}]\d{{1,{scale[1]}}})?" if scale else ""
    if kind == "DOUBLE":
        decimals = rf"([{mark}]\d+)?([eE][-+]?\d+)?"
    whole = rf"(\d*|\d{{1,3}}({GROUP_MARKS[mark]}\d{{3}})+)"
    before, after = rf"[-+−(]?({CURRENCY}[\s\pZ]?)?[-+−(]?", rf"[-)]?([\s\pZ]?{CURRENCY})?[-)]?"
    plain, dressed = rf"-?(\d+{decimals}|Infinity)", before + whole + decimals + after
    digits = f"regexp_replace({cell}, '[^-−(0-9eE{mark}]', '', 'g')"
    signed = f"regexp_replace(translate({digits}, '−({mark}', '--.'), '(.*)-$', '-\\1')"
    return f"""TRY_CAST(CASE
        WHEN regexp_full_match({cell}, {literal(plain)}) THEN replace({cell}, ',', '.')
        WHEN regexp_full_match({cell}, {literal(dressed)}) THEN {signed} END AS {kind})"""
