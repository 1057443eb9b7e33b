"""Whether the pools can fill every open place at once: a maximum flow.

A place sends one unit through someone from its group, and on through what that takes of theirs:
the meeting, an instant that other fixed meetings cover too, a day's cap, a week's, and their load.
A full flow suggests whom to try first. A minimum cut, with a price of 1 on each of its parts, is
the proof that there is none.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping
from datetime import date
from functools import cache
from typing import NamedTuple

from reason_tree_adapters.schedule.masks import lowest
from reason_tree_adapters.schedule.propagation import OpenChoices, Propagator, members
from reason_tree_verifiers.schedule.certificate import CapPrice, PriceBound


class Place(NamedTuple):
    meeting: int
    group: int


class Supply(NamedTuple):
    """Something that one person has only so much of, inside the supply numbered `within`."""

    who: int
    kind: str
    """`meeting`, `instant`, or a kind of cap."""
    which: int | date | None
    within: int


class Shortage(NamedTuple):
    bound: PriceBound
    meetings: list[int]


_Node = Place | int
_SINK = -1
_PHASES = 3


def networks(rules: Propagator, whole: OpenChoices) -> "list[Staffing]":
    """A network counts each fixed meeting at one instant. Round the clock, a rest ties a night
    shift to the day before and to the day after, so it takes several to see every shortage."""
    first = Staffing(rules, whole, 0)
    phases = first.longest_run() if first.meetings and any(rules.gaps) else 1
    found = [first, *(Staffing(rules, whole, phase) for phase in range(1, min(phases, _PHASES)))]
    return found if first.meetings else []


class Staffing:
    def __init__(self, rules: Propagator, whole: OpenChoices, phase: int) -> None:
        self.rules, self.phase = rules, phase
        fixed = [index for index, starts in enumerate(whole.starts) if starts.bit_count() == 1]
        wanted = {
            *fixed,
            *(i for i, g in enumerate(whole.groups) if any(p & rules.capped for p in g)),
        }
        self.meetings = [index for index in sorted(wanted) if whole.groups[index]]
        self.supplies: list[Supply] = []
        self._numbers: dict[Supply, int] = {}
        self._starts = {i: rules.masks.grid[lowest(whole.starts[i])] for i in fixed}
        self._instants = cache(self._shared_instants)
        self.path, self.rivals = cache(self._path), cache(self._rivals)

    def fill(self, plan: OpenChoices, before: Mapping[Place, int]) -> dict[Place, int] | Shortage:
        """Someone for each open place, keeping what still holds of an earlier answer."""
        flow, waiting = _Flow(self, plan), []
        for index in self.meetings:
            for number, group in enumerate(plan.groups[index]):
                if group & group - 1:
                    who = before.get(place := Place(index, number))
                    if who is None or not group >> who & 1 or not flow.take(place, who):
                        waiting.append(place)
        for place in waiting:
            taken = any(flow.take(place, who) for who in flow.candidates(place))
            if not taken and (reached := flow.augment(place)):
                return self._shortage(reached)
        return flow.chosen

    def longest_run(self) -> int:
        """The most fixed meetings that one person's instant stands for."""
        runs = (Counter(self._instants(who).values()) for who in range(len(self.rules.people)))
        return max((count for run in runs for count in run.values()), default=1)

    def _shortage(self, reached: Mapping[_Node, object]) -> Shortage:
        inside = [self.supplies[node] for node in reached if isinstance(node, int)]
        time, caps = defaultdict[str, Counter[int]](Counter), []
        for who, kind, which, _ in (each for each in inside if each.within not in reached):
            name = self.rules.people[who]
            if not isinstance(which, int):
                unit = self.rules.unit(who, kind)
                caps.append(CapPrice(who=name, kind=kind, first=which, unit=unit, price=1))
            elif kind == "instant":
                time[name][which] += 1
        meetings = sorted({node.meeting for node in reached if isinstance(node, Place)})
        return Shortage(PriceBound(time={**time}, caps=caps, aims={}), meetings)

    def _path(self, index: int, who: int, starts: int) -> list[int]:
        """The supplies that this meeting surely takes of this person's, the narrowest first."""
        steps: list[tuple[str, int | date | None]] = [("meeting", index)]
        if index in self._starts:
            steps.append(("instant", self._instants(who)[index]))
        for kind in self.rules.caps[who]:
            ways = self.rules.ways(index, who, kind, starts)
            steps += [(kind, load[0][0]) for load in ways if len(ways) == 1]
        path = [_SINK]
        for kind, which in reversed(steps):
            if (supply := Supply(who, kind, which, path[-1])) not in self._numbers:
                self._numbers[supply] = len(self.supplies)
                self.supplies.append(supply)
            path.append(self._numbers[supply])
        return path[:0:-1]

    def _rivals(self, index: int, gap: int) -> int:
        """The fixed meetings that come within this gap of a fixed one."""
        if (start := self._starts.get(index)) is None:
            return 0
        meetings = self.rules.meetings
        return sum(
            1 << other
            for other, theirs in self._starts.items()
            if -meetings[other].duration - gap < theirs - start < meetings[index].duration + gap
        )

    def _shared_instants(self, who: int) -> dict[int, int]:
        """For each fixed meeting, an instant that it covers, with as few instants as will do."""
        rules, starts, found, instant = self.rules, self._starts, {}, None
        theirs = (index for index in members(rules.concerning[who]) if index in starts)
        ends = {i: starts[i] + rules.meetings[i].duration + rules.gaps[who] for i in theirs}
        for number, index in enumerate(sorted(ends, key=ends.__getitem__)):
            if instant is None or instant < starts[index] or number == self.phase:
                instant = ends[index] - 1
            found[index] = instant
        return found


