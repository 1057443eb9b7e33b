"""Parse a diff as git and `diff -u` write it. Text around it, such as a mail's, is skipped."""

import base64
import codecs
import os
import re
import zlib
from dataclasses import dataclass, field
from typing import NamedTuple

from reason_tree.contract import InputError
from reason_tree_verifiers.shared.patches.changes import lines_of

MAX_BYTES = 16_000_000
MAX_FILES = 10_000
MAX_HUNKS = 20_000

_RANGES = re.compile(rb"@@+ *-(\d{1,9})(?:,(\d{1,9}))? +\+(\d{1,9})(?:,(\d{1,9}))? *@@")
_GIT = re.compile(rb'diff --git ("(?:\\.|[^"\\])*"|a/.*?(?= "?b/)|\S+) (.*)')
_GIT_HEADER = re.compile(
    rb"(?P<kind>old|new|new file|deleted file) mode (?P<mode>\d+)|(dis)?similarity index \d+%"
    rb"|(rename|copy) (?P<side>from|to) (?P<name>.+)|index \w+\.\.\w+( \d+)?"
)


class Hunk(NamedTuple):
    row: int
    """Its line in the diff."""
    start: int | None
    new_start: int | None
    """The line numbers that its header states, in the old file and the new."""
    lines: list[tuple[bytes, bytes]]
    """A sign, and a line with its line end."""

    @property
    def old(self) -> list[bytes]:
        return [line for sign, line in self.lines if sign != b"+"]


@dataclass
class FilePatch:
    row: int
    old: str | None
    new: str | None
    """Names as written. `None` is no file."""
    from_git: bool = False
    hunks: list[Hunk] = field(default_factory=list)
    moves: bool = False
    copies: bool = False
    executable: bool | None = None
    content: bytes | None = None
    """The whole new content, where no hunks give it."""

    @property
    def names(self) -> list[str]:
        return [name for name in (self.old, self.new) if name is not None]

    @property
    def says_something(self) -> bool:
        whole = None in (self.old, self.new) or (self.content, self.executable) != (None, None)
        return whole or self.moves or self.copies or bool(self.hunks)


