"""`check`: what can be proved of a move, or a line, that someone proposes."""

import math
from dataclasses import replace
from typing import Any

import chess

from reason_tree.contract import Branch, Candidate, Finding, InputError, Proof, Reason, Run
from reason_tree_adapters.chess.adapter import Chess
from reason_tree_adapters.chess.answers import (
    answer_of,
    in_words,
    loss_in_words,
    main_line,
    points_won,
    rounded,
    written,
)
from reason_tree_adapters.chess.conclude import gain_advice, mating
from reason_tree_adapters.chess.engine import searching
from reason_tree_adapters.chess.lines import read_line
from reason_tree_adapters.chess.plans import defence_of, longest_line, plan_of
from reason_tree_adapters.chess.proving import MoveProver
from reason_tree_adapters.chess.trees import line_branch, tree_of
from reason_tree_verifiers.chess.certificate import (
    Allows,
    Answer,
    ByRule,
    LineMove,
    Misses,
    Plan,
    WholeLine,
)
from reason_tree_verifiers.chess.problem import ChessProblem

DISAGREEMENT = 1.5
"""In pawns: how far below the search's choice a proved gain must score to get a warning."""

_Finding = Finding[Any, str]


async def read_answer(run: Run[ChessProblem], text: str) -> Candidate:
    board = chess.Board(run.problem.fen)
    try:
        line, illegal = read_line(board, text, run.warn)
    except ValueError as error:
        raise InputError(f"--answer: {error}", field="answer") from None
    proved: list[LineMove] = []
    first = None
    for ply in range(0, len(line), 2):
        found = await _ProposedMove(run, _later(run.problem, line[:ply]), line[ply]).check()
        first = first or found
        if not found.certificate:
            if ply and not illegal:
                return _undecided_line(board, line, ply, found)
            break
        if found.certificate.kind not in ("mate", "gain", "only"):
            return _bad_line(board, line[:ply], found)
        proved.append(LineMove(ply=ply, answer=found.answer, proof=found.certificate))
        if run.problem.gain and points_won(board, line[: ply + 1]) >= run.problem.gain:
            break
    if illegal:
        answer = Answer(move=illegal, san=None, line=[], mate_in=None)
        return _bad_line(board, line, Candidate(answer, ByRule(kind="illegal")))
    assert first
    if len(line) == 1 or not proved:
        return first
    if len(line) > 2 * len(proved):
        reached = written(board, line[: 2 * len(proved) - 1])
        run.warn(f"The gain is reached with {reached}. The moves after that were only found legal.")
    return Candidate(
        first.answer.model_copy(update={"line": line}),
        WholeLine(kind="line", moves=proved),
        tree=tree_of(board, line_branch(board, line, "survived")),
    )


def _later(problem: ChessProblem, line: list[str]) -> ChessProblem:
    """The question as it stands after some moves."""
    board = chess.Board(problem.fen)
    for move in line:
        board.push_uci(move)
    won, played = points_won(chess.Board(problem.fen), line), len(line) // 2
    return problem.model_copy(
        update={
            "fen": board.fen(),
            "mate": problem.mate and problem.mate - played,
            "within": problem.within and problem.within - played,
            "gain": problem.gain and problem.gain - won,
            "only": problem.only and not line,
        }
    )


def _bad_line(board: chess.Board, before: list[str], refuted: Candidate) -> Candidate:
    if not before:
        return refuted
    line = before + refuted.answer.line
    bad = LineMove(ply=len(before), answer=refuted.answer, proof=refuted.certificate)
    tree = tree_of(board, line_branch(board, line, "refuted", written(board, line)))
    return Candidate(answer_of(board, line), WholeLine(kind="bad_line", moves=[bad]), tree=tree)


def _undecided_line(board: chess.Board, line: list[str], ply: int, found: Candidate) -> Candidate:
    why = found.reason.message if found.reason else f"{found.answer.san} was not decided"
    reason = Reason(code="not_provable", message=f"after {written(board, line[:ply])}, {why}")
    return Candidate(
        answer_of(board, line), text=written(board, line), reason=reason, settle=found.settle
    )


