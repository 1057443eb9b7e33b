"""A scheduling problem, strictly as it is saved: who is free when, and which meetings to hold."""

from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from math import gcd
from typing import Literal, Self

from pydantic import Field, StrictInt, model_validator

from reason_tree.contract import Problem, Record
from reason_tree_verifiers.shared.calendars.meetings import Meeting, Name
from reason_tree_verifiers.shared.calendars.people import Blocks, Diaries, Person, later_key
from reason_tree_verifiers.shared.calendars.source import Source
from reason_tree_verifiers.shared.refusals import refuse_past, refuse_repeats, refuse_unknown
from reason_tree_verifiers.shared.times.clock import (
    DAY,
    HOUR,
    Interval,
    duration_text,
    time_of_day,
    zone,
)
from reason_tree_verifiers.shared.times.intervals import Intervals, weekly
from reason_tree_verifiers.shared.times.notation import Seconds, Time, Zone, instant
from reason_tree_verifiers.shared.times.timetable import MAX_OCCURRENCES, Timetable, summary

MAX_DAYS = 750
MAX_MEETINGS = 2000
MAX_PEOPLE = 10_000
MAX_STARTS = 2_000_000

Constraint = tuple[str, ...]
"""A kind from `Person.limits` or `Meeting.limits` and a name, or (`order`, earlier, later)."""
Aim = Literal["inconvenience", "load", "moves"]
"""Minutes outside preferred hours, over all who fill a role; the most occurrences in which anyone
from a `one_of` fills a role; and meetings that do not start where they are `currently`."""


class Window(Record):
    start: Time = Field(alias="from")
    end: Time = Field(alias="to")


