"""Find where a file's hunks go, and make its new content."""

import codecs
from collections.abc import Callable

from reason_tree_verifiers.shared.patches.changes import lines_of
from reason_tree_verifiers.shared.patches.old.parsing import Hunk, refuse

MAX_SEARCHED_LINES = 10_000_000


class Fitter:
    def __init__(self, where: str, doubt: Callable[[int], None]) -> None:
        self.where, self.doubt = where, doubt
        """Is told the row of each hunk that `git apply` might put elsewhere, or refuse."""
        self._searched = 0

    def patched(self, name: str, content: bytes, hunks: list[Hunk]) -> bytes:
        lines, drift, previous = lines_of(content), 0, 0
        ending = b"\r\n" if lines and lines[0].endswith(b"\r\n") else b"\n"
        for hunk in hunks:
            old = hunk.old
            stated = None if hunk.start is None else max(0, hunk.start - bool(old))
            at = self._locate(
                name, lines, hunk, None if stated is None else stated + drift, previous
            )
            exact = lines[at : at + len(old)] == old and bool(old or not lines)
            if not (exact and at >= previous and _as_git_would(hunk, at, len(lines))):
                self.doubt(hunk.row)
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
            self.doubt(hunks[-1].row)
        return b"".join(ended + lines[-1:])

    def _locate(
        self, name: str, lines: list[bytes], hunk: Hunk, hint: int | None, after: int
    ) -> int:
        """Where the hunk says; else the one place where it fits, white space at line ends aside."""
        old = hunk.old
        if not old:
            return len(lines) if hint is None else min(max(hint, 0), len(lines))
        if hint is not None and hint >= 0 and _same(lines[hint : hint + len(old)], old):
            return hint
        self._searched += len(lines)
        if self._searched > MAX_SEARCHED_LINES:
            fix = "make the diff again, against the working tree as it is"
            message = f"too many hunks are not where they say; {fix}"
            raise refuse(self.where, hunk.row, message, "too_large")
        readings: list[Callable[[bytes], bytes]] = [bytes, _bare]
        for reading in readings:
            have, want = list(map(reading, lines)), list(map(reading, old))
            places = (hint is None and _places(have, want, after)) or _places(have, want, 0)
            if len(places) > 1:
                fix = "give its right line numbers, or more context"
                raise refuse(
                    self.where, hunk.row, f"this hunk fits {name} in several places; {fix}"
                )
            if places:
                return places[0]
        present = set(have)
        absent = next((line for line in want if line not in present), None)
        cause = f"it has no line {absent.decode(errors='replace')[:80]!r}" if absent else ""
        raise refuse(
            self.where,
            hunk.row,
            f"this hunk does not fit {name}: {cause or 'its lines are not there in this order'}. "
            "Make the diff against the working tree as it is, without the patch applied.",
        )


def _as_git_would(hunk: Hunk, at: int, length: int) -> bool:
    """git ties a hunk at line 1 to the start, and one with no context after it to the end."""
    if hunk.start is None or not hunk.counted:
        return False
    first, last = hunk.start <= 1, hunk.lines[-1][0] != b" "
    if first or last:
        return (not first or at == 0) and (not last or at + len(hunk.old) == length)
    return at + 1 == hunk.new_start


def _places(have: list[bytes], want: list[bytes], start: int) -> list[int]:
    """The first two, by a search of text, which stays quick however often lines repeat."""
    text, wanted = (b"\n%b\n" % b"\n".join(map(b"%r".__mod__, it)) for it in (have[start:], want))
    first = text.find(wanted)
    found = (first, text.find(wanted, first + 1))
    return [start + text.count(b"\n", 0, at) for at in found if at >= 0]


def _same(have: list[bytes], want: list[bytes]) -> bool:
    return list(map(_bare, have)) == list(map(_bare, want))


def _bare(line: bytes) -> bytes:
    return line.removeprefix(codecs.BOM_UTF8).rstrip()
