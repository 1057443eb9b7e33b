"""Lagrangian bounds: put a price on everyone's time and caps, and let each meeting buy its best.

Whatever the prices, what the meetings then pay, less the worth of all that there is, is a floor
under the cost. With no aim, a positive balance shows that there is no timetable. The volume
algorithm (Barahona and Anbil, 2000) looks for good prices; the verifier adds them up exactly.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cache, reduce
from itertools import chain, compress
from operator import add, mul, or_
from typing import NamedTuple, TypeVar

from reason_tree_adapters.schedule.propagation import OpenChoices, Propagator, members
from reason_tree_verifiers.schedule.certificate import CapPrice, PriceBound
from reason_tree_verifiers.schedule.problem import Aim
from reason_tree_verifiers.shared.calendars.pools import matching

MAX_OFFERS = 200_000
"""Starts times people. A larger problem is not priced."""
_WORK, _ROUNDS = 10_000_000, 2000
"""The most bundles and starts to look at over all the rounds, and the most rounds."""
_WARM_UP = 300
_SCALE = 10**6
"""Prices are given to the verifier in whole millionths."""

K = TypeVar("K")
Shares = list[dict[tuple[int, int], float]]
"""For each meeting, how much it leaned to each (start, person), or (start, -1) alone."""
_Good = tuple[int, str, int | date | None]
"""A person, `instant` or a kind of cap, and which one."""
_MOVE: _Good = (-1, "moves", None)
"""While inconvenience is priced, a limit on moves is one more thing in short supply."""


class _Bundle(NamedTuple):
    """What it costs in the aim to have some people at some time, and the goods that it takes."""

    cost: int
    goods: tuple[int, ...]


class _Crew(NamedTuple):
    """The groups to fill at one start, who can come, and the bundle of each."""

    groups: tuple[tuple[int, ...], ...]
    people: tuple[int, ...]
    bundles: tuple[int, ...]


class _Menu(NamedTuple):
    """A meeting's starts, with the number of the attendees' bundle and of the crew at each."""

    places: list[int]
    bundles: list[int]
    crews: list[int]


class _Trade(NamedTuple):
    balance: float
    excess: list[int]
    """The demand for each good, less its supply."""
    bought: list[tuple[int, int, int]]
    """Each meeting, start and person, or -1 for the start alone."""


class Priced(NamedTuple):
    least: int
    """What every timetable costs at least. With no aim, it is positive if there is none."""
    bound: PriceBound
    shares: Shares
    prices: dict[_Good, float]


class Target(NamedTuple):
    """To show that nothing costs less than this, in an aim whose costs are multiples of `grain`."""

    aim: Aim | None
    cost: int
    grain: int = 1


def price(
    rules: Propagator, plan: OpenChoices, target: Target, start: Priced | None = None
) -> Priced | None:
    """The best prices found on the way to the target. Those of a wider plan make a quick start."""
    people = (reduce(or_, groups, plan.present[i]) for i, groups in enumerate(plan.groups))
    sizes = zip(plan.starts, people, rules.meetings, strict=True)
    offers = sum(starts.bit_count() * each.bit_count() * m.times for starts, each, m in sizes)
    return _Market(rules, plan, target.aim).settle(target, start) if offers <= MAX_OFFERS else None


class _Market:
    """Meetings that are alike share bundles and crews, so that each is priced once a round."""

    def __init__(self, rules: Propagator, plan: OpenChoices, aim: Aim | None) -> None:
        self.rules, self.plan, self.aim = rules, plan, aim
        self.goods: dict[_Good, int] = {}
        self.bundles: dict[_Bundle, int] = {}
        self.crews: dict[_Crew, int] = {}
        self.spans = cache(lambda i, place: rules.masks.spans(rules.meetings[i].name, place))
        self.instants = cache(self._instants)
        self.menus = [self._menu(index) for index in range(len(plan.starts))]
        self.supply = [*map(self._supply, self.goods)]

    def settle(self, target: Target, start: Priced | None) -> Priced:
        size = len(self.bundles) + len(self.goods) + sum(len(each.places) for each in self.menus)
        best = [start.prices.get(good, 0) if start else 0 for good in self.goods]
        most, excess, bought = self._trade(best, 1)
        slope, leanings = [*map(float, excess)], dict.fromkeys(bought, 1.0)
        pace, idle, weight, history = 0.02 if start else 0.5, 0, 1.0, [most]
        for turn in range(min(_WARM_UP // 2 if start else _ROUNDS, _WORK // size)):
            rise = [s if s > 0 or p > 0 else 0.0 for p, s in zip(best, slope, strict=True)]
            # Once the average purchase fits the supply, no price can raise the balance.
            norm = sum(map(mul, rise, rise))
            # Or the gains of the last half of the rounds, made again, would not raise the floor.
            spent = turn > _WARM_UP and most - history[turn // 2] < -most % target.grain
            if most > target.cost - 0.99 * target.grain or norm < 1e-4 or pace < 1e-4 or spent:
                break
            step = pace * (1.05 * target.cost - most) / norm
            prices = [p + step * s if p > -step * s else 0 for p, s in zip(best, rise, strict=True)]
            balance, excess, bought = self._trade(prices, 1)
            blend = max(0.1 * 0.995**turn, 0.01)
            slope = [s + blend * (e - s) for s, e in zip(slope, excess, strict=True)]
            weight /= 1 - blend
            for each in bought:
                leanings[each] = leanings.get(each, 0) + blend * weight
            if balance > most:
                best, most, pace, idle = prices, balance, min(1.1 * pace, 2), 0
            elif (idle := idle + 1) % 20 == 0:
                pace *= 0.66
            history.append(most)
        whole = [round(each * _SCALE) for each in best]
        shares: Shares = [{} for _ in self.menus]
        for (index, place, who), share in leanings.items():
            shares[index][place, who] = share / weight
        least = -(-int(self._trade(whole, _SCALE).balance) // _SCALE)
        return Priced(least, self._bound(whole), shares, dict(zip(self.goods, best, strict=True)))

    def _trade(self, prices: Sequence[float], weight: int) -> _Trade:
        balance, excess = -sum(map(mul, prices, self.supply)), [-each for each in self.supply]
        price_of, bundles, crews, bought = prices.__getitem__, [*self.bundles], [*self.crews], []
        asks = [weight * cost + sum(map(price_of, goods)) for cost, goods in bundles]
        hires = [_hire(crew, [*map(asks.__getitem__, crew.bundles)]) for crew in crews]
        wages = [wage for wage, _ in hires]
        for index, menu in enumerate(self.menus):
            parts = map(asks.__getitem__, menu.bundles), map(wages.__getitem__, menu.crews)
            if totals := [*map(add, *parts)]:
                at = totals.index(least := min(totals))
                crew, (_, hired) = crews[menu.crews[at]], hires[menu.crews[at]]
                balance += least
                bought += [(index, menu.places[at], crew.people[each]) for each in hired]
                bought.append((index, menu.places[at], -1))
                for bundle in (menu.bundles[at], *(crew.bundles[each] for each in hired)):
                    for good in bundles[bundle].goods:
                        excess[good] += 1
        return _Trade(balance, excess, bought)

    def _menu(self, index: int) -> _Menu:
        rules, plan, menu = self.rules, self.plan, _Menu([], [], [])
        meeting, anyone = rules.meetings[index], reduce(or_, plan.groups[index], 0)
        attendees = [rules.number[who] for who in meeting.attendees]
        for place in members(plan.starts[index]):
            able = [who for who in members(anyone) if plan.free[index][who] >> place & 1]
            groups = [[n for n, w in enumerate(able) if g >> w & 1] for g in plan.groups[index]]
            if matching(groups, range(len(able))) is not None:
                moved = not rules.masks.unmoved(meeting.name) >> place & 1
                theirs = (self._bundle(index, place, [who]) for who in able)
                crew = _Crew((*map(tuple, groups),), (*able,), (*theirs,))
                menu.places.append(place)
                menu.bundles.append(self._bundle(index, place, attendees, moved))
                menu.crews.append(_number(self.crews, crew))
        return menu

    def _bundle(self, index: int, place: int, people: list[int], moved: bool = False) -> int:
        rules, name = self.rules, self.rules.meetings[index].name
        goods = [each for who in people for each in self._goods(index, place, who)]
        cost = int(moved and self.aim == "moves")
        if self.aim == "inconvenience":
            cost = sum(rules.masks.dislike(name, rules.people[who], place) for who in people)
            goods += [_MOVE] * (moved and "moves" in rules.limits)
        return _number(self.bundles, _Bundle(cost, (*(_number(self.goods, g) for g in goods),)))

    def _supply(self, good: _Good) -> int:
        who, kind, which = good
        if good == _MOVE:
            return self.rules.limits["moves"]
        if isinstance(which, int):
            return 1
        return max(self.rules.room(who, kind, which), 0) // self.rules.unit(who, kind)

    def _goods(self, index: int, place: int, who: int) -> Iterator[_Good]:
        rules, instants = self.rules, self.instants(who)
        for start, end in self.spans(index, place):
            low, high = (bisect_left(instants, each) for each in (start, end + rules.gaps[who]))
            yield from ((who, "instant", each) for each in instants[low:high])
        for kind in rules.caps[who]:
            for first, amount in chain(*rules.ways(index, who, kind, 1 << place)):
                yield from [(who, kind, first)] * (amount // rules.unit(who, kind))

    def _instants(self, who: int) -> list[int]:
        """Meetings that overlap all cover the start of the last of them, so those will do."""
        theirs = [*members(self.rules.concerning[who])]
        spans = (self.spans(i, place) for i in theirs for place in members(self.plan.starts[i]))
        return sorted({start for start, _ in chain(*spans)}) if theirs[1:] else []

    def _bound(self, prices: list[int]) -> PriceBound:
        time, caps = defaultdict[str, dict[int, int]](dict), []
        aims: dict[Aim, int] = {self.aim: _SCALE} if self.aim else {}
        for (who, kind, which), amount in compress(zip(self.goods, prices, strict=True), prices):
            name = self.rules.people[who]
            if kind == "moves":
                aims["moves"] = amount
            elif isinstance(which, int):
                time[name][which] = amount
            else:
                unit = self.rules.unit(who, kind)
                caps.append(CapPrice(who=name, kind=kind, first=which, unit=unit, price=amount))
        return PriceBound(time=time, caps=caps, aims=aims)


def _number(numbers: dict[K, int], key: K) -> int:
    return numbers.setdefault(key, len(numbers))


def _hire(crew: _Crew, asks: list[float]) -> tuple[float, list[int]]:
    """The least that fills every group, and the places in the crew of those who then come."""
    groups = crew.groups
    if groups and groups.count(groups[0]) == len(groups):
        hired = sorted(groups[0], key=asks.__getitem__)[: len(groups)]
    else:
        hired = matching(groups, sorted(range(len(asks)), key=asks.__getitem__)) or []
    return sum(map(asks.__getitem__, hired)), hired
