"""A timetable's rows, from an .ics file. Its times are read as any calendar's are."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO, TextIOWrapper
from typing import NamedTuple

from icalendar.parser import unescape_backslash

from reason_tree_adapters.schedule.sheets import doubts
from reason_tree_adapters.schedule.sheets.cells import tidy
from reason_tree_adapters.schedule.sheets.names import NameReader, Spellings, is_placeholder, key
from reason_tree_adapters.schedule.sheets.rows import (
    NO_ZONE,
    Layout,
    Listing,
    Row,
    Setting,
    at_line,
)
from reason_tree_verifiers.shared.calendars.diary import CALENDAR_RULES, Diary
from reason_tree_verifiers.shared.calendars.events import CalendarEvent
from reason_tree_verifiers.shared.calendars.lines import Component, UnreadableEntry, read_calendars
from reason_tree_verifiers.shared.calendars.owner import Owner
from reason_tree_verifiers.shared.calendars.reader import CalendarReader
from reason_tree_verifiers.shared.calendars.rules import Expander, read_time, utc
from reason_tree_verifiers.shared.times.clock import DAY, Interval, iana_name, instant_of, spoken
from reason_tree_verifiers.shared.wording import some

PERSON = "X-REASON-TREE-PERSON"
"""We write one for each who attends, since an ATTENDEE needs an address."""
_WORDS = ("SUMMARY", "LOCATION", "ORGANIZER", PERSON)
_ONE_ADDRESS = "attendees who share an address are one person"
_ALL_TIME = instant_of("1971-01-02T00:00Z"), instant_of("2399-01-01T00:00Z")


class _Organizer(Owner):
    """Every event is in the timetable, though it may leave a subscriber free."""

    def is_blocked_by(self, event: Component) -> bool:
        return event.word("STATUS").upper() not in ("CANCELLED", "CANCELED")

    def may_have_declined(self, event: Component) -> bool:
        return False


class _Reader(CalendarReader):
    """Keeps each event's own times, and refuses what a diary would hold in doubt."""

    found: list[tuple[int, CalendarEvent, list[Interval]]]

    def add(self, event: CalendarEvent, line: int, series: list[CalendarEvent]) -> bool:
        _, _, readings = self.zone_readings(event)
        blocks = super().add(event, line, series)
        if self.diary.doubts:
            subject = next(iter(self.diary.doubts))
            fix = "Give the zone's IANA name" if len(readings) > 1 else "Mend or delete it"
            raise at_line(self.where, line, f"this event depends on {subject}. {fix}")
        if len(readings) == 1 or blocks:
            self.found.append((line, event, sorted(set(event.spans(*[*readings.values()][:1])))))
        return blocks

    def doubt(self, family: list[Component], fault: str) -> None:
        raise at_line(self.where, family[0].number, f"cannot read this entry: {fault}. Mend it")

    def doubt_the_rest(self, covered: list[Interval]) -> None:
        """Only the events in the file are asked about."""

    def warn_about(self, component: Component, event: CalendarEvent) -> None:
        """Travel time and other programs' habits are no part of a timetable."""


class _Attendee(NamedTuple):
    name: str
    email: str
    is_room: bool


