"""What an adapter may offer beside its five functions, by purpose, each with its default.

An adapter defines any of these by name. It need not subclass a protocol; one that does has its
signatures checked by a type checker, and behaves the same.
"""

from collections.abc import Hashable
from typing import Any, Protocol, TypeVar

from reason_tree.contract.objective import Number

S = TypeVar("S")
A = TypeVar("A")
S_contra = TypeVar("S_contra", contravariant=True)
A_contra = TypeVar("A_contra", contravariant=True)
A_co = TypeVar("A_co", covariant=True)


class GeneralExtras(Protocol[S_contra, A_contra]):
    """For any search."""

    exhaustive: bool = False
    """`actions` lists every action that exists, so a finished search shows that there is none."""
    horizon: int | None = None
    """The problem's own limit on actions. Unlike `--max-depth`, reaching it is a failure."""
    calls_model: bool = False
    """The rules ask a model of their own, so replaying them proves nothing."""

    def key(self, state: S_contra, /) -> Hashable:
        """`key(state)`: equal for states with the same future, so that each is searched once."""
        return object()

    def describe(self, state: S_contra, action: A_contra, /) -> str:
        """`describe(state, action)`: how the action is written."""
        return str(action)

    def snapshot(self, state: S_contra, /) -> Any:
        """`snapshot(state)`: JSON data, saved with each node of the tree, for `picture`."""
        return None


class CostExtras(Protocol[S_contra, A_contra]):
    """For the cheapest plan. Only `astar`, `branch-and-bound` and `unique` read these."""

    def cost(self, state: S_contra, action: A_contra, /) -> Number:
        """`cost(state, action)`: never negative. Integers and fractions stay exact."""
        return 1

    def bound(self, state: S_contra, /) -> Number:
        """`bound(state)`: never more than the cost still to come. Infinity marks a dead end."""
        return 0


class GameExtras(Protocol[S, A]):
    """Against an opponent. Only `our_turn` is needed; the rest speed the search up.

    None is `async`, and each applies to whoever moves. docs/strategies.md says how they are used.
    """

    margin: float | None = None
    """How far a quiet action usually moves the score. With it, alphabeta prunes by guess."""

    def our_turn(self, state: S, /) -> bool:
        """`our_turn(state)`: false where the opponent chooses. Turns need not alternate."""
        return True

    def tactics(self, state: S, /) -> list[A]:
        """`tactics(state)`: actions to play out before a score counts, best first."""
        return []

    def pressed(self, state: S, /) -> bool:
        """`pressed(state)`: whether the mover must answer a threat, so the score does not count."""
        return False

    def forcing(self, state: S, /) -> list[A]:
        """`forcing(state)`: actions that press the other side, with all that could win at once."""
        return []

    def skip(self, state: S, /) -> S | None:
        """`skip(state)`: the state if the mover did nothing, or `None` where that could help."""
        return None

    def effort(self, state: S, /) -> float:
        """`effort(state)`: how hard a win looks at their turn. Without it, replies are counted."""
        return 1


class SlowStepExtras(Protocol):
    """For a `transition` or `check` that is `async`, or blocks."""

    blocking: bool = False
    """`transition` and `check` block, so run them in threads."""
    batch: int = 16
    """How many siblings are taken together. It can change which answer is found first."""
    concurrency: int = 8
    """How many of a batch run at once. It must not change the result."""


class ProposalExtras(Protocol[S_contra, A_co]):
    """For `--propose`, which needs both functions."""

    suggestion_tokens: int = 256
    """The most tokens that a model may spend on one list of suggestions."""

    def prompt(self, state: S_contra, /) -> str:
        """`prompt(state)`: what to ask the model. It is asked again whenever this text changes."""
        return ""

    def parse(self, state: S_contra, text: str, /) -> A_co | None:
        """`parse(state, text)`: one suggestion as an action, or `None` if it is not one."""
        return None


EXTRAS: dict[str, Any] = {
    name: default
    for protocol in (GeneralExtras, CostExtras, GameExtras, SlowStepExtras, ProposalExtras)
    for name, default in vars(protocol).items()
    if not name.startswith("_")
}
"""Each extra's default: a value, or a function that still takes `self`."""
