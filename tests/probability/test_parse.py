from fractions import Fraction

import pytest

from reason_tree.contract import InputError, validate
from reason_tree_verifiers.probability.parse import parse
from reason_tree_verifiers.probability.problem import ProbabilityProblem


def bounds(line):
    return [(row.relation, row.value) for row in parse([line], "P(a)").facts[0].bounds]


@pytest.mark.parametrize(
    "number", ["0.05", ".05", "0,05", "5%", "5 %", "5,0%", "5e-2", "1/20", "1 in 20", "50/1,000"]
)
def test_numbers(number):
    assert bounds(f"P(a) = {number}") == [("=", Fraction(1, 20))]


@pytest.mark.parametrize(
    "line",
    [
        "0.1 <= P(a) <= 0.2",
        "20% ≥ p(a) ≥ 10%",
        "P(a) in [0.1, 0.2]",
        "P(a) = [0.1,0.2]",
        "P(a) in [0,1; 0,2]",
        "P(a) in 0.1..0.2",
        "P(a) = 10% to 20%",
        "P(a) = 10-20%",
        "P(a) = 1e-1 - 2e-1",
        "Pr(a) is between 1/10 and 1/5",
    ],
)
def test_ranges(line):
    assert sorted(bounds(line)) == [("<=", Fraction(1, 5)), (">=", Fraction(1, 10))]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("P(a or b and not c)", "P(a or (b and (not c)))"),
        ("P(NOT a AND b)", "P((not a) and b)"),
        ("P(¬(a ∧ b) given c)", "P(not a or not b | c)"),
        ("P(a, b | c, !a)", "P(a and b | c and not a)"),
        ("P(a or b | c) = ?", "P((a or b) | c)"),
    ],
)
def test_expressions(written, meant):
    facts = ["P(a and b and c) >= 0"]
    assert parse(facts, written).question == parse(facts, meant).question


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("P(a) = 90", "needs its % sign"),
        ("P(a) = -0.1", "not a probability"),
        ("P(a) = 1/0", "not a probability"),
        ("P(a) = 1e-999999999", "not a probability"),
        ("P(a) = 0.5 to 20%", "both ends"),
        ("P(a) in [0.5, 0.2]", "backwards"),
        ("P(a)", "write a fact such as"),
        ("P(a xor b) = 0.5", "did not expect 'xor'"),
        ("P(a || b) = 0.5", "name of an event"),
        ("P(a and) = 0.5", "name of an event"),
        ("P(a) = P(b)", "not with another"),
        ("P(A) = 0.5", "letter case"),
        ("independent(a)", "list 2"),
        ({"P(a)": 0.5}, "rather than a colon"),
        (f"P({' or '.join('abcdefghijklm')}) = 1", "limit is 12"),
        (f"P({'(' * 99}a{')' * 99}) = 1", "nested deeper"),
    ],
)
def test_bad_facts_name_their_cause(line, message):
    with pytest.raises(InputError, match=message):
        validate(ProbabilityProblem, {"facts": [line], "question": "P(a)"})
