"""Each branch is one set of facts, and one transition solves it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from reason_tree.contract import Check, GeneralExtras, SlowStepExtras, Status, Stop
from reason_tree_adapters.probability.bound import Bounded, bound
from reason_tree_verifiers.probability.certificate import Certificate
from reason_tree_verifiers.probability.problem import ProbabilityProblem
from reason_tree_verifiers.shared.linear_constraints import System


class FactSet(NamedTuple):
    problem: ProbabilityProblem
    found: Bounded | Certificate | System | None = None


class Bounding(GeneralExtras[FactSet, str | None], SlowStepExtras):
    """An action names a scenario, or is `None` for the stated facts alone."""

    blocking, concurrency = True, 1

    def __init__(self, scenarios: Sequence[str | None]) -> None:
        self._scenarios = list(scenarios)

    def state(self, problem: ProbabilityProblem) -> FactSet:
        return FactSet(problem)

    def actions(self, state: FactSet) -> list[str | None]:
        return self._scenarios

    def transition(self, state: FactSet, scenario: str | None) -> FactSet:
        return FactSet(state.problem, bound(state.problem.puzzle(scenario)))

    def check(self, state: FactSet) -> Check:
        return Check(Status.OPEN if state.found is None else Status.PASS)

    def stop(self, state: FactSet, check: Check) -> Stop:
        return Stop.usual(check)

    def describe(self, state: FactSet, scenario: str | None) -> str:
        return "the stated facts" if scenario is None else f"scenario: {scenario}"

    def snapshot(self, state: FactSet) -> dict[str, Any] | None:
        return state.found.answer.model_dump() if isinstance(state.found, Bounded) else None
