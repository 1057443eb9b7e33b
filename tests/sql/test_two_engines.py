"""The verifier where SQLite runs a query too, or alone: what is copied, compared and said."""

import sqlite3
from contextlib import closing

import anyio
import pytest

from reason_tree.contract import Solved, validate
from reason_tree_verifiers.shared.duckdb_session import QueryFailed, QueryUndecided
from reason_tree_verifiers.shared.duckdb_session.sqlite_engine import SqliteEngine
from reason_tree_verifiers.sql.problem import SqlProblem
from reason_tree_verifiers.sql.verify import verifier

pytestmark = pytest.mark.slow

ROWS = "CREATE TABLE stored (name TEXT, n INTEGER); INSERT INTO stored VALUES ('a', 7), ('b', 2)"
ANY = "SELECT * FROM result WHERE 0"


@pytest.fixture
def verdict(tmp_path, in_process):
    with closing(sqlite3.connect(tmp_path / "t.db")) as db:
        db.executescript(ROWS)

    def on(query, *rivals, dialect="either", invariant=ANY):
        problem = {
            "tables": {"t": {"file": tmp_path / "t.db", "table": "stored"}},
            "candidates": dict(zip("bcd", rivals, strict=False)),
            "invariants": {"it": invariant},
            "dialect": dialect,
        }
        answer, certificate = {"candidate": None, "query": query}, {"submitted": query}
        return anyio.run(verifier.verify, validate(SqlProblem, problem), answer, certificate)

    return on


def fate(verdict):
    return getattr(verdict, "code", None) or type(verdict).__name__


HALF = "SELECT max(n) / 2 AS x FROM t"
"""3.5 in DuckDB, and 3 in SQLite."""


@pytest.mark.parametrize(
    ("query", "invariant", "expected"),
    [
        (HALF, ANY, "dialect"),
        (HALF, "SELECT * FROM result WHERE x > 0", "Refuted"),
        (HALF, "FROM result WHERE x > 3", "dialect"),
        ("SELECT 4 AS x", "FROM result WHERE x > 3", "Refuted"),
        ("SELECT 0.1 + 0.2 - 0.3 AS x", ANY, "Solved"),
        ("SELECT 1 AS x", 'SELECT * FROM result WHERE "x" < 0', "Solved"),
        ("SELECT 1 AS x", "SELECT * FROM result WHERE `x` > 0", "Refuted"),
        ("SELECT 1 AS x", {"row_count": "SELECT count(*) - 1 FROM `t`"}, "Solved"),
        ("SELECT 1 AS x", "SELECT count(*) = 1 FROM result", "untestable"),
        ("SELECT 1 AS x", "SELECT count(*) = 1 FROM `result`", "untestable"),
        ("SELECT 1 AS x", 'FROM result WHERE "x" > 0', "Refuted"),
        ("SELECT 1 AS x", {"row_count": 'FROM t SELECT "n" LIMIT 1'}, "Refuted"),
        ("SELECT 1 + 0 * length(randomblob(1)) AS x", ANY, "unstable"),
    ],
)
def test_a_verdict_holds_in_each_engine_that_can_give_it(verdict, query, invariant, expected):
    assert fate(verdict(query, invariant=invariant)) == expected


@pytest.mark.parametrize(
    ("left", "right", "dialect", "agree"),
    [
        ("true", "1", "either", True),
        ("true", "1", "duckdb", False),
        ("true", "'a'", "either", False),
        ("1", "'1.0'", "either", False),
        ("TIMESTAMP '2024-01-02 10:00'", "'2024-01-02T10:00'", "either", True),
        ("TIMESTAMP '2024-01-02 10:00'", "'2024-01-02T10:00'", "duckdb", False),
        ("DATE '1970-01-01'", "TIMESTAMPTZ '1970-01-01'", "either", True),
        ("'2024-01-02 10:00'", "'2024-01-02T10:00'", "either", False),
    ],
)
def test_only_sqlites_own_spellings_agree(verdict, left, right, dialect, agree):
    found = verdict(f"FROM (SELECT {left})", f"FROM (SELECT {right})", dialect=dialect)
    assert fate(found) == ("Solved" if agree else "rivals_differ")


