"""What a timetable has still to decide, and the order in which to try the ways of deciding it.

The variables are the meetings, and then the cliques: meetings of which no two can overlap, such
as the lessons of one class. A clique with no time to spare must use every step that is open to it,
so where few meetings can take a step, it pays to ask which of them does.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from math import inf
from statistics import median
from typing import NamedTuple

from reason_tree_adapters.schedule.capacity import CapacityBounds, Tally, cover_of
from reason_tree_adapters.schedule.costs import Costs
from reason_tree_adapters.schedule.masks import bits, lowest, runs
from reason_tree_adapters.schedule.prices import Shares
from reason_tree_adapters.schedule.propagation import OpenChoices, members
from reason_tree_adapters.schedule.staffing import Place

_DETAIL = 20
"""The branching factor that is assumed for an exact start or a room, to decide those last."""
_SETTLED = 100
"""The factor by which a meeting that can stay where it is waits for those that cannot."""
_FEW_STARTS = 128
"""The most starts that are ranked and tried one by one."""


class ConfineStart(NamedTuple):
    """Start this meeting from one place on the grid up to another."""

    meeting: int
    low: int
    high: int


class ChoosePerson(NamedTuple):
    meeting: int
    group: int
    passed: int
    """Those who were tried before. Groups with the same members need not try them again."""
    who: int


class Branching:
    def __init__(
        self,
        capacity: CapacityBounds,
        costs: Costs,
        whole: OpenChoices,
        liked: list[int],
        past: list[int],
    ) -> None:
        """For each meeting, `liked` has the starts to try first, and `past` its dead ends."""
        self.capacity, self.rules, self.liked, self.past = capacity, capacity.rules, liked, past
        self.costs, self.pooled = costs, self.rules.mask(self.rules.masks.problem.pooled)
        self.shares: Shares = []
        """Once the problem has been priced, what each meeting leaned to. That is tried first."""
        self.lengths = [-(-each.duration // self.rules.step) for each in self.rules.meetings]
        tallies = capacity.tallies(whole, -1).values()
        crowded = any(2 * tally.need > tally.once.bit_count() for tally in tallies)
        short = crowded and median(self.lengths) <= 2
        self.in_periods = [short and each.bit_count() <= _FEW_STARTS for each in whole.starts]
        """Whether a meeting is like a lesson: diaries are full, and most take a step or two."""
        self.contested = capacity.contested(whole)
        """The meetings whose rooms or people are chosen as soon as they have a start."""
        self.nothing_open = [inf] * (len(self.lengths) + len(capacity.cliques))

    def breadths(
        self, plan: OpenChoices, touched: int, tallies: dict[int, Tally], before: Sequence[float]
    ) -> list[float]:
        """Those of the state before, brought up to date for the meetings that have changed."""
        breadths = [*before]
        for index in members(touched):
            breadths[index] = self._breadth(plan, index) / (1 + self.past[index])
            if "moves" in self.costs.aims:
                unmoved = self.rules.masks.unmoved(self.rules.meetings[index].name)
                breadths[index] *= _SETTLED if unmoved > 0 and unmoved & plan.starts[index] else 1
        for clique, tally in tallies.items():
            breadths[len(self.lengths) + clique], _ = _scarce_steps(tally)
        return breadths

    def variables(self, meetings: Collection[int]) -> list[int]:
        """These meetings, and the cliques that hold them all."""
        mask = sum(1 << index for index in meetings)
        cliques = enumerate(self.capacity.cliques, len(self.lengths))
        return [*meetings, *(variable for variable, (held, _) in cliques if not mask & ~held)]

    def branches(
        self,
        plan: OpenChoices,
        variable: int,
        guide: OpenChoices | None,
        staff: Mapping[Place, int],
    ) -> Iterator[ConfineStart | ChoosePerson]:
        if variable >= len(self.lengths):
            return self._takers(plan, variable - len(self.lengths), guide)
        starts = plan.starts[variable]
        if not starts & starts - 1:
            return self._people(plan, variable, guide, staff)
        split = self._periods if self.in_periods[variable] else self._stretches
        return split(plan, variable, _saved(guide, variable) & self.costs.cheapest(plan, variable))

    def _liked(self, plan: OpenChoices, index: int) -> int:
        if self.shares:
            shares, starts = self.shares[index].items(), plan.starts[index]
            if left := [(share, at) for (at, who), share in shares if who < 0 and starts >> at & 1]:
                return 1 << max(left)[1]
        cheapest = self.costs.cheapest(plan, index)
        return cheapest & self.liked[index] or cheapest

    def _breadth(self, plan: OpenChoices, index: int) -> float:
        """Which stretch a meeting goes in comes first: its exact start and room seldom matter."""
        starts = plan.starts[index]
        if not starts & starts - 1:
            sizes = (people.bit_count() for people in plan.groups[index])
            least = min((size for size in sizes if size > 1), default=inf)
            return least / _SETTLED**2 if index in self.contested else _DETAIL + least
        if self.in_periods[index]:
            return starts.bit_count() / self.lengths[index]
        pieces = (starts & ~(starts << 1)).bit_count()
        return (pieces if pieces > 1 else _DETAIL) + starts.bit_count() / 10

    def _people(
        self, plan: OpenChoices, index: int, guide: OpenChoices | None, staff: Mapping[Place, int]
    ) -> Iterator[ChoosePerson]:
        """First whoever minds least; then the flow's choice, the guide's, or the least loaded."""
        sizes = enumerate(people.bit_count() for people in plan.groups[index])
        _, group = min((size, group) for group, size in sizes if size > 1)
        saved, passed = guide.groups[index][group] if guide else 0, 0
        aims = self.rules.limits or self.rules.masks.problem.minimize[:1]

        def rank(who: int) -> tuple[float, ...]:
            cost: float = self.rules.dislike(plan, index, who) if "inconvenience" in aims else 0
            if self.shares:
                cost = -self.shares[index].get((lowest(plan.starts[index]), who), 0)
            load = plan.duties[who].bit_count() * (self.pooled >> who & 1)
            unfavoured = staff.get(Place(index, group)) != who, ~saved >> who & 1
            return cost, *unfavoured, self.rules.seats[who], load

        for who in sorted(members(plan.groups[index][group]), key=rank):
            yield ChoosePerson(index, group, passed, who)
            passed |= 1 << who

    def _stretches(self, plan: OpenChoices, index: int, saved: int) -> Iterator[ConfineStart]:
        """Its unbroken stretches of starts; of a single stretch, its two halves."""
        starts, liked = plan.starts[index], self._liked(plan, index)
        edges = sorted(low for part in (liked, ~liked) for low, _ in runs(starts & part))
        if len(edges) == 1:
            edges.append(edges[0] + max(starts.bit_count() // 2, 1))
        pieces = [ConfineStart(index, *each) for each in pairwise([*edges, starts.bit_length()])]
        pieces.sort(key=lambda p: (not p.low < saved.bit_length() <= p.high, ~liked >> p.low & 1))
        return iter(pieces)

    def _periods(self, plan: OpenChoices, index: int, saved: int) -> Iterator[ConfineStart]:
        """Each start: the guide's, and then those that other meetings have least need of."""
        if saved:
            yield ConfineStart(index, lowest(saved), saved.bit_length())
        starts, length, liked = (
            plan.starts[index] & ~saved,
            self.lengths[index],
            self._liked(plan, index),
        )
        rivals = Counter(
            (theirs, self.lengths[other])
            for other in self.rules.neighbours(plan.present[index])
            if (theirs := plan.starts[other]) & theirs - 1 and other != index
        )
        demands = [
            (cover_of(theirs, size), count * size / theirs.bit_count())
            for (theirs, size), count in rivals.items()
        ]

        def rank(place: int) -> tuple[int, float]:
            taken, demand = bits(place, place + length), 0.0
            for cover, share in demands:
                if cover & taken:
                    demand += share * (cover & taken).bit_count()
            return ~liked >> place & 1, demand

        for place in sorted(members(starts), key=rank):
            yield ConfineStart(index, place, place + 1)

    def _takers(
        self, plan: OpenChoices, clique: int, guide: OpenChoices | None
    ) -> Iterator[ConfineStart]:
        """One of the meetings takes a scarce step, or starts too early or too late for it."""
        high, takers = lowest(_scarce_steps(self.capacity.tally(plan, clique))[1]) + 1, []
        for index, length in self.capacity.cliques[clique][1]:
            starts, low = plan.starts[index], max(high - length, 0)
            if (taking := starts & bits(low, high)) and taking != starts:
                agrees = _saved(guide, index) & taking
                takers.append((not agrees, self._breadth(plan, index), index, low))
        *_, index, low = min(takers)
        starts = plan.starts[index]
        for piece in ((low, high), (0, low), (high, starts.bit_length())):
            if starts & bits(*piece):
                yield ConfineStart(index, *piece)


def _saved(guide: OpenChoices | None, index: int) -> int:
    """The start that the guide gave this meeting, as a mask; 0 if it gave none."""
    return guide.starts[index] if guide and guide.starts[index].bit_count() == 1 else 0


def _scarce_steps(tally: Tally) -> tuple[float, int]:
    """A clique's breadth, and the steps that it must use but only one or two kinds can take."""
    if tally.once.bit_count() == tally.need:
        if steps := tally.once & ~tally.twice & ~tally.sure:
            return 0, steps
        if steps := tally.twice & ~tally.thrice & ~tally.sure:
            return 2, steps
    return inf, 0
