import csv
import json
import os
import shutil
import signal
import subprocess
import sys
from itertools import combinations_with_replacement
from pathlib import Path

import jsonschema
import pytest

from reason_tree import solve

COMMAND = [sys.executable, "-m", "reason_tree"]
HARD = "101 103 107 109 113 127 --target 999999999989"


def timeless(text):
    rows = [json.loads(line) for line in text.splitlines()]
    for row in rows:
        row.get("search", {}).pop("seconds", None)
    return rows


@pytest.fixture
def hands(tmp_path):
    path = tmp_path / "hands.txt"
    dealt = list(combinations_with_replacement(range(1, 7), 4))
    path.write_text("".join(" ".join(map(str, hand)) + "\n" for hand in dealt))
    return path


@pytest.fixture
def saved(tmp_path):
    def save(hand="3 3 8 8", **changes):
        path = tmp_path / "result.json"
        path.write_text(json.dumps(solve("arithmetic", hand).model_dump() | changes, indent=2))
        return path

    return save


@pytest.mark.parametrize(
    ("arguments", "status", "first"),
    [
        ("solve arithmetic 3 3 8 8", 0, "SOLVED (VERIFIED)"),
        ("solve arithmetic 1 1 1 1", 1, "NO SOLUTION (VERIFIED)"),
        ("check arithmetic 1 25 --answer 1+25", 1, "REFUTED (VERIFIED)"),
        ("check arithmetic 1 25 --answer -1*25", 1, "REFUTED (VERIFIED)"),
        ("solve --max-nodes 5 arithmetic 3 3 8 8", 3, "UNKNOWN (UNVERIFIED)"),
    ],
)
def test_leads_with_outcome_and_label(cli, arguments, status, first):
    ran = cli(*arguments.split())
    assert (ran.returncode, ran.stdout.startswith(first)) == (status, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "give a command"),
        ("slove", "Did you mean 'solve'?"),
        ("solve", "give a domain"),
        ("solve arithmatic 1", "Did you mean 'arithmetic'?"),
        ("solve arithmetic 1 --max-node 3", "Did you mean '--max-nodes'?"),
        ("solve arithmetic 1 --max-nodes 0", "--max-nodes: must be at least 1, not 0"),
        ("solve arithmetic 1 --timeout nan", "--timeout"),
        ("solve arithmetic 1 --strategy bean", "Did you mean 'beam'?"),
        ("solve arithmetic 1 --propose", "need a model"),
        ("solve arithmetic 1 --resume", "--resume needs -o"),
        ("solve arithmetic 1 -o nowhere/result.json", "cannot write"),
        ("solve arithmetic README.md -o README.md", "would be overwritten"),
        ("solve arithmetic missing.txt", "cannot read missing.txt"),
        ("check arithmetic 1", "give --answer"),
        ("check arithmetic 1 --answer 1 -o x.json --resume", "--resume is for solve"),
        ("verify missing.json", "cannot read missing.json"),
        ("verify README.md", "not a result"),
        ("show pyproject.toml", "not a result"),
    ],
)
def test_bad_usage_gets_one_clear_error(cli, arguments, message):
    ran = cli(*arguments.split())
    assert (ran.returncode, ran.stdout) == (2, "")
    assert message in ran.stderr


def test_an_output_never_replaces_a_file_that_the_problem_names(cli, tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "examples/sql", tmp_path, dirs_exist_ok=True)
    ran = cli("solve", "sql", "net-revenue.yaml", "--csv", "orders.csv", cwd=tmp_path)
    assert (ran.returncode, "would be overwritten" in ran.stderr) == (2, True)


def test_errors_are_json_too(cli):
    error = cli("solve", "arithmetic", "1", "--jobs", "x", "--json").json["error"]
    assert (sorted(error), error["field"]) == (["code", "field", "message", "row"], "jobs")


def test_a_result_fits_the_published_schema(cli):
    schema = json.loads((Path(__file__).parents[2] / "docs/result.schema.json").read_text())
    jsonschema.validate(cli("solve", "arithmetic", "3 3 8 8", "--json").json, schema)


class TestVerify:
    def test_confirms_an_honest_file_whatever_its_outcome(self, cli, saved):
        assert cli("verify", saved("1 1 1 1")).returncode == 0
        assert cli("verify", saved("1 1 1 1"), "--expect", "solved").returncode == 1
        assert cli("verify", "-", "--expect", "solved", input=saved().read_text()).returncode == 0

    def test_rejects_a_changed_file(self, cli, saved):
        ran = cli("verify", saved(answer={"expression": "8 * 3"}), "--json")
        assert (ran.returncode, ran.json["status"]) == (1, "rejected")

    def test_a_guess_has_nothing_to_check(self, cli, tmp_path):
        cli("solve", "arithmetic", "3 3 8 8", "--max-nodes", "1", "-o", tmp_path / "r.json")
        assert cli("verify", tmp_path / "r.json").returncode == 3

    def test_one_bad_result_among_many_decides_the_status(self, cli, saved):
        honest = json.loads(saved().read_text())
        rows = "".join(f"{json.dumps(honest | each)}\n" for each in ({}, {"claim": "So."}, {}))
        ran = cli("verify", "-", input=rows)
        assert (ran.returncode, "REJECTED: solved (verified)  -, line 2" in ran.stdout) == (1, True)
        assert cli("verify", "-", input=rows[:-9]).returncode == 2

    def test_a_later_format_asks_for_an_upgrade(self, cli, saved):
        assert "upgrade" in cli("verify", saved(format=2)).stderr


