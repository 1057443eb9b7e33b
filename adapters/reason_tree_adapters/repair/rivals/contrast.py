"""What one scenario does on two versions of the project."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from reason_tree_adapters.repair.rivals.lab import Observed
from reason_tree_adapters.repair.rivals.scenarios import Scenario
from reason_tree_verifiers.shared.calls import agree

_FRACTION = re.compile(r"""(['"])(?:\\.|(?!\1)[^\\])*\1|(\d+\.\d+(?:e[-+]?\d+)?)""")
"""Or a text, whose digits are no noise."""


@dataclass(frozen=True, eq=False)
class Contrast:
    """One scenario on the patched project, and on another version."""

    scenario: Scenario
    patched: Observed
    other: Observed

    @cached_property
    def step(self) -> int | None:
        """The first whose output differs. Two errors do not, nor does rounding noise."""
        shared = sorted(self.patched.outputs.keys() & self.other.outputs.keys())
        return next((at for at in shared if not alike(*self.outputs_at(at))), None)

    @property
    def reworded(self) -> int | None:
        """A step that raises on both sides, but another error, if nothing else differs."""
        ours, theirs = self.patched.errors, self.other.errors
        steps = sorted(ours.keys() & theirs.keys()) if self.step is None else ()
        return next((at for at in steps if ours[at] != theirs[at]), None)

    def differences(self) -> Iterator["Contrast"]:
        """One for each step that differs. The fix may show first, and a fault only later."""
        each = self
        while each.step is not None:
            yield each
            later = {at: it for at, it in each.patched.outputs.items() if at > each.step}
            each = replace(each, patched=replace(each.patched, outputs=later))

    def outputs_at(self, step: int) -> tuple[str, str]:
        return self.patched.outputs.get(step, ""), self.other.outputs.get(step, "")

    @property
    def outputs(self) -> tuple[str, str]:
        return self.outputs_at(len(self.scenario.steps) - 1 if self.step is None else self.step)

    @property
    def cut(self) -> Scenario:
        return self.scenario if self.step is None else self.scenario.up_to(self.step)


def alike(one: str, other: str) -> bool:
    return agree(one, other) or agree(_rounded(one), _rounded(other))


def _rounded(output: str) -> str:
    return _FRACTION.sub(lambda it: f"{float(it[2]):.9e}" if it[2] else it[0], output)


def plainness(each: Contrast) -> tuple[int, int]:
    return each.step or 0, len(each.scenario.body) + sum(map(len, each.outputs))
