"""Folders as dictionaries, real git, and an interpreter that starts quickly."""

import subprocess
import venv
from collections.abc import Mapping
from difflib import unified_diff
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

Tree = dict[str, bytes]


def read(root: Path) -> Tree:
    files = (path for path in sorted(root.rglob("*")) if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


def plant(root: Path, tree: Mapping[str, bytes | str]) -> Path:
    for name, content in tree.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def diff(old: Mapping[str, str], new: Mapping[str, str]) -> str:
    return "".join(
        line
        for name, text in new.items()
        for line in unified_diff(
            old.get(name, "").splitlines(keepends=True),
            text.splitlines(keepends=True),
            f"a/{name}" if name in old else "/dev/null",
            f"b/{name}",
        )
    )


def git_apply(tree: Tree, patch: bytes) -> Tree | None:
    """`None` if git refuses."""
    with TemporaryDirectory() as folder:
        root = plant(Path(folder), tree)
        done = subprocess.run(["git", "apply"], cwd=root, input=patch, capture_output=True)
        return None if done.returncode else read(root)


def environment(folder: Path, with_pytest: bool = True) -> Path:
    """A virtual environment with nothing but pytest. Returns its site-packages."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    for name in ["pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py"]:
        spec = find_spec(name)
        assert spec and spec.origin
        origin = Path(spec.origin)
        origin = origin.parent if origin.name == "__init__.py" else origin
        for part in [origin, *origin.parent.glob(f"{name}-*.dist-info")] if with_pytest else ():
            (packages / part.name).symlink_to(part)
    return packages
