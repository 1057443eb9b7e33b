"""A person or room as a problem states them, and their time as intervals."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from typing import Literal, Self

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
from reason_tree_verifiers.shared.times.clock import DAY, Interval, local, span_text, zone
from reason_tree_verifiers.shared.times.intervals import Intervals, weekly
from reason_tree_verifiers.shared.times.notation import BusyTime, Hours, Seconds, Zone
from reason_tree_verifiers.shared.times.respelling import strict_duration

Blocks = Literal["busy", "free"]
_ADDRESS = re.compile(r"[^@\s:<>,;]+@[^@\s:<>,;]+")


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
    floating_zone: Zone | None = Field(default=None, exclude_if=lambda zone: zone is None)
    """The zone of their calendars' times that name none."""
    calendar_rules: StrictInt = Field(
        default=1, ge=1, le=CALENDAR_RULES, exclude_if=lambda n: n == 1
    )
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
        if self.daily_cap is not None and self.zone is None:
            raise ValueError("a daily_cap needs a zone, to say when the day begins")
        if self.cap < 0:
            raise ValueError("daily_cap is a number of meetings, such as 3, or a time, such as 4h")
        return self

    @property
    def limits(self) -> list[str]:
        """The kinds of constraint that they state."""
        busy, capped = self.busy or self.calendars, self.daily_cap is not None
        stated = {"hours": self.hours, "busy": busy, "buffer": self.buffer, "cap": capped}
        return [kind for kind in stated if stated[kind]]

    @property
    def counts_meetings(self) -> bool:
        return isinstance(self.daily_cap, int)

    @cached_property
    def cap(self) -> int:
        """The daily cap, in meetings or in seconds."""
        cap = self.daily_cap or 0
        return cap if isinstance(cap, int) else notation.parse_duration(strict_duration(cap))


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
    diary = Diary(padded if person.daily_cap is None else surroundings(window))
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
        self._booked: dict[date, int] = {}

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

    def day(self, instant: int) -> date:
        return local(instant, self.person.zone).date()

    def weight(self, span: Interval) -> int:
        """What a new meeting counts for, in the unit of their daily cap."""
        return 1 if self.person.counts_meetings else span[1] - span[0]

    def added(self, meetings: Iterable[Interval]) -> Counter[date]:
        """What new meetings add to each local day. Each counts on the day that it starts."""
        days = Counter[date]()
        for span in meetings:
            days[self.day(span[0])] += self.weight(span)
        return days

    def booked(self, day: date) -> int:
        """What that local day holds already, in the unit of their daily cap."""
        if day not in self._booked:
            midnight = datetime.combine(day, time(), zone(self.person.zone or "UTC"))
            first, last = int(midnight.timestamp()), int((midnight + timedelta(1)).timestamp())

            def load(*more: Interval) -> int:
                spans = {(a, b) for a, b in (*events, *more) if a < last and b > first}
                counted = self.person.counts_meetings
                return len(spans) if counted else Intervals(spans).overlap(first, last)

            events = [(start, end) for start, end in self.events if start < last and end > first]
            worst = [max(load(*spans) for spans in each.choices.values()) for each in self.doubts]
            self._booked[day] = load() + sum(each - load() for each in worst if self.cautious)
        return self._booked[day]

    def _weekly(self, hours: str | None) -> list[Intervals]:
        return [weekly(hours, clock, self.window) for clock in self.clocks] if hours else []
