"""`--csv`: one row a problem, for a spreadsheet."""

import csv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from reason_tree.contract import InputError, Result
from reason_tree.storage import writing
from reason_tree.view.text import answer_of, name_of

COLUMNS = ("row", "problem", "outcome", "label", "answer", "claim", "reason", "nodes", "seconds")


@contextmanager
def summary(path: Path) -> Iterator[Callable[[Result | InputError], None]]:
    # With the byte-order mark, Excel reads UTF-8 as such.
    with writing(path), path.open("w", encoding="utf-8-sig", newline="") as file:
        writer, numbers = csv.DictWriter(file, COLUMNS), count(1)
        writer.writeheader()
        yield lambda row: writer.writerow({"row": next(numbers)} | _cells(row))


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
    }


def _inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
