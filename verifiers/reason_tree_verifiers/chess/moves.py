"""Read a move as people write it, and say in words why one is illegal."""

import re
from dataclasses import dataclass

import chess

from reason_tree_verifiers.chess.problem import side

_FIGURINES = str.maketrans("♔♕♖♗♘♚♛♜♝♞×–", "KQRBNKQRBNx-", "♙♟")
_DECORATION = re.compile(r"^\d+(\.+|…) ?|( ?e\.?p\.?)?[+#!?.]*$")
_CASTLING = re.compile(r"[O0o]-?[O0o](-?[O0o])?")
_MOVE = re.compile(r"([KQRBNPkqrn])?([a-h])?([1-8])?([-x:])?([a-h][1-8])=?([QRBNKqrbnk])?")


class NotAMove(ValueError):
    """The text names no move, or more than one."""


@dataclass(frozen=True)
class Illegal:
    text: str
    why: str


def read_move(board: chess.Board, written: str) -> chess.Move | Illegal:
    """SAN, UCI or long algebraic. Castling is O-O, e1g1 or e1h1."""
    text = _DECORATION.sub("", written.strip()[:80].translate(_FIGURINES))
    if re.fullmatch(r"b[-x:]?[bd-h][1-8]", text):  # No pawn's move is written so.
        text = text.capitalize()
    move = _read(board, text)
    if isinstance(move, Illegal) and re.fullmatch(r"b[-x:]?[ac][1-8]", text):
        # No pawn can do it, so it may be a bishop's move, typed in lower case.
        bishop = _read(board, text.capitalize())
        return move if isinstance(bishop, Illegal) else bishop
    return move


def _read(board: chess.Board, text: str) -> chess.Move | Illegal:
    if castling := _CASTLING.fullmatch(text):
        text = "O-O-O" if castling[1] else "O-O"
        found = _castle(board, kingside=not castling[1])
        return Illegal(text, found) if isinstance(found, str) else found
    if re.fullmatch(r"([A-H][1-8]-?){2}[QRBN]?", text):
        text = text.lower()
    if not (parts := _MOVE.fullmatch(text)):
        raise NotAMove(f"{text!r} is not a move; write one in SAN (Nf3) or UCI (g1f3)")
    letter, file, rank, mark, target, promotion = parts.groups()
    if file and rank and not letter:
        kind, men = "piece", chess.BB_ALL
    else:
        piece_type = chess.PIECE_SYMBOLS.index((letter or "p").lower())
        kind, men = chess.piece_name(piece_type), board.pieces_mask(piece_type, board.turn)
        if not (letter or file or mark in ("x", ":")):  # A bare square is a pawn's push.
            file = target[0]
    men &= chess.BB_FILES[chess.parse_file(file)] if file else chess.BB_ALL
    men &= chess.BB_RANKS[chess.parse_rank(rank)] if rank else chess.BB_ALL
    promoted = chess.PIECE_SYMBOLS.index(promotion.lower()) if promotion else None
    tries = [
        _attempt(
            board, chess.Move(source, chess.parse_square(target), promoted), named=bool(letter)
        )
        for source in chess.scan_forward(men & board.occupied_co[board.turn])
    ]
    legal = [move for move in tries if isinstance(move, chess.Move)]
    if len(legal) > 1:
        choices = " or ".join(board.san(move) for move in legal)
        raise NotAMove(f"{text} is ambiguous here; write {choices}")
    if legal:
        return legal[0]
    if not tries:
        place = f" on {file}{rank}" if file and rank else f" on the {file}-file" if file else ""
        place = place or (f" on rank {rank}" if rank else "")
        return Illegal(text, f"it is {side(board.turn)}'s move, with no {kind}{place}")
    reasons = list(dict.fromkeys(map(str, tries)))
    telling = [why for why in reasons if "cannot reach" not in why]
    return Illegal(text, " and ".join(telling or reasons))


def _attempt(board: chess.Board, move: chess.Move, named: bool) -> chess.Move | str:
    """The move if it is legal, or else why not."""
    source, target = move.from_square, move.to_square
    mover, pawn = _man(board, source), board.piece_type_at(source) == chess.PAWN
    home = chess.E1 if board.turn else chess.E8
    ways = (-2, 2) if named else (-4, -2, 2, 3)  # Only UCI castles onto the rook.
    castles = source == home == board.king(board.turn) and target - home in ways
    if castles and not move.promotion:
        return _castle(board, kingside=target > home)
    if board.is_legal(move) and not board.is_castling(move):
        return move
    if not _reaches(board, source, target):
        return f"{mover} cannot reach {chess.square_name(target)}"
    straight = pawn and chess.square_file(source) == chess.square_file(target)
    way = chess.between(source, target) | (chess.BB_SQUARES[target] if straight else 0)
    if blockers := list(chess.scan_forward(way & board.occupied)):
        first = min(blockers, key=lambda square: chess.square_distance(source, square))
        return f"{_man(board, first)} blocks {mover}"
    if board.color_at(target) == board.turn:
        return f"{side(board.turn)}'s own {_man(board, target).removeprefix('the ')} is in the way"
    if pawn and not straight and not board.piece_at(target) and target != board.ep_square:
        return f"{mover} has nothing to capture on {chess.square_name(target)}"
    promotes = pawn and chess.square_rank(target) in (0, 7)
    if move.promotion and not promotes:
        return "only a pawn that reaches the last rank promotes"
    if promotes and move.promotion in (None, chess.KING):
        return f"{mover} must promote to a queen, rook, bishop or knight"
    after = board.copy(stack=False)
    after.push(move)
    king = chess.msb(after.kings & after.occupied_co[board.turn])
    attacker = _man(after, chess.lsb(after.attackers_mask(after.turn, king)))
    if king == target:
        return f"{attacker} would attack the king on {chess.square_name(king)}"
    if board.is_check():
        return f"it leaves the king in check from {attacker}"
    return f"{mover} is pinned to the king by {attacker}"


def _reaches(board: chess.Board, source: chess.Square, target: chess.Square) -> bool:
    """Whether the man could go there on an empty board, capturing or not."""
    alone = chess.BaseBoard.empty()
    alone.set_piece_at(source, board.piece_at(source))
    ahead = (target - source) * (1 if board.turn else -1)
    unmoved = chess.square_rank(source) == (1 if board.turn else 6)
    pushes = bool(alone.pawns) and (ahead == 8 or (ahead == 16 and unmoved))
    return pushes or target in alone.attacks(source)


def _castle(board: chess.Board, kingside: bool) -> chess.Move | str:
    king = chess.E1 if board.turn else chess.E8
    rook, target = (king + 3, king + 2) if kingside else (king - 4, king - 2)
    if not board.clean_castling_rights() & chess.BB_SQUARES[rook]:
        wing = "kingside" if kingside else "queenside"
        return f"{side(board.turn)} has no right to castle {wing}"
    if blockers := chess.between(king, rook) & board.occupied:
        return f"{_man(board, chess.lsb(blockers))} blocks castling"
    for square, how in ((king, "out of"), ((king + target) // 2, "through"), (target, "into")):
        if attackers := board.attackers_mask(not board.turn, square):
            attack = f"{_man(board, chess.lsb(attackers))} attacks {chess.square_name(square)}"
            return f"the king cannot castle {how} check, and {attack}"
    return chess.Move(king, target)


def _man(board: chess.Board, square: chess.Square) -> str:
    name = chess.piece_name(board.piece_type_at(square) or chess.PAWN)
    return f"the {name} on {chess.square_name(square)}"
