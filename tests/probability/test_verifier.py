"""The verifier alone: its exact claims, and each way in which a certificate can be wrong."""

from dataclasses import replace
from fractions import Fraction

import pytest

from reason_tree.contract import Gap, NoSolution, Refuted, Solved
from reason_tree_adapters.probability.bound import Bounded, bound
from reason_tree_verifiers.probability.certificate import percent, spoken
from reason_tree_verifiers.probability.problem import ProbabilityProblem
from reason_tree_verifiers.probability.verify import independent, verify
from reason_tree_verifiers.shared.fact_parser import read_rounded

HALF = ["P(a) = 1/2"], "P(a)"
TEST = ["P(a) = 1%", "P(b | a) = 90%", "P(b | not a) = 5%"], "P(a | b)"
CLOSED = ["P(a) in [1/4, 1/2]"], "P(a)"
OPEN = ["P(a) in (1/4, 1/2)"], "P(a)"
PINNED = ["P(a) = 1/2", "independent(a, b)"], "P(a | b)"
CLASH = ["P(a) = 1/2", "P(b) = 1/2", "P(a) = 1/4"], "P(a)"
NEVER = ["P(a) = 0"], "P(b | a)"


def verdict_on(case, changes=()):
    """Verify an honest result after `changes`, which maps dotted paths to new values."""
    problem = ProbabilityProblem(facts=case[0], question=case[1])
    found = bound(problem.puzzle())
    data = getattr(found, "certificate", found).model_dump(mode="json")
    data["answer"] = found.answer.model_dump() if isinstance(found, Bounded) else None
    for path, value in dict(changes).items():
        *way, last = (int(key) if key.isdigit() else key for key in path.split("."))
        place = data
        for key in way:
            place = place[key]
        place[last] = value(data) if callable(value) else value
    return verify(problem, data.pop("answer"), data)


def world(**counts):
    named = {name.replace("_", " "): str(count) for name, count in counts.items()}
    return {"total": str(sum(counts.values())), "counts": named}


def point(value):
    return {"low": value, "high": value}


@pytest.mark.parametrize(
    ("case", "verdict"),
    [
        (HALF, Solved("P(a) is 1/2 (50%) in every world that fits the facts.")),
        (
            TEST,
            Solved(
                "P(a | b) is 2/13 (15.4%) in every world that fits the facts and lets `b` occur."
            ),
        ),
        (CLOSED, Gap("The facts do not fix P(a): it ranges from 1/4 (25%) to 1/2 (50%).")),
        (
            OPEN,
            Gap(
                "The facts do not fix P(a): it ranges from 1/4 (25%), approached but never "
                "reached, to 1/2 (50%), approached but never reached."
            ),
        ),
        (
            CLASH,
            NoSolution(
                "No world fits these facts together: P(a) = 1/2; P(a) = 1/4. The set is minimal: "
                "without any one of them, the rest do not collide."
            ),
        ),
        ((["P(a) > 1"], "P(a)"), NoSolution("No world fits this fact: P(a) > 1.")),
        (
            (["P(a | b) > 1"], "P(a)"),
            NoSolution("No world fits this fact: P(a | b) > 1."),
        ),
        (
            (["P(a | b and not b) = 1"], "P(a)"),
            NoSolution(
                "No world fits this fact: P(a | b and not b) = 1. The condition `b and not b` "
                "cannot occur with these numbers, and a conditional probability needs a "
                "condition that can."
            ),
        ),
        (
            NEVER,
            NoSolution("P(b | a) has no value: its condition `a` cannot occur, given P(a) = 0."),
        ),
        (
            ([], "P(a | a and not a)"),
            NoSolution(
                "P(a | a and not a) has no value: its condition `a and not a` cannot occur."
            ),
        ),
    ],
)
def test_claims(case, verdict):
    assert replace(verdict_on(case), text=None) == verdict


def test_the_answer_in_words():
    assert verdict_on(HALF).text == "P(a) is 1/2 (50%)"
    assert verdict_on(CLOSED).text == "P(a) is from 1/4 (25%) to 1/2 (50%)"
    assert verdict_on(HALF, {"proposed": "20%", "answer": point("1/5")}).text == "20%"


