"""The answer and its evidence. Numbers are text, since they outgrow what JSON readers keep."""

from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from typing import Annotated, Self

from pydantic import Field, StrictInt, model_validator

from reason_tree.contract import Record
from reason_tree_verifiers.probability.problem import MAX_FACTS
from reason_tree_verifiers.shared.fact_parser import MAX_EVENTS
from reason_tree_verifiers.shared.linear_constraints import Puzzle, World, write_fraction

MAX_DIGITS = 25_000
"""More than any problem within the limits needs."""

Count = Annotated[str, Field(pattern=r"^[1-9][0-9]*$", max_length=MAX_DIGITS)]
Integer = Annotated[str, Field(pattern=r"^-?[1-9][0-9]*$", max_length=MAX_DIGITS)]
Ratio = Annotated[
    str, Field(pattern=r"^(0|[1-9][0-9]*)(/[1-9][0-9]*)?$", max_length=2 * MAX_DIGITS)
]

Dual = dict[str, Integer]
"""A Farkas certificate: multipliers, by row label, that add rows up to a contradiction."""


def integer(text: str) -> int:
    return int(Decimal(text))


def fraction(text: str) -> Fraction:
    return Fraction(*map(integer, text.split("/")))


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
    return percent(value) if value.denominator == 1 else f"{value} ({percent(value)})"


def spoken_range(low: Fraction, high: Fraction) -> str:
    return spoken(low) if low == high else f"from {spoken(low)} to {spoken(high)}"


class Answer(Record):
    """The range of the probability. For a refuted number, both ends are that number."""

    low: Ratio
    high: Ratio

    @staticmethod
    def of(low: Fraction, high: Fraction) -> "Answer":
        return Answer(low=write_fraction(low), high=write_fraction(high))


class Population(Record):
    """A world, as whole counts of each case that occurs in it."""

    total: Count
    counts: dict[str, Count] = Field(max_length=1 << MAX_EVENTS)

    @staticmethod
    def of(world: World, puzzle: Puzzle) -> "Population":
        counts = {puzzle.case_name(case): write_fraction(world[case]) for case in sorted(world)}
        return Population(total=write_fraction(sum(world.values())), counts=counts)

    def world(self, puzzle: Puzzle) -> World:
        world = {}
        for name, count in self.counts.items():
            parts = name.split(" and ")[:MAX_EVENTS]
            case = sum(1 << bit for bit, part in enumerate(parts) if not part.startswith("not "))
            if puzzle.case_name(case) != name:
                raise ValueError(f"{name!r} is not a case of this problem")
            world[case] = integer(count)
        if sum(world.values()) != integer(self.total):
            raise ValueError("a world's counts do not add up to its total")
        return world


class Pin(Record):
    """The facts fix this quantity, which makes some stated independence linear."""

    quantity: str
    value: Ratio
    duals: tuple[Dual, Dual, Dual]
    """That it is not less, not more, and not undefined."""


class End(Record):
    """One end of the range."""

    world: Population
    """Fits the facts, and is at this end unless there is a `limit`."""
    dual: Dual
    """That no world lies beyond this end or, with a `limit`, on it."""
    limit: Population | None = None
    """For an end that is only approached: a world on it, which fits once < is read as <=."""


class Collision(Record):
    """Facts that cannot hold together."""

    facts: list[StrictInt] = Field(max_length=MAX_FACTS)
    """Their numbers, from 1, in order."""
    question: bool = Field(strict=True)
    """Whether they only keep the question's condition from occurring."""
    dual: Dual
    consistent: Population | None = None
    """With `question`: a world that fits these facts."""
    without: list[Population] | None = None
    """For each of the facts, a world that fits the others. It shows that none can be spared."""


class Certificate(Record):
    pins: list[Pin] = Field(default=[], max_length=MAX_FACTS * MAX_EVENTS)
    low: End | None = None
    high: End | None = None
    collision: Collision | None = None
    proposed: str | None = None
    """The number to check, as it was written."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if not (self.low is None) == (self.high is None) == (self.collision is not None):
            raise ValueError("a certificate has either both ends or a collision")
        if self.collision and self.proposed is not None:
            raise ValueError("a collision checks no number")
        return self
