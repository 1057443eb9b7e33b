"""Explain why there is no timetable: shrink the conflict, and find a change that mends it."""

from collections import Counter
from typing import Any

from reason_tree.contract import Finding, Run
from reason_tree_adapters.schedule.masks import Slack, StartMasks, held
from reason_tree_adapters.schedule.readings import favouring, written
from reason_tree_adapters.schedule.timetables import Action, Timetables, TimetableState
from reason_tree_verifiers.schedule import certificate as cert
from reason_tree_verifiers.schedule.certificate import Conflict, Placement
from reason_tree_verifiers.schedule.problem import Constraint, Schedule
from reason_tree_verifiers.shared.times.clock import MINUTE

RESTARTS = "restarts"
SIDE_NODES = 3000
"""For one question about a conflict."""
MAX_UNDECIDED = 2
"""After this many go unanswered, that part of the explanation stands as it is."""
EASINGS = [minutes * MINUTE for minutes in (15, 30, 45, 60, 90, 120, 180, 240, 480)]

_DROP_FIRST = (
    "meeting",
    "order",
    "size",
    "weekly_cap",
    "cap",
    "rest",
    "buffer",
    "busy",
    "meeting_hours",
    "hours",
)
"""Hours go last: a conflict between working hours is more useful than one between events."""
_WHOLE = ("meeting", "size")
"""These can be dropped, but not eased by minutes."""
_OF_MEETINGS = ("meeting", "order", "size", "meeting_hours")


async def explain(
    run: Run[Schedule], refutation: Finding[TimetableState, Action], sure: StartMasks
) -> Conflict | None:
    """`refutation` rules out the whole problem. The change must work under `sure`."""
    if refutation.proof is None:
        return None
    adapter = refutation.adapter_as(Timetables)
    explainer = _ConflictExplainer(run, adapter.failures)
    conflict = await explainer.shrink(adapter.masks, adapter.cases(refutation.proof))
    if len(run.problem.meetings) == 1:  # The verifier tries every start for the smallest change.
        return conflict
    for mend in (explainer.ease_one, explainer.drop_one, explainer.ease_many):
        explainer.undecided = 0
        if change := await mend(sure, conflict.constraints):
            return conflict.model_copy(update={"change": change})
    return conflict


class _ConflictExplainer:
    def __init__(self, run: Run[Schedule], failures: Counter[str]) -> None:
        self.run, self.problem, self.failures = run, run.problem, failures
        self.undecided = 0

    async def ask(self, masks: StartMasks, slack: Slack) -> Finding[Any, Any] | None:
        if self.undecided >= MAX_UNDECIDED:
            return None
        adapter = Timetables(masks, slack, self.failures)
        finding = await self.run.explore(adapter, self.problem, RESTARTS, nodes=SIDE_NODES)
        self.undecided += finding.kind == "stopped"
        return None if finding.kind == "stopped" else finding

    async def timetable(self, masks: StartMasks, slack: Slack) -> list[Placement] | None:
        return _placements(await self.ask(masks, slack))

    async def shrink(self, masks: StartMasks, cases: list[cert.CaseNode]) -> Conflict:
        """Drop constraints in batches that double while the rest still collide."""
        untried = sorted(self.problem.constraints, key=self._expendable)
        needed: dict[Constraint, list[Placement] | None] = {}
        batch = max(len(untried) // 4, 1)
        while untried:
            rest = self._relevant([*needed, *untried[batch:]])
            finding = await self.ask(masks, dict.fromkeys(rest, 0))
            if finding and finding.kind == "exhausted" and finding.proof:
                cases = finding.adapter_as(Timetables).cases(finding.proof)
                untried = [each for each in untried if each in rest]
                needed = {each: found for each, found in needed.items() if each in rest}
                batch = max(min(2 * batch, len(untried) // 2), 1)
            elif batch > 1:
                batch //= 2
            else:
                needed[untried.pop(0)] = _placements(finding)
        names = {meeting.name for meeting in held(self.problem, needed)}
        witnesses = []
        for without, found in needed.items():
            if found is not None:
                found = [each for each in found if each.meeting in names]
                timetable, kept = written(self.problem, found), needed.keys() - {without}
                reading = favouring(masks.diaries, masks.reading, timetable, kept)
                if reading is not None:
                    witnesses.append(
                        cert.MinimalityWitness(without=without, timetable=found, reading=reading)
                    )
        constraints = [each for each in self.problem.constraints if each in needed]
        return Conflict(constraints=constraints, cases=cases, witnesses=witnesses)

    def _expendable(self, constraint: Constraint) -> tuple[int, int]:
        kind, name = constraint[:2]
        return _DROP_FIRST.index(kind), self.failures[name] if kind == "meeting" else 0

    def _relevant(self, constraints: list[Constraint]) -> list[Constraint]:
        """Without those that bear on none of the meetings that are left."""
        left = held(self.problem, set(constraints))
        meetings = {meeting.name for meeting in left}
        people = {who for meeting in left for role in meeting.roles for who in role}
        return [
            (kind, *names)
            for kind, *names in constraints
            if set(names) <= (meetings if kind in _OF_MEETINGS else people)
        ]

    async def ease_one(
        self, masks: StartMasks, conflict: list[Constraint]
    ) -> list[Placement] | None:
        """Ease one constraint as little as will do. Only one in the conflict can be enough."""
        strict, best, easings = masks.strict(), None, EASINGS
        for constraint in conflict:
            while easings and constraint[0] not in _WHOLE:
                found = await self.timetable(masks, strict | {constraint: easings[-1]})
                if found is None:
                    break
                best, easings = found, easings[:-1]
        return best

    async def drop_one(
        self, masks: StartMasks, conflict: list[Constraint]
    ) -> list[Placement] | None:
        for constraint in sorted(conflict, key=self._expendable):
            slack = {each: 0 for each in self.problem.constraints if each != constraint}
            if found := await self.timetable(masks, slack):
                return found
        return None

    async def ease_many(
        self, masks: StartMasks, conflict: list[Constraint]
    ) -> list[Placement] | None:
        """Ease everything until a timetable opens, or drop every meeting; then restore each."""
        constraints = sorted(self.problem.constraints, key=self._expendable)
        for seconds in EASINGS:
            slack = {each: 0 if each[0] in _WHOLE else seconds for each in constraints}
            if best := await self.timetable(masks, slack):
                break
        else:
            slack = {each: 0 for each in constraints if each[0] != "meeting"}
        for constraint in constraints:
            stricter = {**slack, constraint: 0}
            if stricter != slack and (found := await self.timetable(masks, stricter)):
                best, slack = found, stricter
        return best


def _placements(finding: Finding[Any, Any] | None) -> list[Placement] | None:
    if finding is None or finding.kind != "goal":
        return None
    return finding.adapter_as(Timetables).placements(finding.best.state)
