"""Small projects, and patches to them."""

import os
import subprocess
import time
from difflib import unified_diff
from pathlib import Path
from textwrap import dedent

import pytest

from reason_tree_verifiers.shared.sandbox import Undecided, find_bubblewrap

BUGGY = "def add(a, b):\n    return a - b\n"
FIXED = "def add(a, b):\n    return a + b\n"
TESTS = """\
from calc import add


def test_sum():
    assert add(2, 3) == 5


def test_zero():
    assert add(4, 0) == 4
"""


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else dedent(text).encode())
    return root


def snapshot(root):
    files = (path for path in root.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def diff(root, files):
    """The diff that gives these files these texts. `None` deletes one."""
    lines = []
    for name, text in files.items():
        old = (root / name).read_text() if (root / name).exists() else None
        names = ["/dev/null" if t is None else f"{s}/{name}" for s, t in (("a", old), ("b", text))]
        sides = [dedent(each or "").splitlines(keepends=True) for each in (old, text)]
        lines += unified_diff(*sides, *names)
    return "".join(lines)


def git(root, *arguments, input=None):
    who = ["-c", "user.name=Maintainer", "-c", "user.email=maintainer@example.org"]
    command = ["git", *who, "-c", "commit.gpgsign=false", *arguments]
    return subprocess.run(command, cwd=root, input=input, check=True, capture_output=True).stdout


def running(word):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [path] if word.encode() in path.read_bytes() else []
        except OSError:
            continue
    return found


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def needs_bubblewrap():
    if not find_bubblewrap(required=bool(os.environ.get("CI"))):
        pytest.skip("bubblewrap is not installed, or does not work here")


def outcomes(suite):
    """A run in one line. `!` marks what could not be collected."""
    if isinstance(suite, Undecided):
        return f"{suite.code}: {suite.message}"
    broken = {f"!{name}": report for name, report in suite.broken.items()}
    return " ".join(f"{name}={it.outcome}" for name, it in (broken | suite.tests).items())
