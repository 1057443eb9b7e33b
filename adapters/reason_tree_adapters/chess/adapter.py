"""Chess through the five functions, on rust-chess."""

from contextlib import AbstractAsyncContextManager, nullcontext
from math import floor
from operator import itemgetter
from typing import Any

import chess

from reason_tree.contract import Check, Run, Status, Stop
from reason_tree_adapters.chess import threats
from reason_tree_adapters.chess.evaluation import (
    ENDING,
    PHASES,
    TEMPO,
    blend,
    in_an_ending,
    pawns_on,
    placements,
)
from reason_tree_adapters.chess.geometry import BLACK, KING, MOVES, PAWN
from reason_tree_adapters.chess.rules import rust_chess
from reason_tree_adapters.chess.state import State, fen_of
from reason_tree_verifiers.chess.moves import NotAMove, read_move
from reason_tree_verifiers.chess.problem import ChessProblem

BLACK_PAWN, WHITE_PAWN = rust_chess.BLACK_PAWN, rust_chess.WHITE_PAWN
_EXPAND, _ONGOING = Stop.EXPAND, rust_chess.BoardStatus.ONGOING
_CASTLING = {"e1g1": (7, 5), "e1c1": (0, 3), "e8g8": (63, 61), "e8c8": (56, 59)}
"""The rook's two squares."""
_FIFTY_MOVES = Check(note="drawn by the fifty-move rule")
_REPETITION = Check(note="drawn by threefold repetition")


class _Scored(dict[int, Check]):
    """From hundredths of a pawn to a check, made once. Having the move is worth a little."""

    def __init__(self, tempo: int) -> None:
        self._tempo = tempo

    def __missing__(self, score: int) -> Check:
        self[score] = check = Check(score=(score + self._tempo) / 100)
        return check


_SCORED = _Scored(-TEMPO), _Scored(TEMPO)


def _ending(board: rust_chess.Board, ours: bool) -> Check | None:
    if board.get_status() == _ONGOING:
        return None
    if board.is_checkmate():
        return Check(Status.FAIL if ours else Status.PASS, note="checkmate")
    return Check(
        note=f"drawn by {'stalemate' if board.is_stalemate() else 'insufficient material'}"
    )


