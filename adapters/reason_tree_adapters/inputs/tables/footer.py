"""Totals and notes below a spreadsheet's rows. Read as data, they would be counted too."""

import re
from itertools import takewhile
from math import isclose

from reason_tree.contract import InputError
from reason_tree_adapters.inputs.tables.columns import TOTAL, looks_like_data
from reason_tree_verifiers.shared.duckdb_session import identifier
from reason_tree_verifiers.shared.duckdb_session.cells import MISSING
from reason_tree_verifiers.shared.duckdb_session.database import Database, is_number

FOOT_ROWS = 10

_SUM = rf"({TOTAL}|sum|summe|gesamt):?"
_HINT = rf"\b({TOTAL}|sum|all|overall)\b"
_ROW_NUMBERS = (3, 2)
"""A column of row numbers 1, 2, 3 ends in the sum of the rows above, but is no total."""

_Row = tuple[str | None, ...]


def ask_about_footer(db: Database, table: str) -> list[str]:
    """Raises where the last rows are likely no data, and returns a note where they may not be.

    `table` has the rows of `temp.cells`, in the same order, with their types.
    """
    rows = db.rows(f"FROM temp.cells ORDER BY rowid DESC LIMIT {FOOT_ROWS}")
    labelled = list(takewhile(lambda row: _is_total(row) or _is_remark(row), rows))
    footer, what = len(labelled), "a total or a note"
    terms, in_all = _adding_up(db, table, footer)
    if terms and footer + 1 < FOOT_ROWS and not any(map(_is_total, labelled)):
        pairs = list(zip(rows[footer], rows[footer + 1], strict=True))
        gap = any(above and not cell for cell, above in pairs)
        label = any(_is_label(cell, above or "") for cell, above in pairs if cell)
        # Small tables often add up by chance, as 10, 20 and 30 do.
        if label or (terms > 2 and (gap or in_all)):
            footer, what = footer + 1, "a total, since a row is the sum of those above"
        elif terms > 1 and in_all and not footer:
            return ["its last row is the sum of the others; if it is a total, add footer: 1"]
    if footer:
        raise InputError(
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


def _adding_up(db: Database, table: str, footer: int) -> tuple[int, bool]:
    """Of how many terms a number in the last row is the sum, and whether each of them is a sum."""
    numbers = [identifier(name) for name, kind in db.columns(table).items() if is_number(kind)]
    if not numbers or (last := db.count(table) - footer - 1) < 1:
        return 0, False
    rows = f"SELECT {', '.join(numbers)} FROM {table}"
    [owns] = db.rows(f"{rows} LIMIT 1 OFFSET {last}")
    tally = "[sum(COLUMNS(*)::DOUBLE), count(nullif(COLUMNS(*), 0))]"
    [sums] = db.rows(f"SELECT {tally} FROM ({rows} LIMIT {last})")
    terms = [
        int(n) if isclose(own, above or 0, rel_tol=1e-4) and (own, n) != _ROW_NUMBERS else 0
        for own, (above, n) in zip(owns, sums, strict=True)
        if own
    ]
    return max(terms, default=0), all(terms)
