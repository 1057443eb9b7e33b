"""Check a case split: in each case, the starts that remain for the meetings run out.

Within a case, four rules strike out starts until none applies. Each strikes only starts that no
timetable in that case can use, and the outcome does not depend on their order.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import chain, combinations, pairwise

from reason_tree_verifiers.schedule.certificate import Capped, Case, Crowd, Pick, Split, require
from reason_tree_verifiers.schedule.facts import Facts
from reason_tree_verifiers.schedule.problem import Constraint
from reason_tree_verifiers.schedule.spans import Spans
from reason_tree_verifiers.schedule.times import Span


@dataclass(frozen=True)
class _Left:
    """What is still possible: each meeting's starts, in order, and who may stand for its groups."""

    starts: dict[str, list[int]]
    groups: dict[str, list[list[str]]]
    present: dict[str, frozenset[str]]

    def copy(self) -> "_Left":
        return _Left(dict(self.starts), dict(self.groups), dict(self.present))


def check_cases(facts: Facts, kept: Collection[Constraint], cases: Sequence[Case]) -> None:
    """Raise `Unproven` unless the cases show that no timetable on the grid keeps `kept`."""
    rules = _Rules(facts, kept)
    pending = [(rules.everything(), set(rules.meetings))]
    for number, case in enumerate(cases):
        require(pending, "the case split goes on after its last case")
        left, changed = pending.pop()
        alive = rules.narrow(left, changed)
        if isinstance(case, Split | Pick):
            ways = len(case.cuts) + 1 if isinstance(case, Split) else len(case.among)
            require(len(pending) + ways < len(cases) - number, "the case split leaves cases out")
            pending += reversed(list(rules.branches(left, case)))
        elif alive:
            crowded = isinstance(case, Crowd) and rules.crowded(left, case)
            capped = isinstance(case, Capped) and rules.capped(left, case.capped)
            require(crowded or capped, f"case {number} of the split is not ruled out")
    require(not pending, "the case split leaves cases out")


