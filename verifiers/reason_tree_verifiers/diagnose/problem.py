"""What `diagnose` is asked."""

import re
from codecs import BOM_UTF8
from itertools import count
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from reason_tree.contract import File, Problem, Record, read_text
from reason_tree_verifiers.shared.patches import Changes, apply_exactly
from reason_tree_verifiers.shared.patches.applying import DiffApplier, stripped
from reason_tree_verifiers.shared.patches.parsing import DiffParser, FilePatch, Hunk, file_name
from reason_tree_verifiers.shared.sandbox.folder import Folder
from reason_tree_verifiers.shared.sandbox.shell import Command, Shell

Name = Annotated[str, BeforeValidator(lambda name: name if name is None else str(name))]


class Hypothesis(Record):
    probe: Command
    fix: File | None = None
    diff: str | None = None
    """The fix as a diff that applies exactly. Unless it is given, it is read from `fix`."""


class DiagnoseProblem(Problem):
    root: Folder = Field(default=Path(), validate_default=True)
    reproduce: Command
    hypotheses: dict[Name, Hypothesis] = Field(min_length=1, max_length=200)
    shell: Shell | None = None
    """What runs the commands. Without it, /bin/sh."""
    python: str | None = None
    command_timeout: float = Field(default=30, gt=0)
    require_sandbox: bool = False

    @field_validator("hypotheses", mode="before")
    @classmethod
    def _names_are_keys(cls, given: Any) -> Any:
        if isinstance(given, list):
            raise ValueError("write each as `its name:`, with `probe:` indented below it")
        return given

    @property
    def probes(self) -> dict[str, str]:
        return {name: each.probe for name, each in self.hypotheses.items()}

    def changes(self, name: str) -> Changes:
        """What this hypothesis's fix changes: nothing, if it has none."""
        root, diff, fix = self.root.location, self.hypotheses[name].diff, self.hypotheses[name].fix
        if diff is not None:
            return apply_exactly(diff, root, f"the diff of {name!r}")
        return _UnrecordedFix(_UnrecordedDiff(fix), root).apply() if fix else {}


class _UnrecordedDiff(DiffParser):
    """The first release saved a fix's file and no `diff`. Its results need its loose reading.

    No new result reaches this code, so it stays as it is. It can refuse little, because that
    release had accepted the file.
    """

    _AS_UNIFIED = (
        (r"\r(?=\n\\.*\r\n)", ""),
        (r"^\*\*\* Update File: *(.*)", r"--- \1\n+++ \1\n@@"),
        (r"^\*\*\* Add File: *(.*)", r"--- /dev/null\n+++ \1\n@@"),
        (r"^\*\*\* Delete File: *(.*)", r"--- \1\n+++ /dev/null"),
    )
    _END = re.compile(rb"\Z|@@|```|~~~|diff -|Index: |\*\*\* |From \w{40} |</\w+>\s*$|-- \r?\n\d")

    def __init__(self, fix: File) -> None:
        text = read_text(fix.location)
        for pattern, unified in self._AS_UNIFIED:
            text = re.sub(pattern, unified, text, flags=re.MULTILINE)
        super().__init__(text, fix.path)
        self.paired: set[str | None] = set()

    def irregular(self, row: int, message: str) -> None:
        pass

    def skip(self, line: bytes) -> None:
        if not self.patches:
            return
        if line.startswith(b"*** Move to:"):
            self.patches[-1].new, self.patches[-1].moves = file_name(line[12:].strip()), True
        elif self.is_file_header(self.at - 3) and line[:1] in b" +-":
            after, self.at = self.at, self.at - 1  # A hunk with no header, which may be empty.
            self.read_hunk(b"")
            self.at = max(self.at, after)

    def read_file_header(self, old: str | None, new: str | None) -> None:
        if self.in_git_header and (last := self.patches[-1]).says_something:
            files = [name and Path(name).name for name in (last.old, last.new, old, new)]
            self.in_git_header = files[:2] == files[2:]
        super().read_file_header(old, new)

    def names(self, old: bytes, new: bytes) -> tuple[str | None, str | None]:
        old, new = (it if b'"' in it else it.replace(b"\\", b"/") for it in (old, new))
        one, other = (file_name(it.partition(b"\t")[0]) or "" for it in (old, new))
        if one != other and stripped(one, 1) == stripped(other, 1):
            self.paired |= {one, other}
        return super().names(old, new)

    def changes_follow(self, at: int) -> bool:
        return any(line[:1] in b"+-" for line in self.lines[at : self._next_header(at)])

    def miscounted_end(self) -> int:
        rest = b"".join(self.lines[self.at : self._next_header(self.at)])
        body = re.match(rb"(?:(?s:.*\n)?[-+\\].*\n)?(?:\s*^ .*\S.*\n)*", rest, re.MULTILINE)
        return self.at + (body[0].count(b"\n") if body else 0)

    def _next_header(self, start: int) -> int:
        pairs = ((at, self.line(at) + self.line(at + 1)[:1].strip()) for at in count(start))
        return next(at for at, text in pairs if self._END.match(text) or self.is_file_header(at))


