"""Full timetables by our own search, with no solver installed."""

import pytest

from reason_tree.contract import InputError
from schedule.helpers import solve
from schedule.schools import exams, school

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("seed", range(3))
def test_a_school_with_no_free_period_takes_few_nodes(seed):
    result = solve(school(seed), max_nodes=2000)
    assert (result.outcome, result.search.strategy) == ("solved", "restarts")


def test_what_solves_in_so_many_nodes_solves_alike_under_any_larger_budget():
    first = solve(data := school(0))
    for budget in (first.search.nodes, 50_000):
        again = solve(data, max_nodes=budget)
        assert (again.answer, again.search.nodes) == (first.answer, first.search.nodes)


def test_a_search_that_restarts_still_ends_in_a_proof():
    assert solve(exams(4)).outcome == "no_solution"


def test_the_chain_of_earlier_results_still_runs():
    chain = "dfs@1%,dfs@1%,dfs@2%,dfs@4%,dfs@8%,dfs@16%,dfs"
    assert solve(school(0, classes=2, days=2), strategy=chain).outcome == "solved"


def test_an_undecided_result_names_the_extra():
    result = solve(school(0), max_nodes=10)
    assert result.label == "unverified"
    assert "reason-tree[solver]" in result.settle[0]


def test_asking_for_the_solver_names_the_extra():
    with pytest.raises(InputError) as refusal:
        solve(school(0, classes=2, days=2), strategy="solver")
    assert refusal.value.code == "missing_extra"
