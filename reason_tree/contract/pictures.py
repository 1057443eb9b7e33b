"""How a domain draws a state. Pictures are data: each view renders them and escapes all text."""

from collections.abc import Sequence
from typing import Literal, NamedTuple


class Text(NamedTuple):
    text: str
    title: str = ""
    kind: Literal["prose", "code", "diff"] = "prose"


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
    """A stretch of an axis: unavailable (`muted`), taken (`solid`), or the answer (`marked`)."""

    start: float
    end: float
    kind: Literal["muted", "solid", "marked"] = "solid"


class Bars(NamedTuple):
    """Labelled rows of spans on one axis: a timeline, or a range. Later spans cover earlier."""

    start: float
    end: float
    rows: Sequence[tuple[str, Sequence[Span]]]
    ticks: Sequence[tuple[float, str]] = ()
    legend: str = ""
    title: str = ""


Picture = Text | Table | Grid | Bars
