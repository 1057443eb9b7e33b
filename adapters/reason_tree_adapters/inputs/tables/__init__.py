"""Guess how to read a table's file, and record each guess in its source. Where in doubt, ask."""

from reason_tree_adapters.inputs.tables.columns import choose_columns
from reason_tree_adapters.inputs.tables.header import question_header
from reason_tree_adapters.inputs.tables.totals import ask_about_footer
from reason_tree_verifiers.shared.duckdb_session import cells, first_release
from reason_tree_verifiers.shared.duckdb_session.database import Database
from reason_tree_verifiers.shared.duckdb_session.loading import blaming, create_table, kind_of
from reason_tree_verifiers.shared.duckdb_session.sources import Source


def describe_table(db: Database, name: str, stated: Source) -> tuple[Source, list[str]]:
    """The source with nothing left to guess, and warnings for the user."""
    source, notes = stated, list[str]()
    with blaming(name, stated):
        if (kind := kind_of(stated, db.megabytes)) == "CSV":
            source, notes = _describe_csv(db, stated)
        elif kind == "SQLite":
            source, notes = _describe_sqlite(name, stated)
    return source, [f"In table {name} ({stated.file.path}), {note}." for note in notes]


def _describe_csv(db: Database, stated: Source) -> tuple[Source, list[str]]:
    source = first_release.layout(stated)
    title = [] if stated.header else question_header(source)
    names = cells.read_csv(db, source)
    columns, notes = choose_columns(db, names, source)
    if stated.footer is None:
        create_table(db, "typed", names, columns)
        notes += ask_about_footer(db, "typed")
    return source.model_copy(update={"columns": columns}), notes + title


def _describe_sqlite(name: str, stated: Source) -> tuple[Source, list[str]]:
    with cells.open_sqlite(stated.file.location) as sqlite:
        table = first_release.sqlite_table(sqlite, name, stated.table)
        columns = first_release.sqlite_columns(sqlite, table) | (stated.columns or {})
        notes = [
            f"column {column} mixes {' and '.join(sorted(stored))}, so it is text"
            for column, stored in first_release.storage_classes(sqlite, table).items()
            if len(stored) > 1 and columns[column].type == "TEXT"
        ]
    return stated.model_copy(update={"table": table, "columns": columns}), notes
