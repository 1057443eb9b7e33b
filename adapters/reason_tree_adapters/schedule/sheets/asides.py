"""What a sheet says beside the cells that are read: in headings, titles and other columns.

It may mean that two rows never meet, or that they share a room. If a clash depends on that, the
user is asked.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice

from reason_tree_adapters.schedule.sheets.cells import Sheet
from reason_tree_adapters.schedule.sheets.columns import plain
from reason_tree_adapters.schedule.sheets.dates import heading_day
from reason_tree_adapters.schedule.sheets.doubts import overlaps
from reason_tree_adapters.schedule.sheets.names import key
from reason_tree_adapters.schedule.sheets.rows import Listing, Row, at_line
from reason_tree_verifiers.shared.times.clock import DAY

LONGEST_REMARK = 100
"""A longer cell is prose, such as an abstract."""
MAX_DAILY = 31
MAX_VERSIONS, MIN_CLASHES = 4, 5
"""A column of so few values may name versions of the timetable, if it parts so many clashes."""

_NOT_HELD = re.compile(
    r"(?i)\b(cancell?ed|cxl|postponed(?! from)|rescheduled(?! from)|withdrawn|called off|"
    r"(?<!\w )(moved to|replaced by|deleted|superseded)|no (class|lesson|lecture)|"
    r"not (running|held|happening)|abgesagt|entfällt|fällt aus|verschoben|annulée?|cancelad[oa])\b"
)
_NOT_WEEKLY = re.compile(
    r"(?i)\b(alternat(e|ing)|every (other|second|2nd|two|2)|bi-?weekly|fortnightly|monthly|"
    r"except|14-tägig)\b"
)
_PERIOD = re.compile(
    r"(?i)\b(fall|autumn|winter|spring|summer|odd|even|(1st|2nd|first|second) half|[a-d][ -]week|"
    r"(weeks?|wks?|woche|term|sem(ester)?|trimester|quarter|q) ?(\d[\d,-]*|[a-d])|"
    r"jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sept?(ember)?|oct(ober)?|"
    r"nov(ember)?|dec(ember)?|\d\d?/\d\d?(/\d+)?|\d\d?\.\d\d?\.\d+|\d{4}-\d\d-\d\d)\b"
)
_PERIOD_HEADER = re.compile(
    r"\b(weeks?|wks?|wochen?|terms?|sem(ester)?|trimester|quarter|season|cycle|rotation|dates?|"
    r"months?|frequency|recurrence|repeats?|valid|effective|(academic|school) year)\b"
)
_VERSION = re.compile(r"(?i)\b(option|plan|version|draft|scenario)\b")
_SITE = re.compile(r"(?i)\b(building|campus|site)\b")
_BOOKABLE = re.compile(
    r"(?i)\b(room|hall|lab|studio|stage|court|class|form|grade|year|group|teacher|\d\d?[a-f])\b"
)
_STAGE = re.compile(
    r"(?i)\b(week|w/c|round|match ?day|day|morning|afternoon|evening|night|shift|session|break)s?\b"
)
_HELD_HEADER = re.compile(r"(is )?(active|confirmed|accepted|held|running|enabled)")
_NO = re.compile(r"(?i)no?|false|0|nein")

Texts = dict[int, str]
"""By line."""


def ask_about_asides(listing: Listing, sheet: Sheet, unread: list[int], is_weekly: bool) -> None:
    occurrences = Counter(row.line for row in listing.rows)
    repeating = {line for line, times in occurrences.items() if is_weekly or times > 1}
    headings = _headings(sheet, occurrences)
    _ask_whose_heading(listing, headings)
    if not next(_clashes(listing, {}), None):
        return
    if "end date" in sheet.roles:
        _ask_if_daily(listing)
    versions = {n: it for n, it in headings.items() if _VERSION.search(it) or _SITE.search(it)}
    _ask_if_both_hold(listing, "the heading", headings, repeating, versions)
    for index in [*sheet.roles.get("name", [])[:1], *unread]:
        header = sheet.headers[index] or str(index + 1)
        cells = {it.number: it.cells[index] for it in sheet.lines if it.number in occurrences}
        cells = {line: text for line, text in cells.items() if 0 < len(text) <= LONGEST_REMARK}
        where, name = f"the column {header[:LONGEST_REMARK]}", plain(header)
        if (is_off := _NOT_HELD.search(name)) or _HELD_HEADER.fullmatch(name):
            off = {n: it for n, it in cells.items() if bool(_NO.fullmatch(it)) != bool(is_off)}
            _refuse_first(listing, where, off, _involving(listing, off))
        elif index in unread and (_VERSION.search(name) or _parts_every_clash(listing, cells)):
            _ask_if_both_hold(listing, where, cells, repeating, cells)
        else:
            periods = {n: cells[n] for n in repeating & cells.keys() if _PERIOD_HEADER.search(name)}
            _ask_if_both_hold(listing, where, cells, repeating, periods)


def _headings(sheet: Sheet, timed: Collection[int]) -> Texts:
    """The heading that each row stands under, other than a day. The first may be the title."""
    found, above = {}, sheet.title
    for line in sheet.lines:
        if line.number in timed:
            found[line.number] = above
        elif sum(map(bool, line.cells)) == 1:
            text = max(line.cells)[:LONGEST_REMARK]
            above = above if heading_day(text) and not _BOOKABLE.search(text) else text
    return found if {*found.values()} - {sheet.title} else {}


def _ask_whose_heading(listing: Listing, headings: Texts) -> None:
    """Where no row names a room, or none names a person, any heading may, but for a time."""
    rows = [row for row in listing.rows if headings.get(row.line)]
    is_full = any(row.rooms for row in rows) and any(row.people for row in rows)
    idle = {it for it in headings.values() if is_full or _STAGE.search(it) or _PERIOD.search(it)}
    idle = {it for it in idle if not _BOOKABLE.search(it)}
    rows = [row for row in rows if headings[row.line] not in idle]
    for line, heading, _ in overlaps(rows, lambda it: [(key(h := headings[it.line]), h)]):
        fix = "If that is a room, a class or a person, give it a column. If not, give --as-written"
        raise at_line(listing.where, line, f"this overlaps another row under {heading!r}. {fix}")


def _ask_if_daily(listing: Listing) -> None:
    """From Monday to Friday, 9:00 to 15:00, may leave the evenings free."""
    long, daily = set(), []
    for row in listing.rows:
        days, hours = divmod((row.end or row.start) - row.start, DAY)
        if 0 < days <= MAX_DAILY and 0 < hours <= DAY // 2:
            long.add(row.line)
            starts = range(row.start, row.start + days * DAY + 1, DAY)
            daily += [replace(row, start=it, end=it + hours) for it in starts]
        else:
            daily.append(row)
    for line in {*_involving(listing, long)} - {*_involving(replace(listing, rows=daily), long)}:
        fault = "this clashes only if it runs through the nights"
        fix = "If it has the same hours each day, write them in one cell. If not, give --as-written"
        raise at_line(listing.where, line, f"{fault}. {fix}")


def _ask_if_both_hold(
    listing: Listing, where: str, texts: Texts, repeating: Collection[int], apart: Texts
) -> None:
    """Rows that differ in `apart` may never meet. Nor may rows whose texts name other periods."""
    weekly = {line: text for line, text in texts.items() if line in repeating}
    off = {line: text for line, text in texts.items() if _NOT_HELD.search(text)}
    off |= {line: text for line, text in weekly.items() if _NOT_WEEKLY.search(text)}
    _refuse_first(listing, where, off, _involving(listing, off))
    periods = {n: " ".join(it[0] for it in _PERIOD.finditer(text)) for n, text in weekly.items()}
    marks = {line: key(text) for line, text in (periods | apart).items() if text}
    clashes = _clashes(listing, marks) if marks else ()
    parted = (line for line, *pair in clashes if all(pair) and not _coincide(*pair))
    _refuse_first(listing, where, texts, parted)


def _coincide(one: str, other: str) -> bool:
    """Weeks `1-11` and `1-5, 7` do."""
    if not all(re.fullmatch(r"(w\w*)?(\d\d?(-\d\d?)?(, ?|$))+", it) for it in (one, other)):
        return one == other
    ours, theirs = (
        {n for a, b in re.findall(r"(\d+)(?:-(\d+))?", it) for n in range(int(a), int(b or a) + 1)}
        for it in (one, other)
    )
    return one == other or bool(ours & theirs)


def _refuse_first(listing: Listing, where: str, texts: Texts, lines: Iterator[int]) -> None:
    for line in lines:
        fault = f"this clashes only if both rows take place, and {where} says {texts[line]!r}"
        fix = "Remove the rows that do not apply, or give --as-written if all of them do"
        raise at_line(listing.where, line, f"{fault}. {fix}")


def _clashes(listing: Listing, marks: Texts) -> Iterator[tuple[int, str, str]]:
    """Each one's later line, with the marks of both."""

    def claims(row: Row) -> list[tuple[str, str]]:
        return [(key(name), marks.get(row.line, "")) for name in row.people + row.rooms]

    return overlaps(listing.rows, claims)


def _involving(listing: Listing, lines: Collection[int]) -> Iterator[int]:
    """Those of these lines that clash with any."""
    clashes = _clashes(listing, {line: str(line) for line in lines}) if lines else ()
    return (int(mark) for _, *marks in clashes for mark in marks if mark)


def _parts_every_clash(listing: Listing, cells: Texts) -> bool:
    if not 1 < len({*cells.values()}) <= MAX_VERSIONS:
        return False
    enough = next(islice(_clashes(listing, cells), MIN_CLASHES - 1, None), None)
    return bool(enough) and all(one != other for _, one, other in _clashes(listing, cells))
