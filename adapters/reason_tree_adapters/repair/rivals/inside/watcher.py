"""Watch code run: which changed lines it reaches, and how the tests call the project."""

from __future__ import annotations

import inspect
import sys
import threading
from contextlib import suppress
from types import CodeType, FrameType
from typing import Any

MAX_EVENTS = 300_000
MAX_CALLS = 12
"""Of one function, in one test."""
MAX_OBJECTS = 200


class LineWatcher:
    """Notes the lines that run in the watched functions, and those where an error passes."""

    def __init__(self, root: str, watched: dict[str, list[list[int]]]) -> None:
        self.root, self.watched = root, watched
        self._known: dict[tuple[str, int], bool] = {}
        self.lines: set[str] = set()
        self.faults: dict[str, list[str]] = {}
        self.left = 0

    def start(self) -> None:
        self.lines, self.faults, self.left = set(), {}, MAX_EVENTS
        threading.settrace(self._enter)
        sys.settrace(self._enter)

    def stop(self) -> dict[str, Any]:
        sys.settrace(None)
        return {"lines": sorted(self.lines), "faults": self.faults}

    def _path(self, code: CodeType) -> str:
        return code.co_filename[len(self.root) :]

    def _enter(self, frame: FrameType, event: str, value: Any) -> Any:
        code = frame.f_code
        if not code.co_filename.startswith(self.root):
            return None
        key = code.co_filename, code.co_firstlineno
        if key not in self._known:
            spans = self.watched.get(self._path(code), ())
            self._known[key] = any(first <= key[1] <= last for first, last in spans)
        return self._step if self._known[key] and code.co_name != "<module>" else None

    def _step(self, frame: FrameType, event: str, value: Any) -> Any:
        place = f"{self._path(frame.f_code)}:{frame.f_lineno}"
        if event == "line":
            self.lines.add(place)
        elif event == "exception" and value[0].__name__ not in self.faults.setdefault(place, []):
            self.faults[place].append(value[0].__name__)
        self.left -= 1
        return self._step if self.left > 0 else None


class CallWatcher:
    """Notes, for one test, its arguments, its objects and the calls of the wanted functions."""

    def __init__(self, lines: LineWatcher, wanted: list[str], speller: Any) -> None:
        self.lines, self.wanted, self.speller_for = lines, set(wanted), speller
        self.trace_lines, lines._enter = lines._enter, self._enter  # type: ignore[method-assign]
        self.start(None)

    def start(self, item: Any) -> None:
        function = test_function(item)
        self.code = getattr(function, "__code__", None)
        self.speller = self.speller_for(getattr(function, "__globals__", {}))
        self.cases = getattr(getattr(item, "callspec", None), "params", {})
        self.frame: FrameType | None = None
        self.given: dict[str, str] = {}
        self.calls: list[dict[str, Any]] = []
        self.counts: dict[str, int] = {}
        self.lines.start()

    def stop(self) -> dict[str, Any]:
        seen = self.lines.stop()
        if self.code and self.frame:
            with suppress(Exception):
                self.speller.note_globals(list(_names(self.code)))
            objects = {name: _classes(it) for name, it in self.frame.f_locals.items()}
            place = self.lines._path(self.code), self.code.co_firstlineno
            seen.update(place=place, given=self.given, objects=objects)
        return {**seen, "calls": self.calls, "imports": self.speller.imports}

    def _enter(self, frame: FrameType, event: str, value: Any) -> Any:
        code = frame.f_code
        if not code.co_filename.startswith(self.lines.root):
            return None
        if code is self.code and not self.frame:
            self.frame = frame
            direct = (n for n, it in self.cases.items() if frame.f_locals.get(n, self) is it)
            written = {name: self.speller.write(self.cases[name]) for name in direct}
            self.given = {name: text for name, text in written.items() if text}
        elif frame.f_lineno == code.co_firstlineno:  # Else a generator goes on.
            with suppress(Exception):
                self._note_call(frame)
        return self.trace_lines(frame, event, value)

    def _note_call(self, frame: FrameType) -> None:
        place = f"{self.lines._path(frame.f_code)}:{frame.f_code.co_firstlineno}"
        makes = frame.f_code.co_name == "__init__"
        if not (makes or place in self.wanted):
            return
        self.counts[place] = self.counts.get(place, 0) + 1
        if self.counts[place] > (MAX_OBJECTS if makes else 4 * MAX_CALLS):
            return
        spec = inspect.getargvalues(frame)
        names = [*spec.args, *filter(None, [spec.varargs, spec.keywords])]
        arguments = {name: self.speller.write(spec.locals[name]) for name in names}
        if makes:
            self._note_object(frame, spec, arguments)
        call = {"place": place, "arguments": arguments}
        earlier = [each for each in self.calls if each["place"] == place]
        if place in self.wanted and len(earlier) < MAX_CALLS and call not in earlier:
            self.calls.append(call)

    def _note_object(self, frame: FrameType, spec: Any, arguments: dict[str, str | None]) -> None:
        """The outermost `__init__` shows how the object was made."""
        made = spec.locals[spec.args[0]]
        function = inspect.unwrap(type(made).__init__)
        if id(made) in self.speller.made or function.__code__ is not frame.f_code:
            return
        given = []
        for name, it in list(inspect.signature(function).parameters.items())[1:]:
            value, text = spec.locals[name], arguments[name]
            stars = {spec.varargs: "*", spec.keywords: "**"}.get(name, "")
            if (stars and not value) or (value is it.default and not spec.locals.get(spec.varargs)):
                continue
            if text is None:
                return
            by_place = it.kind != it.KEYWORD_ONLY and (it.default is it.empty or spec.varargs)
            given.append(f"{stars}{text}" if stars or by_place else f"{name}={text}")
        self.speller.made[id(made)] = made, f"{self.speller.name(type(made))}({', '.join(given)})"
        arguments[spec.args[0]] = self.speller.made[id(made)][1]


def test_function(item: Any) -> Any:
    """The function that a test's author wrote, under its decorators."""
    with suppress(Exception):
        return inspect.unwrap(item.function)
    return None


def _names(code: CodeType) -> set[str]:
    inner = (_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _classes(value: Any) -> list[str]:
    return [kind.__name__ for kind in type(value).__mro__ if kind.__module__ != "builtins"]
