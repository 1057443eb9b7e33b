"""Dates and times of day as spreadsheets write them. A file settles what one cell cannot."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from reason_tree_verifiers.shared.times.clock import DAY, HOUR, MINUTE, WEEKDAYS

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
_DAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_GERMAN_DAYS = ("montag", "dienstag", "mittwoch", "donnerstag", "freitag", "samstag", "sonntag")
_DAY_CODES = {name[:2]: day for day, name in enumerate(_DAY_NAMES)} | {
    letter: day for day, letter in enumerate("mtwrfsu")
}
_RUNS_OF_DAYS = {"weekdays": "mon-fri", "weekends": "sat-sun", "daily": "mon-sun"}
_MONTH = rf"(?P<month>{'|'.join(name[:3] for name in _MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4}|(?<=[-/])\d\d)(?![\d:])"
_FORMS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)",
        r"(?P<year>20\d\d)(?P<month>\d\d)(?P<day>\d\d)(?!\d)",
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4}|\d\d)(?![\d:])",
        r"(?P<first>\d\d?)([-/])(?P<second>\d\d?)\2(?P<year>\d{4}|\d\d)(?![\d:])",
        r"(?P<first>\d\d?)/(?P<second>\d\d?)(?![\d:/])",
        rf"{_DAY}\.?[-/ ]?(?:of )?{_MONTH}(?:,?[-/ ]?{_YEAR})?",
        rf"{_MONTH}[-/ ]?{_DAY}(?![\d:])(?:,?[-/ ]{_YEAR})?",
    )
]
_SERIAL = re.compile(r"([3-7]\d{4}|0(?=[.,]\d{3}))(?:[.,](\d+))?")
"""A cell that lost its format: days since 1899, or a fraction of a day."""
_CLOCK = (
    r"(\d\d?)(?:[:.h]?(\d\d)(?::?(\d\d)(?:\.\d+)?)?)? ?(?:([ap])\.? ?m?\.?|h|hrs|uhr)?"
    r" ?(z|utc|gmt|(?:utc|gmt)?[-+]\d\d(?::?\d\d)?)?"
)
_TO = r" ?(?:[-–—\u2212~]|to|until|bis) ?"


class Day(NamedTuple):
    """A date as it is written, with whatever it leaves out."""

    numbers: tuple[int, int] | None = None
    """The month and the day or, if `either_way`, those two in the order written."""
    year: int | None = None
    weekday: int | None = None
    either_way: bool = False
    nth: int | None = None
    """As in `Day 2`."""


class Clock(NamedTuple):
    hour: int
    seconds: int
    """Past the hour."""
    half: str = ""
    """`a` or `p`."""
    offset: int | None = None
    padded: bool = True

    def of_day(self, half: str = "") -> int:
        half = self.half or half
        hour = self.hour % 12 + 12 * (half == "p") if half else self.hour
        return hour * HOUR + self.seconds

    @property
    def is_bare(self) -> bool:
        """Whether it could be on either clock."""
        return not self.half and self.offset is None and 1 <= self.hour <= 12


class Moment(NamedTuple):
    day: Day | None = None
    clock: Clock | None = None
    until: Clock | None = None
    """The end, if the cell holds a range."""


@lru_cache(maxsize=4096)
def read_moment(cell: str, *, ranges: bool = False) -> Moment:
    text = " ".join(cell.lower().split())
    try:
        if serial := _SERIAL.fullmatch(text):
            return _from_serial(int(serial[1]), serial[2])
        day, rest = _read_day(text)
        rest = re.sub(r"^[ ,@]*(?:t(?=\d)|at |[-–] )?", "", rest)
        rest = re.sub(r"(?:12 ?)?(?:noon|midday)", "12pm", rest).replace("midnight", "12am")
        if not rest:
            return Moment(day)
        ends = re.fullmatch(f"{_CLOCK}{_TO}{_CLOCK}", rest)
        one = re.fullmatch(_CLOCK, rest)
        # With seconds before it or a T after the date, -05:00 is an offset.
        if ends and ranges and not (one and (one[3] or re.search(r"\dt\d", text))):
            return Moment(day, _clock(*ends.groups("")[:5]), _clock(*ends.groups("")[5:]))
        if one:
            return Moment(day, _clock(*one.groups("")))
    except ValueError:
        pass
    raise ValueError(f"cannot read {cell[:60]!r} as a date or a time; write it as 2027-03-08 14:00")


def heading_day(cell: str) -> Day | None:
    """The day that a heading such as `Tuesday: workshops` starts with."""
    try:
        return _read_day(cell.lower())[0]
    except ValueError:
        return None


def _from_serial(days: int, digits: str | None) -> Moment:
    minutes = round(float(f"0.{digits or 0}") * DAY / MINUTE)
    day = date(1899, 12, 30) + timedelta(days)
    clock = Clock(minutes // 60, minutes % 60 * MINUTE) if digits else None
    return Moment(Day((day.month, day.day), day.year) if days else None, clock)


def _weekday(word: str) -> int | None:
    for names in (_DAY_NAMES, _GERMAN_DAYS):
        if len(found := [n for n, name in enumerate(names) if name.startswith(word)]) == 1:
            return found[0]
    return None


@lru_cache(maxsize=4096)
def read_weekdays(cell: str) -> tuple[int, ...]:
    """Of `Mon`, `Mon/Wed`, `Mon-Fri` or a course catalogue's `MWF`. Empty for anything else."""
    days: list[int] = []
    cell = _RUNS_OF_DAYS.get(cell.lower(), cell)
    for part in re.split(r"(?:[,;/&+. ]|\band\b)+", re.sub(r"\b ?[-–] ?\b", "-", cell.lower())):
        ends = [_weekdays_in(word) for word in part.split("-")]
        if len(ends) == 2 and [*map(len, ends)] == [1, 1]:
            days += [day % 7 for day in range(ends[0][0], ends[1][0] + 1 + 7 * (ends[1] < ends[0]))]
        elif part and (ends[1:] or not ends[0]):
            return ()
        else:
            days += ends[0]
    return tuple(days) if len({*days}) == len(days) else ()


