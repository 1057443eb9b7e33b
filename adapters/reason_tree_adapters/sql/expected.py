"""The value that a hand-written invariant expects, to show beside the wrong one.

`HAVING sum(net) <> (SELECT ...)` returns only the wrong total. So the other side is run alone.
"""

import json
from contextlib import suppress
from itertools import permutations

from reason_tree_verifiers.shared.duckdb_session import QueryFailed, QueryUndecided, Refused
from reason_tree_verifiers.shared.duckdb_session.database import Database
from reason_tree_verifiers.shared.duckdb_session.parsing import (
    Syntax,
    function_name,
    table_name,
    walk,
)

_UNEQUAL = ("COMPARE_NOTEQUAL", "COMPARE_DISTINCT_FROM")
_GREATER = ("COMPARE_GREATERTHAN", "COMPARE_GREATERTHANOREQUALTO")


def expected_value(db: Database, invariant: str) -> tuple[str, str | None] | None:
    """What is measured of `result`, and the value that it should have, if that is clear."""
    with suppress(Refused, QueryFailed, QueryUndecided):
        top = db.parse(invariant).top
        sides = _compared(top.get("having") or top.get("where_clause") or {})
        for measured, stated in permutations(sides, 2):
            if _tables(measured) <= {"result"} and _stands_alone(stated):
                with db.outputs(_selecting(db, stated, top["cte_map"])) as outputs:
                    rows = db.excerpt(next(iter(outputs.values()))).rows
                name = _selecting(db, measured, {"map": []}).removeprefix("SELECT ")
                return (name, rows[0][0]) if len(rows) == 1 else None
    return None


def _compared(condition: Syntax) -> list[Syntax]:
    """`a` and `b`, if the condition is `a <> b` or `abs(a - b) > tolerance`."""
    if condition.get("type") in _UNEQUAL:
        return [condition["left"], condition["right"]]
    if condition.get("type") in _GREATER and function_name(condition["left"]) == "abs":
        match _arguments(condition["left"]):
            case [inner] if function_name(inner) == "-" and len(_arguments(inner)) == 2:
                return _arguments(inner)
    return []


def _stands_alone(side: Syntax) -> bool:
    """Arithmetic on subqueries of the tables. Run alone, `count(*)` would count the wrong rows."""
    called = {function_name(it) for it in walk(side, "subquery") if not it.get("is_operator")}
    return called <= {"", "abs", "round"} and bool(_tables(side)) and "result" not in _tables(side)


def _arguments(call: Syntax) -> list[Syntax]:
    return [each["expression"] for each in call["arguments"]]


def _tables(expression: Syntax) -> set[str]:
    return set(map(table_name, walk(expression))) - {""}


def _selecting(db: Database, expression: Syntax, ctes: Syntax) -> str:
    """The text of a query for one expression."""
    node = db.parse("SELECT 1").top | {"select_list": [expression], "cte_map": ctes}
    tree = json.dumps({"error": False, "statements": [{"node": node}]})
    return str(db.rows("SELECT json_deserialize_sql(?::JSON)", tree)[0][0])
