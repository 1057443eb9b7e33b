"""Call functions of a patched project, and compare what they return."""

import ast
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from reason_tree.contract import Record
from reason_tree_verifiers.shared.patches import Changes
from reason_tree_verifiers.shared.sandbox import Sandbox

_CALLER = str(Path(__file__).with_name("caller.py"))
_IMPORT_SECONDS = 60


async def outputs(
    sandbox: Sandbox, changes: Changes, inputs: Sequence[Record], seconds: float, seed: int = 0
) -> list[str | None]:
    """Such as `returns 3` or `raises KeyError`. `None` where the call hangs or cannot be made."""
    found: list[str | None] = []
    async with sandbox.copy(changes) as copy, copy.script(_CALLER, seed=seed) as script:
        await script.send({"inputs": [each.model_dump() for each in inputs], "seconds": seconds})
        with suppress(TimeoutError):
            while reply := await script.receive(_IMPORT_SECONDS + 10 * seconds):
                found.append(reply[0])
    return found + [None] * (len(inputs) - len(found))


def agree(first: str, second: str) -> bool:
    """Whether two outputs are equal under `==`. Any two exceptions count as equal."""
    (verb, _, one), (other_verb, _, other) = first.partition(" "), second.partition(" ")
    if first == second or verb == other_verb == "raises":
        return True
    try:
        return bool(ast.literal_eval(one) == ast.literal_eval(other))
    except (ValueError, SyntaxError, TypeError):
        return False
