"""Write changes as a diff that `git apply` takes."""

import base64
import hashlib
import re
import zlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise
from operator import itemgetter

from reason_tree_verifiers.shared.patches.changes import Change, Changes, lines_of

CONTEXT = 3
_SHORT = 200 * 200
_Span = tuple[int, int, int, int]
"""The start and stop of a range of lines in the old file, then in the new."""


def render(changes: Changes) -> str:
    return "".join(_file(path, change) for path, change in sorted(changes.items()))


def _file(path: str, change: Change) -> str:
    old, new = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    was, mode = ("100755" if bit else "100644" for bit in change[2:])
    header = f"diff --git {old} {new}\n"
    if change.old is None:
        header, old = f"{header}new file mode {mode}\n", "/dev/null"
    elif change.new is None:
        header, new = f"{header}deleted file mode {was}\n", "/dev/null"
    elif was != mode:
        header += f"old mode {was}\nnew mode {mode}\n"
    before, after = change.old or b"", change.new or b""
    if before == after:
        return header
    if not (_is_text(before) and _is_text(after)):
        return f"{header}index {_blob(change.old)}..{_blob(change.new)}\n{_binary(after)}"
    end = "\t\n" if " " in path else "\n"
    hunks = b"".join(_hunks(lines_of(before), lines_of(after))).decode()
    return f"{header}--- {old}{end}+++ {new}{end}{hunks}"


def _is_text(content: bytes) -> bool:
    return b"\0" not in content and content.decode(errors="ignore").encode() == content


def _quoted(path: str) -> str:
    raw = path.encode(errors="surrogateescape")
    escaped = re.sub(rb'[^ -~]|["\\]', lambda odd: b"\\%03o" % odd[0][0], raw)
    return path if escaped == raw and " b/" not in path else f'"{escaped.decode()}"'


def _blob(content: bytes | None) -> str:
    if content is None:
        return "0" * 40
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def _binary(content: bytes) -> str:
    packed = zlib.compress(content, 0)  # Stored, so that every zlib writes the same text.
    rows = [packed[start : start + 52] for start in range(0, len(packed), 52)]
    sizes = " ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
    text = "".join(f"{sizes[len(row)]}{base64.b85encode(row, pad=True).decode()}\n" for row in rows)
    return f"GIT binary patch\nliteral {len(content)}\n{text}\n"


def _hunks(old: list[bytes], new: list[bytes]) -> Iterator[bytes]:
    groups: list[list[_Span]] = []
    for span in _differences(old, new, (0, len(old), 0, len(new)), depth=3):
        if not groups or span[0] - groups[-1][-1][1] > 2 * CONTEXT:
            groups.append([])
        groups[-1].append(span)
    for group in groups:
        lead, trail = min(CONTEXT, group[0][0]), min(CONTEXT, len(old) - group[-1][1])
        at, end = group[0][0] - lead, group[-1][1] + trail
        new_range = _range(group[0][2] - lead, group[-1][3] + trail)
        yield b"@@ -%b +%b @@\n" % (_range(at, end), new_range)
        for start, stop, new_start, new_stop in group:
            yield from _marked(b" ", old[at:start])
            yield from _marked(b"-", old[start:stop])
            yield from _marked(b"+", new[new_start:new_stop])
            at = stop
        yield from _marked(b" ", old[at:end])


def _differences(old: list[bytes], new: list[bytes], whole: _Span, depth: int) -> Iterator[_Span]:
    """The common head and tail are set aside first: that is quicker, and keeps the diff small.

    difflib takes quadratic time, so long stretches are cut at lines that each side has once.
    """
    start, stop, new_start, new_stop = whole
    while start < stop and new_start < new_stop and old[start] == new[new_start]:
        start, new_start = start + 1, new_start + 1
    while start < stop and new_start < new_stop and old[stop - 1] == new[new_stop - 1]:
        stop, new_stop = stop - 1, new_stop - 1
    before, after = old[start:stop], new[new_start:new_stop]
    if len(before) * len(after) <= _SHORT:
        for tag, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes():
            if tag != "equal":
                yield start + a, start + b, new_start + c, new_start + d
    elif depth and (anchors := _anchors(before, after)):
        for (a, c), (b, d) in pairwise([(-1, -1), *anchors, (len(before), len(after))]):
            between = start + a + 1, start + b, new_start + c + 1, new_start + d
            yield from _differences(old, new, between, depth - 1)
    else:
        yield start, stop, new_start, new_stop


def _anchors(old: list[bytes], new: list[bytes]) -> list[tuple[int, int]]:
    """The most lines that stand once on each side, and in the same order: their two places."""
    olds, news = Counter(old), Counter(new)
    places = {line: at for at, line in enumerate(new) if olds[line] == news[line] == 1}
    ends: list[tuple[int, int]] = []
    previous = {}
    for pair in ((at, places[line]) for at, line in enumerate(old) if line in places):
        length = bisect_left(ends, pair[1], key=itemgetter(1))
        previous[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    chain = ends[-1:]
    while chain and (earlier := previous[chain[-1]]):
        chain.append(earlier)
    return chain[::-1]


def _range(start: int, stop: int) -> bytes:
    count = stop - start
    return b"%d" % stop if count == 1 else b"%d,%d" % (start + bool(count), count)


def _marked(sign: bytes, lines: list[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield sign + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")
