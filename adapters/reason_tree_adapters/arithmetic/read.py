"""Hands as they are typed, or listed one a line in a file."""

import csv
import os
import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from io import TextIOWrapper
from pathlib import Path

from pydantic import Field

from reason_tree.contract import Case, InputError, Record, read_problem, read_text, validate
from reason_tree_verifiers.arithmetic.problem import Hand, Number

MAX_LINE = 1000

_SEPARATORS = re.compile(r"""[\s,;|"'\[\]()]+""")
_INNER_MARK = "a mark inside a number is unclear; write whole numbers, as 1000"
_UNCLEAR = {
    r"\d(\.000|['\xa0\u202f]\d{3})(?!\d)|\d[ ,]+0\d\d": _INNER_MARK,
    r"(^\s*|\()\d+\).*\d|\d.*\(\d+\)": "a number in brackets may be a label or negative",
    r'\d[" ]*[,;][" ]*[,;]\W*\d': "a cell between two numbers is empty; fill it or close the gap",
}
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?]).*")
"""A spreadsheet's error, such as #REF!, stands for a number that is missing."""
_OTHER_COLUMNS = {"id", "index", "no", "rank", "row", "target", "goal", "result", "answer"}


class Options(Record):
    target: Number = Field(default=24, description="The number to make.")


class _Facts(Options):
    rank: int
    solvable: bool = True


def read_hands(source: str | None, options: Options) -> Hand | Iterator[Hand | InputError]:
    if source is None:
        raise InputError('give the numbers, such as "3 3 8 8", or a file with one hand a line')
    if source.startswith("{") or source.lower().endswith((".json", ".yaml", ".yml")):
        return read_problem(Hand, source, **options.model_dump(exclude_unset=True))
    if source == "-" or os.path.exists(source) or re.search(r"\.[a-zA-Z]|^\.*/", source):
        return _hands(source, options.target)
    return _hand(source, options.target, "INPUT")


def _hands(path: str, target: int) -> Iterator[Hand | InputError]:
    """Blank lines, `#` comments, and titles or headers above the first hand are passed over."""
    started, header = False, ""
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as stream:
            text = TextIOWrapper(stream, "utf-8-sig")
            for row, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), 1):
                if len(line) == MAX_LINE:
                    message = f"{path}, line {row}: longer than {MAX_LINE:,} characters"
                    raise InputError(message, "too_large", row=row)
                if not _words(line := _COMMENT.sub("", line)):
                    continue
                if not started and _is_title(line):
                    header = line
                    continue
                if not started:
                    _refuse_other_columns(header, line, path)
                started = True
                try:
                    yield _hand(line, target, f"{path}, line {row}")
                except InputError as error:
                    yield InputError(error.message, error.code, error.field, row)
    except OSError as error:
        yield InputError(f"cannot read {path}: {error.strerror}", "unreadable")
    except UnicodeDecodeError:
        yield InputError(f"{path} is not UTF-8; save it as UTF-8", "unreadable")


def _is_title(line: str) -> bool:
    """A line of mostly numbers, or of cards, is a mistyped hand, and must not vanish."""
    words = _words(line)
    mostly_numbers = 2 * sum(word.isdecimal() for word in words) > len(words)
    cards = all(re.fullmatch(r"[AJQKT]|[-+.\d]+", word) for word in words)
    return not (mostly_numbers or cards) and bool(re.search(r"\b[^\W\d]", line))


def _refuse_other_columns(header: str, first: str, path: str) -> None:
    """A row's own number, or its target, would pass for one more number of the hand."""
    names = [name.strip(' ."\r\n').casefold() for name in re.split(r"[,;\t|]", header)]
    others = [name for name in names if name in _OTHER_COLUMNS]
    if len(names) == len(_words(first)) > 1 and (others or (all(names[1:]) and not names[0])):
        column = f"the column {others[0]!r}" if others else "the unnamed first column"
        raise InputError(
            f"{path}: {column} is no part of a hand; remove it. --target sets a target"
        )


def cases(path: Path) -> Iterator[Case[Hand]]:
    """A table with the column `Puzzles`, and optionally `Rank`, `Target` and `Solvable`."""
    lines = read_text(path).splitlines()
    top = next((n for n, line in enumerate(lines) if "puzzles" in _words(line.casefold())), None)
    if top is None:
        raise InputError(f"{path}: no line names the column Puzzles; add a header")
    rows = csv.reader(lines[top:], delimiter=max(",;\t", key=lines[top].count))
    header = [name.strip().casefold() for name in next(rows)]
    for number, cells in enumerate((row for row in rows if "".join(row).strip()), 1):
        row = dict(zip(header, (cell.strip() for cell in cells), strict=False))
        where = f"{path}, line {top + rows.line_num}"
        stated = {name: row.get(name) for name in header if name in _Facts.model_fields}
        facts = validate(_Facts, {"rank": number} | stated, where=where)
        hand = _hand(row.get("puzzles", ""), facts.target, where)
        yield Case(
            hand.model_copy(update={"id": str(facts.rank)}),
            facts.solvable,
            {"rank": facts.rank, "target": facts.target, "size": len(hand.numbers)},
        )


def _words(text: str) -> list[str]:
    return [word for word in _SEPARATORS.split(text.replace("−", "-")) if word]


def _hand(text: str, target: int, where: str) -> Hand:
    words = _words(text)
    for word in words:
        if not re.fullmatch(r"[-+]?\d{1,20}(\.0+)?", word):
            raise InputError(f'{where}: {word!r} is not a whole number; write a hand as "3 3 8 8"')
    for pattern, why in _UNCLEAR.items():
        if re.search(pattern, text):
            raise InputError(f"{where}: {why}")
    # A bare comma separates two numbers only where the others are separated by commas too.
    gaps = set(re.findall(r"(?<=\d)[^\d.]+?(?=[-+−]?\d)", text))
    grouped = re.search(r"\d,\d{3}(?!\d)", text)
    if "," in gaps and any(grouped or "," not in gap for gap in gaps - {","}):
        raise InputError(f"{where}: {_INNER_MARK}")
    if not 1 <= len(words) <= 6:
        raise InputError(f"{where}: a hand has one to six numbers, and this has {len(words)}")
    numbers = [int(word.partition(".")[0]) for word in words]
    return validate(Hand, {"numbers": numbers, "target": target}, where=where)