class Schedule(Problem):
    window: Window
    zone: Zone | None = None
    step: Seconds = Field(default="15m", validate_default=True)
    people: dict[Name, Person] = Field(max_length=MAX_PEOPLE)
    rooms: dict[Name, Person] = Field(default={}, max_length=MAX_PEOPLE)
    meetings: list[Meeting] = Field(min_length=1, max_length=MAX_OCCURRENCES)
    options: StrictInt | None = Field(default=None, ge=1, le=50)
    tentative: Blocks = "busy"
    declined: Blocks = "free"
    minimize: list[Aim] = later_key([])
    source: Source | None = later_key()
    """Set if the meetings are the rows of a timetable that is checked on its own."""

    @model_validator(mode="after")
    def _is_well_formed(self) -> Self:
        refuse_repeats([*self.people, *self.rooms], "is both a person and a room; rename one")
        refuse_repeats([each.name for each in self.meetings], "names two meetings; rename one")
        start, end = self.span
        if end <= start:
            raise ValueError("the window must end after it starts")
        if not 0 < self.step <= DAY:
            raise ValueError("the step must be from 1m to 24h")
        if not (self.source and all(each.start for each in self.meetings)):
            refuse_past(MAX_DAYS, (end - start) / DAY, "days; use a shorter window")
            refuse_past(MAX_MEETINGS, len(self.meetings), "meetings")
        refuse_past(MAX_OCCURRENCES, sum(m.times for m in self.meetings), "occurrences in all")
        advice = "use a longer step or a shorter window"
        repeats = sum(each.times for each in self.meetings if each.repeat and not each.start)
        refuse_past(MAX_STARTS, len(self.grid) * repeats, f"starts times occurrences; {advice}")
        starts = len(self.grid) * sum(not each.start for each in self.meetings)
        refuse_past(100 * MAX_STARTS, starts, f"starts times meetings; {advice}")
        for meeting in self.meetings:
            self._check(meeting, f"meeting {meeting.name!r}")
        refuse_repeats(self.minimize, "is listed twice under minimize")
        if self.minimize and self.options:
            raise ValueError("minimize gives the one best timetable; leave out options")
        unplaced = [
            name for name, each in self.everyone.items() if each.preferred and not each.zone
        ]
        if unplaced and "inconvenience" in self.minimize:
            raise ValueError(f"to minimize inconvenience, give the zone of {unplaced[0]}")
        return self

    def _check(self, meeting: Meeting, where: str) -> None:
        refuse_unknown(meeting.invited, self.everyone, f"{where}: unknown person or room")
        for name in (after.meeting for after in meeting.after):
            if name == meeting.name or name not in self.named:
                others = self.named.keys() - {meeting.name}
                refuse_unknown([name], others, f"{where}: after: no other meeting is named")
        if meeting.repeat and not self.series_zone(meeting):
            raise ValueError(f"{where}: add a zone to repeat, to say whose clock it keeps")
        buffer = max(self.everyone[name].buffer for name in meeting.invited)
        if meeting.repeat and meeting.duration + buffer + 2 * HOUR > meeting.repeat.least_gap:
            raise ValueError(f"{where} is too long to repeat that often")
        if meeting.hours and not self.clock:
            raise ValueError(f"{where}: give the problem a zone, to say whose clock its hours keep")
        for time in filter(None, (meeting.start, meeting.currently)):
            inside = self.span[0] <= self.instant(time) < self.span[1]
            if time == meeting.start and not inside:
                raise ValueError(f"{where} starts at {time}, outside the window")
            if inside and not self.source and self.instant(time) not in self.grid:
                step = duration_text(gcd(self.step, self.instant(time) - self.grid.start))
                raise ValueError(f"{where}: {time} falls between steps; set the step to {step}")

    @cached_property
    def everyone(self) -> dict[str, Person]:
        return self.people | self.rooms

    @cached_property
    def named(self) -> dict[str, Meeting]:
        return {meeting.name: meeting for meeting in self.meetings}

    @cached_property
    def clock(self) -> str | None:
        """The zone of the times that have no offset."""
        return self.zone or self._shared_zone(self.people)

    def instant(self, time: str, *, closing: bool = False) -> int:
        return instant(time, zone(self.clock) if self.clock else None, closing=closing)

    @cached_property
    def span(self) -> Interval:
        """The window. A date as its end includes that day."""
        return self.instant(self.window.start), self.instant(self.window.end, closing=True)

    @cached_property
    def grid(self) -> range:
        """The starts on offer: multiples of the step, counted from midnight in the zone."""
        start, end = self.span
        return range(start + -time_of_day(start, self.zone) % self.step, end, self.step)

    def hours(self, meeting: Meeting) -> Intervals:
        return weekly(meeting.hours or "00:00-24:00", self.clock or 0, self.span)

    def starts(self, meeting: Meeting) -> range:
        """Those on offer to one meeting. A fixed start is part of it, as its duration is."""
        fixed = self.instant(meeting.start) if meeting.start else None
        return self.grid if fixed is None else range(fixed, fixed + 1)

    @cached_property
    def pooled(self) -> set[str]:
        """The people whose load counts."""
        return {who for each in self.meetings for who in chain(*each.one_of)} - self.rooms.keys()

    @property
    def ranks_slots(self) -> bool:
        """Whether the question is one meeting's first or best slots, and not a timetable."""
        return len(self.meetings) == 1 and not self.minimize

    @cached_property
    def constraints(self) -> list[Constraint]:
        """All that a conflict can be made of. That nobody is in two places at once is a given."""
        found: list[Constraint] = [("meeting", name) for name in self.named if self.meetings[1:]]
        found += [(kind, each.name) for each in self.meetings for kind in each.limits]
        needed = {name for meeting in self.meetings for name in chain(*meeting.roles)}
        for name, person in self.everyone.items():
            found += [(kind, name) for kind in person.limits if name in needed]
        return found + [("order", a.meeting, m.name) for m in self.meetings for a in m.after]

    def summary(self, timetables: list[Timetable]) -> str:
        """A line for each meeting, with whoever was chosen for it."""
        chosen = {each.name: set(chain(*each.groups)) for each in self.meetings}
        return summary(timetables, self.clock, chosen, self.rooms)

    def diaries(self) -> Diaries:
        invited = {name for meeting in self.meetings for name in meeting.invited}
        return Diaries(self.everyone, invited, self.span, self.tentative, self.declined)

    def series_zone(self, meeting: Meeting) -> str | None:
        own = meeting.repeat.zone if meeting.repeat else None
        return own or self._shared_zone(meeting.invited) or self.zone

    def occurrences(self, meeting: Meeting, start: int) -> list[Interval]:
        """None if a series cannot begin on this day."""
        repeat = meeting.repeat
        starts = repeat.starts(start, self.series_zone(meeting)) if repeat else [start]
        return [(each, each + meeting.duration) for each in starts]

    def _shared_zone(self, names: Iterable[str]) -> str | None:
        zones = {self.everyone[name].zone for name in names}
        return zones.pop() if len(zones) == 1 else None
