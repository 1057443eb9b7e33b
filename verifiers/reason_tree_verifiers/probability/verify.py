"""Check worlds against the facts, and duals by adding up rows. All of it is integer arithmetic."""

from collections.abc import Sequence
from fractions import Fraction
from math import gcd
from typing import Any, Literal

from reason_tree.contract import InputError, Rejected, Verdict, Verifier, validate
from reason_tree_verifiers.probability import certificate as saved
from reason_tree_verifiers.probability import claims
from reason_tree_verifiers.probability.certificate import Answer, Certificate
from reason_tree_verifiers.probability.claims import Bound
from reason_tree_verifiers.probability.problem import ProbabilityProblem
from reason_tree_verifiers.shared import linear_constraints as linear
from reason_tree_verifiers.shared.fact_parser import read_rounded
from reason_tree_verifiers.shared.linear_constraints import Fact, Puzzle, Row, System, World, weight


class _FailedCheck(Exception):
    """Holds the arguments of `Rejected`."""


def verify(problem: ProbabilityProblem, answer: Any, certificate: Any) -> Verdict:
    try:
        puzzle, proof = problem.puzzle(), validate(Certificate, certificate)
        if proof.collision:
            _require(answer is None, "facts that collide have no answer", "unexpected_answer")
            return _collision(puzzle, proof.collision, proof.pins)
        return _range(puzzle, validate(Answer, answer), proof)
    except _FailedCheck as failure:
        return Rejected(*failure.args)
    except (InputError, ValueError) as error:
        return Rejected(str(error), "malformed")


def _require(condition: bool, reason: str, code: str) -> None:
    if not condition:
        raise _FailedCheck(reason, code)


def _range(puzzle: Puzzle, answer: Answer, proof: Certificate) -> Verdict:
    """Worlds that fit form a convex set, so each value between the ends occurs in one."""
    assert proof.low and proof.high
    system = _pinned(puzzle.system(puzzle.facts), proof.pins)
    _require(not system.pending, "a stated independence is not shown to be linear", "not_linear")
    system = system.assuming(Row.occurs(puzzle.question.given))
    low, least = _end(puzzle, system, proof.low, "<")
    high, most = _end(puzzle, system, proof.high, ">")
    _require(least < most or low == high, "the two worlds do not show the range", "no_gap")
    exact = False
    if (text := proof.proposed) is not None:
        number, slack = read_rounded(text)
        if not _within(low, high, number, slack):
            _require(answer == Answer.of(number, number), f"the answer is not {text}", "mismatch")
            return claims.refuted(puzzle.question, low, high, text)
        exact = _within(low, high, number, Fraction(0))
    _require(answer == Answer.of(low.value, high.value), "the answer is not the range", "mismatch")
    return claims.bounded(puzzle.question, low, high, text, exact)


def _within(low: Bound, high: Bound, number: Fraction, slack: Fraction) -> bool:
    """Whether some value in the range lies within `slack` of the number."""
    above = number + slack > low.value or (number + slack == low.value and low.reached)
    below = number - slack < high.value or (number - slack == high.value and high.reached)
    return above and below


def _end(
    puzzle: Puzzle, system: System, end: saved.End, beyond: Literal["<", ">"]
) -> tuple[Bound, Fraction]:
    """The end, and the question's value in the world shown for it."""
    question = puzzle.question
    shown = _value(puzzle, _fitting(puzzle, puzzle.facts, end.world))
    if end.limit is None:
        _impossible(system.assuming(Row(question, beyond, shown)), end.dual)
        return Bound(shown, reached=True), shown
    # Any mixture of the limit with the world above fits the facts, and comes as near as one likes.
    limit = end.limit.world(puzzle)
    for row in system.rows:
        _require(row.holds(limit, in_the_limit=True), f"a limit breaks {row.label}", "bad_limit")
    value = _value(puzzle, limit)
    _impossible(system.assuming(Row(question, "<=" if beyond == "<" else ">=", value)), end.dual)
    return Bound(value, reached=False), shown


