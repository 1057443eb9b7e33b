"""A chess question, and the shapes of its answer and certificate."""

from typing import Annotated, Literal

import chess
from pydantic import Field, StrictInt, field_validator

from reason_tree.contract import Problem, Record

MAX_MATE = 100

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


def position(fen: str) -> chess.Board:
    """A board that standard chess allows, or a `ValueError` that names what is wrong."""
    if len(fen) > 200:
        raise ValueError(f"{fen[:40]!r}... is too long for a FEN")
    if len(fen.split()) < 2:
        raise ValueError(f"the FEN {fen!r} does not say whose move it is; add w or b")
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
    if len(fen.split()) == 2 and (rights := chess.Board(f"{fen} AHah").castling_xfen()) != "-":
        raise ValueError(
            f"the FEN {fen!r} does not say who may castle; add {rights}, or - for none"
        )
    if board.is_seventyfive_moves():
        raise ValueError(f"the game in {fen!r} is already drawn by the seventy-five-move rule")
    return board


def side(colour: chess.Color) -> str:
    return "White" if colour else "Black"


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

    @field_validator("fen")
    @classmethod
    def _possible(cls, fen: str) -> str:
        return position(fen).fen()

    @field_validator("repeated")
    @classmethod
    def _without_counters(cls, repeated: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(position(fen).epd() for fen in repeated))


class Answer(Record):
    move: str = Field(max_length=20)
    san: str | None
    line: list[str]
    mate_in: StrictInt | None


Plan = Annotated[list[dict[str, StrictInt]], Field(min_length=1)]
"""Steps, each from moves to the number of a later step. Play starts at step 0.

The side that follows the plan has one move in a step, and the other has every legal move.
Any number of positions may share a step.
"""


class Mates(Record):
    """The answer forces mate."""

    kind: Literal["mate"]
    attack: Plan


class NoMate(Record):
    """No move forces the mate asked for."""

    kind: Literal["no_mate"]
    defence: Plan


class Misses(Record):
    """The answer does not force the mate asked for. The plan starts after it."""

    kind: Literal["misses"]
    defence: Plan


class Allows(Record):
    """The opponent's `attack` mates after the answer, and `defence` holds as long `instead`."""

    kind: Literal["allows"]
    attack: Plan
    instead: str
    defence: Plan


class Plain(Record):
    """The rules alone show it: the answer is illegal, or there is no legal move."""

    kind: Literal["illegal", "game_over"]


Certificate = Annotated[Mates | NoMate | Misses | Allows | Plain, Field(discriminator="kind")]
