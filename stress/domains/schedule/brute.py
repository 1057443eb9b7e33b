"""A brute force that looks at every minute, and shares no code with the product."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import timedelta
from functools import cache
from itertools import combinations, pairwise, product
from math import inf
from pathlib import Path
from typing import Any

from stress import TooHard
from stress.domains.schedule.reading import (
    Reading,
    Zone,
    everyone,
    local,
    many,
    marks,
    minute_of,
    minutes,
    read_person,
    wall,
)

Constraint = tuple[str, ...]
Kept = Collection[Constraint] | None
"""The constraints that apply, as a conflict lists them; or `None` for all."""
Way = tuple[tuple[range, ...], list[str]]
"""A meeting's occurrences, and who comes."""
Placed = dict[str, Way]


def _applies(kept: Kept, *constraint: str) -> bool:
    return kept is None or constraint in kept


class Brute:
    def __init__(self, problem: Any, root: Path = Path(), reading: Reading | None = None) -> None:
        self.zone, self.aims = problem.get("zone"), many(problem.get("minimize"))
        zones = {each.get("zone") for each in problem["people"].values()}
        self.spoken_zone = self.zone or (zones.pop() if len(zones) == 1 else None)
        self.rooms = problem.get("rooms", {})
        self.first, self.last = (minute_of(problem["window"][k], self.zone) for k in ("from", "to"))
        if self.last - self.first > 6 * 1440:
            raise TooHard
        self.step = minutes(problem.get("step", "15m"))
        since_midnight = wall(self.first, self.zone or 0) % 1440
        self.grid = range(self.first + -since_midnight % self.step, self.last, self.step)
        self.people = {
            name: read_person(name, given, root, reading or {}, self.last)
            for name, given in everyone(problem).items()
        }
        self.meetings = {str(m.get("name", "meeting")): m for m in many(problem["meetings"])}
        self.near = range(self.first - 8 * 1440, self.last + 8 * 1440)
        self.busy, self.used = cache(self._busy), cache(self._used)
        self.strains = cache(self._strains)

    def _busy(self, who: str) -> set[int]:
        first, last, events = self.near.start, self.near.stop, self.people[who].events
        return {m for each in events for m in range(max(each.start, first), min(each.stop, last))}

    def outside(self, zone: Zone, hours: str, span: range) -> int:
        """How many of these minutes are not in those hours. If none is, add the way there."""
        if not hours:
            return 0
        shown = marks(hours, zone, self.near)
        start, stop = span.start - self.near.start, span.stop - self.near.start
        if inside := shown.count(1, start, stop):
            return len(span) - inside
        return len(span) + min(start - 1 - shown.rfind(1, 0, start), shown.find(1, stop) - stop)

    def period(self, who: str, kind: str, minute: int) -> int:
        """The number of their day or week. Day 0 was a Thursday."""
        day = wall(minute, self.people[who].zone) // 1440
        return day if kind == "cap" else (day + 3) // 7

    def _used(self, who: str, kind: str, period: int) -> int:
        person = self.people[who]
        events = [each for each in person.events if kind == "cap" or len(each) < 23 * 60]
        inside = {m for m in self.busy(who) if self.period(who, kind, m) == period}
        if isinstance(person.caps[kind], str):
            return len({minute for each in events for minute in inside.intersection(each)})
        return sum(not inside.isdisjoint(each) for each in events)

    def off_hours(self, name: str, spans: Sequence[range]) -> int:
        hours = "; ".join(self.listed(name, "hours"))
        return sum(self.outside(self.zone, hours, span) for span in spans)

    def holds(self, name: str, who: str, kept: Kept = None) -> bool:
        size, capacity = self.meetings[name].get("size"), self.people[who].capacity
        return not size or capacity is None or size <= capacity or not _applies(kept, "size", name)

    def _strains(self, who: str, spans: Sequence[range]) -> dict[str, int]:
        """By how many minutes these new meetings break each of one person's constraints."""
        person, busy, found = self.people[who], self.busy(who), defaultdict[str, int](int)
        for span in spans:
            padded = range(span.start - person.buffer, span.stop + person.buffer)
            found["hours"] += self.outside(person.zone, person.hours, span)
            found["busy"] += (taken := len(busy.intersection(span)))
            found["buffer"] += len(busy.intersection(padded)) - taken
        for one, other in combinations(spans, 2):
            padded = range(other.start - person.buffer, other.stop + person.buffer)
            found["clash"] += len({*one}.intersection(other))
            found["spacing"] += len({*one}.intersection(padded))
        for one, other in pairwise(sorted(spans, key=lambda span: span.start)):
            found["rest"] += person.rest and max(one.stop + person.rest - other.start, 0)
        for kind, cap in ((kind, cap) for kind, cap in person.caps.items() if cap is not None):
            counted = isinstance(cap, int)
            limit = int(cap) if counted else minutes(cap)
            added = Counter[int]()
            for span in spans:
                added[self.period(who, kind, span.start)] += 1 if counted else len(span)
            for period, more in added.items():
                over = max(self.used(who, kind, period) + more - limit, 0)
                found[kind] += over * (len(spans[0]) if counted else 1)
        return {kind: amount for kind, amount in found.items() if amount}

    def can(self, who: str, spans: Sequence[range], kept: Kept = None) -> bool:
        needs = {"clash": [], "spacing": ["buffer"], "buffer": ["buffer", "busy"]}
        return not any(
            kept is None or all((each, who) in kept for each in needs.get(kind, [kind]))
            for kind in self.strains(who, tuple(spans))
        )

    def groups(self, name: str) -> list[list[str]]:
        one_of, room = (many(self.meetings[name].get(key)) for key in ("one_of", "room"))
        groups = one_of if all(isinstance(each, list) for each in one_of) else [one_of]
        return groups + [room] * bool(room)

    def listed(self, name: str, key: str) -> list[Any]:
        return many(self.meetings[name].get(key))

    def occurrences(self, name: str, start: int) -> tuple[range, ...]:
        starts, length = [start], minutes(self.meetings[name]["duration"])
        if repeat := self.meetings[name].get("repeat"):
            if repeat["every"].lower() != "day" or not repeat.get("zone"):
                raise TooHard
            first = local(start, repeat["zone"]).replace(fold=0)
            later = (first + timedelta(days) for days in range(1, repeat["times"]))
            starts += [int(each.timestamp()) // 60 for each in later]
        return tuple(range(each, each + length) for each in starts)

    def slots(self, name: str) -> Iterator[tuple[range, ...]]:
        found = (
            self.occurrences(name, start) for start in self.grid if self.may_start(name, start)
        )
        return (spans for spans in found if spans[-1].stop <= self.last)

    def may_start(self, name: str, start: int, key: str = "start") -> bool:
        fixed = self.meetings[name].get(key)
        return not fixed or start == minute_of(fixed, self.zone)

    def crews(self, name: str) -> list[list[str]]:
        """Each set of people who would fill its roles."""
        picks = (each for each in product(*self.groups(name)) if len({*each}) == len(each))
        sets = dict.fromkeys(tuple(sorted(each)) for each in picks)
        return [[*self.listed(name, "attendees"), *each] for each in sets]

    def ways(self, name: str, kept: Kept = None) -> Iterator[Way]:
        """Each way in which this meeting works, taken alone."""
        for spans, people in product(self.slots(name), self.crews(name)):
            if self.suits(name, (spans, people), kept) and all(
                self.can(w, spans, kept) for w in people
            ):
                yield spans, people

    def suits(self, name: str, way: Way, kept: Kept) -> bool:
        """Whether the meeting's own constraints hold."""
        off_hours = _applies(kept, "meeting_hours", name) and self.off_hours(name, way[0])
        return not off_hours and all(self.holds(name, who, kept) for who in way[1])

    def well_formed(self, placed: Placed) -> bool:
        """Whether it is a timetable for this problem at all."""
        return placed.keys() == self.meetings.keys() and all(
            spans == self.occurrences(name, spans[0].start)
            and self.first <= spans[0].start
            and spans[-1].stop <= self.last
            and sorted(who for who in people if who not in self.listed(name, "optional"))
            in map(sorted, self.crews(name))
            and self.may_start(name, spans[0].start)
            and len(set(people)) == len(people)
            for name, (spans, people) in placed.items()
        )

    def theirs(self, who: str, placed: Placed) -> tuple[range, ...]:
        return tuple(span for spans, people in placed.values() if who in people for span in spans)

    def works(self, placed: Placed, kept: Kept = None) -> bool:
        for name, (spans, people) in placed.items():
            if not self.suits(name, (spans, people), kept):
                return False
            for after in self.listed(name, "after"):
                after = after if isinstance(after, dict) else {"meeting": after}
                earlier, most = after["meeting"], after.get("max_gap")
                if earlier in placed and (kept is None or ("order", earlier, name) in kept):
                    gap = spans[0].start - placed[earlier][0][0].stop
                    if gap < minutes(after.get("min_gap")) or (most and gap > minutes(most)):
                        return False
        return all(self.can(who, self.theirs(who, placed), kept) for who in self.people)

    def feasible(self, kept: Kept = None, also: "Sequence[Brute]" = ()) -> bool:
        """`also` are other readings, in each of which the same timetable must work."""
        if len(self.meetings) == 1 and not also:
            return any(self.ways(min(self.meetings), kept))
        held = [name for name in self.meetings if kept is None or ("meeting", name) in kept]
        ways = {
            name: [w for w in self.ways(name, kept) if all(b.works({name: w}) for b in also)]
            for name in held
        }

        def extend(placed: Placed, names: list[str]) -> bool:
            if not names:
                return all(other.works(placed) for other in also)
            more = (placed | {names[0]: way} for way in ways[names[0]])
            return any(self.works(each, kept) and extend(each, names[1:]) for each in more)

        return extend({}, sorted(ways, key=lambda name: len(ways[name])))

    def first_start(self) -> int | None:
        return next((spans[0].start for spans, _ in self.ways(min(self.meetings))), None)

    def best(self, count: int) -> list[int]:
        """The starts that `options` should give."""
        (name,), ranks = self.meetings, dict[int, tuple[int, int, int]]()
        optional, length = self.listed(name, "optional"), minutes(self.meetings[name]["duration"])
        for spans, people in self.ways(name):
            joining = [who for who in optional if self.can(who, spans) and self.holds(name, who)]
            displeased = sum(
                any(
                    self.outside(self.people[who].zone, self.people[who].preferred, s)
                    for s in spans
                )
                for who in people + joining
            )
            rank = len(optional) - len(joining), displeased, spans[0].start
            ranks[rank[2]] = min(rank, ranks.get(rank[2], rank))
        taken: list[int] = []
        while ranks and len(taken) < count:
            apart = [start for start in ranks if all(abs(start - t) >= length for t in taken)]
            taken.append(min(apart or ranks, key=ranks.__getitem__))
            del ranks[taken[-1]]
        return taken

    def cost(self, spans: tuple[range, ...]) -> float:
        """The minutes by which a lone meeting breaks the constraints."""
        (name,) = self.meetings
        crews = (each for each in self.crews(name) if all(self.holds(name, who) for who in each))
        strains = (sum(sum(self.strains(w, spans).values()) for w in each) for each in crews)
        return self.off_hours(name, spans) + min(strains, default=inf)

    def value(self, placed: Placed) -> list[int]:
        """What a timetable costs in each of the problem's aims."""
        pooled = {w for name in self.meetings for group in self.groups(name) for w in group}
        costs, loads = Counter[str](), Counter[str]()
        for name, (spans, people) in placed.items():
            costs["moves"] += not self.may_start(name, spans[0].start, "currently")
            for who in set(people).difference(self.listed(name, "optional")):
                person = self.people[who]
                loads[who] += len(spans) * (who in pooled and who not in self.rooms)
                for span in spans if person.preferred else ():
                    shown = marks(person.preferred, person.zone, self.near)
                    costs["inconvenience"] += shown.count(
                        0, span.start - self.near.start, span.stop - self.near.start
                    )
        costs["load"] = max(loads.values(), default=0)
        return [costs[aim] for aim in self.aims]

    def cheaper_than(self, bound: list[int]) -> bool:
        """Whether any timetable on the grid is. Adding a meeting lowers no cost."""
        ways = {n: [w for w in self.ways(n) if self.value({n: w}) < bound] for n in self.meetings}

        def extend(placed: Placed, names: list[str]) -> bool:
            if self.value(placed) >= bound or not self.works(placed):
                return False
            return not names or any(
                extend(placed | {names[0]: w}, names[1:]) for w in ways[names[0]]
            )

        return extend({}, sorted(ways, key=lambda name: len(ways[name])))
