"""Running one query and its invariants."""

import pytest

from reason_tree.contract import InputError, validate
from reason_tree_adapters.sql.adapter import rehearse
from reason_tree_verifiers.shared.duckdb_session import cells
from reason_tree_verifiers.shared.duckdb_session.database import Database
from reason_tree_verifiers.shared.duckdb_session.loading import load_tables
from reason_tree_verifiers.shared.duckdb_session.sources import Source
from reason_tree_verifiers.sql.verify import minds_order

pytestmark = pytest.mark.slow

POSITIVE = {"positive": "FROM result WHERE n < 0"}
CHANGING = "SELECT epoch_us(now()) AS n"


@pytest.mark.parametrize(
    ("query", "reference", "twice", "fate"),
    [
        ("SELECT -random() - 1 AS n", None, False, "broken"),
        ("SELECT 1 AS n WHERE random() < 2", None, False, "unstable"),
        ("SELECT 1e-17 AS n", "SELECT 0e0 AS n", False, "float_noise"),
        (CHANGING, None, True, "unstable"),
        (CHANGING, "SELECT 1 AS n", True, "unstable"),
        (CHANGING, None, False, "survived"),
        ("SELECT 2 AS n", "SELECT 1 AS n", True, "survived"),
        ("FROM 'other.csv'", None, False, "refused"),
    ],
)
def test_what_becomes_of_a_query(engine, query, reference, twice, fate):
    run = engine(invariants=POSITIVE).run(query, reference, twice)
    assert (run.code or run.status) == fate


def test_an_invariant_written_as_an_assertion_refutes_nothing(engine):
    loaded = engine(invariants={"it": "SELECT n >= 0 FROM result"})
    assert loaded.run("SELECT 1 AS n").status == "untestable"


def test_an_invariant_that_reads_the_clock_is_noted(engine):
    assert engine(invariants=["FROM result WHERE today() IS NULL"]).run("SELECT 1").clock


def test_the_reference_runs_once(engine):
    loaded = engine()
    [(first,)] = loaded.rows(CHANGING)
    for _ in range(2):
        assert loaded.run("SELECT 1", CHANGING).difference.rows[0] == [first]


def test_ties_are_broken_by_the_same_columns_and_only_where_the_rows_are_the_same(engine):
    loaded = engine()
    loaded.problem = loaded.problem.model_copy(update={"ordered": True})
    up, down = "(1, 'b'), (2, 'a')", "(2, 'a'), (1, 'b')"
    first = f"SELECT n, s FROM (VALUES {up}) v(n, s) ORDER BY n > 0"
    second = f"SELECT s, n FROM (VALUES {down}) v(n, s) ORDER BY n > 0"
    assert loaded.run(second, first).difference is None
    assert loaded.run(f"{second} LIMIT 1", f"{first} LIMIT 1").difference


def test_only_the_latest_reference_is_kept(engine):
    loaded = engine()
    loaded.run("SELECT 1")
    assert loaded.run("SELECT 2", "SELECT 2").difference is None
    assert loaded.db.count("duckdb_tables() WHERE temporary") == 1


def test_columns_with_no_value_are_noted(engine):
    assert engine().run("FROM (VALUES (1, NULL), (NULL, NULL)) _(a, b)").null_columns == ["b"]


@pytest.mark.parametrize(
    ("query", "minds"),
    [
        ("SELECT customer FROM t LIMIT 1", True),
        ("SELECT order_id FROM t WHERE customer = 'north' ORDER BY customer LIMIT 1", True),
        ("SELECT customer FROM t GROUP BY 1 ORDER BY max(amount) > 0 LIMIT 1", True),
        (
            "FROM (SELECT customer FROM t GROUP BY 1 ORDER BY 1 > 0, count(*) > 0 LIMIT 1); -- one",
            True,
        ),
        ("SELECT DISTINCT customer FROM t ORDER BY customer LIMIT 1", False),
        ("SELECT customer FROM t UNION SELECT 'x' ORDER BY 1 LIMIT 1 OFFSET 1", False),
        ("SELECT string_agg(customer) FROM t", True),
        ("SELECT customer FROM t ORDER BY amount LIMIT 1", False),
        ("SELECT sum([1e-1, 2e-1, -3e-1][order_id]) FROM t", False),
        ("SELECT min(rowid) FROM t", False),
    ],
)
def test_minding_the_order_of_a_tables_rows(engine, query, minds):
    assert (engine().db.attempt(minds_order, (query, "DuckDB")) is True) is minds


def test_a_rehearsal_sees_the_first_rows_only(engine):
    loaded = engine(invariants={"north only": "FROM result WHERE customer = 'south'"})
    assert [rehearse(loaded.db, loaded.problem, "FROM t", rows) for rows in (2, 3)] == [True, False]
    assert loaded.run("FROM t").status == "broken"


def test_a_rehearsal_is_guarded_too(engine):
    loaded = engine()
    assert not rehearse(loaded.db, loaded.problem, "DELETE FROM t", 2)


def test_a_table_may_be_as_wide_as_the_limit(engine, monkeypatch):
    monkeypatch.setattr(cells, "MAX_COLUMNS", 3)
    assert len(engine().source.columns) == 3


def test_loading_leaves_no_copy_of_a_table(engine, tmp_path):
    engine()
    assert not list(tmp_path.iterdir())


def test_a_title_is_pointed_out_and_an_unnamed_column_gets_a_name(describe):
    source, warnings = describe("Sales\n;n;\na;10;\n  \nb;25;\n")
    assert list(source.columns) == ["column0", "n"]
    assert [each.split("), ")[1] for each in warnings] == [
        "the column names are taken from line 2, below a title."
    ]


@pytest.mark.parametrize(
    ("text", "size", "message"),
    [
        ("a,A\n", 0, "twice"),
        ("a," * 2000 + "b\n", 0, "2,001 columns"),
        ('"' + ("a" * 1_500_000 + "\n") * 2, 0, "it is not CSV"),
        ("", 8 * 2**20, "line 1 passes the limit"),
        ("", 8 * 2**20 + 1, "larger than 8 MB"),
        ("a\n" + "a word or two\n" * 500_000, 0, "too large for the limit"),
    ],
    ids=range(6),
)
def test_a_table_past_a_limit(tmp_path, monkeypatch, text, size, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text(text.ljust(size))
    source = validate(Source, {"file": "a.csv", "delimiter": ","})
    with pytest.raises(InputError, match=message):
        load_tables(Database(8 if size or "too large" in message else 4096), {"a": source})


def test_what_is_stated_is_not_guessed(describe):
    source, warnings = describe("a;b,n\nx;y,10\nx;z,20\nz;z,30\n", delimiter=",", footer=0)
    assert (list(source.columns), warnings) == (["a;b", "n"], [])
