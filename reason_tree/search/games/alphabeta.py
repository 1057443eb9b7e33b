"""Iterative deepening against an opponent. What looks like a win goes to the prover."""

from dataclasses import dataclass
from math import inf, nan, nextafter
from typing import Generic, NamedTuple, TypeVar

from reason_tree.contract import Node, Stop
from reason_tree.search.games.lookahead import (
    DECISIVE,
    MAX_PLIES,
    WIN,
    Lookahead,
    Variation,
    static_value,
)
from reason_tree.search.games.proof import certify, proof
from reason_tree.search.search import Search

S = TypeVar("S")
A = TypeVar("A")

_AT_MOST, _AT_LEAST = "rated no higher (an upper bound)", "rated no lower (a lower bound)"


@dataclass(eq=False)
class RootAction(Generic[S, A]):
    """An action at the root. Unless it is the best, its value is only an upper bound."""

    node: Node[S, A]
    value: float
    """To whoever moves at the root."""
    variation: Variation = None
    nodes: int = 0


class Estimate(NamedTuple):
    """What is shown of an action at the root."""

    value: float
    variation: Variation
    is_bound: bool = False


async def alphabeta(search: Search[S, A], parameter: int | None = None) -> None:
    """The parameter is the deepest iteration. Tactics are still played out beyond it."""
    await AlphaBetaRoot(search).run(parameter)


class AlphaBetaRoot(Generic[S, A]):
    def __init__(self, search: Search[S, A]) -> None:
        self.search, self.look = search, Lookahead(search)
        self.ours = search.rules.our_turn(search.root.state)
        self.sign = 1 if self.ours else -1
        self.options: list[RootAction[S, A]] = []
        self.leader: RootAction[S, A] | None = None
        """The best action so far in the iteration that is under way."""

    async def run(self, deepest: int | None) -> None:
        search = self.search
        if search.root.stop is not Stop.EXPAND or not search.max_depth:
            await proof(search)
            return
        await self._open()
        believed = None
        for depth in range(1, min(deepest or MAX_PLIES, search.max_depth, MAX_PLIES) + 1):
            exact = await self.deepen(depth)
            search.meter.depth = max(search.meter.depth, depth)
            self.show()
            value = self.options[0].value * self.sign if self.options else 0
            if value > DECISIVE and believed != (self.options[0], value):
                believed = self.options[0], value
                await certify(search, search.best, int(WIN - value))
            if exact:
                break
            if await self.may_stop(depth):
                search.gave_up = "settled"
                return
        else:
            if deepest or search.depth_is_budget:
                search.gave_up = "depth"
                return
        await proof(search)  # More depth has nothing to find, but the verdict lacks a certificate.

    async def may_stop(self, depth: int) -> bool:
        """Whether to stop after this iteration, with budget to spare."""
        return False

    async def _open(self) -> None:
        """Take every action. The first stands as the answer until an iteration finishes."""
        search = self.search
        for action in await search.rules.list_actions(search.root.state):
            await search.meter.count()
            node = await search.rules.child(search.root, action)
            self.options.append(
                RootAction(node, self.sign * static_value(node.check, node.stop, 1))
            )
            if search.best is search.root:
                search.best = node
        self.options.sort(key=lambda option: -option.value)

    async def deepen(self, depth: int) -> bool:
        """Search every option, best first. Return whether the values are exact."""
        meter, guesses = self.search.meter, self.look.guesses
        margin = self.search.rules.margin or inf
        alpha = -inf
        for number, option in enumerate(self.options):
            before = meter.nodes
            if not number:  # An aspiration window around the last iteration's value.
                self.leader = option
                low, high = option.value - margin / 2, option.value + margin / 2
                if not low < await self._value(option, depth, low, high) < high:
                    await self._value(option, depth, -inf, inf)
            elif await self._value(option, depth, alpha, nextafter(alpha, inf)) > alpha:
                beaten, self.leader = self.leader, option
                if await self._value(option, depth, alpha, inf) <= alpha:
                    self.leader = beaten
            alpha = max(alpha, option.value)
            option.nodes = meter.nodes - before
        # Rivals that took the most nodes to beat are the likeliest to become best.
        self.options.sort(key=lambda option: (option is not self.leader, -option.nodes))
        return self.look.guesses == guesses

    async def _value(
        self, option: RootAction[S, A], depth: int, alpha: float, beta: float
    ) -> float:
        if option.node.stop is Stop.EXPAND:
            option.value = await self.search_option(option, self.look, depth, alpha, beta)
            option.variation = self.look.variations[1] or option.variation
        return option.value

    async def search_option(
        self, option: RootAction[S, A], look: Lookahead, depth: int, alpha: float, beta: float
    ) -> float:
        node = option.node
        gain = self.sign * static_value(node.check, node.stop, 1)
        if node.stop is not Stop.EXPAND:
            return gain
        if self.search.rules.our_turn(node.state) == self.ours:
            return await look.visit(node.state, gain, self.ours, depth - 1, alpha, beta, 1)
        return -await look.visit(node.state, -gain, not self.ours, depth - 1, -beta, -alpha, 1)

    def estimate(self, option: RootAction[S, A]) -> Estimate:
        is_bound = option is not self.options[0] and option.node.stop is Stop.EXPAND
        return Estimate(option.value, option.variation, is_bound)

    def show(self) -> None:
        """Publish a finished iteration: the best line, and each rival with the reply to it."""
        search = self.search
        search.root.children = []
        for option in self.options:
            leads, first = option is self.options[0], option.node
            value, line, is_bound = self.estimate(option)
            value *= self.sign
            node = Node(first.state, first.check, first.stop, search.root, first.action, 1)
            search.root.children.append(node)
            node.value = value if abs(value) < DECISIVE else value * inf
            if not leads:
                node.fate = "refuted" if self.ours else "open"
            if node.stop is Stop.EXPAND and abs(value) > DECISIVE:
                node.note = "seems to win by force" if value > 0 else "loses by force"
            elif is_bound:
                node.note = _AT_MOST if self.ours else _AT_LEAST
            if node.note and line and not leads:
                node.note += f", after {search.rules.describe(node.state, line[0])}"
            shown = nan if is_bound else node.value
            while line:
                action, state, check, stop, line = line
                node.children = [Node(state, check, stop, node, action, node.depth + 1)]
                node = node.children[0]
                node.value = shown
            if leads and not search.survivors:
                search.best = node
