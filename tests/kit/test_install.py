"""Other people's packages, really installed beside the built wheel in a clean environment."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

from kit.packages import assert_shows, console_steps

pytestmark = pytest.mark.install

REPOSITORY = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    home = tmp_path_factory.mktemp("install")
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    env["PATH"] = f"{home / 'env/bin'}{os.pathsep}{env['PATH']}"
    env["PIP_CONSTRAINT"] = str(REPOSITORY / "constraints.txt")

    def run(*command, cwd=home, statuses=(0,)):
        done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, encoding="utf-8")
        assert done.returncode in statuses, done.stdout + done.stderr
        return done

    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home, cwd=REPOSITORY)
    run(sys.executable, "-m", "venv", "env")
    (wheel,) = home.glob("*.whl")
    run("pip", "install", "--no-compile", wheel)
    assert "reason-tree[mcp]" in run("reason-tree", "mcp", statuses=[2]).stderr
    run("pip", "install", "--no-compile", f"{wheel}[mcp]")
    run.home = home
    return run


def test_the_tutorial_as_a_separate_package(shell):
    shutil.copytree(REPOSITORY / "examples/tutorial", shell.home / "examples/tutorial")
    for command, shown in console_steps(REPOSITORY / "docs/tutorial.md"):
        assert_shows(shell(*command, statuses=(0, 1) if shown else (0,)), shown)
    assert "Near bank" in (shell.home / "river.html").read_text("utf-8")


def test_a_new_package_needs_no_further_code(shell):
    shell("reason-tree", "new", "jugs")
    folder = shell.home / "jugs"
    for block in (folder / "README.md").read_text().split("```sh\n")[1:]:
        for line in block.partition("```")[0].splitlines():
            negative = "--target 3" in line or "--answer" in line
            shell("sh", "-c", line, cwd=folder, statuses=[int(negative)])
    for tool in (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"]):
        shell(*tool, cwd=folder)

    async def ask():
        program = str(shell.home / "env/bin/reason-tree")
        server = StdioServerParameters(command=program, args=["mcp", "--root", str(folder)])
        async with Client(server) as client:
            call = {"domain": "jugs", "problem": "examples/problem.yaml", "options": {"target": 1}}
            return await client.call_tool("solve", call)

    reply = json.loads(anyio.run(ask).content[0].text)
    assert reply["claim"] == "These steps, 4 in all, measure 1 L with jugs of 3 L and 5 L."
