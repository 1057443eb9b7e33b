"""Best-of-N by a real model, with and without the verifier's feedback, on the same seeds.

Usage: scripts/with-model python benchmarks/best_of_n.py [PROBLEMS] [N]
Each problem has three numbers up to 9, and a target that two of + - * make from them.
"""

import operator
import sys
from collections import Counter
from random import Random

import reason_tree


def problem(seed):
    chance = Random(seed)
    a, b, c = numbers = chance.sample(range(1, 10), 3)
    first, second = chance.choices([operator.add, operator.sub, operator.mul], k=2)
    return {"numbers": sorted(numbers), "target": abs(second(first(a, b), c))}


def main(count=25, answers=4):
    for feedback in (True, False):
        totals = Counter()
        for seed in range(count):
            result = reason_tree.solve(
                "arithmetic",
                problem(seed),
                best_of=answers,
                feedback=feedback,
                seed=100 * seed,
                reasoning_tokens=0,
                narrate=False,
            )
            tried = result.tree[1:]
            totals["solved"] += result.outcome == "solved"
            totals["confirmed"] += bool(reason_tree.verify(result))
            totals["answers"] += len(tried)
            totals["unreadable"] += sum("could not be read" in node.note for node in tried)
            totals["repeated"] += len(tried) - len({node.action for node in tried})
            totals["calls"] += result.search.usage.calls
        print(
            f"{count} problems, best of {answers}, feedback {feedback}: {dict(totals)}", flush=True
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
