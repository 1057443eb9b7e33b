"""Whether two outputs are the same, and where they part."""

import pytest

from reason_tree_verifiers.sql.certificate import difference


def compare(db, first, second):
    db.rows(f"CREATE OR REPLACE TABLE x AS {first}; CREATE OR REPLACE TABLE y AS {second}")
    return difference(db, "x", "y")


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
        ("SELECT 1 a, 2 b", "SELECT 1 a, 2 c", True),
        ("SELECT '1.0'", "SELECT 1", False),
        ("SELECT DATE '2024-01-01'", "SELECT '2024-1-1'", False),
        ("SELECT 1e-8", "SELECT 2e-8", False),
        ("SELECT 1e9", "SELECT 1e9 + 0.01", False),
        ("SELECT 'inf'::DOUBLE", "SELECT 1e0", False),
        ("SELECT 9007199254740993", "SELECT 9007199254740992", False),
        ("SELECT 'a' COLLATE NOCASE", "SELECT 'A' COLLATE NOCASE", False),
        ("SELECT ['a, b']", "SELECT ['a', 'b']", False),
        ("FROM range(130000)", "FROM range(130000) ORDER BY hash(range)", True),
        ("FROM range(130000)", "SELECT least(range, 129998) FROM range(130000)", False),
    ],
)
def test_same_rows(db, first, second, same):
    found = compare(db, first, second)
    assert found is None if same else not found.may_be_noise


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("SELECT 0e0", "SELECT 0.1::DOUBLE + 0.2 - 0.3"),
        ("SELECT 1e-20", "SELECT 2e-20"),
        ("VALUES (0e0, 1e0), (1e-17, 2)", "VALUES (1e-17, 1e0), (0, 2)"),
    ],
)
def test_what_may_be_noise_is_marked(db, first, second):
    assert compare(db, first, second).may_be_noise


@pytest.mark.parametrize(
    ("second", "rows"),
    [
        ("VALUES ('b', 3), ('a', 1)", [["b", "2"], ["b", "3"]]),
        ("VALUES ('a', 1)", [["b", "2"], None]),
        ("VALUES ('c'), ('b')", [["a", "1"], ["b"]]),
        ("SELECT 1 WHERE false", [["a", "1"], None]),
    ],
)
def test_where_two_outputs_part(db, second, rows):
    assert compare(db, "VALUES ('a', 1), ('b', 2)", second).rows == rows
