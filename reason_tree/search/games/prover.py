"""Depth-bounded proof-number search. It never prunes, and never reads a score.

Each open state has a cost, an estimate of the work left to force the goal from it. At our turn
that is the cheapest action's. At theirs it is the cost of the reply in hand, plus the effort
for those still to come. The search works on the cheapest line until another one is cheaper.
"""

import heapq
import math
from collections.abc import Hashable, Iterator
from typing import Any, Generic, TypeVar

from reason_tree.contract import Proof, Stop
from reason_tree.contract.rules import Rules
from reason_tree.search.games.history import History
from reason_tree.search.meter import Meter

S = TypeVar("S")
A = TypeVar("A")

MAX_DECIDED = 500_000
MAX_FRAMES = 120_000
PATIENCE = 3
"""How far a line's cost may pass its rival's before the search changes over."""
_EXPAND = Stop.EXPAND  # Looking a member up on an enum is slow.


class Outcome(Proof[A]):
    """A win in at most `depth` actions, or a refutation that holds for at least so many."""

    __slots__ = ("depth", "won")

    def __init__(self, won: bool, depth: float, branches: list[tuple[A, Any]]) -> None:
        self.won, self.depth, self.branches = won, depth, branches


GOAL: Outcome[Any] = Outcome(True, 0, [])
DEAD_END: Outcome[Any] = Outcome(False, math.inf, [])
CUT_OFF: Outcome[Any] = Outcome(False, 0, [])
NO_LAST_ACTION: Outcome[Any] = Outcome(False, 1, [])
"""One action of ours is left, and none of the adapter's `forcing` ones reaches the goal."""


class Frame(Generic[S, A]):
    """An undecided state, with `left` actions to go."""

    __slots__ = ("below", "branches", "effort", "left", "options", "position", "stage", "state")

    def __init__(self, state: S, position: Hashable, left: int, effort: float = 0) -> None:
        self.state, self.position, self.left, self.effort = state, position, left, effort
        self.stage = 0
        """How many of its lists of actions have been drawn on."""
        self.options: list[Any] = []
        """Ours: a heap of (cost, number, action, effort). Theirs: replies, the next one last."""
        self.below: dict[int, Frame[S, A]] = {}
        self.branches: list[tuple[A, Outcome[A]]] = []
        """The actions that are decided and did not decide this state."""


