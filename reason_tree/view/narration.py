"""The narration by template: the tree's story in a few sentences, with no model."""

from reason_tree.contract import Result, TreeNode

MAX_STEPS = 12


def surviving_line(result: Result) -> list[TreeNode]:
    """The first surviving branch, without the root."""
    line: list[TreeNode] = []
    for node in result.tree:
        if node.fate == "survived" and node.parent == (line[-1].id if line else 0):
            line.append(node)
    return line


def beaten_rivals(result: Result) -> list[TreeNode]:
    """The first actions that failed, and every candidate that the verifier turned down."""
    return [
        node
        for node in result.tree[1:]
        if node.note and (node.fate == "rejected" or (node.fate == "refuted" and node.parent == 0))
    ]


def narrate(result: Result) -> str:
    sentences = []
    if line := surviving_line(result):
        steps = [node.action for node in line[:MAX_STEPS]] + ["…"] * (len(line) > MAX_STEPS)
        kind = "best branch found" if result.label == "unverified" else "branch that survived"
        sentences.append(f"The {kind} is {' → '.join(steps)}")
    for node in beaten_rivals(result)[:2]:
        what = f"The opponent's reply is {node.action}" if node.opponent else f"{node.action} fails"
        sentences.append(f"{what}: {node.note}")
    if result.claim:
        sentences.append(f"The verifier confirmed: {result.claim}")
    if result.reason:
        sentences.append(f"This is not settled: {result.reason.message}")
    return " ".join(s if s.endswith((".", "?", "…")) else f"{s}." for s in sentences)