def test_show_is_marked_as_recorded_and_keeps_text_as_text(cli, saved):
    ran = cli("show", saved(answer_text="[red]x[/red] \x1b[2J :smile:"))
    assert "as recorded" in ran.stdout
    assert r"[red]x[/red] \x1b[2J :smile:" in ran.stdout


class TestManyProblems:
    def test_two_jobs_give_the_same_rows_as_one(self, cli, hands):
        one, two = (cli("solve", "arithmetic", hands, "--json", "--jobs", n) for n in (1, 2))
        assert timeless(one.stdout) == timeless(two.stdout)
        assert (len(one.rows), one.returncode, two.returncode) == (126, 1, 1)
        assert "126 problems" in two.stderr

    def test_a_bad_row_does_not_stop_the_rest(self, cli, tmp_path):
        files = ["-o", tmp_path / "out.jsonl", "--csv", tmp_path / "out.csv"]
        ran = cli("solve", "arithmetic", "-", "--json", *files, input="24\n=1 2\n-1 -24\n")
        assert [row.get("outcome") for row in ran.rows] == ["solved", None, "solved"]
        assert (ran.returncode, ran.rows[1]["error"]["row"]) == (2, 2)
        with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
            assert [row["outcome"] for row in csv.DictReader(file)] == ["solved", "error", "solved"]
        assert "2 confirmed" in cli("verify", tmp_path / "out.jsonl").stderr

    def test_a_spreadsheet_gets_no_formula(self, cli, tmp_path):
        cli("check", "arithmetic", "1 2", "--answer", "-1+2", "--csv", tmp_path / "out.csv")
        assert ",'-1+2," in (tmp_path / "out.csv").read_text()

    @pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
    def test_resumes_after_a_kill(self, cli, hands, tmp_path, stop):
        kept = tmp_path / "kept.jsonl"
        arguments = ["solve", "arithmetic", hands, "--json", "--jobs", "2", "-o", kept]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen([*COMMAND, *arguments], **pipes) as process:
            process.stdout.readline()
            process.send_signal(stop)
            process.communicate(timeout=120)  # Ends only once the workers have gone too.
        assert process.returncode == (130 if stop == signal.SIGINT else -stop)
        finished = kept.read_text()
        assert 0 < finished.count("\n") < 126
        kept.write_text(finished + '{"format":1,"vers')
        cli(*arguments, "--resume")
        assert kept.read_text().startswith(finished)
        assert timeless(kept.read_text()) == timeless(cli(*arguments[:4]).stdout)

    @pytest.mark.parametrize("change", [["--target", "7"], ["--max-nodes", "9"]])
    def test_refuses_to_resume_another_run(self, cli, hands, tmp_path, change):
        arguments = ["solve", "arithmetic", hands, "-o", tmp_path / "kept.jsonl"]
        cli(*arguments, "--limit", "3")
        ran = cli(*arguments, "--resume", *change)
        assert (ran.returncode, "cannot resume" in ran.stderr) == (2, True)
        assert (tmp_path / "kept.jsonl").read_text().count("\n") == 3

    def test_resume_does_not_repeat_a_claim_that_was_edited(self, cli, hands, tmp_path):
        kept = tmp_path / "kept.jsonl"
        arguments = ["solve", "arithmetic", hands, "-o", kept, "--target", "4", "--limit", "2"]
        cli(*arguments)
        kept.write_text(kept.read_text().replace('"expression":"', '"expression":"1 + '))
        ran = cli(*arguments, "--resume")
        assert (ran.returncode, ran.stdout, "does not confirm" in ran.stderr) == (2, "", True)

    def test_solve_does_not_resume_from_the_rows_of_check(self, cli, hands, tmp_path):
        kept = ["-o", tmp_path / "kept.jsonl", "--limit", "2"]
        cli("check", "arithmetic", hands, "--answer", "1", *kept)
        assert "another command" in cli("solve", "arithmetic", hands, *kept, "--resume").stderr

    def test_resume_leaves_a_file_that_is_not_ours_alone(self, cli, hands, tmp_path):
        (tmp_path / "mine.json").write_text('{"precious": 1}')
        ran = cli("solve", "arithmetic", hands, "-o", tmp_path / "mine.json", "--resume")
        assert (ran.returncode, (tmp_path / "mine.json").read_text()) == (2, '{"precious": 1}')


def test_ctrl_c_after_progress_gives_the_result_so_far():
    ours, theirs = os.openpty()
    arguments = [*COMMAND, "solve", "arithmetic", *HARD.split(), "--json"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=theirs) as process:
        assert b"nodes" in os.read(ours, 200)
        process.send_signal(signal.SIGINT)
        result = json.loads(process.stdout.read())
    os.close(ours)
    os.close(theirs)
    assert (process.returncode, result["reason"]["code"]) == (130, "interrupted")
    assert not result["search"]["reproducible"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_does_not_cost_the_answer(cli):
    ran = cli("solve", "arithmetic", "3 8", "-o", "/dev/full")
    assert (ran.returncode, "8 * 3" in ran.stdout, "No space" in ran.stderr) == (2, True, True)


def test_one_domain_loads_no_other_and_no_model_client():
    code = "import sys, reason_tree; reason_tree.solve('arithmetic', '24'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"chess", "pydantic_ai", "reason_tree.llm", "icalendar", "duckdb"} & set(loaded)
