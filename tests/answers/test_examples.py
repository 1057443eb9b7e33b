"""The examples for Inspect AI and TRL."""

import pickle
from importlib import import_module
from pathlib import Path

import pytest

REPLIES = ["<think>Hm.</think><answer>100 + 7</answer>", "<answer>100 + 3</answer>", "I give up."]


@pytest.fixture(autouse=True)
def examples_on_the_path(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples/scoring")


@pytest.mark.parametrize(
    "completions", [REPLIES, [[{"role": "assistant", "content": reply}] for reply in REPLIES]]
)
def test_the_reward_function_takes_what_trl_passes(completions):
    reward = pickle.loads(pickle.dumps(import_module("trl_reward").verified))
    rewards = reward(
        prompts=["..."] * 3,
        completions=completions,
        completion_ids=[[1]] * 3,
        trainer_state=None,
        problem=[{"numbers": [100, 7, 3], "target": 107}] * 3,
    )
    assert rewards == [1, 0, 0]


@pytest.mark.slow
def test_the_task_runs_under_inspect(tmp_path):
    inspect_ai = pytest.importorskip("inspect_ai")
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    def reply(messages, *others):
        answer = "no solution" if "[1, 1, 1, 1]" in messages[-1].text else "8/(3-8/3)"
        output = ModelOutput.from_content("mockllm/model", f"<answer>{answer}</answer>")
        return output.model_copy(update={"usage": ModelUsage()})

    model = get_model("mockllm/model", custom_outputs=reply)
    task = import_module("inspect_task").game_of_24()
    [log] = inspect_ai.eval(task, model=model, log_dir=str(tmp_path), display="none")
    assert [sample.scores["verified"].value for sample in log.samples] == ["C", "I", "C"]
