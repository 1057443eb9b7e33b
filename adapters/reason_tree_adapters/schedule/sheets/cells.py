"""A CSV file's header and rows, below any title and whatever its separator."""

import csv
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import StringIO
from itertools import islice
from typing import NamedTuple

from reason_tree.contract import InputError, did_you_mean
from reason_tree_adapters.schedule.sheets.columns import (
    assign,
    holds_no_names,
    holds_no_rooms,
    plain,
    role_of,
    stated_roles,
)
from reason_tree_adapters.schedule.sheets.rows import Layout, at_line
from reason_tree_verifiers.shared.wording import some

TITLE_ROWS = 30
MAX_ROWS = 50_000
_SEPARATORS = ",;\t|"
_DITTO = re.compile(
    r"(?i)-? ?([\"\u201c\u201d\u201e\u3003^\u2191]{1,2}|''|,,) ?-?|-do-|d[ie]t+o\.?|idem|dto\.?|"
    r"s\. ?o\.|same( as above)?|(as|see) above"
)
_FORMULA = r"'*[=+\-@\t\r]"
_CELL_START = r"(^|[;,\t\n])( *)"
"""A spreadsheet that expects another separator starts a cell after any of them."""


def inert(text: str) -> str:
    """With an apostrophe before whatever a spreadsheet would run as a formula."""
    return re.sub(rf"{_CELL_START}(?={_FORMULA})", r"\1\2'", text)


def _as_written(cell: str) -> str:
    cell = re.sub(rf"{_CELL_START}'(?={_FORMULA})", r"\1\2", cell) if "'" in cell else cell
    return tidy(cell[2:-1] if re.fullmatch(r'="[^"]*"', cell) else cell)


def tidy(text: str) -> str:
    """Without the differences that nobody can see."""
    text = re.sub("[\u200b\u200e\u200f\u2060\ufeff\xad]", "", unicodedata.normalize("NFC", text))
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))


def decode(data: bytes, where: str) -> str:
    from charset_normalizer import from_bytes

    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{where} is a workbook; save the sheet as CSV", "unreadable")
    # Its measure of mess misjudges short tables, so any text that decodes counts, UTF-8 first.
    known = ["utf_8", "utf_16", "cp1252"]
    matches = from_bytes(data, cp_isolation=known, threshold=100)
    match = min(matches, key=lambda each: known.index(each.encoding), default=None)
    if match is None or "\0" in str(match):
        raise InputError(f"{where} is not text that can be read; save it as UTF-8", "unreadable")
    return str(match).removeprefix("\ufeff")


class Line(NamedTuple):
    number: int
    cells: list[str]


@dataclass
class Sheet:
    where: str
    headers: list[str]
    roles: dict[str, list[int]]
    lines: list[Line]
    title: str = ""
    """The line above the header."""
    cancelled: list[Line] = field(default_factory=list)
    """They book nothing, but their dates still hold for the rows below."""

    def cell(self, line: Line, role: str) -> str:
        return line.cells[self.roles[role][0]] if role in self.roles else ""

    def column(self, index: int) -> list[str]:
        return [line.cells[index] for line in self.lines]

    def header(self, role: str) -> str:
        return self.headers[self.roles[role][0]] if role in self.roles else ""

    def lacks(self, what: str, role: str) -> InputError:
        return InputError(
            f"{self.where}: no column gives {what}. Its columns are "
            f"{some([*filter(None, self.headers)], 20)}; name one, as in --column {role}=HEADER"
        )


def has_header(text: str) -> bool:
    """Whether text that is given in place of a file starts as a timetable's CSV does."""
    first, _, rest = text.partition("\n")
    cells = re.split(f"[{_SEPARATORS}]", first[:2000])
    is_data = first.lstrip().startswith(("{", "[", "|", "#"))
    return bool(rest) and not is_data and _names_a_start(cells)


def _names_a_start(cells: list[str]) -> bool:
    return len(cells) > 1 and "start" in dict(filter(None, map(role_of, cells[:200])))


