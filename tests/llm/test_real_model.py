"""Each role through a real model: scripts/with-model pytest -m model

So small a model is mostly wrong. These tests hold whatever it says, yet fail if it says nothing.
"""

import pytest

import reason_tree

pytestmark = pytest.mark.model

SMALL = {"branching": 2, "beam_width": 1, "depth": 2, "step_length": 80, "concurrency": 2}
PATIENT = {"model_timeout": 600}


def test_it_narrates(cli):
    ran = cli("solve", "arithmetic", "1 2 3 4", "--json", "--model-timeout", 600, timeout=900)
    narration = ran.json["narration"]
    assert (ran.returncode, narration["calls"], ran.json["search"]["usage"]) == (0, 1, None)
    assert narration["input_tokens"] > 100
    assert narration["output_tokens"] > 10
    if narration["source"] == "template":
        assert narration["dropped"].startswith(("it ", "the reply was cut off"))
        assert len(ran.json["warnings"]) == 1


def test_it_proposes_and_the_gate_holds():
    result = reason_tree.solve(
        "arithmetic", "4 5 6 10", propose=True, max_calls=3, narrate=False, **PATIENT
    )
    assert result.details["proposals"]["suggested"] > 0
    assert result.search.usage.calls == 3
    assert (result.outcome, reason_tree.verify(result).status) == ("solved", "confirmed")


def test_it_thinks_and_the_run_replays(tmp_path):
    question, calls = "Name a colour of the rainbow.", tmp_path / "calls.jsonl"
    result = reason_tree.solve("think", question, record=calls, narrate=False, **SMALL, **PATIENT)
    assert (result.label, bool(result.answer["text"])) == ("unverified", True)
    assert result.details["scores"]["count"] >= 2
    again = reason_tree.solve("think", question, replay=calls, model="", narrate=False, **SMALL)
    assert (again.answer, again.tree) == (result.answer, result.tree)


def test_it_thinks_behind_a_check():
    options = {"generate": "sample", "evaluate": "vote", "retries": 1, "narrate": False}
    result = reason_tree.solve(
        "think", "examples/think/domino-tilings.yaml", **options, **SMALL, **PATIENT
    )
    if result.label == "verified":
        assert result.answer["text"].rstrip(".") == "153"
    else:
        assert (result.answer, result.search.rejected > 0) == (None, True)


def test_it_decides():
    result = reason_tree.solve(
        "decide", "examples/decide/hotfix-or-wait.yaml", narrate=False, **PATIENT
    )
    assert (result.label, result.details["skipped"]) == ("unverified", [])
    assert result.answer["option"] in ("hotfix", "wait")
    assert (len(result.details["collisions"]), len(result.details["review"])) == (2, 4)
