"""What the search found, as an answer for the gate."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import chess

from reason_tree.contract import Branch, Candidate, Finding, Proof, Reason, Run
from reason_tree_adapters.chess.adapter import Chess
from reason_tree_adapters.chess.answers import answer_of, in_words, points_won, rounded, written
from reason_tree_adapters.chess.engine import Advice, Advised
from reason_tree_adapters.chess.plans import defence_of, plan_of
from reason_tree_adapters.chess.proving import MoveProver
from reason_tree_adapters.chess.trees import line_branch, tree_of
from reason_tree_verifiers.chess.certificate import ByRule, Mates, NoMate
from reason_tree_verifiers.chess.problem import ChessProblem

SHOWN_RIVALS = 5
MATING_LEAD = 3
"""In pawns: with a smaller lead, there is no reason to suggest looking for a mate."""


@dataclass(frozen=True)
class Choice:
    """The move that is rated best, by the search or by an engine."""

    line: list[str]
    value: float | None
    chooser: str
    rivals: list[dict[str, Any]]
    tree: Callable[[], Branch]


def choosing(problem: ChessProblem) -> str:
    """The strategy that chooses a move. With a gain to prove, it leaves most of the budget."""
    return "settle@25%" if problem.gain else "settle"


async def conclude(run: Run[ChessProblem], finding: Finding[Any, str]) -> Candidate | None:
    problem, board = run.problem, chess.Board(run.problem.fen)
    if not any(board.legal_moves):
        return Candidate(None, ByRule(kind="game_over"))
    if finding.kind == "exhausted":
        if problem.mate and finding.proof:
            defence = defence_of(finding.proof, finding.adapter_as(Chess).horizon)
            return Candidate(None, NoMate(kind="no_mate", defence=defence))
        return None
    engine, advice = None, None
    if isinstance(finding.adapter, Advised):
        engine = finding.adapter.engine
        if finding.kind == "stopped" and not problem.mate:
            finding, advice = await _with_the_engine(run, finding.adapter, finding)
    prover = MoveProver(run, problem, engine)
    if mate := _mate_in_time(problem, board, finding):
        return await prover.finish(mate, checking=False)
    choice = _engines_choice(board, advice) if advice else _own_choice(board, finding)
    if problem.gain:
        return await _gain(prover, choice)
    return _guess(problem, board, choice, finding.best.path[0].check.note)


async def _with_the_engine(
    run: Run[ChessProblem], adapter: Advised, finding: Finding[Any, str]
) -> tuple[Finding[Any, str], Advice | None]:
    """Search further only for a mate that the engine has promised, or if the engine has failed."""
    advice = await adapter.advice(finding.best.path[0].state)
    if not advice:
        return await run.explore(adapter, run.problem, choosing(run.problem)), None
    if advice.mate:
        strategy = "proof@10%" if run.problem.gain else "proof@50%,alphabeta"
        if (longer := await run.explore(adapter, run.problem, strategy)).kind == "goal":
            return longer, None
    return finding, advice


def _mate_in_time(
    problem: ChessProblem, board: chess.Board, finding: Finding[Any, str]
) -> Candidate | None:
    if finding.kind != "goal" or not finding.proof:
        return None
    mate = mating(board, finding.best.actions, finding.proof)
    too_slow = problem.within and mate.answer.mate_in > problem.within
    return None if too_slow else replace(mate, tree=finding.tree())


def _own_choice(board: chess.Board, finding: Finding[Any, str]) -> Choice:
    line = finding.best.actions or [next(iter(board.legal_moves)).uci()]
    root, *path = finding.best.path
    rivals = [
        {
            "san": board.san(chess.Move.from_uci(rival.action)),
            "score": (score := rounded(rival.value)),
            "at_most": score is not None and "upper bound" in rival.note,
        }
        for rival in root.children
        if rival.action and rival.action != line[0]
    ]
    value = path[0].value if path else None
    return Choice(line, value, "the search", rivals[:SHOWN_RIVALS], finding.tree)


def _engines_choice(board: chess.Board, advice: Advice) -> Choice:
    shown = line_branch(
        board, advice.line, "survived", "the engine's choice", rounded(advice.value)
    )
    return Choice(advice.line, advice.value, "the engine", [], lambda: tree_of(board, shown))


async def _gain(prover: MoveProver, choice: Choice) -> Candidate:
    """A gain can be true and still lose, so only the move that is rated best is offered."""
    run, problem, board = prover.run, prover.problem, prover.board
    proof = await prover.decide(choice.line[0])
    if proof and proof.wins:
        if choice.value == -math.inf:
            run.warn("The gain may not be worth having: every move seems to allow mate.")
        return await prover.finish(await prover.gaining(proof, choice.line), checking=False)
    guess = _guess(problem, board, choice)
    chosen = f"{guess.answer.san}, {choice.chooser}'s choice"
    message = f"no gain of {problem.gain} was proved for {chosen}"
    settle = ["Try more --max-nodes" + (", or a smaller --gain." if problem.gain != 1 else ".")]
    if not problem.within:
        settle.append("With --within M, it can be refuted too.")
    if proof:
        other = await prover.no_gain()
        if isinstance(other, Candidate):
            return other
        message = f"{chosen}, does not force the gain in time"
        settle = ["Try a larger --within, or more --max-nodes."]
        if other:
            san = answer_of(board, [other]).san
            message += f"; {san} seems to, but {choice.chooser} rates it lower"
            settle = [f"To verify that move all the same, run check with --answer {san}."]
    return replace(guess, reason=Reason(code="no_forced_gain", message=message), settle=settle)


def gain_advice(board: chess.Board, line: list[str]) -> list[str]:
    """A line may stop short of a recapture, so the mover's last move counts only if it is safe."""
    end = board.copy(stack=False)
    for move in line:
        end.push_uci(move)
    is_cut_short = end.turn != board.turn and end.is_attacked_by(end.turn, end.peek().to_square)
    points = points_won(board, line[:-1] if is_cut_short else line)
    return [f"It seems to win material: --gain {min(points, 2)} may prove that."] * (points > 0)


def mating(board: chess.Board, line: list[str], proof: Proof[str]) -> Candidate:
    answer = answer_of(board, line, (len(line) + 1) // 2)
    return Candidate(answer, Mates(kind="mate", attack=plan_of(proof)))


def _guess(problem: ChessProblem, board: chess.Board, choice: Choice, drawn: str = "") -> Candidate:
    answer = answer_of(board, choice.line)
    guess = Candidate(
        answer,
        text=f"{answer.san}{in_words(choice.value)} ({written(board, choice.line)})",
        details={"score": rounded(choice.value), "rivals": choice.rivals},
        tree=choice.tree(),
    )
    if problem.mate:
        settle = [f"A proof for or against mate in {problem.mate} may come with more --max-nodes."]
        return replace(guess, settle=settle)
    if drawn:
        reason = Reason(code="drawn", message=f"the game is {drawn}; no move matters")
        settle = ["Give a position in which mate is still possible."]
        return replace(guess, reason=reason, settle=settle)
    message = f"no forced mate was proved, and any other best move is {choice.chooser}'s opinion"
    settle = gain_advice(board, choice.line)
    if (choice.value or 0) >= MATING_LEAD:
        settle.append("To look harder for a mate, give --mate N.")
    settle = settle or [f"Only a mate or a gain can be proved, and {choice.chooser} sees neither."]
    return replace(guess, reason=Reason(code="no_forced_mate", message=message), settle=settle)
