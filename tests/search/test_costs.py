"""The cheapest plan and its certificate, against Dijkstra's algorithm on random graphs."""

import copy
import random
from collections import Counter
from fractions import Fraction
from itertools import pairwise
from math import inf

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reason_tree import InputError, check, solve, verify
from reason_tree.contract import (
    Candidate,
    Domain,
    Objective,
    Refuted,
    SearchSpace,
    Solved,
)
from search.graphs import Graph
from toys import Counting, Nim, count_up


def random_graph(seed):
    """With free edges and cycles, and bounds that are admissible but seldom consistent."""
    rng = random.Random(seed)
    nodes = range(rng.randint(2, 14))
    costs = [0, 0, 1, 2, 3, 7, Fraction(1, 3), Fraction(5, 2)]
    edges = {a: {b: rng.choice(costs) for b in nodes if rng.random() < 0.25} for a in nodes}
    graph = Graph(edges, set(rng.sample(nodes, rng.randint(1, 2))) - {0 if seed % 20 else None})
    for node in nodes:
        exact = graph.distance(node)
        graph.bounds[node] = rng.choice(
            [0, 9, inf] if exact == inf else [0, exact / Fraction(2), exact]
        )
    return graph


GRAPHS = st.integers(0, 10**6).map(random_graph)
EXACT = st.sampled_from(["astar", "branch-and-bound", "astar:3,astar", "branch-and-bound@1%,astar"])
VERIFIERS = st.sampled_from(["replay", "own"])


def run(graph, verifier="replay", **options):
    return solve(graph, 0, verifier=graph.verify if verifier == "own" else verifier, **options)


def audit(graph, saved, verifier):
    return verify(saved, domain=graph, verifier=graph.verify if verifier == "own" else verifier)


@given(GRAPHS, EXACT, VERIFIERS)
def test_the_answer_is_dijkstras_and_is_certified(graph, strategy, verifier):
    result = run(graph, verifier, strategy=strategy, max_nodes=900)
    if (cheapest := graph.distance(0)) == inf:
        assert (result.outcome, result.objective) == ("no_solution", None)
    else:
        assert result.objective == Objective(value=cheapest, bound=cheapest, optimal=True)
    assert (result.warnings, audit(graph, result, verifier).status) == ([], "confirmed")


@given(GRAPHS, EXACT | st.just("astar:1.5"), VERIFIERS, st.integers(1, 25), st.integers(1, 9))
def test_a_run_cut_short_has_a_true_bound(graph, strategy, verifier, nodes, depth):
    result = run(graph, verifier, strategy=strategy, max_nodes=nodes, max_depth=depth)
    assert result.warnings == []
    if result.outcome == "solved":
        objective = result.objective
        assert objective.bound <= graph.distance(0) <= objective.value
        assert ("not proved best" in result.claim) != objective.optimal
    elif result.outcome == "no_solution":
        assert graph.distance(0) == inf


@given(GRAPHS, st.sampled_from([2, 5]))
def test_a_weight_costs_at_most_that_factor(graph, weight):
    if objective := run(graph, strategy=f"astar:{weight}").objective:
        assert objective.value <= weight * graph.distance(0)
    assert (objective is None) == (graph.distance(0) == inf)


@given(GRAPHS, st.integers(0, 5), st.sampled_from(["astar", "branch-and-bound"]))
def test_a_horizon_is_part_of_the_problem(graph, horizon, strategy):
    graph.horizon, costs, cheapest = horizon, {0: 0}, inf
    for _ in range(horizon + 1):
        cheapest = min([cheapest, *(costs[goal] for goal in graph.goals & costs.keys())])
        steps = [(c + s, to) for at, c in costs.items() for to, s in graph.edges[at].items()]
        costs = {to: cost for cost, to in sorted(steps, reverse=True)}
    result = run(graph, strategy=strategy)
    assert (result.objective.bound if result.objective else inf) == cheapest
    assert result.label == "verified"


