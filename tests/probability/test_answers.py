from pathlib import Path

import pytest

import reason_tree
from reason_tree.contract import InputError
from reason_tree_adapters.probability.pictures import picture

EXAMPLES = Path(__file__).parents[2] / "examples" / "probability"
SCANNERS, ONE_TEST = str(EXAMPLES / "two-scanners.yaml"), str(EXAMPLES / "one-test.yaml")


def solve(facts, question, **more):
    result = reason_tree.solve("probability", {"facts": facts, "question": question, **more})
    if result.label != "unverified":
        assert reason_tree.verify(result).status == "confirmed"
    return result


def check(facts, question, answer):
    return reason_tree.check("probability", {"facts": facts, "question": question}, answer)


def ends(result):
    return result.answer["low"], result.answer["high"]


@pytest.mark.slow
def test_one_test_is_exactly_two_thirteenths(cli):
    ran = cli("solve", "probability", ONE_TEST, "--json")
    assert (ran.returncode, ran.json["answer"]) == (0, {"low": "2/13", "high": "2/13"})


@pytest.mark.slow
def test_two_scanners_leave_a_gap_that_two_measurements_close(cli, tmp_path):
    ran = cli("solve", "probability", SCANNERS, "--json", "-o", tmp_path / "r.json")
    result = ran.json
    assert (ran.returncode, result["answer"]) == (4, {"low": "16/115", "high": "1"})
    first, second = result["settle"]
    assert first.startswith("Measure P(a and b | not phishing) first") and "settle" not in first
    assert "2.94 points" in first
    assert second == (
        "Measuring P(a and b | not phishing) and P(a and b | phishing) together would settle it."
    )
    assert "Of 10,000 cases, 575 have `a and b`; of those, 80" in result["details"]["worlds"]["low"]
    [scenario] = [node for node in result["tree"] if node["action"].startswith("scenario")]
    assert (scenario["fate"], scenario["state"]) == ("open", {"low": "36/47", "high": "36/47"})
    assert "independent(a, b | not phishing)" in scenario["note"]
    assert cli("verify", tmp_path / "r.json").returncode == 0
    assert "9,405" in cli("show", tmp_path / "r.json").stdout


@pytest.mark.parametrize(
    ("path", "answer", "label", "outcome"),
    [
        (SCANNERS, "77%", "underdetermined", "unknown"),
        (SCANNERS, "36/47", "underdetermined", "unknown"),
        (SCANNERS, "16/115", "underdetermined", "unknown"),
        (SCANNERS, "5%", "verified", "refuted"),
        (ONE_TEST, "2/13", "verified", "solved"),
        (ONE_TEST, "15.4%", "verified", "solved"),
        (ONE_TEST, "15.3%", "verified", "refuted"),
        (ONE_TEST, "0.2", "verified", "refuted"),
        (ONE_TEST, "900%", "verified", "refuted"),
    ],
)
def test_check(path, answer, label, outcome):
    result = reason_tree.check("probability", path, answer)
    assert (result.label, result.outcome) == (label, outcome)
    assert reason_tree.verify(result).status == "confirmed"


def test_other_spellings_are_saved_in_plain_notation_and_shown():
    result = solve(["P(a) = 10-20%", "P(b)=1"], "Pr(¬a)")
    assert (result.problem["facts"], result.problem["question"]) == (
        ["P(a) in [10%, 20%]", "P(b)=1"],
        "P(not a)",
    )
    assert picture(result, None)[0].rows == [
        ("P(a) = 10-20%", "P(a) in [10%, 20%]"),
        ("Pr(¬a)", "P(not a)"),
    ]


def test_a_saved_problem_in_other_spellings_is_still_confirmed():
    saved = solve(["P(a) = 10-20%"], "Pr(¬a)").model_dump(mode="json")
    saved["problem"] |= {"facts": ["P(a) = 10-20%"], "question": "Pr(¬a)"}
    assert reason_tree.verify(saved).status == "confirmed"


def test_an_answer_must_be_a_number():
    with pytest.raises(InputError, match="such as 0"):
        reason_tree.check("probability", ONE_TEST, "likely")


def test_independence_is_never_assumed():
    result = solve(["P(a) = 0.7", "P(b) = 0.6"], "P(a and b)")
    assert (result.label, ends(result)) == ("underdetermined", ("3/10", "3/5"))
    assert result.settle == ["Measuring P(b | a) would settle it."]


def test_the_question_is_not_offered_as_its_own_measurement():
    result = solve(["P(a) in [0.2, 0.4]", "P(sure) = 1"], "P(a)")
    assert result.details["measurements"] == result.details["settled_by"] == []
    assert "itself" in result.settle[-1]


def test_a_rare_event_does_not_hide_the_telling_measurement():
    rates = [f"P({s} | bad) = 90%" for s in "ab"] + [f"P({s} | not bad) = 5%" for s in "ab"]
    result = solve(["P(bad) = 1 in 1,000,000", *rates], "P(bad | a and b)")
    best = result.details["measurements"][0]
    assert best["measurement"] == "P(a and b | not bad)"
    assert best["widest"] == pytest.approx(0.0294, abs=0.001)


