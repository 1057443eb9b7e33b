from fractions import Fraction

import pytest

from reason_tree.contract import InputError, validate
from reason_tree_adapters.probability.family import _simplified
from reason_tree_adapters.probability.read import WrittenProblem
from reason_tree_verifiers.probability.problem import ProbabilityProblem
from reason_tree_verifiers.shared.fact_parser import parse
from reason_tree_verifiers.shared.fact_parser.spellings import plain_line


def bounds(line):
    return [(row.relation, row.value) for row in parse([line], "P(a)").facts[0].bounds]


@pytest.mark.parametrize(
    "number", ["0.05", ".05", "0,05", "5%", "5 %", "5,0%", "5e-2", "1/20", "1 in 20", "50/1,000"]
)
def test_numbers(number):
    assert bounds(f"P(a) = {number}") == [("=", Fraction(1, 20))]


@pytest.mark.parametrize(
    "line",
    [
        "0.1 <= P(a) <= 0.2",
        "20% ≥ p(a) ≥ 10%",
        "P(a) in [0.1, 0.2]",
        "P(a) = [0.1,0.2]",
        "P(a) in [0,1; 0,2]",
        "P(a) in 0.1..0.2",
        "P(a) = 10% to 20%",
        "P(a) = 10-20%",
        "P(a) = 1e-1 - 2e-1",
        "Pr(a) is between 1/10 and 1/5",
        "P(a) in 10...20%",
        "P(a) from 10 to 20 percent",
        "P(a) = 10%–1/5",
        "P(a) = 1/10 … 20%",
    ],
)
def test_ranges(line):
    assert sorted(bounds(line)) == [("<=", Fraction(1, 5)), (">=", Fraction(1, 10))]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("P(a) in (0.1, 0.2]", "> 1/10, <= 1/5"),
        ("P(a) in [0.1, 0.2)", ">= 1/10, < 1/5"),
        ("P(a) in (0,1)", "> 0, < 1"),
        ("0.1 < P(a)", "> 1/10"),
        ("P(a)<=0.1", "<= 1/10"),
        ("P(a) is at most 1", "<= 1"),
        ("P(a) in 0...20%", ">= 0, <= 1/5"),
        ("P(a) = 1 to 20%", ">= 1/100, <= 1/5"),
        ("P(a) in [0.5, 0.5]", ">= 1/2, <= 1/2"),
        ("P((a)) = 1/1,000", "= 1/1000"),
    ],
)
def test_open_and_closed_ends(line, expected):
    assert ", ".join(f"{relation} {value}" for relation, value in bounds(line)) == expected


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("P(a or b and not c)", "P(a or (b and (not c)))"),
        ("P(NOT a AND b)", "P((not a) and b)"),
        ("P(¬(a ∧ b) given c)", "P(not a or not b | c)"),
        ("P(a, b | c, !a)", "P(a and b | c and not a)"),
        ("P(a or b | c) = ?", "P((a or b) | c)"),
        ("P(a or b, c)", "P((a or b) and c)"),
    ],
)
def test_expressions(written, meant):
    facts = ["P(a and b and c) >= 0"]
    assert parse(facts, written).question == parse(facts, meant).question


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("P(a) = 90", "needs its % sign"),
        ("P(a) = 1.01", "more than 1"),
        ("P(a) = -0.1", "not a probability"),
        ("P(a) = 1/0", "not a probability"),
        ("P(a) = 1e-999999999", "not a probability"),
        ("P(a) = 0.5 to 20%", "both ends"),
        ("P(a) in [0.5, 0.2]", "backwards"),
        ("P(a)", "write a fact such as"),
        ("P(a xor b) = 0.5", "did not expect 'xor'"),
        ("P(a || b) = 0.5", "name of an event"),
        ("P(a) = P(b)", "not with another"),
        ("P(A) = 0.5", "letter case"),
        ("P(a) = 1 - 95%", "a subtraction"),
        ("P(a) = 1 to 1", "even odds"),
        ("P(a) = 50/50", "even odds"),
        ("P(a) = 0.1 to 20 percent", "0.1 may or may not be a percentage"),
        ("P(a) = 0.1% to 1", " 1 may or may not be a percentage"),
        ("P(a) = 0,500/1000", "not a probability"),
        ("P(a) != 0.5", "write a fact such as"),
        ("1 - P(a) = 0.5", "write a fact such as"),
        ("a = 0.5", "write a fact such as"),
        ("P(a) = 0.5 P(b) = 0.5", "with a dash"),
        ("P(a = 0.5", "not closed"),
        ("P((a b)) = 0.5", "or '\\)', not 'b'"),
        ("P(a and) = 0.5", "not the end"),
        ("P() = 0.5", "name of an event"),
        ("P(b | a-b) = 0.5", "'a-b' would be an event of its own"),
        ("P(b | a_and_not_b) = 0.5", "would be an event of its own"),
        (5, "in quotes"),
        ("not independent(a, b)", "write a fact such as"),
        ("independent(a, b) = 0", "list 2"),
        (f"independent({'a, ' * 12}a)", "list 2"),
        ("independent(a)", "list 2"),
        ({"P(a)": 0.5}, "rather than a colon"),
        (f"P({' or '.join('abcdefghijklm')}) = 1", "limit is 12"),
        (f"P({'(' * 99}a{')' * 99}) = 1", "nested deeper"),
    ],
)
def test_bad_facts_name_their_cause(line, message):
    with pytest.raises(InputError, match=message):
        validate(WrittenProblem, {"facts": [line], "question": "P(a)"})


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        (
            "pr( ¬a ∧ (b or c)  GIVEN d,e ) is at least 0,5 percent",
            "P(not a and (b or c) | d, e) >= 0.5%",
        ),
        ("1 in 1,000 ≤ p(a) < 1/2", "1/1000 <= P(a) < 1/2"),
        ("P(a) = 10-20%", "P(a) in [10%, 20%]"),
        ("Independent(a,b)", "independent(a, b)"),
        ("P(a) = ?", "P(a)"),
    ],
)
def test_a_spelling_becomes_plain_notation_which_then_stays_as_it_is(written, plain):
    assert plain_line(written) == plain_line(plain) == plain


