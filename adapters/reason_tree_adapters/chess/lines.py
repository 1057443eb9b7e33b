"""`--answer`: one move, or a whole line."""

import re
from collections.abc import Callable
from contextlib import suppress

import chess

from reason_tree_adapters.chess.notation import plain_move, read_move
from reason_tree_verifiers.chess.certificate import readings
from reason_tree_verifiers.chess.problem import MAX_MATE

_COMMENT = re.compile(r"\{[^{}]*\}")
_VARIATION = re.compile(r"\(\s*\d+ ?[.…](?![^()]*\b[a-z]{2,}\b)[^()]*\)")
"""It starts with a move number, and has no words. Other brackets may hold a second answer."""
_LIST = re.compile(r"""\s*\[(?:\s*["'][^"']*["']\s*,?)+\]\s*""")
"""Moves as a JSON array, or a Python list."""
_NOT_A_MOVE = re.compile(
    r"(?<!\S)(?:\d+ ?[.…]+|[1-9]\d?(?=\s+[a-hKQRBNO])|\$\d+|\.{2,}|…|[!?]+(?!\S))"
    r"|(?<!\S)e\.?p\.?[+#!?.]*(?!\S)|\s(?:1[-–]0|0[-–]1|1/2[-–]1/2|½[-–]½|\*)\s*$|[,;→]|->"
)
"""Move numbers, remarks, a result and what people put between moves."""


def read_line(
    start: chess.Board, text: str, warn: Callable[[str], None]
) -> tuple[list[str], str | None]:
    """The legal moves in UCI, and then the first illegal one, written plainly."""
    words = _NOT_A_MOVE.sub(" ", _main_line(text)).split() or [text]
    if len(words) > 2 * MAX_MATE:
        raise ValueError(f"the line is longer than the limit of {MAX_MATE} moves")
    for word in words:  # Text that is not all moves is no line, and must not be refuted as one.
        readings(start, plain_move(word))
    board = start.copy()
    line: list[str] = []
    for word in words:
        if not (move := read_move(board, word)):
            _suggest_pawn(board, word, warn)
            _require_replies(start, line, word)
            _require_first_move(start, line, words)
            return line, plain_move(word)
        if "#" in word and not board.gives_checkmate(move):
            warn(f"{word} is marked as mate, and is not: it is {board.san(move)}.")
        if re.search("[x×]", word) and not board.is_capture(move):
            warn(f"{word} is marked as a capture, and takes nothing: it is {board.san(move)}.")
        line.append(move.uci())
        board.push(move)
    return line, None


def _main_line(text: str) -> str:
    text = re.sub(r"""[]["']""", " ", text) if _LIST.fullmatch(text) else _COMMENT.sub(" ", text)
    for _ in range(MAX_MATE):  # Each pass takes out the innermost variations.
        text, found = _VARIATION.subn(" ", text)
        if not found:
            break
    return text


def _suggest_pawn(board: chess.Board, word: str, warn: Callable[[str], None]) -> None:
    with suppress(ValueError):  # A phone's keyboard turns bxc3 into Bxc3.
        if other := read_move(board, plain_move(word).replace("B", "b", 1)):
            warn(f"A capital B is a bishop. If you meant {board.san(other)}, write that.")


def _require_first_move(start: chess.Board, line: list[str], words: list[str]) -> None:
    """`g1 f3` is one move, and Lichess starts a solution with the move that led to the position."""
    if line or len(words) < 2:
        return
    for text in words[0] + words[1], words[1]:
        try:
            move = read_move(start, text)
        except ValueError:
            continue
        if move:
            raise ValueError(
                f"{words[0]} is illegal. If you meant {start.san(move)}, start with that"
            )


def _require_replies(start: chess.Board, line: list[str], word: str) -> None:
    """Two moves by one side may be alternatives, or a line with the replies left out."""
    if len(line) != 1:
        return
    again = start.copy()
    again.push_uci(line[0])
    again.push(chess.Move.null())
    if read_move(start, word) or read_move(again, word):
        raise ValueError(f"{word} is a second move by one side; give one, or both sides' moves")
