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
