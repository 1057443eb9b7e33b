"""What every strategy works with: the rules, the meter, the root, and the way to the gate."""

import sys
from collections.abc import Awaitable, Callable, Iterator
from typing import Generic, Literal, TypeVar

from reason_tree.contract import Branch, Finding, Node, Proof
from reason_tree.contract.rules import Rules
from reason_tree.search.meter import Meter
from reason_tree.search.outline import MAX_RIVALS, outline, whole_tree

S = TypeVar("S")
A = TypeVar("A")


class Settled(BaseException):
    """Unwinds a search whose finding was taken."""


class Search(Generic[S, A]):
    """A strategy is `async def strategy(search, parameter)`, and just searches.

    Any `await` may end it: the budget runs out, or the gate accepts. So it keeps `best` at the
    end of its best line so far, and hangs the rivals that it wants shown on `root.children`.
    """

    def __init__(
        self,
        rules: Rules[S, A],
        meter: Meter,
        root: Node[S, A],
        max_depth: int | None,
        hear: Callable[[Finding[S, A]], Awaitable[str | None]],
    ) -> None:
        self.rules, self.meter, self.root, self._hear = rules, meter, root, hear
        self.best = root
        self.survivors: list[Node[S, A]] = []
        self._rejected: list[Node[S, A]] = []
        horizon = sys.maxsize if rules.horizon is None else rules.horizon
        self.max_depth = min(horizon, max_depth or sys.maxsize)
        """No action is taken from a node this deep."""
        self.depth_is_budget = self.max_depth < horizon
        """Whether a branch cut at `max_depth` is left undecided, rather than failed."""
        self.keeps_every_node = False
        """Whether `children` holds all that was searched, and not just a sample to show."""
        self.gave_up = "incomplete"
        """Why a strategy that returns decided nothing: `incomplete`, `depth` or `exhausted`."""

    async def submit(self, goal: Node[S, A], proof: Proof[A] | None = None) -> bool:
        """Offer a goal to the gate. If this returns, search on; `True` means it was rejected.

        Against an opponent, `goal` ends the main line of `proof`. With none, no `proof` is needed.
        """
        if proof is None:
            proof = Proof()
            for action in reversed(goal.actions):
                proof = Proof([(action, proof)])
        guess, self.best = self.best, goal
        self.survivors.append(goal)
        reason = await self._hear(self.finding("goal", proof))
        if reason is not None:
            self.survivors.pop()
            goal.fate, goal.note = "rejected", reason
            self._rejected = [*self._rejected, goal][:MAX_RIVALS]
        self.best = self.survivors[0] if self.survivors else guess
        return reason is not None

    async def exhausted(self, proof: Proof[A] | None = None) -> None:
        """Say that every action was followed to its end, with nothing pruned or cut short."""
        self.gave_up = "exhausted"
        if not self.survivors and not self.rules.adversarial:
            self.best = self.root
        await self._hear(self.finding("exhausted", proof))

    def finding(
        self, kind: Literal["goal", "exhausted", "stopped"], proof: Proof[A] | None = None
    ) -> Finding[S, A]:
        best = self.root if kind == "exhausted" and not self.survivors else self.best
        leaves = [*_leaves(self.root)] if self.keeps_every_node else []

        def tree() -> Branch:
            if self.keeps_every_node:
                return whole_tree(self.rules, self.root)
            hopeless = kind == "exhausted" and not self.survivors
            surviving = [] if hopeless else [best, *self.survivors[:MAX_RIVALS]]
            return outline(self.rules, self.root, surviving, self._rejected)

        return Finding(kind, best, self.survivors, proof, self.rules.adapter, tree, leaves)


def _leaves(node: Node[S, A]) -> Iterator[Node[S, A]]:
    for child in node.children:
        yield from _leaves(child) if child.children else [child]
