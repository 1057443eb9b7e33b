"""The answer and its evidence. Numbers are text, since they outgrow what JSON readers keep."""

from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Self

from pydantic import Field, StrictInt, model_validator

from reason_tree.contract import Record
from reason_tree_verifiers.probability.events import World
from reason_tree_verifiers.probability.facts import Puzzle
from reason_tree_verifiers.probability.numbers import write_fraction, write_integer
from reason_tree_verifiers.probability.parse import MAX_EVENTS
from reason_tree_verifiers.probability.problem import MAX_FACTS

MAX_DIGITS = 25_000
"""Above what the most facts, with the longest numbers, can need."""

Count = Annotated[str, Field(pattern=r"^[1-9][0-9]*$", max_length=MAX_DIGITS)]
Integer = Annotated[str, Field(pattern=r"^-?[1-9][0-9]*$", max_length=MAX_DIGITS)]
Ratio = Annotated[
    str, Field(pattern=r"^(0|[1-9][0-9]*)(/[1-9][0-9]*)?$", max_length=2 * MAX_DIGITS)
]

Dual = dict[str, Integer]
"""A multiplier for some rows, by label, that adds them up to something impossible."""


def integer(text: str) -> int:
    return int(Decimal(text))


def fraction(text: str) -> Fraction:
    return Fraction(*map(integer, text.split("/")))


class Range(Record):
    """The answer."""

    low: Ratio
    high: Ratio

    @staticmethod
    def of(low: Fraction, high: Fraction) -> "Range":
        return Range(low=write_fraction(low), high=write_fraction(high))


class Population(Record):
    """A world, as whole counts of each case that occurs in it."""

    total: Count
    counts: dict[str, Count] = Field(max_length=1 << MAX_EVENTS)

    @staticmethod
    def of(world: World, puzzle: Puzzle) -> "Population":
        counts = {puzzle.case_name(case): write_integer(world[case]) for case in sorted(world)}
        return Population(total=write_integer(sum(world.values())), counts=counts)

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
    """The number under judgement, as it was written."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if not (self.low is None) == (self.high is None) == (self.collision is not None):
            raise ValueError("a certificate has either both ends or a collision")
        if self.collision and self.proposed is not None:
            raise ValueError("a collision judges no number")
        return self
