"""Queries, their output, the rows that break an invariant, and how each table was read."""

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
        return [Text(node.state["query"].strip(), node.action, "code"), *output, *_breach(node)]
    pictures: list[Picture] = []
    if result.outcome == "solved":
        query = Text(result.answer["query"].strip(), "The query", "code")
        pictures += [query, _table(result.details["output"], "Its output")]
    if found := result.details.get("difference"):
        for title, columns, row in zip(
            *map(found.get, ("queries", "columns", "rows")), strict=True
        ):
            excerpt = {"columns": columns, "rows": [row] if row else [], "count": 0}
            pictures.append(
                _table(excerpt, f"Where they part, {title} has{'' if row else ' no row'}")
            )
    pictures += [table for each in result.tree for table in _breach(each)][:SHOWN_FAILURES]
    tables = result.problem["tables"].items()
    return pictures + [_read_as(name, source) for name, source in tables if source.get("columns")]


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


def _breach(node: TreeNode) -> list[Table]:
    if not node.state or "breach" not in node.state:
        return []
    return [
        _table(node.state["breach"], f"{node.action}: rows that break {node.state['invariant']!r}")
    ]


def _table(excerpt: dict[str, Any], title: str) -> Table:
    rows = [["NULL" if cell is None else cell for cell in row] for row in excerpt["rows"]]
    if excerpt["count"] > len(rows):
        title += f" ({len(rows)} of {excerpt['count']:,} rows)"
    return Table(excerpt["columns"], rows, title)
