"""Run every query afresh, and the answer twice. No stored row or verdict is trusted."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic import Field

from reason_tree.contract import (
    CouldNotRun,
    Gap,
    Record,
    Refuted,
    Rejected,
    Solved,
    Verdict,
    Verifier,
)
from reason_tree_verifiers.shared.wording import count, listed
from reason_tree_verifiers.sql.invariants import Query
from reason_tree_verifiers.sql.problem import MAX_QUERIES, SqlProblem
from reason_tree_verifiers.sql.session import Session, Trial, open_session

_REMEDIES = {
    "no_invariant": "Add an invariant that a wrong query would break, such as one on totals.",
    "empty_output": "Check the query's filters and joins, and that the tables hold such rows.",
    "unstable": "Remove what varies, such as random(), now() or a LIMIT with no full ORDER BY.",
    "float_noise": "Round the floating-point columns in both queries.",
    "query_timeout": "Give it longer with --query-timeout, or remove that candidate.",
    "query_memory": "Give it more with --memory, or remove that candidate.",
}
_FATES = {
    "survived": "agreed",
    "broken": "broke an invariant",
    "failed": "did not run",
    "refused": "did not run",
    "untestable": "could not be tested",
}
_PICKS_ROWS = re.compile(
    r"\b(limit|offset|fetch|over|distinct\s+on|positional|asof|first|last|any_value|arbitrary|mode"
    r"|list|listagg|(array|string)_agg|group_concat|arg_?(min|max)|(min|max)_by)\b",
    re.IGNORECASE,
)
"""Only a query with one of these words is worth running on its tables in reverse."""


class Answer(Record):
    candidate: str | None
    """Its name in the problem, if it has one there."""
    query: Query


class Certificate(Record):
    """Only what is needed to run it all again."""

    submitted: Query | None = None
    """The query under judgement."""
    proposed: list[Query] = Field(default=[], max_length=MAX_QUERIES)
    """Those that a model wrote."""
    differ: tuple[str, str] | None = None
    """The titles of two survivors that return different rows."""


class Entry(NamedTuple):
    title: str
    answer: Answer


def entries(problem: SqlProblem, certificate: Certificate) -> list[Entry]:
    """Every query in play, in the order that decides which of equal survivors is the answer."""
    field = [
        Entry(repr(name), Answer(candidate=name, query=query))
        for name, query in problem.candidates.items()
    ]
    for number, query in enumerate(certificate.proposed, 1):
        field.append(Entry(f"proposal {number}", Answer(candidate=None, query=query)))
    if certificate.submitted is not None:
        field.insert(0, Entry("the query", Answer(candidate=None, query=certificate.submitted)))
    return field


def obstacle(problem: SqlProblem, trials: Mapping[str, Trial]) -> CouldNotRun | None:
    """Why the survivors among these, by title, cannot be called the answer."""
    if not problem.invariants:
        return _blocked("no_invariant", "with no invariant, any query passes")
    for title, trial in trials.items():
        if trial.code:
            return _blocked(trial.code, f"{title} {trial.note}")
    survivors = [trial for trial in trials.values() if trial.status == "survived"]
    if survivors and all(trial.is_empty for trial in survivors):
        reason = "the output is empty or all NULL, so the invariants test nothing"
        return _blocked("empty_output", reason)
    return None


def _blocked(code: str, reason: str) -> CouldNotRun:
    return CouldNotRun(reason, code, settle=[_REMEDIES.get(code, "Mend or remove that query.")])


async def verify(problem: SqlProblem, answer: Any, certificate: Any) -> Verdict:
    proof = Certificate.model_validate(certificate)
    field = entries(problem, proof)
    if proof.differ:
        pair = [entry for entry in field if entry.title in proof.differ]
        if answer is not None or tuple(entry.title for entry in pair) != proof.differ:
            return Rejected("a gap names two of the queries, in order, and has no answer")
        async with open_session(problem) as session:
            return _gap(problem, await _run(session, pair, judging=False))
    claimed, judging = Answer.model_validate(answer), proof.submitted is not None
    if claimed not in [entry.answer for entry in (field[:1] if judging else field)]:
        return Rejected("the answer is not one of the queries")
    async with open_session(problem) as session:
        trials = await _run(session, field, judging)
        first = trials[field[0].title]
        if judging and first.status not in ("survived", "undecided"):
            return _refutation(claimed, first)
        if blocked := obstacle(problem, trials):
            return blocked
        survivors = [entry for entry in field if trials[entry.title].status == "survived"]
        if not survivors or survivors[0].answer != claimed:
            return Rejected("the answer is not the first survivor")
        for title, trial in trials.items():
            if trial.difference:
                return Rejected(f"{survivors[0].title} and {title} return different rows")
        picks = _PICKS_ROWS.search(claimed.query)
        by_order = bool(picks) and await session.whether("minds_order", claimed.query)
    return _solved(problem, survivors[0], trials, by_order)


async def _run(session: Session, field: list[Entry], judging: bool) -> dict[str, Trial]:
    """It stops as soon as the rest cannot matter."""
    trials, reference = {}, None
    for title, answer in field:
        trial = trials[title] = await session.judge(answer.query, reference, twice=True)
        if trial.status == "survived":
            reference = reference or answer.query
        elif trial.status == "undecided" or (judging and reference is None):
            break
    return trials


def _solved(problem: SqlProblem, winner: Entry, trials: dict[str, Trial], by_order: bool) -> Solved:
    trial = trials.pop(winner.title)
    assert trial.output
    claim = (
        f"These invariants hold on this data for {winner.title}: {_names(problem)}. "
        f"It returns the same {count(trial.output.count, 'row')} on two runs."
    )
    if fates := Counter(_FATES[rival.status] for rival in trials.values()):
        tally = listed([f"{number} {fate}" for fate, number in fates.items()])
        claim += f" Of {count(len(trials), 'rival')}, {tally}."
    warnings = [
        f"Column {name} is NULL in every row, and a comparison with NULL breaks no invariant."
        for name in trial.null_columns
    ]
    if by_order:
        warnings.append(
            "The query returns other rows if the tables' rows are reversed. Unless their order "
            "is meant to count, break ties with a full ORDER BY."
        )
    text, details = winner.answer.candidate or winner.answer.query, {"output": trial.output}
    return Solved(claim, text=text, details=details, warnings=warnings + _clock(trial))


def _gap(problem: SqlProblem, trials: dict[str, Trial]) -> Verdict:
    if blocked := obstacle(problem, trials):
        return blocked
    first, second = trials
    if not (difference := trials[second].difference):
        return Rejected(f"{first} and {second} do not both pass and return different rows")
    return Gap(
        f"On this data, {first} and {second} both pass every invariant ({_names(problem)}) "
        "and return different rows.",
        settle=[f"Add an invariant that tells them apart: {difference.text(first, second)}."],
        details={"difference": {"queries": [first, second], **difference.model_dump()}},
        warnings=_clock(*trials.values()),
    )


def _refutation(answer: Answer, trial: Trial) -> Verdict:
    """DuckDB's own words change between versions, so they stay out of the claim."""
    if trial.status == "untestable":
        fix = "Give the query the columns that the invariant names, or mend the invariant."
        return CouldNotRun(f"the query {trial.note}", "untestable", settle=[fix])
    claims = {
        "broken": f"On this data, the query breaks the invariant {trial.invariant!r}.",
        "failed": "The query does not run on these tables in DuckDB.",
        "refused": f"The answer {trial.note}.",
    }
    return Refuted(claims[trial.status], text=answer.query, warnings=_clock(trial))


def _names(problem: SqlProblem) -> str:
    return ", ".join(map(repr, problem.invariants))


def _clock(*trials: Trial) -> list[str]:
    warning = "A query or an invariant reads the clock, so another day may give another result."
    return [warning] if any(trial.clock for trial in trials) else []


verifier = Verifier(name="sql", problem=SqlProblem, verify=verify, timeout=3600)
