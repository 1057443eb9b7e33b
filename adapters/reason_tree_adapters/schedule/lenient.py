"""The problem as people write it. Each field is put in the verifier's spelling on the way in."""

import re
from collections.abc import Callable
from contextlib import suppress
from math import gcd
from pathlib import Path
from typing import Any, Self, get_args

from pydantic import (
    Field,
    ModelWrapValidatorHandler,
    PrivateAttr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from reason_tree.contract import Record, validate
from reason_tree_adapters.inputs import times
from reason_tree_adapters.schedule import addresses, shorthand
from reason_tree_verifiers.schedule.problem import MAX_MEETINGS, MAX_PEOPLE, Aim, Schedule, Window
from reason_tree_verifiers.shared.calendars.diary import CALENDAR_RULES
from reason_tree_verifiers.shared.calendars.meetings import After, Meeting, Name
from reason_tree_verifiers.shared.calendars.people import Person
from reason_tree_verifiers.shared.refusals import refuse_past, refuse_repeats, refuse_unknown
from reason_tree_verifiers.shared.times.clock import MINUTE, time_of_day
from reason_tree_verifiers.shared.times.notation import Duration
from reason_tree_verifiers.shared.times.series import Repeat

_Reader = Callable[[Any], Any]
_EVERY = {"daily": "day", "weekly": "week", "fortnight": "2 weeks", "monthly": "month"}


def _list(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list | tuple) else [value]


def _each(read: _Reader) -> _Reader:
    return lambda value: [read(each) for each in _list(value)]


def _text(read: _Reader) -> _Reader:
    """YAML makes a number of 101 or 20270308. Any other type is left for the model to refuse."""
    kinds = str | int | float
    return lambda v: read(str(v)) if isinstance(v, kinds) and not isinstance(v, bool) else v


def _groups(value: Any) -> Any:
    """A pool is a list of names, or `{count: 2, from: [...]}`, which is that list twice."""
    entries = _list(value)
    several = all(isinstance(group, list | dict) for group in entries)
    return [pool for entry in (entries if several else [entries]) for pool in _pools(entry)]


def _pools(entry: Any) -> list[Any]:
    if not isinstance(entry, dict):
        return [_each(_name)(entry)]
    pool, count = _each(_name)(entry.get("from")), _number(entry.get("count", 1))
    if entry.keys() - {"count", "from"} or type(count) is not int or count < 1 or not pool:
        raise ValueError("write so many from a pool as {count: 2, from: [ann, bob, cy]}")
    if count > len(pool):
        raise ValueError(f"it asks for {count} from a pool of {len(pool)}")
    refuse_past(100_000, count * len(pool), "places times candidates")
    return [pool] * count


def _number(value: Any) -> Any:
    """A spreadsheet's cell, or a number with its noun: `120 seats`, `5 shifts`."""
    nouns = "seats?|people|persons?|shifts?|meetings?|duties|duty|lessons?"
    match = isinstance(value, str) and re.fullmatch(rf"(\d{{1,9}}) ?({nouns})?", value.strip())
    return int(match[1]) if match else value


def _cap(value: Any) -> Any:
    """`"40"` in quotes could be hours or meetings, so it is refused as a duration with no unit."""
    if isinstance(value, str) and not value.strip().isdecimal():
        value = _number(value)
    return times.read_duration(value) if isinstance(value, str) else value


def _aims(value: Any) -> Any:
    words = re.split(r"\s*(?:,\s*then\b|,|\bthen\b)\s*", value) if isinstance(value, str) else value
    aims = [str(word).strip().lower() for word in _list(words)]
    refuse_unknown(aims, get_args(Aim), "cannot minimize")
    return aims


def _people(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    refuse_repeats([str(name).strip() for name in value], "is listed twice")
    return {_name(name): {} if each is None else each for name, each in value.items()}


def _hours(value: Any) -> str:
    text = "; ".join(map(str, _list(value)))
    refuse_past(2000, len(text), "characters")
    return times.read_hours(text)


_name = _text(str.strip)
_READERS: dict[tuple[str, ...], _Reader] = {
    ("name", "meeting"): _name,
    ("attendees", "optional", "room"): _each(_name),
    ("one_of",): _groups,
    ("people", "rooms"): _people,
    ("calendars", "meetings", "alternatives"): _list,
    ("after",): _each(_text(lambda name: {"meeting": name})),
    ("every",): _text(lambda text: _EVERY.get(text.strip().lower(), text.strip().lower())),
    ("zone", "floating_zone"): _text(times.read_zone),
    ("start", "end", "currently"): _text(times.read_time),
    ("busy",): _each(_text(times.read_period)),
    ("hours", "preferred"): _hours,
    ("duration", "buffer", "step", "min_gap", "max_gap", "rest"): times.read_duration,
    ("daily_cap", "weekly_cap"): _cap,
    ("size", "capacity"): _number,
    ("minimize",): _aims,
    ("rotate",): lambda rotate: rotate or None,
}
_READER_OF = {field: read for fields, read in _READERS.items() for field in fields}


def _is_saved(info: ValidationInfo) -> bool:
    return bool(info.context and info.context.get("saved"))


class LenientRecord(Record, from_attributes=True):
    """Reads each field by its name. A saved problem, such as a holdout's, stays as it is."""

    @field_validator("*", mode="before")
    @classmethod
    def _read(cls, value: Any, info: ValidationInfo) -> Any:
        field = info.field_name or ""
        unset = value is None and cls.model_fields[field].default is None
        read = None if unset or _is_saved(info) else _READER_OF.get(field)
        try:
            return read(value) if read else value
        except ValueError:
            if addresses.has_address(str(value)) and field not in ("people", "rooms"):
                raise ValueError("an address belongs under `calendars`") from None
            raise


class _Person(LenientRecord, Person):
    @model_validator(mode="before")
    @classmethod
    def _record_the_rules(cls, data: Any, info: ValidationInfo) -> Any:
        """So that a later reader of calendars cannot change what this result means."""
        new = isinstance(data, dict) and data.get("calendars") and not _is_saved(info)
        return {"calendar_rules": CALENDAR_RULES} | data if new else data


class _Repeat(LenientRecord, Repeat):
    rotate: bool | None = Field(default=None, exclude=True)
    """Each occurrence becomes a meeting of its own, which others may staff."""


class _After(LenientRecord, After): ...


class _Window(LenientRecord, Window): ...


class _Meeting(LenientRecord, Meeting):
    repeat: _Repeat | None = None
    after: list[_After] = []  # type: ignore[assignment]
    end: str | None = Field(default=None, exclude=True)
    """In place of a duration: the time of day at which it ends, whatever the clocks do."""

    @model_validator(mode="before")
    @classmethod
    def _measure(cls, data: Any) -> Any:
        has_end = isinstance(data, dict) and data.get("end") is not None
        return shorthand.with_duration(data) if has_end else data


class LenientSchedule(LenientRecord, Schedule):
    window: _Window
    people: dict[Name, _Person] = Field(max_length=MAX_PEOPLE)  # type: ignore[assignment]
    rooms: dict[Name, _Person] = Field(default={}, max_length=MAX_PEOPLE)  # type: ignore[assignment]
    meetings: list[_Meeting] = Field(min_length=1, max_length=MAX_MEETINGS)  # type: ignore[assignment]
    _read_from: list[str] = PrivateAttr(default=[])

    @property
    def read_from(self) -> list[str]:
        """The spreadsheets or calendars whose rows it holds, as they were given."""
        return self._read_from

    @model_validator(mode="wrap")
    @classmethod
    def _gather(
        cls, data: Any, handler: ModelWrapValidatorHandler[Self], info: ValidationInfo
    ) -> Self:
        """Bring in what the problem names, so that it is whole before anything judges it."""
        if not isinstance(data, dict) or _is_saved(info):
            return handler(data)
        root = Path((info.context or {}).get("root", "."))
        files = [str(each["file"]) for each in shorthand.meeting_files(data) if each]
        if any(map(addresses.is_address, files)):
            raise ValueError(
                "meetings: only a calendar is fetched; download this, and name the file"
            )
        if files:
            check = lambda keys, where: validate(_Meeting, keys, where=where)  # noqa: E731
            data = shorthand.with_listed_meetings(data, root, check)
        problem = handler(addresses.with_calendars_kept(data, root))
        problem.read_from.extend(str(root / Path(file).expanduser()) for file in files)
        return problem

    @field_validator("meetings")
    @classmethod
    def _rotate(cls, meetings: list[_Meeting], info: ValidationInfo) -> list[Meeting]:
        rotating = [bool(each.repeat and each.repeat.rotate) for each in meetings]
        total = sum(m.times if turns else 1 for m, turns in zip(meetings, rotating, strict=True))
        refuse_past(MAX_MEETINGS, total, "meetings, counting each that rotates")
        zones = {person.zone for person in info.data.get("people", {}).values()}
        clock = info.data.get("zone") or (zones.pop() if len(zones) == 1 else None)
        return [
            shorthand.by_the_clock(each, meeting, clock) if meeting.end else each
            for meeting, turns in zip(meetings, rotating, strict=True)
            for each in (shorthand.rotated(meeting, clock) if turns else [meeting])
        ]

    def model_post_init(self, context: Any) -> None:
        """Unless a step is given, it is one on which every stated start lies."""
        stated = {time for each in self.meetings for time in (each.start, each.currently) if time}
        if stated and "step" not in self.model_fields_set:
            with suppress(ValueError):  # The model's own checks say what is wrong with a time.
                instants = [
                    t for t in map(self.instant, stated) if self.span[0] <= t < self.span[1]
                ]
                step = gcd(self.step, *(time_of_day(each, self.zone) for each in instants))
                vars(self)["step"] = Duration(max(step, MINUTE))