@given(GRAPHS, VERIFIERS, st.data())
def test_no_spoiled_certificate_proves_a_dearer_plan_the_cheapest(graph, verifier, data):
    saved = run(graph, verifier, strategy="astar").model_dump()
    if not (searched := (saved["certificate"] or {}).get("search")):
        return
    part = searched[data.draw(st.sampled_from(["closed", "frontier"]))]
    if part:
        index = data.draw(st.integers(0, len(part) - 1))
        part[index : index + 1] = data.draw(st.lists(st.sampled_from(part), max_size=2))
    found = audit(graph, saved, verifier)
    assert not found.objective or found.objective.bound <= graph.distance(0)


DETOUR = Graph({0: {1: 1, 2: 4, 4: 9}, 1: {2: 1, 3: 7}, 2: {3: 3}, 4: {3: 1}}, {3}, {1: 4})
"""The bound at 1 is not consistent, so 2 is first reached the dear way."""


@pytest.mark.parametrize("verifier", ["replay", "own"])
class TestSpoiling:
    @pytest.fixture
    def saved(self, verifier):
        return run(DETOUR, verifier, strategy="astar").model_dump()

    def test_a_state_reached_more_cheaply_is_opened_again(self, saved):
        assert saved["answer"] == {"actions": ["1", "2", "3"]}
        assert saved["objective"] == {"value": 5, "bound": 5, "optimal": True}

    @pytest.mark.parametrize("part", ["closed", "frontier"])
    def test_a_state_dropped(self, saved, verifier, part):
        for index, entry in enumerate(saved["certificate"]["search"][part]):
            spoiled = copy.deepcopy(saved)
            del spoiled["certificate"]["search"][part][index]
            assert audit(DETOUR, spoiled, verifier).status == "rejected", entry

    def test_a_bound_raised(self, saved, verifier):
        for index in range(len(saved["certificate"]["search"]["frontier"])):
            spoiled = copy.deepcopy(saved)
            spoiled["certificate"]["search"]["frontier"][index][2] += 1
            assert audit(DETOUR, spoiled, verifier).code == "bound_raised"

    def test_an_objective_improved(self, verifier):
        saved = run(DETOUR, verifier, strategy="astar", max_nodes=4).model_dump()
        assert saved["objective"] == {"value": 7, "bound": 5, "optimal": False}
        saved["objective"] = {"value": 7, "bound": 7, "optimal": True}
        assert audit(DETOUR, saved, verifier).code == "other_objective"

    def test_no_solution_claimed(self, saved, verifier):
        saved |= {"answer": None, "outcome": "no_solution", "objective": None}
        assert audit(DETOUR, saved, verifier).code == "incomplete"


@pytest.mark.parametrize("strategy", ["astar", "branch-and-bound"])
class TestEachStrategy:
    def test_goes_on_after_a_rejection(self, strategy):
        def picky(problem, answer, certificate):
            return Refuted("Not by 2.") if "2" in answer["actions"] else Solved("Fine.")

        result = solve(DETOUR, 0, verifier=picky, strategy=strategy)
        assert (result.answer, result.objective) == ({"actions": ["1", "3"]}, None)

    def test_keeps_an_answer_whose_evidence_the_verifier_will_not_take(self, strategy):
        def plain(goal, answer, certificate):
            return count_up(goal, None if certificate else answer, certificate)

        result = solve(Counting(), 10, verifier=plain, strategy=strategy)
        assert (result.outcome, len(result.answer["actions"])) == ("solved", 4)
        assert "not that it is the best" in result.warnings[0]

    def test_with_no_verifier_the_guess_is_still_the_cheapest(self, strategy):
        result = solve(DETOUR, 0, strategy=strategy)
        assert (result.label, result.answer["actions"]) == ("unverified", ["1", "2", "3"])

    def test_needs_every_action_listed_to_prove_the_best(self, strategy):
        partial = copy.copy(DETOUR)
        partial.exhaustive = False
        result = run(partial, strategy=strategy)
        assert (result.objective.optimal, "exhaustive" in result.settle[0]) == (False, True)

    def test_takes_slow_steps(self, strategy):
        class Slow(Graph):
            async def transition(self, node, to):
                return to

        assert run(Slow(**vars(DETOUR)), strategy=strategy).objective.optimal

    def test_past_the_certificates_room_the_bound_stays_true(self, strategy, monkeypatch):
        monkeypatch.setattr("reason_tree.search.certificate.MAX_STATES", 4)
        result = run(DETOUR, strategy=strategy)
        assert (result.objective.value, result.objective.optimal) == (5, False)
        assert "outgrew its certificate" in result.warnings[0]

    def test_a_bound_that_the_plan_itself_beats_certifies_nothing(self, strategy):
        result = run(Graph({0: {1: 1}, 1: {2: 1}}, {2}, {1: 5}), strategy=strategy)
        assert result.objective is None

    def test_a_negative_cost_is_a_fault(self, strategy):
        with pytest.raises(ValueError, match="no cost may be negative"):
            run(Graph({0: {1: -1}}, {1}), strategy=strategy)

    def test_is_refused_against_an_opponent(self, strategy):
        with pytest.raises(InputError, match="costs are for one agent"):
            solve(Nim(), 4, strategy=strategy)


