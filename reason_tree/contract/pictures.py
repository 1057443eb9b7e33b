"""How a domain draws a state. Pictures are data: each view renders them and escapes all text."""

from collections.abc import Sequence
from typing import Literal, NamedTuple


class Text(NamedTuple):
    text: str
    title: str = ""
    kind: Literal["prose", "code", "diff"] = "prose"
    file: str = ""
    """A page offers the text's exact bytes, to copy or to save by this name. A diff needs none."""


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""


class Grid(NamedTuple):
    """A board: one short string a cell, top row first. `marked` holds (row, column) pairs."""

    cells: Sequence[Sequence[str]]
    row_labels: Sequence[str] = ()
    column_labels: Sequence[str] = ()
    marked: Sequence[tuple[int, int]] = ()
    title: str = ""


class Span(NamedTuple):
    """A stretch of an axis: unavailable (`muted`), taken (`solid`), or the answer (`marked`).

    A `clash` is where the answer breaks something. Of an `unknown` stretch nothing is known.
    """

    start: float
    end: float
    kind: Literal["muted", "solid", "marked", "clash", "unknown"] = "solid"
    label: str = ""
    """What it is, such as a meeting's name."""


class Bars(NamedTuple):
    """Labelled rows of spans on one axis: a timeline, or a range. A clash is always in sight."""

    start: float
    end: float
    rows: Sequence[tuple[str, Sequence[Span]]]
    ticks: Sequence[tuple[float, str]] = ()
    legend: str = ""
    title: str = ""
    zone: str | None = None
    """Makes the axis a clock, in Unix seconds. The view writes the ticks and each span's times.

    They are in this IANA zone, and in the reader's own. With "" they are times of no zone, given
    as if in UTC, and are never converted.
    """


Picture = Text | Table | Grid | Bars
