"""Suggestions go first, through the real transition, and never decide anything."""

import anyio
import pytest

import reason_tree
from llm.loopback import Raw, faithful, serving
from reason_tree.contract import Check, InputError, Status, Stop


def suggesting(suggest):
    def respond(call):
        return (
            {"suggestions": suggest(call.prompt)} if "suggestions" in call.keys else faithful(call)
        )

    return respond


def propose(server, hand="3 3 8 8", **options):
    return reason_tree.solve("arithmetic", hand, propose=True, **server.options, **options)


def test_good_suggestions_lead_straight_to_the_answer():
    steps = ["8 / 3 = 99", "3 - (8/3)", "8 / (1/3)"]
    with serving(suggesting(lambda prompt: ["10 / 13 = 4", steps.pop(0)])) as server:
        result = propose(server)
    assert (result.label, result.search.nodes, result.search.reproducible) == ("verified", 9, False)
    counts = result.details["proposals"]
    assert (counts["suggested"], counts["legal"], counts["illegal"]) == (6, 3, 3)
    assert (result.search.usage.calls, result.narration.calls, len(server.calls)) == (3, 1, 4)


@pytest.mark.parametrize("strategy", ["dfs", "best-first", "beam:500", "mcts"])
@pytest.mark.parametrize(("hand", "outcome"), [("3 3 8 8", "solved"), ("1 1 1 1", "no_solution")])
def test_bad_suggestions_lose_nothing(strategy, hand, outcome):
    nonsense = ["3 + 3", "3 + 3", "1 + 1 = 24", "__import__('os')", "1 / 0"]
    with serving(suggesting(lambda prompt: nonsense)) as server:
        result = propose(server, hand, strategy=strategy, max_calls=4)
    assert (result.outcome, len(server.calls), result.narration.source) == (outcome, 4, "model")


def test_suggestions_count_against_the_node_budget():
    with serving(suggesting(lambda prompt: ["10 / 13"] * 5)) as server:
        result = propose(server, max_nodes=3, narrate=False)
    assert (result.details["proposals"]["suggested"], result.search.nodes) == (3, 3)
    assert result.search.stopped_by == "nodes"


def test_the_search_goes_on_when_the_tokens_run_out():
    with serving(suggesting(lambda prompt: ["3 + 3"])) as server:
        result = propose(server, max_tokens=1200)
    assert result.outcome == "solved"
    assert 0 < len(server.calls) * 70 <= 1200


def test_a_dead_server_is_soon_left_alone():
    with serving(Raw(500)) as server:
        result = propose(server, narrate=False)
    assert (result.outcome, len(server.calls), len(result.warnings)) == ("solved", 3, 1)


def test_a_game_keeps_its_proof_and_the_opponent_gets_no_advice():
    mate = "5r1k/6pp/7N/3Q4/8/8/8/6K1 w - - 0 1"
    with serving(suggesting(lambda prompt: ["Qh9", "Qg8+"])) as server:
        result = reason_tree.solve("chess", mate, propose=True, **server.options)
    assert (result.outcome, result.answer["san"]) == ("solved", "Qg8+")
    assert result.details["proposals"]["legal"] >= 1
    assert not any(" b - " in call.prompt for call in server.calls)


class Lock:
    """One slow try at a time. Its prompt lists what has failed."""

    def __init__(self):
        self.failed = []

    def state(self, problem):
        return None

    def actions(self, state):
        return [1, 2]

    async def transition(self, state, code):
        if code < 0:
            raise ValueError("no such code")
        return code

    def check(self, code):
        if code is None:
            return Check()
        self.failed.append(code)
        return Check(Status.PASS if code == 9 else Status.FAIL)

    def stop(self, state, check):
        return Stop.usual(check)


class HelpfulLock(Lock):
    def prompt(self, state):
        return f"These failed: {self.failed}"

    def parse(self, state, text):
        return int(text)


def test_the_model_hears_of_failures_and_a_transition_can_refuse():
    lock = HelpfulLock()
    with serving(suggesting(lambda text: ["9"] if "[7]" in text else ["-1", "x", "7"])) as server:
        result = reason_tree.solve(lock, "", propose=True, strategy="dfs", **server.options)
    assert lock.failed == [7, 9]
    assert result.details["proposals"]["illegal"] == 2
    assert result.label == "unverified"


def test_an_adapter_that_cannot_parse_says_so():
    with serving("") as server, pytest.raises(InputError, match="leave out --propose"):
        reason_tree.solve(Lock(), "", propose=True, **server.options)


def test_suggestions_go_one_at_a_time_and_the_adapters_own_actions_together():
    class Busy(HelpfulLock):
        async def transition(self, state, code):
            begun.setdefault(code, [*self.failed])
            while code == 1 and 2 not in begun:
                await anyio.sleep(0.01)
            return code

    begun = {}
    with serving(suggesting(lambda text: ["7", "8"])) as server:
        reason_tree.solve(Busy(), "", propose=True, strategy="dfs", timeout=60, **server.options)
    assert begun == {7: [], 8: [7], 1: [7, 8], 2: [7, 8]}
    assert "[7, 8, 2, 1]" in server.calls[2].prompt
