"""The answer in a model's reply: found by its marks, and never picked from several."""

import pytest

from reason_tree import InputError, Scorer, check
from reason_tree.run import extractor
from toys import Counting

RIGHT, WRONG = "8/(3-8/3)", "3+3+8+8"
FORMS = [
    "<answer>{}</answer>",
    "<think>Isn't it `x`? <answer>9</answer></think>\n<answer>\n{}\n</answer>",
    "It goes in <answer> tags.\n<answer>{}</answer> Done.",
    "maybe **9**\n</think>\n\n{}",
    "Here: <answer>{}",
    "So we get \\boxed{{{}}}.",
    "\\[ \\boxed{{\\text{{{}}}}} \\]",
    "Try this:\n```text\n{}\n```\nIt works.",
    "```xml\n<answer>{}</answer>\n```",
    "**Step 1:** think.\nThe best is **{}**.",
    "Use `{}` here.",
    "5 / 2 = 2.5 (left: 2.5)\nAnswer: {}",
    "Work.\r\n**Answer:** {}\r\nThis uses each one.\r\n",
    "Work.\n**Final Answer: {}**",
    "Answer: 9\nWait, no.\nFinal answer: **{}**",
    "### Answer\n\n```\n{}\n```",
    "After some thought, the answer is {}.",
    "<answer>{0}</answer> Again: <answer> {0} </answer>",
    "Let's see -- <answer>{}</answer>",
    "Let me check if the answer is right: it is.\n\nAnswer: {}",
    "Answer: {}\n\nWait, 3 - 8/3 = 1/3.",
    "**{0}**, or {0} = 24.",
    "Answer: {0}\n\nSee if the answer is right.\n\nAnswer: {0}",
    "So it works. Final answer: {}",
    "So it works. **Answer:** {}",
]
SEVERAL = [
    "**{0}**, or maybe it is impossible.",
    "<answer>{}</answer> <answer>{}</answer>",
    "\\boxed{{{}}} or \\boxed{{{}}}",
    "Either **{}** or **{}**",
    "```\n{}\n```\n```\n{}\n```",
    "Answer: {}\nAnswer: {}",
    "The answer is: {}\nThe answer is: {}",
    "Answer: {} or {}",
    "Answer: {}\nOr else {}.",
    "<answer>{}\n{}</answer>",
    "Answer: {}\n\nOr {}",
    "Answer: {}\nActually no, it is {}.",
    "Answer: {}\nOn reflection, the answer is {}.",
    "<answer>{}<answer>{}</answer>",
    "<answer>\\boxed{{{}}} or {}</answer>",
    "**{}** or {}",
]
LITERALS = [
    "SELECT '<answer>1</answer>' AS a, 2**3 + 4**2 AS b -- the answer is </think>",
    "SELECT 'one\nAnswer: 2\n```\nx\n```' /* **bold** <think> */",
    "--- x\n+++ x\n@@ -1,4 +1,4 @@\n ```\n Answer: `1`\n\n-**a**\n+<answer>b</answer>\n ```\n",
]

score = Scorer("arithmetic")


@pytest.mark.parametrize("form", FORMS)
def test_a_marked_answer_gets_its_own_verdict(form):
    assert score("3 3 8 8", form.format(RIGHT)).outcome == "solved"
    assert score("3 3 8 8", form.format(WRONG)).outcome == "refuted"


@pytest.mark.parametrize("form", FORMS)
def test_a_domain_with_no_reader_of_its_own_takes_the_same_marks(form):
    assert check(Counting(), 3, form.format("add; add"), verifier="replay").outcome == "solved"


@pytest.mark.parametrize("form", SEVERAL)
@pytest.mark.parametrize("guesses", [(RIGHT, WRONG), (WRONG, RIGHT)])
def test_several_guesses_earn_nothing(form, guesses):
    assert score("3 3 8 8", form.format(*guesses)).outcome == "unknown"


@pytest.mark.parametrize("text", [f"<think><answer>{RIGHT}</answer>", f"<think>{RIGHT}</think>"])
def test_a_thought_is_no_answer(text):
    assert score("3 3 8 8", text).result.reason.code == "no_answer"


