"""A UCI engine as a proposer. All that it decides is which move the prover tries first."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import anyio
import chess
import chess.engine

from reason_tree.contract import InputError, Run
from reason_tree_adapters.chess.adapter import Chess
from reason_tree_adapters.chess.position import Position
from reason_tree_adapters.chess.threats import legal_moves
from reason_tree_verifiers.chess.problem import MAX_MATE, ChessProblem

FIRST_NODES, LATER_NODES, ALL_NODES = 2_000_000, 100_000, 20_000_000
"""The engine's own nodes: for the first question, for each later one, and for a problem."""
START_SECONDS, ANSWER_SECONDS = 10, 120
DISFAVOUR = 100
"""Added to the effort of a move that the engine passed over for one that it says will mate."""

_FAULTS = chess.engine.EngineError, OSError, TimeoutError


@asynccontextmanager
async def searching(run: Run[ChessProblem], *question: Any) -> AsyncIterator[Chess]:
    """The adapter, with an engine's advice if the user named one. `Chess` takes the question."""
    if not (program := run.options.engine):
        yield Chess(*question)
        return
    transport = None
    try:
        try:
            command = str(program.absolute() if program.is_file() else program)
            transport, engine = await chess.engine.UciProtocol.popen(command)
            with anyio.fail_after(START_SECONDS):
                await engine.initialize()
        except _FAULTS as error:
            why = getattr(error, "strerror", None) or "it does not speak UCI"
            raise InputError(f"--engine: cannot use {program}: {why}", field="engine") from None
        yield Advised(run, engine, *question)
    finally:
        if transport:
            transport.close()
            with anyio.move_on_after(1, shield=True):
                await engine.returncode


class Advised(Chess):
    """Asks the engine at the start, and then along the lines in which it has promised mate."""

    def __init__(self, run: Run[ChessProblem], engine: chess.engine.Protocol, *question: Any):
        self._run, self._engine, self._nodes_left = run, engine, ALL_NODES
        self._promised: dict[int, int] = {}
        """By key: how many more moves the mate may take."""
        self._advice: dict[int, str | None] = {}
        self._passed_over: set[int] = set()
        super().__init__(*question)

    def state(self, problem: ChessProblem) -> Position:
        state = super().state(problem)
        self._promised[self.key(state)] = (self.horizon + 1) // 2 if self.horizon else MAX_MATE
        return state

    async def actions(self, state: Position) -> list[str]:  # type: ignore[override]
        key, ours = self.key(state), state.ours
        # The prover finds a mate in two faster than the engine can be asked.
        if ours and self._promised.get(key, 0) > 2 and key not in self._advice:
            self._advice[key] = await self._ask(state) if self._nodes_left > 0 else None
        return legal_moves(state)

    async def _ask(self, state: Position) -> str | None:
        moves = self._promised[self.key(state)]
        nodes = LATER_NODES if self._advice else FIRST_NODES
        limit = chess.engine.Limit(nodes=nodes, mate=moves if moves < MAX_MATE else None)
        try:
            with anyio.fail_after(ANSWER_SECONDS):
                played = await self._engine.play(
                    chess.Board(state.fen()), limit, info=chess.engine.INFO_ALL
                )
        except _FAULTS as error:
            self._run.warn(f"The engine failed, and the search went on without it: {error!r}")
            self._nodes_left = 0
            return None
        self._nodes_left -= max(played.info.get("nodes", nodes), 1_000)
        mate = played.info["score"].relative.mate() if "score" in played.info else None
        self._run.details["engine_questions"] = len(self._advice) + 1
        if not (played.move and mate and 0 < mate <= moves):
            return None
        self._promised[self.key(state)] = mate
        return played.move.uci()

    def transition(self, state: Position, uci: str) -> Position:
        child = super().transition(state, uci)
        if (key := self.key(state)) in self._promised:
            if not state.ours or uci == self._advice.get(key):
                self._promised.setdefault(self.key(child), self._promised[key] - state.ours)
            elif self._advice.get(key):
                self._passed_over.add(self.key(child))
        return child

    def effort(self, state: Position) -> float:
        if self.key(state) in self._promised:
            return 1
        return super().effort(state) + DISFAVOUR * (self.key(state) in self._passed_over)
