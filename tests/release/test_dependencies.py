"""What pyproject.toml asks for can be installed, and is enough."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from hatchling.metadata.core import ProjectMetadata
from hatchling.plugin.manager import PluginManager
from packaging import tags
from packaging.requirements import Requirement

from llm.loopback import faithful, serving
from reason_tree.trust.plugins import domain_names

REPOSITORY = Path(__file__).parents[2]
PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]
REQUIREMENTS = {
    requirement.name: requirement
    for group in (PROJECT["dependencies"], *PROJECT["optional-dependencies"].values())
    for requirement in map(Requirement, group)
    if requirement.name != PROJECT["name"]
}
EXAMPLES = {
    "arithmetic": ["solve", "3 3 8 8"],
    "chess": ["solve", "examples/chess/legal-trap.pgn"],
    "decide": ["solve", "examples/decide/hotfix-or-wait.yaml"],
    "diagnose": ["solve", "examples/diagnose/leaking-timeout.yaml"],
    "probability": ["solve", "examples/probability/one-test.yaml"],
    "repair": ["solve", "examples/repair/shop", "--python", sys.executable],
    "schedule": ["solve", "examples/schedule/first-slot.yaml"],
    "sql": ["solve", "examples/sql/net-revenue.yaml"],
    "think": ["check", "examples/think/domino-tilings.yaml", "--answer", "153"],
}


def lowest(requirement):
    [version] = [each.version for each in requirement.specifier if each.operator == ">="]
    return version


@pytest.mark.install
def test_each_domains_example_works_on_the_lowest_versions(tmp_path):
    pins = [f"{name}=={lowest(each)}" for name, each in REQUIREMENTS.items()]
    (tmp_path / "lowest.txt").write_text("\n".join(pins), "utf-8")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "env", "install", "--no-compile"]
    subprocess.run([*pip, "-c", tmp_path / "lowest.txt", f"{REPOSITORY}[all]"], check=True)

    def run(*arguments):
        command = [tmp_path / "env/bin/reason-tree", *arguments, "--json"]
        done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, encoding="utf-8")
        return json.loads(done.stdout)

    assert sorted(EXAMPLES) == sorted(domain_names())
    for domain, (verb, *arguments) in EXAMPLES.items():
        saved, page = tmp_path / f"{domain}.json", tmp_path / f"{domain}.html"
        result = run(verb, domain, *arguments, "-o", saved, "--html", page)
        assert result.get("label") == ("unverified" if domain == "decide" else "verified"), result
        if domain != "decide":
            assert run("verify", saved, "--run-code")["status"] == "confirmed"
    with serving(faithful) as server:
        model = ["--model", server.options["model"], "--base-url", server.options["base_url"]]
        assert run("solve", "arithmetic", "3 8", *model)["narration"]["source"] == "model"


@pytest.mark.parametrize(
    ("system", "machine", "python", "has_wheel"),
    [
        ("linux", "x86_64", "3.11", True),
        ("linux", "aarch64", "3.14", True),
        ("linux", "armv7l", "3.12", False),
        ("linux", "x86_64", "3.15", False),
        ("darwin", "arm64", "3.11", True),
        ("win32", "AMD64", "3.11", True),
        ("win32", "ARM64", "3.11", False),
        ("win32", "ARM64", "3.12", True),
    ],
)
def test_rust_chess_is_asked_for_only_where_it_has_a_wheel(system, machine, python, has_wheel):
    where = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    assert REQUIREMENTS["rust-chess"].marker.evaluate(where) == has_wheel


@pytest.mark.parametrize("platform", ["musllinux_1_2_x86_64", "manylinux_2_17_x86_64"])
def test_a_build_on_musl_leaves_rust_chess_out(platform, monkeypatch):
    monkeypatch.setattr(tags, "platform_tags", lambda: iter([platform]))
    built = ProjectMetadata(str(REPOSITORY), PluginManager()).core.dependencies
    names = {Requirement(each).name for each in built}
    assert "chess" in names
    assert ("rust-chess" in names) == platform.startswith("manylinux")
