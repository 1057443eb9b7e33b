"""The versions of a project that are compared: patched, old, or a rival of the patch."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from reason_tree_verifiers.shared.patches import Change, Changes

Contents = Mapping[str, bytes | None]
"""A version, as the files in which it differs from the patched project. `None` is no file."""


@dataclass(frozen=True)
class Versions:
    root: Path
    patch: Changes
    applied: bool
    """Whether `root` has the patch already, as it does under `--base`."""

    def read(self, path: str) -> bytes | None:
        """A file of the patched project."""
        if path in self.patch:
            return self.patch[path].new
        return (self.root / path).read_bytes() if (self.root / path).is_file() else None

    def changes(self, contents: Contents) -> Changes:
        """What to write into a copy of `root`, to get that version."""
        changes = {} if self.applied else dict(self.patch)
        for path, new in contents.items():
            changes[path] = changes.get(path, Change(self.read(path), None))._replace(new=new)
        return {path: each for path, each in changes.items() if each != each.undone()}