@pytest.mark.parametrize(
    ("query", "dialect", "warning"),
    [
        ("SELECT date('now') > '2000'", "sqlite", "reads the clock"),
        ("SELECT 'now'", "duckdb", None),
        ("SELECT 1 AS x FROM range(2) r, t LIMIT 1", "duckdb", None),
        ("SELECT * FROM range(2) LIMIT 1", "duckdb", "if ties fall otherwise"),
        ("SELECT name FROM t", "sqlite", None),
        ('SELECT "name" FROM t', "sqlite", "double quotes"),
        ('SELECT "name" FROM t', "either", None),
        ("SELECT first_value(name) OVER () FROM t", "sqlite", "if ties fall otherwise"),
    ],
)
def test_what_an_answer_leans_on_in_sqlite(verdict, query, dialect, warning):
    found = verdict(query, dialect=dialect)
    assert isinstance(found, Solved)
    assert [warning in each for each in found.warnings] == [True] * bool(warning)


@pytest.mark.parametrize(
    ("query", "dialect", "said"),
    [
        ("SELECT nmae FROM t", "sqlite", "does not run on these tables in SQLite."),
        ("SELECT nmae FROM t", "either", "does not run on these tables in DuckDB or SQLite."),
        ("FROM t", "sqlite", "here it does not run: it is not a SELECT"),
        ("SELECT TOP 1 * FROM t", "either", "here it does not run: in DuckDB, "),
    ],
)
def test_a_failure_names_the_engines(verdict, query, dialect, said):
    found = verdict(query, dialect=dialect)
    assert said in (getattr(found, "claim", None) or found.reason)


def test_a_rival_that_is_ruled_out_neither_steadies_an_answer_nor_loosens_it(verdict):
    loose, few = "SELECT name FROM t LIMIT 1", "SELECT * FROM result WHERE name = 'c'"
    found = verdict(
        loose, "SELECT 'c' AS name", "SELECT 'c' AS name, n FROM t LIMIT 1", invariant=few
    )
    assert ["from the query if ties" in each for each in found.warnings] == [True]


def test_a_doubt_shows_both_values(verdict):
    found = verdict(HALF, invariant="SELECT * FROM result WHERE x > 3")
    assert "gives (x = 3.5) in DuckDB, but (x = 3" in found.reason


def test_a_copied_table_keeps_its_kinds_of_value(db):
    with db.view("kinds", "SELECT 1, 1.5, 'a', 'a'::BLOB"):
        db.copy_to_sqlite("kinds", "kinds")
    with db.sqlite.cursor("SELECT * FROM kinds") as cursor:
        assert cursor.fetchall() == [(1, 1.5, "a", b"a")]


def test_a_copied_table_cannot_be_changed():
    (sqlite := SqliteEngine()).store("t", {"n": "INTEGER"}, [(1,)])
    with pytest.raises(QueryFailed), sqlite.cursor("WITH x AS (SELECT 1) DELETE FROM t"):
        pass
    with sqlite.cursor("WITH x AS (SELECT 1 UNION SELECT 2) SELECT count(*) FROM x, t") as it:
        assert it.fetchall() == [(2,)]


def test_a_value_past_sqlites_limit_is_no_fault_of_the_query():
    with pytest.raises(QueryUndecided), SqliteEngine().cursor("SELECT zeroblob(2000000000)"):
        pass


def test_tables_of_one_name_in_two_files_are_told_apart(tmp_path):
    sqlite = SqliteEngine()
    for file, number in ("one", 1), ("two", 2):
        with closing(sqlite3.connect(tmp_path / file)) as db:
            db.executescript("".join(f"CREATE TABLE {t} AS SELECT {number} AS n;" for t in "abc"))
    for file, table in ("one", "a"), ("two", "b"), ("one", "c"):
        sqlite.attach(table, tmp_path / file, table)
    with sqlite.cursor("SELECT a.n, b.n, c.n, c.rowid FROM a, b, c") as cursor:
        assert cursor.fetchall() == [(1, 2, 1, 1)]
