"""What facts say about a world, and when stated independence is linear."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from reason_tree_verifiers.probability.events import Event, Quantity, Row, World, weight


class Independence(NamedTuple):
    """The events are mutually independent where `given` holds."""

    events: tuple[Event, ...]
    given: Event

    def holds(self, world: World) -> bool:
        """Each event is as likely as ever, whatever those before it do."""
        total, cells = weight(world, self.given.mask), [self.given.mask]
        for event in self.events:
            yes = weight(world, self.given.mask & event.mask)
            if any(weight(world, c & event.mask) * total != weight(world, c) * yes for c in cells):
                return False
            cells = [part for c in cells for part in (c & event.mask, c & ~event.mask) if part]
        return True

    def anchors(self) -> list[tuple[int, Quantity]]:
        """Quantities that independence makes equal to the probability of one of the events."""
        conditions = [[self.given] for _ in self.events]
        if len(self.events) == 2:
            for each, other in zip(conditions, reversed(self.events), strict=True):
                each += [other & self.given, ~other & self.given]
        return [
            (index, Quantity(event, given))
            for index, event in enumerate(self.events)
            for given in conditions[index]
        ]

    def split(self, index: int, value: Fraction) -> "tuple[list[Row], Independence]":
        """An equivalent, if one event's probability is known: it is that, whatever the rest do."""
        rest = self.events[:index] + self.events[index + 1 :]
        cells = [self.given]
        for other in rest:
            cells = [side & cell for cell in cells for side in (other, ~other)]
        rows = [Row(Quantity(self.events[index], cell), "=", value) for cell in cells]
        return rows, Independence(rest, self.given)


@dataclass(frozen=True)
class Fact:
    """One line. Like any statement about P(a | b), it is false in a world where b never occurs."""

    text: str
    given: Event
    bounds: tuple[Row, ...] = ()
    independence: Independence | None = None

    def holds(self, world: World) -> bool:
        return (
            weight(world, self.given.mask) > 0
            and all(row.holds(world) for row in self.bounds)
            and (self.independence is None or self.independence.holds(world))
        )


@dataclass(frozen=True)
class System:
    """Rows that follow from some facts. With nothing `pending`, they say all that the facts do."""

    size: int
    """The number of cases."""
    rows: tuple[Row, ...]
    pending: tuple[Independence, ...] = ()

    @staticmethod
    def of(facts: Sequence[Fact], anything: Event) -> "System":
        conditions = dict.fromkeys([anything, *(fact.given for fact in facts)])
        return System(
            anything.everything.bit_length(),
            (*map(Row.occurs, conditions), *(row for fact in facts for row in fact.bounds)),
            tuple(fact.independence for fact in facts if fact.independence),
        )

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

    def system(self, facts: Sequence[Fact] | None = None) -> System:
        return System.of(self.facts if facts is None else facts, self.question.event.anything)

    def case_name(self, case: int) -> str:
        names = enumerate(self.events)
        return " and ".join(name if case >> bit & 1 else f"not {name}" for bit, name in names)
