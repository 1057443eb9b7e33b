"""Really installed, from the wheel and from a git URL, into clean environments elsewhere."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from llm.loopback import faithful, serving

pytestmark = pytest.mark.install

REPOSITORY = Path(__file__).parents[2]
PYTHONS = {"this": sys.executable, "newest": os.environ.get("NEWEST_PYTHON")}
MATE = "r6k/6pp/7N/8/8/1Q6/8/6K1 w"
NEEDING = {
    "solve sql examples/sql/net-revenue.yaml": "data",
    "solve probability examples/probability/one-test.yaml": "data",
    "solve arithmetic 3 8 --model m --base-url http://127.0.0.1:9/v1": "llm",
    "solve arithmetic 3 8 --scheduler tcp://127.0.0.1:9": "cluster",
    "mcp": "mcp",
}
CLUSTER = """
import subprocess, sys, distributed
with distributed.LocalCluster(1, processes=False, protocol="tcp", host="127.0.0.1",
                              dashboard_address=None) as cluster:
    command = ["reason-tree", "solve", "arithmetic", "3 8", "--scheduler"]
    subprocess.run([*command, cluster.scheduler_address], check=True)
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=REPOSITORY, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize(("python", "source"), [("this", "wheel"), ("newest", "git")])
def test_with_no_extras_and_then_with_all(python, source, wheel, tmp_path):
    if not PYTHONS[python]:
        pytest.skip("set NEWEST_PYTHON to the newest interpreter to be had")
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    env["PATH"] = f"{tmp_path / 'env/bin'}{os.pathsep}{env['PATH']}"

    def run(*command, status=0, input=""):
        options = {"cwd": tmp_path, "env": env, "input": input, "encoding": "utf-8"}
        done = subprocess.run(command, capture_output=True, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def pip(*arguments):
        run(sys.executable, "-m", "pip", "--python", "env", *arguments, "--no-compile")

    def solves(arguments, status=0):
        done = run("reason-tree", *shlex.split(arguments), "-o", "r.json", status=status)
        assert "Warning" not in done.stderr  # Python's own, such as a deprecation.
        return json.loads((tmp_path / "r.json").read_text("utf-8"))

    url = wheel.as_uri() if source == "wheel" else f"git+{REPOSITORY.as_uri()}"
    run(PYTHONS[python], "-m", "venv", "--without-pip", "env")
    pip("install", f"reason-tree @ {url}")
    assert solves(f"solve chess '{MATE}' --html r.html")["answer"]["san"] == "Qg8+"
    run("reason-tree", "verify", "r.json", "--expect", "solved")
    run("reason-tree", "solve", "arithmetic", "-", "--jobs", "2", input="3 8\n4 6\n")
    solves("solve schedule examples/schedule/first-slot.yaml")
    solves("solve diagnose examples/diagnose/leaking-timeout.yaml")
    solves("solve decide examples/decide/hotfix-or-wait.yaml", status=3)
    assert "broken" not in run("reason-tree", "domains").stdout
    advice = {}
    for arguments, extra in NEEDING.items():
        errors = run("reason-tree", *arguments.split(), status=2).stderr
        advice[extra] = re.search(rf'pip (install "reason-tree\[{extra}\]")', errors)[1]

    pip(*shlex.split(advice["data"]))
    solves("solve probability examples/probability/one-test.yaml")
    pip("install", f"reason-tree[all] @ {url}")
    solves("solve sql examples/sql/net-revenue.yaml")
    with serving(faithful) as server:
        model = "--model {model} --base-url {base_url}".format(**server.options)
        assert solves(f"solve arithmetic 3 8 {model}")["narration"]["source"] == "model"
    run("reason-tree", "mcp")
    run("python", "-c", CLUSTER)
