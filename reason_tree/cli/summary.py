"""`--csv`: one row a problem, for a spreadsheet."""

import csv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import StringIO
from itertools import count
from pathlib import Path
from typing import Any

from reason_tree.batch.row_file import open_rows
from reason_tree.contract import InputError, Objective, Result
from reason_tree.trust.wording import printable
from reason_tree.view.text import answer_of, name_of

COLUMNS: tuple[str, ...] = (
    "row",
    "problem",
    "outcome",
    "label",
    "answer",
    "claim",
    "reason",
    "nodes",
    "seconds",
)
COLUMNS += ("cost", "bound", "optimal")

# With the byte-order mark, Excel reads UTF-8 as such.
_HEADER = f"{','.join(COLUMNS)}\r\n".encode("utf-8-sig")


@contextmanager
def summary(path: Path) -> Iterator[Callable[[Result | InputError], None]]:
    """Yields a function that appends one whole row to the CSV file."""
    with open_rows(path, replace=True) as rows:
        numbers = count(1)
        rows.add(_HEADER, is_result=False)
        yield lambda row: rows.add(_line(next(numbers), row), is_result=isinstance(row, Result))


def summary_of(result: Result) -> bytes:
    return _HEADER + _line(1, result)


def _line(number: int, row: Result | InputError) -> bytes:
    text = StringIO()
    csv.DictWriter(text, COLUMNS).writerow({"row": number} | _cells(row))
    return text.getvalue().encode("utf-8", "replace")


def _cells(row: Result | InputError) -> dict[str, Any]:
    if isinstance(row, InputError):
        return {"outcome": "error", "reason": _inert(row.message)}
    return {
        "problem": _inert(name_of(row)),
        "outcome": row.outcome,
        "label": row.label,
        "answer": _inert(answer_of(row)),
        "claim": _inert(row.claim or ""),
        "reason": _inert(row.reason.message if row.reason else ""),
        "nodes": row.search.nodes,
        "seconds": row.search.seconds,
    } | (_costs(row.objective) if row.objective else {})


def _costs(objective: Objective) -> dict[str, Any]:
    return {"cost": objective.value, "bound": objective.bound, "optimal": objective.optimal}


def _inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
