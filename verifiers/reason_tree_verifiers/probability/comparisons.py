"""Read what stands either side of `P(...)`: a value, a bound or a range."""

import re
from fractions import Fraction

from reason_tree_verifiers.probability.events import Relation
from reason_tree_verifiers.probability.numbers import read_number, read_probability

HOW = "write a fact such as P(a | b) = 90%, P(a) <= 0.2, P(a) in [0.1, 0.2] or independent(a, b)"

_RELATIONS: dict[str, Relation] = {
    **dict.fromkeys(["=", "==", "is"], "="),
    **dict.fromkeys([">=", "≥", "at least"], ">="),
    **dict.fromkeys(["<=", "≤", "at most"], "<="),
    ">": ">",
    "<": "<",
}
_MIRRORED: dict[Relation, Relation] = {"=": "=", ">=": "<=", "<=": ">=", ">": "<", "<": ">"}
_RELATION = "|".join(sorted(_RELATIONS, key=len, reverse=True))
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


def comparisons(before: str, after: str) -> list[tuple[Relation, Fraction]]:
    """Each says how the probability stands to a number."""
    found: list[tuple[Relation, Fraction]] = []
    if left := re.fullmatch(rf"(.+?)({_RELATION})", before):
        found.append((_MIRRORED[_RELATIONS[left[2]]], read_probability(left[1])))
    elif before or not after:
        raise ValueError(HOW)
    after = re.sub(r"^is (?=[a-z])", "", after).replace("percent", "%")
    for form, readings in _TWO_READINGS.items():
        if re.fullmatch(form, after):
            raise ValueError(f"this may be {readings}")
    if span := next(filter(None, (re.fullmatch(form, after) for form in _RANGES)), None):
        low, high = _ends(span[1].strip(), span[2].strip())
        found += [(">" if "(" in after else ">=", low), ("<" if ")" in after else "<=", high)]
    elif right := re.fullmatch(rf"({_RELATION})(.+)", after):
        found.append((_RELATIONS[right[1]], read_probability(right[2])))
    elif after:
        raise ValueError(HOW)
    return found


def _ends(first: str, second: str) -> tuple[Fraction, Fraction]:
    """The sign of `10-20%` goes with both ends, but that of `0.5-20%` may not."""
    doubt = "{} may or may not be a percentage; write % on both ends"
    if "%" in first and _is_bare(second):
        raise ValueError(doubt.format(second))
    if "%" in second and _is_bare(first):
        if 0 < read_number(first) < 1:
            raise ValueError(doubt.format(first))
        first += "%"
    low, high = read_probability(first), read_probability(second)
    if low > high:
        raise ValueError("the range runs backwards; put its lower end first")
    return low, high


def _is_bare(number: str) -> bool:
    return bool(re.fullmatch(r"[\d.,]+", number))
