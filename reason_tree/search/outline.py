"""Turn the nodes that a search kept into a bounded tree of plain text."""

import math
from collections import deque
from typing import Any

from reason_tree.contract import Branch, Node, Status
from reason_tree.contract.finding import Fate
from reason_tree.contract.rules import Rules

MAX_NODES = 400
MAX_PROVEN = 4500
"""The lines of a proof have room of their own, so that it can be walked defence by defence."""
MAX_RIVALS = 12
"""At each of our turns."""

_Node = Node[Any, Any]
_FATES: dict[Status, Fate] = {Status.PASS: "survived", Status.OPEN: "open", Status.FAIL: "refuted"}
"""Best first."""


def outline(
    rules: Rules[Any, Any], root: _Node, survivors: list[_Node], rejected: list[_Node]
) -> Branch:
    """Breadth first, so that a cut loses the deepest rivals, and never a line that is named."""
    surviving = {node for leaf in survivors for node in leaf.path}
    named: dict[_Node | None, list[_Node]] = {}
    for node in dict.fromkeys(node for leaf in survivors + rejected for node in leaf.path):
        named.setdefault(node.parent, []).append(node)

    def draw(node: _Node, action: str, opponent: bool = False) -> Branch:
        fate = "survived" if node in surviving and node.fate != "rejected" else node.fate
        if fate == "open" and (node.check.status is Status.FAIL or not survivors):
            fate = "refuted"
        return _branch(rules, node, action, fate, opponent)

    top = draw(root, "start")
    queue, room, proven_room = deque([(root, top)]), MAX_NODES, MAX_PROVEN
    while queue:
        node, branch = queue.popleft()
        ours, first = rules.our_turn(node.state), named.get(node, [])
        rivals = [child for child in node.children if child not in first]
        proven = [child for child in rivals if child.fate == "survived"][:proven_room]
        proven_room -= len(proven)
        rivals = [child for child in rivals if child.fate != "survived"]
        rivals = rivals[: min(room, MAX_RIVALS) if ours else room]
        room -= len(rivals)
        for child in first + proven + rivals:
            branch.children.append(draw(child, rules.describe(node.state, child.action), not ours))
            queue.append((child, branch.children[-1]))
    return top


def whole_tree(rules: Rules[Any, Any], node: _Node, action: str = "start") -> Branch:
    """Every node. One fares as the best of its children, or with none as its own check says."""
    children = [
        whole_tree(rules, child, rules.describe(node.state, child.action))
        for child in node.children
    ]
    fates = {child.fate for child in children} or {_FATES[node.check.status]}
    branch = _branch(rules, node, action, next(f for f in _FATES.values() if f in fates))
    branch.children = children
    return branch


def _branch(
    rules: Rules[Any, Any], node: _Node, action: str, fate: Fate, opponent: bool = False
) -> Branch:
    score = node.check.score if node.value is None else node.value
    shown = score if math.isfinite(score) else None
    note = node.note or node.check.note
    return Branch(action, fate, note, shown, rules.snapshot(node.state), opponent)
