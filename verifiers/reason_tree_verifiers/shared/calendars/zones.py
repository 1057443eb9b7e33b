"""What a TZID means in one calendar. Nothing is remembered from one file to the next."""

from bisect import bisect_right
from datetime import datetime, timedelta

from icalendar.prop import vUTCOffset
from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

from reason_tree_verifiers.shared.calendars.lines import Component, UnreadableEntry
from reason_tree_verifiers.shared.calendars.rules import Clock, Expander, WallTime, read_time, utc
from reason_tree_verifiers.shared.times.clock import DAY, Interval, iana_name, zone


def fixed(offset: int) -> Clock:
    return lambda wall: utc(wall) - offset


def named(name: str) -> Clock:
    rules = zone(name)
    return lambda wall: int(wall.replace(tzinfo=rules).timestamp())


class Zones:
    """Looks up a TZID as an IANA `Area/City`, then in the file, then as any other known name.

    IANA comes first because exports abridge a city's rules. The file comes before other names
    because it may define `GMT` as London's time.
    """

    def __init__(
        self, calendar: Component, owner: str | None, expander: Expander, window: Interval
    ) -> None:
        self._expander = expander
        self._latest = window[1] + 400 * DAY
        self._defined: dict[str, list[Component]] = {}
        for each in calendar.children:
            if each.kind == "VTIMEZONE":
                self._defined.setdefault(_plain(each.word("TZID")), []).append(each)
        self._clocks: dict[str | None, Clock | None] = {"UTC": utc}
        self._clocks[None] = named(owner) if owner else None

    def clock(self, tzid: str | None) -> Clock | None:
        """`None` for a zone that nothing defines. No TZID means the owner's zone."""
        if tzid not in self._clocks:
            self._clocks[tzid] = self._find(_plain(tzid or ""))
        return self._clocks[tzid]

    def _find(self, tzid: str) -> Clock | None:
        if "/" in tzid and iana_name(tzid) == tzid:
            return named(tzid)
        if definitions := self._defined.get(tzid):
            try:
                changes, *others = (self._changes(each) for each in definitions)
            except ValueError:
                return None
            return _clock(changes) if changes and all(c == changes for c in others) else None
        # A leading slash marks a maker's prefix, as in /mozilla.org/20050126_1/Europe/Berlin.
        parts = tzid.split("/") if tzid.startswith("/") else []
        guesses = [tzid, WINDOWS_TO_OLSON.get(tzid, ""), *("/".join(parts[-n:]) for n in (3, 2, 1))]
        name = next(filter(None, map(iana_name, guesses)), None)
        return named(name) if name else None

    def _changes(self, definition: Component) -> list[tuple[datetime, int, int]]:
        """Each change as its wall time, and the offsets before and after."""
        changes = []
        for period in definition.children:
            start = period.one("DTSTART")
            if start is None or period.garbled:
                raise UnreadableEntry
            before, after = (
                int(vUTCOffset.from_ical(period.word(name)).total_seconds())
                for name in ("TZOFFSETFROM", "TZOFFSETTO")
            )
            onsets = [read_time(start)]
            for line in period.each("RDATE"):
                onsets += [read_time(line, text) for text in line.value.split(",")]
            walls = [t.wall + timedelta(seconds=before if t.zone == "UTC" else 0) for t in onsets]
            for line in period.each("RRULE"):
                listed, until, _ = self._expander.expand(
                    line, WallTime(walls[0], None, False), 0, self._latest
                )
                # Changes are months apart, so the zone of an UNTIL cannot matter.
                walls += [w for w in listed if not until or (w - until.wall).days < 1]
            changes += [(wall, before, after) for wall in walls]
        return sorted(changes)


def _clock(changes: list[tuple[datetime, int, int]]) -> Clock:
    # As RFC 5545 says, the old offset holds through a skipped hour, and a repeated one.
    edges = [utc(wall) + max(after - before, 0) for wall, before, after in changes]
    offsets = [changes[0][1], *(after for _, _, after in changes)]
    return lambda wall: utc(wall) - offsets[bisect_right(edges, utc(wall))]


def _plain(tzid: str) -> str:
    return tzid.replace("\\", "").strip().strip('"')
