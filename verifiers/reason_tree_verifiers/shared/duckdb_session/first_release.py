"""How the first release read a table. FROZEN: the meaning of its saved results rests on this.

Those results record no `columns`, so the loader falls back on these rules. The adapter's reader
starts from them too; it asks about what is in doubt, corrects what is wrong, and records the rest.
"""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reason_tree.contract import InputError
from reason_tree_verifiers.shared.duckdb_session import cells, identifier
from reason_tree_verifiers.shared.duckdb_session.cells import CURRENCY, CsvRow
from reason_tree_verifiers.shared.duckdb_session.database import Database
from reason_tree_verifiers.shared.duckdb_session.sources import Column, DecimalMark, Source

DELIMITERS = "\t;|,"
"""In the order that breaks ties: a comma is the likeliest to be part of a cell."""
MAX_SHAPES = 2000
"""A shape is a cell with each digit made a 9. A column with more of them is text."""
MAX_SCALE = 6
"""Up to this many decimals, a number is exact, so that sums of money agree to the cent."""

ISO_DATE = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?(?P<zone>Z| ?[-+]\d\d(:?\d\d)?)?)?"
OTHER_DATE = (
    r"(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d?[- ][a-z]{3,9}[- ]\d{2,4}|[a-z]{3,9} \d\d?,? \d{4})"
    r"(?P<time> \d\d?:\d\d.*)?"
)
_DAY_FORMATS = [
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(f"%d{mark}{month}{mark}%Y" for mark in "- " for month in ("%b", "%B")),
    *(f"{month} %d{comma} %Y" for month in ("%b", "%B") for comma in (",", "")),
    *("%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"),
]


def layout(source: Source) -> Source:
    """With its encoding, delimiter, header and footer filled in."""
    source = source.model_copy(update={"encoding": source.encoding or "utf-8"})
    head = cells.first_lines(source)
    delimiter = source.delimiter or _delimiter(head)
    if not (full := full_rows(cells.csv_rows(head, delimiter))):
        raise InputError("it is empty")
    used = set().union(*(row.filled for row in full))
    # The header is the first row that names every column in use. An exported index has no name.
    header = source.header or next((row for row in full if row.filled >= used - {0}), full[0]).line
    found = {"delimiter": delimiter, "header": header, "footer": source.footer or 0}
    return source.model_copy(update=found)


def full_rows(found: Iterable[CsvRow]) -> list[CsvRow]:
    """Those with the usual number of cells."""
    rows = list(found)
    widths = Counter(len(row.cells) for row in rows)
    width = max(widths, key=lambda n: (n > 1 and widths[n] > 1, widths[n], n), default=0)
    return [row for row in rows if len(row.cells) == width]


def _delimiter(head: list[str]) -> str:
    if stated := re.fullmatch(r'sep=([^"])\n', head[0]):
        return stated[1]

    def support(delimiter: str) -> int:
        return sum(len(row.cells) > 1 for row in full_rows(cells.csv_rows(head, delimiter)))

    best = max(DELIMITERS, key=support)
    return best if support(best) else ","


class Numeral(NamedTuple):
    digits: int
    scale: int
    exponent: bool


def numeral(cell: str, mark: str) -> Numeral | None:
    """`None` for a code, such as a postcode with a leading zero, or 12E3."""
    cell = re.sub(rf"^([-+−(]?){CURRENCY}\s?|\s?{CURRENCY}([-)]?)$", r"\1\2", cell)
    match = re.fullmatch(
        rf"[-+−]?(0|[1-9]\d*|[1-9]\d{{0,2}}(?:{cells.GROUP_MARKS[mark]}\d{{3}})+|(?=[.,]\d))"
        rf"(?:[{mark}](\d+))?([eE][-+]?\d{{1,3}})?",
        re.sub(r"^\((.*)\)$|^(.*)-$", r"-\1\2", cell),
        re.ASCII,
    )
    if not match or (match[3] and not match[2] and match[3][1].isdigit()):
        return None
    return Numeral(len(re.sub(r"\D", "", match[1])), len(match[2] or ""), bool(match[3]))


def shapes_of(db: Database, key: str) -> dict[str, int]:
    """The least cell of each shape, which shows any leading zero, and how many have that shape."""
    rows = db.rows(f"""
        SELECT min(cell), sum(times) FROM (
            SELECT {key} AS cell, count(*) AS times FROM temp.cells GROUP BY ALL
        ) WHERE NOT {cells.is_missing("cell")}
        GROUP BY translate(cell, '012345678', '999999999') ORDER BY 1 LIMIT {MAX_SHAPES + 1}
    """)
    return dict(rows) if len(rows) <= MAX_SHAPES else {}


def csv_columns(db: Database, names: cells.Names, source: Source) -> dict[str, Column]:
    shapes = {key: shapes_of(db, key) for key in names}
    return {names[key]: each[0] for key, each in readings(db, shapes, source).items()}


