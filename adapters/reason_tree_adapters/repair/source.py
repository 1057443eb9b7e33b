"""A Python file as text and as a tree, so that an edit changes only the characters it must."""

import ast
import io
import re
import tokenize
import warnings
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

Function = ast.FunctionDef | ast.AsyncFunctionDef


class Edit(NamedTuple):
    """Put `text` in place of a stretch of a file. The lower its cost, the more natural it is."""

    cost: float
    start: int
    end: int
    text: str


class SourceFile:
    """Raises `SyntaxError` or `ValueError` for a file that this Python cannot parse."""

    def __init__(self, path: str, content: bytes) -> None:
        self.path, self.content = path, content
        self.encoding = tokenize.detect_encoding(io.BytesIO(content).readline)[0]
        self.text = content.decode(self.encoding)
        with warnings.catch_warnings(action="ignore"):
            self.tree = ast.parse(self.text)
        self.lines = io.StringIO(self.text, newline="").readlines()
        self.starts = [0, *accumulate(map(len, self.lines))]
        self.newline = "\r\n" if "\r\n" in self.text else "\n"
        self.parents = {
            child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)
        }

    def span(self, node: Any) -> tuple[int, int]:
        start = self._offset(node.lineno, node.col_offset)
        return start, self._offset(node.end_lineno, node.end_col_offset)

    def _offset(self, number: int, column: int) -> int:
        line = self.lines[number - 1]  # The parser counts columns in bytes of UTF-8.
        ahead = column if line.isascii() else len(line.encode()[:column].decode(errors="ignore"))
        return self.starts[number - 1] + ahead

    def of(self, node: ast.AST) -> str:
        return self.text[slice(*self.span(node))]

    def edited(self, edit: Edit) -> bytes:
        return (self.text[: edit.start] + edit.text + self.text[edit.end :]).encode(self.encoding)

    def rows(self, statement: ast.stmt) -> tuple[int, int]:
        """The stretch of whole lines that a statement takes, with its decorators."""
        return self.starts[first_line(statement) - 1], self.starts[statement.end_lineno or 0]

    def indent(self, statement: ast.stmt) -> str:
        return re.split(r"[^ \t]", self.lines[statement.lineno - 1], maxsplit=1)[0]

    def ancestors(self, node: ast.AST) -> list[ast.AST]:
        """The nearest first."""
        found = []
        while node in self.parents:
            node = self.parents[node]
            found.append(node)
        return found

    @cached_property
    def statements(self) -> dict[int, list[ast.stmt]]:
        """For each line, the statements that it is part of. A statement's body does not count."""
        found: dict[int, list[ast.stmt]] = {}
        for node in self.parents:
            if isinstance(node, ast.stmt):
                body = getattr(node, "body", None) or getattr(node, "cases", None)
                last = node.end_lineno or node.lineno
                if body:
                    last = max(node.lineno, getattr(body[0], "pattern", body[0]).lineno - 1)
                for line in range(first_line(node), last + 1):
                    found.setdefault(line, []).append(node)
        return found

    @cached_property
    def attributes(self) -> list[str]:
        """Every attribute that the file mentions."""
        return sorted({node.attr for node in self.parents if isinstance(node, ast.Attribute)})


def first_line(statement: ast.stmt) -> int:
    return min([statement.lineno, *(d.lineno for d in getattr(statement, "decorator_list", []))])


@lru_cache(maxsize=100_000)
def likeness(first: str, second: str) -> float:
    return SequenceMatcher(None, first, second).ratio()
