"""The queries in play, and what running one shows: a broken invariant, or a rival's other rows.

The search runs queries with this code too, which the verifier states in `shares`.
"""

import re
from collections.abc import AsyncIterator, Mapping
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, NamedTuple, TypeVar

from pydantic import Field

from reason_tree.contract import InputError, Record
from reason_tree_verifiers.shared.duckdb_session import (
    QueryFailed,
    QueryUndecided,
    Refused,
    identifier,
)
from reason_tree_verifiers.shared.duckdb_session.database import (
    Database,
    Dialect,
    Excerpt,
    Row,
    is_number,
)
from reason_tree_verifiers.shared.duckdb_session.loading import load_tables
from reason_tree_verifiers.shared.duckdb_session.parsing import (
    ParsedQuery,
    Syntax,
    function_name,
    table_name,
    walk,
)
from reason_tree_verifiers.shared.duckdb_session.query_text import (
    bare,
    breaking_ties,
    sorts,
    with_quotes,
)
from reason_tree_verifiers.shared.duckdb_session.session import Session, open_session
from reason_tree_verifiers.sql.problem import MAX_QUERIES, Query, ShortForm, SqlProblem

Key = TypeVar("Key")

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
    "dialect": "Add `dialect: sqlite` or `dialect: duckdb` to the problem. They differ on 7 / 2, "
    "on LIKE and letter case, on where NULL sorts, and on which of tied rows comes first.",
}
_DIALECTS: dict[str | None, tuple[Dialect, ...]] = {
    "sqlite": ("SQLite",),
    "either": ("DuckDB", "SQLite"),
}
_SQLITE_CLOCK = re.compile(r"'now'|\bcurrent_(date|time)|\b(date|datetime|julianday|unixepoch)\(\)")
_TRUTH_VALUE = re.compile(r"COMPARE_\w+|CONJUNCTION_\w+|OPERATOR_(NOT|IS_\w+)|EXISTS|bool_(and|or)")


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
    only_in_order: bool = False
    """The rows are the same, and these are the first that are in other places."""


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
    dialects: tuple[Dialect, ...] = ()
    """Those in which it ran."""
    sorts: bool = False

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


def reference_among(runs: Mapping[Key, QueryRun]) -> Key | None:
    """What the next survivor is compared with: the first that sorts, or else the first."""
    agreeing = [key for key, run in runs.items() if run.status == "survived" and not run.difference]
    return min(agreeing, key=lambda key: not runs[key].sorts, default=None)


@asynccontextmanager
async def open_tables(problem: SqlProblem) -> AsyncIterator[Session]:
    dialects = _DIALECTS.get(problem.dialect, ("DuckDB",))
    load = partial(load_tables, sources=problem.tables, dialects=dialects)
    async with open_session(problem.memory, load) as session:
        await session.load(check_invariants, problem)
        yield session


async def run_query(
    session: Session, problem: SqlProblem, query: str, reference: str | None, twice: bool = False
) -> QueryRun:
    """If the query survives, it is compared with `reference`, an earlier survivor."""
    seconds = problem.query_timeout * (2 if twice else 1)
    try:
        return await session.call(seconds, try_query, problem, query, reference, twice)
    except QueryUndecided as why:
        return QueryRun("undecided", why.note, why.code)


def check_invariants(db: Database, problem: SqlProblem) -> None:
    for name, invariant in problem.invariant_queries().items():
        try:
            if "result" not in _parse(db, invariant).tables:
                raise Refused("it never reads `result`, so it says nothing about a candidate")
            if _is_random(db, invariant):
                raise Refused("it draws at random, so it could miss a row")
        except (Refused, QueryFailed, QueryUndecided) as error:
            fix = "Write one SELECT for the rows of `result` that break it"
            raise InputError(f"invariant {name!r}: {error}. {fix}") from None


def try_query(
    db: Database, problem: SqlProblem, query: str, reference: str | None, twice: bool
) -> QueryRun:
    with ExitStack() as cleanup:
        try:
            outputs = cleanup.enter_context(db.outputs(query))
        except Refused as why:
            return QueryRun("refused", f"may not be run: {why}")
        except QueryFailed as error:
            return QueryRun("failed", f"does not run: {error}")
        dialect, output = next(iter(outputs.items()))
        in_order = bool(problem.ordered) and sorts(query)
        clock = any(_reads_clock(db, q) for q in [query, *problem.invariant_queries().values()])
        run = apply_invariants(db, problem, outputs)
        run = replace(run, output=db.excerpt(output, in_order), dialects=tuple(outputs))
        run = replace(run, clock=clock, sorts=in_order)
        if _is_random(db, query) and run.status == "survived":  # No number of runs would do.
            return run.undecided("unstable", "draws at random, so its rows may vary")
        if run.status != "survived":
            return run
        found = _against(db, reference, query, outputs, in_order) if reference else None
        if found and found.may_be_noise:
            note = "differs from a rival by what may be floating-point noise"
            return run.undecided("float_noise", note)
        # Matching the reference is as good as matching a second run of its own.
        if twice and (found or not reference):
            with db.output(query, dialect) as again:
                if difference(db, output, again):
                    return run.undecided("unstable", "returns other rows on a second run")
        [counts] = db.rows(f"SELECT count(COLUMNS(*)) FROM {output}")
        nulls = [name for name, count in zip(db.columns(output), counts, strict=True) if not count]
        if not reference:
            db.keep(query, output)
        return replace(run, difference=found, null_columns=nulls)


