"""The search space of a patch's opponent, whose moves are inputs and rivals of the patch.

It is searched with `TRY_ALL`, since every finding counts. A branch that ends in one is refuted.
"""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from reason_tree.contract import Check, GeneralExtras, SlowStepExtras, Status, Stop
from reason_tree_adapters.repair.rivals.scenarios import UNWRITABLE
from reason_tree_verifiers.shared.pytest_runs.runner import progress

Attacks = Callable[[], Iterator["Attack"]]


@dataclass(frozen=True)
class Aftermath:
    note: str = ""
    finding: bool = False
    diff: str = ""
    further: Attacks | None = None
    error: str = ""
    """Of the test that caught a rival."""


@dataclass(frozen=True)
class Attack:
    name: str
    play: Callable[[], Awaitable[Aftermath]]


class Opponent(GeneralExtras[Aftermath, Attack], SlowStepExtras):
    """Attacks share the labs and learn from one another, so they take turns."""

    batch = concurrency = 1

    def state(self, attacks: Attacks) -> Aftermath:
        return Aftermath(further=attacks)

    def actions(self, state: Aftermath) -> Iterator[Attack]:
        with suppress(*UNWRITABLE):
            yield from state.further() if state.further else ()

    async def transition(self, state: Aftermath, attack: Attack) -> Aftermath:
        progress.info(f"rivals: {attack.name}")
        try:
            return await attack.play()
        except UNWRITABLE as error:
            return Aftermath(f"not tried: {error}")

    def check(self, state: Aftermath) -> Check:
        return Check(Status.FAIL if state.finding else Status.OPEN, note=state.note)

    def stop(self, state: Aftermath, check: Check) -> Stop:
        return Stop.EXPAND if state.further else Stop.END

    def describe(self, state: Aftermath, attack: Attack) -> str:
        return attack.name

    def snapshot(self, state: Aftermath) -> Any:
        return {"diff": state.diff[:20_000], "tests": [], "error": state.error}


def quoted(code: str) -> str:
    text = " ".join(code.split())
    return f"`{text[:70]}{'…' * (len(text) > 70)}`"
