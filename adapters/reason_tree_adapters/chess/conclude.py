"""What the search found, as an answer for the gate."""

import math
from dataclasses import replace
from typing import Any

import chess

from reason_tree.contract import Candidate, Finding, Node, Proof, Reason, Run
from reason_tree_adapters.chess.adapter import Chess
from reason_tree_adapters.chess.answers import answer_of, in_words, points_won, rounded, written
from reason_tree_adapters.chess.plans import defence_of, plan_of
from reason_tree_adapters.chess.proving import MoveProver
from reason_tree_verifiers.chess.certificate import ByRule, Mates, NoMate
from reason_tree_verifiers.chess.problem import ChessProblem

SHOWN_RIVALS = 5


async def conclude(run: Run[ChessProblem], finding: Finding[Any, str]) -> Candidate | None:
    problem, board = run.problem, chess.Board(run.problem.fen)
    if not any(board.legal_moves):
        return Candidate(None, ByRule(kind="game_over"))
    prover = MoveProver(run, problem)
    if mate := _mate_in_time(problem, board, finding):
        return await prover.finish(mate, checking=False)
    if problem.gain and finding.kind != "exhausted":
        return await _gain(prover, finding)
    if finding.kind == "stopped":
        return _best_guess(problem, board, finding.best)
    if problem.mate and finding.proof:
        defence = defence_of(finding.proof, finding.adapter_as(Chess).horizon)
        return Candidate(None, NoMate(kind="no_mate", defence=defence))
    return None


def _mate_in_time(
    problem: ChessProblem, board: chess.Board, finding: Finding[Any, str]
) -> Candidate | None:
    if finding.kind != "goal" or not finding.proof:
        return None
    mate = mating(board, finding.best.actions, finding.proof)
    too_slow = problem.within and mate.answer.mate_in > problem.within
    return None if too_slow else replace(mate, tree=finding.tree())


async def _gain(prover: MoveProver, finding: Finding[Any, str]) -> Candidate:
    """A gain can be true and still lose, so only the search's own choice is offered.

    If the first choice has no cheap proof, a deeper search chooses again.
    """
    run, problem, board = prover.run, prover.problem, prover.board
    proof = await prover.decide(finding.best.actions[0], 30) if finding.best.actions else None
    if not (proof and proof.wins) and finding.kind != "goal":
        deeper = await run.explore(Chess(problem, board.turn, None), problem, "alphabeta@30%")
        if mate := _mate_in_time(problem, board, deeper):
            return await prover.finish(mate, checking=False)
        if deeper.best.actions:
            finding = deeper
            proof = await prover.decide(finding.best.actions[0])
    if proof and proof.wins:
        if finding.best.path[1].value == -math.inf:
            run.warn("The gain may not be worth having: every move seems to allow mate.")
        found = await prover.gaining(proof, finding.best.actions)
        return await prover.finish(found, checking=False)
    guess = _best_guess(problem, board, finding.best)
    message = f"no gain of {problem.gain} was proved for {guess.answer.san}, the search's choice"
    settle = ["Try more --max-nodes or a smaller --gain. With --within M it can be refuted too."]
    if proof:
        other = await prover.no_gain()
        if isinstance(other, Candidate):
            return other
        message = f"{guess.answer.san}, the search's choice, does not force the gain in time"
        settle = ["Try a larger --within, or more --max-nodes."]
        if other:
            san = answer_of(board, [other]).san
            message += f"; {san} seems to, but the search rates it lower"
            settle = [f"To verify that move all the same, run check with --answer {san}."]
    reason = Reason(code="no_forced_gain", message=message)
    return replace(guess, reason=reason, settle=settle, tree=finding.tree())


def gain_advice(board: chess.Board, line: list[str]) -> list[str]:
    """A line that ends with the mover's own capture may be cut short, so that move is left out."""
    points = points_won(board, line[: max(len(line) // 2 * 2, 1)])
    return [f"It seems to win material: --gain {min(points, 2)} may prove that."] * (points > 0)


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
    settle = [*gain_advice(board, line), "To look for a mate, give more --max-nodes, or --mate N."]
    if root.check.note:
        reason = Reason(code="drawn", message=f"the game is {root.check.note}; no move matters")
        settle = ["Give a position in which mate is still possible."]
    return Candidate(answer, text=text, details=details, reason=reason, settle=settle)
