"""What every strategy works with: the rules, the meter, the root, and the way to the gate."""

import sys
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from math import inf
from typing import Any, Generic, Literal, TypeVar

import anyio

from reason_tree.contract import Branch, Finding, Node, Proof
from reason_tree.contract.objective import Number
from reason_tree.contract.rules import Rules
from reason_tree.search.certificate import Recorder
from reason_tree.search.meter import Meter
from reason_tree.search.outline import MAX_RIVALS, outline, whole_tree
from reason_tree.search.trace import Trace

S = TypeVar("S")
A = TypeVar("A")


class Settled(BaseException):
    """Unwinds a search whose finding was taken."""


class Kept:
    """The reply to a goal that stands as the answer until a cheaper one is found."""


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
        hear: Callable[[Finding[S, A], bool], Awaitable["str | Kept | None"]],
        trace: Trace | None = None,
    ) -> None:
        """`hear` gets a finding, and whether the search may yet find a cheaper goal."""
        self.trace = trace
        self.rules, self.meter, self.root, self._hear = rules, meter, root, hear
        self.best = root
        self.survivors: list[Node[S, A]] = []
        self._rejected: list[Node[S, A]] = []
        horizon = sys.maxsize if rules.horizon is None else rules.horizon
        self.max_depth = min(horizon, max_depth or sys.maxsize)
        """No action is taken from a node this deep."""
        self.depth_is_budget = self.max_depth < horizon
        """Whether a branch cut at `max_depth` is left undecided, rather than failed."""
        self.incumbent: Node[S, A] | None = None
        """The cheapest goal that the gate has let through."""
        self.least_found: Number = inf
        """Its cost."""
        self.certificates: list[tuple[Recorder, bool]] = []
        """From each strategy of a chain that bounds costs, and whether it may be trimmed."""
        self.keeps_every_node = False
        """Whether `children` holds all that was searched, and not just a sample to show."""
        self.gave_up = "incomplete"
        """Why a strategy that returns decided nothing: `incomplete`, `depth` or `exhausted`."""

    async def take(
        self, steps: list[tuple[Node[S, A], A]], finished: dict[int, Node[S, A]]
    ) -> None:
        """Take actions, several at once if they are slow. Each child is put under its index."""
        rules, waiting = self.rules, enumerate(steps)

        async def work() -> None:
            for index, (node, action) in waiting:
                await self.meter.count()
                finished[index] = await rules.child(node, action)

        if not rules.slow:
            return await work()
        try:
            async with anyio.create_task_group() as workers:
                for _ in range(min(rules.concurrency, len(steps))):
                    workers.start_soon(work)
        except BaseExceptionGroup as group:
            raise group.exceptions[0] from None

    async def improve(self, goal: Node[S, A], cost: Number) -> None:
        """Offer a goal if it is the cheapest so far. Once it is accepted, the search goes on."""
        if cost < self.least_found and isinstance(await self._offer(goal, None, {}, True), Kept):
            self.incumbent, self.least_found = goal, cost
            self.best, self.survivors[:] = goal, [goal]

    async def submit_incumbent(self) -> None:
        """End with the cheapest goal, and the evidence of how cheap a goal can be."""
        if self.incumbent:
            self.survivors.clear()
            await self.submit(self.incumbent, evidence=self.evidence())

    def evidence(self, *, only: bool = False, rival: list[str] | None = None) -> dict[str, Any]:
        """The certificate with the highest bound. Two solutions need none."""
        if rival is not None:
            return {"search": None, "only": only, "rival": rival}
        if only:
            return {"search": self.certificates[-1][0].certificate(), "only": True}
        recorder, trim = max(reversed(self.certificates), key=lambda each: each[0].least_cost())
        return {"search": recorder.certificate(trim=trim)}

    async def submit(
        self,
        goal: Node[S, A],
        proof: Proof[A] | None = None,
        evidence: dict[str, Any] | None = None,
    ) -> bool:
        """Offer a goal to the gate. If this returns, search on; `True` means it was rejected.

        Against an opponent, `goal` ends the main line of `proof`. With none, no `proof` is needed.
        """
        return await self._offer(goal, proof, evidence, False) is not None

    async def _offer(
        self, goal: Node[S, A], proof: Proof[A] | None, evidence: Any, provisional: bool
    ) -> "str | Kept | None":
        if proof is None:
            proof = Proof()
            for action in reversed(goal.actions):
                proof = Proof([(action, proof)])
        guess, self.best = self.best, goal
        self.survivors.append(goal)
        finding = replace(self.finding("goal", proof), evidence=evidence)
        if isinstance(reason := await self._hear(finding, provisional), str):
            self.survivors.pop()
            goal.fate, goal.note = "rejected", reason
            self._rejected = [*self._rejected, goal][:MAX_RIVALS]
        self.best = self.survivors[0] if self.survivors else guess
        return reason

    async def exhausted(self, proof: Proof[A] | None = None) -> None:
        """Say that every action was followed to its end, with nothing pruned or cut short."""
        self.gave_up = "exhausted"
        if not self.survivors and not self.rules.adversarial:
            self.best = self.root
        evidence = self.evidence() if self.certificates and not self.survivors else None
        await self._hear(replace(self.finding("exhausted", proof), evidence=evidence), False)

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
