"""An AND/OR search that ends in a certificate: the goal is forced, or it cannot be."""

import math
from collections import deque
from contextlib import suppress
from typing import Any, Generic, TypeVar, cast
from weakref import WeakKeyDictionary

from reason_tree.contract import Node, Stop
from reason_tree.search.games.prover import DEAD_END, Decided, ProofFrame, Prover, holds_forever
from reason_tree.search.meter import OutOfBudget
from reason_tree.search.outline import MAX_RIVALS
from reason_tree.search.search import Search

S = TypeVar("S")
A = TypeVar("A")

MAX_LENGTH = 399
SHORTENING_NODES = 60_000
"""Spent on looking for a quicker win, once there is one."""
RIVAL_NODES = 1_000
"""Spent on each of a few rivals of a winning action, to show what beats them."""
TESTED_RIVALS = 5
SHOWN_NODES = 4_000


async def proof(search: Search[S, A], parameter: int | None = None) -> None:
    """The parameter is the most actions that a win may take."""
    if search.root.stop is Stop.SUBMIT:
        await search.submit(search.root)
    elif search.root.stop is Stop.END:
        await search.exhausted(DEAD_END)
    else:
        await _ProofRoot(search).run(min(search.max_depth, parameter or MAX_LENGTH, MAX_LENGTH))


async def certify(search: Search[S, A], line: Node[S, A], length: int = 0) -> None:
    """Try to prove the first action of a line that seems to win, in about the line's length."""
    nodes = (search.meter.limit - search.meter.nodes) // 2
    await try_to_prove(search, line.actions[:1], nodes, max(line.depth, length) + 2)


async def try_to_prove(
    search: Search[S, A], first: list[A], nodes: int, bound: int = MAX_LENGTH
) -> None:
    """Offer a win that starts with one of these actions, if so many nodes are enough to find it."""
    root = _ProofRoot(search)
    if root.not_offered(first):
        decided = await root.attempt(min(bound, search.max_depth, MAX_LENGTH), nodes, first)
        if decided and decided.won:
            await root.offer(decided)


_learned: WeakKeyDictionary[Search[Any, Any], tuple[Prover[Any, Any], list[Any]]]
_learned = WeakKeyDictionary()