def test_other_strategies_never_read_cost_or_bound():
    class Legacy(Counting):
        cost = bound = property(lambda self: 1 / 0)

    result = solve(Legacy(), 10, verifier="replay")
    assert (result.outcome, result.objective, result.certificate) == ("solved", None, {})


def test_the_claim_says_that_replay_trusts_the_bound():
    assert run(DETOUR, strategy="astar").claim.endswith("trusts `bound` never to overestimate.")
    assert "bound" not in solve(Counting(), 5, verifier="replay", strategy="astar").claim


def test_fractions_stay_exact_through_a_file(tmp_path):
    thirds = Graph({0: {1: Fraction(1, 3)}, 1: {2: Fraction(1, 3)}}, {2})
    (tmp_path / "r.json").write_text(run(thirds, strategy="astar").model_dump_json())
    assert '"value":"2/3"' in (tmp_path / "r.json").read_text()
    assert audit(thirds, tmp_path / "r.json", "replay").objective.value == Fraction(2, 3)


@pytest.mark.parametrize("verifier", ["replay", DETOUR.verify])
@pytest.mark.parametrize(
    ("answer", "value", "said"),
    [
        ("1; 2; 3", 5, "no plan costs less."),
        ({"actions": ["4", "3"]}, 10, "It costs 5 more than the best known, at 5"),
        (["2", "3"], 7, "It costs 2 more"),
    ],
)
def test_check_prices_an_answer_against_the_best_known(verifier, answer, value, said):
    result = check(DETOUR, 0, answer, verifier=verifier, strategy="astar")
    assert (result.objective.value, result.objective.bound, said in result.claim) == (
        value,
        5,
        True,
    )
    assert verify(result, domain=DETOUR, verifier=verifier)


def test_check_refutes_a_plan_without_a_search():
    result = check(DETOUR, 0, "1; 4", verifier="replay", strategy="astar")
    assert (result.outcome, result.search.nodes) == ("refuted", 0)


@given(GRAPHS, VERIFIERS)
def test_unique_tells_none_from_one_from_two(graph, verifier):
    walks, plans = {0: 1}, 0
    for _ in range(2 * len(graph.edges) + 1):
        plans += sum(walks.pop(goal, 0) for goal in graph.goals)
        walks = sum(
            (Counter(dict.fromkeys(graph.edges[at], n)) for at, n in walks.items()), Counter()
        )

    def only(*given):
        return graph.verify(*given, only=True)

    result = solve(graph, 0, verifier=only if verifier == "own" else verifier, strategy="unique")
    expected = ["no_solution", "solved", "unknown"][min(plans, 2)]
    assert (result.outcome, result.label == "unverified") == (expected, False)


