"""Show a few of a table's rows, and find where two tables differ."""

from typing import Any

from duckdb import DuckDBPyConnection

from reason_tree_verifiers.sql.quoting import identifier

SHOWN_ROWS = 5
TOLERANCE = 1e-12
"""Floating-point sums depend on the order of their terms, which DuckDB's threads do not keep."""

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


def difference(db: DuckDBPyConnection, first: str, second: str) -> dict[str, Any] | None:
    """The first rows that differ once both tables are sorted. `None` stands for a missing row.

    Columns are matched by name if both have the same names, and otherwise by position.
    """
    left, right = columns(db, first), columns(db, second)
    spelling = {name.lower(): name for name in right}
    if {name.lower() for name in left} == set(spelling):
        right = {spelling[name.lower()]: right[spelling[name.lower()]] for name in left}
    if len(left) != len(right):
        shown = [excerpt(db, table) for table in (first, second)]
        rows = [each["rows"][0] if each["count"] else None for each in shown]
        return {"columns": [list(left), list(right)], "rows": rows} if any(rows) else None

    kinds = [_common(*pair) for pair in zip(left.values(), right.values(), strict=True)]
    sides = [
        f"SELECT true AS present, {_comparable(names, kinds)} FROM {table}"
        for names, table in ((list(left), first), (list(right), second))
    ]
    found = _first_mismatch(db, sides, kinds)
    if found is not None:
        # Floats go last, and first by their leading digits, so that noise does not reorder rows.
        exact = [f"c{i}" for i, kind in enumerate(kinds) if kind != "float"]
        floats = [f"c{i}" for i, kind in enumerate(kinds) if kind == "float"]
        order = ", ".join([*exact, *(f"TRY_CAST({name} AS FLOAT)" for name in floats), *floats])
        found = _first_mismatch(db, [f"{side} ORDER BY {order}" for side in sides], kinds)
    return {"columns": [list(left), list(right)], "rows": found} if found else None


def _common(*types: str) -> str:
    if all(t in _FLOATS or t.endswith(("INT", "INTEGER")) or _is_decimal(t) for t in types):
        return "float" if any(t in _FLOATS for t in types) else "exact"
    return "exact" if all(t in ("DATE", "TIMESTAMP") for t in types) else "text"


def _is_decimal(kind: str) -> bool:
    return kind.startswith("DECIMAL") and kind.endswith(")")


def _comparable(names: list[str], kinds: list[str]) -> str:
    """Text is compared as bytes, or a collation could call different rows equal."""
    forms = {"float": "{}::DOUBLE", "exact": "{}", "text": "encode({}::VARCHAR)"}
    pairs = enumerate(zip(names, kinds, strict=True))
    return ", ".join(f"{forms[kind].format(identifier(name))} AS c{i}" for i, (name, kind) in pairs)


def _first_mismatch(db: DuckDBPyConnection, sides: list[str], kinds: list[str]) -> list[Any] | None:
    same = ["a.present AND b.present"]
    for i, kind in enumerate(kinds):
        a, b = f"a.c{i}", f"b.c{i}"
        close = f"isfinite({a} - {b}) AND abs({a} - {b}) <= {TOLERANCE} * abs({a})"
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
