"""Problems as textbooks, forums and LaTeX write them."""

# ruff: noqa: RUF001

import pytest

import reason_tree
from reason_tree.contract import InputError, validate
from reason_tree_adapters.probability import conclude, domain
from reason_tree_adapters.probability.read import WrittenProblem

KNOWN = ["P(D) = 1%", "P(T | D) = 90%"]


def solve(facts, question, **settings):
    return reason_tree.solve("probability", {"facts": facts, "question": question}, **settings)


def read(*facts):
    return validate(WrittenProblem, {"facts": facts, "question": "P(A)"}).puzzle().facts[-1]


@pytest.mark.parametrize(
    "complement",
    [
        *("Dᶜ", "D^c", "D^C", "D^{c}", r"D^\complement", r"D^{\mathsf{c}}", "D∁", "∁D"),
        *("D'", "D′", "D’", r"D^\prime", "(D)'", "D\u0304", "D\u0305", "D¯", r"\bar{D}", r"\bar D"),
        *(r"\overline{D}", "¬D", "~D", "!D", "-D", "−D", r"\neg D", r"\lnot D", r"\sim D"),
        *("no D", "No D", "non D", "non-D", "not_D", "not-D", "no_D", r"\text{not } D", "D-", "D⁻"),
    ],
)
def test_a_complement_is_no_new_event(complement):
    result = solve([*KNOWN, f"P(T | {complement}) = 5%"], "P(D | T)")
    assert (result.outcome, result.answer["low"]) == ("solved", "2/13")
    assert result.problem["facts"][2] in ("P(T | not D) = 5%", "P(T | not (D)) = 5%")
    assert result.details["read_as"] == {f"P(T | {complement}) = 5%": result.problem["facts"][2]}


@pytest.mark.parametrize(
    ("facts", "question"),
    [
        (["P(D+) = 1%", "P(T+|D+) = 90%", "P(T-|D-) = 95%"], "P(D+|T+)"),
        (["P(D) = 1%", "P(+|D) = 90%", "P(−|Dᶜ) = 95%"], "P(D|+)"),
        (["P(Ā) = 99%", r"P(T^{+}|A) = .9", "P(T^-|A\u0304) = .95"], "P(A|T⁺)"),
        (["P(café) = 1%", "P(T|cafe\u0301) = 90%", "P(Ｔ｜!café) = 5％"], "𝑃(café∣T)"),
        (
            [
                r"$\Pr[A_{1}] = 1\%$",
                r"\mathbb{P}\left(T \mid A_1\right) = \frac{9}{10}",
                "P{T|A^c_1}=0{,}05.",
            ],
            r"\(P(A_1 \vert T)\)",
        ),
    ],
)
def test_whole_problems(facts, question):
    result = solve(facts, question)
    assert result.answer == {"low": "2/13", "high": "2/13"}
    assert reason_tree.verify(result).status == "confirmed"
    assert solve(result.problem["facts"], result.problem["question"]).problem == result.problem


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *((f"A {sign} B", "A and B") for sign in (r"\cap", r"\wedge", "⋂", "·", "*", "n", "AND")),
        *((f"A {sign} B", "A or B") for sign in (r"\cup", r"\lor", "⋃", "+", "U", "v")),
        *((f"A {sign} B", "A and not B") for sign in ("-", "\\", "∖", r"\setminus", "but not")),
        *((f"A {sign} B", "A | B") for sign in (r"\mid", "∣", "/", r"\,|\,")),
        ("(A ∪ B)ᶜ ∩ C", "not A and not B and C"),
        ("A ∪ B'", "A or not B"),
        ("[A' ∩ B]' | C'", "A or not B | not C"),
        (r"\overline{A \cap \overline{B}}", "not A or B"),
        ("(A - B) ∪ C", "A and not B or C"),
        ("A - (B ∪ C)", "A and not B and not C"),
        ("A+, B- | C+", "A and not B | C"),
        ("-A | -B", "not A | not B"),
    ],
)
def test_operators(written, meant):
    names = "P(A, B, C) >= 0"
    assert read(names, f"P({written}) = 0.5").bounds == read(names, f"P({meant}) = 0.5").bounds


