"""SQL: run rival queries on the data, and keep those that no invariant rules out."""

import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from pydantic import Field

from reason_tree.contract import (
    Candidate,
    Domain,
    Finding,
    InputError,
    Record,
    Run,
    did_you_mean,
    validate,
)
from reason_tree_adapters.sql.adapter import Contest, unfenced
from reason_tree_adapters.sql.conclude import conclude
from reason_tree_adapters.sql.pictures import picture
from reason_tree_verifiers.sql.invariants import MAX_QUERY_LENGTH
from reason_tree_verifiers.sql.problem import SqlProblem
from reason_tree_verifiers.sql.session import open_session

_Run = Run[SqlProblem]


class Options(Record):
    sample: int | None = Field(
        default=None,
        ge=1,
        le=10**12,
        description="Try candidates on the first N rows of each table first, only to order them.",
    )
    query_timeout: float | None = Field(
        default=None, description="Seconds for one query and its invariants. Default: 30."
    )
    memory: int | None = Field(
        default=None, description="Megabytes for the tables and one query. Default: 4096."
    )


@asynccontextmanager
async def _adapter(run: _Run, submitted: str | None = None) -> AsyncIterator[Contest]:
    if not (run.problem.candidates or run.propose or submitted):
        message = "there are no candidates; list some, or name a --model and add --propose"
        raise InputError(message, field="candidates")
    if run.propose and not run.problem.question:
        raise InputError("--propose needs a `question` for the model", field="question")
    async with open_session(run.problem) as session:
        for warning in session.warnings:
            run.warn(warning)
        yield Contest(run.problem, session, run.options.sample, submitted)


async def _conclude(run: _Run, finding: Finding[Any, Any]) -> Candidate:
    # The tables need not be held twice while the verifier loads its own.
    await finding.adapter.session.stop()
    return conclude(run.problem, finding.adapter)


async def _judge(run: _Run, text: str) -> Candidate:
    """A candidate's name or a file's is no SQL, and must not be refuted for that."""
    query = run.problem.candidates.get(text.strip()) or unfenced(text)
    if re.fullmatch(r"[\w./\\:~-]*|[\w./\\:~ -]*\.sql", query):
        raise InputError(
            "--answer: give the query itself, or the name of a candidate."
            + did_you_mean(query, run.problem.candidates),
            field="answer",
        )
    if len(query) > MAX_QUERY_LENGTH:
        message = f"--answer: longer than the limit of {MAX_QUERY_LENGTH:,} characters"
        raise InputError(message, "too_large", "answer")
    async with _adapter(run, query) as contest:
        await run.explore(contest, run.problem, "dfs")
    return conclude(run.problem, contest)


def _examples(folder: Path) -> Iterator[SqlProblem]:
    (folder / "sales.csv").write_text("shop,amount\nnorth,10\nnorth,4\nsouth,7\n", encoding="utf-8")
    problem = {
        "tables": {"sales": "sales.csv"},
        "candidates": {
            "largest": "SELECT shop, max(amount) AS total FROM sales GROUP BY shop",
            "sum": "SELECT shop, sum(amount) AS total FROM sales GROUP BY shop",
        },
        "invariants": {"totals agree": {"column": "total", "equals": 21}},
    }
    yield validate(SqlProblem, problem, root=folder)


domain = Domain(
    name="sql",
    summary=(
        "Run rival queries on your tables, and test each against invariants. "
        "INPUT is a YAML or JSON file that names all three."
    ),
    problem=SqlProblem,
    options=Options,
    adapter=_adapter,
    conclude=_conclude,
    judge=_judge,
    strategy="dfs",
    picture=picture,
    examples=_examples,
)
