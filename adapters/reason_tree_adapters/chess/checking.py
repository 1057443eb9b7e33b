"""`check`: a line is judged one move at a time, up to its first bad one."""

from dataclasses import replace

import chess

from reason_tree.contract import Branch, Candidate, InputError, Reason, Run
from reason_tree_adapters.chess.answers import answer_of, written
from reason_tree_adapters.chess.explaining import points_kept
from reason_tree_adapters.chess.lines import read_line
from reason_tree_adapters.chess.proposed import SEEMS_WRONG, ProposedMove
from reason_tree_adapters.chess.trees import line_branch, tree_of
from reason_tree_verifiers.chess.certificate import Answer, ByRule, LineMove, WholeLine
from reason_tree_verifiers.chess.problem import ChessProblem


async def read_answer(run: Run[ChessProblem], text: str) -> Candidate:
    board = chess.Board(run.problem.fen)
    try:
        line, illegal = read_line(board, text, run.warn)
    except ValueError as error:
        raise InputError(f"--answer: {error}", field="answer") from None
    findings = await _judge_each_move(run, line)
    ply, last = max(findings.items(), default=(0, None))
    if last and last.certificate and last.certificate.kind not in ("mate", "gain", "only"):
        return _refuted_line(board, line[:ply], last)
    if illegal:
        answer = Answer(move=illegal, san=None, line=[], mate_in=None)
        tree = tree_of(board, Branch(illegal, "refuted", "illegal")) if line else None
        return _refuted_line(board, line, Candidate(answer, ByRule(kind="illegal"), tree=tree))
    assert last
    if len(line) == 1:
        return last
    if all(found.certificate for found in findings.values()):
        return _proved_line(run, line, findings)
    if not _seems_wrong(last):
        ply = min(ply for ply, found in findings.items() if not found.certificate)
    return _undecided_line(board, line, ply, findings[ply])


async def _judge_each_move(run: Run[ChessProblem], line: list[str]) -> dict[int, Candidate]:
    """By ply, for the mover's moves. Those with a gain in hand are left out unless they lose it."""
    findings: dict[int, Candidate] = {}
    plies, gain_made = range(0, len(line), 2), False
    for ply in plies:
        problem = run.problem.after(line[:ply])
        move = ProposedMove(run, problem, line[ply], among=len(plies))
        in_hand = problem.gain is not None and (gain_made or problem.gain <= 0)
        if found := await (move.gives_gain_back() if in_hand else move.check()):
            findings[ply] = found
            if _ends_the_line(run.problem, findings):
                break
        if problem.gain is not None and ply != plies[-1]:
            gain_made = gain_made or await move.makes_gain()
    return findings


def _ends_the_line(problem: ChessProblem, findings: dict[int, Candidate]) -> bool:
    """With no question asked and no mate in sight, a sound move needs no proof."""
    *earlier, last = findings.values()
    if last.certificate:
        return last.certificate.kind not in ("mate", "gain", "only")
    needs_proof = problem.mate or problem.gain or any(found.certificate for found in earlier)
    return bool(needs_proof) or _seems_wrong(last)


def _seems_wrong(found: Candidate) -> bool:
    return found.reason is not None and found.reason.code == SEEMS_WRONG


def _proved_line(
    run: Run[ChessProblem], line: list[str], findings: dict[int, Candidate]
) -> Candidate:
    board, proved = chess.Board(run.problem.fen), line[: max(findings) + 1]
    answer = findings[0].answer.model_copy(update={"line": line})
    tree = tree_of(board, line_branch(board, line, "survived"))
    if len(line) > len(proved) + 1:
        if not _ends_with_the_gain(run.problem, line):
            message = (
                f"{written(board, proved)} seems to win material, but the line ends without it"
            )
            return Candidate(
                answer_of(board, line),
                text=written(board, line),
                reason=Reason(code="not_provable", message=message),
                settle=[f"End the line at {written(board, proved)}, or play it on to the gain."],
                tree=tree,
            )
        run.warn(
            f"The gain is reached with {written(board, proved)}. The moves after that are legal "
            "and seem to keep it, which was not proved."
        )
    moves = [
        LineMove(ply=ply, answer=found.answer, proof=found.certificate)
        for ply, found in findings.items()
    ]
    return Candidate(answer, WholeLine(kind="line", moves=moves), tree=tree)


def _ends_with_the_gain(problem: ChessProblem, line: list[str]) -> bool:
    """After the mover's last move, and still after any reply to it that the line gives."""
    board, to_last_move = chess.Board(problem.fen), line[: (len(line) - 1) // 2 * 2 + 1]
    if written(board, line).endswith("#"):
        return line == to_last_move
    return min(points_kept(board, to_last_move), points_kept(board, line)) >= (problem.gain or 0)


def _refuted_line(board: chess.Board, before: list[str], refuted: Candidate) -> Candidate:
    if not before:
        return refuted
    bad = LineMove(ply=len(before), answer=refuted.answer, proof=refuted.certificate)
    return Candidate(
        answer_of(board, before + refuted.answer.line),
        WholeLine(kind="bad_line", moves=[bad]),
        details=refuted.details,
        tree=_leading_to(board, before, refuted.tree),
    )


def _undecided_line(board: chess.Board, line: list[str], ply: int, found: Candidate) -> Candidate:
    why = found.reason or Reason(code="budget", message=f"{found.answer.san} was not decided")
    where = f"after {written(board, line[:ply])}, " if ply else ""
    return replace(
        found,
        answer=answer_of(board, line),
        text=written(board, line),
        reason=Reason(code=why.code, message=where + why.message),
        tree=_leading_to(board, line[:ply], found.tree),
    )


def _leading_to(board: chess.Board, before: list[str], later: Branch | None) -> Branch | None:
    """A tree of the position after some moves, with those moves in front."""
    if not (before and later):
        return later
    first = last = line_branch(board, before, "survived")
    while last.children:
        [last] = last.children
    last.children = later.children
    return tree_of(board, first)
