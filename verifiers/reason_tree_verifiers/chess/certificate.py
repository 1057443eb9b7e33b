"""The shapes of a chess answer and of its certificate."""

import re
from typing import Annotated, Literal

import chess
from pydantic import Field, StrictInt

from reason_tree.contract import Record

MOVE = re.compile(r"([KQRBNPkqrn])?([a-h])?([1-8])?([-x:])?([a-h][1-8])=?([QRBNKqrbnk])?|O-O(-O)?")
"""SAN, UCI or long algebraic, with no number or marks: how an illegal answer is written."""


class Answer(Record):
    move: str = Field(max_length=20)
    """In UCI or, if it is illegal, as a `WrittenMove`."""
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


class ByRule(Record):
    """The rules alone show it: the answer is illegal, or there is no legal move."""

    kind: Literal["illegal", "game_over"]


class Gains(Record):
    """The answer mates or wins `points`. A line of the plan ends with the move that does so."""

    kind: Literal["gain"]
    points: StrictInt
    attack: Plan


class NoGain(Record):
    """No move forces the gain asked for. Each has a defence, which starts after it."""

    kind: Literal["no_gain"]
    defences: dict[str, Plan]


class OnlyMove(Record):
    """The answer does what was asked, and each other move has a defence."""

    kind: Literal["only"]
    key: Mates | Gains
    defences: dict[str, Plan]


class Cooked(Record):
    """Two attacks do what was asked, with different first moves. The first is the answer's."""

    kind: Literal["cooked"]
    attack: Plan
    cook: Plan


class LineMove(Record):
    """One move of a line, as the answer in the position after `ply` half-moves."""

    ply: StrictInt = Field(ge=0)
    answer: Answer
    proof: Mates | Gains | OnlyMove | Misses | Allows | ByRule


class WholeLine(Record):
    """The mover's moves in the answer's line each do what was asked, or a later one is refuted."""

    kind: Literal["line", "bad_line"]
    moves: list[LineMove] = Field(min_length=1)


Certificate = Annotated[
    Mates | NoMate | Misses | Allows | ByRule | Gains | NoGain | OnlyMove | Cooked | WholeLine,
    Field(discriminator="kind"),
]


class WrittenMove:
    """What a text that matches `MOVE` means on a board."""

    def __init__(self, board: chess.Board, text: str) -> None:
        if not (parts := MOVE.fullmatch(text)):
            raise ValueError(f"{text!r} is not a move; write one in SAN (Nf3) or UCI (g1f3)")
        letter, self.file, self.rank, mark, target, promotion, _ = parts.groups()
        self.board, self.text = board, text
        self.piece: chess.PieceType | None = None
        self.moves: list[chess.Move] = []
        """One for each of the mover's pieces that fits the text, whether or not it can go there."""
        self.wing = {"O-O": "kingside", "O-O-O": "queenside"}.get(text)
        if self.wing:
            return
        pieces = board.occupied_co[board.turn]
        if letter or not (self.file and self.rank):
            self.piece = chess.PIECE_SYMBOLS.index((letter or "p").lower())
            pieces &= board.pieces_mask(self.piece, board.turn)
        if not (letter or self.file or mark in ("x", ":")):  # A bare square is a pawn's push.
            self.file = target[0]
        pieces &= chess.BB_FILES[chess.parse_file(self.file)] if self.file else chess.BB_ALL
        pieces &= chess.BB_RANKS[chess.parse_rank(self.rank)] if self.rank else chess.BB_ALL
        square = chess.parse_square(target)
        promoted = chess.PIECE_SYMBOLS.index(promotion.lower()) if promotion else None
        self.moves = [chess.Move(source, square, promoted) for source in chess.scan_forward(pieces)]
        home = chess.E1 if board.turn else chess.E8
        steps = (-2, 2) if letter else (-4, -2, 2, 3)  # Only UCI castles onto the rook.
        king_at_home = pieces & board.kings & chess.BB_SQUARES[home]
        if king_at_home and square - home in steps and not promoted:
            self.wing = "kingside" if square > home else "queenside"

    def legal(self) -> list[chess.Move]:
        board = self.board
        if self.wing:
            rooks = chess.BB_FILE_H if self.wing == "kingside" else chess.BB_FILE_A
            return list(board.generate_castling_moves(to_mask=rooks))
        return [move for move in self.moves if board.is_legal(move) and not board.is_castling(move)]


def readings(board: chess.Board, text: str) -> list[WrittenMove]:
    """The standard reading first. A lower-case b may also stand for a bishop."""
    bishop = [text.capitalize()] if re.fullmatch(r"b[-x:]?[a-h][1-8]", text) else []
    return [WrittenMove(board, each) for each in [text, *bishop]]
