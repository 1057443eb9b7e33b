"""Files of hands: one a line, a table under a header, or JSON lines."""

import csv
import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from io import TextIOWrapper
from itertools import chain, islice, pairwise
from math import inf
from typing import Any

from reason_tree.contract import InputError
from reason_tree_adapters.arithmetic.columns import Columns, find_header, split
from reason_tree_adapters.arithmetic.hands import Options, WrittenHand, doubts, read_hand, words

MAX_LINE = 1000
SAMPLE_LINES = 100
"""The layout of a file is worked out from this many lines."""

_ERROR_VALUE = r"N/A|[A-Z/0]+[!?]"
"""A spreadsheet's error, such as #REF!, is a missing number and no comment."""
_COMMENT = re.compile(rf"#(?!{_ERROR_VALUE}).*")
_TABLE_COMMENT = re.compile(rf"(^|\s)#(?!\d|{_ERROR_VALUE}).*")
_BLANK = re.compile(r'[\s,;|"]*|[\s|:]*--[-\s|:+]*|```\w*')
"""An empty row, or a rule or fence of Markdown."""

_Lines = Iterator[tuple[int, str]]
_Rows = Iterator[tuple[int, Callable[[str], WrittenHand]]]
"""Each row's line number, and what reads it, given how an error should name its place."""


@contextmanager
def open_lines(path: str) -> Iterator[tuple[str, _Lines]]:
    """The encoding, and the numbered lines, which are read only as they are needed."""
    from charset_normalizer import from_bytes

    def lines(text: TextIOWrapper) -> _Lines:
        for row, line in enumerate(iter(partial(text.readline, MAX_LINE), ""), 1):
            if len(line) == MAX_LINE:
                message = f"{path}, line {row}: longer than {MAX_LINE:,} characters"
                raise InputError(message, "too_large", row=row)
            yield row, line.lstrip("\ufeff")

    try:
        stream: Any
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb", 2**20) as stream:
            found = from_bytes(stream.peek(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
            if found is None:
                raise InputError(f"{path} is not text; save it as CSV, in UTF-8", "unreadable")
            yield found.encoding, lines(TextIOWrapper(stream, found.encoding, "replace"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}", "unreadable") from None
    except csv.Error as error:
        raise InputError(f"{path}: {error}; mend that row") from None


def read_file(path: str, options: Options) -> Iterator[WrittenHand | InputError]:
    try:
        with open_lines(path) as (encoding, lines):
            for row, read in _rows(path, lines, options):
                try:
                    hand = read(f"{path}, line {row}")
                    yield hand.noting(encoding=encoding) if encoding != "utf_8" else hand
                except InputError as error:
                    yield InputError(error.message, error.code, error.field, row)
    except InputError as error:
        if error.code != "unreadable":
            raise
        yield error


def _rows(path: str, lines: _Lines, options: Options) -> _Rows:
    lines = (each for each in lines if not _BLANK.fullmatch(each[1].strip()))
    sample = list(islice(lines, SAMPLE_LINES))
    texts = [line for _, line in sample]
    if texts and texts[0].lstrip().startswith("{"):
        return ((row, partial(_json_hand, line, options)) for row, line in chain(sample, lines))
    top = next((i for i, line in enumerate(texts) if not _is_title(line)), len(texts))
    if header := find_header(texts[: top + 2], path):
        top, names, delimiter = header
        cells = [split(_TABLE_COMMENT.sub("", line), delimiter) for line in texts[top + 1 :]]
        columns = Columns.of(names, cells, options, path)
        warnings = [*_stated_targets(texts[:top], options)] if columns.target is None else []
        return _table_rows(chain(sample[top + 1 :], lines), delimiter, columns, warnings)
    hands = [text for line in texts[top:] if words(text := _COMMENT.sub("", line))]
    warnings = [*_stated_targets(texts[:top], options), *doubts(hands, options.target)]
    # Empty cells beside a hand are padding only if other rows show that none is missing.
    widest = max(len(words(text)) for text in hands) if hands[1:] else inf
    return (
        (row, partial(_plain_hand, text, widest, options.target, warnings))
        for row, line in chain(sample[top:], lines)
        if words(text := _COMMENT.sub("", line))
    )


def _is_title(line: str) -> bool:
    """A line of mostly numbers, or of cards, is a mistyped hand, and must not vanish."""
    found = words(line := _COMMENT.sub("", line))
    numeric = [word.isdecimal() for word in found]
    holds_a_hand = 2 * sum(numeric) > len(found) or sum(map(all, pairwise(numeric))) > 1
    cards = all(re.fullmatch(r"[AJQKT]|[-+.\d]+", word) for word in found)
    return not found or (not (holds_a_hand or cards) and bool(re.search(r"\b[^\W\d]", line)))


def _stated_targets(titles: list[str], options: Options) -> Iterator[str]:
    for number in re.findall(r"(?i)\b(?:target|goal|make|game of)\W*?(-?\d+)", " ".join(titles)):
        if int(number) != options.target and "target" not in options.model_fields_set:
            yield f"The title speaks of {number}, but the target is 24. --target sets another."


def _plain_hand(
    text: str, widest: float, target: int, warnings: list[str], where: str
) -> WrittenHand:
    hand = read_hand(text, target, where).doubting(*warnings)
    if len(hand.numbers) < widest:
        if re.match(r'[ "]*[,;\t]', text):
            raise InputError(f"{where}: the first cell is empty; fill it or close the gap")
        if re.search(r'[,;\t][ "]*$', text):
            return hand.doubting("The row ends in an empty cell, so it is read as a smaller hand.")
    return hand


def _table_rows(lines: _Lines, delimiter: str, columns: Columns, warnings: list[str]) -> _Rows:
    def read(cells: list[str], where: str) -> WrittenHand:
        return columns.read(cells, where).doubting(*warnings)

    def continuation(row: int) -> Iterator[str]:
        """Drawn on only for a quoted cell that spans lines."""
        yield from (line for _, line in lines)
        raise csv.Error(f"a quotation mark on line {row} is never closed")

    for row, line in lines:
        if cells := split(_TABLE_COMMENT.sub("", line), delimiter, continuation(row)):
            yield row, partial(read, cells)


def _json_hand(line: str, options: Options, where: str) -> WrittenHand:
    try:
        pairs = json.loads(line, object_pairs_hook=tuple) if line.lstrip()[0] == "{" else ()
    except (ValueError, RecursionError):
        pairs = ()
    if not pairs:
        raise InputError(f'{where}: write one object a line, such as {{"numbers": [3, 3, 8, 8]}}')
    cells = [str(value) for _, value in pairs]
    return Columns.of([key for key, _ in pairs], [cells], options, where).read(cells, where)
