"""The review, the hooks and the action's script, each run for real."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt

from mcp_server.hosts import PATIENT, hosting
from repair.projects import BUGGY, FIXED, TESTS, git, needs_bubblewrap, write

pytestmark = pytest.mark.slow

INTEGRATIONS = Path(__file__).parents[2] / "integrations"


@pytest.fixture
def root(tmp_path, monkeypatch, python):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("VIRTUAL_ENV", str(Path(python).parents[1]))
    root = write(tmp_path / "my clone", {"calc.py": FIXED, "test_calc.py": TESTS})
    for command in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Start"]):
        git(root, *command)
    return root


def test_the_pre_push_hook_goes_by_the_commits(root, tmp_path):
    git(tmp_path, "clone", "--bare", root, "remote")
    git(root, "config", "core.hooksPath", INTEGRATIONS / "hooks")
    git(write(root, {"calc.py": BUGGY}), "commit", "-am", "Break")
    write(root, {"calc.py": FIXED + "# Why.\n"})
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        git(root, "push", tmp_path / "remote", "main")
    assert b"test_sum" in refusal.value.stdout
    git(root, "commit", "-am", "Mend")
    git(root, "push", tmp_path / "remote", "main")


def test_the_pre_push_hook_on_a_new_remote_with_its_own_branch_as_the_base(root, tmp_path):
    git(tmp_path, "init", "--bare", "remote")
    git(root, "remote", "add", "origin", tmp_path / "remote")
    git(root, "config", "core.hooksPath", INTEGRATIONS / "hooks")
    git(root, "config", "reason-tree.base", "main")
    git(root, "push", "origin", "main")
    git(write(root, {"test_calc.py": TESTS.replace("== 5", "> 0")}), "commit", "-am", "Weaken")
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        git(root, "push", "origin", "main")
    assert b"weakened" in refusal.value.stdout and b"reason-tree.allow" in refusal.value.stderr
    git(root, "-c", "reason-tree.allow=test_calc.py", "push", "origin", "main")


def test_the_stop_hook_sends_an_agent_back_once(root):
    def stop(active):
        event, hook = f'{{"stop_hook_active": {active}}}', INTEGRATIONS / "hooks/agent-stop"
        return subprocess.run([hook], input=event, cwd=root, capture_output=True, text=True)

    assert stop("false").returncode == 0
    git(root, "switch", "-c", "work")
    git(write(root, {"test_calc.py": TESTS.replace("== 5", "> 0")}), "commit", "-am", "Weaken")
    first = stop("false")
    assert (first.returncode, stop("true").returncode) == (2, 1)
    assert "weakened" in first.stderr


def test_the_action_fails_the_job_and_writes_a_review_that_keeps_text_as_text(root, tmp_path):
    needs_bubblewrap()
    action = yaml.safe_load((INTEGRATIONS / "action/action.yml").read_text())
    (tmp_path / "reason-tree").symlink_to(sys.prefix)
    write(root, {"calc.py": "def add(a, b):\n    raise OSError('''\n```\n<img src=x> @all''')\n"})
    given = {"BASE": "main", "PROJECT": ".", "ARGUMENTS": "--require no-regression\n"}
    given |= {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}
    script = ["bash", "-eo", "pipefail", "-c", action["runs"]["steps"][-1]["run"]]
    assert subprocess.run(script, cwd=root, env=os.environ | given).returncode == 1
    review = (tmp_path / "summary").read_text()
    assert review.startswith("## reason-tree: refuted (verified)")
    assert review.index("test_sum") < review.index("+++ b/calc.py")
    assert {it.type for it in MarkdownIt().parse(review) if "@all" in it.content} == {"fence"}


def test_a_review_left_in_the_project_is_no_part_of_the_patch(root):
    command = "reason-tree check repair . --base main --require no-regression --markdown review.md"
    for _ in range(2):
        subprocess.run(command.split(), cwd=root, check=True)
        assert "changes nothing" in (root / "review.md").read_text()


def test_over_mcp_a_base_needs_no_answer(root, tmp_path):
    asked = {"domain": "repair", "problem": "."}
    with hosting(tmp_path, root, "--run-code", *PATIENT) as host:
        reply = host.call("check", **asked, options={"base": "main", "require": "no-regression"})
        assert reply["outcome"] == "solved"
        assert "answer" in host.error("check", **asked)["message"]
