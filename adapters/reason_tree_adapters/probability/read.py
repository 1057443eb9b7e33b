"""Problems and answers as people write them, rewritten in plain notation."""

from typing import Any, Self

from pydantic import field_validator, model_validator

from reason_tree.contract import InputError, Run
from reason_tree_adapters.probability.names import likely_typos, refuse_confusable
from reason_tree_verifiers.probability.problem import MAX_LENGTH, ProbabilityProblem
from reason_tree_verifiers.shared.fact_parser.spellings import plain_line, plain_number, value_of


class WrittenProblem(ProbabilityProblem):
    """Facts about yes/no events, and one more probability to find."""

    @field_validator("facts", mode="before")
    @classmethod
    def _listed(cls, facts: Any) -> list[Any]:
        if isinstance(facts, str):
            return [line for line in facts.splitlines() if line.strip()]
        lines = facts if isinstance(facts, list | tuple) else [facts]
        if any(isinstance(line, dict) for line in lines):
            raise ValueError("write a fact with = rather than a colon, as in P(a) = 0.1")
        if any(isinstance(line, int | float) for line in lines):
            raise ValueError("a number stands alone; inside YAML's [ ], put a fact in quotes")
        return [line for line in lines if line is not None]

    @field_validator("scenarios", mode="before")
    @classmethod
    def _each_listed(cls, given: Any) -> Any:
        return {k: cls._listed(v) for k, v in given.items()} if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for scenario in [None, *self.scenarios]:
            refuse_confusable(self.puzzle(scenario).events)
        return self


def interpret(run: Run[ProbabilityProblem]) -> ProbabilityProblem:
    def plain(line: str) -> str:
        read = plain_line(line)
        if read.replace(" ", "") == line.replace(" ", "") or len(read) > MAX_LENGTH:
            return line
        run.details.setdefault("read_as", {})[line] = read
        return read

    problem = ProbabilityProblem(
        id=run.problem.id,
        facts=list(map(plain, run.problem.facts)),
        question=plain(run.problem.question),
        scenarios={name: list(map(plain, lines)) for name, lines in run.problem.scenarios.items()},
    )
    for warning in likely_typos(problem):
        run.warn(warning)
    return problem


def proposed_number(text: str) -> str:
    try:
        number = plain_number(text)
        if 1 < value_of(number) <= 100 and not {"%", "/"} & set(number):
            raise ValueError(f"{number} is more than 1; a percentage needs its % sign")
    except ValueError as error:
        raise InputError(f"--answer: {error}", field="answer") from None
    return number
