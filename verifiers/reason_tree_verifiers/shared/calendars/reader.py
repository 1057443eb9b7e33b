"""The busy time in one VCALENDAR. What cannot be read becomes a doubt, never free time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from math import inf

from reason_tree.contract import InputError
from reason_tree_verifiers.shared.calendars import rules
from reason_tree_verifiers.shared.calendars.diary import OFFSETS, Diary, zone_doubt
from reason_tree_verifiers.shared.calendars.events import CalendarEvent, Clocks, read_periods
from reason_tree_verifiers.shared.calendars.lines import Component, UnreadableEntry
from reason_tree_verifiers.shared.calendars.owner import Owner
from reason_tree_verifiers.shared.calendars.rules import Clock, Expander, read_time, utc
from reason_tree_verifiers.shared.calendars.zones import Zones, fixed, named
from reason_tree_verifiers.shared.times.clock import DAY, HOUR, Interval, spoken

MAX_DOUBTS = 50
_TIMELESS = ("VTIMEZONE", "VTODO", "VJOURNAL")


class CalendarReader:
    def __init__(
        self, calendar: Component, where: str, owner: Owner, expander: Expander, diary: Diary
    ) -> None:
        self.calendar, self.where, self.owner = calendar, where, owner
        self.expander, self.diary = expander, diary
        self.zones = Zones(calendar, owner.zone, expander, owner.window)
        self.cancels = calendar.word("METHOD").upper() == "CANCEL"
        self.own_zone = calendar.word("X-WR-TIMEZONE") or calendar.word("TIMEZONE-ID")
        """The zone that the file names for itself. RFC 5545 gives that no meaning."""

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
        uid = family[0].word("UID")
        revision = inf if self.cancels else max(each.sequence for each in family)
        if uid and revision > self.diary.latest.get(uid, 0):
            self.diary.latest[uid] = revision
        if self.cancels:
            return
        blocking = {each: self.owner.is_blocked_by(each) for each in _latest(family)}
        if len(blocking) < len(family):
            self.diary.warnings.add(
                f"Some events in {self.where} are left out, as others have the same UID and a "
                "higher SEQUENCE."
            )
        if any(blocks and self.owner.may_have_declined(c) for c, blocks in blocking.items()):
            self.diary.warnings.add(
                f"{self.where} has declined invitations, which count as busy: give "
                f"{self.owner.name} an email to tell whose they are."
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
        for component, event in (mains | exceptions).items():
            if self.add(event, component.number, series if component in exceptions else []):
                self.warn_about(component, event)
                self.diary.blocking[uid] = revision

    def add(self, event: CalendarEvent, line: int, series: list[CalendarEvent]) -> bool:
        """Add an event, or an exception to these series. Returns whether it surely blocks time."""
        subject, question, readings = self.zone_readings(event)
        if len(readings) > 2:
            if not (event.rules or event.added) and event.period.reach >= 0:  # Most are long past.
                first = utc(event.period.start.wall)
                last = first + event.period.reach
                if last < self.owner.window[0] - 2 * DAY or first > self.owner.window[1] + 2 * DAY:
                    return False
            listed = sum(len(rule.walls) for rule in event.rules) + len(event.added)
            self.expander.spend(max(listed, 1) * len(readings))
        agreed, disputed = {}, set()
        for label, clocks in readings.items():
            spans = list(event.spans(clocks))
            self.expander.spend(len(spans) * (len(readings) <= 2))
            agreed[label] = set(spans)
            if self.owner.edition > 1 and spans:
                if series and all(each.has_dropped(event, clocks) for each in series):
                    agreed[label] = set()
                elif event.may_be_disputed:
                    agreed[label] = set(event.spans(clocks, disputed=False))
            disputed |= set(spans) - agreed[label]
        if disputed:
            place = f"line {line} of {self.where}"
            self.diary.doubt(
                f"the disputed occurrence at {place}",
                f"Ask {self.owner.name} whether their calendar shows the entry at {place} on "
                f"{self.first_day(disputed)}: programs differ. Mend or delete the entry.",
                {"not held": [], "held": disputed},
            )
        if len(readings) > 2:
            self.diary.doubt(subject, question, agreed)
            return False
        either_way = set.intersection(*agreed.values())
        self.diary.doubt(subject, question, {k: spans - either_way for k, spans in agreed.items()})
        return self.diary.add(either_way)

    def first_day(self, spans: set[Interval]) -> str:
        start = min((a for a, b in spans if b > self.owner.window[0]), default=0)
        return spoken(start, self.owner.zone)[: len("Wed 2027-03-10")]

    def zone_readings(self, event: CalendarEvent) -> tuple[str, str, dict[str, Clocks]]:
        """What is missing about its zones, the question to ask, and the clocks for each answer."""
        owner, start = self.owner, event.period.start
        floats = start.zone is None and not start.is_date
        stated = named(owner.floating_zone) if floats and owner.floating_zone else None

        def clocks(floating: Clock | None, offset: int = 0) -> Clocks:
            return lambda zone: (not zone and floating) or self.zones.clock(zone) or fixed(offset)

        unknown = [z for z in event.zones if (z or not stated) and self.zones.clock(z) is None]
        if len(unknown) > 1:
            raise UnreadableEntry("it is in two zones that are both unknown")
        if unknown:
            subject, question = zone_doubt(owner.name)
            if unknown[0] is not None:
                subject = f"the zone {unknown[0]!r} in {self.where}"
                question = (
                    f"Ask {owner.name} what {subject} is: the file does not define it. "
                    "Put its IANA name in the TZID, or export the calendar again."
                )
            return subject, question, {k: clocks(stated, offset) for k, offset in OFFSETS.items()}
        if not floats or stated or self.own_zone in ("", owner.zone):
            return "", "", {"": clocks(stated)}
        if (own := self.zones.clock(self.own_zone)) is None:
            self.diary.warnings.add(
                f"{self.where} names the unknown zone {self.own_zone!r}, so its floating times are "
                f"read in {owner.zone}. If that is wrong, give {owner.name} a `floating_zone`."
            )
            return "", "", {"": clocks(None)}
        subject = f"the zone ({self.own_zone} or {owner.name}'s) of floating times in {self.where}"
        question = (
            f"Ask {owner.name} whether the times with no zone in {self.where} are in {owner.zone} "
            f"or, as the file says, in {self.own_zone}. Give that as `floating_zone`."
        )
        return subject, question, {f"{owner.name}'s": clocks(None), "the file's": clocks(own)}

    def warn_about(self, component: Component, event: CalendarEvent) -> None:
        """Where some programs would show this event as taking other time."""
        if "X-APPLE-TRAVEL-DURATION" in component.raw:
            self.diary.warnings.add(
                f"Travel time in {self.where} does not count as busy; a `buffer` can stand for it."
            )
        start = event.period.start
        if start.zone == "UTC" and event.rules and self.own_zone:
            clock, walls = self.zones.clock(self.own_zone), [start.wall, *event.rules[0].walls]
            if clock and len({clock(wall) - utc(wall) for wall in walls}) > 1:
                self.diary.warnings.add(
                    f"The series at line {component.number} of {self.where} keeps its time in UTC, "
                    f"as RFC 5545 says. Some programs move it with the clocks of {self.own_zone}."
                )

    def read_feed(self, feed: Component) -> Interval:
        """Add a VFREEBUSY's periods. Returns the time that it covers."""
        if feed.garbled:
            raise UnreadableEntry(f"line {feed.garbled} is no known property")
        for line in feed.each("FREEBUSY"):
            kind = str(line.parameters.get("FBTYPE")).upper()
            if kind != "FREE" and (kind != "BUSY-TENTATIVE" or self.owner.tentative_blocks):
                for period in read_periods(line):
                    self.add(CalendarEvent(period, blocks=True), feed.number, [])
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
        line = each.one("RECURRENCE-ID")
        versions.setdefault(line and read_time(line), []).append((each.sequence, each))
    kept = []
    for rivals in versions.values():
        highest = max(number for number, _ in rivals)
        kept += [each for number, each in rivals if number == highest]
    return kept
