"""The arithmetic verifier by itself, with no search."""

from fractions import Fraction

import pytest
from pydantic import ValidationError

from reason_tree.contract import NoSolution, Refuted, Solved
from reason_tree_adapters.arithmetic.expressions import tidy
from reason_tree_verifiers.arithmetic.certificate import Evaluation
from reason_tree_verifiers.arithmetic.problem import Hand
from reason_tree_verifiers.arithmetic.verify import verify


def verdict(numbers, expression, target=24):
    return verify(Hand(numbers=numbers, target=target), {"expression": expression}, {})


@pytest.mark.parametrize(
    ("numbers", "reachable"),
    [
        ((5,), {5}),
        ((2, 6), {-4, 3, 4, 8, 12}),
        ((0, 7), {-7, 0, 7}),
        ((0, 0), {0}),
        ((-1, 1), {-2, -1, 0, 2}),
        ((0, 5, 7), {-12, -7, -5, -2, 0, 2, 5, 7, 12}),
        ((1, 1, 1, 1), {-2, -1, 0, 1, 2, 3, 4}),
    ],
)
def test_no_solution_is_said_of_just_the_targets_out_of_reach(numbers, reachable):
    said = {n: verify(Hand(numbers=numbers, target=n), None, {}) for n in range(-12, 13)}
    assert {n for n in said if not isinstance(said[n], NoSolution)} == reachable


def test_a_target_that_needs_two_pairs_or_a_fraction_is_not_out_of_reach():
    for numbers, target in [((2, 3, 11, 13), 120), ((3, 3, 8, 8), 24)]:
        assert verify(Hand(numbers=numbers, target=target), None, {}).code == "solvable"


def test_the_verifier_words_the_claim_and_the_answer():
    claim = "uses each of 4 6 once, and equals exactly 24."
    assert verdict((4, 6), "6*4") == Solved(f"6*4 {claim}", text="6*4 = 24")
    assert verdict((4, 6), "24 = 6*4") == Solved(f"24 = 6*4 {claim}", text="24 = 6*4")
    assert verdict((4, 6), "6+4") == Refuted("6+4 does not make 24 from 4 6: it equals 10.")


@pytest.mark.parametrize("certificate", [None, [], {"steps": 1}])
def test_the_certificate_is_empty(certificate):
    with pytest.raises(ValidationError):
        verify(Hand(numbers=(24,)), {"expression": "24"}, certificate)


@pytest.mark.parametrize(
    ("numbers", "expression", "code"),
    [
        ((-3, 27), "27 - 3", "changes_sign"),
        ((3, 27), "27 + -3", "changes_sign"),
        ((3, 27), "-(3 - 27)", "changes_sign"),
        ((3, 27), "27 -", "unreadable_expression"),
        ((3, 8), "3 × 8", "unreadable_expression"),
    ],
)
def test_a_changed_sign_or_an_unreadable_answer_is_neither_right_nor_wrong(
    numbers, expression, code
):
    assert verdict(numbers, expression).code == code


def test_a_negative_number_of_the_hand_keeps_its_sign():
    assert isinstance(verdict((-3, 27), "27 + -3"), Solved)


@pytest.mark.parametrize(
    ("text", "value", "stated"),
    [
        ("1 + 2 * 3 - 8 / 4 / 2", 6, None),
        ("0 * 5 + 5 * 0", 0, None),
        ("8 / 2 * (3)", 12, None),
        ("8 * 2(3)", 48, None),
        ("--3", 3, None),
        ("1.5 * 2", 3, None),
        ("-(1 + 2)", -3, None),
        ("1 + 2 = 7/2", 3, Fraction(7, 2)),
        ("-1.5 = 1 + 2", 3, Fraction(-3, 2)),
        ("24.0 = 48/2", 24, 24),
        ("48/2 = 25", 24, 25),
        ("3 = 4", 3, 4),
        ("8 * 3 = **24**", 24, 24),
        ("**Answer:** 8 * 3", 24, None),
        (r"8/\(3-8/3\)", 24, None),
        (r"\(1 + 2\) * \[3 + 5\]", 24, None),
        (r"\(8 \times 3\) = \(24\).", 24, 24),
        (r"\[ 8 \times 3 = \boxed{24} \]", 24, 24),
        (r"\boxed{\frac{48}{2} = 24}", 24, 24),
        (r"2 \cdot \left\{4 + 8\right\}", 24, None),
        *((text, None, None) for text in ("1/0 + 1", "1 - 1/0", "1/0 * 2", "2 * (1/0)", "-(1/0)")),
    ],
)
def test_values(text, value, stated):
    found = Evaluation(tidy(text))
    assert (None if found.divides_by_zero else found.value, found.stated) == (value, stated)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("8 ÷ 1/3", "two ways"),
        ("8/1⁄3", "two ways"),
        (r"6\frac{8}{2}", "two ways"),
        ("8/2(3)", "two ways"),
        (r"4*\boxed{2+4}", "unexpected"),
        ("24/1 = 48/2", "one expression"),
        ("1 + 2 = 2 + 1", "one expression"),
        ("1 + 2 = 3 = 3", "one expression"),
        ("(1 2", "not closed"),
        ("(1", "not closed"),
        ("1)", "unexpected"),
        ("-", "ends where"),
        ("1 + a", "unexpected"),
    ],
)
def test_what_is_unclear_is_not_guessed(text, words):
    with pytest.raises(ValueError, match=words):
        Evaluation(tidy(text))


@pytest.mark.parametrize(
    ("build", "limit"),
    [
        (lambda size: "1" * size, 400),
        (lambda size: "(" * size + "1" + ")" * size, 40),
        (lambda size: "-" * size + "-1", 40),
    ],
)
def test_the_limits(build, limit):
    assert Evaluation(build(limit)).numbers
    with pytest.raises(ValueError, match=f"limit of {limit}"):
        Evaluation(build(limit + 1))
