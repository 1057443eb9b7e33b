from fractions import Fraction
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reason_tree import InputError, check, solve
from reason_tree.contract import NoSolution
from reason_tree_adapters.arithmetic.adapter import Arithmetic
from reason_tree_adapters.arithmetic.expressions import tidy
from reason_tree_verifiers.arithmetic.certificate import Evaluation
from reason_tree_verifiers.arithmetic.problem import Hand
from reason_tree_verifiers.arithmetic.verify import verify


def values(numbers):
    """Every bracketing of the numbers in this order."""
    if len(numbers) == 1:
        yield Fraction(numbers[0])
    for cut in range(1, len(numbers)):
        for a in set(values(numbers[:cut])):
            for b in set(values(numbers[cut:])):
                yield from [a + b, a - b, a * b] + ([a / b] if b else [])


@given(st.lists(st.integers(-3, 9), min_size=1, max_size=4), st.integers(-4, 12))
def test_search_and_verifier_each_agree_with_brute_force(numbers, target):
    possible = any(target in values(order) for order in set(permutations(numbers)))
    hand = Hand(numbers=numbers, target=target)
    result = solve("arithmetic", hand)
    assert (result.outcome, result.search.rejected) == ("solved" if possible else "no_solution", 0)
    assert isinstance(verify(hand, None, {}), NoSolution) != possible


@pytest.mark.parametrize("strategy", ["dfs", "best-first", "beam:500", "proof", "alphabeta"])
def test_fractions_are_exact_under_every_strategy(strategy):
    result = solve("arithmetic", "3 3 8 8", strategy=strategy)
    assert (result.outcome, result.answer) == ("solved", {"expression": "8 / (3 - 8 / 3)"})


@pytest.mark.slow
def test_six_numbers():
    assert solve("arithmetic", "25 50 75 100 3 6", target=952).outcome == "solved"


@pytest.mark.parametrize(
    "answer",
    [
        "8/(3-8/3)",
        "8 ÷ (3 − 8 ÷ 3) = 24",
        "24 = 8 : [3 – (8 / 3)]",
        "Answer: `8 / (3 - 8/3) = 24`.",
        "**8/(3-8/3) = 24**",
        r"$\frac{8}{3 - \frac{8}{3}} = 24$",
        r"\boxed{8 \div \left(3 - 8/3\right)}",
    ],
)
def test_takes_answers_as_people_and_models_write_them(answer):
    assert check("arithmetic", "3 3 8 8", answer).outcome == "solved"


def test_what_an_answer_was_read_as_is_recorded():
    result = check("arithmetic", "4 6", "4 × 6")
    assert (result.answer, result.details) == (
        {"expression": "4 * 6"},
        {"read_as": {"4 × 6": "4 * 6"}},
    )


@pytest.mark.parametrize(
    ("text", "saved"), [("6*4 = 24", "6*4"), ("24=6*4", "6*4"), ("6*4 = 124", "6*4 = 124")]
)
def test_only_the_target_is_dropped_from_an_answer(text, saved):
    assert check("arithmetic", "4 6", text).answer == {"expression": saved}


@pytest.mark.parametrize("answer", ["4×(7−8÷8)", "4 x (7 - 8/8)", "4(7-8/8)", "(7-8/8)·4"])
def test_spellings_of_times(answer):
    assert check("arithmetic", "4 7 8 8", answer).outcome == "solved"


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        ("8 × 3 = 24", "it uses 8 3"),
        ("24", "it uses 24"),
        ("8 + 8 + 3 + 3 = 24", "it equals 22"),
        ("8 * 8 / (3 - 3)", "it divides by zero"),
        ("8/(3-8/3) = 25", "it says that 24 equals 25"),
    ],
)
def test_refutes_with_the_reason(answer, why):
    result = check("arithmetic", "3 3 8 8", answer)
    assert (result.outcome, why in result.claim) == ("refuted", True)


@pytest.mark.parametrize("answer", ["-1 + 25", "-(1 - 25)"])
def test_a_lone_minus_sign_is_neither_right_nor_wrong(answer):
    assert check("arithmetic", "1 25", answer).label == "unverified"


@pytest.mark.parametrize(
    "answer",
    ["", "2**3", "8//3", "4!", "(1", "1 2", "8/2(3)", "__import__('os')", "(" * 300, "1=2=3"],
)
def test_what_cannot_be_read_is_an_error_not_a_refutation(answer):
    with pytest.raises(InputError, match="--answer"):
        check("arithmetic", "1 2", answer)


@given(st.text("0123456789+-*/()=. x²٣\\{}", max_size=20))
def test_the_reader_raises_only_its_own_error(text):
    try:
        assert Evaluation(tidy(text)).numbers
    except ValueError as error:
        assert str(error)


def test_a_models_step_is_checked_against_the_numbers():
    game = Arithmetic(24)
    state = game.state(Hand(numbers=(4, 10, 13)))
    assert game.describe(state, game.parse(state, "10 ÷ 13 = 4")) == "10 / 13 = 10/13"
    assert game.describe(state, game.parse(state, "4 + 10")) == "10 + 4 = 14"
    assert game.parse(state, "4 * 4") is None


def test_a_verdict_that_countdowns_rules_could_change_says_so():
    short = check("arithmetic", "100 50 25 10 2 1", "100 * 10 - 1", target=999)
    none = solve("arithmetic", "1 1 1 1 1 1", target=999)
    assert (short.outcome, none.outcome) == ("refuted", "no_solution")
    assert short.warnings == none.warnings and "Countdown" in none.warnings[0]
