"""What a search hands back to its domain."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from reason_tree.contract.adapter import Check, Stop

S = TypeVar("S")
A = TypeVar("A")
T = TypeVar("T")

Fate = Literal["survived", "refuted", "rejected", "open"]
"""On the branch that won; beaten by the rules or a reply; refused by the verifier; undecided."""


@dataclass(slots=True, eq=False, repr=False)
class Node(Generic[S, A]):
    """A state that the search reached, and the way there."""

    state: S
    check: Check
    stop: Stop
    parent: "Node[S, A] | None" = None
    action: A | None = None
    depth: int = 0
    children: "list[Node[S, A]]" = field(default_factory=list)
    """Those kept for display, which may be fewer than were searched."""
    fate: Fate = "open"
    note: str = ""
    """What the search learned of this branch. Shown in place of the check's note."""
    value: float | None = None
    """The score after looking ahead, where a strategy did."""

    @property
    def path(self) -> "list[Node[S, A]]":
        """The nodes from the root to this one."""
        nodes = [self]
        while parent := nodes[-1].parent:
            nodes.append(parent)
        return nodes[::-1]

    @property
    def actions(self) -> list[A]:
        """The actions from the root to this node."""
        taken: list[Any] = [node.action for node in self.path[1:]]
        return taken


@dataclass(slots=True, eq=False, repr=False)
class Proof(Generic[A]):
    """Why the goal can be forced from a state, or why it cannot.

    A win has one branch at our turns and every action at theirs; a refutation has the reverse.
    A leaf has none. Transpositions share one object, and a refutation may loop back on itself.
    """

    branches: "list[tuple[A, Proof[A]]]" = field(default_factory=list)


@dataclass
class Branch:
    """A tree to show, in plain text and data. The controller bounds it and flattens it."""

    action: str
    fate: Fate = "open"
    note: str = ""
    score: float | None = None
    state: Any = None
    """JSON data from which the domain's `picture` can draw this node."""
    opponent: bool = False
    """Whether the opponent took this action."""
    children: "list[Branch]" = field(default_factory=list)


@dataclass(frozen=True)
class Finding(Generic[S, A]):
    """Where a search stands.

    - `goal`: `best` reached the goal, and `proof` forces it against every reply.
    - `exhausted`: every action was followed to its end. With no survivors, `proof` is the
      refutation, from a strategy that keeps one (`proof`; `dfs` if the adapter is exhaustive).
    - `stopped`: the search gave up. `best` is the end of its best guess, or the root.
    """

    kind: Literal["goal", "exhausted", "stopped"]
    best: Node[S, A]
    survivors: list[Node[S, A]]
    """Each goal so far that the verifier has not turned down, in the order found."""
    proof: Proof[A] | None
    adapter: Any
    tree: Callable[[], Branch]
    """Builds the tree as the controller would show it."""
    leaves: list[Node[S, A]] = field(default_factory=list)
    """Under `TRY_ALL`: the furthest node of each branch, in the order of the actions."""
    evidence: dict[str, Any] | None = None
    """From `astar`, `branch-and-bound` and `unique`: a certificate for `SearchSpace` to check."""

    def adapter_as(self, kind: type[T]) -> T:
        """The adapter that was searched, with its own type."""
        if not isinstance(self.adapter, kind):
            raise TypeError(f"the adapter is a {type(self.adapter).__name__}, not {kind.__name__}")
        return self.adapter