class _Flow:
    def __init__(self, network: Staffing, plan: OpenChoices) -> None:
        self.network, self.rules, self.plan = network, network.rules, plan
        self.chosen: dict[Place, int] = {}
        self.users = defaultdict[int, dict[Place, None]](dict)
        """For each supply, the places that flow through it."""
        self.room, self._taken = cache(self._room), cache(self._taken_for_sure)
        self.held = plan.duties[:]
        """For each person, the meetings that they are sure to attend or that flow through them."""

    def path(self, place: Place, who: int) -> list[int]:
        return self.network.path(place.meeting, who, self.plan.starts[place.meeting])

    def candidates(self, place: Place) -> list[int]:
        """Those with no clash come first, since one network does not see them all.

        Then those who mind least, the smallest room, or whoever has least to do.
        """
        rules, (index, group) = self.rules, place

        def rank(who: int) -> tuple[int, ...]:
            clashes = bool(self.held[who] & self.network.rivals(index, rules.gaps[who]))
            dislike = rules.dislike(self.plan, index, who)
            return clashes, dislike, rules.seats[who], self.held[who].bit_count()

        return sorted(members(self.plan.groups[index][group]), key=rank)

    def take(self, place: Place, who: int) -> bool:
        fits = all(len(self.users[each]) < self.room(each) for each in self.path(place, who))
        if fits:
            self._move(place, who)
        return fits

    def augment(self, place: Place) -> dict[_Node, _Node] | None:
        """Make room by passing other places on. Failing that, returns all that could be reached."""
        came_from: dict[_Node, _Node] = {place: place}
        queue = deque[_Node]([place])
        while queue and _SINK not in came_from:
            for following in self._residual(node := queue.popleft()):
                if following not in came_from:
                    came_from[following] = node
                    queue += [following] * (following != _SINK)
        if _SINK not in came_from:
            return came_from
        node = came_from[_SINK]
        while node != place:
            if isinstance(previous := came_from[node], Place) and isinstance(node, int):
                self._move(previous, self.network.supplies[node].who)
            node = previous
        return None

    def _residual(self, node: _Node) -> Iterator[_Node]:
        if isinstance(node, Place):
            yield from (self.path(node, who)[0] for who in self.candidates(node))
            return
        supply = self.network.supplies[node]
        if len(self.users[node]) < self.room(node):
            yield supply.within
        for user in self.users[node]:
            path = self.path(user, supply.who)
            yield user if path[0] == node else path[path.index(node) - 1]

    def _move(self, place: Place, who: int) -> None:
        if (before := self.chosen.get(place)) is not None:
            self.held[before] ^= 1 << place.meeting
            for each in self.path(place, before):
                del self.users[each][place]
        self.chosen[place] = who
        self.held[who] ^= 1 << place.meeting
        for each in self.path(place, who):
            self.users[each][place] = None

    def _room(self, number: int) -> int:
        who, kind, which, _ = self.network.supplies[number]
        if isinstance(which, int):
            return 1
        whole = max(self.rules.room(who, kind, which), 0) // self.rules.unit(who, kind)
        return whole - self._taken(who, kind)[which]

    def _taken_for_sure(self, who: int, kind: str) -> Counter[date | None]:
        taken, unit = Counter[date | None](), self.rules.unit(who, kind)
        for ways in self.rules.loads(self.plan, who, kind).values():
            for first, amount in next(iter(ways)) if len(ways) == 1 else ():
                taken[first] += amount // unit
        return taken
