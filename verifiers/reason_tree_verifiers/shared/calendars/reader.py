"""The busy time in one calendar file. What cannot be read becomes a doubt, never free time."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import NamedTuple

from reason_tree.contract import InputError
from reason_tree_verifiers.shared.calendars import rules
from reason_tree_verifiers.shared.calendars.diary import OFFSETS, Diary, zone_doubt
from reason_tree_verifiers.shared.calendars.events import CalendarEvent, read_periods
from reason_tree_verifiers.shared.calendars.lines import Component, UnreadableEntry, read_calendars
from reason_tree_verifiers.shared.calendars.rules import Expander, read_time, utc
from reason_tree_verifiers.shared.calendars.zones import Zones, fixed
from reason_tree_verifiers.shared.times.clock import DAY, HOUR, Interval

MAX_BYTES = 100_000_000
MAX_DOUBTS = 50
_TIMELESS = ("VTIMEZONE", "VTODO", "VJOURNAL")


class Owner(NamedTuple):
    """All that a calendar's reading depends on, beside its bytes."""

    name: str
    zone: str | None
    email: str | None
    tentative_blocks: bool
    declined_blocks: bool
    window: Interval


@lru_cache(maxsize=1024)
def read_file(location: Path, where: str, sha256: str, owner: Owner) -> Diary:
    """Cached by digest, so that the search and the verifier parse a file once between them."""
    if location.stat().st_size > MAX_BYTES:
        raise InputError(f"{where}: larger than the limit of {MAX_BYTES:,} bytes", "too_large")
    data = location.read_bytes()
    if hashlib.sha256(data).hexdigest() != sha256:
        raise InputError(f"{where} changed while it was being read; try again", "unreadable")
    diary, expander = Diary(owner.window), Expander()
    # Bad bytes are replaced: only titles hold non-ASCII text, and exports fold it mid-character.
    for calendar in read_calendars(TextIOWrapper(BytesIO(data), "utf-8-sig", "replace"), where):
        _CalendarReader(calendar, where, owner, expander, diary).read()
    return diary


