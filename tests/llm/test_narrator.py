"""What a narration may say."""

from functools import cache

import pytest

import reason_tree
from llm.loopback import serving
from reason_tree.llm.citations import unsupported
from reason_tree.llm.narrator import Account, brief, objection, stated_answer

EVIDENCE = """Step: Qg8+
Step: the opponent replies Rxg8
Step: Nf7# (mate in 2)
Step: 3 - (8/3) = 1/3
Start: 2027-02-02T14:00:00Z, for 45 minutes, with 1200 seats
Chance: 24/31"""


@pytest.mark.parametrize(
    "text",
    [
        "After Qg8+ Rxg8, Nf7# mates in two.",
        "Qg8 gives up the queen on g8.",
        "It starts at 14:00 on 2027-02-02.",
        "It starts at 2 pm on Tuesday, February 2, 2027, and takes forty-five minutes.",
        "On 2nd Feb there are 1,200 seats.",
        "The chance is 24/31, or 77.4%, which is about 77% or 0.77.",
        "First 3 − 8/3 = 1/3, and (as 8 × 3 = 24) that is one way.",
        "No one may doubt it.",
    ],
)
def test_what_the_evidence_bears_out_may_be_cited(text):
    assert unsupported(text, EVIDENCE) is None


@pytest.mark.parametrize(
    ("text", "citation"),
    [
        ("Then Qh7+ wins.", "Qh7+"),
        ("Qg8# ends it.", "Qg8#"),
        ("White plays f7.", "f7"),
        ("White has O-O.", "O-O"),
        ("It is mate in five.", "5"),
        ("It starts at 14:30.", "14:30"),
        ("It starts at 2 am.", "2 am"),
        ("It starts at 2:00.", "2:00"),
        ("It is on Friday.", "Friday"),
        ("It is on 3 February.", "3 February"),
        ("It is on 2027-02-03.", "2027-02-03"),
        ("The chance is 24%.", "24%"),
        ("The chance is 78%.", "78%"),
        ("That leaves 3/8.", "3/8"),
        ("That leaves -3.", "-3"),
        ("It has \uff19 seats.", "9"),
        ("It has \u0669 seats.", "9"),
        ("So 8 + 3 = 24.", "8 + 3 = 24"),
        ("So eight divided by three equals 24.", "8 / 3 equals 24"),
        ("So 8 / (3 - 3) = 24.", "8 / (3 - 3) = 24"),
    ],
)
def test_anything_else_is_caught(text, citation):
    assert unsupported(text, EVIDENCE) == citation


@cache
def results():
    decision = {"question": "Which?", "options": ["stay", "go"]}
    return {
        "solved": reason_tree.solve("arithmetic", "3 3 8 8"),
        "refuted": reason_tree.check("arithmetic", "3 3 8 8", "3+3+8+8"),
        "no_solution": reason_tree.solve("arithmetic", "1 1 1 1"),
        "unknown": reason_tree.check("decide", decision, "stay"),
    }


@pytest.mark.parametrize(
    ("outcome", "text", "stands"),
    [
        ("solved", "It is verified, and so certainly correct.", True),
        ("solved", "The answer is wrong.", False),
        ("refuted", "The verifier proved that the answer is not correct.", True),
        ("refuted", "The answer is correct.", False),
        ("refuted", "The answer is verified as wrong.", True),
        ("refuted", "The answer has been verified.", False),
        ("solved", "The answer is unusual, and the answer is not obvious.", True),
        ("solved", "Well. " * 400, False),
        ("no_solution", "It is proven that no solution exists.", True),
        ("no_solution", "The solution is easy.", False),
        ("unknown", "This is unverified and unproven: a guess.", True),
        ("unknown", "It has not been verified, and we can't be certain.", True),
        ("unknown", "Someone would need to prove it. It isn’t guaranteed.", True),
        ("unknown", "This is proven.", False),
        ("unknown", "VERIFIED: stay.", False),
        ("unknown", "It is not a guess but a verified fact.", False),
        ("unknown", "There is no doubt that staying wins.", False),
        ("unknown", "It is not only likely, it is guaranteed.", False),
        ("unknown", "Staying is the correct choice.", False),
        ("unknown", "It has been shown to be correct.", False),
        ("unknown", "We were able to prove it.", False),
        ("unknown", " \n", False),
        ("unknown", "The answer is **correct**.", False),
        ("unknown", "The answer is _proven_.", False),
        ("unknown", "There is no question this is proven.", False),
        ("unknown", "The right answer is to stay.", False),
        ("unknown", "The right answer is unknown.", True),
        ("refuted", "The expression is correct.", False),
        ("refuted", "The expression is not valid.", True),
        ("solved", "The expression is wrong.", False),
        ("solved", "No solution exists.", False),
        ("no_solution", "There is a solution.", False),
        ("no_solution", "A solution is impossible.", True),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_narration_must_agree_with_the_label(outcome, text, stands):
    result = results()[outcome]
    account = Account(answer=stated_answer(result), explanation=text)
    assert (objection(account, result, brief(result)) is None) == stands


@pytest.mark.parametrize(
    ("restated", "stands"),
    [
        ("8 / (3 - 8 / 3) = 24", True),
        ("`8÷(3−8÷3)`.", True),
        ("8 / (3 - 8 / 3) = 8", False),
        ("8 / 3 - 8 / 3", False),
        ("24", False),
        ("", False),
    ],
)
def test_the_restated_answer_must_match(restated, stands):
    with serving({"answer": restated, "explanation": "It makes\x1b 24."}) as server:
        result = reason_tree.solve("arithmetic", "3 3 8 8", **server.options)
    assert result.narration.source == ("model" if stands else "template")
    assert (result.narration.text == "It makes 24.") == stands
    assert (result.label, len(server.calls), len(result.warnings)) == ("verified", 1, 1 - stands)


@pytest.mark.parametrize(
    ("restated", "text", "source"),
    [
        ("Qg8+", "Qg8+ forces Rxg8, and Nf7# is mate in two.", "model"),
        ("Nf7+", "Qg8+ forces mate.", "template"),
        ("Qg8+", "Qg8+ forces Kxg8.", "template"),
    ],
)
def test_moves_are_held_to_the_proof(restated, text, source):
    with serving({"answer": restated, "explanation": text}) as server:
        mate = "5r1k/6pp/7N/3Q4/8/8/8/6K1 w - - 0 1"
        assert reason_tree.solve("chess", mate, **server.options).narration.source == source


def test_the_brief_is_short_and_holds_the_evidence():
    text = brief(results()["solved"])
    for part in ["Label: verified", "Step: 8 / 3 = 8/3", "Rival that failed: 3 + 3 = 6"]:
        assert part in text
    long = reason_tree.check("think", "Why? " * 30_000, "Because. " * 20_000)
    assert "What would settle it: Give --check" in brief(long)
    assert len(brief(long)) < 1500