class _ProofRoot(Generic[S, A]):
    """The prover at the root of one search. It lasts from one strategy of a chain to the next."""

    def __init__(self, search: Search[S, A]) -> None:
        self.search, self.root, self.meter = search, search.root, search.meter
        self.ours = search.rules.our_turn(self.root.state)
        learned = _learned.setdefault(search, (Prover(search.rules, search.meter), []))
        self.prover: Prover[S, A] = learned[0]
        self.offered: list[A] = learned[1]
        """First actions whose wins the gate has seen. It is offered each only once."""

    def not_offered(self, actions: list[A]) -> list[A]:
        if self.offered and not self.ours:
            return []
        return [action for action in actions if action not in self.offered]

    async def run(self, bound: int) -> None:
        search = self.search
        actions = await search.rules.list_actions(self.root.state) if bound else []
        while self.ours or not self.offered:
            decided = await self._decide_or_guess(bound, self.not_offered(actions))
            if decided.won:
                await self.offer(decided)
                continue
            horizon = search.rules.horizon
            if holds_forever(decided) or (horizon is not None and decided.depth >= horizon):
                if not self.offered:
                    await self._show_refutation(decided)
                await search.exhausted(None if self.offered else decided)
            else:
                search.gave_up = "depth"
            return

    async def _decide_or_guess(self, bound: int, actions: list[A]) -> Decided[A]:
        """If the budget ends first, the guess is the action that looks easiest to prove."""
        search, frame = self.search, ProofFrame[S, A](self.root.state, object(), bound)
        guessing = self.ours and search.best is self.root
        if guessing:
            self.root.children = []
            for action in actions:
                self.root.children.append(await self._child(self.root, action))
                search.best = self.root.children[0]
        try:
            return await self.prover.decide(frame, actions)
        finally:
            if guessing and frame.options:
                ranked = [self.root.children[number] for _, number, *_ in sorted(frame.options)]
                self.root.children, search.best = ranked, ranked[0]

    async def attempt(
        self, bound: int, nodes: int, among: list[A] | None, state: S | None = None
    ) -> Decided[A] | None:
        """Decide the root, or another state, if these nodes and half the time are enough."""
        frame = ProofFrame[S, A](self.root.state if state is None else state, object(), bound)
        with suppress(OutOfBudget), self.meter.allow(nodes, self.meter.seconds_left / 2):
            return await self.prover.decide(frame, among)
        return None

    async def offer(self, win: Decided[A]) -> None:
        win = await self._shorten(win)
        goal, decided = self.root, win
        while decided.branches:  # Follow the longest resistance.
            action, decided = max(decided.branches, key=lambda branch: branch[1].depth)
            goal = await self._child(goal, action)
        self.offered += goal.actions[:1]
        rivals = [child for child in self.root.children if child.action not in self.offered]
        self.root.children = []
        with suppress(OutOfBudget):
            await self._show_win(win, goal)
            if self.ours:
                await self._show_rivals(rivals[:TESTED_RIVALS], int(win.depth))
        if await self.search.submit(goal, win):
            self.root.children = rivals

    async def _shorten(self, win: Decided[A]) -> Decided[A]:
        """Try each lower bound, a round at a time. A bound that is too hard is passed over."""
        meter = self.meter
        actions = self.not_offered(await self.search.rules.list_actions(self.root.state))
        end = meter.nodes + min(SHORTENING_NODES, (meter.limit - meter.nodes) * 3 // 4)
        bounds = list(range(int(win.depth) - 2, 0, -2))
        while bounds and meter.nodes < end and not meter.interrupted:
            bound = bounds.pop()
            decided = await self.attempt(bound, (end - meter.nodes) // (1 + len(bounds)), actions)
            if decided and decided.won:
                win = decided
                bounds = list(range(int(win.depth) - 2, 0, -2))
        return win

    async def _show_win(self, win: Decided[A], goal: Node[S, A]) -> None:
        """Hang the proof on the root, breadth first, as far as there is room."""
        main = {node.parent: node for node in goal.path[1:]}
        waiting, room = deque([(self.root, win)]), SHOWN_NODES
        while waiting and len(waiting[0][1].branches) <= room:
            node, decided = waiting.popleft()
            room -= len(decided.branches)
            for action, below in decided.branches:
                on_line = node in main and action is main[node].action
                child = main[node] if on_line else await self._child(node, action)
                child.fate = "survived"
                node.children.append(child)
                waiting.append((child, below))
        for node, decided in waiting:
            if decided.branches and node not in main:
                node.note = "the certificate goes on from here"

    async def _show_rivals(self, rivals: list[Node[S, A]], length: int) -> None:
        for shown in rivals:
            rival = await self._child(self.root, cast("A", shown.action))
            self.root.children.append(rival)
            if rival.stop is Stop.EXPAND:
                decided = await self.attempt(length - 1, RIVAL_NODES, None, rival.state)
                if decided is None:
                    rival.note = "not decided, and not needed"
                elif decided.won:
                    rival.note = "wins too"
                else:
                    await self._show_defence(rival, decided, "no win as quick")
            elif rival.stop is Stop.END:
                rival.fate = "refuted"

    async def _show_refutation(self, refutation: Decided[A]) -> None:
        if any(child.children for child in self.root.children):
            return  # An earlier strategy's lines say more.
        shown = []
        with suppress(OutOfBudget):
            for action, below in refutation.branches[:MAX_RIVALS]:
                shown.append(await self._child(self.root, action))
                await self._show_defence(shown[-1], below, "no win")
        self.root.children = shown

    async def _show_defence(self, node: Node[S, A], refutation: Decided[A], note: str) -> None:
        node.fate, node.note = "refuted", node.check.note or note
        has_room = node.depth < self.search.max_depth
        if has_room and refutation.branches and not self.search.rules.our_turn(node.state):
            reply = refutation.branches[0][0]
            node.children = [await self._child(node, reply)]
            node.note = f"{note} after {self.search.rules.describe(node.state, reply)}"

    async def _child(self, parent: Node[S, A], action: A) -> Node[S, A]:
        await self.meter.count()
        self.meter.depth = max(self.meter.depth, parent.depth + 1)
        child = await self.search.rules.child(parent, action)
        child.value = math.nan  # A proof owes nothing to scores, so it shows none.
        return child
