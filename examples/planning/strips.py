"""STRIPS planning as a plain adapter: the shortest plan, and the proof that none is shorter.

    python examples/planning/strips.py "C A, B" "A B C"

That is Blocksworld's Sussman anomaly. Each tower is written from the top down.
"""

import sys
from heapq import heappop, heappush
from itertools import pairwise, permutations
from math import inf
from typing import NamedTuple

import reason_tree
from reason_tree.contract import Check, Problem, Record, SearchSpace, Status, Stop


class Operator(Record):
    name: str
    needs: frozenset[str]
    adds: frozenset[str]
    deletes: frozenset[str]
    cost: int = 1


class Task(Problem):
    start: frozenset[str]
    goal: frozenset[str]
    operators: list[Operator]


class Step(NamedTuple):
    """An operator whose sets of facts are bit masks."""

    name: str
    needs: int
    adds: int
    deletes: int
    cost: int


class Planner:
    """A state is the facts that hold, one bit each."""

    exhaustive = True

    def __init__(self, task):
        mentioned = (each.needs | each.adds | each.deletes for each in task.operators)
        self.bits = {
            f: 1 << n for n, f in enumerate(sorted(task.goal.union(task.start, *mentioned)))
        }
        self.goal = self.mask(task.goal)
        self.steps = [
            Step(each.name, *map(self.mask, (each.needs, each.adds, each.deletes)), each.cost)
            for each in task.operators
        ]
        self.by_needs = [(step.needs, step) for step in self.steps]

    def mask(self, facts):
        return sum(self.bits[fact] for fact in facts)

    def state(self, task):
        return self.mask(task.start)

    def actions(self, facts):
        missing = ~facts
        return [step for needs, step in self.by_needs if not needs & missing]

    def transition(self, facts, step):
        return facts & ~step.deletes | step.adds

    def check(self, facts):
        return Check() if self.goal & ~facts else Check(Status.PASS)

    def stop(self, facts, check):
        return Stop.usual(check)

    def key(self, facts):
        return facts

    def describe(self, facts, step):
        return step.name

    def cost(self, facts, step):
        return step.cost

    def bound(self, facts):
        """Bonet and Geffner's h-max: the cost of the dearest goal, if no action deleted a fact."""
        cost, started, arrivals = 0, set(), []
        while self.goal & ~facts:
            for step in set(self.actions(facts)) - started:
                started.add(step)
                heappush(arrivals, (cost + step.cost, step.adds))
            if not arrivals:
                return inf
            cost = arrivals[0][0]
            while arrivals and arrivals[0][0] == cost:
                facts |= heappop(arrivals)[1]
        return cost


def verify(task, answer, certificate):
    """It has rules of its own and no search. It shares only the bound with the planner."""
    planner = Planner(task)

    def successors(facts):
        for each in task.operators:
            if each.needs <= facts:
                yield each.name, facts - each.deletes | each.adds, each.cost

    def bound(facts):
        return planner.bound(planner.mask(facts))

    space = SearchSpace(task.start, successors, task.goal.issubset, bound)
    return space.verdict(answer, certificate)


def blocksworld(start, goal):
    def facts(towers):
        for tower in (text.split() for text in towers.split(",")):
            yield from (f"{upper} on {lower}" for upper, lower in pairwise(tower))
            yield from (f"{tower[0]} clear", f"{tower[-1]} on the table")

    def both_ways(lift, put, before, after):
        yield Operator(name=lift, needs=before, adds=after, deletes=before)
        yield Operator(name=put, needs=after, adds=before, deletes=after)

    blocks, operators = sorted(start.replace(",", " ").split()), []
    for a in blocks:
        standing = {f"{a} on the table", f"{a} clear", "hand empty"}
        operators += both_ways(f"pick up {a}", f"put down {a}", standing, {f"holding {a}"})
    for a, b in permutations(blocks, 2):
        stacked, held = {f"{a} on {b}", f"{a} clear", "hand empty"}, {f"holding {a}", f"{b} clear"}
        operators += both_ways(f"take {a} off {b}", f"stack {a} on {b}", stacked, held)
    return Task(start={*facts(start), "hand empty"}, goal={*facts(goal)}, operators=operators)


def plan(task, strategy="astar", **options):
    return reason_tree.solve(Planner(task), task, verifier=verify, strategy=strategy, **options)


if __name__ == "__main__":
    result = plan(blocksworld(*sys.argv[1:]))
    print(*result.answer["actions"] if result.answer else (), sep="\n")
    print(result.claim or result.reason.message)
