"""Is this text one query that only reads? DuckDB's own parser says.

The connection also has no file, network or extension access, and a read-only transaction.
"""

import json
from collections.abc import Iterator
from typing import Any

import duckdb

READING_NODES = {"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"}
TABLE_FUNCTIONS = {"range", "generate_series", "unnest", "repeat", "json_each", "json_tree"}
"""Others read files, or change the database although they sit in a SELECT."""


class Refused(Exception):
    pass


def tables_read(connection: duckdb.DuckDBPyConnection, query: str) -> set[str]:
    """The tables that a query reads, apart from its own. Raises unless it only reads."""
    if "\0" in query:
        raise Refused("it holds a NUL character")
    statements = connection.extract_statements(query)
    if len(statements) != 1:
        raise Refused(f"it holds {len(statements)} statements")
    kind = statements[0].type.name
    if kind == "MULTI" and "pivot" in query.lower():
        raise duckdb.NotImplementedException("list a PIVOT's columns, as in ON year IN (1, 2)")
    if kind != "SELECT":
        raise Refused(f"it is a statement of the kind {kind}")
    [(text,)] = connection.execute("SELECT json_serialize_sql(?)", [query]).fetchall()
    try:
        tree = json.loads(text)
    except RecursionError:
        raise duckdb.NotImplementedException("it is nested too deeply to inspect") from None
    if tree["error"]:
        raise duckdb.NotImplementedException(tree["error_message"])

    read, own = set(), set()
    for node in _nodes(tree):
        kind = str(node.get("type"))
        if kind.endswith("_NODE") and kind not in READING_NODES:
            raise Refused(f"it holds a statement of the kind {kind.split('_')[0]}")
        if kind == "TABLE_FUNCTION":
            name = node["function"].get("function_name", "").lower()
            if name not in TABLE_FUNCTIONS:
                raise Refused(f"it calls the table function {name}")
        if kind == "BASE_TABLE":
            read.add(node["table_name"].lower())
        own |= {entry["key"].lower() for entry in node.get("cte_map", {}).get("map", [])}
    return read - own


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    waiting = [tree]
    while waiting:
        if isinstance(value := waiting.pop(), dict):
            yield value
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value
