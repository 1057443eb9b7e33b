"""The problem as the search sees it: sets of starts, one bit for each place on the grid."""

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from copy import copy
from datetime import date
from functools import cache, partial
from itertools import chain, groupby, pairwise
from typing import Self, TypeVar

from reason_tree.contract import Check, Stop
from reason_tree_verifiers.schedule.problem import Constraint, Schedule
from reason_tree_verifiers.shared.calendars.diary import Reading
from reason_tree_verifiers.shared.calendars.meetings import Meeting
from reason_tree_verifiers.shared.calendars.people import Diaries, surroundings
from reason_tree_verifiers.shared.times.clock import DAY, HOUR, MINUTE, Interval, stamp
from reason_tree_verifiers.shared.times.intervals import Intervals

Slack = Mapping[Constraint, int]
"""The constraints that apply, each with the seconds by which it is eased."""

Load = tuple[tuple[date | None, int], ...]
"""What a meeting takes of a cap: each period's first day, or `None` for load, and the amount."""

K = TypeVar("K")


def held(problem: Schedule, kept: Collection[Constraint]) -> list[Meeting]:
    """The meetings that must take place if only these constraints apply."""
    return [m for m in problem.meetings if ("meeting", m.name) in kept or not problem.meetings[1:]]


def bits(low: int, high: int) -> int:
    return (1 << high) - (1 << max(low, 0)) if high > max(low, 0) else 0


def lowest(mask: int) -> int:
    return (mask & -mask).bit_length() - 1


def runs(mask: int) -> Iterator[tuple[int, int]]:
    """Each run of set bits, as its first place and the one after its last."""
    return (match.span() for match in re.finditer("1+", f"{mask:b}"[::-1]))


def partition(starts: int, masks: Mapping[K, int]) -> list[tuple[list[K], int]]:
    """The starts, divided by which of the masks hold them."""
    parts: list[tuple[list[K], int]] = [([], starts)] if starts else []
    for key, mask in masks.items():
        inside = [([*keys, key], part & mask) for keys, part in parts if part & mask]
        parts = inside + [(keys, part & ~mask) for keys, part in parts if part & ~mask]
    return parts


