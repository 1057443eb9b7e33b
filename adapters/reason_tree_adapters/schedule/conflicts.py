"""Explain why there is no timetable: shrink the conflict, and find a change that mends it."""

from collections import Counter
from typing import Any

from reason_tree.contract import Finding, Run
from reason_tree_adapters.schedule.board import Board, Terms
from reason_tree_adapters.schedule.readings import favouring
from reason_tree_adapters.schedule.timetables import Action, State, Timetables
from reason_tree_verifiers.schedule.certificate import Case, Conflict, Placement, Witness
from reason_tree_verifiers.schedule.problem import Constraint, Schedule
from reason_tree_verifiers.schedule.times import MINUTE

RESTARTS = "dfs@1%,dfs@1%,dfs@2%,dfs@4%,dfs@8%,dfs@16%,dfs"
SIDE_RESTARTS = "dfs@4%,dfs@4%,dfs@6%,dfs@10%,dfs@15%,dfs@30%,dfs"
SIDE_NODES = 3000
"""For one question about a conflict."""
MAX_UNDECIDED = 2
"""After this many go unanswered, that part of the explanation stands as it is."""
EASINGS = [minutes * MINUTE for minutes in (15, 30, 45, 60, 90, 120, 180, 240, 480)]

_DROP_FIRST = ("meeting", "order", "cap", "buffer", "busy", "hours")
"""A conflict of working hours says more than one of this week's appointments."""


async def explain(
    run: Run[Schedule], refutation: Finding[State, Action], sure: Board
) -> Conflict | None:
    """`refutation` rules out the whole problem. The change has to work on the board `sure`."""
    if refutation.proof is None:
        return None
    inquiry = _Inquiry(run, refutation.adapter.trouble)
    conflict = await inquiry.shrink(refutation.adapter, refutation.adapter.cases(refutation.proof))
    if len(run.problem.meetings) == 1:  # The verifier tries every start for the smallest change.
        return conflict
    for mend in (inquiry.ease_one, inquiry.drop_one, inquiry.ease_many):
        inquiry.undecided = 0
        if change := await mend(sure, conflict.constraints):
            return conflict.model_copy(update={"change": change})
    return conflict


class _Inquiry:
    def __init__(self, run: Run[Schedule], trouble: Counter[str]) -> None:
        self.run, self.problem, self.trouble = run, run.problem, trouble
        self.undecided = 0

    async def ask(self, board: Board, terms: Terms) -> Finding[Any, Any] | None:
        if self.undecided >= MAX_UNDECIDED:
            return None
        adapter = Timetables(board, terms, self.trouble)
        finding = await self.run.explore(adapter, self.problem, SIDE_RESTARTS, nodes=SIDE_NODES)
        self.undecided += finding.kind == "stopped"
        return None if finding.kind == "stopped" else finding

    async def timetable(self, board: Board, terms: Terms) -> list[Placement] | None:
        return _placements(await self.ask(board, terms))

    async def shrink(self, adapter: Timetables, cases: list[Case]) -> Conflict:
        """Drop constraints in batches that double while the rest still collide."""
        board = adapter.board
        untried = sorted(self.problem.constraints, key=self._expendable)
        needed: dict[Constraint, list[Placement] | None] = {}
        batch = max(len(untried) // 4, 1)
        while untried:
            rest = self._relevant([*needed, *untried[batch:]])
            finding = await self.ask(board, dict.fromkeys(rest, 0))
            if finding and finding.kind == "exhausted" and finding.proof:
                cases = finding.adapter.cases(finding.proof)
                untried = [each for each in untried if each in rest]
                needed = {each: found for each, found in needed.items() if each in rest}
                batch = max(min(2 * batch, len(untried) // 2), 1)
            elif batch > 1:
                batch //= 2
            else:
                needed[untried.pop(0)] = _placements(finding)
        held = {meeting.name for meeting in self.problem.held(needed)}
        witnesses = []
        for without, found in needed.items():
            if found is not None:
                found = [each for each in found if each.meeting in held]
                reading = favouring(board, found, needed.keys() - {without})
                if reading is not None:
                    witnesses.append(Witness(without=without, timetable=found, reading=reading))
        constraints = [each for each in self.problem.constraints if each in needed]
        return Conflict(constraints=constraints, cases=cases, witnesses=witnesses)

    def _expendable(self, constraint: Constraint) -> tuple[int, int]:
        kind, name = constraint[:2]
        return _DROP_FIRST.index(kind), self.trouble[name] if kind == "meeting" else 0

    def _relevant(self, constraints: list[Constraint]) -> list[Constraint]:
        """Without those that bear on none of the meetings that are left."""
        held = self.problem.held(constraints)
        meetings = {meeting.name for meeting in held}
        people = {who for meeting in held for who in meeting.needed}
        return [
            (kind, *names)
            for kind, *names in constraints
            if set(names) <= (meetings if kind in ("meeting", "order") else people)
        ]

    async def ease_one(self, board: Board, conflict: list[Constraint]) -> list[Placement] | None:
        """Ease one constraint as little as will do. One that is enough is in every conflict."""
        strict, best, easings = board.strict(), None, EASINGS
        for constraint in conflict:
            while easings and constraint[0] != "meeting":
                found = await self.timetable(board, strict | {constraint: easings[-1]})
                if found is None:
                    break
                best, easings = found, easings[:-1]
        return best

    async def drop_one(self, board: Board, conflict: list[Constraint]) -> list[Placement] | None:
        for constraint in sorted(conflict, key=self._expendable):
            terms = {each: 0 for each in self.problem.constraints if each != constraint}
            if found := await self.timetable(board, terms):
                return found
        return None

    async def ease_many(self, board: Board, conflict: list[Constraint]) -> list[Placement] | None:
        """Ease everything until a timetable opens, or leave every meeting out; then take back."""
        constraints = sorted(self.problem.constraints, key=self._expendable)
        for seconds in EASINGS:
            terms = {each: 0 if each[0] == "meeting" else seconds for each in constraints}
            if best := await self.timetable(board, terms):
                break
        else:
            terms = {each: 0 for each in constraints if each[0] != "meeting"}
        for constraint in constraints:
            trial = {**terms, constraint: 0}
            if trial != terms and (found := await self.timetable(board, trial)):
                best, terms = found, trial
        return best


def _placements(finding: Finding[Any, Any] | None) -> list[Placement] | None:
    if finding is None or finding.kind != "goal":
        return None
    adapter: Timetables = finding.adapter
    return adapter.placements(finding.best.state)
