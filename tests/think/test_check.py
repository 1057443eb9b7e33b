"""The user's command as the verifier."""

import json
import shutil
import sys
import time
from hashlib import sha256
from pathlib import Path
from types import SimpleNamespace

import anyio
import pytest

import reason_tree
from reason_tree.contract import InputError
from reason_tree_verifiers.shared.sandbox.processes import Finished, Place
from reason_tree_verifiers.think import verify as think

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples/think"
PYTHON = f"{sys.executable} -IS"


def check(command, answer="42", **options):
    return reason_tree.check("think", "What is it?", answer, check=command, **options)


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("logic-grid", "Baker, pilot, nurse", ["nurse, pilot, baker", "baker, nurse, pilot", "a"]),
        ("domino-tilings", "153", ["41", "152 or 153"]),
        ("orbit-transfer", "3.89 km/s", ["3.88", "3.90"]),
        ("definite-integral", "5.870", ["5.869", "nan"]),
    ],
)
def test_each_example_accepts_its_answer_alone(name, right, wrong):
    outcomes = [
        reason_tree.check("think", EXAMPLES / f"{name}.yaml", answer).outcome
        for answer in [right, *wrong]
    ]
    assert outcomes == ["solved"] + ["refuted"] * len(wrong)


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("grep -qx 42", "solved"),
        ("grep -qx 43", "refuted"),
        (f"{sys.executable} -c 'assert input() == \"43\"'", "refuted"),
        (f"{sys.executable} -c 'import no_such_module'", "unknown"),
        (f"{sys.executable} -c 'if'", "unknown"),
        (f"{sys.executable} no_such_script.py", "unknown"),
        ("no-such-command", "unknown"),
        ("kill -9 $$", "unknown"),
        ("exit 2", "unknown"),
        (None, "unknown"),
        ("no-such-command | grep -q 42", "unknown"),
        ("no-such-command; grep -q 42", "unknown"),
        ('test "$(cat)" = "$(cat no-such-key)"', "unknown"),
        (f"{PYTHON} -m no_such_module", "unknown"),
        (f"{PYTHON} -c 'raise KeyError(\"x\" * 9000)'", "unknown"),
        (f"{PYTHON} -c '1 / 0' | grep -q 42", "unknown"),
    ],
)
def test_only_a_verdict_verifies(command, outcome):
    assert check(command).outcome == outcome


@pytest.mark.parametrize(
    "command",
    ["true", "grep -q 43 || true", "grep 43 | cat", f"{PYTHON} -c 'print(int(input()) == 43)'"],
)
def test_a_check_that_cannot_fail_verifies_nothing(command):
    result = check(command)
    assert (result.label, result.reason.code) == ("unverified", "check_cannot_fail")
    assert '"53"' in result.reason.message


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("test $(cat) -gt 10", "42"),
        ("test $(cat) -lt 90", "42"),
        ("grep -q .", "anything"),
        ("test $(wc -c) -lt 9", "short"),
        ("grep -qx 42 || exit 2", "42"),
    ],
)
def test_a_check_may_accept_many_answers_or_crash_on_the_wrong_ones(command, answer):
    assert check(command, answer).outcome == "solved"


@pytest.mark.parametrize("later", ["grep -qx 43", "no-such-command; grep -qx 42"])
def test_a_check_that_does_not_repeat_verifies_nothing(tmp_path, later):
    result = check(f"if mkdir {tmp_path}/once 2>&-; then grep -qx 42; else {later}; fi")
    assert (result.label, result.reason.code) == ("unverified", "flaky")


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("exit 125", "rejected"),
        ("exit 126", "verifier_could_not_run"),
        ("cat no-such-key", "verifier_could_not_run"),
    ],
)
def test_a_crash_costs_one_answer_and_a_broken_check_the_run(command, code):
    assert check(command).reason.code == code


BASHISM = 'read a; if [ "$a" == 42 ]; then exit 0; else exit 1; fi'


@pytest.mark.parametrize(("answer", "outcome"), [("42", "solved"), ("41", "refuted")])
def test_a_check_written_for_bash_gives_its_verdict(answer, outcome):
    result = check(BASHISM, answer)
    assert (result.outcome, result.problem["shell"]) == (outcome, "bash")
    assert reason_tree.verify(result, run_code=True).status == "confirmed"


def test_a_shell_that_is_stated_is_kept():
    stated = {"question": "Which?", "check": "echo $0; exit 1; [[ a ]]", "shell": "sh"}
    result = reason_tree.check("think", stated, "42")
    assert (result.details["check_output"], result.warnings) == ("/bin/sh", [])


@pytest.mark.parametrize("status", [0, 1])
def test_a_check_whose_tool_complains_gives_no_verdict_and_is_quoted(status):
    result = check(f"grep -q 42 . || exit {status}")
    assert result.label == "unverified" and "grep: .: Is a directory" in result.reason.message


def test_a_check_that_explains_on_standard_error_still_refutes():
    assert check('echo "diff: $((43 - $(cat)))" >&2; false').outcome == "refuted"


def test_a_long_answer_is_quoted_by_its_digest():
    claims = [check("grep -q x", "x" * length).claim for length in (200, 201)]
    assert claims[0] == f'The command `grep -q x` accepts the answer "{"x" * 200}"'
    assert claims[1].endswith(f'x" and has the SHA-256 {sha256(b"x" * 201).hexdigest()}')


