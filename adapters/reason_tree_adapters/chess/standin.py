"""The part of rust-chess that the search uses, on python-chess, for a Python that has no build.

It is several times slower, and lists moves in another order.
"""

from collections.abc import Iterable
from enum import Enum
from struct import pack
from typing import NamedTuple

import chess

BLACK, WHITE, PIECE_TYPES = chess.BLACK, chess.WHITE, chess.PIECE_TYPES

BoardStatus = Enum("BoardStatus", "ONGOING OVER")
RepetitionDetectionMode = Enum("RepetitionDetectionMode", "NONE")

Piece = chess.Piece
WHITE_PAWN, BLACK_PAWN = Piece(chess.PAWN, WHITE), Piece(chess.PAWN, BLACK)


class Bitboard(int):
    @classmethod
    def from_uint(cls, squares: int) -> "Bitboard":
        return cls(squares)

    to_uint, popcnt = int.__int__, int.bit_count


class Square(NamedTuple):
    number: int

    def get_index(self) -> int:
        return self.number

    def get_name(self) -> str:
        return chess.SQUARE_NAMES[self.number]


class Move(NamedTuple):
    move: chess.Move

    @staticmethod
    def from_uci(uci: str) -> "Move":
        return Move(chess.Move.from_uci(uci))

    def get_uci(self) -> str:
        return self.move.uci()

    @property
    def source(self) -> Square:
        return Square(self.move.from_square)


class Board:
    __slots__ = ("_board", "_mask")

    def __init__(self, position: str | chess.Board, mode: object = None) -> None:
        self._board = chess.Board(position) if isinstance(position, str) else position
        self._mask = chess.BB_ALL

    @property
    def turn(self) -> bool:
        return self._board.turn

    @property
    def halfmove_clock(self) -> int:
        return self._board.halfmove_clock

    @property
    def en_passant(self) -> Square | None:
        board = self._board
        return Square(board.ep_square) if board.ep_square and board.has_legal_en_passant() else None

    @property
    def zobrist_hash(self) -> int:
        """The position itself, with room below it for the clock."""
        b, passed = self._board, self.en_passant or Square(0)
        men = b.pawns, b.knights, b.bishops, b.rooks, b.queens, b.kings, b.occupied_co[WHITE]
        return int.from_bytes(pack("8Q?Bx", *men, b.castling_rights, b.turn, passed.number))

    def get_fen(self) -> str:
        return self._board.fen()

    def get_status(self) -> BoardStatus:
        over = self._board.is_insufficient_material() or not any(self._board.legal_moves)
        return BoardStatus.OVER if over else BoardStatus.ONGOING

    def is_check(self) -> bool:
        return self._board.is_check()

    def is_checkmate(self) -> bool:
        return self._board.is_checkmate()

    def is_stalemate(self) -> bool:
        return self._board.is_stalemate()

    def can_castle(self, colour: bool) -> bool:
        return self._board.has_castling_rights(colour)

    def get_all_bitboard(self) -> Bitboard:
        return Bitboard(self._board.occupied)

    def get_color_bitboard(self, colour: bool) -> Bitboard:
        return Bitboard(self._board.occupied_co[colour])

    def get_piece_bitboard(self, piece: chess.Piece) -> Bitboard:
        return Bitboard(self._board.pieces_mask(piece.piece_type, piece.color))

    def get_piece_type_bitboard(self, kind: int) -> Bitboard:
        return Bitboard(self._board.pieces_mask(kind, WHITE) | self._board.pieces_mask(kind, BLACK))

    def make_move_new(self, move: Move, check_legality: bool = False) -> "Board":
        after = self._board.copy(stack=False)
        after.push(move.move)
        after.clear_stack()
        return Board(after)

    def make_null_move_new(self) -> "Board | None":
        return None if self.is_check() else self.make_move_new(Move(chess.Move.null()))

    def reset_move_generator(self) -> None:
        self._mask = chess.BB_ALL

    def retain_generator_mask(self, targets: Bitboard) -> None:
        self._mask = targets

    def get_generator_num_remaining(self) -> int:
        return self._board.legal_moves.count()

    def generate_moves(self) -> Iterable[Move]:
        return map(Move, self._board.generate_legal_moves(to_mask=self._mask))

    def generate_legal_moves(self) -> Iterable[Move]:
        return map(Move, self._board.generate_legal_moves())

    def generate_legal_captures(self) -> Iterable[Move]:
        return map(Move, self._board.generate_legal_captures())
