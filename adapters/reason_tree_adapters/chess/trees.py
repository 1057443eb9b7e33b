"""Lines and plans, as trees to show."""

from collections import deque
from itertools import pairwise
from typing import Literal

import chess

from reason_tree.contract import Branch
from reason_tree_verifiers.chess.certificate import Plan
from reason_tree_verifiers.chess.problem import ChessProblem

SHOWN_MOVES = 400


def tree_of(board: chess.Board, *branches: Branch) -> Branch:
    state = {"fen": board.fen(), "move": None}
    return Branch("start", "survived", state=state, children=list(branches))


def line_branch(
    board: chess.Board,
    line: list[str],
    fate: Literal["survived", "refuted", "open"],
    note: str = "",
    score: float | None = None,
) -> Branch:
    board, branches = board.copy(), []
    for ply, uci in enumerate(line):
        san = board.san_and_push(chess.Move.from_uci(uci))
        state = {"fen": board.fen(), "move": uci}
        branches.append(Branch(san, fate, "", score, state, opponent=ply % 2 == 1))
    for branch, following in pairwise(branches):
        branch.children.append(following)
    branches[0].note = note
    return branches[0]


def attack_tree(board: chess.Board, attack: Plan, line: list[str], points: int) -> Branch:
    """The line first, and then the other defences, breadth first, as far as there is room."""
    root = tree_of(board, line_branch(board, line, "survived"))
    waiting, room = deque([(root, attack[0])]), SHOWN_MOVES
    while waiting:
        branch, step = waiting.popleft()
        if len(step) > room:
            branch.note = "the certificate goes on from here"
            continue
        room -= len(step)
        position = chess.Board(branch.state["fen"])
        if not step:
            kept = f"keeps a gain of at least {points} point{'s' * (points != 1)}"
            branch.note = "checkmate" if position.is_checkmate() else kept
        shown = {child.state["move"]: child for child in branch.children}
        for move, later in step.items():
            if move not in shown:
                shown[move] = line_branch(position, [move], "survived")
                shown[move].opponent = position.turn != board.turn
                branch.children.append(shown[move])
            waiting.append((shown[move], attack[later]))
    return root


def with_untried(problem: ChessProblem, tree: Branch) -> Branch:
    """One good move beside a few that fail would read as the only one, so count the rest."""
    if (untried := chess.Board(problem.fen).legal_moves.count() - len(tree.children)) > 0:
        moves = f"{untried} other move{'s' * (untried > 1)}"
        bound = " with --within M" if problem.gain else " with --mate N"
        flags = "--only" if problem.mate or problem.within else f"--only{bound}"
        note = "not ruled out" if problem.only else f"not ruled out; {flags} tries them all"
        tree.children.insert(1, Branch(moves, "open", note))
    return tree
