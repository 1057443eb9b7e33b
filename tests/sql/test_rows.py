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
        ("SELECT 1e-20", "SELECT 2e-20", False),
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
        ({"totals_agree": {"column": "amount", "equals": 215}}, "SELECT 215.01 AS amount"),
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
    ],
)
def test_a_bad_short_form_names_its_fix(form, message):
    with pytest.raises(InputError, match=message):
        queries({"it": form})


@pytest.mark.parametrize(
    "form",
    [
        {"totals_agree": {"column": "net", "equals": "sum(net)"}},
        {"totals_agree": {"column": "net", "equals": "total"}},
        {"totals_agree": {"column": "net", "equals": "SELECT sum(net) FROM t WHERE order_id = 1"}},
        {"row_count": "count(DISTINCT net)"},
        {"row_count": "count(*)"},
    ],
)
def test_an_output_is_never_compared_with_itself(engine, form):
    db = engine(invariants=queries(form))
    assert db.judge("SELECT 5 AS net", None, False)["status"] == "untestable"
