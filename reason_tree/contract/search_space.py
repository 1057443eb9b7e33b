"""A verifier's own rules, against which a search's certificate is checked with no search."""

from collections.abc import Callable, Coroutine, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from reason_tree.contract.objective import Number
from reason_tree.contract.plan_check import PlanCheck, PlanEvidence
from reason_tree.contract.verdict import (
    Verdict,
)

S = TypeVar("S")
T = TypeVar("T")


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
        """On the default answer and certificate. With `only`, no other plan may exist."""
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
