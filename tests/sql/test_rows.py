from pathlib import Path

import pytest

from reason_tree.contract import InputError, validate
from reason_tree_verifiers.sql.problem import SqlProblem

ORDERS = Path(__file__).parents[2] / "examples" / "sql" / "orders.csv"


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("VALUES (1), (2), (NULL)", "VALUES (NULL), (2.0), (1)", True),
        ("SELECT 1 a, 2 b", "SELECT 2 B, 1 a", True),
        ("SELECT 0.1::DOUBLE + 0.2", "SELECT 0.3", True),
        ("SELECT 'nan'::DOUBLE", "SELECT 'nan'::DOUBLE AS x", True),
        ("SELECT DATE '2024-01-01'", "SELECT TIMESTAMP '2024-01-01'", True),
        ("SELECT 1 a, 2 b", "SELECT 1 b, 2 a", False),
        ("VALUES (1), (1), (2)", "VALUES (1), (2), (2)", False),
        ("VALUES (1)", "VALUES (1), (NULL)", False),
        ("SELECT 1", "SELECT 1 WHERE false", False),
        ("SELECT 1", "SELECT 1, 1", False),
        ("SELECT NULL", "SELECT ''", False),
        ("SELECT 1", "SELECT 1.4", False),
        ("SELECT 1", "SELECT 'one'", False),
        ("SELECT 1 a, 2 b, 3 x", "SELECT 1 b, 2 a, 3 y", False),
        ("SELECT 1 a, 2 b", "SELECT 2 total, 1 a", True),
        ("SELECT DATE '2024-01-01'", "SELECT TIMESTAMPTZ '2024-01-01 01:00:00+01'", True),
        ("SELECT INTERVAL 1 DAY", "SELECT INTERVAL 24 HOUR", True),
        ("SELECT DATE '2024-01-01'", "SELECT 'soon'", False),
        ("SELECT 1 WHERE false", "SELECT 1, 2 WHERE false", True),
        ("SELECT 1 WHERE false", "SELECT 1, 2", False),
        ("VALUES (1e0, 'a'), (1 + 1e-15, 'b')", "VALUES (1e0, 'b'), (1 + 1e-15, 'a')", True),
        ("VALUES (1e0, 1e0), (1 + 1e-15, 2)", "VALUES (1e0, 2e0), (1 + 1e-15, 1)", True),
        ("SELECT 1e-8", "SELECT 2e-8", False),
        ("SELECT 1e9", "SELECT 1e9 + 0.01", False),
        ("SELECT 'inf'::DOUBLE", "SELECT 1e0", False),
        ("SELECT 9007199254740993", "SELECT 9007199254740992", False),
        ("SELECT 'a' COLLATE NOCASE", "SELECT 'A' COLLATE NOCASE", False),
        ("SELECT ['a, b']", "SELECT ['a', 'b']", False),
        ("FROM range(300000)", "FROM range(300000) ORDER BY hash(range)", True),
        ("FROM range(300000)", "SELECT least(range, 299998) FROM range(300000)", False),
    ],
)
def test_same_rows(engine, first, second, same):
    assert (engine().judge(second, first, False)["difference"] is None) == same


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("SELECT 0e0", "SELECT 0.1::DOUBLE + 0.2 - 0.3"),
        ("SELECT 1e-20", "SELECT 2e-20"),
        ("VALUES (0e0, 1e0), (1e-17, 2)", "VALUES (1e-17, 1e0), (0, 2)"),
    ],
)
def test_what_may_be_noise_is_neither_agreement_nor_a_gap(engine, first, second):
    assert engine().judge(second, first, False)["code"] == "float_noise"


@pytest.mark.parametrize(
    ("second", "rows"),
    [
        ("VALUES ('b', 3), ('a', 1)", [["b", "2"], ["b", "3"]]),
        ("VALUES ('a', 1)", [["b", "2"], None]),
        ("VALUES ('c'), ('b')", [("a", "1"), ("b",)]),
        ("SELECT 1 WHERE false", [("a", "1"), None]),
    ],
)
def test_where_two_outputs_part(engine, second, rows):
    assert engine().judge(second, "VALUES ('a', 1), ('b', 2)", False)["difference"]["rows"] == rows


@pytest.mark.parametrize(
    ("query", "minds"),
    [
        ("SELECT customer FROM t LIMIT 1", True),
        ("SELECT order_id FROM t WHERE customer = 'north' ORDER BY customer LIMIT 1", True),
        ("SELECT string_agg(customer) FROM t", True),
        ("SELECT customer FROM t ORDER BY amount LIMIT 1", False),
        ("SELECT sum([1e-1, 2e-1, -3e-1][order_id]) FROM t", False),
        ("SELECT min(rowid) FROM t", False),
    ],
)
def test_minding_the_order_of_a_tables_rows(engine, query, minds):
    assert engine().minds_order(query) is minds


def test_a_rehearsal_sees_the_first_rows_only(engine):
    db = engine(invariants={"north only": "FROM result WHERE customer = 'south'"})
    assert [db.rehearse("FROM t", rows) for rows in (2, 3)] == [True, False]
    assert not db.rehearse("DELETE FROM t", 2)
    assert db.judge("FROM t", None, False)["status"] == "broken"


def test_only_the_latest_reference_is_kept_and_it_runs_once(engine):
    db = engine()
    tables = "SELECT count(*) FROM information_schema.tables"
    clock = "SELECT now()"
    db.judge(clock, None, False)
    first, second = (db.judge("SELECT 1", clock, False)["difference"] for _ in range(2))
    assert first == second
    assert db.judge("SELECT 2", "SELECT 2", False)["difference"] is None
    assert db.judge(tables, None, False)["output"]["rows"] == [("3",)]  # With t and its own.


