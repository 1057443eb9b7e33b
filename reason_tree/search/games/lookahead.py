"""The value of a state to whoever moves there, by principal-variation search.

Every value here is an estimate. Only the prover's findings reach the gate.
This is the hot path, so the few lines that take an action are written out in both of its loops.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import filterfalse
from math import inf, log, nextafter
from typing import Any

from reason_tree.contract import Check, Status, Stop
from reason_tree.search.games.tables import History, keep_deepest
from reason_tree.search.search import Search

MAX_PLIES = 120
MAX_ENTRIES = 500_000

WIN = float(2**50)
"""Less one for each action on the way. Scores are clamped to `DECISIVE`, so none can reach it."""
DECISIVE = WIN / 2

REVERSE_FUTILITY_DEPTH, FUTILITY_DEPTH = 4, 2
"""How near the leaves a side that is far ahead, or far behind, is assumed to stay there."""
_QUIET_LIMITS = (0, 5, 8, 13)
"""Late move pruning, by depth: how many quiet actions are tried, before only those that force."""
_REDUCED_DEPTHS = [
    [max(depth - 1 - int(0.5 + log(depth or 1) * log(tried + 1) / 3), 1) for tried in range(64)]
    for depth in range(MAX_PLIES + 1)
]
"""Late move reductions: a quiet action's depth, by the depth here and how many came before it."""
_EXPAND = Stop.EXPAND  # Looking a member up on an enum is slow.

Variation = tuple[Any, Any, Check, Stop, "Variation"] | None
"""An action, the state that it leads to with its check and stop, and the rest of the line."""


def static_value(check: Check, stop: Stop, ply: int) -> float:
    """A state's value to us, without looking ahead. A score of NaN counts as 0."""
    if stop is Stop.SUBMIT:
        return WIN - ply
    if stop is Stop.END and check.status is Status.FAIL:
        return ply - WIN
    if -DECISIVE < (score := check.score) < DECISIVE:
        return score
    return DECISIVE if score > 0 else -DECISIVE if score < 0 else 0


@dataclass(slots=True)
class _Visit:
    """A state whose actions are being searched. Values are to whoever moves there."""

    state: Any
    ours: bool
    depth: int
    child_depth: int
    alpha: float
    beta: float
    ply: int
    guesses_before: int
    tried: list[Any]
    choice: tuple[Any, ...]
    """The best action, if one is known. It is in a tuple because `None` may be an action."""
    best: float = -inf


