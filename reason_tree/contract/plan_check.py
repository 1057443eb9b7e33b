"""Check a plan, and what a search's certificate shows of every other plan.

The certificate lists closed states, all of whose successors are listed too, and a frontier. So
every plan passes through a listed goal or a frontier state, at no less than the cost listed, and
the cheapest of those is a lower bound. It takes no consistent `bound`, only an admissible one.
"""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from math import inf, isclose, isnan, nextafter
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from pydantic import NonNegativeInt, StrictBool, StrictStr

from reason_tree.contract.objective import Cost, Number, Objective, exact
from reason_tree.contract.problem import Record
from reason_tree.contract.verdict import (
    CouldNotRun,
    Flaw,
    Gap,
    NoSolution,
    Refuted,
    Solved,
    Verdict,
)

S = TypeVar("S")


class Plan(Record):
    actions: list[StrictStr]


class Searched(Record):
    """Each state is given as the number of a closed state, and the action taken from it."""

    closed: list[tuple[NonNegativeInt, StrictStr]]
    """Numbered from 1. The start is number 0, and is closed too."""
    frontier: list[tuple[NonNegativeInt, StrictStr, Cost]]
    """With the bound on the cost still to come."""


class PlanEvidence(Record):
    search: Searched | None = None
    rival: list[StrictStr] | None = None
    """Another plan: a cheaper one, or a second solution."""
    only: StrictBool = False
    """For `replay`, which has no other way to know: whether the solution must be unique."""


class SpaceRules(Protocol[S]):
    async def successors(self, state: S) -> Iterable[tuple[str, S, Number]]: ...
    def identity(self, state: S, /) -> Hashable: ...
    def is_goal(self, state: S) -> bool: ...
    def bound(self, state: S) -> Number: ...


@dataclass
class Coverage:
    """What the certificate shows."""

    least_cost: Number = inf
    plans: list[tuple[int, str]] = field(default_factory=list)
    """The last step of each way into a goal."""
    complete: bool = True
    """Whether the frontier holds nothing but goals and dead ends."""
    identities: dict[int, Hashable] = field(default_factory=dict)
    """Of each closed state, by its number."""
    ways_in: Counter[Hashable] = field(default_factory=Counter)

    def only_plan(self, searched: Searched) -> list[str] | None:
        """Any second plan would join this one at the goal, or at a state with two ways in."""
        if not self.complete or len(self.plans) != 1:
            return None
        number, action = self.plans[0]
        actions = [action]
        while self.ways_in[self.identities[number]] == (number > 0):
            if number == 0:
                return actions[::-1]
            number, action = searched.closed[number - 1]
            actions.append(action)
        return None


class _Walked(NamedTuple):
    cost: Number
    fault: str = ""


class PlanCheck(Generic[S]):
    def __init__(self, rules: SpaceRules[S], start: S) -> None:
        self.rules, self.start = rules, start

    async def verdict(self, answer: Any, evidence: PlanEvidence, only: bool) -> Verdict:
        if answer is None:
            if evidence.rival or (await self.coverage(evidence.search)).least_cost < inf:
                raise Flaw("the certificate leaves a way to the goal open", "incomplete")
            return NoSolution("No plan reaches the goal.")
        actions = Plan.model_validate(answer).actions
        plan = await self._walk(actions)
        if plan.fault:
            return Refuted(f"This plan fails: {plan.fault}.")
        rival = plan if evidence.rival is None else await self._walk(evidence.rival)
        if rival.fault:
            raise Flaw(f"the rival plan fails: {rival.fault}", "rival_fails")
        if only and evidence.rival not in (None, actions):
            return Gap(
                f"There is more than one solution: {_text(actions)}; and {_text(evidence.rival)}.",
                settle=["Add a fact or a constraint that one of the two breaks."],
            )
        coverage = await self.coverage(evidence.search)
        if not only:
            return _priced(actions, plan.cost, coverage.least_cost, min(plan.cost, rival.cost))
        if not actions or (evidence.search and coverage.only_plan(evidence.search) == actions):
            return Solved("This is the only plan that ends at the first goal it meets.")
        return CouldNotRun(
            "this is a solution, but it is not shown to be the only one",
            "not_shown_unique",
            settle=["Search to the end with --strategy unique, and a higher --max-nodes."],
        )

    async def coverage(self, searched: Searched | None) -> Coverage:
        rules, at_start = self.rules, self._through(0, self.start)
        if searched is None or rules.is_goal(self.start):
            return Coverage(at_start, complete=False)
        found, closed = Coverage(), _numbered(searched)
        frontier = {(parent, action): bound for parent, action, bound in searched.frontier}
        reached: dict[int, tuple[S, Number]] = {0: (self.start, 0)}
        listed: dict[Hashable, Number] = {rules.identity(self.start): 0}
        """The least cost at which each state is closed, or on the frontier."""
        left_out: list[tuple[Hashable, Number, str, S]] = []
        for number in range(len(searched.closed) + 1):
            if number not in reached:  # By these rules, its action is not legal.
                continue
            state, cost = reached.pop(number)
            found.identities[number] = rules.identity(state)
            for action, (after, step) in (await self._successors(state)).items():
                place, total, identity = (number, action), cost + step, rules.identity(after)
                found.ways_in[identity] += 1
                if at_goal := rules.is_goal(after):
                    found.plans.append(place)
                if place in closed and not at_goal:
                    reached[closed[place]] = after, total
                elif place in frontier or place in closed:
                    if _exceeds(frontier.get(place, 0), own := self._bound(after)):
                        raise Flaw(f"the bound after {action} is too high", "bound_raised")
                    found.complete &= at_goal or own == inf
                    found.least_cost = min(found.least_cost, _sum(total, own))
                elif at_goal:
                    raise Flaw(f"the certificate leaves out the goal after {action}", "uncovered")
                else:
                    if total < listed.get(identity, inf):
                        left_out.append((identity, total, action, after))
                    continue
                listed[identity] = min(total, listed.get(identity, inf))
        for identity, total, action, after in left_out:
            if total < listed.get(identity, inf) and self._bound(after) < inf:
                raise Flaw(f"the certificate does not cover {action}", "uncovered")
        found.least_cost = max(found.least_cost, at_start)
        return found

    async def _walk(self, actions: list[str]) -> _Walked:
        state, highest = self.start, self._through(0, self.start)
        cost: Number = 0
        for number, action in enumerate(actions, 1):
            if action not in (successors := await self._successors(state)):
                refuse_commas(action, successors)
                return _Walked(0, f"action {number}, {action}, is not available there")
            state, step = successors[action]
            cost += step
            highest = max(highest, self._through(cost, state))
        if not self.rules.is_goal(state):
            return _Walked(0, "it does not end at the goal")
        if _exceeds(highest, cost):
            raise Flaw("`bound` overestimates along this very plan", "bound_overestimates")
        return _Walked(cost)

    async def _successors(self, state: S) -> dict[str, tuple[S, Number]]:
        found: dict[str, tuple[S, Number]] = {}
        for action, after, cost in await self.rules.successors(state):
            if not cost >= 0:
                raise Flaw(f"{action} costs {cost}, and no cost may be negative", "negative_cost")
            if cost < inf:
                other, other_cost = found.setdefault(action, (after, cost))
                same = other is after or self.rules.identity(other) == self.rules.identity(after)
                if not same or other_cost != cost:
                    raise Flaw(f"several actions are written {action}", "ambiguous_action")
        return found

    def _through(self, cost: Number, state: S) -> Number:
        """The least that a plan costs which has reached this state at this cost."""
        return _sum(cost, self._bound(state))

    def _bound(self, state: S) -> Number:
        bound = 0 if self.rules.is_goal(state) else self.rules.bound(state)
        if isinstance(bound, float) and isnan(bound):
            raise Flaw("`bound` is NaN, which bounds nothing", "bound_is_nan")
        return max(bound, 0)


