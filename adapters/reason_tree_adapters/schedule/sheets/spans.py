"""When each line of a sheet starts and ends."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta, timezone

from reason_tree_adapters.inputs.times import read_zone
from reason_tree_adapters.schedule.sheets.cells import Line, Sheet
from reason_tree_adapters.schedule.sheets.dates import (
    Calendar,
    Clock,
    Day,
    read_weekdays,
)
from reason_tree_adapters.schedule.sheets.names import is_placeholder
from reason_tree_adapters.schedule.sheets.rows import NO_ZONE, Layout, Listing, Setting, at_line
from reason_tree_adapters.schedule.sheets.time_cells import (
    Written,
    length_reader,
    moment,
    read_times,
)
from reason_tree_verifiers.shared.times import clock
from reason_tree_verifiers.shared.times.clock import DAY, HOUR
from reason_tree_verifiers.shared.times.notation import instant

TIME_ROLES = ("date", "day", "start", "end date", "end", "duration", "zone", "all day")
_ANY_WEEK = date(2024, 1, 1), date(2024, 1, 7)
_MIDNIGHT = Clock(0, 0)
_LETTERS = "as a day, T is Tuesday, and R or Th is Thursday"


def _is_surely_night(time: Clock) -> bool:
    """On the 24-hour clock. Beside such a time, `1:00` is at night too."""
    return not time.half and (time.hour >= 20 or time.hour == 0 or (time.hour <= 5 and time.padded))


class Spans:
    """Reads all of a sheet's times together, since one cell may show how the others are meant."""

    def __init__(self, sheet: Sheet, layout: Layout, setting: Setting, listing: Listing) -> None:
        self.sheet, self.setting, self.listing = sheet, setting, listing
        self._written, self._read_length = read_times(sheet, listing), length_reader(sheet)
        days = [day for each in self._written for day in (each.day, each.end_day) if day]
        self.is_weekly = not any(day.numbers for day in days)
        if any(day.nth for day in days) and setting.window:
            listing.notes.append("day 1 is the first day of the window")
        self._clocks = [c for each in self._written for c in (each.start, each.end) if c]
        self._calendar = Calendar(days, layout.date_order, self._window(days))
        if self._calendar.by_window:
            first = "day" if self._calendar.order == "dmy" else "month"
            listing.notes.append(f"dates are read {first} first, to fit the window")
        bare = [each for each in self._clocks if each.is_bare]
        stated = {each.of_day() // HOUR for each in self._clocks if each.half}
        self._evenings = stated if min(stated, default=0) >= 12 else set()
        """The hours that say pm, if none says am."""
        self._has_nights = any(_is_surely_night(each) for each in self._clocks)
        self._lacks_pm = len(bare) == len(self._clocks) and self._is_a_school_day()
        if self._lacks_pm:
            listing.notes.append("times from 1:00 to 6:59 are read as the afternoon")
        offsets = any(each.offset is not None for each in self._clocks)
        self._is_zoneless = not offsets and not any(sheet.cell(e, "zone") for e in sheet.lines)
        """Then clashes are the same on any clock, but for the night that one changes."""
        self._zones: set[str | None] = set()
        self._overnight: list[int] = []

    def by_line(self) -> dict[int, list[tuple[int, int | None]]]:
        """Each line's occurrences. Lines with no time are left out."""
        spans, total = {}, 0
        for each in self._written:
            try:
                if each.start or (each.day and each.day.numbers and self._is_all_day(each.line)):
                    spans[each.line.number] = [*map(self._span, self._occurrences(each))]
                    self.listing.allow(total := total + len(spans[each.line.number]))
            except ValueError as error:
                raise at_line(self.sheet.where, each.line.number, error) from None
        self.listing.note_lines(self._overnight, "an end before its start is on the next day")
        self.listing.zone = next(iter(self._zones)) if len(self._zones) == 1 else None
        return spans

    def _occurrences(self, written: Written) -> Iterator[Written]:
        """A course meets on its weekdays: in one week, or from its first date to its last."""
        cell = self.sheet.cell(written.line, "day")
        weekdays, day, end_day = read_weekdays(cell), written.day, written.end_day
        if re.fullmatch("(?i)[mtwrfsuh ]+", cell) and "t" in cell.lower() and weekdays:
            self.listing.note_once(_LETTERS)
        if day and day.numbers and end_day:
            first, last = self._calendar.place(day), self._calendar.place(end_day)
            if self._is_a_series(written, first, last, weekdays):
                for each in self._dates(first, last, weekdays or range(7)):
                    yield written._replace(day=Day((each.month, each.day), each.year), end_day=None)
                return
        if not weekdays[1:] or (day and day.numbers and end_day):
            yield written
        elif day and day.numbers:
            raise ValueError(f"it meets on {cell} from a date; add a column `end date`")
        else:
            yield from (written._replace(day=Day(weekday=each)) for each in weekdays)

    def _is_a_series(self, row: Written, first: date, last: date, days: Sequence[int]) -> bool:
        """Otherwise it runs without a break, and a weekday beside it only says when it starts."""
        start = moment(self.sheet, row.line, "start")
        opens, closes = row.start, row.end
        is_overnight = opens and closes and closes.of_day() <= self._of_day(opens, closes)
        if start.day or (last - first).days <= bool(is_overnight):
            return False
        if days and (days[1:] or (last - first).days >= 7 or first.weekday() not in days):
            return True
        if start.until and is_overnight and not days:
            raise ValueError(
                "it may run without a break, or each night; give the start and the end their own "
                "columns, or each night a row"
            )
        return bool(start.until)  # Hours in one cell hold for each day.

    def _dates(self, first: date, last: date, weekdays: Sequence[int]) -> list[date]:
        dates = [first + timedelta(n) for n in range((last - first).days + 1)]
        if not (dates := [each for each in dates if each.weekday() in weekdays]):
            raise ValueError("none of its weekdays lies from its first date to its last")
        if self.setting.has_problem or not (window := self._calendar.window):
            return dates
        return [each for each in dates if window[0] - timedelta(1) <= each <= window[1]]

    def _is_all_day(self, line: Line) -> bool:
        return self.sheet.cell(line, "all day").lower() in ("true", "yes", "1")

    def _window(self, days: list[Day]) -> tuple[date, date] | None:
        if window := self.setting.window:
            zone = self.setting.zone
            return clock.local(window[0], zone).date(), clock.local(window[1] - 1, zone).date()
        if not days or any(day.numbers for day in days):
            return None
        self.listing.notes.append(f"days have no dates, and are counted from Mon {_ANY_WEEK[0]}")
        return _ANY_WEEK

    def _is_a_school_day(self) -> bool:
        """Whether hours run 8, 9, ... 12, 1, 2, with neither am nor pm."""
        early = any(c.hour <= 5 and not c.padded for c in self._clocks)
        wraps = any(
            w.start and w.end and w.start.hour >= 11 > 5 >= w.end.hour for w in self._written
        )
        return (early or wraps) and any(c.hour >= 8 for c in self._clocks)

    def _of_day(self, time: Clock, end: Clock | None = None) -> int:
        if not time.is_bare:
            return time.of_day()
        if end and end.half:  # 1:30-2:30pm, or 11-1pm
            same, other = time.of_day(end.half), time.of_day("a" if end.half == "p" else "p")
            return same if same < end.of_day() else other
        if self._lacks_pm:
            return time.of_day("p" if time.hour <= 6 or time.hour == 12 else "a")
        may_be_pm = any(abs(hour - 12 - time.hour) <= 1 for hour in self._evenings)
        if not time.padded and (may_be_pm or (time.hour <= 5 and not self._has_nights)):
            raise ValueError(
                f"{time.hour}:{time.seconds // 60:02} may be before noon or after; "
                "add am or pm, or use two digits on the 24-hour clock"
            )
        return time.of_day()

    def _span(self, written: Written) -> tuple[int, int | None]:
        line, day, start, end_day, end = written
        first = self._calendar.place(day) if day else self._calendar.only_day()
        last = self._calendar.place(end_day) if end_day else first
        if start is None:
            after = self._instant(line, last, DAY, _MIDNIGHT)
            return self._instant(line, first, 0, _MIDNIGHT), after
        opens = self._of_day(start, end)
        begins = self._instant(line, first, opens, start)
        if end is None:
            length = self.sheet.cell(line, "duration")
            if is_placeholder(length):
                return begins, None
            return begins, begins + self._read_length(length)
        closes = self._of_day(end)
        if end.is_bare and (self._lacks_pm or start.half) and closes < opens < closes + 12 * HOUR:
            closes += 12 * HOUR
        if closes < opens and end_day is None and (opens >= 12 * HOUR or closes == 0):
            if closes and closes + DAY - opens > 18 * HOUR:
                raise ValueError("it ends before it starts; mend that, or give the end its date")
            self._overnight += [line.number] * bool(closes)
            closes += DAY
        offset = start.offset if end.offset is None else end.offset
        ends = self._instant(line, last, closes, end._replace(offset=offset))
        if ends < begins or (ends == begins and end_day is None):
            raise ValueError("it must end after it starts; mend that, or give the end its date")
        if self._calendar.window == _ANY_WEEK and first == _ANY_WEEK[1] and closes > DAY:
            raise ValueError("it runs into the next week; give dates in place of weekdays")
        return begins, ends

    def _instant(self, line: Line, day: date, seconds: int, time: Clock) -> int:
        wall = datetime(day.year, day.month, day.day) + timedelta(seconds=seconds)
        name = self._stated_zone(line)
        self._zones.add(name)
        if time.offset is not None:
            return int(wall.replace(tzinfo=timezone(timedelta(seconds=time.offset))).timestamp())
        name = name or self.setting.zone
        if name is None and not self.setting.has_problem and self._is_zoneless:
            name = "UTC"
            self.listing.note_once(NO_ZONE)
        return instant(f"{wall:%Y-%m-%dT%H:%M:%S}", clock.zone(name) if name else None)

    def _stated_zone(self, line: Line) -> str | None:
        if cell := self.sheet.cell(line, "zone"):
            return read_zone(cell)
        header = self.sheet.header("start") or self.sheet.header("date")
        if match := re.search(r"(?i)(?<![a-z])utc\)?$|(?-i:\b[A-Z][a-z]+/[A-Z][\w/]+)", header):
            return clock.iana_name(match[0].rstrip(")"))
        short = re.search(r"\(([A-Z]{1,3}T|(UTC|GMT) ?[-+][\d:]+)\)", header)
        if short and self.setting.has_problem and not self._is_own_zone(short[1]):
            fix = "add a column `zone` with its IANA name, such as America/New_York"
            raise ValueError(f"the times are in {short[1]}, which may not be the problem's; {fix}")
        return None

    def _is_own_zone(self, short: str) -> bool:
        """`ET` is both EST and EDT."""
        zone, window = self.setting.zone, self.setting.window or ()
        names = {clock.local(each, zone).tzname() or "" for each in window}
        return short in names | {re.sub("[SD]T$", "T", name) for name in names}
