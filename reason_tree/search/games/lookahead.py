"""The value of a state to whoever moves there: principal-variation search with a table.

Everything here is a guess, however sure it looks. Only the prover's findings reach the gate.
"""

from collections.abc import Awaitable, Callable, Hashable, Sequence
from math import inf, log, nextafter
from typing import Any, NamedTuple

from reason_tree.contract import Check, Status, Stop
from reason_tree.search.games.history import History
from reason_tree.search.search import Search

MAX_PLIES = 120
MAX_ENTRIES = 500_000

WIN = float(2**50)
"""Less one for each action on the way. Scores are cut to `DECISIVE`, so none can pass for it."""
DECISIVE = WIN / 2

ASSURED_DEPTH, HOPELESS_DEPTH = 4, 2
"""How near the leaves a side that is far ahead, or far behind, is taken to stay there."""
_EARLY = (0, 5, 8, 13)
"""By depth: how many quiet actions are tried, before only those that force."""

_REDUCTIONS = [
    [max(depth - 1 - int(0.5 + log(depth or 1) * log(tried + 1) / 3), 1) for tried in range(64)]
    for depth in range(MAX_PLIES + 1)
]
"""The depth left for a quiet action, by the depth here and how many were tried before it."""
_STAGES = _REMEMBERED, _SHARP, _QUIET, _LATE = "remembered", "sharp", "quiet", "late"

Line = tuple[Any, Any, Check, Stop, "Line"] | None
"""An action, the state that it leads to with its check and stop, and the rest of the line."""


class Lookahead(NamedTuple):
    visit: Callable[[Any, float, bool, int, float, float, int], Awaitable[float]]
    """(state, its score for the mover, whether that is us, depth, alpha, beta, ply) to value."""
    lines: list[Line]
    """By ply: the best line from the state that was last visited there."""
    guesses: Callable[[], int]
    """Grows whenever a value rests on a score, rather than on the game's end."""


def worth(check: Check, stop: Stop, ply: int) -> float:
    """A state's value to us, without looking ahead."""
    if stop is Stop.SUBMIT:
        return WIN - ply
    if stop is Stop.END and check.status is Status.FAIL:
        return ply - WIN
    return check.score if -DECISIVE < check.score < DECISIVE else _cut(check.score)


def _cut(score: float) -> float:
    return DECISIVE if score > 0 else -DECISIVE if score < 0 else 0


