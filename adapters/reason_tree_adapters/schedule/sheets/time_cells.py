"""What each line of a sheet says of its day, its times and its length, as it is written."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from reason_tree_adapters.inputs.times import read_duration
from reason_tree_adapters.schedule.sheets.cells import Line, Sheet
from reason_tree_adapters.schedule.sheets.dates import (
    Clock,
    Day,
    Moment,
    heading_day,
    read_moment,
    read_weekdays,
)
from reason_tree_adapters.schedule.sheets.names import is_placeholder
from reason_tree_adapters.schedule.sheets.rows import Listing, at_line
from reason_tree_verifiers.shared.times.notation import parse_duration

_UNITS = {"min.*": 1, "h|hrs?|hours?|std|stunden|heures|horas": 60, "days?|tage": 24 * 60}


class Written(NamedTuple):
    line: Line
    day: Day | None
    start: Clock | None
    end_day: Day | None
    end: Clock | None


def read_times(sheet: Sheet, listing: Listing) -> list[Written]:
    """A date that is merged over several rows, or heads them, is saved only once."""
    written, above, undated = list[Written](), None, []
    cancelled = {line.number for line in sheet.cancelled}
    for line in sorted(sheet.lines + sheet.cancelled):
        if line.number in cancelled:
            above = _day_below(sheet, line, above)
            continue
        is_heading = sum(map(bool, line.cells)) == 1
        try:
            own = _read_line(sheet, line)
        except ValueError as error:
            if not is_heading or re.match(r"\d\d?[:.]\d\d\b(?!\.)", max(line.cells)):
                raise at_line(sheet.where, line.number, error) from None
            own = Written(line, None, None, None, None)
        if is_heading and not own.start:
            in_column = sheet.roles.keys() & {"date", "day"}
            above = heading_day(max(line.cells)) or (above if in_column else None)
        elif own.day is None and _is_to_be_announced(sheet, line, written[-1:]):
            above = None
        else:
            undated += [line.number] * bool(own.start and above and not own.day)
            above = own.day or above
            written.append(own._replace(day=above))
    listing.note_lines(undated, "a row with no date has the one above it")
    return written


def _is_to_be_announced(sheet: Sheet, line: Line, before: list[Written]) -> bool:
    """For a row with no date. Beside a merged date, each row may repeat its weekday."""
    cell, weekday = sheet.cell, sheet.cell(line, "day")
    if cell(line, "date") or not read_weekdays(weekday):
        return bool(cell(line, "date") or weekday)
    if weekday not in (cell(each.line, "day") for each in before):
        raise at_line(sheet.where, line.number, f"this is on {weekday}; add its date")
    return False


def _day_below(sheet: Sheet, cancelled: Line, above: Day | None) -> Day | None:
    """Its other cells may hold anything, such as "called off" in place of a time."""
    dated = [sheet.cell(cancelled, role) for role in ("date", "day")]
    days = map(heading_day, [sheet.cell(cancelled, "start"), *dated])
    return next(filter(None, days), None if any(dated) else above)


def _read_line(sheet: Sheet, line: Line) -> Written:
    start, end = moment(sheet, line, "start"), moment(sheet, line, "end")
    dated, end_dated = moment(sheet, line, "date"), moment(sheet, line, "end date")
    day = start.day or dated.day
    if "date" not in sheet.roles and not day:
        number = sheet.cell(line, "day")
        if weekdays := read_weekdays(number):
            day = Day(weekday=weekdays[0])
        else:
            is_nth = re.fullmatch(r"[1-9]", number)
            day = Day(nth=int(number)) if is_nth else moment(sheet, line, "day").day
    if "start" not in sheet.roles:
        start = dated
    if "end" not in sheet.roles:
        end = end_dated
    return Written(line, day, start.clock, end.day or end_dated.day, end.clock or start.until)


def moment(sheet: Sheet, line: Line, role: str) -> Moment:
    cell = sheet.cell(line, role)
    ranges = role == "start" and "end" not in sheet.roles
    found = Moment() if is_placeholder(cell) else read_moment(cell, ranges=ranges)
    if role in ("date", "day") and found.clock and not found.day:
        raise ValueError(f"{cell!r} is no date; write it as 2027-03-08")
    return found


def length_reader(sheet: Sheet) -> Callable[[str], int]:
    """Bare numbers are in the header's unit, or else in minutes if some are too many for hours."""
    header, cells = sheet.header("duration"), (sheet.cell(line, "duration") for line in sheet.lines)
    words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", header).lower())
    units = (each for unit, each in _UNITS.items() if any(re.fullmatch(unit, w) for w in words))
    are_minutes = any(cell.isdecimal() and len(cell) < 6 and 12 < int(cell) != 24 for cell in cells)
    return partial(_read_length, minutes=next(units, 1 if are_minutes else None))


def _read_length(cell: str, minutes: int | None) -> int:
    """`1:30` is an hour and a half. A bare number counts units of so many minutes."""
    if match := re.fullmatch(r"(\d{1,3}):([0-5]\d)(?::00)?", cell):
        if int(match[1]) > 24 and cell.count(":") == 1:
            raise ValueError(f"{cell} may be hours or minutes; write it as 45m or 1h30m")
        cell = f"{match[1]}h{match[2]}m"
    elif re.fullmatch(r"\d+([.,]\d+)?", cell):
        number = float(cell.replace(",", "."))
        if minutes is None or (minutes == 1 and number % 1):
            raise ValueError(f"{cell} may be hours or minutes; give a unit, here or in the header")
        cell = f"{number * minutes:g}m"
    return parse_duration(read_duration(cell))
