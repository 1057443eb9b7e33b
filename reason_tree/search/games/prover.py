"""Depth-bounded proof-number search. It never prunes, and never reads a score.

Each open state has a cost, an estimate of the work left to force the goal from it. At our turn
that is the cheapest action's. At theirs it is the cost of the reply in hand, plus the effort
for those still to come. The search works on the cheapest line until another one is cheaper.
"""

import heapq
import math
from collections.abc import Hashable
from typing import Any, Generic, TypeVar

from reason_tree.contract import Proof, Stop
from reason_tree.contract.rules import Rules
from reason_tree.search.games.tables import History, keep_deepest
from reason_tree.search.meter import Meter

S = TypeVar("S")
A = TypeVar("A")

MAX_DECIDED = 500_000
MAX_FRAMES = 120_000
PATIENCE = 3
"""How far a line's cost may pass its rival's before the search changes over."""
_EXPAND = Stop.EXPAND  # Looking a member up on an enum is slow.


class Decided(Proof[A]):
    """A win in at most `depth` actions, or a refutation that holds for at least so many."""

    __slots__ = ("depth", "won")
    branches: list[tuple[A, Any]]

    def __init__(self, won: bool, depth: float, branches: list[tuple[A, Any]]) -> None:
        self.won, self.depth, self.branches = won, depth, branches


GOAL: Decided[Any] = Decided(True, 0, [])
DEAD_END: Decided[Any] = Decided(False, math.inf, [])
CUT_OFF: Decided[Any] = Decided(False, 0, [])
NO_LAST_ACTION: Decided[Any] = Decided(False, 1, [])
"""One action of ours is left, and none of the adapter's `forcing` ones reaches the goal."""


class ProofFrame(Generic[S, A]):
    """An undecided state, with `left` actions to go."""

    __slots__ = ("below", "branches", "effort", "left", "options", "position", "stage", "state")

    def __init__(self, state: S, position: Hashable, left: int, effort: float = 0) -> None:
        self.state, self.position, self.left, self.effort = state, position, left, effort
        self.stage = 0
        """Ours: 1 once expanded. Theirs: how many of forcing, tactics and the rest are listed."""
        self.options: list[Any] = []
        """Ours: a heap of (cost, number, action, effort). Theirs: replies, the next one last."""
        self.below: dict[int, ProofFrame[S, A]] = {}
        self.branches: list[tuple[A, Decided[A]]] = []
        """Our actions that have failed, or their replies that we have beaten."""


