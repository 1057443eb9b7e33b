import os
import subprocess
import sys
from pathlib import Path

import pytest

from kit.packages import expose
from reason_tree.kit import MAX_NAME, write_package

pytestmark = pytest.mark.slow

NAME = "water-jugs"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("new")
    folder = scratch / NAME
    write_package(NAME, folder)
    return folder, expose(folder, folder / "src", scratch / "site")


def tool(folder, env, *command):
    return subprocess.run(
        [sys.executable, *command], cwd=folder, env=os.environ | env, capture_output=True, text=True
    )


def test_it_passes_its_own_tests_as_written(project):
    done = tool(*project, "-m", "pytest")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("name", ["a", "class", "z" * MAX_NAME])
def test_it_passes_ruff_whatever_its_name(tmp_path, name):
    write_package(name, tmp_path / name)
    for command in (["check"], ["format", "--check"]):
        done = tool(tmp_path / name, {}, "-m", "ruff", *command)
        assert done.returncode == 0, done.stdout + done.stderr


def test_every_command_knows_it(cli, project, tmp_path):
    folder, env = project

    def run(*arguments):
        return cli(*arguments, cwd=tmp_path, env=env)

    problem = folder / "examples/problem.yaml"
    assert "--target N" in run("solve", NAME, "--help").stdout
    assert run("solve", NAME, problem, "-o", "result.json").returncode == 0
    assert run("verify", "result.json", "--expect", "solved").returncode == 0
    assert "SOLVED (VERIFIED)" in run("show", "result.json", "--html", "page.html").stdout
    assert "Litres in it" in (tmp_path / "page.html").read_text("utf-8")
    assert run("solve", NAME, problem, "--target", 9, "--json").json["outcome"] == "no_solution"
    assert run("check", NAME, problem, "--answer", "fill small").returncode == 1
    assert run("check", NAME, problem, "--answer", "drink").returncode == 3


def test_its_verifier_loads_without_its_adapter(project):
    code = "import sys, water_jugs_domain.verifier; print(*sys.modules)"
    loaded = tool(*project, "-c", code).stdout.split()
    assert "water_jugs_domain.verifier" in loaded
    assert not [name for name in loaded if name.endswith(("_domain.adapter", "tree.search"))]


def test_the_command_lists_what_it_wrote(cli, tmp_path):
    listed = cli("new", "maze", "--json", cwd=tmp_path).json["files"]
    on_disk = [path.relative_to(tmp_path) for path in tmp_path.rglob("*") if path.is_file()]
    assert sorted(map(Path, listed)) == sorted(on_disk)
    assert "maze/src/maze_domain/verifier.py" in listed


@pytest.mark.parametrize(
    "name", ["My Maze", "../out", "2d", "a--b", "a" * 31, "arithmetic", "here"]
)
def test_a_bad_or_taken_name_writes_nothing(cli, tmp_path, name):
    (tmp_path / "here").write_text("mine")
    done = cli("new", name, "--json", cwd=tmp_path)
    assert (done.returncode, done.json["error"]["field"]) == (2, "name")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
