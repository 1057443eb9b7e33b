"""`SearchSpace` by itself, on certificates that no search wrote."""

from fractions import Fraction
from math import inf, nextafter

import pytest
from pydantic import ValidationError

from reason_tree.contract import NoSolution, Objective, Refuted, SearchSpace, Solved
from reason_tree.contract.verdict import Flaw

CHAIN = {"s": [("a", "a", 1)], "a": [("b", "b", 1)], "b": [("g", "g", 1)]}
ALONG_THE_CHAIN = {"closed": [(0, "a"), (1, "b")], "frontier": [(2, "g", 0)]}
FORKED = {"s": [("g", "g", 5), ("a", "a", 1)], "a": [("h", "h", 1)]}
"""Two goals, and the nearer one costs more."""
AT_THE_FORK = {"closed": [], "frontier": [(0, "g", 0), (0, "a", 0)]}


def space(edges, start="s", **bounds):
    return SearchSpace(
        start, lambda at: edges.get(at, []), "gh".__contains__, lambda at: bounds.get(at, 0)
    )


def judged(space, plan, search=None, *, only=False, **evidence):
    """The verdict, or the code of a flaw. Each letter of the plan is an action."""
    answer = None if plan is None else {"actions": [*plan]}
    try:
        return space.verdict(answer, {"search": search, **evidence}, only=only)
    except Flaw as flaw:
        return flaw.args[1]


@pytest.mark.parametrize("plan", ["ab", "ag"])
def test_a_plan_that_stops_short_or_leaves_the_rules_is_refuted(plan):
    assert isinstance(judged(space(CHAIN), plan), Refuted)


def test_a_rival_must_work():
    assert judged(space(FORKED), "g", rival=["a"]) == "rival_fails"


def test_a_certificate_of_no_plan_may_not_hold_one():
    assert isinstance(judged(space({}), None, {"closed": [], "frontier": []}), NoSolution)
    assert judged(space({}), None, {"closed": [], "frontier": []}, rival=["g"]) == "incomplete"


def test_a_start_that_is_a_goal_costs_nothing_whatever_its_bound():
    at_goal = space({"g": [("a", "a", 1)]}, start="g", g=9)
    assert at_goal.least_cost({"search": {"closed": [], "frontier": []}}) == 0
    assert judged(at_goal, "").objective == Objective(value=0, bound=0)


def test_doing_nothing_is_named_among_several_solutions():
    at_goal = space({"g": [("h", "h", 1)]}, start="g")
    assert "doing nothing; and h." in judged(at_goal, "", only=True, rival=["h"]).claim


def test_a_goal_counts_even_if_it_is_listed_as_closed():
    search = {"closed": [(0, "a"), (1, "h")], "frontier": [(0, "g", 0)]}
    assert space(FORKED).least_cost({"search": search}) == 2


def test_a_goal_may_not_be_left_out_even_where_it_is_listed_another_way():
    edges = {"s": [("g", "g", 1), ("x", "g", 2)]}
    assert judged(space(edges), "g", {"closed": [], "frontier": [(0, "g", 0)]}) == "uncovered"


@pytest.mark.parametrize(("cost", "covered"), [(0, False), (1, True), (2, True)])
def test_a_state_may_be_left_out_only_if_it_is_listed_at_no_more_cost(cost, covered):
    edges = {"s": [("x", "a", cost), ("a", "a", 1)], "a": [("g", "g", 1)]}
    search = {"closed": [(0, "a")], "frontier": [(1, "g", 0)]}
    assert (judged(space(edges), "ag", search) != "uncovered") == covered


@pytest.mark.parametrize("closed", [[(1, "a")], [(2, "b"), (0, "a")]])
def test_a_closed_state_comes_after_its_parent(closed):
    assert judged(space(CHAIN), "abg", {"closed": closed, "frontier": []}) == "malformed"


class TestTheOnlyPlan:
    def test_is_followed_back_to_the_start(self):
        assert isinstance(judged(space(CHAIN), "abg", ALONG_THE_CHAIN, only=True), Solved)

    def test_may_leave_a_dead_end_open(self):
        dead_end = space({"s": FORKED["s"]}, a=inf)
        assert isinstance(judged(dead_end, "g", AT_THE_FORK, only=True), Solved)

    @pytest.mark.parametrize(
        "search",
        [None, AT_THE_FORK, {"closed": [(0, "a")], "frontier": [(0, "g", 0), (1, "h", 0)]}],
        ids=["no search", "a way left open", "a second goal"],
    )
    def test_is_not_shown_by(self, search):
        assert judged(space(FORKED), "g", search, only=True).code == "not_shown_unique"


@pytest.mark.parametrize(
    ("steps", "code"),
    [
        ([("g", "g", -1)], "negative_cost"),
        ([("g", "g", float("nan"))], "negative_cost"),
        ([("g", "g", 1), ("g", "h", 1)], "ambiguous_action"),
        ([("g", "g", 1), ("g", "g", 2)], "ambiguous_action"),
    ],
)
def test_rules_that_price_nothing(steps, code):
    assert judged(space({"s": steps}), "g") == code


def test_an_action_may_be_free_or_listed_twice():
    twice = SearchSpace((), lambda at: [("g", (*at, 1), 0) for _ in "ab"], bool)
    assert judged(twice, "g").objective.value == 0


def test_a_whole_bound_may_be_too_large_for_a_float():
    assert judged(space({"s": [("g", "g", 10**400)]}, s=10**400), "g").objective.optimal


def bound_shown(first, bound, second):
    """For a plan of two steps, with this bound between them."""
    edges = {"s": [("a", "a", first)], "a": [("g", "g", second)]}
    verdict = judged(space(edges, a=bound), "ag", {"closed": [], "frontier": [(0, "a", 0)]})
    return verdict if isinstance(verdict, str) else verdict.objective.bound


@pytest.mark.parametrize(
    ("first", "bound", "second", "shown"),
    [
        (1, 2.0, 5, 3),
        (1, 0.5, 5, 1.5),
        (Fraction(1, 3), 2.0, 5, Fraction(7, 3)),
        (Fraction(1, 3), 0.5, Fraction(1, 2), Fraction(5, 6)),
        (1, 0.1, 5, nextafter(1.1, 0)),  # The nearest float is above the true sum.
        (1.0, 0.1, 5, 1.1),
    ],
)
def test_a_float_bound_is_never_rounded_up(first, bound, second, shown):
    found = bound_shown(first, bound, second)
    assert (found, isinstance(found, float)) == (shown, isinstance(shown, float))


@pytest.mark.parametrize(
    ("bound", "second", "too_high"),
    [
        (0.1 + 0.2, Fraction(3, 10), False),
        (0.31, Fraction(3, 10), True),
        (10**12 + 1, 1e12, False),
        (10**12 + 1, 10**12, True),
    ],
)
def test_only_floats_are_allowed_their_rounding(bound, second, too_high):
    assert (bound_shown(0, bound, second) == "bound_overestimates") == too_high


@pytest.mark.parametrize("text", ["1/0", "+1/2", "1/ 2", "1.5", ""])
def test_a_cost_in_text_is_a_plain_ratio(text):
    with pytest.raises(ValidationError, match="not a finite number"):
        Objective(value=text, bound=0)


def test_an_objective_in_json_and_in_words():
    objective = Objective(value=["7/3", "2/1"], bound=["7/3", 1])
    assert objective.model_dump()["value"] == ["7/3", 2]
    assert str(objective) == "cost 7/3, 2, not proved best (bound 7/3, 1)"
