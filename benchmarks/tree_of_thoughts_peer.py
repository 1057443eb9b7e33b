"""The Game of 24 by a tree of thoughts that grades itself, as a peer for `reason-tree bench`.

    tree_of_thoughts_peer.py think      # our `think` domain, with no check
    tree_of_thoughts_peer.py authors    # tree-of-thoughts-llm, in an environment that has it

The model is the one that REASON_TREE_MODEL and REASON_TREE_BASE_URL name. Both are capped hard, so
that a small model on one core can finish.
"""

import contextlib
import json
import os
import re
import sys
from types import SimpleNamespace

QUESTION = (
    "Use each of the numbers {hand} exactly once, with + - * / and brackets, to make 24. "
    "The answer is one expression."
)
STEP = "Combine two of the numbers that are left, and list those then left."
AUTHORS_REPLY_TOKENS = 32


def think(hand):
    import reason_tree

    tree = {"branching": 2, "beam_width": 1, "depth": 3, "step_length": 60, "concurrency": 1}
    result = reason_tree.solve(
        "think", QUESTION.format(hand=hand), step=STEP, narrate=False, **tree
    )
    rating = [0, *(node.score or 0 for node in result.tree if node.fate == "survived")][-1]
    text = result.answer["text"] if result.answer else ""
    return text, bool(text) and rating >= 0.5, result.search.usage.model_dump()


def authors(hand):
    os.environ["OPENAI_API_BASE"] = os.environ["REASON_TREE_BASE_URL"]
    os.environ["OPENAI_API_KEY"] = "none"
    import openai
    from tot import models
    from tot.methods.bfs import solve
    from tot.tasks.game24 import Game24Task

    usage = {"calls": 0}

    def capped(**request):
        usage["calls"] += 1
        return openai.ChatCompletion.create(**request | {"max_tokens": AUTHORS_REPLY_TOKENS})

    models.completions_with_backoff = capped
    settings = SimpleNamespace(
        backend=os.environ["REASON_TREE_MODEL"],
        temperature=0.7,
        method_generate="propose",
        method_evaluate="value",
        method_select="greedy",
        n_evaluate_sample=1,
        n_select_sample=1,
    )
    task = Game24Task()
    task.data = [hand]
    outputs, steps = solve(settings, task, 0, to_print=False)
    usage |= {"input_tokens": models.prompt_tokens, "output_tokens": models.completion_tokens}
    # The package values its last step as 20 if the model calls it "sure", and 1 if "likely".
    return outputs[0], max(steps["steps"][-1]["values"]) >= 1, usage


def expression(text, numbers):
    """Generous: the last expression anywhere in the text that uses just these numbers."""
    text = text.translate(str.maketrans("[]{}", "()()"))
    for found in reversed(re.findall(r"[(\d][\d ()+\-*/×÷x]{5,200}", text)):
        if sorted(map(int, re.findall(r"\d+", found))) == sorted(numbers):
            return found
    return text


def main(method):
    numbers = json.load(sys.stdin)["problem"]["numbers"]
    with contextlib.redirect_stdout(sys.stderr):
        text, approved, usage = method(" ".join(map(str, numbers)))
    claims = "solved" if approved else None
    print(json.dumps({"answer": expression(text, numbers), "claims": claims, "usage": usage}))


if __name__ == "__main__":
    main({"think": think, "authors": authors}[sys.argv[1]])
