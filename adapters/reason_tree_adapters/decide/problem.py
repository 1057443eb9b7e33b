"""A decision: facts, options, and the dated needs and effects that code can compare."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cached_property
from typing import Annotated, Any, NamedTuple, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    TypeAdapter,
    model_validator,
)

from reason_tree.contract import Problem, Record

_Scalar = str | int | float
_DAY = r"\d{4}-?\d\d-?\d\d"
_CLOCK = r"\d\d(:?\d\d(:?\d\d([.,]\d+)?)?)?( ?(Z|[+-](0\d|1[0-4])(:?\d\d)?))?"
"""`fromisoformat` alone would take 10.30 for ten o'clock, and an end of 17:00:00 for an offset."""
_DASHED = re.compile(r"([T ])(\d\d(?::?\d\d)?) ?- ?(\d\d(?::?\d\d)?)$")


class Period(NamedTuple):
    """From `start` up to `end`. A moment has the two equal."""

    start: datetime
    end: datetime

    def overlap(self, other: "Period") -> "Period | None":
        start, end = max(self.start, other.start), min(self.end, other.end)
        within = all(start < each.end or each.start == each.end for each in (self, other))
        return Period(start, end) if start <= end and within else None

    def __str__(self) -> str:
        start, end = (_written(moment) for moment in self)
        return f"at {start}" if start == end else f"from {start} to {end}"


def _written(moment: datetime) -> str:
    return moment.isoformat(" ", "seconds" if moment.second else "minutes")


def period(text: str) -> Period:
    """An ISO 8601 interval, moment or day. A date as the end includes that day."""
    first, slash, last = (part.strip() for part in _padded(text).partition("/"))
    if not slash and _may_be_two_times(first):
        raise ValueError(
            f"{text!r} may end in a time or in a UTC offset; part START/END with a slash, or "
            "give a moment its seconds, as in 2027-02-02T09:00:00-10:00"
        )
    if re.match(r"P[^T]*[YM]", last):
        raise ValueError(f"months and years vary in length; give the date on which {text!r} ends")
    try:
        start = _moment(first)
        if last.startswith("P"):
            end = start + TypeAdapter(timedelta).validate_python(last)
        elif re.match(r"\d\d:", last) and not re.fullmatch(_DAY, first):
            end = _moment(f"{start.date()}T{last}")
            end = end.replace(tzinfo=end.tzinfo or start.tzinfo)
        else:
            last = last if slash else first
            end = _moment(last) + timedelta(days=bool(re.fullmatch(_DAY, last)))
    except (ValueError, OverflowError):
        raise ValueError(
            f"cannot read {text!r}; write START/END with the year first, such as "
            "2027-02-02T14:00/2027-02-02T17:00, or one day, such as 2027-02-02"
        ) from None
    if (start.tzinfo is None) != (end.tzinfo is None):
        raise ValueError(f"only one end of {text!r} has a UTC offset; give it to both")
    if end < start or (slash and end == start):
        raise ValueError(f"{text!r} does not end after it starts; mend one of the two")
    return Period(start, end)


def _padded(text: str) -> str:
    return re.sub(r"(?<![\d:])\d:\d\d", r"0\g<0>", text.upper())


def _may_be_two_times(text: str) -> bool:
    """ISO 8601 reads 14:00-17:00 as one moment, 17 hours behind UTC."""
    found = _DASHED.search(text)
    return bool(found and (found[1] == " " or found[3] > found[2]))


def _moment(text: str) -> datetime:
    """Stricter than `fromisoformat`, which reads a week as Monday and 2027-02-02-03 as 03:00."""
    if not re.fullmatch(rf"{_DAY}([T ]{_CLOCK})?", text):
        raise ValueError(text)
    if midnight := re.fullmatch(r"(.*[T ])24(:00(?::00)?(?:[ Z+-].*)?)", text):
        return datetime.fromisoformat(f"{midnight[1]}00{midnight[2]}") + timedelta(days=1)
    return datetime.fromisoformat(text)


def _readable(text: str) -> str:
    period(text)
    return text


def _listed(value: Any) -> Any:
    return [] if value is None else [value] if isinstance(value, _Scalar | dict) else value


def _as_record(value: Any) -> Any:
    return value if isinstance(value, dict | Record) else {"text": "" if value is None else value}


def _by_name(options: Any) -> Any:
    """Options may also be a plain list of names."""
    if not isinstance(options, list | dict):
        return options
    if isinstance(options, list) and not all(isinstance(name, _Scalar) for name in options):
        raise ValueError("write each option as `name: text`, with no dash, or list plain names")
    for name, times in Counter(str(name).strip() for name in options).items():
        if times > 1:
            raise ValueError(f"two options are called {name!r}; rename one")
    return dict.fromkeys(map(str, options)) if isinstance(options, list) else options


Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]
Condition = Annotated[Words, StringConstraints(max_length=200)]
Conditions = Annotated[tuple[Condition, ...], BeforeValidator(_listed), Field(max_length=50)]


class Dated(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    when: Annotated[str, AfterValidator(_readable)] | None = None
    """Without it, at all times."""

    @cached_property
    def period(self) -> Period | None:
        return None if self.when is None else period(self.when)


class DecisionFact(Dated):
    text: Words
    needs: Conditions = ()


class Effect(Dated):
    breaks: Annotated[Conditions, Field(min_length=1)]


class Option(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    text: str = Field(default="", max_length=10_000)
    effects: Annotated[tuple[Effect, ...], BeforeValidator(_listed), Field(max_length=50)] = ()


class Decision(Problem):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    question: Words
    facts: Annotated[
        tuple[Annotated[DecisionFact, BeforeValidator(_as_record)], ...],
        BeforeValidator(_listed),
        Field(max_length=200),
    ] = ()
    options: Annotated[
        dict[Words, Annotated[Option, BeforeValidator(_as_record)]],
        BeforeValidator(_by_name),
        Field(min_length=2, max_length=50),
    ]

    def _dated(self) -> list[Dated]:
        return [*self.facts, *(it for option in self.options.values() for it in option.effects)]

    def doubtful_times(self) -> Iterator[str]:
        """Warnings about times that are valid, and may well be meant otherwise."""
        for each in self._dated():
            if not (each.when and each.period and each.period.start == each.period.end):
                continue
            if _DASHED.search(_padded(each.when)):
                yield f"{each.when!r} is read as a moment with a UTC offset; a period is START/END."
            elif isinstance(each, Effect):
                yield f"The effect at {each.when!r} lasts no time at all; a period is START/END."

    @model_validator(mode="after")
    def _one_kind_of_time(self) -> Self:
        kinds = {it.period.start.tzinfo is None: it.when for it in self._dated() if it.period}
        if len(kinds) > 1:
            raise ValueError(
                f"{kinds[False]!r} has a UTC offset and {kinds[True]!r} has none, so they cannot "
                "be compared. Give every time an offset, or none."
            )
        return self
