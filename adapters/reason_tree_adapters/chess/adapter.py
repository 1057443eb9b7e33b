"""Chess through the five functions, on rust-chess."""

from functools import cache
from math import floor
from operator import attrgetter

import chess

from reason_tree.contract import Check, GameExtras, GeneralExtras, ProposalExtras, Status, Stop
from reason_tree_adapters.chess import evaluation, threats
from reason_tree_adapters.chess.evaluation import ENDING, PHASES, Pawns, in_an_ending, pawns_on
from reason_tree_adapters.chess.geometry import BLACK, KING, MOVES, PAWN
from reason_tree_adapters.chess.notation import read_move
from reason_tree_adapters.chess.position import Position
from reason_tree_adapters.chess.rules import Board, rust_chess
from reason_tree_verifiers.chess.problem import ChessProblem

BLACK_PAWN, WHITE_PAWN = rust_chess.BLACK_PAWN, rust_chess.WHITE_PAWN
_EXPAND, _ONGOING = Stop.EXPAND, rust_chess.BoardStatus.ONGOING
_CASTLING = {"e1g1": (7, 5), "e1c1": (0, 3), "e8g8": (63, 61), "e8c8": (56, 59)}
"""The rook's two squares."""
_TEMPO = 15  # Centipawns for having the move.
_UNSCORED = Check()
_FIFTY_MOVES = Check(note="drawn by the fifty-move rule")
_REPETITION = Check(note="drawn by threefold repetition")


@cache
def _as_check(centipawns: int) -> Check:
    return Check(score=centipawns / 100)


def _ending(state: Position) -> Check:
    if state.board.is_checkmate():
        return Check(Status.FAIL if state.ours else Status.PASS, note="checkmate")
    cause = "stalemate" if state.board.is_stalemate() else "insufficient material"
    return Check(note=f"drawn by {cause}")


