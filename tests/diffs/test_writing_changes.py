"""Changes as text, and on the disk."""

import errno
import marshal
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress
from difflib import unified_diff
from itertools import count, pairwise
from pathlib import Path
from random import Random

import pytest

from reason_tree_adapters.inputs.diffs import write_diff
from reason_tree_adapters.inputs.diffs.writing import _anchors
from reason_tree_verifiers.shared import patches
from reason_tree_verifiers.shared.patches import Change, writing
from repair.projects import eventually, write
from stress.domains.repair.trees import read

HEAD = "diff --git a/f b/f\n"


def hunks(old, new):
    text = write_diff({"f": Change("".join(old).encode(), "".join(new).encode())})
    return text.removeprefix(HEAD)


@pytest.mark.parametrize("length", [1, 2, 5, 14, 30, 450])
def test_hunks_are_those_of_difflib(length):
    rng, old = Random(length), [f"{number}\n" for number in range(length)]
    for turn in range(40 if length < 99 else 8):
        new = list(old)
        for at in sorted(rng.sample(range(length), min(length, 1 + turn % 4)), reverse=True):
            new[at : at + 1] = rng.choice([[], [f"x{at}\n"], [f"y{at}\n", old[at]]])
        assert hunks(old, new) == "".join(unified_diff(old, new, "a/f", "b/f"))


def changed_lines(old, new):
    return sum(line[0] in "+-" for line in hunks(old, new).splitlines()[2:])


def test_a_long_diff_stays_small():
    old, blank = [f"{number}\n" for number in range(900)], ["\n"] * 300
    assert changed_lines(old, old[800:] + old[:800]) == 200
    assert changed_lines(old, old[100:] + old[:100]) == 200
    assert changed_lines([*blank, "a\n", *blank], [*blank, "b\n", *blank]) == 2
    assert changed_lines(blank, blank * 2) == changed_lines(blank * 2, blank) == 300
    assert changed_lines(["a\n", *blank, "b\n"], ["c\n", *blank, "d\n"]) == 604
    # Each half has these lines once, and the whole has them twice.
    halves = [[f"{mark}\n", *old[:300], f"{mark}{mark}\n"] for mark in "abcd"]
    assert changed_lines([*halves[0], "|\n", *halves[1]], [*halves[2], "|\n", *halves[3]]) == 8


@pytest.mark.parametrize(
    ("change", "text"),
    [
        (Change(None, b"", False, True), "new file mode 100755\n"),
        (Change(b"", None, True, True), "deleted file mode 100755\n"),
        (Change(b"x", b"x", True, False), "old mode 100755\nnew mode 100644\n"),
        (
            Change(b"x\n", None),
            "deleted file mode 100644\n--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n",
        ),
        (Change(b"", b"x"), "--- a/f\n+++ b/f\n@@ -0,0 +1 @@\n+x\n\\ No newline at end of file\n"),
    ],
)
def test_headers(change, text):
    assert write_diff({"f": change}) == HEAD + text


@pytest.mark.parametrize("name", ["plain", "with space", "a b/c", 'sü"m'])
def test_git_takes_odd_names_and_binary_files(tmp_path, name):
    contents = [None, bytes(range(256)), b"x\n", b"\0", b"y\n", b"z\n", b"\xe9\n", None]
    for old, new in pairwise(contents):
        text = write_diff({name: Change(old, new)})
        assert ("GIT binary patch" in text) == (old != b"y\n")
        assert patches.apply_exactly(text, tmp_path, "fix") == {name: Change(old, new)}
        subprocess.run(["git", "apply"], cwd=tmp_path, input=text.encode(), check=True)
        assert read(tmp_path).get(name) == new


def test_a_name_with_a_space_ends_in_a_tab():
    assert "+++ b/a b\t\n" in write_diff({"a b": Change(None, b"x\n")})


OLD = {"keep/edit": b"1", "gone/deep/file": b"2", "swap": b"3"}
CHANGES = {
    "swap/inner": Change(None, b"3"),
    "keep/edit": Change(b"1", b"one"),
    "new/deep/file": Change(None, b"4", False, True),
    "gone/deep/file": Change(b"2", None),
    "swap": Change(b"3", None),
}
NEW = {name: change.new for name, change in CHANGES.items() if change.new}


@pytest.mark.parametrize("writer", [patches.write, patches.write_apart])
def test_modes_are_kept_and_emptied_folders_go(tmp_path, writer):
    (write(tmp_path, OLD) / "keep/edit").chmod(0o710)
    writer(tmp_path, CHANGES)
    assert (read(tmp_path), sorted(os.listdir(tmp_path))) == (NEW, ["keep", "new", "swap"])
    assert [(tmp_path / name).stat().st_mode & 0o777 for name in NEW] == [0o644, 0o710, 0o755]
    writer(tmp_path, {"keep/edit": Change(b"one", b"one", True, False)})
    assert (tmp_path / "keep/edit").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "full"), KeyboardInterrupt()])
@pytest.mark.parametrize(("step", "calls"), [("write_bytes", 6), ("replace", 3), ("mkdir", 3)])
def test_a_fault_at_any_step_leaves_the_tree_as_it_was(tmp_path, monkeypatch, fault, step, calls):
    before, real = sorted(write(tmp_path, OLD).rglob("*")), getattr(Path, step)
    for failing in range(calls):
        made = count()

        def faulty(*given, failing=failing, made=made, **named):
            if next(made) == failing:
                raise fault
            return real(*given, **named)

        with monkeypatch.context() as patched, pytest.raises(type(fault)):
            patched.setattr(Path, step, faulty)
            patches.write(tmp_path, CHANGES)
        assert (read(tmp_path), sorted(tmp_path.rglob("*"))) == (OLD, before)


def test_the_writer_reports_a_failure_and_writes_nothing(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    write(tmp_path, OLD)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**22, limits[1]))
    try:
        with pytest.raises(OSError, match="File too large"):
            patches.write_apart(tmp_path, CHANGES | {"large": Change(None, bytes(2**22 + 1))})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert read(tmp_path) == OLD


def test_half_an_order_writes_nothing(tmp_path):
    work = marshal.dumps((str(tmp_path), dict.fromkeys("ab", (None, b"x", False, False))))
    subprocess.run([sys.executable, "-IS", writing.__file__], input=work[:-9], check=True)
    assert os.listdir(tmp_path) == []


def test_a_kill_while_writing_still_ends_in_the_whole_patch(tmp_path):
    names = sorted(map(str, range(500)))
    script = (
        "import sys, runpy; runpy.run_path(sys.argv[1])['write_apart']"
        "(sys.argv[2], {name: (None, b'x', False, False) for name in sys.argv[3:]})"
    )
    command = [sys.executable, "-IS", "-c", script, writing.__file__, tmp_path, *names]
    with subprocess.Popen(command, start_new_session=True) as process:
        while not os.listdir(tmp_path) and process.poll() is None:
            time.sleep(0.001)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    eventually(lambda: sorted(os.listdir(tmp_path)) == names)


def test_the_most_lines_that_keep_their_order_are_kept():
    for order, kept in [
        ("cdeab", "cde"),
        ("adebcf", "abcf"),
        ("becdaf", "bcdf"),
        ("acdebf", "acdef"),
    ]:
        assert "".join(order[at] for at, _ in _anchors(order, "abcdef")) == kept


def test_a_tail_that_is_one_line_off_is_not_common():
    assert hunks(["a\n", "b\n"], ["b\n", "c\n"]).endswith("@@\n-a\n b\n+c\n")
