"""A timetable on its own. Each row becomes a meeting at a fixed time, so only a clash fails."""

from collections import Counter
from dataclasses import replace
from typing import Any

from pydantic import Field

from reason_tree.contract import InputError, did_you_mean, warn
from reason_tree_adapters.schedule.sheets.lookalikes import ask_about_lookalikes
from reason_tree_adapters.schedule.sheets.names import key
from reason_tree_adapters.schedule.sheets.rows import Layout, Listing, Row, at_line, lines_text
from reason_tree_verifiers.schedule.problem import MAX_MEETINGS
from reason_tree_verifiers.shared.times.clock import MINUTE, Interval, duration_text, local, stamp
from reason_tree_verifiers.shared.wording import count, some

_LONGEST = 150


class BookingOptions(Layout):
    merge_rows: bool = Field(
        False, description="In a timetable alone: rows of one name, time and room are one meeting."
    )
    owner: str | None = Field(
        None, min_length=1, description="In a timetable alone: this person attends all of it."
    )
    shared: list[str] = Field(
        default=[],
        description="In a timetable alone: a room or a name that several rows may have at once.",
    )
    as_written: bool = Field(
        False,
        description="In a timetable alone: every row takes place, names that look alike differ, "
        "and a heading books nothing.",
    )


def as_problem(
    listing: Listing,
    options: BookingOptions,
    zone: str | None,
    window: Interval | None,
    duration: int | None,
) -> dict[str, Any]:
    zone = zone or listing.zone or "UTC"
    rows = _with_ends(listing, duration)
    if window:
        rows = [row for row in rows if row.start < window[1] and _end(row) > window[0]]
        dates = (f"{local(each, zone):%Y-%m-%d %H:%M}" for each in window)
        listing.notes.append("only what lies from {} to {} is checked".format(*dates))
    if options.owner:
        listing.people_from.append(f"--owner {_short(options.owner)}")
        for row in (each for each in rows if not each.is_free_time):
            row.people.append(options.owner)
    if options.shared:
        _leave_out_shared(listing, rows, options.shared)
    people, rooms = _unify(rows)
    rows = _booking_someone(listing, _merged(listing, rows, options.merge_rows))
    if len(rows) > MAX_MEETINGS:
        fault = f"it has {len(rows):,} bookings, past the limit of {MAX_MEETINGS:,}"
        fix = "check some days at a time, with --from and --to"
        raise InputError(f"{listing.where}: {fault}; {fix}", "too_large")
    if not options.as_written:
        ask_about_lookalikes(listing, rows)
    source = {"file": listing.where, "people": listing.people_from, "rooms": listing.rooms_from}
    return {
        "source": source | {"notes": list(dict.fromkeys(listing.notes))},
        "zone": zone,
        "step": "1m",
        "window": {"from": stamp(min(r.start for r in rows)), "to": stamp(max(map(_end, rows)))},
        "people": {name: {"zone": zone} for name in people},
        "rooms": {name: {"zone": zone} for name in rooms},
        "meetings": [
            {
                "name": name,
                "start": stamp(row.start),
                "duration": duration_text(_end(row) - row.start),
                "attendees": row.people + row.rooms,
            }
            for name, row in zip(_distinct_names(rows, zone), rows, strict=True)
        ],
    }


def _end(row: Row) -> int:
    return row.end or row.start


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 1]}…"


def _with_ends(listing: Listing, duration: int | None) -> list[Row]:
    """In whole minutes, as every meeting is."""
    rows, instants, rounded = [], [], []
    for row in listing.rows:
        if row.end is None and duration is None and (row.people or row.rooms):
            fix = "add a column of ends or durations, or give --duration for all that have none"
            raise at_line(listing.where, row.line, f"this has no end; {fix}")
        start, end = row.start, row.end or row.start + (duration or 0)
        rounded += [row.line] * bool(start % MINUTE or end % MINUTE)
        start, end = start - start % MINUTE, end - end % MINUTE
        if start < end:
            rows.append(replace(row, start=start, end=end))
        else:
            instants.append(row.line)
    listing.note_lines(sorted({*rounded}), "seconds are dropped")
    listing.note_lines(sorted({*instants}), "rows of no length are left out")
    return rows


