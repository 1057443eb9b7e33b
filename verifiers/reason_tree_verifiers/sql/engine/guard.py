"""Is this text one query that only reads, and what does it read? DuckDB's own parser says.

The connection also has no file, network or extension access, and a read-only transaction.
"""

import json
from collections.abc import Iterator
from typing import Any

import duckdb

READING_NODES = {"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"}
TABLE_FUNCTIONS = {"range", "generate_series", "unnest", "repeat", "json_each", "json_tree"}
"""Others read files, or change the database although they sit in a SELECT."""

_CHANCE = {"random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid", "reservoir_quantile"}
_CLOCK = {
    *("now", "today", "ago", "transaction_timestamp", "get_current_time", "get_current_timestamp"),
    *("current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"),
    *("current_localtime", "current_localtimestamp"),
}

_Node = dict[str, Any]


class Refused(Exception):
    pass


class Reading:
    """A parsed query. Raises `Refused` unless it only reads."""

    def __init__(self, db: duckdb.DuckDBPyConnection, query: str) -> None:
        self._db, self._top = db, _parse(db, query)
        self._nodes = list(_nodes(self._top))
        for node in self._nodes:
            kind = str(node.get("type"))
            if kind.endswith("_NODE") and kind not in READING_NODES:
                raise Refused(f"it holds a statement of the kind {kind.split('_')[0]}")
            if kind == "TABLE_FUNCTION" and _function(node["function"]) not in TABLE_FUNCTIONS:
                raise Refused(f"it calls the table function {_function(node['function'])}")

    @property
    def tables(self) -> set[str]:
        """Those that it reads, apart from its own."""
        own = (each for node in self._nodes for each in node.get("cte_map", {}).get("map", []))
        return set(map(_table, self._nodes)) - {"", *(each["key"].lower() for each in own)}

    @property
    def draws_lots(self) -> bool:
        return any(node.get("sample") or _function(node) in _CHANCE for node in self._nodes)

    @property
    def reads_clock(self) -> bool:
        """The parser takes `current_date` for a column."""
        names = (_function(n) or ".".join(n.get("column_names", [])).lower() for n in self._nodes)
        ages = (len(node["arguments"]) for node in self._nodes if _function(node) == "age")
        return not _CLOCK.isdisjoint(names) or 1 in ages

    @property
    def has_no_filter(self) -> bool:
        """Whether it returns a row whatever `result` holds, as `SELECT count(*) = 0 ...` does."""
        top = self._top
        skips = any(each.get("offset") for each in top["modifiers"])
        if "select_list" not in top or top["having"] or top["qualify"] or skips:
            return False
        called = set(map(_function, _nodes(top["select_list"], skipping="subquery")))
        if "unnest" in called:
            return False
        source = top["from_table"]
        if not top["where_clause"] and (source["type"] == "EMPTY" or _table(source) == "result"):
            return True
        if top["group_expressions"] or top["aggregate_handling"] == "FORCE_AGGREGATES":
            return False
        listing = "SELECT function_name FROM duckdb_functions() WHERE function_type = 'aggregate'"
        return any(called) and any(name in called for (name,) in self._db.sql(listing).fetchall())


def _parse(db: duckdb.DuckDBPyConnection, query: str) -> _Node:
    if "\0" in query:
        raise Refused("it holds a NUL character")
    statements = db.extract_statements(query)
    if len(statements) != 1:
        raise Refused(f"it holds {len(statements)} statements")
    kind = statements[0].type.name
    if kind == "MULTI" and "pivot" in query.lower():
        raise duckdb.NotImplementedException("list a PIVOT's columns, as in ON year IN (1, 2)")
    if kind != "SELECT":
        raise Refused(f"it is a statement of the kind {kind}")
    [(text,)] = db.execute("SELECT json_serialize_sql(?)", [query]).fetchall()
    try:
        tree = json.loads(text)
    except RecursionError:
        raise duckdb.NotImplementedException("it is nested too deeply to inspect") from None
    if tree["error"]:
        raise duckdb.NotImplementedException(tree["error_message"])
    top: _Node = tree["statements"][0]["node"]
    return top


def _nodes(tree: Any, skipping: str = "") -> Iterator[_Node]:
    waiting = [tree]
    while waiting:
        if isinstance(value := waiting.pop(), dict):
            yield value
            waiting += (child for key, child in value.items() if key != skipping)
        elif isinstance(value, list):
            waiting += value


def _function(node: _Node) -> str:
    """`sum(x) OVER ()` is a window, and no call."""
    return str(node["function_name"]).lower() if node.get("class") == "FUNCTION" else ""


def _table(node: _Node) -> str:
    return str(node["table_name"]).lower() if node.get("type") == "BASE_TABLE" else ""
