"""A weighted graph as an adapter, with a verifier and Dijkstra's algorithm of its own."""

import heapq
from math import inf

from reason_tree.contract import Check, SearchSpace, Status, Stop


class Graph:
    """From node 0 to any goal. An action is the next node."""

    exhaustive = True

    def __init__(self, edges, goals, bounds=None):
        self.edges, self.goals, self.bounds = edges, goals, bounds or {}

    def state(self, problem):
        return 0

    def actions(self, node):
        return list(self.edges.get(node, ()))

    def transition(self, node, to):
        return to

    def check(self, node):
        return Check(Status.PASS if node in self.goals else Status.OPEN)

    def stop(self, node, check):
        return Stop.usual(check)

    def key(self, node):
        return node

    def cost(self, node, to):
        return self.edges[node][to]

    def bound(self, node):
        return self.bounds.get(node, 0)

    def verify(self, problem, answer, certificate, only=False):
        def successors(node):
            return [(str(to), to, cost) for to, cost in self.edges.get(node, {}).items()]

        space = SearchSpace(0, successors, self.goals.__contains__, self.bound)
        return space.verdict(answer, certificate, only=only)

    def distance(self, start):
        waiting, seen = [(0, start)], set()
        while waiting:
            cost, node = heapq.heappop(waiting)
            if node in self.goals:
                return cost
            if node not in seen:
                seen.add(node)
                for to, step in self.edges.get(node, {}).items():
                    heapq.heappush(waiting, (cost + step, to))
        return inf