@pytest.mark.parametrize("name", ["Māori", "no", "n", "U", "non-smoker", "x²", "covid-19"])
def test_a_name_that_only_looks_like_notation_is_kept(name):
    assert read(f"P({name} | A) = 1").bounds[0].quantity.event.text == name


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *((text, "1/4") for text in ("¼", "25 per cent", "250‰", "25 per 100", r"\dfrac{1}{4}")),
        *((text, "1/4") for text in ("3:1 against", "1 to 3 in favour", "2.5×10⁻¹", "0,25;")),
        *((text, "1/1000") for text in ("10⁻³", "10^{-3}", r"1 \times 10^-3")),
        *((text, "1/3") for text in ("33⅓%", "33 1/3 %")),
    ],
)
def test_numbers(written, meant):
    assert str(read(f"P(A) = {written}").bounds[0].value) == meant
    problem = {"facts": [f"P(A) = {meant}"], "question": "P(A)"}
    assert reason_tree.check("probability", problem, written).outcome == "solved"


@pytest.mark.parametrize(
    "written", ["A ⊥ B | C", r"A \perp B \mid C", "A and B are independent given C"]
)
def test_independence(written):
    assert read(written).text == "independent(A, B | C)"


@pytest.mark.parametrize(
    ("fact", "why"),
    [
        ("P(A) = 1:3", "odds for or against"),
        ("P(A) = 1½", "not a probability"),
        ("P(A'') = 1", "prime"),
        ("P(A\u0304B\u0304) = 1", "two ways"),
        ("P(AB\u0304) = 1", "two ways"),
        ("P(A^C | C) = 1", "may be a complement"),
        ("P(X in (m, n)) = 1", "did not expect"),
        ("P(A and 30+) = 1", "a name, such as"),
        ("P(A ^ B) = 1", "did not expect"),
        ("P(A'B) = 1", "did not expect"),
        ("P(A ∪ B - C) = 1", "brackets of its own"),
        ("P(T1+T2+ | A) = 1", "test's result or an operator"),
        ("P(А | B) = 1", "two alphabets"),
        ("P(A | has flu) = 1", "one word"),
    ],
)
def test_what_has_two_readings_is_refused(fact, why):
    with pytest.raises(InputError, match=why):
        read(fact)


@pytest.mark.parametrize(
    ("fact", "warning"),
    [
        ("P(positve | not ill) = 5%", "'positive' and 'positve'"),
        ("P(positive | il) = 5%", "'il' and 'ill'"),
        ("P(positive | lil) = 5%", "'ill' and 'lil'"),
        ("P(positive | íll) = 5%", "misspelt"),
        *((f"P(positive | {name}) = 5%", "`not ill`") for name in ("notill", "illC", "ill_bar")),
        ("P(ill_positive) = 0.9%", "`ill and positive`"),
        ("P(negative | not ill) = 95%", "`not negative`"),
        ("P(positive | healthy) = 5%", "`not healthy`"),
        ("P(positive | ill-) = 5%", "ill- as `not ill`"),
        ("P(positive / not ill) = 5%", "read as `given`"),
    ],
)
def test_a_likely_other_reading_is_warned_of(fact, warning):
    warnings = solve(["P(ill) = 1%", "P(positive | ill) = 90%", fact], "P(ill)").warnings
    assert [warning in each for each in warnings] == [True]


def test_names_that_are_alike_on_purpose_draw_no_warning():
    names = ["scanner_a", "scanner_b", "sensor1", "sensor2", "A", "B", "cat or cats"]
    assert solve([f"P({name}) = 1%" for name in names], "P(A)").warnings == []


def test_causes_that_add_up_to_one_are_not_taken_to_exclude_each_other_in_silence():
    shares = {"A1": ("20%", "70%"), "A2": ("35%", "25%"), "A3": ("45%", "5%")}
    facts = [f"P({name}) = {share}" for name, (share, _) in shares.items()]
    facts += [f"P(B | {name}) = {rate}" for name, (_, rate) in shares.items()]
    [warning] = solve(facts, "P(B)", max_nodes=1).warnings
    assert warning.endswith("add P(A1 or A2 or A3) = 1.")
    assert solve([*facts, "P(A1 or A2 or A3) = 1"], "P(B)").answer["low"] == "1/4"


def test_the_default_budget_ends():
    assert solve(KNOWN, "P(D)").search.budget.seconds == domain.budget.seconds == 120


def test_advice_that_runs_out_of_time_says_so_and_keeps_the_answer(monkeypatch):
    monkeypatch.setattr(conclude, "SETTLING_SECONDS", 0)
    result = solve(KNOWN, "P(T)", max_nodes=1)
    assert result.label == "underdetermined"
    assert result.settle[-1].endswith("was found in time.")
