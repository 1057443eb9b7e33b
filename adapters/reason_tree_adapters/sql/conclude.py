"""From what became of every query to one candidate: an answer, a pair that differs, or a reason."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches

from reason_tree.contract import TRY_ALL, Candidate, Finding, InputError, Reason, Run, did_you_mean
from reason_tree_adapters.sql.adapter import RivalQueries, State, rivals, unfenced
from reason_tree_adapters.sql.expected import expected_value
from reason_tree_verifiers.shared.duckdb_session import QueryUndecided
from reason_tree_verifiers.shared.duckdb_session.query_text import bare
from reason_tree_verifiers.sql.certificate import Answer, Certificate, QueryRun, reference_among
from reason_tree_verifiers.sql.problem import MAX_QUERY_LENGTH, SqlProblem

_FIRST_WORDS = (
    "select with from values table pivot unpivot describe summarize show explain insert update "
    "delete merge create drop alter truncate copy attach install load set pragma call export"
)


async def read_answer(run: Run[SqlProblem], text: str) -> Candidate:
    """A candidate's name or a file's is no SQL, and must not be refuted for that."""
    names = run.problem.candidates
    query = names.get(text.strip()) or unfenced(text)
    is_path = re.fullmatch(r"[\w./\\:~-]*|[\w./\\:~ -]*\.sql", query)
    near_a_name = get_close_matches(
        query.lower()[:200], [name.lower() for name in names], cutoff=0.8
    )
    if text.strip() not in names and (is_path or near_a_name or not _starts_as_sql(query)):
        raise InputError(
            "--answer: give the query itself, or the name of a candidate."
            + did_you_mean(query[:200], names),
            field="answer",
        )
    if len(query) > MAX_QUERY_LENGTH:
        message = f"--answer: longer than the limit of {MAX_QUERY_LENGTH:,} characters"
        raise InputError(message, "too_large", "answer")
    async with rivals(run, query) as adapter:
        finding = await run.explore(adapter, run.problem, TRY_ALL)
        return replace(await conclude(run, finding), tree=finding.tree())


def _starts_as_sql(text: str) -> bool:
    """A misspelt SELECT counts, since that text was meant as a query."""
    word = re.match(r"[\s(;]*([a-z]*)", bare(text).lower())
    assert word
    return word[1] in _FIRST_WORDS.split() or bool(
        get_close_matches(word[1], ["select"], cutoff=0.8)
    )


async def conclude(run: Run[SqlProblem], finding: Finding[State, Answer]) -> Candidate:
    adapter = finding.adapter_as(RivalQueries)
    tried = dict(leaf.state for leaf in finding.leaves if leaf.state)
    await _note_expected_values(run, adapter, tried.values())
    await adapter.session.stop()  # The verifier is about to load its own copy of the tables.
    proposed = [each.query for each in tried if each.candidate is None and not adapter.submitted]
    certificate = Certificate(submitted=adapter.submitted, proposed=proposed)
    titles = {answer: title for title, answer in certificate.queries(run.problem).items()}
    return _candidate(run.problem, certificate, {titles[each]: tried[each] for each in tried})


async def _note_expected_values(
    run: Run[SqlProblem], adapter: RivalQueries, runs: Iterable[QueryRun]
) -> None:
    """A short form's rows hold its expected value already."""
    broken = {each.invariant for each in runs if each.breach}
    for name, invariant in run.problem.invariants.items():
        if name in broken and isinstance(invariant, str):
            with suppress(QueryUndecided):
                seconds = run.problem.query_timeout
                if found := await adapter.session.call(seconds, expected_value, invariant):
                    run.details.setdefault("expected", {})[name] = list(found)


def _candidate(problem: SqlProblem, proof: Certificate, runs: dict[str, QueryRun]) -> Candidate:
    """`runs` is in the order tried, by title."""
    queries = proof.queries(problem)
    if (own := runs.get("the query")) and own.status not in ("survived", "undecided"):
        return Candidate(queries["the query"], proof, text=proof.submitted)

    survivors = [title for title, run in runs.items() if run.status == "survived"]
    rival = next((title for title in survivors if runs[title].difference), None)
    if rival and problem.invariants:
        earlier = reference_among(
            {each: runs[each] for each in survivors[: survivors.index(rival)]}
        )
        differ = tuple(title for title in queries if title in (earlier, rival))
        return Candidate(None, proof.model_copy(update={"differ": differ}))

    best = next((answer for title, answer in queries.items() if title in survivors), None)
    guess = Candidate(best, text=(best.candidate or best.query) if best else None)
    for title, run in runs.items():
        if run.code:
            reason = Reason(code=run.code, message=f"{title} {run.note}")
            return replace(guess, reason=reason, settle=[run.remedy])
    if len(runs) < len(queries):
        return guess
    if best is None:
        untested = (
            f"; {title} {run.note}" for title, run in runs.items() if run.status == "untestable"
        )
        message = f"no candidate passes every invariant{next(untested, '')}"
        fix = "Mend a candidate or add another, or correct an invariant that is wrong."
        return Candidate(None, reason=Reason(code="no_survivor", message=message), settle=[fix])
    return replace(guess, certificate=proof)
