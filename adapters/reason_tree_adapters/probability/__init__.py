"""Probability: the tight range that the facts allow, and what to measure to close it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reason_tree.contract import Budget, Candidate, Domain, Finding, InputError, Run, require_extra
from reason_tree_adapters.probability.pictures import picture
from reason_tree_adapters.probability.read import WrittenProblem, interpret, proposed_number
from reason_tree_verifiers.probability.problem import ProbabilityProblem

_Run = Run[ProbabilityProblem]
_Finding = Finding[Any, Any]
_MAY_MEAN_ZERO = re.compile(r"\b(?:impossible|not possible|none)[\s.!}$*]*$", re.IGNORECASE)


def _adapter(run: _Run) -> Any:
    require_extra("data", "highspy", "numpy", by="probability")
    from reason_tree_adapters.probability.adapter import Bounding

    return Bounding([None])


async def _conclude(run: _Run, finding: _Finding, proposed: str | None = None) -> Candidate | None:
    from reason_tree_adapters.probability.conclude import conclude

    return await conclude(run, finding.best.state, proposed) if finding.kind == "goal" else None


async def read_answer(run: _Run, text: str) -> Candidate:
    if len(text) <= 100 and _MAY_MEAN_ZERO.search(text):
        found = await _conclude(run, await run.explore(_adapter(run), run.problem, "dfs"))
        if found and found.answer is not None:
            message = "--answer: that may mean a probability of 0, or facts that conflict"
            raise InputError(f'{message}; give a number, or "no solution"', "ambiguous_answer")
    proposed = proposed_number(text)
    finding = await run.explore(_adapter(run), run.problem, "dfs")
    return await _conclude(run, finding, proposed) or Candidate(None)


def _examples(folder: Path) -> Iterator[ProbabilityProblem]:
    test = ["P(ill) = 1%", "P(positive | ill) = 90%", "P(positive | not ill) = 1/20"]
    yield WrittenProblem(facts=test, question="P(ill | positive)")
    yield WrittenProblem(facts=["P(a) < 0.5", "P(b) = 0.7"], question="P(a and b)")
    yield WrittenProblem(facts=["P(a) = 0.5", "P(a and b) = 0.7"], question="P(b)")
    yield WrittenProblem(facts=["P(a) = 0.5", "independent(a, b)"], question="P(a | b)")


domain = Domain[ProbabilityProblem](
    name="probability",
    summary=(
        "Bound a probability exactly, and name what to measure if the facts do not fix it. "
        "INPUT is a YAML or JSON file of facts and a question."
    ),
    problem=WrittenProblem,
    interpret=interpret,
    adapter=_adapter,
    conclude=_conclude,
    judge=read_answer,
    strategy="dfs",
    budget=Budget(seconds=120),
    picture=picture,
    examples=_examples,
)
