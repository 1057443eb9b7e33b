"""Check worlds against the facts, and duals by adding up rows. All of it is integer arithmetic."""

from collections.abc import Sequence
from fractions import Fraction
from math import gcd
from typing import Any, Literal, NamedTuple

from reason_tree.contract import Gap, NoSolution, Refuted, Rejected, Solved, Verdict, Verifier
from reason_tree_verifiers.probability.certificate import (
    Certificate,
    Collision,
    Dual,
    End,
    Pin,
    Population,
    Range,
    fraction,
    integer,
)
from reason_tree_verifiers.probability.events import Quantity, Row, World, cases, weight
from reason_tree_verifiers.probability.facts import Fact, Puzzle, System, ways_to_differ
from reason_tree_verifiers.probability.numbers import read_rounded, spoken, spoken_range
from reason_tree_verifiers.probability.problem import ProbabilityProblem


class Bound(NamedTuple):
    value: Fraction
    reached: bool

    def __str__(self) -> str:
        return spoken(self.value) + ("" if self.reached else ", approached but never reached")


def verify(problem: ProbabilityProblem, answer: Any, certificate: Any) -> Verdict:
    try:
        return judge(problem.puzzle(), answer, Certificate.model_validate(certificate))
    except ValueError as error:
        return Rejected(str(error))


def judge(puzzle: Puzzle, answer: Any, proof: Certificate) -> Verdict:
    """Raises `ValueError` where the certificate is at fault."""
    if proof.collision:
        _require(answer is None, "facts that collide have no answer")
        return _collision(puzzle, proof.collision, proof.pins)
    assert proof.low and proof.high
    system = _linear(puzzle.system(), proof.pins)
    _require(not system.pending, "some stated independence is not shown to be linear")
    system = system.assuming(Row.occurs(puzzle.question.given))
    low, least = _end(puzzle, system, proof.low, "<")
    high, most = _end(puzzle, system, proof.high, ">")
    _require(least < most or low == high, "the two worlds do not show the range")
    return _range(puzzle.question, low, high, Range.model_validate(answer), proof.proposed)


def _require(condition: bool, complaint: str) -> None:
    if not condition:
        raise ValueError(complaint)


def _impossible(system: System, dual: Dual) -> None:
    """In a world that fits, these multiples of rows sum to more than 0. No case lets them."""
    rows = {row.label: row for row in system.rows}
    multipliers = {label: integer(text) for label, text in dual.items()}
    totals = [0] * system.size
    for label, multiplier in multipliers.items():
        _require(label in rows, f"a dual uses {label!r}, which does not follow from the facts")
        _require(multiplier > 0 or rows[label].relation == "=", f"a dual reverses {label!r}")
        for mask, coefficient in rows[label].terms:
            term = multiplier * coefficient
            for case in cases(mask):
                totals[case] += term
    _require(any(rows[label].strict for label in dual), "a dual uses no strict inequality")
    _require(max(totals) <= 0, "a dual does not add up to a contradiction")
    _require(gcd(*multipliers.values()) == 1, "a dual is not in lowest terms")


def _linear(system: System, pins: Sequence[Pin]) -> System:
    for pin in pins:
        anchors = {str(anchor): anchor for anchor in system.anchors()}
        _require(pin.quantity in anchors, f"{pin.quantity!r} bears on no stated independence")
        anchor, value = anchors[pin.quantity], fraction(pin.value)
        for row, dual in zip(ways_to_differ(anchor, value), pin.duals, strict=True):
            _impossible(system.assuming(row), dual)
        system = system.pinned(anchor, value)
    return system


def _fitting(puzzle: Puzzle, facts: Sequence[Fact], population: Population) -> World:
    world = population.world(puzzle)
    for fact in facts:
        _require(fact.holds(world), f"a world breaks the fact {fact.text}")
    return world


def _value(question: Quantity, world: World) -> Fraction:
    value = question.value(world)
    if value is None:
        raise ValueError("the question's condition does not occur in a world")
    return value


