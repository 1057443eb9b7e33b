"""What a search for the cheapest plan has closed, and its frontier, without the states."""

from array import array
from collections.abc import Sequence
from math import inf
from sys import intern
from typing import Any

from reason_tree.contract.objective import Number, as_json, exact

MAX_STATES = 2_000_000
"""About what fits a certificate. Past it, states stay on the frontier, so its bound is true."""

UNRECORDED = -1
_OPEN, _CLOSED = -1, -2


class Recorder:
    """States are numbered as they are generated, and the start is number 0."""

    def __init__(self, start_bound: Number) -> None:
        self._parents = array("l", [0])
        self._actions = [""]
        self._costs: list[Number] = [0]
        self._bounds = [start_bound]
        self._status = array("l", [_OPEN])
        """Open, closed, or the number of the same state reached at no greater cost."""
        self.is_full = False

    def close(self, parent: int, children: Sequence[tuple[str, Number, Number]]) -> range | None:
        """Record a whole expansion as (action, cost so far, bound), and number the children."""
        first = len(self._actions)
        if parent == UNRECORDED or first + len(children) > MAX_STATES:
            self.is_full = True
            return None
        self._status[parent] = _CLOSED
        for action, cost, bound in children:
            self._parents.append(parent)
            self._actions.append(intern(action))
            self._costs.append(cost)
            self._bounds.append(bound)
            self._status.append(_OPEN)
        return range(first, len(self._actions))

    def cover(self, number: int, by: int) -> None:
        """Leave an open state out of the frontier, since `by` reaches it at no greater cost."""
        if UNRECORDED not in (number, by) and self._status[number] == _OPEN:
            self._status[number] = by

    def least_cost(self) -> Number:
        rows = zip(self._costs, self._bounds, self._status, strict=True)
        frontier = min(
            (cost + bound for cost, bound, status in rows if status == _OPEN), default=inf
        )
        return max(frontier, self._bounds[0])

    def certificate(self, *, trim: bool = False) -> dict[str, Any] | None:
        """With `trim`, a state whose own bound is high enough is left unexpanded."""
        enough = self.least_cost() if trim else inf
        if self._status[0] != _CLOSED or self._bounds[0] >= enough:
            return None
        numbers = {0: 0}
        closed, frontier = [], []
        for number in range(1, len(self._actions)):
            if (parent := numbers.get(self._parents[number])) is None:
                continue
            status, bound = self._status[number], self._bounds[number]
            if status == _CLOSED and self._costs[number] + bound < enough:
                closed.append([parent, self._actions[number]])
                numbers[number] = len(closed)
            elif status < 0 or (trim and self._parents[status] not in numbers):
                if trim and self._costs[number] + bound < enough:
                    return self.certificate()  # What covered this state has been trimmed away.
                frontier.append([parent, self._actions[number], as_json(exact(bound))])
        return {"closed": closed, "frontier": frontier}
