"""Give each column of text its type, from all of its cells. Where that is ambiguous, ask."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from reason_tree_verifiers.sql.engine import BadInput
from reason_tree_verifiers.sql.quoting import literal

MAX_SHAPES = 2000
"""A shape is a cell with each digit made a 9. A column with more of them is text."""
MAX_SCALE = 6
"""Up to this many decimals, a number is exact, so that sums of money agree to the cent."""

MISSING = ("null", "na", "n/a", "#n/a", "nan", "none", "\\n", "-")
TOTAL = "(grand |sub[- ]?)?totals?|totaal|totale"
_CURRENCY = "[$€£¥₹]"
_SPACES = " '’\xa0\u202f"
_ISO = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?(?P<zone>Z| ?[-+]\d\d(:?\d\d)?)?)?"
_DATE = (
    r"(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d?[- ][a-z]{3,9}[- ]\d{2,4}|[a-z]{3,9} \d\d?,? \d{4})"
    r"(?P<time> \d\d?:\d\d.*)?"
)
_DAY_FORMATS = [
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(f"%d{mark}{month}{mark}%Y" for mark in "- " for month in ("%b", "%B")),
    *(f"{month} %d{comma} %Y" for month in ("%b", "%B") for comma in (",", "")),
    *("%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"),
]
_TIME_FORMATS = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]


class _Number(NamedTuple):
    digits: int
    scale: int
    exponent: bool


def _number(cell: str, decimal: str) -> _Number | None:
    """Leading zeros mark a code, such as a postcode, and no number."""
    group = "[" + _SPACES + ("," if decimal == "." else ".") + "]"
    cell = re.sub(rf"^([-+−(]?){_CURRENCY}\s?|\s?{_CURRENCY}([-)]?)$", r"\1\2", cell)
    match = re.fullmatch(
        rf"[-+−]?(0|[1-9]\d*|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|(?=[.,]\d))"
        rf"(?:[{decimal}](\d+))?([eE][-+]?\d{{1,3}})?",
        re.sub(r"^\((.*)\)$|^(.*)-$", r"-\1\2", cell),
        re.ASCII,
    )
    if not match or (match[3] and not match[2] and match[3][1].isdigit()):  # 12E3 is a code too.
        return None
    return _Number(len(re.sub(r"\D", "", match[1])), len(match[2] or ""), bool(match[3]))


def looks_like_data(cell: str) -> bool:
    """A year may well name a column."""
    if re.fullmatch(r"(19|20)\d\d", cell):
        return False
    return any(
        (_number(cell, "."), _number(cell, ","), re.fullmatch(f"{_ISO}|{_DATE}", cell, re.I))
    )


def typed(
    db: DuckDBPyConnection,
    names: dict[str, str],
    delimiter: str,
    decimal: str | None,
    dates: str | None,
) -> tuple[dict[str, str], list[str]]:
    """An expression for each column of `temp.cells`, and notes for the user."""
    shapes = {key: _shapes(db, key) for key in names}
    marks = {
        key: [mark for mark in decimal or ".," if all(_number(cell, mark) for cell in cells)]
        for key, cells in shapes.items()
        if cells and len(set(re.findall(_CURRENCY, "".join(cells)))) < 2
    }
    evident = {each[0] for each in marks.values() if len(each) == 1}
    expressions, notes = {}, []
    for key, cells in shapes.items():
        value = f"if({_is_missing(key)}, NULL, {key})"
        if marks.get(key):
            mark = _decimal_mark(names[key], list(cells), marks[key], evident, delimiter)
            expressions[key] = _as_number(value, list(cells), mark)
        elif cells and all(cell.lower() in ("true", "false") for cell in cells):
            expressions[key] = f"{value}::BOOLEAN"
        elif cells and (day := _as_date(db, value, names[key], list(cells), dates)):
            expressions[key] = day
        elif db.execute(f"SELECT count({key}) FROM temp.cells").fetchall() == [(0,)]:
            expressions[key] = "NULL"  # With no type, it goes with any.
        else:
            expressions[key] = key
            if not _holds(db, f"{key} NOT IN ('NULL', '\\N')", key):
                notes.append(f"column {names[key]} spells out NULL, which among words stays text")
            notes += [f"column {names[key]} {doubt}" for doubt in _doubts(cells)]
    return expressions, notes


def _doubts(cells: dict[str, int]) -> Iterator[str]:
    """What a column that stays text may have been meant as."""
    data = sum(count for cell, count in cells.items() if looks_like_data(cell.rstrip("% ")))
    if cells and 2 * data >= sum(cells.values()):
        odd = [cell for cell in cells if not looks_like_data(cell)] or list(cells)
        yield f"is text, as it holds {repr(odd[:3])[1:-1]}"
    if totals := [cell for cell in cells if re.fullmatch(f"(.* )?({TOTAL}):?", cell, re.I)]:
        yield f"holds {totals[0]!r}, and that row is counted like any other"


def _is_missing(cell: str) -> str:
    return f"(lower({cell}) IN ({', '.join(map(literal, MISSING))}))"


def _shapes(db: DuckDBPyConnection, key: str) -> dict[str, int]:
    """The least cell of each shape, which shows any leading zero, and how many have that shape."""
    rows = db.execute(f"""
        SELECT min(cell), sum(times) FROM (
            SELECT {key} AS cell, count(*) AS times FROM temp.cells GROUP BY ALL
        ) WHERE NOT {_is_missing("cell")}
        GROUP BY translate(cell, '012345678', '999999999') ORDER BY 1 LIMIT {MAX_SHAPES + 1}
    """).fetchall()
    return dict(rows) if len(rows) <= MAX_SHAPES else {}


def _decimal_mark(
    name: str, cells: list[str], possible: list[str], evident: set[str], delimiter: str
) -> str:
    doubtful = [cell for cell in cells if re.search("[.,]", cell)]
    if len(possible) == 1 or not doubtful:
        return possible[0]
    if len(evident) == 1:
        return next(iter(evident))
    if delimiter == "," and not evident and not any("," in cell for cell in doubtful):
        return "."
    raise BadInput(
        f"in column {name}, {doubtful[0]} may have decimals or thousands; give the decimal mark, "
        'as in {file: ..., decimal: ","}'
    )


def _as_number(value: str, cells: list[str], mark: str) -> str:
    numbers = [number for cell in cells if (number := _number(cell, mark))]
    digits, scale = max(n.digits for n in numbers), max(n.scale for n in numbers)
    if any(cell.endswith("-") for cell in cells):
        value = f"regexp_replace({value}, '(.*)-$', '-\\1')"
    if re.search(rf"[^-\d{'.' if mark == '.' else ''}]", "".join(cells)):
        value = f"regexp_replace({value}, '[^-−(0-9eE{mark}]', '', 'g')"
        value = f"translate({value}, '−({mark}', '--.')"
    if scale > MAX_SCALE or any(n.exponent for n in numbers) or (scale and digits + scale > 38):
        return f"{value}::DOUBLE"
    if scale:  # Text becomes a narrow decimal much faster than a wide one.
        narrow = f"::DECIMAL(18, {scale})" * (digits + scale <= 18)
        return f"{value}{narrow}::DECIMAL(38, {scale})"
    return f"{value}::{'BIGINT' if digits <= 18 else 'HUGEINT' if digits <= 38 else 'VARCHAR'}"


def _holds(db: DuckDBPyConnection, condition: str, value: str) -> bool:
    """In each row that has the value."""
    breaking = f"SELECT 1 FROM temp.cells WHERE {value} IS NOT NULL AND NOT ({condition}) LIMIT 1"
    return not db.execute(breaking).fetchall()


def _as_date(
    db: DuckDBPyConnection, value: str, name: str, cells: list[str], stated: str | None
) -> str | None:
    timed = any(":" in cell for cell in cells)
    kind = "TIMESTAMP" if timed else "DATE"
    if all(iso := [re.fullmatch(_ISO, cell) for cell in cells]):
        kind += "TZ" * any(match and match["zone"] for match in iso)
        return (
            f"{value}::{kind}"
            if _holds(db, f"TRY_CAST({value} AS {kind}) IS NOT NULL", value)
            else None
        )
    if not stated and not all(re.fullmatch(_DATE, cell, re.IGNORECASE) for cell in cells):
        return None
    formats = [stated] if stated else _DAY_FORMATS
    if not all(re.search(r"\d{4}", cell) for cell in cells):
        if not stated:  # With a short year, 1.2.3 is more likely a version than a date.
            formats = [each for each in formats if "." not in each]
        formats = [each.replace("%Y", "%y") for each in formats]
    readings = {}
    for each in formats:
        spellings = ", ".join(
            literal(each + time) for time in _TIME_FORMATS[: None if timed else 1]
        )
        reading = f"try_strptime({value}, [{spellings}])::{kind}"
        [(first,)] = db.execute(
            f"SELECT try_strptime(?, [{spellings}])::TEXT", cells[:1]
        ).fetchall()
        if first and _holds(db, f"{reading} IS NOT NULL", value):
            readings[each] = reading
    if not readings:
        return None
    chosen, *others = readings
    for other in others:
        if not _holds(db, f"{readings[chosen]} = {readings[other]}", value):
            raise BadInput(
                f"in column {name}, dates such as {cells[0]} may be {chosen} or {other}; say "
                f'which, as in {{file: ..., dates: "{chosen}"}}'
            )
    return readings[chosen]