def _collision(puzzle: Puzzle, collision: saved.Collision, pins: Sequence[saved.Pin]) -> Verdict:
    numbers = [n for n in range(1, len(puzzle.facts) + 1) if n in collision.facts]
    _require(collision.facts == numbers, "the problem has no such facts", "unknown_fact")
    facts = [puzzle.facts[number - 1] for number in numbers]
    system = _pinned(puzzle.system(facts), pins)
    if collision.question:
        system = system.assuming(Row.occurs(puzzle.question.given))
    _impossible(system, collision.dual)
    miscounted = "a world is missing or spare", "world_count"
    _require(collision.question == bool(collision.consistent), *miscounted)
    _require(collision.without is None or len(collision.without) == len(facts), *miscounted)
    if collision.consistent:
        _fitting(puzzle, facts, collision.consistent)
    for index, population in enumerate(collision.without or []):
        world = _fitting(puzzle, facts[:index] + facts[index + 1 :], population)
        if collision.question:
            _value(puzzle, world)
    return claims.collided(puzzle.question, facts, collision)


def _impossible(system: System, dual: saved.Dual) -> None:
    """Farkas' lemma: any world that fits makes this sum of rows positive, yet no case does."""
    rows = {row.label: row for row in system.rows}
    multipliers = {label: saved.integer(text) for label, text in dual.items()}
    totals = [0] * system.size
    for label, multiplier in multipliers.items():
        _require(label in rows, f"{label!r} does not follow from the facts", "unknown_row")
        row = rows[label]
        _require(multiplier > 0 or row.relation == "=", f"a dual reverses {label!r}", "reversed")
        for mask, coefficient in row.terms:
            term = multiplier * coefficient
            for case in linear.cases(mask):
                totals[case] += term
    _require(any(rows[label].strict for label in dual), "a dual has no strict row", "not_strict")
    _require(max(totals) <= 0, "a dual does not add up to a contradiction", "no_contradiction")
    _require(gcd(*multipliers.values()) == 1, "a dual is not in lowest terms", "not_reduced")


def _pinned(system: System, pins: Sequence[saved.Pin]) -> System:
    for pin in pins:
        anchors = {str(anchor): anchor for anchor in system.anchors()}
        _require(pin.quantity in anchors, f"no independence involves {pin.quantity!r}", "bad_pin")
        anchor, value = anchors[pin.quantity], saved.fraction(pin.value)
        for row, dual in zip(linear.ways_to_differ(anchor, value), pin.duals, strict=True):
            _impossible(system.assuming(row), dual)
        system = system.pinned(anchor, value)
    return system


def _fitting(puzzle: Puzzle, facts: Sequence[Fact], population: saved.Population) -> World:
    world = population.world(puzzle)
    for fact in facts:
        holds = weight(world, fact.given.mask) > 0 and all(row.holds(world) for row in fact.bounds)
        holds = holds and (fact.independence is None or independent(fact.independence, world))
        _require(holds, f"a world breaks the fact {fact.text}", "fact_broken")
    return world


def independent(stated: linear.Independence, world: World) -> bool:
    """Each event has the same probability, whichever of those before it occur."""
    total, cells = weight(world, stated.given.mask), [stated.given.mask]
    for event in stated.events:
        yes = weight(world, stated.given.mask & event.mask)
        if any(weight(world, c & event.mask) * total != weight(world, c) * yes for c in cells):
            return False
        cells = [part for c in cells for part in (c & event.mask, c & ~event.mask) if part]
    return True


def _value(puzzle: Puzzle, world: World) -> Fraction:
    if (value := puzzle.question.value(world)) is None:
        raise _FailedCheck("the question's condition does not occur in a world", "undefined")
    return value


verifier = Verifier(
    "probability",
    ProbabilityProblem,
    verify,
    version="2",
    shares=["fact parser", "linear constraints"],
)
