"""Parse a diff with wrong counts, or none. A changed line is never dropped in silence."""

import os
import re

from reason_tree_verifiers.shared.patches.parsing import DiffParser, FilePatch, file_name

_ENVELOPE = re.compile(rb"\*\*\* (Update|Add|Delete) File: *(.*)")
_HEADER = re.compile(r"^([ \t]*)(?:diff --git |--- .*\n\1\+\+\+ |\*\*\* \w+ File:)", re.MULTILINE)
_END = re.compile(rb"@@|```|~~~|diff -|Index: |Only in |\*\*\* |From [0-9a-f]{40} |</\w+>\s*$")


class LenientParser(DiffParser):
    def __init__(self, text: str, where: str) -> None:
        # Markdown indents a diff that is inside a list.
        indent = min(_HEADER.findall(text), key=len, default="")
        text = re.sub(f"(?m)^{indent}", "", text) if indent else text
        # In a diff saved with CRLF, the line before "\ No newline" has gained a CR too.
        super().__init__(re.sub(r"\r(?=\n\\.*\r\n)", "", text), where)
        self.doubts = [1] if indent else []
        """The lines that `git apply` might refuse, or read otherwise."""
        self.prefixed: set[str | None] = set()
        """Names that differ from their partner in the first folder alone: `diff -ru v1 v2`."""

    def irregular(self, row: int, message: str = "") -> None:
        self.doubts.append(row)

    def skip(self, line: bytes) -> None:
        if envelope := _ENVELOPE.match(line):
            verb, name = envelope[1], _name(envelope[2])
            old, new = None if verb == b"Add" else name, None if verb == b"Delete" else name
            self.patches.append(FilePatch(self.at, old, new))
            self.read_hunk(b"")
            self.patches[-1].content = None if new else b""
        elif line.startswith(b"*** Move to:") and self.patches:
            self.patches[-1].new, self.patches[-1].moves = _name(line[12:]), True
        elif self.in_git_header:
            self.irregular(self.patches[-1].row)
        elif line.startswith(b"diff --git "):  # git may make out a file here, though we cannot.
            self.irregular(self.at)

    def names(self, old: bytes, new: bytes) -> tuple[str | None, str | None]:
        sides = [_name(each.partition(b"\t")[0]) or "" for each in (old, new)]
        (first, _, rest), (second, _, other) = (each.partition("/") for each in sides)
        if first != second and rest == other != "":
            self.prefixed.update(sides)
        return _name(old), _name(new)

    def read_file_header(self, old: str | None, new: str | None) -> None:
        if self.in_git_header and (last := self.patches[-1]).says_something:
            # A header that needs no hunk, such as a rename's, may be followed by another file's.
            files = [name and os.path.basename(name) for name in (last.old, last.new, old, new)]
            if files[:2] != files[2:]:
                self.in_git_header = False
                self.irregular(self.at)
        first = self.at + 1
        super().read_file_header(old, new)
        if self.line(first).startswith((b" ", b"+", b"-")):
            self.read_hunk(b"")

    def changes_follow(self, at: int) -> bool:
        return any(line[:1] in b"+-" for line in self.lines[at : self._apparent_end(at)])

    def miscounted_end(self) -> int:
        self.irregular(self.at)
        return self._apparent_end(self.at)

    def _apparent_end(self, at: int) -> int:
        """Up to the last changed line before the next header, and the context that follows it."""
        end, in_prose = at, False
        for index in range(at, len(self.lines)):
            line = self.lines[index]
            signature = line.rstrip(b"\r\n") == b"-- " and self.line(index + 1)[:1].isdigit()
            if _END.match(line) or self.is_file_header(index) or signature:
                break
            if line[:1] in b"+-\\":
                end, in_prose = index + 1, False
            elif line.strip():
                in_prose |= not line.startswith(b" ")
                end = end if in_prose else index + 1
        return end


def _name(written: bytes) -> str | None:
    """An unquoted backslash is Windows's separator."""
    return file_name(written if b'"' in written else written.replace(b"\\", b"/"))
