"""Work out what a diff would do to a project, without touching it; and write that to a tree."""

import codecs
import os
import tempfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from reason_tree.contract import InputError
from reason_tree_verifiers.patches.changes import Change, Changes, lines_of
from reason_tree_verifiers.patches.parsing import FilePatch, Hunk, parse, refuse

_OFF_LIMITS = {".git", ".hg", ".svn", "__pycache__", "site-packages"}


def apply(text: str, root: Path, where: str, base: Changes | None = None) -> Changes:
    """The changes that a diff makes, on top of `base`. Raises `InputError` if it does not fit."""
    tree = _Tree(root.resolve(), dict(base or {}), where)
    for patch in parse(text, where):
        tree.apply(patch)
    changes = {
        path: change
        for path, change in tree.changes.items()
        if change.old != change.new or change.was_executable != change.executable
    }
    if not changes:
        raise InputError(f"{where}: the diff changes nothing", "bad_patch")
    return changes


def write(root: Path, changes: Changes) -> None:
    """Each file is replaced in one step, so that an interruption leaves no half of one."""
    for name, change in sorted(changes.items(), key=lambda each: each[1].new is not None):
        path = root / name
        if change.new is None:
            path.unlink(missing_ok=True)
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        mode = path.stat().st_mode & 0o777 if path.exists() else 0o644
        if change.executable != change.was_executable:
            mode = mode | 0o111 if change.executable else mode & ~0o111
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
            draft.write(change.new)
        os.chmod(draft.name, mode)
        os.replace(draft.name, path)


