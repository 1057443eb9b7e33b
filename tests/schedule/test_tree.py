"""The tree of one meeting shows the days that were really tested."""

import pytest

from schedule.helpers import problem, solve, starts

OFFICE = {"zone": "UTC", "hours": "Mon-Fri 09:00-17:00"}
AWAY = problem({"ana": OFFICE | {"busy": "2027-01-04/2027-01-05"}})


def days(result):
    return sorted((node.action[4:14], node.fate, node.note) for node in result.tree[1:])


def test_the_search_ends_at_the_first_day_with_a_slot():
    why = "ruled out by the working hours of ana; the busy times of ana"
    assert days(solve(AWAY)) == [
        ("2027-01-04", "refuted", why),
        ("2027-01-05", "refuted", why),
        ("2027-01-06", "survived", "Wed 2027-01-06 09:00 UTC suits everyone who must come"),
    ]


def test_options_are_ranked_only_after_every_day_is_tested():
    result = solve(AWAY, options=2)
    assert (starts(result), result.search.nodes) == (["2027-01-06T09:00"], 5)


def test_a_budget_that_ends_before_the_last_day_ranks_nothing():
    assert solve(AWAY, options=2, max_nodes=4).label == "unverified"


@pytest.mark.parametrize("strategy", ["best-first", "beam:2", "mcts"])
def test_every_strategy_finds_the_first_slot(strategy):
    assert starts(solve(AWAY, strategy=strategy)) == ["2027-01-06T09:00"]
