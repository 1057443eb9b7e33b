"""Lagrangian bounds: put a price on everyone's time and caps, and let each meeting buy its best.

Whatever the prices, what the meetings then pay, less the worth of all that there is, is a floor
under the cost. With no aim, a positive balance shows that there is no timetable. The volume
algorithm (Barahona and Anbil, 2000) looks for good prices; the verifier adds them up exactly.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from functools import cache, reduce
from itertools import chain
from operator import mul, or_
from typing import NamedTuple

from reason_tree_adapters.schedule.propagation import OpenChoices, Propagator, members
from reason_tree_verifiers.schedule.certificate import CapPrice, PriceBound
from reason_tree_verifiers.schedule.problem import Aim
from reason_tree_verifiers.shared.calendars.pools import matching

MAX_OFFERS = 40_000
"""Starts times people. A larger problem is not priced."""
_WORK, _ROUNDS = 4_000_000, 1000
"""The most offers to look at over all the rounds, and the most rounds."""
_SCALE = 10**6

_Good = tuple[int, str, int | date | None]
"""A person, `instant` or a kind of cap, and which one."""


class _Option(NamedTuple):
    """One start of a meeting: what it costs and takes with its attendees, and with each other."""

    place: int
    cost: int
    goods: list[int]
    offers: dict[int, tuple[int, list[int]]]


class Priced(NamedTuple):
    least: int
    """What every timetable costs at least. With no aim, it is positive if there is none."""
    bound: PriceBound
    shares: list[dict[tuple[int, int], float]]
    """For each meeting, how much it leaned to each (start, person), or (start, -1) alone."""


def price(rules: Propagator, plan: OpenChoices, aim: Aim | None, target: int) -> Priced | None:
    """The best prices found on the way to showing that nothing costs less than `target`."""
    people = (reduce(or_, groups, plan.present[i]) for i, groups in enumerate(plan.groups))
    sizes = zip(plan.starts, people, rules.meetings, strict=True)
    offers = sum(starts.bit_count() * each.bit_count() * m.times for starts, each, m in sizes)
    if offers > MAX_OFFERS:
        return None
    return _Market(rules, plan, aim).settle(target, min(_ROUNDS, _WORK // offers))


class _Market:
    def __init__(self, rules: Propagator, plan: OpenChoices, aim: Aim | None) -> None:
        self.rules, self.plan, self.aim = rules, plan, aim
        self.goods: dict[_Good, int] = {}
        self.spans = cache(lambda i, place: rules.masks.spans(rules.meetings[i].name, place))
        self.instants = cache(self._instants)
        self.pools = [[[*members(group)] for group in groups] for groups in plan.groups]
        self.options = [
            [each for place in members(starts) if (each := self._option(index, place))]
            for index, starts in enumerate(plan.starts)
        ]
        self.supply = [
            1
            if isinstance(which, int)
            else max(rules.room(who, kind, which), 0) // rules.unit(who, kind)
            for who, kind, which in self.goods
        ]

    def settle(self, target: int, rounds: int) -> Priced:
        best = [0.0] * len(self.goods)
        most, excess, bought = self._trade(best, 1)
        slope, leanings = [*map(float, excess)], dict.fromkeys(bought, 1.0)
        pace, idle, weight = 0.5, 0, 1.0
        for turn in range(rounds):
            rise = [s if s > 0 or p > 0 else 0.0 for p, s in zip(best, slope, strict=True)]
            # Once the average purchase fits the supply, no price can raise the balance.
            if most > target - 0.999 or (norm := sum(map(mul, rise, rise))) < 1e-4:
                break
            step = pace * (1.05 * target - most) / norm
            prices = [max(p + step * s, 0.0) for p, s in zip(best, rise, strict=True)]
            balance, excess, bought = self._trade(prices, 1)
            blend = max(0.2 * 0.995**turn, 0.01)
            slope = [s + blend * (e - s) for s, e in zip(slope, excess, strict=True)]
            weight /= 1 - blend
            for each in bought:
                leanings[each] = leanings.get(each, 0) + blend * weight
            if balance > most:
                best, most, pace, idle = prices, balance, min(1.1 * pace, 2), 0
            elif (idle := idle + 1) % 10 == 0:
                pace *= 0.66
        whole = [round(each * _SCALE) for each in best]
        found: list[dict[tuple[int, int], float]] = [{} for _ in self.options]
        for (index, place, who), share in leanings.items():
            found[index][place, who] = share / weight
        return Priced(-(-int(self._trade(whole, _SCALE)[0]) // _SCALE), self._bound(whole), found)

    def _trade(
        self, prices: Sequence[float], weight: int
    ) -> tuple[float, list[int], list[tuple[int, int, int]]]:
        """The balance, the demand for each good less its supply, and who was bought when."""
        balance, excess = -sum(map(mul, prices, self.supply)), [-each for each in self.supply]
        price_of, bought = prices.__getitem__, []
        for index, options in enumerate(self.options):
            best: tuple[float, _Option, list[int]] | None = None
            for option in options:
                total, chosen = weight * option.cost + sum(map(price_of, option.goods)), []
                if option.offers:
                    asks = {
                        w: weight * c + sum(map(price_of, g)) for w, (c, g) in option.offers.items()
                    }
                    chosen = matching(self.pools[index], sorted(asks, key=asks.__getitem__)) or []
                    total += sum(asks[who] for who in chosen)
                if best is None or total < best[0]:
                    best = total, option, chosen
            if best:
                total, option, chosen = best
                balance += total
                bought += [(index, option.place, who) for who in (-1, *chosen)]
                for good in chain(option.goods, *(option.offers[who][1] for who in chosen)):
                    excess[good] += 1
        return balance, excess, bought

    def _option(self, index: int, place: int) -> _Option | None:
        rules, meeting, free = self.rules, self.rules.meetings[index], self.plan.free[index]
        able = (who for who in dict.fromkeys(chain(*self.pools[index])) if free[who] >> place & 1)
        offers = {who: self._offer(index, place, who) for who in able}
        if matching(self.pools[index], offers) is None:
            return None
        required = [self._offer(index, place, rules.number[who]) for who in meeting.attendees]
        moved = self.aim == "moves" and not rules.masks.unmoved(meeting.name) >> place & 1
        cost, goods = moved + sum(cost for cost, _ in required), [goods for _, goods in required]
        return _Option(place, cost, [*chain(*goods)], offers)

    def _offer(self, index: int, place: int, who: int) -> tuple[int, list[int]]:
        """What it costs to have this person then, and the goods that it takes of theirs."""
        rules, instants = self.rules, self.instants(who)
        goods: list[_Good] = []
        for start, end in self.spans(index, place):
            low, high = (bisect_left(instants, each) for each in (start, end + rules.gaps[who]))
            goods += [(who, "instant", each) for each in instants[low:high]]
        for kind in rules.caps[who]:
            for first, amount in chain(*rules.ways(index, who, kind, 1 << place)):
                goods += [(who, kind, first)] * (amount // rules.unit(who, kind))
        name, numbers = rules.meetings[index].name, self.goods
        cost = rules.masks.dislike(name, rules.people[who], place) * (self.aim == "inconvenience")
        return cost, [numbers.setdefault(each, len(numbers)) for each in goods]

    def _instants(self, who: int) -> list[int]:
        """Meetings that overlap all cover the start of the last of them, so those will do."""
        theirs = members(self.rules.concerning[who])
        spans = (self.spans(i, place) for i in theirs for place in members(self.plan.starts[i]))
        return sorted({start for start, _ in chain(*spans)})

    def _bound(self, prices: list[int]) -> PriceBound:
        time, caps = defaultdict[str, dict[int, int]](dict), []
        for (who, kind, which), amount in zip(self.goods, prices, strict=True):
            name = self.rules.people[who]
            if amount and isinstance(which, int):
                time[name][which] = amount
            elif amount and not isinstance(which, int):
                unit = self.rules.unit(who, kind)
                caps.append(CapPrice(who=name, kind=kind, first=which, unit=unit, price=amount))
        return PriceBound(time=time, caps=caps, aims={self.aim: _SCALE} if self.aim else {})