class _CalendarReader:
    def __init__(
        self, calendar: Component, where: str, owner: Owner, expander: Expander, diary: Diary
    ) -> None:
        self.calendar, self.where, self.owner = calendar, where, owner
        self.expander, self.diary = expander, diary
        self.zones = Zones(calendar, owner.zone, expander, owner.window)

    def read(self) -> None:
        families: dict[str | int, list[Component]] = {}
        feeds, strays = [], {}
        if "DTSTART" in self.calendar.raw or self.calendar.garbled:
            strays[self.calendar] = "it has lines that belong to no event"
        for each in self.calendar.children:
            if any(inner.kind in ("VEVENT", "VFREEBUSY") for inner in each.children):
                strays[each] = "it has an event inside it"
            elif _is_event(each):
                families.setdefault(each.word("UID") or each.number, []).append(each)
            elif each.kind == "VFREEBUSY":
                feeds.append(each)
            elif each.kind == "VAVAILABILITY" or (
                "DTSTART" in each.raw and each.kind not in _TIMELESS
            ):
                strays[each] = "it is of a kind that is not supported"
        for each, fault in strays.items():
            with self.reading([each, *each.children]):
                raise UnreadableEntry(fault)
        for family in families.values():
            with self.reading(family):
                self.read_family(family)
        covered = []
        for feed in feeds:
            with self.reading([feed]):
                covered.append(self.read_feed(feed))
        if covered and not families:
            self.doubt_the_rest(covered)
        with self.reading([self.calendar]):  # Outlook notes the dates that were chosen for export.
            self.doubt_the_rest([self.bounds(self.calendar, "X-CLIPSTART", "X-CLIPEND")])

    @contextmanager
    def reading(self, family: list[Component]) -> Iterator[None]:
        try:
            yield
        except UnreadableEntry as fault:
            self.doubt(family, str(fault))
        except OverflowError:
            self.doubt(family, "its times are out of range")
        except rules.TooManyOccurrences:
            raise InputError(
                f"{self.where}, line {family[0].number}: the events up to here, or their zones' "
                "rules, repeat too often to list. Remove this one, give its RRULE an end, shorten "
                "the window, or supply any zone that is unknown.",
                "too_large",
                row=family[0].number,
            ) from None
        if len(self.diary.doubts) > MAX_DOUBTS:
            first = next(iter(self.diary.doubts.values())).question
            message = f"{self.where}: past the limit of {MAX_DOUBTS} entries in doubt. {first}"
            raise InputError(message, "too_large")

    def read_family(self, family: list[Component]) -> None:
        """The components of one UID: series or separate events, and their exceptions."""
        blocking = {each: self.blocks(each) for each in _latest(family)}
        if len(blocking) < len(family):
            self.diary.warnings.add(
                f"Some events in {self.where} are left out, as others have the same UID and a "
                "higher SEQUENCE."
            )
        if not any(blocking.values()) and not any(each.garbled for each in blocking):
            return
        mains = {
            c: CalendarEvent.read(c, b) for c, b in blocking.items() if "RECURRENCE-ID" not in c.raw
        }
        series = [e for c, e in mains.items() if "RRULE" in c.raw or e.added] or [*mains.values()]
        for component in blocking:
            if mains and component not in mains:
                _drop_copied_rules(component, mains)
        exceptions = {
            component: CalendarEvent.read(component, blocks, series[0] if series else None)
            for component, blocks in blocking.items()
            if component not in mains
        }
        for event in series:
            event.exceptions = list(exceptions.values())
        for component, event in (mains | exceptions).items():
            event.expand(component, self.expander, self.owner.window)
        for event in (mains | exceptions).values():
            self.add(event)

    def add(self, event: CalendarEvent) -> None:
        unknown = [zone for zone in event.zones if self.zones.clock(zone) is None]
        if len(unknown) > 1:
            raise UnreadableEntry("it is in two zones that are both unknown")

        def placed(offset: int) -> Iterator[Interval]:
            return event.spans(lambda zone: self.zones.clock(zone) or fixed(offset))

        if not unknown:
            spans = list(placed(0))
            self.expander.spend(len(spans))
            self.diary.add(spans)
            return
        if not (event.rules or event.added) and event.period.reach >= 0:  # Most are long past.
            first = utc(event.period.start.wall)
            last = first + event.period.reach
            if last < self.owner.window[0] - 2 * DAY or first > self.owner.window[1] + 2 * DAY:
                return
        listed = sum(len(walls) for walls, _ in event.rules) + len(event.added)
        self.expander.spend(max(listed, 1) * len(OFFSETS))
        subject, question = zone_doubt(self.owner.name)
        if unknown[0] is not None:
            subject = f"the zone {unknown[0]!r} in {self.where}"
            question = (
                f"Ask {self.owner.name} what {subject} is: the file does not define it. "
                "Put its IANA name in the TZID, or export the calendar again."
            )
        choices = {label: list(placed(offset)) for label, offset in OFFSETS.items()}
        self.diary.doubt(subject, question, choices)

    def blocks(self, event: Component) -> bool:
        status, shown = event.word("STATUS").upper(), event.word("X-MICROSOFT-CDO-BUSYSTATUS")
        shown = shown.upper()
        if status == "CANCELLED" or shown == "FREE":
            return False
        transparent = event.word("TRANSP").upper() == "TRANSPARENT"
        if transparent and shown not in ("BUSY", "OOF", "OUTOFOFFICE", "TENTATIVE"):
            return False
        replies = self.replies(event)
        if replies == {"DECLINED"}:
            return self.owner.declined_blocks
        tentative = "TENTATIVE" in (status, shown) or replies == {"TENTATIVE"}
        return self.owner.tentative_blocks or not tentative

    def replies(self, event: Component) -> set[str]:
        """The owner's own, among the attendees'."""
        email = (self.owner.email or "").casefold()
        lines = [text.casefold() for text in event.raw.get("ATTENDEE", ())]
        if not email and not self.owner.declined_blocks and any("=declined" in t for t in lines):
            self.diary.warnings.add(
                f"{self.where} has declined invitations, which count as busy: give "
                f"{self.owner.name} an email to tell whose they are."
            )
        if not email or not any(email in text for text in lines):
            return set()
        with suppress(UnreadableEntry):
            return {
                str(line.parameters.get("PARTSTAT")).upper()
                for line in event.each("ATTENDEE")
                if line.value.casefold().removeprefix("mailto:") == email
                or str(line.parameters.get("EMAIL")).casefold() == email
            }
        return set()

    def read_feed(self, feed: Component) -> Interval:
        """Add a VFREEBUSY's periods. Returns the time that it covers."""
        if feed.garbled:
            raise UnreadableEntry(f"line {feed.garbled} is no known property")
        for line in feed.each("FREEBUSY"):
            kind = str(line.parameters.get("FBTYPE")).upper()
            if kind != "FREE" and (kind != "BUSY-TENTATIVE" or self.owner.tentative_blocks):
                for period in read_periods(line):
                    self.add(CalendarEvent(period, blocks=True))
        return self.bounds(feed, "DTSTART", "DTEND")

    def doubt_the_rest(self, covered: list[Interval]) -> None:
        """A file says nothing of the time outside the range that it states."""
        silent, reached = [], self.owner.window[0]
        for start, end in [*sorted(covered), (self.owner.window[1],) * 2]:
            silent.append((reached, start))
            reached = max(reached, end)
        self.diary.doubt(
            f"the time that {self.where} does not cover",
            f"Ask {self.owner.name} for an export that covers the whole window.",
            {"free": [], "busy": silent},
        )

    def bounds(self, component: Component, first: str, last: str) -> Interval:
        start, end = self.owner.window
        return self.instant(component, first, start), self.instant(component, last, end)

    def instant(self, component: Component, name: str, default: int) -> int:
        if (line := component.one(name)) is None:
            return default
        time = read_time(line)
        if (clock := self.zones.clock(time.zone)) is None:
            raise UnreadableEntry(f"the zone of its {name} is unknown")
        return clock(time.wall)

    def doubt(self, family: list[Component], fault: str) -> None:
        """All the time from its earliest start on may be taken; all, if that is unknown."""
        start, end = self.owner.window
        with suppress(UnreadableEntry, OverflowError, rules.TooManyOccurrences):
            if all(_is_event(each) and "RDATE" not in each.raw for each in family):
                start = min(map(self.earliest, family))
        place = f"line {family[0].number} of {self.where}"
        self.diary.doubt(
            f"the unreadable entry at {place}",
            f"Mend the entry at {place} ({fault}), or ask {self.owner.name} when it is.",
            {"taken to block nothing": [], "taken to block all that it could": [(start, end)]},
        )

    def earliest(self, event: Component) -> int:
        if (line := event.one("DTSTART")) is None:
            raise UnreadableEntry
        time = read_time(line)
        clock = self.zones.clock(time.zone)
        start = clock(time.wall) if clock else utc(time.wall) - 14 * HOUR
        with suppress(UnreadableEntry):  # The two ends may have been swapped.
            return min(start, self.instant(event, "DTEND", start))
        return start


