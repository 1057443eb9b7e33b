"""Queries, their output, and the rows that break an invariant."""

from typing import Any

from reason_tree.contract import Picture, Result, Table, Text, TreeNode

SHOWN_FAILURES = 3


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
    return pictures + [table for each in result.tree for table in _breach(each)][:SHOWN_FAILURES]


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
