"""Moves and FENs as people write them, put into the forms that the verifier takes."""

import re
from urllib.parse import unquote

import chess
from pydantic import field_validator

from reason_tree_verifiers.chess.certificate import readings
from reason_tree_verifiers.chess.problem import ChessProblem, valid_board

_STANDARD = ("standard", "chess", "normal", "classical", "from position", "fromposition", "")
_FIGURINES = str.maketrans("♔♕♖♗♘♚♛♜♝♞×–", "KQRBNKQRBNx-", "♙♟")
_DECORATION = re.compile(r"^\d+(\.+|…) ?|( ?e\.?p\.?)?[+#!?.]*$")
_ADDRESS = re.compile(
    r"(?:\S*lichess\.org/(?:analysis|editor)(?:/standard|/fromPosition)?(?:/|\?fen=))?"
    r"((?:[1-8a-zA-Z]{1,8}/){7}[1-8a-zA-Z]{1,8})[_+ ]([wb](?:[_+ ][-a-zA-Z\d]+){0,4})"
    r"(?:[?&](?:color=\w+|variant=(?:standard|fromPosition)))*(?:#\d+)?"
)
"""A FEN as Lichess puts it in an address, with or without the rest of that."""


def without_address(text: str) -> str:
    """The FEN in a Lichess address. Any other text is returned as it is."""
    address = len(text) < 1000 and _ADDRESS.fullmatch(unquote(text).strip())
    return f"{address[1]} {re.sub('[_+]', ' ', address[2])}" if address else text


def plain_move(written: str) -> str:
    """Without its number and marks, and with castling and capitals written one way."""
    text = _DECORATION.sub("", written.strip()[:80].translate(_FIGURINES))
    if castling := re.fullmatch(r"[O0o]-?[O0o](-?[O0o])?", text):
        return "O-O-O" if castling[1] else "O-O"
    if re.fullmatch(r"b[-x:]?[bd-h][1-8]", text):  # No pawn's move is written so.
        return text.capitalize()
    return text.lower() if re.fullmatch(r"([A-H][1-8]-?){2}[QRBN]?", text) else text


def read_move(board: chess.Board, written: str) -> chess.Move | None:
    """`None` if it is illegal, and a `ValueError` if the text names no move, or several."""
    for reading in readings(board, plain_move(written)):
        if len(legal := reading.legal()) > 1:
            choices = " or ".join(map(board.san, legal))
            raise ValueError(f"{reading.text} is ambiguous here; write {choices}")
        if legal:
            return legal[0]
    return None


def read_fen(fen: str) -> chess.Board:
    """Missing counters start afresh. A missing right is `-`, unless the board could allow it."""
    fen = without_address(fen)
    fields = re.sub("[–—−]", "-", fen).split()  # Word processors lengthen dashes.
    if len(fields) < 2:
        raise ValueError(f"the FEN {fen[:200]!r} does not say whose move it is; add w or b")
    board = valid_board(" ".join([*fields, *["-", "-", "0", "1"][len(fields) - 2 :]]))
    if len(fields) == 2 and (rights := chess.Board(f"{fen} AHah").castling_xfen()) != "-":
        fix = f"add {rights}, or - for none"
        raise ValueError(f"the FEN {fen!r} does not say who may castle; {fix}")
    if len(fields) < 4 and (square := _possible_en_passant(board)):
        fix = f"write {board.epd()[:-1]}{square}, or end it with - if not"
        raise ValueError(f"the FEN {fen!r} does not say if a pawn may be taken en passant; {fix}")
    return board


def _possible_en_passant(board: chess.Board) -> str | None:
    supposed = board.copy()
    for square in chess.SquareSet(chess.BB_RANK_6 if board.turn else chess.BB_RANK_3):
        supposed.ep_square = square
        if supposed.is_valid() and supposed.has_legal_en_passant():
            return chess.square_name(square)
    return None


def require_standard(variant: str) -> None:
    if variant.lower() not in _STANDARD:
        raise ValueError(f"the variant {variant[:40]} is not supported, only standard chess")


class LenientChessProblem(ChessProblem):
    @field_validator("fen")
    @classmethod
    def _possible(cls, fen: str) -> str:
        return read_fen(fen).fen()

    @field_validator("repeated")
    @classmethod
    def _each_once(cls, repeated: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(read_fen(fen).epd() for fen in repeated))
