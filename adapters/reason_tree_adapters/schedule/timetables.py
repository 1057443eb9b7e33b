"""The search for a timetable: split a meeting's starts, and narrow the rest to match."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from reason_tree.contract import Check, GeneralExtras, Proof, Status
from reason_tree_adapters.schedule.capacity import CapacityBounds
from reason_tree_adapters.schedule.masks import MaskSearch, Slack, StartMasks, bits, lowest, runs
from reason_tree_adapters.schedule.propagation import OpenChoices, Propagator, Wipeout, members
from reason_tree_verifiers.schedule import certificate as cert
from reason_tree_verifiers.schedule.certificate import CapacityBound, DailyCapBound
from reason_tree_verifiers.shared.times.clock import span_text, spoken, stamp
from reason_tree_verifiers.shared.wording import listed

_DETAIL = 20
"""The branching factor that is assumed for an exact start or a room, to decide those last."""


class ConfineStart(NamedTuple):
    """Start this meeting from one place on the grid up to another."""

    meeting: int
    low: int
    high: int


class ChoosePerson(NamedTuple):
    meeting: int
    group: int
    who: int


Action = ConfineStart | ChoosePerson | CapacityBound | DailyCapBound


class TimetableState(NamedTuple):
    plan: OpenChoices
    moved: int | None = None
    """The meeting that the last action was about."""
    failure: str = ""
    bound: CapacityBound | DailyCapBound | None = None
    """A bound that ends this branch. It is the only action, so that the proof records it."""


class Timetables(MaskSearch, GeneralExtras[TimetableState, Action]):
    """Meetings that took part in dead ends are split first, also after a restart."""

    exhaustive = True

    def __init__(
        self,
        masks: StartMasks,
        slack: Slack,
        failures: Counter[str] | None = None,
        barred: Mapping[str, int] | None = None,
    ) -> None:
        self.masks, self.rules = masks, Propagator(masks, slack)
        self.names = [meeting.name for meeting in self.rules.meetings]
        self.failures: Counter[str] = Counter() if failures is None else failures
        self.whole = self.rules.whole()
        self.liked = []
        for index, meeting in enumerate(self.rules.meetings):
            self.whole.starts[index] &= ~(barred or {}).get(meeting.name, 0)
            liked = -1
            for who in meeting.attendees:
                liked &= ~masks.blocked(meeting.name, "preferred", who, 0)
            for who in meeting.optional:
                liked &= masks.free(meeting.name, who)
            self.liked.append(liked)
        self.capacity = CapacityBounds(self.rules, self.whole)

    def state(self, problem: Any) -> TimetableState:
        return self._narrowed(self.whole.copy(), None)

    def actions(self, state: TimetableState) -> Iterator[Action]:
        if state.bound:
            return iter([state.bound])
        plan = state.plan
        _, index, group = min(self._choices(plan))
        if group >= 0:
            return (ChoosePerson(index, group, who) for who in members(plan.groups[index][group]))
        return iter(self._pieces(plan, index))

    def transition(self, state: TimetableState, action: Action) -> TimetableState:
        if isinstance(action, CapacityBound | DailyCapBound):
            return TimetableState(state.plan, state.moved, "there is not enough time")
        plan, index = state.plan.copy(), action.meeting
        if isinstance(action, ConfineStart):
            plan.starts[index] &= bits(action.low, action.high)
        else:
            groups = list(plan.groups[index])
            groups[action.group] = 1 << action.who
            plan.groups[index] = tuple(groups)
        return self._narrowed(plan, index)

    def check(self, state: TimetableState) -> Check:
        if state.failure:
            return Check(Status.FAIL, note=state.failure)
        plan = state.plan
        placed = [starts.bit_count() for starts in plan.starts].count(1)
        done = placed == len(plan.starts) and not state.bound
        if done and all(group.bit_count() == 1 for groups in plan.groups for group in groups):
            return Check(Status.PASS, placed, "every meeting has its time")
        return Check(Status.OPEN, placed)

    def describe(self, state: TimetableState, action: Action) -> str:
        if isinstance(action, CapacityBound):
            return f"fit in {listed(action.crowd)}"
        if isinstance(action, DailyCapBound):
            return f"keep the daily cap of {action.capped}"
        name = self.names[action.meeting]
        if isinstance(action, ChoosePerson):
            return f"{name} with {self.rules.people[action.who]}"
        starts = state.plan.starts[action.meeting] & bits(action.low, action.high)
        first, last = self.masks.grid[lowest(starts)], self.masks.grid[starts.bit_length() - 1]
        if first == last:
            return f"{name} at {spoken(first)} UTC"
        return f"{name} starts {span_text(first, last)}"

    def snapshot(self, state: TimetableState) -> Any:
        if state.moved is None:
            return None
        starts = state.plan.starts[state.moved]
        return self.masks.snapshot(self.names[state.moved], lowest(starts), starts.bit_length())

    def placements(self, state: TimetableState) -> list[cert.Placement]:
        people, grid, plan = self.rules.people, self.masks.grid, state.plan
        starts = [stamp(grid[lowest(mask)]) for mask in plan.starts]
        return [
            cert.Placement(meeting=name, start=start, chosen=[people[lowest(g)] for g in groups])
            for name, start, groups in zip(self.names, starts, plan.groups, strict=True)
        ]

    def cases(self, proof: Proof[Action]) -> list[cert.CaseNode]:
        """The search's refutation as the verifier reads it."""
        cases: list[cert.CaseNode] = []
        pending = [proof]
        while pending:
            branches: list[Any] = pending.pop().branches
            action = branches[0][0] if branches else None
            if not isinstance(action, ConfineStart | ChoosePerson):
                cases.append(action)
                continue
            taken, below = zip(*sorted(branches, key=lambda branch: branch[0]), strict=True)
            pending += reversed(below)
            name = self.names[action.meeting]
            if isinstance(action, ConfineStart):
                cases.append(cert.StartSplit(split=name, cuts=[each.low for each in taken[1:]]))
            else:
                among = [self.rules.people[each.who] for each in taken]
                cases.append(cert.GroupSplit(pick=name, group=action.group, among=among))
        return cases

    def _narrowed(self, plan: OpenChoices, moved: int | None) -> TimetableState:
        try:
            changed = [*range(len(self.names))] if moved is None else [moved]
            touched = self.rules.narrow(plan, changed)
        except Wipeout as wipeout:
            self.failures.update({self.names[wipeout.lost], self.names[wipeout.cause]})
            return TimetableState(plan, moved, f"no start is left for {self.names[wipeout.lost]}")
        if found := self.capacity.find(plan, touched):
            self.failures.update(self.names[index] for index in found[1])
            return TimetableState(plan, moved, bound=found[0])
        return TimetableState(plan, moved)

    def _choices(self, plan: OpenChoices) -> Iterator[tuple[float, int, int]]:
        """What is undecided, as (branches per past failure, meeting, group or -1 for its start).

        Which stretch a meeting goes in comes first: its exact start and its room seldom matter.
        """
        for index, starts in enumerate(plan.starts):
            failures = 1 + self.failures[self.names[index]]
            if starts & starts - 1:
                pieces = (starts & ~(starts << 1)).bit_count()
                breadth = (pieces if pieces > 1 else _DETAIL) + starts.bit_count() / 10
                yield breadth / failures, index, -1
            else:
                for group, people in enumerate(plan.groups[index]):
                    if people & people - 1:
                        yield (_DETAIL + people.bit_count()) / failures, index, group

    def _pieces(self, plan: OpenChoices, index: int) -> list[ConfineStart]:
        """Its unbroken stretches of starts; of a single stretch, its first start and the rest."""
        starts, liked = plan.starts[index], self.liked[index]
        edges = sorted(low for part in (liked, ~liked) for low, _ in runs(starts & part))
        if len(edges) == 1:
            edges.append(edges[0] + max(starts.bit_count() // 2, 1))
        pieces = [ConfineStart(index, *each) for each in pairwise([*edges, starts.bit_length()])]
        return sorted(pieces, key=lambda piece: not liked >> piece.low & 1)
