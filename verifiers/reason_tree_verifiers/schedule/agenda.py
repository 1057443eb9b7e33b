"""One person's constraints, and by how much a list of new meetings strains each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from reason_tree_verifiers.schedule import times
from reason_tree_verifiers.schedule.calendars.diary import OFFSETS, Diary, Reading, zone_doubt
from reason_tree_verifiers.schedule.problem import Schedule
from reason_tree_verifiers.schedule.spans import Spans, weekly
from reason_tree_verifiers.schedule.times import Span, duration_text, span_text
from reason_tree_verifiers.shared.wording import count


class Strain(NamedTuple):
    """`kind` must give way by `seconds` for the meeting at `span`. A `clash` cannot give way."""

    kind: str
    seconds: int
    span: Span


class Agenda:
    """Where `reading` leaves a doubt open, `cautious` decides which bound is taken.

    Cautious: whatever passes, passes under every reading. Otherwise: whatever fails, fails under
    every reading.
    """

    def __init__(
        self, name: str, problem: Schedule, diary: Diary, reading: Reading, *, cautious: bool
    ) -> None:
        person = problem.everyone[name]
        self.name, self.person, self.window = name, person, problem.surroundings
        self.events, self.doubts = diary.under(reading)
        self.cautious = cautious
        self.bound = max if cautious else min
        offset = reading.get(zone_doubt(name)[0])
        known: list[str | int] = [person.zone] if person.zone else []
        self.clocks = known or ([OFFSETS[offset]] if offset else [*OFFSETS.values()])
        self._zone = times.zone(person.zone or "UTC")
        self._loads: dict[date, int] = {}

    @cached_property
    def busy(self) -> list[list[Spans]]:
        """Layers of busy time. In each, one of the alternatives is the truth."""
        if self.cautious:
            possible = (spans for doubt in self.doubts for spans in doubt.choices.values())
            return [[Spans(self.events.union(*possible))]]
        doubts = [[Spans(spans) for spans in doubt.choices.values()] for doubt in self.doubts]
        return [[Spans(self.events)], *doubts]

    @cached_property
    def hours(self) -> list[Spans]:
        return self._weekly(self.person.hours)

    @cached_property
    def preferred(self) -> list[Spans]:
        return self._weekly(self.person.preferred)

    def likes(self, meetings: Sequence[Span]) -> bool:
        return not any(self._outside(self.preferred, span) for span in meetings)

    def strains(self, meetings: Sequence[Span]) -> Iterator[Strain]:
        buffer = self.person.buffer
        for span in meetings:
            start, end = span
            if seconds := self._outside(self.hours, span):
                yield Strain("hours", seconds, span)
            if taken := self._taken(start, end):
                yield Strain("busy", taken, span)
            if buffer and (seconds := self._taken(start - buffer, end + buffer) - taken):
                yield Strain("buffer", seconds, span)
        ordered = sorted(meetings)
        for end, later in zip(accumulate((e for _, e in ordered), max), ordered[1:], strict=False):
            if later[0] < end:
                yield Strain("clash", end - later[0], later)
            elif later[0] < end + buffer:
                yield Strain("spacing", end + buffer - later[0], later)
        if self.person.daily_cap is not None:
            added: Counter[date] = Counter()
            for span in meetings:
                added[self.day(span[0])] += self.weight(span)
            for day, span in {self.day(span[0]): span for span in meetings}.items():
                if (over := added[day] - self.room(day)) > 0:
                    unit = span[1] - span[0] if self.person.counts_meetings else 1
                    yield Strain("cap", over * unit, span)

    def day(self, instant: int) -> date:
        return datetime.fromtimestamp(instant, self._zone).date()

    def weight(self, span: Span) -> int:
        """What a new meeting counts for, against the cap of the day on which it starts."""
        return 1 if self.person.counts_meetings else span[1] - span[0]

    def room(self, day: date) -> int:
        """What the calendar leaves of that day's cap; below nothing, if it is over already."""
        if day not in self._loads:
            first, last = (
                int(datetime.combine(day + timedelta(days), time(), self._zone).timestamp())
                for days in (0, 1)
            )

            def on_that_day(spans: set[Span]) -> set[Span]:
                return {(start, end) for start, end in spans if start < last and end > first}

            def load(spans: set[Span]) -> int:
                counted = self.person.counts_meetings
                return len(spans) if counted else Spans(spans).overlap(first, last)

            events = on_that_day(self.events)
            certain = load(events)
            self._loads[day] = certain + sum(
                max(load(events | on_that_day(spans)) for spans in doubt.choices.values()) - certain
                for doubt in self.doubts
                if self.cautious
            )
        return self.person.cap - self._loads[day]

    def complaint(self, strain: Strain) -> str:
        """The broken constraint, in this person's own time."""
        person, when = self.person, span_text(*strain.span, self.person.zone)
        if strain.kind == "hours":
            return f"{when} is outside the working hours of {self.name} ({person.hours})"
        if strain.kind == "busy":
            amount = "at least " * bool(self.doubts) + duration_text(strain.seconds)
            return f"{self.name} is busy for {amount} of {when}"
        if strain.kind == "clash":
            return f"{self.name} has another of these meetings during {when}"
        if strain.kind == "cap":
            return f"{when} is over the daily cap of {self.name} ({person.daily_cap})"
        return f"{when} breaks the {duration_text(person.buffer)} buffer of {self.name}"

    def excess(self, strain: Strain) -> str:
        """How far the constraint is broken, in its own unit."""
        if strain.kind == "cap" and self.person.counts_meetings:
            return count(strain.seconds // (strain.span[1] - strain.span[0]), "meeting")
        return duration_text(strain.seconds)

    def _weekly(self, hours: str | None) -> list[Spans]:
        return [weekly(hours, clock, self.window) for clock in self.clocks] if hours else []

    def _outside(self, alternatives: list[Spans], span: Span) -> int:
        return self.bound((hours.stretch(*span) for hours in alternatives), default=0)

    def _taken(self, start: int, end: int) -> int:
        """Layers may overlap, so only the fullest counts."""
        return max(min(each.overlap(start, end) for each in layer) for layer in self.busy)
