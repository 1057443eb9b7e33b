"""One result in a terminal: the verdict first, then its picture, its tree and its cost."""

from collections import defaultdict
from typing import Any

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from reason_tree.contract import Domain, Result, TreeNode
from reason_tree.trust.wording import brief, caution_of, heading, printable
from reason_tree.view.terminal_pictures import draw
from reason_tree.view.text import answer_of, effort_of, pictures_of

SHOWN_RIVALS = 5
"""Rivals shown beside the first step. Later steps show two."""
MAX_LINES = 60

_MARKS = {
    "survived": ("✓", "green"),
    "refuted": ("✗", "red"),
    "rejected": ("⊘", "red"),
    "open": ("·", "dim"),
}


def full_view(result: Result, domain: Domain[Any] | None, recorded: bool = False) -> Group:
    colour = {"solved": "green", "unknown": "yellow"}.get(result.outcome, "red")
    title = Text.assemble(
        (heading(result).upper(), f"bold {colour}"), f"  {brief(result.domain, 40)}"
    )
    if result.objective:
        title.append(f"  {result.objective}", "bold" if result.objective.optimal else "bold yellow")
    if recorded:
        title.append("  as recorded", "dim")
    parts: list[RenderableType] = [_facts(result)]
    if recorded and result.claim:
        note = "`reason-tree verify` checks the outcome, answer and claim, and nothing below."
        parts.append(Text(note, "dim"))
    parts += [draw(picture) for picture in pictures_of(result, domain)]
    if len(result.tree) > 1:
        parts.append(_tree(result))
    if result.narration.source == "model":
        by = f"Narration by {result.narration.model}, not part of the proof:\n"
        parts.append(Text.assemble((printable(by), "bold"), printable(result.narration.text)))
    parts.append(Text(printable(effort_of(result)), "dim"))
    return Group(title, *(Padding(part, (1, 0, 0, 2), expand=False) for part in parts))


def _facts(result: Result) -> Table:
    answer = {"solved": "Answer", "refuted": "Wrong answer"}.get(result.outcome, "Unproven")
    if result.label == "underdetermined":
        answer = "Left open"
    rows = [(answer, answer_of(result)), ("Claim", result.claim or "")]
    rows.append(("Caution", caution_of(result)))
    rows.append(("Why", result.reason.message if result.reason else ""))
    rows += [("" if index else "To settle", text) for index, text in enumerate(result.settle)]
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for name, text in rows:
        if text:
            table.add_row(name, Text(printable(text)))
    return table


def _tree(result: Result) -> Table:
    """The surviving branch runs down the left, with each step's rivals indented beneath it."""
    children: dict[int | None, list[TreeNode]] = defaultdict(list)
    for node in result.tree:
        children[node.parent].append(node)
    scored = len({node.score for node in result.tree[1:]} - {None}) > 1
    table = Table.grid(padding=(0, 2))
    table.add_column(overflow="fold", max_width=44)
    table.add_column(justify="right", style="dim")
    table.add_column(overflow="fold")

    shown: set[int] = set()

    def add(node: TreeNode, indent: int) -> None:
        shown.add(node.id)
        mark, style = _MARKS[node.fate]
        if node.fate == "survived" and result.outcome != "solved":
            mark, style = "→", "yellow"
        action = Text(f"{mark} {'… ' * node.opponent}{brief(node.action, 160)}", style)
        score = f"{node.score:.4g}" if scored and node.score is not None else ""
        note = Text(brief(node.note or _continuation(node, children), 240))
        table.add_row(Padding.indent(action, indent), score, note)

    def add_some(nodes: list[TreeNode], room: int, indent: int) -> None:
        for node in nodes[:room]:
            add(node, indent)
        if len(nodes) > room:
            table.add_row(Text(f"{' ' * indent}  and others", "dim"))

    level, room = children[0], SHOWN_RIVALS
    while level and table.row_count < MAX_LINES:
        main = next((node for node in level if node.fate == "survived"), None)
        if main:
            add(main, 0)
        add_some([node for node in level if node is not main], room, 4 * bool(main))
        level, room = children[main.id] if main else [], 2
    # If no answer was verified, also list those that the verifier rejected deeper in the tree.
    rejected = [node for node in result.tree if node.fate == "rejected" and node.id not in shown]
    if rejected and result.label == "unverified":
        table.add_row(Text("Turned down elsewhere in the tree:", "bold"))
        add_some(rejected, SHOWN_RIVALS, 0)
    return table


def _continuation(node: TreeNode, children: dict[int | None, list[TreeNode]]) -> str:
    """For a rival with no note of its own: its first line of actions, and the last note."""
    steps: list[str] = []
    while node.fate != "survived" and children[node.id]:
        node = children[node.id][0]
        steps.append(node.action)
    return f"then {', '.join(steps)}{': ' * bool(node.note)}{node.note}" if steps else ""
