"""Iterative deepening against an opponent. What looks like a win goes to the prover."""

from dataclasses import dataclass
from math import inf, nextafter
from typing import Any, Generic, TypeVar

from reason_tree.contract import Node, Stop
from reason_tree.search.games.lookahead import DECISIVE, MAX_PLIES, WIN, Lookahead, static_value
from reason_tree.search.games.proof import certify, proof
from reason_tree.search.search import Search

S = TypeVar("S")
A = TypeVar("A")


@dataclass(eq=False)
class _RootAction(Generic[S, A]):
    """An action at the root. Unless it is the best, its value is only an upper bound."""

    node: Node[S, A]
    value: float
    """To whoever moves at the root."""
    variation: Any = None
    nodes: int = 0


async def alphabeta(search: Search[S, A], parameter: int | None = None) -> None:
    """The parameter is the deepest iteration. Tactics are still played out beyond it."""
    if search.root.stop is not Stop.EXPAND or not search.max_depth:
        await proof(search)
        return
    root = _AlphaBetaRoot(search)
    await root.open()
    believed = None
    for depth in range(1, min(parameter or MAX_PLIES, search.max_depth, MAX_PLIES) + 1):
        exact = await root.deepen(depth)
        search.meter.depth = max(search.meter.depth, depth)
        root.show()
        value = root.options[0].value * root.sign if root.options else 0
        if value > DECISIVE and believed != (root.options[0], value):
            believed = root.options[0], value
            await certify(search, search.best, int(WIN - value))
        if exact:
            break
    else:
        if parameter or search.depth_is_budget:
            search.gave_up = "depth"
            return
    await proof(search)  # More depth has nothing to find, but the verdict lacks a certificate.


class _AlphaBetaRoot(Generic[S, A]):
    def __init__(self, search: Search[S, A]) -> None:
        self.search, self.look = search, Lookahead(search)
        self.ours = search.rules.our_turn(search.root.state)
        self.sign = 1 if self.ours else -1
        self.options: list[_RootAction[S, A]] = []

    async def open(self) -> None:
        """Take every action. The first stands as the answer until an iteration finishes."""
        search = self.search
        for action in await search.rules.list_actions(search.root.state):
            await search.meter.count()
            node = await search.rules.child(search.root, action)
            self.options.append(
                _RootAction(node, self.sign * static_value(node.check, node.stop, 1))
            )
            if search.best is search.root:
                search.best = node
        self.options.sort(key=lambda option: -option.value)

    async def deepen(self, depth: int) -> bool:
        """Search every option, best first. Return whether the values are exact."""
        meter, guesses = self.search.meter, self.look.guesses
        margin = self.search.rules.margin or inf
        alpha, best = -inf, 0
        for number, option in enumerate(self.options):
            before = meter.nodes
            if number:
                if await self._value(option, depth, alpha, nextafter(alpha, inf)) > alpha:
                    await self._value(option, depth, alpha, inf)
            else:  # An aspiration window around the last iteration's value.
                low, high = option.value - margin / 2, option.value + margin / 2
                if not low < await self._value(option, depth, low, high) < high:
                    await self._value(option, depth, -inf, inf)
            if option.value > alpha:
                alpha, best = option.value, number
            option.nodes = meter.nodes - before
        # Rivals that took the most nodes to beat are the likeliest to become best.
        leader = self.options[best : best + 1]
        self.options.sort(key=lambda option: (option not in leader, -option.nodes))
        return self.look.guesses == guesses

    async def _value(
        self, option: _RootAction[S, A], depth: int, alpha: float, beta: float
    ) -> float:
        node, visit = option.node, self.look.visit
        if node.stop is Stop.EXPAND:
            gain = self.sign * static_value(node.check, node.stop, 1)
            if self.search.rules.our_turn(node.state) == self.ours:
                value = await visit(node.state, gain, self.ours, depth - 1, alpha, beta, 1)
            else:
                value = -await visit(node.state, -gain, not self.ours, depth - 1, -beta, -alpha, 1)
            option.value, option.variation = value, self.look.variations[1] or option.variation
        return option.value

    def show(self) -> None:
        """Publish a finished iteration: the best line, and each rival with the reply to it."""
        search = self.search
        search.root.children = []
        for option in self.options:
            leads, value = option is self.options[0], option.value * self.sign
            first = option.node
            node = Node(first.state, first.check, first.stop, search.root, first.action, 1)
            search.root.children.append(node)
            node.value = value if abs(value) <= DECISIVE else value * inf
            if not leads:
                node.fate = "refuted" if self.ours else "open"
            if node.stop is Stop.EXPAND and abs(value) > DECISIVE:
                node.note = "seems to win by force" if value > 0 else "loses by force"
            line, shown = option.variation, node.value
            while line:
                action, state, check, stop, line = line
                node.children = [Node(state, check, stop, node, action, node.depth + 1)]
                node = node.children[0]
                node.value = shown
            if leads and not search.survivors:
                search.best = node
