"""Show a few of a table's rows, and find where two tables differ."""

import re
from typing import Any

from duckdb import DuckDBPyConnection

from reason_tree_verifiers.sql.quoting import identifier

SHOWN_ROWS = 5
TOLERANCE = 1e-12
"""Floating-point sums depend on the order of their terms, which DuckDB's threads do not keep."""

NOISE = 1e-9
"""What may be left of large terms that cancel, where another order of adding leaves 0."""

_FLOATS = ("FLOAT", "DOUBLE")


def columns(db: DuckDBPyConnection, table: str) -> dict[str, str]:
    return {name: kind for name, kind, *_ in db.execute(f"DESCRIBE {table}").fetchall()}


def excerpt(db: DuckDBPyConnection, table: str) -> dict[str, Any]:
    """The first rows in sorted order, so that each run shows the same ones."""
    names = list(columns(db, table))
    [(count,)] = db.execute(f"SELECT count(*) FROM {table}").fetchall()
    first = f"FROM {table} ORDER BY ALL LIMIT {SHOWN_ROWS}"
    rows = db.execute(f"SELECT left(COLUMNS(*)::VARCHAR, 200) FROM ({first})").fetchall()
    return {"columns": names, "rows": rows, "count": count}


def null_columns(db: DuckDBPyConnection, table: str) -> list[str]:
    """Those without a single value."""
    [counts] = db.execute(f"SELECT count(COLUMNS(*)) FROM {table}").fetchall()
    return [name for name, count in zip(columns(db, table), counts, strict=True) if not count]


def difference(db: DuckDBPyConnection, first: str, second: str) -> dict[str, Any] | None:
    """The first rows that differ once both tables are sorted. `None` stands for a missing row.

    Columns of one name are matched, and the rest in order. A `faint` difference may be noise.
    """
    left, right = columns(db, first), columns(db, second)
    if len(left) != len(right):
        shown = [excerpt(db, table) for table in (first, second)]
        rows = [each["rows"][0] if each["count"] else None for each in shown]
        return (
            {"columns": [list(left), list(right)], "rows": rows, "faint": False}
            if any(rows)
            else None
        )

    namesakes = {a: b for a in left for b in right if a.lower() == b.lower()}
    others = (name for name in right if name not in namesakes.values())
    matched = [namesakes.get(name) or next(others) for name in left]
    kinds = [_common(left[a], right[b]) for a, b in zip(left, matched, strict=True)]
    sides = [
        f"SELECT true AS present, {_comparable(names, kinds)} FROM {table}"
        for names, table in ((list(left), first), (matched, second))
    ]
    if not _first_mismatch(db, sides, kinds, 0):
        return None
    # Floats go last, and first by their leading digits, so that noise does not reorder rows.
    exact = [f"c{i}" for i, kind in enumerate(kinds) if kind != "float"]
    floats = [f"c{i}" for i, kind in enumerate(kinds) if kind == "float"]
    leading = [f"TRY_CAST(round({name}, 9) AS FLOAT)" for name in floats]
    sides = [f"{side} ORDER BY {', '.join([*exact, *leading, *floats])}" for side in sides]
    for slack in (NOISE, 0) if floats else (NOISE,):
        if found := _first_mismatch(db, sides, kinds, slack):
            return {"columns": [list(left), matched], "rows": found, "faint": not slack}
    return None


def is_number(kind: str) -> bool:
    return bool(re.fullmatch(r"FLOAT|DOUBLE|\w*INT(EGER)?|DECIMAL\(.*\)", kind))


def _common(*types: str) -> str:
    if all(map(is_number, types)):
        return "float" if any(kind in _FLOATS for kind in types) else "exact"
    moments = all(re.fullmatch(r"DATE|TIMESTAMP[\w ]*", kind) for kind in types)
    return "exact" if moments or set(types) == {"INTERVAL"} else "text"


def _comparable(names: list[str], kinds: list[str]) -> str:
    """Text is compared as bytes, or a collation could call different rows equal."""
    forms = {"float": "{}::DOUBLE", "exact": "{}", "text": "encode({}::VARCHAR)"}
    pairs = enumerate(zip(names, kinds, strict=True))
    return ", ".join(f"{forms[kind].format(identifier(name))} AS c{i}" for i, (name, kind) in pairs)


def _first_mismatch(
    db: DuckDBPyConnection, sides: list[str], kinds: list[str], slack: float
) -> list[Any] | None:
    same = ["a.present AND b.present"]
    for i, kind in enumerate(kinds):
        a, b = f"a.c{i}", f"b.c{i}"
        close = f"isfinite({a} - {b}) AND abs({a} - {b}) <= {TOLERANCE} * abs({a}) + {slack}"
        same.append(f"({a} IS NOT DISTINCT FROM {b}{f' OR {close}' if kind == 'float' else ''})")
    shown = [
        ", ".join(
            f"left({'decode' if kind == 'text' else ''}({side}.c{i})::VARCHAR, 200)"
            for i, kind in enumerate(kinds)
        )
        for side in "ab"
    ]
    found = db.execute(f"""
        SELECT if(a.present, [{shown[0]}], NULL), if(b.present, [{shown[1]}], NULL)
        FROM ({sides[0]}) a POSITIONAL JOIN ({sides[1]}) b
        WHERE ({" AND ".join(same)}) IS NOT TRUE LIMIT 1
    """).fetchall()
    return list(found[0]) if found else None
