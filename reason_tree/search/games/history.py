"""Learned move ordering: an action that worked in one state is tried early in the next."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Generic, TypeVar

A = TypeVar("A")

MAX_ACTIONS = 50_000


class History(Generic[A]):
    """Actions that cannot be hashed teach it nothing, and keep the adapter's order."""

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
