"""A scheduling problem: who is available when, and which meetings are wanted."""

import re
from calendar import monthrange
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import (
    ConfigDict,
    Field,
    StrictInt,
    field_validator,
    model_validator,
)

from reason_tree.contract import File, Problem, Record
from reason_tree_verifiers.schedule import times
from reason_tree_verifiers.schedule.fields import (
    Blocks,
    Hours,
    Many,
    Name,
    Names,
    Period,
    Seconds,
    Zone,
    as_list,
    refuse_past,
    refuse_repeats,
    refuse_unknown,
)
from reason_tree_verifiers.schedule.times import DAY, HOUR, MINUTE, Span

MAX_DAYS = 750
MAX_OCCURRENCES = 10_000
MAX_STARTS = 2_000_000
"""Candidate starts times occurrences, over all meetings."""

Constraint = tuple[str, ...]
"""(`hours` | `busy` | `buffer` | `cap`, person), (`order`, earlier, later) or (`meeting`, name)."""

_ADDRESS = re.compile(r"[^@\s:<>,;]+@[^@\s:<>,;]+")
_EVERY = re.compile(r"(?:(\d{1,2}) ?)?(day|weekday|week|month)s?")
_EVERY_WORDS = {"daily": "day", "weekly": "week", "fortnight": "2 weeks", "monthly": "month"}
_SHORTEST_DAYS = {"day": 1, "weekday": 1, "week": 7, "month": 28}


class _Part(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Person(_Part):
    """A person or a room."""

    zone: Zone | None = None
    hours: Hours | None = None
    preferred: Hours | None = None
    busy: Annotated[list[Period], Many] = []
    calendars: Annotated[list[File], Field(max_length=50), Many] = []
    email: str | None = Field(default=None, max_length=320)
    buffer: Seconds = 0
    daily_cap: StrictInt | str | None = None

    @field_validator("email")
    @classmethod
    def _bare_address(cls, text: str | None) -> str | None:
        if text is not None and not _ADDRESS.fullmatch(text):
            raise ValueError("write one address alone, such as name@example.com")
        return text

    @model_validator(mode="after")
    def _limits_make_sense(self) -> Self:
        if self.buffer > DAY:
            raise ValueError("a buffer may be at most 24h")
        if self.daily_cap is not None and self.zone is None:
            raise ValueError("a daily_cap needs a zone, to say when the day begins")
        if self.cap < 0:
            raise ValueError("daily_cap is a number of meetings, such as 3, or a time, such as 4h")
        return self

    @property
    def counts_meetings(self) -> bool:
        return isinstance(self.daily_cap, int)

    @property
    def cap(self) -> int:
        """The daily cap, in meetings or in seconds."""
        cap = self.daily_cap or 0
        return cap if isinstance(cap, int) else times.parse_duration(cap)


class Repeat(_Part):
    every: str
    times: StrictInt = Field(ge=1, le=400)
    zone: Zone | None = None

    @field_validator("every")
    @classmethod
    def _known_period(cls, text: str) -> str:
        text = _EVERY_WORDS.get(text.strip().lower(), text.strip().lower())
        match = _EVERY.fullmatch(text)
        if not match or (match[1] and (match[2] == "weekday" or not int(match[1]))):
            raise ValueError("write day, weekday, week or month, or a multiple such as 2 weeks")
        return text

    @cached_property
    def period(self) -> tuple[int, str]:
        match = _EVERY.fullmatch(self.every)
        assert match
        return int(match[1] or 1), match[2]

    @cached_property
    def shortest(self) -> int:
        """Less than the time from the first occurrence to the last, whatever the clocks do."""
        count, unit = self.period
        return ((self.times - 1) * count * _SHORTEST_DAYS[unit] - 2) * DAY


class After(_Part):
    meeting: Name
    min_gap: Seconds = 0
    max_gap: Seconds | None = None

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, data: Any) -> Any:
        return {"meeting": data} if isinstance(data, str | int) else data

    @model_validator(mode="after")
    def _gaps_in_order(self) -> Self:
        if self.max_gap is not None and self.max_gap < self.min_gap:
            raise ValueError("max_gap must be at least min_gap")
        return self


class Meeting(_Part):
    name: Name = "meeting"
    duration: Seconds
    attendees: Names = []
    optional: Names = []
    one_of: list[Annotated[list[Name], Field(min_length=1)]] = []
    room: Names = []
    repeat: Repeat | None = None
    after: Annotated[list[After], Many] = []

    @field_validator("one_of", mode="before")
    @classmethod
    def _one_group_or_several(cls, value: Any) -> Any:
        groups = as_list(value)
        return groups if all(isinstance(group, list) for group in groups) else [groups]

    @model_validator(mode="after")
    def _is_a_meeting(self) -> Self:
        if not self.duration:
            raise ValueError("the duration must be at least 1m")
        if not self.attendees and not self.groups:
            raise ValueError("name someone under attendees or one_of")
        refuse_repeats(self.invited, "is invited twice; give each name one role in a meeting")
        refuse_repeats([each.meeting for each in self.after], "is listed twice under after")
        return self

    @cached_property
    def groups(self) -> list[list[str]]:
        """Exactly one of each group attends."""
        return [*self.one_of, self.room] if self.room else self.one_of

    @cached_property
    def needed(self) -> list[str]:
        """Those on whom a time can depend."""
        return self.attendees + [name for group in self.groups for name in group]

    @property
    def invited(self) -> list[str]:
        return self.needed + self.optional