def read_icalendar(data: bytes, where: str, layout: Layout, setting: Setting) -> Listing:
    # Exports fold a line in the middle of a character, so such folds go before it is decoded.
    data = re.sub(rb"\r?\n[ \t]([\x80-\xbf]+)", rb"\1\r\n ", data)
    lines = TextIOWrapper(BytesIO(data), "utf-8-sig", "replace")
    calendars = read_calendars(lines, where, CALENDAR_RULES, _WORDS)
    events = {each.number: each for calendar in calendars for each in calendar.children}
    listing, zones, free = Listing(where), set[str | None](), []
    known = Spellings([*setting.people, *setting.rooms], setting.emails)
    names = NameReader(known, layout.name_separator, ())
    guests = _Guests([*events.values()], names, listing, {*setting.emails.values()})
    window = _window([*events.values()], setting, listing)
    expander = Expander(CALENDAR_RULES)
    for calendar in calendars:
        own = iana_name(calendar.word("X-WR-TIMEZONE"))
        zone = setting.zone or own or "UTC"
        owner = _Organizer("its owner", zone, own or zone, None, CALENDAR_RULES, True, True, window)
        reader = _Reader(calendar, where, owner, expander, diary := Diary(window))
        reader.found = []
        reader.read()
        if diary.warnings:
            listing.notes.append("an event is left out where its UID has a higher SEQUENCE")
        for line, event, spans in reader.found:
            component, start = events[line], event.period.start
            is_free = component.word("TRANSP").upper() == "TRANSPARENT"
            if start.is_date and is_free and not setting.has_problem:
                free.append(line)
                continue
            if start.zone is None and setting.has_problem and not (setting.zone or own):
                raise at_line(where, line, "its time has no zone; give --zone")
            zones.add(own or iana_name(start.zone or "") or start.zone)
            name, people, rooms = guests.of(component)
            host = known.find(component.word("ORGANIZER").lower().removeprefix("mailto:"))
            # An event with no end takes no time, unless a problem says how long it is.
            has_end = start.is_date or event.period.reach or not setting.has_problem
            for first, last in spans:
                if first < window[1] and max(last, first + 1) > window[0]:
                    end = last if has_end else None
                    listing.add(Row(line, name, first, end, people[:], rooms[:], is_free, host))
    listing.note_lines(free, "all-day events that are marked free are left out")
    if None in zones and not setting.zone:
        listing.notes.append(
            NO_ZONE if len(zones) == 1 else "times that name no zone are read as UTC"
        )
    listing.zone = iana_name(next(iter(zones)) or "") if len(zones) == 1 else None
    listing.rows.sort(key=lambda row: (row.line, row.start))
    if not setting.has_problem:
        doubts.ask_about_parts(listing, names)
        if any("ORGANIZER" in each.raw for each in events.values()):
            listing.notes.append("an ORGANIZER counts only where they are an ATTENDEE too")
    if names.placeholders:
        listing.notes.append(f"no person or room is taken from {some([*names.placeholders], 8)}")
    return listing


def _window(events: list[Component], setting: Setting, listing: Listing) -> Interval:
    """All time, but a series with no end must be cut off somewhere."""
    if setting.window and not setting.has_problem:
        return setting.window
    timed = [each for each in events if each.kind == "VEVENT"]
    rules = (text.upper() for each in timed for text in each.raw.get("RRULE", ()))
    if all("COUNT=" in rule or "UNTIL=" in rule for rule in rules):
        return _ALL_TIME
    starts = [0]
    for event in timed:
        with suppress(UnreadableEntry):
            starts += [utc(read_time(line).wall) for line in event.each("DTSTART")]
    last = setting.window[1] if setting.window else max(starts) // DAY * DAY + 366 * DAY
    listing.notes.append(f"a series with no end makes the check stop at {spoken(last)} UTC")
    return _ALL_TIME[0], min(last, _ALL_TIME[1])


def _text(event: Component, name: str) -> list[str]:
    return [" ".join(tidy(unescape_backslash(line.value)).split()) for line in event.each(name)]


def _attendees(event: Component) -> Iterator[_Attendee]:
    for line in event.each("ATTENDEE"):
        said = {name: str(line.parameters.get(name, "")).upper() for name in ("PARTSTAT", "ROLE")}
        is_room = str(line.parameters.get("CUTYPE")).upper() in ("ROOM", "RESOURCE")
        absent = said["ROLE"] == "NON-PARTICIPANT" and not is_room
        if not absent and said["PARTSTAT"] not in ("DECLINED", "DELEGATED"):
            # pentabarf and frab give a speaker's name, and `invalid:nomail` or a page.
            address = re.fullmatch(r"(?:mailto:)?([^:/]+@[^:/]+)", line.value.casefold())
            called = line.parameters.get("CN", "")
            name = " ".join(tidy(", ".join(called) if isinstance(called, list) else called).split())
            yield _Attendee(name, address[1] if address else "", is_room)