def _end(
    puzzle: Puzzle, system: System, end: End, beyond: Literal["<", ">"]
) -> tuple[Bound, Fraction]:
    """The end, and the question's value in the world shown for it."""
    question = puzzle.question
    shown = _value(question, _fitting(puzzle, puzzle.facts, end.world))
    if end.limit is None:
        _impossible(system.assuming(Row(question, beyond, shown)), end.dual)
        return Bound(shown, reached=True), shown
    # Any mixture of the limit with the world above fits the facts, and comes as near as one likes.
    limit = end.limit.world(puzzle)
    for row in system.rows:
        _require(row.holds(limit, in_the_limit=True), f"a limit breaks {row.label}")
    value = _value(question, limit)
    _impossible(system.assuming(Row(question, "<=" if beyond == "<" else ">=", value)), end.dual)
    return Bound(value, reached=False), shown


def excludes(low: Bound, high: Bound, proposed: Fraction, slack: Fraction) -> bool:
    """Whether no value in the range lies within `slack` of the number."""
    above = proposed + slack > low.value or (proposed + slack == low.value and low.reached)
    below = proposed - slack < high.value or (proposed - slack == high.value and high.reached)
    return not (above and below)


def _range(question: Quantity, low: Bound, high: Bound, answer: Range, text: str | None) -> Verdict:
    """Worlds that fit form a convex set, so each value between the ends occurs in one."""
    single = low.value == high.value
    worlds = "that fits the facts"
    if not question.given.certain:
        worlds += f" and lets `{question.given.text}` occur"
    if single:
        claim = f"{question} is {low} in every world {worlds}"
    else:
        ends = f"{low}{'' if low.reached else ','} to {high}"
        claim = f"The facts do not fix {question}: it ranges from {ends}"
    if text is not None:
        proposed, slack = read_rounded(text)
        if excludes(low, high, proposed, slack):
            _require(answer == Range.of(proposed, proposed), f"the answer is not {text}")
            truth = f"it is {low}" if single else f"it ranges from {ends}"
            return Refuted(f"{question} is not {text} in any world {worlds}: {truth}.", text=text)
        exact = not excludes(low, high, proposed, Fraction(0))
        if single:
            claim += f", which {'is' if exact else 'rounds to'} {text}"
        else:
            value = text if exact else f"a value that rounds to {text}"
            claim += f", so {value} is one possibility among many"
    _require(answer == Range.of(low.value, high.value), "the answer is not the proven range")
    kind = Solved if single else Gap
    return kind(f"{claim}.", text=f"{question} is {spoken_range(low.value, high.value)}")


def _collision(puzzle: Puzzle, collision: Collision, pins: Sequence[Pin]) -> Verdict:
    numbers = range(1, len(puzzle.facts) + 1)
    _require(collision.facts == [n for n in numbers if n in collision.facts], "no such facts")
    facts = [puzzle.facts[number - 1] for number in collision.facts]
    system, given = _linear(puzzle.system(facts), pins), puzzle.question.given
    if collision.question:
        system = system.assuming(Row.occurs(given))
    _impossible(system, collision.dual)
    _require(collision.question == bool(collision.consistent), "a world is missing or spare")
    if collision.consistent:
        _fitting(puzzle, facts, collision.consistent)

    listed = "; ".join(fact.text for fact in facts)
    if collision.question:
        claim = f"{puzzle.question} has no value: its condition `{given.text}` cannot occur"
        claim += f", given {listed}." if facts else "."
    else:
        claim = f"No world fits {'these facts together' if facts[1:] else 'this fact'}: {listed}."
        # A dual that leans on conditions shows that the numbers alone leave one of them no room.
        needed = dict.fromkeys(
            f"`{fact.given.text}`"
            for fact in facts
            if not fact.given.certain and Row.occurs(fact.given).label in collision.dual
        )
        if needed:
            claim += (
                f" The condition {' or '.join(needed)} cannot occur with these numbers, "
                "and a conditional probability needs a condition that can."
            )
    if collision.without is not None:
        _require(len(collision.without) == len(facts), "each fact needs a world without it")
        for index, population in enumerate(collision.without):
            world = _fitting(puzzle, facts[:index] + facts[index + 1 :], population)
            occurs = weight(world, given.mask) > 0
            _require(occurs or not collision.question, "the condition does not occur in a world")
        if facts[1:]:
            claim += " The set is minimal: without any one of them, the rest do not collide."
    return NoSolution(claim)


verifier = Verifier(name="probability", problem=ProbabilityProblem, verify=verify)
