"""The search for a timetable: split a meeting's starts, and narrow the rest to match."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from math import inf
from typing import Any, NamedTuple

from reason_tree.contract import Check, GeneralExtras, Proof, Status
from reason_tree_adapters.schedule.branching import Branching, ChoosePerson, ConfineStart
from reason_tree_adapters.schedule.capacity import CapacityBounds
from reason_tree_adapters.schedule.costs import Costs
from reason_tree_adapters.schedule.masks import MaskSearch, Slack, StartMasks, bits, lowest
from reason_tree_adapters.schedule.prices import Priced, Target, price
from reason_tree_adapters.schedule.propagation import OpenChoices, Propagator, Wipeout
from reason_tree_adapters.schedule.staffing import Place, Shortage, networks
from reason_tree_verifiers.schedule import certificate as cert
from reason_tree_verifiers.schedule.certificate import CapacityBound, PriceBound
from reason_tree_verifiers.schedule.problem import Aim
from reason_tree_verifiers.shared.times.clock import span_text, spoken, stamp
from reason_tree_verifiers.shared.wording import some

_HARD = 16
"""Dead ends."""
_REPRICE = 0.75
"""Prices are renewed when the unsettled meetings have shrunk to this share."""

Action = ConfineStart | ChoosePerson | CapacityBound | PriceBound


class TimetableState(NamedTuple):
    plan: OpenChoices
    moved: int | None
    """The meeting that the last action was about."""
    breadths: Sequence[float]
    failure: str = ""
    bound: CapacityBound | PriceBound | None = None
    """A bound that ends this branch. It is the only action, so that the proof records it."""
    culprits: Sequence[int] = ()
    staff: Mapping[Place, int] = {}
    """Someone for each open place, so that no cap is passed."""
    agreed: bool = False
    """Whether every network accepts that staff as it is."""


class Timetables(MaskSearch, GeneralExtras[TimetableState, Action]):
    """It has the extras of `restarts`. `failures` counts the dead ends that each meeting met."""

    exhaustive = True

    def __init__(
        self,
        masks: StartMasks,
        slack: Slack,
        failures: Counter[str] | None = None,
        barred: Mapping[str, int] | None = None,
        limits: Mapping[Aim, int] | None = None,
    ) -> None:
        self.masks, self.rules = masks, Propagator(masks, slack, limits or {})
        self.names = [meeting.name for meeting in self.rules.meetings]
        self.failures: Counter[str] = Counter() if failures is None else failures
        self.whole = self.rules.whole()
        likes = []
        for index, meeting in enumerate(self.rules.meetings):
            self.whole.starts[index] &= ~(barred or {}).get(meeting.name, 0)
            liked = -1
            for who in meeting.attendees:
                liked &= ~masks.blocked(meeting.name, "preferred", who, 0)
            for who in meeting.optional:
                liked &= masks.free(meeting.name, who)
            likes.append(liked)
        self.capacity = CapacityBounds(self.rules, self.whole)
        self._dead_ends = self.transitions = 0
        self._priced: Priced | None = None
        self._target, self._due = Target(None, 1), 0.0
        past = [self.failures[name] for name in self.names]
        self.costs, self.networks = Costs(self.rules), networks(self.rules, self.whole)
        self.branching = Branching(self.capacity, self.costs, self.whole, likes, past)

    def state(self, problem: Any) -> TimetableState:
        return self._narrowed(self.whole.copy(), None, self.branching.nothing_open, {})

    def actions(self, state: TimetableState) -> Iterator[Action]:
        return self.branches(state, state.breadths.index(min(state.breadths)), None)

    def breadths(self, state: TimetableState) -> Sequence[float]:
        return state.breadths

    def branches(
        self, state: TimetableState, variable: int, guide: TimetableState | None
    ) -> Iterator[Action]:
        if state.bound:
            return iter([state.bound])
        if bound := self._priced_out(state):
            return iter([bound])
        return self.branching.branches(
            state.plan, variable, guide.plan if guide else None, state.staff
        )

    def culprits(self, state: TimetableState) -> Sequence[int]:
        return state.culprits

    def transition(self, state: TimetableState, action: Action) -> TimetableState:
        self.transitions += 1
        if isinstance(action, CapacityBound | PriceBound):
            return state._replace(failure="there is not enough time", bound=None)
        plan, index = state.plan.copy(), action.meeting
        if isinstance(action, ConfineStart):
            plan.starts[index] &= bits(action.low, action.high)
        else:
            among = plan.groups[index][action.group]
            groups = [g & ~action.passed if g == among else g for g in plan.groups[index]]
            groups[action.group] = 1 << action.who
            plan.groups[index] = tuple(groups)
        agreed_at = state.plan.starts if state.agreed else None
        return self._narrowed(plan, index, state.breadths, state.staff, agreed_at)

    def check(self, state: TimetableState) -> Check:
        if state.failure:
            return Check(Status.FAIL, note=state.failure)
        plan = state.plan
        placed = [*map(int.bit_count, plan.starts)].count(1)
        done = placed == len(plan.starts) and not state.bound
        if done and all(group.bit_count() == 1 for groups in plan.groups for group in groups):
            return Check(Status.PASS, placed, f"every meeting has its time{self.proviso()}")
        return Check(Status.OPEN, placed)

    def describe(self, state: TimetableState, action: Action) -> str:
        if isinstance(action, CapacityBound):
            return f"fit in {some(action.crowd, 10)}"
        if isinstance(action, PriceBound):
            people = dict.fromkeys([*(each.who for each in action.caps), *action.time])
            return f"count what {some([*people]) or 'the pools'} can take on"
        name = self.names[action.meeting]
        if isinstance(action, ChoosePerson):
            return f"{name} with {self.rules.people[action.who]}"
        starts = state.plan.starts[action.meeting] & bits(action.low, action.high)
        first, last = self.masks.grid[lowest(starts)], self.masks.grid[starts.bit_length() - 1]
        zone = self.masks.problem.zone
        if first == last:
            return f"{name} at {spoken(first, zone)} {zone or 'UTC'}"
        return f"{name} starts {span_text(first, last, zone)}"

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

    def _narrowed(
        self,
        plan: OpenChoices,
        moved: int | None,
        breadths: Sequence[float],
        staff: Mapping[Place, int],
        agreed_at: list[int] | None = None,
    ) -> TimetableState:
        """With `agreed_at`, the networks accepted the staff when these were the starts."""
        changed = [*range(len(self.names))] if moved is None else [moved]
        touched = 0
        try:
            while changed:
                touched |= self.rules.narrow(plan, changed)
                for index, starts in (lost := self.costs.too_dear(plan)).items():
                    plan.starts[index] &= ~starts
                    changed.append(index)
                if dear := [index for index in lost if not plan.starts[index]]:
                    culprits = self._blame(dear if moved is None else {moved, *dear})
                    return TimetableState(
                        plan, moved, breadths, "it costs too much", culprits=culprits
                    )
        except Wipeout as wipeout:
            culprits = self._blame({wipeout.lost, wipeout.cause})
            failure = f"no start is left for {self.names[wipeout.lost]}"
            return TimetableState(plan, moved, breadths, failure, culprits=culprits)
        tallies = self.capacity.tallies(plan, touched)
        if found := self.capacity.find(plan, moved, touched, tallies):
            return TimetableState(plan, moved, breadths, "", found[0], self._blame(found[1]))
        agreed, kept = True, agreed_at == plan.starts and _allows(plan, staff)
        for network in () if kept else self.networks:
            if isinstance(filled := network.fill(plan, staff), Shortage):
                culprits = self._blame(filled.meetings)
                return TimetableState(plan, moved, breadths, "", filled.bound, culprits)
            agreed, staff = agreed and filled.items() <= staff.items(), filled
        breadths = self.branching.breadths(plan, touched, tallies, breadths)
        return TimetableState(plan, moved, breadths, staff=staff, agreed=agreed)

    def follow(self, target: Target, priced: Priced | None) -> None:
        """Try first what the meetings lean to at the root's prices, and renew them on the way."""
        self._target, self._priced, self._due = target, priced, inf
        if priced:
            self._due, self.branching.shares = _REPRICE * len(self.names), priced.shares

    def _priced_out(self, state: TimetableState) -> PriceBound | None:
        """Prices are slow to find, so only the first descent has them, at a few depths."""
        if self._target.aim:
            unsettled = sum(1 for each in state.breadths[: len(self.names)] if each < inf)
            due = unsettled < self._due
            self._due = _REPRICE * unsettled if due else self._due
        else:  # Once staffing has proved hard, see at the next restart whether it can be done.
            hard = self.networks and self._dead_ends >= _HARD
            due = bool(hard and state.moved is None and not self._priced)
        if not (due and (found := price(self.rules, state.plan, self._target, self._priced))):
            return None
        self._priced, self.branching.shares = found, found.shares
        return found.bound if found.least > self._target.cost - self._target.grain else None

    def _blame(self, meetings: Collection[int]) -> list[int]:
        self._dead_ends += 1
        self.failures.update(self.names[index] for index in meetings)
        return self.branching.variables(meetings)


def _allows(plan: OpenChoices, staff: Mapping[Place, int]) -> bool:
    return all(plan.groups[index][group] >> who & 1 for (index, group), who in staff.items())
