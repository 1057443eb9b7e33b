"""Past a limit, the real command refuses at once and in little memory."""

import json

import pytest

import reason_tree
from stress.sizes import capped

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        (["P(a) = 1"] * 500_000, "at most 200"),
        ([f"P({'(' * 2_000_000}a{')' * 2_000_000}) = 1"], "at most 1,000"),
        ([f"P(e{n}) = 0.5" for n in range(200)], "the limit is 12"),
    ],
    ids=["facts", "characters", "events"],
)
def test_a_problem_past_a_limit(tmp_path, facts, message):
    (tmp_path / "p.json").write_text(json.dumps({"facts": facts, "question": "P(a)"}))
    ran = capped("solve", "probability", tmp_path / "p.json", "--json", megabytes=500, seconds=5)
    error = json.loads(ran.stdout)["error"]
    assert (ran.returncode, error["code"]) == (2, "too_large")
    assert message in error["message"] and len(error["message"]) < 1000


def test_a_certificate_past_its_limit():
    result = reason_tree.solve("probability", {"facts": ["P(a) = 1"], "question": "P(a)"})
    saved, huge = result.model_dump(mode="json"), "1" * 5_000_000
    saved["certificate"]["low"]["world"] = {"total": huge, "counts": {"a": huge}}
    audit = reason_tree.verify(saved)
    assert audit.code == "malformed" and "at most 25,000" in audit.message
