"""Values as text: as an expression that makes one again, and as the output of a call."""

from __future__ import annotations

import itertools
import os
import re
import sys
from collections.abc import Iterator
from enum import Enum
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

MAX_TEXT = 2000
MAX_ITEMS = 50
_ATOMS = (bool, int, str, bytes, type(None))
_FROM_TEXT = {"Decimal": "decimal", "Fraction": "fractions", "UUID": "uuid"}
_ADDRESS = re.compile(" at 0x[0-9a-fA-F]+")
_HOME, _BASETEMP, _TMPDIR, _COPY = (
    os.environ.get(name, "/nonexistent").rstrip("/")
    for name in ("HOME", "REASON_TREE_BASETEMP", "TMPDIR", "REASON_TREE_COPY")
)
_TMP_PATH = re.compile(rf"/*{re.escape(_BASETEMP)}/\w+")
_FOLDERS = "|".join(re.escape(f"{it}/") for it in (_BASETEMP, _TMPDIR, _COPY))
_UNSTEADY = re.compile(r"\d{12}\)>|\bid='?\d{12}|(?<! at )0x[0-9a-fA-F]{12}|" + _FOLDERS)
"""Ids of threads and objects, addresses and folders, which differ from one run to the next."""


class Unwritable(Exception):
    pass


class Speller:
    """Writes expressions for use in one test, and notes the imports that they need."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.imports: dict[str, str] = {}
        self.made: dict[int, tuple[Any, str]] = {}
        """Objects of the project by id, each with the call that made it."""

    def write(self, value: Any) -> str | None:
        try:
            text = self._expression(value, 6)
        except Exception:  # Looking at an object may raise anything; the test must not.
            return None
        return text if len(text) <= MAX_TEXT and not _UNSTEADY.search(text) else None

    def _expression(self, value: Any, depth: int) -> str:
        kind = type(value)

        def each(items: Any) -> list[str]:
            if not depth or len(items) > 200:
                raise Unwritable
            return [self._expression(item, depth - 1) for item in items]

        if kind in _ATOMS or kind in (range, bytearray):
            return repr(value)
        if kind is float:
            return repr(value) if value - value == 0 else f"float('{value}')"
        if kind in (list, tuple):
            inner = ", ".join(each(value))
            return f"[{inner}]" if kind is list else f"({inner}{',' * (len(value) == 1)})"
        if kind in (set, frozenset):
            return f"{kind.__name__}([{', '.join(sorted(each(value)))}])"
        if kind is dict:
            pairs = map("{}: {}".format, each(value), each(value.values()))
            return f"{{{', '.join(pairs)}}}"
        if id(value) in self.made:
            return self.made[id(value)][1]
        if issubclass(kind, type) or kind in (FunctionType, BuiltinFunctionType, ModuleType):
            return self.name(value)
        if issubclass(kind, Enum):
            return f"{self.name(kind)}.{value.name}"
        if fields := getattr(kind, "_fields", None) or _initial_fields(kind):
            given = each([getattr(value, name) for name in fields])
            return f"{self.name(kind)}({', '.join(map('{}={}'.format, fields, given))})"
        for base in kind.__mro__:  # A frozen clock gives subclasses of the real ones.
            if arguments := _standard_arguments(base, value):
                module = "pathlib" if "Path" in base.__name__ else base.__module__
                return f"{self._imported(module, base.__name__)}({', '.join(each(arguments))})"
        raise Unwritable

    def name(self, thing: Any) -> str:
        """A module, class or function, by a name that can be imported."""
        if isinstance(thing, ModuleType):
            package, _, name = thing.__name__.rpartition(".")
            return self._imported(package, name)
        top, *rest = thing.__qualname__.split(".")
        if "<" in thing.__qualname__ or not hasattr(sys.modules[thing.__module__], top):
            raise Unwritable
        if thing.__module__ == "builtins":
            return str(thing.__qualname__)
        return ".".join([self._imported(thing.__module__, top), *rest])

    def _imported(self, module: str, name: str) -> str:
        """Under another name, where the test has something else by this one."""
        thing = getattr(sys.modules[module], name) if module else sys.modules[name]
        alias = name if self.namespace.get(name, thing) is thing else f"{name}_"
        self.imports[alias] = _import(module, name, alias)
        return alias

    def note_globals(self, names: list[str]) -> None:
        """How another file could import what the test takes from its own."""
        for alias in filter(self.namespace.__contains__, names):
            thing = self.namespace[alias]
            if isinstance(thing, ModuleType):
                module, _, name = thing.__name__.rpartition(".")
            elif callable(thing):
                module, name = getattr(thing, "__module__", ""), getattr(thing, "__name__", alias)
                own = module == self.namespace["__name__"]
                if own or getattr(sys.modules.get(module), name, None) is not thing:
                    continue
            else:
                continue
            self.imports[alias] = _import(module, name, alias)


def _import(module: str, name: str, alias: str) -> str:
    return f"{f'from {module} ' if module else ''}import {name}{f' as {alias}' * (alias != name)}"


def _initial_fields(kind: type) -> list[str]:
    return [name for name, it in getattr(kind, "__dataclass_fields__", {}).items() if it.init]


def _standard_arguments(kind: type, value: Any) -> list[Any]:
    """What to call a value class of the standard library with, to get this value."""
    module, name = kind.__module__.partition(".")[0], kind.__name__
    if _FROM_TEXT.get(name) == module or (module == "pathlib" and name in ("Path", "PurePath")):
        return [str(value)]
    if module == "collections" and name in ("OrderedDict", "Counter", "deque"):
        return [list(value) if name == "deque" else dict(value)]
    if module == "zoneinfo":
        return [value.key]
    if module != "datetime":
        return []
    if name == "timezone":
        return [value.utcoffset(None)]
    day, clock = ["year", "month", "day"], ["hour", "minute", "second", "microsecond", "tzinfo"]
    parts = {"date": day, "time": clock, "datetime": day + clock}
    parts["timedelta"] = ["days", "seconds", "microseconds"]
    found = [getattr(value, part) for part in parts.get(name, ())]
    while len(found) > (3 if "date" in name else 1) and found[-1] in (0, None):
        found.pop()
    return found


def output_of(value: Any) -> str | None:
    """As `Probe.test` reads it. `None` if it is too long to show, or cannot repeat."""
    verb = "returns"
    if isinstance(value, Iterator):
        verb, value = "yields", list(itertools.islice(value, MAX_ITEMS))
    elif not any("__repr__" in vars(it) for it in type(value).__mro__[:-1]) and hasattr(
        value, "__dict__"
    ):
        verb, value = "holds", {name: it for name, it in vars(value).items() if name[0] != "_"}
    text = repr(value)
    if type(value) is set and value and all(type(it) in _ATOMS for it in value):
        text = f"{{{', '.join(sorted(map(repr, value)))}}}"
    text = _ADDRESS.sub(" at 0x…", _TMP_PATH.sub("<TMP>", text).replace(_HOME, "<HOME>"))
    return f"{verb} {text}" if 0 < len(text) <= MAX_TEXT and not _UNSTEADY.search(text) else None