class _Tree:
    def __init__(self, root: Path, changes: dict[str, Change], where: str) -> None:
        self.root, self.changes, self.where = root, changes, where

    def apply(self, patch: FilePatch) -> None:
        source, target = self._paths(patch)
        before = self._read(source)
        if patch.old is None and before.new is not None:
            raise refuse(self.where, patch.row, f"the diff adds {source}, which exists already")
        content = patch.content
        if content is None:
            content = self._patched(source, before.new or b"", patch.hunks)
        if patch.new is None and content and not patch.whole:
            raise refuse(self.where, patch.row, f"{source} holds more than the diff deletes")
        executable = before.executable if patch.executable is None else patch.executable
        if patch.moves or patch.new is None:
            self.changes[source] = before._replace(new=None, executable=before.was_executable)
        if patch.new is not None:
            self.changes[target] = self._read(target)._replace(new=content, executable=executable)

    def _read(self, name: str) -> Change:
        path = self.root / name
        if name in self.changes or not os.path.isfile(path):
            return self.changes.get(name, Change(None, None))
        content, executable = path.read_bytes(), bool(path.stat().st_mode & 0o100)
        return Change(content, content, executable, executable)

    def _paths(self, patch: FilePatch) -> tuple[str, str]:
        """Find the file, whatever the diff puts before its name: a/, old/, or a path from above."""
        names = [name for name in (patch.new, patch.old) if name is not None]
        if not names or any(".." in PurePosixPath(name).parts or "\0" in name for name in names):
            raise refuse(self.where, patch.row, "a patch may not reach outside the project")
        if patch.old is None:
            path = self._checked(self._readings(names[0])[0], patch)
            return path, path
        if patch.moves or patch.copies:
            names = names[::-1]
        looked_for = names[:1] if patch.moves or patch.copies else names
        readings = [(path, name) for name in looked_for for path in self._readings(name)]
        for path, name in readings:
            if not os.path.isabs(path) and self._read(path).new is not None:
                target = path
                if patch.moves or patch.copies:
                    depth = len(PurePosixPath(name).parts) - len(PurePosixPath(path).parts)
                    target = "/".join(PurePosixPath(names[-1]).parts[depth:])
                return self._checked(path, patch), self._checked(target, patch)
        missing = self._checked(readings[0][0], patch)
        fix = "name files as they are seen from the project's folder"
        raise refuse(self.where, patch.row, f"the project has no file {missing}; {fix}")

    def _readings(self, name: str) -> list[str]:
        path = PurePosixPath(name)
        if path.is_absolute():
            real = Path(os.path.realpath(path.parent), path.name)
            return [real.relative_to(self.root).as_posix() if self.root in real.parents else name]
        parts = path.parts
        prefixed = len(parts) > 1 and parts[0] in ("a", "b")
        plain = len(parts) < 2 or (self.root / parts[0]).is_dir()
        depths = [1, 0] if prefixed or (not plain and parts[0] in ("new", "old")) else [0, 1]
        # In a larger repository, git names files from its top, above the project.
        above = [n for n in range(2, len(parts)) if parts[1:n] == self.root.parts[1 - n :]]
        return ["/".join(parts[depth:]) for depth in above + depths if parts[depth:]] or ["."]

    def _checked(self, name: str, patch: FilePatch) -> str:
        path = self.root / name
        if os.path.isabs(name) or os.path.realpath(path) != str(path):
            problem = "is outside the project, or behind a link"
        elif _OFF_LIMITS & set(PurePosixPath(name.lower()).parts) or any(
            os.path.exists(self.root / folder / "pyvenv.cfg")
            for folder in PurePosixPath(name).parents[:-1]
        ):
            problem = "belongs to version control, a cache or an environment"
        elif os.path.isdir(path) or any(map(os.path.isfile, path.parents)):
            problem = "cannot be a file"
        else:
            return name
        raise refuse(self.where, patch.row, f"{name} {problem}; a patch may not change it")

    def _patched(self, name: str, content: bytes, hunks: list[Hunk]) -> bytes:
        lines, drift, previous = lines_of(content), 0, 0
        ending = b"\r\n" if lines and lines[0].endswith(b"\r\n") else b"\n"
        for hunk in hunks:
            old = [line for sign, line in hunk.lines if sign != b"+"]
            stated = None if hunk.start is None else max(0, hunk.start - bool(old))
            hint = None if stated is None else stated + drift
            at, exact = self._locate(name, lines, old, hint, previous, hunk.row)
            kept, new = iter(lines[at : at + len(old)]), []
            for sign, line in hunk.lines:
                if sign == b"+":
                    fits = (exact and old) or not lines or not line.endswith(b"\n")
                    new.append(line if fits else line.rstrip(b"\r\n") + ending)
                elif (own := next(kept)) and sign == b" ":
                    new.append(own)
            lines[at : at + len(old)] = new
            drift = (drift if stated is None else at - stated) + len(new) - len(old)
            previous = at + len(new)
        ended = [line if line.endswith(b"\n") else line + ending for line in lines[:-1]]
        return b"".join(ended + lines[-1:])

    def _locate(
        self,
        name: str,
        lines: list[bytes],
        old: list[bytes],
        hint: int | None,
        after: int,
        row: int,
    ) -> tuple[int, bool]:
        """Where the hunk's old lines are, and whether their line ends match too."""
        if not old:
            return len(lines) if hint is None else min(hint, len(lines)), True
        if hint is not None and lines[hint : hint + len(old)] == old:
            return hint, True
        readings: list[Callable[[bytes], bytes]] = [bytes, _bare]
        for reading in readings:
            have, want = list(map(reading, lines)), list(map(reading, old))
            starts = (at for at, line in enumerate(have) if line == want[0])
            places = [at for at in starts if have[at : at + len(want)] == want]
            if hint is None:
                places = [at for at in places if at >= after] or places
                if len(places) > 1:
                    fix = "give its line numbers, or more context"
                    raise refuse(self.where, row, f"this hunk fits {name} in several places; {fix}")
            if places:
                return min(places, key=lambda at: abs(at - (hint or 0))), reading is bytes
        absent = next(iter([line for line in want if line not in have]), None)
        cause = f"it has no line {absent.decode(errors='replace')[:80]!r}" if absent else ""
        raise refuse(
            self.where,
            row,
            f"this hunk does not fit {name}: {cause or 'its lines are not there in this order'}. "
            "Make the diff against the working tree as it is, without the patch applied.",
        )


def _bare(line: bytes) -> bytes:
    return line.removeprefix(codecs.BOM_UTF8).rstrip()
