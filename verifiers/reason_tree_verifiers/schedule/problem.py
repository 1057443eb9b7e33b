"""A scheduling problem, strictly as it is saved: who is free when, and which meetings to hold."""

from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from typing import Annotated, Self

from pydantic import Field, StrictInt, model_validator

from reason_tree.contract import Problem, Record
from reason_tree_verifiers.shared.calendars.people import Blocks, Diaries, Person
from reason_tree_verifiers.shared.refusals import refuse_past, refuse_repeats, refuse_unknown
from reason_tree_verifiers.shared.times.clock import DAY, HOUR, Interval, time_of_day, zone
from reason_tree_verifiers.shared.times.notation import Seconds, Time, Zone, instant
from reason_tree_verifiers.shared.times.series import Repeat
from reason_tree_verifiers.shared.times.timetable import MAX_OCCURRENCES

MAX_DAYS = 750
MAX_STARTS = 2_000_000

Name = Annotated[str, Field(min_length=1, max_length=200)]
Constraint = tuple[str, ...]
"""(`hours` | `busy` | `buffer` | `cap`, person), (`order`, earlier, later) or (`meeting`, name)."""


class After(Record):
    meeting: Name
    min_gap: Seconds = 0
    max_gap: Seconds | None = None

    @property
    def most(self) -> int:
        return 10**12 if self.max_gap is None else self.max_gap


class Meeting(Record):
    name: Name = "meeting"
    duration: Seconds
    attendees: list[Name] = []
    optional: list[Name] = []
    one_of: list[Annotated[list[Name], Field(min_length=1)]] = []
    room: list[Name] = []
    repeat: Repeat | None = None
    after: list[After] = []

    @model_validator(mode="after")
    def _is_a_meeting(self) -> Self:
        if not self.duration:
            raise ValueError("the duration must be at least 1m")
        if not self.roles:
            raise ValueError("name someone under attendees or one_of")
        if any(each.most < each.min_gap for each in self.after):
            raise ValueError("after: max_gap must be at least min_gap")
        refuse_repeats(self.invited, "is invited twice; give each name one role in a meeting")
        refuse_repeats([each.meeting for each in self.after], "is listed twice under after")
        return self

    @cached_property
    def groups(self) -> list[list[str]]:
        """Exactly one of each group attends."""
        return [*self.one_of, self.room] if self.room else self.one_of

    @cached_property
    def roles(self) -> list[list[str]]:
        """The places that must be filled, each with who can fill it."""
        return [[name] for name in self.attendees] + self.groups

    @property
    def invited(self) -> list[str]:
        return [*chain(*self.roles), *self.optional]


class Window(Record):
    start: Time = Field(alias="from")
    end: Time = Field(alias="to")


class Schedule(Problem):
    window: Window
    zone: Zone | None = None
    step: Seconds = Field(default="15m", validate_default=True)
    people: dict[Name, Person] = Field(max_length=500)
    rooms: dict[Name, Person] = Field(default={}, max_length=500)
    meetings: list[Meeting] = Field(min_length=1, max_length=200)
    options: StrictInt | None = Field(default=None, ge=1, le=50)
    tentative: Blocks = "busy"
    declined: Blocks = "free"

    @model_validator(mode="after")
    def _is_well_formed(self) -> Self:
        refuse_repeats([*self.people, *self.rooms], "is both a person and a room; rename one")
        refuse_repeats([each.name for each in self.meetings], "names two meetings; rename one")
        start, end = self.span
        if end <= start:
            raise ValueError("the window must end after it starts")
        if not 0 < self.step <= DAY:
            raise ValueError("the step must be from 1m to 24h")
        refuse_past(MAX_DAYS, (end - start) / DAY, "days; use a shorter window")
        occurrences = sum(each.repeat.times if each.repeat else 1 for each in self.meetings)
        refuse_past(MAX_OCCURRENCES, occurrences, "occurrences in all")
        advice = "starts times occurrences; use a longer step or a shorter window"
        refuse_past(MAX_STARTS, len(self.grid) * occurrences, advice)
        for meeting in self.meetings:
            where, others = f"meeting {meeting.name!r}", self.named.keys() - {meeting.name}
            refuse_unknown(meeting.invited, self.everyone, f"{where}: unknown person or room")
            earlier = [after.meeting for after in meeting.after]
            refuse_unknown(earlier, others, f"{where}: after: no other meeting is named")
            if meeting.repeat and not self.series_zone(meeting):
                raise ValueError(f"{where}: add a zone to repeat, to say whose clock it keeps")
            buffer = max(self.everyone[name].buffer for name in meeting.invited)
            if meeting.repeat and meeting.duration + buffer + 2 * HOUR > meeting.repeat.least_gap:
                raise ValueError(f"{where} is too long to repeat that often")
        return self

    @cached_property
    def everyone(self) -> dict[str, Person]:
        return self.people | self.rooms

    @cached_property
    def named(self) -> dict[str, Meeting]:
        return {meeting.name: meeting for meeting in self.meetings}

    @cached_property
    def span(self) -> Interval:
        """The window. A date as its end includes that day."""
        name = self.zone or self._shared_zone(self.people)
        clock = zone(name) if name else None
        return instant(self.window.start, clock), instant(self.window.end, clock, closing=True)

    @cached_property
    def grid(self) -> range:
        """The starts on offer: multiples of the step, counted from midnight in the zone."""
        start, end = self.span
        return range(start + -time_of_day(start, self.zone) % self.step, end, self.step)

    @cached_property
    def constraints(self) -> list[Constraint]:
        """All that a conflict can be made of. That nobody is in two places at once is a given."""
        found: list[Constraint] = [("meeting", name) for name in self.named if self.meetings[1:]]
        needed = {name for meeting in self.meetings for name in chain(*meeting.roles)}
        for name, person in self.everyone.items():
            found += [(kind, name) for kind in person.limits if name in needed]
        return found + [("order", a.meeting, m.name) for m in self.meetings for a in m.after]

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
