"""The board from the mover's side, the material that a gain wins, and why other moves fail."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import chess

from reason_tree.contract import Grid, Picture, Result, Table, TreeNode
from reason_tree_adapters.chess.answers import written
from reason_tree_verifiers.chess.problem import balance, side


def picture(result: Result, node: TreeNode | None) -> Sequence[Picture]:
    start, answer = chess.Board(result.problem["fen"]), result.answer or {}
    if node is not None and node.state is not None:
        board = chess.Board(node.state["fen"])
        material = _material_won(start, board) if result.problem.get("gain") else ""
        return [_board(board, start.turn, node.state["move"] or "", _to_move(board) + material)]
    pictures: list[Picture] = [_board(start, start.turn, answer.get("move", ""), _to_move(start))]
    proof = result.certificate or {}
    if result.outcome == "solved" and result.problem.get("gain"):
        pictures += _gain(start, answer["line"])
    if proof.get("kind") == "line":
        proof = proof["moves"][0]["proof"]
    if proof.get("defences"):
        pictures.append(_defences(start, proof))
    return pictures


def _board(board: chess.Board, viewer: chess.Color, move: str, caption: str) -> Grid:
    ranks, files = list(range(7, -1, -1)), list(range(8))
    if viewer == chess.BLACK:
        ranks, files = files, ranks
    squares = [[chess.square(file, rank) for file in files] for rank in ranks]
    men = board.piece_map()
    cells = [[men[at].unicode_symbol() if at in men else "" for at in row] for row in squares]
    rows, columns = [chess.RANK_NAMES[y] for y in ranks], [chess.FILE_NAMES[x] for x in files]
    marked = [(y, x) for y in range(8) for x in range(8) if columns[x] + rows[y] in move]
    return Grid(cells, rows, columns, marked, caption)


def _to_move(board: chess.Board) -> str:
    return f"{side(board.turn)} {'is checkmated' if board.is_checkmate() else 'to move'}"


def _points(number: int) -> str:
    return f"{abs(number)} point{'s' * (abs(number) != 1)}"


def _material_won(start: chess.Board, board: chess.Board) -> str:
    won = balance(board, start.turn) - balance(start, start.turn)
    if not won or board.is_checkmate():
        return ""
    return f". {side(start.turn)} is {_points(won)} {'up' if won > 0 else 'down'} on the start"


def _gain(start: chess.Board, line: list[str]) -> list[Picture]:
    """Where the line ends, and the material before and after. A mate needs neither."""
    end = start.copy()
    for move in line:
        end.push_uci(move)
    if end.is_checkmate():
        return []
    caption = f"After {written(start, line)}{_material_won(start, end)}"
    rows = [
        [when, _men(board, chess.WHITE), _men(board, chess.BLACK), _lead(board)]
        for when, board in (("Before", start), ("After", end))
    ]
    table = Table(["Material", "White", "Black", "Ahead"], rows)
    return [_board(end, start.turn, line[-1], caption), table]


def _men(board: chess.Board, colour: chess.Color) -> str:
    """Such as "Q 2R 5P"."""
    counts = {kind: len(board.pieces(kind, colour)) for kind in range(chess.QUEEN, 0, -1)}
    men = [
        f"{count if count > 1 else ''}{chess.piece_symbol(kind).upper()}"
        for kind, count in counts.items()
        if count
    ]
    return " ".join(men) or "king alone"


def _lead(board: chess.Board) -> str:
    lead = balance(board, chess.WHITE)
    return f"{side(lead > 0)}, by {abs(lead)}" if lead else "neither"


def _defences(start: chess.Board, proof: dict[str, Any]) -> Table:
    """Every move that fails, grouped by the reply that meets it."""
    met_by: dict[str, list[str]] = defaultdict(list)
    for move, defence in proof["defences"].items():
        after = start.copy()
        san = after.san_and_push(chess.Move.from_uci(move))
        replies = [after.san(chess.Move.from_uci(reply)) for reply in defence[0]]
        met_by[f"{replies[0]} defends" if replies else _why_no_reply(after)].append(san)
    rows = [[", ".join(moves), reply] for reply, moves in met_by.items()]
    moves = "Every other move" if proof["kind"] == "only" else "Every move"
    return Table([moves, "Why it fails"], rows)


def _why_no_reply(after: chess.Board) -> str:
    if after.is_stalemate():
        return "stalemate"
    return "a drawn position" if after.is_insufficient_material() else "it does not do it at once"