def _against(
    db: Database, reference: str, query: str, outputs: dict[Dialect, str], in_order: bool
) -> Difference | None:
    """Two orders do not differ if they come out the same once ties are broken alike."""
    output = next(iter(outputs.values()))
    found = difference(db, db.kept(reference), output, in_order and sorts(reference))
    if found and found.only_in_order:
        with ExitStack() as cleanup, suppress(QueryFailed):
            settled = []
            for each, names in zip((reference, query), found.columns, strict=True):
                own = list(db.columns(db.kept(reference) if each == reference else output))
                keys = ", ".join(str(own.index(name) + 1) for name in names)
                tables = cleanup.enter_context(db.outputs(breaking_ties(each, keys, inner=False)))
                settled.append(next(iter(tables.values())))
            return found if difference(db, settled[0], settled[1], in_order=True) else None
    return found


def apply_invariants(db: Database, problem: SqlProblem, outputs: dict[Dialect, str]) -> QueryRun:
    """`outputs` are one query's. What holds in one dialect and not in the other decides nothing."""
    run, tables = QueryRun("survived"), list(outputs.values())
    parted = difference(db, tables[0], tables[1]) if tables[1:] else None
    doubt = None
    if parted := None if parted and parted.may_be_noise else parted:
        left, right = map(row_text, parted.columns, parted.rows)
        doubt = f"gives {left} in DuckDB, but {right} in SQLite"
    for name, invariant in problem.invariants.items():
        breaches, errors = [], []
        for dialect in db.dialects:
            try:
                breaches.append(_breach(db, invariant, outputs.get(dialect, tables[0]), dialect))
            except (Refused, QueryFailed) as why:
                errors.append(why)
        if not breaches:
            note = f"cannot be tested for {name!r}: {errors[0]}"
            run = QueryRun("untestable", note, invariant=name)
        elif all(each.count for each in breaches) and not (parted and errors):
            return QueryRun("broken", f"breaks {name!r}", invariant=name, breach=breaches[0])
        elif any(each.count for each in breaches):
            doubt = doubt or f"breaks {name!r} in only one of DuckDB and SQLite"
    return run.undecided("dialect", doubt) if doubt else run


def _breach(db: Database, invariant: str | ShortForm, output: str, dialect: Dialect) -> Excerpt:
    """The rows that break it. A short form is ours, so only its subquery has a dialect."""
    with ExitStack() as cleanup:
        # In SQLite, "net" would be a string if no column had that name, and would break nothing.
        if isinstance(invariant, ShortForm):
            query = invariant.query()
            if dialect == "SQLite" and invariant.subquery:
                expected = db.output(with_quotes(invariant.subquery, "`"), dialect)
                query = invariant.query(f"FROM {cleanup.enter_context(expected)}")
            dialect = "DuckDB"
        else:
            query = with_quotes(invariant, "`") if dialect == "SQLite" else invariant
        if dialect == "SQLite":
            db.copy_to_sqlite("result", output)
            cleanup.callback(db.sqlite.drop, "result")
        with db.view("result", f"FROM {output}"), db.output(query, dialect) as offending:
            breach = db.excerpt(offending)
    if breach.count and isinstance(invariant, str) and is_assertion(db, _parse(db, invariant).top):
        raise Refused(
            "it selects a row, such as a truth value or a count, from a right output too. "
            "Select only the rows that break it, as in WHERE NOT (...)"
        )
    return breach


def is_assertion(db: Database, node: Syntax, ctes: Mapping[str, Syntax] | None = None) -> bool:
    """Whether it returns a row whatever `result` holds, as `SELECT count(*) = 0 ...` does."""
    own = node.get("cte_map", {}).get("map", [])
    ctes = {**(ctes or {}), **{each["key"].lower(): _first_query(each["value"]) for each in own}}
    if any(each.get("offset") for each in node["modifiers"]):
        return False
    if node.get("setop_type") == "UNION":
        parts = node.get("children") or [node["left"], node["right"]]
        return any(is_assertion(db, part, ctes) for part in parts)
    if "select_list" not in node or node["having"] or node["qualify"]:
        return False
    called = set(map(function_name, walk(node["select_list"], skipping="subquery")))
    grouped = node["group_expressions"] or node["aggregate_handling"] == "FORCE_AGGREGATES"
    truths = [_is_truth_value(each) for each in node["select_list"]]
    if "unnest" in called:
        return False
    if all(truths) or (any(called) and not grouped and called & _aggregates(db)):
        return True
    return not node["where_clause"] and (any(truths) or _keeps_all(db, node["from_table"], ctes))


