"""INPUT as one hand or a file of them, and a benchmark's table as cases."""

import csv
import os
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from reason_tree.contract import Case, InputError, read_problem, validate
from reason_tree_adapters.arithmetic.files import open_lines, read_file
from reason_tree_adapters.arithmetic.hands import Options, WrittenHand, doubts, read_hand, words
from reason_tree_verifiers.arithmetic.problem import Hand

Row = TypeVar("Row", Hand, Hand | InputError)


class _CaseFacts(Options):
    rank: int
    solvable: bool = True


def read_hands(source: str | None, options: Options) -> Hand | Iterator[Hand | InputError]:
    if source is None:
        raise InputError('give the numbers, such as "3 3 8 8", or a file with one hand a line')
    if source.startswith("{") or source.lower().endswith((".json", ".yaml", ".yml")):
        return read_problem(Hand, source, **options.model_dump(exclude_unset=True))
    if source == "-" or os.path.exists(source) or re.search(r"\.[a-zA-Z]|^\.*/", source):
        return (_with_rules(row, options) for row in read_file(source, options))
    hand = read_hand(source, options.target, "INPUT").doubting(*doubts([source], options.target))
    return _with_rules(hand, options)


def read_answered(source: str | None, options: Options) -> Iterator[tuple[Hand, Any] | InputError]:
    """Each row of a table, with its column `answer`, `expression` or `solution`."""
    found = read_hands(source, options)
    for row in [found] if isinstance(found, Hand) else found:
        if isinstance(row, InputError):
            yield row
        else:
            yield row.with_answer() if isinstance(row, WrittenHand) else (row, None)


def _with_rules(row: Row, options: Options) -> Row:
    rules = {name: True for name in ("subset", "negation") if getattr(options, name)}
    return row.model_copy(update=rules) if rules and isinstance(row, Hand) else row


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    with open_lines(str(path)) as (_, numbered):
        yield from numbered


def cases(path: Path) -> Iterator[Case[Hand]]:
    """A table with the column `Puzzles`, and optionally `Rank`, `Target` and `Solvable`."""
    lines = _lines(path)
    top, names = next((each for each in lines if "puzzles" in words(each[1].casefold())), (0, ""))
    if not names:
        raise InputError(f"{path}: no line names the column Puzzles; add a header")
    table = chain([names], (line for _, line in lines))
    rows = csv.reader(table, delimiter=max(",;\t", key=names.count))
    header = [name.strip().casefold() for name in next(rows)]
    for number, cells in enumerate((row for row in rows if "".join(row).strip()), 1):
        row = dict(zip(header, (cell.strip() for cell in cells), strict=False))
        where = f"{path}, line {top - 1 + rows.line_num}"
        stated = {name: row.get(name) for name in header if name in _CaseFacts.model_fields}
        facts = validate(_CaseFacts, {"rank": number} | stated, where=where)
        hand = read_hand(row.get("puzzles", ""), facts.target, where)
        yield Case(
            Hand(
                id=str(facts.rank),
                numbers=hand.numbers,
                target=hand.target,
                subset=facts.subset,
                negation=facts.negation,
            ),
            facts.solvable,
            {"rank": facts.rank, "target": facts.target, "size": len(hand.numbers)},
        )
