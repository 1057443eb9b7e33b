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
    return [
        Grid(
            [[men[at].unicode_symbol() if at in men else "" for at in row] for row in squares],
            [chess.RANK_NAMES[rank] for rank in ranks],
            [chess.FILE_NAMES[file] for file in files],
            [
                (y, x)
                for y, row in enumerate(squares)
                for x, at in enumerate(row)
                if chess.square_name(at) in move
            ],
            f"{side(board.turn)} {'is checkmated' if board.is_checkmate() else 'to move'}",
        )
    ]
