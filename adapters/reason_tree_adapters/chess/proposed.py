"""What can be proved of one move that someone proposes."""

import math
from dataclasses import replace
from typing import Any

import chess

from reason_tree.contract import Branch, Candidate, Finding, Proof, Reason, Run
from reason_tree_adapters.chess.adapter import Chess
from reason_tree_adapters.chess.answers import (
    answer_of,
    in_words,
    main_line,
    points_won,
    rounded,
    written,
)
from reason_tree_adapters.chess.conclude import gain_advice, mating
from reason_tree_adapters.chess.engine import searching
from reason_tree_adapters.chess.explaining import (
    explanation,
    loss_in_words,
    mate_in_words,
    points_kept,
    up_to_the_loss,
)
from reason_tree_adapters.chess.gain import MaterialGain
from reason_tree_adapters.chess.plans import defence_of, longest_line, plan_of
from reason_tree_adapters.chess.proving import MoveProver
from reason_tree_adapters.chess.trees import line_branch, tree_of
from reason_tree_verifiers.chess.certificate import Allows, Misses, Plan
from reason_tree_verifiers.chess.problem import ChessProblem

DISAGREEMENT = 1.5
"""In pawns: how far below the search's choice a move must score to be called worse."""
GLANCE_NODES = 2_000
"""For a search that only words a refutation."""
OPINION_NODES = 20_000
"""For each search that rates a move, beside the proof of its gain."""
SEEMS_WRONG = "seems_wrong"
"""The code of a move that the search finds fault with, and cannot refute."""

_Finding = Finding[Any, str]


