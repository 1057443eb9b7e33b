"""A UCI engine as a proposer. It chooses moves to try, and proves nothing."""

import math
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import anyio
import chess
import chess.engine

from reason_tree.contract import InputError, Run
from reason_tree_adapters.chess.adapter import Chess
from reason_tree_adapters.chess.gain import CLAIM_EFFORT, GainState, MaterialGain
from reason_tree_adapters.chess.position import Position
from reason_tree_adapters.chess.threats import legal_moves
from reason_tree_verifiers.chess.problem import MAX_MATE, ChessProblem

CHOICE_NODES, MATE_NODES = 300_000, 2_000_000
"""The engine's own nodes for the first question: which move is best, or whether there is a mate."""
LATER_MATE_NODES, LATER_GAIN_NODES, ALL_NODES = 100_000, 2_000, 20_000_000
"""For each later question, and for a whole problem."""
CRUSHING = 9
"""In pawns: a lead so large that a longer look may show a mate."""
START_SECONDS, ANSWER_SECONDS = 10, 120
SHOWN_PLIES = 12
DISFAVOUR = 100
"""Added to the effort of a move that the engine passed over."""

_FAULTS = chess.engine.EngineError, OSError, TimeoutError


@dataclass(frozen=True)
class Advice:
    line: list[str]
    value: float
    """In pawns, to whoever moves. It is infinite for a mate, and NaN if the engine gave none."""
    mate: int | None
    """In how many moves whoever moves is said to mate."""


class Engine:
    """A running engine. Once it fails or has spent its nodes, it gives no more advice."""

    def __init__(self, run: Run[ChessProblem], protocol: chess.engine.Protocol) -> None:
        self._run, self._protocol, self._nodes_left = run, protocol, ALL_NODES

    async def ask(self, state: Position, nodes: int, mate: int | None = None) -> Advice | None:
        if self._nodes_left <= 0:
            return None
        board, limit = chess.Board(state.fen()), chess.engine.Limit(nodes=nodes, mate=mate)
        try:
            with anyio.fail_after(ANSWER_SECONDS):
                played = await self._protocol.play(board, limit, info=chess.engine.INFO_ALL)
        except _FAULTS as error:
            self._run.warn(f"The engine failed, and the search went on without it: {error!r}")
            self._nodes_left = 0
            return None
        self._nodes_left -= max(played.info.get("nodes", nodes), 1_000)
        self._run.details["engine_questions"] = self._run.details.get("engine_questions", 0) + 1
        if not played.move:
            return None
        line = played.info.get("pv", [])
        line = line if line[:1] == [played.move] and all(line) else [played.move]
        moves = [move.uci() for move in line[:SHOWN_PLIES]]
        if "score" not in played.info:
            return Advice(moves, math.nan, None)
        score = played.info["score"].relative
        if (centipawns := score.score()) is not None:
            return Advice(moves, centipawns / 100, None)
        mate = max(score.mate() or 0, 0)
        return Advice(moves, math.inf if mate else -math.inf, mate or None)


@asynccontextmanager
async def started(run: Run[ChessProblem]) -> AsyncIterator[Engine]:
    """The engine that the user named."""
    program, transport = run.options.engine, None
    try:
        try:
            command = str(program.absolute() if program.is_file() else program)
            transport, protocol = await chess.engine.UciProtocol.popen(command)
            with anyio.fail_after(START_SECONDS):
                await protocol.initialize()
        except _FAULTS as error:
            why = getattr(error, "strerror", None) or "it does not speak UCI"
            raise InputError(f"--engine: cannot use {program}: {why}", field="engine") from None
        yield Engine(run, protocol)
    finally:
        if transport:
            transport.close()
            with anyio.move_on_after(1, shield=True):
                await protocol.returncode


@asynccontextmanager
async def searching(run: Run[ChessProblem], *question: Any) -> AsyncIterator[Chess]:
    """The adapter, with an engine's advice if the user named one. `Chess` takes the question."""
    if not run.options.engine:
        yield Chess(*question)
        return
    async with started(run) as engine:
        yield Advised(engine, *question)