def _weekdays_in(word: str) -> list[int]:
    if word[1:] and (day := _weekday(word)) is not None:
        return [day]
    codes = re.findall("|".join(_DAY_CODES), word)
    return [_DAY_CODES[code] for code in codes] if "".join(codes) == word else []


def _read_day(text: str) -> tuple[Day | None, str]:
    """The date at the start of the text, and the rest."""
    if nth := re.match(r"day ?([1-9]\d?)\b(?!:\d)", text):
        day, rest = _read_day(re.sub(r"^[\s:,(–-]*|\)$", "", text[nth.end() :][:100]))
        return day if day and day.numbers else Day(nth=int(nth[1])), rest
    word = re.match(r"([a-z]{2,})\.?,? ?", text)
    weekday = _weekday(word[1]) if word else None
    text = text[word.end() :] if word and weekday is not None else text
    match = next(filter(None, (form.match(text) for form in _FORMS)), None)
    if match is None:
        return None if weekday is None else Day(weekday=weekday), text
    parts, rest = match.groupdict(), text[match.end() :]
    after = re.match(r",? ?\(?([a-z]{3,})\)?", rest)
    if after and weekday is None and (weekday := _weekday(after[1])) is not None:
        rest = rest[after.end() :]
    year = int(parts["year"]) + 2000 * (len(parts["year"]) == 2) if parts.get("year") else None
    if year is not None and not 1971 <= year <= 2398:
        raise ValueError
    if "first" in parts:
        return Day((int(parts["first"]), int(parts["second"])), year, weekday, True), rest
    month = parts["month"]
    number = int(month) if month.isdecimal() else 1 + [name[:3] for name in _MONTHS].index(month)
    return Day((number, int(parts["day"])), year, weekday), rest


