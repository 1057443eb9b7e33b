"""Choose each column's type from all of its cells. Where two readings differ, ask."""

import re
import sqlite3
from collections.abc import Iterator
from datetime import date

from reason_tree.contract import InputError
from reason_tree_verifiers.shared.duckdb_session import first_release, identifier
from reason_tree_verifiers.shared.duckdb_session.cells import (
    MISSING,
    Names,
    converted,
    is_missing,
    read_sqlite,
)
from reason_tree_verifiers.shared.duckdb_session.database import Database
from reason_tree_verifiers.shared.duckdb_session.first_release import ISO_DATE, OTHER_DATE, numeral
from reason_tree_verifiers.shared.duckdb_session.sources import Column, Source

TOTAL = "(grand |sub[- ]?)?totals?|totaal|totale"

_TEXT = Column(type="TEXT")
_CODE_NAME = re.compile(
    r"(?i)(^|[\W_])(version|ver|release|code|id|no|nr|number|section|chapter|clause|paragraph|icd\w*"
    r"|sku|ref|wbs|key|python|phone)[\W_\d]*$"
)
_BIRTH_NAME = re.compile(r"(?i)birth|born|dob|bday|geb|naiss|nasc|nacim")


def looks_like_data(cell: str) -> bool:
    """Whether it is a number or a date. A year does not count, since it may name a column."""
    if re.fullmatch(r"(19|20)\d\d", cell):
        return False
    is_date = re.fullmatch(f"{ISO_DATE}|{OTHER_DATE}", cell, re.IGNORECASE)
    return any((numeral(cell, "."), numeral(cell, ","), is_date))


def choose_columns(
    db: Database, names: Names, source: Source, queries: str
) -> tuple[dict[str, Column], list[str]]:
    """For the columns of `temp.cells` that the source leaves open. Also returns notes."""
    stated = source.columns or {}
    shapes = {key: first_release.shapes_of(db, key) for key in names}
    readings = first_release.readings(db, shapes, source)
    # In a comma-separated file with no sign of decimal commas, 1.234 has a decimal point.
    points = source.delimiter == "," and all(each[0].decimal != "," for each in readings.values())
    columns, notes = {}, []
    for key, name in names.items():
        samples, doubts = list(shapes[key]), list[str]()
        if column := stated.get(name):
            if _lacks_spelling(column, readings[key][0]):
                spelling = _one_reading(db, key, name, samples, readings[key], points)
                column = spelling.model_copy(update={"type": column.type})
        elif (column := _one_reading(db, key, name, samples, readings[key], points)) == _TEXT:
            doubts += _doubts(db, key, shapes[key])
        elif column.decimal and re.search(rf"[+eE]|\{column.decimal}", "".join(samples)):
            column, doubts = _number_or_code(db, key, name, column, queries)
        if "%y" in (column.dates or "") and not column.first_year:
            column, doubts = _with_century(db, key, name, column, source.first_year)
        columns[name] = column
        notes += [f"column {name} {doubt}" for doubt in doubts]
    # A stated column that the file lacks is kept, for the loader to refuse.
    return columns | {name: stated[name] for name in stated.keys() - columns}, notes


def _lacks_spelling(stated: Column, guessed: Column) -> bool:
    """Whether a type was stated without the decimal mark or the date format that it needs."""
    if stated.decimal or stated.dates:
        return False
    is_date = stated.type.startswith(("DATE", "TIME"))
    return bool(
        guessed.dates if is_date else guessed.decimal and re.search("INT|DOUBLE|DEC", stated.type)
    )


def _one_reading(
    db: Database, key: str, name: str, samples: list[str], readings: list[Column], points: bool
) -> Column:
    chosen, *others = readings
    doubtful = [cell for cell in samples if re.search("[.,]", cell)]
    if others and chosen.decimal and doubtful and not (points and "," not in "".join(doubtful)):
        raise InputError(
            f"in column {name}, {doubtful[0]} may have decimals or thousands; give the decimal "
            'mark, as in {file: ..., decimal: "."}'
        )
    for other in others if chosen.dates else ():
        if _first_cell(db, key, f"{converted(key, chosen)} <> {converted(key, other)}"):
            formats = " or ".join(each.dates or "" for each in readings)
            raise InputError(
                f"in column {name}, dates such as {samples[0]} may be {formats}; say which, as in "
                f'{{file: ..., dates: "{readings[-1].dates}"}}'
            )
    return chosen