def read_sheet(text: str, where: str, layout: Layout) -> Sheet:
    stated = stated_roles(layout.column)

    def known(line: Line) -> int:
        return sum(bool(cell.casefold() in stated or role_of(cell)) for cell in line.cells[:200])

    tops = [
        (separator, line)
        for separator in _SEPARATORS
        for line in islice(_lines(text, separator, where, strict=False), TITLE_ROWS)
    ]
    if not tops:
        raise InputError(f"{where} is empty")
    separator, header = max(tops, key=lambda top: (known(top[1]), -top[1].number))
    if not known(header):
        raise InputError(
            f"{where}: no line names the columns. Add a first line such as "
            "name,start,end,people,room, or name them, as in --column start=HEADER"
        )
    # A part further down may have a column more. The rows above it must not be lost.
    shorter = (line for mark, line in tops if mark == separator and _names_a_start(line.cells))
    header = next((line for line in shorter if {*line.cells} <= {"", *header.cells}), header)
    headers = [" ".join(cell.split()) for cell in header.cells]
    for name in stated.keys() - {each.casefold() for each in headers}:
        hint = did_you_mean(name, headers) or f" Its columns are {some(headers, 20)}."
        raise InputError(f"--column: {where} has no column {name!r}.{hint}", "usage", "column")
    lines: list[Line] = []
    title = ""
    for number, cells in _lines(text, separator, where, strict=True):
        if any(cells[len(headers) :]) and number > header.number:
            fault = (
                f"it has more cells than the header; put quotes around a cell with {separator!r}"
            )
            raise at_line(where, number, fault)
        if len(lines) == MAX_ROWS:
            raise InputError(f"{where}: past the limit of {MAX_ROWS:,} rows", "too_large")
        if number < header.number:
            title = max(cells)
        elif cells != header.cells:  # Printouts repeat the header.
            lines.append(Line(number, (cells + [""] * len(headers))[: len(headers)]))
    _fill_in_dittos(lines)
    _join_names(headers, lines)
    meant = headers[:]
    for index, name in enumerate(headers):
        column = (line.cells[index] for line in lines)
        if name.casefold() not in stated and holds_no_rooms(name, column):
            meant[index] = ""
    sheet = Sheet(where, headers, assign(meant, stated), lines, title)
    for role in ("attendees", "people"):
        for index in sheet.roles.pop(role, ()):
            name = headers[index]
            if name.casefold() in stated or not holds_no_names(name, sheet.column(index)):
                sheet.roles.setdefault(role, []).append(index)
    for role in ("date", "start", "end", "duration"):
        if len(rivals := [headers[index] for index in sheet.roles.get(role, ())]) > 1:
            _choose(sheet, role, rivals)
    return sheet


def _fill_in_dittos(lines: list[Line]) -> None:
    above: dict[int, str] = {}
    for _, cells in (line for line in lines if sum(map(bool, line.cells)) > 1):
        for index, cell in enumerate(cells):
            if index in above and _DITTO.fullmatch(cell):
                cells[index] = above[index]
            elif cell:
                above[index] = cell


def _join_names(headers: list[str], lines: list[Line]) -> None:
    """A first and a last name move into one column."""
    kinds = "(first|given) ?name|forename", "(last|family) ?name|surname"
    found = [i for kind in kinds for i, it in enumerate(headers) if re.fullmatch(kind, plain(it))]
    if len(found) == 2 and plain(headers[found[0]]) != plain(headers[found[1]]):
        first, last = found
        headers[first] = f"Person ({headers[first]}, {headers[last]})"
        for _, cells in lines:
            cells[first], cells[last] = f"{cells[first]} {cells[last]}".strip(), ""


def _choose(sheet: Sheet, role: str, rivals: list[str]) -> None:
    """pretalx writes `Start` beside `Start (time)`, where the first is the whole of the second."""
    first, *others = map(sheet.column, sheet.roles[role])
    if not all(part in whole for each in others for whole, part in zip(first, each, strict=True)):
        raise InputError(
            f"{sheet.where}: the columns {some(rivals)} could each give the {role}; "
            f"choose one, as in --column '{role}={rivals[0]}'"
        )


def _lines(text: str, separator: str, where: str, *, strict: bool) -> Iterator[Line]:
    """Those that are not empty. Strictly, a quote that is never closed is refused."""
    stream = StringIO(text, newline=None)
    reader, number = csv.reader(stream, delimiter=separator, skipinitialspace=True), 1
    try:
        for cells in reader:
            swallowed = reader.line_num > number and any(_holds_rows(c, separator) for c in cells)
            if strict and swallowed:
                _refuse_open_quote(text, separator)
                strict = False
            if any(filled := [_as_written(cell) for cell in cells]):
                yield Line(number, filled)
            number = reader.line_num + 1
    except csv.Error:
        if strict:
            fault = 'a quote (") is left open here or below, or a cell is too long'
            raise at_line(where, number, fault) from None
        return


def _holds_rows(cell: str, separator: str) -> bool:
    return separator in cell.partition("\n")[2]


def _refuse_open_quote(text: str, separator: str) -> None:
    """A stray quote would make one cell of many rows, and hide them from the check."""
    stream = StringIO(text, newline=None)
    for _ in csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True):
        pass
