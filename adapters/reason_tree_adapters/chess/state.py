"""A position, as the search holds it."""

from reason_tree.contract import Check
from reason_tree_adapters.chess.evaluation import Pawns
from reason_tree_adapters.chess.rules import rust_chess

State = tuple[
    rust_chess.Board,
    Check,
    bool,  # Whether it is our turn.
    bool,  # Whether the mover is in check.
    bool,  # Whether White moves.
    bytearray,  # The man on each square.
    complex,  # The worth of the men and the pawn structure.
    int,  # The phase.
    Pawns,
    str | None,  # The last move.
]
"""A plain tuple, since building a named one would take a tenth of the search's time."""


def fen_of(state: State, first_move: int = 1) -> str:
    """rust-chess writes the pawn's square where FEN wants the one that it passed."""
    board = state[0]
    placement, turn, castling, _, clock, move = board.get_fen().split()
    passed = board.en_passant.get_name() if board.en_passant else "-"
    return f"{placement} {turn} {castling} {passed} {clock} {int(move) + first_move - 1}"
