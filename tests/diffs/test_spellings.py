import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reason_tree.contract import InputError
from reason_tree_adapters.inputs.diffs import read_diff, write_diff
from reason_tree_verifiers.shared.patches import Change, apply_exactly
from repair.projects import git, write

OLD = "import os\n\n\ndef add(a, b):\n    total = a - b\n\n    return total\n"
NEW = OLD.replace("a - b", "a + b")
HEADER = "--- a/pkg/calc.py\n+++ b/pkg/calc.py\n"
BODY = " def add(a, b):\n-    total = a - b\n+    total = a + b\n \n     return total\n"
HUNK = f"@@ -4,4 +4,4 @@\n{BODY}"

SPELLINGS = {
    "git": f"diff --git a/pkg/calc.py b/pkg/calc.py\nindex 1a..2b 100644\n{HEADER}{HUNK}",
    "no prefix": f"--- pkg/calc.py\n+++ pkg/calc.py\n{HUNK}",
    "backup": f"--- pkg/calc.py.orig\t2026-01-02 10:00:00\n+++ ./pkg/calc.py\t2026-01-02\n{HUNK}",
    "draft": f"--- pkg/calc.py\t2026-01-02\n+++ /elsewhere/calc.py\t2026-01-02\n{HUNK}",
    "two trees": f"diff -ru old/pkg/calc.py v2/pkg/calc.py\n--- old/pkg/calc.py\n"
    f"+++ v2/pkg/calc.py\n{HUNK}",
    "backslashes": f"--- a\\pkg\\calc.py\n+++ b\\pkg\\calc.py\n{HUNK}",
    "mail": f"From {'a' * 40} Mon\nSubject: Fix\n\n- why\n---\n f | 2 +-\n\n"
    f"{HEADER}{HUNK}-- \n2.39\n",
    "fenced": f"Here is the fix:\n\n```diff\n{HEADER}{HUNK}```\n\n- It adds.\n+ That is all.\n",
    "prose after": f"{HEADER}{HUNK}\nThis adds where it subtracted.\n",
    "wrong numbers": f"{HEADER}@@ -40,2 +40,9 @@\n{BODY}",
    "short count": f"{HEADER}@@ -4,1 +4,1 @@\n{BODY}",
    "no numbers": f"{HEADER}@@ ... @@\n{BODY}",
    "no hunk header": HEADER + BODY,
    "bare context": HEADER + HUNK.replace("\n \n", "\n\n").replace(" def", "def"),
    "no last line end": (HEADER + HUNK).rstrip(),
    "CRLF": (HEADER + HUNK).replace("\n", "\r\n"),
    "envelope": f"*** Begin Patch\n*** Update File: pkg/calc.py\n@@\n{BODY}*** End Patch\n",
}


@pytest.fixture
def root(tmp_path):
    return write(tmp_path / "root", {"pkg/calc.py": OLD})


@pytest.mark.parametrize("name", SPELLINGS)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_every_spelling_gives_the_same_file_with_its_own_line_ends(root, name, ending):
    old, new = (text.replace("\n", ending).encode() for text in (OLD, NEW))
    write(root, {"pkg/calc.py": old})
    assert read_diff(SPELLINGS[name], root, "fix") == {"pkg/calc.py": Change(old, new)}


def test_a_diff_from_the_top_of_a_larger_repository(root):
    text = (HEADER + HUNK).replace("/pkg", "/root/pkg")
    assert read_diff(text, root, "fix")["pkg/calc.py"].new == NEW.encode()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("Just add instead.", "no unified diff"),
        (HUNK, "no file is named"),
        (HEADER + HUNK.replace("a - b", "a * b"), "line 3: this hunk does not fit pkg/calc.py"),
        (HEADER + HUNK.replace("a + b", "a - b"), "changes nothing"),
        (HEADER + "@@\n \n+pass\n", "several places"),
        (HEADER + HUNK + "Also:\n+import sys\n", "does not fit"),
        (HEADER.replace("calc", "gone") + HUNK, "no file pkg/gone.py"),
        ("--- /dev/null\n+++ b/pkg/calc.py\n@@ -0,0 +1 @@\n+x\n", "exists already"),
        ("--- /dev/null\n+++ b/../out.py\n@@ -0,0 +1 @@\n+x\n", "outside the project"),
        ("--- /dev/null\n+++ /absent/out.py\n@@ -0,0 +1 @@\n+x\n", "outside the project"),
        ("--- /dev/null\n+++ b/link/out.py\n@@ -0,0 +1 @@\n+x\n", "behind a link"),
        ("--- /dev/null\n+++ b/.git/hooks/x\n@@ -0,0 +1 @@\n+x\n", "version control"),
        ("diff --git a/l b/l\nnew file mode 120000\n", "symbolic link"),
        ("diff --git a/x b/x\nBinary files a/x and b/x differ\n", "--binary"),
    ],
)
def test_refusals_name_the_cause(root, text, complaint):
    (root / "link").symlink_to(root.parent)
    with pytest.raises(InputError, match=complaint):
        read_diff(text, root, "fix")


def test_what_git_writes_for_renames_modes_and_odd_files(root):
    write(root, {"run.sh": "true\n", "gone.txt": "x\n"})
    git(root, "init")
    git(root, "add", ".")
    git(root, "commit", "-m", "Start")
    (root / "pkg/calc.py").unlink()
    (root / "gone.txt").unlink()
    (root / "run.sh").chmod(0o755)
    write(root, {"pkg/süm s.py": NEW, "empty.py": "", "blob": b"\0\xff" * 40})
    git(root, "add", ".")
    text, tree = git(root, "diff", "--cached", "--binary", "-M").decode(), git(root, "write-tree")
    git(root, "reset", "--hard")
    changes = read_diff(text, root, "fix")
    assert apply_exactly(text, root, "fix") == changes
    git(root, "apply", "--index", input=write_diff(changes).encode())
    assert git(root, "write-tree") == tree


LINES = [b"a\n", b"b\n", b"\n", b"c\r\n", b"-- x\n", b"++ y\n", b"@@\n", b"- \n", b"1\n", b"end"]
CONTENT = st.none() | st.lists(st.sampled_from(LINES), max_size=25).map(b"".join)


@pytest.mark.slow
@settings(max_examples=150)
@given(old=CONTENT, new=CONTENT)
def test_git_and_we_both_apply_what_we_write(tmp_path_factory, old, new):
    root, changes = tmp_path_factory.mktemp("tree"), {"f": Change(old, new)}
    if old == new:
        return
    write(root, {} if old is None else {"f": old})
    text = write_diff(changes)
    assert read_diff(text, root, "fix") == apply_exactly(text, root, "fix") == changes
    subprocess.run(
        ["git", "apply", "--whitespace=nowarn"], cwd=root, input=text.encode(), check=True
    )
    assert ((root / "f").read_bytes() if (root / "f").exists() else None) == new
