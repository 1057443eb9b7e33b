"""The search for a timetable: split a meeting's starts, and narrow the rest to match."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from reason_tree.contract import Check, Proof, Status, Stop
from reason_tree_adapters.schedule.board import Board, Terms, bits, lowest, stretches
from reason_tree_adapters.schedule.crowding import Crowding
from reason_tree_adapters.schedule.narrowing import Impasse, Narrowing, Plan, members
from reason_tree_adapters.schedule.slots import snapshot
from reason_tree_verifiers.schedule.certificate import Capped, Case, Crowd, Pick, Placement, Split
from reason_tree_verifiers.schedule.times import span_text, spoken, stamp
from reason_tree_verifiers.shared.wording import listed

_DETAIL = 20
"""The breadth that stands for a choice of detail, so that it is put off."""


class Confine(NamedTuple):
    """Start this meeting from one place on the grid up to another."""

    meeting: int
    low: int
    high: int


class Choose(NamedTuple):
    meeting: int
    group: int
    who: int


Action = Confine | Choose | Crowd | Capped


class State(NamedTuple):
    plan: Plan
    moved: int | None = None
    """The meeting that the last action was about."""
    failure: str = ""
    argument: Crowd | Capped | None = None
    """A count that ends this branch. It is the only action, so that the proof records it."""


class Timetables:
    """Meetings that took part in dead ends are split first, also after a restart."""

    exhaustive = True

    def __init__(
        self,
        board: Board,
        terms: Terms,
        trouble: Counter[str] | None = None,
        barred: Mapping[str, int] | None = None,
    ) -> None:
        self.board, self.rules = board, Narrowing(board, terms)
        self.names = [meeting.name for meeting in self.rules.meetings]
        self.trouble: Counter[str] = Counter() if trouble is None else trouble
        self.whole = self.rules.whole()
        self.liked = []
        for index, meeting in enumerate(self.rules.meetings):
            self.whole.starts[index] &= ~(barred or {}).get(meeting.name, 0)
            liked = -1
            for who in meeting.attendees:
                liked &= ~board.blocked(meeting.name, "preferred", who, 0)
            for who in meeting.optional:
                liked &= board.free(meeting.name, who)
            self.liked.append(liked)
        self.crowding = Crowding(self.rules, self.whole)

    def state(self, problem: Any) -> State:
        return self._narrowed(self.whole.copy(), None)

    def actions(self, state: State) -> Iterator[Action]:
        if state.argument:
            return iter([state.argument])
        plan = state.plan
        _, index, group = min(self._choices(plan))
        if group >= 0:
            return (Choose(index, group, who) for who in members(plan.groups[index][group]))
        return iter(self._pieces(plan, index))

    def transition(self, state: State, action: Action) -> State:
        if isinstance(action, Crowd | Capped):
            return State(state.plan, state.moved, "there is not enough time")
        plan, index = state.plan.copy(), action.meeting
        if isinstance(action, Confine):
            plan.starts[index] &= bits(action.low, action.high)
        else:
            groups = list(plan.groups[index])
            groups[action.group] = 1 << action.who
            plan.groups[index] = tuple(groups)
        return self._narrowed(plan, index)

    def check(self, state: State) -> Check:
        if state.failure:
            return Check(Status.FAIL, note=state.failure)
        plan = state.plan
        placed = [starts.bit_count() for starts in plan.starts].count(1)
        done = placed == len(plan.starts) and not state.argument
        if done and all(group.bit_count() == 1 for groups in plan.groups for group in groups):
            return Check(Status.PASS, placed, "every meeting has its time")
        return Check(Status.OPEN, placed)

    def stop(self, state: State, check: Check) -> Stop:
        return Stop.usual(check)

    def describe(self, state: State, action: Action) -> str:
        if isinstance(action, Crowd):
            return f"fit in {listed(action.crowd)}"
        if isinstance(action, Capped):
            return f"keep the daily cap of {action.capped}"
        name = self.names[action.meeting]
        if isinstance(action, Choose):
            return f"{name} with {self.rules.people[action.who]}"
        starts = state.plan.starts[action.meeting] & bits(action.low, action.high)
        first, last = self.board.grid[lowest(starts)], self.board.grid[starts.bit_length() - 1]
        if first == last:
            return f"{name} at {spoken(first)} UTC"
        return f"{name} starts {span_text(first, last)}"

    def snapshot(self, state: State) -> Any:
        if state.moved is None:
            return None
        starts = state.plan.starts[state.moved]
        return snapshot(self.board, self.names[state.moved], lowest(starts), starts.bit_length())

    def placements(self, state: State) -> list[Placement]:
        return [
            Placement(
                meeting=name,
                start=stamp(self.board.grid[lowest(starts)]),
                chosen=[self.rules.people[lowest(group)] for group in groups],
            )
            for name, starts, groups in zip(
                self.names, state.plan.starts, state.plan.groups, strict=True
            )
        ]

    def cases(self, proof: Proof[Action]) -> list[Case]:
        """The search's refutation as the verifier reads it."""
        cases: list[Case] = []
        pending = [proof]
        while pending:
            branches = pending.pop().branches
            action = branches[0][0] if branches else None
            if isinstance(action, Confine | Choose):
                branches = sorted(branches, key=lambda branch: branch[0])  # type: ignore[arg-type, return-value]
                pending += [below for _, below in reversed(branches)]
                taken: list[Any] = [each for each, _ in branches]
                name = self.names[action.meeting]
            if isinstance(action, Confine):
                cases.append(Split(split=name, cuts=[each.low for each in taken[1:]]))
            elif isinstance(action, Choose):
                among = [self.rules.people[each.who] for each in taken]
                cases.append(Pick(pick=name, group=action.group, among=among))
            else:
                cases.append(action)
        return cases

    def _narrowed(self, plan: Plan, moved: int | None) -> State:
        try:
            changed = [*range(len(self.names))] if moved is None else [moved]
            touched = self.rules.narrow(plan, changed)
        except Impasse as impasse:
            self.trouble.update({self.names[impasse.lost], self.names[impasse.cause]})
            return State(plan, moved, f"no start is left for {self.names[impasse.lost]}")
        if found := self.crowding.find(plan, touched):
            self.trouble.update(self.names[index] for index in found[1])
            return State(plan, moved, argument=found[0])
        return State(plan, moved)

    def _choices(self, plan: Plan) -> Iterator[tuple[float, int, int]]:
        """What is undecided, as (breadth for its trouble, meeting, group or -1 for its start).

        Which stretch a meeting goes in comes first: its exact start and its room seldom matter.
        """
        for index, starts in enumerate(plan.starts):
            trouble = 1 + self.trouble[self.names[index]]
            if starts & starts - 1:
                pieces = (starts & ~(starts << 1)).bit_count()
                breadth = (pieces if pieces > 1 else _DETAIL) + starts.bit_count() / 10
                yield breadth / trouble, index, -1
            else:
                for group, people in enumerate(plan.groups[index]):
                    if people & people - 1:
                        yield (_DETAIL + people.bit_count()) / trouble, index, group

    def _pieces(self, plan: Plan, index: int) -> list[Confine]:
        """Its unbroken stretches of starts; of a single stretch, its first start and the rest."""
        starts, liked = plan.starts[index], self.liked[index]
        edges = sorted(low for part in (liked, ~liked) for low, _ in stretches(starts & part))
        if len(edges) == 1:
            edges.append(edges[0] + max(starts.bit_count() // 2, 1))
        pieces = [Confine(index, *each) for each in pairwise([*edges, starts.bit_length()])]
        return sorted(pieces, key=lambda piece: not liked >> piece.low & 1)
