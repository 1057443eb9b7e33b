"""Which columns of a table hold the hand, its target and its id."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import chain, groupby, pairwise
from statistics import median_high
from typing import NamedTuple

from reason_tree.contract import InputError
from reason_tree_adapters.arithmetic.hands import (
    WHOLE,
    Options,
    WrittenHand,
    make_hand,
    read_numbers,
    words,
)
from reason_tree_verifiers.shared.wording import listed

_ROLES = {
    "id": r"(.* )?id|idx|index|rank|row|line|no|nr|#|n[°º]|unnamed 0"
    r"|(hand|puzzle|problem|game|row|serial|s) (no|nr|number|#)",
    "target": r"(target|goal)( number| value)?",
    "hand": r"(hand|puzzle|number|num|card|tile|input|operand)s?",
    "subset": r"subset",
    "other": r"solvable|solved.*|difficulty|level|(solution|note|comment)s?|.*\b(time|date|count)",
}
_ANSWERS = ["answer", "expression", "solution"]
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth"]


def split(line: str, delimiter: str, more: Iterable[str] = ()) -> list[str]:
    """The cells of a row; none for a blank one."""
    lines = chain([" ".join(line.split()) if delimiter == " " else line], more)
    cells = next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells] if "".join(cells).strip() else []


def find_header(lines: Sequence[str], path: str) -> tuple[int, list[str], str] | None:
    """The first line that names columns: its place, the names, and the delimiter."""
    for place, (line, following) in enumerate(pairwise([*lines, ""])):
        delimiter = max(" ,;\t|", key=lambda mark: line.count(mark) * (mark != " "))
        row, commented = split(following, delimiter), line.startswith("#")
        names = split(line, delimiter)
        if commented and len(names) != len(row):
            names = split(line[1:], delimiter)
        elif commented:
            names[0] = names[0][1:].strip() or "#"
        named = [name for name in names if name]
        roles = [role for name in named if (role := _role(name))]
        if len(named) < 2 or (any(map(_size, named)) and _role(names[0]) != "id"):
            continue
        fits = len(row) == len(names) and any(map(_size, row))
        if delimiter != " " and not commented:
            familiar = roles or (_series(names) and row[1:])
            if fits or len(roles) > 1 or (familiar and any(map(_size, row))):
                return place, names, delimiter
        elif {"id", "target"} & set(roles):  # Otherwise it is a title or a comment.
            if fits and (len(roles) == len(named) or _series(names)):
                return place, names, delimiter
            if len(roles) == len(named) and not commented:
                raise InputError(f"{path}: separate the columns {listed(named)} with commas")
    return None


class Columns(NamedTuple):
    names: list[str]
    hand: list[int]
    target: int | None
    id: int | None
    answer: int | None
    subset: int | None
    default_target: int
    warnings: list[str]

    @staticmethod
    def of(names: list[str], rows: list[list[str]], options: Options, where: str) -> "Columns":
        """Decided by the names and by some rows. Raises `InputError` where that is not enough."""
        filled = [
            [row[index] for row in rows if index < len(row) and row[index]]
            for index in range(len(names))
        ]
        # The median passes over a few bad cells, and a few whole numbers among decimals.
        sizes = [median_high(map(_size, cells or [""])) for cells in filled]
        roles = [_role(name) for name in names]
        for index, name in enumerate(names):
            if not name and filled[index]:  # pandas leaves its index unnamed; Excel merges cells.
                merged = "hand" if roles[index - 1] == "hand" else None
                roles[index] = merged if any(names[:index]) else "id"
            elif not name:
                roles[index] = "other"
        free = [index for index, role in enumerate(roles) if role in (None, "hand")]
        hand, sure = _hand_columns(names, sizes, roles, free)
        targets = [index for index, role in enumerate(roles) if role == "target"]
        if not hand or targets[1:]:
            raise InputError(f"{where}: name one column `hand`, and at most one `target`")
        unknown = [repr(names[index]) for index in free if index not in hand and sizes[index]]
        given = "target" in options.model_fields_set
        if unknown and not targets and not given:
            raise InputError(
                f"{where}: the column {unknown[0]} may be the target, or no part of a hand. "
                "Name it `target`, or give --target to leave it out"
            )
        used = listed([repr(names[index]) for index in hand])
        without = f", without {listed(unknown)}" if unknown else ""
        warnings = [] if sure and not unknown else [f"The hand is read from {used}{without}."]
        ids = [index for index, role in enumerate(roles) if role == "id"]
        target = targets[0] if targets and not given else None
        plain = [name.casefold() for name in names]
        answer = next((plain.index(name) for name in _ANSWERS if name in plain), None)
        subset = roles.index("subset") if "subset" in roles else None
        row_id = ids[0] if ids else None
        return Columns(names, hand, target, row_id, answer, subset, options.target, warnings)

    def read(self, row: list[str], where: str) -> WrittenHand:
        if any(row[len(self.names) :]):
            raise InputError(f"{where}: more cells than the header; put a hand's commas in quotes")
        cells = dict(enumerate(row))
        short = len(self.hand) > 1 and self.hand[-1] not in cells
        present = [index for index in self.hand if index in cells or not short]
        numbers = [n for i in present for n in self._numbers(cells, i, where, len(self.hand) > 1)]
        target = self.default_target
        read_from: dict[str, object] = {"hand": [self.names[index] for index in present]}
        if self.target is not None:
            [target] = self._numbers(cells, self.target, where, single=True)
            read_from["target"] = self.names[self.target]
        name = None if self.id is None else cells.get(self.id) or None
        subset = self.subset is not None and (cells.get(self.subset) or False)
        hand = make_hand(numbers, where, target=target, id=name, subset=subset).noting(**read_from)
        hand.answered(None if self.answer is None else cells.get(self.answer))
        if any(re.match(r"(?i)(grand |sub ?)?totals?\b|sum$", cell) for cell in row):
            hand.doubting("The row is labelled as a total, yet is read as a hand.")
        if len(row) < len(self.names) and any(self.names[len(row) :]):
            hand.doubting("The row has fewer cells than the header, so a number may be missing.")
        return hand.doubting(*self.warnings)

    def _numbers(self, cells: dict[int, str], index: int, where: str, single: bool) -> list[int]:
        where = f"{where}, column {self.names[index] or index + 1}"
        numbers = read_numbers(text := cells.get(index, ""), where)
        if not numbers or re.search(r"^[,;]|[,;]$", text):
            raise InputError(f"{where}: the cell is empty, or ends in a gap; fill it")
        if single and numbers[1:]:
            raise InputError(f"{where}: {text!r} is not one whole number")
        return numbers


def _hand_columns(
    names: list[str], sizes: list[int], roles: list[str | None], free: list[int]
) -> tuple[list[int], bool]:
    """The columns, and whether their names or cells leave no doubt."""
    named = [index for index in free if roles[index] == "hand"]
    series = [free[index] for index in _series([names[index] for index in free])]
    # 2,5 may be a decimal and 1,000 one number, so two numbers make no list without the name.
    lists = [index for index in free if sizes[index] > (1 if index in named else 2)]
    if lists:
        chosen = [index for index in lists if index in named] or lists
        return (chosen if len(chosen) == 1 else []), True
    if series or named:
        return series or named, True
    return [index for index in free if sizes[index]], False


def _series(names: Sequence[str]) -> list[int]:
    """The longest run of names that count up, as a, b, c or card 1, card 2 do."""

    def start(index: int) -> tuple[str, int]:
        name = names[index].casefold()
        if counted := re.fullmatch(r"(\D*)(\d{1,2})(?:st|nd|rd|th)?(\D*)", name):
            return counted[1] + counted[3], int(counted[2]) - index
        if (word := name.split(" ")[0]) in _ORDINALS:
            return "", _ORDINALS.index(word) - index
        if lettered := re.fullmatch(r"(.*[ _])?([a-z])", name):
            return lettered[1] or "", ord(lettered[2]) - index
        return name, -index

    runs = [list(run) for _, run in groupby(range(len(names)), start)]
    return max((run for run in runs if len(run) > 1), key=len, default=[])


def _role(name: str) -> str | None:
    plain = " ".join(re.findall(r"[^\W_]+|[#°]", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))
    plain = plain.casefold().replace(" °", "°")
    return next((role for role, form in _ROLES.items() if re.fullmatch(form, plain)), None)


def _size(cell: str) -> int:
    """How many whole numbers it holds; 0 if it holds anything else."""
    found = words(cell)
    return len(found) if all(map(WHOLE.fullmatch, found)) else 0
