"""No other column joins a hand in silence, and no number drops out of one."""

import pytest

from reason_tree import InputError, solve
from reason_tree_adapters.arithmetic.hands import Options
from reason_tree_adapters.arithmetic.read import cases, read_hands


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "hands.csv").write_bytes(text.encode(encoding))
        return tmp_path / "hands.csv"

    return save


def rows(path, **options):
    return list(read_hands(str(path), Options(**options)))


@pytest.mark.parametrize(
    "text",
    [
        'id,hand\n6,"1 1 1 1"',
        "id,hand\n6,1 1 1 1",
        'hand,ID\n"1,1,1,1",6',
        "Rank,Puzzles,AMT (s),Solved rate\n6,1 1 1 1,4.4,99.20%",
        "No.;a;b;c;d\n6;1;1;1;1",
        ",a,b,c,d\n6,1,1,1,1",
        "Unnamed: 0,n1,n2,n3,n4\n6,1,1,1,1",
        "#,a,b,c,d\n6,1,1,1,1",
        "# id a b c d\n6 1 1 1 1",
        "id  a  b  c  d\n 6  1  1  1  1",
        "id,1,2,3,4\n6,1,1,1,1",
        "id,hand,,,\n6,1,1,1,1",
        "puzzleId\tCard 1\tCard 2\tCard 3\tCard 4\n6\t1\t1\t1\t1",
        "Hand number,First,Second,Third,Fourth,Difficulty\n6,1,1,1,1,3",
        "Hands,,\n,,\n,id,hand\n,6,1 1 1 1 # none",
        "```\n| id | numbers |\n|---|---|\n| 6 | [1, 1, 1, 1] |\n```",
        'id,notes,hand\n6,"try\n2 3 4\nfirst",1 1 1 1',
        "who,id,Zahlen,answer\nAnn Lee,6,1 1 1 1,there is none at all",
        '{"id": 6, "nums": [1, 1, 1, 1], "solvable": false}',
    ],
)
def test_an_id_names_the_hand_and_does_not_join_it(saved, text):
    result = solve("arithmetic", saved(text))
    assert result.problem == {"id": "6", "numbers": [1, 1, 1, 1], "target": 24}
    assert (result.outcome, result.warnings) == ("no_solution", [])


@pytest.mark.parametrize(
    "text",
    [
        "a,b,c,Target\n44,19,35,98",
        'target,nums\n98,"[44, 19, 35]"',
        "goal;numbers\n98.0;[44 19 35]",
        '{"target": 98, "nums": [44, 19, 35]}',
    ],
)
def test_a_target_column_sets_the_target_unless_the_flag_does(saved, text):
    result = solve("arithmetic", saved(text))
    assert (result.problem["numbers"], result.problem["target"]) == ([44, 19, 35], 98)
    assert result.details["read_from"]["target"].lower() in ("target", "goal")
    assert solve("arithmetic", saved(text), target=60).problem["target"] == 60


