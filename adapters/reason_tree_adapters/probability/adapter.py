"""Each branch is one set of facts, and one transition solves it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from reason_tree.contract import Check, Status, Stop
from reason_tree_adapters.probability.bound import Bounded, Collided, NotLinear, bound
from reason_tree_verifiers.probability.facts import Puzzle
from reason_tree_verifiers.probability.problem import ProbabilityProblem


class Solution(NamedTuple):
    scenario: str | None
    puzzle: Puzzle
    found: Bounded | Collided | NotLinear


State = ProbabilityProblem | Solution


class Bounding:
    """An action names a scenario, or is `None` for the stated facts alone. Only that is a goal."""

    blocking, concurrency = True, 1

    def __init__(self, scenarios: Sequence[str | None]) -> None:
        self._scenarios = list(scenarios)
        self.solved: dict[str | None, Solution] = {}

    def state(self, problem: ProbabilityProblem) -> State:
        return problem

    def actions(self, state: State) -> list[str | None]:
        return self._scenarios

    def transition(self, state: State, scenario: str | None) -> State:
        assert isinstance(state, ProbabilityProblem)
        puzzle = state.puzzle(scenario)
        self.solved[scenario] = Solution(scenario, puzzle, bound(puzzle))
        return self.solved[scenario]

    def check(self, state: State) -> Check:
        stated = isinstance(state, Solution) and state.scenario is None
        return Check(Status.PASS if stated else Status.OPEN)

    def stop(self, state: State, check: Check) -> Stop:
        if check.status is Status.PASS:
            return Stop.SUBMIT
        return Stop.END if isinstance(state, Solution) else Stop.EXPAND

    def describe(self, state: State, scenario: str | None) -> str:
        return "the stated facts" if scenario is None else f"scenario: {scenario}"

    def snapshot(self, state: State) -> dict[str, Any] | None:
        if isinstance(state, Solution) and isinstance(state.found, Bounded):
            return state.found.answer.model_dump()
        return None