class DiffParser:
    """A lenient reader overrides the public methods, above all `irregular`."""

    def __init__(self, text: str, where: str) -> None:
        self.where, self.at, self.in_git_header, self._unpacked = where, 0, False, 0
        self.patches: list[FilePatch] = []
        try:
            data = text.encode(errors="surrogateescape")
        except UnicodeEncodeError:
            raise InputError(f"{where}: the diff is not valid text", "bad_patch") from None
        self._at_most(len(data), MAX_BYTES, "bytes")
        self._at_most(data.count(b"\n@@"), MAX_HUNKS, "hunks")
        self.lines, self._ended = lines_of(data.removesuffix(b"\n") + b"\n"), data.endswith(b"\n")

    def refusal(self, row: int, message: str, code: str = "bad_patch") -> InputError:
        return InputError(f"{self.where}, line {row}: {message}", code, row=row)

    def irregular(self, row: int, message: str) -> None:
        """Called for whatever could be read only by guessing."""
        raise self.refusal(row, message)

    def line(self, at: int) -> bytes:
        return self.lines[at] if at < len(self.lines) else b""

    def is_file_header(self, at: int) -> bool:
        return self.line(at).startswith(b"--- ") and self.line(at + 1).startswith(b"+++ ")

    def parse(self) -> list[FilePatch]:
        while line := self.line(self.at):
            self.at += 1
            self.read_line(line.rstrip(b"\r\n"))
            self._at_most(len(self.patches), MAX_FILES, "files")
        if not self.patches:
            fix = "write one with `git diff` or `diff -u`"
            raise InputError(f"{self.where}: no unified diff found; {fix}", "bad_patch")
        for patch in self.patches:
            if not patch.says_something:
                raise self.refusal(patch.row, "no change follows this name; is the diff cut short?")
        if not self._ended:
            self.irregular(self.patches[-1].row, "the last line has no line end")
        return self.patches

    def read_line(self, line: bytes) -> None:
        if names := _GIT.fullmatch(line):
            self.patches.append(FilePatch(self.at, *self.names(*names.groups()), from_git=True))
            self.in_git_header = True
        elif self.is_file_header(self.at - 1):
            self.read_file_header(*self.names(line[4:], self.line(self.at)[4:]))
        elif line.startswith((b"Binary files ", b"Only in ")):
            fix = "write it with `git diff --binary` or `diff -ruN`, or use --base"
            raise self.refusal(self.at, f"the diff leaves out this file's content; {fix}")
        elif self.in_git_header and line == b"GIT binary patch":
            self.patches[-1].content, self.in_git_header = self._binary(), False
        elif self.in_git_header and (header := _GIT_HEADER.fullmatch(line.rstrip())):
            self._read_git_header(header, self.patches[-1])
        elif line.startswith(b"@@"):
            if not self.patches:
                raise self.refusal(self.at, "no file is named; add `--- a/PATH` and `+++ b/PATH`")
            self.irregular(self.at, "this hunk is cut off from its file's header")
            self.read_hunk(line)
        else:
            self.skip(line)

    def skip(self, line: bytes) -> None:
        self.in_git_header = False

    def names(self, old: bytes, new: bytes) -> tuple[str | None, str | None]:
        return file_name(old), file_name(new)

    def read_file_header(self, old: str | None, new: str | None) -> None:
        if not self.in_git_header:
            self.patches.append(FilePatch(self.at, old, new))
        patch = self.patches[-1]
        self.at, self.in_git_header = self.at + 1, False
        if (old, new) != (patch.old, patch.new):
            self.irregular(patch.row, "`---` and `+++` name other files than this line")
            patch.old, patch.new = old, new
        if not self.line(self.at).startswith(b"@@"):
            self.irregular(patch.row, "no hunk header follows the file's name")
        while (header := self.line(self.at)).startswith(b"@@"):
            self.at += 1
            self.read_hunk(header)

    def _read_git_header(self, header: re.Match[bytes], patch: FilePatch) -> None:
        if not header["name"] and header[0].endswith((b" 120000", b" 160000")):
            raise self.refusal(self.at, "a patch may not change a symbolic link or a submodule")
        if header["kind"] in (b"new", b"new file"):
            patch.executable = header["mode"][-3:-2] == b"7"
        if header["kind"] == b"new file":
            patch.old = None
        elif header["kind"] == b"deleted file":
            patch.new = None
        elif header["name"]:
            patch.moves |= header[0].startswith(b"rename from ")
            patch.copies |= header[0].startswith(b"copy from ")
            named = patch.old if header["side"] == b"from" else patch.new
            if file_name(header["name"]) != (named or "").partition("/")[2]:
                self.irregular(patch.row, "the header names a file in two ways")

    def read_hunk(self, header: bytes) -> None:
        row, ranges = self.at, _RANGES.match(header)
        end = self._counted_end(int(ranges[2] or 1), int(ranges[4] or 1)) if ranges else None
        if not re.match(rb"@@ -[\d,]+ \+[\d,]+ @@", header):
            self.irregular(row, "this hunk's header is not of the form `@@ -1,2 +1,3 @@`")
        self.at = self.miscounted_end() if end is None else end
        body: list[tuple[bytes, bytes]] = []
        for line in self.lines[row : self.at]:
            if line.startswith(b"\\") and body:
                body[-1] = body[-1][0], body[-1][1].removesuffix(b"\n")
            else:
                body.append((line[:1], line[1:]) if line[:1] in b" +-" else (b" ", line))
        if body and self.patches[-1].content is not None:
            raise self.refusal(row, "no file is named; add `--- a/PATH` and `+++ b/PATH`")
        if body:
            start, new_start = (int(ranges[1]), int(ranges[3])) if ranges else (None, None)
            self.patches[-1].hunks.append(Hunk(row, start, new_start, body))
        else:
            self.irregular(self.patches[-1].row, "a hunk is empty")

    def _counted_end(self, old: int, new: int) -> int | None:
        """Where the hunk ends, if it has the numbers of lines that its header states."""
        at = self.at
        while (sign := self.line(at)[:1]) and (old > 0 or new > 0 or sign == b"\\"):
            if sign not in b" +-\\\r\n":
                return None
            old, new, at = old - (sign not in b"+\\"), new - (sign not in b"-\\"), at + 1
        signature = self.line(at).rstrip(b"\r\n") == b"-- "
        return None if old or new or (not signature and self.changes_follow(at)) else at

    def changes_follow(self, at: int) -> bool:
        """Whether changed lines come after a hunk's counted end. git would drop them in silence."""
        return self.line(at).startswith((b"+", b"-")) and not self.is_file_header(at)

    def miscounted_end(self) -> int:
        raise self.refusal(self.at, "this hunk's header does not count its lines")

    def _binary(self) -> bytes:
        """git's `literal` form: rows of base 85 that hold the new content, deflated."""
        room, packed = MAX_BYTES - self._unpacked, list[bytes]()
        try:
            kind, size = self.line(self.at).split()
            while (line := self.line(self.at + 1 + len(packed))).strip():
                count = line[0] - 64 if line[:1].isupper() else line[0] - 70
                packed.append(base64.b85decode(line[1:].strip())[:count])
            content = zlib.decompressobj().decompress(b"".join(packed), room + 1)
            if kind == b"literal" and len(content) == int(size) <= room:
                self._unpacked += len(content)
                return content
        except (ValueError, zlib.error):
            pass
        raise self.refusal(self.at, "this binary patch is a delta, damaged or too big; use --base")

    def _at_most(self, number: int, limit: int, what: str) -> None:
        if number > limit:
            message = f"{self.where}: the diff is past the limit of {limit:,} {what}"
            raise InputError(message, "too_large")


def file_name(written: bytes) -> str | None:
    """`diff -N` marks a file that is not there by the date of the epoch."""
    name, _, stamp = written.strip().partition(b"\t")
    name = re.sub(rb"(?<! ) +\d{4}-\d\d-\d\d \d\d:\d\d.*", b"", name)
    if name == b"/dev/null" or stamp.startswith((b"1970-01-01 ", b"1969-12-31 ")):
        return None
    if re.fullmatch(rb'"(\\([0-3][0-7][0-7]|[abtnvfr"\\])|[^"\\])*"', name):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return os.fsdecode(name)
