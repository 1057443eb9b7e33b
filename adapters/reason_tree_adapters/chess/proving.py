"""Side searches for what the question asks of one move: a mate, a gain, or to be the only one."""

import sys
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import chess

from reason_tree.contract import Candidate, Finding, Proof, Reason, Run
from reason_tree_adapters.chess.adapter import Chess
from reason_tree_adapters.chess.answers import answer_of
from reason_tree_adapters.chess.engine import AdvisedGain, Engine
from reason_tree_adapters.chess.gain import MaterialGain
from reason_tree_adapters.chess.plans import defence_of, gain_plan, longest_line, plan_of
from reason_tree_adapters.chess.trees import attack_tree, line_branch, tree_of, with_untried
from reason_tree_verifiers.chess.certificate import Cooked, Gains, NoGain, OnlyMove, Plan
from reason_tree_verifiers.chess.problem import MAX_WITHIN, ChessProblem

QUICK_GAIN_NODES = 40_000
"""For each bound on a gain's moves, until one takes more."""
LARGER_GAIN_NODES = 4_000
"""For each try at a larger gain than the one in hand."""
LARGER_GAINS = 7
"""How many points more are looked for."""


@dataclass(frozen=True)
class MoveProof:
    """An attack that starts with the move, or a defence that starts after it."""

    wins: bool
    plan: Plan
    moves: int
    """The bound for which it holds."""


class MoveProver:
    def __init__(
        self, run: Run[ChessProblem], problem: ChessProblem, engine: Engine | None = None
    ) -> None:
        self.run, self.problem, self.board = run, problem, chess.Board(problem.fen)
        self._gaining = partial(AdvisedGain, engine, {}) if engine else MaterialGain

    async def decide(self, move: str, share: int = 100) -> MoveProof | None:
        """Whether the move does what was asked, on a share of the budget that is left."""
        problem = self.problem
        if problem.mate:
            adapter = Chess(problem, self.board.turn, problem.mate - 1, move)
            finding = await self.run.explore(adapter, problem, f"proof@{share}%")
            if finding.kind == "goal":
                attack = plan_of(Proof([(move, finding.proof or Proof())]))
                return MoveProof(True, attack, problem.mate)
            if finding.kind == "exhausted" and finding.proof:
                return MoveProof(False, defence_of(finding.proof, adapter.horizon), problem.mate)
            return None
        assert problem.gain
        if not problem.within:
            return await self._gain_in_any_time(move, problem.gain)
        for moves in range(1, problem.within):
            proof = await self._gain(move, problem.gain, moves, f"proof@{max(share // 2, 1)}%")
            if not proof:
                break
            if proof.wins:
                return proof
        return await self._gain(move, problem.gain, problem.within, f"proof@{share}%")

    async def _gain_in_any_time(self, move: str, points: int) -> MoveProof | None:
        """Try one move more each time. Once a bound is costly, try looser ones with all the rest.

        Refuting a bound that is too tight costs far more than proving one that is too loose.
        """
        quick = min(QUICK_GAIN_NODES, (self.run.budget.nodes or sys.maxsize) // 10 or 1)
        moves, proof = 1, await self._gain(move, points, 1, "proof", quick)
        while proof and not proof.wins and moves < MAX_WITHIN:
            moves += 1
            proof = await self._gain(move, points, moves, "proof", quick)
        for looser in () if proof else [*range(moves + 2, MAX_WITHIN, 2), MAX_WITHIN]:
            proof = await self._gain(move, points, looser, "proof@90%")
            if not proof or proof.wins:
                break
        return proof if proof and proof.wins else None

    async def _gain(
        self, move: str, points: int, moves: int, strategy: str, nodes: int | None = None
    ) -> MoveProof | None:
        adapter = self._gaining(self.problem, move, points, moves)
        finding: Finding[Any, str]
        finding = await self.run.explore(adapter, self.problem, strategy, nodes=nodes)
        if finding.kind == "stopped" or not finding.proof:
            return None
        wins = finding.kind == "goal"
        return MoveProof(wins, gain_plan(finding.proof, wins), moves)

    async def gaining(self, proof: MoveProof, expected: list[str]) -> Candidate:
        """The largest gain that is cheap to prove in as many moves, by bisection."""
        assert self.problem.gain
        points, attack = self.problem.gain, proof.plan
        most = points + LARGER_GAINS
        while points < most:
            wanted = (points + most + 1) // 2
            larger = await self._gain(expected[0], wanted, proof.moves, "proof", LARGER_GAIN_NODES)
            if larger and larger.wins:
                points, attack = wanted, larger.plan
            else:
                most = wanted - 1
        line = longest_line(attack, expected)
        certificate = Gains(kind="gain", points=points, attack=attack)
        tree = attack_tree(self.board, attack, line, points)
        return Candidate(answer_of(self.board, line), certificate, tree=tree)

    async def finish(self, found: Candidate, *, checking: bool) -> Candidate:
        """Given a move that does the job, settle whether it is alone, if that was asked."""
        assert found.tree
        if not self.problem.only:
            return (
                found if checking else replace(found, tree=with_untried(self.problem, found.tree))
            )
        board, key = self.board, found.answer.move
        shown = found.tree.children[0]
        defences, cook, undecided = await self._rivals(key)
        if cook:
            certificate = Cooked(kind="cooked", attack=found.certificate.attack, cook=cook)
            other = line_branch(board, longest_line(cook), "survived", "a cook: it works too")
            answer = answer_of(board, [key]) if checking else None
            message = f"the problem is cooked: {shown.action} and {other.action} both work"
            reason, tree = Reason(code="cooked", message=message), tree_of(board, shown, other)
            return Candidate(answer, certificate, reason=reason, tree=tree)
        tree = tree_of(board, shown, *self._failures(defences))
        if not undecided:
            only = OnlyMove(kind="only", key=found.certificate, defences=defences)
            return replace(found, certificate=only, tree=tree)
        names = ", ".join(board.san(chess.Move.from_uci(move)) for move in undecided)
        message = f"{found.answer.san} seems to work, but these were not ruled out: {names}"
        return Candidate(
            found.answer,
            text=found.answer.san,
            reason=Reason(code="rivals_undecided", message=message),
            settle=["Give more --max-nodes, or drop --only to verify the move by itself."],
            tree=with_untried(self.problem, tree),
        )

    async def no_gain(self) -> Candidate | str | None:
        """A proof that no move gains; or else a move that does, if one was found."""
        defences, attack, undecided = await self._rivals(None)
        if attack or undecided:
            return next(iter(attack[0])) if attack else None
        tree = tree_of(self.board, *self._failures(defences))
        return Candidate(None, NoGain(kind="no_gain", defences=defences), tree=tree)

    async def _rivals(self, key: str | None) -> tuple[dict[str, Plan], Plan | None, list[str]]:
        """Each other move's defence, the first attack that is found, and the undecided moves."""
        defences: dict[str, Plan] = {}
        waiting = [move.uci() for move in self.board.legal_moves if move.uci() != key]
        for share in 4, 100:  # One hard move must not starve an easy cook.
            for move in waiting:
                if proof := await self.decide(move, share):
                    if proof.wins:
                        return defences, proof.plan, []
                    defences[move] = proof.plan
            waiting = [move for move in waiting if move not in defences]
        return defences, None, waiting

    def _failures(self, defences: dict[str, Plan]) -> list[Any]:
        lines = ([move, *plan[0]] for move, plan in defences.items())
        return [line_branch(self.board, line, "refuted") for line in lines]
