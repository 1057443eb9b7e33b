"""Read a diff's text. Prose around it is skipped; a changed line is never dropped in silence."""

import base64
import codecs
import os
import re
import zlib
from dataclasses import dataclass, field

from reason_tree.contract import InputError
from reason_tree_verifiers.shared.patches.changes import lines_of

MAX_BYTES = 16_000_000
MAX_FILES = 10_000
MAX_HUNKS = 20_000

_RANGES = re.compile(rb"@@+ *-(\d{1,9})(?:,(\d{1,9}))? +\+(\d{1,9})(?:,(\d{1,9}))? *@@")
_GIT = re.compile(rb'diff --git ("(?:\\.|[^"\\])*"|a/.*?(?= "?b/)|\S+) (.*)')
_ENVELOPE = re.compile(rb"\*\*\* (Update|Add|Delete) File: *(.*)")
_AS_GIT_WRITES = re.compile(rb"@@ -[\d,]+ \+[\d,]+ @@")
_GIT_HEADER = re.compile(
    rb"(old|new|new file|deleted file) mode 100(644|755)|(rename|copy) (from|to) .+"
    rb"|(dis)?similarity index \d+%|index \w+\.\.\w+( 100(644|755))?"
)
_LINK_MODES = (b" 120000", b" 160000")
_END = re.compile(rb"@@|```|~~~|diff -|Index: |Only in |\*\*\* |From [0-9a-f]{40} |</\w+>\s*$")


@dataclass
class Hunk:
    row: int
    """Its line in the diff."""
    start: int | None
    new_start: int | None
    """The lines of the old and the new file where it says that it starts."""
    lines: list[tuple[bytes, bytes]]
    """A sign, and a line with its line end."""
    counted: bool
    """Whether it ends where its header says."""

    @property
    def old(self) -> list[bytes]:
        return [line for sign, line in self.lines if sign != b"+"]


@dataclass
class FilePatch:
    row: int
    old: str | None
    new: str | None
    """Names as written. `None` is no file."""
    hunks: list[Hunk] = field(default_factory=list)
    moves: bool = False
    copies: bool = False
    executable: bool | None = None
    content: bytes | None = None
    """The whole new content of a binary file."""
    whole: bool = False
    """Whether a deletion need not quote what it deletes."""
    prefixed: bool = False
    """Whether its two names differ in their first folder alone, as in `diff -ru v1 v2`."""
    plain: bool = True
    """Whether its header is one that git knows."""

    @property
    def names(self) -> list[str]:
        return [name for name in (self.old, self.new) if name is not None]

    @property
    def says_something(self) -> bool:
        whole = None in (self.old, self.new) or (self.content, self.executable) != (None, None)
        return whole or self.moves or self.copies or bool(self.hunks)

    def is_apart_from(self, old: bytes, new: bytes) -> bool:
        """Whether a git header needs no hunk, and the names after it are another file's."""
        own = [name and os.path.basename(name) for name in (self.old, self.new)]
        other = [name and os.path.basename(name) for name in (_name(old), _name(new))]
        return self.says_something and own != other

    def name(self, old: bytes, new: bytes) -> None:
        self.old, self.new = _name(old), _name(new)
        sides = (_name(each.partition(b"\t")[0]) or "" for each in (old, new))
        (first, _, rest), (second, _, other) = (each.partition("/") for each in sides)
        self.prefixed |= first != second and rest == other != ""


def refuse(where: str, row: int, message: str, code: str = "bad_patch") -> InputError:
    return InputError(f"{where}, line {row}: {message}", code, row=row)


def parse(text: str, where: str) -> list[FilePatch]:
    try:
        data = text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise InputError(f"{where}: the diff is not valid text", "bad_patch") from None
    _at_most(len(data), MAX_BYTES, "bytes", where)
    _at_most(data.count(b"\n@@"), MAX_HUNKS, "hunks", where)
    lines = lines_of(data.removesuffix(b"\n") + b"\n")
    patches: list[FilePatch] = []
    at, in_git_header, unpacked = 0, False, 0
    while at < len(lines):
        line, row = lines[at].rstrip(b"\r\n"), at + 1
        at += 1
        if names := _GIT.fullmatch(line):
            patches.append(FilePatch(row, None, None))
            patches[-1].name(names[1], names[2])
            in_git_header = True
        elif _is_file_header(lines, at - 1):
            if not in_git_header or patches[-1].is_apart_from(line[4:], lines[at][4:]):
                patches.append(FilePatch(row, None, None, plain=not in_git_header))
            patches[-1].name(line[4:], lines[at][4:])
            at, in_git_header = at + 1, False
            patches[-1].plain &= _line(lines, at).startswith(b"@@")
            if _line(lines, at).startswith((b" ", b"+", b"-")):
                at = _read_hunk(lines, at, b"", patches[-1])
        elif envelope := _ENVELOPE.match(line):
            verb, name = envelope[1], _name(envelope[2])
            old, new = None if verb == b"Add" else name, None if verb == b"Delete" else name
            patches.append(FilePatch(row, old, new, whole=True, plain=False))
            at = _read_hunk(lines, at, b"", patches[-1])
        elif line.startswith(b"*** Move to:") and patches:
            patches[-1].new, patches[-1].moves = _name(line[12:]), True
        elif line.startswith(b"@@"):
            if not patches:
                raise refuse(where, row, "no file is named; add `--- a/PATH` and `+++ b/PATH`")
            at = _read_hunk(lines, at, line, patches[-1])
        elif line.startswith((b"Binary files ", b"Only in ")):
            fix = "write it with `git diff --binary` or `diff -ruN`, or use --base"
            raise refuse(where, row, f"the diff leaves out this file's content; {fix}")
        elif in_git_header and line == b"GIT binary patch":
            content = _binary(lines, at, where, MAX_BYTES - unpacked)
            patches[-1].content, patches[-1].whole = content, True
            in_git_header, unpacked = False, unpacked + len(content)
        elif in_git_header:
            _read_git_header(line, patches[-1], where, row)
        _at_most(len(patches), MAX_FILES, "files", where)
    if not patches:
        raise InputError(
            f"{where}: no unified diff found; write one with `git diff` or `diff -u`", "bad_patch"
        )
    for patch in patches:
        if not patch.says_something:
            message = "no change follows this file's name; is the diff cut short?"
            raise refuse(where, patch.row, message)
    patches[-1].plain &= data.endswith(b"\n")
    return patches


