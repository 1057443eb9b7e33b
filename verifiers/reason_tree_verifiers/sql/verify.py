"""Run every query afresh, and the answer twice. No stored row or verdict is trusted."""

import re
from contextlib import ExitStack, suppress
from typing import Any

from reason_tree.contract import CouldNotRun, Rejected, Verdict, Verifier
from reason_tree_verifiers.shared.duckdb_session import Undecided
from reason_tree_verifiers.shared.duckdb_session.database import Database
from reason_tree_verifiers.shared.duckdb_session.session import Session
from reason_tree_verifiers.sql import claims
from reason_tree_verifiers.sql.certificate import (
    Answer,
    Certificate,
    QueryRun,
    difference,
    open_tables,
    run_query,
)
from reason_tree_verifiers.sql.problem import SqlProblem

REVERSED_ROWS = 100_000

_PICKS_ROWS = re.compile(
    r"\b(limit|offset|fetch|over|distinct\s+on|positional|asof|first|last|any_value|arbitrary|mode"
    r"|list|listagg|(array|string)_agg|group_concat|arg_?(min|max)|(min|max)_by)\b",
    re.IGNORECASE,
)
"""Only a query with one of these words is worth running on its tables in reverse."""


async def verify(problem: SqlProblem, answer: Any, certificate: Any) -> Verdict:
    proof = Certificate.model_validate(certificate)
    queries = proof.queries(problem)
    if proof.differ:
        pair = {title: each for title, each in queries.items() if title in proof.differ}
        if answer is not None or tuple(pair) != proof.differ:
            return Rejected("a gap names two queries, in order, and has no answer", "bad_gap")
        async with open_tables(problem) as session:
            return _gap(problem, await _run_all(session, problem, pair))
    claimed = Answer.model_validate(answer)
    if claimed not in ([queries["the query"]] if proof.submitted else queries.values()):
        return Rejected("the answer is not one of the queries", "unknown_query")
    async with open_tables(problem) as session:
        runs = await _run_all(session, problem, queries, checking=bool(proof.submitted))
        if (own := runs.get("the query")) and own.status not in ("survived", "undecided"):
            return _refutation(claimed, own)
        if blocked := _obstacle(problem, runs):
            return blocked
        first = next((title for title, run in runs.items() if run.status == "survived"), None)
        if first is None or queries[first] != claimed:
            return Rejected("the answer is not the first survivor", "not_first_survivor")
        for title, run in runs.items():
            if run.difference:
                return Rejected(f"{first} and {title} return different rows", "rivals_differ")
        by_order = False
        if _PICKS_ROWS.search(claimed.query):
            with suppress(Undecided):  # It only decides a warning.
                by_order = await session.call(problem.query_timeout, minds_order, claimed.query)
    return claims.solved(problem, first, claimed, runs, by_order)


async def _run_all(
    session: Session, problem: SqlProblem, queries: dict[str, Answer], checking: bool = False
) -> dict[str, QueryRun]:
    """It stops as soon as the rest cannot matter."""
    runs, reference = {}, None
    for title, answer in queries.items():
        run = runs[title] = await run_query(session, problem, answer.query, reference, twice=True)
        if run.status == "survived":
            reference = reference or answer.query
        elif run.status == "undecided" or (checking and reference is None):
            break
    return runs


def _obstacle(problem: SqlProblem, runs: dict[str, QueryRun]) -> CouldNotRun | None:
    """Why the survivors among these, by title, cannot be called the answer."""
    if not problem.invariants:
        fix = "Add an invariant that a wrong query would break, such as one on totals."
        return CouldNotRun("with no invariant, any query passes", "no_invariant", settle=[fix])
    for title, run in runs.items():
        if run.code:
            return CouldNotRun(f"{title} {run.note}", run.code, settle=[run.remedy])
    passed = [(run.output, run.null_columns) for run in runs.values() if run.status == "survived"]
    # The sum of no rows is one row of NULL, which counts as empty too.
    if passed and all(output and output.columns == nulls for output, nulls in passed):
        reason = "the output is empty or all NULL, so the invariants test nothing"
        fix = "Check the query's filters and joins, and that the tables hold such rows."
        return CouldNotRun(reason, "empty_output", settle=[fix])
    return None


def _gap(problem: SqlProblem, runs: dict[str, QueryRun]) -> Verdict:
    if blocked := _obstacle(problem, runs):
        return blocked
    first, second = runs
    if not (found := runs[second].difference):
        return Rejected(f"{first} and {second} do not both pass and differ", "no_gap")
    return claims.gap(problem, runs, found)


def _refutation(answer: Answer, run: QueryRun) -> Verdict:
    if run.status == "untestable":
        fix = "Give the query the columns that the invariant names, or mend the invariant."
        return CouldNotRun(f"the query {run.note}", "untestable", settle=[fix])
    return claims.refuted(answer, run)


def minds_order(db: Database, query: str) -> bool:
    """Does a survivor return other rows once the first rows of each table are reversed?"""
    with ExitStack() as cleanup:
        outputs = []
        for order in ("", "ORDER BY row_number() OVER () DESC"):
            with db.first_rows(REVERSED_ROWS, order):
                outputs.append(cleanup.enter_context(db.output(query)))
        found = difference(db, *outputs)
        return bool(found and not found.may_be_noise)


verifier = Verifier(
    name="sql",
    problem=SqlProblem,
    verify=verify,
    timeout=3600,
    shares=["duckdb session", "invariant tests", "row comparison"],
)
