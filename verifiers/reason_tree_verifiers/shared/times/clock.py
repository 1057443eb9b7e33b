"""Zones and instants, and how they are written out.

An instant is a whole number of seconds since 1970 in UTC. A wall time is a naive `datetime`.
"""

import re
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

MINUTE, HOUR, DAY, WEEK = 60, 3600, 86_400, 604_800
EPOCH = datetime(1970, 1, 1)
A_MONDAY = 4 * DAY
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
ABBREVIATION = re.compile(r"(?!gmt)[a-z]{1,3}t|msk", re.IGNORECASE)

Interval = tuple[int, int]
"""From the first instant up to, but not including, the second."""


@cache
def zone_names() -> dict[str, str]:
    """IANA's names by their lower case, without the few that are abbreviations, such as EST."""
    names = files("tzdata").joinpath("zones").read_text("ascii").split()
    return {n.casefold(): n for n in names if n != "Factory" and not ABBREVIATION.fullmatch(n)}


def iana_name(text: str) -> str | None:
    return zone_names().get(text.casefold())


@cache
def zone(name: str) -> ZoneInfo:
    """From the tzdata package, not the system, so that a result does not depend on the machine."""
    with files("tzdata").joinpath(f"zoneinfo/{name}").open("rb") as stream:
        return ZoneInfo.from_file(stream, key=name)


def local(time: int, zone_name: str | None = None) -> datetime:
    return datetime.fromtimestamp(time, zone(zone_name or "UTC"))


def time_of_day(time: int, zone_name: str | None) -> int:
    wall = local(time, zone_name)
    return wall.hour * HOUR + wall.minute * MINUTE + wall.second


def stamp(time: int) -> str:
    """As answers and certificates hold it."""
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%SZ}"


def instant_of(stamped: str) -> int:
    return int(datetime.fromisoformat(stamped).timestamp())


def spoken(time: int, zone_name: str | None = None) -> str:
    """Such as `Wed 2027-03-10 15:15`, in UTC by default. A time that comes twice has its offset."""
    wall = local(time, zone_name)
    seconds = f":{wall.second:02}" if wall.second else ""
    twice = wall.utcoffset() != wall.replace(fold=1 - wall.fold).utcoffset()
    offset = f" (UTC{wall.isoformat()[19:]})" if twice else ""
    return f"{WEEKDAYS[wall.weekday()]} {wall:%Y-%m-%d %H:%M}{seconds}{offset}"


def span_text(start: int, end: int, zone_name: str | None = None) -> str:
    first, last = spoken(start, zone_name), spoken(end, zone_name)
    day = len("Wed 2027-03-10 ")
    tail = f"-{last[day:]}" if first[:day] == last[:day] else f" to {last}"
    return f"{first}{tail} {zone_name or 'UTC'}"


def duration_text(seconds: int) -> str:
    hours, minutes = divmod(-(-seconds // MINUTE), 60)
    return (f"{hours}h" if hours else "") + (f"{minutes}m" if minutes or not hours else "")