class ProposedMove:
    """`problem` is the question as it stands. The move is one `among` so many of a line."""

    def __init__(
        self, run: Run[ChessProblem], problem: ChessProblem, move: str, among: int = 1
    ) -> None:
        self.run, self.problem, self.move, self.among = run, problem, move, among
        self.board, self.prover = chess.Board(problem.fen), MoveProver(run, problem)
        self.us, self.them = self.board.turn, not self.board.turn

    async def check(self) -> Candidate:
        if self.problem.gain:
            return await self.for_gain()
        return await (self.for_mate() if self.problem.mate else self.for_any_proof())

    async def makes_gain(self) -> bool:
        """Whether the gain is made and kept with this move, so that nothing is left to force."""
        assert self.problem.gain is not None
        if self.board.gives_check(chess.Move.from_uci(self.move)):
            return False
        adapter = MaterialGain(self.problem, self.move, self.problem.gain, 1)
        return (await self.run.explore(adapter, self.problem, "proof")).kind == "goal"

    async def gives_gain_back(self) -> Candidate | None:
        """For a move that is played with the gain in hand: the search's objection, if any."""
        assert self.problem.gain is not None
        line, value = await self._expected()
        if value == math.inf or (
            value != -math.inf and points_kept(self.board, line) >= self.problem.gain
        ):
            return None
        ours, best = await self._favourite()
        if not self._is_worse(value, ours, best):
            return None
        settle = ["Correct that move, or end the line before it."]
        return replace(self._undecided(line, value, ours, best), settle=settle)

    async def for_gain(self) -> Candidate:
        assert self.problem.gain
        line, value = await self._expected()
        if value == math.inf or self.board.gives_checkmate(chess.Move.from_uci(self.move)):
            mate = self.problem.within and self.problem.within - 1
            if (attack := await self._attack(mate, "proof@20%")).kind == "goal":
                return await self.prover.finish(self._mates(attack), checking=True)
        ours, best = await self._favourite()
        proof = await self.prover.decide(self.move)
        worse = self._is_worse(value, ours, best)
        if not proof:
            settle = [] if worse and not self.problem.within else ["Give more --max-nodes."]
            if not self.problem.within:
                settle.append("To have a move refuted, bound the gain with --within M.")
            return replace(self._undecided(line, value, ours, best), settle=settle)
        if not proof.wins:
            return self._misses(proof.plan, line, self._missed(value, ours, best))
        if value == -math.inf or worse:
            warning = "The gain may not be worth having: the search expects "
            warning += written(self.board, line) + in_words(value)
            if ours and ours[0] != self.move:
                warning += f", and prefers {answer_of(self.board, ours).san}{in_words(best)}"
            self.run.warn(f"{warning}.")
        return await self.prover.finish(await self.prover.gaining(proof, line), checking=True)

    async def for_mate(self) -> Candidate:
        assert self.problem.mate
        attack = await self._attack(self.problem.mate - 1, "proof")
        if attack.kind == "goal":
            return await self.prover.finish(self._mates(attack), checking=True)
        if attack.kind == "exhausted" and attack.proof:
            defence = defence_of(attack.proof, attack.adapter_as(Chess).horizon)
            key = await self._explore(self.us, self.problem.mate, None, "proof", GLANCE_NODES)
            if key.kind != "goal":
                return self._misses(defence, [self.move], "")
            missed = mate_in_words(self.board, key.best.actions)
            rival = line_branch(self.board, key.best.actions, "open")
            return self._misses(defence, [self.move], missed, rival)
        answer = answer_of(self.board, [self.move])
        settle = [f"More --max-nodes may show whether it mates in {self.problem.mate}."]
        return Candidate(answer, text=answer.san, settle=settle)

    async def for_any_proof(self) -> Candidate:
        """Does it mate? If not, does it allow a mate that the best move avoids?"""
        attack = await self._attack(None, "proof@5%")
        if attack.kind == "goal":
            return self._mates(attack)
        budget = self.run.budget.nodes
        nodes = max(budget // (2 * self.among), 1) if budget and self.among > 1 else None
        counter = await self._explore(self.them, None, self.move, "proof@3%,settle@40%", nodes)
        line, value = self._after_the_move(counter)
        if value == math.inf and (attack := await self._attack(None, "alphabeta")).kind == "goal":
            return self._mates(attack)
        strategy = "settle@20%" if counter.kind == "goal" else "settle"
        ours, best = main_line(await self._explore(self.us, None, None, strategy, nodes))
        if counter.kind == "goal" and ours and ours[0] != self.move and best != -math.inf:
            return await self._allows(counter, ours[0]) or self._undecided(line, value, ours, best)
        return self._undecided(line, value, ours, best)

    async def _expected(self) -> tuple[list[str], float]:
        return self._after_the_move(await self._opinion(self.them, self.move))

    async def _favourite(self) -> tuple[list[str], float]:
        return main_line(await self._opinion(self.us, None))

    async def _opinion(self, side: bool, after: str | None) -> _Finding:
        """Most of a small budget is left for the proof."""
        budget = self.run.budget.nodes or math.inf
        nodes = min(max(budget / 25, GLANCE_NODES), budget / 8, OPINION_NODES)
        return await self._explore(side, None, after, "alphabeta", math.ceil(nodes))

    def _after_the_move(self, counter: _Finding) -> tuple[list[str], float]:
        """The opponent's search, as a line that starts with the move and its value to the mover."""
        reply, value = main_line(counter)
        return [self.move, *reply], -value

    def _is_worse(self, value: float, ours: list[str], best: float) -> bool:
        return bool(ours) and ours[0] != self.move and best - value >= DISAGREEMENT

    def _missed(self, value: float, ours: list[str], best: float) -> str:
        """What the search's own choice would have won."""
        if not self._is_worse(value, ours, best):
            return ""
        if best == math.inf:
            return mate_in_words(self.board, ours)
        wins = points_won(self.board, ours[: len(ours) // 2 * 2]) > 0
        return "a win of material" if wins else ""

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
        fault = f"allows mate in {moves}"
        return self._refuted(
            line, certificate, fault, explanation(self.board, line, "", fault), rival
        )

    async def _attack(self, mate: int | None, strategy: str) -> _Finding:
        async with searching(self.run, self.problem, self.us, mate, self.move) as adapter:
            return await self.run.explore(adapter, self.problem, strategy)

    async def _explore(
        self,
        attacker: bool,
        mate: int | None,
        after: str | None,
        strategy: str,
        nodes: int | None = None,
    ) -> _Finding:
        adapter = Chess(self.problem, attacker, mate, after)
        return await self.run.explore(adapter, self.problem, strategy, nodes=nodes)

    def _mates(self, attack: _Finding) -> Candidate:
        proof = Proof([(self.move, attack.proof or Proof())])
        first = line_branch(self.board, [self.move], "survived", "")
        first.children = attack.tree().children
        candidate = mating(self.board, [self.move, *attack.best.actions], proof)
        return replace(candidate, tree=tree_of(self.board, first))

    def _misses(
        self, defence: Plan, expected: list[str], missed: str, *rivals: Branch
    ) -> Candidate:
        """Any reply that holds may be in the `defence`. The `expected` one is the strongest."""
        line = [self.move, *longest_line(defence, expected[1:])]
        loses = loss_in_words(self.board, expected)
        shown = up_to_the_loss(self.board, expected) if loses else line
        why = explanation(self.board, shown, missed, loss_in_words(self.board, shown))
        fault = f"no {'gain' if self.problem.gain else 'mate'} in time"
        return self._refuted(line, Misses(kind="misses", defence=defence), fault, why, *rivals)

    def _refuted(
        self, line: list[str], certificate: Any, fault: str, why: str, *rivals: Branch
    ) -> Candidate:
        shown = line_branch(self.board, line, "refuted", f"{fault}: {written(self.board, line)}")
        return Candidate(
            answer_of(self.board, line),
            certificate,
            details={"explanation": f"{why}."} if why else {},
            tree=tree_of(self.board, shown, *rivals),
        )

    def _undecided(self, line: list[str], value: float, ours: list[str], best: float) -> Candidate:
        answer = answer_of(self.board, line)
        tree = tree_of(self.board, line_branch(self.board, line, "survived", "", rounded(value)))
        details: dict[str, Any] = {"score": rounded(value)}
        if ours:
            details["favourite"] = {"san": answer_of(self.board, ours).san, "score": rounded(best)}
            if ours[0] != self.move:
                tree.children.append(line_branch(self.board, ours, "open", "", rounded(best)))
        reason = self._opinion_in_words(line, value, ours, best)
        settle = ["To have a move refuted, ask for --mate N, or for --gain N with --within M."]
        if reason.code != SEEMS_WRONG:
            settle = gain_advice(self.board, line) or settle
        return Candidate(
            answer,
            text=f"{answer.san}{in_words(value)} ({written(self.board, line)})",
            details=details,
            reason=reason,
            settle=settle,
            tree=tree,
        )

    def _opinion_in_words(
        self, line: list[str], value: float, ours: list[str], best: float
    ) -> Reason:
        board, san = self.board, answer_of(self.board, line).san
        if self._is_worse(value, ours, best):
            loss = "allows mate" if value == -math.inf else loss_in_words(board, line)
            shown = up_to_the_loss(board, line) if loss and value != -math.inf else line
            fault = explanation(board, shown, self._missed(value, ours, best), loss)
            message = (
                f"{fault or f'{san} is a mistake ({written(board, line)})'}. That is the search's "
                f"opinion, not a proof; it prefers {written(board, ours)}"
            )
            return Reason(code=SEEMS_WRONG, message=message)
        message = f"{san} is legal, and no proof was found for or against it"
        if value == -math.inf:
            message += "; it seems to allow mate, but no other move was shown to avoid that"
        elif ours and ours[0] == self.move:
            message += "; it is also the search's own choice"
        elif ours:
            message += f"; the search prefers {answer_of(board, ours).san}{in_words(best)}"
        return Reason(code="not_provable", message=message)
