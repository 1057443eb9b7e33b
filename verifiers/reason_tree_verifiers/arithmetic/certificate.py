"""The answer: an expression over + - * / and round brackets, evaluated in exact fractions."""

import re
from fractions import Fraction

from pydantic import StrictStr

from reason_tree.contract import Record

MAX_LENGTH = 400
MAX_NESTING = 40

_TOKEN = re.compile(r"\d+(?:\.\d+)?|\*\*|//|\S")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:/0*[1-9]\d*)?")


class Answer(Record):
    expression: StrictStr


class Certificate(Record):
    """Empty: the verifier works everything out itself."""


class Evaluation:
    """An expression, parsed by recursive descent. Raises `ValueError` if it is not one."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise ValueError(f"it is longer than the limit of {MAX_LENGTH} characters")
        self.numbers: list[Fraction] = []
        """Each with its sign: `-3` is a number, since negating is not one of the operations."""
        self.negates = self.divides_by_zero = False
        expression, self.stated = _sides(text)
        self._tokens = ["", *reversed(_TOKEN.findall(expression))]
        self.value = self._sum(0)
        if self._tokens[-1]:
            raise ValueError(f"{self._tokens[-1]!r} is unexpected")

    def _sum(self, depth: int) -> Fraction:
        total = self._product(depth)
        while self._tokens[-1] in ("+", "-"):
            sign = 1 if self._tokens.pop() == "+" else -1
            total += sign * self._product(depth)
        return total

    def _product(self, depth: int) -> Fraction:
        total, divided = self._factor(depth), False
        while self._tokens[-1] in ("*", "/", "("):
            if self._tokens[-1] == "(" and divided:
                raise ValueError("a/b(c) can be read two ways; write the * and its brackets")
            divided = self._tokens[-1] != "(" and self._tokens.pop() == "/"
            factor = self._factor(depth)
            self.divides_by_zero |= divided and not factor
            total = total / factor if divided and factor else total * factor
        return total

    def _factor(self, depth: int) -> Fraction:
        if depth > MAX_NESTING:
            raise ValueError(f"it nests deeper than the limit of {MAX_NESTING}")
        if not (token := self._tokens.pop()):
            raise ValueError("it ends where a number should come")
        if token == "-" and self._tokens[-1][:1].isdecimal():
            token += self._tokens.pop()
        if token == "-":
            self.negates = True
            return -self._factor(depth + 1)
        if token == "(":
            value = self._sum(depth + 1)
            if self._tokens.pop() != ")":
                raise ValueError("a bracket is not closed")
            return value
        if not token[-1].isdecimal():
            raise ValueError(f"{token!r} is unexpected")
        self.numbers.append(Fraction(token if "." in token else int(token)))
        return self.numbers[-1]


def _sides(text: str) -> tuple[str, Fraction | None]:
    """The expression, and the value stated on the other side of an equals sign."""
    sides = [side.strip() for side in text.split("=")]
    if len(sides) == 1:
        return text, None
    values = [side for side in reversed(sides) if _NUMBER.fullmatch(side)]
    if len(values) > 1:  # In `24 = 48/2`, the division is the answer.
        values = [side for side in values if "/" not in side]
    if len(sides) > 2 or not values:
        raise ValueError("it must be one expression, with at most `= NUMBER` after it")
    sides.remove(values[0])
    numerator, _, denominator = values[0].partition("/")
    return sides[0], Fraction(numerator) / int(denominator or 1)
