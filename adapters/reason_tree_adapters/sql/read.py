"""A problem as people write it, and the guesses about its tables."""

import re
from typing import Any

from pydantic import field_validator

from reason_tree.contract import Run
from reason_tree_adapters.inputs.tables import describe_table
from reason_tree_verifiers.shared.duckdb_session.session import open_session
from reason_tree_verifiers.sql.problem import ShortForm, SqlProblem


class WrittenSqlProblem(SqlProblem):
    @field_validator("candidates", mode="before")
    @classmethod
    def _name_candidates(cls, candidates: Any) -> Any:
        if isinstance(candidates, list | None):
            return {f"candidate {n}": query for n, query in enumerate(candidates or [], 1)}
        return candidates

    @field_validator("invariants", mode="before")
    @classmethod
    def _name_invariants(cls, invariants: Any) -> Any:
        return _tidy(invariants)


async def interpret(run: Run[SqlProblem]) -> SqlProblem:
    problem, tables = run.problem, {}
    queries = "\n".join([*problem.candidates.values(), *problem.invariant_queries().values()])
    async with open_session(problem.memory) as session:
        for name, source in problem.tables.items():
            tables[name], warnings = await session.load(describe_table, name, source, queries)
            for warning in warnings:
                run.warn(warning)
    has_sqlite = any(source.table for source in tables.values())
    dialect = problem.dialect or ("either" if has_sqlite else "duckdb")
    guesses = {"tables": tables, "dialect": dialect, "ordered": problem.ordered is not False}
    return problem.model_copy(update=guesses)


def _form_name(text: Any) -> str:
    """`Not null` and `not-null` are `not_null`."""
    return re.sub(r"[ -]", "_", str(text).lower())


def _tidy(invariants: Any) -> Any:
    """Accept a list, and a short form's own name as an invariant's."""
    if isinstance(invariants, list):
        return {_title(each, n): _tidy_one(each) for n, each in enumerate(invariants, 1)}
    if not isinstance(invariants, dict):
        return {} if invariants is None else invariants
    named = {}
    for name, each in invariants.items():
        nested = isinstance(each, dict) and _form_name(name) in map(_form_name, each)
        is_query = isinstance(each, str) and re.search(r"\bresult\b", each, re.IGNORECASE)
        bare = _form_name(name) in ShortForm.model_fields and not nested and not is_query
        named[str(name)] = _tidy_one({name: each} if bare else each)
    return named


def _tidy_one(each: Any) -> Any:
    if not isinstance(each, dict):
        return each
    tidied = {_form_name(key): value for key, value in each.items()}
    if len(tidied) < len(each):
        raise ValueError("one short form is given twice under one name; give each its own")
    return tidied


def _title(each: Any, number: int) -> str:
    return f"{number}. {next(iter(each), '') if isinstance(each, dict) else 'query'}"