def _number_or_code(
    db: Database, key: str, name: str, column: Column, queries: str
) -> tuple[Column, list[str]]:
    """As numbers, the versions 10.1 and 10.10 would be one. So would the prices 5.5 and 5.50."""
    merged = db.rows(f"""
        SELECT min(cell), max(cell) FROM (SELECT DISTINCT {key} AS cell FROM temp.cells)
        GROUP BY {converted("cell", column)} HAVING min({converted("cell", column)}) <> 0
            AND count(DISTINCT regexp_replace(cell, '[^+0-9]', '', 'g')) > 1 ORDER BY 1 LIMIT 1
    """)
    word = rf"(?<!\w){re.escape(name)}(?!\w)"
    is_summed = re.search(rf"(?i)\b(sum|avg|median|total)\s*\([^()]*{word}", queries)
    as_text, as_number = (f"columns: {{{name}: {kind}}}" for kind in ("text", f'"{column.type}"'))
    if _CODE_NAME.search(re.sub("(?<=[a-z])(?=[A-Z])", " ", name)) and not is_summed:
        cell = _first_cell(
            db, key, f"regexp_matches({key}, '[1-9]0+$') AND contains({key}, '{column.decimal}')"
        )
        if cell := merged[0][1] if merged else cell:
            return _TEXT, [f"is text, so that {cell} stays as written; if not, add {as_number}"]
    if not merged:
        return column, []
    both = " and ".join(merged[0])
    if is_summed or (queries and not re.search(word, queries, re.IGNORECASE)):
        return column, [f"holds {both}, read as one number; if they are codes, add {as_text}"]
    raise InputError(
        f"in column {name}, {both} may be one number or two codes; write "
        f"{{file: ..., {as_text}}} or {{file: ..., {as_number}}}"
    )


def _with_century(
    db: Database, key: str, name: str, column: Column, stated: int | None
) -> tuple[Column, list[str]]:
    if stated:
        return column.model_copy(update={"first_year": stated}), []
    listing = f"SELECT DISTINCT year({converted(key, column)}) FROM temp.cells"
    years = [year for (year,) in db.rows(listing) if year is not None] or [0]

    def ends(first: int) -> tuple[int, int]:
        offsets = [(year - first) % 100 for year in years]
        return first + min(offsets), first + max(offsets)

    # They reach far into the future only if that brings them much closer together.
    now, is_birth = date.today().year, _BIRTH_NAME.search(name)
    (first, last), (soon, late) = ends(now - (99 if is_birth else 89)), ends(now - 49)
    if 2 * (late - soon) < last - first and not is_birth:
        first, last = soon, late
    shown = f"{first} to {last}" if last > first else first
    note = f"has two-digit years, read as {shown}; if that is wrong, add `first_year`, such as 1900"
    return column.model_copy(update={"first_year": first}), [note]


def choose_sqlite_columns(
    db: Database, sqlite: sqlite3.Connection, table: str, stated: dict[str, Column]
) -> tuple[dict[str, Column], list[str]]:
    """SQLite lets a column hold anything, whatever it declares."""
    columns, notes = first_release.sqlite_columns(sqlite, table), []
    for name, stored in first_release.storage_classes(sqlite, table).items():
        if name in stated or len(stored) < 2 or columns[name] != _TEXT:
            continue
        own = identifier(name)
        texts = f"SELECT {own} FROM {identifier(table)} WHERE typeof({own}) = 'text'"
        if "blob" in stored or any(
            t.lower() not in ("", *MISSING) for (t,) in sqlite.execute(texts)
        ):
            notes.append(
                f"column {name} mixes {' and '.join(sorted(stored))}, so DuckDB reads text"
            )
        else:  # An import from CSV leaves '' where a cell was empty.
            columns[name] = Column(type="DOUBLE" if "real" in stored else "BIGINT")
    if dated := {name for name in columns if columns[name].type in ("DATE", "TIMESTAMP")}:
        for key, name in read_sqlite(db, sqlite, table).items():
            misfit = f"NOT {is_missing(key)} AND {converted(key, columns[name])} IS NULL"
            unusual = f"NOT {is_missing(key)} AND NOT regexp_matches({key}, '^\\d{{4}}')"
            if name in dated - stated.keys() and (
                cell := _first_cell(db, key, f"{misfit} OR {unusual}")
            ):
                columns[name] = _TEXT
                notes.append(f"column {name} is text, as it holds {cell!r}")
    return columns | stated, notes


def _first_cell(db: Database, key: str, condition: str) -> str | None:
    found = db.rows(f"SELECT {key} FROM temp.cells WHERE {condition} LIMIT 1")
    return found[0][0] if found else None


def _doubts(db: Database, key: str, shapes: dict[str, int]) -> Iterator[str]:
    """What a column that stays text may have been meant as."""
    if _first_cell(db, key, f"{key} IN ('NULL', '\\N')"):
        yield "spells out NULL, which among words stays text"
    data = sum(count for cell, count in shapes.items() if looks_like_data(cell.rstrip("% ")))
    if shapes and 2 * data >= sum(shapes.values()):
        odd = [cell for cell in shapes if not looks_like_data(cell)] or list(shapes)
        yield f"is text, as it holds {repr(odd[:3])[1:-1]}"
    label = f"(.* )?({TOTAL}):?|(({TOTAL})(:| for| of| -)|sub-?total) .*|world"
    if totals := [cell for cell in shapes if re.fullmatch(label, cell, re.IGNORECASE)]:
        yield f"holds {totals[0]!r}, and that row is counted like any other"
