"""Guess how to read a table's file, and record each guess in its source. Where in doubt, ask."""

import re

from reason_tree.contract import InputError
from reason_tree_adapters.inputs.tables.columns import choose_columns, choose_sqlite_columns
from reason_tree_adapters.inputs.tables.footer import FOOT_ROWS, ask_about_footer
from reason_tree_adapters.inputs.tables.header import question_header
from reason_tree_adapters.inputs.tables.subtotals import find_subtotals
from reason_tree_verifiers.shared.duckdb_session import cells, first_release
from reason_tree_verifiers.shared.duckdb_session.database import Database
from reason_tree_verifiers.shared.duckdb_session.loading import blaming, create_table, kind_of
from reason_tree_verifiers.shared.duckdb_session.sources import Source
from reason_tree_verifiers.shared.wording import some

SHOWN_LINES = 12


def describe_table(
    db: Database, name: str, stated: Source, queries: str = ""
) -> tuple[Source, list[str]]:
    """The source with nothing left to guess, and warnings. `queries` is the SQL that reads it."""
    source, notes = stated, list[str]()
    with blaming(name, stated):
        if (kind := kind_of(stated, db.megabytes)) == "CSV":
            source, notes = _describe_csv(db, stated, queries)
        elif kind == "SQLite":
            with cells.open_sqlite(stated.file.location) as sqlite:
                table = first_release.sqlite_table(sqlite, name, stated.table)
                columns, notes = choose_sqlite_columns(db, sqlite, table, stated.columns or {})
            source = stated.model_copy(update={"table": table, "columns": columns})
    return source, [f"In table {name} ({stated.file.path}), {note}." for note in notes]


def _describe_csv(db: Database, stated: Source, queries: str) -> tuple[Source, list[str]]:
    encoding, notes = (stated.encoding, []) if stated.encoding else _encoding(stated)
    skip = stated.skip if isinstance(stated.skip, list) else []
    source = first_release.layout(stated.model_copy(update={"encoding": encoding, "skip": skip}))
    notes += [] if stated.header else question_header(source)
    described, doubts = _with_columns(db, source, queries)
    found = None if isinstance(stated.skip, list) else find_subtotals(db, "typed")
    if found and stated.skip == "totals":
        source = source.model_copy(update={"skip": (lines := _lines(source, found.rows))})
        described, doubts = _with_columns(db, source, queries)
        notes.append(f"the totals in lines {some([*map(str, lines)], SHOWN_LINES)} are left out")
        found = None
    last = db.count("typed") - 1
    if found and found.rows == [last] and stated.footer == 0:
        found = None
    ending = []
    # A single total near the end is first a matter for `footer`.
    is_footer = not (found and found.likely) or found.rows[0] == found.rows[-1] > last - FOOT_ROWS
    if is_footer and stated.footer is None and stated.skip != []:
        ending = ask_about_footer(db, "typed")
    if found and (found.likely or not ending or found.rows != [last]):
        ending += [_about_subtotals(_lines(source, found.rows), found.likely)]
    return described, notes + ending + doubts


def _encoding(source: Source) -> tuple[str, list[str]]:
    from charset_normalizer import from_path

    # Its measure of mess misjudges short tables, so any text that decodes counts, UTF-8 first.
    known = ["utf_8", "utf_16", "cp1252"]
    matches = from_path(source.file.location, cp_isolation=known, threshold=100)
    match = min(matches, key=lambda each: known.index(each.encoding), default=None)
    if match is None or "\0" in str(match)[:10]:
        raise InputError(
            "it is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV UTF-8, or name its "
            "encoding, as in {file: ..., encoding: cp1251}"
        )
    if match.encoding != "cp1252":
        return match.encoding.replace("_", "-"), []
    word = re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", str(match))
    shown = f", as in {word[0]!r}" if word else ""
    return "cp1252", [f"the text is read as Windows-1252{shown}; if that is wrong, add `encoding`"]


def _with_columns(db: Database, source: Source, queries: str) -> tuple[Source, list[str]]:
    """Leaves the table loaded, as `typed`."""
    names = cells.read_csv(db, source)
    columns, notes = choose_columns(db, names, source, queries)
    create_table(db, "typed", names, columns)
    return source.model_copy(update={"columns": columns}), notes


def _lines(source: Source, rows: list[int]) -> list[int]:
    """The lines of the file that hold these rows of the table."""
    body = cells.body_lines(source, cells.header_row(source))
    wanted, found = set(rows), enumerate(cells.csv_rows(body, source.delimiter or ","))
    spans = (range(row.line, row.last_line + 1) for index, row in found if index in wanted)
    return [line for span in spans for line in span]


def _about_subtotals(lines: list[int], likely: bool) -> str:
    """Raises where they are likely totals, and returns a note where they may be."""
    shown = some([*map(str, lines)], SHOWN_LINES)
    skip = lines if len(lines) <= SHOWN_LINES else "totals"
    sums = f"lines {shown} are sums" if lines[1:] else f"line {shown} is the sum"
    if likely:
        raise InputError(
            f"{sums} of other rows, which would be counted twice; write "
            f"{{file: ..., skip: {skip}}} to leave totals out, or skip: [] to keep every row"
        )
    return f"{sums} of other rows; to leave totals out, add skip: {skip}"
