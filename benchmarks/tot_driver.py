"""Run one hand through tree-of-thoughts-llm, the authors' package, for head_to_head.py.

This runs in that package's own environment: python tot_driver.py RANK REPLY_TOKENS
"""

import contextlib
import json
import os
import sys
from types import SimpleNamespace

os.environ["OPENAI_API_BASE"] = os.environ["REASON_TREE_BASE_URL"]
os.environ["OPENAI_API_KEY"] = "none"
rank, reply_tokens = map(int, sys.argv[1:])
calls = 0


def capped(**request):
    global calls
    calls += 1
    return openai.ChatCompletion.create(**request | {"max_tokens": reply_tokens})


with contextlib.redirect_stdout(sys.stderr):
    import openai
    from tot import models
    from tot.methods.bfs import solve
    from tot.tasks.game24 import Game24Task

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
    outputs, steps = solve(settings, Game24Task(), rank - 1, to_print=False)

# The package values its last step as 20 if the model calls it "sure", and 1 if "likely".
approved = max(steps["steps"][-1]["values"]) >= 1
tokens = models.prompt_tokens + models.completion_tokens
print(json.dumps({"text": outputs[0], "approved": approved, "calls": calls, "tokens": tokens}))
