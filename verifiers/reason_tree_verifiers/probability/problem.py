"""Facts about yes/no events, and one more probability to find."""

from typing import Annotated, Self

from pydantic import Field, model_validator
from pydantic_core import PydanticCustomError

from reason_tree.contract import Problem
from reason_tree_verifiers.shared.fact_parser import parse
from reason_tree_verifiers.shared.fact_parser.spellings import PastLimit
from reason_tree_verifiers.shared.linear_constraints import Puzzle

MAX_FACTS = 200
MAX_LENGTH = 1000
MAX_SCENARIOS = 20

_Statement = Annotated[str, Field(max_length=MAX_LENGTH)]
_Statements = Annotated[list[_Statement], Field(max_length=MAX_FACTS)]


class ProbabilityProblem(Problem):
    facts: _Statements = Field(description="What is known, such as `P(a | b) = 90%`.")
    question: _Statement = Field(description="The probability to find, such as `P(b | a)`.")
    scenarios: dict[str, _Statements] = Field(
        default={},
        max_length=MAX_SCENARIOS,
        description="Named assumptions, each shown beside the answer and never as it.",
    )

    def puzzle(self, scenario: str | None = None) -> Puzzle:
        assumed = [] if scenario is None else self.scenarios[scenario]
        return parse([*self.facts, *assumed], self.question)

    @model_validator(mode="after")
    def _parses(self) -> Self:
        try:
            for scenario in [None, *self.scenarios]:
                self.puzzle(scenario)
        except PastLimit as error:
            raise PydanticCustomError("too_large", "{why}", {"why": str(error)}) from None
        return self
