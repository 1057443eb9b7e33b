from pathlib import Path

import pytest

import reason_tree
from llm.loopback import faithful, serving
from reason_tree.contract import parse_yaml

EXAMPLES = Path(__file__).parents[2] / "examples" / "sql"
EXAMPLE = parse_yaml((EXAMPLES / "net-revenue.yaml").read_text(), "example")
EXAMPLE["tables"] = {name: str(EXAMPLES / path) for name, path in EXAMPLE["tables"].items()}
WRONG, RIGHT = (query.strip() for query in EXAMPLE["candidates"].values())

pytestmark = [pytest.mark.usefixtures("in_process"), pytest.mark.slow]


def propose(problem, suggest):
    def respond(call):
        wanted = "suggestions" in call.keys
        return {"suggestions": suggest(call.prompt)} if wanted else faithful(call)

    with serving(respond) as server:
        result = reason_tree.solve("sql", problem, propose=True, **server.options)
    return result, [call.prompt for call in server.calls]


def test_a_model_sees_the_schema_and_why_it_failed():
    def suggest(prompt):
        return [f"```sql\n{RIGHT}\n```"] if "285" in prompt else ["DROP TABLE orders", WRONG]

    result, prompts = propose(EXAMPLE | {"candidates": {}}, suggest)
    assert "refunds(order_id BIGINT, amount BIGINT)" in prompts[0] and "Net revenue" in prompts[0]
    assert "breaks 'totals agree': (sum(net) = 285)" in prompts[1]
    assert (result.outcome, result.answer) == ("solved", {"candidate": None, "query": RIGHT})
    assert result.certificate["proposed"] == ["DROP TABLE orders", WRONG, RIGHT]
    assert reason_tree.verify(result).status == "confirmed"


def test_a_proposal_can_expose_weak_invariants():
    result, _ = propose(EXAMPLE, lambda prompt: ["SELECT 'all' AS customer, 185 AS net", RIGHT])
    assert result.label == "underdetermined"
    assert result.certificate["differ"] == ["'sum, then join'", "proposal 1"]


@pytest.mark.model
def test_a_real_model_gets_no_wrong_query_through():
    result = reason_tree.solve("sql", EXAMPLE, propose=True, max_calls=2)
    assert result.details["proposals"]["suggested"] + result.details["proposals"]["failed_calls"]
    assert result.outcome != "solved" or result.details["output"]["rows"] == [
        ["north", "115"],
        ["south", "70"],
    ]
    assert result.label == "unverified" or reason_tree.verify(result).status == "confirmed"
