"""Monte Carlo tree search by UCT. The parameter is the seed.

Estimates decide only where to look next. A branch is closed when the rules have decided it, and
no average, however high, closes one. Complete, given the nodes.
"""

import math
from collections.abc import AsyncIterable, AsyncIterator, Iterator, Sized
from dataclasses import dataclass, field
from random import Random
from typing import Any, Generic, TypeVar

from reason_tree.contract import Node, Proof, Status, Stop
from reason_tree.search.search import Search
from reason_tree.search.single.expansion import Traversal

S = TypeVar("S")
A = TypeVar("A")

EXPLORATION = 0.7
MAX_PLAYOUT = 60
WON, LOST = math.inf, -math.inf
"""The values of a decided win and loss. Scores are clamped, so that none equals these."""
_FINITE = 1e100
_NO_MORE: Any = object()


@dataclass(slots=True, eq=False, repr=False)
class _Branch(Generic[S, A]):
    node: Node[S, A]
    children: "list[_Branch[S, A]]" = field(default_factory=list)
    untried: list[A] | Iterator[A] | AsyncIterator[A] | None = None
    """`None` until the actions are listed, and empty once they are all taken."""
    known: float | None = None
    """Its worth, once it is closed: `WON`, `LOST`, or the score at an end such as a draw."""
    visits: int = 0
    wins: int = 0
    losses: int = 0
    total: float = 0
    """The sum of the samples that were neither a win nor a loss."""
    peak: float = LOST
    """The highest of those samples."""


async def mcts(search: Search[S, A], parameter: int | None = None) -> None:
    await _Tree(search, Random(parameter or 0)).grow()


