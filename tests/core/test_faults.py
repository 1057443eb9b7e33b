"""A full disk, a closed pipe, a killed worker and Ctrl-C, each for real."""

import csv
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import reason_tree
from kit.packages import expose
from llm.loopback import serving
from reason_tree.batch.row_file import open_rows
from reason_tree.contract import write_whole

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"
COMMAND = [sys.executable, "-P", "-m", "reason_tree"]
MOMENTS = int(os.environ.get("REASON_TREE_MOMENTS", 12))
"""How many moments each sweep interrupts at."""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    Path("hands.txt").write_text("3 8\n1 1\n4 6\n" * 10)
    Path("saved.json").write_text(reason_tree.solve("arithmetic", "3 8").model_dump_json())


def start(arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.PIPE}
    command = [*COMMAND, *arguments.split()]
    return subprocess.Popen(command, text=True, start_new_session=True, **pipes | options)


def finish(process):
    """Every child shares its standard error, so this ends only when none is left."""
    out, errors = process.communicate(timeout=120)
    assert "Traceback" not in (errors or ""), errors
    assert not [*Path().rglob("*.tmp")]
    return process.returncode, out, errors


def with_room_for(size):
    return {
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        "env": os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},  # Python would cut its own files.
    }


def saved_rows(name):
    text = Path(name).read_text() if Path(name).exists() else ""
    assert text[-1:] in ("", "\n")
    return [json.loads(line) for line in text.splitlines()]


class TestFullDisk:
    @pytest.mark.parametrize(
        "arguments",
        [
            *(f"solve arithmetic 3 8 {flag}" for flag in ("-o", "--csv", "--html", "--mermaid")),
            f"solve schedule {EXAMPLES}/schedule/first-slot.yaml --ics",
            f"solve schedule {EXAMPLES}/schedule/first-slot.yaml --save-problem",
        ],
        ids=lambda arguments: arguments.split()[-1],
    )
    def test_a_file_stays_as_it_was(self, arguments):
        Path("kept").write_text("before")
        status, out, errors = finish(start(f"{arguments} kept", **with_room_for(100)))
        assert (status, Path("kept").read_text()) == (2, "before")
        assert "cannot write kept: File too large" in errors
        assert "SOLVED" in out or "--save-problem" in arguments  # The answer is not lost.

    def test_a_file_of_rows_ends_with_a_whole_one_and_can_be_resumed(self):
        arguments = "solve arithmetic hands.txt -o rows.jsonl"
        assert finish(start(arguments, **with_room_for(5000)))[0] == 2
        assert 0 < len(saved_rows("rows.jsonl")) < 30
        assert finish(start(f"{arguments} --resume"))[0] == 1
        assert len(saved_rows("rows.jsonl")) == 30

    def test_a_summary_ends_with_a_whole_row(self):
        assert (
            finish(start("solve arithmetic hands.txt --csv rows.csv", **with_room_for(500)))[0] == 2
        )
        text = Path("rows.csv").read_text("utf-8-sig")
        assert (text[-1], {len(row) for row in csv.reader(text.splitlines())}) == ("\n", {12})

    def test_a_recording_gets_no_half_line(self):
        with serving({"answer": "8 * 3", "explanation": "It makes 24."}) as server:
            flags = " ".join(f"--{k.replace('_', '-')} {v}" for k, v in server.options.items())
            process = start(f"solve arithmetic 3 8 {flags} --record calls", **with_room_for(100))
            assert (finish(process)[0], saved_rows("calls")) == (2, [])

    def test_a_new_package_is_all_there_or_not_at_all(self):
        assert finish(start("new jugs", **with_room_for(600)))[0] == 2
        assert not Path("jugs").exists()

    def test_a_benchmark_is_frozen_and_run_whole_or_not_at_all(self):
        Path("data.csv").write_text("Puzzles\n" + "".join(f"{n} 24 {n}\n" for n in range(1, 9)))
        assert finish(start("freeze arithmetic data.csv", **with_room_for(500)))[0] == 2
        assert not Path("manifests/data.json").exists()
        assert all(map(saved_rows, Path("holdouts").rglob("*.jsonl")))
        assert finish(start("freeze arithmetic data.csv"))[0] == 0
        assert finish(start("bench manifests/data.json -o run", **with_room_for(6000)))[0] == 2
        [rows] = Path("run").glob("*.jsonl")
        assert len(saved_rows(rows)) < 4
        assert finish(start("bench manifests/data.json -o run"))[0] == 0

    @pytest.mark.parametrize("flag", ["", "--json"])
    def test_standard_output(self, flag):
        with open("/dev/full", "w") as full:
            status, _, errors = finish(start(f"solve arithmetic 3 8 {flag}", stdout=full))
        assert (status, "No space left" in errors) == (2, True)

    @pytest.mark.parametrize("arguments", ["solve arithmetic hands.txt", "--help", "solve --help"])
    def test_standard_error_too(self, arguments):
        with open("/dev/full", "w") as full:
            assert finish(start(arguments, stdout=full, stderr=full))[0] == 2

    @pytest.mark.parametrize(("hands", "status", "rows"), [("hands.txt", 1, 30), ("x", 2, 0)])
    def test_standard_error_alone_costs_no_row_and_no_status(self, hands, status, rows):
        with open("/dev/full", "w") as full:
            ended, out, _ = finish(start(f"solve arithmetic {hands}", stderr=full))
        assert (ended, len(out.splitlines())) == (status, rows)