def refuse_commas(action: str, available: Iterable[str]) -> None:
    """A plan as it is printed, with commas, is not one action that fails."""
    if any(action.startswith((f"{each},", f"{each} ,")) for each in available):
        raise Flaw("write the actions with semicolons between them, not commas", "commas")


def _numbered(searched: Searched) -> dict[tuple[int, str], int]:
    closed = searched.closed
    if any(parent > len(closed) for parent, *_ in searched.frontier):
        raise Flaw("a frontier state has no parent", "malformed")
    if any(parent >= number for number, (parent, _) in enumerate(closed, 1)):
        raise Flaw("a closed state comes before its parent", "malformed")
    return {place: number for number, place in enumerate(closed, 1)}


def _priced(actions: list[str], cost: Number, least: Number, best_known: Number) -> Solved:
    if _exceeds(least, best_known):
        raise Flaw("a plan costs less than the certificate allows: check `key`", "contradicted")
    objective = Objective(value=cost, bound=_shown(min(least, best_known), cost))
    value, bound = exact(cost), exact(objective.bound)
    steps = f"{len(actions)} action{'s' * (len(actions) != 1)}"
    claim = f"This plan reaches the goal in {steps}, at a cost of {value}"
    if objective.optimal:
        return Solved(f"{claim}, and no plan costs less.", objective=objective)
    gap = f"no plan costs less than {bound}, which leaves a gap of {value - bound}"
    if best_known < cost:
        more = f"It costs {exact(cost - best_known)} more than the best known"
        return Solved(f"{claim}. {more}, at {exact(best_known)}; {gap}.", objective=objective)
    settle = ["To close the gap, search further with --strategy astar and a higher --max-nodes."]
    return Solved(f"{claim}. It is not proved best: {gap}.", objective=objective, settle=settle)


class _FromFloat(Fraction):
    """An exact cost plus a float bound, with no rounding."""


def _sum(cost: Number, bound: Number) -> Number:
    """A float bound must not round an exact cost."""
    if isinstance(bound, float) and not isinstance(cost, float) and bound < inf:
        return cost + int(bound) if bound.is_integer() else _FromFloat(cost + Fraction(bound))
    return cost + bound


def _shown(bound: Number, cost: Number) -> Number:
    if not isinstance(bound, _FromFloat) or bound == cost:
        return bound
    return float(bound) if float(bound) <= bound else nextafter(float(bound), -inf)


def _exceeds(one: Number, other: Number) -> bool:
    """By more than floats may be off."""
    inexact = isinstance(one, float | _FromFloat) or isinstance(other, float | _FromFloat)
    return one > other and not (inexact and isclose(one, other))


def _text(actions: list[str] | None) -> str:
    return ", ".join(actions or ["doing nothing"])
