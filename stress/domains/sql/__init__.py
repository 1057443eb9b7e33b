"""SQL: rival queries on small tables, in the SQL that DuckDB and SQLite read alike."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import chdir, closing, suppress
from functools import cache
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

import duckdb

import reason_tree
from reason_tree import Result
from reason_tree.contract import InputError, parse_yaml, validate
from reason_tree_adapters.inputs.tables import describe_table
from reason_tree_adapters.sql.read import WrittenSqlProblem
from reason_tree_verifiers.shared.duckdb_session import QueryFailed, Refused
from reason_tree_verifiers.shared.duckdb_session.database import Database
from reason_tree_verifiers.shared.duckdb_session.sources import Source
from stress import REPOSITORY, Target
from stress.changes import Place
from stress.domains.sql.contest import oracle
from stress.sizes import command

__all__ = ["EACH", "FUZZ", "SIZES", "SLICE", "near", "oracle", "results"]

EACH, SLICE = 24, 24

_SUM = "SELECT customer, sum(amount) AS net FROM orders GROUP BY customer"
_RIGHT = {
    "sum": _SUM,
    "swapped": "SELECT sum(amount) AS net, customer FROM orders GROUP BY customer ORDER BY net",
    "window": "SELECT DISTINCT customer, sum(amount) OVER (PARTITION BY customer) net FROM orders",
}
_PLAUSIBLE = {"shouting": _SUM.replace("customer,", "upper(customer) AS customer,")}
_WRONG = {
    "largest": _SUM.replace("sum(", "max("),
    "doubled": _SUM.replace("sum(", "2 * sum("),
    "ungrouped": "SELECT customer, amount AS net FROM orders",
    "none": _SUM.replace("GROUP", "WHERE amount > 500 GROUP"),
    "misnamed": _SUM.replace("net", "total"),
    "misspelt": _SUM.replace("amount", "amonut"),
    "writing": "DELETE FROM orders",
}
_TOTAL = "SELECT sum(amount) FROM orders"
_TOTALS = [
    {"totals_agree": {"column": "net", "equals": _TOTAL}},
    f"SELECT sum(net) FROM result HAVING coalesce(sum(net), 0) <> ({_TOTAL})",
]
_OTHERS = [
    {"not_null": ["customer", "net"]},
    {"row_count": {"min": 1, "max": 3}},
    {"row_count": "SELECT count(DISTINCT customer) FROM orders"},
    {"accepted_range": {"column": "net", "min": 1, "max": 900}},
    "SELECT customer FROM result WHERE net < 1",
]


def results(folder: Path, rng: Random) -> Iterator[Result]:
    for turn in count():
        kind = ["solved", "gap", "refuted", "accepted", "solved", "unverified"][turn % 6]
        rivals = rng.sample([*_WRONG.items()], 2)
        rivals += rng.sample([*_RIGHT.items()], rng.randint(1, 2) * (kind != "unverified"))
        rivals += _PLAUSIBLE.items() if kind == "gap" else []
        invariants = {"once": {"unique": "customer"}, "totals": rng.choice(_TOTALS)}
        problem = {
            "tables": {"orders": _orders(folder / f"orders-{turn}", rng)},
            "candidates": dict(rng.sample(rivals, len(rivals))),
            "invariants": invariants | {"other": rng.choice(_OTHERS)},
        }
        problem_file = folder / f"problem-{turn}.json"
        problem_file.write_text(json.dumps(problem), "utf-8")
        if answers := {"refuted": _WRONG, "accepted": _RIGHT}.get(kind):
            yield reason_tree.check("sql", problem_file, rng.choice([*answers.values()]))
        else:
            yield reason_tree.solve("sql", problem_file)


def _orders(stem: Path, rng: Random) -> Any:
    """Amounts are in quarters, which floats hold exactly."""
    customers = ["north", "south", "north", *rng.choices(["north", "south", "east"], k=2)]
    rows = [(n, name, rng.randint(4, 400) / 4) for n, name in enumerate(customers, 11)]
    style = rng.choice(["plain", "plain", "spreadsheet", "sqlite"])
    if style == "sqlite":
        with closing(sqlite3.connect(stem.with_suffix(".db"))) as db, db:
            db.execute("CREATE TABLE orders (id, customer, amount)")
            db.executemany("INSERT INTO orders VALUES (?, ?, ?)", rows)
        return f"{stem.name}.db"
    lines = [("id", "customer", "amount"), *rows, (16, "south", "")]
    text = "".join(f"{n},{name},{amount}\n" for n, name, amount in lines)
    if style == "spreadsheet":
        total = f"Alle,,{sum(row[2] for row in rows)}\n"
        text = f"\ufeffOrders\n\n{text}{total}".replace(",", ";").replace(".", ",")
    stem.with_suffix(".csv").write_text(text, "utf-8")
    return {"file": f"{stem.name}.csv", "footer": 1 if style == "spreadsheet" else None}


def near(place: Place, value: Any, result: dict[str, Any]) -> Iterator[Any]:
    queries = _RIGHT | _PLAUSIBLE | _WRONG
    candidates = result["problem"]["candidates"]
    if isinstance(value, str) and value in queries.values():
        yield from Random(value).sample([*queries.values()], 3)
    if place == ("problem", "candidates"):
        yield from (value | _PLAUSIBLE, dict(reversed(value.items())))
    if place == ("answer",):
        yield from ({"candidate": name, "query": query} for name, query in candidates.items())
    if place == ("certificate", "differ"):
        titles = list(map(repr, candidates))
        yield from (titles[:2], titles[-2:])


@cache
def _database() -> Database:
    return Database(512)


def _read_invariants(text: str) -> None:
    """Whatever a name or a limit holds, it stays text: the query is one SELECT on `result`."""
    table = {"tables": {"t": REPOSITORY / "examples/sql/orders.csv"}}
    problem = validate(WrittenSqlProblem, table | {"invariants": parse_yaml(text, "invariants")})
    saved = problem.model_dump(mode="json", include={"invariants"})
    assert (
        validate(WrittenSqlProblem, table | saved).invariant_queries()
        == problem.invariant_queries()
    )
    for name, query in problem.invariant_queries().items():
        form = problem.invariants[name]
        if not isinstance(form, str) and (form.unique or form.not_null or form.accepted_range):
            with suppress(Refused, QueryFailed):
                assert _database().parse(query).tables == {"result"}


def _read_spreadsheet(path: Path) -> None:
    """What the reader records must read back, and leave it nothing to guess."""
    with chdir(path.parent):
        source, _ = describe_table(_database(), "t", validate(Source, path))
        again, _ = describe_table(_database(), "t", validate(Source, source.model_dump()))
    assert again.model_dump() == source.model_dump()


FUZZ = {
    "invariants": Target(
        _read_invariants,
        [
            'unique: a, b\nnot null: [a, "b\'"]\nrow count: SELECT count(*) FROM t\n',
            "- {row_count: {min: 1, max: '9'}}\n- FROM result WHERE a < 0\n",
            "it: {accepted-range: {column: 'a\"', min: 0.5, max: 2024-01-31}}\n",
            "totals agree: {column: a, equals: 12.5, tolerance: 1e-2}\n",
        ],
    ),
    "spreadsheet": Target(
        _read_spreadsheet,
        [
            'id,name,amount,day\n1,Köln,"$1,234.50",1/13/2024\n2,"a\nb",(0.25),2/1/2024\n',
            "\ufeffOrders\r\n\r\nid;amount;day\r\n1;1.234,5 €;13-Jan-24\r\n2;0,25-;1-Feb-24\r\n",
            "sep=|\na|b|c\ntrue|1e-3|2024-01-02T03:04:05Z\nNA|-|2024-01-02\n",
            "x\tn\na\t1\nb\t2\nc\t4\nall\t7\nSource: the till\t\n",
        ],
        refusals=(InputError,),
        suffix=".csv",
    ),
}


def _tables(suffix: str, rows: int) -> Callable[[Path, int], Callable[[], object]]:
    def prepare(folder: Path, scale: int) -> Callable[[], object]:
        with duckdb.connect() as db:
            db.execute(f"""
                COPY (SELECT i AS id, 'c' || hash(i) % 10000 AS customer,
                             (100 + hash(i + 1) % 50000 / 100)::DECIMAL(12, 2) AS amount,
                             DATE '2024-01-01' + (i % 365)::INT AS day
                      FROM range({rows * scale}) t(i)) TO '{folder}/orders.{suffix}'
            """)
        return _solving(folder, f"orders.{suffix}", {"largest": _WRONG["largest"], "sum": _SUM})

    return prepare


def _columns(folder: Path, scale: int) -> Callable[[], object]:
    names = ["customer", "amount", *(f"column{n}" for n in range(30 * scale - 2))]
    rows = [names, *([name, *["1.25"] * len(names[1:])] for name in ("north", "south"))]
    (folder / "orders.csv").write_text("\n".join(map(",".join, rows)), "utf-8")
    return _solving(folder, "orders.csv", {"sum": _SUM})


def _candidates(folder: Path, scale: int) -> Callable[[], object]:
    queries = [*_RIGHT.values(), _WRONG["largest"], _WRONG["doubled"]] * scale
    table = _orders(folder / "orders", Random(1))
    return _solving(folder, table, {f"query {n}": query for n, query in enumerate(queries)})


def _solving(folder: Path, table: Any, candidates: dict[str, str]) -> Callable[[], object]:
    invariants = {"unique": "customer", "totals": _TOTALS[0]}
    problem = {"tables": {"orders": table}, "candidates": candidates, "invariants": invariants}
    (folder / "problem.json").write_text(json.dumps(problem), "utf-8")
    return lambda: command("solve", "sql", folder / "problem.json")


SIZES = {
    "100,000 CSV rows": _tables("csv", 100_000),
    "1,000,000 Parquet rows": _tables("parquet", 1_000_000),
    "30 CSV columns": _columns,
    "5 candidates": _candidates,
}
