"""Lines for a terminal of a given width.

rich's own tables and wrapping cut a word that does not fit. Here a test's name, a path or a move
stays whole, so that it can be copied, and its line runs over.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import zip_longest

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from reason_tree.trust.wording import printable

Line = list[Segment]

GUTTER = 2
MIN_PROSE = 32
"""With fewer columns than this beside its label, a text goes below the label."""

_WORD = re.compile(r"\s*\S+")
# Quoted code, a numbered move, a FEN and a day with its time each stay on one line if they fit.
_PHRASE = re.compile(
    r"\s*(?:\(?‘[^’]{1,200}’|\(?\d{1,3}\.+ |… "
    r"|(?:\w{1,8}/){7}\w{1,8} [wb] \S+ \S+(?: \d+ \d)?"
    r"|(?:\w{3} )?\d{4}-\d\d-\d\d \d\d:|\S)\S*"
)


def line(text: str, style: str = "") -> Line:
    return [Segment(printable(text), Style.parse(style))]


def wrapped(text: str, width: int, hang: int = GUTTER) -> list[str]:
    """In a text of several lines, what runs on is indented, to tell it from the next line."""
    lines, margin = [], " " * hang * ("\n" in text.strip())
    for paragraph in printable(text).expandtabs().split("\n"):
        lines.append("")
        for phrase in _PHRASE.findall(paragraph.rstrip()):
            fits = cell_len(margin + phrase.strip()) <= width
            for piece in [phrase] if fits else _WORD.findall(phrase):
                if lines[-1] and cell_len(lines[-1] + piece) > width:
                    lines.append(margin + piece.lstrip())
                else:
                    lines[-1] += piece
    return lines


def prose(text: str, width: int, style: str = "", indent: int = 0) -> list[Line]:
    return [line(" " * indent + each, style) for each in wrapped(text, width - indent)]


def labelled(rows: Sequence[tuple[str, str]], width: int) -> Iterator[Line]:
    """Each text beside its label or, in a narrow terminal, below it."""
    margin = max((cell_len(label) for label, _ in rows), default=0) + GUTTER
    for label, text in rows:
        if width - margin < MIN_PROSE:
            yield from [line(label, "bold")] * bool(label)
            yield from prose(text, width, indent=GUTTER)
            continue
        for start, rest in zip_longest([label], wrapped(text, width - margin), fillvalue=""):
            yield line(padded(start, margin * bool(rest)), "bold") + line(rest)


def table(columns: Sequence[str], rows: Sequence[Sequence[str]], width: int) -> Iterator[Line]:
    """Columns side by side. Where even their longest words do not fit, one row after another."""
    count = max(map(len, [columns, *rows]))
    head, *body = [[*map(printable, row), *[""] * (count - len(row))] for row in [columns, *rows]]
    sizes = _column_sizes([head, *body], width)
    if sizes is None:
        for number, row in enumerate(body):
            yield from [[]] * bool(number)
            yield from labelled([pair for pair in zip(head, row, strict=True) if pair[1]], width)
        return
    if any(head):
        yield from _row(head, sizes, "bold")
        yield line("─" * (sum(sizes) + GUTTER * (count - 1)), "dim")
    for row in body:
        yield from _row(row, sizes, "")


def padded(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))


def _column_sizes(rows: list[list[str]], width: int) -> list[int] | None:
    """The widest column gives way first, down to its longest word."""

    def longest(column: Sequence[str], separator: str | None) -> int:
        parts = (part for cell in column for part in cell.expandtabs().split(separator))
        return max(map(cell_len, parts), default=0)

    columns = list(zip(*rows, strict=True))
    least = [longest(column, None) for column in columns]
    sizes = [min(longest(column, "\n"), max(width, *least)) for column in columns]
    room = width - GUTTER * (len(columns) - 1)
    if sum(least) > room:
        return None
    while sum(sizes) > room:
        spare = (at for at, size in enumerate(sizes) if size > least[at])
        sizes[max(spare, key=sizes.__getitem__)] -= 1
    return sizes


def _row(cells: Sequence[str], sizes: list[int], style: str) -> Iterator[Line]:
    for parts in zip_longest(*map(partial(wrapped, hang=0), cells, sizes), fillvalue=""):
        yield line((" " * GUTTER).join(map(padded, parts, sizes)).rstrip(), style)
