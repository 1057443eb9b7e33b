"""What the search found, as an answer for the gate."""

import math
from typing import Any

import chess

from reason_tree.contract import Candidate, Finding, Node, Proof, Reason, Run
from reason_tree_adapters.chess.adapter import Chess
from reason_tree_adapters.chess.plans import defence_of, plan_of
from reason_tree_verifiers.chess.certificate import Answer, ByRule, Mates, NoMate
from reason_tree_verifiers.chess.problem import ChessProblem

SHOWN_RIVALS = 5


def conclude(run: Run[ChessProblem], finding: Finding[Any, str]) -> Candidate | None:
    problem, board = run.problem, chess.Board(run.problem.fen)
    if not any(board.legal_moves):
        return Candidate(None, ByRule(kind="game_over"))
    if finding.kind == "goal" and finding.proof:
        return mating(board, finding.best.actions, finding.proof)
    if finding.kind == "stopped":
        return _best_guess(problem, board, finding.best)
    if problem.mate and finding.proof:
        defence = defence_of(finding.proof, finding.adapter_as(Chess).horizon)
        return Candidate(None, NoMate(kind="no_mate", defence=defence))
    return None


def answer_of(board: chess.Board, line: list[str], mate_in: int | None = None) -> Answer:
    san = board.san(chess.Move.from_uci(line[0]))
    return Answer(move=line[0], san=san, line=line, mate_in=mate_in)


def written(board: chess.Board, line: list[str]) -> str:
    return board.variation_san(map(chess.Move.from_uci, line))


def mating(board: chess.Board, line: list[str], proof: Proof[str]) -> Candidate:
    answer = answer_of(board, line, (len(line) + 1) // 2)
    return Candidate(answer, Mates(kind="mate", attack=plan_of(proof)))


def _best_guess(problem: ChessProblem, board: chess.Board, best: Node[Any, str]) -> Candidate:
    line = best.actions or [next(iter(board.legal_moves)).uci()]
    answer, (root, *path) = answer_of(board, line), best.path
    value = path[0].value if path else None
    rivals = [
        {"san": board.san(chess.Move.from_uci(rival.action)), "score": rounded(rival.value)}
        for rival in root.children
        if rival.action and rival.action != answer.move
    ]
    details = {"score": rounded(value), "rivals": rivals[:SHOWN_RIVALS]}
    text = f"{answer.san}{in_words(value)} ({written(board, line)})"
    if problem.mate:
        settle = [f"A proof for or against mate in {problem.mate} may come with more --max-nodes."]
        return Candidate(answer, text=text, details=details, settle=settle)
    reason = Reason(
        code="no_forced_mate",
        message="no forced mate was proved, and any other best move is the search's opinion",
    )
    settle = ["Only a mate can be verified. Try more --max-nodes, or ask for one with --mate N."]
    if root.check.note:
        reason = Reason(code="drawn", message=f"the game is {root.check.note}; no move matters")
        settle = ["Give a position in which mate is still possible."]
    return Candidate(answer, text=text, details=details, reason=reason, settle=settle)


def rounded(value: float | None) -> float | None:
    return round(value, 2) + 0.0 if value is not None and math.isfinite(value) else None


def in_words(value: float | None) -> str:
    """A clause for a score, with its leading comma."""
    if value is None or math.isnan(value):
        return ""
    if math.isinf(value):
        return ", seems to mate" if value > 0 else ", seems to be mated"
    return f", scoring {value:+.2f} pawns"