class _Rules:
    def __init__(self, facts: Facts, kept: Collection[Constraint]) -> None:
        self.facts, self.kept, self.grid = facts, kept, facts.problem.grid
        self.meetings = {meeting.name: meeting for meeting in facts.problem.held(kept)}
        self.orders = [
            (after, meeting.name)
            for meeting in self.meetings.values()
            for after in meeting.after
            if ("order", after.meeting, meeting.name) in kept and after.meeting in self.meetings
        ]
        self.buffers = {
            name: person.buffer if ("buffer", name) in kept else 0
            for name, person in facts.problem.everyone.items()
        }
        self.capped_people = {each[1] for each in kept if each[0] == "cap"}
        self.spans = cache(lambda name, start: facts.spans(self.meetings[name], start))
        self.free = cache(lambda who, name, start: facts.free(who, self.spans(name, start), kept))

    def everything(self) -> _Left:
        """The starts that suit each meeting's required attendees, taken alone."""
        attendees = {name: meeting.attendees for name, meeting in self.meetings.items()}
        free = cache(lambda who, spans: self.facts.free(who, spans, self.kept))
        starts = {
            name: [
                start
                for start in self.grid
                if (spans := tuple(self.spans(name, start))) and all(free(w, spans) for w in people)
            ]
            for name, people in attendees.items()
        }
        groups = {name: meeting.groups for name, meeting in self.meetings.items()}
        return _Left(starts, groups, {name: frozenset(each) for name, each in attendees.items()})

    def branches(self, left: _Left, case: Split | Pick) -> Iterator[tuple[_Left, set[str]]]:
        name = case.split if isinstance(case, Split) else case.pick
        require(name in self.meetings, f"the split names {name!r}, which is not in the conflict")
        starts, groups = left.starts[name], left.groups[name]
        if isinstance(case, Split):
            for low, high in pairwise([0, *case.cuts, len(self.grid)]):
                require(low < high, "the cuts of a split must rise, inside the grid")
                stretch, branch = self.grid[low:high], left.copy()
                first, last = (bisect_left(starts, each) for each in (stretch.start, stretch.stop))
                branch.starts[name] = starts[first:last]
                yield branch, {name}
            return
        require(case.group in range(len(groups)), f"{name} has no such group")
        whole = set(self.meetings[name].groups[case.group])
        covers = set(groups[case.group]) <= set(case.among) or not all(left.starts.values())
        require(covers and set(case.among) <= whole, "a pick must try all that can be chosen")
        for who in case.among:
            branch = left.copy()
            branch.groups[name] = [[who] if i == case.group else g for i, g in enumerate(groups)]
            yield branch, {name}

    def narrow(self, left: _Left, changed: set[str]) -> bool:
        """Apply the rules in place, and say whether every meeting still has a start."""
        if not all(left.starts.values()):
            return False
        placed: dict[str, frozenset[str]] = {}
        while changed:
            name = min(changed)
            changed.remove(name)
            for rule in (self._groups, self._overlaps, self._orders, self._caps):
                for other, starts in rule(left, name):
                    if len(starts) < len(left.starts[other]):
                        left.starts[other] = starts
                        changed.add(other)
                        if not starts:
                            return False
            if len(left.starts[name]) == 1 and placed.get(name) != left.present[name]:
                placed[name] = left.present[name]
                changed.update(self._counting_on(left, name))
        return True

    def _counting_on(self, left: _Left, name: str) -> Iterator[str]:
        """The meetings for whose groups someone at this one might yet stand."""
        for other, groups in left.groups.items():
            if left.present[name].intersection(chain(*groups)):
                yield other

    def _groups(self, left: _Left, name: str) -> Iterator[tuple[str, list[int]]]:
        """Someone from each group must be able to come. The only one left is then an attendee."""
        if not left.groups[name]:
            return
        able = [{who: self._able(left, who, name) for who in g} for g in left.groups[name]]
        groups = left.groups[name] = [[who for who in group if group[who]] for group in able]
        staffed = [set().union(*group.values()) for group in able]
        yield name, [start for start in left.starts[name] if all(start in s for s in staffed)]
        if joined := {group[0] for group in groups if len(group) == 1} - left.present[name]:
            left.present[name] |= joined
            for other in self.meetings:
                if joined & left.present[other]:
                    yield from self._overlaps(left, other)
                    yield from self._caps(left, other)

    def _able(self, left: _Left, who: str, name: str) -> list[int]:
        """The starts at which this person is free, and at no other meeting that is placed."""
        starts = [start for start in left.starts[name] if self.free(who, name, start)]
        for other, present in left.present.items():
            if who in present and other != name and len(left.starts[other]) == 1:
                starts = self._apart(left, other, name, starts, self.buffers[who])
        return starts

    def _overlaps(self, left: _Left, name: str) -> Iterator[tuple[str, list[int]]]:
        """A start goes if it clashes with this meeting wherever this one is put."""
        for other, present in left.present.items():
            if other != name and (shared := left.present[name] & present):
                buffer = max(self.buffers[who] for who in shared)
                yield other, self._apart(left, name, other, left.starts[other], buffer)

    def _apart(
        self, left: _Left, name: str, other: str, starts: list[int], buffer: int
    ) -> list[int]:
        """Those of the other's starts that leave this meeting some place."""
        meeting, rival = self.meetings[name], self.meetings[other]
        first, last = left.starts[name][0], left.starts[name][-1]
        if first == last and (meeting.repeat or rival.repeat):
            taken = Spans((start - buffer, end + buffer) for start, end in self.spans(name, first))
            return [s for s in starts if not any(taken.overlap(*o) for o in self.spans(other, s))]
        low = bisect_right(starts, last - rival.duration - buffer)
        high = bisect_left(starts, first + meeting.duration + buffer)
        return starts[:low] + starts[high:] if low < high else starts

    def _orders(self, left: _Left, name: str) -> Iterator[tuple[str, list[int]]]:
        """A start goes if no start of this meeting leaves the right gap."""
        for after, later in self.orders:
            if name in (after.meeting, later):
                length = self.meetings[after.meeting].duration
                most = self.grid.stop if after.max_gap is None else after.max_gap
                low, high = length + after.min_gap, length + most
                other, low, high = (
                    (after.meeting, low, high) if name == later else (later, -high, -low)
                )
                own = left.starts[name]
                yield (
                    other,
                    [
                        start
                        for start in left.starts[other]
                        if bisect_left(own, start + low) < bisect_right(own, start + high)
                    ],
                )

    def _caps(self, left: _Left, name: str) -> Iterator[tuple[str, list[int]]]:
        """A start goes if it breaks a cap beside the meetings whose days are settled."""
        for who in sorted(left.present[name] & self.capped_people):
            agenda = self.facts.agendas[who]
            theirs = [other for other in self.meetings if who in left.present[other]]
            settled = {other: self._settled(left, who, other) for other in theirs}
            total = sum(settled.values(), Counter[date]())
            for other in theirs:
                used = total - settled[other]
                yield (
                    other,
                    [
                        start
                        for start in left.starts[other]
                        if all(
                            used[day] + weight <= agenda.room(day)
                            for day, weight in self._weights(who, self.spans(other, start)).items()
                        )
                    ],
                )

    def _settled(self, left: _Left, who: str, name: str) -> Counter[date]:
        """What the meeting adds to each day, if that is the same for all its starts."""
        first, *others = (self._weights(who, self.spans(name, s)) for s in left.starts[name])
        return first if all(each == first for each in others) else Counter()

    def _weights(self, who: str, spans: list[Span]) -> Counter[date]:
        agenda, weights = self.facts.agendas[who], Counter[date]()
        for span in spans:
            weights[agenda.day(span[0])] += agenda.weight(span)
        return weights

    def capped(self, left: _Left, who: str) -> bool:
        if who not in self.capped_people:
            return False
        agenda = self.facts.agendas[who]
        theirs = [name for name in self.meetings if who in left.present[name]]
        spans = [span for name in theirs for s in left.starts[name] for span in self.spans(name, s)]
        weights = [agenda.weight(s) for n in theirs for s in self.spans(n, left.starts[n][0])]
        rooms = [max(agenda.room(day), 0) for day in {agenda.day(start) for start, _ in spans}]
        return any(
            sum(weight // unit for weight in weights) > sum(room // unit for room in rooms)
            for unit in {1, *weights}
        )

    def crowded(self, left: _Left, case: Crowd) -> bool:
        """Meetings that cannot overlap hold no more whole units than their stretches of time do."""
        names, pool, step = set(case.crowd), set(case.pool), self.grid.step
        if not names <= self.meetings.keys() or not pool <= self.buffers.keys():
            return False
        if pool:
            if not all(any(pool >= set(g) for g in self._needs(left, name)) for name in names):
                return False
            buffer = min(self.buffers[who] for who in pool)
        else:
            shared = [left.present[a] & left.present[b] for a, b in combinations(names, 2)]
            if not all(shared):
                return False
            buffer = min((max(self.buffers[who] for who in each) for each in shared), default=0)
        # Starts are on the grid, so a meeting and its buffer use up whole steps.
        length = {n: -(-(self.meetings[n].duration + buffer) // step) * step for n in names}
        lanes = [
            Spans(
                (start, start + length[name])
                for name in names
                if who is None or any(who in group for group in self._needs(left, name))
                for start in (left.starts[name] if who is None else self._able(left, who, name))
            )
            for who in pool or [None]
        ]
        unit = case.unit * step
        room = sum((end - start) // unit for lane in lanes for start, end in lane)
        return sum(each // unit for each in length.values()) > room

    def _needs(self, left: _Left, name: str) -> list[list[str]]:
        return [[who] for who in left.present[name]] + left.groups[name]