class Chess(GeneralExtras[Position, str], GameExtras[Position, str], ProposalExtras[Position, str]):
    """The goal is that `attacker` mates, within `mate` more moves if that is given.

    With `after`, the search starts once that move has been played.
    """

    exhaustive = True
    margin = 1.3
    scores = True
    """The prover reads no score, so an adapter that only it searches can save the time."""
    check, our_turn, pressed = attrgetter("check"), attrgetter("ours"), attrgetter("in_check")
    actions = staticmethod(threats.legal_moves)
    tactics = staticmethod(threats.tactics)
    forcing = staticmethod(threats.checks)
    effort = staticmethod(threats.mobility)

    def __init__(
        self, problem: ChessProblem, attacker: bool, mate: int | None, after: str | None = None
    ) -> None:
        self._start, self._attacker, self._after = chess.Board(problem.fen), attacker, after
        attacks_first = (self._start.turn == attacker) == (after is None)
        self.horizon = None if mate is None else 2 * mate - attacks_first
        self._repeated = {_rust(chess.Board(epd)).zobrist_hash for epd in problem.repeated}
        self._clock_matters = 100 - max(self.horizon or 0, 30)
        self._worths = evaluation.placements(self._start)
        self._blends = [evaluation.blend(phase) * (1 if attacker else -1) for phase in range(128)]
        self._described: tuple[Position | None, chess.Board] = None, self._start

    def state(self, problem: ChessProblem) -> Position:
        start, men = self._start, bytearray(64)
        for square, piece in start.piece_map().items():
            men[square] = piece.piece_type + (0 if piece.color else BLACK)
        pawns = pawns_on(start.pieces_mask(PAWN, True), start.pieces_mask(PAWN, False))
        worth = sum((self._worths[man][square] for square, man in enumerate(men)), pawns.worth)
        phase = sum(PHASES[man] for man in men)
        state = self._scored(_rust(start), start.turn, men, worth, phase, pawns)
        # Unlike `transition`, claim no draw here: the question asks for a move.
        if state.board.get_status() != _ONGOING:
            state.check = _ending(state)
        return self.transition(state, self._after) if self._after else state

    def transition(self, state: Position, uci: str) -> Position:
        """Update the worth, phase and pawns by what moved, rather than count them again."""
        worth, phase, pawns = state.worth, state.phase, state.pawns
        move, source, target, promotion = MOVES[uci]
        board, men = state.board.make_move_new(move, False), state.men.copy()
        man, taken, worths = men[source], men[target], self._worths
        men[source], men[target] = 0, man
        worth += worths[man][target] - worths[man][source]
        if taken:
            worth -= worths[taken][target]
            phase -= PHASES[taken]
        if man & 7 == PAWN or taken & 7 == PAWN:
            if promotion:
                men[target] = crowned = man - PAWN + promotion
                worth += worths[crowned][target] - worths[man][target]
                phase += PHASES[crowned]
            elif not taken and (target - source) & 7:  # En passant.
                worth -= worths[men[target ^ 8]][target ^ 8]
                men[target ^ 8] = 0
            squares_of = board.get_piece_bitboard
            pawns = pawns_on(squares_of(WHITE_PAWN).to_uint(), squares_of(BLACK_PAWN).to_uint())
            worth += pawns.worth - state.pawns.worth
        elif man & 7 == KING and uci in _CASTLING:
            corner, beside = _CASTLING[uci]
            men[beside], men[corner] = men[corner], 0
            worth += worths[men[beside]][beside] - worths[men[beside]][corner]

        child = self._scored(board, not state.white_moves, men, worth, phase, pawns)
        child.last_move = uci
        if not taken and board.halfmove_clock >= 100:
            child.check = _FIFTY_MOVES
        elif self._repeated and board.zobrist_hash in self._repeated:
            child.check = _REPETITION
        # A stalemate on a crowded board is too rare to look for. It shows by having no actions.
        may_be_over = phase <= ENDING or child.in_check or child.check.note
        if may_be_over and board.get_status() != _ONGOING:
            child.check = _ending(child)
        return child

    def _scored(
        self, board: Board, white: bool, men: bytearray, worth: complex, phase: int, pawns: Pawns
    ) -> Position:
        new = Position()
        new.board, new.white_moves, new.men = board, white, men
        new.worth, new.phase, new.pawns = worth, phase, pawns
        new.ours, new.in_check, new.last_move = white == self._attacker, board.is_check(), None
        if not self.scores:
            new.check = _UNSCORED
            return new
        total = worth if phase > ENDING else in_an_ending(worth, pawns, men, white, phase)
        score = floor((total * self._blends[phase]).real)
        new.check = _as_check(score + _TEMPO if new.ours else score - _TEMPO)
        return new

    def stop(self, state: Position, check: Check) -> Stop:
        if not check.note:
            return _EXPAND
        return Stop.SUBMIT if check.status is Status.PASS else Stop.END

    def key(self, state: Position) -> int:
        """Once the fifty-move rule is within reach, the clock is part of the position."""
        key, clock = state.board.zobrist_hash, state.board.halfmove_clock
        return key + clock if clock >= self._clock_matters else key

    def skip(self, state: Position) -> Position | None:
        """The null move; not with only king and pawns, where zugzwang is common."""
        board, white, pawns = state.board, state.white_moves, state.pawns
        count = board.get_color_bitboard(board.turn).popcnt()
        if count == 1 + (pawns.white if white else pawns.black).bit_count():
            return None
        idle = board.make_null_move_new()
        return idle and self._scored(idle, not white, state.men, state.worth, state.phase, pawns)

    def describe(self, state: Position, uci: str) -> str:
        if self._described[0] is not state:
            self._described = state, chess.Board(state.fen())
        return self._described[1].san(chess.Move.from_uci(uci))

    def snapshot(self, state: Position) -> dict[str, str | None]:
        return {"fen": state.fen(self._start.fullmove_number), "move": state.last_move}

    def prompt(self, state: Position) -> str:
        return f"Suggest the best moves, in SAN, in the chess position {state.fen()}"

    def parse(self, state: Position, text: str) -> str | None:
        try:
            move = read_move(chess.Board(state.fen()), text)
        except ValueError:
            return None
        return move.uci() if move else None


def _rust(board: chess.Board) -> Board:
    """rust-chess keeps each counter in one byte, so the move number restarts at 1."""
    fen = f"{board.epd()} {min(board.halfmove_clock, 100)} 1"
    return Board(fen, rust_chess.RepetitionDetectionMode.NONE)
