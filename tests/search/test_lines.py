"""dfs, restarts, beam and best-first."""

import threading

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reason_tree import solve
from reason_tree.contract import Candidate, Check, Domain, Status, Stop
from toys import Counting, Endless, Nim, count_up

LINES = ["dfs", "restarts", "beam", "best-first"]


class Graph(Counting):
    def __init__(self, edges, goals, horizon):
        self.edges, self.goals, self.horizon = edges, goals, horizon

    def state(self, problem):
        return 0

    def actions(self, node):
        return self.edges[node]

    def transition(self, node, to):
        return to

    def check(self, node):
        return Check(Status.PASS) if node in self.goals else Check(score=node * 7 % 5)

    def reachable(self):
        reached = {0}
        for _ in range(self.horizon or len(self.edges)):
            reached |= {to for node in reached for to in self.edges[node]}
        return bool(reached & self.goals)


NODES = st.integers(0, 9)


@given(
    st.lists(st.lists(NODES, max_size=3, unique=True), min_size=10, max_size=10),
    st.sets(NODES, max_size=2),
    st.none() | st.integers(1, 4),
    st.sampled_from(LINES),
)
def test_agrees_with_brute_force_on_graphs_with_cycles(edges, goals, horizon, strategy):
    graph = Graph(edges, goals, horizon)
    result = solve(graph, 0, verifier="replay", strategy=strategy)
    assert result.outcome == ("solved" if graph.reachable() else "no_solution")


def test_without_scores_best_first_finds_a_shortest_line():
    assert len(solve(Counting(), 100, verifier=count_up).answer["actions"]) == 8


def test_a_narrow_beam_never_claims_that_there_is_no_solution():
    trap = Graph([[2, 5], [], [], [], [], [9], [], [], [], []], {9}, None)
    result = solve(trap, 0, verifier="replay", strategy="beam:1")
    assert (result.label, result.search.stopped_by) == ("unverified", "incomplete")
    assert solve(trap, 0, verifier="replay", strategy="beam:1,dfs").outcome == "solved"


@pytest.mark.parametrize("strategy", LINES)
def test_a_depth_limit_is_no_proof_of_absence(strategy):
    result = solve(Counting(), 100, verifier="replay", strategy=strategy, max_depth=3)
    assert (result.label, result.search.stopped_by, result.search.depth) == (
        "unverified",
        "depth",
        3,
    )


@pytest.mark.parametrize("strategy", LINES)
def test_a_node_budget_is_exact_and_leaves_the_best_guess(strategy):
    result = solve(Endless(), 0, strategy=strategy, max_nodes=50)
    assert (result.search.nodes, result.search.stopped_by) == (50, "nodes")
    assert result.search.reproducible
    assert result.answer["actions"][:3] == ["double"] * 3


def test_chained_strategies_share_one_budget():
    assert solve(Endless(), 0, strategy="beam@30%,dfs", max_nodes=100).search.nodes == 100


@pytest.mark.parametrize("strategy", LINES)
@pytest.mark.parametrize("stones", [3, 6, 9])
def test_one_lucky_line_is_no_win_against_an_opponent(strategy, stones):
    assert solve(Nim(), stones, verifier="replay", strategy=strategy).outcome != "solved"


@pytest.mark.parametrize("strategy", LINES)
def test_a_line_that_does_win_gets_its_proof(strategy):
    result = solve(Nim(), 4, verifier="replay", strategy=strategy)
    assert (result.outcome, result.answer["actions"][0]) == ("solved", "1")


class Wide(Counting):
    """Six siblings, all goals, which can only finish if they all run at once."""

    def actions(self, state):
        return list(range(6))

    def check(self, state):
        return Check(Status.PASS if state == "done" else Status.OPEN)


def test_async_siblings_run_together_and_merge_in_order():
    class Racing(Wide):
        async def actions(self, state):
            self.finished = [anyio.Event() for _ in range(6)]
            return list(range(6))

        async def transition(self, state, action):
            if action < 5:
                await self.finished[action + 1].wait()
            self.finished[action].set()
            return "done"

    assert solve(Racing(), 0, timeout=60).answer == {"actions": ["0"]}


def test_blocking_siblings_run_in_threads():
    class Blocking(Wide):
        blocking = True
        barrier = threading.Barrier(6, timeout=60)

        def transition(self, state, action):
            self.barrier.wait()
            return "done"

    assert solve(Blocking(), 0).answer == {"actions": ["0"]}


@pytest.mark.parametrize("strategy", ["dfs", "best-first"])
def test_endless_lazy_actions_are_taken_only_as_needed(strategy):
    class Lazy(Wide):
        async def actions(self, state):
            for number in range(10**12):
                yield number

        def transition(self, state, number):
            return "done" if number == 40 else "dead"

        def stop(self, state, check):
            return Stop.END if state == "dead" else Stop.usual(check)

    result = solve(Lazy(), 0, strategy=strategy)
    assert (result.answer, result.search.nodes) == ({"actions": ["40"]}, 41)


def test_a_side_search_is_not_held_to_one_strategys_share():
    async def conclude(run, finding):
        return Candidate((await run.explore(Counting(), 100, "best-first")).best.actions)

    domain = Domain(name="side", problem=int, adapter=lambda run: Counting(), conclude=conclude)
    assert len(solve(domain, 2, strategy="dfs@1%", max_nodes=1000).answer) == 8


def test_a_domain_can_collect_every_survivor():
    def conclude(run, finding):
        if finding.kind == "exhausted":
            return Candidate(sorted(node.actions for node in finding.survivors))
        return None

    domain = Domain(name="all", problem=int, adapter=lambda run: Counting(), conclude=conclude)
    assert solve(domain, 4).answer == [["double", "add", "add"], ["double", "double"]]
