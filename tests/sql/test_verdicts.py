from pathlib import Path

import pytest

import reason_tree
from reason_tree.contract import InputError, parse_yaml

EXAMPLES = Path(__file__).parents[2] / "examples" / "sql"
EXAMPLE = parse_yaml((EXAMPLES / "net-revenue.yaml").read_text(), "example")
EXAMPLE["tables"] = {name: str(EXAMPLES / path) for name, path in EXAMPLE["tables"].items()}
WRONG, RIGHT = EXAMPLE["candidates"].values()
SWAPPED = "FROM (VALUES ('north', 70), ('south', 115)) t(customer, net)"

pytestmark = [pytest.mark.usefixtures("in_process"), pytest.mark.slow]


def solve(candidates, invariants=EXAMPLE["invariants"], **options):
    problem = EXAMPLE | {"candidates": candidates, "invariants": invariants}
    return reason_tree.solve("sql", problem, **options)


def test_survivors_that_agree_are_verified_whatever_the_sample_says():
    literal = "FROM (VALUES (70.0, 'south'), (115.0, 'north')) t(net, customer)"
    result = solve({"literal": literal, "right": RIGHT}, sample=1)
    assert [node.action for node in result.tree[1:]] == ["right", "literal"]
    assert (result.outcome, result.answer["candidate"]) == ("solved", "literal")


def test_survivors_that_differ_are_underdetermined():
    result = solve({"right": RIGHT, "swapped": SWAPPED})
    assert (result.label, result.answer) == ("underdetermined", None)
    assert result.details["difference"]["rows"] == [["north", "115"], ["north", "70"]]
    assert "net = 115" in result.settle[0]

    hidden = result.model_dump(mode="json") | {"label": "verified", "outcome": "solved"}
    hidden |= {"answer": {"candidate": "right", "query": RIGHT}, "certificate": {}}
    audit = reason_tree.verify(hidden)
    assert (audit.status, audit.code) == ("rejected", "rivals_differ")


LOOSE = {"unique": "customer"}


@pytest.mark.parametrize(
    ("candidates", "invariants", "code"),
    [
        ([RIGHT], {}, "no_invariant"),
        ([f"FROM ({RIGHT}) WHERE false"], LOOSE, "empty_output"),
        (["SELECT max(customer) AS customer FROM orders WHERE false"], LOOSE, "empty_output"),
        (["SELECT 'a' AS customer, random() < 1e-9 AS net"], LOOSE, "unstable"),
        (["SELECT 'a' AS customer, now() AS net"], LOOSE, "unstable"),
        (["SELECT 0e0 AS customer", "SELECT 1e-17 AS customer"], LOOSE, "float_noise"),
        (["SELECT customer FROM orders ORDER BY random() LIMIT 1"], LOOSE, "unstable"),
        ([RIGHT, "SELECT 'a' AS customer, now() AS net"], LOOSE, "unstable"),
        ([WRONG, "SELECT nonsense"], EXAMPLE["invariants"], "no_survivor"),
    ],
)
def test_what_is_never_verified(candidates, invariants, code):
    result = solve(candidates, invariants)
    assert (result.label, result.reason.code) == ("unverified", code)


def test_an_untried_rival_blocks_the_answer():
    result = solve([RIGHT, SWAPPED], max_nodes=1)
    assert (result.label, result.reason.code) == ("unverified", "budget")


@pytest.mark.parametrize(
    ("query", "label", "outcome"),
    [
        (RIGHT + "; -- done", "verified", "solved"),
        (WRONG, "verified", "refuted"),
        ("DROP TABLE orders", "verified", "refuted"),
        (SWAPPED, "underdetermined", "unknown"),
        ("SELECT 1 AS other", "unverified", "unknown"),
        ("sum, then join", "verified", "solved"),
        (f"```sql\n{RIGHT}```", "verified", "solved"),
    ],
)
def test_check(query, label, outcome):
    result = reason_tree.check("sql", EXAMPLE, query)
    assert (result.label, result.outcome) == (label, outcome)


@pytest.mark.parametrize("text", ["queries/net revenue.sql", "candidate_1", " "])
def test_a_name_is_not_refuted_as_a_query(text):
    with pytest.raises(InputError, match="give the query itself"):
        reason_tree.check("sql", EXAMPLE, text)


def test_there_must_be_something_to_try():
    with pytest.raises(InputError, match="--propose"):
        solve({})


def test_conformance():
    reason_tree.check_adapter("sql")
