"""Squares, men and moves as plain numbers, and who attacks what.

A man is python-chess's piece type, plus `BLACK` for Black. A set of squares is a 64-bit number.
"""

import chess

from reason_tree_adapters.chess.rules import rust_chess

BLACK = 8
PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING = chess.PIECE_TYPES


def diagonals(square: int, occupied: int) -> int:
    return chess.BB_DIAG_ATTACKS[square][occupied & chess.BB_DIAG_MASKS[square]]


def straights(square: int, occupied: int) -> int:
    return (
        chess.BB_RANK_ATTACKS[square][occupied & chess.BB_RANK_MASKS[square]]
        | chess.BB_FILE_ATTACKS[square][occupied & chess.BB_FILE_MASKS[square]]
    )


def _moves() -> dict[str, tuple[rust_chess.Move, int, int, int]]:
    moves = {}
    for source in chess.SQUARES:
        reach = diagonals(source, 0) | straights(source, 0) | chess.BB_KNIGHT_ATTACKS[source]
        for target in chess.scan_forward(reach):
            name = chess.SQUARE_NAMES[source] + chess.SQUARE_NAMES[target]
            promotes = name[1::2] in ("78", "21")
            for piece in (0, KNIGHT, BISHOP, ROOK, QUEEN) if promotes else (0,):
                uci = name + chess.piece_symbol(piece) if piece else name
                moves[uci] = rust_chess.Move.from_uci(uci), source, target, piece
    return moves


MOVES = _moves()
"""An action is a move in UCI. This gives rust-chess's move, its squares and its promotion."""
