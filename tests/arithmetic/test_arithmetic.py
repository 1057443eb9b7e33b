from fractions import Fraction
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reason_tree import InputError, check, solve
from reason_tree.contract import NoSolution
from reason_tree_adapters.arithmetic import hands
from reason_tree_adapters.arithmetic.adapter import Arithmetic
from reason_tree_verifiers.arithmetic.expression import ExpressionError, read
from reason_tree_verifiers.arithmetic.verify import Hand, verify
from stress.sizes import capped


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
        assert read(text).numbers
    except ExpressionError as error:
        assert str(error)


@pytest.mark.parametrize(
    "saved",
    [
        "3 3 8 8\n1 2 3 4",
        "\ufeff3,3,8,8\r\n\r\n,,,\r\n1,2,3,4\r\n",
        "Hands for 2026\na;b;c;d\n3;3;8;8\n1;2;3;4 # easy\n",
        "A,B,C,D\n\uff13,3,8,8\n(1, 2, 3, 4)\n",
        '"3 3 8 8"\n[1, 2, 3, 4]\n',
        "3.0\t3.0\t8.0\t8.0\n1\t2\t3\t4\t\n",
    ],
)
def test_files_as_people_save_them(tmp_path, saved):
    (tmp_path / "hands.csv").write_bytes(saved.encode())
    read_back = hands.read(str(tmp_path / "hands.csv"), hands.Options())
    assert [hand.numbers for hand in read_back] == [(3, 3, 8, 8), (1, 2, 3, 4)]


@pytest.mark.parametrize(
    "hand",
    [
        *("1 2 3 4 5 6 7", "1.5 2", "one two", " ", "3,5;2", "1) 1 1 1 1", "1 (8) 1", "3,,8,8"),
        *("1,000 24", "1,000,25", "1,224, 1200", '"1,224",1200'),
        *("1.000 976", "1 000 976", "1'224 1", "1\u202f224 1200"),
    ],
)
def test_bad_hands_are_refused(hand):
    with pytest.raises(InputError, match="INPUT"):
        solve("arithmetic", hand)


@pytest.mark.parametrize("hand", ["25,50,100,3", "25, 50, 100, 3", '"25","50","100","3"'])
def test_commas_alone_part_large_numbers(hand):
    assert hands.read(hand, hands.Options()).numbers == (25, 50, 100, 3)


@pytest.mark.parametrize("header", ["a,b,c,d,Target", "No.;a;b;c;d", ",a,b,c,d"])
def test_a_column_that_is_no_part_of_a_hand_is_refused(tmp_path, header):
    (tmp_path / "hands.csv").write_text(f"{header}\n1,1,1,1,24\n")
    with pytest.raises(InputError, match="no part of a hand"):
        solve("arithmetic", tmp_path / "hands.csv")


def test_an_endless_line_is_refused_quickly():
    done = capped("solve", "arithmetic", "/dev/zero", megabytes=300, seconds=5)
    assert (done.returncode, "longer than 1,000 characters" in done.stderr) == (2, True)


def test_benchmark_tables_as_spreadsheets_save_them(tmp_path):
    table = tmp_path / "cases.csv"
    table.write_text("Hands\n\n PUZZLES; Target;Solvable\n1 2;3;Yes\n;;\n1 1;9;FALSE\n")
    assert [(case.problem.target, case.key) for case in hands.cases(table)] == [
        (3, True),
        (9, False),
    ]
    table.write_text("Puzzles,Solvable\n1 2,maybe\n")
    with pytest.raises(InputError, match="line 2: solvable"):
        list(hands.cases(table))


def test_a_models_step_is_checked_against_the_numbers():
    game = Arithmetic(24)
    state = game.state(Hand(numbers=(4, 10, 13)))
    assert game.describe(state, game.parse(state, "10 ÷ 13 = 4")) == "10 / 13 = 10/13"
    assert game.describe(state, game.parse(state, "4 + 10")) == "10 + 4 = 14"
    assert game.parse(state, "4 * 4") is None


@pytest.mark.parametrize(
    "slip", ["3 3 8 eight", "A K Q J", "1e3 2e3", "#DIV/0!,3,8,8", "3,3,8,#N/A"]
)
def test_a_first_hand_with_a_slip_is_a_bad_row_and_no_title(tmp_path, slip):
    (tmp_path / "hands.txt").write_text(f"Game of 24\n{slip}\n1 2 3 4\n")
    bad, good = hands.read(str(tmp_path / "hands.txt"), hands.Options())
    assert (bad.row, good.numbers) == (2, (1, 2, 3, 4))
