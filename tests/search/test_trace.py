"""`--trace` holds the whole search, of which the result's tree is a sample."""

import json

import pytest

from reason_tree import solve
from reason_tree.contract import Domain, Problem
from search.test_costs import DETOUR
from toys import Counting, Nim


def traced(tmp_path, adapter, problem, **options):
    result = solve(adapter, problem, verifier="replay", trace=tmp_path / "t.jsonl", **options)
    events = {"node": [], "verdict": [], "samples": []}
    for line in map(json.loads, (tmp_path / "t.jsonl").read_text().splitlines()):
        events[line["event"]].append(line)
    return result, events


@pytest.mark.parametrize(
    ("adapter", "strategy"),
    [
        *((Counting(), name) for name in ["dfs", "best-first", "beam", "mcts", "astar", "unique"]),
        *((Nim(), name) for name in ["alphabeta", "proof"]),
    ],
)
def test_every_node_is_there_after_its_parent(tmp_path, adapter, strategy):
    result, events = traced(tmp_path, adapter, 13, strategy=strategy)
    root, *nodes = events["node"]
    untraced = solve(adapter, 13, verifier="replay", strategy=strategy)
    assert (len(nodes), result.answer) == (untraced.search.nodes, untraced.answer)
    assert root["parent"] is None
    assert all(events["node"][each["parent"]]["depth"] == each["depth"] - 1 for each in nodes)
    assert events["verdict"][-1]["text"] == result.claim


def test_costs_and_visits(tmp_path):
    nodes = traced(tmp_path, DETOUR, 0, strategy="astar")[1]["node"]
    goals = [(each["cost"], each["visits"]) for each in nodes if each["status"] == "pass"]
    assert goals == [(7, 1), (8, 2), (5, 3)]


def test_mcts_gives_its_visit_counts(tmp_path):
    root, *below = traced(tmp_path, Nim(), 20, strategy="mcts", max_nodes=300)[1]["samples"]
    assert root["visits"] == below[0]["visits"] + below[1]["visits"] > 10


def test_a_domains_own_option_of_that_name_comes_first():
    class Matrix(Problem):
        trace: int = 0

    class Diagonal(Counting):
        def state(self, matrix):
            return 1, matrix.trace

    domain = Domain(name="m", problem=Matrix, adapter=lambda run: Diagonal(), verifier="replay")
    assert solve(domain, {}, trace=2).answer == {"actions": ["double"]}