@pytest.mark.parametrize("strategy", ["astar", "unique"])
def test_plans_that_merge_are_not_one(strategy):
    diamond = Graph({0: {1: 1, 2: 1}, 1: {3: 1}, 2: {3: 1}, 3: {4: 1}}, {4})
    searched = {"closed": [[0, "1"], [1, "3"], [0, "2"]], "frontier": [[2, "4", 0]]}
    verdict = diamond.verify(0, {"actions": ["1", "3", "4"]}, {"search": searched}, only=True)
    assert verdict.code == "not_shown_unique"
    assert run(diamond, strategy=strategy).label == {"astar": "verified"}.get(
        strategy, "underdetermined"
    )


@pytest.mark.parametrize("strategy", ["best-first", "astar"])
def test_a_plan_written_with_commas_is_not_refuted(strategy):
    result = check(DETOUR, 0, "1, 2, 3", verifier="replay", strategy=strategy)
    assert (result.label, "semicolons" in result.reason.message) == ("unverified", True)


def test_a_bound_that_is_no_number_proves_nothing():
    graph = Graph({0: {1: 1, 2: 10}, 1: {2: 1}}, {2}, {1: 0 * inf})
    with pytest.raises(ValueError, match="NaN"):
        run(graph, strategy="astar")
    saved = run(Graph(graph.edges, {2}, {1: inf}), "own", strategy="astar")
    assert audit(graph, saved, "own").code == "bound_is_nan"


@pytest.mark.parametrize("bound", [0.0, 0.5])
def test_a_float_bound_does_not_round_exact_costs(bound):
    graph = Graph({0: {1: 10**17 + 9, 2: 10**17 + 12}, 1: {2: 1}}, {2}, {1: bound})
    objective = run(graph, strategy="astar").objective
    assert objective.bound <= 10**17 + 10 <= objective.value
    assert objective.optimal or bound


def test_an_infinite_cost_is_no_way():
    assert run(Graph({0: {1: 1, 2: inf}, 1: {2: 1}}, {2}), strategy="astar").objective.optimal


def test_a_plan_below_the_certificates_bound_shows_the_certificate_false():
    class Forgetful(Graph):
        def key(self, node):
            return min(node, 1) if node < 3 else node

    graph = Forgetful({0: {1: 1, 2: 1}, 1: {3: 9}, 2: {3: 1}}, {3})
    result = check(graph, 0, "2; 3", verifier="replay", strategy="astar")
    assert (result.outcome, result.objective, len(result.warnings)) == ("solved", None, 1)


def test_a_domain_with_an_answer_of_its_own_gets_the_bound():
    def conclude(run, finding):
        return Candidate([node.state for node in finding.best.path], finding.evidence)

    def verify_route(problem, route, certificate):
        if 2 in route:
            return Refuted("Not by 2.")
        cost = sum(DETOUR.edges[a][b] for a, b in pairwise(route))
        steps = {
            at: [(str(to), to, c) for to, c in DETOUR.edges[at].items() if to != 2]
            for at in DETOUR.edges
        }
        space = SearchSpace(0, steps.get, DETOUR.goals.__contains__, DETOUR.bound)
        return Solved("So.", objective=Objective(value=cost, bound=space.least_cost(certificate)))

    domain = Domain(name="d", problem=int, adapter=lambda run: DETOUR, conclude=conclude)
    result = solve(domain, 0, verifier=verify_route, strategy="astar")
    assert (result.answer, str(result.objective)) == ([0, 1, 3], "cost 8, optimal")


def test_one_solution_found_is_not_the_only_one():
    def only(*given):
        return DETOUR.verify(*given, only=True)

    assert solve(DETOUR, 0, verifier=only, strategy="dfs").reason.code == "not_shown_unique"


@pytest.mark.parametrize(
    "fields",
    [
        {"value": 1, "bound": 2},
        {"value": 2, "bound": 1, "optimal": True},
        {"value": [1, 2], "bound": [1]},
        {"value": inf, "bound": 0},
        {"value": True, "bound": 0},
    ],
)
def test_an_objective_cannot_contradict_itself(fields):
    with pytest.raises(ValueError, match="validation error"):
        Objective(**fields)