class Prover(Generic[S, A]):
    """Its tables last from one call of `decide` to the next, even if the budget cuts one short."""

    def __init__(self, rules: Rules[S, A], meter: Meter) -> None:
        self.rules, self.meter = rules, meter
        self._wins: dict[Hashable, Decided[A]] = {}
        self._refutations: dict[Hashable, Decided[A]] = {}
        self._frames: dict[tuple[Hashable, int], ProofFrame[S, A]] = {}
        self._last_replies: dict[A, Decided[A]] = {}
        self._defences: History[A] = History()
        self._bound = 0

    async def decide(self, frame: ProofFrame[S, A], among: list[A] | None = None) -> Decided[A]:
        """Whether the goal can be forced. At our turn, `among` limits the first action."""
        self._bound = frame.left
        if not frame.left:
            return CUT_OFF
        decided: Decided[A] | float | None
        if not self.rules.our_turn(frame.state):
            decided = await self._theirs(frame, math.inf)
        elif among is None or not (decided := await self._expand(frame, among)):
            decided = await self._ours(frame, math.inf)
        assert isinstance(decided, Decided)
        return decided

    async def _ours(self, frame: ProofFrame[S, A], limit: float) -> Decided[A] | float:
        """Work until the frame is decided, or return its cost once that is over the limit."""
        if not frame.stage:
            actions = await self.rules.list_actions(frame.state)
            if decided := await self._expand(frame, actions):
                return decided
        options = frame.options
        while options:
            cost, number, action, effort = options[0]
            if cost > limit:
                return float(cost)
            below = await self._descend(frame, number, action, effort)
            if isinstance(below, ProofFrame):
                rival = min(options[1:3])[0] if len(options) > 1 else math.inf
                work = self._ours if self.rules.our_turn(below.state) else self._theirs
                result = await work(below, min(limit, rival + PATIENCE))
                if not isinstance(result, Decided):
                    frame.below[number] = below
                    heapq.heapreplace(options, (result, number, action, effort))
                    continue
                below = result
            if below.won:
                return self._record(frame, True, [(action, below)])
            heapq.heappop(options)
            frame.below.pop(number, None)
            frame.branches.append((action, below))
        return self._record(frame, False, frame.branches)

    async def _expand(self, frame: ProofFrame[S, A], actions: list[A]) -> Decided[A] | None:
        """Take each action once, to see what it costs. The states are not kept."""
        rules, options, refuted = self.rules, [], []
        for number, action in enumerate(actions):
            state, _, decided = await self._step(frame, action)
            if decided is None:
                if rules.our_turn(state):
                    effort = 1.0
                elif rules.effort:
                    effort = rules.effort(state)
                else:
                    effort = len(await rules.list_actions(state))
                options.append((effort, number, action, effort))
            elif decided.won:
                return self._record(frame, True, [(action, decided)])
            else:
                refuted.append((action, decided))
        heapq.heapify(options)
        frame.stage, frame.options, frame.branches = 1, options, refuted
        return None

    async def _theirs(self, frame: ProofFrame[S, A], limit: float) -> Decided[A] | float:
        """One reply at a time, the most dangerous first, since one that holds is enough."""
        while frame.options or await self._more_replies(frame):
            number, reply = len(frame.branches), frame.options[-1]
            below = await self._descend(frame, number, reply, 1)
            if isinstance(below, ProofFrame):
                # The more replies are beaten, the cheaper the rest are assumed to be.
                rest = frame.effort / (1 + number)
                work = self._ours if self.rules.our_turn(below.state) else self._theirs
                result = await work(below, limit - rest)
                if not isinstance(result, Decided):
                    frame.below[number] = below
                    return max(result + rest, math.nextafter(limit, math.inf))
                below = result
            if not below.won:
                self._defences.reward(reply, frame.left**2, [])
                return self._record(frame, False, [(reply, below)])
            frame.below.clear()
            frame.branches.append((frame.options.pop(), below))
        return self._record(frame, bool(frame.branches), frame.branches)

    async def _more_replies(self, frame: ProofFrame[S, A]) -> bool:
        rules, state = self.rules, frame.state
        while frame.stage < 3 and not frame.options:
            if frame.stage == 0:
                replies = rules.forcing(state) if rules.forcing else []
            elif frame.stage == 1:
                replies = rules.tactics(state)
            else:
                replies = self._defences.ranked(await rules.list_actions(state))
            beaten = [reply for reply, _ in frame.branches]
            frame.options = [reply for reply in reversed(replies) if reply not in beaten]
            frame.stage += 1
        return bool(frame.options)

    async def _descend(
        self, frame: ProofFrame[S, A], number: int, action: A, effort: float
    ) -> Decided[A] | ProofFrame[S, A]:
        """What lies behind an action: a decided state, or else a frame to work on."""
        left = frame.left - 1
        if below := frame.below.get(number):
            return self._known(below.position, left) or below
        state, position, decided = await self._step(frame, action)
        if decided:
            return decided
        self.meter.depth = max(self.meter.depth, self._bound - left + 1)
        if left == 1 and self.rules.forcing and self.rules.our_turn(state):
            return await self._last_action(
                ProofFrame(state, position, 1), self.rules.forcing(state)
            )
        if len(self._frames) > MAX_FRAMES:
            self._forget_frames()
        return self._frames.setdefault((position, left), ProofFrame(state, position, left, effort))

    async def _last_action(self, frame: ProofFrame[S, A], actions: list[A]) -> Decided[A]:
        for action in actions:
            if (await self._step(frame, action))[2] is GOAL:
                return self._record(frame, True, [(action, GOAL)])
        return NO_LAST_ACTION

    async def _step(
        self, frame: ProofFrame[S, A], action: A
    ) -> tuple[S, Hashable, Decided[A] | None]:
        rules, meter = self.rules, self.meter
        if meter.nodes >= meter.due:
            await meter.pause()
        meter.nodes += 1
        if rules.slow:
            state = await rules.transition(frame.state, action)
            stop = rules.stop(state, await rules.check(state))
        else:
            state = rules.transition(frame.state, action)
            stop = rules.stop(state, rules.check(state))
        if stop is not _EXPAND:
            return state, None, GOAL if stop is Stop.SUBMIT else DEAD_END
        position = rules.key(state) if rules.key else object()
        if frame.left == 1:
            return state, position, self._refutations.get(position, CUT_OFF)
        return state, position, self._known(position, frame.left - 1)

    def _known(self, position: Hashable, left: int) -> Decided[A] | None:
        if (decided := self._refutations.get(position)) and decided.depth >= left:
            return decided
        if (decided := self._wins.get(position)) and decided.depth <= left:
            return decided
        return None

    def _record(self, frame: ProofFrame[S, A], won: bool, branches: list[Any]) -> Decided[A]:
        self._frames.pop((frame.position, frame.left), None)
        frame.below = {}
        depths = [below.depth for _, below in branches]
        depth = 1 + (max(depths) if won else min(depths, default=math.inf))
        if len(branches) == 1 and branches[0][1] is NO_LAST_ACTION:
            # Most of any refutation is such steps, so equal ones are one object.
            try:
                return self._last_replies.setdefault(branches[0][0], Decided(won, depth, branches))
            except TypeError:
                pass
        decided = Decided(won, depth, branches)
        if not self.rules.key:
            return decided
        table = self._wins if won else self._refutations
        if len(table) > MAX_DECIDED:
            keep_deepest(table, lambda entry: entry.depth)
        earlier = table.setdefault(frame.position, decided)
        if won and depth < earlier.depth:
            table[frame.position] = decided
        elif not won and depth > earlier.depth:
            # Update in place: earlier references then see the deeper refutation, and can loop.
            earlier.depth, earlier.branches = depth, branches
        return decided if won else earlier

    def _forget_frames(self) -> None:
        """Drop the half nearest the leaves. Their parents remember what they cost."""
        cut = sorted(left for _, left in self._frames)[len(self._frames) // 2]
        for frame in self._frames.values():
            if frame.left <= cut + 1:
                frame.below = {}
        self._frames = {name: frame for name, frame in self._frames.items() if frame.left > cut}


def holds_forever(refutation: Decided[A]) -> bool:
    """Whether each line of a refutation ends in a dead end or a cycle, rather than at the bound."""
    seen: set[Any] = {refutation}
    waiting = list(seen)
    while waiting:
        decided = waiting.pop()
        if not decided.branches and decided.depth != math.inf:
            return False
        fresh = {below for _, below in decided.branches} - seen
        seen |= fresh
        waiting += fresh
    return True