class _ProposedMove:
    def __init__(self, run: Run[ChessProblem], problem: ChessProblem, move: str) -> None:
        self.run, self.problem, self.move = run, problem, move
        self.board, self.prover = chess.Board(problem.fen), MoveProver(run, problem)
        self.us, self.them = self.board.turn, not self.board.turn

    async def check(self) -> Candidate:
        if self.problem.gain:
            return await self.for_gain()
        return await (self.for_mate() if self.problem.mate else self.for_any_proof())

    async def for_gain(self) -> Candidate:
        counter = await self._explore(self.them, None, self.move, "alphabeta@4%")
        reply, value = main_line(counter)
        if value == -math.inf or self.board.gives_checkmate(chess.Move.from_uci(self.move)):
            mate = self.problem.within and self.problem.within - 1
            if (attack := await self._attack(mate, "proof@20%")).kind == "goal":
                return await self.prover.finish(self._mates(attack), checking=True)
        ours, best = main_line(await self._explore(self.us, None, None, "alphabeta@4%"))
        proof = await self.prover.decide(self.move)
        if not proof:
            settle = ["Try more --max-nodes. With --within M, a move can be refuted too."]
            return replace(self._undecided(reply, -value, ours, best), settle=settle)
        if not proof.wins:
            return self._misses(proof.plan, "no gain in time")
        if value == math.inf or (ours and ours[0] != self.move and best + value >= DISAGREEMENT):
            line = written(self.board, [self.move, *reply])
            warning = f"The gain may not be worth having: the search expects {line}"
            warning += in_words(-value)
            if ours and ours[0] != self.move:
                warning += f", and prefers {answer_of(self.board, ours).san}{in_words(best)}"
            self.run.warn(f"{warning}.")
        found = await self.prover.gaining(proof, [self.move, *reply])
        return await self.prover.finish(found, checking=True)

    def _misses(self, defence: Plan, note: str) -> Candidate:
        line = [self.move, *longest_line(defence)]
        if loss := loss_in_words(self.board, line):
            note += f", and {loss}"
        return self._refuted(line, Misses(kind="misses", defence=defence), note)

    async def for_mate(self) -> Candidate:
        assert self.problem.mate
        attack = await self._attack(self.problem.mate - 1, "proof")
        if attack.kind == "goal":
            return await self.prover.finish(self._mates(attack), checking=True)
        if attack.kind == "exhausted" and attack.proof:
            defence = defence_of(attack.proof, attack.adapter_as(Chess).horizon)
            return self._misses(defence, "no mate in time")
        answer = answer_of(self.board, [self.move])
        settle = [f"More --max-nodes may show whether it mates in {self.problem.mate}."]
        return Candidate(answer, text=answer.san, settle=settle)

    async def for_any_proof(self) -> Candidate:
        """Does it mate? If not, does it allow a mate that the best move avoids?"""
        attack = await self._attack(None, "proof@10%")
        if attack.kind == "goal":
            return self._mates(attack)
        counter = await self._explore(self.them, None, self.move, "proof@5%,alphabeta@40%")
        line, value = main_line(counter)
        if value == -math.inf and (attack := await self._attack(None, "alphabeta")).kind == "goal":
            return self._mates(attack)
        share = "20" if counter.kind == "goal" else "100"
        ours, best = main_line(await self._explore(self.us, None, None, f"alphabeta@{share}%"))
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
        rival = line_branch(self.board, [instead], "survived", f"avoids mate in {moves}")
        line = [self.move, *counter.best.actions]
        return self._refuted(line, certificate, f"allows mate in {moves}", rival)

    async def _attack(self, mate: int | None, strategy: str) -> _Finding:
        async with searching(self.run, self.problem, self.us, mate, self.move) as adapter:
            return await self.run.explore(adapter, self.problem, strategy)

    async def _explore(
        self, attacker: bool, mate: int | None, after: str | None, strategy: str
    ) -> _Finding:
        adapter = Chess(self.problem, attacker, mate, after)
        return await self.run.explore(adapter, self.problem, strategy)

    def _mates(self, attack: _Finding) -> Candidate:
        proof = Proof([(self.move, attack.proof or Proof())])
        first = line_branch(self.board, [self.move], "survived", "")
        first.children = attack.tree().children
        candidate = mating(self.board, [self.move, *attack.best.actions], proof)
        return replace(candidate, tree=tree_of(self.board, first))

    def _refuted(self, line: list[str], certificate: Any, note: str, *rivals: Branch) -> Candidate:
        shown = line_branch(self.board, line, "refuted", f"{note}: {written(self.board, line)}")
        return Candidate(
            answer_of(self.board, line), certificate, tree=tree_of(self.board, shown, *rivals)
        )

    def _undecided(self, reply: list[str], value: float, ours: list[str], best: float) -> Candidate:
        line = [self.move, *reply]
        answer = answer_of(self.board, line)
        tree = tree_of(self.board, line_branch(self.board, line, "survived", "", rounded(value)))
        details: dict[str, Any] = {"score": rounded(value)}
        message = f"{answer.san} is legal, and no proof was found for or against it"
        if value == -math.inf:
            message += "; it seems to allow mate, but no other move was shown to avoid that"
        elif loss := loss_in_words(self.board, line):
            message += f"; it seems that it {loss}"
        if ours and ours[0] != self.move and best == math.inf != value:
            mate = (
                f"mate in {(len(ours) + 1) // 2}" if "#" in written(self.board, ours) else "a mate"
            )
            message += f"; it seems to miss {mate} ({written(self.board, ours)})"
        if ours:
            favourite = answer_of(self.board, ours).san
            details["favourite"] = {"san": favourite, "score": rounded(best)}
            if ours[0] == self.move:
                message += "; it is also the search's own choice"
            else:
                message += f"; the search prefers {favourite}{in_words(best)}"
                tree.children.append(line_branch(self.board, ours, "open", "", rounded(best)))
        return Candidate(
            answer,
            text=f"{answer.san}{in_words(value)} ({written(self.board, line)})",
            details=details,
            reason=Reason(code="not_provable", message=message),
            settle=[*gain_advice(self.board, line), "To hold the move to a mate, give --mate N."],
            tree=tree,
        )
