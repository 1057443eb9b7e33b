"""Places where valid YAML says something other than what its author probably meant."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from reason_tree.contract.errors import InputError

_COMMON_MISTAKES = {
    "```": "Remove the Markdown fence on line {}",
    r"\s*//": "Remove the // comment on line {}",
    " *\t": "Indent line {} with spaces, not tabs",
    "( *|.*:)\xa0": "Line {} has a no-break space; type a plain one",
}
_COMMENT = re.compile(r"[ \t]+#.*")
_QUOTED = re.compile(r"""(?<!\w)'[^']*'|"[^"]*\"""")
_APOSTROPHE = re.compile(r"(?<=[^\W\d])'(?=[^\W\d])")
_OPEN_QUOTE = re.compile(r"""(?<!\w)['"]""")
_QUERY = re.compile(r"([\s(]*|--.*?|(WITH|with)\b.*?)\b(SELECT\b|select\b.*\b(from|FROM)\b)", re.S)
"""Prose would start with "Select"."""
_USE_BLOCK = "Write `|` after the key, and the text indented below it"


def likely_fix(text: str, line: int) -> str:
    """For a syntax error. The parser seldom names these causes, and may trip on a later line."""
    for number, words in reversed([*enumerate(text.split("\n", line)[:line], 1)][-5:]):
        for pattern, fix in _COMMON_MISTAKES.items():
            if re.match(pattern, words):
                return fix.format(number)
    return "Mend the YAML or JSON there"


class Pitfalls:
    """Refuses a value that is surely not what was meant, and warns of one that may not be."""

    def __init__(self, text: str, where: str, warn: Callable[[str], None]) -> None:
        self._lines, self._where, self._warn = re.split("\r\n|[\r\n]", text), where, warn

    def inspect(self, scalar: Any) -> None:
        start, end = scalar.start_mark, scalar.end_mark
        if scalar.tag == "!":
            what = "YAML drops a `!` at the start of a value. Put the whole value in quotes"
            self._report(start.line, what, sure=True)
        if scalar.style == '"' and re.search("[\0\a\b\v\f\x1b]|^[A-Z]:[\n\r\t]", scalar.value):
            what = r"in double quotes, YAML reads \b, \f and the like as control characters"
            self._report(start.line, f"{what}. Use single quotes", sure=False)
        if scalar.style != "|" and start.line < end.line:
            self._folded_comment(scalar.value, start.line, end.line)
        last_line = self._lines[min(end.line, len(self._lines) - 1)]
        if scalar.style or not scalar.value:
            return
        if comment := _COMMENT.match(last_line, end.column):
            self._cut_by_comment(scalar.value, comment[0], end.line)
        if start.line < end.line and last_line.lstrip().startswith("- "):
            what = "this item is indented too far, so YAML joins it to the text above"
            self._report(end.line, what, sure=False)
        before = last_line[max(start.column - 2, 0) : start.column]
        self._cut_by_comma(scalar.value, end.line, before, last_line[end.column : end.column + 1])

    def _cut_by_comma(self, value: str, line: int, before: str, after: str) -> None:
        thousands = re.fullmatch(r"0\d\d", value) and re.fullmatch(r"\d,", before)
        if thousands or (after == "," and value.count("(") > value.count(")")):
            what = f"in brackets, YAML ends a value at each comma, which leaves {value[:40]!r}"
            self._report(line, f"{what}. Quote the whole value", sure=False)

    def _cut_by_comment(self, value: str, rest: str, line: int) -> None:
        bare = _QUOTED.sub("", value)
        quote = _OPEN_QUOTE.search(bare)
        in_quotes = quote is not None and _APOSTROPHE.sub("", rest).count(quote[0]) % 2 == 1
        in_brackets = bare.count("(") - bare.count(")") == rest.count(")") - rest.count("(") > 0
        # As in "room #4" and "the # of rows". A real comment seldom follows one space so closely.
        if in_quotes or in_brackets or re.match(r" #(\S|\s+of\b)", rest):
            what = f"YAML takes ` #` for a comment, so the value loses {rest.strip()[:40]!r}"
            sure = in_quotes or (in_brackets and _QUERY.match(value[:2000]) is not None)
            self._report(line, f"{what}. {_USE_BLOCK}", sure=sure)

    def _folded_comment(self, value: str, first: int, last: int) -> None:
        """A comment in a query or a script runs to the end of the line, which folding removes."""
        if "--" not in value and "#" not in value:
            return
        query = _QUERY.match(value[:2000]) is not None
        marker = re.compile("--" if query else r"(^|\s)(--|#)\s")
        lines = [line.strip() for line in self._lines[first : last + 1]]
        position = 0
        for number, (line, following) in enumerate(pairwise(lines), first):
            found = marker.search(_QUOTED.sub("", line))
            if found and following and not marker.match(following):
                tail = line[line.rindex(found[0].strip()) :]
                position = max(value.find(tail, position), position)
                if value.startswith(f"{tail} ", position):
                    what = "YAML joins these lines, so the comment here swallows the next line"
                    self._report(number, f"{what}. {_USE_BLOCK}", sure=query)
                    return

    def _report(self, line: int, what: str, *, sure: bool) -> None:
        message = f"{self._where}, line {line + 1}: {what}"
        if sure:
            raise InputError(message, row=line + 1)
        self._warn(f"{message}.")
