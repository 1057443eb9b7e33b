"""Expanding a node, for the strategies that follow lines: dfs, beam and best-first."""

import sys
from collections.abc import Hashable
from itertools import islice
from typing import Any, Generic, TypeVar

from reason_tree.contract import Node, Status, Stop
from reason_tree.contract.rules import HOLD
from reason_tree.search.games.proof import certify
from reason_tree.search.search import Search

S = TypeVar("S")
A = TypeVar("A")

KEPT_CHILDREN = 24
SHOWN_DEPTH = 2
"""Failed branches deeper than this may be forgotten."""

# Local names for the hot loop: looking a member up on its enum costs as much as a call.
PASS, FAIL = Status.PASS, Status.FAIL
EXPAND, END, SUBMIT = Stop.EXPAND, Stop.END, Stop.SUBMIT


def merit(node: Node[Any, Any]) -> tuple[int, float]:
    check = node.check
    return (check.status is PASS) - (check.status is FAIL), check.score


class Traversal(Generic[S, A]):
    """One strategy's view of a search: what it has visited, and whether it has missed anything.

    These strategies follow only the opponent's strongest-looking reply. A line is no proof
    against an opponent, so one that seems to win is handed to the prover.
    """

    def __init__(self, search: Search[S, A]) -> None:
        self.search = search
        self.omissions = 0
        self.visited: dict[Hashable, int] = {}

    async def start(self) -> bool:
        """Deal with a root that is itself a goal or a dead end. Is it to be expanded?"""
        root = self.search.root
        if root.stop is SUBMIT:
            await self.search.submit(root)
        return root.stop is EXPAND

    def is_new(self, node: Node[S, A]) -> bool:
        """Note a visit. Under a depth limit, a state reached by a shorter way counts as new."""
        if (key_of := self.search.rules.key) is None:
            return True
        key = key_of(node.state)
        depth = node.depth if self.search.max_depth < sys.maxsize else 0
        if self.visited.get(key, sys.maxsize) <= depth:
            node.note = "the same state is reached another way"
            return False
        self.visited[key] = depth
        return True

    def omit(self, node: Node[S, A], why: str) -> None:
        self.omissions += 1
        node.note = f"{node.check.note}; {why}" if node.check.note else why

    async def offer(self, goal: Node[S, A]) -> None:
        rules = self.search.rules
        if all(rules.our_turn(node.state) for node in goal.path[:-1]):
            await self.search.submit(goal)
        else:
            await certify(self.search, goal)

    def consider(self, node: Node[S, A]) -> None:
        """Keep the best-scoring line as the guess, once the opponent has had a say."""
        search = self.search
        if search.survivors or node.check.status is FAIL or node.fate == "rejected":
            return
        if search.best is search.root or (
            merit(node) > merit(search.best)
            and (node.stop is not EXPAND or search.rules.our_turn(node.state))
        ):
            search.best = node


class Expansion(Generic[S, A]):
    """One node's children: all at once from a list of actions, or piecemeal from an iterator."""

    def __init__(self, traversal: Traversal[S, A], node: Node[S, A], offered: Any = None) -> None:
        """`offered` is the adapter's actions, if it has been asked for them already."""
        self.traversal, self.node, self._offered = traversal, node, offered
        self.done = False
        self._actions: Any = None
        self._whole = self._streamed = False

    async def more(self) -> list[Node[S, A]]:
        """The next children, best first. Goals among them have been offered to the gate."""
        traversal, node, search = self.traversal, self.node, self.traversal.search
        if node.depth >= search.max_depth:
            self.done = True
            if search.depth_is_budget:
                search.gave_up = "depth"
                traversal.omit(node, "cut off at the depth limit")
            return []
        if search.rules.adversarial and not search.rules.our_turn(node.state):
            return await self._strongest_reply()
        children = await self._record(await self._batch())
        if self.done or not self._whole:
            return children
        while not self.done:
            children += await self._record(await self._batch())
        return sorted(children, key=merit, reverse=True)

    async def _strongest_reply(self) -> list[Node[S, A]]:
        replies: list[Node[S, A]] = []
        while not self.done:
            replies += await self._batch()
        self.traversal.omissions += len(replies) > 1
        return await self._record(sorted(replies, key=merit)[:1])

    async def _record(self, children: list[Node[S, A]]) -> list[Node[S, A]]:
        """Keep them for display, offer the goals, note the best guess, and rank them."""
        self.node.children += children[: KEPT_CHILDREN - len(self.node.children)]
        ranked = sorted(children, key=merit, reverse=True) if len(children) > 1 else children
        outranked = False
        for child in ranked:
            if child.stop is SUBMIT:
                await self.traversal.offer(child)
            if not outranked:
                self.traversal.consider(child)
                outranked = child.fate != "rejected" and not self.traversal.search.rules.adversarial
        return ranked

    async def _batch(self) -> list[Node[S, A]]:
        rules, meter = self.traversal.search.rules, self.traversal.search.meter
        if self._actions is None:
            state, held = self.node.state, rules.held_actions
            offered = (held or rules.actions)(state) if self._offered is None else self._offered
            if hasattr(offered, "__await__"):
                offered = await offered
            self._whole = hasattr(offered, "__len__")
            self._streamed = hasattr(offered, "__aiter__")
            self._actions = aiter(offered) if self._streamed else iter(offered)
        if rules.slow or self._streamed:
            # Never more than the budget allows, so that no finished work is thrown away.
            size = max(1, min(rules.batch, meter.limit - meter.nodes)) if rules.slow else 1
            children = await self._together(size)
        else:
            children = await self._in_turn()
        if children:
            meter.depth = max(meter.depth, self.node.depth + 1)
        return children

    async def _in_turn(self) -> list[Node[S, A]]:
        """Quick steps, up to the first child that needs attention or the meter's next pause."""
        rules, meter, node = self.traversal.search.rules, self.traversal.search.meter, self.node
        children: list[Node[S, A]] = []
        for action in self._actions:
            if meter.nodes >= meter.due:
                await meter.pause()
            meter.nodes += 1
            state = rules.transition(node.state, action)
            check = rules.check(state)
            stop = rules.stop(state, check)
            children.append(Node(state, check, stop, node, action, node.depth + 1))
            wanted = stop is SUBMIT or (stop is EXPAND and not self._whole)
            if wanted or meter.nodes >= meter.due:
                return children
        self.done = True
        return children

    async def _together(self, size: int) -> list[Node[S, A]]:
        steps = [(self.node, action) for action in await self._take(size)]
        children: dict[int, Node[S, A]] = {}
        await self.traversal.search.take(steps, children)
        return [children[index] for index in range(len(steps))]

    async def _take(self, count: int) -> list[A]:
        if not self._streamed:
            taken: list[A] = list(islice(self._actions, count))
            self.done = len(taken) < count
            return taken
        taken = []
        async for action in self._actions:
            if action is not HOLD:
                taken.append(action)
            if taken and (action is HOLD or len(taken) == count):
                return taken
        self.done = True
        return taken
