"""A person or room as a problem states them, and their time as intervals."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, StrictInt, field_validator, model_validator

from reason_tree.contract import File, Record
from reason_tree_verifiers.shared.calendars.diary import (
    CALENDAR_RULES,
    OFFSETS,
    Diary,
    Reading,
    zone_doubt,
)
from reason_tree_verifiers.shared.times import notation
from reason_tree_verifiers.shared.times.clock import (
    DAY,
    HOUR,
    WEEK,
    Interval,
    local,
    span_text,
    zone,
)
from reason_tree_verifiers.shared.times.intervals import Intervals, weekly
from reason_tree_verifiers.shared.times.notation import BusyTime, Hours, Seconds, Zone
from reason_tree_verifiers.shared.times.respelling import strict_duration

Blocks = Literal["busy", "free"]
_ADDRESS = re.compile(r"[^@\s:<>,;]+@[^@\s:<>,;]+")
_WHOLE_DAY = DAY - HOUR
"""A clock change can make a day this short."""


def later_key(default: Any = None, **limits: Any) -> Any:
    """A key that release 0.1 lacked. It is left out of the saved form unless it is set."""
    return Field(default=default, exclude_if=lambda value: value == default, **limits)


class Period(NamedTuple):
    """What one cap counts over: a local day for `cap`, or a week from Monday for `weekly_cap`."""

    kind: str
    first: date


class Person(Record):
    """A person or a room."""

    zone: Zone | None = None
    hours: Hours | None = None
    preferred: Hours | None = None
    busy: list[BusyTime] = []
    calendars: list[File] = Field(default=[], max_length=50)
    email: str | None = Field(default=None, max_length=320)
    buffer: Seconds = 0
    daily_cap: StrictInt | str | None = None
    weekly_cap: StrictInt | str | None = later_key()
    """As `daily_cap`, from Monday to Sunday. Busy time of a whole day or more is leave, and does
    not count."""
    rest: Seconds | None = later_key()
    """The least time between two of the problem's meetings. It is not kept around busy time."""
    capacity: StrictInt | None = later_key(ge=0)
    """The largest `size` of meeting that this room holds. Without it, any."""
    floating_zone: Zone | None = later_key()
    """The zone of their calendars' times that name none."""
    calendar_rules: StrictInt = later_key(1, ge=1, le=CALENDAR_RULES)
    """The edition of the rules by which their calendars are read. Release 0.1 recorded none."""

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
        if (self.rest or 0) > 4 * WEEK:
            raise ValueError("a rest may be at most 672h, which is four weeks")
        for kind, cap in self.caps.items():
            key = "daily_cap" if kind == "cap" else kind
            if self.zone is None:
                raise ValueError(f"a {key} needs a zone of their own, to say when a day begins")
            if cap < 0:
                raise ValueError(f"{key} is a number of meetings, such as 3, or a time, such as 4h")
        return self

    @cached_property
    def limits(self) -> list[str]:
        """The kinds of constraint that they state."""
        busy = self.busy or self.calendars
        stated = {"hours": self.hours, "busy": busy, "buffer": self.buffer, "rest": self.rest}
        return [*(kind for kind in stated if stated[kind]), *self.caps]

    @cached_property
    def stated_caps(self) -> dict[str, int | str]:
        """By kind of constraint: a number of meetings, or a time."""
        stated = {"cap": self.daily_cap, "weekly_cap": self.weekly_cap}
        return {kind: cap for kind, cap in stated.items() if cap is not None}

    @cached_property
    def caps(self) -> dict[str, int]:
        """The same in meetings or in seconds."""
        return {
            kind: cap if isinstance(cap, int) else notation.parse_duration(strict_duration(cap))
            for kind, cap in self.stated_caps.items()
        }

    def counts(self, kind: str) -> bool:
        """Whether this cap is a number of meetings."""
        return isinstance(self.stated_caps[kind], int)

    def weight(self, kind: str, span: Interval) -> int:
        """What a new meeting counts for, in the unit of this cap."""
        return 1 if self.counts(kind) else span[1] - span[0]

    def holds(self, size: int | None) -> bool:
        return size is None or self.capacity is None or size <= self.capacity


def surroundings(window: Interval) -> Interval:
    """The window and the days that touch it, in any zone."""
    return window[0] - 2 * DAY, window[1] + 2 * DAY


class Diaries(dict[str, Diary]):
    """Everyone's busy time around a window, by name."""

    def __init__(
        self,
        people: Mapping[str, Person],
        invited: Collection[str],
        window: Interval,
        tentative: Blocks,
        declined: Blocks,
    ) -> None:
        self.people = people
        for name, person in people.items():
            self[name] = _read_diary(name, person, window, tentative, declined)
        theirs = (diary.doubts for name, diary in self.items() if name in invited)
        self.doubts = {subject: doubt for doubts in theirs for subject, doubt in doubts.items()}
        """Those of everyone who is invited. A file that two people share has its doubts once."""
        self.outdated = tuple(sorted({each for diary in self.values() for each in diary.outdated}))

    def agenda(self, name: str, reading: Reading, *, cautious: bool) -> "Agenda":
        return Agenda(name, self.people[name], self[name], reading, cautious=cautious)

    def agendas(self, reading: Reading, *, cautious: bool) -> dict[str, "Agenda"]:
        return {name: self.agenda(name, reading, cautious=cautious) for name in self}


