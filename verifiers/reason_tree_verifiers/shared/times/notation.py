"""What the strict spelling of a zone, duration, time, period or weekly hours means.

It is `Europe/Berlin`; `1h30m`; ISO 8601 for a date or a time; `START/END` or a date; and
`Mon-Thu,Sat 09:00-12:00, 13:00-17:00; Fri 22:00-06:00`.
"""

import re
from collections.abc import Callable
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator, Field, PlainSerializer, PlainValidator, WithJsonSchema

from reason_tree_verifiers.shared.times import clock
from reason_tree_verifiers.shared.times.clock import DAY, WEEKDAYS, Interval
from reason_tree_verifiers.shared.times.respelling import strict_hours, strict_period, strict_time


class Duration(int):
    """Seconds that have been read from text. A bare number is refused, since it has no unit."""


def parse_duration(text: object) -> Duration:
    if isinstance(text, Duration):
        return text
    if not (match := re.fullmatch(r"(?=.)(?:(\d{1,5})h)?(?:(\d{1,5})m)?", str(text))):
        raise ValueError(f"{text!r} is not a duration such as 45m or 1h30m")
    return Duration(_seconds(*match.groups("0")))


def parse_zone(text: str) -> str:
    if clock.iana_name(text) != text:
        raise ValueError(f"{text!r} is not an IANA zone such as Europe/Berlin")
    return text


@lru_cache(maxsize=4096)
def is_date(text: str) -> bool:
    return "T" not in strict_time(text)


@lru_cache(maxsize=4096)
def parse_time(text: str, *, closing: bool = False) -> datetime:
    """With or without an offset. A date is its first moment or, if `closing`, its last."""
    return datetime.fromisoformat(strict_time(text)) + timedelta(days=closing and is_date(text))


def instants(text: str, zone: tzinfo | None, *, closing: bool = False) -> list[int]:
    """What a time may mean: two instants, where a clock change repeats or skips it."""
    time = parse_time(text, closing=closing)
    if time.tzinfo:
        return [int(time.timestamp())]
    if zone is None:
        raise ValueError(f"{text} has no offset; add one, such as Z or +01:00, or give --zone")
    folds = (0,) if is_date(text) else (0, 1)
    return sorted({int(time.replace(tzinfo=zone, fold=fold).timestamp()) for fold in folds})


def instant(text: str, zone: tzinfo | None = None, *, closing: bool = False) -> int:
    first, *others = instants(text, zone, closing=closing)
    if others:
        raise ValueError(f"a clock change repeats or skips {text} in {zone}; add its offset")
    return first


@lru_cache(maxsize=4096)
def parse_period(text: str) -> tuple[str, str]:
    """Its two ends. A lone date is both."""
    start, slash, end = strict_period(text).partition("/")
    if not slash and not is_date(start):
        raise ValueError(f"{text!r} has no end; write START/END, or a date for a whole day")
    first, last = parse_time(start), parse_time(end or start, closing=True)
    if bool(first.tzinfo) != bool(last.tzinfo):
        raise ValueError(f"in {text!r}, give an offset at both ends or at neither")
    if last <= first:
        raise ValueError(f"{text!r} must end after it starts")
    return start, end or start


@lru_cache(maxsize=1024)
def parse_hours(text: str) -> tuple[Interval, ...]:
    """Seconds from Monday 00:00. A range that ends no later than it starts runs overnight."""
    found = set()
    for group in strict_hours(text).split("; "):
        days = _days(group.split()[0] if group[0].isalpha() else "Mon-Sun")
        for digits in re.findall(r"(\d\d):(\d\d)-(\d\d):(\d\d)", group):
            start, end = _seconds(*digits[:2]), _seconds(*digits[2:])
            end += DAY * (end <= start)
            found |= {(day * DAY + start, day * DAY + end) for day in days}
    return tuple(sorted(found))


def _days(text: str) -> list[int]:
    ends = [(WEEKDAYS.index(part[:3]), WEEKDAYS.index(part[-3:])) for part in text.split(",")]
    return [(first + step) % 7 for first, last in ends for step in range((last - first) % 7 + 1)]


def _seconds(hours: str, minutes: str) -> int:
    return (int(hours) * 60 + int(minutes)) * 60


def _readable_by(parse: Callable[[str], object]) -> AfterValidator:
    def keep(text: str) -> str:
        parse(text)
        return text

    return AfterValidator(keep)


Zone = Annotated[str, _readable_by(parse_zone)]
Hours = Annotated[str, Field(max_length=2000), _readable_by(parse_hours)]
Time = Annotated[str, _readable_by(parse_time)]
BusyTime = Annotated[str, _readable_by(parse_period)]
Stamp = Annotated[
    str, Field(pattern=r"^[12]\d{3}-\d\d-\d\dT\d\d:\d\d:\d\dZ$"), _readable_by(clock.instant_of)
]
Seconds = Annotated[
    int,
    PlainValidator(parse_duration),
    PlainSerializer(clock.duration_text, return_type=str),
    WithJsonSchema({"type": "string", "examples": ["45m"]}),
]