class _UnrecordedFix(DiffApplier):
    diff: _UnrecordedDiff

    def paths(self, patch: FilePatch) -> tuple[str, str]:
        if patch.new is None:  # A deletion need not quote the file.
            patch.content = b""
        names = [name.removeprefix(f"{self.root}/") for name in patch.names]
        parts = Path(names[0]).parts
        usual = parts[0] in ("old", "new") and not (self.root / parts[0]).is_dir()
        prefixed = parts[1:] and (usual or parts[0] in ("a", "b") or names[0] in self.diff.paired)
        depths = [1, 0] if prefixed else [0, 1]
        depths += [n for n in range(2, len(parts)) if parts[1:n] == self.root.parts[1 - n :]]
        elsewhere = patch.moves or patch.copies
        own = (
            names[:1]
            if elsewhere
            else sorted([names[-1], names[0]], key=lambda it: len(Path(it).name))
        )
        found = [(stripped(name, depth), depth) for name in own for depth in depths]
        if patch.old is None:
            found = [it for it in found if it[1] == depths[0] or it[1] > 1]
            source = min(found, key=lambda it: not (self.root / it[0]).parent.is_dir())[0]
            return source, source
        source, depth = next((it for it in found if self.exists(it[0])), found[0])
        return source, stripped(names[-1], depth) if elsewhere else source

    def patched(self, name: str, lines: list[bytes], hunks: list[Hunk]) -> list[bytes]:
        drift = done = 0
        ending = b"\r\n" if lines and lines[0].endswith(b"\r\n") else b"\n"
        for hunk in hunks:
            old, hint = hunk.old, None
            if hunk.start is not None:
                hint = max(0, hunk.start - bool(old)) + drift
            if (at := _place(lines, old, hint and max(hint, 0), done)) is None:
                raise self.diff.refusal(hunk.row, f"this hunk does not fit {name}")
            own, new = lines[at : at + len(old)], []
            kept, exact = iter(own), own == old and bool(old or not lines)
            for sign, line in hunk.lines:
                if sign == b"+":
                    new.append(line if exact else re.sub(rb"\r*\n", ending, line))
                elif (line := next(kept)) and sign == b" ":
                    new.append(line)
            lines[at : at + len(old)], done = new, at + len(new)
            drift += (0 if hint is None else at - hint) + len(new) - len(old)
        return [line if line.endswith(b"\n") else line + ending for line in lines[:-1]] + lines[-1:]


def _place(lines: list[bytes], old: list[bytes], hint: int | None, done: int) -> int | None:
    """Where the hunk says; else where it fits best, white space at line ends aside."""
    have, want = ([it.removeprefix(BOM_UTF8).rstrip() for it in side] for side in (lines, old))
    fits = (at for at in range(len(lines), -1, -1) if have[at : at + len(old)] == want)

    def rank(at: int) -> tuple[bool, bool, bool]:
        return at != hint, lines[at : at + len(old)] != old, hint is None and at < done

    return min(fits, key=rank, default=None)