def test_a_file_that_is_replaced_keeps_its_permissions_and_its_links():
    Path("private").touch(0o600)
    Path("link").symlink_to("private")
    write_whole(Path("link"), "new")
    assert (Path("private").read_text(), Path("private").stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize(
    "arguments",
    [
        "--help",
        "solve --help",
        "solve arithmetic 1 1",
        "solve arithmetic x --json",
        "solve arithmetic hands.txt --jobs 2 -o rows.jsonl",
        "verify saved.json",
        "show saved.json",
    ],
)
def test_a_closed_pipe(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    process = start(arguments, stdout=writer)
    os.close(writer)
    assert finish(process)[0] == 141
    assert len(saved_rows("rows.jsonl")) == ("rows" in arguments)


@pytest.mark.parametrize("hands", ["3 8", "hands.txt"])
def test_a_closed_standard_output_is_a_file_that_cannot_be_written(hands):
    process = start(f"solve arithmetic {hands} -o rows.jsonl", preexec_fn=lambda: os.close(1))
    status, _, errors = finish(process)
    assert (status, "cannot write standard output" in errors) == (2, True)
    assert len(saved_rows("rows.jsonl")) == 1


def test_a_closed_standard_error_leaves_standard_output_clean():
    process = start("solve arithmetic hands.txt --json", preexec_fn=lambda: os.close(2))
    status, out, _ = finish(process)
    assert (status, len([json.loads(line) for line in out.splitlines()])) == (1, 30)


def test_a_closed_standard_input_is_empty():
    assert finish(start("verify -", preexec_fn=lambda: os.close(0)))[0] == 2


class TestNamesThatAreNotUtf8:
    @pytest.mark.parametrize("problem", ["sql/net-revenue.yaml", "schedule/first-slot.yaml"])
    def test_a_problem_in_such_a_folder_is_saved_and_verified(self, problem):
        shutil.copytree(EXAMPLES, "caf\udce9")
        outputs = "-o r.json --csv r.csv --html r.html"
        assert finish(start(f"solve {problem.split('/')[0]} caf\udce9/{problem} {outputs}"))[0] == 0
        status, out, _ = finish(start("verify r.json --json"))
        assert (status, json.loads(out)["status"]) == (0, "confirmed")

    def test_text_that_a_result_would_have_to_hold_is_bad_input(self):
        assert finish(start("check think caf\udce9 --answer a --check false"))[0] == 2


class TestSavedRows:
    @pytest.fixture(autouse=True)
    def earlier_run(self, here):
        finish(start("solve arithmetic hands.txt --limit 3 -o rows.jsonl --csv rows.csv"))
        self.before = self.contents()

    def contents(self):
        return Path("rows.jsonl").read_bytes(), Path("rows.csv").read_bytes()

    @pytest.mark.parametrize(
        "arguments", ["hands.txt --scheduler nonsense://x", "hands.txt --replay none", "bad.txt"]
    )
    def test_outlive_a_run_that_gets_no_result(self, arguments):
        Path("bad.txt").write_text("3 8 x\n4 6 y\n1 2 z\n")
        assert finish(start(f"solve arithmetic {arguments} -o rows.jsonl --csv rows.csv"))[0] == 2
        assert self.contents() == self.before

    def test_are_replaced_once_there_is_a_result_with_the_errors_before_it(self):
        Path("some.txt").write_text("1 2 3 4 5 6 7 8 9 10 11 12 13\n3 8\n")
        finish(start("solve arithmetic some.txt -o rows.jsonl --csv rows.csv"))
        assert ["error" in row for row in saved_rows("rows.jsonl")] == [True, False]
        assert len(Path("rows.csv").read_text().splitlines()) == 3

    @pytest.mark.parametrize("arguments", ["hands.txt --resume", "hands.txt", "3 8"])
    def test_are_not_touched_while_another_run_writes_them(self, arguments):
        with open_rows(Path("rows.jsonl"), replace=False):
            status, _, errors = finish(start(f"solve arithmetic {arguments} -o rows.jsonl"))
        assert (status, "another run is writing" in errors) == (2, True)
        assert self.contents() == self.before

    def test_two_runs_at_once_save_each_row_once(self):
        both = [start("solve arithmetic hands.txt -o rows.jsonl --resume") for _ in range(2)]
        assert 1 in [finish(process)[0] for process in both]
        assert len(saved_rows("rows.jsonl")) == 30


PLUGIN = """
import asyncio, os, time
from reason_tree.contract import *
from toys import Counting

class Trouble(Problem):
    kind: str

class Two(Counting):
    def state(self, problem):
        return 1, 2

def verify(problem, answer, certificate):
    if problem.kind == "die":
        os.kill(os.getpid(), 9)
    if problem.kind == "cancel":
        raise asyncio.CancelledError
    time.sleep(600 * (problem.kind == "block"))
    return Solved("Fine.")

domain = Domain(
    name="trouble",
    problem=Trouble,
    read=lambda source, options: (Trouble(kind=kind) for kind in source.split()),
    adapter=lambda run: Two(),
    verifier=Verifier("trouble", Trouble, verify),
)
"""


@pytest.fixture
def troubled(tmp_path):
    (tmp_path / "trouble.py").write_text(PLUGIN)
    (tmp_path / "pyproject.toml").write_text(
        '[project]\nname = "trouble"\n'
        '[project.entry-points."reason_tree.adapters"]\ntrouble = "trouble:domain"\n'
    )
    return {"env": os.environ | expose(tmp_path, Path(__file__).parents[1], tmp_path)}


def test_a_killed_worker_is_a_fault_and_labels_nothing(troubled):
    process = start("solve trouble fine fine die block --jobs 2 -o rows.jsonl", **troubled)
    status, _, errors = finish(process)
    assert (status, "a worker process died" in errors) == (70, True)
    assert {row["problem"]["kind"] for row in saved_rows("rows.jsonl")} <= {"fine"}


def test_a_verifier_that_blocks_for_ever_does_not_hold_the_command(troubled):
    status, out, _ = finish(start("solve trouble block --verify-timeout 0.2 --json", **troubled))
    assert (status, json.loads(out)["reason"]["code"]) == (3, "verifier_timeout")


def test_an_exception_of_any_kind_is_not_a_refutation(troubled):
    assert finish(start("solve trouble cancel", **troubled))[0] == 70


def test_the_server_leaves_at_once_on_a_polite_kill():
    process = start("mcp")
    process.stdin.write('{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
    process.stdin.flush()
    assert json.loads(process.stdout.readline())["id"] == 1
    process.terminate()
    assert process.wait(120) == 130  # With its input still open.
    assert finish(process)[2] == ""


def test_ctrl_c_from_a_terminal_while_the_workers_start():
    Path("hands.txt").write_text("101 103 107 109 113 127\n" * 9)
    process = start("solve arithmetic hands.txt --target 999999999989 --jobs 2")
    while len(psutil.Process(process.pid).children()) < 3:  # One tracks the others' resources.
        time.sleep(0.02)
    time.sleep(0.05)
    os.killpg(process.pid, signal.SIGINT)
    assert finish(process)[0] == 130


@pytest.mark.parametrize(
    ("arguments", "rows"),
    [
        ("solve arithmetic 3 3 8 8 -o rows.jsonl --html page.html", 1),
        ("solve arithmetic hands.txt --limit 4 -o rows.jsonl --csv rows.csv", 4),
        ("solve arithmetic hands.txt --limit 4 -o rows.jsonl --jobs 2", 4),
        ("verify saved.json", 0),
    ],
    ids=["one", "many", "jobs", "verify"],
)
@pytest.mark.parametrize("warm", [False, True], ids=["starting", "working"])
def test_ctrl_c_at_any_moment(arguments, rows, warm):
    moments = max(MOMENTS // (4 if "--jobs" in arguments or not warm else 1), 1)
    sweep = [sys.executable, Path(__file__).with_name("sweep.py"), str(moments), str(warm)]
    done = subprocess.run([*sweep, *arguments.split()], capture_output=True, timeout=3000)
    assert done.returncode == 0, done.stderr
    whole, *cut = sorted(Path().glob("moment-*"), key=lambda path: int(path.name[7:]))
    finished = [(row["answer"], row["claim"]) for row in saved_rows(whole / "rows.jsonl")]
    assert (len(finished), len(cut)) == (rows, moments)
    for folder in cut:
        ended = json.loads((folder / "ended").read_text())
        saved = saved_rows(folder / "rows.jsonl")
        claims = [(row["answer"], row["claim"]) for row in saved if row["label"] != "unverified"]
        assert claims == finished[: len(claims)], ended
        assert ended["status"] == 130 or not ended["at"], ended  # A run may end before its moment.
        assert all(line[0].isdigit() for line in ended["errors"].splitlines()), ended
        assert not [*folder.glob(".*")], ended
        assert all(page.read_text().endswith("</html>\n") for page in folder.glob("*.html"))