@pytest.mark.parametrize(
    ("case", "text", "kind", "ending"),
    [
        (HALF, "50%", Solved, ", which is 50%."),
        (TEST, "15.4%", Solved, ", which rounds to 15.4%."),
        (TEST, "15%", Refuted, "and lets `b` occur: it is 2/13 (15.4%)."),
        (CLOSED, "1/4", Gap, ", so 1/4 is one possibility among many."),
        (CLOSED, "1/2", Gap, ", so 1/2 is one possibility among many."),
        (CLOSED, "0.249", Refuted, ": it ranges from 1/4 (25%) to 1/2 (50%)."),
        (CLOSED, "0.501", Refuted, ": it ranges from 1/4 (25%) to 1/2 (50%)."),
        (OPEN, "1/4", Refuted, "never reached."),
        (OPEN, "1/2", Refuted, "never reached."),
        (OPEN, "25.0%", Gap, ", so a value that rounds to 25.0% is one possibility among many."),
        (OPEN, "50.0%", Gap, ", so a value that rounds to 50.0% is one possibility among many."),
        ((["P(a) = 1/32"], "P(a)"), "3.12%", Solved, ", which rounds to 3.12%."),
        ((["P(a) = 1/32"], "P(a)"), "3.13%", Solved, ", which rounds to 3.13%."),
    ],
)
def test_a_number_to_check(case, text, kind, ending):
    answer = {"answer": point(str(read_rounded(text)[0]))} if kind is Refuted else {}
    verdict = verdict_on(case, {"proposed": text} | answer)
    assert type(verdict) is kind and verdict.claim.endswith(ending)


@pytest.mark.parametrize(
    ("case", "changes", "code"),
    [
        (HALF, {"answer": point("1/3")}, "mismatch"),
        (HALF, {"proposed": "1/3"}, "mismatch"),
        (HALF, {"low": None}, "malformed"),
        (HALF, {"high": None}, "malformed"),
        (HALF, {"low": None, "high": None}, "malformed"),
        (HALF, {"low.world": world(a=1, not_a=2)}, "fact_broken"),
        (HALF, {"low.world": world(a=2, not_a=1)}, "fact_broken"),
        (HALF, {"low.world": world(b=1, not_a=1)}, "malformed"),
        (HALF, {"low.world": world(a_and_a=1, not_a=1)}, "malformed"),
        (HALF, {"low.world.total": "3"}, "malformed"),
        (HALF, {"low.dual": {"P(a) = 1/3": "1"}}, "unknown_row"),
        (HALF, {"low.dual": {"P(a) < 1/2": "0", "P(a) = 1/2": "1"}}, "malformed"),
        (HALF, {"low.dual": {}}, "not_strict"),
        (HALF, {"low.dual": {"P(a) < 1/2": "1"}}, "no_contradiction"),
        (HALF, {"low.dual": {"P(a) < 1/2": "2", "P(a) = 1/2": "2"}}, "not_reduced"),
        (HALF, {"low.dual": {"P(any case) > 0": "-1"}}, "reversed"),
        (CLOSED, {"low.world": world(a=1, not_a=2)}, "unknown_row"),
        (OPEN, {"low.world": world(a=1, not_a=3)}, "fact_broken"),
        (OPEN, {"low.limit": world(a=1, not_a=4)}, "bad_limit"),
        (OPEN, {"low.dual": {"P(a) > 1/4": "1"}}, "no_contradiction"),
        (OPEN, {"low.world": lambda data: data["high"]["world"]}, "no_gap"),
        ((["P(b) >= 0"], "P(b | a)"), {"low.world": world(b_and_not_a=1)}, "undefined"),
        ((["P(b | a) = 1"], "P(b)"), {"high.world": world(b_and_not_a=1)}, "fact_broken"),
        (PINNED, {"pins": []}, "not_linear"),
        (PINNED, {"pins.0.quantity": "P(c)"}, "bad_pin"),
        (PINNED, {"pins.0.duals.2": {}}, "not_strict"),
        (PINNED, {"low.world": world(a_and_b=1, not_a_and_not_b=1)}, "fact_broken"),
        (CLASH, {"answer": point("1/2")}, "unexpected_answer"),
        (CLASH, {"proposed": "1/2"}, "malformed"),
        (CLASH, {"collision.facts": [3, 1]}, "unknown_fact"),
        (CLASH, {"collision.facts": [0, 1, 3]}, "unknown_fact"),
        (CLASH, {"collision.facts": [1, 3, 4]}, "unknown_fact"),
        (CLASH, {"collision.facts": [1, 2]}, "unknown_row"),
        (CLASH, {"collision.consistent": world(a_and_b=1)}, "world_count"),
        (CLASH, {"collision.without": []}, "world_count"),
        (CLASH, {"collision.without.0": world(a_and_b=1)}, "fact_broken"),
        (CLASH, {"collision.without.1": world(a_and_b=1)}, "fact_broken"),
        (NEVER, {"collision.consistent": None}, "world_count"),
        (NEVER, {"collision.consistent": world(a_and_b=1)}, "fact_broken"),
        (NEVER, {"collision.without.0": world(not_a_and_b=1)}, "undefined"),
        (NEVER, {"collision.question": False, "collision.consistent": None}, "unknown_row"),
    ],
)
def test_each_fault_is_named(case, changes, code):
    assert verdict_on(case, changes).code == code