@pytest.mark.parametrize("text", LITERALS)
def test_a_query_or_a_diff_holds_no_marks(text):
    assert (extractor.stated(text), extractor.marked(text)) == (text, None)


@pytest.mark.parametrize("text", LITERALS)
def test_a_query_or_a_diff_comes_out_of_its_tags_whole(text):
    assert extractor.stated(f"Here.\n<answer>\n{text}\n</answer>").strip() == text.strip()


def test_an_action_with_marks_in_its_name_stays_whole():
    class Marked(Counting):
        def describe(self, state, action):
            return f"run `{action}` **now**"

    assert check(Marked(), 3, "run `add` **now**\n" * 2, verifier="replay").outcome == "solved"


def test_check_says_that_there_are_several():
    with pytest.raises(InputError) as raised:
        check("arithmetic", "3 3 8 8", SEVERAL[0].format(RIGHT, WRONG))
    assert raised.value.code == "several_answers"


def test_a_move_in_a_sentence():
    result = check("chess", "r6k/6pp/7N/8/8/1Q6/8/6K1 w - -", "The best move is **Qg8+**.")
    assert (result.outcome, result.answer["san"]) == ("solved", "Qg8+")


@pytest.mark.slow
class TestFreeText:
    def test_that_passes_whole_stays_whole(self):
        essay = "It is **bold**.\nAnswer: 153"
        assert check("think", "Why?", essay, check="grep -q bold").answer == {"text": essay}

    def test_that_fails_whole_is_read_by_its_mark(self):
        result = check("think", "Why?", "So \\boxed{153}.", check='test "$(cat)" = 153')
        assert (result.outcome, result.answer) == ("solved", {"text": "153"})

    def test_with_several_marks_keeps_its_refutation(self):
        result = check("think", "Why?", "**7** or **153**", check='test "$(cat)" = 153')
        assert result.outcome == "refuted"


@pytest.mark.parametrize(
    "thought", ["Hmm -- no.", "```python\nprint(1)\n", "Back in the '90s", "See /* this", 'A " b']
)
@pytest.mark.parametrize(
    "reply",
    ["\nAnswer: {}", "<answer>{}</answer>", "\n\n{}", "\n```\n{}\n```\nAs '+' and \"-\" do."],
)
def test_nothing_left_open_in_a_thought_hides_its_end(thought, reply):
    for tried, given, outcome in [(RIGHT, WRONG, "refuted"), (WRONG, RIGHT, "solved")]:
        text = f"Try <answer>{tried}</answer>\n{thought}</think>{reply.format(given)}"
        assert score("3 3 8 8", text).outcome == outcome


@pytest.mark.parametrize(
    "text",
    [
        "SELECT 'a\n</think>\nb', 'c' FROM t",
        "SELECT a -- up to </think>\nFROM t",
        'SELECT "</think>" FROM t',
        "```sql\nSELECT 'a\n</think>\n'\n```",
        "```diff\n@@ -1 +1,2 @@\n a\n+</think>\n",
    ],
)
def test_a_query_or_a_diff_may_hold_the_end_of_a_thought(text):
    assert extractor.stated(text) == text


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("**0.25**, or 25%.", "0.25"),
        ("**1/4** or 0.25", "1/4"),
        ("**0.333** or 1/3", "0.333"),
        ("**100+7** or 107", "100+7"),
        ("**1+2** or so I think", "1+2"),
    ],
)
def test_the_value_of_an_answer_is_no_second_guess(text, answer):
    assert extractor.marked(text) == answer


@pytest.mark.parametrize(
    "text", ["100 + 7 = 107, so the answer is 107.", "`100 + 7` makes **107**."]
)
def test_the_bare_target_of_a_longer_statement_refutes_nothing(text):
    result = check("arithmetic", {"numbers": [100, 7], "target": 107}, text)
    assert (result.outcome, result.reason.code) == ("unknown", "ambiguous_answer")


