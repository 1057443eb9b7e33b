"""One result as a Mermaid flowchart: the verdict, and as much of the tree as can be read."""

import re

from reason_tree.contract import Result, TreeNode
from reason_tree.trust.wording import brief, headline
from reason_tree.view.text import sign_of

MAX_NODES = 60


def flowchart(result: Result) -> str:
    said = result.claim or (result.reason.message if result.reason else "")
    title = f"{headline(result).upper()}, as recorded"
    lines = ["flowchart LR", f"  n0[{_label(title, brief(said, 200))}]"]
    shown = _chosen(result.tree)
    for node in result.tree[1:]:
        if node.id in shown:
            action = f"{sign_of(node, result)} {'… ' * node.opponent}{brief(node.action, 60)}"
            arrow = "==>" if node.fate == "survived" else "-.->"
            label = _label(action, brief(node.note, 90))
            lines.append(f"  n{node.parent} {arrow} n{node.id}({label})")
    if left_out := sum(node.id not in shown for node in result.tree):
        lines.append(f"  n0 -.- more[{_label(f'{left_out:,} more nodes are not shown')}]")
    return "\n".join(lines) + "\n"


def _chosen(tree: list[TreeNode]) -> set[int]:
    """The surviving branch, then rivals from the top down. No node comes without its parent."""
    shown = {0}
    for survivors_only in (True, False):
        for node in tree[1:]:
            wanted = node.fate == "survived" or not survivors_only
            if wanted and node.parent in shown and len(shown) < MAX_NODES:
                shown.add(node.id)
    return shown


def _label(*lines: str) -> str:
    """Whatever Mermaid, Markdown or HTML might read as syntax becomes an entity code."""
    coded = (re.sub(r"[!-+/:-@\[-`{-~]", lambda sign: f"#{ord(sign[0])};", line) for line in lines)
    return '"' + "<br>".join(filter(None, coded)) + '"'
