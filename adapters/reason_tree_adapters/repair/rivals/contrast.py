"""What one scenario does on two versions of the project."""

import re
from dataclasses import dataclass
from functools import cached_property

from reason_tree_adapters.repair.rivals.lab import Observed
from reason_tree_adapters.repair.rivals.scenarios import Scenario
from reason_tree_verifiers.shared.calls import agree

_FRACTION = re.compile(r"\d+\.\d+(e[-+]?\d+)?")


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

    def outputs_at(self, step: int) -> tuple[str, str]:
        return self.patched.outputs.get(step, ""), self.other.outputs.get(step, "")

    @property
    def outputs(self) -> tuple[str, str]:
        return self.outputs_at(len(self.scenario.steps) - 1 if self.step is None else self.step)

    @property
    def cut(self) -> Scenario:
        return self.scenario if self.step is None else self.scenario.up_to(self.step)


def alike(one: str, other: str) -> bool:
    rounded = (_FRACTION.sub(lambda it: f"{float(it[0]):.9e}", each) for each in (one, other))
    return agree(one, other) or agree(*rounded)


def plainness(each: Contrast) -> tuple[int, int]:
    return each.step or 0, len(each.scenario.body) + sum(map(len, each.outputs))