class Lookahead:
    """Its tables last from one iteration to the next."""

    def __init__(self, search: Search[Any, Any]) -> None:
        self.variations: list[Variation] = [None] * (MAX_PLIES + 2)
        """By ply: the best line from the state that was last visited there."""
        self.guesses = 0
        """Grows whenever a value rests on a score, rather than on the game's end."""
        rules = self._rules = search.rules
        self._meter, self._last_ply = search.meter, min(search.max_depth, MAX_PLIES)
        self._skip, self._forcing = (rules.skip, rules.forcing) if rules.margin else (None, None)
        self._futility_margins = [0.0] + [
            rules.margin * depth if rules.margin and depth <= REVERSE_FUTILITY_DEPTH else inf
            for depth in range(1, MAX_PLIES + 1)
        ]
        self._transpositions: dict[Hashable, tuple[float, float, float, tuple[Any, ...]]] = {}
        """The depth searched, a lower and an upper bound, and the best action."""
        self._histories: tuple[History[Any], ...] = History(), History()
        self._killers: list[Any] = [None] * (MAX_PLIES + 2)
        self._on_path = {rules.key(search.root.state)} if rules.key else set()

    async def visit(
        self, state: Any, score: float, ours: bool, depth: int, alpha: float, beta: float, ply: int
    ) -> float:
        """A value outside the window is only a bound. `score` is the mover's static value."""
        is_pressed, tactics_of, key = self._rules.pressed, self._rules.tactics, self._rules.key
        self.variations[ply] = None
        # Check extension: a threat that no tactic removes is searched one ply deeper.
        tactics = tactics_of(state) if (pressed := is_pressed(state)) else None
        child_depth = depth if pressed and not tactics else depth - 1
        if child_depth < 0 or ply >= self._last_ply:
            self.guesses += 1
            return await self._quiesce(state, score, ours, alpha, beta, ply, True)
        # Mate distance pruning: nothing here can beat a quicker win that is already known.
        if alpha >= (quickest := WIN - ply - 1):
            return quickest
        if beta <= -quickest:
            return -quickest

        # The best line and the reply to each rival are shown, so only other states are pruned.
        prunable = ply > 1 and beta <= nextafter(alpha, inf)
        position, choice = key(state) if key else None, ()
        if key and position in self._on_path:  # A repetition counts as a draw.
            self.guesses += 1
            return 0
        if entry := self._transpositions.get(position):
            searched, lower, upper, choice = entry
            if prunable and searched >= depth:
                lower, upper = _rebased(lower, -ply), _rebased(upper, -ply)
                if lower >= beta or upper <= alpha:
                    self.guesses += searched != inf
                    return lower if lower >= beta else upper

        prunable = prunable and not pressed
        ahead = prunable and depth > 1 and -DECISIVE < beta <= score
        if ahead and self._skip and (idle := self._skip(state)) is not None:
            # Null move: if doing nothing is good enough, assume that some action is too.
            await self._meter.count()
            reduced = max(depth - 3 - depth // 4, 0)
            value = -await self.visit(idle, -score, not ours, reduced, -beta, -alpha, ply + 1)
            if value >= beta:
                self.guesses += 1
                return min(value, DECISIVE)

        node = _Visit(state, ours, depth, child_depth, alpha, beta, ply, self.guesses, [], choice)
        self._on_path.add(position)
        if not (choice and await self._try(node, choice)):
            tactics = tactics_of(state) if tactics is None else tactics
            if not (tactics and await self._try(node, tactics)):
                await self._try_quiet(node, score, pressed, prunable)
        self._on_path.discard(position)
        if node.best == -inf:
            node.best = 0  # A state with no actions is no win.
        if key:
            self._store(position, node, alpha)
        return node.best

    async def _try_quiet(self, node: _Visit, score: float, pressed: bool, prunable: bool) -> None:
        """The killer first, then by history. Near the leaves, most are pruned."""
        rules, state, depth = self._rules, node.state, node.depth
        forcing = self._forcing if prunable and depth < len(_QUIET_LIMITS) else None
        at_most = score + self._futility_margins[depth]
        if forcing and depth <= FUTILITY_DEPTH and at_most <= node.alpha < DECISIVE:
            # Futility pruning: this far behind, only a forcing action could catch up.
            self.guesses += 1
            node.best = max(node.best, at_most)
            await self._try(node, forcing(state), quiet=True)
            return
        offered = await rules.list_actions(state) if rules.async_actions else rules.actions(state)
        actions = self._histories[node.ours].ranked(offered, first=self._killers[node.ply])
        depths = _REDUCED_DEPTHS[depth] if rules.margin and depth > 2 and not pressed else None
        if not forcing:
            await self._try(node, actions, depths, quiet=True)
            return
        actions = list(filterfalse(node.tried.__contains__, actions)) if node.tried else actions
        early, late = actions[: _QUIET_LIMITS[depth]], actions[_QUIET_LIMITS[depth] :]
        if not await self._try(node, early, depths, quiet=True) and late:
            # Late move pruning, unless every action so far loses by force.
            self.guesses += 1
            rest = forcing(state) if node.best >= -DECISIVE else late
            await self._try(node, rest, depths, quiet=True)

    async def _try(
        self, node: _Visit, actions: Any, depths: list[int] | None = None, quiet: bool = False
    ) -> bool:
        """Search those of the actions that are not yet tried. Did one cause a beta cutoff?

        `depths` is a row of `_REDUCED_DEPTHS`, where late moves are to be reduced.
        """
        rules, meter, state, tried = self._rules, self._meter, node.state, node.tried
        transition, check_of, stop_of = rules.transition, rules.check, rules.stop
        our_turn, pressed, visit, earlier = rules.our_turn, rules.pressed, self.visit, tried[:]
        ours, alpha, beta = node.ours, node.alpha, node.beta
        ply, full = node.ply + 1, node.child_depth
        for action in actions:
            if action in earlier:
                continue
            if meter.nodes >= meter.due:
                await meter.pause()
            meter.nodes += 1
            child = await transition(state, action) if rules.slow else transition(state, action)
            check = await check_of(child) if rules.slow else check_of(child)
            stop, value, guesses_here = stop_of(child, check), check.score, self.guesses
            if stop is not _EXPAND or not -DECISIVE < value < DECISIVE:
                value = static_value(check, stop, ply)
            value = value if ours else -value
            self.variations[ply] = None

            if stop is _EXPAND:
                same = our_turn(child) == ours
                calm = not same and not pressed(child)
                depth = depths[len(tried) if len(tried) < 64 else -1] if calm and depths else full
                if calm and value + self._futility_margins[depth] <= alpha < DECISIVE:
                    self.guesses += 1  # Reverse futility pruning: they are too far ahead.
                    value += self._futility_margins[depth]
                elif calm and not depth:
                    self.guesses += 1
                    value = -await self._quiesce(child, -value, not ours, -beta, -alpha, ply, True)
                else:
                    # After the first action, a null window only asks whether one beats alpha.
                    # If it does, search again: at full depth, and then with the full window.
                    score, high = value, nextafter(alpha, inf) if tried else beta
                    while True:
                        if same:
                            value = await visit(child, score, ours, depth, alpha, high, ply)
                        else:
                            value = -await visit(child, -score, not ours, depth, -high, -alpha, ply)
                        if value <= alpha or (depth == full and not high <= value < beta):
                            break
                        depth, high = full, beta if depth == full else high

            if value > node.best:
                node.best = value
                if value > alpha:
                    alpha = node.alpha = value
                    node.choice = (action,)
                    self.variations[node.ply] = action, child, check, stop, self.variations[ply]
                    if value >= beta:
                        # The bound rests on this action alone, so drop its siblings' guesses.
                        self.guesses += node.guesses_before - guesses_here
                        if quiet:
                            self._killers[node.ply] = action
                            failed = tried[len(earlier) :]
                            self._histories[ours].reward(action, node.depth**2, failed)
                        return True
            tried.append(action)
        return False

    async def _quiesce(
        self, state: Any, score: float, ours: bool, alpha: float, beta: float, ply: int, first: bool
    ) -> float:
        """Stand pat on the score, or play out the tactics; on the `first` ply, also what forces."""
        rules, meter = self._rules, self._meter
        our_turn, is_pressed, tactics = rules.our_turn, rules.pressed, rules.tactics
        if (not (pressed := is_pressed(state)) and score >= beta) or ply >= self._last_ply:
            return score
        value: float
        best = -DECISIVE if pressed else score
        actions, evading = tactics(state), False
        if pressed and not actions:
            actions, evading = self._histories[ours].ranked(await rules.list_actions(state)), True
            best = -inf if actions else 0
        transition, check_of, stop_of, ply = rules.transition, rules.check, rules.stop, ply + 1
        while True:
            for action in actions:
                if best > alpha:
                    alpha = best
                if meter.nodes >= meter.due:
                    await meter.pause()
                meter.nodes += 1
                child = await transition(state, action) if rules.slow else transition(state, action)
                check = await check_of(child) if rules.slow else check_of(child)
                stop, value = stop_of(child, check), check.score
                if stop is not _EXPAND or not -DECISIVE < value < DECISIVE:
                    value = static_value(check, stop, ply)
                value = value if ours else -value
                if stop is not _EXPAND:
                    pass
                elif our_turn(child) == ours:
                    value = await self._quiesce(child, value, ours, alpha, beta, ply, False)
                elif value > alpha or is_pressed(child):
                    value = -await self._quiesce(child, -value, not ours, -beta, -alpha, ply, False)
                if value > best:
                    best = value
                    if value >= beta or (evading and value > -DECISIVE):
                        return best
            if pressed or not first or not self._forcing:
                return best
            actions, first = [each for each in self._forcing(state) if each not in actions], False

    def _store(self, position: Hashable, node: _Visit, alpha: float) -> None:
        """A value that rests on no guess holds at any depth."""
        if len(self._transpositions) > MAX_ENTRIES:
            keep_deepest(self._transpositions, lambda entry: entry[0])
        value = node.best if -DECISIVE <= node.best <= DECISIVE else _rebased(node.best, node.ply)
        self._transpositions[position] = (
            inf if self.guesses == node.guesses_before else node.depth,
            value if node.best > alpha else -inf,
            value if node.best < node.beta else inf,
            node.choice,
        )


def _rebased(value: float, plies: int) -> float:
    """The table counts the way to a win from its own state, and the search from the root."""
    return value + plies if value > DECISIVE else value - plies if value < -DECISIVE else value
