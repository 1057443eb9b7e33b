"""A timetable's rows, from CSV."""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import chain, product

from reason_tree.contract import InputError
from reason_tree_adapters.schedule.sheets import doubts
from reason_tree_adapters.schedule.sheets.asides import ask_about_asides
from reason_tree_adapters.schedule.sheets.cells import Line, Sheet, read_sheet
from reason_tree_adapters.schedule.sheets.columns import plain, stated_roles
from reason_tree_adapters.schedule.sheets.names import NameReader, Spellings, is_placeholder, key
from reason_tree_adapters.schedule.sheets.rows import Layout, Listing, Row, Setting, at_line
from reason_tree_adapters.schedule.sheets.spans import TIME_ROLES, Spans
from reason_tree_verifiers.shared.wording import some

PEOPLE_ROLES = ("attendees", "people", "class")
_ANOTHER_WEEK = re.compile(r"(?i)(week|woche) ?[b-d2-9]\b|even week")
_CALLED_OFF = r"(?i)cancell?ed|rejected|declined|denied|withdrawn|deleted|postponed$|abgesagt"
_FREE = ("free", "3")
"""Outlook exports it as a number."""
_TAGGED_OFF = re.compile(
    r"(?i)^\W{0,3}(cancell?ed|abgesagt) ?[-\u2013\u2014:\])*]|"
    r"[-\u2013\u2014:\[(*] ?(cancell?ed|abgesagt)\W{0,3}$"
)


def read_spreadsheet(text: str, where: str, layout: Layout, setting: Setting) -> Listing:
    sheet, listing = read_sheet(text, where, layout), Listing(where)
    known = Spellings([*setting.people, *setting.rooms], setting.emails)
    if setting.has_problem:
        _fit_to_problem(sheet, setting, known)
    if not sheet.roles.keys() & {"start", "date"}:
        raise sheet.lacks("the start", "start")
    leave_out_cancelled(sheet, listing)
    times = Spans(sheet, layout, setting, listing)
    spans = times.by_line()
    if not spans and "start" not in sheet.roles:
        raise sheet.lacks("the time of day", "start")
    if times.is_weekly:
        _refuse_several_weeks(sheet)
    people = people_columns(sheet)
    cells = (cell for role, index in people if role != "class" for cell in sheet.column(index))
    names = NameReader(known, layout.name_separator, cells)
    untimed, qualified = [], _qualifier(sheet, names, listing)
    for line in sheet.lines:
        if line.number in spans:
            places = (names.rooms(line.cells[index]) for index in sheet.roles.get("room", ()))
            rooms = [*dict.fromkeys(chain(*places))]
            name, who = " ".join(sheet.cell(line, "name").split()), people_in(sheet, line, names)
            if not setting.has_problem:
                is_free = sheet.cell(line, "show as").lower() in _FREE
                who = [] if is_free else [qualified(line, each) for each in who]
            for start, end in spans[line.number]:
                listing.add(Row(line.number, name, start, end, who[:], rooms[:]))
        elif listing.rows and _has_only_people(sheet, line, names):
            fix = "if its cells were merged with those above, fill them in"
            raise at_line(where, line.number, f"this names people, but no time; {fix}")
        elif sum(map(bool, line.cells)) > 1:
            untimed.append(line.number)
    listing.note_lines(untimed, "rows with no time are left out")
    doubts.ask_about_commas(listing, names)
    if not setting.has_problem:  # A problem knows its names, and who must attend what.
        for indexes in ([index for _, index in people], sheet.roles.get("room", [])):
            if indexes and (indexes[0] == 0 or not indexes[1:]):
                doubts.ask_about_merged_names(listing, sheet, indexes[0])
        doubts.ask_about_parts(listing, names)
        header = sheet.header("name")
        is_stated = header.casefold() in stated_roles(layout.column)
        if not people and plain(header) == "name" and not is_stated:
            doubts.ask_whose_names(listing, header)
        roomless = [row.line for row in listing.rows if not row.rooms]
        if len(roomless) < len(listing.rows):
            listing.note_lines(sorted({*roomless}), "some rows have no room")
    buildings = [] if setting.has_problem else _tell_rooms_apart(sheet, listing)
    unread = _record(sheet, listing, names, buildings)
    if not (setting.has_problem or setting.as_written):
        ask_about_asides(listing, sheet, unread, times.is_weekly)
    return listing


def people_columns(sheet: Sheet) -> list[tuple[str, int]]:
    found = ((role, index) for role in PEOPLE_ROLES for index in sheet.roles.get(role, ()))
    return sorted(found, key=lambda each: each[1])


def people_in(sheet: Sheet, line: Line, names: NameReader) -> list[str]:
    cells = ((line.cells[index], role == "class") for role, index in people_columns(sheet))
    return [
        *dict.fromkeys(n for cell, is_class in cells for n in names.people(cell, classes=is_class))
    ]


def _qualifier(sheet: Sheet, names: NameReader, listing: Listing) -> Callable[[Line, str], str]:
    """Class A of year 7 is not that of year 8, and two sets of one class may be taught at once."""

    def of(line: Line) -> str:
        return " ".join(filter(None, (line.cells[i] for i in sheet.roles.get("qualifier", ()))))

    seen: dict[str, set[str]] = defaultdict(set)
    for line, index in product(sheet.lines, sheet.roles.get("class", ())):
        for name in names.people(line.cells[index], classes=True):
            seen[key(name)].add(key(of(line)))
    shared = {name for name, qualifiers in seen.items() if len(qualifiers) > 1}
    if shared:
        headers = [sheet.headers[index][:60] for index in sheet.roles["qualifier"]]
        listing.notes.append(f"classes of one name are told apart by {some(headers)}")
    return lambda line, name: f"{name} ({of(line)})" if key(name) in shared and of(line) else name


