"""Facts are drawn from a known world, and evaluated here without the product's parser."""

import copy
from collections import Counter
from fractions import Fraction
from itertools import product
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reason_tree
from reason_tree.contract import Gap, NoSolution, Rejected, Solved
from reason_tree_adapters.probability.bound import Bounded, bound
from reason_tree_verifiers.probability.problem import ProbabilityProblem
from reason_tree_verifiers.probability.verify import verify
from reason_tree_verifiers.shared.fact_parser import parse

pytestmark = pytest.mark.slow
seeds = st.integers(0, 2**32).map(Random)


def expression(chance, names, depth=2):
    """Its text, and its test of a set of true events."""
    if depth == 0 or chance.random() < 0.4:
        name = chance.choice(names)
        return name, lambda case: name in case
    (a, f), (b, g) = expression(chance, names, depth - 1), expression(chance, names, depth - 1)
    return chance.choice(
        [
            (f"not ({a})", lambda case: not f(case)),
            (f"({a}) and ({b})", lambda case: f(case) and g(case)),
            (f"({a}) or ({b})", lambda case: f(case) or g(case)),
        ]
    )


def quantity(chance, names):
    event, holds = expression(chance, names)
    condition, met = expression(chance, names) if chance.random() < 0.6 else ("", lambda case: True)

    def value(world):
        total = sum(count for case, count in world.items() if met(case))
        hits = sum(count for case, count in world.items() if met(case) and holds(case))
        return Fraction(hits, total) if total else None

    return f"P({event}{' | ' * bool(condition)}{condition})", value


def fact(chance, text, value, truth):
    low, high = truth * Fraction(chance.randint(0, 9), 10), (truth + 1) / 2
    forms = [(f"{text} = {truth}", lambda v: v == truth)] * 3
    forms += [(f"{text} in [{low}, {high}]", lambda v: low <= v <= high)]
    forms += [(f"{text} >= {truth}", lambda v: v >= truth)]
    forms += [(f"{text} < {high}", lambda v: v < high)] * (truth < 1)
    line, test = chance.choice(forms)
    return line, lambda world: value(world) is not None and test(value(world))


def draw(chance, events, count):
    names = [f"e{n}" for n in range(events)]
    cases = [frozenset(filter(None, each)) for each in product(*((name, "") for name in names))]
    world = {case: chance.choice([0, 1, 10**6, chance.randrange(10**6)]) for case in cases}
    world[cases[0]] += 1
    quantities = []
    while len(quantities) <= count:
        text, value = quantity(chance, names)
        if value(world) is not None:
            quantities.append((text, value))
    question = quantities.pop()
    return world, [fact(chance, *each, each[1](world)) for each in quantities], question


def certify(lines, question):
    problem = ProbabilityProblem(facts=lines, question=question)
    found = bound(problem.puzzle())
    answer = found.answer.model_dump() if isinstance(found, Bounded) else None
    return problem, answer, getattr(found, "certificate", found).model_dump(mode="json")


def world_of(population):
    return {
        frozenset(name.split(" and ")): int(count) for name, count in population["counts"].items()
    }


def assert_tight(chance, events, count):
    truth, facts, (question, value) = draw(chance, events, count)
    problem, answer, certificate = certify([line for line, _ in facts], question)
    low, high = Fraction(answer["low"]), Fraction(answer["high"])
    assert low <= value(truth) <= high
    assert isinstance(verify(problem, answer, certificate), Solved if low == high else Gap)
    for name, end in (("low", low), ("high", high)):
        world, limit = world_of(certificate[name]["world"]), certificate[name]["limit"]
        assert all(holds(world) for _, holds in facts)
        assert value(world_of(limit) if limit else world) == end
        if limit:
            assert value(truth) != end and 0 < abs(value(world) - end) <= Fraction(1, 1000)


@settings(max_examples=150)
@given(seeds, st.integers(1, 7), st.integers(0, 10))
def test_the_truth_is_in_the_range_and_worlds_reach_both_ends(chance, events, count):
    assert_tight(chance, events, count)


def test_twelve_events_and_thirty_facts():
    assert_tight(Random(1), 12, 30)