class Window(_Part):
    start: str = Field(alias="from")
    end: str = Field(alias="to")


class Schedule(Problem):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    window: Window
    zone: Zone | None = None
    step: Seconds = Field(default="15m", validate_default=True)
    people: dict[Name, Person] = Field(max_length=500)
    rooms: dict[Name, Person] = Field(default={}, max_length=500)
    meetings: Annotated[list[Meeting], Many] = Field(min_length=1, max_length=200)
    options: StrictInt | None = Field(default=None, ge=1, le=50)
    tentative: Blocks = "busy"
    declined: Blocks = "free"

    @field_validator("people", "rooms", mode="before")
    @classmethod
    def _bare_names(cls, value: Any) -> Any:
        if isinstance(value, dict):
            refuse_repeats([str(name).strip() for name in value], "is listed twice")
            return {name: {} if each is None else each for name, each in value.items()}
        return value

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        refuse_repeats([*self.people, *self.rooms], "is both a person and a room; rename one")
        refuse_repeats([each.name for each in self.meetings], "names two meetings; rename one")
        for meeting in self.meetings:
            where = f"meeting {meeting.name!r}"
            for name in meeting.invited:
                refuse_unknown(name, self.everyone, f"{where}: unknown person or room")
            others = [name for name in self.named if name != meeting.name]
            for after in meeting.after:
                refuse_unknown(after.meeting, others, f"{where}: after: no other meeting is named")
        return self

    @model_validator(mode="after")
    def _is_within_limits(self) -> Self:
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
            if meeting.repeat:
                self.series_zone(meeting)
                count, unit = meeting.repeat.period
                buffer = max(self.everyone[name].buffer for name in meeting.invited)
                if meeting.duration + buffer + 2 * HOUR > count * _SHORTEST_DAYS[unit] * DAY:
                    raise ValueError(f"meeting {meeting.name!r} is too long to repeat that often")
        return self

    @cached_property
    def everyone(self) -> dict[str, Person]:
        return self.people | self.rooms

    @cached_property
    def named(self) -> dict[str, Meeting]:
        return {meeting.name: meeting for meeting in self.meetings}

    @cached_property
    def span(self) -> Span:
        """The window. A date-only end includes that day."""
        name = self.zone or self._shared_zone(self.people)
        clock = times.zone(name) if name else None
        try:
            start = times.instant(self.window.start, clock)
            return start, times.instant(self.window.end, clock, closing=True)
        except ValueError as error:
            raise ValueError(f"window: {error}") from None

    @property
    def surroundings(self) -> Span:
        """The window and the days that touch it, in any zone."""
        return self.span[0] - 2 * DAY, self.span[1] + 2 * DAY

    @cached_property
    def grid(self) -> range:
        """The starts on offer: multiples of the step, on the problem's clock as it first reads."""
        start, end = self.span
        local = datetime.fromtimestamp(start, times.zone(self.zone or "UTC"))
        since_midnight = local.hour * HOUR + local.minute * MINUTE + local.second
        return range(start + -since_midnight % self.step, end, self.step)

    @cached_property
    def constraints(self) -> list[Constraint]:
        """All that a conflict can be made of. That nobody is in two places at once is a given."""
        found: list[Constraint] = [("meeting", name) for name in self.named if self.meetings[1:]]
        needed = {name for meeting in self.meetings for name in meeting.needed}
        for name, person in self.everyone.items():
            stated = {
                "hours": person.hours,
                "busy": person.busy or person.calendars,
                "buffer": person.buffer,
                "cap": person.daily_cap is not None,
            }
            found += [(kind, name) for kind in stated if stated[kind] and name in needed]
        return found + [("order", a.meeting, m.name) for m in self.meetings for a in m.after]

    def held(self, kept: Iterable[Constraint]) -> list[Meeting]:
        """The meetings that must take place if only these constraints apply."""
        names = {each[1] for each in kept if each[0] == "meeting"}
        return [m for m in self.meetings if m.name in names or len(self.meetings) == 1]

    def series_zone(self, meeting: Meeting) -> str:
        own = meeting.repeat.zone if meeting.repeat else None
        name = own or self._shared_zone(meeting.invited) or self.zone
        if name is None:
            raise ValueError(
                f"meeting {meeting.name!r}: add a zone to repeat, to say whose clock it keeps"
            )
        return name

    def occurrences(self, meeting: Meeting, start: int) -> list[int]:
        """Each start of a series, or none if it cannot begin on this day.

        As in RFC 5545, a repeated wall time means the first, and a skipped one moves forward.
        """
        if meeting.repeat is None:
            return [start]
        count, unit = meeting.repeat.period
        local = datetime.fromtimestamp(start, times.zone(self.series_zone(meeting))).replace(fold=0)
        if unit == "weekday" and local.weekday() > 4:
            return []
        starts = [start]
        for _ in range(meeting.repeat.times - 1):
            if unit == "month":
                year, month = divmod(local.year * 12 + local.month - 1 + count, 12)
                if local.day > monthrange(year, month + 1)[1]:
                    return []
                local = local.replace(year=year, month=month + 1)
            else:
                weekend = unit == "weekday" and local.weekday() == 4
                local += timedelta(days=3 if weekend else count * _SHORTEST_DAYS[unit])
            starts.append(int(local.timestamp()))
        return starts

    def _shared_zone(self, names: Iterable[str]) -> str | None:
        zones = {self.everyone[name].zone for name in names}
        return zones.pop() if len(zones) == 1 else None
