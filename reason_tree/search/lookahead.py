"""The value of a state to whoever moves there: principal-variation search with a table.

Everything here is a guess, however sure it looks. Only the prover's findings reach the gate.
"""

from collections.abc import Awaitable, Callable, Hashable
from math import inf, log, nextafter
from typing import Any, NamedTuple

from reason_tree.contract import Check, Status, Stop
from reason_tree.search.history import History
from reason_tree.search.search import Search

MAX_PLIES = 120
MAX_ENTRIES = 500_000

WIN = float(2**50)
"""Less one for each action on the way. Scores are cut to `DECISIVE`, so none can pass for it."""
DECISIVE = WIN / 2

HOPELESS_DEPTH = 2
"""So near the leaves, a side that is far behind tries only its tactics and forcing actions."""
ASSURED_DEPTH = 4
"""So near the leaves, a side that is far ahead is taken to stay there."""

_REDUCTIONS = [
    [int(0.5 + log(depth or 1) * log(tried + 1) / 3) for tried in range(64)]
    for depth in range(MAX_PLIES + 2)
]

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
    """One function over local names: each attribute or call here costs a share of the speed."""
    rules, meter = search.rules, search.meter
    transition, check_of, stop_of, slow = rules.transition, rules.check, rules.stop, rules.slow
    our_turn, key, pressed_at = rules.our_turn, rules.key, rules.pressed
    tactics, forcing, skip, margin = rules.tactics, rules.forcing, rules.skip, rules.margin
    last_ply, expand = min(search.max_depth, MAX_PLIES), Stop.EXPAND

    table: dict[Hashable, tuple[float, float, float, tuple[Any, ...]]] = {}
    """Depth searched, least and most value, and the best action if there was one."""
    histories: tuple[History[Any], ...] = History(), History()
    killers: list[Any] = [None] * (MAX_PLIES + 2)
    lines: list[Line] = [None] * (MAX_PLIES + 2)
    on_path: set[Hashable] = {key(search.root.state)} if key else set()
    guesses = 0

    async def visit(
        state: Any, score: float, ours: bool, depth: int, alpha: float, beta: float, ply: int
    ) -> float:
        nonlocal guesses
        lines[ply] = None
        if ply >= last_ply:
            guesses += 1
            return score
        pressed, best, floor, guesses_before = pressed_at(state), -inf, alpha, guesses
        position, hint, hopeless, reach = None, (), False, depth - 1

        if depth > 0 or (pressed and not depth):
            if alpha >= WIN - ply - 1:
                return WIN - ply - 1
            if beta <= ply + 1 - WIN:
                return ply + 1 - WIN
            # The line is shown, so neither it nor a rival's refutation may be cut short.
            scouting = ply > 1 and beta <= nextafter(alpha, inf)
            if key:
                if (position := key(state)) in on_path:
                    guesses += 1
                    return 0
                if entry := table.get(position):
                    searched, least, most, hint = entry
                    if scouting and searched >= depth:
                        least, most = _aged(least, -ply), _aged(most, -ply)
                        if least >= beta or most <= alpha:
                            guesses += searched != inf
                            return least if least >= beta else most
            if margin and scouting and not pressed and -DECISIVE < alpha < DECISIVE:
                if depth <= ASSURED_DEPTH and score - margin * depth >= beta:
                    guesses += 1
                    return score - margin * depth
                if depth <= HOPELESS_DEPTH and forcing and score + margin * depth <= alpha:
                    guesses += 1
                    hopeless, best = True, score + margin * depth
                elif skip and depth > 1 and score >= beta and (idle := skip(state)) is not None:
                    # If doing nothing is good enough, then surely some action is.
                    await meter.count()
                    reach = max(depth - 4 - depth // 4, 0)
                    value = -await visit(idle, -score, not ours, reach, -beta, -alpha, ply + 1)
                    if value >= beta:
                        guesses += 1
                        return min(value, DECISIVE)
                    reach = depth - 1
            if position is not None:
                on_path.add(position)
        elif not pressed:
            guesses += 1
            if score >= beta:
                return score
            best, alpha = score, max(alpha, score)

        sharp = tactics(state) if pressed or not hint else None
        if pressed and not sharp and depth >= 0:
            reach = depth  # A threat that cannot simply be removed earns one more ply.
        tried: list[Any] = []
        chosen, stage = hint, 0 if hint else 1
        while stage < 3 and alpha < beta:
            actions: Any
            if stage == 0:
                actions = hint
            elif stage == 1:
                actions = tactics(state) if sharp is None else sharp
            elif reach < 0 and (best > -DECISIVE if pressed else depth < 0 or not forcing):
                guesses += 1
                break
            elif forcing and (hopeless or (reach < 0 and not pressed)):
                actions = histories[ours].ranked(forcing(state))
            else:
                if rules.async_actions:
                    actions = histories[ours].ranked(await rules.list_actions(state))
                else:
                    actions = histories[ours].ranked(list(rules.actions(state)))
                if killers[ply] in actions:
                    actions.insert(0, actions.pop(actions.index(killers[ply])))
            earlier = tried[:]

            for action in actions:
                if earlier and action in earlier:
                    continue
                if meter.nodes >= meter.due:
                    await meter.pause()
                meter.nodes += 1
                if slow:
                    child = await transition(state, action)
                    check = await check_of(child)
                else:
                    child = transition(state, action)
                    check = check_of(child)
                stop, value, guesses_here = stop_of(child, check), check.score, guesses
                if stop is not expand or not -DECISIVE < value < DECISIVE:
                    value = worth(check, stop, ply + 1)
                if not ours:
                    value = -value
                lines[ply + 1] = None

                if stop is expand:
                    again = our_turn(child) == ours
                    if reach <= 0 and value <= alpha and not again and not pressed_at(child):
                        guesses += 1  # The other side is content as it stands.
                    else:
                        # After the first action, only ask whether one is better: a narrow
                        # window, and less depth for a late, quiet one. Look again if it is.
                        gain, far, ceiling = value, reach, beta
                        if tried and depth > 0:
                            ceiling = nextafter(alpha, inf)
                            late = stage == 2 and depth > 2 and margin and not pressed
                            if late and not pressed_at(child):
                                far = max(reach - _REDUCTIONS[depth][min(len(tried), 63)], 1)
                        while True:
                            if again:
                                value = await visit(child, gain, ours, far, alpha, ceiling, ply + 1)
                            else:
                                value = -await visit(
                                    child, -gain, not ours, far, -ceiling, -alpha, ply + 1
                                )
                            if value <= alpha or (far == reach and not ceiling <= value < beta):
                                break
                            far, ceiling = reach, beta if far == reach else ceiling

                if value > best:
                    best = value
                    if value > alpha:
                        alpha, chosen = value, (action,)
                        lines[ply] = action, child, check, stop, lines[ply + 1]
                        if value >= beta:
                            guesses = guesses_before + guesses - guesses_here
                            if stage == 2 and depth > 0:
                                killers[ply] = action
                                histories[ours].reward(action, depth**2, tried[len(earlier) :])
                            break
                tried.append(action)
                if reach < 0 and pressed and stage == 2 and best > -DECISIVE:
                    guesses += 1
                    break
            stage += 1

        if best == -inf:
            best = score  # No action is no win.
        if position is not None:
            on_path.discard(position)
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
