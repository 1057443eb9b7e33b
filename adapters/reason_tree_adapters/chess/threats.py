"""Move generation: all legal moves, captures that lose no material, promotions, and checks."""

from collections.abc import Callable
from sys import intern
from typing import Any

import chess

from reason_tree_adapters.chess.geometry import BLACK, KING, MOVES, PAWN, diagonals, straights
from reason_tree_adapters.chess.position import Position
from reason_tree_adapters.chess.rules import rust_chess

MAX_REMEMBERED = 20_000

_PRICES = (0, 100, 325, 325, 500, 950, 0, 0) * 2
"""By man. A king's captures are legal, so it never stands to be taken."""
_COLOURS = rust_chess.BLACK, rust_chess.WHITE
_, _, _BISHOPS, _ROOKS, _QUEENS, _ = rust_chess.PIECE_TYPES
_MEN = [[rust_chess.Piece(kind, colour) for kind in rust_chess.PIECE_TYPES] for colour in _COLOURS]
_EMPTY_DIAGONALS = [diagonals(square, 0) for square in range(64)]
_EMPTY_STRAIGHTS = [straights(square, 0) for square in range(64)]
_RINGS = [rust_chess.Bitboard.from_uint(ring) for ring in chess.BB_KING_ATTACKS]
_uci: Callable[[Any], str] = rust_chess.Move.get_uci


def _remembered(generate: Callable[[Position], list[str]]) -> Callable[[Position], list[str]]:
    """Iterative deepening meets positions again, so keep the moves of the latest ones."""
    known: dict[int, tuple[str, ...]] = {}

    def recall(state: Position) -> list[str]:
        if (moves := known.get(key := state.board.zobrist_hash)) is not None:
            return list(moves)
        if len(known) >= MAX_REMEMBERED:
            known.clear()
        known[key] = tuple(generated := generate(state))
        return generated

    return recall


@_remembered
def legal_moves(state: Position) -> list[str]:
    """Interned, since the prover keeps millions."""
    state.board.reset_move_generator()
    return list(map(intern, map(_uci, state.board.generate_legal_moves())))


@_remembered
def possible_captures(state: Position) -> list[str]:
    """Every capture. Where one may promote, or take en passant, it is every legal move."""
    board, pawns = state.board, state.pawns
    board.reset_move_generator()
    promoting = (
        pawns.white & chess.BB_RANK_7 if state.white_moves else pawns.black & chess.BB_RANK_2
    )
    if promoting or board.en_passant:
        return legal_moves(state)
    return list(map(_uci, board.generate_legal_captures()))


def mobility(state: Position) -> float:
    """The number of legal moves, with the king's counted three times."""
    board, king = state.board, state.men.index(KING if state.white_moves else BLACK + KING)
    board.reset_move_generator()
    moves = board.get_generator_num_remaining()
    board.retain_generator_mask(_RINGS[king])
    into_ring: Any = board.generate_moves()
    return moves + 2 * [move.source.get_index() for move in into_ring].count(king)


@_remembered
def tactics(state: Position) -> list[str]:
    """Most valuable victim first, then least valuable attacker."""
    board, white, men, pawns = state.board, state.white_moves, state.men, state.pawns
    board.reset_move_generator()
    promoting = pawns.white & chess.BB_RANK_7 if white else pawns.black & chess.BB_RANK_2
    guards, found = pawns.black if white else pawns.white, []
    attacks = chess.BB_PAWN_ATTACKS[white]
    moves = board.generate_legal_moves() if promoting else board.generate_legal_captures()
    for uci in map(_uci, moves):
        _, source, target, promotion = MOVES[uci]
        gain, stake = _PRICES[men[target]], _PRICES[men[source]]
        if promotion == chess.QUEEN:
            gain += 800
        elif promotion or not gain:
            continue
        if stake <= gain or not (attacks[target] & guards or _defended(state, source, target)):
            found.append((men[source] - 8 * gain, uci))
    if len(found) < 2:
        return [found[0][1]] if found else []
    return [uci for _, uci in sorted(found)]


