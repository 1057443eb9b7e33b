"""alphabeta and proof beside brute force, on small games with no pattern to lean on."""

import random
from functools import cache

import anyio.lowlevel
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reason_tree import solve
from reason_tree.contract import Check, Status, Stop
from reason_tree.search.games import lookahead, prover

ENDINGS = {"won": Status.PASS, "lost": Status.FAIL, "drawn": Status.OPEN}


class Game:
    """A random graph. Turns fall at random, so that a player often moves twice."""

    exhaustive = True

    def __init__(self, seed, cyclic, horizon=None, alone=False):
        chance, size = random.Random(seed), 14
        self.horizon = horizon
        self.turns = [alone or chance.random() < 0.5 for _ in range(size)]
        self.scores = [chance.choice([0, -3, 2.5, 7, 1e300, -1e300]) for _ in range(size)]
        self.ends = {
            node: chance.choice(list(ENDINGS)) for node in chance.sample(range(1, size), 3)
        }
        self.ends[size - 1] = "won"
        self.edges = []
        for node in range(size):
            targets = range(0 if cyclic else node + 1, size)
            count = min(chance.choice([0, 1, 2, 2, 2, 2, 3, 3, 3]), len(targets))
            self.edges.append(chance.sample(targets, count))
        if not alone:
            self.our_turn = self.turns.__getitem__

    def state(self, problem):
        return 0

    def actions(self, node):
        return iter(self.edges[node])

    def transition(self, node, to):
        return to

    def check(self, node):
        return Check(ENDINGS.get(self.ends.get(node), Status.OPEN), self.scores[node])

    def stop(self, node, check):
        return Stop.END if self.ends.get(node) == "drawn" else Stop.usual(check)

    def winning(self):
        """The states from which the goal can be forced, one more action at a time."""
        won = {node for node, end in self.ends.items() if end == "won"}
        for _ in range(self.horizon or len(self.edges)):
            won |= {
                node
                for node, targets in enumerate(self.edges)
                if targets and node not in self.ends
                if (any if self.turns[node] else all)(to in won for to in targets)
            }
        return won


class Keyed(Game):
    def key(self, node):
        return node


class Awaited(Keyed):
    async def actions(self, node):
        for to in self.edges[node]:
            yield to

    async def transition(self, node, to):
        await anyio.lowlevel.checkpoint()
        return to


class Unhashable(Keyed):
    def actions(self, node):
        return [[to] for to in self.edges[node]]

    def transition(self, node, to):
        return to[0]


class Misleading(Keyed):
    """Every guiding extra is there, and is nonsense."""

    margin = 0.5

    def tactics(self, node):
        return [to for to in self.edges[node] if to > node and to % 3 == 0]

    def pressed(self, node):
        return node % 4 == 1

    def skip(self, node):
        return (node + 5) % 14

    def effort(self, node):
        return node * 37 % 11


SEEDS = st.integers(0, 10**9)
HORIZONS = st.none() | st.integers(1, 6)
STRATEGIES = st.sampled_from(["proof", "alphabeta"])


def agrees(game, strategy):
    result = solve(game, "start", verifier="replay", strategy=strategy)
    assert result.outcome == ("solved" if 0 in game.winning() else "no_solution"), result.reason
    assert result.search.rejected == 0


@pytest.mark.slow
@settings(max_examples=300)
@given(SEEDS, st.booleans(), HORIZONS, STRATEGIES, st.sampled_from([Keyed, Unhashable, Misleading]))
def test_with_transpositions_and_cycles(seed, cyclic, horizon, strategy, kind):
    agrees(kind(seed, cyclic, horizon), strategy)


@pytest.mark.slow
@given(SEEDS, HORIZONS, STRATEGIES)
def test_without_a_key(seed, horizon, strategy):
    agrees(Game(seed, cyclic=horizon is not None, horizon=horizon), strategy)


@pytest.mark.slow
@settings(max_examples=40)
@given(SEEDS, HORIZONS, STRATEGIES)
def test_async(seed, horizon, strategy):
    agrees(Awaited(seed, cyclic=horizon is not None, horizon=horizon), strategy)


@pytest.mark.slow
@given(SEEDS, st.booleans(), HORIZONS, st.sampled_from(["proof", "alphabeta"]))
def test_a_single_agent(seed, cyclic, horizon, strategy):
    agrees(Keyed(seed, cyclic, horizon, alone=True), strategy)


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["proof", "alphabeta"])
def test_full_tables_lose_nothing(monkeypatch, strategy):
    monkeypatch.setattr(lookahead, "MAX_ENTRIES", 4)
    monkeypatch.setattr(prover, "MAX_DECIDED", 4)
    monkeypatch.setattr(prover, "MAX_FRAMES", 8)
    for seed in range(60):
        agrees(Keyed(seed, cyclic=True, horizon=6), strategy)


class Tree:
    """No goal anywhere: only scores, which alphabeta must back up exactly as minimax does."""

    def __init__(self, seed):
        self.facts = cache(lambda path: random.Random(f"{seed}{path}").sample(range(-99, 99), 2))

    def state(self, problem):
        return ()

    def our_turn(self, path):
        return not path or self.facts(path)[0] > 0

    def actions(self, path):
        return range(3)

    def transition(self, path, action):
        return (*path, action)

    def check(self, path):
        return Check(score=self.facts(path)[1] / 7)

    def stop(self, path, check):
        return Stop.EXPAND

    def key(self, path):
        return path

    def minimax(self, path, depth):
        if len(path) == depth:
            return self.check(path).score
        values = [self.minimax((*path, action), depth) for action in range(3)]
        return max(values) if self.our_turn(path) else min(values)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("depth", range(1, 6))
def test_alphabeta_is_minimax_where_there_is_no_margin(seed, depth):
    tree = Tree(seed)
    result = solve(tree, "start", strategy="alphabeta", max_depth=depth)
    chosen = result.tree[1]
    assert chosen.score == tree.minimax((), depth) == tree.minimax((int(chosen.action),), depth)
    assert result.search.stopped_by == "depth"
