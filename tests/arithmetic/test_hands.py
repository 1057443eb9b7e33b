"""Hands as they are typed, and files of them as they are saved."""

import pytest

from reason_tree import InputError, check, solve
from reason_tree_adapters.arithmetic.hands import Options
from reason_tree_adapters.arithmetic.read import cases, read_hands
from stress.sizes import capped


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
    read_back = read_hands(str(tmp_path / "hands.csv"), Options())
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
    assert read_hands(hand, Options()).numbers == (25, 50, 100, 3)


@pytest.mark.slow
def test_an_endless_line_is_refused_quickly():
    done = capped("solve", "arithmetic", "/dev/zero", megabytes=300, seconds=5)
    assert (done.returncode, "longer than 1,000 characters" in done.stderr) == (2, True)


def test_benchmark_tables_as_spreadsheets_save_them(tmp_path):
    table = tmp_path / "cases.csv"
    table.write_text("Hands\n\n PUZZLES; Target;Solvable\n1 2;3;Yes\n;;\n1 1;9;FALSE\n")
    assert [(case.problem.target, case.key) for case in cases(table)] == [
        (3, True),
        (9, False),
    ]


def test_a_benchmark_table_is_read_no_further_than_the_case_asked_for(tmp_path):
    table = tmp_path / "cases.csv"
    table.write_text("Hands\n\nPuzzles\n3 8\n\n4 x\n" + "1" * 2000)
    read = cases(table)
    assert next(read).problem.numbers == (3, 8)
    with pytest.raises(InputError, match="line 6: 'x'"):
        next(read)


def test_a_bad_cell_of_a_benchmark_table_is_named(tmp_path):
    table = tmp_path / "cases.csv"
    table.write_text("Puzzles,Solvable\n1 2,maybe\n")
    with pytest.raises(InputError, match="line 2: solvable"):
        list(cases(table))


@pytest.mark.parametrize(
    "typo", ["3 3 8 eight", "A K Q J", "1e3 2e3", "#DIV/0!,3,8,8", "3,3,8,#N/A"]
)
def test_a_first_hand_with_a_typo_is_a_bad_row_and_no_title(tmp_path, typo):
    (tmp_path / "hands.txt").write_text(f"Game of 24\n{typo}\n1 2 3 4\n")
    bad, good = read_hands(str(tmp_path / "hands.txt"), Options())
    assert (bad.row, good.numbers) == (2, (1, 2, 3, 4))


def test_an_answer_in_the_tags_that_models_are_asked_for():
    assert check("arithmetic", "3 8", "<answer> 3 * 8 </answer>").outcome == "solved"
