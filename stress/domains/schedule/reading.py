"""The oracle's own reading of a problem. Time is counted in minutes since 1970.

It knows the spellings that `problems` writes, and calendars come from recurring-ical-events.
"""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import icalendar
import recurring_ical_events

from stress import TooHard

DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
OFFSETS = {str(timezone(timedelta(minutes=m))): m for m in range(-12 * 60, 14 * 60 + 1, 15)}

Zone = str | int
"""An IANA name, or a fixed offset."""
Reading = dict[str, str]


@cache
def clock(zone: Zone) -> tzinfo:
    if isinstance(zone, int):
        return timezone(timedelta(minutes=zone))
    names = files("tzdata").joinpath("zones").read_text("ascii").split()
    (name,) = (each for each in names if each.lower() == zone.lower())
    with files("tzdata").joinpath(f"zoneinfo/{name}").open("rb") as stream:
        return ZoneInfo.from_file(stream)


def local(minute: int, zone: Zone) -> datetime:
    return datetime.fromtimestamp(minute * 60, clock(zone))


def wall(minute: int, zone: Zone) -> int:
    """What the clock shows, in minutes since it showed 1970."""
    return minute + (zone if isinstance(zone, int) else _offset(minute // 15, zone))


@cache
def _offset(quarter: int, zone: str) -> int:
    return (local(quarter * 15, zone).utcoffset() or timedelta()) // timedelta(minutes=1)


def stamp(minute: int) -> str:
    return f"{local(minute, 0):%Y-%m-%dT%H:%M:%SZ}"


def minute_of(text: str, zone: Zone | None = None) -> int:
    if not re.fullmatch(
        r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:00)?(Z|[+-]\d\d:\d\d)?", text := text.upper()
    ):
        raise TooHard
    if text[11:16] == "24:00":  # ISO 8601's end of a day, which fromisoformat refuses.
        text = f"{datetime.fromisoformat(text[:10]) + timedelta(days=1):%Y-%m-%dT%H:%M}{text[16:]}"
    time = datetime.fromisoformat(text)
    if time.tzinfo is None:
        if zone is None:
            raise TooHard
        time = time.replace(tzinfo=clock(zone))
        if time.utcoffset() != time.replace(fold=1).utcoffset():
            raise TooHard
    return int(time.timestamp()) // 60


def minutes(text: Any) -> int:
    if not (match := re.fullmatch(r"(?:(\d+)h)?(?:(\d+)m)?|0", str(text or 0).lower())):
        raise TooHard
    return int(match[1] or 0) * 60 + int(match[2] or 0)


def many(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


@lru_cache(maxsize=1000)
def _week(hours: str) -> bytes:
    """A 1 for each minute in these hours, from a Thursday's start, as 1970's was."""
    found: set[int] = set()
    for part in hours.split("; "):
        match = re.fullmatch(r"((?:\w{3},)*\w{3}) (\d\d):(\d\d)-(\d\d?):(\d\d)", part)
        if not match:
            raise TooHard
        opens, closes = int(match[2]) * 60 + int(match[3]), int(match[4]) * 60 + int(match[5])
        for day in match[1].title().split(","):
            midnight = (DAYS.index(day) - 3) * 1440
            length = (closes - opens) % 1440 or 1440
            found.update((midnight + opens + each) % 10_080 for each in range(length))
    return bytes(minute in found for minute in range(10_080))


@lru_cache(maxsize=1000)
def marks(hours: str, zone: Zone, span: range) -> bytes:
    """A 1 for each minute of a span at which the clock shows these hours."""
    week, first = _week(hours) * 2, span.start // 15 * 15
    stride = 10_080 if isinstance(zone, int) else 15  # Clocks change on the quarter hour.
    places = (wall(minute, zone) % 10_080 for minute in range(first, span.stop, stride))
    return b"".join(week[place : place + stride] for place in places)[span.start - first :]


@dataclass
class Person:
    zone: Zone
    hours: str
    preferred: str
    events: set[range]
    buffer: int
    caps: dict[str, int | str | None]
    rest: int
    capacity: int | None


def doubts(problem: Any, root: Path) -> dict[str, list[str]]:
    """Each fact that is missing, and what it may be."""
    found = {}
    for name, person in everyone(problem).items():
        floating = any(each[-1] not in "Zz" for each in many(person.get("busy")))
        if not person.get("zone") and (floating or person.get("hours") or person.get("preferred")):
            found[f"the zone of {name}"] = list(OFFSETS)
        for file in many(person.get("calendars")):
            if _calendar((root / file["path"]).read_bytes())[1]:
                found[f"the time that {file['path']} does not cover"] = ["free", "busy"]
    return found


def everyone(problem: Any) -> dict[str, Any]:
    listed = problem["people"] | problem.get("rooms", {})
    return {name: person or {} for name, person in listed.items()}


def read_person(name: str, given: Any, root: Path, reading: Reading, last: int) -> Person:
    """`last` is the window's end. A doubt that the reading leaves open is taken not to matter."""
    zone = given.get("zone") or OFFSETS[reading.get(f"the zone of {name}", "UTC")]
    events = set()
    for period in many(given.get("busy")):
        start, _, end = period.partition("/")
        events.add(range(minute_of(start, zone), minute_of(end, zone)))
    for file in many(given.get("calendars")):
        listed, clipped = _calendar((root / file["path"]).read_bytes())
        events |= listed
        if clipped and reading.get(f"the time that {file['path']} does not cover") == "busy":
            events.add(range(clipped, last + 2 * 1440))
    hours, preferred = ("; ".join(many(given.get(key))) for key in ("hours", "preferred"))
    caps = {"cap": given.get("daily_cap"), "weekly_cap": given.get("weekly_cap")}
    buffer, rest = (minutes(given.get(key)) for key in ("buffer", "rest"))
    return Person(zone, hours, preferred, events, buffer, caps, rest, given.get("capacity"))


@lru_cache(maxsize=1000)
def _calendar(data: bytes) -> tuple[frozenset[range], int | None]:
    """The busy times in 2027, and where the export says that it ends."""
    try:
        calendar: Any = icalendar.Calendar.from_ical(data)
        ends = [
            (event.start, event.end)
            for event in recurring_ical_events.of(calendar).between(2027, 2028)
            if event.get("TRANSP") != "TRANSPARENT"
        ]
        clip = calendar.get("X-CLIPEND")
        clipped = clip and datetime.strptime(clip, "%Y%m%dT%H%M%SZ").replace(tzinfo=UTC)
        times = [time for pair in ends for time in pair] + [clipped] * bool(clip)
        if any(time.second or not time.tzinfo for time in times):
            raise TooHard
    except (ValueError, TypeError, KeyError, AttributeError):
        raise TooHard from None
    spans = (range(int(a.timestamp()) // 60, int(b.timestamp()) // 60) for a, b in ends)
    return frozenset(filter(None, spans)), int(clipped.timestamp()) // 60 if clip else None
