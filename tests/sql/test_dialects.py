"""Queries on SQLite files, and queries written for another database."""

import sqlite3
from contextlib import closing

import pytest

import reason_tree
from reason_tree_verifiers.shared.duckdb_session import QueryFailed
from reason_tree_verifiers.shared.duckdb_session.query_text import breaking_ties, sorts, with_quotes
from reason_tree_verifiers.shared.duckdb_session.sqlite_engine import SqliteEngine

PEOPLE = """CREATE TABLE t (name TEXT COLLATE NOCASE, land TEXT, n INTEGER, seen DATETIME);
    INSERT INTO t VALUES ('Ana', 'Peru', 7, '2024-01-02T10:00'), ('Bo', 'Mali', 2, '2023-05-06');
    CREATE TABLE other (secret); INSERT INTO other VALUES ('swordfish')"""
CSV = "name,land,n\nAna,Peru,7\nBo,Mali,2\n"
ONE = {"row_count": 1}

slow = pytest.mark.slow


@slow
@pytest.mark.parametrize(
    ("query", "value", "engines"),
    [
        ('SELECT name FROM t WHERE land = "Peru"', "Ana", "SQLite"),
        ("SELECT `name` FROM [t] ORDER BY n LIMIT 1, 1", "Ana", "SQLite"),
        ("SELECT max(julianday(seen)) > 0 FROM t", "1", "SQLite"),
        ("FROM t SELECT max(name)", "Bo", "DuckDB"),
        ("SELECT max(seen), max(n) > 1 FROM t", "2024-01-02 10:00:00", "DuckDB and SQLite"),
    ],
)
def test_a_query_runs_in_whichever_dialect_takes_it(ask, query, value, engines):
    result = ask(PEOPLE, [], ONE, answer=query)
    assert result.outcome == "solved" and result.details["output"]["rows"][0][0] == value
    assert (
        ("It ran in" not in result.claim)
        if engines == "DuckDB"
        else f"in {engines}." in result.claim
    )
    assert reason_tree.verify(result).status == "confirmed"


@slow
@pytest.mark.parametrize(
    ("query", "in_sqlite", "in_duckdb"),
    [
        ("SELECT max(n) / 2 AS x FROM t", "3", "3.5"),
        ("SELECT count(*) AS x FROM t WHERE land LIKE 'peru'", "1", "0"),
        ("SELECT count(*) AS x FROM t WHERE name = 'ana'", "1", "0"),
    ],
)
def test_two_meanings_are_asked_about(ask, query, in_sqlite, in_duckdb):
    expected = {"totals agree": {"column": "x", "equals": in_sqlite}}
    assert ask(PEOPLE, [], expected, answer=query).reason.code == "dialect"
    assert ask(PEOPLE, [], expected, answer=query, dialect="sqlite").outcome == "solved"
    result = ask(PEOPLE, [query], ONE, dialect="duckdb")
    assert result.details["output"]["rows"] == [[in_duckdb]]


@slow
def test_a_query_that_is_wrong_in_both_is_refuted(ask):
    assert ask(PEOPLE, [], ONE, answer="SELECT n / 2 FROM t").outcome == "refuted"


@slow
@pytest.mark.parametrize(
    ("invariant", "fate"),
    [
        ("SELECT * FROM result WHERE julianday('2024-01-01') < `n`", "solved"),
        ("SELECT * FROM result WHERE julianday('2024-01-01') > n", "refuted"),
        ("SELECT * FROM result WHERE n / 2 <> 3", "dialect"),
        ('SELECT * FROM result WHERE "net" < 0', "untestable"),
        ({"row_count": "SELECT count(*) FROM t WHERE land LIKE 'peru'"}, "dialect"),
        ({"totals agree": {"column": "n", "equals": "SELECT total(n) - 2 FROM t"}}, "solved"),
    ],
)
def test_an_invariant_has_a_dialect_too(ask, invariant, fate):
    result = ask(PEOPLE, [], [invariant], answer="SELECT max(n) AS n FROM t")
    assert (result.reason.code if result.reason else result.outcome) == fate


@slow
def test_rivals_in_two_dialects_are_compared(ask):
    rivals = ["FROM t SELECT max(seen), true", "SELECT max(`seen`), 1 FROM t"]
    assert "1 agreed" in ask(PEOPLE, rivals, ONE).claim


@slow
def test_ties_and_chance_are_seen_in_sqlite(ask):
    assert "ties" in ask(PEOPLE, ["SELECT `name` FROM t LIMIT 1"], ONE).warnings[0]
    assert ask(PEOPLE, ["SELECT random() * 0 FROM [t] LIMIT 1, 1"], ONE).reason.code == "unstable"