class _Tree(Generic[S, A]):
    def __init__(self, search: Search[S, A], random: Random) -> None:
        self.search, self.rules, self.random = search, search.rules, random
        self.traversal = Traversal(search)
        self.low, self.high = math.inf, -math.inf
        """The range of the scores so far, since an adapter may use any scale."""

    async def grow(self) -> None:
        root = _Branch(self.search.root)
        await self._evaluate(root)
        try:
            while root.known is None:
                self._back_up(await self._descend(root))
        finally:
            if self.rules.adversarial and not self.search.survivors:
                self.search.best = self._main_line(root)
            root.children.sort(key=lambda child: child.visits, reverse=True)
            root.node.children = [child.node for child in root.children]
            self._trace_visits(root)
        if root.known == WON and self.rules.adversarial:
            await self.search.submit(self._main_line(root), self._proof(root))
        elif not self.traversal.omissions:
            await self.search.exhausted(self._proof(root) if self.rules.adversarial else None)

    def _trace_visits(self, root: _Branch[S, A]) -> None:
        if trace := self.search.trace:
            for branch in (branches := [root]):
                trace.about(branch.node, "samples", visits=branch.visits, wins=branch.wins)
                branches += branch.children

    async def _descend(self, root: _Branch[S, A]) -> list[_Branch[S, A]]:
        """Select and expand one node. While all scores are equal, roll out from it at random."""
        path, fresh = [root], 0
        while path[-1].known is None:
            if fresh and (self.low < self.high or fresh >= MAX_PLAYOUT):
                break
            branch = path[-1]
            unclosed = [child for child in branch.children if child.known is None]
            # Progressive widening: an iterator may never end, so draw on it as visits grow.
            may_widen = isinstance(branch.untried, list) or len(unclosed) ** 2 <= branch.visits
            if may_widen and (child := await self._expand(branch)):
                path.append(child)
                fresh += 1
            elif unclosed:
                path.append(self._select(branch, unclosed))
            else:
                break
        return path

    async def _expand(self, branch: _Branch[S, A]) -> _Branch[S, A] | None:
        action = await self._next_action(branch)
        if action is _NO_MORE:
            branch.untried = []
            return None
        meter = self.search.meter
        await meter.count()
        child = _Branch(await self.rules.child(branch.node, action))
        meter.depth = max(meter.depth, child.node.depth)
        branch.children.append(child)
        branch.node.children.append(child.node)
        await self._evaluate(child)
        if not self.rules.adversarial:
            self.traversal.consider(child.node)
        return child

    async def _next_action(self, branch: _Branch[S, A]) -> Any:
        if branch.untried is None:
            offered = await self.rules.offer(branch.node.state)
            if isinstance(offered, AsyncIterable):
                branch.untried = aiter(offered)
            elif isinstance(offered, Sized):
                branch.untried = self.random.sample(list(offered), len(offered))
            else:
                branch.untried = iter(offered)
        if isinstance(branch.untried, list):
            return branch.untried.pop() if branch.untried else _NO_MORE
        if isinstance(branch.untried, Iterator):
            return next(branch.untried, _NO_MORE)
        return await anext(branch.untried, _NO_MORE)

    async def _evaluate(self, branch: _Branch[S, A]) -> None:
        """Close a new node if it is terminal. With no opponent, a goal goes to the gate."""
        search, node, alone = self.search, branch.node, not self.rules.adversarial
        if node.stop is Stop.SUBMIT:
            branch.known = LOST if alone and await search.submit(node) else WON
            return
        if node.check.status is Status.FAIL and node.stop is Stop.END:
            branch.known = LOST
            return
        score = _score(node)
        if node.parent:
            self.low, self.high = min(self.low, score), max(self.high, score)
        if node.stop is Stop.END or (alone and not self.traversal.is_new(node)):
            branch.known = score
        elif node.depth >= search.max_depth:
            branch.known = score if search.depth_is_budget else LOST
            if search.depth_is_budget:
                search.gave_up = "depth"
                self.traversal.omit(node, "cut off at the depth limit")

    def _select(self, branch: _Branch[S, A], unclosed: list[_Branch[S, A]]) -> _Branch[S, A]:
        sign = 1 if self.rules.our_turn(branch.node.state) else -1
        spread = EXPLORATION * math.sqrt(math.log(branch.visits))
        return max(
            unclosed,
            key=lambda child: sign * self._estimate(child) + spread / math.sqrt(child.visits),
        )

    def _estimate(self, branch: _Branch[S, A]) -> float:
        """From 0 to 1, with every score worth less than a win and more than a loss."""
        scored = branch.visits - branch.wins - branch.losses
        mean = (branch.wins + scored * self._scaled(branch.total / (scored or 1))) / branch.visits
        if self.rules.adversarial or not scored:
            return mean
        # With no opponent, one good line is enough, however many bad ones there are.
        return mean / 4 + self._scaled(branch.peak) * 3 / 4

    def _scaled(self, score: float) -> float:
        span = self.high - self.low
        return 0.05 + 0.9 * (score - self.low) / span if span > 0 else 0.5

    def _back_up(self, path: list[_Branch[S, A]]) -> None:
        sample = _score(path[-1].node)
        for branch in reversed(path):
            if branch.known is None:
                sample = self._close_if_decided(branch, sample)
            if branch.known is not None:
                sample = branch.known
            branch.visits += 1
            branch.wins += sample == WON
            branch.losses += sample == LOST
            if math.isfinite(sample):
                branch.total += sample
                branch.peak = max(branch.peak, sample)

    def _close_if_decided(self, branch: _Branch[S, A], sample: float) -> float:
        """Close the branch if its children decide it. Returns the sample to pass up."""
        node, adversarial = branch.node, self.rules.adversarial
        ours = self.rules.our_turn(node.state)
        choose = max if ours else min
        known = [child.known for child in branch.children if child.known is not None]
        decisive = adversarial and (WON if ours else LOST) in known
        if decisive or (branch.untried == [] and len(known) == len(branch.children)):
            # With no actions there is no win, whoever is to move.
            branch.known = choose(known, default=LOST if ours else _score(node))
            if branch.known == LOST:
                node.fate = "refuted"
                node.note = "every continuation fails" if ours else "a reply defeats it"
        # A closed child, such as a draw, is not sampled again, but the mover can still pick it.
        in_hand = [worth for worth in known if adversarial and math.isfinite(worth)]
        return choose([sample, *in_hand])

    def _main_line(self, branch: _Branch[S, A]) -> Node[S, A]:
        """The principal variation: the best of the closed children and the most visited one."""
        while visited := [child for child in branch.children if child.visits]:
            sign = 1 if self.rules.our_turn(branch.node.state) else -1
            unclosed = [child for child in visited if child.known is None]
            rivals = [child for child in visited if child.known is not None]
            rivals += [max(unclosed, key=lambda child: child.visits)] if unclosed else []
            branch = max(rivals, key=lambda child: sign * self._standing(child))
        return branch.node

    def _standing(self, branch: _Branch[S, A]) -> float:
        if branch.known is None:
            return self._estimate(branch)
        return self._scaled(branch.known) if math.isfinite(branch.known) else branch.known

    def _proof(self, root: _Branch[S, A]) -> Proof[A]:
        """The proof of the win or of its absence, with one action for the side that prevails."""
        top: Proof[A] = Proof()
        won = root.known == WON
        waiting = [(root, top)]
        while waiting:
            branch, proof = waiting.pop()
            closed = [child for child in branch.children if child.known is not None]
            alike = [child for child in closed if (child.known == WON) == won]
            for child in alike[:1] if self.rules.our_turn(branch.node.state) == won else alike:
                action: Any = child.node.action
                proof.branches.append((action, Proof()))
                waiting.append((child, proof.branches[-1][1]))
        return top


def _score(node: Node[Any, Any]) -> float:
    return max(-_FINITE, min(node.check.score, _FINITE))
