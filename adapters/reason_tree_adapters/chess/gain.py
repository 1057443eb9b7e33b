"""Chess with another goal: to mate, or to win material and keep it.

The attacker marks the move with which it claims the gain. The defender then has one free move, and
after that both sides may only capture, promote or answer a check.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal

import chess

from reason_tree.contract import Check, GameExtras, GeneralExtras, Status, Stop
from reason_tree_adapters.chess import threats
from reason_tree_adapters.chess.adapter import Chess
from reason_tree_adapters.chess.geometry import MOVES, PAWN
from reason_tree_adapters.chess.position import Position
from reason_tree_verifiers.chess.problem import ChessProblem

CLAIM = "!"
"""Ends an action that claims the gain."""
POINTS = (0, 1, 3, 3, 5, 9, 0, 0) * 2
"""By man."""
CLAIM_EFFORT = 5
"""The most that a claim costs the prover, and the least that any other move does."""
CRAMPED = 16
"""With fewer moves than this, the attacker might be stalemated by one quiet move."""

_OPEN = Check()
_KEPT = Check(Status.PASS, note="the gain is kept")
_NOT_KEPT = Check(Status.FAIL, note="no gain")


@dataclass(slots=True, eq=False)
class GainState:
    position: Position
    surplus: int
    """The points won so far, less those that are wanted."""
    left: int
    """The attacker's moves, until it claims."""
    stage: Literal["attack", "free move", "captures"]
    is_start: bool = False


def _takes(position: Position, uci: str) -> int:
    """The points that a move wins at once."""
    _, source, target, promotion = MOVES[uci]
    if taken := position.men[target]:
        return POINTS[taken] + (promotion and POINTS[promotion] - 1)
    if promotion:
        return POINTS[promotion] - 1
    return int(position.men[source] & 7 == PAWN and (target - source) & 7 != 0)  # En passant.


def _captures(position: Position) -> list[str]:
    """With the promotions, and the largest first."""
    takes = [(-_takes(position, move), move) for move in threats.possible_captures(position)]
    return [move for points, move in sorted(takes) if points]


class MaterialGain(GeneralExtras[GainState, str], GameExtras[GainState, str]):
    """The side to move plays `first`, and has `moves` in all to win `points`."""

    exhaustive = True

    def __init__(self, problem: ChessProblem, first: str, points: int, moves: int) -> None:
        self._chess = Chess(problem, chess.Board(problem.fen).turn, None)
        self._chess.scores = False
        self._first, self._points, self._moves = first, points, moves
        self._may_repeat = bool(problem.repeated)

    def state(self, problem: ChessProblem) -> GainState:
        return GainState(self._chess.state(problem), -self._points, self._moves, "attack", True)

    def actions(self, state: GainState) -> list[str]:
        position = state.position
        if state.stage == "captures" and not position.in_check:
            return _captures(position)
        if state.stage == "free move" and not self._may_be_drawn(position):
            # Every quiet move leaves the gain standing, so one of them can stand for the rest.
            loud = _captures(position) + threats.checks(position)
            return list(dict.fromkeys(loud)) or threats.legal_moves(position)[:1]
        moves = [self._first] if state.is_start else threats.legal_moves(position)
        if state.stage != "attack" or not position.ours:
            return moves
        claims = [move + CLAIM for move in moves if state.surplus + _takes(position, move) >= 0]
        if state.left == 1:  # Only a check can mate, or earn another move.
            checks = threats.checks(position)
            moves = [move for move in moves if move in checks]
        return claims + moves

    def _may_be_drawn(self, position: Position) -> bool:
        """By the defender's next move. The verifier tries every move, so a miss costs a proof."""
        idle = position.board.make_null_move_new()
        if self._may_repeat or position.board.halfmove_clock >= 99 or not idle:
            return True
        idle.reset_move_generator()
        return idle.get_generator_num_remaining() < CRAMPED

    def transition(self, state: GainState, action: str) -> GainState:
        move, ours = action.removesuffix(CLAIM), state.position.ours
        position, taken = self._chess.transition(state.position, move), _takes(state.position, move)
        surplus = state.surplus + (taken if ours else -taken)
        if state.stage != "attack":
            return GainState(position, surplus, 0, "captures")
        if move != action:
            return GainState(position, surplus, 0, "free move")
        uses_a_move = ours and not (taken and position.in_check and surplus >= 0)
        return GainState(position, surplus, state.left - uses_a_move, "attack")

    def check(self, state: GainState) -> Check:
        position = state.position
        if position.check.note:  # The game is over.
            return position.check
        if state.stage == "attack":
            return _OPEN if state.left else _NOT_KEPT
        if state.stage == "free move":
            return _NOT_KEPT if position.in_check else _OPEN
        if position.in_check:
            return _OPEN
        if state.surplus < 0:
            return _OPEN if position.ours else _NOT_KEPT
        if not position.ours and _captures(position):
            return _OPEN
        return _NOT_KEPT if position.board.is_stalemate() else _KEPT

    def stop(self, state: GainState, check: Check) -> Stop:
        if not check.note:
            return Stop.EXPAND
        return Stop.SUBMIT if check.status is Status.PASS else Stop.END

    def our_turn(self, state: GainState) -> bool:
        return state.position.ours

    def key(self, state: GainState) -> Hashable:
        return self._chess.key(state.position), state.left, state.stage, state.is_start

    def tactics(self, state: GainState) -> list[str]:
        """The defender's likeliest replies: sound captures, and then checks."""
        if state.position.ours:
            return []
        captures = threats.tactics(state.position)
        if state.stage == "captures":
            return captures
        return list(dict.fromkeys(captures + threats.checks(state.position)))

    def effort(self, state: GainState) -> float:
        """A claim is settled quickly either way. An attack is harder the more it has to win."""
        if state.stage != "attack":
            return 1 + (CLAIM_EFFORT - 1) / (1 + max(state.surplus, 0))
        return CLAIM_EFFORT + threats.mobility(state.position) + 4 * min(max(-state.surplus, 0), 9)

    def describe(self, state: GainState, action: str) -> str:
        return self._chess.describe(state.position, action.removesuffix(CLAIM))
