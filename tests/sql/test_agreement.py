"""A verdict says no more than was shown: of row order, ties, rivals that drop out, and answers."""

import pytest

import reason_tree
from reason_tree.contract import InputError

pytestmark = pytest.mark.slow

SHOPS = "id,shop,sales\n1,A,5\n2,C,9\n3,B,9\n4,D,1\n"
UP, DOWN = "SELECT shop FROM t ORDER BY sales", "SELECT shop FROM t ORDER BY sales DESC"
ALL, ONE = {"row_count": 4}, {"row_count": 1}


def as_first_release(result, answer):
    saved = result.model_dump(mode="json")
    del saved["problem"]["dialect"], saved["problem"]["ordered"]
    query = saved["problem"]["candidates"][answer]
    return saved | {
        "label": "verified",
        "outcome": "solved",
        "answer": {"candidate": answer, "query": query},
        "certificate": {},
        "verifier": {"name": "sql", "version": "1", "independent": True},
    }


@pytest.mark.parametrize("others", [{}, {"unsorted": "SELECT shop FROM t"}])
def test_opposite_orders_are_a_gap(ask, others):
    result = ask(SHOPS, others | {"up": UP, "down": DOWN}, ALL)
    assert result.claim.endswith("return the same rows in different orders.")
    assert result.details["difference"]["queries"] == ["'up'", "'down'"]
    assert result.details["difference"]["rows"][0] == ["D"]
    hidden = as_first_release(result, next(iter(result.problem["candidates"])))
    assert reason_tree.verify(hidden | {"problem": result.problem}).code == "rivals_differ"


def test_order_may_be_declared_irrelevant(ask):
    assert ask(SHOPS, [UP, DOWN], ALL, ordered=False).outcome == "solved"


def test_orders_that_differ_only_among_ties_agree(ask):
    result = ask(SHOPS, [f"{DOWN}; -- best first", f"{DOWN}, shop"], ALL)
    assert result.outcome == "solved" and result.details["output"]["rows"][2:] == [["A"], ["D"]]


def test_an_answer_that_does_not_sort_beside_a_rival_that_does(ask):
    result = ask(SHOPS, ["SELECT shop FROM t", UP], ALL)
    assert result.outcome == "solved" and "does not sort" in result.warnings[0]


@pytest.mark.parametrize(
    "rivals", [[UP, f"{UP}, id"], ["SELECT shop FROM t", f"{UP} LIMIT 2"]], ids=["sorts", "broken"]
)
def test_no_warning_comes_from_a_rival_that_is_no_better(ask, rivals):
    assert ask(SHOPS, rivals, ALL).warnings == []


def test_orders_agree_among_ties_though_the_columns_are_swapped(ask):
    rivals = ["SELECT shop, sales FROM t ORDER BY sales", "SELECT sales, shop FROM t ORDER BY 1, 2"]
    assert ask(SHOPS, rivals, ALL).outcome == "solved"
    assert ask(SHOPS, rivals[::-1], ALL).outcome == "solved"


@pytest.mark.parametrize(
    "rival",
    [
        f"{DOWN} LIMIT 1",
        "SELECT arg_max(shop, sales) FROM t",
        "SELECT shop FROM t QUALIFY row_number() OVER (ORDER BY sales DESC) = 1",
        "SELECT shop FROM t GROUP BY shop ORDER BY sum(sales) DESC LIMIT 1",
    ],
)
def test_a_rival_that_agrees_by_luck_blocks_the_answer(ask, rival):
    result = ask(SHOPS, {"exact": f"{DOWN}, id LIMIT 1", "loose": rival}, ONE)
    assert result.label == "underdetermined" or result.reason.code == "ties"


def test_a_lone_answer_among_ties_is_one_right_answer(ask):
    result = ask(SHOPS, [f"{DOWN} LIMIT 1"], ONE)
    assert result.outcome == "solved" and "ties" in result.warnings[0]


@pytest.mark.parametrize(
    ("rival", "invariant"), [(UP, ALL), (f"{DOWN} LIMIT 1", ONE)], ids=["order", "ties"]
)
def test_a_result_of_the_first_release_means_what_it_meant(ask, rival, invariant):
    answer = f"{DOWN}, id" + " LIMIT 1" * (invariant is ONE)
    result = ask(SHOPS, {"a": answer, "b": rival}, invariant)
    assert result.outcome == "unknown"
    assert reason_tree.verify(as_first_release(result, "a")).status == "confirmed"


def test_an_invariant_that_selects_a_truth_value_refutes_nothing(ask):
    invariant = """WITH a AS (SELECT sum(sales) s FROM result), b AS (SELECT sum(sales) s FROM t)
        SELECT a.s = b.s AS ok FROM a, b"""
    checked = ask(SHOPS, {"a": "FROM t"}, [invariant], answer="a")
    assert checked.reason.code == "untestable" and "WHERE NOT" in checked.reason.message
    assert "WHERE NOT" in ask(SHOPS, {"a": "FROM t"}, [invariant]).reason.message


@pytest.mark.parametrize("rival", ["SELECT shop FROM t WHERE shop IN ('see", "SELECT 1 AS other"])
def test_a_rival_that_was_never_compared_is_pointed_out(ask, rival):
    result = ask(SHOPS, {"a": "SELECT shop FROM t", "b": rival}, {"unique": "shop"})
    assert result.outcome == "solved" and "'b' was not compared" in result.warnings[0]


@pytest.mark.parametrize(
    "answer", ["sum then join", "Sum, then join", "with tie", "the second one", "Use SELECT 1"]
)
def test_what_is_no_query_is_bad_input(ask, answer):
    with pytest.raises(InputError, match="give the query itself"):
        ask(SHOPS, {"sum, then join": UP, "with ties": UP}, ALL, answer=answer)


@pytest.mark.parametrize("answer", [f"Try this:\n```sql\n{UP}\n```\nIt sorts.", f"-- up\n({UP})"])
def test_a_query_among_words_is_found(ask, answer):
    assert ask(SHOPS, [], ALL, answer=answer).outcome == "solved"