def queries(invariants):
    problem = {"tables": {"t": str(ORDERS)}, "invariants": invariants}
    return validate(SqlProblem, problem).invariant_queries()


@pytest.mark.parametrize(
    ("form", "breaker"),
    [
        ({"unique": "order_id"}, "FROM t UNION ALL FROM t"),
        ({"unique": ["customer", "amount"]}, "SELECT customer, 1 AS amount FROM t"),
        ({"not null": "customer, amount"}, "SELECT customer, NULL AS amount FROM t"),
        ({"row_count": 3}, "FROM t LIMIT 2"),
        ({"row-count": {"min": 1, "max": 3}}, "FROM t LIMIT 0"),
        ({"row_count": "SELECT count(*) FROM t;"}, "FROM t, t AS again"),
        ({"accepted_range": {"column": "amount", "min": 40}}, "SELECT 39.5 AS amount"),
        ({"accepted_range": {"column": "amount", "min": 0}}, "SELECT 0 / 0 AS amount"),
        ({"accepted_range": {"column": "customer", "max": "t'"}}, "SELECT 'u' AS customer"),
        ({"accepted_range": {"column": "amount", "max": "100.5"}}, "SELECT 101 AS amount"),
        ({"accepted_range": {"column": "amount", "min": "0"}}, "SELECT 0 / 0 AS amount"),
        ({"accepted_range": {"column": "amount", "min": 0.5, "max": 100}}, "SELECT 0 AS amount"),
        ({"row_count": {"min": 3, "max": 3}}, "FROM t LIMIT 2"),
        ({"row_count": "3"}, "FROM t LIMIT 2"),
        ({"totals_agree": {"column": "amount", "equals": 215}}, "SELECT 215.01 AS amount"),
        (
            {"totals_agree": {"column": "amount", "equals": 215.3, "tolerance": 0.3}},
            "SELECT 214.99::DOUBLE AS amount",
        ),
        (
            {"totals_agree": {"column": "amount", "equals": "SELECT sum(amount) FROM t"}},
            "FROM t LIMIT 0",
        ),
        (
            {"totals agree": {"column": "amount", "equals": 215.4, "tolerance": 0.5}},
            "SELECT 'nan'::DOUBLE AS amount",
        ),
    ],
)
def test_short_forms(engine, form, breaker):
    [query] = {
        *queries({"named": form}).values(),
        *queries(form).values(),
        *queries([form]).values(),
    }
    db = engine(invariants={"it": query})
    assert db.judge("FROM t", None, False)["status"] == "survived"
    assert db.judge(breaker, None, False)["status"] == "broken"


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"uniq": "a"}, "Did you mean 'unique'"),
        ({"unique": "a", "not_null": "a"}, "one of"),
        ({"accepted_range": {"column": "a"}}, "min, max or both"),
        ({"row_count": {"min": 9, "max": 1}}, "swap them"),
        ({"row_count": "1-5"}, "not a plain number or a SELECT"),
        ({"row_count": True}, "not true or false"),
        ({"totals_agree": {"column": "net", "equals": "sum(net)"}}, "not a plain number"),
        ({"not null": "a", "not_null": "b"}, "given twice"),
        ({}, "one of"),
    ],
)
def test_a_bad_short_form_names_its_fix(form, message):
    with pytest.raises(InputError, match=message):
        queries({"it": form})


@pytest.mark.parametrize(
    ("equals", "output", "status"),
    [
        # The output is never compared with itself.
        ("SELECT sum(net)", "SELECT 5", "untestable"),
        ("SELECT total", "SELECT 5", "untestable"),
        ("SELECT sum(net) FROM t WHERE order_id = 1", "SELECT 5", "untestable"),
        ("SELECT sum(amount) FROM t WHERE false", "SELECT 5", "untestable"),
        (0, "SELECT 5 WHERE false", "survived"),
        (0, "VALUES (0.1::DOUBLE), (0.2), (-0.3)", "survived"),
        (0, "SELECT 0.1::DOUBLE + 0.2 - 0.3", "untestable"),
        (0, "SELECT 1e-8", "broken"),
        (0, "SELECT 'inf'::DOUBLE", "broken"),
        (10**17, f"SELECT {10**17 + 1}", "broken"),
        (str(10**17 + 1), f"SELECT {10**17 + 1}", "survived"),
    ],
)
def test_totals(engine, equals, output, status):
    db = engine(invariants=queries({"totals agree": {"column": "net", "equals": equals}}))
    assert db.judge(f"FROM ({output}) AS _(net)", None, False)["status"] == status


@pytest.mark.parametrize(
    ("invariants", "names"),
    [
        (None, []),
        (["FROM result WHERE false", {"Not Null": "a"}], ["1. query", "2. Not Null"]),
        ({"unique": {"unique": "a"}, "row count": "FROM result OFFSET 3"}, ["unique", "row count"]),
    ],
)
def test_invariants_are_named(invariants, names):
    read = queries(invariants)
    assert list(read) == names and "row_count" not in str(read.values())


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"tables": {"Result": ORDERS}}, "rename that table"),
        ({"tables": {"t": ORDERS, "T": ORDERS}}, "letter case"),
        ({"tables": {"t": {"file": ORDERS, "dates": "dd/mm/yyyy"}}}, "with % signs"),
        ({"invariants": "FROM result"}, "valid dictionary"),
        ({"candidates": ["FROM t"] * 201}, "at most 200"),
        ({"candidates": ["x" * 100_001]}, "at most 100000"),
    ],
)
def test_a_bad_problem_names_its_fix(fields, message):
    with pytest.raises(InputError, match=message):
        validate(SqlProblem, {"tables": {"t": ORDERS}} | fields)
