"""`--subset`: numbers may be left out. `--negation`: a sign may be changed."""

import random

import pytest

from reason_tree import check, solve, verify


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [("75*8+4", "solved"), ("75*8+2*2", "refuted"), ("604", "refuted"), ("75*8", "refuted")],
)
def test_numbers_may_be_left_out_but_not_repeated_or_made_up(answer, outcome):
    result = check("arithmetic", "75 25 8 4 2 9", answer, target=604, subset=True)
    assert (result.outcome, result.warnings, verify(result).status) == (outcome, [], "confirmed")


def test_the_rule_is_part_of_what_is_verified():
    saved = solve("arithmetic", "100 7 3", target=107, subset=True).model_dump(mode="json")
    assert saved["outcome"] == "solved"
    del saved["problem"]["subset"]
    assert verify(saved).status == "rejected"


def test_no_solution_under_the_stricter_rule_proves_nothing_here():
    saved = solve("arithmetic", "100 7 3", target=107).model_dump(mode="json")
    assert (saved["outcome"], "subset" in saved["problem"]) == ("no_solution", False)
    saved["problem"]["subset"] = True
    assert verify(saved).code == "solvable"


def test_negation_allows_a_lone_minus_sign():
    assert check("arithmetic", "1 25", "-1 + 25", negation=True).outcome == "solved"
    assert solve("arithmetic", "3 8", target=-24, negation=True).answer == {
        "expression": "-(8 * 3)"
    }
    saved = solve("arithmetic", "3 8", target=-24).model_dump(mode="json")
    saved["problem"]["negation"] = True
    assert verify(saved).code == "solvable"


@pytest.mark.parametrize("rules", [["subset"], ["negation"], ["subset", "negation"]])
def test_the_search_and_the_verifier_agree_on_random_hands(rules):
    chance, outcomes = random.Random(1), set()
    for _ in range(40):
        numbers = [chance.randint(-2, 9) for _ in range(chance.randint(1, 4))]
        result = solve(
            "arithmetic",
            {"numbers": numbers},
            target=chance.randint(-9, 30),
            **dict.fromkeys(rules, True),
        )
        assert (result.label, result.search.rejected) == ("verified", 0)
        outcomes.add(result.outcome)
    assert outcomes == {"solved", "no_solution"}


@pytest.mark.slow
def test_a_table_gives_each_row_its_rule_and_its_answer(cli, tmp_path):
    rows = "hand,target,subset,answer\n100 7 3,107,true,100+7\n100 7 3,107,false,100+7\n"
    (tmp_path / "hands.csv").write_text(rows)
    ran = cli("check", "arithmetic", tmp_path / "hands.csv", "--answers", "input", "--json")
    assert [row["outcome"] for row in ran.rows] == ["solved", "refuted"]


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ({}, "+ - * / that uses each of 1 1 once"),
        ({"negation": True}, "+ - * / and negation that"),
        ({"subset": True}, "uses only 1 1, each at most once"),
    ],
)
def test_the_claim_states_the_rules(rules, words):
    assert words in solve("arithmetic", "1 1", **rules).claim
