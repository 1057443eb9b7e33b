"""The patch of a checked-out pull request."""

import shutil

import anyio
import pytest

import reason_tree
from reason_tree.contract import InputError, Solved, validate
from reason_tree_verifiers.repair import verify as repair
from reason_tree_verifiers.repair.problem import RepairProblem
from reason_tree_verifiers.shared.history import changes_since
from reason_tree_verifiers.shared.patches import Change
from repair.projects import BUGGY, FIXED, git, write


@pytest.fixture(scope="module")
def committed(tmp_path_factory):
    names = ["edited", "deleted", "touched", "run", "node_modules/x"]
    root = write(tmp_path_factory.mktemp("repository"), dict.fromkeys(names, "old"))
    (root / "run").chmod(0o755)
    for command in (["init", "--template="], ["add", "."], ["commit", "-m", "Start"]):
        git(root, *command)
    return root


@pytest.fixture
def root(committed, tmp_path):
    return shutil.copytree(committed, tmp_path / "root")


def test_all_that_differs_but_output_and_caches(root):
    write(root, dict.fromkeys(["edited", "added", "go", "out.log", "node_modules/x"], "new"))
    (root / "deleted").unlink()
    (root / "link").symlink_to("edited")
    (root / "run").chmod(0o644)
    (root / "go").chmod(0o755)
    assert changes_since(root, "HEAD") == {
        "edited": Change(b"old", b"new"),
        "deleted": Change(b"old", None),
        "run": Change(b"old", b"old", True, False),
        "added": Change(None, b"new"),
        "go": Change(None, b"new", False, True),
    }


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [("old", "new", None), ("old", "other", "bad_patch"), ("new", "old", "bad_patch")],
)
def test_a_saved_diff_must_lead_from_the_base_to_the_checkout(root, monkeypatch, old, new, code):
    async def accept(*_, **__):
        return Solved("It applies.")

    monkeypatch.setattr(repair, "decide", accept)
    base = git(write(root, {"edited": "new"}), "rev-parse", "HEAD").decode().strip()
    problem = validate(RepairProblem, {"project": ".", "base": base}, root=root)
    end = "\n\\ No newline at end of file\n"
    answer = {"diff": f"--- a/edited\n+++ b/edited\n@@ -1,1 +1,1 @@\n-{old}{end}+{new}{end}"}
    verdict = anyio.run(repair.verify, problem, answer, {"targets": "whatever turns green"})
    assert getattr(verdict, "code", None) == code


def test_an_unknown_base_is_refused(root):
    with pytest.raises(InputError, match="bad revision"):
        changes_since(root, "absent")


@pytest.mark.parametrize("aim", ["touched", "node_modules", "absent", "/etc/passwd"])
def test_a_link_that_no_diff_of_files_can_show_is_refused(root, aim):
    (root / "edited").unlink()
    (root / "edited").symlink_to(aim)
    with pytest.raises(InputError, match="edited is a link"):
        changes_since(root, "HEAD")


@pytest.mark.parametrize("head", [None, "HEAD"])
def test_a_link_to_a_file_counts_as_that_file(root, head):
    (root / "link").symlink_to("touched")
    git(root, "add", ".")
    git(root, "commit", "-m", "Link")
    assert changes_since(root, "HEAD~1", head) == {"link": Change(None, b"old")}


@pytest.mark.slow
def test_a_link_that_breaks_a_test_refutes(project, python):
    write(project, {"good.py": FIXED, "bad.py": BUGGY})
    for aim in ("good.py", "bad.py"):
        (project / "calc.py").unlink()
        (project / "calc.py").symlink_to(aim)
        for command in (["init"], ["add", "."], ["commit", "-m", aim]):
            git(project, *command)
    assert (
        reason_tree.check("repair", project, "", base="HEAD~1", python=python).outcome == "refuted"
    )


def test_base_needs_git(root, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="needs git"):
        changes_since(root, "HEAD")
