"""What the verifiers accept as a diff: whatever applies exactly, and nothing that needs a guess."""

import subprocess
from difflib import unified_diff

import pytest

from reason_tree.contract import InputError
from reason_tree_adapters.inputs.diffs import write_diff
from reason_tree_verifiers.shared.patches import Change, apply_exactly
from repair.projects import write

OLD = [f"{number}\n" for number in range(20)]
NEW = ["top\n", *OLD[:5], "five\n", *OLD[6:12], *OLD[13:], "end\n"]
CHANGE = Change("".join(OLD).encode(), "".join(NEW).encode())
HEAD = "--- a/f\n+++ b/f\n"
HUNK = "@@ -2,3 +2,3 @@\n 1\n-2\n+two\n 3\n"


@pytest.fixture
def root(tmp_path):
    return write(tmp_path / "root", {"f": CHANGE.old, "g": CHANGE.old})


@pytest.mark.parametrize("context", [0, 1, 3, 50])
@pytest.mark.parametrize(
    "names", [("a/f", "b/f"), ("f", "f"), ("f.orig", "f"), ("f", "f.new"), ("v1/f", "v2/f")]
)
def test_any_context_and_any_usual_names(root, context, names):
    text = "".join(unified_diff(OLD, NEW, *names, "2026-01-02 10:00", "2026-01-03", n=context))
    assert apply_exactly(text, root, "fix") == {"f": CHANGE}


def test_what_diff_writes_for_two_folders(root, tmp_path):
    write(tmp_path / "new", {"f": CHANGE.new, "sub/h": "x\n"})
    made = subprocess.run(["diff", "-ruN", "root", "new"], cwd=tmp_path, capture_output=True)
    assert apply_exactly(made.stdout.decode(), root, "fix") == {
        "f": CHANGE,
        "g": Change(CHANGE.old, None),
        "sub/h": Change(None, b"x\n"),
    }


def test_a_plain_diff_may_add_a_file_without_naming_dev_null(root):
    text = "".join(unified_diff([], ["x\n"], "a/h", "b/h"))
    assert apply_exactly(text, root, "fix") == {"h": Change(None, b"x\n")}


def test_a_copy_is_of_the_file_as_it_was_before_the_diff(root):
    text = f"{HEAD}{HUNK}diff --git a/f b/h\ncopy from f\ncopy to h\n"
    assert apply_exactly(text, root, "fix")["h"].new == CHANGE.old
    longer = CHANGE.old + b"x\n"
    assert apply_exactly(text, root, "fix", {"f": Change(b"", longer)})["h"].new == longer


def test_a_second_file_may_follow_a_hunk_at_once(root):
    assert apply_exactly(HEAD + HUNK + HEAD.replace("f", "g") + HUNK, root, "fix").keys() == {*"fg"}


def test_a_name_that_ends_like_a_links_mode_is_only_a_name(root):
    text = "diff --git a/f b/h 120000\nrename from f\nrename to h 120000\n"
    assert apply_exactly(text, root, "fix").keys() == {"f", "h 120000"}


def test_a_mail_around_the_diff_is_skipped(root):
    text = f"Subject: Fix\n\n- why\n---\n f | 2 +-\n\n{HEAD}{HUNK}-- \n2.39\n"
    assert apply_exactly(text, root, "fix") == apply_exactly(HEAD + HUNK, root, "fix")


def test_a_file_may_give_way_to_a_folder(root):
    changes = {"f": Change(CHANGE.old, None), "f/inner": Change(None, b"x\n")}
    assert apply_exactly(write_diff(changes), root, "fix") == changes


def test_a_diff_applies_to_given_contents_in_place_of_the_disk(root):
    changes = {"f": Change(b"was\n", CHANGE.old), "g": Change(None, CHANGE.old)}
    before = {name: Change(change.old, change.old) for name, change in changes.items()}
    assert apply_exactly(write_diff(changes), root, "fix", before) == changes


GUESSES = {
    "shifted": HEAD + HUNK.replace("-2,3 +2,3", "-3,3 +3,3"),
    "shifted in the new file": HEAD + HUNK.replace("+2,3", "+3,3"),
    "past the end": f"{HEAD}@@ -30,0 +31 @@\n+x\n",
    "added past the end": f"{HEAD}@@ -30,0 +21 @@\n+x\n",
    "git's new file, unannounced": "diff --git a/h b/h\n--- a/h\n+++ b/h\n@@ -0,0 +1 @@\n+x\n",
    "out of order": f"{HEAD}@@ -9 +9 @@\n-8\n+x\n{HUNK}",
    "count too high": HEAD + HUNK.replace("+2,3", "+2,4"),
    "count too low": f"{HEAD}@@ -2,2 +2,2 @@\n 1\n-2\n+two\n+more\n",
    "no numbers": HEAD + HUNK.replace("-2,3 +2,3", "..."),
    "no hunk header": f"{HEAD} 1\n-2\n+two\n",
    "prose before a hunk": f"{HEAD}{HUNK}And:\n@@ -9 +9 @@\n-8\n+x\n",
    "other white space": HEAD + HUNK.replace(" 1\n", " 1 \n"),
    "CRLF": (HEAD + HUNK).replace("\n", "\r\n"),
    "no last line end": (HEAD + HUNK).rstrip(),
    "no line end within": HEAD + HUNK.replace("two\n", "two\n\\ No newline at end of file\n"),
    "a deeper prefix": f"--- a/root/f\n+++ b/root/f\n{HUNK}",
    "two files": f"--- a/f\n+++ b/g\n{HUNK}",
    "git's two files": f"diff --git a/f b/f.new\n--- a/f\n+++ b/f.new\n{HUNK}",
    "headers that disagree": f"diff --git a/g b/g\n{HEAD}{HUNK}",
    "a rename that disagrees": "diff --git a/f b/h\nrename from g\nrename to h\n",
    "edited, then renamed": f"{HEAD}{HUNK}diff --git a/f b/h\nrename from f\nrename to h\n",
    "an envelope": "*** Update File: f\n@@\n-2\n+two\n",
}


@pytest.mark.parametrize("name", GUESSES)
def test_whatever_needs_a_guess_is_refused(root, name):
    with pytest.raises(InputError) as raised:
        apply_exactly(GUESSES[name], root, "fix")
    assert raised.value.code == "bad_patch"
