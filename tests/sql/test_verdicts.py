import json
import shutil
from pathlib import Path

import pytest

import reason_tree
from reason_tree.contract import InputError, parse_yaml

EXAMPLES = Path(__file__).parents[2] / "examples" / "sql"
EXAMPLE = parse_yaml((EXAMPLES / "net-revenue.yaml").read_text(), "example")
EXAMPLE["tables"] = {name: str(EXAMPLES / path) for name, path in EXAMPLE["tables"].items()}
WRONG, RIGHT = EXAMPLE["candidates"].values()
SWAPPED = "FROM (VALUES ('north', 70), ('south', 115)) t(customer, net)"
ENDLESS = "SELECT 'a' AS customer, sum(hash(i)) AS net FROM range(10_000_000_000_000) t(i)"


def solve(candidates, invariants=EXAMPLE["invariants"], **options):
    problem = EXAMPLE | {"candidates": candidates, "invariants": invariants}
    return reason_tree.solve("sql", problem, **options)


def test_the_example_and_its_saved_result(cli, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "data")
    ran = cli("solve", "sql", "data/net-revenue.yaml", "-o", "r.json", cwd=tmp_path)
    assert ran.returncode == 0 and "rows that break 'totals agree'" in ran.stdout
    result = json.loads((tmp_path / "r.json").read_text())
    assert result["answer"] == {"candidate": "sum, then join", "query": RIGHT}
    assert result["details"]["output"]["rows"] == [["north", "115"], ["south", "70"]]
    assert result["tree"][1]["state"]["breach"]["rows"] == [["285"]]
    assert cli("verify", "r.json", cwd=tmp_path).returncode == 0

    forged = result | {"answer": {"candidate": "join, then sum", "query": WRONG}}
    (tmp_path / "forged.json").write_text(json.dumps(forged))
    assert cli("verify", "forged.json", cwd=tmp_path).returncode == 1
    (tmp_path / "data" / "refunds.csv").write_text("order_id,amount\n1,10\n")
    assert cli("verify", "r.json", cwd=tmp_path).returncode == 3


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
    assert audit.status == "rejected" and "different rows" in audit.message


LOOSE = {"unique": "customer"}


@pytest.mark.parametrize(
    ("candidates", "invariants", "code"),
    [
        ([RIGHT], {}, "no_invariant"),
        ([f"FROM ({RIGHT}) WHERE false"], LOOSE, "empty_output"),
        (["SELECT 'a' AS customer, random() AS net"], LOOSE, "unstable"),
        (["SELECT customer FROM orders ORDER BY random() LIMIT 1"], LOOSE, "unstable"),
        ([RIGHT, "SELECT 'a' AS customer, now() AS net"], LOOSE, "unstable"),
        ([WRONG, "SELECT nonsense"], EXAMPLE["invariants"], "no_survivor"),
    ],
)
def test_what_is_never_verified(candidates, invariants, code):
    result = solve(candidates, invariants)
    assert (result.label, result.reason.code) == ("unverified", code)


def test_a_rival_that_times_out_blocks_the_answer_and_a_forged_one():
    result = solve([ENDLESS, RIGHT], query_timeout=3)
    assert (result.label, result.reason.code) == ("unverified", "query_timeout")
    assert result.answer["query"] == RIGHT
    forged = result.model_dump(mode="json") | {"certificate": {}}
    forged["problem"]["query_timeout"] = 0.2
    assert reason_tree.verify(forged).status == "unchecked"


@pytest.mark.parametrize(
    "hungry",
    [
        "SELECT i AS customer FROM range(10_000_000_000) t(i)",
        "SELECT length(repeat('x', 3_000_000_000 + order_id)) AS customer FROM orders",
    ],
)
def test_memory_is_limited(hungry):
    result = solve([RIGHT, hungry], LOOSE, memory=100)
    assert (result.label, result.reason.code) == ("unverified", "query_memory")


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
    ],
)
def test_check(query, label, outcome):
    result = reason_tree.check("sql", EXAMPLE, query)
    assert (result.label, result.outcome) == (label, outcome)


def test_there_must_be_something_to_try():
    with pytest.raises(InputError, match="--propose"):
        solve({})


def test_conformance():
    reason_tree.check_adapter("sql")
