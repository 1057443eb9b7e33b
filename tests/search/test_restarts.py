"""restarts and solver, on problems that are no timetables."""

from itertools import islice, product
from math import inf
from random import Random

import pytest

from reason_tree import solve
from reason_tree.contract import Check, Domain, InputError, Status, Stop
from reason_tree.search.single import restarts
from toys import Counting, Nim, count_up


class Colouring:
    """Give each vertex one of three colours. A state lists them, with `None` where undecided."""

    exhaustive = True

    def __init__(self, size, edges):
        self.size, self.edges = size, edges

    def state(self, problem):
        return (None,) * self.size

    def actions(self, state):
        return [(state.index(None), colour) for colour in range(3)]

    def transition(self, state, action):
        vertex, colour = action
        return (*state[:vertex], colour, *state[vertex + 1 :])

    def clashes(self, state):
        return [edge for edge in self.edges if state[edge[0]] == state[edge[1]] is not None]

    def check(self, state):
        status = (
            Status.FAIL if self.clashes(state) else Status.OPEN if None in state else Status.PASS
        )
        return Check(status, -state.count(None))

    def stop(self, state, check):
        return Stop.usual(check)


class WithVariables(Colouring):
    def actions(self, state):
        return [(v, c) for v, colour in enumerate(state) if colour is None for c in range(3)]

    def key(self, state):
        return state

    def breadths(self, state):
        return [3 if colour is None else inf for colour in state]

    def branches(self, state, vertex, guide):
        colours = sorted(range(3), key=lambda colour: not guide or guide[vertex] != colour)
        return ((vertex, colour) for colour in colours)

    def culprits(self, state):
        return self.clashes(state)[0]


def search(adapter, strategy="restarts", max_nodes=20_000):
    return solve(adapter, 0, verifier="replay", strategy=strategy, max_nodes=max_nodes)


def explored(adapter, strategy, nodes):
    """How a side search ends, with no verifier to go over it again."""
    kinds = []

    async def conclude(run, finding):
        kinds.append((await run.explore(adapter, 0, strategy, nodes=nodes)).kind)

    solve(Domain(name="d", problem=int, adapter=lambda run: Counting(), conclude=conclude), 1)
    return kinds[0]


def graph(seed, size, edges):
    rng = Random(seed)
    return size, [rng.sample(range(size), 2) for _ in range(edges)]


def test_the_cut_offs_follow_the_luby_sequence():
    assert [*islice(restarts.luby(), 15)] == [1, 1, 2, 1, 1, 2, 4, 1, 1, 2, 1, 1, 2, 4, 8]


@pytest.mark.slow
@pytest.mark.parametrize("kind", [Colouring, WithVariables])
def test_it_agrees_with_brute_force_however_often_it_restarts(kind, monkeypatch):
    monkeypatch.setattr(restarts, "DEAD_ENDS", 1)
    outcomes = []
    for seed in range(20):
        adapter = kind(*graph(seed, 6, 15))
        exists = not all(map(adapter.clashes, product(range(3), repeat=6)))
        outcomes.append(search(adapter).outcome)
        assert outcomes[-1] == ("solved" if exists else "no_solution")
    assert {*outcomes} == {"solved", "no_solution"}


def test_it_learns_to_decide_first_the_variables_that_fail():
    four_that_all_touch = [(a, b) for a in range(30, 34) for b in range(30, a)]
    adapter = WithVariables(34, four_that_all_touch)
    assert explored(adapter, "dfs", 2000) == "stopped"
    assert explored(adapter, "restarts", 2000) == "exhausted"


class Trap(Counting):
    """Going left at the start leads to 2**20 dead ends."""

    def state(self, problem):
        return ()

    def actions(self, state):
        return [f"{way} {len(state)}" for way in ("left", "right")]

    def transition(self, state, action):
        return (*state, action)

    def check(self, state):
        if len(state) <= 20:
            return Check()
        return Check(Status.PASS if state[0] == "right 0" else Status.FAIL)


def test_without_variables_it_learns_to_try_other_actions_first():
    assert search(Trap(), "dfs", max_nodes=500).outcome == "unknown"
    assert search(Trap(), max_nodes=500).outcome == "solved"


def test_any_budget_that_is_large_enough_gives_the_same_search(monkeypatch):
    monkeypatch.setattr(restarts, "DEAD_ENDS", 2)
    adapter = WithVariables(*graph(3, 24, 40))
    first = search(adapter)
    assert first.search.nodes > 100
    for budget in (first.search.nodes, first.search.nodes + 1, 50_000):
        again = search(adapter, max_nodes=budget)
        assert (again.answer, again.search.nodes) == (first.answer, first.search.nodes)


def test_weights_are_scaled_down_before_they_overflow(monkeypatch):
    monkeypatch.setattr(restarts, "RECENCY", 1e20)
    adapter = WithVariables(8, [(a, b) for a in range(4, 8) for b in range(4, a)])
    assert explored(adapter, "restarts", 2000) == "exhausted"


def test_a_goal_that_is_turned_down_is_not_offered_again(monkeypatch):
    monkeypatch.setattr(restarts, "DEAD_ENDS", 1)
    offered = []

    def conclude(run, finding):
        offered.extend([finding.best.state] * (finding.kind == "goal"))

    adapter = WithVariables(4, [(0, 1), (1, 2), (2, 3)])
    domain = Domain(name="d", problem=int, adapter=lambda run: adapter, conclude=conclude)
    solve(domain, 0, strategy="restarts", max_nodes=2000)
    assert len(offered) == len(set(offered)) == 3 * 2 * 2 * 2


def test_its_parameter_limits_its_nodes():
    assert search(Trap(), "restarts:20").search.nodes == 20


def test_against_an_opponent_a_line_is_still_proved():
    assert solve(Nim(), 10, verifier="replay", strategy="restarts").outcome == "solved"


class Advised(Counting):
    def __init__(self, action, spent=0):
        self.reply = action, spent

    async def ask_solver(self, state, nodes):
        return self.reply


def advised(*reply, strategy="solver"):
    return solve(Advised(*reply), 2, verifier=count_up, strategy=strategy, max_nodes=100)


def test_a_solvers_action_is_one_step_and_its_work_counts_as_nodes():
    result = advised("double", 40)
    assert (result.outcome, result.search.nodes, result.search.depth) == ("solved", 41, 1)


def test_a_solver_that_finds_nothing_shows_nothing():
    assert advised(None).reason.code == "incomplete"
    assert advised(None, 500).reason.code == "budget"


def test_a_solver_leaves_some_of_the_budget_to_the_strategies_after_it():
    assert advised(None, 500, strategy="solver,dfs").outcome == "solved"
    assert advised(None, 500, strategy="solver@100%,dfs").reason.code == "budget"


def test_the_strategy_solver_is_refused_where_there_is_none():
    with pytest.raises(InputError) as refusal:
        solve(Counting(), 2, verifier=count_up, strategy="solver")
    assert refusal.value.field == "strategy"
