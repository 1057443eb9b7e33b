"""Wall times and recurrence rules. dateutil expands a rule; this module limits the work."""

import re
from collections.abc import Callable, Collection, Iterator
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from dateutil.rrule import rrulestr

from reason_tree_verifiers.shared.calendars.lines import ContentLine, UnreadableEntry
from reason_tree_verifiers.shared.times.clock import DAY, EPOCH, HOUR, MINUTE, WEEK, WEEKDAYS

MAX_PER_RULE = 200_000
MAX_PER_FILE = 2_000_000
"""Counts each occurrence when its rule lists it, and again when it is placed in a zone."""

_DATE_FILTERS = {"BYMONTHDAY": 31, "BYYEARDAY": 366, "BYWEEKNO": 53, "BYSETPOS": 366, "BYMONTH": 12}
"""With the highest value of each. Past it dateutil finds nothing, and does not complain."""
_DAY_FILTERS = {"BYDAY", "BYMONTHDAY", "BYYEARDAY"}
_TIME_FILTERS = ("BYHOUR", "BYMINUTE", "BYSECOND")
_PARTS = {*_DATE_FILTERS, *_TIME_FILTERS, "FREQ", "INTERVAL", "COUNT", "UNTIL", "WKST", "BYDAY"}
_PERIODS = {"SECONDLY": 1, "MINUTELY": MINUTE, "HOURLY": HOUR, "DAILY": DAY, "WEEKLY": WEEK}
_TIME = re.compile(r"(\d{8})(T\d{6})?(Z?)")
_NEVER = datetime(9000, 1, 1)
_SECOND = timedelta(seconds=1)

Clock = Callable[[datetime], int]
"""From a wall time to an instant."""


class TooManyOccurrences(Exception):
    """A rule has more occurrences than any real calendar's."""


class WallTime(NamedTuple):
    wall: datetime
    zone: str | None
    """A TZID, `UTC`, or nothing for a floating time or a date."""
    is_date: bool


def utc(wall: datetime) -> int:
    return (wall - EPOCH) // _SECOND


def read_time(line: ContentLine, text: str | None = None) -> WallTime:
    """The line's value, or one of its values."""
    match = _TIME.fullmatch((line.value if text is None else text).strip().upper())
    try:
        wall = datetime.fromisoformat(match[0].removesuffix("Z") if match else "")
    except ValueError:
        raise UnreadableEntry(f"its {line.name} is not a date or a time") from None
    assert match
    # The last days of the year 9999 stand for "never", and leave no room for arithmetic.
    wall = min(wall, _NEVER)
    if not match[2]:
        return WallTime(wall, None, True)
    tzid = "UTC" if match[3] else line.parameters.get("TZID")
    return WallTime(wall, ",".join(tzid) if isinstance(tzid, list) else tzid, False)


class RuleTimes(NamedTuple):
    walls: list[datetime]
    until: WallTime | None
    """Not applied exactly yet, since that takes a zone."""
    disputed: Collection[datetime] = ()
    """Those of the walls that only some programs count as occurrences."""


