"""Ask where another line than the one guessed may hold the column names."""

from reason_tree.contract import InputError
from reason_tree_adapters.inputs.tables.columns import looks_like_data
from reason_tree_verifiers.shared.duckdb_session.cells import MISSING, CsvRow, csv_rows, first_lines
from reason_tree_verifiers.shared.duckdb_session.first_release import full_rows
from reason_tree_verifiers.shared.duckdb_session.sources import Source


def question_header(source: Source) -> list[str]:
    """Returns a note if there is a title above the header."""
    rows = list(csv_rows(first_lines(source), source.delimiter or ","))
    full = full_rows(rows)
    header, *below = (row for row in full if row.line >= (source.header or 1))
    used = set().union(*(row.filled for row in full))
    fix = "give the line of the column names, as in {file: ..., header: 1}"
    if data := [cell for cell in header.cells if looks_like_data(cell)]:
        raise InputError(f"line {header.line} holds {data[0]!r}, which is no column name; {fix}")
    for row in (title := rows[: rows.index(header)]):
        if 2 * len(row.filled) > len(used) and not any(map(looks_like_data, row.cells)):
            raise InputError(f"line {row.line} or {header.line} may name the columns; {fix}")
    if below and _heads(below[0], below[1:]):  # A title with a separator in it is as wide as a row.
        raise InputError(f"line {header.line} or {below[0].line} may name the columns; {fix}")
    return [f"the column names are taken from line {header.line}, below a title"] if title else []


def _heads(row: CsvRow, rest: list[CsvRow]) -> bool:
    """Whether it is all words, with a column of numbers or dates beneath one of them."""
    if any(not cell or cell.lower() in MISSING or looks_like_data(cell) for cell in row.cells):
        return False
    columns = zip(*(each.cells for each in rest), strict=True)
    return any(any(cells) and all(map(looks_like_data, filter(None, cells))) for cells in columns)
