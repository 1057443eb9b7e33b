"""Texts that a regular expression in the code would match."""

import re
from collections.abc import Iterator
from importlib import import_module
from typing import Any
from warnings import catch_warnings

_PARSER: Any = import_module("re._parser")
_SYNTAX = re.compile(r"\\[dws.]|\[.+\]|\(\?|^\^.")
_OF_CATEGORY = {"CATEGORY_DIGIT": "1", "CATEGORY_SPACE": " ", "CATEGORY_NOT_WORD": "-"}
MAX_REPEATS = 20


def matches_of(pattern: object) -> Iterator[str]:
    """One by its first choices and fewest repeats, and one by its last choices and a few more."""
    if not isinstance(pattern, str) or not _SYNTAX.search(pattern):
        return
    try:
        with catch_warnings(action="ignore"):
            parsed = _PARSER.parse(pattern)
    except (re.error, OverflowError, RecursionError):
        return
    yield from filter(None, dict.fromkeys(_text(parsed, choice) for choice in (0, -1)))


def _text(parsed: Any, choice: int) -> str:
    return "".join(_piece(str(kind), value, choice) for kind, value in parsed)[:200]


def _piece(kind: str, value: Any, choice: int) -> str:
    match kind:
        case "LITERAL":
            return chr(value)
        case "RANGE":
            return chr(value[choice])
        case "IN":
            return "~" if str(value[0][0]) == "NEGATE" else _text([value[choice]], choice)
        case "BRANCH":
            return _text(value[1][choice], choice)
        case "SUBPATTERN":
            return _text(value[-1], choice)
        case "MAX_REPEAT" | "MIN_REPEAT":
            least, most, inner = value
            return _text(inner, choice) * int(min(least - choice, most, MAX_REPEATS))
        case "CATEGORY" | "ANY" | "NOT_LITERAL":
            return _OF_CATEGORY.get(str(value), "a")
    return ""
