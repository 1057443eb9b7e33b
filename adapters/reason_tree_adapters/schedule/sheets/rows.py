"""A timetable's rows, from either kind of file, and what the user may say of how to read them."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pydantic import Field

from reason_tree.contract import InputError, Record
from reason_tree_verifiers.shared.times.clock import Interval, local, stamp
from reason_tree_verifiers.shared.times.timetable import MAX_OCCURRENCES
from reason_tree_verifiers.shared.wording import some

NO_ZONE = "times name no zone, and are shown as UTC"


class Layout(Record):
    """Each of these overrides a guess."""

    column: list[str] = Field(
        default=[],
        description="ROLE=HEADER: what a column of a CSV holds, such as people=Chair, room=Saal, "
        "start=Beginn or ignore=Class. Repeat it for each.",
    )
    date_order: Literal["dmy", "mdy"] | None = Field(
        None, description="Whether 04/01/2027 in a CSV starts with the day or the month."
    )
    name_separator: str | None = Field(
        None, min_length=1, description="The only text that divides names in a cell, such as ';'."
    )


class Setting(NamedTuple):
    """What the problem, or else the flags, tell a reader."""

    zone: str | None = None
    window: Interval | None = None
    has_problem: bool = False
    meetings: Collection[str] = ()
    people: Collection[str] = ()
    rooms: Collection[str] = ()
    emails: dict[str, str] = {}
    """Names, by their addresses in lower case."""
    as_written: bool = False


@dataclass
class Row:
    """One occurrence."""

    line: int
    name: str
    start: int
    end: int | None
    people: list[str]
    rooms: list[str]
    is_free_time: bool = False
    """The calendar says that it does not take up its owner's time."""
    organizer: str | None = None
    """Outlook does not list them among the attendees."""


@dataclass
class Listing:
    where: str
    zone: str | None = None
    """The one that the file names for its times, if it names only one."""
    rows: list[Row] = field(default_factory=list)
    people_from: list[str] = field(default_factory=list)
    rooms_from: list[str] = field(default_factory=list)
    lists_everyone: bool = False
    """False if the file names only some kinds of people, such as the speakers."""
    unread: list[str] = field(default_factory=list)
    """The columns that were not used."""
    notes: list[str] = field(default_factory=list)
    """What was left out or assumed, as clauses."""

    def add(self, row: Row) -> None:
        self.allow(len(self.rows) + 1)
        self.rows.append(row)

    def allow(self, occurrences: int) -> None:
        if occurrences > MAX_OCCURRENCES:
            limit = f"past the limit of {MAX_OCCURRENCES:,} occurrences; check a part at a time"
            raise InputError(f"{self.where}: {limit}", "too_large")

    def note_once(self, what: str) -> None:
        if what not in self.notes:
            self.notes.append(what)

    def note_lines(self, lines: list[int], what: str) -> None:
        if lines:
            self.notes.append(f"{what} ({lines_text(lines)})")


def written(instant: int, zone: str | None) -> str:
    """On the zone's wall clock, and with its offset only where a clock change repeats that time."""
    if zone is None:
        return stamp(instant)
    wall = local(instant, zone)
    if wall.replace(fold=1 - wall.fold).utcoffset() != wall.utcoffset():
        return wall.isoformat()
    return wall.replace(tzinfo=None).isoformat("T", "seconds" if wall.second else "minutes")


def lines_text(lines: list[int]) -> str:
    return f"line{'s' * (len(lines) > 1)} {some([*map(str, lines)])}"


def at_line(where: str, line: int, fault: object, code: str = "bad_input") -> InputError:
    return InputError(f"{where}, line {line}: {fault}", code, row=line)
