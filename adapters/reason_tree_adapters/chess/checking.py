"""`check`: what can be proved of a move that someone proposes."""

import math
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

import chess

from reason_tree.contract import Branch, Candidate, Finding, InputError, Proof, Reason, Run
from reason_tree_adapters.chess.adapter import Chess
from reason_tree_adapters.chess.conclude import answer_of, in_words, mating, rounded, written
from reason_tree_adapters.chess.engine import searching
from reason_tree_adapters.chess.notation import plain_move, read_move
from reason_tree_adapters.chess.plans import defence_of, longest_line, plan_of
from reason_tree_verifiers.chess.certificate import Allows, Answer, ByRule, Misses
from reason_tree_verifiers.chess.problem import ChessProblem

_Finding = Finding[Any, str]


async def read_answer(run: Run[ChessProblem], text: str) -> Candidate:
    board = chess.Board(run.problem.fen)
    try:
        move = read_move(board, text)
    except ValueError as error:
        raise InputError(f"--answer: {error}", field="answer") from None
    if move is None:
        with suppress(ValueError):  # A phone's keyboard turns bxc3 into Bxc3.
            if other := read_move(board, plain_move(text).replace("B", "b", 1)):
                run.warn(f"A capital B is a bishop. If you meant {board.san(other)}, write that.")
        answer = Answer(move=plain_move(text), san=None, line=[], mate_in=None)
        return Candidate(answer, ByRule(kind="illegal"))
    proposed = _ProposedMove(run, board, move.uci())
    return await (proposed.for_mate() if run.problem.mate else proposed.for_any_proof())


class _ProposedMove:
    def __init__(self, run: Run[ChessProblem], board: chess.Board, move: str) -> None:
        self.run, self.problem, self.board, self.move = run, run.problem, board, move
        self.us, self.them = board.turn, not board.turn

    async def for_mate(self) -> Candidate:
        assert self.problem.mate
        attack = await self._attack(self.problem.mate - 1, "proof")
        if attack.kind == "goal":
            return self._mates(attack)
        if attack.kind == "exhausted" and attack.proof:
            defence = defence_of(attack.proof, attack.adapter_as(Chess).horizon)
            line = [self.move, *longest_line(defence)]
            return self._refuted(line, Misses(kind="misses", defence=defence), "no mate in time")
        answer = answer_of(self.board, [self.move])
        settle = [f"More --max-nodes may show whether it mates in {self.problem.mate}."]
        return Candidate(answer, text=answer.san, settle=settle)

    async def for_any_proof(self) -> Candidate:
        """Does it mate? If not, does it allow a mate that the best move avoids?"""
        attack = await self._attack(None, "proof@10%")
        if attack.kind == "goal":
            return self._mates(attack)
        counter = await self._explore(self.them, None, self.move, "proof@5%,alphabeta@40%")
        line, value = _main_line(counter)
        if value == -math.inf and (attack := await self._attack(None, "alphabeta")).kind == "goal":
            return self._mates(attack)
        share = "20" if counter.kind == "goal" else "100"
        ours, best = _main_line(await self._explore(self.us, None, None, f"alphabeta@{share}%"))
        if counter.kind == "goal" and ours and ours[0] != self.move and best != -math.inf:
            return await self._allows(counter, ours[0]) or self._undecided(line, -value, ours, best)
        return self._undecided(line, -value, ours, best)

    async def _allows(self, counter: _Finding, instead: str) -> Candidate | None:
        assert counter.proof
        moves = (counter.best.depth + 1) // 2
        escape = await self._explore(self.them, moves, instead, "proof")
        if escape.kind != "exhausted" or not escape.proof:
            return None
        certificate = Allows(
            kind="allows",
            attack=plan_of(counter.proof),
            instead=instead,
            defence=defence_of(escape.proof, escape.adapter_as(Chess).horizon),
        )
        rival = self._branch([instead], "survived", f"avoids mate in {moves}")
        line = [self.move, *counter.best.actions]
        return self._refuted(line, certificate, f"allows mate in {moves}", rival)

    async def _attack(self, mate: int | None, strategy: str) -> _Finding:
        async with searching(self.run, self.us, mate, self.move) as adapter:
            return await self.run.explore(adapter, self.problem, strategy)

    async def _explore(
        self, attacker: bool, mate: int | None, after: str | None, strategy: str
    ) -> _Finding:
        adapter = Chess(self.problem, attacker, mate, after)
        return await self.run.explore(adapter, self.problem, strategy)

    def _mates(self, attack: _Finding) -> Candidate:
        proof = Proof([(self.move, attack.proof or Proof())])
        first = self._branch([self.move], "survived", "")
        first.children = attack.tree().children
        candidate = mating(self.board, [self.move, *attack.best.actions], proof)
        return replace(candidate, tree=self._tree(first))

    def _refuted(self, line: list[str], certificate: Any, note: str, *rivals: Branch) -> Candidate:
        shown = self._branch(line, "refuted", f"{note}: {written(self.board, line)}")
        return Candidate(answer_of(self.board, line), certificate, tree=self._tree(shown, *rivals))

    def _undecided(self, reply: list[str], value: float, ours: list[str], best: float) -> Candidate:
        line = [self.move, *reply]
        answer = answer_of(self.board, line)
        tree = self._tree(self._branch(line, "survived", "", value))
        details: dict[str, Any] = {"score": rounded(value)}
        message = f"{answer.san} is legal, and no proof was found for or against it"
        if value == -math.inf:
            message += "; it seems to allow mate, but no other move was shown to avoid that"
        if ours:
            favourite = answer_of(self.board, ours).san
            details["favourite"] = {"san": favourite, "score": rounded(best)}
            if ours[0] == self.move:
                message += "; it is also the search's own choice"
            else:
                message += f"; the search prefers {favourite}{in_words(best)}"
                tree.children.append(self._branch(ours, "open", "", best))
        return Candidate(
            answer,
            text=f"{answer.san}{in_words(value)} ({written(self.board, line)})",
            details=details,
            reason=Reason(code="not_provable", message=message),
            settle=["Only mates can be verified. To hold the move to one, give --mate N."],
            tree=tree,
        )

    def _tree(self, *branches: Branch) -> Branch:
        state = {"fen": self.problem.fen, "move": None}
        return Branch("start", "survived", state=state, children=list(branches))

    def _branch(self, line: list[str], fate: Any, note: str, value: float | None = None) -> Branch:
        board, branches = self.board.copy(), []
        for ply, uci in enumerate(line):
            san = board.san_and_push(chess.Move.from_uci(uci))
            state = {"fen": board.fen(), "move": uci}
            branches.append(Branch(san, fate, "", rounded(value), state, opponent=ply % 2 == 1))
        for branch, following in pairwise(branches):
            branch.children.append(following)
        branches[0].note = note
        return branches[0]


def _main_line(finding: _Finding) -> tuple[list[str], float]:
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
