"""What holds for every installed domain, and for plugins that are broken."""

import pytest

from reason_tree.conformance import examine
from reason_tree.trust.plugins import domain_names


# `think` cannot take a step without a model; its own tests spoil its results.
@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in domain_names() if name != "think"])
def test_conforms(name):
    report = examine(name)
    assert (report.failures, report.near_misses) == ([], [])


@pytest.mark.parametrize("name", domain_names())
def test_has_help(cli, name):
    ran = cli("check", name, "--help")
    assert (ran.returncode, "--max-nodes" in ran.stdout) == (0, True)


@pytest.fixture
def plugin(tmp_path):
    def install(source, name="odd"):
        (tmp_path / "odd.py").write_text(source)
        info = tmp_path / "odd-1.dist-info"
        info.mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: odd\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[reason_tree.adapters]\n{name} = odd:domain\n")
        return {"PYTHONPATH": str(tmp_path)}

    return install


@pytest.mark.parametrize(
    "source", ["import not_there", "raise SystemExit(1)", "domain = 3", "def ("]
)
def test_a_broken_plugin_takes_no_other_down(cli, plugin, source):
    env = plugin(source)
    listed = {entry["name"]: entry for entry in cli("domains", "--json", env=env).json}
    assert "odd:domain" in listed["odd"]["error"]
    assert listed["arithmetic"]["error"] is None
    assert cli("solve", "odd", "x", env=env).returncode == 70
    assert cli("solve", "arithmetic", "24", env=env).returncode == 0


def test_a_plugin_cannot_quietly_take_anothers_name(cli, plugin):
    ran = cli("solve", "arithmetic", "24", env=plugin("", name="arithmetic"))
    assert (ran.returncode, "both register" in ran.stderr) == (70, True)


PLAIN = """
import sys
from reason_tree.contract import *

class Walk(Problem):
    goal: int
    limit: int = 0

class Walker:
    def state(self, walk): return walk.goal
    def actions(self, left): return [1]
    def transition(self, left, step): return {transition}
    def check(self, left): return Check(Status.OPEN if left else Status.PASS)
    def stop(self, left, check): return Stop.usual(check)

domain = Domain(name="odd", problem=Walk, adapter=lambda run: Walker(), verifier="replay")
"""


def test_a_plugin_gets_its_command_line_for_free(cli, plugin, tmp_path):
    env, saved = plugin(PLAIN.format(transition="left - step")), tmp_path / "result.json"
    ran = cli("solve", "odd", "--goal", "2", "--odd-limit", "7", "--json", "-o", saved, env=env)
    assert ran.json["answer"] == {"actions": ["1", "1"]}
    assert ran.json["problem"]["limit"] == 7  # Its own flag is taken, so it gets a prefix.
    assert cli("verify", saved, env=env).returncode == 0
    assert cli("verify", saved).returncode == 3
    assert cli("show", saved).returncode == 0
    assert cli("check", "odd", "goal: 2", "--answer", "1", env=env).returncode == 1


@pytest.mark.parametrize("transition", ["1 / 0", "sys.exit(1)"])
def test_a_crashing_adapter_is_a_fault_not_a_refutation(cli, plugin, transition):
    ran = cli("solve", "odd", "--goal", "2", env=plugin(PLAIN.format(transition=transition)))
    assert (ran.returncode, "odd.py:12" in ran.stderr) == (70, True)
