"""The moves that cannot wait: captures that do not lose material, promotions, and checks."""

from collections.abc import Callable
from sys import intern
from typing import Any

from chess import BB_KING_ATTACKS, BB_KNIGHT_ATTACKS, BB_PAWN_ATTACKS, BB_RANK_2, BB_RANK_7, between

from reason_tree_adapters.chess.geometry import (
    BISHOP,
    BLACK,
    KING,
    KNIGHT,
    MOVES,
    PAWN,
    QUEEN,
    ROOK,
    diagonals,
    straights,
)
from reason_tree_adapters.chess.rules import rust_chess
from reason_tree_adapters.chess.state import State

_PRICES = (0, 100, 325, 325, 500, 950, 0, 0) * 2
"""By man. A king's captures are legal, so it never stands to be taken."""
_COLOURS = rust_chess.BLACK, rust_chess.WHITE
_, _, _BISHOPS, _ROOKS, _QUEENS, _ = rust_chess.PIECE_TYPES
_MEN = [[rust_chess.Piece(kind, colour) for kind in rust_chess.PIECE_TYPES] for colour in _COLOURS]
_EMPTY_DIAGONALS = [diagonals(square, 0) for square in range(64)]
_EMPTY_STRAIGHTS = [straights(square, 0) for square in range(64)]
_uci: Callable[[Any], str] = rust_chess.Move.get_uci


def legal_moves(state: State) -> list[str]:
    """Interned, since the prover keeps millions."""
    board = state[0]
    board.reset_move_generator()
    return list(map(intern, map(_uci, board.generate_legal_moves())))


def tactics(state: State) -> list[str]:
    """The largest gain first, by the least man."""
    board, _, _, _, white, men, _, _, pawns, _ = state
    board.reset_move_generator()
    promoting = pawns.white & BB_RANK_7 if white else pawns.black & BB_RANK_2
    guards, found = pawns.black if white else pawns.white, []
    for uci in map(
        _uci, board.generate_legal_moves() if promoting else board.generate_legal_captures()
    ):
        _, source, target, promotion = MOVES[uci]
        gain, stake = _PRICES[men[target]], _PRICES[men[source]]
        if promotion == QUEEN:
            gain += 800
        elif promotion or not gain:
            continue
        if stake > gain and (
            BB_PAWN_ATTACKS[white][target] & guards or _defended(board, white, source, target)
        ):
            continue
        found.append((men[source] - 8 * gain, uci))
    if len(found) < 2:
        return [found[0][1]] if found else []
    return [uci for _, uci in sorted(found)]


def _defended(board: rust_chess.Board, white: bool, source: int, target: int) -> bool:
    """Whether a piece could retake. Playing the whole exchange out solves no more puzzles."""
    squares_of = board.get_piece_bitboard
    _, knight, bishop, rook, queen, king = _MEN[not white]
    if BB_KING_ATTACKS[target] & squares_of(king).to_uint():
        return True
    if BB_KNIGHT_ATTACKS[target] & squares_of(knight).to_uint():
        return True
    occupied = board.get_all_bitboard().to_uint() ^ 1 << source
    queens = squares_of(queen).to_uint()
    return bool(
        straights(target, occupied) & (squares_of(rook).to_uint() | queens)
        or diagonals(target, occupied) & (squares_of(bishop).to_uint() | queens)
    )


def checks(state: State) -> list[str]:
    """Every move that gives check, and any castling or en passant capture, which might."""
    board, _, _, _, white, men, _, _, pawns, _ = state
    base = 0 if white else BLACK
    king, occupied = men.index(KING + BLACK - base), board.get_all_bitboard().to_uint()
    slanting, upright = diagonals(king, occupied), straights(king, occupied)
    # From where each man would attack the king.
    posts = (
        0,
        BB_PAWN_ATTACKS[not white][king],
        BB_KNIGHT_ATTACKS[king],
        slanting,
        upright,
        slanting | upright,
        0,
    )
    board.reset_move_generator()
    own = board.get_color_bitboard(_COLOURS[white]).to_uint()
    screens = _screens(board, king, occupied, own)
    promoting = pawns.white & BB_RANK_7 if white else pawns.black & BB_RANK_2
    if screens or promoting or board.en_passant or board.can_castle(_COLOURS[white]):
        found = []
        for uci in map(_uci, board.generate_legal_moves()):
            _, source, target, promotion = MOVES[uci]
            piece = men[source] - base
            if promotion:
                reach = _attacks(promotion, king, occupied ^ 1 << source)
            elif piece == PAWN and (target - source) % 8 and not men[target]:
                reach = -1
            else:
                reach = -1 if piece == KING and abs(target - source) == 2 else posts[piece]
            if (reach | screens.get(source, 0)) >> target & 1:
                found.append(uci)
        return found
    board.retain_generator_mask(rust_chess.Bitboard.from_uint(posts[KNIGHT] | posts[QUEEN]))
    return [
        uci
        for uci in map(_uci, board.generate_moves())
        if posts[men[(move := MOVES[uci])[1]] - base] >> move[2] & 1
    ]


def _attacks(piece: int, square: int, occupied: int) -> int:
    if piece == KNIGHT:
        return BB_KNIGHT_ATTACKS[square]
    slanting = 0 if piece == ROOK else diagonals(square, occupied)
    return slanting | (0 if piece == BISHOP else straights(square, occupied))


def _screens(board: rust_chess.Board, king: int, occupied: int, own: int) -> dict[int, int]:
    """Each man that would uncover a check, and the squares that it would do so by going to."""
    squares_of = board.get_piece_type_bitboard
    queens = squares_of(_QUEENS).to_uint()
    snipers = own & (
        _EMPTY_DIAGONALS[king] & (queens | squares_of(_BISHOPS).to_uint())
        | _EMPTY_STRAIGHTS[king] & (queens | squares_of(_ROOKS).to_uint())
    )
    screens = {}
    while snipers:
        sniper = snipers.bit_length() - 1
        snipers ^= 1 << sniper
        way = between(king, sniper)
        if (blockers := way & occupied) & own and blockers.bit_count() == 1:
            screens[blockers.bit_length() - 1] = ~way
    return screens
