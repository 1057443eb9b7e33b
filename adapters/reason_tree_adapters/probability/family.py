"""The measurements on offer, and the sets of them that fix the question by an identity."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations

from reason_tree_verifiers.probability.events import Event, Quantity


def identities(question: Quantity, splits: Iterable[Event]) -> list[list[Quantity]]:
    """Bayes' rule, the definition of P(A | C), and total probability over each split."""
    event, given = question
    sets = [
        [Quantity(given, ~event), Quantity(given, event), Quantity.of(event)],
        [Quantity.of(event & given), Quantity.of(given)],
        *(
            [
                Quantity(event, given & split),
                Quantity(event, given & ~split),
                Quantity(split, given),
            ]
            for split in splits
        ),
    ]
    return [_distinct(each) for each in sets if _key(question) not in map(_key, each)]


def family(
    question: Quantity, asked_about: Sequence[Event], splits: Sequence[Event]
) -> list[Quantity]:
    """In the order that breaks ties, and without the question or its complement."""

    def members() -> Iterator[Quantity]:
        for each in identities(question, splits):
            yield from each
        for split in splits:
            yield Quantity.of(split)
            for side in (split, ~split):
                yield Quantity(question.given, side)
        for first, second in permutations(asked_about, 2):
            yield Quantity.of(first & second)
            yield Quantity(first, second)

    return [each for each in _distinct(members()) if not same(each, question)]


def same(first: Quantity, second: Quantity) -> bool:
    """Whether they are one probability, or each other's complement."""
    return _key(first) == _key(second)


def _distinct(quantities: Iterable[Quantity]) -> list[Quantity]:
    """Less repeats, and those that logic alone makes 0 or 1."""
    first: dict[frozenset[int], Quantity] = {}
    for quantity in quantities:
        if quantity.hit and quantity.miss:
            event, given = quantity
            first.setdefault(_key(quantity), Quantity(event.within(given), given))
    return list(first.values())


def _key(quantity: Quantity) -> frozenset[int]:
    return frozenset((quantity.hit, quantity.miss))
