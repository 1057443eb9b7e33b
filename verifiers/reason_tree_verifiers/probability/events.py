"""Events as sets of cases, and the linear statements that can be made about them.

A case says yes or no to each named event: case number `c` has event `i` if bit `i` of `c` is set.
An event is the bit mask of its cases. A world gives each case a weight.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Literal, NamedTuple

from reason_tree_verifiers.probability.numbers import write_fraction

World = Mapping[int, int]
Relation = Literal["=", ">=", ">", "<=", "<"]

_OR, _AND, _NOT, _NAME = range(4)


def cases(mask: int) -> Iterator[int]:
    while mask:
        case = mask.bit_length() - 1
        yield case
        mask ^= 1 << case


def weight(world: World, mask: int) -> int:
    if mask.bit_count() < len(world):
        return sum(world.get(case, 0) for case in cases(mask))
    return sum(count for case, count in world.items() if mask >> case & 1)


@dataclass(frozen=True)
class Event:
    """Two events are equal if they hold in the same cases, however they are written."""

    mask: int
    everything: int
    text: str = field(compare=False)
    binding: int = field(default=_NAME, compare=False)
    operands: "tuple[Event, ...]" = field(default=(), compare=False, repr=False)

    @staticmethod
    def named(names: Sequence[str]) -> "dict[str, Event]":
        size = 1 << len(names)
        return {
            name: Event(sum(1 << c for c in range(size) if c >> bit & 1), (1 << size) - 1, name)
            for bit, name in enumerate(names)
        }

    @property
    def certain(self) -> bool:
        return self.mask == self.everything

    @property
    def anything(self) -> "Event":
        return Event(self.everything, self.everything, "any case")

    def __invert__(self) -> "Event":
        if self.binding == _NOT:
            return self.operands[0]
        mask = self.everything ^ self.mask
        return Event(mask, self.everything, f"not {self._in(_NOT)}", _NOT, (self,))

    def __and__(self, other: "Event") -> "Event":
        mask = self.mask & other.mask
        if mask in (self.mask, other.mask):
            return self if mask == self.mask else other
        text = f"{self._in(_AND)} and {other._in(_AND)}"
        return Event(mask, self.everything, text, _AND, (self, other))

    def __or__(self, other: "Event") -> "Event":
        mask = self.mask | other.mask
        if mask in (self.mask, other.mask):
            return self if mask == self.mask else other
        return Event(mask, self.everything, f"{self.text} or {other.text}", _OR, (self, other))

    def within(self, given: "Event") -> "Event":
        """The same event wherever `given` holds, less the operands that it makes idle."""
        if self.binding >= _NOT:
            return self
        left, right = (operand.within(given) for operand in self.operands)
        for operand in (left, right):
            if not (operand.mask ^ self.mask) & given.mask:
                return operand
        return left & right if self.binding == _AND else left | right

    def _in(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


class Quantity(NamedTuple):
    """P(event | given)."""

    event: Event
    given: Event

    @staticmethod
    def of(event: Event) -> "Quantity":
        return Quantity(event, event.anything)

    @property
    def hit(self) -> int:
        return self.event.mask & self.given.mask

    @property
    def miss(self) -> int:
        return self.given.mask & ~self.event.mask

    def value(self, world: World) -> Fraction | None:
        """`None` in a world where the condition does not occur."""
        given = weight(world, self.given.mask)
        return Fraction(weight(world, self.hit), given) if given else None

    def __str__(self) -> str:
        given = "" if self.given.certain else f" | {self.given.text}"
        return f"P({self.event.text}{given})"


@dataclass(frozen=True)
class Row:
    """`quantity relation value` with the denominator cleared: a sum that is 0, >= 0 or > 0.

    A row that is not strict holds trivially where its condition has no weight. `occurs` is the
    row that rules this out.
    """

    quantity: Quantity
    relation: Relation
    value: Fraction

    @staticmethod
    def occurs(event: Event) -> "Row":
        return Row(Quantity.of(event), ">", Fraction(0))

    @property
    def strict(self) -> bool:
        return self.relation in "<>"

    @cached_property
    def label(self) -> str:
        return f"{self.quantity} {self.relation} {write_fraction(self.value)}"

    @cached_property
    def terms(self) -> list[tuple[int, int]]:
        """The sum, as pairs of a mask and the coefficient of each case in it."""
        sign = -1 if "<" in self.relation else 1
        above, below = self.value.as_integer_ratio()
        terms = [(self.quantity.hit, sign * (below - above)), (self.quantity.miss, -sign * above)]
        return [(mask, coefficient) for mask, coefficient in terms if coefficient]

    def holds(self, world: World, *, in_the_limit: bool = False) -> bool:
        total = sum(coefficient * weight(world, mask) for mask, coefficient in self.terms)
        if self.relation == "=":
            return total == 0
        return total > 0 if self.strict and not in_the_limit else total >= 0
