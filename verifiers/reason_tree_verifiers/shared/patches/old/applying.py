"""Work out what a diff would do to a project, without touching it."""

import os
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from reason_tree.contract import InputError
from reason_tree_verifiers.shared.patches.changes import Change, Changes, is_left_out
from reason_tree_verifiers.shared.patches.old.fitting import Fitter
from reason_tree_verifiers.shared.patches.old.parsing import FilePatch, parse, refuse

MAX_TOUCHED_BYTES = 256 * 2**20


def apply(
    text: str,
    root: Path,
    where: str,
    base: Changes | None = None,
    warn: Callable[[str], None] | None = None,
) -> Changes:
    """The changes that a diff makes, on top of `base`. Raises `InputError` if it does not fit.

    If `git apply` might make other changes of this text, `warn` is told so.
    """
    parts = parse(text, where)
    tree = _Tree(root.resolve(), base or {}, where, parts)
    for patch in parts:
        tree.apply(patch)
    changes = {path: change for path, change in tree.changes.items() if change != change.undone()}
    if not changes:
        raise InputError(f"{where}: the diff changes nothing", "bad_patch")
    if clashes := sorted(changes.keys() & {str(up) for it in changes for up in Path(it).parents}):
        raise InputError(f"{where}: {clashes[0]} would be both a file and a folder", "bad_patch")
    if warn and tree.doubts:
        warn(
            f"{where}, line {min(tree.doubts)}: `git apply` may refuse this, or read it otherwise. "
            "What was judged is the diff in the result, so apply that one."
        )
    return changes


