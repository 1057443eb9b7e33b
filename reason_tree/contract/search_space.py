"""Check a search's certificate by a verifier's own rules, with no search.

The certificate lists closed states, all of whose successors are listed too, and a frontier. So
every plan passes through a listed goal or a frontier state, at no less than the cost listed, and
the cheapest of those is a lower bound. It takes no consistent `bound`, only an admissible one.
"""

from collections.abc import Callable, Coroutine, Hashable, Iterable
from dataclasses import dataclass
from math import inf, isclose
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
T = TypeVar("T")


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
    def solution(self, goal: S, /) -> Hashable: ...
    def is_goal(self, state: S) -> bool: ...
    def bound(self, state: S) -> Number: ...


@dataclass(frozen=True)
class SearchSpace(Generic[S]):
    """A verifier's own account of a problem that is solved by a list of actions."""

    start: S
    """States are hashable, and equal if they have the same future."""
    successors: Callable[[S], Iterable[tuple[str, S, Number]]]
    """Every legal action from a state: its text, the state after it, and its cost."""
    is_goal: Callable[[S], bool]
    bound: Callable[[S], Number] = lambda state: 0
    """Never more than the cheapest way from a state to a goal. Infinity marks a dead end."""

    def verdict(self, answer: Any, certificate: Any, *, only: bool = False) -> Verdict:
        """On the default answer and certificate. With `only`, the solution must be unique."""
        evidence = PlanEvidence.model_validate(certificate)
        return _finish(PlanCheck(_OwnRules(self), self.start).verdict(answer, evidence, only))

    def least_cost(self, certificate: Any) -> Number:
        """What a finding's `evidence` shows that any plan costs at least; infinity if none exists.

        For a verifier with an answer of its own. PlanEvidence that fails ends it as `Rejected`.
        """
        searched = PlanEvidence.model_validate(certificate).search
        return _finish(PlanCheck(_OwnRules(self), self.start).coverage(searched)).least_cost


@dataclass(frozen=True)
class _OwnRules(Generic[S]):
    space: SearchSpace[S]

    async def successors(self, state: S) -> Iterable[tuple[str, S, Number]]:
        return self.space.successors(state)

    def identity(self, state: S) -> Hashable:
        return state

    solution = identity

    def is_goal(self, state: S) -> bool:
        return self.space.is_goal(state)

    def bound(self, state: S) -> Number:
        return self.space.bound(state)


def _finish(work: Coroutine[Any, Any, T]) -> T:
    """The check is async only for `replay`. With plain functions it never has to wait."""
    try:
        work.send(None)
    except StopIteration as done:
        result: T = done.value
        return result
    raise TypeError("a SearchSpace takes plain functions")


class Coverage(NamedTuple):
    least_cost: Number
    goals: set[Hashable]
    complete: bool
    """Whether the frontier holds nothing but goals and dead ends."""


