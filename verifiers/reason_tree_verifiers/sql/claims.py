"""The words of each verdict. DuckDB's own change between versions, so they stay out of a claim."""

from collections import Counter

from reason_tree.contract import Gap, Refuted, Solved
from reason_tree_verifiers.shared.wording import count, listed
from reason_tree_verifiers.sql.certificate import Answer, Difference, QueryRun, row_text
from reason_tree_verifiers.sql.problem import SqlProblem

_FATES = {
    "survived": "agreed",
    "broken": "broke an invariant",
    "failed": "did not run",
    "refused": "did not run",
    "untestable": "could not be tested",
}


def solved(
    problem: SqlProblem, title: str, answer: Answer, runs: dict[str, QueryRun], loose: list[str]
) -> Solved:
    run, rivals = runs[title], [run for each, run in runs.items() if each != title]
    assert run.output
    claim = (
        f"These invariants hold on this data for {title}: {_names(problem)}. "
        f"It returns the same {count(run.output.count, 'row')} on two runs."
    )
    if "SQLite" in run.dialects:
        claim += f" It ran in {listed(run.dialects)}."
    if fates := Counter(_FATES[rival.status] for rival in rivals):
        tally = listed([f"{number} {fate}" for fate, number in fates.items()])
        claim += f" Of {count(len(rivals), 'rival')}, {tally}."
    warnings = [
        f"Column {name} is NULL in every row, and a comparison with NULL breaks no invariant."
        for name in run.null_columns
    ]
    warnings += [
        f"Other rows come from {each} if ties fall otherwise, or if the tables' rows are reversed. "
        "Unless their order is meant to count, break ties with a full ORDER BY."
        for each in loose
    ]
    warnings += [
        f"The rival {each} was not compared with the answer, as it {rival.note}"
        for each, rival in runs.items()
        if rival.status in ("failed", "refused", "untestable") and not each.startswith("proposal")
    ]
    sorting = [each for each, rival in runs.items() if rival.sorts and rival.status == "survived"]
    if sorting and not run.sorts:
        warnings.append(f"The answer does not sort its rows, and {sorting[0]} does.")
    if run.dialects == ("SQLite",) and '"' in answer.query:
        warnings.append("SQLite reads a word in double quotes as a string if it names no column.")
    text, details = answer.candidate or answer.query, {"output": run.output}
    return Solved(claim, text=text, details=details, warnings=warnings + _clock(run))


def gap(problem: SqlProblem, runs: dict[str, QueryRun], found: Difference) -> Gap:
    first, second = runs
    left, right = map(row_text, found.columns, found.rows)
    where = f"{first} has {left} where {second} has {right}"
    fix, differ = f"Add an invariant that tells them apart: {where}.", "different rows"
    if found.only_in_order:
        fix = f"Remove the one that sorts wrongly, or add `ordered: false`: {where}."
        differ = "the same rows in different orders"
    return Gap(
        f"On this data, {first} and {second} both pass every invariant ({_names(problem)}) "
        f"and return {differ}.",
        settle=[fix],
        details={"difference": {"queries": [*runs], "columns": found.columns, "rows": found.rows}},
        warnings=_clock(*runs.values()),
    )


def refuted(problem: SqlProblem, answer: Answer, run: QueryRun) -> Refuted:
    engines = {"sqlite": "SQLite", "either": "DuckDB or SQLite"}.get(
        problem.dialect or "", "DuckDB"
    )
    claims = {
        "broken": f"On this data, the query breaks the invariant {run.invariant!r}.",
        "failed": f"The query does not run on these tables in {engines}.",
        "refused": f"The answer {run.note}.",
    }
    return Refuted(claims[run.status], text=answer.query, warnings=_clock(run))


def _names(problem: SqlProblem) -> str:
    return ", ".join(map(repr, problem.invariants))


def _clock(*runs: QueryRun) -> list[str]:
    warning = "A query or an invariant reads the clock, so another day may give another result."
    return [warning] if any(run.clock for run in runs) else []
