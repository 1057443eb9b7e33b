"""Zones, durations, times and weekly hours, as people type and read them.

An instant is a whole number of seconds since 1970 in UTC. A wall time is a naive `datetime`.
"""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache, lru_cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from reason_tree.contract import did_you_mean

MINUTE, HOUR, DAY, WEEK = 60, 3600, 86_400, 604_800
EPOCH = datetime(1970, 1, 1)
A_MONDAY = 4 * DAY
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

Span = tuple[int, int]
"""From the first instant up to, but not including, the second."""

_ABBREVIATION = re.compile(r"(?!gmt)[a-z]{1,3}t|msk", re.IGNORECASE)
_DURATION = re.compile(
    r"(?!p\d+m)(?:pt?)?(?:(\d+) ?d(?:ays?)?[t ]?)?(?:(\d+(?:\.\d+)?) ?h(?:ours?|rs?)? ?)?"
    r"(?:(\d+) ?(?:m|mins?|minutes?))?"
)
"""P1M is a month, in ISO 8601."""
_TIME = re.compile(
    r"(?P<date>\d{4}-\d\d-\d\d|\d{8})(?:[T ](?P<hour>\d\d?)(?P<rest>(?::?\d\d){0,2})(?:\.0+)?"
    r" ?(?P<offset>Z|[-+]\d\d(?::?[0-5]\d)?)?)?"
)
"""Narrower than `fromisoformat`, to which 2027-W10 is one day, and 2027-03-08+01:00 is 1 am."""
_CLOCK = r"(\d{1,2})(?:[:.](\d\d))? ?(am|pm)?"
_RANGE = re.compile(rf"{_CLOCK}-{_CLOCK}")
_DAY_GROUPS = {"daily": "mon-sun", "weekdays": "mon-fri", "weekends": "sat-sun"}


@cache
def _zone_names() -> dict[str, str]:
    names = files("tzdata").joinpath("zones").read_text("ascii").split()
    return {name.casefold(): name for name in names if name != "Factory"}


@cache
def zone(name: str) -> ZoneInfo:
    """From the tzdata package, not the system, so that a result does not depend on the machine."""
    with files("tzdata").joinpath(f"zoneinfo/{name}").open("rb") as stream:
        return ZoneInfo.from_file(stream, key=name)


def iana_name(text: str) -> str | None:
    """The proper spelling of a zone's name. An abbreviation is none, though IANA lists a few."""
    return None if _ABBREVIATION.fullmatch(text) else _zone_names().get(text.casefold())


def parse_zone(text: str) -> str:
    text = text.strip().replace(" ", "_")
    if name := iana_name(text):
        return name
    if _ABBREVIATION.fullmatch(text):
        raise ValueError(
            f"{text!r} is ambiguous: places with different clocks share such abbreviations. "
            "Name a city's zone, such as America/Chicago or Asia/Shanghai."
        )
    # No hint names Etc/GMT+1, which is an hour behind UTC.
    names = [name for name in _zone_names().values() if iana_name(name) and "GMT" not in name]
    cities = [name for name in names if name.casefold().endswith("/" + text.casefold())]
    hint = f" Did you mean {cities[0]!r}?" if cities else did_you_mean(text, names)
    raise ValueError(f"unknown zone {text!r}.{hint or ' Use an IANA name, such as Europe/Berlin.'}")


def parse_duration(text: object) -> int:
    match = _DURATION.fullmatch(" ".join(str(text).lower().split()))
    if str(text) == "0":
        return 0
    if not match or not any(match.groups()) or len(match[0]) > 30:
        raise ValueError(f"cannot read {text!r} as a duration; give a unit, as in 45m or 1h30m")
    days, hours, minutes = (float(part or 0) for part in match.groups())
    seconds = round(days * DAY + hours * HOUR + minutes * MINUTE)
    if seconds % MINUTE or seconds > 1000 * DAY:
        raise ValueError(f"{text} must be a whole number of minutes, and at most 1000 days")
    return seconds


