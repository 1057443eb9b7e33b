"""Facts about yes/no events, and one more probability to find."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator
from pydantic_core import PydanticCustomError

from reason_tree.contract import Problem
from reason_tree_verifiers.probability.facts import Puzzle
from reason_tree_verifiers.probability.numbers import TooLarge
from reason_tree_verifiers.probability.parse import parse

MAX_FACTS = 200
MAX_SCENARIOS = 20


def _lines(value: Any) -> Any:
    if isinstance(value, str):
        return [line for line in value.splitlines() if line.strip()]
    lines = value if isinstance(value, list | tuple) else [value]
    return [line for line in lines if line is not None]


def _line(value: Any) -> Any:
    if isinstance(value, dict):
        raise ValueError("write a fact with = rather than a colon, as in P(a) = 0.1")
    if isinstance(value, int | float):
        raise ValueError("this is a number alone; inside YAML's [ ], put a fact in quotes")
    return value


Line = Annotated[str, Field(max_length=1000), BeforeValidator(_line)]
Lines = Annotated[list[Line], Field(max_length=MAX_FACTS), BeforeValidator(_lines)]


class ProbabilityProblem(Problem):
    facts: Lines = Field(description="What is known, such as `P(a | b) = 90%`.")
    question: Line = Field(description="The probability to find, such as `P(b | a)`.")
    scenarios: dict[str, Lines] = Field(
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
        except TooLarge as error:
            raise PydanticCustomError("too_large", "{why}", {"why": str(error)}) from None
        return self
