"""Nothing that only POSIX has is imported or used, unless code is to be run."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

REPOSITORY = Path(__file__).parents[2]

# Started in every interpreter, workers included. The standard library and the dependencies make
# their own arrangements for Windows, so only this project's code is denied.
DENIAL = """
import builtins, os, signal, subprocess, sys, types

frame = sys._getframe
MODULES = "fcntl grp posix pty pwd resource syslog termios tty".split()
NAMES = {
    os: "fork forkpty killpg setsid getsid getpgid setpgid getuid geteuid getgid wait wait4 uname "
    "mkfifo nice sysconf chown getloadavg sched_getaffinity statvfs O_NOFOLLOW O_NONBLOCK WNOHANG",
    signal: "SIGKILL SIGHUP SIGPIPE SIGALRM SIGPROF SIGCHLD SIGUSR1 SIG_BLOCK SIG_UNBLOCK alarm "
    "setitimer pthread_sigmask pthread_kill",
}

def ours():
    name = frame(2).f_globals.get("__file__") or ""
    return any(part.startswith("reason_tree") for part in name.split(os.sep)[-5:])

class Denying(types.ModuleType):
    def __getattribute__(self, name):
        if name in DENIED.get(id(self), ()) and ours():
            raise AttributeError(f"{name} is only on POSIX")
        if self is sys and name == "platform" and ours():
            return "win32"
        return super().__getattribute__(name)

def denying(name, *rest, usual=builtins.__import__, **more):
    if name in MODULES and ours():
        raise ModuleNotFoundError(f"{name} is only on POSIX")
    return usual(name, *rest, **more)

DENIED = {id(module): set(names.split()) for module, names in NAMES.items()}
sys.__class__ = os.__class__ = signal.__class__ = Denying
builtins.__import__ = denying
"""

WORK = """
import sys
from reason_tree.cli import _listen, _run

_listen()
saved = sys.argv[1]
for problem, status in [
    (["chess", "examples/chess/mates.epd", "--limit", "2", "--jobs", "2"], 0),
    (["decide", "examples/decide/hotfix-or-wait.yaml"], 3),
    (["arithmetic", "3 8"], 0),
    (["probability", "examples/probability/one-test.yaml"], 0),
    (["sql", "examples/sql/net-revenue.yaml"], 0),
    (["schedule", "examples/schedule/first-slot.yaml", "--ics", saved + ".ics"], 0),
]:
    assert _run(["solve", *problem, "-o", saved, "--csv", saved + ".csv"]) == status, problem
    assert _run(["verify", saved]) == status, problem
assert _run(["show", saved, "--html", saved + ".html"]) == _run(["domains"]) == 0
for command in ("freeze", "bench", "new", "conform", "mcp"):
    assert _run([command, "--help"]) == 0
for code in ("import fcntl", "import os; os.fork"):
    try:
        exec(code, {"__file__": "reason_tree/x.py"})
    except (ImportError, AttributeError):
        continue
    sys.exit("nothing is denied")
"""


def test_every_domain_loads_and_those_that_run_no_code_work(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(DENIAL)
    done = subprocess.run(
        [sys.executable, "-c", WORK, tmp_path / "result.json"],
        cwd=REPOSITORY,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        encoding="utf-8",
    )
    assert (done.returncode, "broken:" in done.stdout) == (0, False), done.stderr


CHESS = """
import json, sys
if sys.argv[1] == "without":
    sys.modules["rust_chess"] = None
from reason_tree import check, solve

mate, queen = "kbK5/pp6/1P6/8/8/8/8/R7 w", "7k/8/5K2/8/8/8/8/6Q1 w"
results = [
    solve("chess", mate, mate=2),
    solve("chess", mate, mate=1),
    solve("chess", "r3k3/1P6/8/3pP3/8/8/8/4K2R w Kq d6 0 2", mate=2),
    solve("chess", "rnb1kbnr/ppp2ppp/8/3qp3/8/2N5/PPPP1PPP/R1BQKBNR w KQkq -", max_nodes=3000),
    check("chess", queen, "Qg6", mate=2),
    solve("chess", "q3k3/8/8/1N6/8/8/7P/4K3 w", gain=2, max_nodes=3000),
]
warned = {any("slower rules" in warning for warning in each.warnings) for each in results}
assert warned == {sys.argv[1] == "without"}
print(json.dumps([[each.outcome, (each.answer or {}).get("san")] for each in results]))
"""


def test_chess_gives_the_same_answers_without_rust_chess():
    usual, without = (
        json.loads(subprocess.check_output([sys.executable, "-c", CHESS, how]))
        for how in ("with", "without")
    )
    assert without == usual
    assert without[0] == ["solved", "Ra6"]
    assert without[3] == ["unknown", "Nxd5"]
    assert without[5] == ["solved", "Nc7+"]