@pytest.mark.parametrize(
    ("facts", "question", "end"),
    [
        (["P(a) < 1/2"], "P(a)", "1/2"),
        (["P(a | b) = 1"], "P(b)", "0"),
        (["P(a | b) = 1/2"], "P(a)", "1"),
    ],
)
def test_an_end_that_is_only_approached_is_no_possible_answer(facts, question, end):
    result = solve(facts, question)
    assert end in ends(result) and "approached but never reached" in result.claim
    assert check(facts, question, end).outcome == "refuted"


def test_an_end_is_reached_if_any_world_reaches_it():
    facts = ["P(a) <= 1/2", "P(b | c) = 1/3", "P(d) > 0"]
    assert "approached" not in solve(facts, "P(a)").claim
    assert check(facts, "P(a)", "1/2").label == "underdetermined"


def test_a_collision_is_minimal():
    facts = ["P(c) = 0.1", "P(a) = 0.8", "P(c | a) <= 0.5", "P(b) = 0.7", "P(a and b) <= 0.4"]
    result = solve(facts, "P(c | b)")
    assert (result.outcome, result.answer) == ("no_solution", None)
    assert result.details["collision"] == [facts[1], facts[3], facts[4]]
    assert "minimal" in result.claim


@pytest.mark.parametrize(
    ("facts", "question"),
    [
        (["P(a) = 0", "P(c) = 0.5"], "P(b | a)"),
        (["P(a) = 0", "P(b | a) = 0.5"], "P(b)"),
        (["P(b | a) = 0.3", "P(b | a) = 0.5"], "P(a)"),
        ([], "P(b | a and not a)"),
    ],
)
def test_a_condition_that_cannot_occur_is_named(facts, question):
    result = solve(facts, question)
    assert result.outcome == "no_solution"
    assert "condition `a" in result.claim and "cannot occur" in result.claim


@pytest.mark.parametrize(
    ("facts", "question", "expected"),
    [
        (["P(a) = 1/2", "P(b) in [0.2, 0.4]", "independent(a, b)"], "P(a, b)", ("1/10", "1/5")),
        (["P(a | b) = 0.3", "independent(a, b)"], "P(a)", ("3/10", "3/10")),
        (["P(a, c) = .1", "P(a, ~c) = .2", "independent(b, a)"], "P(a | b)", ("3/10", "3/10")),
        (["P(a) = .5", "P(c) = .5", "independent(a, b, c)"], "P(a, c | b)", ("1/4", "1/4")),
        (
            ["independent(a and b, c)", "independent(a, b)", "P(a) = .5", "P(b) = .5"],
            "P(a and b | c)",
            ("1/4", "1/4"),
        ),
    ],
)
def test_independence_that_the_other_facts_make_linear(facts, question, expected):
    assert ends(solve(facts, question)) == expected


def test_many_independent_events():
    names = [f"e{n}" for n in range(9)]
    facts = [*(f"P({name}) = 1/3" for name in names), f"independent({', '.join(names)})"]
    assert ends(solve(facts, f"P({' and '.join(names)})")) == ("1/19683", "1/19683")


@pytest.mark.parametrize("other", ["P(a) >= 0.2", "P(a and b) = 0"])
def test_other_independence_is_unverified(other):
    result = solve([other, "independent(a, b)"], "P(a or b)")
    assert (result.label, result.reason.code, result.answer) == ("unverified", "not_linear", None)


def test_independence_can_be_part_of_a_collision():
    facts = ["P(a) = .5", "P(b) = .5", "P(c) = .5", "independent(a, b)", "P(a and b) = .3"]
    result = solve(facts, "P(c)")
    assert "P(c) = .5" not in result.details["collision"] and "minimal" in result.claim


def test_a_scenario_never_changes_the_answer():
    scenarios = {"impossible": ["P(a) = 0.9"], "open": ["independent(b, c)"], "fine": ["P(b) = 0"]}
    result = solve(["P(a) = 0.5"], "P(a or b)", scenarios=scenarios)
    assert (result.label, ends(result)) == ("underdetermined", ("1/2", "1"))
    answers = [each["answer"] for each in result.details["scenarios"].values()]
    assert answers == [None, None, {"low": "1/2", "high": "1/2"}]


def test_a_spent_budget_loses_only_side_branches():
    result = reason_tree.solve("probability", SCANNERS, max_nodes=1)
    assert (result.label, ends(result)) == ("underdetermined", ("16/115", "1"))
    assert not any("No single" in sentence for sentence in result.settle)


def test_a_misspelt_event_is_pointed_out():
    [warning] = solve(["P(positive) = 0.1"], "P(positve)").warnings
    assert "Did you mean 'positive'" in warning


def test_independence_on_one_side_of_a_condition_is_pointed_out():
    facts = ["P(a | c) = 0.5", "P(a | not c) = 0.5", "independent(a, b | c)"]
    assert solve(facts, "P(b)").warnings == [
        "independent(a, b | c) says nothing of the cases with `not c`."
    ]
    assert not solve([*facts, "independent(b, a | not c)"], "P(b)").warnings


def test_a_percentage_without_its_sign_is_not_refuted():
    with pytest.raises(InputError, match="% sign"):
        reason_tree.check("probability", ONE_TEST, "15.4")


def test_a_number_just_outside_the_range_is_not_called_possible():
    claim = check(["P(a) >= 16/115"], "P(a)", "13.9%").claim
    assert "a value that rounds to 13.9% is one possibility" in claim
