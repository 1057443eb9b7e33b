"""Answers as data, files of problems as JSON lines, and an answer for each row."""

import json
from pathlib import Path

import pytest

from kit.packages import expose
from reason_tree import check
from reason_tree.cli import _run
from reason_tree.contract import Candidate, Domain, Refuted, Solved, Verifier
from toys import Counting


@pytest.mark.parametrize("answer", [[[1, 2], [3, 4]], ["b", "a"], {"x": None, "y": [True]}])
def test_a_structured_answer_reaches_the_verifier_as_it_is(answer):
    domain = Domain(
        name="d",
        problem=int,
        adapter=lambda run: Counting(),
        conclude=lambda run, finding: Candidate(0, {}),
        verifier=Verifier(
            "d", int, lambda _, got, __: (Solved if got == answer else Refuted)("So.")
        ),
    )
    result = check(domain, 1, answer)
    assert (result.outcome, result.answer) == ("solved", answer)


@pytest.mark.parametrize("answer", [["add", "add"], ("add", "add"), {"actions": ["add", "add"]}])
def test_a_list_of_actions_is_still_one(answer):
    assert check(Counting(), 3, answer, verifier="replay").answer == {"actions": ["add", "add"]}


def test_a_built_in_domain_takes_its_own_answer_back():
    assert check("arithmetic", "3 8", {"expression": "3 * 8"}).outcome == "solved"


class TestAnswersFile:
    @pytest.fixture
    def outcomes(self, tmp_path, monkeypatch, capfd):
        monkeypatch.chdir(tmp_path)
        Path("hands.txt").write_text("3 8\n4 6\n2 12\n")

        def outcomes(answers, *flags):
            Path("answers").write_bytes(answers.encode())
            _run(["check", "arithmetic", "hands.txt", "--answers", "answers", "--json", *flags])
            rows = map(json.loads, capfd.readouterr().out.splitlines())
            return [row.get("outcome") or row["error"]["code"] for row in rows]

        return outcomes

    @pytest.mark.parametrize(
        "answers",
        [
            "3*8\n4+6\n2*12",
            "\ufeffAnswer\r\n3*8\r\n4+6\r\n2*12\r\n\r\n",
            "3*8\n\n4+6\n\n2*12\n",
            '{"answer": "3*8"}\n"4+6"\n{"answer": {"expression": "2*12"}}\n',
        ],
    )
    def test_each_row_gets_its_own(self, outcomes, answers):
        assert outcomes(answers) == ["solved", "refuted", "solved"]

    def test_an_empty_line_in_its_place_is_a_missing_answer(self, outcomes):
        assert outcomes("3*8\n\n2*12\n") == ["solved", "no_answer", "solved"]

    @pytest.mark.parametrize("answers", ["3*8\n2*12\n", "3*8\n4*6\n4*6\n2*12\n", '[\n"3*8"\n]\n'])
    def test_a_wrong_count_refutes_nothing(self, outcomes, answers):
        assert outcomes(answers) == ["bad_input"]

    def test_a_limit_needs_only_that_many(self, outcomes):
        assert outcomes("3*8\n", "--limit", "1") == ["solved"]

    def test_is_not_given_with_one_answer(self, outcomes):
        assert outcomes("1\n2\n3\n", "--answer", "3*8") == ["usage"]


@pytest.fixture
def river(cli, tmp_path):
    package = Path(__file__).parents[2] / "examples/tutorial"
    env = expose(package, package, tmp_path / "site")
    return lambda command, *flags, **more: cli(command, "river", *flags, "--json", env=env, **more)


@pytest.mark.parametrize("source", ["rivers.jsonl", "rivers.txt", "-"])
def test_a_plugin_reads_json_lines_with_no_code_of_its_own(river, tmp_path, source):
    text = '\ufeff{"pairs": 1}\r\n\r\n{"pears": 2}\r\n{"pairs": 4, "id": "four"}\r\n'
    for name in ("rivers.jsonl", "rivers.txt"):
        (tmp_path / name).write_text(text)
    first, bad, last = river("solve", source, cwd=tmp_path, input=text).rows
    assert (first["outcome"], bad["error"]["row"], last["outcome"]) == ("solved", 3, "no_solution")


def test_rows_may_hold_their_own_answers(river):
    rows = '{"pairs": 1, "answer": "MC"}\n{"pairs": 1, "answer": ["M"]}\n{"pairs": 1}\n'
    right, wrong, none = river("check", "-", "--answers", "input", "--jobs", 2, input=rows).rows
    assert (right["outcome"], wrong["outcome"]) == ("solved", "refuted")
    assert none["error"]["code"] == "no_answer"


def test_answers_in_another_order_are_refused(river, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"id": "b", "answer": "MC"}\n{"id": "a", "answer": "MC"}\n')
    ran = river("check", "-", "--answers", tmp_path / "a.jsonl", input='{"id": "a"}\n{"id": "b"}\n')
    assert "answer 1 is for 'b', but problem 1 is 'a'" in ran.json["error"]["message"]
