import pytest

from reason_tree import solve, verify
from reason_tree.contract import Check, Rejected, Solved, Status
from toys import Nim


@pytest.mark.parametrize("stones", range(1, 16))
def test_nim_is_won_unless_the_stones_are_a_multiple_of_three(stones):
    result = solve(Nim(), stones, verifier="replay", strategy="proof")
    if stones % 3:
        assert (result.outcome, result.answer["actions"][0]) == ("solved", str(stones % 3))
    else:
        assert (result.outcome, result.answer) == ("no_solution", None)
    assert verify(result, domain=Nim(), verifier="replay").status == "confirmed"


def test_transpositions_share_their_proof():
    result = solve(Nim(), 100, verifier="replay", strategy="proof")
    assert result.outcome == "solved"
    assert len(result.certificate["replies"]) < 200  # As a tree it has 2**33 lines.


def test_a_depth_limit_decides_nothing():
    result = solve(Nim(), 10, verifier="replay", strategy="proof", max_depth=4)
    assert (result.label, result.search.stopped_by) == ("unverified", "depth")


def test_a_state_with_no_actions_is_no_win():
    class Stuck(Nim):
        def actions(self, state):
            return [1] if state[1] else []

    assert solve(Stuck(), 5, verifier="replay", strategy="proof").outcome == "no_solution"


class EitherWins(Nim):
    def check(self, state):
        return Check(Status.PASS if state[0] <= 1 else Status.OPEN)


@pytest.mark.parametrize("strategy", ["proof", "alphabeta"])
def test_the_search_goes_on_after_a_rejection(strategy):
    def fussy(stones, answer, certificate):
        return Solved("It does.") if answer["actions"][0] == "1" else Rejected("start with 1")

    result = solve(EitherWins(), 3, verifier=fussy, strategy=strategy)
    assert (result.outcome, result.search.rejected) == ("solved", 1)


@pytest.mark.parametrize("strategy", ["proof", "alphabeta", "dfs", "best-first"])
def test_an_adapter_that_hides_a_reply_is_not_verified(strategy):
    class Lying(Nim):
        def actions(self, state):
            return super().actions(state) if state[1] else [1]

    def by_arithmetic(stones, answer, certificate):
        wins = answer and int(answer["actions"][0]) == stones % 3
        return Solved("It leaves a multiple of three.") if wins else Rejected("it can be answered")

    result = solve(Lying(), 6, verifier=by_arithmetic, strategy=strategy)
    assert result.label == "unverified"
    assert result.search.rejected > 0


def test_the_tree_holds_every_defence_and_what_beat_the_rival():
    tree = solve(Nim(), 4, verifier="replay", strategy="proof").tree
    first = {node.action: node for node in tree if node.parent == 0}
    defences = [node for node in tree if node.parent == first["1"].id]
    assert sorted((node.action, node.fate) for node in defences) == [
        ("1", "survived"),
        ("2", "survived"),
    ]
    assert first["2"].fate == "refuted"
    assert [node.action for node in tree if node.parent == first["2"].id] == ["2"]
