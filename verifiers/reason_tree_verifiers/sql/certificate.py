"""The queries in play, and what running one shows: a broken invariant, or a rival's other rows.

The search runs queries with this code too, which the verifier states in `shares`.
"""

import re
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from pydantic import Field

from reason_tree.contract import InputError, Record
from reason_tree_verifiers.shared.duckdb_session import QueryFailed, Refused, Undecided, identifier
from reason_tree_verifiers.shared.duckdb_session.database import Database, Excerpt, Row, is_number
from reason_tree_verifiers.shared.duckdb_session.parsing import function_name, table_name, walk
from reason_tree_verifiers.shared.duckdb_session.session import Session, open_session
from reason_tree_verifiers.sql.problem import MAX_QUERIES, Query, SqlProblem

TOLERANCE = 1e-12
"""Floating-point sums depend on the order of their terms, which DuckDB's threads do not keep."""
NOISE = 1e-9
"""What may be left of large terms that cancel, where another order of adding leaves 0."""
SHOWN_COLUMNS = 12

_REMEDIES = {
    "unstable": "Remove what varies, such as random(), now() or a LIMIT with no full ORDER BY.",
    "float_noise": "Round the floating-point columns in both queries.",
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
    """The query given to `check`."""
    proposed: list[Query] = Field(default=[], max_length=MAX_QUERIES)
    """Those that a model wrote."""
    differ: tuple[str, str] | None = None
    """The titles of two survivors that return different rows."""

    def queries(self, problem: SqlProblem) -> dict[str, Answer]:
        """Every query in play, by title. Of survivors that agree, the first is the answer."""
        own = {"the query": Answer(candidate=None, query=self.submitted)} if self.submitted else {}
        for name, query in problem.candidates.items():
            own[repr(name)] = Answer(candidate=name, query=query)
        for number, query in enumerate(self.proposed, 1):
            own[f"proposal {number}"] = Answer(candidate=None, query=query)
        return own


class Difference(NamedTuple):
    """Where two outputs first part, in sorted order. `None` stands for a missing row."""

    columns: tuple[list[str], list[str]]
    rows: list[Row | None]
    may_be_noise: bool = False


@dataclass(frozen=True)
class QueryRun:
    """What became of one query. `undecided` neither rules it out nor lets it stand."""

    status: Literal["survived", "broken", "untestable", "failed", "refused", "undecided"]
    note: str = "passes every invariant"
    code: str | None = None
    invariant: str | None = None
    output: Excerpt | None = None
    breach: Excerpt | None = None
    difference: Difference | None = None
    null_columns: list[str] = field(default_factory=list)
    clock: bool = False
    """Whether the query or an invariant reads the date or the time."""

    @property
    def remedy(self) -> str:
        return _REMEDIES.get(self.code or "", "Mend or remove that query.")

    def undecided(self, code: str, note: str) -> "QueryRun":
        return replace(self, status="undecided", code=code, note=note)


def row_text(columns: list[str], row: Row | None) -> str:
    if row is None:
        return "no further row"
    values = ["NULL" if cell is None else cell for cell in row[:SHOWN_COLUMNS]]
    cells = [f"{name} = {value}" for name, value in zip(columns, values, strict=False)]
    return f"({', '.join(cells + ['…'] * (len(row) > SHOWN_COLUMNS))})"


@asynccontextmanager
async def open_tables(problem: SqlProblem) -> AsyncIterator[Session]:
    async with open_session(problem.tables, problem.memory) as session:
        await session.load(check_invariants, problem)
        yield session


async def run_query(
    session: Session, problem: SqlProblem, query: str, reference: str | None, twice: bool = False
) -> QueryRun:
    """If the query survives, it is compared with `reference`, an earlier survivor."""
    seconds = problem.query_timeout * (2 if twice else 1)
    try:
        return await session.call(seconds, try_query, problem, query, reference, twice)
    except Undecided as why:
        return QueryRun("undecided", why.note, why.code)


def check_invariants(db: Database, problem: SqlProblem) -> None:
    for name, invariant in problem.invariant_queries().items():
        try:
            if "result" not in db.parse(invariant).tables:
                raise Refused("it never reads `result`, so it says nothing about a candidate")
            if db.parse(invariant).is_random:
                raise Refused("it draws at random, so it could miss a row")
        except (Refused, QueryFailed, Undecided) as error:
            fix = "Write one SELECT for the rows of `result` that break it"
            raise InputError(f"invariant {name!r}: {error}. {fix}") from None


def try_query(
    db: Database, problem: SqlProblem, query: str, reference: str | None, twice: bool
) -> QueryRun:
    with ExitStack() as cleanup:
        try:
            output = cleanup.enter_context(db.output(query))
        except Refused as why:
            return QueryRun("refused", f"may not be run: {why}")
        except QueryFailed as error:
            return QueryRun("failed", f"does not run: {error}")
        clock = any(db.parse(q).reads_clock for q in [query, *problem.invariant_queries().values()])
        run = replace(apply_invariants(db, problem, output), output=db.excerpt(output), clock=clock)
        if run.status != "survived":
            return run
        if db.parse(query).is_random:  # No number of runs would show that it always passes.
            return run.undecided("unstable", "draws at random, so its rows may vary")
        found = difference(db, db.kept(reference), output) if reference else None
        if found and found.may_be_noise:
            note = "differs from a rival by what may be floating-point noise"
            return run.undecided("float_noise", note)
        # Matching the reference is as good as matching a second run of its own.
        if twice and (found or not reference):
            with db.output(query) as again:
                if difference(db, output, again):
                    return run.undecided("unstable", "returns other rows on a second run")
        [counts] = db.rows(f"SELECT count(COLUMNS(*)) FROM {output}")
        nulls = [name for name, count in zip(db.columns(output), counts, strict=True) if not count]
        if not reference:
            db.keep(query, output)
        return replace(run, difference=found, null_columns=nulls)


def apply_invariants(db: Database, problem: SqlProblem, output: str) -> QueryRun:
    run = QueryRun("survived")
    with db.view("result", f"FROM {output}"):
        for name, invariant in problem.invariant_queries().items():
            try:
                with db.output(invariant) as offending:
                    breach = db.excerpt(offending)
                if breach.count and has_no_filter(db, invariant):
                    raise Refused("it selects a row from any output, not only from a wrong one")
            except (Refused, QueryFailed) as why:
                note = f"cannot be tested for {name!r}: {why}"
                run = QueryRun("untestable", note, invariant=name)
                continue
            if breach.count:
                return QueryRun("broken", f"breaks {name!r}", invariant=name, breach=breach)
    return run


def has_no_filter(db: Database, invariant: str) -> bool:
    """Whether it returns a row whatever `result` holds, as `SELECT count(*) = 0 ...` does."""
    top = db.parse(invariant).top
    skips = any(each.get("offset") for each in top["modifiers"])
    if "select_list" not in top or top["having"] or top["qualify"] or skips:
        return False
    called = set(map(function_name, walk(top["select_list"], skipping="subquery")))
    if "unnest" in called:
        return False
    source = top["from_table"]
    if not top["where_clause"] and (source["type"] == "EMPTY" or table_name(source) == "result"):
        return True
    if top["group_expressions"] or top["aggregate_handling"] == "FORCE_AGGREGATES":
        return False
    listing = "SELECT function_name FROM duckdb_functions() WHERE function_type = 'aggregate'"
    return any(called) and any(name in called for (name,) in db.rows(listing))


def difference(db: Database, first: str, second: str) -> Difference | None:
    """The first rows that differ once both tables are sorted.

    Columns of one name are matched, and the rest in order.
    """
    left, right = db.columns(first), db.columns(second)
    if len(left) != len(right):
        rows = [next(iter(db.excerpt(table).rows), None) for table in (first, second)]
        return Difference((list(left), list(right)), rows) if any(rows) else None

    namesakes = {a: b for a in left for b in right if a.lower() == b.lower()}
    others = (name for name in right if name not in namesakes.values())
    matched = [namesakes.get(name) or next(others) for name in left]
    kinds = [_common(left[a], right[b]) for a, b in zip(left, matched, strict=True)]
    sides = [
        f"SELECT true AS present, {_comparable(names, kinds)} FROM {table}"
        for names, table in ((list(left), first), (matched, second))
    ]
    if not _first_mismatch(db, sides, kinds, 0):
        return None
    # Floats go last, and first by their leading digits, so that noise does not reorder rows.
    exact = [f"c{i}" for i, kind in enumerate(kinds) if kind != "float"]
    floats = [f"c{i}" for i, kind in enumerate(kinds) if kind == "float"]
    leading = [f"TRY_CAST(round({name}, 9) AS FLOAT)" for name in floats]
    sides = [f"{side} ORDER BY {', '.join([*exact, *leading, *floats])}" for side in sides]
    for slack in (NOISE, 0) if floats else (NOISE,):
        if found := _first_mismatch(db, sides, kinds, slack):
            return Difference((list(left), matched), found, may_be_noise=not slack)
    return None


def _common(*types: str) -> str:
    if all(map(is_number, types)):
        return "float" if any(kind in ("FLOAT", "DOUBLE") for kind in types) else "exact"
    moments = all(re.fullmatch(r"DATE|TIMESTAMP[\w ]*", kind) for kind in types)
    return "exact" if moments or set(types) == {"INTERVAL"} else "text"


def _comparable(names: list[str], kinds: list[str]) -> str:
    """Text is compared as bytes, or a collation could call different rows equal."""
    forms = {"float": "{}::DOUBLE", "exact": "{}", "text": "encode({}::VARCHAR)"}
    pairs = enumerate(zip(names, kinds, strict=True))
    return ", ".join(f"{forms[kind].format(identifier(name))} AS c{i}" for i, (name, kind) in pairs)


def _first_mismatch(
    db: Database, sides: list[str], kinds: list[str], slack: float
) -> list[Row | None] | None:
    same = ["a.present AND b.present"]
    for i, kind in enumerate(kinds):
        a, b = f"a.c{i}", f"b.c{i}"
        close = f"isfinite({a} - {b}) AND abs({a} - {b}) <= {TOLERANCE} * abs({a}) + {slack}"
        same.append(f"({a} IS NOT DISTINCT FROM {b}{f' OR {close}' if kind == 'float' else ''})")
    shown = [
        ", ".join(
            f"left({'decode' if kind == 'text' else ''}({side}.c{i})::VARCHAR, 200)"
            for i, kind in enumerate(kinds)
        )
        for side in "ab"
    ]
    found = db.rows(f"""
        SELECT if(a.present, [{shown[0]}], NULL), if(b.present, [{shown[1]}], NULL)
        FROM ({sides[0]}) a POSITIONAL JOIN ({sides[1]}) b
        WHERE ({" AND ".join(same)}) IS NOT TRUE LIMIT 1
    """)
    return list(found[0]) if found else None