def _is_event(component: Component) -> bool:
    """Google has written each busy time as a VFREEBUSY with a title and no periods."""
    if component.kind == "VFREEBUSY":
        return component.titled and "FREEBUSY" not in component.raw
    return component.kind == "VEVENT"


def _drop_copied_rules(exception: Component, series: Iterable[Component]) -> None:
    """Some programs make an exception by copying its series, rules and all."""
    for name in ("RRULE", "RDATE"):
        if name in exception.raw and exception.raw[name] not in [s.raw.get(name) for s in series]:
            raise UnreadableEntry(f"an exception to its series has its own {name}")
    for name in ("RRULE", "RDATE", "EXDATE"):
        exception.raw.pop(name, None)


def _latest(family: list[Component]) -> list[Component]:
    """A higher SEQUENCE supersedes a lower. With the same one, both are separate events."""
    if not family[1:]:
        return family
    versions: dict[object, list[tuple[int, Component]]] = {}
    for each in family:
        line, sequence = each.one("RECURRENCE-ID"), each.word("SEQUENCE")
        number = int(sequence) if sequence.isdecimal() and len(sequence) < 20 else 0
        versions.setdefault(line and read_time(line), []).append((number, each))
    kept = []
    for rivals in versions.values():
        highest = max(number for number, _ in rivals)
        kept += [each for number, each in rivals if number == highest]
    return kept
