"""Events as sets of cases, and facts about their probabilities as linear constraints, or rows.

A case says yes or no to each named event: case number `c` has event `i` if bit `i` of `c` is set.
An event is the bit mask of its cases. A world gives each case a weight.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Literal, NamedTuple

World = Mapping[int, int]
Relation = Literal["=", ">=", ">", "<=", "<"]

_OR, _AND, _NOT, _NAME = range(4)


def write_fraction(value: Fraction | int) -> str:
    """Unlike `str`, this has no limit on digits."""
    above, below = map(Decimal, value.as_integer_ratio())
    return str(above) if below == 1 else f"{above}/{below}"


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


class Independence(NamedTuple):
    """The events are mutually independent where `given` holds."""

    events: tuple[Event, ...]
    given: Event

    def anchors(self) -> list[tuple[int, Quantity]]:
        """Quantities that independence makes equal to the probability of one of the events."""
        anchors = []
        for index, event in enumerate(self.events):
            others = [self.events[1 - index]] if len(self.events) == 2 else []
            sides = [side & self.given for other in others for side in (other, ~other)]
            anchors += [(index, Quantity(event, given)) for given in (self.given, *sides)]
        return anchors

    def split(self, index: int, value: Fraction) -> "tuple[list[Row], Independence]":
        """Given one event's probability: rows that say it is the same whatever the rest do."""
        rest = self.events[:index] + self.events[index + 1 :]
        cells = [self.given]
        for other in rest:
            cells = [side & cell for cell in cells for side in (other, ~other)]
        rows = [Row(Quantity(self.events[index], cell), "=", value) for cell in cells]
        return rows, Independence(rest, self.given)


class Fact(NamedTuple):
    """One line. Like any statement about P(a | b), it is false in a world where b never occurs."""

    text: str
    given: Event
    bounds: tuple[Row, ...] = ()
    independence: Independence | None = None


class System(NamedTuple):
    """Rows that follow from some facts. With nothing `pending`, they say all that the facts do."""

    size: int
    """The number of cases."""
    rows: tuple[Row, ...]
    pending: tuple[Independence, ...] = ()

    def assuming(self, *rows: Row) -> "System":
        return System(self.size, self.rows + rows, self.pending)

    def anchors(self) -> Iterable[Quantity]:
        return dict.fromkeys(anchor for each in self.pending for _, anchor in each.anchors())

    def pinned(self, anchor: Quantity, value: Fraction) -> "System":
        """Make use of an anchor that has this value in every world that fits the rows."""
        rows, pending = list(self.rows), []
        for each in self.pending:
            index = next((index for index, own in each.anchors() if own == anchor), None)
            if index is not None:
                linear, each = each.split(index, value)
                rows += linear
            if len(each.events) > 1:
                pending.append(each)
        return System(self.size, tuple(rows), tuple(pending))


def ways_to_differ(anchor: Quantity, value: Fraction) -> list[Row]:
    """In a world where none of these holds, the anchor is defined and has the value."""
    undefined = Row(Quantity.of(anchor.given), "<=", Fraction(0))
    return [Row(anchor, "<", value), Row(anchor, ">", value), undefined]


class Puzzle(NamedTuple):
    """A problem, parsed."""

    events: dict[str, Event]
    facts: list[Fact]
    question: Quantity

    def system(self, facts: Sequence[Fact]) -> System:
        conditions = dict.fromkeys([self.question.event.anything, *(fact.given for fact in facts)])
        return System(
            1 << len(self.events),
            (*map(Row.occurs, conditions), *(row for fact in facts for row in fact.bounds)),
            tuple(fact.independence for fact in facts if fact.independence),
        )

    def case_name(self, case: int) -> str:
        names = enumerate(self.events)
        return " and ".join(name if case >> bit & 1 else f"not {name}" for bit, name in names)
