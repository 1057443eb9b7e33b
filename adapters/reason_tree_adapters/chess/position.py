"""A position, as the search holds it."""

from dataclasses import dataclass

from reason_tree.contract import Check
from reason_tree_adapters.chess.evaluation import Pawns
from reason_tree_adapters.chess.rules import rust_chess


@dataclass(slots=True, init=False, eq=False)
class Position:
    """`Chess` fills in the fields, as that is quicker than `__init__`, and never changes them."""

    board: rust_chess.Board
    check: Check
    ours: bool
    in_check: bool
    white_moves: bool
    men: bytearray
    """By square, coded as in geometry.py."""
    worth: complex
    """Of the men and the pawn structure, to White."""
    phase: int
    pawns: Pawns
    last_move: str | None

    def fen(self, first_move: int = 1) -> str:
        """rust-chess writes the pawn's square where FEN wants the one that it passed."""
        placement, turn, castling, _, clock, move = self.board.get_fen().split()
        passed = self.board.en_passant.get_name() if self.board.en_passant else "-"
        return f"{placement} {turn} {castling} {passed} {clock} {int(move) + first_move - 1}"
