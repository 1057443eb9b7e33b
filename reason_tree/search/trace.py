"""`--trace`: every node and every verdict of a search, one JSON object a line."""

import json
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from copy import copy
from math import isfinite
from pathlib import Path
from typing import IO, Any, NamedTuple

from reason_tree.contract import Check, Node, Stop
from reason_tree.contract.rules import Rules
from reason_tree.contract.writing import writing


class _Traced(NamedTuple):
    state: Any
    """Held, so that no other state gets its `id`."""
    number: int
    depth: int
    cost: Any


@contextmanager
def tracing(path: Path) -> Iterator["Trace"]:
    with writing(path):
        file = path.open("w", encoding="utf-8")
    try:
        yield Trace(file)
    finally:
        with writing(path):
            file.close()


class Trace:
    """It watches the rules, so no strategy has to report its steps."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file
        self._nodes: dict[int, _Traced] = {}
        self._steps: dict[int, list[tuple[Any, Any]]] = {}
        """The state and action that led to each state which is not yet checked."""
        self._visits: Counter[Hashable] = Counter()
        self._written = 0
        self.cost: Callable[[Any, Any], Any] = lambda state, action: 1
        """A strategy that reads the adapter's costs puts them here."""

    def watching(self, rules: Rules[Any, Any]) -> Rules[Any, Any]:
        def note(state: Any, action: Any, after: Any) -> Any:
            self._steps.setdefault(id(after), []).append((state, action))
            return after

        async def slow_transition(state: Any, action: Any) -> Any:
            return note(state, action, await rules.transition(state, action))

        def transition(state: Any, action: Any) -> Any:
            return note(state, action, rules.transition(state, action))

        def stop(state: Any, check: Check) -> Stop:
            self._node(rules, state, check, decided := rules.stop(state, check))
            return decided

        watched = copy(rules)
        watched.transition, watched.stop = slow_transition if rules.slow else transition, stop
        return watched

    def about(self, node: Node[Any, Any], event: str, **facts: Any) -> None:
        traced = self._nodes.get(id(node.state))
        self._write({"event": event, "id": traced and traced.number, **facts})

    def _node(self, rules: Rules[Any, Any], state: Any, check: Check, stop: Stop) -> None:
        line: dict[str, Any] = {"event": "node", "id": self._written, "parent": None}
        traced = _Traced(state, self._written, 0, 0)
        self._written += 1
        if steps := self._steps.pop(id(state), None):
            before, action = steps.pop()
            self._steps |= {id(state): steps} if steps else {}
            line["action"] = rules.describe(before, action)
            if parent := self._nodes.get(id(before)):
                cost = parent.cost + self.cost(before, action)
                traced = traced._replace(depth=parent.depth + 1, cost=cost)
                line["parent"] = parent.number
        # One object, such as a small integer, may be many nodes. Take the cheapest as the parent.
        if id(state) not in self._nodes or traced.cost < self._nodes[id(state)].cost:
            self._nodes[id(state)] = traced
        key = rules.key(state) if rules.key else traced.number
        self._visits[key] += 1
        line |= {"depth": traced.depth, "cost": traced.cost, "visits": self._visits[key]}
        score = check.score if isfinite(check.score) else None
        facts = {"score": score, "status": check.status.value, "stop": stop.value}
        self._write(line | facts | {"note": check.note})

    def _write(self, line: dict[str, Any]) -> None:
        with writing(self._file.name):
            self._file.write(json.dumps(line, default=str) + "\n")
