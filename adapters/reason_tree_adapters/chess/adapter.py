"""Chess through the five functions, on rust-chess."""

from contextlib import AbstractAsyncContextManager, nullcontext
from operator import itemgetter
from typing import Any

import chess
import rust_chess

from reason_tree.contract import Check, Run, Status, Stop
from reason_tree_adapters.chess import threats
from reason_tree_adapters.chess.evaluation import (
    ENDING,
    PHASES,
    TEMPO,
    blend,
    pawns_on,
    placements,
    races,
)
from reason_tree_adapters.chess.geometry import BLACK, KING, MOVES, PAWN
from reason_tree_adapters.chess.state import State, fen_of
from reason_tree_verifiers.chess.moves import NotAMove, read_move
from reason_tree_verifiers.chess.problem import ChessProblem

_OPEN, _EXPAND, _ONGOING = Status.OPEN, Stop.EXPAND, rust_chess.BoardStatus.ONGOING


class Chess:
    """The goal is that `attacker` mates, within `mate` more moves if that is given.

    With `after`, the search starts once that move has been played.
    """

    exhaustive = True
    margin = 1.0
    key, our_turn, pressed = itemgetter(1), itemgetter(2), itemgetter(3)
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
        # Once the fifty-move rule is within reach, the clock is part of the position.
        self._clock_matters = 100 - max(self.horizon or 0, 30)
        self._worths = placements(self._start)
        self._blends = [blend(phase) * (1 if attacker else -1) for phase in range(128)]
        self._described: tuple[State | None, chess.Board] = None, self._start

    def state(self, problem: ChessProblem) -> State:
        start, men = self._start, bytearray(64)
        for square, piece in start.piece_map().items():
            men[square] = piece.piece_type + (0 if piece.color else BLACK)
        board, clock = _rust(start), start.halfmove_clock
        state: State = (
            board,
            board.zobrist_hash + (clock if clock >= self._clock_matters else 0),
            start.turn == self._attacker,
            start.is_check(),
            start.turn,
            men,
            sum((self._worths[man][square] for square, man in enumerate(men)), 0j),
            sum(PHASES[man] for man in men),
            pawns_on(start.pieces_mask(PAWN, True), start.pieces_mask(PAWN, False)),
            "",
            None,
        )
        return self.transition(state, self._after) if self._after else state

    def transition(self, state: State, uci: str) -> State:
        board, _, ours, _, white, men, worth, phase, pawns, _, _ = state
        move, source, target, promotion = MOVES[uci]
        board, men, worths = board.make_move_new(move, False), men.copy(), self._worths
        man, taken = men[source], men[target]
        men[source], men[target] = 0, man
        worth += worths[man][target] - worths[man][source]
        if taken:
            worth -= worths[taken][target]
            phase -= PHASES[taken]
        if man & 7 == PAWN:
            own, others = (pawns.white, pawns.black) if white else (pawns.black, pawns.white)
            own ^= 1 << source
            if promotion:
                men[target] = crowned = man - PAWN + promotion
                worth += worths[crowned][target] - worths[man][target]
                phase += PHASES[crowned]
            else:
                own ^= 1 << target
            if taken & 7 == PAWN:
                others ^= 1 << target
            elif not taken and (target - source) % 8:
                passed = target ^ 8
                worth -= worths[men[passed]][passed]
                men[passed], others = 0, others ^ 1 << passed
            pawns = pawns_on(own, others) if white else pawns_on(others, own)
        elif taken & 7 == PAWN:
            pawns = pawns_on(pawns.white & ~(1 << target), pawns.black & ~(1 << target))
        elif man & 7 == KING and abs(target - source) == 2:
            corner, beside = source + 3 if target > source else source - 4, (source + target) // 2
            men[beside], men[corner] = men[corner], 0
            worth += worths[men[beside]][beside] - worths[men[beside]][corner]
        key, clock = board.zobrist_hash, board.halfmove_clock
        draw = "threefold repetition" if key in self._repeated else ""
        if clock >= self._clock_matters:
            key += clock
            draw = "the fifty-move rule" if clock >= 100 else draw
        pressed = board.is_check()
        return board, key, not ours, pressed, not white, men, worth, phase, pawns, draw, uci

    def check(self, state: State) -> Check:
        board, _, ours, _, white, men, worth, phase, pawns, draw, _ = state
        if draw or board.get_status() != _ONGOING:
            if board.is_checkmate():
                return Check(Status.FAIL if ours else Status.PASS, 0, "checkmate")
            ending = "stalemate" if board.is_stalemate() else draw or "insufficient material"
            return Check(_OPEN, 0, f"drawn by {ending}")
        worth += pawns.worth + TEMPO if white else pawns.worth - TEMPO
        if phase <= ENDING and pawns.passed:
            worth += races(pawns, men, white, phase)
        return Check(_OPEN, (worth * self._blends[phase]).real // 1 / 100)

    def stop(self, state: State, check: Check) -> Stop:
        if not check.note:
            return _EXPAND
        return Stop.SUBMIT if check.status is Status.PASS else Stop.END

    def skip(self, state: State) -> State | None:
        """Not with only king and pawns, where having to move often loses."""
        board, _, ours, _, white, _, _, _, pawns, _, _ = state
        men = board.get_color_bitboard(board.turn).popcnt()
        if men == 1 + (pawns.white if white else pawns.black).bit_count():
            return None
        idle = board.make_null_move_new()
        return idle and (idle, idle.zobrist_hash, not ours, False, not white, *state[5:])

    def effort(self, state: State) -> float:
        """The replies, and more for a king with room to run."""
        board, white, men = state[0], state[4], state[5]
        board.reset_move_generator()
        replies = board.get_generator_num_remaining()
        king = men.index(KING if white else BLACK + KING)
        board.retain_generator_mask(_RINGS[king])
        into_ring: Any = board.generate_moves()
        return replies + 2.0 * [move.source.get_index() for move in into_ring].count(king)

    def describe(self, state: State, uci: str) -> str:
        if self._described[0] is not state:
            self._described = state, chess.Board(fen_of(state))
        return self._described[1].san(chess.Move.from_uci(uci))

    def snapshot(self, state: State) -> dict[str, str | None]:
        return {"fen": fen_of(state, self._start.fullmove_number), "move": state[10]}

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
    if run.options and run.options.engine:
        from reason_tree_adapters.chess.engine import advised

        return advised(run, attacker, mate, after)
    return nullcontext(Chess(run.problem, attacker, mate, after))


_RINGS = [rust_chess.Bitboard.from_uint(ring) for ring in chess.BB_KING_ATTACKS]


def _rust(board: chess.Board) -> rust_chess.Board:
    """Its counters are single bytes, so it counts moves from 1."""
    fen = f"{board.epd()} {min(board.halfmove_clock, 100)} 1"
    return rust_chess.Board(fen, rust_chess.RepetitionDetectionMode.NONE)
