import math

import pytest

from reason_tree import solve
from reason_tree.contract import Candidate, Check, Domain, Stop
from toys import Counting, Nim, count_up


class Counted(Nim):
    transitions = 0

    def transition(self, state, take):
        self.transitions += 1
        return super().transition(state, take)


@pytest.mark.parametrize("strategy", ["alphabeta", "proof"])
@pytest.mark.parametrize("nodes", [1, 2, 3, 10, 50, 200, 100_000])
def test_a_node_is_one_transition_and_any_budget_gives_an_action(strategy, nodes):
    game = Counted()
    domain = Domain(
        name="nim",
        problem=int,
        adapter=lambda run: game,
        conclude=lambda run, finding: Candidate(finding.best.actions),
    )
    result = solve(domain, 31, strategy=strategy, max_nodes=nodes)
    assert game.transitions == result.search.nodes <= nodes
    assert result.answer[0] in (1, 2)


@pytest.mark.parametrize("score", [1e15, 1e308, math.inf, math.nan])
def test_no_score_means_won(score):
    class Boastful(Nim):
        def check(self, state):
            return super().check(state) if state[0] == 0 else Check(score=score)

    result = solve(Boastful(), 9, verifier="replay", strategy="alphabeta")
    assert (result.outcome, result.search.rejected) == ("no_solution", 0)


def test_a_single_agent_makes_for_its_goal():
    assert solve(Counting(), 37, verifier=count_up, strategy="alphabeta").outcome == "solved"


class Bait:
    """Grabbing scores 1, until it is punished. Waiting scores 0."""

    def state(self, problem):
        return ()

    def our_turn(self, path):
        return len(path) % 2 == 0

    def actions(self, path):
        return ["punish", "wait"] if path == ("grab",) else ["wait"] if path else ["grab", "wait"]

    def transition(self, path, action):
        return (*path, action)

    def check(self, path):
        return Check(score=path.count("grab") - 5 * path.count("punish"))

    def stop(self, path, check):
        return Stop.EXPAND


class WithTactics(Bait):
    def tactics(self, path):
        return ["punish"] if path == ("grab",) else []


class WithPressure(Bait):
    def pressed(self, path):
        return path == ("grab",)


@pytest.mark.parametrize(
    ("game", "choice"), [(Bait, "grab"), (WithTactics, "wait"), (WithPressure, "wait")]
)
def test_a_score_counts_only_once_the_position_is_quiet(game, choice):
    assert solve(game(), "start", strategy="alphabeta:1").answer["actions"][0] == choice


@pytest.mark.slow
def test_a_cut_off_search_answers_from_its_last_whole_iteration():
    fen = "r1b2rk1/pp1n1ppp/2pbpn2/q5B1/2BP4/2N1PN2/PPQ2PPP/R3K2R w KQ -"
    for nodes in (700, 3_000, 9_000):
        cut = solve("chess", fen, strategy="alphabeta", max_nodes=nodes)
        whole = solve("chess", fen, strategy=f"alphabeta:{cut.search.depth}")
        assert (cut.answer, cut.details) == (whole.answer, whole.details)
