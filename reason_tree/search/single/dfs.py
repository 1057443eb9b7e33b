"""Depth-first search with backtracking. Complete for a single agent."""

from collections.abc import Hashable
from typing import Any, Generic, TypeVar, cast

from reason_tree.contract import Node, Proof
from reason_tree.search.search import Search
from reason_tree.search.single.expansion import EXPAND, SHOWN_DEPTH, Expansion, Traversal

S = TypeVar("S")
A = TypeVar("A")


class Steering(Generic[S, A]):
    """What may order a descent's actions, and end it early. This one does neither."""

    async def actions(self, node: Node[S, A]) -> Any:
        """The actions to try, or `None` for the adapter's own."""
        return None

    def gives_up(self, node: Node[S, A]) -> bool:
        """Hear of a node below the root, and say whether to abandon the descent."""
        return False


class _Frame(Generic[S, A]):
    def __init__(self, traversal: Traversal[S, A], node: Node[S, A], actions: Any) -> None:
        self.node = node
        self.expansion = Expansion(traversal, node, actions)
        self.waiting: list[Node[S, A]] = []
        self.refutation: Proof[A] = Proof()
        self.nodes_before = traversal.search.meter.nodes
        self.unrefuted_before = _unrefuted(traversal)


async def dfs(search: Search[S, A], parameter: int | None = None) -> None:
    await descend(search, Steering())


async def descend(search: Search[S, A], steering: Steering[S, A]) -> bool:
    """Search from the root. Returns whether it came to the end, rather than being abandoned."""
    rules, traversal = search.rules, Traversal(search)
    dead_end: Proof[A] = Proof()
    refutations: dict[Hashable, Proof[A]] = {}
    stack: list[_Frame[S, A]] = []

    async def visit(node: Node[S, A]) -> Proof[A]:
        """Push the node if it needs expanding. Its refutation fills up as the search goes."""
        if node.stop is not EXPAND:
            return dead_end
        key = rules.key(node.state) if rules.key and rules.exhaustive else None
        if not traversal.is_new(node):
            return refutations.get(key, dead_end)
        stack.append(_Frame(traversal, node, await steering.actions(node)))
        refutations[key] = stack[-1].refutation
        return stack[-1].refutation

    await traversal.start()
    refutation = await visit(search.root)
    while stack:
        frame = stack[-1]
        if frame.waiting:
            child = frame.waiting.pop()
            if steering.gives_up(child):
                return False
            below = await visit(child)
            if rules.exhaustive:
                frame.refutation.branches.append((cast("A", child.action), below))
        elif not frame.expansion.done:
            frame.waiting = (await frame.expansion.more())[::-1]
        else:
            _backtrack(traversal, stack.pop())
    if not traversal.omissions:
        await search.exhausted(refutation if rules.exhaustive else None)
    return True


def _backtrack(traversal: Traversal[S, A], frame: _Frame[S, A]) -> None:
    node = frame.node
    if _unrefuted(traversal) == frame.unrefuted_before:
        tried = traversal.search.meter.nodes - frame.nodes_before
        node.fate = "refuted"
        node.note = f"every continuation fails ({tried:,} tried)" if tried else "a dead end"
    if node.depth >= SHOWN_DEPTH:
        node.children = []


def _unrefuted(traversal: Traversal[S, A]) -> int:
    """How many branches have ended in anything but failure."""
    return traversal.omissions + len(traversal.search.survivors)
