"""Puzzle files as benchmark cases, and how a result is marked against one."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import chess

from reason_tree.contract import Case, InputError, Result
from reason_tree_adapters.chess.read import ChessRow, rows
from reason_tree_verifiers.chess.problem import ChessProblem


def cases(path: Path) -> Iterator[Case[ChessProblem]]:
    for row in rows(str(path)):
        if isinstance(row, InputError):
            raise row
        try:
            yield _puzzle(row) if row.solution else _test_position(row)
        except ValueError as error:
            raise InputError(f"{path}: {row.id or row.board.fen()}: {error}") from None


def _puzzle(row: ChessRow) -> Case[ChessProblem]:
    """A Lichess puzzle is set as its players see it: with no word of whether it is a mate.

    A `Gain` column asks for a gain of so many points, as `--gain` does.
    """
    notes, end = row.notes or {}, row.board.copy(stack=False)
    for move in row.solution:
        end.push_uci(move)
    mate = (len(row.solution) + 1) // 2 if end.is_checkmate() else None
    facts = {
        "rating": int(notes["rating"]) if notes.get("rating") else None,
        "themes": notes.get("themes", "").split(),
        "mate": mate,
    }
    key = {"moves": row.solution[:1], "line": row.solution, "mate": mate}
    gain = int(notes["gain"]) if notes.get("gain") else None
    return Case(row.problem(None, gain=gain), key, facts)


def _test_position(row: ChessRow) -> Case[ChessProblem]:
    """An EPD line's `dm N` or `bm #N` is its stipulation, so that the problem asks for it."""
    notes = row.notes or {}
    best = notes.get("bm", "")
    mate = row.stipulation()
    moves = [row.board.parse_san(san).uci() for san in best.split() if not best.startswith("#")]
    if not moves and not mate:
        raise ValueError("it has no solution to mark against; give it Moves, bm or dm")
    return Case(row.problem(mate), {"moves": moves, "line": [], "mate": mate}, {"mate": mate})


def grade(result: Result, key: Any) -> dict[str, bool]:
    """Any move that mates at once is right. With no move in the key, only a proven mate is."""
    board, answer = chess.Board(result.problem["fen"]), result.answer or {}
    move, mate_in = answer.get("move"), answer.get("mate_in")
    legal = {move.uci(): move for move in board.legal_moves}
    solved = result.outcome == "solved"
    mates_now = move in legal and board.gives_checkmate(legal[move])
    in_time = solved and bool(key["mate"] and mate_in and mate_in <= key["mate"])
    right = mates_now or (move in key["moves"] if key["moves"] else in_time)
    marks = {
        "right": right,
        "illegal": move is not None and move not in legal,
        # A slower mate than the key's is no false claim, but denying the key's mate is.
        "false_verified": (solved and move not in legal)
        or (result.outcome == "no_solution" and bool(key["mate"] or not result.problem["mate"]))
        or (result.outcome == "refuted" and right),
    }
    if result.problem.get("gain"):
        marks["verified"], marks["verified and right"] = solved, solved and right
    if key["mate"]:
        marks["mate proved"] = in_time
    if key["line"]:
        line = answer.get("line", [])[: len(key["line"])]
        marks["whole line"] = right and (in_time or line == list(key["line"]))
    return marks