def duration_text(seconds: int) -> str:
    hours, minutes = divmod(-(-seconds // MINUTE), 60)
    return (f"{hours}h" if hours else "") + (f"{minutes}m" if minutes or not hours else "")


def parse_time(text: str, *, closing: bool = False) -> datetime:
    """An ISO time, with or without an offset. A date is its first moment, or its last."""
    match = _TIME.fullmatch(" ".join(text.upper().split()).replace("UTC", "Z"))
    try:
        if not match:
            raise ValueError
        date, hour, rest, offset = match.groups("")
        midnight = hour == "24" and not rest.strip(":0")
        time = datetime.fromisoformat(f"{date}T{'' if midnight else hour:0>2}{rest}{offset}")
    except ValueError:
        raise ValueError(
            f"cannot read {text!r} as a time; write it as 2027-03-08T14:00, or 2027-03-08T14:00Z"
        ) from None
    if not 1971 <= time.year <= 2399:
        raise ValueError(f"{text} must be in the years 1971 to 2399")
    # Few places are over eight hours behind UTC, and many meetings end after 08:00.
    like_a_range = re.fullmatch(r":\d\d-\d\d:\d\d", rest + offset)
    if like_a_range and offset[1:] > max(f"{time:%H:%M}", "08:00"):
        raise ValueError(
            f"{text} looks like a range; give the start alone, or START/END for a busy time. "
            f"If {offset} is an offset, write the seconds before it"
        )
    return time + timedelta(days=midnight or (closing and not hour))


def is_date(text: str) -> bool:
    match = _TIME.fullmatch(text.strip())
    return bool(match and not match["hour"])


def instants(text: str, clock: tzinfo | None, *, closing: bool = False) -> list[int]:
    """What a typed time may mean: two instants, where a clock change repeats or skips it."""
    time = parse_time(text, closing=closing)
    if time.tzinfo:
        return [int(time.timestamp())]
    if clock is None:
        raise ValueError(f"{text} has no offset; add one, such as Z or +01:00, or give --zone")
    folds = (0,) if is_date(text) else (0, 1)
    return sorted({int(time.replace(tzinfo=clock, fold=fold).timestamp()) for fold in folds})


def instant(text: str, clock: tzinfo | None = None, *, closing: bool = False) -> int:
    first, *others = instants(text, clock, closing=closing)
    if others:
        raise ValueError(f"a clock change repeats or skips {text} in {clock}; add its offset")
    return first


def parse_period(text: str) -> tuple[str, str]:
    """The two ends of `START/END`, `START/17:00` or a lone date."""
    start, slash, end = (part.strip() for part in text.partition("/"))
    first = parse_time(start)
    if not slash and not is_date(text):
        raise ValueError(f"{text!r} has no end; write START/END, or a date for a whole day")
    if re.match(r"\d\d?:\d\d", end):
        offset = "" if re.search(r"[-+zZ]", end) else f"{first:%z}"
        end = f"{first.date()}T{end}{offset}"
    end = end if slash else start
    last = parse_time(end, closing=True)
    if bool(first.tzinfo) != bool(last.tzinfo):
        raise ValueError(f"in {text!r}, give an offset at both ends or at neither")
    if last <= first:
        raise ValueError(f"{text!r} must end after it starts")
    return start, end


@lru_cache(maxsize=1024)
def parse_hours(text: str) -> tuple[Span, ...]:
    """Seconds from Monday 00:00. A range that ends no later than it starts runs overnight."""
    plain = re.sub(r" ?(?:[-–—]|\bto\b) ?", "-", " ".join(text.lower().split()))
    ranges: list[Span] = []
    days, position = list(range(7)), 0
    unclear = None
    try:
        for match in _RANGE.finditer(plain):
            days = _days(plain[position : match.start()]) or days
            start, end = _clock(*match.groups()[:3]), _clock(*match.groups()[3:])
            if start == DAY:
                raise ValueError
            if _may_mean_pm(match, start, end):
                unclear = match[0].strip()
            end += DAY * (end <= start)
            ranges += [(day * DAY + start, day * DAY + end) for day in days]
            position = match.end()
        if not ranges or plain[position:].strip(" ,;"):
            raise ValueError
    except ValueError:
        raise ValueError(
            f"cannot read the hours {text!r}; write them as "
            "'Mon-Thu 09:00-12:00, 13:00-17:00; Fri 09:00-13:00'"
        ) from None
    if unclear:
        raise ValueError(
            f"the hours {unclear} may mean the day or the night; use the 24-hour clock with two "
            "digits, as in 09:00-17:00, or put am or pm at both ends"
        )
    return tuple(sorted(set(ranges)))


def _may_mean_pm(match: re.Match[str], start: int, end: int) -> bool:
    """Whether a range reads better on the 12-hour clock, with a `pm` that was left out."""
    first, _, first_half, last, last_minutes, last_half = match.groups("")
    if last_half:  # 1-5pm
        return not first_half and first[0] != "0" and start + 12 * HOUR < end
    if first_half:  # 1pm-5
        return last[0] != "0" and end <= start and end < 13 * HOUR
    if start < end:  # 1:00-5:00
        return len(first) == 1 and HOUR <= start < 6 * HOUR and end < 13 * HOUR
    loosely = len(first) == 1 or not last_minutes or (len(last) == 1 and start - end <= 6 * HOUR)
    return loosely and end >= HOUR and start < 13 * HOUR  # 9:00-5:00


def _days(text: str) -> list[int]:
    days: list[int] = []
    for word in re.findall(r"[^ ,;:]+", text):
        first, dash, last = _DAY_GROUPS.get(word, word).partition("-")
        start, end = _weekday(first), _weekday(last if dash else first)
        days += [(start + step) % 7 for step in range((end - start) % 7 + 1)]
    return days


def _weekday(word: str) -> int:
    (day,) = (index for index, name in enumerate(WEEKDAYS) if name.startswith(word))
    return day


def _clock(hour: str, minute: str | None, half: str | None) -> int:
    hours, minutes = int(hour), int(minute or 0)
    if minutes > 59 or hours * 60 + minutes > 24 * 60 or (half and not 1 <= hours <= 12):
        raise ValueError
    return (hours % 12 + 12 * (half == "pm") if half else hours) * HOUR + minutes * MINUTE


def stamp(time: int) -> str:
    """As results hold it."""
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%SZ}"


def spoken(time: int, zone_name: str | None = None) -> str:
    """Such as `Wed 2027-03-10 15:15`, in UTC by default."""
    local = datetime.fromtimestamp(time, zone(zone_name or "UTC"))
    seconds = f":{local.second:02}" if local.second else ""
    return f"{WEEKDAYS[local.weekday()][:3].title()} {local:%Y-%m-%d %H:%M}{seconds}"


def span_text(start: int, end: int, zone_name: str | None = None) -> str:
    first, last = spoken(start, zone_name), spoken(end, zone_name)
    day = len("Wed 2027-03-10 ")
    tail = f"-{last[day:]}" if first[:day] == last[:day] else f" to {last}"
    return f"{first}{tail} {zone_name or 'UTC'}"
