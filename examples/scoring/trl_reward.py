"""Countdown as a reward function for TRL's GRPO. Run: python trl_reward.py MODEL [STEPS]"""

import sys

from reason_tree import Scorer

PROBLEMS = [
    {"numbers": [75, 25, 8, 4, 2, 9], "target": 604},
    {"numbers": [100, 7, 3], "target": 107},
]
PROMPT = (
    "Make {target} from {numbers}, using each number at most once, with + - * / and brackets. "
    "Put the expression in <answer> tags."
)

scorer = Scorer("arithmetic", subset=True)


def verified(completions, problem, **others):
    """TRL passes each column of the dataset by name. A completion is text, or a chat's messages."""
    texts = [each if isinstance(each, str) else each[-1].get("content") for each in completions]
    return [score.reward for score in scorer.batch(problem, texts)]


def train(model, steps=100):
    from datasets import Dataset
    from trl import GRPOConfig, GRPOTrainer

    rows = [
        {"prompt": [{"role": "user", "content": PROMPT.format(**problem)}], "problem": problem}
        for problem in PROBLEMS
    ]
    settings = GRPOConfig(
        output_dir="countdown",
        max_steps=int(steps),
        max_completion_length=64,
        num_generations=4,
        per_device_train_batch_size=4,
        bf16=False,
    )
    dataset = Dataset.from_list(rows)
    trainer = GRPOTrainer(model, reward_funcs=verified, args=settings, train_dataset=dataset)
    trainer.train()
    return trainer


if __name__ == "__main__":
    train(*sys.argv[1:])
