"""Run CP-SAT so that it repeats exactly, and stops when it is cancelled."""

from concurrent.futures import ThreadPoolExecutor, wait

import anyio.to_thread
from ortools.sat.python import cp_model
from ortools.sat.python.cp_model import CpSolver

from reason_tree_adapters.schedule.solver.model import TimetableModel
from reason_tree_verifiers.schedule.certificate import Placement

NODES_A_SECOND = 2000
"""The budget's worth in CP-SAT's deterministic seconds, which count work and not time."""


class SolverRun:
    """What CP-SAT has found and believes so far. Both outlast a cancellation."""

    def __init__(self, model: TimetableModel, nodes: int) -> None:
        self.model, self.work = model, nodes / NODES_A_SECOND
        self.found: list[Placement] | None = None
        self.opinion = "unknown"
        self.spent = 0
        """In nodes."""

    async def satisfy(self) -> None:
        solver = self._solver(self.work)
        # On schools, these take three quarters of the time and gain nothing.
        solver.parameters.cp_model_presolve = False
        solver.parameters.cp_model_probing_level = solver.parameters.symmetry_level = 0
        solver.parameters.linearization_level = 0
        await self._solve(solver)

    async def minimize(self, incumbent: list[Placement]) -> None:
        """Each aim in turn, with those before it held at the least that was found."""
        self.found, aims, proved = incumbent, self.model.problem.minimize, True
        for aim in aims:
            cost, solver = self.model.cost(aim), self._solver(self.work / len(aims))
            self.model.cp.minimize(cost)
            self.model.hint(self.found)
            if (status := await self._solve(solver)) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
                return
            proved &= status == cp_model.OPTIMAL
            self.model.cp.add(cost <= solver.value(cost))
        if proved:
            self.opinion = "optimal"

    def _solver(self, work: float) -> CpSolver:
        solver = CpSolver()
        solver.parameters.num_workers = 1
        solver.parameters.max_deterministic_time = work
        solver.parameters.catch_sigint_signal = False
        return solver

    async def _solve(self, solver: CpSolver) -> cp_model.CpSolverStatus:
        with ThreadPoolExecutor(1) as thread:
            solving = thread.submit(solver.solve, self.model.cp)
            try:
                await anyio.to_thread.run_sync(wait, [solving], abandon_on_cancel=True)
            finally:
                while not solving.done():  # A request that comes before it has begun is lost.
                    solver.stop_search()
                    wait([solving], 0.05)
                if (status := solving.result()) in (cp_model.OPTIMAL, cp_model.FEASIBLE):
                    self.found, self.opinion = self.model.placements(solver), "feasible"
                elif status == cp_model.INFEASIBLE and not self.found:
                    self.opinion = "infeasible"
        self.spent += 1 + int(solver.deterministic_time * NODES_A_SECOND)
        return status