def _declined(event: Component) -> set[str]:
    """A room that turns a booking down is still named in LOCATION."""
    said = (line.parameters for line in event.each("ATTENDEE"))
    return {key(str(it.get("CN"))) for it in said if str(it.get("PARTSTAT")).upper() == "DECLINED"}


class _Guests:
    """Who and where each event is. One address is one person, however they are called."""

    def __init__(
        self, events: list[Component], names: NameReader, listing: Listing, addressed: set[str]
    ) -> None:
        """`addressed` are those whose address the problem gives."""
        self.names, self.listing, self.addressed = names, listing, addressed
        self._called: dict[str, dict[str, None]] = defaultdict(dict)
        self._addresses: dict[str, set[str]] = defaultdict(set)
        for event in events:
            with suppress(UnreadableEntry):
                for name, email, _ in _attendees(event):
                    if name and email and name.casefold() != email:
                        self._called[email][name] = None
                        self._addresses[name].add(email)
        listing.lists_everyone = any(PERSON in event.raw for event in events)

    def of(self, event: Component) -> tuple[str, list[str], list[str]]:
        try:
            title, people = " ".join(_text(event, "SUMMARY")), _text(event, PERSON)
            rooms = [room for text in _text(event, "LOCATION") for room in self.names.rooms(text)]
            # In a file of ours that was edited since, ATTENDEE is what the editor saw.
            is_invitation = bool(self.addressed) and "ATTENDEE" in event.raw
            attendees = list(_attendees(event)) if is_invitation or not people else []
            people = [name for name in people if not (is_invitation and name in self.addressed)]
            rooms = [room for room in rooms if key(room) not in _declined(event)]
        except UnreadableEntry as fault:
            raise at_line(self.listing.where, event.number, f"{fault}. Mend it") from None
        self._note(self.listing.people_from, PERSON, people)
        self._note(self.listing.rooms_from, "LOCATION", rooms)
        if event.word("UID").startswith("pretalx-") and " - " in f"{title} ":
            title, _, speakers = f"{title} ".rpartition(" - ")
            people += [name for each in speakers.split(",") if (name := each.strip())]
            self._note(self.listing.people_from, "the end of SUMMARY", people)
        booked = [self._name(each) for each in attendees if each.is_room]
        self._note(self.listing.rooms_from, "ATTENDEE", booked)
        invited = [self._name(each) for each in attendees if not each.is_room]
        self._note(self.listing.people_from, "ATTENDEE", invited)
        return title, self._distinct(people + invited), self._distinct(rooms + booked)

    def _name(self, attendee: _Attendee) -> str:
        name, email, _ = attendee
        if known := self.names.known.find(email) or self.names.known.find(name):
            return known
        if re.match("no-?(reply|mail)|invalid|unknown", email) or len(self._called[email]) > 3:
            return name  # Many people are given this address.
        if len(self._called[email]) > 1:
            self.listing.note_once(_ONE_ADDRESS)
        name = next(iter(self._called[email]), name)
        return f"{name} <{email}>" if email and len(self._addresses[name]) > 1 else name or email

    def _distinct(self, names: list[str]) -> list[str]:
        real = []
        for name in filter(None, names):
            if (known := self.names.known.find(name)) or not is_placeholder(name):
                real.append(known or name)
            else:
                self.names.placeholders[name] = None
        return list(dict.fromkeys(real))

    @staticmethod
    def _note(sources: list[str], source: str, names: list[str]) -> None:
        if names and source not in sources:
            sources.append(source)