def _keeps_all(db: Database, source: Syntax, ctes: Mapping[str, Syntax]) -> bool:
    """Whether nothing in a FROM clause picks out rows."""
    if source["type"] == "JOIN":
        left, right = (_keeps_all(db, source[side], ctes) for side in ("left", "right"))
        unconditional = source["ref_type"] == "CROSS" and left and right
        return {"LEFT": left, "RIGHT": right, "FULL": left or right}.get(
            source["join_type"], unconditional
        )
    if source["type"] == "SUBQUERY":
        return is_assertion(db, _first_query(source), ctes)
    if (name := table_name(source)) in ctes:
        return is_assertion(db, ctes[name], {key: ctes[key] for key in ctes if key != name})
    return source["type"] in ("EMPTY", "BASE_TABLE")


def _first_query(tree: Syntax) -> Syntax:
    return next(node for node in walk(tree) if str(node.get("type")).endswith("_NODE"))


def _is_truth_value(item: Syntax) -> bool:
    if item["class"] == "CASE":  # As in CASE WHEN a = b THEN 'ok' ELSE 'wrong' END.
        return all(each["then_expr"]["class"] == "CONSTANT" for each in item["case_checks"])
    return bool(
        _TRUTH_VALUE.fullmatch(function_name(item) or item.get("subquery_type") or item["type"])
    )


def _aggregates(db: Database) -> set[str]:
    listing = "SELECT function_name FROM duckdb_functions() WHERE function_type = 'aggregate'"
    return {"total", *(name for (name,) in db.rows(listing))}  # SQLite's sum that is never NULL.


def _parse(db: Database, query: str) -> ParsedQuery:
    return db.parse(with_quotes(query, '"') if "SQLite" in db.dialects else query)


def _is_random(db: Database, query: str) -> bool:
    with suppress(QueryFailed):
        if _parse(db, query).is_random:
            return True
    return "SQLite" in db.dialects and bool(re.search(r"(?i)\brandom(blob)?\s*\(", bare(query)))


def _reads_clock(db: Database, query: str) -> bool:
    with suppress(QueryFailed):
        if _parse(db, query).reads_clock:
            return True
    return "SQLite" in db.dialects and bool(_SQLITE_CLOCK.search(query.lower()))


def difference(db: Database, first: str, second: str, in_order: bool = False) -> Difference | None:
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
    kinds = [_common(db, left[a], right[b]) for a, b in zip(left, matched, strict=True)]
    sides = [
        f"SELECT true AS present, {_comparable(names, kinds)} FROM {table}"
        for names, table in ((list(left), first), (matched, second))
    ]
    if not _first_mismatch(db, sides, kinds, 0):
        return None
    misplaced = _first_mismatch(db, sides, kinds, NOISE) if in_order else None
    # Floats go last, and first by their leading digits, so that noise does not reorder rows.
    exact = [f"c{i}" for i, kind in enumerate(kinds) if kind != "float"]
    floats = [f"c{i}" for i, kind in enumerate(kinds) if kind == "float"]
    leading = [f"TRY_CAST(round({name}, 9) AS FLOAT)" for name in floats]
    sides = [f"{side} ORDER BY {', '.join([*exact, *leading, *floats])}" for side in sides]
    for slack in (NOISE, 0) if floats else (NOISE,):
        if found := _first_mismatch(db, sides, kinds, slack):
            return Difference((list(left), matched), found, may_be_noise=not slack)
    return Difference((list(left), matched), misplaced, only_in_order=True) if misplaced else None


def _common(db: Database, *types: str) -> str:
    """How to compare two columns. SQLite writes a truth value as a number, and a date as text."""
    if "SQLite" in db.dialects and "BOOLEAN" in types and any(map(is_number, types)):
        return "float"
    if "SQLite" in db.dialects and "VARCHAR" in types and {"DATE", "TIMESTAMP"} & set(types):
        return "moment"
    if all(map(is_number, types)):
        return "float" if any(kind in ("FLOAT", "DOUBLE") for kind in types) else "exact"
    moments = all(re.fullmatch(r"DATE|TIMESTAMP[\w ]*", kind) for kind in types)
    return "exact" if moments or set(types) == {"INTERVAL"} else "text"


def _comparable(names: list[str], kinds: list[str]) -> str:
    """Text is compared as bytes, or a collation could call different rows equal."""
    forms = {"float": "{0}::DOUBLE", "exact": "{0}", "text": "encode({0}::VARCHAR)"}
    forms["moment"] = "coalesce(TRY_CAST({0} AS TIMESTAMPTZ)::VARCHAR, {0}::VARCHAR)"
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
