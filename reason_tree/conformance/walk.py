"""The adapter's side of the contract: take each step twice, from states picked at random."""

import math
import random
import re
import traceback
from collections.abc import AsyncIterable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from enum import Enum
from itertools import islice
from types import NoneType
from typing import Any

from reason_tree.conformance.report import Breach
from reason_tree.contract import Check, InputError, Node, Status, Stop
from reason_tree.contract.rules import Rules, resolved
from reason_tree.trust.serialization import jsonable

ACTIONS_A_STATE = 40

_Node = Node[Any, Any]
_PLAIN = (str, bytes, bytearray, int, float, complex, Enum, NoneType)


class Walk:
    def __init__(self, adapter: Any) -> None:
        with blaming("at the start"):
            self.rules: Rules[Any, Any] = Rules(adapter)
        self.listings: list[tuple[str, list[str]]] = []
        """Each state's place and actions. The same adapter must give the same in any process."""
        self._chance = random.Random(0)
        self._places: dict[_Node, str] = {}
        self._by_key: dict[Hashable, tuple[str, Any, Any]] = {}

    async def run(self, problem: Any, *, quick: int, slow: int) -> None:
        """Visit up to `quick` states, or `slow` if the adapter is async or blocks."""
        with blaming("at the start"):
            frontier = [await self.rules.root(problem)]
        while frontier and len(self.listings) < (slow if self.rules.slow else quick):
            node = frontier.pop(self._chance.randrange(len(frontier)))
            with blaming(self._place(node)):
                frontier += await self._visit(node)

    async def _visit(self, node: _Node) -> list[_Node]:
        rules, place = self.rules, self._place(node)
        _well_formed(node, place)
        before = self._likeness(node)
        actions = await self._actions(node)
        if self._likeness(node) != before:
            cause = "`actions` must only read the state; try each action on a copy."
            raise Breach("mutation", f"{place}, listing the actions changed the state.", cause)
        texts = self._texts(node, actions, await self._actions(node))
        self.listings.append((place, texts))

        steps = list(zip(texts, actions, strict=True))
        children = {}
        for text, action in self._chance.sample(steps, min(len(steps), 2)) if rules.slow else steps:
            children[text] = child = await rules.child(node, action)
            self._places[child] = f"{place}; {text}" if node.parent else f"after {text}"
            if self._likeness(node) != before:
                cause = (
                    "`transition` changes the state that it is given, or a list or dict inside it. "
                    "Copy it in depth and change the copy, or build states from tuples."
                )
                raise Breach("mutation", f"{place}, {text} changed the state before it.", cause)
            _well_formed(child, self._place(child))
            self._same_twice(child, await rules.child(node, action))
        if rules.key:
            self._keyed(node, texts, children)
        return list(children.values())

    async def _actions(self, node: _Node) -> list[Any]:
        if node.stop is not Stop.EXPAND:
            return []
        offered = await resolved(self.rules.actions(node.state))
        if isinstance(offered, set | frozenset):
            found = f"{self._place(node)}, `actions` returned a set, which has no fixed order."
            raise Breach("order", found, "`actions` must sort the set, or build a list.")
        if not isinstance(offered, AsyncIterable):
            return list(islice(offered, ACTIONS_A_STATE))
        taken = []
        async for action in offered:
            taken.append(action)
            if len(taken) == ACTIONS_A_STATE:
                break
        return taken

    def _texts(self, node: _Node, actions: list[Any], again: list[Any]) -> list[str]:
        place = self._place(node)
        texts, texts_again = (
            [self.rules.describe(node.state, action) for action in listed]
            for listed in (actions, again)
        )
        if unnamed := next((text for text in texts if re.search(r" at 0x\w+>", text)), None):
            cause = "actions have no text of their own. Add `describe(state, action)` or `__str__`."
            raise Breach("functions", f"{place}, an action is written {unnamed}.", cause)
        if texts != texts_again:
            cause = (
                "`actions` shuffles, or sorts by something that changes. Give one fixed order."
                if sorted(texts) == sorted(texts_again)
                else "`actions` samples at random, or hands out one iterator twice. List afresh."
            )
            raise Breach("order", f"{place}, {disagreement(texts, texts_again)}.", cause)
        return texts

    def _same_twice(self, child: _Node, again: _Node) -> None:
        rules, place = self.rules, self._place(child)
        if self._appearance(child) != self._appearance(again):
            cause = (
                "`transition` or `check` uses unseeded randomness, the clock, or something that "
                "an earlier call changed. Keep all that changes in the state."
            )
            raise Breach("determinism", f"{place}, the same step gave two results.", cause)
        if rules.key and rules.key(child.state) != rules.key(again.state):
            cause = (
                "`key` uses an object's identity, or `transition` is random. "
                "Build the key from the state's values."
            )
            raise Breach("key", f"{place}, the same step gave two keys.", cause)

    def _keyed(self, node: _Node, texts: list[str], children: dict[str, _Node]) -> None:
        """States with one key must have one future. Actions are compared where all were seen."""
        key_of, place = self.rules.key, self._place(node)
        assert key_of
        if not isinstance(key := key_of(node.state), Hashable):
            found = f"{place}, the key is a {type(key).__name__}."
            raise Breach("key", found, "a key must be hashable; use a tuple or a frozenset.")
        standing = node.check.status, node.stop, self.rules.our_turn(node.state)
        future = None
        if len(texts) < ACTIONS_A_STATE:
            taken = {} if self.rules.slow else children
            future = set(texts), {t: (c.check.status, key_of(c.state)) for t, c in taken.items()}
        other, other_standing, other_future = self._by_key.setdefault(
            key, (place, standing, future)
        )
        if (standing, future) != (other_standing, other_future):
            how = "are judged differently" if standing != other_standing else "go on differently"
            found = f"the states ({other}) and ({place}) have the key {key!r:.80}, but {how}."
            cause = "`key` leaves out part of the state, so the search skips states that it needs."
            raise Breach("key", found, cause)

    def _appearance(self, node: _Node) -> Any:
        return node.check, node.stop, jsonable(self.rules.snapshot(node.state))

    def _likeness(self, node: _Node) -> Any:
        return _shape(node.state), jsonable(self.rules.snapshot(node.state))

    def _place(self, node: _Node) -> str:
        return self._places.get(node, "at the start")


