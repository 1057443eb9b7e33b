"""A chess question: a position that the rules allow, and perhaps a mate or a gain to find."""

from typing import Self

import chess
from pydantic import Field, field_validator, model_validator

from reason_tree.contract import Problem

MAX_MATE, MAX_GAIN, MAX_WITHIN = 100, 100, 12

_IMPOSSIBLE = {
    chess.Status.EMPTY_BOARD: "the board is empty",
    chess.Status.TOO_MANY_KINGS: "a side has more than one king",
    chess.Status.PAWNS_ON_BACKRANK: "a pawn stands on the first or last rank",
    chess.Status.INVALID_CASTLING_RIGHTS: (
        "a castling right has no king and rook on their home squares (write - for none)"
    ),
    chess.Status.INVALID_EP_SQUARE: (
        "no pawn can just have passed the en passant square (write - for none)"
    ),
    chess.Status.OPPOSITE_CHECK: "the side that is not to move is in check",
    chess.Status.IMPOSSIBLE_CHECK: "no last move can have given this check",
    chess.Status.TOO_MUCH_MATERIAL: "a side has too many pawns or pieces, even with promotions",
}


def valid_board(fen: str) -> chess.Board:
    """A board that standard chess allows, or a `ValueError` that names what is wrong."""
    if len(fen) > 200:
        raise ValueError(f"{fen[:40]!r}... is too long for a FEN")
    if len(fen.split()) < 6:
        raise ValueError(f"the FEN {fen!r} does not have all six fields")
    try:
        board = chess.Board(fen)
    except ValueError as error:
        raise ValueError(f"not a FEN: {error}") from None
    status = board.status()
    if status & chess.Status.INVALID_CASTLING_RIGHTS and chess.Board(fen, chess960=True).is_valid():
        raise ValueError(
            f"the castling rights in {fen!r} fit only Chess960, which is not supported; "
            "write - for none"
        )
    faults = [fault for flag, fault in _IMPOSSIBLE.items() if status & flag]
    faults += [
        f"{side(colour)} has no king"
        for colour in chess.COLORS
        if not board.pieces(chess.KING, colour)
    ]
    if status:
        raise ValueError(f"impossible position {fen!r}: {'; '.join(faults)}")
    if board.is_seventyfive_moves():
        raise ValueError(f"the game in {fen!r} is already drawn by the seventy-five-move rule")
    return board


def side(colour: chess.Color) -> str:
    return "White" if colour else "Black"


def balance(board: chess.Board, colour: chess.Color) -> int:
    """By how many points this side's material is ahead."""
    ours, theirs = board.occupied_co[colour], board.occupied_co[not colour]
    kinds = board.pawns, board.knights, board.bishops, board.rooks, board.queens
    leads = [(men & ours).bit_count() - (men & theirs).bit_count() for men in kinds]
    return sum(lead * points for lead, points in zip(leads, (1, 3, 3, 5, 9), strict=True))


class ChessProblem(Problem):
    fen: str = Field(description="The position.")
    mate: int | None = Field(
        default=None, ge=1, le=MAX_MATE, description="Ask for mate in at most this many moves."
    )
    repeated: tuple[str, ...] = Field(
        default=(),
        max_length=100,
        description="Positions that the game has seen twice. Reaching one again is a draw.",
    )
    guessed_move: str | None = Field(
        default=None,
        max_length=80,
        exclude_if=lambda move: move is None,
        description="A move that the reader played to reach `fen`, where the file left that open.",
    )
    gain: int | None = Field(
        default=None,
        ge=1,
        le=MAX_GAIN,
        exclude_if=lambda points: points is None,
        description="Ask for a move that mates, or wins at least this many points and keeps them.",
    )
    within: int | None = Field(
        default=None,
        ge=1,
        le=MAX_WITHIN,
        exclude_if=lambda moves: moves is None,
        description="The most moves that the gain may take.",
    )
    only: bool = Field(
        default=False,
        exclude_if=lambda only: not only,
        description="Also ask that no other first move does it.",
    )

    def after(self, line: list[str]) -> Self:
        """The question as it stands after some legal moves. What is left of `gain` may be none."""
        board = chess.Board(self.fen)
        mover, repeated, used, won = board.turn, list(self.repeated), 0, 0
        start = balance(board, mover)
        for move in line:
            board.push_uci(move)
            before, won = won, balance(board, mover) - start
            is_free = self.gain and board.is_check() and won > before and won >= self.gain
            used += board.turn != mover and not is_free
            repeated += [board.epd()] if board.is_repetition(2) else []
        changes = {
            "fen": board.fen(),
            "repeated": tuple(repeated),
            "mate": self.mate and self.mate - used,
            "within": self.within and self.within - used,
            "gain": self.gain and self.gain - won,
            "only": self.only and not line,
        }
        return self.model_copy(update=changes)

    @model_validator(mode="after")
    def _one_question(self) -> Self:
        if self.mate and self.gain:
            raise ValueError("give --mate or --gain, not both; a mate counts as a gain")
        if self.within and not self.gain:
            raise ValueError("--within bounds a gain; add --gain N, or ask for --mate N")
        if self.only and not (self.mate or self.within):
            raise ValueError("--only needs a bound; add --mate N, or --gain N with --within M")
        return self

    @field_validator("fen")
    @classmethod
    def _possible(cls, fen: str) -> str:
        return valid_board(fen).fen()

    @field_validator("repeated")
    @classmethod
    def _each_once(cls, repeated: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(valid_board(f"{epd} 0 1").epd() for epd in repeated))
