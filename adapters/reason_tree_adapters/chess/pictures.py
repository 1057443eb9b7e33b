"""The board, from the side of the player who is asked to move."""

from collections.abc import Sequence

import chess

from reason_tree.contract import Grid, Picture, Result, TreeNode
from reason_tree_verifiers.chess.problem import side


def picture(result: Result, node: TreeNode | None) -> Sequence[Picture]:
    start = chess.Board(result.problem["fen"])
    if node is None or node.state is None:
        board, move = start, (result.answer or {}).get("move", "")
    else:
        board, move = chess.Board(node.state["fen"]), node.state["move"] or ""
    ranks, files = list(range(7, -1, -1)), list(range(8))
    if start.turn == chess.BLACK:
        ranks, files = files, ranks
    squares = [[chess.square(file, rank) for file in files] for rank in ranks]
    men = board.piece_map()
    cells = [[men[at].unicode_symbol() if at in men else "" for at in row] for row in squares]
    rows, columns = [chess.RANK_NAMES[y] for y in ranks], [chess.FILE_NAMES[x] for x in files]
    marked = [(y, x) for y in range(8) for x in range(8) if columns[x] + rows[y] in move]
    caption = f"{side(board.turn)} {'is checkmated' if board.is_checkmate() else 'to move'}"
    return [Grid(cells, rows, columns, marked, caption)]
