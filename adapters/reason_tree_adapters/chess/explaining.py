"""What is wrong with a move, in a player's words. These are the search's findings, not claims."""

import chess

from reason_tree_adapters.chess.answers import points_won, written

SERIOUS_LOSS = 2
"""In points. A pawn may be a gambit."""


def explanation(board: chess.Board, line: list[str], missed: str, loss: str) -> str:
    """Such as "Qb8+ misses mate in 2 and loses the queen to Rxb8 (1. Qb8+ Rxb8)", or nothing."""
    faults = " and ".join(filter(None, [missed and f"misses {missed}", loss]))
    san = board.san(chess.Move.from_uci(line[0]))
    return faults and f"{san} {faults} ({written(board, line)})"


def mate_in_words(board: chess.Board, line: list[str]) -> str:
    """A line that the search rates as mate may stop short of it."""
    return f"mate in {(len(line) + 1) // 2}" if "#" in written(board, line) else "a mate"


def up_to_the_loss(board: chess.Board, line: list[str]) -> list[str]:
    """A line that loses material, less the moves that follow once it is lost for good."""
    end = len(line)
    for shorter in reversed(range(2, end, 2)):
        if points_kept(board, line[:shorter]) > -SERIOUS_LOSS:
            break
        end = shorter
    return line[:end]


def loss_in_words(board: chess.Board, line: list[str]) -> str:
    """Such as "loses the queen to Rxb8". A trade is no loss, even if the line stops halfway."""
    after = board.copy(stack=False)
    after.push_uci(line[0])
    if after.is_stalemate():
        return "gives stalemate"
    if len(line) < 2 or points_kept(board, line) > -SERIOUS_LOSS:
        return ""
    reply = chess.Move.from_uci(line[1])
    victim = after.piece_type_at(reply.to_square) or chess.PAWN
    at_once = victim != chess.PAWN and points_kept(board, line[:2]) <= -SERIOUS_LOSS
    lost = f"the {chess.piece_name(victim)}" if at_once else "material"
    return f"loses {lost} to {after.san(reply)}"


def points_kept(board: chess.Board, line: list[str]) -> int:
    """The points won over a line and, if it ends with a reply, by the best capture after that."""
    end = board.copy(stack=False)
    for move in line:
        end.push_uci(move)
    captures = end.generate_legal_captures() if end.turn == board.turn else ()
    regained = max((points_won(end, [capture.uci()]) for capture in captures), default=0)
    return points_won(board, line) + regained
