"""Queries, their output, the rows that break an invariant, and how each table was read."""

from itertools import chain, groupby, islice
from typing import Any

from reason_tree.contract import Picture, Result, Table, Text, TreeNode
from reason_tree_verifiers.shared.wording import some

SHOWN_FAILURES = 3
SHOWN_TYPES = 30

_LAYOUT = ("table", "encoding", "delimiter", "header", "footer", "skip")


def picture(result: Result, node: TreeNode | None) -> list[Picture]:
    if node is not None:
        if not node.state:
            return []
        output = [_table(node.state["output"], "Its output")] if "output" in node.state else []
        return [_query(node.state["query"], "The query"), *_breach(result, node), *output]
    pictures: list[Picture] = []
    if result.outcome == "solved":
        query = _query(result.answer["query"], "The query")
        pictures += [query, _table(result.details["output"], "Its output")]
    if found := result.details.get("difference"):
        pictures += _difference(found["queries"], found["columns"], found["rows"])
    breaches = filter(None, (_breach(result, each) for each in result.tree))
    pictures += dict.fromkeys(chain.from_iterable(islice(breaches, SHOWN_FAILURES)))
    tables = result.problem["tables"].items()
    return pictures + [_read_as(name, source) for name, source in tables if source.get("columns")]


def _query(text: str, title: str) -> Text:
    return Text(f"{text.strip()}\n", title, "code", "query.sql")


def _difference(titles: list[str], columns: list[list[str]], rows: list[Any]) -> list[Table]:
    """One table if both queries name their columns alike, and else one each."""
    sides = [
        (names, [title, *(_cells(row) if row else ["no further row"])])
        for title, names, row in zip(titles, columns, rows, strict=True)
    ]
    return [
        Table(["Query", *names], [row for _, row in alike], "The first row that differs")
        for names, alike in groupby(sides, key=lambda side: side[0])
    ]


def _read_as(name: str, source: dict[str, Any]) -> Text:
    """In the words of the keys that override it."""
    keys = [f"{key}: {source[key]!r:.200}" for key in _LAYOUT if source.get(key)]
    columns = [
        f"{column} {each['type']} {each['dates'] or ''}".strip()
        + " with a decimal comma" * (each["decimal"] == ",")
        + f" from {each.get('first_year')} on" * bool(each.get("first_year"))
        for column, each in source["columns"].items()
    ]
    return Text(f"{', '.join(keys)}\ncolumns: {some(columns, SHOWN_TYPES)}", f"{name} was read as")


def _breach(result: Result, node: TreeNode) -> list[Picture]:
    """The rows that break an invariant, with what it expected, and the invariant as written."""
    if not node.state or "breach" not in node.state:
        return []
    name, rows = node.state["invariant"], node.state["breach"]
    if expected := result.details.get("expected", {}).get(name):
        measured, value = expected
        column = "expected" if rows["columns"] == [measured] else f"expected {measured}"
        widened = [[*row, value] for row in rows["rows"]]
        rows = rows | {"columns": [*rows["columns"], column], "rows": widened}
    who = "The query" if node.action == "the query" else repr(node.action)
    stated = result.problem["invariants"][name]
    written = stated.strip() if isinstance(stated, str) else _as_yaml(stated)[1:-1]
    return [
        _table(rows, f"{who} breaks {name!r}"),
        Text(written, f"The invariant {name!r}", "code"),
    ]


def _as_yaml(value: Any) -> str:
    """A short form on one line, without the keys that were left as they are."""
    if isinstance(value, dict):
        given = [it for it in value.items() if it[1] is not None and it != ("tolerance", 0)]
        return "{" + ", ".join(f"{key}: {_as_yaml(item)}" for key, item in given) + "}"
    return f"[{', '.join(value)}]" if isinstance(value, list) else str(value).strip()


def _table(excerpt: dict[str, Any], title: str) -> Table:
    rows = tuple(map(_cells, excerpt["rows"]))
    if excerpt["count"] > len(rows):
        title += f" ({len(rows)} of {excerpt['count']:,} rows)"
    return Table(tuple(excerpt["columns"]), rows, title)


def _cells(row: list[str | None]) -> tuple[str, ...]:
    return tuple("NULL" if cell is None else cell for cell in row)