def disagreement(one: list[str], other: list[str]) -> str:
    """Two listings, from the first action on which they differ."""
    at = next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), 0)
    first, second = (f"{'… ' * bool(at)}{texts[at : at + 3]}" for texts in (one, other))
    return f"`actions` gave {first} and then {second}"


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """An exception in a domain's code is a finding, not a fault of the check."""
    try:
        yield
    except (Breach, InputError):
        raise
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        raise Breach(
            "functions",
            f"{place}, {type(error).__name__}: {error}",
            f"a bug in `{frame.name}` at {frame.filename}:{frame.lineno}, or in what it was given.",
        ) from error


def _well_formed(node: _Node, place: str) -> None:
    check = node.check
    if not isinstance(check, Check) or not isinstance(check.status, Status):
        cause = "`check` must return a Check with a Status, such as Check(Status.PASS)."
        raise Breach("functions", f"{place}, `check` returned {check!r}.", cause)
    if math.isnan(check.score):
        cause = "a score must be a number that can be ordered; is there a 0/0 or an inf-inf?"
        raise Breach("functions", f"{place}, the score is NaN.", cause)
    if not isinstance(node.stop, Stop):
        cause = "`stop` must return a Stop, such as Stop.usual(check)."
        raise Breach("functions", f"{place}, `stop` returned {node.stop!r}.", cause)


def _shape(value: Any, depth: int = 6) -> Any:
    """A frozen likeness of any object. Attributes that start with `_` may hold caches."""
    if isinstance(value, _PLAIN) or not depth:
        return repr(value) if depth else None
    if isinstance(value, Mapping):
        return [(repr(key), _shape(item, depth - 1)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return [_shape(item, depth - 1) for item in value]
    names = [*getattr(value, "__dict__", ()), *getattr(value, "__slots__", ())]
    public = {name: getattr(value, name, None) for name in names if not name.startswith("_")}
    return _shape(public, depth) if public else repr(value)
