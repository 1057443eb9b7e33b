"""Zones, durations, times and weekly hours as people type them, each put in its strict spelling.

What has two likely meanings is refused with a `ValueError` that says how to write each. Where one
meaning is much the likelier, a `*_caution` function words the other, for a warning.
"""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from functools import lru_cache

from reason_tree.contract import did_you_mean
from reason_tree_verifiers.shared.times import clock, respelling
from reason_tree_verifiers.shared.times.clock import DAY, HOUR
from reason_tree_verifiers.shared.times.notation import Duration, is_date, parse_hours, parse_time

_TO = r" ?(?:[-–—\u2212\u2011~]|\.\.|\b(?:to|through|thru|until|till?)\b) ?"
_WEEKDAY = r"(?:(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DATE = re.compile(rf"\b{_WEEKDAY}(\d{{4}})[-/.](\d\d?)[-/.](\d\d?)(?!\d)(?:,? (?:at )?(?=\d))?")
_TIME_OF_DAY = r"\d\d?(?::\d\d){0,2}(?:[ap]m)?"
_TWO_ENDS = re.compile(
    rf"(\d{{4}}-\d\d-\d\d(?:[t ]{_TIME_OF_DAY})?){_TO}(\d{{4}}-\d\d-\d\d.*|{_TIME_OF_DAY})"
)
_TWELVE_HOUR = re.compile(r"(?<=[t ])(1[0-2]|0?[1-9])(?:[:.](\d\d))?([ap])m")
_MIDNIGHT_FOR_NOON = re.compile(
    r"(?<![\d:.])(12(:\d\d)?am-[1-9](:\d\d)?pm|([6-9]|1[01])(:\d\d)?am-12(:\d\d)?am)"
)
_HOURS_WORDS = {
    r"24/7|all day|any ?time": "00:00-24:00",
    r"every ?day": "daily",
    r"\bweekend\b": "weekends",
    r"\bweekday\b": "weekdays",
    r"\b(mon|tues|wednes|thurs|fri|satur|sun)days\b": r"\1day",
    r"\bweds\b": "wed",
    r"(?<=[a-z])\.": "",
    r"[/&+]|\b(?:and|from)\b": ",",
    r"(?<![\d:])(\d\d?) ?h(\d\d)\b": r"\1:\2",
    r"(?<=\d) ?h\b": "",
    r"\b(\d\d)(\d\d)\b": r"\1:\2",
    _TO: "-",
}


def read_zone(text: str) -> str:
    text = "_".join(text.split())
    if name := clock.iana_name(text):
        return name
    if clock.ABBREVIATION.fullmatch(text):
        raise ValueError(
            f"{text!r} is ambiguous: places with different clocks share such abbreviations. "
            "Name a city's zone, such as America/Chicago or Asia/Shanghai."
        )
    # Never suggest Etc/GMT+1, which is an hour behind UTC.
    names = [name for name in clock.zone_names().values() if "GMT" not in name]
    cities = [name for name in names if name.casefold().endswith("/" + text.casefold())]
    hint = f" Did you mean {cities[0]!r}?" if cities else did_you_mean(text, names)
    raise ValueError(f"unknown zone {text!r}.{hint or ' Use an IANA name, such as Europe/Berlin.'}")


def zone_caution(name: str) -> str | None:
    if match := re.fullmatch(r"Etc/GMT([-+])([1-9]\d?)", name):
        offset = f"UTC{'-' if match[1] == '+' else '+'}{match[2]}"
        return f"The zone {name} is {offset}: IANA reverses the sign. Name a city's zone instead."
    if name == "GMT":
        return "The zone GMT has no summer time. For British clocks, write Europe/London."
    return None


def read_duration(typed: object) -> str:
    if isinstance(typed, Duration):
        return clock.duration_text(typed)
    if typed is None:
        raise ValueError("this is empty; give a duration, such as 45m or 1h30m")
    text = " ".join(str(typed).lower().split()).removesuffix(".")
    if match := re.fullmatch(r"(\d+)[.,](10|15|20|30|40|45) ?h[a-z]*", text):
        raise ValueError(
            f"{typed} may mean minutes, not a fraction; write it as {match[1]}h{match[2]}m, "
            "or in minutes alone"
        )
    text = re.sub(r"^(\d*)[.,](?=\d\d? ?h)", r"0\1.", text)
    text = re.sub(r",? and |, ", " ", text)
    text = re.sub(r"^p?(\d{1,3}) ?w(?:eeks?|ks?)?$", lambda weeks: f"{7 * int(weeks[1])}d", text)
    return respelling.strict_duration(re.sub(r"(h[a-z]{0,4} ?[0-5]\d)$", r"\1m", text))


def read_time(typed: str) -> str:
    text = _in_24_hours(_plain(typed))
    if re.search(r"[t ]\d\d?-\d\d?$", text):
        raise _range_error(typed)
    if match := re.search(r"[t ]([1-5])((?::\d\d)?)$", text):
        raise ValueError(
            f"{typed} may mean the night or the afternoon; write 0{match[1]}{match[2] or ':00'} "
            f"or {int(match[1]) + 12}{match[2] or ':00'}"
        )
    strict = respelling.strict_time(text)
    offset = parse_time(strict).utcoffset() or timedelta()
    if not timedelta(hours=-12) <= offset <= timedelta(hours=14):
        raise ValueError(f"no place is at the offset of {typed}; for a range, give its start alone")
    return strict


