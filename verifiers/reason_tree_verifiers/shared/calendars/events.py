"""When one event, or one series with its exceptions, takes up time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from icalendar.prop import vDuration

from reason_tree_verifiers.shared.calendars.lines import Component, ContentLine, UnreadableEntry
from reason_tree_verifiers.shared.calendars.rules import (
    Clock,
    Expander,
    RuleTimes,
    WallTime,
    read_time,
    utc,
)
from reason_tree_verifiers.shared.times.clock import DAY, Interval

Clocks = Callable[[str | None], Clock]
"""The clock of each zone, under one reading."""


class Length(NamedTuple):
    """Days follow the wall clock. Seconds are elapsed time, also over a clock change."""

    days: int
    seconds: int


class EventPeriod(NamedTuple):
    start: WallTime
    end: WallTime | Length

    def length(self, clocks: Clocks) -> Length:
        start, end = self
        if isinstance(end, Length):
            return end
        if start.is_date and end.is_date and end.wall >= start.wall:
            return Length(max((end.wall - start.wall).days, 1), 0)
        zone = end.zone or start.zone
        seconds = clocks(zone)(end.wall) - clocks(start.zone)(start.wall)
        if seconds <= 0 and zone == start.zone:  # It may start in a skipped hour.
            seconds = utc(end.wall) - utc(start.wall)
        if seconds < 0:
            raise UnreadableEntry("it ends before it starts")
        return Length(0, seconds)

    @property
    def reach(self) -> int:
        """Its length in seconds, give or take the zones."""
        if isinstance(self.end, Length):
            return self.end.days * DAY + self.end.seconds
        return utc(self.end.wall) - utc(self.start.wall)


def _span(wall: datetime, clock: Clock, length: Length) -> Interval:
    start = clock(wall)
    days = min(length.days, (datetime(9500, 1, 1) - wall).days)
    return start, (clock(wall + timedelta(days)) if days else start) + length.seconds


def read_length(line: ContentLine, text: str) -> Length:
    text = text.strip().upper()
    try:
        whole, days = vDuration.from_ical(text), vDuration.from_ical(text.partition("T")[0])
        if whole < timedelta(0) or not any(map(str.isdigit, text)):
            raise ValueError
    except (ValueError, OverflowError):
        raise UnreadableEntry(f"its {line.name} is not a length of time") from None
    return Length(days.days, int((whole - days).total_seconds()))


def read_periods(line: ContentLine, usual: Length | None = None) -> Iterator[EventPeriod]:
    """The values of an RDATE or a FREEBUSY."""
    for text in filter(None, line.value.upper().split(",")):
        start, slash, end = text.partition("/")
        if usual is not None and not slash:
            yield EventPeriod(read_time(line, start), usual)
        else:
            last = read_length(line, end) if "P" in end else read_time(line, end)
            yield EventPeriod(read_time(line, start), last)


_MIDNIGHT = datetime.min.time()
_AS_THE_SERIES = Length(-1, 0)


@dataclass(slots=True, eq=False)
class CalendarEvent:
    """A VEVENT, with its rules listed as wall times so that any reading can place them."""

    period: EventPeriod
    blocks: bool
    replaces: WallTime | None = None
    sequence: int = 0
    onwards: bool = False
    """Whether it also replaces each later occurrence (RANGE=THISANDFUTURE)."""
    rules: list[RuleTimes] = field(default_factory=list)
    added: list[EventPeriod] = field(default_factory=list)
    excluded: list[WallTime] = field(default_factory=list)
    exceptions: "list[CalendarEvent]" = field(default_factory=list)

    @classmethod
    def read(
        cls, component: Component, blocks: bool, series: "CalendarEvent | None" = None
    ) -> "CalendarEvent":
        if component.garbled:
            raise UnreadableEntry(f"line {component.garbled} is no known property")
        if "EXRULE" in component.raw:
            raise UnreadableEntry("it has an EXRULE, which RFC 5545 withdrew")
        if "X-MICROSOFT-RRULE" in component.raw:
            raise UnreadableEntry("it repeats by another calendar than the Gregorian")
        replaces = component.one("RECURRENCE-ID")
        first = component.one("DTSTART") or replaces
        if first is None:
            raise UnreadableEntry("it has no DTSTART")
        start = read_time(first)
        end: WallTime | Length = Length(1 if start.is_date else 0, 0)
        if line := component.one("DTEND"):
            end = read_time(line)
            if not start.is_date and end.is_date and end.wall.date() == start.wall.date():
                raise UnreadableEntry("it ends before it starts")
        elif line := component.one("DURATION"):
            length = read_length(line, line.value)
            end = length if any(length) else end
        elif series and not start.is_date:
            end = Length(0, max(series.period.reach, 0))
        event = cls(EventPeriod(start, end), blocks, sequence=component.sequence)
        if replaces:
            event.replaces = read_time(replaces)
            event.onwards = "RANGE" in replaces.parameters
            if event.onwards and str(replaces.parameters["RANGE"]).upper() != "THISANDFUTURE":
                raise UnreadableEntry("its RANGE is not THISANDFUTURE")
        for line in component.each("RDATE"):
            event.added += read_periods(line, _AS_THE_SERIES)
        for line in component.each("EXDATE"):
            event.excluded += [read_time(line, text) for text in line.value.split(",") if text]
        return event

    def expand(self, component: Component, expander: Expander, window: Interval) -> None:
        """List the rules' times that can reach the window. Call it once `exceptions` is set."""
        if "RRULE" not in component.raw:
            return
        moved = [each for each in self.exceptions if each.onwards]
        reach = max(each.period.reach for each in (self, *moved))
        shifts = [utc(e.period.start.wall) - utc(e.replaces.wall) for e in moved if e.replaces]
        earliest = window[0] - reach - max([0, *shifts]) - 3 * DAY
        latest = window[1] - min([0, *shifts]) + 3 * DAY
        for line in component.each("RRULE"):
            self.rules.append(expander.expand(line, self.period.start, earliest, latest))

    @property
    def zones(self) -> set[str | None]:
        """Those on which its times depend."""
        start = self.period.start
        others = [self.period.end, *self.excluded, *(e.replaces for e in self.exceptions)]
        others += [time for period in self.added for time in period]
        zones = {start.zone, *(t.zone for t in others if isinstance(t, WallTime) and t.zone)}
        return zones.union(*({e.period.start.zone} | e.zones for e in self.exceptions if e.onwards))

    @property
    def may_be_disputed(self) -> bool:
        """A quick test that `spans` could depend on `disputed`."""
        start, gone = self.period.start.wall, self.excluded + [e.replaces for e in self.exceptions]
        ends_early = any(r.until and (r.until.wall - start).days < 2 for r in self.rules)
        at_midnight = any(each and each.wall.time() == _MIDNIGHT for each in gone)
        return ends_early or at_midnight or any(rule.disputed for rule in self.rules)

    def spans(self, clocks: Clocks, *, disputed: bool = True) -> Iterator[Interval]:
        """Each occurrence that blocks time and that no exception replaces.

        Without `disputed`, those that some calendar programs would not show are left out.
        """
        start, place = self.period.start, partial(self._place, clocks)
        clock, length = clocks(start.zone), self.period.length(clocks)
        gone = self.excluded + [e.replaces for e in self.exceptions if e.replaces]
        days_gone = {each.wall.date() for each in self.excluded if each.is_date}
        instants_gone = set(map(place, gone))
        occurrences = list(self._occurrences(clocks, length, disputed=disputed))
        if not disputed and (midnights := [t for t in gone if t.wall.time() == _MIDNIGHT]):
            # Exchange has named a timed occurrence by the midnight before it.
            instants = {clocks(zone)(wall) for wall, zone, _ in occurrences}
            days_gone |= {t.wall.date() for t in midnights if place(t) not in instants}
        onwards = [(place(e.replaces), e) for e in self.exceptions if e.onwards and e.replaces]
        for wall, zone, its_length in occurrences:
            its_clock = clock if zone == start.zone else clocks(zone)
            instant = its_clock(wall)
            if instant in instants_gone or wall.date() in days_gone:
                continue
            if earlier := [pair for pair in onwards if pair[0] < instant]:
                since, change = max(earlier, key=lambda pair: pair[0])
                if change.blocks:
                    local = wall if its_clock is clock else _wall_at(instant, clock)
                    yield change.moved(local - _wall_at(since, clock), clock, clocks)
            elif self.blocks:
                yield _span(wall, its_clock, its_length)

    def moved(self, later: timedelta, series: Clock, clocks: Clocks) -> Interval:
        """The occurrence that comes so much later than the one that this exception moved."""
        wall, zone, _ = self.period.start
        clock = clocks(zone)
        if zone == "UTC":  # A UTC start only names the instant. The series keeps its zone.
            wall, clock = _wall_at(utc(wall), series), series
        return _span(wall + later, clock, self.period.length(clocks))

    def has_dropped(self, exception: "CalendarEvent", clocks: Clocks) -> bool:
        """Whether a later revision of this series has deleted the occurrence that it changes."""
        if self.sequence <= exception.sequence or exception.replaces is None:
            return False
        instant, clock = self._place(clocks, exception.replaces), clocks(self.period.start.zone)
        wall = _wall_at(instant, clock)
        ended = self.rules and not any(self._within(wall, r.until, clock) for r in self.rules)
        return bool(ended) or instant in {self._place(clocks, time) for time in self.excluded}

    def _place(self, clocks: Clocks, time: WallTime) -> int:
        """The instant of the occurrence that an EXDATE or RECURRENCE-ID names."""
        start = self.period.start
        if time.is_date or (start.is_date and time.wall.time() == start.wall.time()):
            return clocks(start.zone)(datetime.combine(time.wall, start.wall.time()))
        return clocks(time.zone or start.zone)(time.wall)

    def _within(self, wall: datetime, until: WallTime | None, clock: Clock) -> bool:
        if until is None:
            return True
        if until.is_date:
            return wall.date() <= until.wall.date()
        if until.zone is None:
            return wall <= until.wall
        # For all-day series some programs mean the instant, and some the date.
        return clock(wall) <= utc(until.wall) or (self.period.start.is_date and wall <= until.wall)

    def _occurrences(
        self, clocks: Clocks, length: Length, *, disputed: bool
    ) -> Iterator[tuple[datetime, str | None, Length]]:
        start = self.period.start
        clock = clocks(start.zone)
        # Clients delete a whole series by ending it before its start.
        lasts = any(self._within(start.wall, rule.until, clock) for rule in self.rules)
        if disputed or lasts or not self.rules:
            yield start.wall, start.zone, length
        for rule in self.rules:
            for wall in rule.walls:
                counts = disputed or wall not in rule.disputed
                if counts and self._within(wall, rule.until, clock):
                    yield wall, start.zone, length
        for time, end in self.added:
            wall = datetime.combine(time.wall, start.wall.time()) if time.is_date else time.wall
            period = EventPeriod(WallTime(wall, time.zone or start.zone, False), end)
            own = length if end is _AS_THE_SERIES else period.length(clocks)
            yield wall, period.start.zone, own


def _wall_at(instant: int, clock: Clock) -> datetime:
    wall = datetime(1970, 1, 1) + timedelta(seconds=instant)
    for _ in range(2):
        wall += timedelta(seconds=instant - clock(wall))
    return wall