def lookahead(search: Search[Any, Any]) -> Lookahead:
    """Closures over local names: each attribute or call here costs a share of the speed."""
    rules, meter = search.rules, search.meter
    transition, check_of, stop_of, slow = rules.transition, rules.check, rules.stop, rules.slow
    our_turn, key, pressed_at, tactics = rules.our_turn, rules.key, rules.pressed, rules.tactics
    margin, last_ply, expand = rules.margin, min(search.max_depth, MAX_PLIES), Stop.EXPAND
    skip, forcing = (rules.skip, rules.forcing) if margin else (None, None)
    slacks = [0.0] + [
        margin * depth if margin and depth <= ASSURED_DEPTH else inf
        for depth in range(1, MAX_PLIES + 1)
    ]
    """By depth: how far a side may lead before it is taken to keep the lead."""

    table: dict[Hashable, tuple[float, float, float, tuple[Any, ...]]] = {}
    """Depth searched, least and most value, and the best action if there was one."""
    histories: tuple[History[Any], ...] = History(), History()
    killers: list[Any] = [None] * (MAX_PLIES + 2)
    lines: list[Line] = [None] * (MAX_PLIES + 2)
    on_path: set[Hashable] = {key(search.root.state)} if key else set()
    guesses = 0

    async def settle(
        state: Any, score: float, ours: bool, alpha: float, beta: float, ply: int, first: bool
    ) -> float:
        """Play out the tactics, and at first the forcing actions, or else stand on the score."""
        pressed = pressed_at(state)
        if ply >= last_ply or (score >= beta and not pressed):
            return score
        value: float
        best = -DECISIVE if pressed else score
        actions, fleeing = tactics(state), False
        if pressed and not actions:
            actions, fleeing = histories[ours].ranked(await rules.list_actions(state)), True
            best = -inf if actions else 0
        while True:
            for action in actions:
                if best > alpha:
                    alpha = best
                if meter.nodes >= meter.due:
                    await meter.pause()
                meter.nodes += 1
                child = await transition(state, action) if slow else transition(state, action)
                check = await check_of(child) if slow else check_of(child)
                stop, value = stop_of(child, check), check.score
                if stop is not expand or not -DECISIVE < value < DECISIVE:
                    value = worth(check, stop, ply + 1)
                if not ours:
                    value = -value
                if stop is not expand:
                    pass
                elif our_turn(child) == ours:
                    value = await settle(child, value, ours, alpha, beta, ply + 1, False)
                elif value > alpha or pressed_at(child):
                    value = -await settle(child, -value, not ours, -beta, -alpha, ply + 1, False)
                if value > best:
                    best = value
                    if value >= beta or (fleeing and value > -DECISIVE):
                        return best
            if pressed or not first or not forcing:
                return best
            actions, first = [each for each in forcing(state) if each not in actions], False

    async def visit(
        state: Any, score: float, ours: bool, depth: int, alpha: float, beta: float, ply: int
    ) -> float:
        nonlocal guesses
        lines[ply] = None
        # A threat that cannot simply be removed earns one more ply.
        sharp = tactics(state) if (pressed := pressed_at(state)) else None
        reach = depth if pressed and not sharp else depth - 1
        if reach < 0 or ply >= last_ply:
            guesses += 1
            return await settle(state, score, ours, alpha, beta, ply, True)
        if alpha >= WIN - ply - 1:
            return WIN - ply - 1
        if beta <= ply + 1 - WIN:
            return ply + 1 - WIN

        # The best line is shown, and so is the reply to each rival: neither may be cut short.
        scouting = ply > 1 and beta <= nextafter(alpha, inf)
        position = None
        chosen: tuple[Any, ...] = ()
        if key:
            if (position := key(state)) in on_path:
                guesses += 1
                return 0
            if entry := table.get(position):
                searched, least, most, chosen = entry
                if scouting and searched >= depth:
                    least, most = _aged(least, -ply), _aged(most, -ply)
                    if least >= beta or most <= alpha:
                        guesses += searched != inf
                        return least if least >= beta else most
        comfortable = scouting and depth > 1 and not pressed and -DECISIVE < beta <= score
        if comfortable and skip and (idle := skip(state)) is not None:
            # If doing nothing is good enough, then surely some action is.
            await meter.count()
            far = max(depth - 3 - depth // 4, 0)
            value = -await visit(idle, -score, not ours, far, -beta, -alpha, ply + 1)
            if value >= beta:
                guesses += 1
                return min(value, DECISIVE)

        on_path.add(position)
        best, floor, guesses_before, below = -inf, alpha, guesses, ply + 1
        selective = forcing and scouting and depth < len(_EARLY) and not pressed
        near_the_end = selective and depth <= HOPELESS_DEPTH
        tried: list[Any] = []
        late: Sequence[Any] = ()
        for stage in _STAGES:
            actions: Any
            if stage is _REMEMBERED:
                actions, reductions = chosen, None
            elif stage is _SHARP:
                actions = tactics(state) if sharp is None else sharp
            elif stage is _LATE:
                if not late:
                    break
                guesses += 1
                actions = forcing(state) if forcing and best >= -DECISIVE else late
            elif forcing and near_the_end and score + slacks[depth] <= alpha < DECISIVE:
                # So far behind that no other quiet action can catch up in time.
                guesses += 1
                actions, best = forcing(state), max(best, score + slacks[depth])
            else:
                slowly = rules.async_actions
                actions = await rules.list_actions(state) if slowly else rules.actions(state)
                actions = histories[ours].ranked(actions, first=killers[ply])
                reductions = _REDUCTIONS[depth] if margin and depth > 2 and not pressed else None
                if selective:
                    actions = [each for each in actions if each not in tried] if tried else actions
                    actions, late = actions[: _EARLY[depth]], actions[_EARLY[depth] :]
            earlier = tried[:]

            for action in actions:
                if action in earlier:
                    continue
                if meter.nodes >= meter.due:
                    await meter.pause()
                meter.nodes += 1
                child = await transition(state, action) if slow else transition(state, action)
                check = await check_of(child) if slow else check_of(child)
                stop, value, guesses_here = stop_of(child, check), check.score, guesses
                if stop is not expand or not -DECISIVE < value < DECISIVE:
                    value = worth(check, stop, below)
                if not ours:
                    value = -value
                lines[below] = None

                if stop is expand:
                    # After the first action, only ask whether one is better: with a narrow
                    # window, and less depth for a late, quiet one. Look again if it is.
                    again = our_turn(child) == ours
                    calm = not again and not pressed_at(child)
                    far = reductions[min(len(tried), 63)] if reductions and calm else reach
                    if calm and value + slacks[far] <= alpha < DECISIVE:
                        guesses += 1
                        value += slacks[far]
                    elif calm and not far:
                        guesses += 1
                        value = -await settle(child, -value, not ours, -beta, -alpha, below, True)
                    else:
                        gain, top = value, nextafter(alpha, inf) if tried else beta
                        while True:
                            value = (
                                await visit(child, gain, ours, far, alpha, top, below)
                                if again
                                else -await visit(child, -gain, not ours, far, -top, -alpha, below)
                            )
                            if value <= alpha or (far == reach and not top <= value < beta):
                                break
                            far, top = reach, beta if far == reach else top

                if value > best:
                    best = value
                    if value > alpha:
                        alpha, chosen = value, (action,)
                        lines[ply] = action, child, check, stop, lines[below]
                        if value >= beta:
                            guesses = guesses_before + guesses - guesses_here
                            if stage is _QUIET or stage is _LATE:
                                killers[ply] = action
                                histories[ours].reward(action, depth**2, tried[len(earlier) :])
                            break
                tried.append(action)
            if alpha >= beta:
                break

        on_path.discard(position)
        if best == -inf:
            best = 0  # No action is no win.
        if key:
            if len(table) > MAX_ENTRIES:
                _keep_deepest(table)
            value = best if -DECISIVE <= best <= DECISIVE else _aged(best, ply)
            table[position] = (
                inf if guesses == guesses_before else depth,
                value if best > floor else -inf,
                value if best < beta else inf,
                chosen,
            )
        return best

    return Lookahead(visit, lines, lambda: guesses)


def _aged(value: float, plies: int) -> float:
    """The table counts the way to a win from its own state, and the search from the root."""
    return value + plies if value > DECISIVE else value - plies if value < -DECISIVE else value


def _keep_deepest(table: dict[Hashable, Any]) -> None:
    for position in sorted(table, key=lambda position: table[position][0])[: len(table) // 2]:
        del table[position]
