"""Wall times, and the recurrence rules that list them. dateutil expands; this bounds it."""

from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta
from typing import NamedTuple

from dateutil.rrule import rrulestr
from icalendar.prop import vDate, vDatetime

from reason_tree_verifiers.schedule.calendars.lines import Line, Unreadable
from reason_tree_verifiers.schedule.times import DAY, EPOCH

MAX_PER_RULE = 200_000
MAX_PER_FILE = 5_000_000
_BARREN_COST = 1_000_000
_DATE_FILTERS = {"BYMONTH", "BYMONTHDAY", "BYYEARDAY", "BYWEEKNO", "BYSETPOS"}
_PARTS = _DATE_FILTERS | {"FREQ", "INTERVAL", "WKST", "BYDAY", "BYHOUR", "BYMINUTE", "BYSECOND"}
_NEVER = datetime(9000, 1, 1)
_SECOND = timedelta(seconds=1)

Clock = Callable[[datetime], int]
"""From a wall time to an instant."""


class Endless(Exception):
    """A rule has more occurrences than any real calendar's."""


class Time(NamedTuple):
    wall: datetime
    zone: str | None
    """A TZID, `UTC`, or nothing for a floating time or a date."""
    is_date: bool


def utc(wall: datetime) -> int:
    return (wall - EPOCH) // _SECOND


def read_time(line: Line, text: str | None = None) -> Time:
    """The line's value, or one of its values."""
    text = (line.value if text is None else text).strip().upper()
    tzid = line.parameters.get("TZID")
    try:
        if len(text) == 8:
            day: date = vDate.from_ical(text)
            time = Time(datetime(day.year, day.month, day.day), None, True)
        elif text[8:9] == "T" and text[15:] in ("", "Z"):
            zone = "UTC" if text[15:] else ",".join(tzid) if isinstance(tzid, list) else tzid
            time = Time(vDatetime.from_ical(text[:15]), zone, False)
        else:
            raise ValueError
    except ValueError:
        raise Unreadable(f"its {line.name} is not a date or a time") from None
    # The last days of the year 9999 stand for "never", and leave no room for arithmetic.
    return time._replace(wall=min(time.wall, _NEVER))


class Expander:
    """Lists the wall times of one file's rules, within the limits."""

    def __init__(self) -> None:
        self.left = MAX_PER_FILE

    def spend(self, work: int) -> None:
        self.left -= work
        if self.left < 0:
            raise Endless

    def expand(
        self, line: Line, start: datetime, earliest: int, latest: int
    ) -> tuple[list[datetime], Time | None]:
        """The times between two bounds, and the UNTIL, which only a zone can apply exactly."""
        pairs = [part.strip().partition("=") for part in line.value.upper().split(";") if part]
        parts = {name: value.replace(" ", "") for name, _, value in pairs}
        repeated = len(parts) < len(pairs)
        until = read_time(line, parts.pop("UNTIL")) if "UNTIL" in parts else None
        count = parts.pop("COUNT", None)
        numbers = [count, parts.get("INTERVAL")]
        if (
            repeated
            or not parts.keys() <= _PARTS
            or any(n is not None and not (n.isdecimal() and n.strip("0")) for n in numbers)
        ):
            raise Unreadable("its RRULE has a part that is repeated, unknown or out of range")
        frequency = parts.get("FREQ")
        if frequency == "SECONDLY" and (not (count or until) or any("BY" in p for p in parts)):
            raise Endless
        if frequency in ("MINUTELY", "HOURLY") and parts.keys() & _DATE_FILTERS:
            raise Endless
        latest = min(latest, utc(until.wall if until else _NEVER) + 2 * DAY)
        if latest < max(earliest, utc(start)):
            return [], until
        if parts.keys() & _DATE_FILTERS and frequency in ("DAILY", "WEEKLY"):
            self.spend((latest - utc(start)) // DAY)  # dateutil looks at every day.
        text = ";".join(f"{name}={value}" for name, value in parts.items())
        walls = self._walls(text, start, count, EPOCH + latest * _SECOND)
        first = EPOCH + max(earliest, utc(start)) * _SECOND
        return [wall for wall in walls if wall >= first], until

    def _walls(
        self, text: str, start: datetime, count: str | None, horizon: datetime
    ) -> Iterator[datetime]:
        # dateutil seeks a day that never comes (30 February) until the year 9999. The calendar
        # repeats every 400 years, so we expand in the last such cycle, where that search is short.
        shifted = start.replace(year=start.year + (9990 - horizon.year) // 400 * 400)
        shift = shifted - start
        try:
            last = int(count or 0)
            for number, each in enumerate(rrulestr(text, dtstart=shifted), 1):
                self.spend(1)
                if number > MAX_PER_RULE:
                    raise Endless
                if (wall := each - shift) > horizon:
                    return
                yield wall
                if number == last:
                    return
        except (ValueError, TypeError, IndexError, OverflowError):
            raise Unreadable("its RRULE is malformed") from None
        self.spend(_BARREN_COST)
