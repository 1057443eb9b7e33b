"""Read a diff's text. Prose around it is skipped; a changed line is never dropped in silence."""

import base64
import codecs
import os
import re
import zlib
from dataclasses import dataclass, field

from reason_tree.contract import InputError
from reason_tree_verifiers.patches.changes import lines_of

MAX_BINARY_BYTES = 64 * 2**20

_RANGES = re.compile(rb"@@+ *-(\d{1,9})(?:,(\d{1,9}))? +\+\d{1,9}(?:,(\d{1,9}))? *@@")
_GIT = re.compile(rb'diff --git ("(?:\\.|[^"\\])*"|a/.*?(?= "?b/)|\S+) (.*)')
_ENVELOPE = re.compile(rb"\*\*\* (Update|Add|Delete) File: *(.*)")
_END = re.compile(rb"@@|```|~~~|diff -|Index: |Only in |\*\*\* |From [0-9a-f]{40} |</\w+>\s*$")


@dataclass
class Hunk:
    row: int
    """Its line in the diff."""
    start: int | None
    """The line of the file where it says that it starts."""
    lines: list[tuple[bytes, bytes]]
    """A sign, and a line with its line end."""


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


def refuse(where: str, row: int, message: str) -> InputError:
    return InputError(f"{where}, line {row}: {message}", "bad_patch", row=row)


def parse(text: str, where: str) -> list[FilePatch]:
    lines = lines_of(text.encode(errors="surrogateescape").removesuffix(b"\n") + b"\n")
    patches: list[FilePatch] = []
    at, in_git_header = 0, False
    while at < len(lines):
        line, row = lines[at].rstrip(b"\r\n"), at + 1
        at += 1
        if names := _GIT.fullmatch(line):
            patches.append(FilePatch(row, _name(names[1]), _name(names[2])))
            in_git_header = True
        elif _is_file_header(lines, at - 1):
            if not in_git_header:
                patches.append(FilePatch(row, None, None))
            patches[-1].old, patches[-1].new = _name(line[4:]), _name(lines[at][4:])
            at, in_git_header = at + 1, False
            if at < len(lines) and lines[at][:1] in b" +-":
                at = _read_hunk(lines, at, b"", patches[-1])
        elif envelope := _ENVELOPE.match(line):
            verb, name = envelope[1], _name(envelope[2])
            old, new = None if verb == b"Add" else name, None if verb == b"Delete" else name
            patches.append(FilePatch(row, old, new, whole=True))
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
            patches[-1].content, patches[-1].whole = _binary(lines, at, where), True
            in_git_header = False
        elif in_git_header:
            _read_git_header(line, patches[-1], where, row)
    if not patches:
        raise InputError(
            f"{where}: no unified diff found; write one with `git diff` or `diff -u`", "bad_patch"
        )
    return patches


def _is_file_header(lines: list[bytes], at: int) -> bool:
    return lines[at].startswith(b"--- ") and b"".join(lines[at + 1 : at + 2]).startswith(b"+++ ")


def _name(written: bytes) -> str | None:
    name, _, stamp = written.strip().partition(b"\t")
    name = re.sub(rb" +\d{4}-\d\d-\d\d \d\d:\d\d.*", b"", name)
    if name == b"/dev/null" or stamp.startswith((b"1970-01-01 ", b"1969-12-31 ")):
        return None
    if re.fullmatch(rb'"(\\([0-3][0-7][0-7]|[abtnvfr"\\])|[^"\\])*"', name):
        return os.fsdecode(codecs.decode(name[1:-1], "unicode_escape").encode("latin-1"))
    return os.fsdecode(name).replace("\\", "/")


def _read_git_header(line: bytes, patch: FilePatch, where: str, row: int) -> None:
    if re.fullmatch(rb"(index|.* mode).* 1[26]0000", line):
        raise refuse(where, row, "a patch may not change a symbolic link or a submodule")
    if line.startswith((b"new file mode", b"new mode")):
        patch.executable = line.endswith(b"755")
    if line.startswith(b"new file mode"):
        patch.old = None
    elif line.startswith(b"deleted file mode"):
        patch.new = None
    patch.moves |= line.startswith(b"rename from ")
    patch.copies |= line.startswith(b"copy from ")


def _read_hunk(lines: list[bytes], at: int, header: bytes, patch: FilePatch) -> int:
    """Believe the header's counts where they add up. Models often miscount, or give none."""
    ranges = _RANGES.match(header)
    end = _counted_end(lines, at, int(ranges[2] or 1), int(ranges[3] or 1)) if ranges else None
    if end is None:
        end = _apparent_end(lines, at)
    body: list[tuple[bytes, bytes]] = []
    for line in lines[at:end]:
        if line.startswith(b"\\") and body:
            body[-1] = (body[-1][0], body[-1][1].removesuffix(b"\n"))
        else:
            body.append((line[:1], line[1:]) if line[:1] in b" +-" else (b" ", line))
    if body:
        patch.hunks.append(Hunk(at, int(ranges[1]) if ranges else None, body))
    return end


def _counted_end(lines: list[bytes], at: int, old: int, new: int) -> int | None:
    while at < len(lines) and (old > 0 or new > 0 or lines[at].startswith(b"\\")):
        sign = lines[at][:1]
        if sign not in b" +-\\\r\n" or (_is_file_header(lines, at) and old + new > 2):
            return None
        old, new, at = old - (sign not in b"+\\"), new - (sign not in b"-\\"), at + 1
    rest = lines[at : _apparent_end(lines, at)]
    return None if old or new or any(line[:1] in b"+-" for line in rest) else at


def _apparent_end(lines: list[bytes], at: int) -> int:
    """Up to the last changed line before the next header, and the context that follows it."""
    end, in_prose = at, False
    for index in range(at, len(lines)):
        line = lines[index]
        signature = line.rstrip(b"\r\n") == b"-- " and b"".join(lines[index + 1 : index + 2])[:1]
        if _END.match(line) or _is_file_header(lines, index) or (signature and signature.isdigit()):
            break
        if line[:1] in b"+-\\":
            end, in_prose = index + 1, False
        elif line.strip():
            in_prose |= not line.startswith(b" ")
            end = end if in_prose else index + 1
    return end


def _binary(lines: list[bytes], at: int, where: str) -> bytes:
    """git's `literal` form: rows of base 85 that hold the new content, deflated."""
    try:
        kind, size = lines[at].split()
        packed = []
        for line in lines[at + 1 :]:
            if not line.strip():
                break
            count = line[0] - 64 if line[:1].isupper() else line[0] - 70
            packed.append(base64.b85decode(line[1:].strip())[:count])
        content = zlib.decompressobj().decompress(b"".join(packed), MAX_BINARY_BYTES)
        if kind == b"literal" and len(content) == int(size):
            return content
    except (ValueError, IndexError, zlib.error):
        pass
    raise refuse(where, at, "this binary patch is a delta, damaged or too large; use --base")
