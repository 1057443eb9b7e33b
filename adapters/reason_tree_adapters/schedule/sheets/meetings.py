"""`meetings: talks.csv`: a problem's meetings, one a row."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from reason_tree.contract import read_bytes, validate, warn
from reason_tree_adapters.schedule.sheets.cells import Line, Sheet, decode, read_sheet
from reason_tree_adapters.schedule.sheets.names import NameReader, Spellings, is_placeholder, key
from reason_tree_adapters.schedule.sheets.rows import Layout, Listing, Setting, at_line, written
from reason_tree_adapters.schedule.sheets.spans import TIME_ROLES, Spans
from reason_tree_adapters.schedule.sheets.spreadsheet import (
    PEOPLE_ROLES,
    leave_out_cancelled,
    leave_out_divided_classes,
    people_columns,
    people_in,
)
from reason_tree_adapters.schedule.sheets.time_cells import length_reader
from reason_tree_verifiers.shared.times.clock import duration_text
from reason_tree_verifiers.shared.wording import some

_ROLES = (*TIME_ROLES, *PEOPLE_ROLES, "room", "optional", "one_of", "needed", "status", "ignore")
_AS_TYPED = ("size", "hours", "after")


def listed_meetings(
    entry: dict[str, Any], root: Path, setting: Setting
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row's line and keys. The entry's other keys stand for the cells that are empty."""
    where, own = str(entry["file"]), {k: entry[k] for k in Layout.model_fields if k in entry}
    own |= {"column": [own["column"]]} if isinstance(own.get("column"), str) else {}
    layout, listing = validate(Layout, own, where=where), Listing(where)
    usual = {k: value for k, value in entry.items() if k != "file" and k not in own}
    sheet = read_sheet(decode(read_bytes(root / Path(where).expanduser()), where), where, layout)
    if "name" not in sheet.roles:
        raise sheet.lacks("the meetings' names", "name")
    leave_out_cancelled(sheet, listing)
    leave_out_divided_classes(sheet)
    starts = Spans(sheet, layout, setting, listing).by_line() if _has_starts(sheet) else {}
    now = {}
    if "currently" in sheet.roles:
        # With no `start`, as in an exported timetable, the end is that of where it is now.
        own_roles = ("date", "day", "zone") if "start" in sheet.roles else TIME_ROLES
        days = {role: sheet.roles[role] for role in own_roles if role in sheet.roles}
        moved = replace(sheet, roles=days | {"start": sheet.roles["currently"]})
        now = Spans(moved, layout, setting, listing).by_line()
    cells = [cell for _, index in people_columns(sheet) for cell in sheet.column(index)]
    known = Spellings([*setting.people, *setting.rooms], setting.emails)
    names = NameReader(known, layout.name_separator, cells)
    titles = Spellings({*sheet.column(sheet.roles["name"][0])})
    read_length = length_reader(sheet)
    for line in sheet.lines:
        if not sheet.cell(line, "name"):
            if line.number in starts or not sheet.cell(line, "date"):
                raise at_line(where, line.number, "this meeting has no name")
            continue
        try:
            keys = _keys(sheet, line, names, titles)
            if not is_placeholder(length := sheet.cell(line, "duration")):
                keys["duration"] = duration_text(read_length(length))
        except ValueError as error:
            raise at_line(where, line.number, error) from None
        if any(each.get(line.number, [])[1:] for each in (starts, now)):
            raise at_line(where, line.number, "this meets on several days; give each a row")
        if line.number in starts:
            start, end = starts[line.number][0]
            keys["start"] = written(start, setting.zone)
            keys |= {"duration": duration_text(end - start)} if end else {}
        elif line.number not in now and not is_placeholder(_day_of(sheet, line)):
            listing.notes.append(f"the day in line {line.number} is ignored, as it has no time")
        if line.number in now:
            start, end = now[line.number][0]
            keys["currently"] = written(start, setting.zone)
            keys |= {"duration": duration_text(end - start)} if end else {}
        yield line.number, usual | keys
    _report(sheet, listing, names)


def _day_of(sheet: Sheet, line: Line) -> str:
    return sheet.cell(line, "date") or sheet.cell(line, "day")


def _has_starts(sheet: Sheet) -> bool:
    return "start" in sheet.roles or ("date" in sheet.roles and "currently" not in sheet.roles)


def _keys(sheet: Sheet, line: Line, names: NameReader, titles: Spellings) -> dict[str, Any]:
    keys: dict[str, Any] = {role: sheet.cell(line, role) for role in _AS_TYPED}
    keys = {role: cell for role, cell in keys.items() if not is_placeholder(cell)}
    keys["name"] = " ".join(sheet.cell(line, "name").split())
    if "after" in keys:
        keys["after"] = titles.within(keys["after"]) or keys["after"]
    pools = [names.people(line.cells[i], classes=True) for i in sheet.roles.get("one_of", ())]
    needed = sheet.cell(line, "needed") or "1"
    keys["one_of"] = [{"count": needed, "from": pool} for pool in pools if pool]
    keys["attendees"] = people_in(sheet, line, names)
    keys["optional"] = names.people(sheet.cell(line, "optional"))
    choices = (c for i in sheet.roles.get("room", ()) for c in re.split(" or ", line.cells[i]))
    keys["room"] = []
    for choice in choices:
        rooms = names.rooms(choice)
        needs_all = rooms[1:] and re.search(r";|\+|&| and ", choice)
        keys["attendees" if needs_all else "room"] += rooms
    return {name: value for name, value in keys.items() if value}


def _report(sheet: Sheet, listing: Listing, names: NameReader) -> None:
    used = {i for role in (*_ROLES, *_AS_TYPED, "currently") for i in sheet.roles.get(role, ())}
    used.add(sheet.roles["name"][0])
    unread = [h for i, h in enumerate(sheet.headers) if i not in used and any(sheet.column(i))]
    notes = listing.notes[:5]
    if unread:
        notes.append(f"these columns are not read: {some(unread, 10)}")
        notes.append("to read one, add its role beside `file`, as in `column: size=HEADER`")
    if names.placeholders:
        notes.append(f"no person or room is taken from {some([*names.placeholders], 8)}")
    if names.unsure:
        shown = some([*map(repr, names.unsure)], 3)
        notes.append(f"{shown} is one name; if a comma divides names, add name_separator: ','")
    if notes:
        warn(f"In {sheet.where}, {'; '.join(notes)}.")


def unlisted(meetings: list[dict[str, Any]], known: set[str]) -> tuple[list[str], list[str]]:
    """The people and rooms that only these meetings name. Their spellings are made one."""
    spelt: dict[str, str] = {}

    def new(names: Any) -> list[str]:
        if not isinstance(names, list):
            return []
        unknown = [(i, n) for i, n in enumerate(names) if isinstance(n, str) and n not in known]
        for index, name in unknown:
            names[index] = spelt.setdefault(key(name), name)
        return [names[index] for index, _ in unknown]

    people, rooms = list[str](), list[str]()
    for meeting in meetings:
        groups = meeting.get("one_of")
        pools = (
            [g.get("from") for g in groups if isinstance(g, dict)]
            if isinstance(groups, list)
            else []
        )
        for names in (meeting.get("attendees"), meeting.get("optional"), *pools):
            people += new(names)
        rooms += new(meeting.get("room"))
    return [*dict.fromkeys(people)], [*dict.fromkeys(rooms)]
