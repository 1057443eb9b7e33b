"""Find the file that each part of a diff means, and the place where each hunk goes."""

import codecs
import os
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from reason_tree_adapters.inputs.diffs.parsing import LenientParser
from reason_tree_verifiers.shared.patches.applying import DiffApplier, stripped
from reason_tree_verifiers.shared.patches.changes import Changes
from reason_tree_verifiers.shared.patches.parsing import FilePatch, Hunk

MAX_SEARCHED_LINES = 10_000_000


def read_diff(
    text: str,
    root: Path,
    where: str,
    base: Changes | None = None,
    warn: Callable[[str], None] | None = None,
) -> Changes:
    """The changes that a diff makes, on top of `base`. Raises `InputError` if it does not fit.

    If `git apply` might make other changes of this text, `warn` is told so.
    """
    diff = LenientParser(text, where)
    changes = _LenientApplier(diff, root, base).apply()
    if warn and diff.doubts:
        warn(
            f"{where}, line {min(diff.doubts)}: `git apply` may refuse this, or read it otherwise. "
            "What was tested is the diff in the result, so apply that one."
        )
    return changes


class _LenientApplier(DiffApplier):
    diff: LenientParser

    def __init__(self, diff: LenientParser, root: Path, base: Changes | None) -> None:
        super().__init__(diff, root, base)
        known = (self._existing(patch) for patch in self.patches if patch.old is not None)
        self._depths = {found[1] for found in known if found}
        """How many leading folders the names of existing files have to lose."""
        self._searched = 0

    def paths(self, patch: FilePatch) -> tuple[str, str]:
        """Find the file, whatever the diff puts before its name: a/, old/, or a path from above."""
        names = patch.names
        found = self._added(names[0]) if patch.old is None else self._existing(patch)
        source, depth = found or self._readings(names[0])[0]
        target = stripped(names[-1], depth) if patch.moves or patch.copies else source
        if [stripped(name, 1) for name in (names[0], names[-1])] != [source, target]:
            self.diff.irregular(patch.row)
        return source, target

    def _existing(self, patch: FilePatch) -> tuple[str, int] | None:
        """Of two names, as in `diff -u x.py x.py.new`, the shorter is the file's own."""
        names = [patch.old] if patch.moves or patch.copies else [patch.new, patch.old]
        ranked = sorted(filter(None, names), key=lambda name: len(PurePosixPath(name).name))
        readings = (each for name in ranked for each in self._readings(name))
        return next((each for each in readings if self.exists(each[0])), None)

    def _added(self, name: str) -> tuple[str, int]:
        """Strip a new file's name like the others', or else so as to create fewest folders."""
        likely, *others = self._readings(name)
        above = [each for each in others if each[1] > 1]
        if self._depths:
            return next((each for each in above if each[1] in self._depths), likely)

        def missing(reading: tuple[str, int]) -> int:
            folders = PurePosixPath(reading[0]).parents
            return sum(not os.path.isdir(self.root / folder) for folder in folders)

        return min([likely, *above], key=missing)

    def _readings(self, name: str) -> list[tuple[str, int]]:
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
        prefixed = name in self.diff.prefixed or parts[0] in ("a", "b") or unknown
        depths = [1, 0] if prefixed else [0, 1]
        # In a larger repository, git names files from its top, above the project.
        deepest = min(len(parts), len(self.root.parts) + 1)
        depths += [n for n in range(2, deepest) if parts[1:n] == self.root.parts[1 - n :]]
        return [(stripped(name, depth), depth) for depth in depths]

    def patched(self, name: str, lines: list[bytes], hunks: list[Hunk]) -> list[bytes]:
        drift = previous = 0
        ending = b"\r\n" if lines and lines[0].endswith(b"\r\n") else b"\n"
        for hunk in hunks:
            old = hunk.old
            stated = None if hunk.start is None else max(0, hunk.start - bool(old))
            hint = None if stated is None else stated + drift
            at = self._locate(name, lines, hunk, hint, previous)
            exact = lines[at : at + len(old)] == old and bool(old or not lines)
            if not (exact and at >= previous and _as_git_would(hunk, at, len(lines))):
                self.diff.irregular(hunk.row)
            kept, new = iter(lines[at : at + len(old)]), []
            for sign, line in hunk.lines:
                if sign == b"+":
                    as_it_is = exact or not line.endswith(b"\n")
                    new.append(line if as_it_is else line.rstrip(b"\r\n") + ending)
                elif (own := next(kept)) and sign == b" ":
                    new.append(own)
            lines[at : at + len(old)] = new
            drift = (drift if stated is None else at - stated) + len(new) - len(old)
            previous = at + len(new)
        ended = [line if line.endswith(b"\n") else line + ending for line in lines[:-1]]
        if ended != lines[:-1]:
            self.diff.irregular(hunks[-1].row)
        return ended + lines[-1:]

    def _locate(
        self, name: str, lines: list[bytes], hunk: Hunk, hint: int | None, after: int
    ) -> int:
        """The hunk's stated line, or else the one place where it fits, ignoring trailing space."""
        old = hunk.old
        if not old:
            return len(lines) if hint is None else min(max(hint, 0), len(lines))
        if hint is not None and hint >= 0 and _same(lines[hint : hint + len(old)], old):
            return hint
        self._searched += len(lines)
        fix = "Make the diff against the working tree as it is, without the patch applied."
        if self._searched > MAX_SEARCHED_LINES:
            message = f"too many hunks are not where they say. {fix}"
            raise self.diff.refusal(hunk.row, message, "too_large")
        readings: list[Callable[[bytes], bytes]] = [bytes, _bare]
        for reading in readings:
            have, want = list(map(reading, lines)), list(map(reading, old))
            places = (hint is None and _places(have, want, after)) or _places(have, want, 0)
            if len(places) > 1:
                fix = "give its right line numbers, or more context"
                raise self.diff.refusal(hunk.row, f"this hunk fits {name} in several places; {fix}")
            if places:
                return places[0]
        present, cause = set(have), "its lines are not there in this order"
        if absent := next((line for line in want if line not in present), None):
            cause = f"it has no line {absent.decode(errors='replace')[:80]!r}"
        raise self.diff.refusal(hunk.row, f"this hunk does not fit {name}: {cause}. {fix}")


def _as_git_would(hunk: Hunk, at: int, length: int) -> bool:
    """git ties a hunk at line 1 to the start, and one with no context after it to the end."""
    first, last = (hunk.start or 0) <= 1, hunk.lines[-1][0] != b" "
    if first or last:
        return (not first or at == 0) and (not last or at + len(hunk.old) == length)
    return at + 1 == hunk.new_start


def _places(have: list[bytes], want: list[bytes], start: int) -> list[int]:
    """The first two matches. Searching joined text stays quick however often lines repeat."""
    text, wanted = (b"\n%b\n" % b"\n".join(map(b"%r".__mod__, it)) for it in (have[start:], want))
    first = text.find(wanted)
    found = (first, text.find(wanted, first + 1))
    return [start + text.count(b"\n", 0, at) for at in found if at >= 0]


def _same(have: list[bytes], want: list[bytes]) -> bool:
    return list(map(_bare, have)) == list(map(_bare, want))


def _bare(line: bytes) -> bytes:
    return line.removeprefix(codecs.BOM_UTF8).rstrip()
