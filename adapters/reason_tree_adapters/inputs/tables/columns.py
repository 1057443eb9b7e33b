"""Choose each column's type from all of its cells. Where two readings differ, ask."""

import re
from collections.abc import Iterator

from reason_tree.contract import InputError
from reason_tree_verifiers.shared.duckdb_session import first_release
from reason_tree_verifiers.shared.duckdb_session.cells import Names, converted
from reason_tree_verifiers.shared.duckdb_session.database import Database
from reason_tree_verifiers.shared.duckdb_session.first_release import ISO_DATE, OTHER_DATE, numeral
from reason_tree_verifiers.shared.duckdb_session.sources import Column, Source

TOTAL = "(grand |sub[- ]?)?totals?|totaal|totale"


def looks_like_data(cell: str) -> bool:
    """Whether it is a number or a date. A year does not count, since it may name a column."""
    if re.fullmatch(r"(19|20)\d\d", cell):
        return False
    is_date = re.fullmatch(f"{ISO_DATE}|{OTHER_DATE}", cell, re.IGNORECASE)
    return any((numeral(cell, "."), numeral(cell, ","), is_date))


def choose_columns(
    db: Database, names: Names, source: Source
) -> tuple[dict[str, Column], list[str]]:
    """For the columns of `temp.cells` that the source leaves open. Also returns notes."""
    stated = source.columns or {}
    shapes = {key: first_release.shapes_of(db, key) for key in names if names[key] not in stated}
    readings = first_release.readings(db, shapes, source)
    # In a comma-separated file with no sign of decimal commas, 1.234 has a decimal point.
    points = source.delimiter == "," and all(each[0].decimal != "," for each in readings.values())
    columns, notes = {}, []
    for key, (chosen, *others) in readings.items():
        name, samples = names[key], list(shapes[key])
        doubtful = [cell for cell in samples if re.search("[.,]", cell)]
        if others and chosen.decimal and doubtful and not (points and "," not in "".join(doubtful)):
            raise InputError(
                f"in column {name}, {doubtful[0]} may have decimals or thousands; give the decimal "
                'mark, as in {file: ..., decimal: ","}'
            )
        for other in others if chosen.dates else ():
            differ = f"{converted(key, chosen)} <> {converted(key, other)}"
            if db.rows(f"SELECT 1 FROM temp.cells WHERE {differ} LIMIT 1"):
                raise InputError(
                    f"in column {name}, dates such as {samples[0]} may be {chosen.dates} or "
                    f'{other.dates}; say which, as in {{file: ..., dates: "{chosen.dates}"}}'
                )
        if chosen == Column(type="TEXT"):
            notes += [f"column {name} {doubt}" for doubt in _doubts(db, key, shapes[key])]
        columns[name] = chosen
    return {name: columns.get(name) or stated[name] for name in names.values()} | stated, notes


def _doubts(db: Database, key: str, shapes: dict[str, int]) -> Iterator[str]:
    """What a column that stays text may have been meant as."""
    if db.rows(f"SELECT 1 FROM temp.cells WHERE {key} IN ('NULL', '\\N') LIMIT 1"):
        yield "spells out NULL, which among words stays text"
    data = sum(count for cell, count in shapes.items() if looks_like_data(cell.rstrip("% ")))
    if shapes and 2 * data >= sum(shapes.values()):
        odd = [cell for cell in shapes if not looks_like_data(cell)] or list(shapes)
        yield f"is text, as it holds {repr(odd[:3])[1:-1]}"
    if totals := [cell for cell in shapes if re.fullmatch(f"(.* )?({TOTAL}):?", cell, re.I)]:
        yield f"holds {totals[0]!r}, and that row is counted like any other"