def readings(
    db: Database, shapes: dict[str, dict[str, int]], source: Source
) -> dict[str, list[Column]]:
    """Each way in which a column can be read, by its key. The first release took the first."""
    allowed: list[DecimalMark] = [source.decimal] if source.decimal else [".", ","]
    marks = {
        key: [mark for mark in allowed if all(numeral(cell, mark) for cell in samples)]
        for key, samples in shapes.items()
        if samples and len(set(re.findall(CURRENCY, "".join(samples)))) < 2
    }
    evident = {each[0] for each in marks.values() if len(each) == 1}
    found = {}
    for key, samples in ((key, list(each)) for key, each in shapes.items()):
        if possible := marks.get(key):
            if len(possible) > 1 and len(evident) == 1:
                possible = list(evident)
            found[key] = [number_column(samples, mark) for mark in possible]
        elif samples and all(cell.lower() in ("true", "false") for cell in samples):
            found[key] = [Column(type="BOOLEAN")]
        elif samples and (dates := list(_dates(db, key, samples, source.dates))):
            found[key] = dates
        else:  # A column with no values has no type, so that it goes with any.
            [(values,)] = db.rows(f"SELECT count({key}) FROM temp.cells")
            found[key] = [Column(type="TEXT" if values else "NULL")]
    return found


def number_column(samples: list[str], mark: DecimalMark) -> Column:
    numbers = [number for cell in samples if (number := numeral(cell, mark))]
    digits, scale = max(n.digits for n in numbers), max(n.scale for n in numbers)
    if scale > MAX_SCALE or any(n.exponent for n in numbers) or (scale and digits + scale > 38):
        return Column(type="DOUBLE", decimal=mark)
    whole = "BIGINT" if digits <= 18 else "HUGEINT" if digits <= 38 else "TEXT"
    return Column(type=f"DECIMAL(38,{scale})" if scale else whole, decimal=mark)


def _dates(db: Database, key: str, samples: list[str], stated: str | None) -> Iterator[Column]:
    kind = "TIMESTAMP" if any(":" in cell for cell in samples) else "DATE"
    formats: list[str | None] = []
    if all(iso := [re.fullmatch(ISO_DATE, cell) for cell in samples]):
        kind, formats = kind + "TZ" * any(match and match["zone"] for match in iso), [None]
    elif stated or all(re.fullmatch(OTHER_DATE, cell, re.IGNORECASE) for cell in samples):
        short = not all(re.search(r"\d{4}", cell) for cell in samples)
        # With a short year, 1.2.3 is more likely a version than a date.
        known = [stated] if stated else [f for f in _DAY_FORMATS if not (short and "." in f)]
        formats = [each.replace("%Y", "%y") if short else each for each in known]
    for column in (Column(type=kind, dates=each) for each in formats):
        misfit = f"NOT {cells.is_missing(key)} AND {cells.converted(key, column)} IS NULL"
        if not db.rows(f"SELECT 1 FROM temp.cells WHERE {misfit} LIMIT 1"):
            yield column


def sqlite_table(sqlite: sqlite3.Connection, name: str, stated: str | None) -> str:
    """The table that is stated; failing that, the one of the same name, or the only one."""
    listing = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
    tables = [each for (each,) in sqlite.execute(listing) if not each.startswith("sqlite_")]
    matches = [each for each in tables if each.lower() == (stated or name).lower()]
    if not matches and (stated or len(tables) != 1):
        raise InputError(
            f"it has no table {stated or name!r}; write {{file: ..., table: NAME}} with one of: "
            f"{', '.join(tables)}"
        )
    return str((matches or tables)[0])


def storage_classes(sqlite: sqlite3.Connection, table: str) -> dict[str, set[str]]:
    """What each column holds, which in SQLite need not be what it declares."""
    rows = f"FROM {identifier(table)}"
    names = [each[0] for each in sqlite.execute(f"SELECT * {rows} LIMIT 0").description]
    stored = ", ".join(f"group_concat(DISTINCT typeof({identifier(each)}))" for each in names)
    found = zip(names, sqlite.execute(f"SELECT {stored} {rows}").fetchone(), strict=True)
    return {name: set((each or "null").split(",")) - {"null"} for name, each in found}


def sqlite_columns(sqlite: sqlite3.Connection, table: str) -> dict[str, Column]:
    info = sqlite.execute(f"PRAGMA table_xinfo({identifier(table)})")
    declared, columns = {row[1]: row[2].upper() for row in info}, {}
    for name, stored in storage_classes(sqlite, table).items():
        kind = "BLOB" if stored == {"blob"} else "TEXT"
        if stored <= {"integer", "real"}:
            kind = "DOUBLE" if "real" in stored else "BIGINT" if stored else "NULL"
        elif stored == {"text"} and declared[name] in ("DATE", "DATETIME", "TIMESTAMP"):
            # SQLite keeps whatever was written, so a DATE may hold a time.
            longest = f"SELECT max(length({identifier(name)})) FROM {identifier(table)}"
            timed = sqlite.execute(longest).fetchone()[0] > len("2024-01-31")
            kind = "TIMESTAMP" if timed or declared[name] != "DATE" else "DATE"
        columns[name] = Column(type=kind)
    return columns
