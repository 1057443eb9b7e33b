"""Work out what a diff would do to a project, without touching it."""

import os
from pathlib import Path, PurePosixPath

from reason_tree.contract import InputError
from reason_tree_verifiers.shared.patches.changes import Change, Changes, is_left_out, lines_of
from reason_tree_verifiers.shared.patches.parsing import DiffParser, FilePatch, Hunk

MAX_TOUCHED_BYTES = 256 * 2**20


def apply_exactly(text: str, root: Path, where: str, base: Changes | None = None) -> Changes:
    """The changes that a diff makes, on top of `base`.

    Raises `InputError` unless each hunk fits byte for byte, at the lines that it states.
    """
    return DiffApplier(DiffParser(text, where), root, base).apply()


class DiffApplier:
    """A lenient reader overrides `paths` and `patched`. The checks on paths hold for it too."""

    def __init__(self, diff: DiffParser, root: Path, base: Changes | None = None) -> None:
        self.diff, self.patches, self.root = diff, diff.parse(), root.resolve()
        self._base, self._changes, self._touched = base or {}, dict(base or {}), 0
        for patch in self.patches:
            names = patch.names
            if not names or any(".." in name.split("/") or "\0" in name for name in names):
                raise diff.refusal(patch.row, "a patch may not reach outside the project")

    def apply(self) -> Changes:
        for patch in self.patches:
            self._apply(patch)
        files = {path for path, change in self._changes.items() if change.new is not None}
        if clashes := files & {str(folder) for path in files for folder in Path(path).parents}:
            message = f"{self.diff.where}: {min(clashes)} would be both a file and a folder"
            raise InputError(message, "bad_patch")
        if changes := {path: it for path, it in self._changes.items() if it != it.undone()}:
            return changes
        raise InputError(f"{self.diff.where}: the diff changes nothing", "bad_patch")

    def paths(self, patch: FilePatch) -> tuple[str, str]:
        """The file read and the file written. As in git, a name loses its `a/` or `b/`."""
        depth = any("/" in name for name in self.patches[0].names)
        old, new = (stripped(name, depth) for name in (patch.names[0], patch.names[-1]))
        if patch.moves or patch.copies or old == new:
            return old, new
        shorter, longer = sorted([old, new], key=len)
        if patch.from_git or not longer.startswith(shorter):  # As in `diff -u x.orig x`.
            raise self.diff.refusal(patch.row, f"it is unclear whether {old} or {new} is meant")
        return shorter, shorter

    def patched(self, name: str, lines: list[bytes], hunks: list[Hunk]) -> list[bytes]:
        done, new = 0, list[bytes]()
        for hunk in hunks:
            old, own = hunk.old, [line for sign, line in hunk.lines if sign != b"-"]
            at = (hunk.start or 0) - bool(old)
            new += lines[done:at]
            fits = done <= at <= len(lines) and lines[at : at + len(old)] == old
            if not fits or hunk.new_start != len(new) + bool(own):
                raise self.diff.refusal(hunk.row, f"this hunk does not fit {name} where it says")
            done, new[len(new) :] = at + len(old), own
        return new + lines[done:]

    def exists(self, name: str) -> bool:
        if name in self._changes:
            return self._changes[name].new is not None
        return not os.path.isabs(name) and os.path.isfile(self.root / name)

    def _apply(self, patch: FilePatch) -> None:
        source, target = (self._checked(name, patch) for name in self.paths(patch))
        # As in git, a plain diff may add a file without naming /dev/null.
        adds = not patch.from_git and [(hunk.start, hunk.old) for hunk in patch.hunks] == [(0, [])]
        if patch.old is not None and not adds and not self.exists(source):
            fix = "name files as they are seen from the project's folder"
            raise self.diff.refusal(patch.row, f"the project has no file {source}; {fix}")
        elsewhere = patch.moves or patch.copies
        if (patch.old is None or elsewhere) and self.exists(target):
            raise self.diff.refusal(patch.row, f"the diff adds {target}, which exists already")
        if patch.moves and self._changes.get(source) != self._base.get(source):
            self.diff.irregular(patch.row, f"{source} is changed, and then renamed")
        # In git's diffs, a copy is of the file as it was before the whole patch.
        before = self._read(source, self._base if patch.copies else self._changes, patch)
        content = patch.content
        if content is None:
            lines = self.patched(source, lines_of(before.new or b""), patch.hunks)
            if not all(line.endswith(b"\n") for line in lines[:-1]):
                raise self.diff.refusal(patch.row, f"a line within {source} would have no line end")
            content = b"".join(lines)
        if patch.new is None and content:
            raise self.diff.refusal(patch.row, f"{source} holds more than the diff deletes")
        executable = before.executable if patch.executable is None else patch.executable
        if patch.moves or patch.new is None:
            self._changes[source] = before._replace(new=None, executable=before.was_executable)
        if patch.new is not None:
            now = self._changes.get(target, Change(None, None)) if elsewhere else before
            self._changes[target] = now._replace(new=content, executable=executable)

    def _read(self, name: str, changes: Changes, patch: FilePatch) -> Change:
        path = self.root / name
        on_disk = name not in changes and os.path.isfile(path)
        known = changes.get(name, Change(None, None))
        self._touched += path.stat().st_size if on_disk else len(known.new or b"")
        if self._touched > MAX_TOUCHED_BYTES:
            message = f"the files that it changes are past the limit of {MAX_TOUCHED_BYTES:,} bytes"
            raise self.diff.refusal(patch.row, message, "too_large")
        if not on_disk:
            return known
        content, executable = path.read_bytes(), bool(path.stat().st_mode & 0o100)
        return Change(content, content, executable, executable)

    def _checked(self, name: str, patch: FilePatch) -> str:
        if name in self._changes:
            return name
        path, raw = self.root / name, os.fsencode(name)
        folders = (self.root / up for up in Path(name).parents if str(up) not in self._changes)
        if len(raw) > 1000 or max(map(len, raw.split(b"/"))) > 255:
            name, problem = f"{name[:40]}…", "is too long a name"
        elif os.path.isabs(name) or os.path.realpath(path) != str(path) or os.path.islink(path):
            problem = "is outside the project, or behind a link"
        elif is_left_out(self.root, name):
            problem = "belongs to version control, a cache or an environment"
        elif (os.path.exists(path) and not os.path.isfile(path)) or any(
            os.path.lexists(folder) and not os.path.isdir(folder) for folder in folders
        ):
            problem = "cannot be a file"
        else:
            return name
        raise self.diff.refusal(patch.row, f"{name} {problem}; a patch may not change it")


def stripped(name: str, depth: int) -> str:
    return "/".join(PurePosixPath(name).parts[depth:])