@settings(max_examples=12)
@given(seeds)
def test_measuring_what_is_advised_settles_it(chance):
    truth, facts, (question, _) = draw(chance, 3, 4)
    lines = [line for line, _ in facts]
    result = reason_tree.solve("probability", {"facts": lines, "question": question})
    names = list(ProbabilityProblem(facts=lines, question=question).puzzle().events)
    world = Counter()
    for case, count in truth.items():
        world[sum(1 << bit for bit, name in enumerate(names) if name in case)] += count

    def left_after(measurements):
        values = {
            each: parse([*lines, f"{question} >= 0"], each).question.value(world)
            for each in measurements
        }
        measured = [f"{each} = {v}" for each, v in values.items() if v is not None]
        _, answer, _ = certify(lines + measured, question)
        return (
            Fraction(answer["high"]) - Fraction(answer["low"])
            if len(measured) == len(values)
            else 0
        )

    if result.details.get("settled_by"):
        assert left_after(result.details["settled_by"]) == 0
    for each in result.details.get("measurements", []):
        assert left_after([each["measurement"]]) <= 1.05 * each["widest"] + 1e-8


@settings(max_examples=100)
@given(seeds)
def test_arbitrary_facts_collide_minimally_or_have_a_world(chance):
    names = ["a", "b", "c"]
    facts = [
        fact(chance, *quantity(chance, names), Fraction(chance.randint(0, 4), 4)) for _ in range(4)
    ]
    problem, answer, certificate = certify([line for line, _ in facts], "P(a or b or c)")
    verdict = verify(problem, answer, certificate)
    if answer:
        assert isinstance(verdict, Solved | Gap)
        assert all(holds(world_of(certificate["low"]["world"])) for _, holds in facts)
        return
    assert isinstance(verdict, NoSolution)
    collision = certificate["collision"]
    for spared, population in zip(collision["facts"], collision["without"], strict=True):
        fits = [n for n in collision["facts"] if facts[n - 1][1](world_of(population))]
        assert fits == [n for n in collision["facts"] if n != spared]


@settings(max_examples=100)
@given(seeds, st.sampled_from(["low", "high"]))
def test_a_spoiled_world_or_dual_is_rejected(chance, name):
    _, facts, (question, value) = draw(chance, 3, 4)
    problem, answer, honest = certify([line for line, _ in facts], question)

    spoiled = copy.deepcopy(honest)
    population = spoiled[name]["world"]
    case, more = chance.choice(list(population["counts"])), int(population["total"])
    population["counts"][case] = str(int(population["counts"][case]) + more)
    assert isinstance(verify(problem, answer, spoiled), Rejected)
    population["total"] = str(2 * more)
    world = world_of(population)
    on_the_end = honest[name]["limit"] or value(world) == Fraction(answer[name])
    still_true = all(holds(world) for _, holds in facts) and on_the_end
    assert isinstance(verify(problem, answer, spoiled), Rejected) != bool(still_true)

    dual = honest[name]["dual"]
    for wrong in ({}, {label: str(-int(each)) for label, each in dual.items()}):
        spoiled = honest | {name: honest[name] | {"dual": wrong}}
        assert isinstance(verify(problem, answer, spoiled), Rejected)


@settings(max_examples=100)
@given(seeds)
def test_no_dual_proves_a_range_that_is_too_narrow(chance):
    truth, facts, (question, value) = draw(chance, 3, 3)
    lines = [line for line, _ in facts]
    problem, answer, _ = certify(lines, question)
    _, narrow, forged = certify([*lines, f"{question} = {value(truth)}"], question)
    if narrow != answer:
        assert isinstance(verify(problem, narrow, forged), Rejected)
        for end in (forged["low"], forged["high"]):
            end["dual"] = {k: v for k, v in end["dual"].items() if f" = {value(truth)}" not in k}
        assert isinstance(verify(problem, narrow, forged), Rejected)


def test_each_multiplier_of_a_dual_matters():
    lines = ["P(a) = 1%", "P(b | a) = 90%", "P(b | not a) = 5%"]
    problem, answer, honest = certify(lines, "P(a | b)")
    for label, multiplier in honest["low"]["dual"].items():
        spoiled = copy.deepcopy(honest)
        spoiled["low"]["dual"][label] = str(int(multiplier) * 2)
        assert isinstance(verify(problem, answer, spoiled), Rejected)


@pytest.mark.parametrize("stated", [["P(a) >= 1/2", "independent(a, b)"], ["P(a) = 1/2"]])
def test_independence_must_be_stated_and_pinned(stated):
    _, answer, forged = certify(["P(a) = 1/2", "independent(a, b)"], "P(a | b)")
    problem = ProbabilityProblem(facts=stated, question="P(a | b)")
    assert isinstance(verify(problem, answer, forged), Rejected)


def test_a_condition_that_may_occur_is_not_called_impossible():
    _, _, forged = certify(["P(a) = 0"], "P(b | a)")
    forged["collision"] |= {"question": False, "consistent": None}
    problem = ProbabilityProblem(facts=["P(a) = 0"], question="P(b | a)")
    assert isinstance(verify(problem, None, forged), Rejected)


def test_conformance():
    reason_tree.check_adapter("probability")
