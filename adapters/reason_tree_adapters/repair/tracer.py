"""Watch a test run: which lines it reaches, and what types it meets.

Runs under the project's interpreter: Python 3.8 or later, and the standard library alone.
"""

from __future__ import annotations

import inspect
import sys
from contextlib import suppress
from types import FrameType
from typing import Any


class Tracer:
    def __init__(self, root: str, sources: list[str]) -> None:
        self.sources = {root + path: path for path in sources}
        self.types: dict[str, dict[str, str]] = {}
        self.attributes: dict[str, list[str]] = {}
        self.start(0)
        self.stop()

    def start(self, events: int, closely: bool = False) -> None:
        """Tracing is slow, so it ends after this many events, and the test goes on without it."""
        self.left, self.closely = events, closely
        self.lines: set[tuple[str, int]] = set()
        self.looks: dict[Any, int] = {}
        sys.settrace(self._enter)

    def stop(self) -> dict[str, Any]:
        whole = sys.gettrace() == self._enter
        sys.settrace(None)
        lines: dict[str, list[int]] = {}
        for file, line in self.lines:
            lines.setdefault(self.sources[file], []).append(line or 0)
        seen = {"lines": lines, "whole": whole}
        types = {"types": self.types, "attributes": self.attributes}
        return {**seen, **types} if self.closely else seen

    def _enter(self, frame: FrameType, event: str, value: Any) -> Any:
        self.left -= 1
        if self.left < 0:
            sys.settrace(None)
        if frame.f_code.co_filename not in self.sources:
            return None
        if self.closely:
            self._look(frame)
        return self._step

    def _step(self, frame: FrameType, event: str, value: Any) -> Any:
        self.left -= 1
        if event == "line":
            self.lines.add((frame.f_code.co_filename, frame.f_lineno))
        if self.closely:
            self._look(frame)
        if self.left < 0:
            sys.settrace(None)
        return self._step

    def _look(self, frame: FrameType) -> None:
        """The first two visits to each line are enough to learn the types there."""
        place = frame.f_code, frame.f_lasti
        self.looks[place] = self.looks.get(place, 0) + 1
        if self.looks[place] <= 2 and frame.f_code.co_flags & inspect.CO_OPTIMIZED:
            with suppress(Exception):
                self._note_types(frame)

    def _note_types(self, frame: FrameType) -> None:
        code = frame.f_code
        types = self.types.setdefault(f"{self.sources[code.co_filename]}:{code.co_firstlineno}", {})
        for name, value in list(frame.f_locals.items()):
            kind, fields = type(value), _fields(value)
            if kind.__module__ != "builtins" and kind.__name__ not in self.attributes:
                names = {*fields, *dir(kind)}
                self.attributes[kind.__name__] = sorted(n for n in names if not n.startswith("__"))
            parts = {name: value, **{f"{name}.{key}": each for key, each in fields.items()}}
            for text, part in parts.items():
                if types.get(text, "NoneType") == "NoneType":
                    types[text] = type(part).__name__
                if type(part) in (list, tuple, str, set, dict) and part:
                    items = part.values() if isinstance(part, dict) else part
                    types.setdefault(f"{text}[]", type(next(iter(items))).__name__)


def _fields(value: Any) -> dict[str, Any]:
    try:
        fields = object.__getattribute__(value, "__dict__")
    except AttributeError:
        return {}
    return fields if type(fields) is dict and len(fields) < 50 else {}