@pytest.mark.parametrize(
    "text",
    [
        "a,b,c,answer\n44,19,35,98",
        "a,b,c,t\n44,19,35,98",
        "Zahl 1;Zahl 2;Zahl 3;Ziel\n44;19;35;98",
        "hand,result\n44 19 35,98",
        '{"input": "44,19,35", "output": "98"}',
    ],
)
def test_a_column_that_may_be_the_target_is_asked_about(saved, text):
    with pytest.raises(InputError, match="may be the target"):
        solve("arithmetic", saved(text))
    result = solve("arithmetic", saved(text), target=98)
    assert result.problem["numbers"] == [44, 19, 35]
    assert "without" in result.warnings[0]


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("a,b,c,d\n,3,8,8", "column a: the cell is empty"),
        ("a,b,c,d\n3,8,8,", "column d: the cell is empty"),
        ("a\tb\tc\td\n3\t\t8\t8", "column b: the cell is empty"),
        ("hand,target\n3 8,", "column target: the cell is empty"),
        ('id,hand\n1,"3,8,8,"', "ends in a gap"),
        ("a,b,c,d\n3,#N/A,8,8", "not a whole number"),
        ("a;b;c\n3;2,5;8", "not one whole number"),
        ("a;b\n2,5;8", "not one whole number"),
        ("id,hand\n6,1,1,1,1", "more cells than the header"),
        ("large,small\n25 50 75,1 2 3", "name one column `hand`"),
        ("id hand\n6 1 1 1 1", "with commas"),
        ('id,hand\n6,"1 1 1 1\n7,3 8', "line 2 is never closed"),
        (",3,8,8\n3,3,8,8", "first cell is empty"),
        (",3,8,8", "first cell is empty"),
        ("3\t\t8\t8", "separated alike"),
        ('6,"1 1 1 1"', "separated alike"),
        ("6\t1 1 1 1", "separated alike"),
        ("[1, 1, 1, 1], 24", "separated alike"),
        ("easy one,3 3 8 8,set by Ann Lee\n1 2 3 4", "not a whole number"),
        ('{"nums": [3, null, 8]}', "not a whole number"),
        ('{"nums": [3, 8]', "one object a line"),
    ],
)
def test_a_row_with_two_readings_is_refused(saved, text, why):
    with pytest.raises(InputError, match=why):
        solve("arithmetic", saved(text))


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("1,3,3,8,8\n2,1,5,5,5", "first number rises"),
        ("3 3 8 8 8\n5 1 5 5 5\n8 4 7 8 8\n9 1 1 1 1", "first number rises"),
        ("901,4,5,6,10", "first number is larger"),
        ("1,1,1,1,24", "last number is the target"),
        ("44,19,35,98\n63,25,6,164", "last number is larger"),
        ("Target: 100\n4 25", "speaks of 100"),
        ("3,8,8,\n3,3,8,8", "ends in an empty cell"),
        ("3,8,8,", "ends in an empty cell"),
        ("id,a,b\nTotal,30,80", "labelled as a total"),
        ("a,b,c,d\n3,8,8", "fewer cells"),
        ("red,green,score\n3,8,1", "read from 'red', 'green' and 'score'"),
    ],
)
def test_a_likely_other_reading_is_warned_of(saved, text, warning):
    result = solve("arithmetic", rows(saved(text))[0])
    assert [warning in each for each in result.warnings] == [True]


@pytest.mark.parametrize(
    "text",
    [
        "3 3 8 8\n1 5 5 5\n4 7 8 8\n1 1 1 1",
        "1 1 1 8\n1 1 2 6\n1 1 2 7\n1 1 2 8\n1 1 2 9",
        "3 6 25 50 75 100",
        "Game of 24, level 2\n3 3 8 8",
        "Hands for class today\n3 3 8 8",
        "# Make the target now\n3 3 8 8",
        ",3,3,8,8,\n,1,5,5,5,",
    ],
)
def test_ordinary_hands_draw_no_warning(saved, text):
    assert solve("arithmetic", rows(saved(text))[0], max_nodes=1).warnings == []


@pytest.mark.parametrize(
    ("encoding", "recorded"),
    [("cp1252", "cp1252"), ("utf-16", "utf_16"), ("utf-8-sig", None), ("utf-8", None)],
)
def test_excels_encodings_are_read_and_recorded(saved, encoding, recorded):
    result = solve("arithmetic", saved("Données\r\nN°\thand\r\n£é\t3 3 8 8\r\n", encoding))
    assert (result.problem["id"], result.outcome) == ("£é", "solved")
    assert result.details["read_from"].get("encoding") == recorded


def test_a_column_of_decimals_is_no_target_though_one_is_whole(saved):
    hands = rows(saved("Puzzles,AMT (s)\n3 8,4.4\n4 6,5\n2 12,5.2"))
    assert [(hand.numbers, hand.target) for hand in hands] == [
        ((3, 8), 24),
        ((4, 6), 24),
        ((2, 12), 24),
    ]


def test_a_benchmark_table_in_utf_16(saved):
    [case] = cases(saved("Rank\tPuzzles\r\n7\t3 8\r\n", "utf-16"))
    assert (case.problem.id, case.problem.numbers) == ("7", (3, 8))


def test_rows_past_the_sample_are_read_with_their_line_numbers(saved):
    *hands, bad = rows(saved("id,hand\n" + "".join(f"{n},3 {n}\n" for n in range(300)) + "x,y\n"))
    assert [hand.numbers for hand in hands] == [(3, n) for n in range(300)]
    assert bad.row == 302


@pytest.mark.slow
def test_warnings_reach_the_results_of_parallel_and_resumed_runs(saved, cli, tmp_path):
    command = ["solve", "arithmetic", saved("1,3,8\n2,4,6"), "--json", "-o", tmp_path / "o.jsonl"]
    cli(*command, "--limit", "1")
    ran = cli(*command, "--resume", "--jobs", "2")
    assert [len(row["warnings"]) for row in ran.rows] == [1, 1]