def _defended(state: Position, source: int, target: int) -> bool:
    """Whether a piece could retake. Playing the whole exchange out solves no more puzzles."""
    squares_of = state.board.get_piece_bitboard
    _, knight, bishop, rook, queen, king = _MEN[not state.white_moves]
    if chess.BB_KING_ATTACKS[target] & squares_of(king).to_uint():
        return True
    if chess.BB_KNIGHT_ATTACKS[target] & squares_of(knight).to_uint():
        return True
    occupied = state.board.get_all_bitboard().to_uint() ^ 1 << source
    queens = squares_of(queen).to_uint()
    return bool(
        straights(target, occupied) & (squares_of(rook).to_uint() | queens)
        or diagonals(target, occupied) & (squares_of(bishop).to_uint() | queens)
    )


@_remembered
def checks(state: Position) -> list[str]:
    """Every move that gives check, and any castling or en passant capture, which might."""
    board, white, men, pawns = state.board, state.white_moves, state.men, state.pawns
    base = 0 if white else BLACK
    king, occupied = men.index(KING + BLACK - base), board.get_all_bitboard().to_uint()
    diagonal, straight = diagonals(king, occupied), straights(king, occupied)
    # By piece type: the squares from which it would give check.
    by_pawn, by_knight = chess.BB_PAWN_ATTACKS[not white][king], chess.BB_KNIGHT_ATTACKS[king]
    checking = 0, by_pawn, by_knight, diagonal, straight, diagonal | straight, 0
    board.reset_move_generator()
    own = board.get_color_bitboard(_COLOURS[white]).to_uint()
    discoveries = _discoveries(board, king, occupied, own)
    promoting = pawns.white & chess.BB_RANK_7 if white else pawns.black & chess.BB_RANK_2
    if discoveries or promoting or board.en_passant or board.can_castle(_COLOURS[white]):
        found = []
        for uci in map(_uci, board.generate_legal_moves()):
            _, source, target, promotion = MOVES[uci]
            piece = men[source] - base
            if promotion:
                reach = _attacks(promotion, king, occupied ^ 1 << source)
            elif piece == PAWN and (target - source) % 8 and not men[target]:
                reach = -1
            else:
                reach = -1 if piece == KING and abs(target - source) == 2 else checking[piece]
            if (reach | discoveries.get(source, 0)) >> target & 1:
                found.append(uci)
        return found
    board.retain_generator_mask(rust_chess.Bitboard.from_uint(by_knight | diagonal | straight))
    return [
        uci
        for uci in map(_uci, board.generate_moves())
        if checking[men[(move := MOVES[uci])[1]] - base] >> move[2] & 1
    ]


def _attacks(piece: int, square: int, occupied: int) -> int:
    if piece == chess.KNIGHT:
        return chess.BB_KNIGHT_ATTACKS[square]
    diagonal = 0 if piece == chess.ROOK else diagonals(square, occupied)
    return diagonal | (0 if piece == chess.BISHOP else straights(square, occupied))


def _discoveries(board: rust_chess.Board, king: int, occupied: int, own: int) -> dict[int, int]:
    """Discovered checks: each man that blocks one, and the squares on which it no longer would."""
    squares_of = board.get_piece_type_bitboard
    queens = squares_of(_QUEENS).to_uint()
    snipers = own & (
        _EMPTY_DIAGONALS[king] & (queens | squares_of(_BISHOPS).to_uint())
        | _EMPTY_STRAIGHTS[king] & (queens | squares_of(_ROOKS).to_uint())
    )
    discoveries = {}
    while snipers:
        sniper = snipers.bit_length() - 1
        snipers ^= 1 << sniper
        way = chess.between(king, sniper)
        if (blockers := way & occupied) & own and blockers.bit_count() == 1:
            discoveries[blockers.bit_length() - 1] = ~way
    return discoveries