def test_the_verifier_takes_each_word_as_an_event_exactly_as_spelt():
    assert list(parse(["P(a | A) = 1"], "P(not_a)").events) == ["a", "A", "not_a"]


@pytest.mark.parametrize("question", ["P(a) = 0.5", "1 = P(a)", "independent(a, b)"])
def test_a_question_is_one_probability(question):
    with pytest.raises(ValueError, match="no value, such as"):
        parse([], question)


@pytest.mark.parametrize(
    ("facts", "read"),
    [
        ("P(a) = 1\n \nP(b) = 0\n", ["P(a) = 1", "P(b) = 0"]),
        ([None, "P(a) = 1"], ["P(a) = 1"]),
        (None, []),
    ],
)
def test_facts_as_a_block_or_with_empty_items(facts, read):
    assert validate(WrittenProblem, {"facts": facts, "question": "P(a)"}).facts == read


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("P(!!(a or b))", "P(a or b)"),
        ("P(!(a & b) | (a or b) & !c)", "P(not (a and b) | (a or b) and not c)"),
        ("P(a & b & c | a or not a)", "P(a and b and c)"),
        ("P((a or b) & a | b & (a or b))", "P(a | b)"),
        ("P(a & b or a | b or a & b)", "P(a | b)"),
        (f"P({' or '.join('ab' * 99)})", "P(a or b)"),
    ],
)
def test_a_claim_writes_an_expression_plainly(written, shown):
    assert str(parse([], written).question) == shown


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("P(a and b | a)", "b"),
        ("P(a and b or c | a)", "b or c"),
        ("P((a or b) and c | not b)", "a and c"),
        ("P(not (a and b) | a)", "not (a and b)"),
    ],
)
def test_advice_leaves_out_what_the_condition_says(written, shown):
    event, given = parse([], written).question
    assert _simplified(event, given).text == shown


@pytest.mark.parametrize(
    ("at_the_limit", "past_it", "message"),
    [
        (*(f"P({' or '.join('abcdefghijklm'[:n])}) = 1" for n in (12, 13)), "limit is 12"),
        (*(f"P({'(' * n}a{')' * n}) = 1" for n in (32, 33)), "limit of 32"),
        (*(f"P({'!' * n}a) = 1" for n in (32, 33)), "limit of 32"),
        (*(f"P(a) =0.{'1' * n}" for n in (98, 99)), "limit of 100"),
        (*(f"independent({', '.join('a' * n)})" for n in (12, 13)), "list 2 to 12"),
    ],
)
def test_limits(at_the_limit, past_it, message):
    assert parse([at_the_limit], "P(a)").facts
    with pytest.raises(InputError, match=message) as refusal:
        validate(WrittenProblem, {"facts": [past_it], "question": "P(a)"})
    assert refusal.value.code == "too_large" or "independent" in past_it


def test_a_scenario_adds_its_facts_and_events():
    problem = ProbabilityProblem(facts=["P(a) = 1"], question="P(a)", scenarios={"s": ["P(b) = 0"]})
    assert [list(problem.puzzle(each).events) for each in (None, "s")] == [["a"], ["a", "b"]]
