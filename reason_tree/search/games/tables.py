"""What the game searches remember, within a bounded size."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Generic, TypeVar

A = TypeVar("A")
T = TypeVar("T")

MAX_ACTIONS = 50_000


class History(Generic[A]):
    """The history heuristic: an action that worked in one state is tried early in the next.

    Actions that cannot be hashed keep the adapter's order.
    """

    def __init__(self) -> None:
        self._failures: dict[A, int] = defaultdict(int)

    def ranked(self, offered: Iterable[A], first: A | None = None) -> list[A]:
        actions = list(offered)
        if len(self._failures) > MAX_ACTIONS:
            self._failures.clear()
        try:  # noqa: SIM105 - `suppress` would cost as much as the sort.
            actions.sort(key=self._failures.__getitem__)
        except TypeError:
            pass
        if first is not None and first in actions:
            actions.insert(0, actions.pop(actions.index(first)))
        return actions

    def reward(self, action: A, weight: int, ahead_of: list[A]) -> None:
        try:
            self._failures[action] -= weight
            for other in ahead_of:
                self._failures[other] += weight
        except TypeError:
            pass


def keep_deepest(table: dict[Hashable, T], depth: Callable[[T], float]) -> None:
    """Drop the half of a transposition table that is cheapest to search again."""
    for position in sorted(table, key=lambda position: depth(table[position]))[: len(table) // 2]:
        del table[position]