def test_the_answer_is_never_part_of_the_command(tmp_path):
    answer = f"$(touch {tmp_path}/a); touch {tmp_path}/b"
    assert check("cat; false", answer).details["check_output"] == answer
    assert list(tmp_path.iterdir()) == []


def test_the_check_gets_no_key_and_its_output_is_bounded(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    result = check("yes | head -c 2000000; echo key=$OPENAI_API_KEY; false")
    assert result.details["check_output"].endswith("key=")
    assert len(result.details["check_output"]) <= 4000


@pytest.mark.parametrize(("ending", "label"), [("wait", "unverified"), ("true", "verified")])
def test_nothing_outlives_the_check(tmp_path, ending, label):
    beats = tmp_path / "beats"
    beating = f"touch {beats}; while true; do echo >> {beats}; sleep 0.02; done &"
    result = check(f"{beating} {ending} && grep 42", verify_timeout=2 if ending == "wait" else 60)
    time.sleep(0.1)
    size = beats.stat().st_size
    time.sleep(0.2)
    assert (result.label, beats.stat().st_size) == (label, size)


def test_verify_runs_the_check_only_when_allowed_and_unchanged(cli, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "quiz")
    saved = tmp_path / "saved.json"
    solved = cli(
        "check", "think", "quiz/domino-tilings.yaml", "--answer", "153", "-o", saved, cwd=tmp_path
    )
    unasked = cli("verify", saved, cwd=tmp_path)
    assert (solved.returncode, unasked.returncode) == (0, 3)
    assert "python3 checks.py" in unasked.stdout
    assert cli("verify", saved, "--run-code").returncode == 0
    (tmp_path / "quiz/checks.py").write_text("")
    assert reason_tree.verify(saved, run_code=True).status == "unchecked"


@pytest.mark.parametrize(
    "forgery",
    [
        {"answer": {"text": "x" * 300 + "43"}},
        {"answer": {"text": "x" * 300 + "42", "more": 1}},
        {"answer": {"text": 42}},
        {"certificate": {"trust": "me"}},
        {"problem": {"question": "What is it?"}},
        {"problem": {"question": "What is it?", "check": "grep -q x"}},
    ],
)
def test_a_forged_result_is_rejected(forgery):
    honest = json.loads(check("grep -q 4", "x" * 300 + "42").model_dump_json())
    assert reason_tree.verify(honest, run_code=True).status == "confirmed"
    assert reason_tree.verify(honest | forgery, run_code=True).status == "rejected"


def test_a_files_check_runs_beside_it_and_a_typed_one_here(tmp_path, monkeypatch):
    (tmp_path / "quiz").mkdir()
    (tmp_path / "quiz/q.yml").write_text("\ufeffquestion: What?\r\ncheck: grep -qxf key\r\n")
    (tmp_path / "quiz/key").write_text("beside\n")
    (tmp_path / "key").write_text("here\n")
    monkeypatch.chdir(tmp_path)
    assert reason_tree.check("think", "quiz/q.yml", "beside").outcome == "solved"
    assert (
        reason_tree.check("think", "quiz/q.yml", "here", check="grep -qxf key").outcome == "solved"
    )


def test_a_question_is_text_or_a_text_file(tmp_path):
    (tmp_path / "q.txt").write_text("Note: why?\n")
    for source in ["Note: why?", tmp_path / "q.txt", '{"question": "Note: why?"}']:
        assert reason_tree.check("think", source, "So.").problem["question"] == "Note: why?"


def test_a_blank_question_or_a_missing_file_is_bad_input(tmp_path):
    for source in [" ", tmp_path / "absent.yaml"]:
        with pytest.raises(InputError):
            reason_tree.check("think", source, "So.")


def test_a_check_whose_negation_yaml_would_drop_is_refused(tmp_path):
    (tmp_path / "q.yaml").write_text("question: Not 41?\ncheck: ! grep -q 41\n")
    with pytest.raises(InputError, match="line 2"):
        reason_tree.check("think", tmp_path / "q.yaml", "42")


def test_a_question_typed_as_text_never_names_a_command(tmp_path):
    pasted = f"question: Why?\ncheck: touch {tmp_path}/ran"
    assert reason_tree.check("think", pasted, "So.").label == "unverified"
    assert list(tmp_path.iterdir()) == []


def test_an_answer_that_is_not_utf_8_is_bad_input():
    with pytest.raises(InputError, match="--answer"):
        check("true", "caf\udce9")


def test_what_the_check_is_given(monkeypatch):
    """A decoy may make it hang, so each gets ten times as long as the answer took, and 5 s."""
    given = []

    async def run(place, command, seconds, text):
        given.append((text.rstrip("\n"), seconds, place.environment["OWN"], place.folder))
        return Finished(0)

    monkeypatch.setenv("OWN", "kept")
    monkeypatch.setattr(Place, "run", run)
    monkeypatch.setattr(think, "time", SimpleNamespace(monotonic=iter([100, 102]).__next__))
    problem = think.Question(question="What?", check="it")
    assert anyio.run(think.verify, problem, {"text": "9z"}, {}).code == "check_cannot_fail"
    decoys = [(text, 25) for text in ("0z", "9A", "", "9z or not 9z")]
    assert given == [(*each, "kept", Path()) for each in [("9z", None)] * 2 + decoys]


def test_verify_lists_the_check_that_it_would_run():
    assert think.verifier.commands(think.Question(question="What?", check="it")) == ["it"]
    assert think.verifier.commands(think.Question(question="What?")) == []
