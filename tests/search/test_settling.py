"""When `settle` stops before its budget ends, and what it says of the rivals."""

import pytest

from reason_tree import solve
from reason_tree.contract import Check, Stop


class Offers:
    """The first action is worth what it says. After it, nothing that anyone does matters."""

    margin = 1.0

    def __init__(self, *worths):
        self.worths = worths

    def state(self, problem):
        return ()

    def our_turn(self, path):
        return len(path) % 2 == 0

    def actions(self, path):
        return ["a", "b", "c"] if path else self.worths

    def transition(self, path, action):
        return (*path, action)

    def check(self, path):
        return Check(score=path[0] if path else 0)

    def stop(self, path, check):
        return Stop.EXPAND


def searched(game, strategy="settle", nodes=4_000):
    return solve(game, "start", strategy=strategy, max_nodes=nodes)


def test_a_clear_lead_ends_the_search():
    result = searched(Offers(0, 3, 1), nodes=100_000)
    assert (result.answer["actions"][0], result.search.stopped_by) == ("3", "settled")
    assert result.search.nodes < 20_000
    assert result.search.reproducible


def test_a_close_call_gets_the_whole_budget():
    assert searched(Offers(0, 0.3)).search.stopped_by == "nodes"


def test_a_smaller_lead_or_a_larger_budget_takes_longer_to_settle():
    wide = searched(Offers(0, 5), nodes=40_000).search
    narrow = searched(Offers(0, 0.6), nodes=40_000).search
    patient = searched(Offers(0, 5), nodes=400_000).search
    assert {wide.stopped_by, narrow.stopped_by, patient.stopped_by} == {"settled"}
    assert wide.nodes < min(narrow.nodes, patient.nodes)


@pytest.mark.parametrize(
    ("extras", "strategy"),
    [({"margin": None}, "settle"), ({}, "alphabeta"), ({}, None)],
)
def test_stopping_early_needs_a_margin_and_must_be_asked_for(extras, strategy):
    game = Offers(0, 3)
    vars(game).update(extras)
    assert searched(game, strategy).search.stopped_by == "nodes"


class Punished(Offers):
    """After the second offer, the first reply is enough to beat it, and the last is far worse."""

    def check(self, path):
        loss = {"a": 1, "b": 0, "c": 9}[path[1]] if len(path) > 1 and path[0] == 1 else 0
        return Check(score=path[0] - loss if path else 0)


def test_a_rival_is_shown_with_its_strongest_reply():
    tree = searched(Punished(2, 1)).tree
    rival = next(node for node in tree if node.action == "1")
    reply = next(node for node in tree if node.parent == rival.id)
    assert (rival.score, rival.note, reply.action) == (-8, "", "c")


def test_a_rival_beyond_the_first_few_is_shown_as_a_bound():
    tree = searched(Offers(*range(8)), "settle:3").tree
    notes = [node.note for node in tree if node.parent == 0]
    assert notes[:6] == [""] * 6
    assert notes[6:] == ["rated no higher (an upper bound), after a"] * 2


class LateReward(Offers):
    """The worst-looking offer but one turns out best, at the sixth action."""

    def check(self, path):
        return Check(score=5 if path[:1] == (-1,) and len(path) > 5 else path[0] if path else 0)


def test_an_action_that_overtakes_the_best_counts_even_if_the_iteration_is_cut_short():
    game = LateReward(0, -1, -2, -3)
    game.margin = None
    whole = searched(game, "settle:6").search.nodes
    cuts = [searched(game, nodes=nodes) for nodes in range(whole // 2, whole, 10)]
    choices = {cut.answer["actions"][0] for cut in cuts if cut.search.depth == 5}
    assert choices == {"0", "-1"}
