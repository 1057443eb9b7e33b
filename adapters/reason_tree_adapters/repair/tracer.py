"""Watch a test run: which lines it reaches, what types it meets, and how it calls the project.

Runs under the project's interpreter: Python 3.8 or later, and the standard library alone.
"""

from __future__ import annotations

import ast
import inspect
import sys
from contextlib import suppress
from types import FrameType
from typing import Any

MAX_CALLS = 20


class Tracer:
    def __init__(self, root: str, sources: list[str]) -> None:
        self.sources = {root + path: path for path in sources}
        self.types: dict[str, dict[str, str]] = {}
        self.attributes: dict[str, list[str]] = {}
        self.start(0)
        self.stop()

    def start(self, events: int, closely: bool = False, inputs: bool = False) -> None:
        """Tracing is slow, so it ends after this many events, and the test goes on without it."""
        self.left, self.closely, self.wants_inputs = events, closely, inputs
        self.lines: set[tuple[str, int]] = set()
        self.looks: dict[Any, int] = {}
        self.inputs: list[dict[str, Any]] = []
        self.objects: dict[int, tuple[Any, dict[str, Any]]] = {}
        sys.settrace(self._enter)

    def stop(self) -> dict[str, Any]:
        whole = sys.gettrace() == self._enter
        sys.settrace(None)
        lines: dict[str, list[int]] = {}
        for file, line in self.lines:
            lines.setdefault(self.sources[file], []).append(line or 0)
        seen = {"lines": lines, "whole": whole, "inputs": self.inputs}
        types = {"types": self.types, "attributes": self.attributes}
        return {**seen, **types} if self.closely else seen

    def _enter(self, frame: FrameType, event: str, value: Any) -> Any:
        self.left -= 1
        if self.left < 0:
            sys.settrace(None)
        if frame.f_code.co_filename not in self.sources:
            return None
        if self.wants_inputs and len(self.inputs) < MAX_CALLS and frame.f_back:
            outside = frame.f_back.f_code.co_filename not in self.sources
            if outside and frame.f_lineno == frame.f_code.co_firstlineno:
                with suppress(Exception):  # Looking at an object may raise; the test must not.
                    self._note_input(frame)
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

    def _note_input(self, frame: FrameType) -> None:
        """A call with literal arguments; for a method, after the calls that made its object."""
        name, spec = frame.f_code.co_name, inspect.getargvalues(frame)
        count, values = frame.f_code.co_argcount, spec.locals
        given = [*(values[it] for it in spec.args[:count]), *values.get(spec.varargs or "", ())]
        named = {each: values[each] for each in spec.args[count:]}
        named.update(values.get(spec.keywords or "", {}))
        module, owner, earlier = sys.modules[frame.f_globals["__name__"]], None, []
        if spec.args[:1] == ["cls"]:
            kind = given.pop(0)
            name, module = f"{kind.__name__}.{name}", sys.modules[kind.__module__]
        elif spec.args[:1] == ["self"]:
            owner = given.pop(0)
            module = sys.modules[type(owner).__module__]
            if name == "__init__":
                name = type(owner).__name__
            else:
                earlier = self.objects.pop(id(owner), (None, _made_from_fields(owner)))[1]["calls"]
        if not earlier and not hasattr(module, name.partition(".")[0]):
            return
        file, calls = self.sources[module.__file__ or ""], [*earlier, _call(name, given, named)]
        entry = {"file": file, "module": module.__name__, "calls": calls}
        self.inputs.append(entry)
        self.objects[id(owner)] = owner, entry


def _fields(value: Any) -> dict[str, Any]:
    try:
        fields = object.__getattribute__(value, "__dict__")
    except AttributeError:
        return {}
    return fields if type(fields) is dict and len(fields) < 50 else {}


def _made_from_fields(owner: Any) -> dict[str, Any]:
    """A dataclass's constructor is generated code, which is never traced."""
    try:
        names = [name for name, field in owner.__dataclass_fields__.items() if field.init]
        return {"calls": [_call(type(owner).__name__, [], {n: getattr(owner, n) for n in names})]}
    except (AttributeError, ValueError, SyntaxError):
        return {}


def _call(name: str, given: list[Any], named: dict[str, Any]) -> dict[str, Any]:
    keywords = {key: _literal(value) for key, value in named.items()}
    return {"name": name, "arguments": [_literal(each) for each in given], "keywords": keywords}


def _literal(value: Any) -> str:
    text = repr(value) if type(value).__module__ == "builtins" else ""
    if len(text) > 2000 or ast.literal_eval(text) != value:
        raise ValueError(text)
    return text