def _at_most(number: int, limit: int, what: str, where: str) -> None:
    if number > limit:
        raise InputError(f"{where}: the diff is past the limit of {limit:,} {what}", "too_large")


def _is_file_header(lines: list[bytes], at: int) -> bool:
    return lines[at].startswith(b"--- ") and _line(lines, at + 1).startswith(b"+++ ")


def _line(lines: list[bytes], at: int) -> bytes:
    return lines[at] if at < len(lines) else b""


def _name(written: bytes) -> str | None:
    name, _, stamp = written.strip().partition(b"\t")
    name = re.sub(rb"(?<! ) +\d{4}-\d\d-\d\d \d\d:\d\d.*", b"", name)
    if name == b"/dev/null" or stamp.startswith((b"1970-01-01 ", b"1969-12-31 ")):
        return None
    if re.fullmatch(rb'"(\\([0-3][0-7][0-7]|[abtnvfr"\\])|[^"\\])*"', name):
        return os.fsdecode(codecs.decode(name[1:-1], "unicode_escape").encode("latin-1"))
    return os.fsdecode(name).replace("\\", "/")


def _read_git_header(line: bytes, patch: FilePatch, where: str, row: int) -> None:
    if line.startswith((b"index ", b"old ", b"new ", b"deleted ")) and line[-7:] in _LINK_MODES:
        raise refuse(where, row, "a patch may not change a symbolic link or a submodule")
    patch.plain &= bool(_GIT_HEADER.fullmatch(line))
    if line.startswith((b"new file mode", b"new mode")):
        patch.executable = line[-3:-2] == b"7"
    if line.startswith(b"new file mode"):
        patch.old = None
    elif line.startswith(b"deleted file mode"):
        patch.new = None
    patch.moves |= line.startswith(b"rename from ")
    patch.copies |= line.startswith(b"copy from ")


def _read_hunk(lines: list[bytes], at: int, header: bytes, patch: FilePatch) -> int:
    """Believe the header's counts where they add up. Models often miscount, or give none."""
    ranges = _RANGES.match(header)
    end = _counted_end(lines, at, int(ranges[2] or 1), int(ranges[4] or 1)) if ranges else None
    counted = end is not None and bool(_AS_GIT_WRITES.match(header))
    if end is None:
        end = _apparent_end(lines, at)
    body: list[tuple[bytes, bytes]] = []
    for line in lines[at:end]:
        if line.startswith(b"\\") and body:
            ending = b"\r\n" if line.endswith(b"\r\n") else b"\n"
            body[-1] = body[-1][0], body[-1][1].removesuffix(ending)
        else:
            body.append((line[:1], line[1:]) if line[:1] in b" +-" else (b" ", line))
    patch.plain &= bool(body)
    if body:
        start, new_start = (int(ranges[1]), int(ranges[3])) if ranges else (None, None)
        patch.hunks.append(Hunk(at, start, new_start, body, counted))
    return end


def _counted_end(lines: list[bytes], at: int, old: int, new: int) -> int | None:
    while at < len(lines) and (old > 0 or new > 0 or lines[at].startswith(b"\\")):
        sign = lines[at][:1]
        if sign not in b" +-\\\r\n":
            return None
        old, new, at = old - (sign not in b"+\\"), new - (sign not in b"-\\"), at + 1
    signed = _line(lines, at).rstrip(b"\r\n") == b"-- "  # A mail's signature follows.
    rest = [] if signed else lines[at : _apparent_end(lines, at)]
    return None if old or new or any(line[:1] in b"+-" for line in rest) else at


def _apparent_end(lines: list[bytes], at: int) -> int:
    """Up to the last changed line before the next header, and the context that follows it."""
    end, in_prose = at, False
    for index in range(at, len(lines)):
        line = lines[index]
        signature = line.rstrip(b"\r\n") == b"-- " and _line(lines, index + 1)[:1].isdigit()
        if _END.match(line) or _is_file_header(lines, index) or signature:
            break
        if line[:1] in b"+-\\":
            end, in_prose = index + 1, False
        elif line.strip():
            in_prose |= not line.startswith(b" ")
            end = end if in_prose else index + 1
    return end


def _binary(lines: list[bytes], at: int, where: str, room: int) -> bytes:
    """git's `literal` form: rows of base 85 that hold the new content, deflated."""
    try:
        kind, size = lines[at].split()
        packed: list[bytes] = []
        while (line := _line(lines, at + 1 + len(packed))).strip():
            count = line[0] - 64 if line[:1].isupper() else line[0] - 70
            packed.append(base64.b85decode(line[1:].strip())[:count])
        content = zlib.decompressobj().decompress(b"".join(packed), room + 1)
        if kind == b"literal" and len(content) == int(size) <= room:
            return content
    except (ValueError, IndexError, zlib.error):
        pass
    raise refuse(where, at, "this binary patch is a delta, damaged or too large; use --base")
