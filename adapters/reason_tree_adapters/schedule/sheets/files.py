"""A timetable from a file or from text, whichever kind it is."""

import os
from pathlib import Path

from reason_tree.contract import InputError, read_bytes
from reason_tree_adapters.schedule.sheets.cells import decode, has_header
from reason_tree_adapters.schedule.sheets.rows import Layout, Listing, Setting
from reason_tree_adapters.schedule.sheets.spreadsheet import read_spreadsheet

SHEET_SUFFIXES = (".csv", ".tsv", ".tab", ".xlsx", ".xls", ".ods")
_CALENDAR_SUFFIXES = (".ics", ".ical", ".icalendar")
INLINE = "the text given"


def is_listing(source: str) -> bool:
    """Whether it names a timetable's file, or is the text of one."""
    if "\n" in source.strip():
        return _is_calendar(source) or has_header(source.lstrip())
    return source.strip().lower().endswith(SHEET_SUFFIXES + _CALENDAR_SUFFIXES)


def _is_calendar(text: str) -> bool:
    return text.lstrip("\ufeff \r\n\t")[:15].upper() == "BEGIN:VCALENDAR"


def read_listing(source: str, layout: Layout, setting: Setting) -> Listing:
    if "\n" in source.strip():
        return parse_listing(source.encode(errors="replace"), INLINE, layout, setting)
    source = source if os.path.exists(source) else source.strip()
    return parse_listing(read_bytes(source), source, layout, setting)


def parse_listing(data: bytes, where: str, layout: Layout, setting: Setting) -> Listing:
    named = Path(where).suffix.lower() in _CALENDAR_SUFFIXES
    if named or _is_calendar(data[:100].decode(errors="replace")):
        from reason_tree_adapters.schedule.sheets.icalendar_rows import read_icalendar

        listing = read_icalendar(data, where, layout, setting)
    else:
        listing = read_spreadsheet(decode(data, where), where, layout, setting)
    if not listing.rows:
        why = f": {'; '.join(listing.notes)}" if listing.notes else ""
        raise InputError(f"{where} lists nothing with a date and a time{why}")
    return listing
