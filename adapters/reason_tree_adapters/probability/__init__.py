"""Probability: the tight range that the facts allow, and what to measure to close it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reason_tree.contract import Candidate, Domain, Finding, InputError, Run, require_extra
from reason_tree_adapters.probability.pictures import picture
from reason_tree_verifiers.probability.numbers import read_number
from reason_tree_verifiers.probability.problem import ProbabilityProblem

_Run = Run[ProbabilityProblem]


def _adapter(run: _Run) -> Any:
    require_extra("data", "highspy", "numpy", by="probability")
    from reason_tree_adapters.probability.adapter import Bounding

    return Bounding([None])


async def _conclude(
    run: _Run, finding: Finding[Any, Any], proposed: str | None = None
) -> Candidate | None:
    from reason_tree_adapters.probability.conclude import conclude

    return await conclude(run, finding.best.state, proposed) if finding.kind == "goal" else None


async def _judge(run: _Run, text: str) -> Candidate:
    try:
        if 1 < read_number(text) <= 100 and not re.search("%|percent|/", text.lower()):
            raise ValueError(f"{text.strip()} is more than 1; a percentage needs its % sign")
    except ValueError as error:
        raise InputError(f"--answer: {error}", field="answer") from None
    finding = await run.explore(_adapter(run), run.problem, "dfs")
    return await _conclude(run, finding, " ".join(text.split())) or Candidate(None)


def _examples(folder: Path) -> Iterator[ProbabilityProblem]:
    test = ["P(ill) = 1%", "P(positive | ill) = 90%", "P(positive | not ill) = 1/20"]
    yield ProbabilityProblem(facts=test, question="P(ill | positive)")
    yield ProbabilityProblem(facts=["P(a) < 0.5", "P(b) = 0.7"], question="P(a and b)")
    yield ProbabilityProblem(facts=["P(a) = 0.5", "P(a and b) = 0.7"], question="P(b)")
    independent = ["P(a) = 0.5", "P(b) = 0.2", "independent(a, b)"]
    yield ProbabilityProblem(facts=independent, question="P(a or b)")


domain = Domain(
    name="probability",
    summary=(
        "Bound a probability exactly, and name what to measure if the facts do not fix it. "
        "INPUT is a YAML or JSON file of facts and a question."
    ),
    problem=ProbabilityProblem,
    adapter=_adapter,
    conclude=_conclude,
    judge=_judge,
    strategy="dfs",
    picture=picture,
    examples=_examples,
)