def _leave_out_shared(listing: Listing, rows: list[Row], shared: list[str]) -> None:
    known = {key(name): name for row in rows for name in row.people + row.rooms}
    for name in (it for it in shared if key(it) not in known):
        hint = did_you_mean(name, known.values())
        raise InputError(f"--shared: {listing.where} has no {name!r}.{hint}", "usage", "shared")
    keys = {*map(key, shared)}
    for row in rows:
        row.people = [it for it in row.people if key(it) not in keys]
        row.rooms = [it for it in row.rooms if key(it) not in keys]
    listing.notes.append(f"{some([*map(_short, shared)])} may be shared")


def _unify(rows: list[Row]) -> tuple[list[str], list[str]]:
    """Give each person and room one spelling: the first. Returns them."""
    people: dict[str, str] = {}
    rooms: dict[str, str] = {}
    for row in rows:
        row.people = [*dict.fromkeys(people.setdefault(key(n), n[:190]) for n in row.people)]
    for row in rows:
        named = ((key(n), n[:190] + " (room)" * (key(n) in people)) for n in row.rooms)
        row.rooms = [*dict.fromkeys(rooms.setdefault(*each) for each in named)]
    return [*people.values()], [*rooms.values()]


def _merged(listing: Listing, rows: list[Row], merge: bool) -> list[Row]:
    """Two such rows may be one talk with two speakers, or two lessons in one room."""
    alike: dict[object, list[Row]] = {}
    for row in rows:
        alike.setdefault((key(row.name), row.start, row.end, *row.rooms), []).append(row)
    several = [each for each in alike.values() if each[1:]]
    if merge:
        listing.notes += ["rows of one name, time and room are one meeting"] * bool(several)
        for first, *others in several:
            first.people = [*dict.fromkeys(n for row in (first, *others) for n in row.people)]
        return [each[0] for each in alike.values()]
    for each in several:
        names = [name for row in each for name in row.people + row.rooms]
        if len({*names}) < len(names):
            warn(
                f"In {listing.where}, {lines_text([row.line for row in each])} have the same name, "
                "time and room. If such rows are one meeting, add --merge-rows."
            )
            break
    return rows


def _booking_someone(listing: Listing, rows: list[Row]) -> list[Row]:
    booking = [row for row in rows if row.people or row.rooms]
    unread = f" Not read: {some(listing.unread, 10)}." if listing.unread else ""
    if not rows:
        raise InputError(f"{listing.where} lists nothing to check: {'; '.join(listing.notes)}")
    if not booking:
        column = "Name their columns, as in --column people=HEADER. " * bool(unread)
        raise InputError(
            f"{listing.where} names no people and no rooms.{unread} {column}"
            "If it is all one person's, give --owner NAME"
        )
    if idle := len(rows) - len(booking):
        listing.notes.append(f"with no person or room: {count(idle, 'more row')}")
    if unread:
        warn(
            f"In {listing.where}, these columns are not checked: {some(listing.unread, 10)}. "
            "To check one, add --column people=HEADER or --column room=HEADER."
        )
    return booking


def _distinct_names(rows: list[Row], zone: str) -> list[str]:
    titles = [_short(row.name) for row in rows]
    times, on_line = Counter(titles), Counter(row.line for row in rows)
    names: dict[str, None] = {}
    for title, row in zip(titles, rows, strict=True):
        name = title
        if times[title] > 1 or not title:
            when = f", {local(row.start, zone):%Y-%m-%d %H:%M}" * (on_line[row.line] > 1)
            name = f"{title} (line {row.line}{when})" if title else f"line {row.line}{when}"
        while name in names:
            name += "'"
        names[name] = None
    return list(names)
