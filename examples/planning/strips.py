"""STRIPS planning as a plain adapter: the shortest plan, and the proof that none is shorter.

    python examples/planning/strips.py "C A, B" "A B C"

That is Blocksworld's Sussman anomaly. Each tower is written from the top down.
"""

import sys
from itertools import pairwise, permutations
from math import inf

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


class Planner:
    """A state is the set of facts that hold."""

    exhaustive = True

    def __init__(self, task):
        self.task = task

    def state(self, task):
        return task.start

    def actions(self, facts):
        return [operator for operator in self.task.operators if operator.needs <= facts]

    def transition(self, facts, operator):
        return facts - operator.deletes | operator.adds

    def check(self, facts):
        return Check(Status.PASS if self.task.goal <= facts else Status.OPEN)

    def stop(self, facts, check):
        return Stop.usual(check)

    def key(self, facts):
        return facts

    def describe(self, facts, operator):
        return operator.name

    def cost(self, facts, operator):
        return operator.cost

    def bound(self, facts):
        return h_max(self.task, facts)


def h_max(task, facts):
    """The cost of the dearest goal fact, if no action deleted anything (Bonet and Geffner)."""
    costs = dict.fromkeys(facts, 0)
    changed = True
    while changed:
        changed = False
        for operator in task.operators:
            if operator.needs <= costs.keys():
                cost = max(map(costs.get, operator.needs), default=0) + operator.cost
                for fact in operator.adds:
                    if cost < costs.get(fact, inf):
                        costs[fact], changed = cost, True
    return max((costs.get(fact, inf) for fact in task.goal), default=0)


def verify(task, answer, certificate):
    """It has rules of its own and no search. It shares only the bound with the planner."""

    def successors(facts):
        for each in task.operators:
            if facts.issuperset(each.needs):
                yield each.name, facts.difference(each.deletes).union(each.adds), each.cost

    space = SearchSpace(task.start, successors, task.goal.issubset, lambda s: h_max(task, s))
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