class _Walked(NamedTuple):
    end: Hashable
    cost: Number
    fault: str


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
        rival = None if evidence.rival is None else await self._walk(evidence.rival)
        if rival and rival.fault:
            raise Flaw(f"the rival plan fails: {rival.fault}", "rival_fails")
        if only and rival and rival.end != plan.end:
            return Gap(
                f"There is more than one solution: {_text(actions)}; and {_text(evidence.rival)}.",
                settle=["Add a fact or a constraint that one of the two breaks."],
            )
        coverage = await self.coverage(evidence.search)
        if not only:
            return _priced(actions, plan.cost, coverage.least_cost, rival)
        if coverage.complete and coverage.goals == {plan.end}:
            return Solved("This is the only solution: no plan reaches another goal first.")
        return CouldNotRun(
            "this is a solution, but it is not shown to be the only one",
            "not_shown_unique",
            settle=["Search to the end with --strategy unique, and a higher --max-nodes."],
        )

    async def coverage(self, searched: Searched | None) -> Coverage:
        rules = self.rules
        if searched is None or rules.is_goal(self.start):
            at_goal = rules.is_goal(self.start)
            goals = {rules.solution(self.start)} if at_goal else set()
            return Coverage(self._bound(self.start), goals, at_goal)
        closed = _numbered(searched)
        frontier = {(parent, action): bound for parent, action, bound in searched.frontier}
        reached: dict[int, tuple[S, Number]] = {0: (self.start, 0)}
        listed: dict[Hashable, Number] = {rules.identity(self.start): 0}
        """The least cost at which each state is closed, or on the frontier."""
        left_out: dict[Hashable, tuple[Number, str, S]] = {}
        least: Number = inf
        goals, complete = set(), True
        for number in range(len(searched.closed) + 1):
            if number not in reached:  # By these rules, its action is not legal.
                continue
            state, cost = reached.pop(number)
            for action, (after, step) in (await self._successors(state)).items():
                place, total, identity = (number, action), cost + step, rules.identity(after)
                if rules.is_goal(after):
                    if place not in frontier and place not in closed:
                        raise Flaw(
                            f"the certificate leaves out the goal after {action}", "uncovered"
                        )
                    goals.add(rules.solution(after))
                    least = min(least, total)
                if place in frontier and place not in closed:
                    if frontier[place] > (own := self._bound(after)):
                        raise Flaw(f"the bound after {action} is too high", "bound_raised")
                    complete &= own == inf or rules.is_goal(after)
                    least = min(least, total + own)
                elif place in closed:
                    reached[closed[place]] = after, total
                else:
                    if identity not in left_out or total < left_out[identity][0]:
                        left_out[identity] = total, action, after
                    continue
                listed[identity] = min(total, listed.get(identity, inf))
        for identity, (total, action, after) in left_out.items():
            if total < listed.get(identity, inf) and self._bound(after) < inf:
                raise Flaw(f"the certificate does not cover {action}", "uncovered")
        return Coverage(max(least, self._bound(self.start)), goals, complete)

    async def _walk(self, actions: list[str]) -> _Walked:
        state, estimates = self.start, [self._bound(self.start)]
        costs: list[Number] = [0]
        for number, action in enumerate(actions, 1):
            if action not in (successors := await self._successors(state)):
                return _Walked(None, 0, f"action {number}, {action}, is not available there")
            state, step = successors[action]
            costs.append(costs[-1] + step)
            estimates.append(costs[-1] + self._bound(state))
        if not self.rules.is_goal(state):
            return _Walked(None, 0, "it does not end at the goal")
        if max(estimates) > costs[-1] and not _rounding(max(estimates), costs[-1]):
            raise Flaw("`bound` overestimates along this very plan", "bound_overestimates")
        return _Walked(self.rules.solution(state), costs[-1], "")

    async def _successors(self, state: S) -> dict[str, tuple[S, Number]]:
        found: dict[str, tuple[S, Number]] = {}
        for action, after, cost in await self.rules.successors(state):
            if not cost >= 0:
                raise Flaw(f"{action} costs {cost}, and no cost may be negative", "negative_cost")
            other, other_cost = found.setdefault(action, (after, cost))
            same = other is after or self.rules.identity(other) == self.rules.identity(after)
            if not same or other_cost != cost:
                raise Flaw(f"several actions are written {action}", "ambiguous_action")
        return found

    def _bound(self, state: S) -> Number:
        return 0 if self.rules.is_goal(state) else max(self.rules.bound(state), 0)


def _numbered(searched: Searched) -> dict[tuple[int, str], int]:
    closed = searched.closed
    if any(parent > len(closed) for parent, *_ in searched.frontier):
        raise Flaw("a frontier state has no parent", "malformed")
    if any(parent >= number for number, (parent, _) in enumerate(closed, 1)):
        raise Flaw("a closed state comes before its parent", "malformed")
    return {place: number for number, place in enumerate(closed, 1)}


def _priced(actions: list[str], cost: Number, least: Number, rival: _Walked | None) -> Solved:
    value, bound = exact(cost), exact(min(least, cost, rival.cost if rival else inf))
    steps = f"{len(actions)} action{'s' * (len(actions) != 1)}"
    claim = f"This plan reaches the goal in {steps}, at a cost of {value}"
    objective = Objective(value=value, bound=bound)
    if objective.optimal:
        return Solved(f"{claim}, and no plan costs less.", objective=objective)
    gap = f"no plan costs less than {bound}, which leaves a gap of {value - bound}"
    if rival and rival.cost < cost:
        best = (
            f"It costs {exact(cost - rival.cost)} more than the best known, at {exact(rival.cost)}"
        )
        return Solved(f"{claim}. {best}; {gap}.", objective=objective)
    settle = ["To close the gap, search further with --strategy astar and a higher --max-nodes."]
    return Solved(f"{claim}. It is not proved best: {gap}.", objective=objective, settle=settle)


def _rounding(one: Number, other: Number) -> bool:
    return (isinstance(one, float) or isinstance(other, float)) and isclose(one, other)


def _text(actions: list[str] | None) -> str:
    return ", ".join(actions or ["doing nothing"])
