"""Totals and notes below a spreadsheet's rows. Read as data, they would be counted too."""

import re
from itertools import takewhile
from math import isclose

from duckdb import DuckDBPyConnection

from reason_tree_verifiers.sql.engine import BadInput
from reason_tree_verifiers.sql.engine.cells import MISSING, TOTAL, looks_like_data

FOOT_ROWS = 10

_SUM = rf"({TOTAL}|sum|summe|gesamt):?"
_HINT = rf"\b({TOTAL}|sum|all|overall)\b"
_ROW_NUMBERS = (3, 2)
"""That 3 is the sum of the two numbers above it says nothing."""

_Row = tuple[str | None, ...]


def drop_footer(db: DuckDBPyConnection, rows: int) -> None:
    last = f"SELECT rowid FROM temp.cells ORDER BY rowid DESC LIMIT {min(rows, 2**62)}"
    db.execute(f"DELETE FROM temp.cells WHERE rowid IN ({last})")


def ask_about_footer(db: DuckDBPyConnection, numbers: list[str]) -> list[str]:
    """Raises where the last rows are likely no data, and returns a note where they may not be.

    `numbers` has an expression for each column of numbers in `temp.cells`.
    """
    rows = db.execute(f"FROM temp.cells ORDER BY rowid DESC LIMIT {FOOT_ROWS}").fetchall()
    labelled = list(takewhile(lambda row: _is_total(row) or _is_remark(row), rows))
    footer, what = len(labelled), "a total or a note"
    terms, in_all = _adding_up(db, numbers, footer)
    if terms and rows[footer + 1 :] and not any(map(_is_total, labelled)):
        pairs = list(zip(rows[footer], rows[footer + 1], strict=True))
        gap = any(above and not cell for cell, above in pairs)
        label = any(_is_label(cell, above or "") for cell, above in pairs if cell)
        # Small tables often add up by chance, as 10, 20 and 30 do.
        if label or (terms > 2 and (gap or in_all)):
            footer, what = footer + 1, "a total, since a row is the sum of those above"
        elif terms > 1 and in_all and not footer:
            return ["its last row is the sum of the others; if it is a total, add footer: 1"]
    if footer:
        raise BadInput(
            f"it ends in what looks like {what}; write {{file: ..., footer: {footer}}} to drop "
            "that, or footer: 0 to keep it"
        )
    return []


def _is_total(row: _Row) -> bool:
    return any(re.fullmatch(_SUM, cell, re.IGNORECASE) for cell in row if cell)


def _is_remark(row: _Row) -> bool:
    """An average, or a few words with nothing beside them."""
    first, *rest = (cell or "" for cell in row)
    if any(rest):
        return first.lower().rstrip(":") in ("average", "mean")
    return bool(rest and re.search(r": | .+ ", first)) and not looks_like_data(first)


def _is_label(cell: str, above: str) -> bool:
    word = cell.lower() not in MISSING and not looks_like_data(cell)
    return (word and looks_like_data(above)) or bool(re.search(_HINT, cell, re.IGNORECASE))


def _adding_up(db: DuckDBPyConnection, numbers: list[str], footer: int) -> tuple[int, bool]:
    """Of how many terms a number in the last row is the sum, and whether each of them is a sum."""
    if not numbers:
        return 0, False
    last = f"(SELECT max(rowid) FROM temp.cells) - {footer}"
    sums = ", ".join(
        f"[sum({n}::DOUBLE) FILTER (rowid = {last}), sum({n}::DOUBLE) FILTER (rowid < {last}), "
        f"count(nullif({n}, 0)) FILTER (rowid < {last})]"
        for n in numbers
    )
    [found] = db.execute(f"SELECT {sums} FROM temp.cells").fetchall()
    terms = [
        int(n) if isclose(own, above or 0, rel_tol=1e-4) and (own, n) != _ROW_NUMBERS else 0
        for own, above, n in found
        if own
    ]
    return max(terms, default=0), all(terms)
