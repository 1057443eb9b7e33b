"""Probabilities as people write and read them."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

MAX_NUMBER_LENGTH = 100

_DECIMAL = r"(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d{1,2})?"
_WHOLE = r"[1-9]\d{0,2}(?:[,_ ]\d{3})+|\d+"


class TooLarge(ValueError):
    """Past one of the stated limits."""


def read_number(text: str) -> Fraction:
    """A decimal, a percentage or a fraction, exactly as written."""
    if len(text) > MAX_NUMBER_LENGTH:
        raise TooLarge(f"a number is longer than the limit of {MAX_NUMBER_LENGTH} characters")
    digits, scale = _plain(text)
    if re.fullmatch(_DECIMAL, digits):
        return Fraction(digits) / scale
    if re.fullmatch("50 ?/ ?50", digits):
        raise ValueError("50/50 may be even odds or certainty; write 1/2 or 1")
    if ratio := re.fullmatch(rf"({_WHOLE})\s*(?:/|in|out of)\s*({_WHOLE})", digits):
        above, below = (int(re.sub(r"\D", "", part)) for part in ratio.groups())
        if below:
            return Fraction(above, below * scale)
    raise ValueError(f"{text.strip()!r} is not a probability; write one such as 0.05, 5% or 1/20")


def read_probability(text: str) -> Fraction:
    value = read_number(text)
    if value > 1:
        raise ValueError(f"{text.strip()} is more than 1; a percentage needs its % sign")
    return value


def read_rounded(text: str) -> tuple[Fraction, Fraction]:
    """A number, and how far a value that rounds to it may lie: 15.4% stands for 2/13.

    Only a decimal of three or more significant digits counts as rounded. 15% is exact.
    """
    value = read_number(text)
    digits, scale = _plain(text)
    if "." in digits:
        _, significant, exponent = Decimal(digits).as_tuple()
        if len(significant) >= 3:
            return value, Fraction(10) ** int(exponent) / (2 * scale)
    return value, Fraction(0)


def _plain(text: str) -> tuple[str, int]:
    digits, percent = re.subn(r"\s*(%|percent)$", "", " ".join(text.lower().split()))
    # No probability is in the thousands, so the comma of 0,125 is a decimal one.
    return re.sub(r"^(\d+),(\d+)$", r"\1.\2", digits), 100 if percent else 1


def write_integer(value: int) -> str:
    """Unlike `str`, this has no limit on digits."""
    return str(Decimal(value))


def write_fraction(value: Fraction) -> str:
    above, below = write_integer(value.numerator), write_integer(value.denominator)
    return above if below == "1" else f"{above}/{below}"


def percent(value: Fraction, digits: int = 3) -> str:
    """Rounded, but never to 0% or 100%, which would say more than is known."""
    rounding = Context(prec=digits, rounding=ROUND_HALF_UP)
    rounded = rounding.divide(100 * value.numerator, value.denominator)
    if rounded == 100 and value < 1:
        return percent(value, digits + 1) if digits < 12 else "just under 100%"
    return f"{rounded.normalize():{'e' if 0 < rounded < 1e-9 else 'f'}}%"


def spoken(value: Fraction) -> str:
    """Such as `2/13 (15.4%)`. A fraction too long to read is left to the answer's fields."""
    if value.denominator >= 10**12:
        return f"about {percent(value, 6)}".replace("about just", "just")
    return str(value) if value.denominator == 1 else f"{value} ({percent(value)})"


def spoken_range(low: Fraction, high: Fraction) -> str:
    return spoken(low) if low == high else f"from {spoken(low)} to {spoken(high)}"
