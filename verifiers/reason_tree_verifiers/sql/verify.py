"""Run every query afresh, and the answer twice. No stored row or verdict is trusted."""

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
from reason_tree_verifiers.sql.invariants import Query
from reason_tree_verifiers.sql.problem import MAX_QUERIES, SqlProblem
from reason_tree_verifiers.sql.session import Session, Trial, open_session

_REMEDIES = {
    "no_invariant": "Add an invariant that a wrong query would break, such as one on totals.",
    "empty_output": "Check the query's filters and joins, and that the tables hold such rows.",
    "unstable": "Remove what varies, such as random(), now() or a LIMIT with no full ORDER BY.",
    "query_timeout": "Give it longer with --query-timeout, or remove that candidate.",
    "query_memory": "Give it more with --memory, or remove that candidate.",
}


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
    listed = [
        Entry(repr(name), Answer(candidate=name, query=query))
        for name, query in problem.candidates.items()
    ]
    for number, query in enumerate(certificate.proposed, 1):
        listed.append(Entry(f"proposal {number}", Answer(candidate=None, query=query)))
    if certificate.submitted is not None:
        listed.insert(0, Entry("the query", Answer(candidate=None, query=certificate.submitted)))
    return listed


def obstacle(problem: SqlProblem, trials: Mapping[str, Trial]) -> CouldNotRun | None:
    """Why the survivors among these, by title, cannot be called the answer."""
    reasons = [("no_invariant", "with no invariant, any query passes")] * (not problem.invariants)
    for title, trial in trials.items():
        if trial.status == "undecided":
            reasons.append((trial.code or "", f"{title} {trial.note}"))
    outputs = [each.output for each in trials.values() if each.status == "survived"]
    if outputs and not any(output and output.count for output in outputs):
        reasons.append(("empty_output", "the output is empty, so the invariants test nothing"))
    if not reasons:
        return None
    code, reason = reasons[0]
    return CouldNotRun(reason, code, settle=[_REMEDIES.get(code, "Mend or remove that query.")])


async def verify(problem: SqlProblem, answer: Any, certificate: Any) -> Verdict:
    proof = Certificate.model_validate(certificate)
    listed = entries(problem, proof)
    if proof.differ:
        listed = [entry for entry in listed if entry.title in proof.differ]
        if answer is not None or tuple(entry.title for entry in listed) != proof.differ:
            return Rejected("a gap names two of the queries, in order, and has no answer")
    claimed = None if proof.differ else Answer.model_validate(answer)
    if claimed and claimed not in [e.answer for e in (listed[:1] if proof.submitted else listed)]:
        return Rejected("the answer is not one of the queries")
    async with open_session(problem) as session:
        trials = await _run(session, listed, judging=bool(claimed and proof.submitted))

    first = trials[listed[0].title]
    if claimed and proof.submitted and first.status not in ("survived", "undecided"):
        return _refutation(first)
    if blocked := obstacle(problem, trials):
        return blocked
    survivors = [entry for entry in listed if trials[entry.title].status == "survived"]
    invariants = ", ".join(map(repr, problem.invariants))
    for entry in survivors:
        if difference := trials[entry.title].difference:
            if claimed:
                return Rejected(f"{survivors[0].title} and {entry.title} return different rows")
            pair = survivors[0].title, entry.title
            return Gap(
                f"On this data, {pair[0]} and {pair[1]} both pass every invariant ({invariants}) "
                "and return different rows.",
                settle=[f"Add an invariant that tells them apart: {difference.text(*pair)}."],
                details={"difference": {"queries": pair, **difference.model_dump()}},
            )
    if not survivors or survivors[0].answer != claimed:
        return Rejected("the answer is not the first survivor" if claimed else "they do not differ")
    output = trials[survivors[0].title].output
    assert output
    claim = (
        f"These invariants hold on this data for {survivors[0].title}: {invariants}. "
        f"It returns the same {_count(output.count, 'row')} on two runs."
    )
    if rivals := len(listed) - 1:
        agree = len(survivors) - 1
        claim += f" Of {_count(rivals, 'rival')}, {rivals - agree} failed and {agree} agreed."
    return Solved(claim, details={"output": output})


async def _run(session: Session, listed: list[Entry], judging: bool) -> dict[str, Trial]:
    trials, reference = {}, None
    for title, answer in listed:
        trial = trials[title] = await session.judge(answer.query, reference, twice=True)
        if trial.status == "survived":
            reference = reference or answer.query
        elif trial.status == "undecided" or (judging and reference is None):
            break
    return trials


def _refutation(trial: Trial) -> Verdict:
    """DuckDB's own words change between versions, so they stay out of the claim."""
    if trial.status == "untestable":
        fix = "Give the query the columns that the invariant names, or mend the invariant."
        return CouldNotRun(f"the query {trial.note}", "untestable", settle=[fix])
    claims = {
        "broken": f"On this data, the query breaks the invariant {trial.invariant!r}.",
        "failed": "The query does not run on these tables in DuckDB.",
        "refused": "The answer is not one read-only query over the tables.",
    }
    return Refuted(claims[trial.status])


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


verifier = Verifier(name="sql", problem=SqlProblem, verify=verify, timeout=3600)
