"""The Game of 24 and its kin: use each number once, with + - * /, to make the target."""

from collections import Counter
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache
from itertools import combinations
from typing import Annotated, Any

from pydantic import Field, StrictStr

from reason_tree.contract import (
    NoSolution,
    Problem,
    Record,
    Refuted,
    Rejected,
    Solved,
    Verdict,
    Verifier,
)
from reason_tree_verifiers.arithmetic.expression import ExpressionError, Reading, read

Number = Annotated[int, Field(ge=-(10**12), le=10**12)]


class Hand(Problem):
    numbers: tuple[Number, ...] = Field(min_length=1, max_length=6)
    target: Number = 24


class Answer(Record):
    expression: StrictStr


def verify(hand: Hand, answer: Any, certificate: Any) -> Verdict:
    if certificate != {}:
        return Rejected("arithmetic takes an empty certificate: the verifier works it out itself")
    numbers = _spaced(hand.numbers)
    if answer is None:
        if _can_make(hand.numbers, hand.target):
            return Rejected(f"{numbers} can make {hand.target}")
        return NoSolution(
            f"No expression over + - * / that uses each of {numbers} once equals {hand.target}."
        )
    expression = Answer.model_validate(answer).expression
    try:
        reading = read(expression)
    except ExpressionError as error:
        return Rejected(f"the expression cannot be read: {error}")
    if fault := _fault(hand, reading):
        return Refuted(f"{expression} does not make {hand.target} from {numbers}: {fault}.")
    # Whether a lone minus sign is allowed is a house rule, so it is neither right nor wrong.
    if reading.negates or Counter(reading.numbers) != Counter(map(Fraction, hand.numbers)):
        return Rejected("it changes a sign, which is not one of + - * /; write it as a subtraction")
    return Solved(
        f"{expression} uses each of {numbers} once, and equals exactly {hand.target}.",
        text=f"{expression} = {hand.target}" if reading.stated is None else expression,
    )


def _fault(hand: Hand, reading: Reading) -> str | None:
    if Counter(map(abs, reading.numbers)) != Counter(Fraction(abs(n)) for n in hand.numbers):
        return f"it uses {_spaced(reading.numbers)}"
    if reading.value is None:
        return "it divides by zero"
    if reading.value != hand.target:
        return f"it equals {reading.value}"
    if reading.stated not in (None, reading.value):
        return f"it says that {reading.value} equals {reading.stated}"
    return None


def _can_make(numbers: Iterable[int], target: int) -> bool:
    """Every expression splits its numbers in two at its last operation. Try every split."""

    @cache
    def values(group: tuple[int, ...]) -> frozenset[Fraction]:
        if len(group) == 1:
            return frozenset([Fraction(group[0])])
        return frozenset(
            value
            for few, rest in _splits(group)
            for a in values(few)
            for b in values(rest)
            for value in _combine(a, b)
        )

    hand, goal = tuple(sorted(numbers)), Fraction(target)
    if len(hand) == 1:
        return hand[0] == goal
    # The last operation is undone rather than tried, which spares the largest set of values.
    # Zero times anything cannot be undone, but then one lone number times zero works as well.
    return any(
        goal in _combine(a, b)
        for few, rest in _splits(hand)
        for a in values(few)
        for b in values(rest) & _combine(a, goal)
    )


def _splits(group: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], tuple[int, ...]]]:
    for size in range(1, len(group) // 2 + 1):
        for few in set(combinations(group, size)):
            yield few, tuple(sorted((Counter(group) - Counter(few)).elements()))


def _combine(a: Fraction, b: Fraction) -> set[Fraction]:
    return {a + b, a - b, b - a, a * b} | {x / y for x, y in ((a, b), (b, a)) if y}


def _spaced(numbers: Iterable[Fraction | int]) -> str:
    return " ".join(map(str, numbers))


verifier = Verifier("arithmetic", Hand, verify)
