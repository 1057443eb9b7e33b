"""Combine two numbers at a time until one is left."""

import re
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from math import gcd
from typing import NamedTuple

from reason_tree.contract import Check, GeneralExtras, ProposalExtras, Status, Stop
from reason_tree_adapters.arithmetic.expressions import tidy
from reason_tree_verifiers.arithmetic.problem import Hand

Ratio = tuple[int, int]
"""Numerator and positive denominator in lowest terms: exact, and far quicker than `Fraction`."""
Numbers = tuple[Ratio, ...]

_NUMBER = r"\(?(-?\d{1,30}(?:/0*[1-9]\d{0,30})?)\)?"
_STEP = re.compile(rf"{_NUMBER}\s*([-+*/])\s*{_NUMBER}\s*(?:=|$)")


class Step(NamedTuple):
    left: Ratio
    operator: str
    right: Ratio

    @property
    def value(self) -> Ratio:
        (a, b), operator, (c, d) = self
        if operator == "*":
            top, bottom = a * c, b * d
        elif operator == "/":
            top, bottom = (a * d, b * c) if c > 0 else (-a * d, -b * c)
        else:
            top, bottom = a * d + (c if operator == "+" else -c) * b, b * d
        common = gcd(top, bottom)
        return top // common, bottom // common


class Arithmetic(GeneralExtras[Numbers, Step], ProposalExtras[Numbers, Step]):
    def __init__(self, target: int, subset: bool = False, negation: bool = False) -> None:
        self.target, self.subset = target, subset
        self._goals = {(target, 1), (-target if negation else target, 1)}
        self._open, self._missed = Check(), Check(Status.FAIL, note=f"not {target}")

    def state(self, hand: Hand) -> Numbers:
        return tuple(sorted((number, 1) for number in hand.numbers))

    def actions(self, numbers: Numbers) -> Iterator[Step]:
        pairs = ((a, b) for index, b in enumerate(numbers) for a in numbers[:index])
        for a, b in dict.fromkeys(pairs):
            yield Step(b, "+", a)
            yield Step(b, "*", a)
            for left, right in dict.fromkeys([(b, a), (a, b)]):
                yield Step(left, "-", right)
                if right[0]:
                    yield Step(left, "/", right)

    def transition(self, numbers: Numbers, step: Step) -> Numbers:
        after = [*numbers, step.value]
        after.remove(step.left)
        after.remove(step.right)
        after.sort()
        return tuple(after)

    def check(self, numbers: Numbers) -> Check:
        if len(numbers) > 1 and (not self.subset or self._goals.isdisjoint(numbers)):
            return self._open
        return self._missed if self._goals.isdisjoint(numbers) else Check(Status.PASS)

    def stop(self, numbers: Numbers, check: Check) -> Stop:
        return Stop.usual(check)

    def key(self, numbers: Numbers) -> Numbers:
        return numbers

    def describe(self, numbers: Numbers, step: Step) -> str:
        left, right = (operand(number) for number in (step.left, step.right))
        return f"{left} {step.operator} {right} = {Fraction(*step.value)}"

    def snapshot(self, numbers: Numbers) -> list[str]:
        return [str(Fraction(*number)) for number in numbers]

    def prompt(self, numbers: Numbers) -> str:
        return (
            f"Make {self.target} from these numbers, using each {'at most ' * self.subset}once: "
            f"{' '.join(map(operand, numbers))}\n"
            "Suggest next steps. A step joins two of the numbers with + - * or /, as `a + b`."
        )

    def parse(self, numbers: Numbers, text: str) -> Step | None:
        """Whatever the text says that the step equals is ignored: `transition` works that out."""
        match = None
        with suppress(ValueError):
            match = _STEP.match(tidy(text))
        if not match:
            return None
        left, right = (Fraction(number).as_integer_ratio() for number in (match[1], match[3]))
        if match[2] in "+*":
            left, right = max(left, right), min(left, right)
        step = Step(left, match[2], right)
        return step if step in self.actions(numbers) else None


def operand(number: Ratio) -> str:
    return str(number[0]) if number[0] >= 0 and number[1] == 1 else f"({Fraction(*number)})"


def expression(hand: Hand, steps: list[Step]) -> str:
    """The steps as one expression, with only the brackets that it needs."""
    terms = [((number, 1), operand((number, 1)), "") for number in hand.numbers]

    def take(value: Ratio, bracketed: str) -> str:
        _, text, last = terms.pop([term[0] for term in terms].index(value))
        return f"({text})" if last and last in bracketed else text

    for step in steps:
        left = take(step.left, "+-" if step.operator in "*/" else "")
        right = take(step.right, {"+": "", "/": "+-*/"}.get(step.operator, "+-"))
        terms.append((step.value, f"{left} {step.operator} {right}", step.operator))
    if any(term[0] == (hand.target, 1) for term in terms):
        return take((hand.target, 1), "")
    return f"-({take((-hand.target, 1), '')})"
