"""One hand as it is typed. What might be read as another hand is refused, or warned of."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, Self

from pydantic import Field, PrivateAttr

from reason_tree.contract import InputError, Record, Run, validate
from reason_tree_verifiers.arithmetic.problem import Hand, Number

WHOLE = re.compile(r"[-+]?\d{1,20}(\.0+)?")

_TILES = {*range(14), 25, 50, 75, 100}
"""The values of playing cards, and of Countdown's tiles."""
_SEPARATORS = re.compile(r"""[\s,;|"'\[\]()]+""")
_INNER_MARK = "a mark inside a number is unclear; write whole numbers, as 1000"
_UNCLEAR = {
    r"\d(\.000|['\xa0\u202f]\d{3})(?!\d)|\d[ ,]+0\d\d": _INNER_MARK,
    r"(^\s*|\()\d+\).*\d|\d.*\(\d+\)": "a number in brackets may be a label or negative; retype it",
    r'\d[" ]*[,;|][" ]*[,;|]\W*\d': "a cell between two numbers is empty; fill it or close the gap",
}


class Options(Record):
    target: Number = Field(default=24, description="The number to make.")
    subset: bool = Field(default=False, description="Let numbers go unused, as in Countdown.")
    negation: bool = Field(default=False, description="Allow a lone minus sign, as in -1 + 25.")


class WrittenHand(Hand):
    """A hand that remembers how it was read, for its result to show."""

    _read_from: dict[str, Any] = PrivateAttr(default={})
    _warnings: list[str] = PrivateAttr(default=[])
    _answer: str | None = PrivateAttr(default=None)

    def noting(self, **guesses: Any) -> Self:
        self._read_from |= guesses
        return self

    def answered(self, answer: str | None) -> Self:
        self._answer = answer
        return self

    def with_answer(self) -> tuple[Self, str | None]:
        return self, self._answer

    def doubting(self, *warnings: str) -> Self:
        self._warnings += warnings
        return self


def interpret(run: Run[Hand]) -> Hand:
    if isinstance(hand := run.problem, WrittenHand):
        for warning in hand._warnings:
            run.warn(warning)
        if hand._read_from:
            run.details["read_from"] = hand._read_from
    return hand


def warn_if_countdown(run: Run[Hand]) -> None:
    """Call where the verdict may be due to the rule that every number is used."""
    hand = run.problem
    tiles = len(hand.numbers) == 6 and _TILES.issuperset(hand.numbers)
    if tiles and 100 <= hand.target <= 999 and not hand.subset:
        run.warn("Here every number must be used. --subset lets some go unused, as in Countdown.")


def words(text: str) -> list[str]:
    return [word for word in _SEPARATORS.split(text.replace("−", "-")) if word]


def read_numbers(text: str, where: str) -> list[int]:
    found = words(text)
    for word in found:
        if not WHOLE.fullmatch(word):
            raise InputError(f'{where}: {word!r} is not a whole number; write a hand as "3 3 8 8"')
    for pattern, why in _UNCLEAR.items():
        if re.search(pattern, text):
            raise InputError(f"{where}: {why}")
    gaps = set(re.findall(r"(?<=\d)[^\d.]+?(?=[-+−]?\d)", text))
    if "," in gaps and len(gaps) > 1 and re.search(r"\d,\d{3}(?!\d)", text):
        raise InputError(f"{where}: {_INNER_MARK}")
    if len({re.sub(r"[^\S\t]", "", gap) for gap in gaps}) > 1:
        raise InputError(
            f"{where}: the numbers are not all separated alike, so one may be an id, a target, a "
            "decimal or missing. Separate them alike, or add a header such as id,hand,target"
        )
    return [int(word.partition(".")[0]) for word in found]


def make_hand(numbers: Sequence[int], where: str, **fields: Any) -> WrittenHand:
    if not 1 <= len(numbers) <= 6:
        raise InputError(f"{where}: a hand has one to six numbers, and this has {len(numbers)}")
    return validate(WrittenHand, {"numbers": numbers, **fields}, where=where)


def read_hand(text: str, target: int, where: str) -> WrittenHand:
    return make_hand(read_numbers(text, where), where, target=target)


def doubts(lines: Sequence[str], target: int) -> Iterator[str]:
    """With no header to say so, an id or a target at either end of each line joins the hand."""
    numeric = [found for found in map(words, lines) if all(map(WHOLE.fullmatch, found))]
    rows = [[int(word.partition(".")[0]) for word in row] for row in numeric if len(row) > 2]
    for index, place in ((0, "first"), (-1, "last")) if rows else ():
        column = [row[index] for row in rows]
        others = [row[1:] if index == 0 else row[:-1] for row in rows]
        steps = {after - before for before, after in pairwise(column)}
        counts = steps == {1} if len(rows) < 4 else min(steps) > 0
        largest = max(abs(number) for row in others for number in row)
        larger = sum(number > largest and abs(number) not in _TILES for number in column)
        if set(column) == {target}:
            why = "is the target"
        elif counts and (len(rows) > 2 or index == 0):
            why = "rises from line to line, as an id does"
        elif (len(rows) > 1 and 2 * larger > len(rows)) or (len(rows[0]) > 4 and larger):
            why = "is larger than the rest, as an id or a target may be"
        else:
            continue
        yield (
            f"The {place} number {why}, yet is read as part of the hand. If it is not, remove it, "
            "or name the file's columns in a header such as id,a,b,c,d,target."
        )
