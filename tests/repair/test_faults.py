"""A full disk, or a project that changes: no label, and nothing half done."""

import errno
import json
import os
import signal
import subprocess
import sys
import uuid
from pathlib import Path

import anyio
import pytest

import reason_tree
from reason_tree.contract import InputError
from reason_tree_verifiers.shared import patches
from repair.projects import BUGGY, FIXED, diff, eventually, running, snapshot, write

pytestmark = pytest.mark.slow


def full(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    "step", ["pathlib.Path.mkdir", "shutil.copyfile", "pathlib.Path.write_text"]
)
def test_a_disk_that_fills_while_copying(check, solve, scratch, project, monkeypatch, step):
    before = snapshot(project)
    monkeypatch.setattr(step, full)
    result = check({"calc.py": FIXED})
    assert (result.label, result.reason.code) == ("unverified", "cannot_copy")
    with pytest.raises(InputError, match=r"No space left on device$"):
        solve(apply=True)
    assert (os.listdir(scratch), snapshot(project)) == ([], before)


def test_a_disk_that_fills_during_apply(check, project, monkeypatch):
    before, real = snapshot(project), Path.write_bytes

    def write_apart(root, changes):
        monkeypatch.setattr(
            Path, "write_bytes", lambda p, it: (full if it == b"#\n" else real)(p, it)
        )
        patches.write(root, changes)

    monkeypatch.setattr(patches, "write_apart", write_apart)
    with pytest.raises(InputError, match="--apply: cannot write the patch: No space"):
        check({"calc.py": FIXED, "later.py": "#\n"}, apply=True)
    assert snapshot(project) == before


def test_a_project_that_is_edited_during_the_run(check, project, without_bubblewrap):
    write(project, {"conftest.py": f"open({str(project / 'notes')!r}, 'a').write('x')\n"})
    result = check({"calc.py": FIXED}, apply=True)
    assert (result.reason.code, (project / "calc.py").read_text()) == ("file_changed", BUGGY)


def test_a_diff_that_git_would_read_otherwise_is_pointed_out(project, python):
    patch = diff(project, {"calc.py": "# Sums.\n" + FIXED}).replace("+1,3", "+1,2")
    result = reason_tree.check("repair", project, patch, python=python, tests=["absent"])
    assert any("`git apply` may refuse this" in warning for warning in result.warnings)


def test_a_cancellation_at_any_point_leaves_nothing_behind(project, python, scratch, isolation):
    """That is how Ctrl-C reaches a verifier. Here it lands in copying, starting and running."""
    before, patch = snapshot(project), diff(project, {"calc.py": FIXED})

    async def cut_off(seconds):
        with anyio.move_on_after(seconds):
            await reason_tree.check_async("repair", project, patch, python=python, apply=True)

    for seconds in (0.001, 0.005, 0.02, 0.05, 0.1):
        anyio.run(cut_off, seconds)
        assert (os.listdir(scratch), running(str(scratch)), snapshot(project)) == ([], [], before)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("domain", ["diagnose", "think"])
def test_an_ended_command_leaves_nothing_behind(tmp_path, scratch, domain, ending):
    """Only the daemon that the command starts has its whole name in its command line."""
    word = uuid.uuid4().hex
    slow = f"setsid sh -c 'sleep 99; : {word}'\"-daemon\" & sleep 99"
    problem = {
        "diagnose": {"reproduce": slow, "hypotheses": {"it": {"probe": "true"}}},
        "think": {"question": "Why?", "check": slow},
    }
    root = write(tmp_path / "app", {"problem.json": json.dumps(problem[domain])})
    command = [sys.executable, "-m", "reason_tree", "check", domain, root / "problem.json"]
    command += ["--answer", "it"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}) as process:
        eventually(lambda: running(f"{word}-daemon"))
        process.send_signal(ending)
    assert process.returncode == (130 if ending == signal.SIGINT else -ending)
    eventually(lambda: not running(word) and not os.listdir(scratch))
