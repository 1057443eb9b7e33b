"""Each branch is one query, and its transition runs it and the invariants on all the data."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, NamedTuple

from reason_tree.contract import (
    Check,
    GeneralExtras,
    InputError,
    ProposalExtras,
    Run,
    SlowStepExtras,
    Status,
    Stop,
)
from reason_tree_verifiers.shared.duckdb_session import (
    QueryFailed,
    QueryUndecided,
    Refused,
    identifier,
)
from reason_tree_verifiers.shared.duckdb_session.database import Database
from reason_tree_verifiers.shared.duckdb_session.session import Session
from reason_tree_verifiers.sql.certificate import (
    Answer,
    Certificate,
    QueryRun,
    apply_invariants,
    open_tables,
    reference_among,
    row_text,
    run_query,
)
from reason_tree_verifiers.sql.problem import MAX_QUERIES, SqlProblem

FAILURES_IN_PROMPT = 6


def unfenced(text: str) -> str:
    """A query as a model writes it: perhaps in a Markdown fence, with words around that."""
    fenced = re.search(r"(?ims)^\s*```(?:\w*sql\w*|duckdb|postgres)?(.*?)(```|\Z)", text)
    return (fenced[1] if fenced and fenced[1].strip() else text).strip().removesuffix("```").strip()


class TriedQuery(NamedTuple):
    answer: Answer
    run: QueryRun

    @property
    def note(self) -> str:
        if breach := self.run.breach:
            more = f" and {breach.count - 1:,} more" if breach.count > 1 else ""
            return f"{self.run.note}: {row_text(breach.columns, breach.rows[0])}{more}"
        return self.run.note


State = TriedQuery | None


class RivalQueries(GeneralExtras[State, Answer], SlowStepExtras, ProposalExtras[State, Answer]):
    """No branch is submitted alone: what a survivor is worth depends on all its rivals."""

    concurrency = batch = 1
    suggestion_tokens = 1024

    def __init__(
        self, run: Run[SqlProblem], session: Session, schema: list[str], submitted: str | None
    ) -> None:
        self._problem, self._sample, self._schema = run.problem, run.options.sample, schema
        self.session, self.submitted = session, submitted
        self._tried: dict[Answer, QueryRun] = {}
        """So that none runs twice, and each survivor is compared with an earlier one."""

    def state(self, problem: SqlProblem) -> State:
        return None

    async def actions(self, state: State) -> AsyncIterator[Answer]:
        if self.submitted:
            yield (submitted := Answer(candidate=None, query=self.submitted))
            if self._tried[submitted].status != "survived":
                return
        answers = list(Certificate().queries(self._problem).values())
        if self._sample:
            promising = {each for each in answers if await self._passes_sample(each.query)}
            answers.sort(key=lambda each: each not in promising)
        for answer in answers:
            yield answer

    async def transition(self, state: State, answer: Answer) -> TriedQuery:
        if answer not in self._tried:
            reference = earlier.query if (earlier := reference_among(self._tried)) else None
            run = await run_query(self.session, self._problem, answer.query, reference)
            self._tried[answer] = run
        return TriedQuery(answer, self._tried[answer])

    def check(self, state: State) -> Check:
        if state is None:
            return Check()
        statuses = {"survived": Status.PASS, "undecided": Status.OPEN}
        return Check(statuses.get(state.run.status, Status.FAIL), note=state.note)

    def stop(self, state: State, check: Check) -> Stop:
        return Stop.END if state else Stop.EXPAND

    def describe(self, state: State, answer: Answer) -> str:
        if answer.candidate is not None:
            return answer.candidate
        return "the query" if self.submitted else f"proposal {self._proposed().index(answer) + 1}"

    def snapshot(self, state: State) -> dict[str, Any] | None:
        if state is None:
            return None
        shown = ("status", "note", "code", "invariant", "output", "breach")
        facts = {name: value for name in shown if (value := getattr(state.run, name))}
        return {"query": state.answer.query, **facts}

    def prompt(self, state: State) -> str:
        dialect = "SQLite" if self._problem.dialect == "sqlite" else "DuckDB"
        lines = [f"Write a {dialect} SELECT query that answers a question.", "", "Tables:"]
        lines += self._schema
        lines += ["", "Its output will be saved as `result`, and these checks must find no row:"]
        for name, query in self._problem.invariant_queries().items():
            lines.append(f"{name}: {' '.join(query.split())}")
        wrong = [TriedQuery(*each) for each in self._tried.items() if each[1].status != "survived"]
        for each in wrong[-FAILURES_IN_PROMPT:]:
            lines += ["", f"This query is wrong, as it {each.note}", each.answer.query.strip()]
        lines += ["", f"Question: {self._problem.question}"]
        lines += ["Each suggestion is one whole query, which reads only the tables at the top."]
        return "\n".join(lines)

    def parse(self, state: State, text: str) -> Answer | None:
        query = unfenced(text)
        if not query or len(self._proposed()) == MAX_QUERIES:
            return None
        listed = Certificate().queries(self._problem).values()
        same = (each for each in listed if each.query.strip() == query)
        return next(same, Answer(candidate=None, query=query))

    def _proposed(self) -> list[Answer]:
        return [answer for answer in self._tried if answer.candidate is None]

    async def _passes_sample(self, query: str) -> bool:
        problem, rows = self._problem, self._sample
        with suppress(QueryUndecided):
            return await self.session.call(problem.query_timeout, rehearse, problem, query, rows)
        return False


def rehearse(db: Database, problem: SqlProblem, query: str, rows: int) -> bool:
    """Does the query survive on the first rows of each table?"""
    with (
        suppress(Refused, QueryFailed),
        db.rearranged(f"LIMIT {rows}"),
        db.outputs(query) as outputs,
    ):
        return apply_invariants(db, problem, outputs).status == "survived"
    return False


def _schema(db: Database) -> list[str]:
    columns = {name: db.columns(identifier(name)).items() for name in db.tables}
    return [f"{name}({', '.join(map(' '.join, each))})" for name, each in columns.items()]


@asynccontextmanager
async def rivals(run: Run[SqlProblem], submitted: str | None = None) -> AsyncIterator[RivalQueries]:
    if not (run.problem.candidates or run.propose or submitted):
        message = "there are no candidates; list some, or name a --model and add --propose"
        raise InputError(message, field="candidates")
    if run.propose and not run.problem.question:
        raise InputError("--propose needs a `question` for the model", field="question")
    async with open_tables(run.problem) as session:
        yield RivalQueries(run, session, await session.load(_schema), submitted)
