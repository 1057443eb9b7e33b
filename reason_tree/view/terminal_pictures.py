"""The contract's pictures, in characters."""

import math
from collections.abc import Iterator
from itertools import groupby

from rich.cells import cell_len

from reason_tree.contract import Bars, Grid, Picture, Table, Text
from reason_tree.trust.wording import brief, printable, quoted
from reason_tree.view.clock import Clock
from reason_tree.view.layout import Line, line, padded, prose, table
from reason_tree.view.text import key_of

INDENT = 2

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
# Each is drawn over those above it.
_SPANS = {
    "": ("·", "dim"),
    "unknown": ("?", "dim"),
    "muted": ("░", "dim"),
    "solid": ("▒", "blue"),
    "marked": ("█", "green"),
    "clash": ("X", "bold red"),
}


def draw(picture: Picture, width: int) -> list[Line]:
    try:
        return _drawn(picture, width)
    except (ValueError, LookupError, OverflowError, OSError) as error:  # No such zone or time.
        return _drawn(Text(f"The picture could not be drawn: {error}"), width)


def indented(lines: Iterator[Line] | list[Line]) -> list[Line]:
    return [line(" " * INDENT) + each if any(part.text for part in each) else [] for each in lines]


def _drawn(picture: Picture, width: int) -> list[Line]:
    width, title = width - INDENT, picture.title
    match picture:
        case Text() if picture.kind == "diff" or picture.file:
            body = _verbatim(picture)  # Not indented, so that it can be copied and applied.
        case Text(kind="code"):
            body = indented(_verbatim(picture))
        case Text():
            body = indented(prose(picture.text, width))
        case Table():
            body = indented(table(picture.columns, picture.rows, width))
        case Grid():
            body = indented(_grid(picture))
        case Bars(zone=None):
            body = indented(_bars(picture, width))
        case Bars():
            clock = Clock(picture.zone or "")
            title = ", ".join(filter(None, [title, clock.stretch(picture.start, picture.end)]))
            timed = picture._replace(ticks=list(clock.ticks(picture.start, picture.end)))
            body = indented(_bars(timed, width))
    return indented(prose(quoted(title), width, "bold") if title else []) + body


def _verbatim(picture: Text) -> list[Line]:
    styles = _DIFF_STYLES if picture.kind == "diff" else {}
    lines = printable(picture.text).removesuffix("\n").split("\n")
    return [line(each, styles.get(each[:1], "")) for each in lines]


def _grid(picture: Grid) -> Iterator[Line]:
    width = max((len(cell) for row in picture.cells for cell in row), default=1) or 1
    margin = max(map(len, picture.row_labels), default=0)
    marked = {tuple(place) for place in picture.marked}
    for y, row in enumerate(picture.cells):
        label = picture.row_labels[y] if y < len(picture.row_labels) else ""
        drawn = line(f"{label:>{margin}} ", "dim")
        for x, cell in enumerate(row):
            sign = f"{cell.strip() or '·':^{width}}"
            plain = f" {sign} " if x + 1 < len(row) else f" {sign}"
            drawn += line(f"[{sign}]", "bold") if (y, x) in marked else line(plain)
        yield drawn
    if picture.column_labels:
        labels = "".join(f" {label:^{width}} " for label in picture.column_labels)
        yield line(" " * (margin + 1) + labels.rstrip(), "dim")


def _bars(picture: Bars, room: int) -> Iterator[Line]:
    rows = [(brief(label, 60), spans) for label, spans in picture.rows]
    margin = max((cell_len(label) for label, _ in rows), default=0) + 1
    if labels_above := margin > room // 3:
        margin = 0
    width = max(10, min(96, room - margin))
    scale = width / ((picture.end - picture.start) or 1)

    def column(value: float) -> float:
        return min(max((value - picture.start) * scale, 0), width)

    for label, spans in rows:
        kinds = [""] * width
        for span in sorted(spans, key=lambda span: list(_SPANS).index(span.kind)):
            if span.end >= picture.start and span.start <= picture.end:
                first = min(int(column(span.start) + 1e-9), width - 1)
                count = max(math.ceil(column(span.end) - 1e-9) - first, 1)
                kinds[first : first + count] = [span.kind] * count
        yield from prose(label, room) if labels_above else []
        drawn = line("" if labels_above else padded(label, margin))
        for kind, run in groupby(kinds):
            drawn += line(_SPANS[kind][0] * len(list(run)), _SPANS[kind][1])
        yield drawn
    axis = ""
    for value, tick in picture.ticks:
        at = min(int(column(value) + 1e-9), width - len(tick))
        if at >= len(axis):
            axis = f"{axis.ljust(at)}{brief(tick, 24)} "
    yield from [line(" " * margin + axis.rstrip(), "dim")] * bool(axis)
    key = [""]
    for kind, meaning in key_of(picture).items():
        entry = f"{_SPANS[kind][0]} {brief(meaning, 60)}   "
        key += [""] * (bool(key[-1]) and cell_len(key[-1] + entry.rstrip()) > width)
        key[-1] += entry
    for words in filter(None, [*key, quoted(picture.legend)]):
        yield from prose(words, room, "dim", margin)