def test_actions_may_be_given_as_a_result_holds_them():
    result = check(Counting(), 3, '{"actions": ["add", "add"]}', verifier="replay")
    assert (result.outcome, result.answer) == ("solved", {"actions": ["add", "add"]})


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("100 + 7 = 107, so the answer is 93.", "refuted"),
        ("The answer is 107.", "refuted"),
        ("<answer>100 + 7 = 107, so the answer is **107**.</answer>", "unknown"),
        ("100 + 7 = 107, so the answer is $\\boxed{107}$.", "unknown"),
        ("100 + 7 = 107, so the answer is **-107**.", "refuted"),
        ("100 + 7 = 107\nAnswer: so **107**", "unknown"),
        ("From 100 and 7, the answer is **107**.", "unknown"),
    ],
)
def test_only_the_target_beside_some_working_is_spared(text, outcome):
    assert score({"numbers": [100, 7], "target": 107}, text).outcome == outcome


def test_the_target_alone_may_be_the_right_answer():
    assert score({"numbers": [7], "target": 7}, "With 1 number, the answer is 7.").reward == 1


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("1 <think>a</think>+ 'x'", "1 + 'x'"),
        ("1 <think>'a'</think>+ 2", "1 + 2"),
        ("Hmm -- no.</think>1\nis the dogs' share", "1\nis the dogs' share\n"),
        ("SELECT '90s </think>\nSELECT '+'", "SELECT '+'"),
        ('A " b</think> Answer: "+"', 'Answer: "+"'),
        ('<think>a "b </think>" c', '" c'),
        ("<think>```\nopen</think>1", "1"),
        ("1 <think>a</think>+ <think>b</think>2", "1 + 2"),
        ("1 <think>a <think>b</think>+ 2", "1 + 2"),
        ("1 <think>a</think>+ 2 <think>never closed", "1 + 2"),
        ("a <think>b</think> c </think>2", "2"),
        ("<answer> </answer><answer>1</answer>", "1"),
        ("<answer>SELECT 1 -- </answer>\nFROM t</answer>", "SELECT 1 -- </answer>\nFROM t\n"),
        ("<answer>SELECT 1 /* </answer> */</answer>", "SELECT 1 /* </answer> */"),
        ("stray</answer> <answer>1</answer>", "1"),
        ('Say "a </think> b" and <answer>1</answer>', "1"),
        ("SELECT a -- hm </think>\n\nSELECT b", "SELECT b"),
    ],
)
def test_what_is_stated_leaves_out_each_thought(text, shown):
    assert extractor.stated(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        " \n",
        '"a </think> b"\nAnswer: 2',
        "-- a </think> 1</answer>",
        'Hm -- </think> "b',
        'A " b</think> "+"',
    ],
)
def test_a_tag_inside_something_else_ends_no_thought(text):
    assert extractor.stated(text) == text


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Answer: 1\nThe solution: 2", "1"),
        ("The answer is 1.\nSolution: add", "1"),
        ("The answer is 1.\n\n### Answer\n", "1"),
        ("My final answer is 1.\n\nAnswer: 2", "1"),
        ("Answer:\n1.\n2.", "1.\n2.\n"),
        ("The set {1, 2} gives \\boxed{3}", "3"),
        ("**Result**: **3**", "3"),
    ],
)
def test_the_strongest_mark_is_the_answer(text, answer):
    assert extractor.marked(text) == answer


@pytest.mark.parametrize("text", ["**0.25** or 0.3", "**1/4** or 1/3", "**25%** or 25"])
def test_another_value_is_a_second_guess(text):
    with pytest.raises(InputError, match="2 different answers"):
        extractor.marked(text)


@pytest.mark.slow
def test_a_text_past_the_limit_is_read_as_it_is():
    longest = "<answer>**1**</answer>".ljust(extractor.MAX_LENGTH)
    assert (extractor.stated(longest), extractor.marked(longest)) == ("**1**", "1")
    assert (extractor.stated(longest + " "), extractor.marked(longest + " ")) == (
        longest + " ",
        None,
    )