class Expander:
    """Lists the wall times of one file's rules, within the limits."""

    def __init__(self, edition: int) -> None:
        self.edition, self.left = edition, MAX_PER_FILE

    def spend(self, work: int) -> None:
        self.left -= work
        if self.left < 0:
            raise TooManyOccurrences

    def expand(self, line: ContentLine, start: WallTime, earliest: int, latest: int) -> RuleTimes:
        """The rule's times between two bounds."""
        try:
            parts = _parts(line, start)
            until = read_time(line, parts.pop("UNTIL")) if "UNTIL" in parts else None
            count = int(parts.pop("COUNT", 0))
            first = EPOCH + max(earliest, utc(start.wall)) * _SECOND
            last = EPOCH + min(latest, utc(until.wall if until else _NEVER) + 2 * DAY) * _SECOND
            if last < first:
                return RuleTimes([], until)
            if self.edition > 1 and "BYWEEKNO" in parts and not parts.keys() & _DAY_FILTERS:
                # RFC 5545 takes the weekday from DTSTART. dateutil would list the whole week.
                parts["BYDAY"] = WEEKDAYS[start.wall.weekday()][:2].upper()
            walls = self._walls(parts, start.wall, start.wall if count else first, last)
            listed = list(islice(walls, min(count, 2 * MAX_PER_RULE) or None))
            disputed = _disputed(parts, start.wall, listed, count)
            return RuleTimes([wall for wall in listed if wall >= first], until, disputed)
        except (ValueError, TypeError, IndexError, OverflowError):
            raise UnreadableEntry("its RRULE is malformed, or has an unknown part") from None

    def _walls(
        self, parts: dict[str, str], start: datetime, first: datetime, last: datetime
    ) -> Iterator[datetime]:
        """The rule's times from `first` to `last`."""
        # dateutil seeks a day that never comes (30 February) until the year 9999. The calendar
        # repeats every 400 years, so we expand in the last such cycle, where that search is short.
        shift = start.replace(year=start.year + (9990 - last.year) // 400 * 400) - start
        begin = start + shift
        if unit := _PERIODS.get(parts["FREQ"]):
            if unit < DAY and parts.keys() & _DATE_FILTERS:
                raise TooManyOccurrences
            if unit == 1 and any(name.startswith("BY") for name in parts):
                raise TooManyOccurrences
            # Skip whole periods. Begin one early, as dateutil cuts its first week short.
            period = unit * int(parts.get("INTERVAL", 1)) * _SECOND
            begin += period * ((first - start) // period - 1)
            if parts.keys() & _DATE_FILTERS:
                self.spend((last - first).days)  # dateutil looks at every day.
        text = ";".join(f"{name}={value}" for name, value in parts.items())
        for number, each in enumerate(rrulestr(text, dtstart=begin)):
            self.spend(1)
            if number > MAX_PER_RULE:
                raise TooManyOccurrences
            if (wall := each - shift) > last:
                return
            if wall >= first:
                yield wall
        self.spend(MAX_PER_RULE)


def _disputed(
    parts: dict[str, str], start: datetime, listed: list[datetime], count: int
) -> set[datetime]:
    disputed = set()
    if count and len(listed) == count and listed[0] != start:
        disputed.add(listed[-1])  # RFC 5545 counts a DTSTART that is off the rule; many do not.
    any_month = not parts.keys() & {"BYMONTH", "BYWEEKNO", "BYYEARDAY"}
    if parts["FREQ"] == "YEARLY" and "BYMONTHDAY" in parts and any_month:
        # Some take the month from DTSTART, and some list every month.
        disputed |= {wall for wall in listed if wall.month != start.month}
    return disputed


def _parts(line: ContentLine, start: WallTime) -> dict[str, str]:
    """A rule's parts, in a form that dateutil reads rightly; or `ValueError`."""
    pairs = [part.split("=") for part in line.value.upper().replace(" ", "").split(";") if part]
    parts = dict(pairs)
    if len(parts) < len(pairs) or "FREQ" not in parts or not parts.keys() <= _PARTS:
        raise ValueError
    if any(int(parts.get(name, 1)) < 1 for name in ("COUNT", "INTERVAL")):
        raise ValueError
    for name, most in _DATE_FILTERS.items():
        least = 1 if name == "BYMONTH" else -most
        if not all(n and least <= n <= most for n in map(int, parts.get(name, "1").split(","))):
            raise ValueError
    days = parts.get("BYDAY", "").split(",")
    if any(day[:-2] for day in days):
        weeks = 53 if parts["FREQ"] == "YEARLY" and "BYMONTH" not in parts else 5
        if any(abs(int(day[:-2] or 1)) > weeks for day in days):
            raise ValueError
        # To dateutil, MO,1TU is a Monday that is also the first Tuesday.
        parts["BYDAY"] = ",".join(
            day if day[:-2] else f"{week}{day}" for day in days for week in range(1, weeks + 1)
        )
    # RFC 5545 has a time of day ignored in an all-day series.
    return {n: value for n, value in parts.items() if not (start.is_date and n in _TIME_FILTERS)}