@slow
@pytest.mark.parametrize(
    "query", ["SELECT sum(score) AS s FROM t", "FROM t SELECT sum(score) AS s"]
)
def test_an_empty_text_among_integers_is_no_value(ask, query):
    table = "CREATE TABLE t (score INTEGER); INSERT INTO t VALUES (120), (''), (9)"
    assert ask(table, [query], {"totals_agree": {"column": "s", "equals": 129}}).outcome == "solved"


def test_a_declared_date_that_is_none_stays_text(engine, tmp_path):
    with closing(sqlite3.connect(tmp_path / "t.db")) as db:
        db.executescript(
            "CREATE TABLE t (a DATE, b DATE); INSERT INTO t VALUES ('3/15/24', '01-02-03')"
        )
    assert engine(tmp_path / "t.db").rows("FROM t") == [("3/15/24", "01-02-03")]


@slow
@pytest.mark.parametrize(
    ("table", "query", "fate"),
    [
        (CSV, 'SELECT name FROM t WHERE land = "Peru"', "other_dialect"),
        (CSV, "SELECT TOP 1 name FROM t", "other_dialect"),
        (CSV, "SELECT date_format(now(), '%Y') FROM t", "other_dialect"),
        (PEOPLE, "SELECT secret FROM other", "other_dialect"),
        (CSV, "SELECT nmae FROM t", "refuted"),
        (CSV, "SELEC name FROM t", "refuted"),
        (PEOPLE, "SELECT nmae FROM t", "refuted"),
        (PEOPLE, "DELETE FROM t", "refuted"),
    ],
    ids=lambda each: each[:24],
)
def test_only_an_error_in_any_dialect_refutes(ask, table, query, fate):
    result = ask(table, [], ONE, answer=query)
    assert (result.reason.code if result.reason else result.outcome) == fate


@slow
def test_sqlite_may_be_asked_for_on_any_table(ask):
    result = ask(CSV, ["SELECT max(n) / 2 FROM t"], ONE, dialect="sqlite")
    assert result.details["output"]["rows"] == [["3"]]


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM t",
        "WITH x AS (SELECT 1) DELETE FROM t",
        "SELECT 1; DELETE FROM t",
        "SELECT * FROM other",
        "SELECT * FROM sqlite_master",
        "SELECT * FROM pragma_database_list",
        "ATTACH '{folder}/new.db' AS new",
        "VACUUM INTO '{folder}/new.db'",
        "SELECT load_extension('{folder}/none')",
    ],
)
def test_sqlite_only_reads_the_listed_tables(tmp_path, statement):
    with closing(sqlite3.connect(tmp_path / "t.db")) as db:
        db.executescript(PEOPLE)
    sqlite = SqliteEngine()
    sqlite.attach("t", tmp_path / "t.db", "t")
    with pytest.raises(QueryFailed), sqlite.cursor(statement.format(folder=tmp_path)):
        pass
    with sqlite.cursor("SELECT max(t.rowid) FROM t, json_each('[1]')") as cursor:
        assert cursor.fetchall() == [(2,)]
    assert [each.name for each in tmp_path.iterdir()] == ["t.db"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("FROM t order\nby a", True),
        ("((FROM t ORDER BY f(a)));", True),
        ("(FROM t) UNION (FROM u) ORDER BY 1", True),
        ("SELECT rank() OVER (ORDER BY a) FROM (FROM t ORDER BY a)", False),
        ("SELECT 'order by' FROM t -- ORDER BY a", False),
    ],
)
def test_whether_a_query_sorts(query, expected):
    assert sorts(query) is expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("FROM t ORDER BY a; -- x", "FROM t ORDER BY a , k ; -- x"),
        ("FROM t ORDER BY 'a'", "FROM t ORDER BY 'a' , k"),
        ("FROM t ORDER BY f(a) LIMIT 1", "FROM t ORDER BY f(a) , k LIMIT 1"),
        ("FROM t) LIMIT 1", "FROM t) ORDER BY k LIMIT 1"),
        ("FROM t LIMIT 1 OFFSET 2", "FROM t ORDER BY k LIMIT 1 OFFSET 2"),
        (
            "FROM (FROM t ORDER BY a LIMIT 1) WHERE 'limit'",
            "FROM (FROM t ORDER BY a , k LIMIT 1) WHERE 'limit'",
        ),
    ],
)
def test_where_ties_are_broken(query, expected):
    assert breaking_ties(query, "k", inner=True).split() == expected.split()


def test_the_limit_of_a_subquery_may_be_left_alone():
    query = "FROM (FROM t LIMIT 1) ORDER BY a LIMIT 2"
    assert breaking_ties(query, "k", inner=False) == query.replace("a LIMIT", "a  , k LIMIT")


def test_only_names_are_quoted_anew():
    assert with_quotes('SELECT `a"b`', '"') == 'SELECT "a""b"'
    assert with_quotes("""SELECT "a""b", '"c"', `d`""", "`") == """SELECT `a"b`, '"c"', `d`"""
