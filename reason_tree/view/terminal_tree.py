"""The tree in a terminal: the surviving branch down the left, each step's rivals beneath it."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from rich.cells import cell_len

from reason_tree.contract import Result, TreeNode
from reason_tree.trust.wording import brief, quoted
from reason_tree.view.layout import GUTTER, MIN_PROSE, Line, line, padded, prose, wrapped
from reason_tree.view.text import sign_of

SHOWN_RIVALS = 5
"""Rivals shown beside the first step. Later steps show two."""
MAX_ROWS = 24

_STYLES = {"✓": "green", "→": "yellow", "✗": "red", "⊘": "red", "○": "dim", "!": "bold"}


class _Row(NamedTuple):
    action: str
    style: str
    note: str = ""
    indent: int = 0


def tree_lines(result: Result, width: int) -> Iterator[Line]:
    """An action is never wrapped. Its note goes beside it if there is room, and else below."""
    rows = [] if _only_repeats_the_answer(result) else _Outline(result).rows()
    sizes = [row.indent + cell_len(row.action) + GUTTER for row in rows]
    noted = [size for size, row in zip(sizes, rows, strict=True) if row.note]
    margin = max(noted, default=0)
    longest = max((cell_len(row.note) for row in rows), default=0)
    for row in rows:
        action = " " * row.indent + row.action
        if not row.note:
            yield line(action, row.style)
        elif width - margin < min(MIN_PROSE, longest):
            yield line(action, row.style)
            yield from prose(row.note, width, indent=row.indent + GUTTER)
        else:
            for start, rest in zip_longest(
                [action], wrapped(row.note, width - margin), fillvalue=""
            ):
                yield line(padded(start, margin), row.style) + line(rest)


def _only_repeats_the_answer(result: Result) -> bool:
    """One verified line of play, with no rival to it."""
    is_one_line = all(node.parent == node.id - 1 for node in result.tree[1:])
    survived = all(node.fate == "survived" for node in result.tree[1:])
    return result.outcome == "solved" and is_one_line and survived


class _Outline:
    def __init__(self, result: Result) -> None:
        self._result = result
        self._children: dict[int | None, list[TreeNode]] = defaultdict(list)
        for node in result.tree:
            self._children[node.parent].append(node)
        self._shown: set[int] = set()

    def rows(self) -> list[_Row]:
        rows: list[_Row] = []
        level, room = self._children[0], SHOWN_RIVALS
        while level and len(rows) < MAX_ROWS:
            main = next((node for node in level if node.fate == "survived"), None)
            rows += [self._row(main, main.note, 0)] if main else []
            rows += self._rivals([node for node in level if node is not main], room, main)
            level, room = self._children[main.id] if main else [], 2
        rows += [_Row("and so on; --html draws the rest", "dim", indent=2)] * bool(level)
        # If no answer was verified, also list those that the verifier rejected deeper in the tree.
        tree = self._result.tree
        rejected = [it for it in tree if it.fate == "rejected" and it.id not in self._shown]
        if rejected and self._result.label == "unverified":
            rows += [_Row("Turned down elsewhere in the tree:", "bold")]
            rows += self._rivals(rejected, SHOWN_RIVALS, None)
        return rows

    def _rivals(self, nodes: list[TreeNode], room: int, main: TreeNode | None) -> list[_Row]:
        indent = 4 * bool(main)
        rows = [self._row(it, it.note or self._sequel(it, main), indent) for it in nodes[:room]]
        return rows + [_Row("and others", "dim", indent=indent + 2)] * (len(nodes) > room)

    def _row(self, node: TreeNode, note: str, indent: int) -> _Row:
        self._shown.add(node.id)
        sign = sign_of(node, self._result)
        action = f"{sign} {'… ' * node.opponent}{brief(quoted(node.action), 160)}"
        return _Row(action, _STYLES[sign], brief(quoted(note), 240), indent)

    def _sequel(self, node: TreeNode, main: TreeNode | None) -> str:
        """For a rival with no note of its own: its first line of actions, and the last note."""
        best = None if main is None or node.opponent else main.score
        is_worse = best is not None and node.score is not None and node.score < best
        said = ["rated lower"] * (is_worse and self._result.label == "unverified")
        steps: list[str] = []
        while self._children[node.id]:
            node = self._children[node.id][0]
            steps.append(node.action)
        said += [f"then {', '.join(steps)}{': ' * bool(node.note)}{node.note}"] * bool(steps)
        return "; ".join(said)
