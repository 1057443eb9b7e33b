"""The part of rust-chess that the search uses, on python-chess, for a Python that has no build.

It is several times slower, and lists moves in another order. Its names are rust-chess's.
"""

from collections.abc import Iterable
from enum import Enum
from struct import pack

import chess

BLACK, WHITE, PIECE_TYPES = chess.BLACK, chess.WHITE, chess.PIECE_TYPES

BoardStatus = Enum("BoardStatus", "ONGOING OVER")
RepetitionDetectionMode = Enum("RepetitionDetectionMode", "NONE")

Piece = chess.Piece
WHITE_PAWN, BLACK_PAWN = Piece(chess.PAWN, WHITE), Piece(chess.PAWN, BLACK)


class Bitboard(int):
    from_uint, to_uint, popcnt = int, int.__int__, int.bit_count


class Square(int):
    get_index = int.__int__

    def get_name(self) -> str:
        return chess.SQUARE_NAMES[self]


class Move(chess.Move):
    get_uci = chess.Move.uci

    @property
    def source(self) -> Square:
        return Square(self.from_square)


class Board(chess.Board):
    _targets = chess.BB_ALL
    get_fen, can_castle = chess.Board.fen, chess.Board.has_castling_rights

    def __init__(self, fen: str | None, mode: object = None) -> None:
        super().__init__(fen)

    @property
    def en_passant(self) -> Square | None:
        return Square(self.ep_square) if self.ep_square and self.has_legal_en_passant() else None

    @property
    def zobrist_hash(self) -> int:
        """The position itself, with a spare low byte for the clock."""
        men = self.pawns, self.knights, self.bishops, self.rooks, self.queens, self.kings
        rest = self.occupied_co[WHITE], self.castling_rights, self.turn, self.en_passant or 0
        return int.from_bytes(pack("8Q?Bx", *men, *rest))

    def get_status(self) -> BoardStatus:
        over = self.is_insufficient_material() or not any(self.legal_moves)
        return BoardStatus.OVER if over else BoardStatus.ONGOING

    def get_all_bitboard(self) -> Bitboard:
        return Bitboard(self.occupied)

    def get_color_bitboard(self, colour: bool) -> Bitboard:
        return Bitboard(self.occupied_co[colour])

    def get_piece_bitboard(self, piece: chess.Piece) -> Bitboard:
        return Bitboard(self.pieces_mask(piece.piece_type, piece.color))

    def get_piece_type_bitboard(self, kind: int) -> Bitboard:
        return Bitboard(self.pieces_mask(kind, WHITE) | self.pieces_mask(kind, BLACK))

    def make_move_new(self, move: chess.Move, check_legality: bool = False) -> "Board":
        after = self.copy(stack=False)
        after.push(move)
        after.clear_stack()
        return after

    def make_null_move_new(self) -> "Board | None":
        return None if self.is_check() else self.make_move_new(chess.Move.null())

    def reset_move_generator(self) -> None:
        self._targets = chess.BB_ALL

    def retain_generator_mask(self, targets: int) -> None:
        self._targets = targets

    def get_generator_num_remaining(self) -> int:
        return self.legal_moves.count()

    def generate_moves(self) -> Iterable[Move]:
        for move in self.generate_legal_moves(to_mask=self._targets):
            yield Move(move.from_square, move.to_square, move.promotion)