def _read_diary(
    name: str, person: Person, window: Interval, tentative: Blocks, declined: Blocks
) -> Diary:
    """The busy time that bears on the window, from the person's calendars and `busy`."""
    padded = window[0] - person.buffer, window[1] + person.buffer
    if person.caps:
        padded = surroundings(window)
    if person.weekly_cap is not None:
        first, last = (local(each, person.zone).weekday() for each in (window[0], window[1] - 1))
        padded = (
            padded[0] - max(first - 1, 0) * DAY - HOUR,
            padded[1] + max(5 - last, 0) * DAY + HOUR,
        )
    diary = Diary(padded)
    if person.calendars:
        from reason_tree_verifiers.shared.calendars.files import add_calendars
        from reason_tree_verifiers.shared.calendars.owner import Owner

        known = person.zone, person.floating_zone, person.email, person.calendar_rules
        owner = Owner(name, *known, tentative == "busy", declined == "busy", diary.window)
        add_calendars(diary, person.calendars, owner)
    for text in person.busy:
        _add_period(diary, text, name, person)
    if person.zone is None and (person.hours or person.preferred):
        diary.doubt(*zone_doubt(name), dict.fromkeys(OFFSETS, ()), always=True)
    return diary


def _add_period(diary: Diary, text: str, name: str, person: Person) -> None:
    first, last = notation.parse_period(text)
    clock = zone(person.zone) if person.zone else UTC
    starts, ends = notation.instants(first, clock), notation.instants(last, clock, closing=True)
    spans = [(start, end) for start in starts for end in ends if start < end]
    if person.zone is None and notation.parse_time(first).tzinfo is None:
        ((start, end),) = spans
        shifted = {label: [(start - offset, end - offset)] for label, offset in OFFSETS.items()}
        diary.doubt(*zone_doubt(name), shifted)
    elif len(starts) == len(ends) == 1:
        diary.add(spans)
    else:
        choices = {span_text(*span): [span] for span in spans}
        diary.doubt(
            f"the busy time {text} of {name}",
            f"Ask {name} which time {text} means: a clock change repeats or skips it in "
            f"{person.zone}. Add the offsets.",
            choices if spans[1:] else choices | {"no time at all": []},
        )


class Agenda:
    """When one person works and is busy, under a reading that may leave some doubts open.

    With `cautious`, time that may be busy is busy, so a meeting that fits here fits under every
    reading. Without it, a meeting that does not fit here fits under none.
    """

    def __init__(
        self, name: str, person: Person, diary: Diary, reading: Reading, *, cautious: bool
    ) -> None:
        self.name, self.person, self.cautious = name, person, cautious
        self.window = surroundings(diary.window)
        self.events, self.doubts = diary.under(reading)
        offset = reading.get(zone_doubt(name)[0])
        known: list[str | int] = [person.zone] if person.zone else []
        self.clocks = known or ([OFFSETS[offset]] if offset else [*OFFSETS.values()])
        """Their zone's name, or each offset from UTC that they may be at."""
        self._room: dict[Period, int] = {}

    @cached_property
    def busy(self) -> list[list[Intervals]]:
        """Layers of busy time. Each lists its alternatives, of which one is the truth."""
        if self.cautious:
            possible = (spans for doubt in self.doubts for spans in doubt.choices.values())
            return [[Intervals(self.events.union(*possible))]]
        doubts = [[Intervals(spans) for spans in doubt.choices.values()] for doubt in self.doubts]
        return [[Intervals(self.events)], *doubts]

    @cached_property
    def hours(self) -> list[Intervals]:
        """Their working time on each of the clocks. Empty if they state no hours."""
        return self._weekly(self.person.hours)

    @cached_property
    def preferred(self) -> list[Intervals]:
        return self._weekly(self.person.preferred)

    def period(self, kind: str, instant: int) -> Period:
        day = local(instant, self.person.zone).date()
        return Period(kind, day if kind == "cap" else day - timedelta(day.weekday()))

    def usage(self, meetings: Iterable[Interval]) -> Counter[Period]:
        """What new meetings take of each cap. Each counts where it starts."""
        used = Counter[Period]()
        for span in meetings:
            for kind in self.person.caps:
                used[self.period(kind, span[0])] += self.person.weight(kind, span)
        return used

    def room(self, kind: str, first: date) -> int:
        """What busy time leaves of a cap, in its unit. It may be negative."""
        if (period := Period(kind, first)) not in self._room:
            self._room[period] = self.person.caps[kind] - self._booked_in(period)
        return self._room[period]

    def _booked_in(self, period: Period) -> int:
        daily, counted = period.kind == "cap", self.person.counts(period.kind)
        midnight = datetime.combine(period.first, time(), zone(self.person.zone or "UTC"))
        first, last = (int((midnight + timedelta(n)).timestamp()) for n in (0, 1 if daily else 7))
        events = [(a, b) for a, b in self.events if a < last and b > first]
        events = [(a, b) for a, b in events if daily or b - a < _WHOLE_DAY]

        def load(*more: Interval) -> int:
            spans = {(a, b) for a, b in (*events, *more) if a < last and b > first}
            return len(spans) if counted else Intervals(spans).overlap(first, last)

        worst = [max(load(*spans) for spans in each.choices.values()) for each in self.doubts]
        return load() + sum(each - load() for each in worst if self.cautious)

    def _weekly(self, hours: str | None) -> list[Intervals]:
        return [weekly(hours, clock, self.window) for clock in self.clocks] if hours else []
