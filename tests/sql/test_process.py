"""With DuckDB in its own process: limits, and faults that must leave no label and no process."""

import json
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import anyio
import psutil
import pytest

import reason_tree
from reason_tree.contract import InputError, validate
from reason_tree_adapters.sql.read import WrittenSqlProblem
from reason_tree_verifiers.shared.duckdb_session import session as sessions
from reason_tree_verifiers.sql.certificate import open_tables, run_query
from stress.sizes import capped

EXAMPLES = Path(__file__).parents[2] / "examples" / "sql"
PROBLEM = {"tables": {"t": str(EXAMPLES / "orders.csv")}, "invariants": {"unique": "n"}}
ENDLESS = "SELECT sum(hash(i)) AS n FROM range(10_000_000_000_000) t(i)"

pytestmark = pytest.mark.slow


def engines(parent=None):
    children = psutil.Process(parent).children()
    return [each for each in children if "duckdb_session" in " ".join(each.cmdline())]


def in_a_session(work, **fields):
    async def run():
        problem = validate(WrittenSqlProblem, PROBLEM | fields)
        async with open_tables(problem) as session:
            await work(partial(run_query, session, problem))

    anyio.run(run)
    assert not engines()


def test_the_example_and_its_saved_result(cli, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "data")
    ran = cli("solve", "sql", "data/net-revenue.yaml", "-o", "r.json", cwd=tmp_path)
    assert ran.returncode == 0 and "'join, then sum' breaks 'totals agree'" in ran.stdout
    result = json.loads((tmp_path / "r.json").read_text())
    assert result["answer"]["candidate"] == result["answer_text"] == "sum, then join"
    assert result["details"]["output"]["rows"] == [["north", "115"], ["south", "70"]]
    assert result["tree"][1]["state"]["breach"]["rows"] == [["285"]]
    assert cli("verify", "r.json", cwd=tmp_path).returncode == 0
    (tmp_path / "data" / "refunds.csv").write_text("order_id,amount\n1,10\n")
    assert cli("verify", "r.json", cwd=tmp_path).returncode == 3


def test_a_rival_that_hangs_blocks_the_answer_and_a_forged_one():
    problem = PROBLEM | {"candidates": [ENDLESS, "SELECT 1 AS n"], "query_timeout": 2}
    result = reason_tree.solve("sql", problem)
    assert (result.label, result.reason.code) == ("unverified", "query_timeout")
    assert result.answer["query"] == "SELECT 1 AS n"
    forged = result.model_dump(mode="json") | {"certificate": {}}
    forged["problem"]["query_timeout"] = 0.1
    assert reason_tree.verify(forged).status == "unchecked"
    assert not engines()


def test_the_time_limit_is_for_each_run():
    async def work(run):
        for twice, limit in ((False, "0.1 s"), (True, "0.2 s")):
            assert (await run(ENDLESS, None, twice=twice)).note.endswith(limit)
            assert not engines()

    in_a_session(work, query_timeout=0.1)


def test_memory_is_limited():
    async def work(run):
        for hungry in (
            "FROM range(10_000_000_000)",
            "SELECT repeat('x', 3_000_000_000 + amount) FROM t",
        ):
            ran = await run(hungry, None)
            assert (ran.code, ran.note) == ("query_memory", "ran out of its 100 MB")

    in_a_session(work, memory=100)


def test_a_killed_engine_decides_nothing_and_is_replaced():
    async def kill_soon():
        await anyio.sleep(0.1)
        engines()[0].kill()

    async def work(run):
        engines()[0].kill()
        assert (await run("SELECT 1 AS n", None)).status == "undecided"
        assert (await run("SELECT 2 AS n", "SELECT 1 AS n")).difference
        async with anyio.create_task_group() as group:
            group.start_soon(kill_soon)
            assert "ended DuckDB" in (await run(ENDLESS, None)).note

    in_a_session(work)


def test_the_engine_leaves_ctrl_c_to_its_parent_and_keeps_utc(monkeypatch):
    async def work(run):
        engines()[0].send_signal(signal.SIGINT)
        ran = await run("SELECT hour(TIMESTAMPTZ '2024-01-01 05:00:00Z') AS n", None)
        assert ran.output.rows == [["5"]]

    monkeypatch.setenv("TZ", "Asia/Tokyo")
    in_a_session(work)


def test_a_query_does_not_outlive_a_killed_command():
    problem = json.dumps(PROBLEM | {"candidates": [ENDLESS], "query_timeout": 3600})
    command = subprocess.Popen([sys.executable, "-m", "reason_tree", "solve", "sql", problem])
    started = []
    try:
        deadline = time.monotonic() + 120
        while not (started and started[0].cpu_times().user > 2) and time.monotonic() < deadline:
            time.sleep(0.1)
            started = engines(command.pid)
        folder = started[0].cwd()
        command.kill()
        while alive(started[0]) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert not alive(started[0])
        Path(folder).rmdir()  # It is empty: no copy of a table is left behind.
    finally:
        command.kill()
        command.wait()
        for engine in filter(alive, started):
            engine.kill()


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_loading_has_a_time_limit(monkeypatch):
    monkeypatch.setattr(sessions, "LOADING_SECONDS", 0)
    with pytest.raises(InputError, match="loading the tables timed out"):
        in_a_session(None)
    assert not engines()


@pytest.mark.parametrize(
    ("piece", "times", "message"),
    [("1\n", 34_000_000, "larger than 64 MB"), (",", 30_000_000, "limit of 2,000,000 characters")],
)
def test_a_table_past_a_limit_is_refused_under_a_cap(tmp_path, piece, times, message):
    (tmp_path / "t.csv").write_text("n\n" + piece * times)
    problem = PROBLEM | {"tables": {"t": str(tmp_path / "t.csv")}, "candidates": ["FROM t"]}
    ran = capped("solve", "sql", json.dumps(problem), "--memory", 64, "--json")
    error = json.loads(ran.stdout)["error"]
    assert (ran.returncode, error["code"]) == (2, "too_large") and message in error["message"]
