"""What a patched project gives for inputs that no test asks about."""

import ast
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from reason_tree_verifiers.repair.problem import Disagreement, Input
from reason_tree_verifiers.shared.patches import Changes
from reason_tree_verifiers.shared.sandbox import Sandbox

_CALLER = str(Path(__file__).with_name("caller.py"))
_IMPORT_SECONDS = 60


async def outputs(
    sandbox: Sandbox, changes: Changes, inputs: Sequence[Input], seconds: float, seed: int = 0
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
    """As a test's `==` would see it. Two ways to refuse an input are no disagreement."""
    (verb, _, one), (other_verb, _, other) = first.partition(" "), second.partition(" ")
    if first == second or verb == other_verb == "raises":
        return True
    try:
        return bool(ast.literal_eval(one) == ast.literal_eval(other))
    except (ValueError, SyntaxError, TypeError):
        return False


def test_to_add(disagreement: Disagreement) -> str:
    """A test with a line for each patch, of which the user keeps the one that is right."""
    *setup, call = disagreement.input.statements
    lines = ["def test_that_tells_the_patches_apart():", *setup, "# Keep the line that is right."]
    for number, output in enumerate(disagreement.outputs, 1):
        verb, _, value = output.partition(" ")
        check = {
            "returns": f"assert {call} == {value}",
            "yields": f"assert list({call}) == {value}",
            "raises": f"with pytest.raises({value}): {call}",
        }.get(verb, f"{call}  # Assert that it {output}")
        lines.append(f"{check}  # patch {number}")
    return "\n    ".join(lines) + "\n"
