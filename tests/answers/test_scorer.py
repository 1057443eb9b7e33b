"""`Scorer`: the verdict of `check`, with no exception for any answer."""

import pickle
import random
import sys
from dataclasses import replace
from pathlib import Path

import anyio
import pytest

from reason_tree import InputError, Scorer, check, verify
from reason_tree.contract import Candidate, Domain, Refuted, Rejected, Solved, Verifier, read_text
from reason_tree.run.json_lines import read_problems
from reason_tree.search.meter import OutOfBudget
from reason_tree.trust.plugins import load_domain
from toys import Counting

HAND, RIGHT = "3 3 8 8", "8/(3-8/3)"
ANSWERS = {RIGHT: "solved", "3+3+8+8": "refuted", "no solution": "refuted", "Hm.": "unknown"}

score = Scorer("arithmetic")


def equal(number, answer, certificate):
    return (Solved if answer == number else Refuted)(f"It is {answer}.")


def guessing(read=lambda run, text: Candidate(int(text), {}), verify=equal, **more):
    verifier = Verifier("guess", int, verify, **more)
    return Domain(
        name="guess", problem=int, adapter=lambda run: Counting(), judge=read, verifier=verifier
    )


@pytest.mark.parametrize(("answer", "outcome"), ANSWERS.items())
def test_only_a_verified_right_answer_is_rewarded(answer, outcome):
    found = score(HAND, answer)
    assert (found.outcome, found.reward) == (outcome, outcome == "solved")
    assert found.result.outcome == outcome
    assert found.feedback == (found.result.claim or found.result.reason.message)


@pytest.mark.parametrize("answer", [RIGHT, "3+3+8+8", "no solution"])
def test_the_result_is_that_of_check(answer):
    result, timeless = score(HAND, answer).result, {"search": {"seconds"}}
    assert result.model_dump(exclude=timeless) == check("arithmetic", HAND, answer).model_dump(
        exclude=timeless
    )
    assert verify(result)


@pytest.mark.parametrize(
    "answer",
    [
        None,
        "",
        b"\xff",
        "\ud800",
        "\0",
        float("nan"),
        [],
        {"a": object()},
        "(" * 9999,
        "-",
        10**5000,
    ],
    ids=lambda answer: type(answer).__name__,
)
def test_no_answer_raises(answer):
    found = score(HAND, answer)
    assert (found.reward, found.result.label) == (0, "unverified")
    assert found.result.model_dump_json()


def test_no_jumble_of_marks_raises():
    pieces = ["<answer>", "</answer>", "<think>", "</think>", "\\boxed{", "}", "**", "```\n", "`"]
    pieces += ["Answer: ", "\n", "3", "8", "/0", "(", ")", "'", "=", "٣", "²", "@@"]
    chance = random.Random(0)
    for _ in range(500):
        assert score(HAND, "".join(chance.choices(pieces, k=chance.randrange(12)))).reward == 0


@pytest.mark.parametrize("problem", ["3 x 8", {"numbers": []}, "no-such-file.txt"])
def test_a_bad_problem_raises(problem):
    with pytest.raises(InputError):
        score(problem, RIGHT)


def test_a_bad_problem_raises_even_if_only_the_reader_finds_it_so():
    def broken(*_):
        raise InputError("the table is missing")

    with pytest.raises(InputError, match="table"):
        Scorer(replace(guessing(broken), adapter=broken))(1, "1")
    assert Scorer(guessing(broken))(1, "1").feedback.endswith("the table is missing")


def test_no_solution_does_not_raise_where_nothing_can_be_searched():
    def cannot(run):
        raise InputError("this option is for check", "usage")

    assert "cannot run" in Scorer(replace(guessing(), adapter=cannot))(1, "no solution").feedback


def test_a_plugin_that_crashes_on_an_answer_scores_zero():
    assert "ValueError" in Scorer(guessing())(7, "seven").feedback
    assert Scorer(guessing())(7, "It is **7**.").reward == 1
    assert Scorer(guessing(verify=lambda *_: sys.exit(0)))(7, "7").outcome == "unknown"


@pytest.mark.slow
def test_a_verifier_that_never_ends_is_stopped():
    def spin(*_):
        while True:
            pass

    assert (
        Scorer(guessing(verify=spin, timeout=0.1))(7, "7").result.reason.code == "verifier_timeout"
    )