def _clock(hour: str, minute: str, second: str, half: str, offset: str) -> Clock:
    minutes, seconds = int(minute or 0), int(second or 0)
    if max(minutes, seconds) > 59 or (int(hour), minutes, seconds) > (24, 0, 0):
        raise ValueError
    if half and not 1 <= int(hour) <= 12:
        raise ValueError
    east = None
    if offset:
        sign, hours, more = (re.findall(r"([-+])(\d\d):?(\d*)", offset) or [("+", "0", "")])[0]
        east = int(f"{sign}1") * (int(hours) * HOUR + int(more or 0) * MINUTE)
        if not -12 * HOUR <= east <= 14 * HOUR:
            raise ValueError
    return Clock(int(hour), minutes * MINUTE + seconds, half, east, len(hour) == 2)


class Calendar:
    """Turns written days into dates, given the first and last day that are expected."""

    def __init__(self, days: Iterable[Day], order: str | None, window: tuple[date, date] | None):
        self.window, self.order = window, order
        self.by_window = False
        """Whether the order of day and month was chosen to fit the window."""
        doubtful = {day for day in days if day.either_way}
        if order is None and doubtful:
            self.order = self._likely_order(doubtful)

    def place(self, day: Day, order: str | None = None) -> date:
        if day.nth and self.window:
            return self.window[0] + timedelta(day.nth - 1)
        if day.numbers is None:
            return self._only(f"a {WEEKDAYS[day.weekday or 0]}", day.weekday)
        order = order or self.order
        month, number = day.numbers[::-1] if day.either_way and order == "dmy" else day.numbers
        if day.either_way and order is None and month != number:
            raise ValueError(
                f"{month}/{number} may start with the day or the month; give --date-order dmy or "
                "mdy, or write dates as 2027-03-08"
            )
        try:
            found = date(day.year or 2000, month, number)
        except ValueError:
            raise ValueError(f"there is no day {number} in month {month}; mend the date") from None
        if day.year is None:
            found = self._in_nearest_year(found)
        if day.weekday not in (None, found.weekday()):
            real, said = WEEKDAYS[found.weekday()], WEEKDAYS[day.weekday or 0]
            raise ValueError(f"{found} is a {real}, not a {said}; mend one of them")
        return found

    def only_day(self) -> date:
        return self._only("a time", None)

    def _only(self, what: str, weekday: int | None) -> date:
        """The one day of the window that can be meant."""
        days = []
        if self.window:
            first, last = self.window
            days = [first + timedelta(n) for n in range(min((last - first).days + 1, 14))]
        if len(days := [day for day in days if weekday in (None, day.weekday())]) != 1:
            raise ValueError(
                f"{what} with no date could be on any of several days, or none; add the date, "
                "or give the days with --from and --to"
            )
        return days[0]

    def _in_nearest_year(self, day: date) -> date:
        if self.window is None:
            raise ValueError("the date has no year; add it, or give the days with --from and --to")
        first, last = self.window
        years = range(first.year, last.year + 1)
        inside = [y for y in years if first.timetuple()[:3] <= (y, day.month, day.day)]
        inside = [y for y in inside if (y, day.month, day.day) <= last.timetuple()[:3]]
        if len(inside or years) > 1:
            raise ValueError("the date could be in either of two years; add the year")
        return day.replace(year=(inside or years)[0])

    def _likely_order(self, days: set[Day]) -> str | None:
        """The one in which more dates exist or, failing that, that alone fits the window."""
        dates: dict[str, list[date]] = {"dmy": [], "mdy": []}
        for order, valid in dates.items():
            for day in days:
                try:
                    valid.append(self.place(day, order))
                except ValueError:
                    continue
        if len(dates["dmy"]) != len(dates["mdy"]) or not dates["dmy"]:
            return max(dates, key=lambda order: len(dates[order]))
        if self.window is None or sorted(dates["dmy"]) == sorted(dates["mdy"]):
            return None
        first, last = self.window
        outside = {o: sum(not first <= day <= last for day in each) for o, each in dates.items()}
        best, other = sorted(outside, key=outside.__getitem__)
        fits = outside[best] == 0 or outside[other] == len(dates[other])
        self.by_window = fits and outside[best] < outside[other]
        return best if self.by_window else None
