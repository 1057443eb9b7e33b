"""What a patch does to a tree."""

import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

LEFT_OUT = frozenset(
    {".git", ".hg", ".svn", "__pycache__", "node_modules", ".tox", ".nox", ".hypothesis"}
    | {".pytest_cache", ".mypy_cache", ".ruff_cache"}
)
"""Folders that are neither copied nor patched. The same goes for Python environments."""


class Change(NamedTuple):
    """A file's content before and after. `None` is no file."""

    old: bytes | None
    new: bytes | None
    was_executable: bool = False
    executable: bool = False

    def undone(self) -> "Change":
        return Change(self.new, self.old, self.executable, self.was_executable)


Changes = Mapping[str, Change]
"""By path, relative to the project."""


def is_environment(folder: Path) -> bool:
    return os.path.exists(folder / "pyvenv.cfg") or os.path.exists(folder / "conda-meta")


def is_left_out(root: Path, name: str) -> bool:
    path = Path(name)
    return not LEFT_OUT.isdisjoint(name.lower().split("/")) or any(
        is_environment(root / folder) for folder in path.parents[:-1]
    )


def lines_of(content: bytes) -> list[bytes]:
    """Split at line feeds alone, as git does."""
    return io.BytesIO(content).readlines()
