"""Turn the nodes that a search kept into a bounded tree of plain text."""

import math
from collections import deque
from typing import Any

from reason_tree.contract import Branch, Node, Status
from reason_tree.search.rules import Rules

MAX_NODES = 400
MAX_RIVALS = 12
"""At our turns. Every reply to a surviving move is shown, since a proof needs them all."""

_Node = Node[Any, Any]


def outline(rules: Rules[Any, Any], root: _Node, best: _Node, survivors: list[_Node]) -> Branch:
    """Breadth first, so that a cut loses the deepest rivals, and never the surviving branch."""
    surviving: dict[_Node, list[_Node]] = {}
    for leaf in [best, *survivors[:MAX_RIVALS]]:
        for node in leaf.path:
            if node not in surviving:
                surviving[node] = []
                if node.parent is not None:
                    surviving[node.parent].append(node)

    top = Branch(
        "start", "survived", root.note or root.check.note, state=rules.snapshot(root.state)
    )
    queue, room = deque([(root, top)]), MAX_NODES
    while queue:
        node, branch = queue.popleft()
        ours = rules.our_turn(node.state)
        rivals = [child for child in node.children if child not in surviving]
        rivals.sort(key=lambda child: child.fate != "rejected")
        rivals = rivals[: min(room, MAX_RIVALS) if ours else room]
        room -= len(rivals)
        for child in surviving.get(node, []) + rivals:
            failed = child.fate == "open" and child.check.status is Status.FAIL
            score = child.check.score if child.value is None else child.value
            shown = Branch(
                action=rules.describe(node.state, child.action),
                fate="survived" if child in surviving else "refuted" if failed else child.fate,
                note=child.note or child.check.note,
                score=score if math.isfinite(score) else None,
                state=rules.snapshot(child.state),
                opponent=not ours,
            )
            branch.children.append(shown)
            queue.append((child, shown))
    return top
