"""The measurements on offer, and the sets of them that fix the question by an identity."""

from collections.abc import Iterable, Sequence
from itertools import permutations

from reason_tree_verifiers.shared.linear_constraints import Event, Quantity


def identities(question: Quantity, splits: Iterable[Event]) -> list[list[Quantity]]:
    """Bayes' rule, the definition of P(A | C), and total probability over each split."""
    event, given = question
    sets = [
        [Quantity(given, ~event), Quantity(given, event), Quantity.of(event)],
        [Quantity.of(event & given), Quantity.of(given)],
    ]
    for split in splits:
        sides = [Quantity(event, given & side) for side in (split, ~split)]
        sets.append([*sides, Quantity(split, given)])
    return [_distinct(each) for each in sets if _key(question) not in map(_key, each)]


def family(
    question: Quantity, asked_about: Sequence[Event], splits: Sequence[Event]
) -> list[Quantity]:
    """In the order that breaks ties, and without the question or its complement."""
    members = [each for identity in identities(question, splits) for each in identity]
    for split in splits:
        members += [Quantity.of(split), *(Quantity(question.given, s) for s in (split, ~split))]
    for first, second in permutations(asked_about, 2):
        members += [Quantity.of(first & second), Quantity(first, second)]
    return [each for each in _distinct(members) if not same(each, question)]


def same(first: Quantity, second: Quantity) -> bool:
    """Whether they are one probability, or each other's complement."""
    return _key(first) == _key(second)


def _distinct(quantities: Iterable[Quantity]) -> list[Quantity]:
    """Without repeats, or those that logic alone makes 0 or 1."""
    first: dict[frozenset[int], Quantity] = {}
    for quantity in quantities:
        if quantity.hit and quantity.miss:
            event, given = quantity
            first.setdefault(_key(quantity), Quantity(_simplified(event, given), given))
    return list(first.values())


def _simplified(event: Event, given: Event) -> Event:
    """The same event wherever `given` holds, without the operands that then make no difference."""
    if len(event.operands) < 2:
        return event
    left, right = (_simplified(operand, given) for operand in event.operands)
    for operand in (left, right):
        if not (operand.mask ^ event.mask) & given.mask:
            return operand
    return left & right if event.operands[0] & event.operands[1] == event else left | right


def _key(quantity: Quantity) -> frozenset[int]:
    return frozenset((quantity.hit, quantity.miss))