def _has_only_people(sheet: Sheet, line: Line, names: NameReader) -> bool:
    """Text in the first column alone is a heading."""
    own = [line.cells[0], *(sheet.cell(line, role) for role in ("name", *TIME_ROLES))]
    return not any(own) and bool(people_in(sheet, line, names))


def leave_out_cancelled(sheet: Sheet, listing: Listing) -> None:
    """By its status, or a tag on its name. Outlook starts the subject with `Canceled:`."""
    off = {
        each.number
        for each in sheet.lines
        if re.match(_CALLED_OFF, sheet.cell(each, "status"))
        or _TAGGED_OFF.search(sheet.cell(each, "name"))
    }
    listing.note_lines(sorted(off), "cancelled rows are left out")
    sheet.cancelled = [line for line in sheet.lines if line.number in off]
    sheet.lines = [line for line in sheet.lines if line.number not in off]


def leave_out_divided_classes(sheet: Sheet) -> None:
    """For a problem. Two sets of a class may be taught at once, so neither books all of it."""
    if sheet.roles.pop("qualifier", None):
        del sheet.roles["class"]


def _fit_to_problem(sheet: Sheet, setting: Setting, known: Spellings) -> None:
    """The problem's names show what a column holds better than its header does."""
    leave_out_divided_classes(sheet)
    meetings = Spellings(setting.meetings)
    columns = [{*sheet.column(index)} - {""} for index in range(min(len(sheet.headers), 100))]
    hits = [sum(bool(meetings.find(cell)) for cell in cells) for cells in columns]
    timed = {index for role in TIME_ROLES for index in sheet.roles.get(role, ())}
    usual = sheet.roles.get("name", [])
    taken = {i for role in (*PEOPLE_ROLES[:2], "room") for i in sheet.roles.get(role, ())}
    others = [index for index in range(len(columns)) if index not in timed | taken and hits[index]]
    if others and not (usual and usual[0] in others):
        sheet.roles["name"] = [max(others, key=hits.__getitem__)]
    used = {index for indexes in sheet.roles.values() for index in indexes}
    for role in ("class", *["room"] * (not setting.rooms)):
        named = [i for i in sheet.roles.pop(role, ()) if any(map(known.within, sheet.column(i)))]
        sheet.roles |= {role: named} if named else {}
    has = {"room": "room" in sheet.roles, "people": bool(sheet.roles.keys() & PEOPLE_ROLES[:2])}
    for index, cells in enumerate(columns):
        lists = [known.within(cell) for cell in cells if not is_placeholder(cell)]
        if index not in used and lists and all(lists):
            rooms = all(name in setting.rooms for names in lists for name in names or ())
            if not has[role := "room" if rooms else "people"]:  # Else it may be `Booked by`.
                sheet.roles.setdefault(role, []).append(index)


def _tell_rooms_apart(sheet: Sheet, listing: Listing) -> list[int]:
    """Add the building to a room whose name two buildings share. Returns the columns used."""
    lines, used = {line.number: line for line in sheet.lines}, []
    for index in sheet.roles.get("building", ()):
        buildings = {row.line: lines[row.line].cells[index] for row in listing.rows}
        found: dict[str, set[str]] = defaultdict(set)
        for row in (each for each in listing.rows if not is_placeholder(buildings[each.line])):
            for room in row.rooms:
                found[key(room)].add(key(buildings[row.line]))
        shared = {room for room, places in found.items() if len(places) > 1}
        for row in (each for each in listing.rows if shared.intersection(map(key, each.rooms))):
            if is_placeholder(within := buildings[row.line]):
                fault = f"several rooms are called {row.rooms[0]}; fill in {sheet.headers[index]}"
                raise at_line(sheet.where, row.line, fault)
            row.rooms = [f"{r}, {within}" if key(r) in shared else r for r in row.rooms]
        used += [index] * bool(shared)
    return used


def _refuse_several_weeks(sheet: Sheet) -> None:
    """Weeks A and B would be laid over each other if the rows give only weekdays."""
    weeks = {sheet.cell(line, "week") for line in sheet.lines} - {""}
    headings = (max(line.cells) for line in sheet.lines[1:] if sum(map(bool, line.cells)) == 1)
    if len(weeks) > 1 or any(map(_ANOTHER_WEEK.match, headings)):
        raise InputError(
            f"{sheet.where}: the file names several weeks, and no row has "
            "a date. Add a column of dates, or check one week at a time"
        )


def _record(sheet: Sheet, listing: Listing, names: NameReader, buildings: list[int]) -> list[int]:
    """Say what was read. Returns the columns that may have more to say."""
    people, rooms = [index for _, index in people_columns(sheet)], sheet.roles.get("room", [])
    listing.people_from = [f"the column {sheet.headers[index][:60]}" for index in people]
    listing.rooms_from = [f"the column {sheet.headers[index][:60]}" for index in rooms + buildings]
    listing.lists_everyone = "attendees" in sheet.roles
    partly = [i for role in ("status", "qualifier") for i in sheet.roles.get(role, ())]
    used = {i for role in (*TIME_ROLES, "show as", "ignore") for i in sheet.roles.get(role, ())}
    used |= {*partly}
    used |= {*people, *rooms, *buildings, *sheet.roles.get("name", [])[:1]}
    unread = [i for i in range(len(sheet.headers)) if i not in used and any(sheet.column(i))]
    listing.unread = [sheet.headers[index] for index in unread]
    if names.placeholders:
        listing.notes.append(f"no person or room is taken from {some([*names.placeholders], 8)}")
    return unread + partly
