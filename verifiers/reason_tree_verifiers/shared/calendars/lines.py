"""An iCalendar file as components, cut down to the lines that bear on time.

Titles, places and descriptions are dropped here, unparsed, so nothing later can leak them.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from icalendar.parser import Contentline

from reason_tree.contract import InputError

MAX_NESTING = 10
MAX_COMPONENTS = 500_000
KEPT = frozenset(
    "DTSTART DTEND DURATION RRULE RDATE EXDATE EXRULE RECURRENCE-ID UID SEQUENCE STATUS TRANSP "  # noqa: SIM905
    "ATTENDEE FREEBUSY TZID TZOFFSETFROM TZOFFSETTO "
    "X-MICROSOFT-CDO-BUSYSTATUS X-MICROSOFT-RRULE X-CLIPSTART X-CLIPEND".split()
)
_KEPT_SINCE_2 = (
    *("METHOD", "X-WR-TIMEZONE", "TIMEZONE-ID"),
    *("X-MICROSOFT-MSNCALENDAR-BUSYSTATUS", "X-APPLE-TRAVEL-DURATION"),
)
_PROSE = ("SUMMARY", "DESCRIPTION", "LOCATION", "COMMENT", "X-")
_HARMLESS = (
    *("DTSTAMP", "CREATED", "LAST-", "ACKNOWLEDGED", "TRIGGER", "TZUNTIL", "DUE", "COMPLETED"),
    *("REFRESH-INTERVAL", "REQUEST-STATUS", "RELATED-TO", "CATEGORIES", "CONTACT", "URL"),
)
_HARMLESS_SINCE_2 = (
    *("RESOURCES", "ORGANIZER", "ATTACH", "CLASS", "GEO", "PRIORITY", "PRODID", "TZNAME", "TZURL"),
    *("NAME", "COLOR", "IMAGE", "CONFERENCE", "SOURCE", "LINK", "REFID", "CONCEPT", "BUSYTYPE"),
    *("STYLED-DESCRIPTION", "STRUCTURED-DATA", "CALENDAR-ADDRESS", "ESTIMATED-DURATION"),
)
"""The other registered properties whose value may look like a time, as the room P101 does."""
_HOLDS_A_TIME = re.compile(r":(20\d{6}(T\d{6}Z?)?([,/]|\s*$)|PT?\d[\dTWDHMS]*\s*$)|FREQ=")
"""An unknown property with such a value is probably a misspelt DTEND, DURATION or RRULE."""
_NAME = re.compile(r"([A-Za-z0-9_-]*)[ \t]*([:;]?)")
_OPENINGS = ("BEGIN:VEVENT", "BEGIN:VFREEBUSY")
_LIKE_A_TIME = re.compile(r"\d{8}T\d{6}|FREQ=")


class UnreadableEntry(ValueError):
    """What is wrong with one component, in words that quote none of its text."""


class ContentLine(NamedTuple):
    name: str
    parameters: Any
    value: str


@dataclass(slots=True, eq=False)
class Component:
    kind: str
    number: int
    """The line on which it begins."""
    raw: dict[str, list[str]] = field(default_factory=dict)
    children: "list[Component]" = field(default_factory=list)
    garbled: int | None = None
    """The number of a line that is not a valid property, but may have been meant as one."""
    titled: bool = False

    def each(self, name: str) -> list[ContentLine]:
        return [_parse(name, text) for text in self.raw.get(name, ())]

    def one(self, name: str) -> ContentLine | None:
        texts = self.raw.get(name)
        if texts and len(set(texts)) > 1:
            raise UnreadableEntry(f"it has two different {name} lines")
        return _parse(name, texts[0]) if texts else None

    @property
    def sequence(self) -> int:
        """Its revision number."""
        text = self.word("SEQUENCE")
        return int(text) if text.isdecimal() and len(text) < 20 else 0

    def word(self, name: str) -> str:
        """The value of a simple property; nothing, if it is absent or stated in two ways."""
        values = {text.partition(":")[2].strip() for text in self.raw.get(name, ())}
        return values.pop() if len(values) == 1 else ""


def _parse(name: str, text: str) -> ContentLine:
    if text[len(name) : len(name) + 1] == ":":
        return ContentLine(name, {}, text[len(name) + 1 :].strip())
    try:
        _, parameters, value = Contentline(text).raw_parts()
    except ValueError:
        raise UnreadableEntry(f"its {name} line is malformed") from None
    return ContentLine(name, parameters, value.strip())


def read_calendars(
    lines: Iterable[str], where: str, edition: int, words: Collection[str] = ()
) -> list[Component]:
    """Each VCALENDAR in the file. A file that is cut short or out of shape is refused whole.

    `words` names properties to keep as well, for a timetable whose titles are asked about.
    """

    def refuse(number: int, fault: str) -> InputError:
        message = f"{where}, line {number}: {fault}. Export the calendar again, as UTF-8 .ics."
        return InputError(message, "bad_calendar", row=number)

    harmless = _PROSE + _HARMLESS + _HARMLESS_SINCE_2 * (edition > 1)
    stack, in_prose, components = [Component("", 1)], False, 0
    for number, line in _unfold(lines):
        match = _NAME.match(line)
        assert match
        name, top = match[1].upper(), stack[-1]
        if name in ("BEGIN", "END") and match[2] == ":":
            kind = line[match.end() :].strip().upper()
            if name == "END" and (top.kind != kind or not kind):
                raise refuse(number, f"this END does not match the BEGIN on line {top.number}")
            if name == "END":
                stack.pop()
            elif (kind == "VCALENDAR") != (len(stack) == 1) or len(stack) > MAX_NESTING:
                raise refuse(number, "this BEGIN is out of place")
            elif (components := components + 1) > MAX_COMPONENTS:
                message = f"{where}: past the limit of {MAX_COMPONENTS:,} entries; export less"
                raise InputError(message, "too_large")
            else:
                stack.append(Component(kind, number))
                top.children.append(stack[-1])
        elif len(stack) == 1 and name != "X-COMMENT":
            raise refuse(number, "expected BEGIN:VCALENDAR")
        elif match[2] and (name in KEPT or (edition > 1 and name in _KEPT_SINCE_2)):
            top.raw.setdefault(name, []).append(line)
        elif match[2] and name:
            top.titled |= name == "SUMMARY"
            if name in words:
                top.raw.setdefault(name, []).append(line)
            if not name.startswith(harmless) and _HOLDS_A_TIME.search(line):
                top.garbled = number
        elif in_prose and match[1] not in KEPT and not _LIKE_A_TIME.search(line):
            continue  # Some programs break a description's lines without folding them.
        else:
            top.garbled = number
        in_prose = name.startswith(_PROSE) or (in_prose and name not in (*KEPT, "BEGIN", "END"))
    if len(stack) > 1:
        raise refuse(stack[-1].number, "this BEGIN has no END, so the file is cut short")
    if not stack[0].children:
        raise refuse(1, "the file is empty")
    return stack[0].children


def _unfold(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    parts: list[str] = []
    first = 1
    for number, line in enumerate(lines, 1):
        line = line.rstrip("\n")
        # An event indented by hand would vanish into the line above it.
        if parts and line.startswith((" ", "\t")) and line.strip().upper() not in _OPENINGS:
            parts.append(line[1:])
        elif line.strip():
            if parts:
                yield first, "".join(parts)
            first, parts = number, [line.lstrip("\ufeff \t")]
    if parts:
        yield first, "".join(parts)