def test_an_answer_is_never_a_path(tmp_path):
    domain = guessing(lambda run, text: Candidate(int(read_text(text)), {}))
    (key := tmp_path / "key").write_text("7")
    assert check(domain, 7, str(key)).outcome == "solved"
    assert Scorer(domain)(7, str(key)).outcome == "unknown"
    with pytest.raises(InputError, match="itself"):
        check(domain, 7, f"<answer>{key}</answer>")


def test_a_number_for_facts_that_contradict_each_other_earns_nothing():
    problem = {"facts": ["P(a) = 0.5", "P(a and b) = 0.7"], "question": "P(b)"}
    scores = Scorer("probability").batch([problem] * 2, ["0.7", "No solution."])
    assert [each.reward for each in scores] == [0, 1]


@pytest.mark.slow
@pytest.mark.parametrize(
    "piece", ["~", "`", " **a", "\\boxed{", "Answer:\n", "'a ", " /*", "<answer>"]
)
def test_a_flood_of_marks_is_read_to_its_end(piece):
    assert score(HAND, piece * (900_000 // len(piece))).outcome == "unknown"


def test_an_async_verifier_is_awaited():
    async def later(*arguments):
        await anyio.sleep(0)
        return equal(*arguments)

    scores = Scorer(guessing(verify=later)).batch([7, 7], ["7", "8"])
    assert [each.outcome for each in scores] == ["solved", "refuted"]


def test_every_form_gives_the_same_outcomes_in_order():
    hands, expected = [HAND] * len(ANSWERS), [*ANSWERS.values()]

    async def inside_a_loop():
        each = [await score.score_async(HAND, answer) for answer in ANSWERS]
        return each, await score.batch_async(hands, ANSWERS), score.batch(hands, ANSWERS)

    for scores in anyio.run(inside_a_loop):
        assert [each.outcome for each in scores] == expected


def test_a_scorer_and_its_scores_can_be_pickled():
    copy = pickle.loads(pickle.dumps(Scorer("arithmetic", target=107, subset=True)))
    found = pickle.loads(pickle.dumps(copy({"numbers": [100, 7, 3]}, "100 + 7")))
    assert (found.reward, verify(found.result).status) == (1, "confirmed")


@pytest.mark.parametrize("domain", ["arithmetic", "chess", "probability", "schedule", "sql"])
@pytest.mark.parametrize(
    "question", ["What is the chance of rain?", "Make 24. Use 3, 3, 8 and 8. " + "Be quick. " * 40]
)
def test_a_question_in_prose_is_told_the_format(domain, question):
    with pytest.raises(InputError) as raised:
        Scorer(domain)(question, "1")
    assert "No such file" not in raised.value.message
    assert "too long" not in raised.value.message


def test_a_missing_file_with_spaces_in_its_name_is_still_missing():
    with pytest.raises(InputError, match="No such file"):
        Scorer("probability")(Path("my two new scanners.yaml"), "1")


def test_a_file_of_answered_rows_can_also_be_read_as_problems(tmp_path):
    (rows := tmp_path / "rows.jsonl").write_text('{"numbers": [4, 6], "answer": "4*6"}\n' * 2)
    problems = read_problems(load_domain("arithmetic").problem, str(rows), {})
    assert [problem.target for problem in problems] == [24, 24]


@pytest.mark.parametrize("error", [InputError("odd", field="answer"), InputError("--answer: odd")])
def test_an_error_about_the_answer_is_never_laid_on_the_problem(error):
    def failing(*_):
        raise error

    found = Scorer(replace(guessing(failing), adapter=failing))(1, "1")
    assert (found.reward, found.result.reason.code) == (0, "unreadable_answer")


@pytest.mark.parametrize(
    ("verdict", "proof", "answer"), [(Refuted, {}, "7"), (Rejected, {}, "8"), (Refuted, None, "7")]
)
def test_a_mark_is_read_only_if_the_readers_own_answer_was_malformed(verdict, proof, answer):
    domain = guessing(lambda run, text: Candidate(text[0], proof), lambda *_: verdict("No."))
    assert check(domain, 8, "7, not **8**").answer == answer


def test_text_that_cannot_be_checked_stays_whole():
    domain = guessing(lambda run, text: Candidate(text))
    assert check(domain, 8, "7, not **8**").answer == "7, not **8**"


def test_a_reader_that_runs_out_of_model_calls_gives_no_verdict():
    def read(run, text):
        raise OutOfBudget("calls")

    result = check(guessing(read), 8, "8")
    assert (result.outcome, result.answer, result.reason.code) == ("unknown", None, "budget")
