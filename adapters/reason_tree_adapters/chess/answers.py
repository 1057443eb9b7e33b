"""Lines of moves as answers, and in words."""

import math
from typing import Any

import chess

from reason_tree.contract import Finding
from reason_tree_adapters.chess.gain import POINTS
from reason_tree_verifiers.chess.certificate import Answer


def answer_of(board: chess.Board, line: list[str], mate_in: int | None = None) -> Answer:
    san = board.san(chess.Move.from_uci(line[0]))
    return Answer(move=line[0], san=san, line=line, mate_in=mate_in)


def written(board: chess.Board, line: list[str]) -> str:
    return board.variation_san(map(chess.Move.from_uci, line))


def points_won(board: chess.Board, line: list[str]) -> int:
    """By the side to move, over the whole line."""
    end = board.copy(stack=False)
    for move in line:
        end.push_uci(move)
    balance = [
        sum(POINTS[man.piece_type] * (1 if man.color == board.turn else -1) for man in men.values())
        for men in (board.piece_map(), end.piece_map())
    ]
    return balance[1] - balance[0]


def rounded(value: float | None) -> float | None:
    return round(value, 2) + 0.0 if value is not None and math.isfinite(value) else None


def in_words(value: float | None) -> str:
    """A clause for a score, with its leading comma."""
    if value is None or math.isnan(value):
        return ""
    if math.isinf(value):
        return ", seems to mate" if value > 0 else ", seems to be mated"
    if not (pawns := round(abs(value))):
        return ", rated about level"
    lead = f"{pawns} pawns" if pawns > 1 else "a pawn"
    return f", rated about {lead} {'ahead' if value > 0 else 'behind'}"


def main_line(finding: Finding[Any, str]) -> tuple[list[str], float]:
    """The best line, and its value to the attacker: infinite for a mate, NaN if unknown."""
    node = finding.best
    if finding.kind == "goal":
        return node.actions, math.inf
    while not finding.best.parent and node.children:
        node = node.children[0]
    if not node.parent:
        return [], 0.0 if node.check.note else math.nan
    value = node.path[1].value
    return node.actions, math.nan if value is None else value
