"""Learned move ordering: an action that worked in one state is tried early in the next."""

from collections import defaultdict
from typing import Generic, TypeVar

A = TypeVar("A")

MAX_ACTIONS = 50_000


class History(Generic[A]):
    """Actions that cannot be hashed teach it nothing, and keep the adapter's order."""

    def __init__(self) -> None:
        self._failures: dict[A, int] = defaultdict(int)

    def ranked(self, actions: list[A]) -> list[A]:
        if len(self._failures) > MAX_ACTIONS:
            self._failures.clear()
        try:
            return sorted(actions, key=self._failures.__getitem__)
        except TypeError:
            return list(actions)

    def reward(self, action: A, weight: int, ahead_of: list[A]) -> None:
        try:
            self._failures[action] -= weight
            for other in ahead_of:
                self._failures[other] += weight
        except TypeError:
            pass