class Advised(Chess):
    """Asks the engine at the start, and then along the lines in which it has promised mate."""

    def __init__(self, engine: Engine, problem: ChessProblem, *question: Any):
        self.engine, self._wants_a_gain = engine, bool(problem.gain)
        self._promised: dict[int, int] = {}
        """By key: how many more moves the mate may take."""
        self._advice: dict[int, Advice | None] = {}
        self._passed_over: set[int] = set()
        super().__init__(problem, *question)

    def state(self, problem: ChessProblem) -> Position:
        state = super().state(problem)
        longest = (self.horizon + 1) // 2 if self.horizon else MAX_MATE
        self._promised.setdefault(self.key(state), longest)
        return state

    async def actions(self, state: Position) -> list[str]:  # type: ignore[override]
        # The prover finds a mate in two faster than the engine can be asked.
        if state.ours and self._promised.get(self.key(state), 0) > 2:
            await self.advice(state)
        return legal_moves(state)

    async def advice(self, state: Position) -> Advice | None:
        """The engine is asked only once about a position."""
        if (key := self.key(state)) not in self._advice:
            moves = self._promised[key]
            advice = self._advice[key] = await self._ask(state, moves)
            if advice and advice.mate:
                self._promised[key] = min(advice.mate, moves)
        return self._advice[key]

    async def _ask(self, state: Position, moves: int) -> Advice | None:
        mate = moves if moves < MAX_MATE else None
        if self._advice:
            return await self.engine.ask(state, LATER_MATE_NODES, mate)
        if mate:
            return await self.engine.ask(state, MATE_NODES, mate)
        advice = await self.engine.ask(state, CHOICE_NODES)
        if advice and CRUSHING <= advice.value < math.inf and not self._wants_a_gain:
            return await self.engine.ask(state, MATE_NODES, MAX_MATE) or advice
        return advice

    def transition(self, state: Position, uci: str) -> Position:
        child = super().transition(state, uci)
        if (key := self.key(state)) in self._promised:
            advice = self._advice.get(key)
            mates = advice and advice.mate == self._promised[key] and advice.line[0]
            if not state.ours or uci == mates:
                self._promised.setdefault(self.key(child), self._promised[key] - state.ours)
            elif mates:
                self._passed_over.add(self.key(child))
        return child

    def effort(self, state: Position) -> float:
        if self.key(state) in self._promised:
            return 1
        return super().effort(state) + DISFAVOUR * (self.key(state) in self._passed_over)


class AdvisedGain(MaterialGain):
    """Asks the engine for each later move of the attack, along the lines that it has advised."""

    def __init__(self, engine: Engine, moves: dict[int, str | None], *question: Any) -> None:
        """`moves` is its advice by position, which serves every bound and size of gain."""
        super().__init__(*question)
        self._engine, self._advice = engine, moves
        self._followed: set[Hashable] = set()

    async def actions(self, state: GainState) -> list[str]:  # type: ignore[override]
        position, key = state.position, state.position.board.zobrist_hash
        # The prover finds the last move faster than the engine can be asked.
        is_open = position.ours and state.left > 1 and key not in self._advice
        if is_open and self.key(state) in self._followed:
            advice = await self._engine.ask(position, LATER_GAIN_NODES)
            self._advice[key] = advice.line[0] if advice else None
        return super().actions(state)

    def transition(self, state: GainState, action: str) -> GainState:
        child, position = super().transition(state, action), state.position
        if child.stage == "attack" and (state.is_start or self.key(state) in self._followed):
            advised = self._advice.get(position.board.zobrist_hash)
            if state.is_start or not position.ours or action == advised:
                self._followed.add(self.key(child))
        return child

    def effort(self, state: GainState) -> float:
        """An advised move comes after the claims, and before any other attack."""
        return CLAIM_EFFORT if self.key(state) in self._followed else super().effort(state)
