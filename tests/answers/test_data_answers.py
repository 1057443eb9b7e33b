"""An answer that is given as data: the verifier sees it as it is, and then the domain's reader."""

import pytest

from reason_tree import InputError, check
from reason_tree.contract import Candidate, Domain, Refuted, Rejected, Solved, Verifier
from toys import Counting, count_up


def wanting(right, *, strict=False, **parts):
    """A domain with one right answer. A strict verifier rejects an answer of another type."""

    def verify(problem, answer, certificate):
        if strict and type(answer) is not type(right):
            return Rejected(f"{answer!r} has another form")
        return (Solved if answer == right else Refuted)(f"It is {answer!r}.")

    verifier = Verifier("wanting", int, verify)
    return Domain(
        name="wanting", problem=int, adapter=lambda run: Counting(), verifier=verifier, **parts
    )


def as_text(run, text):
    return Candidate(text, {})


def unreadable(run, text):
    raise InputError("--answer: that is no answer")


@pytest.mark.parametrize("parts", [{"judge": unreadable}, {"conclude": lambda run, found: None}])
def test_a_list_is_the_answer_itself_where_a_domain_has_a_form_of_its_own(parts):
    assert check(wanting([1, 2], **parts), 3, [1, 2]).outcome == "solved"


def test_right_data_is_not_read_again():
    assert check(wanting({"a": "b"}, judge=as_text), 3, {"a": "b"}).outcome == "solved"


@pytest.mark.parametrize(
    "answer", [["add", "add"], {"actions": ["add", "add"]}, {"plan": ["add", "add"]}]
)
def test_actions_may_be_a_list_under_any_one_key(answer):
    assert check(Counting(), 3, answer, verifier="replay").outcome == "solved"


def test_a_list_is_read_as_actions_before_any_verifier_can_refute_it():
    assert check(wanting({"actions": ["add"]}), 3, ["add"]).outcome == "solved"


def test_data_that_is_refuted_stands_where_no_reader_could_mean_more():
    domain = wanting({"actions": ["add"]})
    assert check(domain, 3, {"plan": "add"}).outcome == "refuted"


def test_two_keys_are_never_read_as_actions():
    answer = {"plan": "add; add", "why": "it adds"}
    result = check(Counting(), 3, answer, verifier=count_up)
    assert (result.outcome, result.answer) == ("unknown", answer)


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ({"word": "b"}, "b"),
        ({"number": 1}, "{'number': 1}"),
        ({"word": "b", "why": "c"}, "{'word': 'b', 'why': 'c'}"),
        ([1], "[1]"),
    ],
)
def test_the_reader_gets_a_lone_text_or_else_the_whole(answer, text, strict):
    assert check(wanting(text, strict=strict, judge=as_text), 3, answer).outcome == "solved"


@pytest.mark.parametrize("judge", [as_text, unreadable])
def test_a_refutation_is_of_the_data_as_it_was_given(judge):
    result = check(wanting("a", judge=judge), 3, {"word": "b"})
    assert (result.outcome, result.answer) == ("refuted", {"word": "b"})


def test_data_of_another_form_gets_the_readers_verdict_or_its_error():
    result = check(wanting("a", strict=True, judge=as_text), 3, {"word": "b"})
    assert (result.outcome, result.answer) == ("refuted", "b")
    with pytest.raises(InputError, match="that is no answer"):
        check(wanting("a", strict=True, judge=unreadable), 3, {"word": "b"})
