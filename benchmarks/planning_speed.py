"""Our searches beside pyperplan's on its Blocksworld tasks, with its own rules and heuristic.

    python benchmarks/planning_speed.py PYPERPLAN [--tasks 10] [--heuristic hmax]

PYPERPLAN is a checkout of aibasel/pyperplan. Times are CPU seconds, the best of up to three.
"""

import argparse
import runpy
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import reason_tree
from reason_tree.contract import Check, SearchSpace, Status, Stop

STRIPS = runpy.run_path(str(Path(__file__).parents[1] / "examples/planning/strips.py"))


class Borrowed:
    def __init__(self, task):
        self.task = task

    def state(self, name):
        return self.task.initial_state

    def actions(self, facts):
        return [operator for operator in self.task.operators if operator.applicable(facts)]

    def transition(self, facts, operator):
        return operator.apply(facts)

    def check(self, facts):
        return Check(Status.PASS if self.task.goal_reached(facts) else Status.OPEN)

    def stop(self, facts, check):
        return Stop.usual(check)

    def key(self, facts):
        return facts

    def describe(self, facts, operator):
        return operator.name


def as_example(task):
    operators = [
        {
            "name": op.name,
            "needs": op.preconditions,
            "adds": op.add_effects,
            "deletes": op.del_effects,
        }
        for op in task.operators
    ]
    return STRIPS["Task"](start=task.initial_state, goal=task.goals, operators=operators)


def timed(work):
    runs = []
    while len(runs) < 3 and sum(seconds for _, seconds in runs) < 3:
        before = time.process_time()
        runs.append((work(), time.process_time() - before))
    return min(runs, key=lambda run: run[1])


def compare(task, heuristic, search):
    def bound(facts):
        return heuristic(SimpleNamespace(state=facts, action=None, parent=None))

    def successors(facts):
        return [(op.name, after, 1) for op, after in task.get_successor_states(facts)]

    def verify(name, answer, certificate):
        space = SearchSpace(task.initial_state, successors, task.goal_reached, bound)
        return space.verdict(answer, certificate)

    def ours(adapter, strategy, verifier=None):
        options = {"strategy": strategy, "max_nodes": 10**8, "verify_timeout": 3600}
        return reason_tree.solve(adapter, task.name, verifier=verifier, **options)

    guided = Borrowed(task)
    guided.bound = bound
    plan, their_astar = timed(lambda: search.astar_search(task, heuristic))
    _, their_blind = timed(lambda: search.breadth_first_search(task))
    before = time.process_time()
    objective = ours(guided, "astar", verify).objective
    certified = time.process_time() - before
    assert (objective.value, objective.optimal) == (len(plan), True)
    seconds = [their_astar, timed(lambda: ours(guided, "astar"))[1], certified, their_blind]
    for strategy in ("best-first", "astar"):
        result, blind = timed(lambda strategy=strategy: ours(Borrowed(task), strategy))
        assert len(result.answer["actions"]) == len(plan)
        seconds.append(blind)
    own = as_example(task)
    result, blind = timed(lambda: reason_tree.solve(STRIPS["Planner"](own), own, max_nodes=10**8))
    assert len(result.answer["actions"]) == len(plan)
    return len(plan), [*seconds, blind]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pyperplan", type=Path)
    parser.add_argument("--tasks", type=int, default=10)
    parser.add_argument("--heuristic", default="hmax")
    given = parser.parse_args()
    sys.path.insert(0, str(given.pyperplan))
    from pyperplan import planner, search

    folder, rows = given.pyperplan / "benchmarks/blocks", []
    print("task   steps  their A*   our A*  certified  their BFS  best-first  blind A*  example")
    for file in sorted(folder.glob("task*.pddl"))[: given.tasks]:
        task = planner._ground(planner._parse(str(folder / "domain.pddl"), str(file)))
        steps, seconds = compare(task, planner.HEURISTICS[given.heuristic](task), search)
        rows.append(seconds)
        print(f"{file.stem} {steps:5}", *(f"{each:9.2f}" for each in seconds), flush=True)
    theirs, ours, certified, bfs, best_first, blind, example = map(sum, zip(*rows, strict=True))
    print(
        f"A*: {ours / theirs:.2f} times theirs, and {certified / theirs:.2f} with the proof checked"
    )
    print(f"Blind: best-first {best_first / bfs:.2f} times their BFS, and astar {blind / bfs:.2f}")
    print(f"Blind, on the example's own rules: {example / bfs:.2f} times")


if __name__ == "__main__":
    main()
