"""What a broken invariant shows."""

import pytest

from reason_tree_adapters.sql.pictures import picture

TABLE = "amount\n1\n2\n"
TOTAL = "(SELECT sum(amount) FROM t)"


@pytest.fixture
def broken(ask):
    def pictures(invariant):
        result = ask(TABLE, {}, {"total": invariant}, "SELECT amount + 1 AS net FROM t")
        assert result.outcome == "refuted"
        rows, text = picture(result, None)[:2]
        return dict(zip(rows.columns, rows.rows[0], strict=True)), text.text

    return pictures


@pytest.mark.parametrize(
    "invariant",
    [
        f"SELECT sum(net) FROM result HAVING sum(net) <> {TOTAL}",
        f"SELECT sum(net) FROM result HAVING 2 * {TOTAL} - 3 IS DISTINCT FROM sum(net)",
        f"SELECT sum(net) FROM result HAVING abs(sum(net) - {TOTAL}) > 0.01",
        f"WITH s AS {TOTAL} SELECT sum(net) FROM result HAVING sum(net) != (FROM s)",
    ],
)
def test_the_expected_total_is_beside_the_wrong_one_with_the_invariant(broken, invariant):
    assert broken(invariant) == ({"sum(net)": "5", "expected": "3"}, invariant)


def test_an_expected_value_says_what_it_is_of_if_that_is_not_selected(broken):
    row, _ = broken(f"SELECT count(*) AS n FROM result HAVING sum(net) <> {TOTAL}")
    assert row == {"n": "2", "expected sum(net)": "3"}


@pytest.mark.parametrize(
    "condition",
    [
        f"sum(net) + {TOTAL} <> {TOTAL}",
        f"sum(net) <> {TOTAL} + count(*) * 5",
        f"sum(net) <> {TOTAL} + (SELECT max(net) FROM result)",
        f"sum(net) <> {TOTAL} OR count(*) > 9",
        f"sum(net) > {TOTAL}",
    ],
)
def test_no_value_is_called_expected_unless_it_plainly_is(broken, condition):
    assert broken(f"SELECT sum(net) FROM result HAVING {condition}")[0] == {"sum(net)": "5"}


def test_a_short_form_is_shown_as_it_could_be_written(broken):
    assert broken({"totals agree": {"column": "net", "equals": 3}}) == (
        {"total": "5", "expected": "3"},
        "totals_agree: {column: net, equals: 3}",
    )
