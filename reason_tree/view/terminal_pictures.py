"""The contract's pictures, in characters."""

import math

from pydantic import ConfigDict, TypeAdapter, ValidationError
from rich import box
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from reason_tree import contract
from reason_tree.contract.errors import invalid
from reason_tree.trust.wording import brief, printable

_DRAWABLE = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_SPANS = {
    "muted": ("░", "dim"),
    "solid": ("▓", "blue"),
    "marked": ("█", "green"),
    "clash": ("X", "red"),
    "unknown": ("?", "dim"),
}


def draw(picture: contract.Picture) -> RenderableType:
    body: RenderableType
    try:  # A domain may have filled it from a stranger's file.
        picture = TypeAdapter(type(picture), config=_DRAWABLE).validate_python(tuple(picture))
    except ValidationError as error:
        picture = contract.Text(f"The picture could not be drawn: {invalid(error)}")
    match picture:
        case contract.Text():
            body = _text(picture)
        case contract.Table():
            body = _table(picture)
        case contract.Grid():
            body = _grid(picture)
        case contract.Bars():
            body = _Bars(picture)
    return Group(Text(printable(picture.title), "bold"), body) if picture.title else body


def _text(picture: contract.Text) -> Text:
    styles = _DIFF_STYLES if picture.kind == "diff" else {}
    lines = printable(picture.text).splitlines()
    return Text("\n").join(Text(line, styles.get(line[:1], "")) for line in lines)


def _table(picture: contract.Table) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in picture.columns:
        table.add_column(Text(printable(column)), overflow="fold")
    for row in picture.rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    return table


def _grid(picture: contract.Grid) -> Text:
    width = max((len(cell) for row in picture.cells for cell in row), default=1) or 1
    margin = max(map(len, picture.row_labels), default=0)
    marked = {tuple(place) for place in picture.marked}
    lines = []
    for y, row in enumerate(picture.cells):
        label = picture.row_labels[y] if y < len(picture.row_labels) else ""
        lines.append(Text.assemble((printable(f"{label:>{margin}} "), "dim")))
        for x, cell in enumerate(row):
            drawn = printable(f"{cell.strip() or '·':^{width}}")
            lines[-1].append(*((f"[{drawn}]", "bold") if (y, x) in marked else (f" {drawn} ", "")))
    if picture.column_labels:
        labels = "".join(f" {label:^{width}} " for label in picture.column_labels)
        lines.append(Text(printable(" " * (margin + 1) + labels), "dim"))
    return Text("\n").join(lines)


class _Bars:
    """Drawn late, since the bars take whatever width the terminal has."""

    def __init__(self, picture: contract.Bars) -> None:
        self.picture = picture

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        picture = self.picture
        rows = [(brief(label, 24), spans) for label, spans in picture.rows]
        margin = max((len(label) for label, _ in rows), default=0) + 1
        width = max(10, min(96, options.max_width - margin))
        scale = width / ((picture.end - picture.start) or 1)

        def column(value: float) -> float:
            return min(max((value - picture.start) * scale, 0), width)

        for label, spans in rows:
            cells = [("·", "dim")] * width
            for span in spans:
                if span.end >= picture.start and span.start <= picture.end:
                    first = min(int(column(span.start) + 1e-9), width - 1)
                    count = max(math.ceil(column(span.end) - 1e-9) - first, 1)
                    cells[first : first + count] = [_SPANS[span.kind]] * count
            yield Text.assemble(label.ljust(margin), *cells)
        axis = ""
        for value, tick in picture.ticks:
            at = min(int(column(value) + 1e-9), width - len(tick))
            if at >= len(axis):
                axis = f"{axis.ljust(at)}{brief(tick, 24)} "
        for line in filter(None, [axis.rstrip(), printable(picture.legend)]):
            yield Text(" " * margin + line, "dim")
