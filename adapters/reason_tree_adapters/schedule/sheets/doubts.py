"""Cells that can be read in two ways. The user is asked only if a clash depends on it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from operator import attrgetter

from reason_tree_adapters.schedule.sheets.cells import Sheet
from reason_tree_adapters.schedule.sheets.names import NameReader, is_placeholder, key
from reason_tree_adapters.schedule.sheets.rows import Listing, Row, at_line

_DIVIDERS = r" ?(,|/|&|\+|\band\b) ?"


def overlaps(
    rows: list[Row], claims: Callable[[Row], Iterable[tuple[str, str]]]
) -> Iterator[tuple[int, str, str]]:
    """Rows that claim one thing at once: the later one's line, and what each calls the thing."""
    latest: dict[str, dict[str, int]] = defaultdict(dict)
    for row in sorted(rows, key=lambda row: row.start):
        own = [*claims(row)]
        for thing, name in own:
            latest[thing] = {n: end for n, end in latest[thing].items() if end > row.start}
            yield from ((row.line, name, other) for other in latest[thing])
        for thing, name in own:
            latest[thing][name] = max(row.end or row.start + 1, latest[thing].get(name, 0))


def _ask(listing: Listing, line: int, cell: str, divider: str) -> None:
    divider = divider.replace("\n", r"\n")
    raise at_line(
        listing.where,
        line,
        f"{cell!r} may be one name or two, and a clash depends on it. Give --name-separator "
        f"'{divider}' if that divides names, or --name-separator ';' if not",
    )


def ask_about_commas(listing: Listing, names: NameReader) -> None:
    """`Lee, Ann` may be two people, and `Ann Lee, Red Hat` only one."""

    def halves(row: Row) -> list[tuple[str, str]]:
        return [(half, name) for name in row.people for half in names.unsure.get(name, [name])]

    for line, one, other in overlaps(listing.rows, halves) if names.unsure else ():
        if one != other:
            _ask(listing, line, max(one, other, key=len), ",")

    def tails(row: Row) -> list[tuple[str, str]]:
        return [(name, names.tails[name]) for name in row.people if name in names.tails]

    for line, cell, _ in overlaps(listing.rows, tails):
        _ask(listing, line, cell, next(it for it in "\n,|/" if it in cell))


def ask_about_parts(listing: Listing, names: NameReader) -> None:
    """`A1/A2` may be two rooms or classes, if the file also has `A2` on its own."""
    for kind in () if names.separator else (attrgetter("people"), attrgetter("rooms")):
        _ask_about_parts_of(listing, kind)


def _ask_about_parts_of(listing: Listing, kind: Callable[[Row], list[str]]) -> None:
    whole = {name: key(name) for row in listing.rows for name in kind(row)}
    alone = set(whole.values())
    parts = {name: alone & {*map(key, re.split(_DIVIDERS, name)[::2])} for name in whole}

    def claims(row: Row) -> list[tuple[str, str]]:
        return [(part, name) for name in kind(row) for part in parts[name]]

    for line, *pair in overlaps(listing.rows, claims):
        cell = max(pair, key=len)
        if whole[pair[0]] != whole[pair[1]] and (divider := re.search(_DIVIDERS, cell)):
            _ask(listing, line, cell, divider[1].replace("and", " and "))


def ask_about_merged_names(listing: Listing, sheet: Sheet, index: int) -> None:
    """A column often groups the rows, with each name merged over several.

    Other than the first, it looks so if it is half empty and has a few names, none twice running.
    """
    timed = {row.line for row in listing.rows}
    cells = {line.number: line.cells[index] for line in sheet.lines if line.number in timed}
    empty, names = {n for n, it in cells.items() if not it}, [*filter(None, cells.values())]
    looks_merged = 1 < len(names) <= len(empty) and all(a != b for a, b in pairwise(names))
    if not (empty and (index == 0 or looks_merged)):
        return
    claims, above = {}, ""
    for line in sheet.lines:
        above = line.cells[index] or above
        mark = str(line.number) * (line.number in empty)
        claims[line.number] = [] if is_placeholder(above) else [(key(above), mark)]
    for _, *pair in overlaps(listing.rows, lambda row: claims[row.line]):
        for number in filter(None, pair):
            fix = "fill it in if it was merged with the one above, or write - for none"
            raise at_line(sheet.where, int(number), f"its {sheet.headers[index]} is empty; {fix}")


def ask_whose_names(listing: Listing, header: str) -> None:
    """In a rota with no other column of people, `Name` says who works."""
    for line, name, _ in overlaps(listing.rows, lambda row: [(key(row.name), row.name)]):
        if name:
            raise at_line(
                listing.where,
                line,
                f"{name!r} is in two rows at once. Give --column 'people={header}' if that column "
                f"holds people, or --column 'name={header}' if it names meetings",
            )