def start_caution(typed: str, zones: Iterable[str]) -> str | None:
    """A start such as 07:00-08:00 may be a range. It is refused unless a zone has that offset."""
    time = parse_time(read_time(typed))
    if not re.search(r"[t ]\d\d?(:?\d\d)? ?-[\d:]+$", _plain(typed)):
        return None
    start = time.hour * HOUR + time.minute * 60
    end = -int((time.utcoffset() or timedelta()).total_seconds())
    known = any(time.astimezone(clock.zone(z)).utcoffset() == time.utcoffset() for z in zones)
    if start < end and not known:
        raise _range_error(typed)
    if start < end or (not known and 0 < end + 12 * HOUR - start <= 9 * HOUR):
        return f"{typed} is read as a start at {time.tzname()}, and not as a range."
    return None


@lru_cache(maxsize=4096)  # A school's teachers are away in the same few periods.
def read_period(typed: str) -> str:
    """One instant is no period, so here `14:00-15:00` can only be a range."""
    text = _plain(typed)
    start, slash, end = (part.strip() for part in text.partition("/"))
    if not slash and (ends := _TWO_ENDS.fullmatch(text)):
        start, slash, end = ends[1], "/", ends[2]
    if not slash:
        return read_time(start)
    first = read_time(start)
    if not re.match(r"\d{4}-?\d\d", end):
        if end.isdecimal() and is_date(first):
            raise ValueError(f"{typed!r} may end on a day or at an hour; write the end in full")
        offset = "" if re.search(r"[-+z]|utc", end) else f"{parse_time(first):%z}"
        end = f"{first[:10]}t{'24:00' if end == '12am' else end}{offset}"
    last = read_time(end)
    lacks_pm = re.search(r"[t ](1[01]|[1-9])(:\d\d)?$", start) and end.endswith("pm")
    if lacks_pm and parse_time(last) - parse_time(first) > timedelta(hours=12):
        raise ValueError(f"in {typed!r}, put am or pm at both ends")
    return f"{first}/{last}"


@lru_cache(maxsize=1024)
def read_hours(typed: str) -> str:
    text = _plain(typed.strip().replace("\n", "; "))
    for pattern, replacement in _HOURS_WORDS.items():
        text = re.sub(pattern, replacement, text)
    if match := _MIDNIGHT_FOR_NOON.search(text):
        raise ValueError(f"in {match[0]}, 12am is midnight; write 'noon' or 'midnight' instead")
    text = text.replace("midnight", "12am")
    if match := re.search(r"(?<![\d:.])(1[01]|[1-9])(:\d\d)?-12am", text):
        raise ValueError(f"in {match[0]}, put am or pm at both ends")
    strict = respelling.strict_hours(text)
    _refuse_afternoon_as_night(strict)
    return strict


def _refuse_afternoon_as_night(strict: str) -> None:
    """People list a day's hours in order. Times of two digits compare rightly as text."""
    latest: dict[str, str] = {}
    days = ""
    for named, start, end in re.findall(r"([A-Z][\w,-]+ )?(\d\d:\d\d)-(\d\d:\d\d)", strict):
        days, pm = named or days, f"{int(start[:2]) + 12}{start[2:]}"
        opens, _, closes = latest.get(days, "").partition("-")
        follows_on = "01:00" <= start < opens < closes <= min(pm, "14:00")
        if follows_on and (start < end <= min(opens, "12:00") or pm < end):
            raise ValueError(
                f"the hours {start}-{end} come after {latest[days]}, so they may mean the "
                "afternoon; use the 24-hour clock, or list the earlier hours first"
            )
        latest[days] = f"{start}-{end}"


def hours_caution(strict: str) -> str | None:
    """How hours on the 24-hour clock look like an afternoon on the 12-hour clock, if they do."""
    for start, end in parse_hours(strict):
        opens, closes = start % DAY, start % DAY + end - start
        mistyped = opens < 15 * HOUR or closes >= DAY + 12 * HOUR
        if closes >= DAY + HOUR and (opens < 13 * HOUR or (mistyped and end - start > 12 * HOUR)):
            return "run from one day into the next"
        if HOUR <= opens < 6 * HOUR and closes <= 10 * HOUR:
            return "include the small hours"
    return None


def _plain(typed: str) -> str:
    """In lower case, with single spaces, ISO dates, and `am` or `pm` joined to its number."""
    text = _DATE.sub(_iso_date, " ".join(typed.lower().split()))
    text = re.sub(r"(?:12 ?)?\b(?:noon|midday)\b", "12pm", text)
    return re.sub(r"(?<=\d) ?([ap])(?:\.? ?m\b\.?|\b)", r"\1m", text)


def _iso_date(match: re.Match[str]) -> str:
    weekday, year, month, day = match.groups()
    iso = f"{year}-{month:0>2}-{day:0>2}"
    if weekday and (real := clock.WEEKDAYS[date.fromisoformat(iso).weekday()]) != weekday.title():
        raise ValueError(f"{iso} is a {real}, not a {weekday.title()}")
    return iso + " " * match[0].endswith(" ")


def _in_24_hours(text: str) -> str:
    return _TWELVE_HOUR.sub(
        lambda m: f"{int(m[1]) % 12 + 12 * (m[3] == 'p'):02}:{m[2] or '00'}", text
    )


def _range_error(typed: str) -> ValueError:
    return ValueError(
        f"{typed} looks like a range; give the start alone. If it ends in an offset, write the "
        "minutes and seconds before it, as in 07:00:00-08:00"
    )
