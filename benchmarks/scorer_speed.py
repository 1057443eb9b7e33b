"""`Scorer` beside reasoning-gym's Countdown scorer, and beside a plugin's bare verifier.

Usage: python benchmarks/scorer_speed.py [PUZZLES]. It needs `pip install reasoning-gym`.
Times are CPU time, the least of three rounds taken in turn.
"""

import re
import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from random import Random

import reasoning_gym
from reasoning_gym.utils import extract_answer

from reason_tree import Scorer

sys.path.insert(0, str(Path(__file__).parents[1] / "examples/tutorial"))
from crossing import adapter, problem, verifier

UNREADABLE = ["I cannot find one.", "<answer></answer>", "<answer>(3 + </answer>", "<think>So 3 +"]


def replies(expression, chance):
    """A right answer, two wrong ones and an unreadable one, in the tags that its scorer wants."""
    other_sign = re.sub(
        r"(?<=[\d) ])[-+*/]", lambda s: "-" if s[0] == "+" else "+", expression, count=1
    )
    other_number = re.sub(r"\d+", lambda number: str(int(number[0]) + 1), expression, count=1)
    thought = "<think>Let me try adding the two largest first, and see what is left.</think>\n"
    tagged = [f"{thought}<answer>{e}</answer>" for e in (expression, other_sign, other_number)]
    return [*tagged, chance.choice(UNREADABLE)]


def race(*functions):
    """Each function's results, and its microseconds for each."""
    rounds = [[timed(function) for function in functions] for _ in range(3)]
    return [min(runs, key=lambda run: run[1]) for runs in zip(*rounds, strict=True)]


def timed(function):
    start = time.process_time()
    results = function()
    return results, (time.process_time() - start) / len(results) * 1e6


def countdown(count):
    puzzles, chance = reasoning_gym.create_dataset("countdown", size=count, seed=1), Random(1)
    cases = [(entry, text) for entry in puzzles for text in replies(entry["answer"], chance)]
    posed = [({k: e["metadata"][k] for k in ("numbers", "target")}, text) for e, text in cases]
    score = Scorer("arithmetic", negation=True)  # Some of its own answers start with a minus sign.

    def theirs():
        return [puzzles.score_answer(extract_answer(text), entry) for entry, text in cases]

    (rewards, their_time), (outcomes, our_time) = race(
        theirs, lambda: [score(*each).outcome for each in posed]
    )
    print(f"{len(cases):,} answers to {count:,} Countdown puzzles")
    for (reward, outcome), times in sorted(Counter(zip(rewards, outcomes, strict=True)).items()):
        print(f"  reasoning-gym {reward}, ours {outcome}: {times:,}")
    for each, reward, outcome in zip(posed, rewards, outcomes, strict=True):
        if (reward == 1) != (outcome == "solved"):
            print(f"  differs: {each} {reward} {score(*each).feedback}")
    print(f"  reasoning-gym {their_time:.0f} µs an answer, ours {our_time:.0f} µs")


def plugin():
    river, crews = problem.River(), "CC; C; CC; C; MM; MC; MM; C; CC; C; CC"
    score = Scorer(replace(adapter.domain, verifier=verifier.verifier))
    for name, text in {"right": crews, "wrong at once": "MM; M"}.items():
        answer = {"actions": text.split("; ")}
        (_, bare), (_, ours) = race(
            lambda answer=answer: [verifier.verify(river, answer, {}) for _ in range(2000)],
            lambda text=text: [score(river, text).reward for _ in range(2000)],
        )
        print(f"river, {name}: verifier {bare:.0f} µs, Scorer {ours:.0f} µs ({ours / bare:.1f}x)")


if __name__ == "__main__":
    countdown(int(sys.argv[1]) if sys.argv[1:] else 1000)
    plugin()
