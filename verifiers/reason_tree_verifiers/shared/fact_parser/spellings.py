"""The spellings that format 1 allows, rewritten in plain notation. A plain line is unchanged.

Saved results depend on these, so they must never change. New spellings belong in the adapter.
"""

import re
from fractions import Fraction
from itertools import accumulate

MAX_NUMBER_LENGTH = 100

NAME = r"\w+(?:-\w+)*"
NUMBER = r"(?:\d+/\d+|(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d{1,2})?)%?"
HOW = "write a fact such as P(a | b) = 90%, P(a) <= 0.2, P(a) in [0.1, 0.2] or independent(a, b)"

_FUNCTION = re.compile(r"\b(pr?|independent) ?\(", re.IGNORECASE)
_WHOLE = r"[1-9]\d{0,2}(?:[,_ ]\d{3})+|\d+"
_KEYWORDS = {"&": "and", "&&": "and", "∧": "and", "∩": "and", "∨": "or", "∪": "or"}  # noqa: RUF001
_KEYWORDS |= {"!": "not", "~": "not", "¬": "not", "given": "|"}
_KEYWORDS |= {word: word for word in ("and", "or", "not")}
_RELATIONS = {"==": "=", "is": "=", "≥": ">=", "at least": ">=", "≤": "<=", "at most": "<="}
_RELATION = "|".join([*_RELATIONS, "[<>]=", "[<>=]"])
_RANGES = [
    r"(?:in|∈|=) ?[\[(](.+?)(?:, |;)(.+)[\])]",
    r"(?:in|∈|=) ?[\[(]([^,]+),([^,]+)[\])]",
    r"(?:= ?)?between (.+) and (.+)",
    r"(?:in|from|=)(.+?)(?:\.{2,3}|…| to |–|(?<=[\d% ])-)(.+)",
]
_TWO_READINGS = {
    r"= ?1([.,]0*)? ?[-–].+": "a range or a subtraction; write 1% to 5%, or the difference",
    r"= ?1 to 1": "even odds or certainty; write 1/2 or 1",
}


class PastLimit(ValueError):
    """Past one of the stated limits."""


def plain_line(line: str) -> str:
    line = " ".join(line.split())
    if not (function := _FUNCTION.search(line)):
        raise ValueError(HOW)
    before, rest = line[: function.start()].strip().lower(), line[function.end() :]
    depths = list(accumulate((mark == "(") - (mark == ")") for mark in rest))
    if -1 not in depths:
        raise ValueError("a bracket is not closed; inside YAML's [ ], put a fact in quotes")
    end = depths.index(-1)
    if _FUNCTION.search(after := rest[end + 1 :].strip().lower()):
        raise ValueError(
            "a fact compares one probability with numbers, not with another; in a list of "
            "facts, begin each line with a dash"
        )
    if left := re.fullmatch(rf"(.+?)({_RELATION})", before):
        before = f"{plain_number(left[1])} {_RELATIONS.get(left[2], left[2])} "
    elif before:
        raise ValueError(HOW)
    words = (_KEYWORDS.get(word.lower(), word) for word in re.findall(rf"{NAME}|&&|\S", rest[:end]))
    inside = re.sub(r"(?<=\() | (?=[),])", "", " ".join(words))
    name = "P" if len(function[1]) < 3 else "independent"
    return f"{before}{name}({inside}){_comparison(after) if after.strip('=? ') else ''}"


def plain_number(text: str) -> str:
    if len(text) > MAX_NUMBER_LENGTH:
        raise PastLimit(f"a number is longer than the limit of {MAX_NUMBER_LENGTH} characters")
    number = re.sub(r" ?(%|percent)$", "%", " ".join(text.lower().split()))
    # No probability is in the thousands, so the comma of 0,125 is a decimal one.
    number = re.sub(r"^(\d+),(\d+%?)$", r"\1.\2", number)
    if re.fullmatch("50 ?/ ?50%?", number):
        raise ValueError("50/50 may be even odds or certainty; write 1/2 or 1")
    if ratio := re.fullmatch(rf"({_WHOLE}) ?(?:/|in|out of) ?({_WHOLE})(%?)", number):
        number = re.sub("[,_ ]", "", f"{ratio[1]}/{ratio[2]}{ratio[3]}")
    if re.fullmatch(NUMBER, number) and not re.search(r"/0+%?$", number):
        return number
    raise ValueError(f"{text.strip()!r} is not a probability; write one such as 0.05, 5% or 1/20")


def value_of(number: str) -> Fraction:
    """Of a plain number, exactly."""
    return Fraction(number.removesuffix("%")) / (100 if "%" in number else 1)


def _comparison(text: str) -> str:
    text = re.sub(r"^is (?=[a-z])", "", text).replace("percent", "%")
    for form, readings in _TWO_READINGS.items():
        if re.fullmatch(form, text):
            raise ValueError(f"this may be {readings}")
    if span := next(filter(None, (re.fullmatch(form, text) for form in _RANGES)), None):
        low, high = _ends(plain_number(span[1].strip()), plain_number(span[2].strip()))
        return f" in {'(' if '(' in text else '['}{low}, {high}{')' if ')' in text else ']'}"
    if right := re.fullmatch(rf"({_RELATION})(.+)", text):
        return f" {_RELATIONS.get(right[1], right[1])} {plain_number(right[2])}"
    raise ValueError(HOW)


def _ends(low: str, high: str) -> tuple[str, str]:
    """The sign of `10-20%` goes with both ends, but that of `0.5-20%` may not."""
    doubt = "{} may or may not be a percentage; write % on both ends"
    if "%" in low and re.fullmatch(r"[\d.]+", high):
        raise ValueError(doubt.format(high))
    if "%" in high and re.fullmatch(r"[\d.]+", low):
        if 0 < value_of(low) < 1:
            raise ValueError(doubt.format(low))
        low += "%"
    if value_of(low) > value_of(high):
        raise ValueError("the range runs backwards; put its lower end first")
    return low, high