class Chess:
    """The goal is that `attacker` mates, within `mate` more moves if that is given.

    With `after`, the search starts once that move has been played.
    """

    exhaustive = True
    margin = 1.3
    check, our_turn, pressed = itemgetter(1), itemgetter(2), itemgetter(3)
    actions = staticmethod(threats.legal_moves)
    tactics = staticmethod(threats.tactics)
    forcing = staticmethod(threats.checks)

    def __init__(
        self, problem: ChessProblem, attacker: bool, mate: int | None, after: str | None = None
    ) -> None:
        self._start, self._attacker, self._after = chess.Board(problem.fen), attacker, after
        attacks_first = (self._start.turn == attacker) == (after is None)
        self.horizon = None if mate is None else 2 * mate - attacks_first
        self._repeated = {_rust(chess.Board(epd)).zobrist_hash for epd in problem.repeated}
        self._clock_matters = 100 - max(self.horizon or 0, 30)
        self._worths = placements(self._start)
        self._blends = [blend(phase) * (1 if attacker else -1) for phase in range(128)]
        self._described: tuple[State | None, chess.Board] = None, self._start

    def state(self, problem: ChessProblem) -> State:
        start, men = self._start, bytearray(64)
        for square, piece in start.piece_map().items():
            men[square] = piece.piece_type + (0 if piece.color else BLACK)
        board, white, ours = _rust(start), start.turn, start.turn == self._attacker
        pawns = pawns_on(start.pieces_mask(PAWN, True), start.pieces_mask(PAWN, False))
        worth = sum((self._worths[man][square] for square, man in enumerate(men)), pawns.worth)
        phase = sum(PHASES[man] for man in men)
        total = worth if phase > ENDING else in_an_ending(worth, pawns, men, white, phase)
        # Whatever draw could be claimed here, a move is asked for.
        check = _ending(board, ours) or _SCORED[ours][floor((total * self._blends[phase]).real)]
        state = board, check, ours, start.is_check(), white, men, worth, phase, pawns, None
        return self.transition(state, self._after) if self._after else state

    def transition(self, state: State, uci: str) -> State:
        board, _, ours, _, white, men, worth, phase, pawns, _ = state
        move, source, target, promotion = MOVES[uci]
        board = board.make_move_new(move, False)
        men = men.copy()
        man, taken, worths = men[source], men[target], self._worths
        men[source] = 0
        men[target] = man
        worth += worths[man][target] - worths[man][source]
        if taken:
            worth -= worths[taken][target]
            phase -= PHASES[taken]
        if man & 7 == PAWN or taken & 7 == PAWN:
            if promotion:
                men[target] = crowned = man - PAWN + promotion
                worth += worths[crowned][target] - worths[man][target]
                phase += PHASES[crowned]
            elif not taken and (target - source) & 7:
                worth -= worths[men[target ^ 8]][target ^ 8]
                men[target ^ 8] = 0
            worth -= pawns.worth
            squares_of = board.get_piece_bitboard
            pawns = pawns_on(squares_of(WHITE_PAWN).to_uint(), squares_of(BLACK_PAWN).to_uint())
            worth += pawns.worth
        elif man & 7 == KING and uci in _CASTLING:
            corner, beside = _CASTLING[uci]
            men[beside], men[corner] = men[corner], 0
            worth += worths[men[beside]][beside] - worths[men[beside]][corner]

        ours, white, pressed = not ours, not white, board.is_check()
        total = worth if phase > ENDING else in_an_ending(worth, pawns, men, white, phase)
        check = _SCORED[ours][floor((total * self._blends[phase]).real)]
        if board.halfmove_clock >= 100:
            check = _FIFTY_MOVES
        elif self._repeated and board.zobrist_hash in self._repeated:
            check = _REPETITION
        # A stalemate on a crowded board is too rare to look for. It shows by having no actions.
        if pressed or phase <= ENDING or check.note:
            check = _ending(board, ours) or check
        return board, check, ours, pressed, white, men, worth, phase, pawns, uci

    def stop(self, state: State, check: Check) -> Stop:
        if not check.note:
            return _EXPAND
        return Stop.SUBMIT if check.status is Status.PASS else Stop.END

    def key(self, state: State) -> int:
        """Once the fifty-move rule is within reach, the clock is part of the position."""
        board = state[0]
        clock = board.halfmove_clock
        return board.zobrist_hash + clock if clock >= self._clock_matters else board.zobrist_hash

    def skip(self, state: State) -> State | None:
        """Not with only king and pawns, where having to move often loses."""
        board, check, ours, _, white, men, worth, phase, pawns, _ = state
        count = board.get_color_bitboard(board.turn).popcnt()
        if count == 1 + (pawns.white if white else pawns.black).bit_count():
            return None
        idle = board.make_null_move_new()
        return idle and (idle, check, not ours, False, not white, men, worth, phase, pawns, None)

    def effort(self, state: State) -> float:
        """The replies, and more for a king with room to run."""
        board, white, men = state[0], state[4], state[5]
        board.reset_move_generator()
        replies = board.get_generator_num_remaining()
        king = men.index(KING if white else BLACK + KING)
        board.retain_generator_mask(_RINGS[king])
        into_ring: Any = board.generate_moves()
        return replies + 2 * [move.source.get_index() for move in into_ring].count(king)

    def describe(self, state: State, uci: str) -> str:
        if self._described[0] is not state:
            self._described = state, chess.Board(fen_of(state))
        return self._described[1].san(chess.Move.from_uci(uci))

    def snapshot(self, state: State) -> dict[str, str | None]:
        return {"fen": fen_of(state, self._start.fullmove_number), "move": state[9]}

    def prompt(self, state: State) -> str:
        return f"Suggest the best moves, in SAN, in the chess position {fen_of(state)}"

    def parse(self, state: State, text: str) -> str | None:
        try:
            move = read_move(chess.Board(fen_of(state)), text)
        except NotAMove:
            return None
        return move.uci() if isinstance(move, chess.Move) else None


def searching(
    run: Run[ChessProblem], attacker: bool, mate: int | None, after: str | None = None
) -> AbstractAsyncContextManager[Any]:
    """The adapter, with the engine's advice if the user named one."""
    if run.options.engine:
        from reason_tree_adapters.chess.engine import advised

        return advised(run, attacker, mate, after)
    return nullcontext(Chess(run.problem, attacker, mate, after))


_RINGS = [rust_chess.Bitboard.from_uint(ring) for ring in chess.BB_KING_ATTACKS]


def _rust(board: chess.Board) -> rust_chess.Board:
    """Its counters are single bytes, so it counts moves from 1."""
    fen = f"{board.epd()} {min(board.halfmove_clock, 100)} 1"
    return rust_chess.Board(fen, rust_chess.RepetitionDetectionMode.NONE)
