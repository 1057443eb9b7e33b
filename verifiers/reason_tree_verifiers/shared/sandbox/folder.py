"""A project's folder: which files belong to it, its digest, its copies and its interpreter."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from reason_tree.contract import File, InputError
from reason_tree_verifiers.shared.patches.changes import LEFT_OUT, is_environment

MAX_FILES = 200_000
MAX_BYTES = 4 * 2**30

_REPORT = re.compile(r"\.(log|patch|diff|orig|rej)$")
_LITTER = (".coverage", ".DS_Store")
_DATA = re.compile(r"(test|data|fixture)[^/]*/", re.IGNORECASE)
# A result, a file that the shell has opened for one, or the viewer's page.
_OUR_OUTPUT = re.compile(rb"""\A\s*(\{\s*"format":\s*1,|\Z)|form-action 'none'; style-src 'sha""")
_OUR_REVIEW = re.compile(rb"## reason-tree: [a-z ]+ \([a-z]+\)\n")


class Folder(File):
    """A working tree. Its digest leaves out version control, environments, caches and outputs."""

    @classmethod
    def digest(cls, location: Path) -> str:
        whole = hashlib.sha256()
        for name in files(location):
            path = location / name
            if path.is_symlink():
                content = os.readlink(path)
            elif is_output(location, name):
                continue
            else:
                content = File.digest(path)
            whole.update(os.fsencode(f"{name}\0{content}\0"))
        return whole.hexdigest()


def is_output(root: Path, name: str) -> bool:
    """Whether a file is a result or a review, or a log or patch outside a folder of test data."""
    path = root / name
    if path.suffix == ".md":
        with path.open("rb") as stream:
            return bool(_OUR_REVIEW.match(stream.read(100)))
    if path.suffix not in (".json", ".jsonl", ".html"):
        return path.name in _LITTER or bool(_REPORT.search(name) and not _DATA.search(name))
    with path.open("rb") as stream:
        return bool(_OUR_OUTPUT.search(stream.read(1024)))


def files(root: Path) -> list[str]:
    """The project's files and links, as sorted relative paths."""
    return sorted(name for name, entry in _walk(root) if not entry.is_dir(follow_symlinks=False))


def _walk(root: Path) -> Iterator[tuple[str, os.DirEntry[str]]]:
    folders, count, size = [""], 0, 0
    for folder in folders:
        for entry in list(os.scandir(root / folder)):
            if entry.name.lower() in LEFT_OUT or (entry.is_dir() and is_environment(Path(entry))):
                continue
            if entry.is_dir(follow_symlinks=False):
                folders.append(f"{folder}{entry.name}/")
            elif not (entry.is_symlink() or entry.is_file()):
                continue
            count, size = count + 1, size + entry.stat(follow_symlinks=False).st_size
            if count > MAX_FILES or size > MAX_BYTES:
                raise InputError(
                    f"{root} is past the limit of {MAX_FILES:,} files or {MAX_BYTES >> 30} GiB; "
                    "name the project's own folder, and keep large data outside it",
                    "too_large",
                )
            yield folder + entry.name, entry


def copy(root: Path, target: Path) -> None:
    """Copy a project. No link in the copy leads back into the original."""
    target.mkdir(parents=True)
    for name, entry in _walk(root):
        if entry.is_symlink():
            aim = Path(os.path.realpath(entry))
            inside = aim.is_relative_to(root)
            (target / name).symlink_to(target / aim.relative_to(root) if inside else aim)
        elif entry.is_dir():
            (target / name).mkdir()
        else:
            shutil.copyfile(entry, target / name)
            (target / name).chmod(entry.stat().st_mode & 0o777 | 0o600)
            # As in the checkout, a tool like make rebuilds only what a patch then changes.
            os.utime(target / name, ns=(entry.stat().st_atime_ns, entry.stat().st_mtime_ns))


def find_python(root: Path, named: str | None) -> str:
    """The interpreter named; else that of the project's environment, the active one, or ours."""
    if named is None:
        usual = [root / ".venv", root / "venv", *sorted(root.iterdir())]
        active = filter(None, map(os.environ.get, ["VIRTUAL_ENV", "CONDA_PREFIX"]))
        for folder in [*usual, *map(Path, active)]:
            if is_environment(folder) and (folder / "bin/python").exists():
                return str(folder / "bin/python")
        if find_spec("pytest") or not shutil.which("python3"):
            return sys.executable
        named = "python3"
    found = shutil.which(os.path.abspath(root / named) if os.sep in named else named)
    if found is None:
        raise InputError(f"--python: {named} is not a program that can be run", field="python")
    with open(found, "rb") as program:
        if os.sep in named or program.read(2) != b"#!":
            return found
    # A version manager's shim needs the user's environment, which candidates never get.
    asked = [found, "-I", "-c", "import sys; print(sys.executable)"]
    return subprocess.run(asked, capture_output=True, text=True).stdout.strip() or found
