"""Evaluate an expression, or try every expression to show that none makes the target."""

from collections import Counter
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache
from itertools import combinations
from typing import Any

from reason_tree.contract import Rejected, Verdict, Verifier
from reason_tree_verifiers.arithmetic import claims
from reason_tree_verifiers.arithmetic.certificate import Answer, Certificate, Evaluation
from reason_tree_verifiers.arithmetic.problem import Hand


def verify(hand: Hand, answer: Any, certificate: Any) -> Verdict:
    Certificate.model_validate(certificate)
    if answer is None:
        if any(_can_make(group, goal) for group in _groups(hand) for goal in hand.goals):
            return Rejected(f"{claims.spaced(hand.numbers)} can make {hand.target}", "solvable")
        return claims.no_solution(hand)
    expression = Answer.model_validate(answer).expression
    try:
        found = Evaluation(expression)
    except ValueError as error:
        return Rejected(f"the expression cannot be read: {error}", "unreadable_expression")
    if fault := _fault(hand, found):
        return claims.refuted(hand, expression, fault)
    # Whether a lone minus sign is allowed is a house rule, so it is neither right nor wrong.
    if not hand.negation and (found.negates or not _may_use(hand, found.numbers, hand.numbers)):
        why = "it changes a sign, which only --negation allows; write it as a subtraction"
        return Rejected(why, "changes_sign")
    return claims.solved(hand, expression)


def _fault(hand: Hand, found: Evaluation) -> str | None:
    if not _may_use(hand, map(abs, found.numbers), map(abs, hand.numbers)):
        return f"it uses {claims.spaced(found.numbers)}"
    if found.divides_by_zero:
        return "it divides by zero"
    if found.value != hand.target:
        return f"it equals {found.value}"
    if found.stated not in (None, found.value):
        return f"it says that {found.value} equals {found.stated}"
    return None


def _may_use(hand: Hand, used: Iterable[Fraction], held: Iterable[int]) -> bool:
    left: list[Fraction | int] = list(held)
    for number in used:
        if number not in left:
            return False
        left.remove(number)
    return hand.subset or not left


def _groups(hand: Hand) -> Iterator[tuple[int, ...]]:
    """Each choice of numbers that an expression may use."""
    for size in range(1 if hand.subset else len(hand.numbers), len(hand.numbers) + 1):
        yield from set(combinations(sorted(hand.numbers), size))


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


verifier = Verifier("arithmetic", Hand, verify, shares=[])
