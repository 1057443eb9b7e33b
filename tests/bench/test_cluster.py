"""A real Dask scheduler and two workers, each a process of its own on loopback."""

import json
import socket
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def start_cluster(desk, workers):
    (elsewhere := desk / "elsewhere").mkdir()
    card = elsewhere / "scheduler.json"

    def start(role, *flags):
        flags = [*LOOPBACK, "--scheduler-file", card, *flags]
        return desk.start(*flags, module=f"distributed.cli.dask_{role}", cwd=elsewhere)

    def add_worker():
        return start("worker", "--no-nanny", "--nthreads", 1, "--local-directory", elsewhere)

    scheduler = start("scheduler", "--port", 0)
    desk.wait_for(lambda: card.exists() and card.read_text().rstrip().endswith("}"))
    address = json.loads(card.read_text())["address"]
    return (
        address,
        scheduler,
        {worker.pid: worker for worker in [add_worker() for _ in range(workers)]},
    )


def timeless(rows):
    for row in rows:
        if "search" in row:
            row["search"].pop("seconds")
            row["details"].pop("bench", None)
    return rows


def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(desk):
    address, scheduler, workers = start_cluster(desk, 2)
    (desk / "notes.txt").write_text("first")
    desk.freeze(range(30), notes="notes.txt")
    desk.bench("-o", "here")
    (desk / "started").unlink()

    (desk / "hold-12").touch()
    running = desk.start("bench", "manifests/cases.json", "--scheduler", address)
    victim = desk.wait_for(lambda: dict(desk.started()).get(12))
    workers[victim].kill()
    workers[victim].wait()
    (desk / "hold-12").unlink()
    assert "30/30" in running.communicate()[0]
    assert {process for number, process in desk.started() if number == 12} == set(workers)
    by_number = sorted(desk.saved(), key=lambda row: row["problem"]["number"])
    assert timeless(by_number) == timeless(desk.saved(folder="here"))

    (desk / "hands.txt").write_text("3 3 8 8\nx\n1 1 1 1\n1 2 3 4\n")
    (desk / "one.json").write_text('{"number": 8, "notes": "notes.txt"}')
    for question in (["arithmetic", "hands.txt"], ["halving", "one.json"]):
        here = desk.run("solve", *question, "--json")
        there = desk.run("solve", *question, "--json", "--scheduler", address)
        assert (there.returncode, timeless(there.rows)) == (here.returncode, timeless(here.rows))
    assert desk.started()[-1][1] in workers

    (desk / "hold-8").touch()
    (desk / "started").unlink()
    running = desk.start("solve", "halving", "one.json", "--scheduler", address)
    desk.wait_for(desk.started)
    scheduler.terminate()
    assert "the scheduler was lost" in running.communicate()[1]
    assert running.returncode == 2


def test_a_scheduler_that_is_killed_ends_the_run_in_one_line(desk):
    address, scheduler, _ = start_cluster(desk, 1)
    (desk / "hands.txt").write_text("3 3 8 8\n" * 5000)
    running = desk.start("solve", "arithmetic", "hands.txt", "--scheduler", address, "-o", "rows")
    desk.wait_for(lambda: (desk / "rows").exists() and (desk / "rows").stat().st_size)
    scheduler.kill()
    errors = running.communicate(timeout=200)[1]
    assert (running.returncode, "Traceback" in errors) == (2, False)
    assert errors.endswith("error: the scheduler was lost. The finished rows stand\n")


def test_a_worker_confirms_outside_files(tmp_path):
    from reason_tree.batch.pools import open_pool
    from reason_tree.batch.workers import run_all
    from reason_tree.contract import File, InputError, validate

    (tmp_path / "notes.txt").write_text("first")
    file = validate(File, "notes.txt", root=tmp_path)
    (tmp_path / "notes.txt").write_text("second")
    with open_pool(2) as pool, pytest.raises(InputError, match=r"has changed.*every machine"):
        list(run_all(print, [file], pool))


def test_an_absent_scheduler_is_one_line():
    script = "from reason_tree import cli; from reason_tree.batch import pools\n"
    script += "pools.CONNECT_SECONDS = 0.2; cli.main()"
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        done = subprocess.run(
            [sys.executable, "-c", script, "solve", "arithmetic", "1 2", "--scheduler", address],
            capture_output=True,
            text=True,
        )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "cannot reach a Dask scheduler" in done.stderr
