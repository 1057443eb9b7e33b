"""`replay` on certificates with costs: it holds them to the adapter's own limits."""

import pytest
from pydantic import ValidationError

from reason_tree import Result, solve, verify
from reason_tree.contract import Check, Solved, Status, Stop
from search.graphs import Graph
from toys import Counting, Nim


def saved(graph):
    return solve(graph, 0, verifier="replay", strategy="astar").model_dump(mode="json")


def audit(adapter, result, **changes):
    changes["domain"] = type(adapter).__name__
    return verify(result | changes, domain=adapter, verifier="replay")


def test_costs_prove_nothing_against_an_opponent():
    won = solve(Nim(), 1, verifier="replay").model_dump(mode="json")
    assert audit(Nim(), won, certificate={"search": None}).code == "malformed"


def test_a_certificate_that_is_no_object_is_malformed():
    graph = Graph({0: {1: 1}}, {1})
    assert audit(graph, saved(graph), certificate=7).code == "malformed"


class TestWhereNotEveryActionIsListed:
    class Partial(Graph):
        exhaustive = False

    def test_no_plan_is_ruled_out(self):
        found = audit(self.Partial({}, {1}), saved(Graph({}, {1})))
        assert (found.status, found.code) == ("unchecked", "not_exhaustive")

    def test_an_unlisted_action_refutes_nothing(self):
        found = audit(self.Partial({0: {2: 1}}, {2}), saved(Graph({0: {1: 1}}, {1})))
        assert found.code == "unlisted_action"

    @pytest.mark.parametrize(("cost", "advice"), [(1, True), (0, False)])
    def test_only_a_free_plan_is_proved_best(self, cost, advice):
        result = saved(self.Partial({0: {1: cost}}, {1}))
        assert result["objective"]["optimal"] != advice
        assert ["exhaustive" in each for each in result["settle"]] == [True] * advice


def test_two_solutions_are_shown_with_no_trust_in_the_bound():
    result = solve(Graph({0: {1: 1, 2: 1}}, {1, 2}), 0, verifier="replay", strategy="unique")
    assert (result.label, "`bound`" in result.claim) == ("underdetermined", False)


def test_a_solution_that_is_not_shown_unique_is_left_unchecked():
    graph = Graph({0: {1: 1}}, {1})
    found = audit(graph, saved(graph), certificate={"search": None, "only": True})
    assert (found.status, found.code) == ("unchecked", "not_shown_unique")


class Ending(Graph):
    """The adapter stops at node 1, though a way leads on from it."""

    def __init__(self, stop):
        super().__init__({0: {1: 1, 2: 5}, 1: {2: 1}}, {2})
        self.at_one = stop

    def check(self, node):
        return Check(Status.FAIL) if node == 1 and self.at_one is Stop.END else super().check(node)

    def stop(self, node, check):
        return self.at_one if node == 1 else Stop.usual(check)


def test_no_plan_goes_on_from_a_state_that_ends():
    graph = Ending(Stop.END)
    found = audit(graph, saved(graph), answer={"actions": ["1", "2"]})
    assert (found.code, "finds refuted" in found.message) == ("other_verdict", True)


@pytest.mark.parametrize(("stop", "status"), [(Stop.END, "confirmed"), (Stop.SUBMIT, "rejected")])
def test_only_a_state_that_ends_is_a_dead_end(stop, status):
    search = {"closed": [], "frontier": [[0, "1", 0], [0, "2", 0]]}
    result = saved(Ending(Stop.END)) | {"certificate": {"search": search}}
    assert audit(Ending(stop), result).status == status


def test_with_a_horizon_a_state_reached_sooner_is_another_state():
    class Hurried(Graph):
        horizon = 2

    graph = Hurried({0: {1: 0, 2: 1}, 1: {2: 0}, 2: {3: 1}}, {3})
    too_late = {"closed": [[0, "1"], [1, "2"]], "frontier": []}
    found = audit(graph, saved(Graph({}, {3})), certificate={"search": too_late})
    assert found.code == "uncovered"


def test_with_no_key_each_state_stands_alone():
    class Keyless(Graph):
        key = None

    assert saved(Keyless({0: {1: 1}}, {1}))["objective"]["optimal"]


def test_only_a_solved_result_has_an_objective():
    with pytest.raises(ValidationError, match="with an objective"):
        Result(**saved(Graph({}, {1})) | {"objective": {"value": 1, "bound": 1}})


def test_an_objective_that_is_a_bare_number_certifies_nothing():
    result = solve(Counting(), 3, verifier=lambda *_: Solved("So.", objective=2))
    assert (result.label, "not an Objective" in result.reason.message) == ("unverified", True)
