"""What a timetable costs, and the starts that a limit on a sum of costs rules out."""

from collections import Counter
from functools import cache, lru_cache, reduce
from itertools import chain
from math import gcd
from operator import or_
from typing import Literal

from reason_tree_adapters.schedule.masks import StartMasks, partition
from reason_tree_adapters.schedule.propagation import OpenChoices, Propagator, members
from reason_tree_verifiers.schedule.certificate import Placement
from reason_tree_verifiers.schedule.problem import Aim
from reason_tree_verifiers.shared.calendars.pools import matching
from reason_tree_verifiers.shared.times.clock import instant_of

Tiers = list[tuple[int, int]]
"""Each cost, from the least, with the starts that have it."""


def costs_of(masks: StartMasks, placements: list[Placement]) -> dict[Aim, int]:
    problem, loads, minutes, moves = masks.problem, Counter[str](), 0, 0
    for each in placements:
        meeting, place = problem.named[each.meeting], masks.grid.index(instant_of(each.start))
        moves += not masks.unmoved(each.meeting) >> place & 1
        for who in meeting.attendees + each.chosen:
            loads[who] += meeting.times * (who in problem.pooled)
            minutes += masks.dislike(each.meeting, who, place)
    return {"inconvenience": minutes, "load": max(loads.values()), "moves": moves}


def grain(masks: StartMasks) -> int:
    """The minutes of which every inconvenience is a multiple."""
    meetings = masks.problem.meetings
    return (
        gcd(*{c for m in meetings for w in chain(*m.roles) for c in masks.dislikes(m.name, w)}) or 1
    )


class Costs:
    """For the aims that are sums over the meetings. A limit on load is one of the caps."""

    def __init__(self, rules: Propagator) -> None:
        self.rules, self.masks = rules, rules.masks
        self.aims: list[Aim] = [aim for aim in self.masks.problem.minimize if aim != "load"]
        everyone = self.masks.problem.everyone
        self._particular = rules.mask([who for who in everyone if everyone[who].preferred])
        self._alone = cache(self._unstaffed)
        self._staffed = lru_cache(maxsize=4 * len(rules.meetings) + 1000)(self._with_groups)

    def tiers(self, plan: OpenChoices, index: int, aim: Aim) -> Tiers:
        """With the cheapest people who can come. It may list starts that are gone."""
        groups = plan.groups[index]
        if aim == "moves" or not reduce(or_, groups, 0) & self._particular:
            return self._alone(index, aim)
        return self._staffed(index, plan.starts[index], groups, (*plan.free[index].items(),))

    def cheapest(self, plan: OpenChoices, index: int) -> int:
        """The starts that cost least, by each aim in turn, and are nearest to preferred hours."""
        starts = plan.starts[index]
        for aim in self.aims:
            starts &= next((m for _, m in self.tiers(plan, index, aim) if m & starts), -1)
        if "inconvenience" in self.aims:
            starts &= next(mask for _, mask in self._alone(index, "distance") if mask & starts)
        return starts

    def too_dear(self, plan: OpenChoices) -> dict[int, int]:
        """For each meeting that has any, the starts that the limits leave no room for."""
        lost: dict[int, int] = {}
        for aim in (each for each in self.aims if each in self.rules.limits):
            left = [
                [(cost, mask) for cost, mask in self.tiers(plan, index, aim) if mask & starts]
                for index, starts in enumerate(plan.starts)
            ]
            spare = self.rules.limits[aim] - sum(tiers[0][0] for tiers in left if tiers)
            for index, tiers in enumerate(left):
                # If nothing is affordable, blame the meetings that cost something.
                most = tiers[0][0] + spare if tiers else -1
                if tiers and tiers[-1][0] > max(most, 0):
                    dear = sum(mask for cost, mask in tiers if cost > max(most, 0))
                    lost[index] = lost.get(index, 0) | dear
        return lost

    def _unstaffed(self, index: int, aim: Aim | Literal["distance"]) -> Tiers:
        meeting = self.rules.meetings[index]
        if aim == "moves":
            unmoved = self.masks.unmoved(meeting.name)
            return [(0, unmoved), (1, ~unmoved)]
        found = {0: self.masks.inside[meeting.name]}
        sort = self.masks.distances if aim == "distance" else self.masks.dislikes
        for who in meeting.attendees:
            before, found = found, {}
            for more, theirs in sort(meeting.name, who).items():
                for cost, mask in before.items():
                    if mask & theirs:
                        found[cost + more] = found.get(cost + more, 0) | mask & theirs
        return sorted(found.items())

    def _with_groups(
        self, index: int, starts: int, groups: tuple[int, ...], free: tuple[tuple[int, int], ...]
    ) -> Tiers:
        name, people, anyone = (
            self.rules.meetings[index].name,
            self.rules.people,
            reduce(or_, groups),
        )
        offers = {
            (cost, who): mask & theirs
            for who, theirs in free
            if anyone >> who & 1
            for cost, mask in self.masks.dislikes(name, people[who]).items()
        }
        pools, found = [[*members(group)] for group in groups], dict[int, int]()
        for base, part in self._alone(index, "inconvenience"):
            for able, mask in partition(starts & part, offers):
                costs = {who: cost for cost, who in sorted(able)}
                if chosen := matching(pools, costs):
                    total = base + sum(costs[who] for who in chosen)
                    found[total] = found.get(total, 0) | mask
        return sorted(found.items())
