"""INPUT as one hand or a file of them, and a benchmark's table as cases."""

import csv
import os
import re
from collections.abc import Iterator
from pathlib import Path

from reason_tree.contract import Case, InputError, read_problem, validate
from reason_tree_adapters.arithmetic.files import open_lines, read_file
from reason_tree_adapters.arithmetic.hands import Options, doubts, read_hand, words
from reason_tree_verifiers.arithmetic.problem import Hand


class _CaseFacts(Options):
    rank: int
    solvable: bool = True


def read_hands(source: str | None, options: Options) -> Hand | Iterator[Hand | InputError]:
    if source is None:
        raise InputError('give the numbers, such as "3 3 8 8", or a file with one hand a line')
    if source.startswith("{") or source.lower().endswith((".json", ".yaml", ".yml")):
        return read_problem(Hand, source, **options.model_dump(exclude_unset=True))
    if source == "-" or os.path.exists(source) or re.search(r"\.[a-zA-Z]|^\.*/", source):
        return read_file(source, options)
    return read_hand(source, options.target, "INPUT").doubting(*doubts([source], options.target))


def cases(path: Path) -> Iterator[Case[Hand]]:
    """A table with the column `Puzzles`, and optionally `Rank`, `Target` and `Solvable`."""
    with open_lines(str(path)) as (_, numbered):
        lines = [line for _, line in numbered]
    top = next((n for n, line in enumerate(lines) if "puzzles" in words(line.casefold())), None)
    if top is None:
        raise InputError(f"{path}: no line names the column Puzzles; add a header")
    rows = csv.reader(lines[top:], delimiter=max(",;\t", key=lines[top].count))
    header = [name.strip().casefold() for name in next(rows)]
    for number, cells in enumerate((row for row in rows if "".join(row).strip()), 1):
        row = dict(zip(header, (cell.strip() for cell in cells), strict=False))
        where = f"{path}, line {top + rows.line_num}"
        stated = {name: row.get(name) for name in header if name in _CaseFacts.model_fields}
        facts = validate(_CaseFacts, {"rank": number} | stated, where=where)
        hand = read_hand(row.get("puzzles", ""), facts.target, where)
        yield Case(
            Hand(id=str(facts.rank), numbers=hand.numbers, target=hand.target),
            facts.solvable,
            {"rank": facts.rank, "target": facts.target, "size": len(hand.numbers)},
        )
