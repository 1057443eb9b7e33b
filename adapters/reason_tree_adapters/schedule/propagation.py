"""Constraint propagation: the starts that other meetings lose by a choice."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cache, reduce
from itertools import chain
from operator import and_, or_

from reason_tree_adapters.schedule.masks import (
    Load,
    Slack,
    StartMasks,
    bits,
    held,
    lowest,
    partition,
)
from reason_tree_verifiers.schedule.problem import Aim
from reason_tree_verifiers.shared.calendars.people import Person
from reason_tree_verifiers.shared.calendars.pools import matching


class Wipeout(Exception):
    """Meeting `lost` has no start left, because of meeting `cause`."""

    def __init__(self, lost: int, cause: int) -> None:
        self.lost, self.cause = lost, cause


@dataclass(slots=True)
class OpenChoices:
    """What is still possible for each meeting. People are numbered, so sets of them are bits too.

    It is never changed once it has been narrowed.
    """

    starts: list[int]
    groups: list[tuple[int, ...]]
    """Who may still stand for each of its groups."""
    present: list[int]
    """Who is sure to attend."""
    free: list[dict[int, int]]
    """The starts at which each person could."""
    duties: list[int]
    """For each person, the meetings that they are sure to attend."""

    def copy(self) -> "OpenChoices":
        if not any(self.groups):  # Then only the starts ever change.
            return OpenChoices(self.starts[:], self.groups, self.present, self.free, self.duties)
        return OpenChoices(
            self.starts[:], self.groups[:], self.present[:], self.free[:], self.duties[:]
        )


def members(mask: int) -> Iterator[int]:
    while mask:
        yield lowest(mask)
        mask &= mask - 1


def spread(mask: int, length: int) -> int:
    """Each set bit, and the `length - 1` bits above it."""
    done = 1
    while done < length:
        more = min(done, length - done)
        mask |= mask << more
        done += more
    return mask


class Propagator:
    def __init__(self, masks: StartMasks, slack: Slack, limits: Mapping[Aim, int]) -> None:
        problem = masks.problem
        self.masks, self.slack, self.step = masks, slack, masks.grid.step
        self.meetings, self.limits = held(problem, slack), limits
        self.people = list(problem.everyone)
        self.number = {who: index for index, who in enumerate(self.people)}
        self.gaps = [
            max(0, *(each - slack.get((kind, who), each) for kind, each in _spacings(person)))
            for who, person in problem.everyone.items()
        ]
        """The time that each person needs between two meetings."""
        self.gap = cache(lambda people: max(self.gaps[who] for who in members(people)))
        self.caps = [
            [kind for kind in person.caps if (kind, who) in slack]
            + ["load"] * ("load" in limits and who in problem.pooled)
            for who, person in problem.everyone.items()
        ]
        """The kinds of cap that each person has, the shortest period first."""
        self.capped = sum(1 << who for who, kinds in enumerate(self.caps) if kinds)
        self.seats = [person.capacity or 0 for person in problem.everyone.values()]
        self._overlapping = [
            len({*chain(*m.groups)}) < sum(map(len, m.groups)) for m in self.meetings
        ]
        self._on_call = self.mask({who for m in self.meetings for g in m.groups for who in g})
        self._durations = [meeting.duration for meeting in self.meetings]
        self._series = [meeting.repeat is not None for meeting in self.meetings]
        self._reach = max(self._durations, default=0) + 2 * max(self.gaps, default=0)
        self.concerning = [0] * len(self.people)
        """For each person, the meetings in which they may fill a role."""
        for index, meeting in enumerate(self.meetings):
            for who in chain(*meeting.roles):
                self.concerning[self.number[who]] |= 1 << index
        self.neighbours, self.unit = cache(self._neighbours), cache(self._unit)
        self.orders: list[list[tuple[int, int, int]]] = [[] for _ in self.meetings]
        """For each meeting: (another meeting, the fewest and most places that it starts later)."""
        self._link_orders()

    def mask(self, names: Collection[str]) -> int:
        return sum(1 << self.number[who] for who in names)

    def _neighbours(self, people: int) -> list[int]:
        """The meetings in which any of these people may fill a role."""
        return [*members(reduce(or_, (self.concerning[who] for who in members(people)), 0))]

    def whole(self) -> OpenChoices:
        """Each meeting taken alone; not yet narrowed."""
        plan = OpenChoices([], [], [], [], [0] * len(self.people))
        for index, meeting in enumerate(self.meetings):
            for who in meeting.attendees:
                plan.duties[self.number[who]] |= 1 << index
            needed = chain(*meeting.roles)
            free = {who: self.masks.free(meeting.name, who, self.slack) for who in needed}
            eased = self.slack.get(("meeting_hours", meeting.name))
            inside = self.masks.inside[meeting.name] & ~self.masks.off_hours(meeting.name, eased)
            plan.starts.append(reduce(and_, map(free.__getitem__, meeting.attendees), inside))
            plan.groups.append(tuple(map(self.mask, meeting.groups)))
            plan.present.append(self.mask(meeting.attendees))
            plan.free.append({self.number[who]: mask for who, mask in free.items()})
        return plan

    def narrow(self, plan: OpenChoices, changed: list[int]) -> int:
        """Narrow the plan in place, or raise `Wipeout`. Returns the meetings that changed."""
        starts, present, step = plan.starts, plan.present, self.step
        durations, touched = self._durations, 0

        def keep(other: int, mask: int) -> None:
            if (left := starts[other] & mask) != starts[other]:
                if not left:
                    raise Wipeout(other, index)
                starts[other] = left
                if other not in changed:
                    changed.append(other)

        while changed:
            index = changed.pop()
            touched |= 1 << index
            if not starts[index]:
                raise Wipeout(index, index)
            if plan.groups[index]:
                before = present[index]
                keep(index, self._staff(plan, index))
                for who in members(present[index] & ~before):
                    plan.duties[who] |= 1 << index
                    # Those that are placed have taken their time out of `free` already.
                    theirs = (i for i in members(plan.duties[who]) if i not in changed)
                    changed += [i for i in theirs if starts[i] & starts[i] - 1]
            mine, here, duration = starts[index], present[index], durations[index]
            first, last = (mine & -mine).bit_length() - 1, mine.bit_length() - 1
            if (last - first) * step < duration + self._reach:
                for other in self.neighbours(here):
                    if other != index and (shared := here & present[other]):
                        clashes = self._clashes(index, first, last, other, self.gap(shared))
                        if starts[other] & clashes:
                            keep(other, ~clashes)
            if first == last and here & self._on_call:
                changed += {*self._engage(plan, index, first)}.difference(changed)
            for other, least, most in self.orders[index]:
                reached = spread(mine, most - least + 1) if least <= most else 0
                keep(other, reached << least if least >= 0 else reached >> -least)
            for who in members(here & self.capped):
                for kind in self.caps[who]:
                    for other, mask in self._within_cap(plan, who, kind):
                        keep(other, mask)
        return touched

    def _link_orders(self) -> None:
        index_of = {meeting.name: index for index, meeting in enumerate(self.meetings)}
        size = len(self.masks.grid)
        for later, meeting in enumerate(self.meetings):
            for after in meeting.after:
                eased = self.slack.get(("order", after.meeting, meeting.name))
                if eased is not None and after.meeting in index_of:
                    earlier = index_of[after.meeting]
                    length = self._durations[earlier]
                    gap = size * self.step if after.max_gap is None else after.max_gap + eased
                    least = -(-(length + after.min_gap - eased) // self.step)
                    most = min((length + gap) // self.step, size)
                    self.orders[earlier].append((later, least, most))
                    self.orders[later].append((earlier, -most, -least))

    def _staff(self, plan: OpenChoices, index: int) -> int:
        """Drop from its groups those who cannot come. Returns the starts that all can staff."""
        starts, free, groups = plan.starts[index], plan.free[index], plan.groups[index]
        while True:
            sole, narrowed = sum({group for group in groups if not group & group - 1}), []
            for group in groups:
                able = anyone = 0
                for who in members(group & ~sole if group & group - 1 else group):
                    if free[who] & starts:
                        able |= 1 << who
                        anyone |= free[who]
                narrowed.append(able)
                starts &= anyone
            if not self._overlapping[index] or groups == (*narrowed,):
                break
            groups = (*narrowed,)
        plan.groups[index] = (*narrowed,)
        plan.present[index] |= sum({group for group in narrowed if not group & group - 1})
        if self._overlapping[index]:
            pools = [[*members(group)] for group in narrowed]
            parts = partition(starts, {who: free[who] for who in chain(*pools)})
            starts = sum(part for able, part in parts if matching(pools, able))
        return starts

    def _clashes(self, index: int, first: int, last: int, other: int, buffer: int) -> int:
        """The other's starts that clash with this one, wherever from first to last it starts."""
        if first == last and (self._series[index] or self._series[other]):
            spans = self.masks.spans(self.meetings[index].name, first)
            return self.masks.hit(self.meetings[other].name, [spans], buffer)
        low = last + (-self._durations[other] - buffer) // self.step + 1
        return bits(low, first - (-self._durations[index] - buffer) // self.step)

    def _engage(self, plan: OpenChoices, index: int, place: int) -> Iterator[int]:
        """Its people cannot stand for another meeting then. Yields each that this affects."""
        for other in self.neighbours(plan.present[index]):
            anyone = reduce(or_, plan.groups[other], 0)
            for who in members(anyone & plan.present[index] & ~plan.present[other]):
                free = plan.free[other][who]
                lost = free & self._clashes(index, place, place, other, self.gaps[who])
                if lost & plan.starts[other]:
                    plan.free[other] = plan.free[other] | {who: free & ~lost}
                    yield other

    def room(self, who: int, kind: str, first: date | None) -> int:
        name = self.people[who]
        return (
            self.masks.room(name, kind, first, self.slack[kind, name])
            if first
            else self.limits["load"]
        )

    def weight(self, who: int, kind: str, index: int) -> int:
        """What one occurrence of a meeting takes of a cap."""
        counts = kind == "load" or self.masks.problem.everyone[self.people[who]].counts(kind)
        return 1 if counts else self._durations[index]

    def _unit(self, who: int, kind: str) -> int:
        """The least that any meeting takes of this cap."""
        return min(self.weight(who, kind, index) for index in members(self.concerning[who]))

    def dislike(self, plan: OpenChoices, index: int, who: int) -> int:
        """The fewest minutes of this meeting that can fall outside their preferred hours."""
        costs = self.masks.dislikes(self.meetings[index].name, self.people[who]).items()
        return min(cost for cost, mask in costs if mask & plan.starts[index])

    def ways(self, index: int, who: int, kind: str, starts: int) -> dict[Load, int]:
        """The ways in which a meeting may load one of this person's caps, from these starts."""
        loads = self.masks.loads(self.meetings[index].name, self.people[who], kind)
        return loads if len(loads) == 1 else {k: mask for k, mask in loads.items() if mask & starts}

    def loads(self, plan: OpenChoices, who: int, kind: str) -> dict[int, dict[Load, int]]:
        """The same for each of this person's meetings."""
        return {i: self.ways(i, who, kind, plan.starts[i]) for i in members(plan.duties[who])}

    def _within_cap(self, plan: OpenChoices, who: int, kind: str) -> Iterator[tuple[int, int]]:
        loads = self.loads(plan, who, kind)
        used: Counter[date | None] = Counter()
        for ways in loads.values():
            for first, amount in next(iter(ways)) if len(ways) == 1 else ():
                used[first] += amount
        for index, ways in loads.items():
            for load, mask in ways.items():
                open_ = len(ways) > 1
                if any(used[d] + more * open_ > self.room(who, kind, d) for d, more in load):
                    yield index, ~mask


def _spacings(person: Person) -> list[tuple[str, int]]:
    return [("buffer", person.buffer), ("rest", person.rest or 0)]
