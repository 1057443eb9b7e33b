"""Whether a repaired QuixBugs program agrees with the reference, on inputs that no test has."""

import copy
import math
import random
from collections.abc import Iterator
from types import SimpleNamespace

INPUTS = 300
r = random.Random(0)
n = r.randint


class Node(SimpleNamespace):
    __hash__, __eq__ = object.__hash__, object.__eq__

    def __lt__(self, other):
        return self.value < other.value


def numbers(low=-9, high=9, most=9, least=0):
    return [n(low, high) for _ in range(n(least, most))]


def text(letters="abc", most=6):
    return "".join(r.choices(letters, k=n(0, most)))


def nested(depth=3):
    return [nested(depth - 1) if depth and r.random() < 0.4 else n(0, 9) for _ in range(n(0, 4))]


def graph(acyclic=False):
    nodes = [Node(value=at, successors=[], incoming_nodes=[]) for at in range(n(2, 7))]
    lengths = {}
    for one in nodes:
        one.outgoing_nodes = one.successors
        for other in r.sample(nodes, len(nodes)):
            if r.random() < 0.35 and (one.value < other.value if acyclic else one is not other):
                one.successors.append(other)
                other.incoming_nodes.append(one)
                lengths[one, other] = n(1, 20)
    return r.sample(nodes, len(nodes)), lengths


def edges():
    return {(a.value, b.value): length for (a, b), length in graph()[1].items()}


def route():
    nodes, lengths = graph()
    return lengths, nodes[0], nodes[1]


def chain(loop):
    nodes = [Node(value=at, successor=None) for at in range(n(1, 8))]
    for one, other in zip(nodes, [*nodes[1:], r.choice(nodes) if loop else None], strict=True):
        one.successor = other
    return nodes[0]


def tree_edges():
    pairs = [(a, b) for a in range(7) for b in range(a) if r.random() < 0.5]
    return dict(zip(pairs, r.sample(range(99), len(pairs)), strict=True))


def postfix(depth=3):
    if not depth or r.random() < 0.3:
        return [float(n(1, 9))]
    return [*postfix(depth - 1), *postfix(depth - 1), r.choice("+-*/")]


def palindrome():
    half = [r.choice([9, 9, n(1, 9)]) for _ in range(n(1, 3))]
    return half + half[::-1][n(0, 1) :]


def nearly_sorted():
    k, ordered = n(0, 3), sorted(r.sample(range(50), n(4, 9)))
    return [
        value for _, value in sorted((at + r.random() * k, v) for at, v in enumerate(ordered))
    ], k


ARGUMENTS = {
    "bitcount": lambda: [n(0, 10**6)],
    "breadth_first_search": lambda: r.choices(graph()[0], k=2),
    "bucketsort": lambda: [numbers(0, 7), n(8, 12)],
    "depth_first_search": lambda: r.choices(graph()[0], k=2),
    "detect_cycle": lambda: [chain(n(0, 1))],
    "find_first_in_sorted": lambda: [sorted(numbers()), n(-10, 10)],
    "find_in_sorted": lambda: [sorted(set(numbers())), n(-10, 10)],
    "flatten": lambda: [nested()],
    "gcd": lambda: [n(0, 500), n(0, 500)],
    "get_factors": lambda: [n(1, 3000)],
    "hanoi": lambda: [n(0, 5), *r.sample([1, 2, 3], 2)],
    "is_valid_parenthesization": lambda: [text("()", 8)],
    "kheapsort": nearly_sorted,
    "knapsack": lambda: [n(0, 25), [[n(1, 12), n(0, 20)] for _ in range(n(0, 6))]],
    "kth": lambda: [values := numbers(least=1), r.randrange(len(values))],
    "lcs_length": lambda: [text(), text()],
    "levenshtein": lambda: [text(most=5), text(most=5)],
    "lis": lambda: [r.sample(range(30), n(0, 10))],
    "longest_common_subsequence": lambda: [text(), text()],
    "max_sublist_sum": lambda: [numbers()],
    "mergesort": lambda: [numbers()],
    "minimum_spanning_tree": lambda: [tree_edges()],
    "next_palindrome": lambda: [palindrome()],
    "next_permutation": lambda: [r.sample(range(9), n(2, 6))],
    "pascal": lambda: [n(1, 14)],
    "possible_change": lambda: [r.sample(range(1, 12), n(0, 4)), n(0, 25)],
    "powerset": lambda: [r.sample(range(9), n(0, 5))],
    "quicksort": lambda: [numbers()],
    "reverse_linked_list": lambda: [chain(False)],
    "rpn_eval": lambda: [postfix()],
    "shortest_path_length": route,
    "shortest_path_lengths": lambda: [7, edges()],
    "shortest_paths": lambda: [0, edges()],
    "shunting_yard": lambda: [
        [r.choice("+-*/") if at % 2 else n(0, 9) for at in range(2 * n(0, 5) + 1)]
    ],
    "sieve": lambda: [n(0, 200)],
    "sqrt": lambda: [r.uniform(1, 500), r.choice([0.5, 0.01, 0.0001])],
    "subsequences": lambda: [n(0, 4), n(4, 9), n(0, 4)],
    "to_base": lambda: [n(1, 10**5), n(2, 36)],
    "topological_ordering": lambda: [graph(acyclic=True)[0]],
    "wrap": lambda: [" ".join(text() or "a" for _ in range(n(1, 15))), n(8, 20)],
}


def plain(value):
    if isinstance(value, Node):
        return value.value, plain(getattr(value, "successor", None))
    return [plain(each) for each in value] if isinstance(value, list | Iterator) else value


def outcome(function, arguments):
    try:
        return plain(function(*copy.deepcopy(arguments)))
    except Exception as error:
        return error


def agree(name, repaired, reference):
    """Inputs on which the reference raises are left out."""
    compared = 0
    for _ in range(INPUTS):
        arguments = ARGUMENTS[name]()
        if isinstance(expected := outcome(reference, arguments), Exception):
            continue
        got, compared = outcome(repaired, arguments), compared + 1
        floats = isinstance(got, float) and isinstance(expected, float)
        if not (math.isclose(got, expected) if floats else got == expected):
            return False
    return compared >= INPUTS / 2