class StartMasks:
    """With `cautious`, a start is blocked if some reading blocks it; else only if all do."""

    def __init__(
        self, problem: Schedule, diaries: Diaries, reading: Reading, *, cautious: bool
    ) -> None:
        self.problem, self.diaries, self.grid = problem, diaries, problem.grid
        self.inside: dict[str, int] = {}
        """The starts from which each meeting, with all its occurrences, fits the window."""
        self._offsets: dict[str, list[tuple[int, int, int]]] = {}
        self._alike: dict[str, str] = {}
        """The first meeting that takes up the same time as each, from every start."""
        shapes: dict[tuple[object, ...], str] = {}
        for meeting in problem.meetings:
            self._lay_out(name := meeting.name)
            shape = meeting.duration, self.inside[name], *self._offsets[name]
            self._alike[name] = shapes.setdefault(shape, name)
        self._assume(reading, cautious=cautious)
        self.unmoved, self._known_dislikes = cache(self._unmoved), cache(self._dislikes)

    def hopeful(self, reading: Reading) -> Self:
        """The same problem under a reading, with the doubts that it leaves open taken as free."""
        masks = copy(self)
        masks._assume(reading, cautious=False)
        return masks

    def _assume(self, reading: Reading, *, cautious: bool) -> None:
        self.reading, self.cautious = reading, cautious
        self.agendas = self.diaries.agendas(reading, cautious=cautious)
        self._known_blocked, self._known_loads = cache(self._blocked), cache(self._loads)

    def blocked(self, meeting: str, kind: str, who: str, eased: int) -> int:
        """The starts that one constraint of one person rules out."""
        return self._known_blocked(self._alike[meeting], kind, who, eased)

    def loads(self, meeting: str, who: str, kind: str) -> dict[Load, int]:
        """The meeting's starts, sorted by what they take of one of this person's caps."""
        return self._known_loads(self._alike[meeting], who, kind)

    def dislikes(self, meeting: str, who: str) -> dict[int, int]:
        """The meeting's starts, sorted by their minutes outside this person's preferred hours."""
        return self._known_dislikes(self._alike[meeting], who, False)

    def distances(self, meeting: str, who: str) -> dict[int, int]:
        """The same by how far those hours would have to stretch: 06:00 is worse than 08:00."""
        return self._known_dislikes(self._alike[meeting], who, True)

    def dislike(self, meeting: str, who: str, place: int) -> int:
        return next(cost for cost, mask in self.dislikes(meeting, who).items() if mask >> place & 1)

    def off_hours(self, meeting: str, eased: int | None = 0) -> int:
        """The starts that the meeting's own hours rule out, if they apply."""
        if eased is None or not self.problem.named[meeting].hours:
            return 0
        hours = self.problem.hours(self.problem.named[meeting])
        return self.hit(meeting, [_shrunk(hours.gaps(*surroundings(self.problem.span)), eased)])

    def strict(self) -> dict[Constraint, int]:
        return dict.fromkeys(self.problem.constraints, 0)

    def free(self, meeting: str, who: str, slack: Slack | None = None) -> int:
        """The starts that suit one person. Without `slack`, all their constraints apply."""
        mask, person = self.inside[meeting], self.problem.everyone[who]
        sized = slack is None or ("size", meeting) in slack
        if sized and not person.holds(self.problem.named[meeting].size):
            return 0
        for kind in person.limits:
            eased = 0 if slack is None else slack.get((kind, who))
            if eased is not None and (kind != "buffer" or slack is None or ("busy", who) in slack):
                mask &= ~self.blocked(meeting, kind, who, eased)
        return mask

    def spans(self, meeting: str, place: int) -> list[Interval]:
        return self.problem.occurrences(self.problem.named[meeting], self.grid[place])

    def room(self, who: str, kind: str, first: date, eased: int) -> int:
        """What the calendar leaves of a cap. An eased count gains one for each hour begun."""
        extra = -(-eased // HOUR) if self.problem.everyone[who].counts(kind) else eased
        return self.agendas[who].room(kind, first) + extra

    def snapshot(self, meeting: str, low: int, high: int) -> dict[str, str]:
        """The time that a node of the tree is about: from its first start to its last end."""
        end = self.grid[high - 1] + self.problem.named[meeting].duration
        return {"name": meeting, "start": stamp(self.grid[low]), "end": stamp(end)}

    def hit(self, meeting: str, layer: Sequence[Sequence[Interval]], pad: int = 0) -> int:
        """The starts from which some occurrence, padded, meets each of these sorted lists."""
        duration, step, found = self.problem.named[meeting].duration, self.grid.step, 0
        for low, high, offset in self._offsets[meeting]:
            origin, size, common = self.grid[low] + offset, high - low, -1
            for spans in layer:
                marks = bytearray(b"0") * size
                first = bisect_left(spans, origin - pad, key=lambda span: span[1])
                last = bisect_left(spans, (origin + size * step + duration + pad,))
                for start, end in spans[first:last]:
                    a = max((start - pad - duration - origin) // step + 1, 0)
                    b = min(-((origin - end - pad) // step), size)
                    if a < b:
                        marks[a:b] = b"1" * (b - a)
                common &= int(marks[::-1], 2)
                if not common:
                    break
            found |= common << low
        return found

    def _lay_out(self, name: str) -> None:
        """Occurrences lie a fixed time after the first, but for clock changes and month lengths."""
        meeting, grid = self.problem.named[name], self.grid
        latest = self.problem.span[1] - meeting.duration
        if meeting.start:
            (start,) = self.problem.starts(meeting)
            place, spans = grid.index(start), self.problem.occurrences(meeting, start)
            spans = spans if spans and spans[-1][0] <= latest else []
            self.inside[name] = bool(spans) << place
            self._offsets[name] = [(place, place + 1, first - start) for first, _ in spans]
            return
        if meeting.repeat is None:
            size = len(range(grid.start, latest + 1, grid.step))
            self.inside[name], self._offsets[name] = bits(0, size), [(0, size, 0)] * bool(size)
            return
        series: list[list[int]] = []
        for start in grid:
            starts = [first for first, _ in self.problem.occurrences(meeting, start)]
            if starts and starts[-1] > latest + DAY:
                break
            series.append([s - start for s in starts] if starts and starts[-1] <= latest else [])
        self.inside[name] = int("0" + "".join("01"[bool(each)] for each in reversed(series)), 2)
        self._offsets[name] = []
        for index in range(meeting.repeat.times):
            place = 0
            for offset, run in groupby(each[index] if each else None for each in series):
                low, place = place, place + len(list(run))
                if offset is not None:
                    self._offsets[name].append((low, place, offset))

    def _blocked(self, meeting: str, kind: str, who: str, eased: int) -> int:
        person, mask = self.problem.everyone[who], 0
        if kind in ("hours", "preferred") and (clocks := getattr(self.agendas[who], kind)):
            layer = [_shrunk(each.gaps(*surroundings(self.problem.span)), eased) for each in clocks]
            mask = self.hit(meeting, [[*Intervals(chain(*layer))]] if self.cautious else layer)
        elif kind == "busy" or (kind == "buffer" and person.buffer > eased):
            for layer in ([[*each] for each in layer] for layer in self.agendas[who].busy):
                if kind == "busy":
                    mask |= self.hit(meeting, [_shrunk(spans, eased) for spans in layer])
                else:
                    mask |= self.hit(meeting, layer, person.buffer - eased)
        elif kind == "rest" and (repeat := self.problem.named[meeting].repeat):
            apart = self.problem.named[meeting].duration + (person.rest or 0) - eased
            if apart + 2 * HOUR > repeat.least_gap:
                close = self._sorted(meeting, self.inside[meeting], partial(_any_within, apart))
                mask = close.get(True, 0)
        elif kind in person.caps:
            for load, starts in self.loads(meeting, who, kind).items():
                if any(day and more > self.room(who, kind, day, eased) for day, more in load):
                    mask |= starts
        return mask

    def _loads(self, meeting: str, who: str, kind: str) -> dict[Load, int]:
        if kind == "load":
            return {((None, self.problem.named[meeting].times),): self.inside[meeting]}

        def load(spans: list[Interval]) -> Load:
            used = self.agendas[who].usage(spans).items()
            return tuple((period.first, amount) for period, amount in used if period.kind == kind)

        return self._sorted(meeting, self.inside[meeting], load)

    def _dislikes(self, meeting: str, who: str, by_distance: bool) -> dict[int, int]:
        inside = self.inside[meeting]
        if "inconvenience" not in self.problem.minimize or not self.agendas[who].preferred:
            return {0: inside}
        (liked,), outside = self.agendas[who].preferred, self.blocked(meeting, "preferred", who, 0)

        def minutes(spans: list[Interval]) -> int:
            seconds = (
                liked.stretch(a, b) if by_distance else b - a - liked.overlap(a, b)
                for a, b in spans
            )
            return sum(-(-each // MINUTE) for each in seconds)

        return {0: inside & ~outside} | self._sorted(meeting, inside & outside, minutes)

    def _unmoved(self, meeting: str) -> int:
        """The starts that do not count as a move."""
        if (currently := self.problem.named[meeting].currently) is None:
            return -1
        start = self.problem.instant(currently)
        return 1 << self.grid.index(start) if start in self.grid else 0

    def _sorted(
        self, meeting: str, starts: int, key: Callable[[list[Interval]], K]
    ) -> dict[K, int]:
        """These starts, sorted by something about the occurrences that they lead to."""
        found: dict[K, int] = {}
        for place, end in runs(starts):
            for each, run in groupby(key(self.spans(meeting, at)) for at in range(place, end)):
                low, place = place, place + len(list(run))
                found[each] = found.get(each, 0) | bits(low, place)
        return found


class MaskSearch:
    """What both adapters have: the masks that they search, and the usual rule for stopping."""

    masks: StartMasks

    def proviso(self) -> str:
        """For a note on something that works: the search avoids all the time that is in doubt."""
        doubts = self.masks.diaries.doubts.values() if self.masks.cautious else ()
        zones = all("UTC" in doubt.choices for doubt in doubts)
        return "" if not doubts else ", in any zone" if zones else ", under every reading"

    def stop(self, state: object, check: Check) -> Stop:
        return Stop.usual(check)


def _any_within(seconds: int, spans: list[Interval]) -> bool:
    return any(later[0] - earlier[0] < seconds for earlier, later in pairwise(spans))


def _shrunk(spans: list[Interval], by: int) -> list[Interval]:
    return [(start + by, end - by) for start, end in spans if end - start > 2 * by] if by else spans
