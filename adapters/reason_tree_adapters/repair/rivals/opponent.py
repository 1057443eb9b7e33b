"""The search space of a patch's opponent, whose moves are inputs and rivals of the patch.

It is searched with `TRY_ALL`, since every finding counts. A branch that ends in one is refuted.
"""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import Any

from reason_tree.contract import Check, GeneralExtras, SlowStepExtras, Status, Stop

Attacks = Callable[[], Iterator["Attack"]]


@dataclass(frozen=True)
class Aftermath:
    note: str = ""
    finding: bool = False
    diff: str = ""
    further: Attacks | None = None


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
        return state.further() if state.further else iter(())

    async def transition(self, state: Aftermath, attack: Attack) -> Aftermath:
        return await attack.play()

    def check(self, state: Aftermath) -> Check:
        return Check(Status.FAIL if state.finding else Status.OPEN, note=state.note)

    def stop(self, state: Aftermath, check: Check) -> Stop:
        return Stop.EXPAND if state.further else Stop.END

    def describe(self, state: Aftermath, attack: Attack) -> str:
        return attack.name

    def snapshot(self, state: Aftermath) -> Any:
        return {"diff": state.diff[:20_000], "tests": []}


def quoted(code: str) -> str:
    text = " ".join(code.split())
    return f"`{text[:70]}{'…' * (len(text) > 70)}`"
