"""When CP-SAT is asked, and what the result says of it. Its word alone proves nothing."""

import sys
from importlib.util import find_spec
from typing import Any, NamedTuple

from reason_tree.contract import Candidate, InputError, Reason, Run, require_extra
from reason_tree_adapters.schedule.costs import costs_of
from reason_tree_adapters.schedule.masks import StartMasks
from reason_tree_adapters.schedule.propagation import OpenChoices
from reason_tree_adapters.schedule.timetables import Timetables, TimetableState
from reason_tree_verifiers.schedule.certificate import Placement
from reason_tree_verifiers.schedule.problem import Schedule
from reason_tree_verifiers.shared.times.clock import instant_of

HEAD_START = 1000
"""Our own search has so many nodes, and one for each meeting, before CP-SAT is asked."""
MAX_BOOLEANS = 500_000
"""Each counts once for every occurrence of its meeting."""
OPTIMIZING_SHARE = 20
"""Percent of the budget that is left. Until it thinks a cost the least, CP-SAT uses all of it."""
MODELLED = {
    *("meeting", "order", "meeting_hours", "size"),
    *("hours", "busy", "buffer", "rest", "cap", "weekly_cap"),
    *("inconvenience", "load", "moves"),
}
"""The kinds of constraint, and the aims. A problem with any other is declined."""


_PROPOSED = "The solver CP-SAT, from OR-Tools, proposed a timetable."
_INSTALL = 'Let CP-SAT try too: pip install "reason-tree[solver]"' + (
    "." if sys.version_info < (3, 15) else ", under Python 3.14 or earlier."
)
_FURTHER = "Search further with a higher --max-nodes or --timeout."
_PROVE = "Search for a proof with --strategy restarts, and a higher --max-nodes or --timeout."


def is_installed() -> bool:
    return find_spec("ortools") is not None


def is_wanted(run: Run[Schedule]) -> bool:
    return is_installed() and not run.options.no_solver


def handover(problem: Schedule) -> int:
    return HEAD_START + len(problem.meetings)


def default_chain(run: Run[Schedule]) -> str:
    """Our own search comes last too, since only it can prove that there is no timetable."""
    return f"restarts:{handover(run.problem)},solver,restarts" if is_wanted(run) else "restarts"


class WholeTimetable(NamedTuple):
    """The one action that CP-SAT takes."""

    placements: list[Placement]


class TimetablesWithSolver(Timetables):
    """Given an incumbent, CP-SAT looks for the cheapest timetable, and not just any."""

    def __init__(
        self, run: Run[Schedule], masks: StartMasks, incumbent: list[Placement] | None = None
    ) -> None:
        super().__init__(masks, masks.strict())
        self.run, self.incumbent = run, incumbent
        self.proposed: list[Placement] | None = None
        """CP-SAT's last timetable, also if the time ran out while it sought a cheaper one."""

    async def ask_solver(
        self, state: TimetableState, nodes: int
    ) -> tuple[WholeTimetable | None, int]:
        if self.run.options.no_solver:
            raise InputError("--no-solver rules out --strategy solver; leave out one", "usage")
        require_extra("solver", "ortools", by="--strategy solver")
        record = self.run.details["solver"] = {"name": "CP-SAT", "opinion": "unknown"}
        if excuse := self._excuse(state.plan):
            record["opinion"] = "declined"
            self.run.warn(f"CP-SAT was not asked: {excuse}.")
            return None, 0
        from reason_tree_adapters.schedule.solver.model import TimetableModel
        from reason_tree_adapters.schedule.solver.running import SolverRun

        solver = SolverRun(model := TimetableModel(self, state.plan), nodes)
        await model.build()
        try:
            await (solver.minimize(self.incumbent) if self.incumbent else solver.satisfy())
        finally:
            record["opinion"], self.proposed = solver.opinion, solver.found
        if solver.found and not self.incumbent:
            self.run.warn(_PROPOSED)
        return WholeTimetable(solver.found) if solver.found else None, solver.spent

    def transition(self, state: TimetableState, action: Any) -> TimetableState:
        """Its timetable meets our own propagation, and then the verifier, as any other does."""
        if not isinstance(action, WholeTimetable):
            return super().transition(state, action)
        plan = state.plan.copy()
        for index, each in enumerate(action.placements):
            plan.starts[index] &= 1 << self.masks.grid.index(instant_of(each.start))
            if each.chosen:
                plan.groups[index] = tuple(self.rules.mask([who]) for who in each.chosen)
        return self._narrowed(plan, None, state.breadths, {})

    def describe(self, state: TimetableState, action: Any) -> str:
        if isinstance(action, WholeTimetable):
            return "the timetable that CP-SAT proposes"
        return super().describe(state, action)

    def _excuse(self, plan: OpenChoices) -> str | None:
        problem = self.masks.problem
        if unknown := {*(kind for kind, *_ in problem.constraints), *problem.minimize} - MODELLED:
            return f"its model lacks {min(unknown)}"
        booleans = sum(
            meeting.times * starts.bit_count() * (1 + sum(map(int.bit_count, set(groups))))
            for meeting, starts, groups in zip(
                problem.meetings, plan.starts, plan.groups, strict=True
            )
        )
        if booleans > MAX_BOOLEANS:
            return (
                f"its model would have {booleans:,} choices, and the limit is {MAX_BOOLEANS:,}. "
                "A longer step or a shorter window makes fewer"
            )
        return None


async def cheapest(
    run: Run[Schedule], masks: StartMasks, incumbent: list[Placement]
) -> list[Placement]:
    """This timetable, or a cheaper one from CP-SAT."""

    def cost(placements: list[Placement]) -> list[int]:
        return [*map(costs_of(masks, placements).__getitem__, run.problem.minimize)]

    adapter = TimetablesWithSolver(run, masks, incumbent)
    await run.explore(adapter, run.problem, f"solver@{OPTIMIZING_SHARE}%")
    if adapter.proposed and cost(adapter.proposed) < cost(incumbent):
        run.warn(_PROPOSED)
        return adapter.proposed
    return incumbent


def undecided(run: Run[Schedule]) -> Candidate:
    """The search has stopped with no timetable, and no proof that there is none."""
    if _opinion(run) == "infeasible":
        message = "CP-SAT's opinion is that no timetable is sure to work, but no proof was found"
        advice = "Leave out meetings, or ease constraints, until a timetable opens."
        reason = Reason(code="solver_opinion", message=message)
        return Candidate(None, reason=reason, settle=[advice, _PROVE])
    would_help = not (is_installed() or run.options.no_solver or run.problem.ranks_slots)
    return Candidate(None, settle=[_INSTALL, _FURTHER] if would_help else [])


def warn_unproved(run: Run[Schedule]) -> None:
    """Say what CP-SAT makes of a timetable that is not proved to be the best."""
    if _opinion(run) == "optimal":
        run.warn("CP-SAT's opinion is that no timetable costs less. That is not proved.")
    elif not (is_installed() or run.options.no_solver):
        run.warn(f"A timetable that costs less may exist. {_INSTALL}")


def _opinion(run: Run[Schedule]) -> str | None:
    return run.details["solver"]["opinion"] if "solver" in run.details else None
