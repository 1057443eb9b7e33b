"""Capacity bounds: more meetings than there is time for, however they are arranged."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache, reduce
from itertools import groupby
from operator import and_, itemgetter, or_
from typing import NamedTuple

from reason_tree_adapters.schedule.masks import bits, lowest
from reason_tree_adapters.schedule.propagation import OpenChoices, Propagator, members, spread
from reason_tree_verifiers.schedule.certificate import CapacityBound, CapPrice, PriceBound

_Cover = tuple[int, int, int]
"""The steps that a meeting may take up, how many it needs, and its index."""
_SMALL_CLIQUE = 12
"""The parts of a larger one are counted only when one of its own meetings has been moved."""


class Tally(NamedTuple):
    """The time that a clique's unplaced meetings need, and the steps that are open to them."""

    need: int
    once: int
    """The steps that some kind of meeting can take; `twice` and `thrice`, two and three kinds."""
    twice: int
    thrice: int
    sure: int
    """The steps that a meeting takes wherever it starts."""


class CapacityBounds:
    def __init__(self, rules: Propagator, plan: OpenChoices) -> None:
        self.rules = rules
        self._tightest_first = sorted(
            range(len(plan.starts)), key=lambda index: plan.starts[index].bit_count()
        )
        self._attended = plan.duties
        self._rivals = [
            reduce(or_, (self._attended[who] for who in members(people)), 0) & ~(1 << index)
            for index, people in enumerate(plan.present)
        ]
        self.cliques = [self._clique(who) for who in range(len(rules.people))]
        self.cliques = [c for c in dict.fromkeys(self.cliques) if c[0].bit_count() > 2]
        kinds: dict[tuple[int, int], int] = {}
        alike = zip((each.duration for each in rules.meetings), plan.present, strict=True)
        self._kinds = [kinds.setdefault(each, len(kinds)) for each in alike]
        """Equal for meetings of one length among the same people."""
        self.pools = [
            (pool, self._lengths(needing.elements(), min(rules.gaps[who] for who in members(pool))))
            for pool in dict.fromkeys(group for groups in plan.groups for group in groups)
            if sum((needing := self._needing(plan, pool)).values()) > pool.bit_count()
            and any(plan.starts[index].bit_count() > 1 for index in needing)
        ]
        """A meeting is listed once for each person that it needs. `Staffing` sees to fixed ones."""

    def contested(self, plan: OpenChoices) -> set[int]:
        """The movable meetings that draw on a pool of which over a third is needed."""
        found: set[int] = set()
        for pool, lengths in self.pools:
            supply = reduce(or_, (self._lanes(plan, i, length, pool) for i, length in lengths))
            if 3 * sum(length for _, length in lengths) > supply.bit_count():
                found.update(index for index, _ in lengths if plan.starts[index].bit_count() > 1)
        return found

    def tallies(self, plan: OpenChoices, changed: int) -> dict[int, Tally]:
        """For each clique in which a meeting has changed, by its number."""
        cliques = enumerate(self.cliques)
        return {number: self.tally(plan, number) for number, c in cliques if c[0] & changed}

    def tally(self, plan: OpenChoices, clique: int) -> Tally:
        covers: dict[int, int] = {}
        need = once = twice = thrice = sure = 0
        domains, kinds = plan.starts, self._kinds
        # What a placed meeting takes is already gone from the others' starts.
        for index, length in self.cliques[clique][1]:
            if (starts := domains[index]) & starts - 1:
                need += length
                if length > 1:
                    if starts.bit_count() <= length:
                        sure |= bits(starts.bit_length() - 1, lowest(starts) + length)
                    starts = cover_of(starts, length)
                kind = kinds[index]
                covers[kind] = covers[kind] | starts if kind in covers else starts
        for cover in covers.values():
            thrice |= twice & cover
            twice |= once & cover
            once |= cover
        return Tally(need, once, twice, thrice, sure)

    def find(
        self, plan: OpenChoices, moved: int | None, touched: int, tallies: dict[int, Tally]
    ) -> tuple[CapacityBound | PriceBound, list[int]] | None:
        """A bound that this plan breaks, and the meetings that it is about."""
        for clique, tally in tallies.items():
            meetings, lengths = self.cliques[clique]
            close = moved is None or meetings >> moved & 1 or len(lengths) <= _SMALL_CLIQUE
            if close or tally.once.bit_count() < tally.need:
                covers = [
                    (cover_of(starts, length), length, index)
                    for index, length in lengths
                    if (starts := plan.starts[index]) & starts - 1
                ]
                if covers[2:] and (found := _overfull(covers)):
                    return self._bound(*found, 0)
        for pool, lengths in self.pools:
            if found := _overfull([(self._lanes(plan, i, n, pool), n, i) for i, n in lengths]):
                return self._bound(*found, pool)
        for who in members(self.rules.capped):
            for kind in self.rules.caps[who] if plan.duties[who] & touched else ():
                if bound := self._over_cap(plan, who, kind):
                    return bound, [*members(plan.duties[who])]
        return None

    def _clique(self, who: int) -> tuple[int, tuple[tuple[int, int], ...]]:
        """This person's meetings and, without a buffer to count, others that clash with all."""
        meetings, buffer = self._attended[who], self.rules.gaps[who]
        if meetings and not buffer:
            joinable = reduce(and_, (self._rivals[index] for index in members(meetings)))
            for index in self._tightest_first if joinable else ():
                if joinable >> index & 1:
                    meetings |= 1 << index
                    joinable &= self._rivals[index]
        return meetings, self._lengths(members(meetings), buffer)

    def _needing(self, plan: OpenChoices, pool: int) -> Counter[int]:
        """How many of the pool each meeting needs."""
        needs = (
            (plan.present[index] & pool).bit_count() + sum(not group & ~pool for group in groups)
            for index, groups in enumerate(plan.groups)
        )
        return +Counter(dict(enumerate(needs)))

    def _lengths(self, meetings: Iterable[int], buffer: int) -> tuple[tuple[int, int], ...]:
        rules = self.rules
        return tuple(
            (index, -(-(rules.meetings[index].duration + buffer) // rules.step))
            for index in meetings
        )

    def _lanes(self, plan: OpenChoices, index: int, length: int, pool: int) -> int:
        """The time that it may take of each of the pool, laid end to end with gaps between."""
        rules, lanes = self.rules, 0
        width = 3 * len(rules.masks.grid) + (86_400 * 2 + max(rules.gaps)) // rules.step + 2
        able = reduce(or_, plan.groups[index], plan.present[index])
        for lane, who in enumerate(members(pool)):
            if able >> who & 1:
                lanes |= (
                    cover_of(plan.starts[index] & plan.free[index][who], length) << lane * width
                )
        return lanes

    def _over_cap(self, plan: OpenChoices, who: int, kind: str) -> PriceBound | None:
        """Their meetings need more whole units than their possible periods have left."""
        rules, loads = self.rules, self.rules.loads(plan, who, kind)
        if all(len(ways) == 1 for ways in loads.values()):  # Then propagation has counted them.
            return None
        firsts = dict.fromkeys(
            first for ways in loads.values() for load in ways for first, _ in load
        )
        rooms = [max(rules.room(who, kind, first), 0) for first in firsts]
        amounts = [
            rules.weight(who, kind, i) for i in loads for _ in range(rules.meetings[i].times)
        ]
        for unit in sorted({1, *amounts}):
            if sum(amount // unit for amount in amounts) > sum(room // unit for room in rooms):
                name = rules.people[who]
                caps = [CapPrice(who=name, kind=kind, first=f, unit=unit, price=1) for f in firsts]
                return PriceBound(time={}, caps=caps, aims={})
        return None

    def _bound(self, indexes: list[int], unit: int, pool: int) -> tuple[CapacityBound, list[int]]:
        names = [self.rules.meetings[index].name for index in sorted({*indexes})]
        people = [self.rules.people[who] for who in members(pool)]
        return CapacityBound(crowd=names, unit=unit, pool=people), indexes


cover_of = lru_cache(maxsize=4096)(spread)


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
    for (union, length), alike in groupby(covers, itemgetter(0, 1)):
        inside = [*alike]
        need = length * len(inside)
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
