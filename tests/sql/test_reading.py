"""What the parser can tell of a query without running it."""

import pytest

from reason_tree_verifiers.shared.duckdb_session import QueryUndecided, Refused
from reason_tree_verifiers.sql.certificate import is_assertion


@pytest.mark.parametrize(
    ("query", "error", "why"),
    [
        ("SELECT 1\0", Refused, "a NUL character"),
        ("SELECT 1; SELECT 2", Refused, "2 statements"),
        ("DELETE FROM t WHERE 'pivot' = ''", Refused, "of the kind DELETE"),
        ("WITH x AS (DELETE FROM t RETURNING *) FROM x", Refused, "of the kind DELETE"),
        ("FROM duckdb_tables()", Refused, "the table function duckdb_tables"),
        ("ALTER TABLE t ADD COLUMN c INT DEFAULT random()", Refused, "of the kind"),
        ("PIVOT t ON customer", QueryUndecided, "list a PIVOT's columns"),
        (f"SELECT {'1 + ' * 400}1", QueryUndecided, "nested too deeply"),
    ],
    ids=lambda each: str(each)[:30],
)
def test_a_refusal_says_why(db, query, error, why):
    with pytest.raises(error, match=why):
        db.parse(query)


@pytest.mark.parametrize(
    "invariant",
    [
        "SELECT sum(amount) = 215 FROM result",
        "SELECT count(*) FROM result WHERE amount < 0",
        "SELECT COUNT(*) FROM result JOIN t USING (order_id) LIMIT 1",
        "SELECT (SELECT count(*) FROM result) = 3",
        "SELECT amount >= 0 FROM result",
        "WITH a AS (SELECT sum(n) s FROM result), b AS (SELECT 5 s) SELECT a.s = b.s FROM a, b",
        "WITH a AS (SELECT sum(n) s FROM result), b AS (SELECT 5 s) SELECT a.s - b.s FROM a, b",
        "WITH bad AS (SELECT count(*) AS n FROM result WHERE n < 0) SELECT n FROM bad",
        "FROM (SELECT count(*) FROM result WHERE n < 0)",
        "SELECT k, r.n = t.n AS ok FROM result r JOIN t USING (k)",
        "WITH c AS (SELECT r.n = t.n AS ok FROM result r JOIN t USING (k)) FROM c",
        "SELECT k, CASE WHEN r.n = t.n THEN 'ok' ELSE 'no' END FROM result r JOIN t USING (k)",
        "SELECT n >= 0 FROM result WHERE n IS NOT NULL",
        "SELECT k, bool_and(n > 0) FROM result JOIN t USING (k) GROUP BY k",
        "SELECT 'rows', count(*) = 2 FROM result UNION ALL SELECT 'sum', sum(n) = 5 FROM result",
        "WITH result AS (FROM result) FROM result",
        "SELECT NOT EXISTS (FROM result WHERE n < 0)",
        "FROM result LEFT JOIN t USING (k)",
        "FROM result FULL JOIN (FROM t WHERE n < 0) USING (k)",
        "FROM (FROM result WHERE n < 0) FULL JOIN t USING (k)",
        "FROM result WHERE n < 0 UNION ALL SELECT count(*) FROM result",
        "SELECT EXISTS (FROM result) FROM t WHERE n > 0",
        "SELECT customer, count(*) FROM result GROUP BY customer",
    ],
)
def test_what_selects_a_row_from_a_right_output_is_an_assertion(db, invariant):
    assert is_assertion(db, db.parse(invariant).top)


@pytest.mark.parametrize(
    "invariant",
    [
        "SELECT abs(amount), sum(amount) OVER (), (SELECT max(1)) FROM result WHERE amount < 50",
        "SELECT sum(amount) FROM result HAVING sum(amount) <> 1",
        "SELECT customer, count(*) FROM result WHERE amount < 50 GROUP BY customer",
        "SELECT customer, count(*) FROM result WHERE amount < 50 GROUP BY ALL",
        "FROM result QUALIFY row_number() OVER (PARTITION BY customer) > 1",
        "FROM result OFFSET 2",
        "SELECT true FROM result WHERE n < 0",
        "SELECT paid FROM result WHERE paid",
        "SELECT k, n IS NULL AS missing FROM result WHERE n < 0 OR n IS NULL",
        "FROM result JOIN banned USING (k)",
        "WITH a AS (SELECT sum(n) s FROM result) FROM a, t WHERE a.s <> t.n",
        "WITH low AS (FROM result WHERE n < 0) FROM low, t",
        "FROM result WHERE n < 0 UNION ALL FROM result WHERE n > 9",
        "WITH t AS (FROM t WHERE n < 0) FROM t, result",
        "WITH low AS (FROM result WHERE n < 0) FROM t, low",
        "WITH low AS (FROM result WHERE n < 0), kept AS (FROM low) FROM (FROM kept)",
        "WITH low AS (FROM result WHERE n < 0) FROM low FULL JOIN low b USING (k)",
        "FROM result, range(-n)",
        "WITH low AS (FROM result WHERE n < 0) FROM (FROM low)",
        "SELECT CASE WHEN a THEN 1 WHEN b THEN n END FROM result WHERE n < 0",
        "FROM result EXCEPT FROM t WHERE amount > 50",
        "FROM result ANTI JOIN (SELECT 1 AS order_id) USING (order_id)",
        "WITH low AS (FROM result WHERE amount < 50) FROM low",
        "SELECT unnest(list_filter([amount], lambda x: x < 50)) FROM result",
        "SELECT 1 WHERE EXISTS (FROM result WHERE amount < 50)",
    ],
)
def test_any_filter_makes_an_invariant(db, invariant):
    assert not is_assertion(db, db.parse(invariant).top)


@pytest.mark.parametrize(
    ("expression", "clock"),
    [
        ("CURRENT_DATE", True),
        ("today()", True),
        ("age(TIMESTAMP '2020-01-01')", True),
        ("age(TIMESTAMP '2020-01-01', TIMESTAMP '2019-01-01')", False),
        ("lower('now()')", False),
    ],
)
def test_reading_the_clock(db, expression, clock):
    assert db.parse(f"SELECT {expression}").reads_clock == clock


@pytest.mark.parametrize(
    ("query", "draws"),
    [
        ("FROM t TABLESAMPLE 5%", True),
        ("FROM t WHERE a IN (SELECT RANDOM())", True),
        ("SELECT 'random()' AS uuid, lower(sample) FROM t", False),
    ],
)
def test_drawing_at_random(db, query, draws):
    assert db.parse(query).is_random == draws


def test_the_tables_read(db):
    assert db.parse("WITH Own AS (FROM A) FROM own, b").tables == {"a", "b"}
