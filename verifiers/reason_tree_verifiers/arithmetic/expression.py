"""Arithmetic as people and models write it, read into exact fractions."""

import re
from dataclasses import dataclass, field
from fractions import Fraction

MAX_LENGTH = 400
MAX_NESTING = 40

_LABEL = re.compile(r"^(final\s+)?(answer|solution)\s*(is\b)?[\s:*]*", re.IGNORECASE)
_DRESS = re.compile(r"\\left|\\right|\\[,; !]|[$`]|\*\*(?= ?=)|(?<==) ?\*\*")
_WRAPPED = re.compile(
    r"(^|=) ?(?:\\[(\[]((?:(?!\\[()\[\]]).)*)\\[)\]]|\\boxed ?\{([^{}]*)\})[ .]*(?==|$)"
)
"""LaTeX around a whole side. Anywhere else it groups, and cannot just be dropped."""
_SPELLINGS = {
    r"\\times|\\cdot|[×xX·⋅∗✕✖]": "*",
    r"\\div|[÷:∕⁄]": "/",
    "[−–—]": "-",
    r"\\?[(\[{]": "(",
    r"\\?[)\]}]": ")",
}
_TWO_WAYS = {
    r"[\d)]\s*(÷|:|\\div)\s*\d+[/∕⁄]\d|/\s*\d+⁄\d": "a ÷ b/c",
    r"\d\s*\\[dt]?frac": "a number before a fraction",
}
_FRACTION = re.compile(r"\\[dt]?frac\s*\{([^{}]*)\}\s*\{([^{}]*)\}")
_TOKEN = re.compile(r"\d+(?:\.\d+)?|\*\*|//|\S")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:/0*[1-9]\d*)?")


class ExpressionError(ValueError):
    """The text is not an expression over + - * / and brackets."""


@dataclass
class Reading:
    value: Fraction | None = None
    """`None` where it divides by zero."""
    numbers: list[Fraction] = field(default_factory=list)
    """Each with its sign: `-3` is a number, since negating is not one of the four operations."""
    negates: bool = False
    """Whether a minus sign stands alone before a bracket."""
    stated: Fraction | None = None
    """The value on the other side of an equals sign."""


def tidy(text: str) -> str:
    """The same expression in ASCII, without the dress that it came in."""
    if len(text) > MAX_LENGTH:
        raise ExpressionError(f"it is longer than the limit of {MAX_LENGTH} characters")
    text = " ".join(_DRESS.sub(" ", _LABEL.sub("", text.strip("* \r\n"))).split())
    while _FRACTION.search(text):
        text = _FRACTION.sub(r"((\1)/(\2))", text)
    while _WRAPPED.search(text):
        text = _WRAPPED.sub(r"\1 \2\3 ", text).strip()
    for spellings, plain in _SPELLINGS.items():
        text = re.sub(spellings, plain, text)
    return " ".join(text.split()).removesuffix(".").strip()


def bare(text: str, target: int) -> str:
    """A tidy expression without its `= 24`, which adds nothing to the question."""
    return re.sub(rf"^{target} ?= ?| ?= ?{target}$", "", text, count=1)


def read(text: str) -> Reading:
    reading = Reading()
    sides = [side.strip() for side in tidy(text).split("=")]
    for pattern, form in _TWO_WAYS.items():
        if re.search(pattern, text):
            raise ExpressionError(f"{form} can be read two ways; write each operator and bracket")
    values = [side for side in reversed(sides) if _NUMBER.fullmatch(side)]
    if len(values) > 1:  # In `24 = 48/2`, the division is the answer.
        values = [side for side in values if "/" not in side]
    if len(sides) > 1 and values:
        sides.remove(values[0])
        numerator, _, denominator = values[0].partition("/")
        reading.stated = Fraction(numerator) / int(denominator or 1)
    if len(sides) > 1:
        raise ExpressionError("it must be one expression, with at most `= NUMBER` after it")
    tokens = _TOKEN.findall(sides[0])[::-1]
    reading.value = _sum(tokens, reading, 0)
    if tokens:
        raise ExpressionError(f"{tokens[-1]!r} is unexpected")
    return reading


def _sum(tokens: list[str], reading: Reading, depth: int) -> Fraction | None:
    total = _product(tokens, reading, depth)
    while tokens and tokens[-1] in ("+", "-"):
        sign = 1 if tokens.pop() == "+" else -1
        term = _product(tokens, reading, depth)
        total = None if total is None or term is None else total + sign * term
    return total


def _product(tokens: list[str], reading: Reading, depth: int) -> Fraction | None:
    total, divided = _factor(tokens, reading, depth), False
    while tokens and tokens[-1] in ("*", "/", "("):
        if tokens[-1] == "(" and divided:
            raise ExpressionError("a/b(c) can be read two ways; write the * and its brackets")
        divided = tokens[-1] != "(" and tokens.pop() == "/"
        factor = _factor(tokens, reading, depth)
        if total is None or factor is None or (divided and not factor):
            total = None
        else:
            total = total / factor if divided else total * factor
    return total


def _factor(tokens: list[str], reading: Reading, depth: int) -> Fraction | None:
    if depth > MAX_NESTING:
        raise ExpressionError(f"it nests deeper than the limit of {MAX_NESTING}")
    if not tokens:
        raise ExpressionError("it ends where a number should come")
    token = tokens.pop()
    if token == "-" and tokens and tokens[-1][0].isdecimal():
        token += tokens.pop()
    if token == "-":
        reading.negates = True
        value = _factor(tokens, reading, depth + 1)
        return None if value is None else -value
    if token == "(":
        value = _sum(tokens, reading, depth + 1)
        if not tokens or tokens.pop() != ")":
            raise ExpressionError("a bracket is not closed")
        return value
    if not token[-1].isdecimal():
        raise ExpressionError(f"{token!r} is unexpected")
    reading.numbers.append(Fraction(token))
    return reading.numbers[-1]
