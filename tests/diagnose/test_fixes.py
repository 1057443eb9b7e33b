"""How the verifier loads a fix: exactly if it is recorded, and else as the first release did."""

import pytest

from diffs.test_spellings import NEW, OLD, SPELLINGS
from reason_tree.contract import InputError, validate
from reason_tree_verifiers.diagnose.problem import DiagnoseProblem
from repair.projects import write


@pytest.fixture
def load(tmp_path):
    def run(text, files, recorded=False):
        write(tmp_path / "shop", files)
        write(tmp_path, {"fix": text.encode()})
        stated = {"probe": "b"} | ({"diff": text} if recorded else {"fix": "fix"})
        data = {"root": "shop", "reproduce": "a", "hypotheses": {"it": stated}}
        changes = validate(DiagnoseProblem, data, root=tmp_path).changes("it")
        return {name: change.new for name, change in changes.items()}

    return run


def test_a_recorded_diff_must_apply_exactly(load):
    files = {"pkg/calc.py": OLD}
    assert load(SPELLINGS["git"], files, recorded=True) == {"pkg/calc.py": NEW.encode()}
    with pytest.raises(InputError, match="the diff of 'it', line 3"):
        load(SPELLINGS["wrong numbers"], files, recorded=True)


@pytest.mark.parametrize("name", SPELLINGS)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_unrecorded_fix_may_have_any_spelling(load, name, ending):
    old, new = (text.replace("\n", ending).encode() for text in (OLD, NEW))
    assert load(SPELLINGS[name], {"pkg/calc.py": old}) == {"pkg/calc.py": new}


GIT = "diff --git a/pkg/f b/g\n"
ADD = "@@ -0,0 +1 @@\n+y\n"


@pytest.mark.parametrize(
    ("text", "new"),
    [
        (f"--- /dev/null\n+++ pkg/g\n{ADD}", {"pkg/g": b"y\n"}),
        (f"--- /dev/null\n+++ b/shop/pkg/g\n{ADD}", {"pkg/g": b"y\n"}),
        (f"--- v1/g\t1970-01-01 00:00:00\n+++ v2/g\n{ADD}", {"g": b"y\n"}),
        ("*** Add File: g\n+y\n*** Delete File: pkg/f\n", {"g": b"y\n", "pkg/f": None}),
        ("*** Update File: pkg/f\n*** Move to: g\n", {"g": b"x\nq\nx\n", "pkg/f": None}),
        ("--- pkg/f\n+++ pkg/f\n@@\n-q\n@@\n-x\n+y\n", {"pkg/f": b"x\ny\n"}),
        ("--- pkg/f\n+++ pkg/f\n q\n-x\n+y\n", {"pkg/f": b"x\nq\ny\n"}),
        ("--- pkg/f\n+++ pkg/f\n-q\n+y\n", {"pkg/f": b"x\ny\nx\n"}),
        ("--- pkg/f\n+++ pkg/f\nSo:\n- why\n@@\n-q\n+y\n", {"pkg/f": b"x\ny\nx\n"}),
        ("--- pkg/f\n+++ pkg/f\n@@ -2 +2 @@\n-q\n+y\n x and so on\n", {"pkg/f": b"x\ny\nx\n"}),
        (f'--- /dev/null\n+++ "b/\\303\\251"\n{ADD}', {"é": b"y\n"}),
        ("*** Update File: pkg/f\n*** Move to: g\n-q\n", {"g": b"x\nq\nx\n", "pkg/f": None}),
        ("*** Update File: pkg/f\n@@\n-q\n*** Move to: g\n", {"g": b"x\nx\n", "pkg/f": None}),
        ("+y\n*** Delete File: pkg/f\n", {"pkg/f": None}),
        ("--- pkg/f\n+++ pkg/f\n \n@@\n-q\n", {"pkg/f": b"x\nx\n"}),
        (f"--- /dev/null\n+++ new/g\n{ADD}", {"g": b"y\n"}),
        (f"--- /dev/null\n+++ b/more/g\n{ADD}", {"more/g": b"y\n"}),
        (f"--- /dev/null\n+++ more/pkg/g\n{ADD}", {"more/pkg/g": b"y\n"}),
        (f"--- /dev/null\n+++ b/more/pkg/g\n{ADD}", {"more/pkg/g": b"y\n"}),
        (f"--- pkg/g\t1970-01-01 00:00:00\n+++ pkg/g\n{ADD}", {"pkg/g": b"y\n"}),
        (f"{GIT}copy from pkg/f\ncopy to g\n", {"g": b"x\nq\nx\n"}),
        (
            f"{GIT}rename from pkg/f\nrename to g\n--- a/pkg/f\n+++ b/g\n@@ -2 +1,0 @@\n-q\n",
            {"g": b"x\nx\n", "pkg/f": None},
        ),
        (
            f"{GIT}rename from pkg/f\nrename to g\n--- /dev/null\n+++ b/h\n{ADD}",
            {"g": b"x\nq\nx\n", "h": b"y\n", "pkg/f": None},
        ),
        ("--- a/shop/pkg/f\n+++ b/shop/pkg/f\n@@ -1 +0,0 @@\n-x\n", {"pkg/f": b"q\nx\n"}),
    ],
)
def test_an_unrecorded_fix_finds_its_files_and_places(load, text, new):
    assert load(text, {"pkg/f": "x\nq\nx\n"}) == new


@pytest.mark.parametrize(
    ("old", "hunks", "new"),
    [
        ("axbxbx", "@@ -1 +1,3 @@|-a|+1|+2|+3|@@ -4 +6 @@|-x|+y", "123xbybx"),
        ("cabxbxbx", "@@ -1 +1 @@|-a|+1|@@ -5 +5 @@|-x|+y", "c1bxbybx"),
        ("abxbxbx", "@@ -1,2 +1 @@|-a| b|@@ -5 +4 @@|-x|+y", "bxbybx"),
        ("cdabxbx", "@@ -2 +2 @@|-a|+1|@@ -4 +4 @@|-x|+y", "cd1bybx"),
        ("xabxx", "@@|-a|+1|@@ -4 +4 @@|-x|+y", "x1byx"),
    ],
)
def test_a_later_hunk_moves_as_far_as_the_earlier_ones_did(load, old, hunks, new):
    text = f"--- f|+++ f|{hunks}|".replace("|", "\n")
    assert load(text, {"f": "\n".join(old) + "\n"})["f"].split() == [it.encode() for it in new]


@pytest.mark.parametrize(
    ("old", "hunk", "new"),
    [
        (b"x\nx \n", "@@\n-x\n+y\n", b"y\nx \n"),
        (b"x\n", "@@ -1 +1 @@\n-x\n+y\r\n", b"y\r\n"),
        (b"", "@@ -0,0 +1 @@\n+y\r\n", b"y\r\n"),
        (b"x\r\n", "@@ -1,0 +2 @@\n+y\n", b"x\r\ny\r\n"),
        (b"x", "@@ -1 +1,2 @@\n x\n+y\n", b"x\ny\n"),
    ],
)
def test_line_ends_are_the_files_own_unless_the_hunk_fits_exactly(load, old, hunk, new):
    assert load(f"--- f\n+++ f\n{hunk}", {"f": old}) == {"f": new}


def test_a_folder_called_new_is_no_prefix(load):
    assert load(f"--- /dev/null\n+++ new/g\n{ADD}", {"new/f": ""}) == {"new/g": b"y\n"}


def test_an_unrecorded_fix_must_fit_somewhere(load):
    with pytest.raises(InputError, match="does not fit f"):
        load("--- f\n+++ f\n@@\n-q\n+y\n", {"f": "x\n"})
