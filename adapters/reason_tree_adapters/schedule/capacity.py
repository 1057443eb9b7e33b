"""Capacity bounds: more meetings than there is time for, however they are arranged."""

from functools import lru_cache

from reason_tree_adapters.schedule.propagation import OpenChoices, Propagator, members, spread
from reason_tree_verifiers.schedule.certificate import CapacityBound, DailyCapBound

_Cover = tuple[int, int, int]
"""The steps that a meeting may take up, how many it needs, and its index."""


class CapacityBounds:
    def __init__(self, rules: Propagator, plan: OpenChoices) -> None:
        self.rules = rules
        self.cliques = [self._clique(plan, who) for who in range(len(rules.people))]
        self.cliques = [c for c in dict.fromkeys(self.cliques) if c[0].bit_count() > 2]
        self.pools = [
            (pool, self._lengths(needing, min(rules.buffers[who] for who in members(pool))))
            for pool in dict.fromkeys(group for groups in plan.groups for group in groups)
            if (needing := self._needing(plan, pool)).bit_count() > pool.bit_count()
        ]

    def find(
        self, plan: OpenChoices, changed: int
    ) -> tuple[CapacityBound | DailyCapBound, list[int]] | None:
        """A bound that this plan breaks, and the meetings that it is about."""
        for meetings, lengths in self.cliques:
            if meetings & changed:
                # What a placed meeting takes is already gone from the others' starts.
                covers = [
                    (_cover(starts, length), length, index)
                    for index, length in lengths
                    if (starts := plan.starts[index]) & starts - 1
                ]
                if covers[2:] and (found := _overfull(covers)):
                    return self._bound(*found, 0)
        for pool, lengths in self.pools:
            if found := _overfull([(self._lanes(plan, i, n, pool), n, i) for i, n in lengths]):
                return self._bound(*found, pool)
        for who in members(self.rules.capped):
            if self._over_cap(plan, who):
                return DailyCapBound(capped=self.rules.people[who]), list(
                    self.rules.loads(plan, who)
                )
        return None

    def _clique(self, plan: OpenChoices, who: int) -> tuple[int, tuple[tuple[int, int], ...]]:
        """This person's meetings and, without a buffer to count, others that clash with all."""
        present, buffer = plan.present, self.rules.buffers[who]
        chosen = [index for index, people in enumerate(present) if people >> who & 1]
        for index in sorted(range(len(present)), key=lambda i: plan.starts[i].bit_count()):
            if chosen and not buffer and index not in chosen:
                chosen += [index] * all(present[index] & present[other] for other in chosen)
        meetings = sum(1 << index for index in chosen)
        return meetings, self._lengths(meetings, buffer)

    def _needing(self, plan: OpenChoices, pool: int) -> int:
        return sum(
            1 << index
            for index, groups in enumerate(plan.groups)
            if plan.present[index] & pool or any(not group & ~pool for group in groups)
        )

    def _lengths(self, meetings: int, buffer: int) -> tuple[tuple[int, int], ...]:
        rules = self.rules
        return tuple(
            (index, -(-(rules.meetings[index].duration + buffer) // rules.step))
            for index in members(meetings)
        )

    def _lanes(self, plan: OpenChoices, index: int, length: int, pool: int) -> int:
        """The time that it may take of each of the pool, laid end to end with gaps between."""
        rules, lanes = self.rules, 0
        width = 3 * len(rules.masks.grid) + 2 * 86_400 // rules.step + 2
        able = plan.present[index] | sum(plan.groups[index])
        for lane, who in enumerate(members(pool)):
            if able >> who & 1:
                lanes |= _cover(plan.starts[index] & plan.free[index][who], length) << lane * width
        return lanes

    def _over_cap(self, plan: OpenChoices, who: int) -> bool:
        loads = self.rules.loads(plan, who)
        days = {day for ways in loads.values() for load in ways for day, _ in load}
        rooms = [max(self.rules.room(who, day), 0) for day in days]
        counts = self.rules.masks.problem.everyone[self.rules.people[who]].counts_meetings
        amounts = [
            1 if counts else meeting.duration
            for meeting in (self.rules.meetings[index] for index in loads)
            for _ in range(meeting.repeat.times if meeting.repeat else 1)
        ]
        return any(
            sum(amount // unit for amount in amounts) > sum(room // unit for room in rooms)
            for unit in {1, *amounts}
        )

    def _bound(self, indexes: list[int], unit: int, pool: int) -> tuple[CapacityBound, list[int]]:
        names = [self.rules.meetings[index].name for index in sorted(indexes)]
        people = [self.rules.people[who] for who in members(pool)]
        return CapacityBound(crowd=names, unit=unit, pool=people), indexes


_cover = lru_cache(maxsize=4096)(spread)


def _units(cover: int, unit: int) -> int:
    """How many whole units its stretches hold: step along all the stretches at once."""
    fits = ~spread(~cover, unit) >> unit - 1 & cover
    count, reached = 0, cover & ~(cover << 1) & fits
    while reached:
        count += reached.bit_count()
        reached = reached << unit & fits
    return count


def _overfull(covers: list[_Cover]) -> tuple[list[int], int] | None:
    """Gather meetings that compete for the same time, least flexible first, until it overflows."""
    covers.sort(key=lambda each: each[0].bit_count() - each[1])
    clusters: list[tuple[int, int, list[_Cover]]] = []
    for each in covers:
        union, need, inside = each[0], each[1], [each]
        apart = []
        for cluster in clusters:
            if cluster[0] & union:
                union, need, inside = union | cluster[0], need + cluster[1], cluster[2] + inside
            else:
                apart.append(cluster)
        clusters = [*apart, (union, need, inside)]
        # With a third of the time to spare, a closer count seldom pays.
        if inside[1:] and 2 * union.bit_count() < 3 * need and (found := _counted(inside)):
            return found
    return None


def _counted(covers: list[_Cover]) -> tuple[list[int], int] | None:
    """A unit of which the meetings that are long enough need more than their time holds."""
    for unit in sorted({1, *(length for _, length, _ in covers)}):
        union = need = 0
        for cover, length, _ in covers:
            if length >= unit:
                union |= cover
                need += length // unit
        if (_units(union, unit) if unit > 1 else union.bit_count()) < need:
            return [index for _, length, index in covers if length >= unit], unit
    return None