class _Tree:
    def __init__(self, root: Path, base: Changes, where: str, parts: list[FilePatch]) -> None:
        self.root, self.base, self.changes, self.where = root, base, dict(base), where
        self.doubts: list[int] = []
        self._fitter, self._touched = Fitter(where, self.doubts.append), 0
        for patch in parts:
            names = patch.names
            if not names or any(".." in name.split("/") or "\0" in name for name in names):
                raise refuse(where, patch.row, "a patch may not reach outside the project")
        known = (self._existing(patch) for patch in parts if patch.old is not None)
        self._depths = {found[1] for found in known if found}
        """How many leading folders the names of existing files have to lose."""

    def apply(self, patch: FilePatch) -> None:
        source, target = self._paths(patch)
        elsewhere = patch.moves or patch.copies
        if not patch.plain or (elsewhere and source in self.changes):
            self.doubts.append(patch.row)
        # In git's diffs, a copy is of the file as it was before the whole patch.
        before = self._read(source, self.base if patch.copies else self.changes, patch)
        if (patch.old is None or elsewhere) and self._exists(target):
            raise refuse(self.where, patch.row, f"the diff adds {target}, which exists already")
        content = patch.content
        if content is None:
            content = self._fitter.patched(source, before.new or b"", patch.hunks)
        if patch.new is None and content and not patch.whole:
            raise refuse(self.where, patch.row, f"{source} holds more than the diff deletes")
        executable = before.executable if patch.executable is None else patch.executable
        if patch.moves or patch.new is None:
            self.changes[source] = before._replace(new=None, executable=before.was_executable)
        if patch.new is not None:
            now = self.changes.get(target, Change(None, None)) if elsewhere else before
            self.changes[target] = now._replace(new=content, executable=executable)

    def _exists(self, name: str) -> bool:
        if name in self.changes:
            return self.changes[name].new is not None
        return not os.path.isabs(name) and os.path.isfile(self.root / name)

    def _read(self, name: str, changes: Changes, patch: FilePatch) -> Change:
        path = self.root / name
        on_disk = name not in changes and os.path.isfile(path)
        known = changes.get(name, Change(None, None))
        self._touched += path.stat().st_size if on_disk else len(known.new or b"")
        if self._touched > MAX_TOUCHED_BYTES:
            message = f"the files that it changes are past the limit of {MAX_TOUCHED_BYTES:,} bytes"
            raise refuse(self.where, patch.row, message, "too_large")
        if not on_disk:
            return known
        content, executable = path.read_bytes(), bool(path.stat().st_mode & 0o100)
        return Change(content, content, executable, executable)

    def _paths(self, patch: FilePatch) -> tuple[str, str]:
        """Find the file, whatever the diff puts before its name: a/, old/, or a path from above."""
        names = patch.names
        found = self._added(patch, names[0]) if patch.old is None else self._existing(patch)
        if not found:
            missing = self._checked(self._readings(patch, names[0])[0][0], patch)
            fix = "name files as they are seen from the project's folder"
            raise refuse(self.where, patch.row, f"the project has no file {missing}; {fix}")
        source, depth = found
        target = _stripped(names[-1], depth) if patch.moves or patch.copies else source
        if [_stripped(name, 1) for name in (names[0], names[-1])] != [source, target]:
            self.doubts.append(patch.row)
        return self._checked(source, patch), self._checked(target, patch)

    def _existing(self, patch: FilePatch) -> tuple[str, int] | None:
        """Of two names, as in `diff -u x.py x.py.new`, the shorter is the file's own."""
        names = [patch.old] if patch.moves or patch.copies else [patch.new, patch.old]
        ranked = sorted(filter(None, names), key=lambda name: len(PurePosixPath(name).name))
        readings = (each for name in ranked for each in self._readings(patch, name))
        return next((each for each in readings if self._exists(each[0])), None)

    def _added(self, patch: FilePatch, name: str) -> tuple[str, int]:
        """A new file's name is read as the other files' are; failing that, to add few folders."""
        likely, *others = self._readings(patch, name)
        above = [each for each in others if each[1] > 1]
        if self._depths:
            return next((each for each in above if each[1] in self._depths), likely)

        def missing(reading: tuple[str, int]) -> int:
            folders = PurePosixPath(reading[0]).parents
            return sum(not os.path.isdir(self.root / folder) for folder in folders)

        return min([likely, *above], key=missing)

    def _readings(self, patch: FilePatch, name: str) -> list[tuple[str, int]]:
        """Paths that a name may stand for, the likeliest first, and the folders that each loses."""
        path = PurePosixPath(name)
        parts = path.parts
        if path.is_absolute():
            real = Path(os.path.realpath(path.parent), path.name)
            inside = real.relative_to(self.root) if self.root in real.parents else path
            return [(inside.as_posix(), len(parts) - len(inside.parts))]
        if len(parts) < 2:
            return [(str(path), 0)]
        unknown = parts[0] in ("new", "old") and not os.path.isdir(self.root / parts[0])
        depths = [1, 0] if patch.prefixed or parts[0] in ("a", "b") or unknown else [0, 1]
        # In a larger repository, git names files from its top, above the project.
        deepest = min(len(parts), len(self.root.parts) + 1)
        depths += [n for n in range(2, deepest) if parts[1:n] == self.root.parts[1 - n :]]
        return [(_stripped(name, depth), depth) for depth in depths]

    def _checked(self, name: str, patch: FilePatch) -> str:
        path, raw = self.root / name, os.fsencode(name)
        if len(raw) > 1000 or max(map(len, raw.split(b"/"))) > 255:
            name, problem = f"{name[:40]}…", "is too long a name"
        elif os.path.isabs(name) or os.path.realpath(path) != str(path) or os.path.islink(path):
            problem = "is outside the project, or behind a link"
        elif is_left_out(self.root, name):
            problem = "belongs to version control, a cache or an environment"
        elif (os.path.exists(path) and not os.path.isfile(path)) or any(
            os.path.lexists(folder) and not os.path.isdir(folder) for folder in path.parents
        ):
            problem = "cannot be a file"
        else:
            return name
        raise refuse(self.where, patch.row, f"{name} {problem}; a patch may not change it")


def _stripped(name: str, depth: int) -> str:
    return "/".join(PurePosixPath(name).parts[depth:])