def test_a_collision_is_called_minimal_only_with_its_worlds():
    assert "minimal" not in verdict_on(CLASH, {"collision.without": None}).claim


def test_facts_may_collide_where_the_questions_condition_does_not_occur():
    spare = {"collision.without.0": world(a_and_not_b=1, not_a_and_not_b=3)}
    assert "minimal" in verdict_on((CLASH[0], "P(a | b)"), spare).claim


@pytest.mark.parametrize(
    ("facts", "question", "value"),
    [
        (["P(a | b) = .3", "independent(a, b)"], "P(a)", "3/10"),
        (["P(a | not b) = .3", "independent(b, a)"], "P(a)", "3/10"),
        (["P(a) = .5", "P(c) = .2", "independent(a, b, c)"], "P(a, c | b)", "1/10"),
        (["P(a | c) = .5", "independent(a, b | c)"], "P(a | b, c)", "1/2"),
        (["P(a) = .5", "P(c) = .2", "independent(a, b)", "independent(c, d)"], "P(c | d)", "1/5"),
    ],
)
def test_independence_is_pinned(facts, question, value):
    assert isinstance(verdict_on((facts, question), {"answer": point(value)}), Solved)


def test_independence_in_pairs_is_not_mutual():
    puzzle = ProbabilityProblem(facts=["independent(a, b, c)"], question="P(a)").puzzle()
    assert independent(puzzle.facts[0].independence, dict.fromkeys(range(8), 1))
    assert not independent(
        puzzle.facts[0].independence, dict.fromkeys([0b000, 0b011, 0b101, 0b110], 1)
    )
    # c is as likely as ever where a and b agree, and nowhere else.
    assert not independent(
        puzzle.facts[0].independence, dict.fromkeys(range(8), 2) | {1: 1, 5: 3, 2: 3, 6: 1}
    )


def test_of_three_independent_events_only_their_own_probabilities_can_be_pinned():
    puzzle = ProbabilityProblem(facts=["independent(a, b, c)"], question="P(a)").puzzle()
    assert list(map(str, puzzle.system(puzzle.facts).anchors())) == ["P(a)", "P(b)", "P(c)"]


@pytest.mark.parametrize(
    ("text", "slack"),
    [("15%", "0"), ("154%", "0"), ("0.15", "0"), ("0,154", "1/2000"), ("15.40 %", "1/20000")],
)
def test_what_counts_as_rounded(text, slack):
    assert read_rounded(text)[1] == Fraction(slack)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("0", "0%"),
        ("1", "100%"),
        ("0.99999", "99.999%"),
        ("0.999999999999", "99.9999999999%"),
        ("0.9999999999999", "just under 100%"),
        ("2e-11", "0.000000002%"),
        ("2e-12", "2e-10%"),
    ],
)
def test_a_percentage_never_rounds_to_certainty(value, text):
    assert percent(Fraction(value)) == text


def test_a_long_fraction_is_left_out_of_a_claim():
    assert spoken(Fraction(1)) == "100%"
    assert spoken(Fraction(1, 10**12 - 1)).startswith("1/999999999999 (")
    assert spoken(Fraction("0.123456789011")) == "about 12.3457%"
    assert spoken(1 - Fraction(1, 10**20)) == "just under 100%"
