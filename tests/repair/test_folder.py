"""Which files belong to a project, its copies, and its interpreter."""

import os
import sys

import pytest

from reason_tree.contract import InputError
from reason_tree_verifiers.shared.sandbox import folder
from reason_tree_verifiers.shared.sandbox.folder import Folder, find_python
from repair.projects import write
from stress.sizes import capped


@pytest.mark.parametrize(
    ("name", "text", "counts"),
    [
        ("calc.py", "", True),
        ("settings.json", "{}", True),
        ("tests/sample.log", "", True),
        ("lib/data/a/old.diff", "", True),
        ("run.log", "", False),
        ("lib/.DS_Store", "", False),
        ("result.json", '{"format": 1, "domain": ', False),
        ("result.json", "", False),
        ("lib/.git/HEAD", "", False),
        ("env/pyvenv.cfg", "", False),
    ],
)
def test_what_the_digest_covers(tmp_path, name, text, counts):
    empty = Folder.digest(tmp_path)
    assert (Folder.digest(write(tmp_path, {name: text})) != empty) == counts


def test_links_and_pipes(tmp_path):
    root = write(tmp_path / "root", {"lib/run": "x"})
    (root / "lib/run").chmod(0o550)
    os.mkfifo(root / "pipe")
    for name, aim in {"in": root / "lib", "out": tmp_path, "nowhere": "absent"}.items():
        (root / name).symlink_to(aim)
    assert folder.files(root) == ["in", "lib/run", "nowhere", "out"]
    folder.copy(root, copy := tmp_path / "a/copy")
    assert [(copy / name).resolve() for name in ("in", "out")] == [copy / "lib", tmp_path]
    assert ((copy / "in/run").read_text(), (copy / "in/run").stat().st_mode & 0o777) == ("x", 0o750)
    before = Folder.digest(root)
    (root / "nowhere").unlink()
    (root / "nowhere").symlink_to("elsewhere")
    assert Folder.digest(root) != before


@pytest.mark.parametrize(("limit", "size"), [("MAX_FILES", 2), ("MAX_BYTES", 5)])
def test_limits(tmp_path, monkeypatch, limit, size):
    monkeypatch.setattr(folder, limit, size)
    assert folder.files(write(tmp_path, {"a": "12", "b": "345"})) == ["a", "b"]
    with pytest.raises(InputError, match="past the limit"):
        folder.files(write(tmp_path, {"c": "6"}))


@pytest.mark.slow
def test_a_huge_project_is_refused_before_it_is_read(tmp_path):
    with open(tmp_path / "sparse", "wb") as stream:
        stream.truncate(folder.MAX_BYTES + 1)
    done = capped("solve", "repair", tmp_path, megabytes=600)
    assert done.returncode == 2 and "past the limit" in done.stderr


def test_the_interpreter(tmp_path, monkeypatch):
    def programs(*names, text="#!/bin/sh\necho /real/python\n"):
        for name in names:
            (write(tmp_path, {name: text}) / name).chmod(0o755)

    root = write(tmp_path / "root", {"bare/pyvenv.cfg": "", "plain/bin/python": ""})
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    programs("bin/python3", "active/bin/python", "active/pyvenv.cfg")
    assert find_python(root, None) == sys.executable
    monkeypatch.setattr(folder, "find_spec", lambda name: None)
    assert find_python(root, None) == "/real/python"
    (tmp_path / "bin/python3").unlink()
    assert find_python(root, None) == sys.executable
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "active"))
    assert find_python(root, None) == str(tmp_path / "active/bin/python")
    programs("root/own/bin/python", "root/own/pyvenv.cfg")
    assert find_python(root, None) == find_python(root, "own/bin/python")
    programs("bin/mute", text="#!/bin/sh\n")
    programs("bin/native", text="\x7fELF")
    for name in ("mute", "native"):
        assert find_python(root, name) == str(tmp_path / "bin" / name)
    with pytest.raises(InputError, match="--python: absent"):
        find_python(root, "absent")
