from itertools import count
from random import Random

import pytest

import reason_tree
from reason_tree.contract import Check, Refuted, Solved, Status, Stop
from toys import Counting, Endless, Nim, count_up


def solve(adapter, problem, seed=0, **options):
    return reason_tree.solve(adapter, problem, strategy=f"mcts:{seed}", **options)


class RandomGame:
    """A small seeded tree, with draws, dead ends, misleading scores and turns in any order."""

    exhaustive = True

    def state(self, seed):
        return (seed,)

    def our_turn(self, state):
        return Random(f"turn {state}").random() < 0.6

    def actions(self, state):
        return list(range(Random(f"width {state}").choice([0, 1, 2, 2, 3, 3])))

    def transition(self, state, action):
        return *state, action

    def check(self, state):
        chance = Random(f"check {state}")
        ends = len(state) > 1 and chance.random() < len(state) / 6
        status = chance.choice([Status.PASS, *Status]) if ends else Status.OPEN
        return Check(status, chance.choice([-1e300, 0, 1, float("inf")]), "end" * ends)

    def stop(self, state, check):
        return Stop.END if check.note and check.status is Status.OPEN else Stop.usual(check)

    def can_force(self, state):
        check = self.check(state)
        if check.note:
            return check.status is Status.PASS
        wins = [self.can_force((*state, action)) for action in self.actions(state)]
        return bool(wins) and (any(wins) if self.our_turn(state) else all(wins))


def test_what_it_proves_is_what_minimax_finds():
    game, outcomes = RandomGame(), set()
    for seed in range(150):
        result = solve(game, seed, seed, verifier="replay")
        assert result.outcome == ("solved" if game.can_force((seed,)) else "no_solution"), seed
        assert result.search.rejected == 0
        outcomes.add(result.outcome)
    assert len(outcomes) == 2


@pytest.mark.parametrize(("stones", "outcome"), [(10, "solved"), (9, "no_solution")])
def test_a_win_holds_against_every_reply(stones, outcome):
    assert solve(Nim(), stones, verifier="replay").outcome == outcome


def test_a_run_of_won_playouts_is_no_proof():
    class Generous(Nim):
        def check(self, state):
            return Check() if state[0] else Check(Status.PASS)

    result = solve(Generous(), 40, verifier="replay", max_nodes=500)
    assert (result.label, result.search.stopped_by, result.search.nodes) == (
        "unverified",
        "nodes",
        500,
    )


def test_a_seed_repeats_and_another_differs():
    runs = [solve(Counting(), 90, seed, verifier=count_up) for seed in (1, 1, 2, 3, 4)]
    assert {run.outcome for run in runs} == {"solved"}
    assert runs[0].tree == runs[1].tree
    assert runs[0].search.reproducible
    assert len({run.search.nodes for run in runs}) > 1


def test_it_searches_on_after_a_rejection():
    def picky(goal, answer, certificate):
        return (
            Solved("It ends well.") if answer["actions"][-1] == "add" else Refuted("It does not.")
        )

    results = [solve(Counting(), 6, seed, verifier=picky) for seed in range(8)]
    assert {result.outcome for result in results} == {"solved"}
    assert any(result.search.rejected for result in results)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e9])
def test_scores_on_any_scale_draw_it_to_the_goal(scale):
    class Safe:
        """Blind search would need about 3**12 nodes."""

        def state(self, code):
            self.code = code
            return ""

        def actions(self, typed):
            return list("abc")

        def transition(self, typed, letter):
            return typed + letter

        def check(self, typed):
            if len(typed) == len(self.code):
                return Check(Status.PASS if typed == self.code else Status.FAIL)
            right = [a == b for a, b in zip(typed, self.code, strict=False)]
            return Check(score=scale * (sum(right) if all(right) else -1))

        def stop(self, typed, check):
            return Stop.usual(check)

    result = solve(Safe(), "cabbacbcaabc", verifier="replay", max_nodes=3000)
    assert result.outcome == "solved"


def test_endless_actions_do_not_keep_it_at_the_root():
    class Wide(Endless):
        def actions(self, state):
            return count()

        def transition(self, state, action):
            return state[0] * 1000 + action + 1, state[1]

        def check(self, state):
            return Check(score=len(str(state[0])))

    result = solve(Wide(), 0, max_nodes=300)
    assert (result.search.nodes, result.search.depth > 3) == (300, True)


def test_a_depth_limit_proves_nothing():
    result = solve(Counting(), 50, verifier="replay", max_depth=3)
    assert (result.label, result.search.stopped_by, result.search.depth) == (
        "unverified",
        "depth",
        3,
    )


@pytest.mark.parametrize(("hand", "outcome"), [("3 3 8 8", "solved"), ("1 1 1 1", "no_solution")])
def test_it_is_complete_for_arithmetic(hand, outcome):
    assert solve("arithmetic", hand).outcome == outcome
