"""`TRY_ALL` follows every branch on the run's budget, and its tree is what ran."""

import anyio
import pytest

from reason_tree import check, solve
from reason_tree.contract import TRY_ALL, Candidate, Check, Domain, Status, Stop

ENDS = {"a": Status.FAIL, "b1": Status.PASS, "b2": Status.FAIL, "c": Status.OPEN, "d": Status.PASS}


class Suspects:
    def state(self, problem):
        return ""

    def actions(self, state):
        return ["1", "2"] if state else list("abcd")

    def transition(self, state, action):
        return state + action

    def check(self, state):
        return Check(ENDS.get(state, Status.OPEN))

    def stop(self, state, check):
        return Stop.END if state == "c" else Stop.usual(check)


def leaves(run, finding):
    return Candidate([finding.kind, *(leaf.state for leaf in finding.leaves)], tree=finding.tree())


def domain(adapter):
    async def read_answer(run, text):
        return leaves(run, await run.explore(adapter, run.problem, TRY_ALL))

    return Domain(
        name="suspects",
        problem=int,
        adapter=lambda run: adapter,
        conclude=leaves,
        judge=read_answer,
        strategy=TRY_ALL,
    )


@pytest.mark.parametrize("strategy", [None, "beam:1"])
def test_every_branch_ends_in_one_finding_whatever_the_strategy_asked_for(strategy):
    suspects = domain(Suspects())
    for result in solve(suspects, 0, strategy=strategy), check(suspects, 0, "", strategy=strategy):
        assert result.answer == ["exhausted", *ENDS]
        assert (result.search.strategy, result.search.nodes) == (TRY_ALL, 6)


def test_a_branch_fares_as_its_best_end():
    fates = {node.action: node.fate for node in solve(domain(Suspects()), 0).tree}
    assert [fates[action] for action in "abcd"] == ["refuted", "survived", "open", "survived"]
    assert [fates[action] for action in "12"] == ["survived", "refuted"]


@pytest.mark.parametrize(
    ("limit", "reached", "stopped_by"),
    [({"max_nodes": 3}, "abc", "nodes"), ({"max_depth": 1}, "abcd", "depth")],
)
def test_a_spent_budget_leaves_the_branches_as_far_as_they_got(limit, reached, stopped_by):
    result = solve(domain(Suspects()), 0, **limit)
    assert (result.answer, result.search.stopped_by) == (["stopped", *reached], stopped_by)


def test_steps_that_finished_outlast_one_that_hangs():
    class Stuck(Suspects):
        async def transition(self, state, action):
            await (anyio.sleep_forever() if action == "b" else anyio.sleep(0))
            return state + action

    assert solve(domain(Stuck()), 0, timeout=0.5).answer == ["stopped", *"acd"]
