"""The problem as people write it. Each field is put in the verifier's spelling on the way in."""

from collections.abc import Callable
from typing import Any

from pydantic import Field, ValidationInfo, field_validator

from reason_tree.contract import Record
from reason_tree_adapters.inputs.times import read_duration, read_zone
from reason_tree_verifiers.schedule.problem import After, Meeting, Name, Schedule, Window
from reason_tree_verifiers.shared.calendars.people import Person
from reason_tree_verifiers.shared.refusals import refuse_repeats
from reason_tree_verifiers.shared.times.respelling import strict_hours, strict_period, strict_time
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


_name = _text(str.strip)
_READERS: dict[tuple[str, ...], _Reader] = {
    ("name", "meeting"): _name,
    ("attendees", "optional", "room"): _each(_name),
    ("one_of",): _groups,
    ("people", "rooms"): _people,
    ("calendars", "meetings", "alternatives"): _list,
    ("after",): _each(_text(lambda name: {"meeting": name})),
    ("every",): _text(lambda text: _EVERY.get(text.strip().lower(), text.strip().lower())),
    ("zone",): _text(read_zone),
    ("start", "end"): _text(strict_time),
    ("busy",): _each(_text(strict_period)),
    ("hours", "preferred"): lambda hours: strict_hours("; ".join(map(str, _list(hours)))),
    ("duration", "buffer", "step", "min_gap", "max_gap"): read_duration,
    ("daily_cap",): lambda cap: read_duration(cap) if isinstance(cap, str) else cap,
}
_READER_OF = {field: read for fields, read in _READERS.items() for field in fields}


class LenientRecord(Record, from_attributes=True):
    """Reads each field by its name. A saved problem, such as a holdout's, stays as it is."""

    @field_validator("*", mode="before")
    @classmethod
    def _read(cls, value: Any, info: ValidationInfo) -> Any:
        field, saved = info.field_name or "", (info.context or {}).get("saved")
        unset = value is None and cls.model_fields[field].default is None
        return value if unset or saved or field not in _READER_OF else _READER_OF[field](value)


class _Person(LenientRecord, Person): ...


class _Repeat(LenientRecord, Repeat): ...


class _After(LenientRecord, After): ...


class _Window(LenientRecord, Window): ...


class _Meeting(LenientRecord, Meeting):
    repeat: _Repeat | None = None
    after: list[_After] = []  # type: ignore[assignment]


class LenientSchedule(LenientRecord, Schedule):
    window: _Window
    people: dict[Name, _Person] = Field(max_length=500)  # type: ignore[assignment]
    rooms: dict[Name, _Person] = Field(default={}, max_length=500)  # type: ignore[assignment]
    meetings: list[_Meeting] = Field(min_length=1, max_length=200)  # type: ignore[assignment]