class Prover(Generic[S, A]):
    """What it has learned is kept from one question to the next, whatever ends a question."""

    def __init__(self, rules: Rules[S, A], meter: Meter) -> None:
        self.rules, self.meter = rules, meter
        self._wins: dict[Hashable, Outcome[A]] = {}
        self._refutations: dict[Hashable, Outcome[A]] = {}
        self._frames: dict[tuple[Hashable, int], Frame[S, A]] = {}
        self._last_replies: dict[A, Outcome[A]] = {}
        self._defences: History[A] = History()
        self._bound = 0

    async def decide(self, frame: Frame[S, A], among: list[A] | None = None) -> Outcome[A]:
        """Whether the goal can be forced. At our turn, `among` limits the first action."""
        self._bound = frame.left
        if not frame.left:
            return CUT_OFF
        outcome: Outcome[A] | float | None
        if not self.rules.our_turn(frame.state):
            outcome = await self._theirs(frame, math.inf)
        elif among is None or not (outcome := await self._expand(frame, among)):
            outcome = await self._ours(frame, math.inf)
        assert isinstance(outcome, Outcome)
        return outcome

    async def _ours(self, frame: Frame[S, A], limit: float) -> Outcome[A] | float:
        """The outcome, or the frame's cost once that is over the limit."""
        if not frame.stage:
            actions = await self.rules.list_actions(frame.state)
            if outcome := await self._expand(frame, actions):
                return outcome
        options = frame.options
        while options:
            cost, number, action, effort = options[0]
            if cost > limit:
                return float(cost)
            below = await self._descend(frame, number, action, effort)
            if isinstance(below, Frame):
                rival = min(options[1:3])[0] if len(options) > 1 else math.inf
                work = self._ours if self.rules.our_turn(below.state) else self._theirs
                result = await work(below, min(limit, rival + PATIENCE))
                if not isinstance(result, Outcome):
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

    async def _expand(self, frame: Frame[S, A], actions: list[A]) -> Outcome[A] | None:
        """Take each action once, to see what it costs. The states are not kept."""
        rules, options, refuted = self.rules, [], []
        for number, action in enumerate(actions):
            state, _, outcome = await self._step(frame, number, action)
            if outcome is None:
                if rules.our_turn(state):
                    effort = 1.0
                elif rules.effort:
                    effort = rules.effort(state)
                else:
                    effort = len(await rules.list_actions(state))
                options.append((effort, number, action, effort))
            elif outcome.won:
                return self._record(frame, True, [(action, outcome)])
            else:
                refuted.append((action, outcome))
        heapq.heapify(options)
        frame.stage, frame.options, frame.branches = 1, options, refuted
        return None

    async def _theirs(self, frame: Frame[S, A], limit: float) -> Outcome[A] | float:
        """One reply at a time, the most dangerous first, since one that holds is enough."""
        while frame.options or await self._more_replies(frame):
            number, reply = len(frame.branches), frame.options[-1]
            below = await self._descend(frame, number, reply, 1)
            if isinstance(below, Frame):
                # Each reply that falls makes it likelier that the rest will.
                rest = frame.effort / (1 + number)
                work = self._ours if self.rules.our_turn(below.state) else self._theirs
                result = await work(below, limit - rest)
                if not isinstance(result, Outcome):
                    frame.below[number] = below
                    return max(result + rest, math.nextafter(limit, math.inf))
                below = result
            if not below.won:
                self._defences.reward(reply, frame.left**2, [])
                return self._record(frame, False, [(reply, below)])
            frame.below.clear()
            frame.branches.append((frame.options.pop(), below))
        return self._record(frame, bool(frame.branches), frame.branches)

    async def _more_replies(self, frame: Frame[S, A]) -> bool:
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
        self, frame: Frame[S, A], number: int, action: A, effort: float
    ) -> Outcome[A] | Frame[S, A]:
        """What lies behind an action: an outcome if one is known, or else a frame to work on."""
        left = frame.left - 1
        if below := frame.below.get(number):
            return self._known(below.position, left) or below
        state, position, outcome = await self._step(frame, number, action)
        if outcome:
            return outcome
        self.meter.depth = max(self.meter.depth, self._bound - left + 1)
        if left == 1 and self.rules.forcing and self.rules.our_turn(state):
            return await self._finish(Frame(state, position, 1), self.rules.forcing(state))
        if len(self._frames) > MAX_FRAMES:
            self._forget_frames()
        return self._frames.setdefault((position, left), Frame(state, position, left, effort))

    async def _finish(self, frame: Frame[S, A], actions: list[A]) -> Outcome[A]:
        for number, action in enumerate(actions):
            if (await self._step(frame, number, action))[2] is GOAL:
                return self._record(frame, True, [(action, GOAL)])
        return NO_LAST_ACTION

    async def _step(
        self, frame: Frame[S, A], number: int, action: A
    ) -> tuple[S, Hashable, Outcome[A] | None]:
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

    def _known(self, position: Hashable, left: int) -> Outcome[A] | None:
        if (outcome := self._refutations.get(position)) and outcome.depth >= left:
            return outcome
        if (outcome := self._wins.get(position)) and outcome.depth <= left:
            return outcome
        return None

    def _record(self, frame: Frame[S, A], won: bool, branches: list[Any]) -> Outcome[A]:
        self._frames.pop((frame.position, frame.left), None)
        frame.below = {}
        depths = [below.depth for _, below in branches]
        depth = 1 + (max(depths) if won else min(depths, default=math.inf))
        if len(branches) == 1 and branches[0][1] is NO_LAST_ACTION:
            # Most of any refutation is such steps, so equal ones are one object.
            try:
                return self._last_replies.setdefault(branches[0][0], Outcome(won, depth, branches))
            except TypeError:
                pass
        outcome = Outcome(won, depth, branches)
        if not self.rules.key:
            return outcome
        table = self._wins if won else self._refutations
        if len(table) > MAX_DECIDED:
            _keep_deepest(table)
        earlier = table.setdefault(frame.position, outcome)
        if won and depth < earlier.depth:
            table[frame.position] = outcome
        elif not won and depth > earlier.depth:
            # In place, so that whatever led here gains too, and a cycle closes on itself.
            earlier.depth, earlier.branches = depth, branches
        return outcome if won else earlier

    def _forget_frames(self) -> None:
        """Drop the half nearest the leaves. Their parents remember what they cost."""
        cut = sorted(left for _, left in self._frames)[len(self._frames) // 2]
        for frame in self._frames.values():
            if frame.left <= cut + 1:
                frame.below = {}
        self._frames = {name: frame for name, frame in self._frames.items() if frame.left > cut}


def _keep_deepest(table: dict[Hashable, Outcome[A]]) -> None:
    for position in sorted(table, key=lambda position: table[position].depth)[: len(table) // 2]:
        del table[position]


def holds_forever(refutation: Outcome[A]) -> bool:
    """Whether each line of a refutation ends in a dead end or a cycle, rather than at the bound."""
    return all(each.branches or each.depth == math.inf for each in _reachable(refutation))


def _reachable(outcome: Any) -> Iterator[Outcome[Any]]:
    seen, waiting = {outcome}, [outcome]
    while waiting:
        yield (outcome := waiting.pop())
        fresh = {below for _, below in outcome.branches} - seen
        seen |= fresh
        waiting += fresh
