"""Fuzz the reading of diffs, alone and against `git apply`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from reason_tree_adapters.inputs.diffs import read_diff, write_diff
from reason_tree_verifiers.shared import patches
from stress import Target
from stress.domains.repair.trees import git_apply, plant

TREE = {
    "calc.py": b"a\nb\nc\n\na\nb\nc\n\nd\n-- e\na\nb\nc\n",
    "pkg/calc.py": b"a\nb\nc\n",
    "pkg/dos.txt": b"one\r\ntwo\r\nthree",
    "empty": b"",
}
_HEAD = "--- a/calc.py\n+++ b/calc.py\n"
SEEDS = [
    f"diff --git a/calc.py b/calc.py\nindex 1a..2b 100644\n{_HEAD}"
    "@@ -1,3 +1,4 @@\n a\n-b\n+x\n+y\n c\n@@ -5,3 +6,2 @@\n a\n-b\n c\n",
    f"From {'a' * 40} Mon\n\n{_HEAD}@@ -9,5 +9,5 @@\n d\n--- e\n+++ f\n a\n b\n-c\n+z\n-- \n2.39\n",
    "--- old/pkg/dos.txt\t2026-01-02 10:00:00\n+++ new/pkg/dos.txt\t2026-01-02 10:00:00\n"
    "@@ -2,2 +2,2 @@\n two\r\n-three\n\\ No newline at end of file\n+four\r\n",
    "diff --git a/pkg/calc.py b/lib/sum.py\nsimilarity index 60%\nrename from pkg/calc.py\n"
    "rename to lib/sum.py\n--- a/pkg/calc.py\n+++ b/lib/sum.py\n@@ -2,2 +2,3 @@\n b\n c\n+d\n",
    'diff --git "a/s\\303\\274m" "b/s\\303\\274m"\nnew file mode 100755\n--- /dev/null\n'
    '+++ "b/s\\303\\274m"\n@@ -0,0 +1 @@\n+x\n'
    "diff --git a/empty b/empty\ndeleted file mode 100644\n",
    "diff --git a/calc.py b/twin.py\ncopy from calc.py\ncopy to twin.py\n"
    "--- a/pkg/calc.py\n+++ /dev/null\n@@ -1,3 +0,0 @@\n-a\n-b\n-c\n",
    "--- a/pkg/calc.py\n+++ /dev/null\n@@ -1,3 +0,0 @@\n-a\n-b\n-c\n",
    write_diff({"blob": patches.Change(None, b"\0\xff" * 9)}),
    "```diff\n--- pkg/calc.py\n+++ pkg/calc.py\n@@ ... @@\na\n-b\n+x\n```\nDone.\n",
    "*** Begin Patch\n*** Update File: pkg/calc.py\n*** Move to: x.py\n@@\n-b\n+x\n"
    "*** Add File: y.py\n+y\n*** Delete File: empty\n*** End Patch\n",
]


def _round_trip(text: str) -> None:
    """What we write, we read back the same, and with no doubt."""
    with TemporaryDirectory() as folder:
        root, doubts = plant(Path(folder), TREE), list[str]()
        changes = read_diff(text, root, "fix")
        try:
            again = read_diff(write_diff(changes), root, "ours", warn=doubts.append)
            exact = patches.apply_exactly(write_diff(changes), root, "ours")
        except Exception as error:
            raise AssertionError("our own diff is refused") from error
        assert (again, exact, doubts) == (changes, changes, [])
        patches.write(root, changes)


def _against_git(text: str) -> None:
    """git makes our changes of our diff; and of the user's too, unless it refuses or we warn."""
    with TemporaryDirectory() as folder:
        doubts: list[str] = []
        changes = read_diff(text, plant(Path(folder), TREE), "fix", warn=doubts.append)
    whole = TREE | {name: change.new for name, change in changes.items()}
    ours = {name: content for name, content in whole.items() if content is not None}
    assert git_apply(TREE, write_diff(changes).encode()) == ours
    assert doubts or git_apply(TREE, text.encode()) in (ours, None)


FUZZ = {"patch": Target(_round_trip, SEEDS), "patch-and-git": Target(_against_git, SEEDS)}
