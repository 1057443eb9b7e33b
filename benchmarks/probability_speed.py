"""Time the whole command on 12 events and 30 facts, some one in a million and some zero.

Usage: python benchmarks/probability_speed.py [PROBLEMS]
"""

import json
import statistics
import subprocess
import sys
import time
from fractions import Fraction
from random import Random

from reason_tree_verifiers.shared.fact_parser import parse

NAMES = [f"e{n}" for n in range(12)]


def problem(seed):
    """Facts of a random world in which e0 is one in a million, and e1 excludes e2."""
    chance = Random(seed)
    common = {case: chance.randint(1, 1000) for case in range(0, 4096, 2) if case & 6 != 6}
    rare = chance.sample(list(common.values()), len(common))
    world = {case: count * 999_999 for case, count in common.items()}
    world |= {case + 1: count for case, count in zip(common, rare, strict=True)}

    def expression():
        parts = [
            chance.choice(["", "not "]) + n for n in chance.sample(NAMES, chance.randint(1, 3))
        ]
        return chance.choice([" and ", " or "]).join(parts)

    def quantity():
        while True:
            given = f" | {expression()}" if chance.random() < 0.7 else ""
            text = f"P({expression()}{given})"
            value = parse([f"P({' or '.join(NAMES)}) >= 0"], text).question.value(world)
            if value is not None:
                return text, value

    facts = ["P(e0) = 1/1000000", "P(e1 and e2) = 0"]
    while len(facts) < 30:
        text, value = quantity()
        low = Fraction(int(value * 100), 100)
        span = f"{text} in [{low}, {min(1, low + Fraction(1, 100))}]"
        facts.append(span if chance.random() < 0.25 else f"{text} = {value}")
    question, truth = quantity()
    return {"facts": facts, "question": question}, truth


def main(count=10):
    times = []
    for seed in range(int(count)):
        data, truth = problem(seed)
        command = [sys.executable, "-m", "reason_tree", "solve", "probability", "-", "--json"]
        started = time.perf_counter()
        done = subprocess.run(command, input=json.dumps(data), capture_output=True, text=True)
        times.append(time.perf_counter() - started)
        result = json.loads(done.stdout)
        low, high = (Fraction(result["answer"][end]) for end in ("low", "high"))
        assert result["label"] != "unverified" and low <= truth <= high
        ranked = len(result["details"].get("measurements", []))
        print(f"{seed}: {float(low):.4f} to {float(high):.4f}, {ranked} ranked, {times[-1]:.2f} s")
    print(f"median {statistics.median(times):.2f} s, slowest {max(times):.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
