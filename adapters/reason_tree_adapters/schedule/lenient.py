"""The problem as people write it. Each field is put in the verifier's spelling on the way in."""

from collections.abc import Callable
from typing import Any

from pydantic import Field, ValidationInfo, field_validator, model_validator

from reason_tree.contract import Record
from reason_tree_adapters.inputs import times
from reason_tree_verifiers.schedule.problem import (
    MAX_MEETINGS,
    MAX_PEOPLE,
    After,
    Meeting,
    Name,
    Schedule,
    Window,
)
from reason_tree_verifiers.shared.calendars.diary import CALENDAR_RULES
from reason_tree_verifiers.shared.calendars.people import Person
from reason_tree_verifiers.shared.refusals import refuse_past, refuse_repeats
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
    several = all(isinstance(group, list) for group in _list(value))
    return _each(_each(_name))(value if several else [value])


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
    ("start", "end"): _text(times.read_time),
    ("busy",): _each(_text(times.read_period)),
    ("hours", "preferred"): _hours,
    ("duration", "buffer", "step", "min_gap", "max_gap"): times.read_duration,
    ("daily_cap",): lambda cap: times.read_duration(cap) if isinstance(cap, str) else cap,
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
        return read(value) if read else value


class _Person(LenientRecord, Person):
    @model_validator(mode="before")
    @classmethod
    def _record_the_rules(cls, data: Any, info: ValidationInfo) -> Any:
        """So that a later reader of calendars cannot change what this result means."""
        new = isinstance(data, dict) and data.get("calendars") and not _is_saved(info)
        return {"calendar_rules": CALENDAR_RULES} | data if new else data


class _Repeat(LenientRecord, Repeat): ...


class _After(LenientRecord, After): ...


class _Window(LenientRecord, Window): ...


class _Meeting(LenientRecord, Meeting):
    repeat: _Repeat | None = None
    after: list[_After] = []  # type: ignore[assignment]


class LenientSchedule(LenientRecord, Schedule):
    window: _Window
    people: dict[Name, _Person] = Field(max_length=MAX_PEOPLE)  # type: ignore[assignment]
    rooms: dict[Name, _Person] = Field(default={}, max_length=MAX_PEOPLE)  # type: ignore[assignment]
    meetings: list[_Meeting] = Field(min_length=1, max_length=MAX_MEETINGS)  # type: ignore[assignment]
