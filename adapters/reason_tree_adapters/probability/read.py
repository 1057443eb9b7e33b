"""Problems and answers as people write them, rewritten in plain notation."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from pydantic import field_validator

from reason_tree.contract import InputError, Run
from reason_tree_adapters.probability.names import likely_typos, refuse_confusable
from reason_tree_adapters.probability.notation import respell, respell_number
from reason_tree_verifiers.probability.problem import MAX_LENGTH, ProbabilityProblem
from reason_tree_verifiers.shared.fact_parser import names_in, parse
from reason_tree_verifiers.shared.fact_parser.spellings import (
    NAME,
    PastLimit,
    plain_line,
    plain_number,
    value_of,
)
from reason_tree_verifiers.shared.linear_constraints import Puzzle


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

    def puzzle(self, scenario: str | None = None) -> Puzzle:
        plain, _ = _rewritten(_lines(self))
        facts = [*self.facts, *([] if scenario is None else self.scenarios[scenario])]
        puzzle = parse([plain[line] for line in facts], plain[self.question])
        refuse_confusable(puzzle.events)
        return puzzle


def interpret(run: Run[ProbabilityProblem]) -> ProbabilityProblem:
    written = run.problem
    plain, warnings = _rewritten(_lines(written))
    if changed := {line: read for line, read in plain.items() if read != line}:
        run.details["read_as"] = changed
    problem = ProbabilityProblem(
        id=written.id,
        facts=[plain[line] for line in written.facts],
        question=plain[written.question],
        scenarios={name: [plain[n] for n in lines] for name, lines in written.scenarios.items()},
    )
    for warning in [*warnings, *likely_typos(problem)]:
        run.warn(warning)
    return problem


def _lines(problem: ProbabilityProblem) -> tuple[str, ...]:
    assumed = (line for lines in problem.scenarios.values() for line in lines)
    return (*problem.facts, problem.question, *assumed)


@lru_cache(maxsize=1)  # Each scenario is validated with the same lines.
def _rewritten(lines: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """Each line in plain notation, and warnings of other likely readings."""
    plain: dict[str, str] = {}
    warnings: list[str] = []
    try:
        for line in lines:
            plain[line] = plain_line(respell(line, warnings.append))
        names = {name for read in plain.values() for name in names_in(read)}
        for line, read in plain.items():
            if raised := names.intersection(re.findall(r"\^([cC])\b", line)):
                raise ValueError(
                    f"^{min(raised)} may be a complement, or `and {min(raised)}`; write it in words"
                )
            plain[line] = _saved_form(line, _with_prefixes_read(read, names))
    except ValueError as error:
        raise type(error)(f"in {line!r}: {error}") from None
    return plain, warnings


def _with_prefixes_read(line: str, names: set[str]) -> str:
    """Beside an event `smoker`, `non-smoker` is its complement."""

    def read(word: re.Match[str]) -> str:
        rest = re.sub(r"(?i)^no[nt]?[-_]", "", word[0])
        return f"not {rest}" if rest != word[0] and rest in names else word[0]

    return re.sub(NAME, read, line)


def _saved_form(written: str, plain: str) -> str:
    """The line as written, if that means the same and rewriting only spaces or lengthens it."""
    if plain.replace(" ", "") == written.replace(" ", "") or len(plain) > MAX_LENGTH:
        with suppress(ValueError):
            if plain_line(written) == plain:
                return written
    if len(plain) > MAX_LENGTH:
        raise PastLimit(f"in plain notation it is past the limit of {MAX_LENGTH:,} characters")
    return plain


def proposed_number(text: str) -> str:
    try:
        number = plain_number(respell_number(text))
        if 1 < value_of(number) <= 100 and not {"%", "/"} & set(number):
            raise ValueError(f"{number} is more than 1; a percentage needs its % sign")
    except ValueError as error:
        raise InputError(f"--answer: {error}", field="answer") from None
    return number
