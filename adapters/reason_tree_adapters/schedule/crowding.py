"""Counting arguments: more meetings than there is time for, however they are arranged."""

from functools import lru_cache

from reason_tree_adapters.schedule.board import stretches
from reason_tree_adapters.schedule.narrowing import Narrowing, Plan, members, spread
from reason_tree_verifiers.schedule.certificate import Capped, Crowd


class Crowding:
    def __init__(self, rules: Narrowing, plan: Plan) -> None:
        self.rules = rules
        self.cliques = [self._clique(plan, who) for who in range(len(rules.people))]
        self.cliques = [c for c in dict.fromkeys(self.cliques) if c[0].bit_count() > 2]
        self.pools = [
            (pool, self._lengths(needing, min(rules.buffers[who] for who in members(pool))))
            for pool in dict.fromkeys(group for groups in plan.groups for group in groups)
            if (needing := self._needing(plan, pool)).bit_count() > pool.bit_count()
        ]

    def find(self, plan: Plan, changed: int) -> tuple[Crowd | Capped, list[int]] | None:
        """An argument against this plan, and the meetings that it is about."""
        for meetings, lengths in self.cliques:
            if meetings & changed:
                covers = [(_cover(plan.starts[i], length), length, i) for i, length in lengths]
                if found := _overfull(covers):
                    return self._crowd(*found, 0)
        for pool, lengths in self.pools:
            if found := _overfull([(self._lanes(plan, i, n, pool), n, i) for i, n in lengths]):
                return self._crowd(*found, pool)
        for who in members(self.rules.capped):
            loads = self.rules.loads(plan, who)
            if self._over_cap(plan, who):
                return Capped(capped=self.rules.people[who]), list(loads)
        return None

    def _clique(self, plan: Plan, who: int) -> tuple[int, tuple[tuple[int, int], ...]]:
        """This person's meetings and, without a buffer to count, others that clash with all."""
        present, buffer = plan.present, self.rules.buffers[who]
        chosen = [index for index, people in enumerate(present) if people >> who & 1]
        for index in sorted(range(len(present)), key=lambda i: plan.starts[i].bit_count()):
            if chosen and not buffer and index not in chosen:
                chosen += [index] * all(present[index] & present[other] for other in chosen)
        meetings = sum(1 << index for index in chosen)
        return meetings, self._lengths(meetings, buffer)

    def _needing(self, plan: Plan, pool: int) -> int:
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

    def _lanes(self, plan: Plan, index: int, length: int, pool: int) -> int:
        """The time that it may take of each of the pool, laid end to end with gaps between."""
        rules, lanes = self.rules, 0
        width = 3 * len(rules.board.grid) + 2 * 86_400 // rules.step + 2
        able = plan.present[index] | sum(plan.groups[index])
        for lane, who in enumerate(members(pool)):
            if able >> who & 1:
                lanes |= _cover(plan.starts[index] & rules.free[index][who], length) << lane * width
        return lanes

    def _over_cap(self, plan: Plan, who: int) -> bool:
        loads = self.rules.loads(plan, who)
        days = {day for ways in loads.values() for load in ways for day, _ in load}
        rooms = [max(self.rules.room(who, day), 0) for day in days]
        counts = self.rules.board.problem.everyone[self.rules.people[who]].counts_meetings
        amounts = [
            1 if counts else meeting.duration
            for meeting in (self.rules.meetings[index] for index in loads)
            for _ in range(meeting.repeat.times if meeting.repeat else 1)
        ]
        return any(
            sum(amount // unit for amount in amounts) > sum(room // unit for room in rooms)
            for unit in {1, *amounts}
        )

    def _crowd(self, indexes: list[int], unit: int, pool: int) -> tuple[Crowd, list[int]]:
        names = [self.rules.meetings[index].name for index in sorted(indexes)]
        people = [self.rules.people[who] for who in members(pool)]
        return Crowd(crowd=names, unit=unit, pool=people), indexes


_cover = lru_cache(maxsize=4096)(spread)


@lru_cache(maxsize=16_384)
def _units(cover: int, unit: int) -> int:
    return sum((high - low) // unit for low, high in stretches(cover))


def _overfull(covers: list[tuple[int, int, int]]) -> tuple[list[int], int] | None:
    """Add meetings from the most confined up, and stop when they outgrow their time together."""
    covers.sort(key=lambda each: each[0].bit_count() - each[1])
    for unit in sorted({1, *(length for _, length, _ in covers)}):
        union = need = 0
        chosen = []
        for cover, length, index in covers:
            if length >= unit:
                union |= cover
                need += length // unit
                chosen.append(index)
                # Every stretch is at least a unit long, so over half of it is whole units.
                if union.bit_count() < (2 * unit - 1) * need and _units(union, unit) < need:
                    return chosen, unit
    return None
