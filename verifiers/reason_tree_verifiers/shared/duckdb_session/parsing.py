"""Is this text one query that only reads, and what does it read? DuckDB's own parser says.

The connection also has no file, network or extension access, and a read-only transaction.
"""

import json
from collections.abc import Iterator
from typing import Any

from reason_tree_verifiers.shared.duckdb_session import QueryUndecided, Refused

READING_NODES = {"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"}
TABLE_FUNCTIONS = {"range", "generate_series", "unnest", "repeat", "json_each", "json_tree"}
"""The other table functions read files, or change the database from inside a SELECT."""

_CHANCE = {"random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid", "reservoir_quantile"}
_CLOCK = {
    *("now", "today", "ago", "transaction_timestamp", "get_current_time", "get_current_timestamp"),
    *("current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"),
    *("current_localtime", "current_localtimestamp"),
}

Syntax = dict[str, Any]


class ParsedQuery:
    """Raises `Refused` unless it only reads."""

    def __init__(self, db: Any, query: str) -> None:
        self.top = _parse(db, query)
        nodes = list(walk(self.top))
        for node in nodes:
            kind = str(node.get("type"))
            if kind.endswith("_NODE") and kind not in READING_NODES:
                raise Refused(f"it holds a statement of the kind {kind.split('_')[0]}")
            if kind == "TABLE_FUNCTION" and function_name(node["function"]) not in TABLE_FUNCTIONS:
                raise Refused(f"it calls the table function {function_name(node['function'])}")
        ctes = (each for node in nodes for each in node.get("cte_map", {}).get("map", []))
        self.tables = set(map(table_name, nodes)) - {"", *(each["key"].lower() for each in ctes)}
        self.is_random = any(node.get("sample") or function_name(node) in _CHANCE for node in nodes)
        # The parser takes `current_date` for a column.
        names = (function_name(n) or ".".join(n.get("column_names", [])).lower() for n in nodes)
        ages = (len(node["arguments"]) for node in nodes if function_name(node) == "age")
        self.reads_clock = not _CLOCK.isdisjoint(names) or 1 in ages


def _parse(db: Any, query: str) -> Syntax:
    if "\0" in query:
        raise Refused("it holds a NUL character")
    statements = db.extract_statements(query)
    if len(statements) != 1:
        raise Refused(f"it holds {len(statements)} statements")
    kind = statements[0].type.name
    if kind == "MULTI" and "pivot" in query.lower():
        raise QueryUndecided("must list a PIVOT's columns, as in ON year IN (1, 2)")
    if kind != "SELECT":
        raise Refused(f"it is a statement of the kind {kind}")
    [(text,)] = db.execute("SELECT json_serialize_sql(?)", [query]).fetchall()
    try:
        tree = json.loads(text)
    except RecursionError:
        raise QueryUndecided("is nested too deeply to inspect") from None
    if tree["error"]:
        raise QueryUndecided(f"could not be inspected: {tree['error_message']}")
    top: Syntax = tree["statements"][0]["node"]
    return top


def walk(tree: Any, skipping: str = "") -> Iterator[Syntax]:
    waiting = [tree]
    while waiting:
        if isinstance(value := waiting.pop(), dict):
            yield value
            waiting += (child for key, child in value.items() if key != skipping)
        elif isinstance(value, list):
            waiting += value


def function_name(node: Syntax) -> str:
    """Empty unless the node is a call. `sum(x) OVER ()` is a window, not a call."""
    return str(node["function_name"]).lower() if node.get("class") == "FUNCTION" else ""


def table_name(node: Syntax) -> str:
    return str(node["table_name"]).lower() if node.get("type") == "BASE_TABLE" else ""
