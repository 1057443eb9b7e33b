"""The answer "no solution", whose certificate holds what a search found."""

import pytest

from reason_tree import check, verify
from reason_tree.trust import no_solution
from reason_tree.trust.plugins import load_domain
from reason_tree.view.text import pictures_of
from toys import Counting


def saved(hand):
    return check("arithmetic", hand, "no solution").model_dump(mode="json")


@pytest.mark.parametrize(
    "text",
    [
        "no solution",
        "There is no solution.",
        "<answer>Impossible</answer>",
        "So: \\boxed{\\text{No solution exists}}",
        {"no_solution": True},
    ],
)
@pytest.mark.parametrize(("hand", "outcome"), [("1 1 1 1", "solved"), ("3 3 8 8", "refuted")])
def test_it_is_judged_and_confirmed(text, hand, outcome):
    result = check("arithmetic", hand, text)
    assert (result.outcome, result.answer) == (outcome, {"no_solution": True})
    assert verify(result, expect=outcome)


def test_the_refutation_gives_the_solution():
    assert "8 / (3 - 8 / 3)" in saved("3 3 8 8")["claim"]


def test_a_search_that_runs_out_settles_nothing():
    result = check("arithmetic", "1 1 1 1", "no solution", max_nodes=2)
    assert (result.outcome, result.reason.code) == ("unknown", "budget")


def test_an_action_that_is_not_listed_refutes_nothing():
    result = check(Counting(), 3, "no solution", verifier="replay", max_nodes=1)
    assert result.outcome == "unknown"


def test_a_proof_does_not_carry_over_to_another_hand():
    forged = saved("1 1 1 1") | {"problem": {"numbers": [3, 3, 8, 8]}}
    assert (verify(forged).status, verify(forged).code) == ("rejected", "solvable")


def test_a_wrong_solution_refutes_nothing():
    wrong = no_solution.certificate({"expression": "3+3+8+8"}, {})
    found = verify(saved("3 3 8 8") | {"certificate": wrong})
    assert (found.status, found.outcome) == ("rejected", "unknown")


def test_the_evidence_does_not_vouch_for_another_answer():
    assert verify(saved("1 1 1 1") | {"answer": {"expression": "1"}}).status == "rejected"


@pytest.mark.parametrize(("mate", "outcome"), [(1, "solved"), (2, "refuted")])
def test_no_mate_is_an_answer_that_can_be_drawn(mate, outcome):
    result = check("chess", "r6k/6pp/7N/8/8/1Q6/8/6K1 w - -", "no mate", mate=mate)
    assert (result.outcome, verify(result).status) == (outcome, "confirmed")
    assert "could not be drawn" not in repr(pictures_of(result, load_domain("chess")))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "outcome"), [("grep -q impossible", "solved"), ("grep -q yes", "refuted")]
)
def test_free_text_still_goes_to_its_own_check(command, outcome):
    result = check("think", "Can it be done?", "impossible", check=command)
    assert (result.outcome, result.answer) == (outcome, {"text": "impossible"})


@pytest.mark.parametrize(
    ("free", "outcome"),
    [
        (("10:10", "10:40"), "unknown"),
        (("10:10", "10:39"), "solved"),
        (("10:00", "10:40"), "refuted"),
    ],
)
def test_no_slot_must_hold_between_the_steps_too(free, outcome):
    day = "2027-03-08T"
    busy = [f"{day}09:00/{day}{free[0]}", f"{day}{free[1]}/{day}12:00"]
    problem = {
        "window": {"from": f"{day}09:00Z", "to": f"{day}12:00Z"},
        "people": {"a": {"zone": "UTC", "busy": busy}},
        "meetings": [{"duration": "30m", "attendees": ["a"]}],
    }
    assert check("schedule", problem, "Answer: no solution").outcome == outcome


@pytest.mark.parametrize(
    ("fact", "text", "outcome"),
    [
        ("P(b | a) = 0", "**Impossible**", "unknown"),
        ("P(b | a) = 0", "none", "unknown"),
        ("P(b | a) = 0", "no solution", "refuted"),
        ("P(a and b) = 0.7", "impossible", "solved"),
    ],
)
def test_impossible_may_mean_a_probability_of_zero(fact, text, outcome):
    problem = {"facts": ["P(a) = 0.5", fact], "question": "P(a and b)"}
    assert check("probability", problem, text).outcome == outcome


@pytest.mark.parametrize("held", [[], {"answer": None}])
def test_evidence_of_another_shape_is_rejected(held):
    forged = saved("1 1 1 1") | {"certificate": {"search_for_a_solution": held}}
    assert verify(forged).status == "rejected"


@pytest.mark.parametrize(("hand", "outcome"), [("1 1 1 1", "no_solution"), ("3 3 8 8", "solved")])
def test_its_search_is_what_a_domain_is_shown(hand, outcome):
    assert no_solution.as_searched(check("arithmetic", hand, "no solution")).outcome == outcome


class Naming(Counting):
    """The goal is one step away, by the action that the problem names first."""

    def state(self, names):
        self.names = names
        return 1, 2

    def actions(self, state):
        return self.names

    def transition(self, state, action):
        return 2 if action == self.names[0] else 3, 2


def test_the_words_stay_an_answer_where_they_are_right_or_a_name():
    class Hidden(Naming):
        def state(self, problem):
            return super().state(["none"])

    assert check(Hidden(), 0, "none", verifier="replay").outcome == "solved"
    result = check(Naming(), ["some", "none"], "none", verifier="replay")
    assert (result.outcome, result.answer) == ("refuted", {"actions": ["none"]})
