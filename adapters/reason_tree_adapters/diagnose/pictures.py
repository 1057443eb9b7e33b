"""The symptom and the patch that removes it, then the evidence as a table."""

from pathlib import PurePosixPath
from typing import Any

from reason_tree.contract import Picture, Result, Table, Text, TreeNode


def picture(result: Result, node: TreeNode | None) -> list[Picture]:
    if node is not None:
        return _experiment(result, node)
    pictures: list[Picture] = [Text(result.problem["reproduce"], "The symptom", "code")]
    if symptom := result.details.get("symptom"):
        pictures.append(Text(f"As the code stands, {symptom}"))
    if result.outcome == "solved":
        pictures += _fix(result.problem["hypotheses"][result.answer["cause"]], "The fix")
    evidence = result.details.get("evidence", {})
    rows = [[name, each["probe"], each["fix"] or "not tried"] for name, each in evidence.items()]
    return pictures + [Table(["Hypothesis", "Probe", "Fix"], rows, "The evidence")] * bool(rows)


def _experiment(result: Result, node: TreeNode) -> list[Picture]:
    """A node's own copy of a diff may be cut short, so the problem's is shown if it has one."""
    shown = node.state or {}
    if "diff" in shown:
        hypothesis = result.problem["hypotheses"][result.tree[node.parent or 0].action]
        return _fix(hypothesis, "") or [Text(shown["diff"], kind="diff")]
    return [Text(command, kind="code") for command in shown.values()]


def _fix(hypothesis: dict[str, Any], title: str) -> list[Picture]:
    name = PurePosixPath((hypothesis.get("fix") or {}).get("path", "fix")).stem
    return [Text(diff, title, "diff", f"{name}.patch")] if (diff := hypothesis.get("diff")) else []
