"""The wording of probability's claims."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from reason_tree.contract import Gap, NoSolution, Refuted, Solved
from reason_tree_verifiers.probability.certificate import Collision, spoken, spoken_range
from reason_tree_verifiers.shared.linear_constraints import Fact, Quantity, Row


class Bound(NamedTuple):
    value: Fraction
    reached: bool

    def __str__(self) -> str:
        return spoken(self.value) + ("" if self.reached else ", approached but never reached")


def bounded(
    question: Quantity, low: Bound, high: Bound, proposed: str | None, exact: bool
) -> Solved | Gap:
    """`exact` says that the proposed number is itself in the range, with no rounding."""
    text = f"{question} is {spoken_range(low.value, high.value)}"
    if low == high:
        also = f", which {'is' if exact else 'rounds to'} {proposed}" if proposed else ""
        return Solved(f"{question} is {low} in every {_world(question)}{also}.", text=text)
    value = proposed if exact else f"a value that rounds to {proposed}"
    also = f", so {value} is one possibility among many" if proposed else ""
    return Gap(f"The facts do not fix {question}: {_truth(low, high)}{also}.", text=text)


def refuted(question: Quantity, low: Bound, high: Bound, proposed: str) -> Refuted:
    claim = f"{question} is not {proposed} in any {_world(question)}: {_truth(low, high)}."
    return Refuted(claim, text=proposed)


def collided(question: Quantity, facts: Sequence[Fact], collision: Collision) -> NoSolution:
    listed = "; ".join(fact.text for fact in facts)
    if collision.question:
        claim = f"{question} has no value: its condition `{question.given.text}` cannot occur"
        claim += f", given {listed}." if facts else "."
    else:
        claim = f"No world fits {'these facts together' if facts[1:] else 'this fact'}: {listed}."
        # If the dual uses "this condition occurs", the numbers force one such to probability 0.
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
    if collision.without is not None and facts[1:]:
        claim += " The set is minimal: without any one of them, the rest do not collide."
    return NoSolution(claim)


def _world(question: Quantity) -> str:
    lets = "" if question.given.certain else f" and lets `{question.given.text}` occur"
    return f"world that fits the facts{lets}"


def _truth(low: Bound, high: Bound) -> str:
    comma = "" if low.reached else ","
    return f"it is {low}" if low == high else f"it ranges from {low}{comma} to {high}"
