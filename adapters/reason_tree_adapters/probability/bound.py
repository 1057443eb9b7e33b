"""From facts to a certificate: both ends of the range, or facts that collide."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from reason_tree_adapters.probability.cone import Cone, Impossible, Side, whole
from reason_tree_verifiers.probability import certificate as saved
from reason_tree_verifiers.probability.certificate import Answer, Certificate, End, Pin, Population
from reason_tree_verifiers.shared import linear_constraints as linear
from reason_tree_verifiers.shared.linear_constraints import Fact, Puzzle, Row, System, World, weight

NEAR = Fraction(1, 1000)
"""How much of a fitting world is mixed into a limit, so that strict inequalities hold."""


class Bounded(NamedTuple):
    certificate: Certificate
    low: Fraction
    high: Fraction
    system: System
    worlds: tuple[World, World]

    @property
    def answer(self) -> Answer:
        return Answer.of(self.low, self.high)

    def allows(self, number: Fraction, slack: Fraction) -> bool:
        """Whether some value in the range lies within `slack` of the number."""
        margins = number + slack - self.low, self.high - number + slack
        ends = zip(margins, (self.certificate.low, self.certificate.high), strict=True)
        return all(margin > 0 or (margin == 0 and end and not end.limit) for margin, end in ends)


class _Linearised(NamedTuple):
    """Some facts, made as linear as they can be, and a world that fits the rows if any does."""

    system: System
    pins: list[Pin]
    cone: Cone
    world: World | Impossible


def bound(puzzle: Puzzle) -> Bounded | Certificate | System:
    """The range, or the certificate of a collision, or a system that cannot be made linear."""
    fit = _linearise(puzzle.system(puzzle.facts))
    if isinstance(fit.world, Impossible):
        return _collide(puzzle, ())
    if fit.system.pending:
        return fit.system
    asked = Row.occurs(puzzle.question.given)
    inner = fit.world if asked.holds(fit.world) else fit.cone.find(asked)
    if isinstance(inner, Impossible):
        return _collide(puzzle, (asked,))
    low, lowest, low_end = _end(puzzle, fit.cone, inner, "<")
    high, highest, high_end = _end(puzzle, fit.cone, inner, ">")
    certificate = Certificate(pins=fit.pins, low=low_end, high=high_end)
    return Bounded(certificate, low, high, fit.system, (lowest, highest))


def mix(worlds: Sequence[World], shares: Sequence[Fraction], mask: int) -> World:
    """A world in which each of these makes up its share of the mask's weight."""
    mixed: dict[int, Fraction] = {}
    for world, share in zip(worlds, shares, strict=True):
        scale = share / weight(world, mask)
        for case, count in world.items():
            mixed[case] = mixed.get(case, 0) + count * scale
    return whole(mixed)


def _end(puzzle: Puzzle, cone: Cone, inner: World, beyond: Side) -> tuple[Fraction, World, End]:
    question = puzzle.question
    value, limit, dual = cone.extreme(question, beyond)
    world: World | Impossible = limit
    if not all(row.holds(limit) for row in cone.rows):
        on_the_end = Row(question, "<=" if beyond == "<" else ">=", value)
        world = cone.find(Row.occurs(question.given), on_the_end)
    if not isinstance(world, Impossible):
        return value, world, End(world=Population.of(world, puzzle), dual=dual)
    near = mix([limit, inner], [1 - NEAR, NEAR], question.given.mask)
    shown, at_limit = Population.of(near, puzzle), Population.of(limit, puzzle)
    return value, near, End(world=shown, dual=world.dual, limit=at_limit)


def _linearise(system: System) -> _Linearised:
    """Pin each probability that the facts fix, one at a time: a pin may fix another."""
    pins: list[Pin] = []
    while not isinstance(world := (cone := Cone(system)).find(), Impossible):
        for anchor in system.anchors():
            value = anchor.value(world)
            if value is not None and (pin := _pin(cone, anchor, value)):
                pins.append(pin)
                system = system.pinned(anchor, value)
                break
        else:
            break
    return _Linearised(system, pins, cone, world)


def _pin(cone: Cone, anchor: linear.Quantity, value: Fraction) -> Pin | None:
    duals = []
    for row in linear.ways_to_differ(anchor, value):
        if not isinstance(found := cone.find(row), Impossible):
            return None
        duals.append(found.dual)
    (less, more, undefined), text = duals, linear.write_fraction(value)
    return Pin(quantity=str(anchor), value=text, duals=(less, more, undefined))


def _collide(puzzle: Puzzle, asked: tuple[Row, ...]) -> Certificate:
    """Find a minimal set of contradictory facts, by dropping each one that is not needed."""

    def attempt(numbers: Sequence[int]) -> _Linearised:
        fit = _linearise(puzzle.system([puzzle.facts[number - 1] for number in numbers]))
        return fit._replace(world=fit.cone.find(*asked)) if asked else fit

    kept = list(range(1, len(puzzle.facts) + 1))
    proof, spared = attempt(kept), {}
    for number in reversed(kept):
        assert isinstance(proof.world, Impossible)
        rest = [other for other in kept if other != number]
        if not proof.pins and not _uses(proof.world.dual, puzzle.facts[number - 1]):
            kept = rest
        elif isinstance((smaller := attempt(rest)).world, Impossible):
            kept, proof = rest, smaller
        else:
            spared[number] = _some_world(smaller.system.assuming(*asked), smaller.world)

    proof = attempt(kept)
    assert isinstance(proof.world, Impossible)
    without = [Population.of(world, puzzle) for n in kept if (world := spared[n])]
    consistent = _linearise(puzzle.system(puzzle.facts)).world if asked else None
    assert not isinstance(consistent, Impossible)
    collision = saved.Collision(
        facts=kept,
        question=bool(asked),
        dual=proof.world.dual,
        consistent=Population.of(consistent, puzzle) if consistent else None,
        without=without if len(without) == len(kept) else None,
    )
    return Certificate(pins=proof.pins, collision=collision)


def _uses(dual: saved.Dual, fact: Fact) -> bool:
    conditional = not fact.given.certain and Row.occurs(fact.given).label in dual
    return conditional or any(row.label in dual for row in fact.bounds)


def _some_world(system: System, world: World) -> World | None:
    """Satisfy a nonlinear independence by fixing an anchor at its value in this world."""
    while system.pending:
        anchor = next(iter(system.anchors()))
        system = system.pinned(anchor, anchor.value(world) or Fraction(0))
        if isinstance(found := Cone(system).find(), Impossible):
            return None
        world = found
    return world
