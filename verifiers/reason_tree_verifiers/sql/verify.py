"""Run every query afresh, and the answer twice. No stored row or verdict is trusted."""

import re
from contextlib import nullcontext, suppress
from typing import Any

from reason_tree.contract import CouldNotRun, Rejected, Verdict, Verifier
from reason_tree_verifiers.shared.duckdb_session import (
    QueryFailed,
    QueryUndecided,
    Refused,
    identifier,
)
from reason_tree_verifiers.shared.duckdb_session.database import Database, Dialect
from reason_tree_verifiers.shared.duckdb_session.query_text import bare, breaking_ties
from reason_tree_verifiers.shared.duckdb_session.session import Session
from reason_tree_verifiers.shared.duckdb_session.sqlite_engine import SqliteEngine
from reason_tree_verifiers.sql import claims
from reason_tree_verifiers.sql.certificate import (
    Answer,
    Certificate,
    QueryRun,
    difference,
    open_tables,
    reference_among,
    run_query,
)
from reason_tree_verifiers.sql.problem import SqlProblem

_PICKS_ROWS = re.compile(
    r"\b(limit|offset|fetch|over|distinct\s+on|positional|asof|first|last|any_value|arbitrary|mode"
    r"|list|listagg|(array|string)_agg|group_concat|arg_?(min|max)|(min|max)_by)\b",
    re.IGNORECASE,
)
"""Only a query with one of these words is worth running on its tables in reverse."""
_FOREIGN_SYNTAX = re.compile(
    r"(?i)\btop\s*\(?\d|\[[a-z_]|[‘’“”]|\{\{|\b(cross|outer)\s+apply\b|\bminus\b|\brownum\b"
    r"|\bsysdate\b|\bdual\b|\bseparator\b|\bwith\s+(rollup|ties)\b|\bdiv\b|\br(egexp|like)\b"
)
_FOREIGN_ERROR = re.compile(r"(Function|Type|Collation) with name|is prohibited|no such function")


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
            return await _refutation(session, problem, claimed, own)
        if blocked := _obstacle(problem, runs):
            return blocked
        first = next((title for title, run in runs.items() if run.status == "survived"), None)
        if first is None or queries[first] != claimed:
            return Rejected("the answer is not the first survivor", "not_first_survivor")
        for title, run in runs.items():
            if run.difference:
                return Rejected(f"{title} returns other rows than a rival", "rivals_differ")
        loose = await _left_to_ties(session, problem, queries, runs)
    steady = [
        title for title, run in runs.items() if run.status == "survived" and title not in loose
    ]
    if loose and steady and not problem.is_first_release:
        reason = f"{loose[0]} agrees with {steady[0]} only by how its ties happen to fall"
        return CouldNotRun(
            reason, "ties", settle=[f"Give {loose[0]} a full ORDER BY, or remove it."]
        )
    return claims.solved(problem, first, claimed, runs, loose)


async def _run_all(
    session: Session, problem: SqlProblem, queries: dict[str, Answer], checking: bool = False
) -> dict[str, QueryRun]:
    """It stops as soon as the rest cannot matter."""
    runs: dict[str, QueryRun] = {}
    for title, answer in queries.items():
        reference = queries[earlier].query if (earlier := reference_among(runs)) else None
        run = runs[title] = await run_query(session, problem, answer.query, reference, twice=True)
        if run.status == "undecided" or (checking and not reference and run.status != "survived"):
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


async def _refutation(
    session: Session, problem: SqlProblem, answer: Answer, run: QueryRun
) -> Verdict:
    if run.status == "untestable":
        fix = "Give the query the columns that the invariant names, or mend the invariant."
        return CouldNotRun(f"the query {run.note}", "untestable", settle=[fix])
    if run.status == "failed" and not problem.is_first_release:
        foreign = bool(
            _FOREIGN_ERROR.search(run.note) or _FOREIGN_SYNTAX.search(bare(answer.query))
        )
        if foreign or await _runs_elsewhere(session, problem, answer.query):
            reason = f"the query may be right in another dialect or database; here it {run.note}"
            fix = "Write it for DuckDB, or add `dialect: sqlite`. List each table that it reads."
            return CouldNotRun(reason, "other_dialect", settle=[fix])
    return claims.refuted(problem, answer, run)


async def _runs_elsewhere(session: Session, problem: SqlProblem, query: str) -> bool:
    with suppress(QueryUndecided):
        return await session.call(problem.query_timeout, runs_in_other_dialect, query)
    return True


def runs_in_other_dialect(db: Database, query: str) -> bool:
    """Whether SQLite takes it on empty tables or, if only SQLite was tried, DuckDB runs it."""
    with suppress(QueryFailed, Refused):
        if db.dialects == ("SQLite",):
            with db.output(query):
                return True
        sqlite = SqliteEngine()
        for name in db.tables:
            sqlite.store(name, dict.fromkeys(db.columns(identifier(name)), ""), [])
        with sqlite.cursor(query):
            return True
    return False


async def _left_to_ties(
    session: Session, problem: SqlProblem, queries: dict[str, Answer], runs: dict[str, QueryRun]
) -> list[str]:
    """The titles of the survivors whose rows depend on how ties fall."""
    loose = []
    for title, run in runs.items():
        query, seconds = queries[title].query, 2 * problem.query_timeout
        if run.status == "survived" and _PICKS_ROWS.search(bare(query)):
            with suppress(QueryUndecided):  # A limit that is met here shows nothing either way.
                if await session.call(seconds, minds_order, query, run.dialects[0]):
                    loose.append(title)
    return loose


def minds_order(db: Database, query: str, dialect: Dialect) -> bool:
    """Does it return other rows if a LIMIT takes others of tied rows, or in reversed tables?"""
    keys = [f"row_number() OVER () {way}" for way in ("ASC", "DESC")]
    variants = {breaking_ties(query, key, inner=True) for key in keys} - {query}
    with db.output(query, dialect) as usual:
        for variant in [*sorted(variants), None]:
            tables = nullcontext() if variant else db.backwards()
            with suppress(QueryFailed), tables, db.output(variant or query, dialect) as other:
                if (found := difference(db, usual, other)) and not found.may_be_noise:
                    return True
    return False


verifier = Verifier(
    name="sql",
    problem=SqlProblem,
    verify=verify,
    version="2",
    timeout=3600,
    shares=["duckdb session", "invariant tests", "row comparison"],
)
