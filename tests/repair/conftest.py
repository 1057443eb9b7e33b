import os
import tempfile

import pytest

import reason_tree
from repair.projects import BUGGY, TESTS, diff, needs_bubblewrap, write
from repair.scripted import rulings
from stress.domains.repair.trees import environment


@pytest.fixture(scope="session")
def python(tmp_path_factory):
    """An interpreter without reason-tree, and without plugins that would slow each start."""
    folder = tmp_path_factory.mktemp("environment")
    environment(folder)
    return str(folder / "bin/python")


@pytest.fixture
def project(tmp_path):
    return write(tmp_path / "my project", {"calc.py": BUGGY, "test_calc.py": TESTS})


@pytest.fixture
def ruling(tmp_path):
    return rulings(tmp_path)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def check(project, python):
    def run(files, **options):
        patch = diff(project, files)
        return reason_tree.check("repair", project, patch, **{"python": python} | options)

    return run


@pytest.fixture
def solve(project, python):
    return lambda **options: reason_tree.solve("repair", project, **{"python": python} | options)


@pytest.fixture
def without_bubblewrap(tmp_path, monkeypatch):
    """A bubblewrap that fails, as the real one does in a container without user namespaces."""
    write(tmp_path, {"bin/bwrap": "#!/bin/sh\nexit 1\n"})
    (tmp_path / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture(params=["bubblewrap", "none"])
def isolation(request):
    if request.param == "none":
        request.getfixturevalue("without_bubblewrap")
    else:
        needs_bubblewrap()
    return request.param
