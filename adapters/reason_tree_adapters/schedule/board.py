"""The problem as the search sees it: sets of starts, one bit for each place on the grid."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from itertools import groupby

from reason_tree_verifiers.schedule import times
from reason_tree_verifiers.schedule.calendars.diary import OFFSETS, Diary, Reading, zone_doubt
from reason_tree_verifiers.schedule.problem import Constraint, Schedule
from reason_tree_verifiers.schedule.times import A_MONDAY, DAY, MINUTE, WEEK, Span

Terms = Mapping[Constraint, int]
"""The constraints that apply, each with the seconds by which it is eased."""

Load = tuple[tuple[int, int], ...]
"""What a meeting adds to a person's days: (ordinal of the day, amount) pairs."""

_QUARTER = 15 * MINUTE


def bits(low: int, high: int) -> int:
    return (1 << high) - (1 << max(low, 0)) if high > max(low, 0) else 0


def lowest(mask: int) -> int:
    return (mask & -mask).bit_length() - 1


def stretches(mask: int) -> Iterator[tuple[int, int]]:
    """Each run of set bits, as its first place and the one after its last."""
    return (match.span() for match in re.finditer("1+", f"{mask:b}"[::-1]))


class Board:
    """Where `reading` leaves a doubt open, a cautious board blocks what any answer would block,
    and a bold one only what every answer would."""

    def __init__(
        self, problem: Schedule, diaries: dict[str, Diary], reading: Reading, *, cautious: bool
    ) -> None:
        self.problem, self.diaries, self.reading = problem, diaries, reading
        self.cautious = cautious
        self.grid = problem.grid
        self.inside: dict[str, int] = {}
        """The starts from which each meeting, with all its occurrences, fits the window."""
        self._offsets: dict[str, list[tuple[int, int, int]]] = {}
        for meeting in problem.meetings:
            self._lay_out(meeting.name)
        self.blocked = cache(self._blocked)
        self.loads = cache(self._loads)
        self.room = cache(self._room)
        self._busy = cache(self._busy_layers)

    def strict(self) -> dict[Constraint, int]:
        return dict.fromkeys(self.problem.constraints, 0)

    def free(self, meeting: str, who: str, terms: Terms | None = None) -> int:
        """The starts that suit one person. With no terms, all their constraints apply."""
        mask = self.inside[meeting]
        for kind in ("hours", "busy", "buffer", "cap"):
            eased = 0 if terms is None else terms.get((kind, who))
            if eased is not None and (kind != "buffer" or terms is None or ("busy", who) in terms):
                mask &= ~self.blocked(meeting, kind, who, eased)
        return mask

    def spans(self, meeting: str, place: int) -> list[Span]:
        named = self.problem.named[meeting]
        return [(s, s + named.duration) for s in self.problem.occurrences(named, self.grid[place])]

    def hit(self, meeting: str, layer: Sequence[Sequence[Span]], pad: int = 0) -> int:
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
        if meeting.repeat is None:
            size = len(range(grid.start, latest + 1, grid.step))
            self.inside[name], self._offsets[name] = bits(0, size), [(0, size, 0)] * bool(size)
            return
        series: list[list[int]] = []
        for start in grid:
            starts = self.problem.occurrences(meeting, start)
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
        if kind in ("hours", "preferred") and (hours := getattr(person, kind)):
            window = self.problem.surroundings
            layer = [_shrunk(_closed(hours, clock, window), eased) for clock in self._clocks(who)]
            mask = self.hit(meeting, [_merged(*layer)] if self.cautious else layer)
        elif kind == "busy" or (kind == "buffer" and person.buffer > eased):
            for layer in self._busy(who):
                if kind == "busy":
                    mask |= self.hit(meeting, [_shrunk(spans, eased) for spans in layer])
                else:
                    mask |= self.hit(meeting, layer, person.buffer - eased)
        elif kind == "cap" and person.daily_cap is not None:
            for load, starts in self.loads(meeting, who).items():
                if any(amount > self.room(who, day, eased) for day, amount in load):
                    mask |= starts
        return mask

    def _clocks(self, who: str) -> list[tzinfo]:
        if name := self.problem.everyone[who].zone:
            return [times.zone(name)]
        chosen = self.reading.get(zone_doubt(who)[0])
        return [timezone(timedelta(seconds=OFFSETS[o])) for o in ([chosen] if chosen else OFFSETS)]

    def _busy_layers(self, who: str) -> list[list[list[Span]]]:
        events, doubts = self.diaries[who].under(self.reading)
        layers = [[_merged(spans) for spans in doubt.choices.values()] for doubt in doubts]
        if self.cautious:
            return [[_merged(events, *(spans for layer in layers for spans in layer))]]
        return [[_merged(events)], *layers]

    def _loads(self, meeting: str, who: str) -> dict[Load, int]:
        """The meeting's starts, sorted by what they add to this person's days."""
        (clock,), person = self._clocks(who), self.problem.everyone[who]
        amount = 1 if person.counts_meetings else self.problem.named[meeting].duration

        def load(place: int) -> Load:
            days: Counter[int] = Counter()
            for start, _ in self.spans(meeting, place):
                days[datetime.fromtimestamp(start, clock).toordinal()] += amount
            return tuple(days.items())

        found: dict[Load, int] = {}
        for place, end in stretches(self.inside[meeting]):
            for each, run in groupby(map(load, range(place, end))):
                low, place = place, place + len(list(run))
                found[each] = found.get(each, 0) | bits(low, place)
        return found

    def _room(self, who: str, day: int, eased: int) -> int:
        """What the calendar leaves of a day's cap. An eased count gains one for each hour begun."""
        (clock,), person = self._clocks(who), self.problem.everyone[who]
        first, last = (
            int(datetime.fromordinal(each).replace(tzinfo=clock).timestamp())
            for each in (day, day + 1)
        )

        def today(spans: set[Span]) -> set[Span]:
            return {(start, end) for start, end in spans if start < last and end > first}

        def used(spans: set[Span]) -> int:
            if person.counts_meetings:
                return len(spans)
            return sum(min(end, last) - max(start, first) for start, end in _merged(spans))

        events, doubts = self.diaries[who].under(self.reading)
        events = today(events)
        worst = sum(
            max(used(events | today(spans)) for spans in doubt.choices.values()) - used(events)
            for doubt in doubts
            if self.cautious
        )
        extra = -(-eased // times.HOUR) if person.counts_meetings else eased
        return person.cap + extra - used(events) - worst


@lru_cache(maxsize=512)
def _closed(hours: str, clock: tzinfo, window: Span) -> list[Span]:
    """The time outside these hours: look at the clock each quarter hour, and copy the minutes."""
    week = bytearray(b"1") * (3 * WEEK // MINUTE)
    for monday in (0, WEEK):
        for opens, closes in times.parse_hours(hours):
            low, high = (monday + opens) // MINUTE, (monday + closes) // MINUTE
            week[low:high] = b"0" * (high - low)
    week = week[WEEK // MINUTE : 2 * WEEK // MINUTE]
    origin, minutes = window[0] // _QUARTER * _QUARTER, bytearray()
    for instant in range(origin, window[1], _QUARTER):
        offset = datetime.fromtimestamp(instant, clock).utcoffset() or timedelta()
        minute = (instant + int(offset.total_seconds()) - A_MONDAY) % WEEK // MINUTE
        minutes += week[minute : minute + 15]
    runs = (match.span() for match in re.finditer(b"1+", minutes))
    return [(origin + low * MINUTE, origin + high * MINUTE) for low, high in runs]


def _merged(*lists: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(span for spans in lists for span in spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], end)
        else:
            merged.append((start, end))
    return merged


def _shrunk(spans: list[Span], by: int) -> list[Span]:
    return [(start + by, end - by) for start, end in spans if end - start > 2 * by] if by else spans
