"""The evidence as a table, and each experiment's command or diff."""

from reason_tree.contract import Picture, Result, Table, Text, TreeNode


def picture(result: Result, node: TreeNode | None) -> list[Picture]:
    if node is not None:
        shown = node.state or {}
        return [Text(text, kind="diff" if key == "diff" else "code") for key, text in shown.items()]
    evidence = result.details.get("evidence", {})
    rows = [[name, each["probe"], each["fix"] or "not tried"] for name, each in evidence.items()]
    return [Table(["Hypothesis", "Probe", "Fix"], rows)] if rows else []
