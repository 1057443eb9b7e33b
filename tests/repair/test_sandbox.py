import os
import shlex
import signal
import socket
import subprocess
import sys
import uuid
from functools import partial

import anyio
import pytest

from reason_tree.contract import InputError
from reason_tree_verifiers.shared.sandbox import Sandbox, supervisor
from repair.projects import FIXED, eventually, needs_bubblewrap, running, snapshot, write

pytestmark = pytest.mark.slow


def run(project, code, seconds=60):
    async def main():
        async with (
            Sandbox.open(project, sys.executable, False) as sandbox,
            sandbox.copy({}) as copy,
        ):
            return await copy.place().run(f"exec python -c {shlex.quote(code)}", seconds)

    return anyio.run(main)


def test_secrets_stay_out(project, isolation, monkeypatch):
    monkeypatch.setenv("DEPLOY", "hunter2")
    output = run(project, "import os; print(os.environ)").output
    assert "HOME" in output and "hunter2" not in output


def test_the_network_and_other_folders_are_out_of_reach_only_under_bubblewrap(project, isolation):
    with socket.create_server(("127.0.0.1", 0)) as server:
        call = run(project, f"import socket; socket.create_connection({server.getsockname()})")
    run(project, f"open({str(project / 'stray')!r}, 'w')")
    assert (call.status == 0) == (project / "stray").exists() == (isolation == "none")
    assert run(project, "open('own', 'w')").status == 0


def test_the_result_records_the_sandbox_and_warns_once(solve, isolation):
    result = solve()
    assert (result.outcome, result.details["sandbox"]) == ("solved", isolation)
    assert sum("bubblewrap" in each for each in result.warnings) == (isolation == "none")


def test_require_sandbox_refuses(check, without_bubblewrap):
    with pytest.raises(InputError, match="--require-sandbox"):
        check({"calc.py": FIXED}, require_sandbox=True)


def test_require_sandbox_accepts(check):
    needs_bubblewrap()
    assert check({"calc.py": FIXED}, require_sandbox=True).outcome == "solved"


def test_limits(project, isolation):
    assert run(project, "import time; time.sleep(99)", 0.2).status is None
    assert "MemoryError" in run(project, f"bytes({supervisor.MEMORY_BYTES + 1})").errors
    flood = f"import os; os.lseek(1, {supervisor.FILE_BYTES - 5}, 0); print('x' * 99, flush=True)"
    assert "too large" in run(project, flood).errors
    many = supervisor.PROCESSES + 9
    crowd = f"import os; os.system('for n in $(seq {many}); do sleep 99 & done; wait')"
    assert run(project, crowd).status == supervisor.OVER_LIMIT


def test_a_daemon_does_not_outlive_its_run(project, isolation):
    word = uuid.uuid4().hex
    daemon = f"['sh', '-c', 'sleep 99; : {word}'], start_new_session=True"
    assert run(project, f"import subprocess; subprocess.Popen({daemon})").status == 0
    assert not running(word)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_ended_run_leaves_nothing_behind(project, python, tmp_path, isolation, ending):
    word, scratch = uuid.uuid4().hex, tmp_path / "scratch"
    scratch.mkdir()
    slow = f"import os\ndef test(): os.system('sleep 99; : ' + {word!r})\n"
    before = snapshot(write(project, {"test_slow.py": slow}))
    options = ["--python", python, "--test-timeout", "99", "--apply"]
    command = [sys.executable, "-m", "reason_tree", "solve", "repair", project, *options]
    environment = os.environ | {"TMPDIR": str(scratch)}
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background job ignores it.
    with subprocess.Popen(command, env=environment, preexec_fn=listen) as process:
        eventually(lambda: running(word))
        process.send_signal(ending)
    assert process.returncode == (130 if ending == signal.SIGINT else -ending)
    eventually(lambda: not running(word) and not running(str(scratch)) and not os.listdir(scratch))
    assert snapshot(project) == before
