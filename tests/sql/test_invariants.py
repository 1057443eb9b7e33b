from pathlib import Path

import pytest

from reason_tree.contract import InputError, validate
from reason_tree_adapters.sql.read import WrittenSqlProblem
from reason_tree_verifiers.shared.duckdb_session import QueryFailed

ORDERS = Path(__file__).parents[2] / "examples" / "sql" / "orders.csv"


def queries(invariants):
    problem = {"tables": {"t": str(ORDERS)}, "invariants": invariants}
    return validate(WrittenSqlProblem, problem).invariant_queries()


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
def test_short_forms(db, form, breaker):
    [query] = {
        *queries({"named": form}).values(),
        *queries(form).values(),
        *queries([form]).values(),
    }
    orders = "VALUES (1, 'north', 100), (2, 'north', 40), (3, 'south', 75)"
    run = f"WITH t(order_id, customer, amount) AS ({orders}), result AS ({{}}) {query}"
    assert not db.rows(run.format("FROM t"))
    assert db.rows(run.format(breaker))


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
        ({"invariants": "FROM result"}, "must be lines of"),
        ({"candidates": ["FROM t"] * 201}, "at most 200"),
        ({"candidates": ["x" * 100_001]}, "at most 100,000"),
    ],
)
def test_a_bad_problem_names_its_fix(fields, message):
    with pytest.raises(InputError, match=message):
        validate(WrittenSqlProblem, {"tables": {"t": ORDERS}} | fields)


@pytest.mark.parametrize("dates", [None, "%d/%m/%Y"])
def test_keys_may_be_left_empty(dates):
    problem = {"tables": {"t": {"file": ORDERS, "dates": dates}}, "candidates": None}
    assert validate(WrittenSqlProblem, problem).candidates == {}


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
        (str(10**17), f"SELECT {10**17 + 1}", "broken"),
        (str(10**17 + 1), f"SELECT {10**17 + 1}", "survived"),
    ],
)
def test_totals(db, equals, output, status):
    [query] = queries({"totals agree": {"column": "net", "equals": equals}}).values()
    tables = f"t AS (SELECT 1 AS order_id, 2 AS amount), result(net) AS ({output})"
    try:
        found = "broken" if db.rows(f"WITH {tables} {query}") else "survived"
    except QueryFailed:
        found = "untestable"
    assert found == status
