"""Times in the reader's zone, for the terminal. A page asks its browser."""

import math
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo

from reason_tree.contract import Bars, Picture

HOUR, DAY = 3600, 86_400
MAX_DAYS = 400
"""A longer axis has a tick at its start only."""

_MOMENT = r"\w{3} (\d{4}-\d\d-\d\d) (\d\d:\d\d)"
_IN_UTC = re.compile(rf"\b{_MOMENT}(?:-(\d\d:\d\d)| to {_MOMENT}) UTC\b(?![+-])")


class Clock:
    """A zone that the problem names is the reader's. UTC stands for none: the system's is used."""

    def __init__(self, zone: str) -> None:
        self._name = zone
        self._zone: tzinfo | None = None if zone == "UTC" else ZoneInfo(zone) if zone else UTC

    def wall(self, time: float) -> datetime:
        return datetime.fromtimestamp(time, UTC).astimezone(self._zone)

    def stretch(self, start: float, end: float) -> str:
        """Such as `Wed 2027-03-10 16:15-17:00 Europe/Berlin`."""
        first, last = self.wall(start), self.wall(end)
        until = f"-{last:%H:%M}" if last.date() == first.date() else f" to {last:%a %Y-%m-%d %H:%M}"
        opening, closing = ((self._name,) * 2) if self._zone else (first.tzname(), last.tzname())
        changed = f" {opening}" * (opening != closing)
        return f"{first:%a %Y-%m-%d %H:%M}{changed}{until} {closing}".rstrip()

    def ticks(self, start: float, end: float) -> Iterator[tuple[float, str]]:
        """Round hours within a day or so, and midnights beyond."""
        length = end - start
        every = 1 if length <= 12 * HOUR else 3 if length <= 1.5 * DAY else 24
        if length > MAX_DAYS * DAY:
            yield start, f"{self.wall(start):%Y-%m-%d}"
            return
        for time in range(math.ceil(start / 900) * 900, math.ceil(end), 900):
            wall = self.wall(time)
            if not wall.minute and not wall.hour % every:
                yield time, f"{wall:%H:%M}" if wall.hour else f"{wall:%a} {wall.day}"


def in_own_zone(answer: str, pictures: Sequence[Picture]) -> str:
    """The answer, with its times in UTC rewritten, if its pictures say that it is about times."""
    if not any(isinstance(each, Bars) and each.zone == "UTC" for each in pictures):
        return answer

    def rewritten(match: re.Match[str]) -> str:
        day, time, until, last_day, last_time = match.groups()
        ends = f"{day}T{time}Z", f"{last_day or day}T{until or last_time}Z"
        try:
            return Clock("UTC").stretch(*(datetime.fromisoformat(end).timestamp() for end in ends))
        except (ValueError, OverflowError):
            return match[0]

    return _IN_UTC.sub(rewritten, answer)
