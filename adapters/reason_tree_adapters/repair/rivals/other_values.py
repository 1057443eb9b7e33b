"""Other values for a number, a text or a container: close to it, or far from it."""

import ast
import re
from collections.abc import Callable, Iterator
from typing import Any

from reason_tree_adapters.repair.rivals.hints import Hints, in_turns

MAX_NUMBER = 10**40
_WORD = re.compile(r"[A-Za-z]+|\d+")
_NUMERAL = re.compile(r"-?\d+(\.\d+)?")


def as_code(value: Any) -> str:
    if isinstance(value, set):
        return f"{{{', '.join(sorted(map(repr, value)))}}}" if value else "set()"
    return f"float('{value}')" if isinstance(value, float) and value - value else repr(value)


def nudged(value: Any, is_echoed: Callable[[Any], bool], turn: int) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(nudged(it, is_echoed, turn) for it in value)
    if isinstance(value, dict):
        return {key: nudged(it, is_echoed, turn) for key, it in value.items()}
    others = list(near_values(value)) if is_echoed(value) else []
    return others[turn % len(others)] if others else value


def replaced(value: Any, old: str, new: str) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(replaced(it, old, new) for it in value)
    if isinstance(value, dict):
        return {key: replaced(it, old, new) for key, it in value.items()}
    return new if value == old else value


def near_values(value: Any) -> Iterator[Any]:
    """Values that a general fix would treat as it treats this one."""
    if type(value) is int:
        step = max(abs(value) // 50, 3)
        yield from (value + 1, value - 1, value + step, value - step, value * 1000, value * 10 + 7)
    elif type(value) is float:
        yield from (round(it, 12) for it in (value + 1, value * 1.0001, value * 0.9999, value + 7))
    elif isinstance(value, bytes):
        yield from (it.encode("latin-1") for it in near_values(value.decode("latin-1")))
    elif isinstance(value, str) and _NUMERAL.fullmatch(value):
        if not re.match("-?0", value):  # Leading zeros suggest a code, and not a quantity.
            yield from map(str, near_values(ast.literal_eval(value)))
    elif isinstance(value, str):
        words = list(_WORD.finditer(value))
        words = words if len(words) <= 8 else words[:4] + words[-4:]
        for again in (False, True):
            for at in (word.end() - 1 for word in words):
                last = value[at]
                other = last * 2 if again else chr(ord(last) + (-1 if last in "9zZ" else 1))
                yield value[:at] + other + value[at + 1 :]
    elif isinstance(value, list) and value:
        yield from (value + value[-1:], value[::-1], value[:-1] or value * 3)


def far_values(value: Any, hints: Hints) -> Iterator[Any]:
    """Values that may take another way through the code."""
    if isinstance(value, bool):
        yield not value
    elif isinstance(value, int | float):
        marks = [it + step for it in hints.numbers for step in (0, 1, -1)]
        numbers = in_turns([[0, -value, 1, value * 2, value / 2, value * 10, value / 1000], marks])
        yield from (type(value)(it) for it in numbers if abs(it) < MAX_NUMBER)
        if isinstance(value, float) and hints.takes_infinity:
            yield from map(float, ("inf", "-inf", "nan"))
    elif isinstance(value, str) and re.fullmatch(r"[1-9]\d*", value):
        yield from (
            str(it) for it in far_values(int(value), hints) if hints.keeps(int(value), it, "", [])
        )
    elif isinstance(value, str | bytes):
        marked = _far_texts(value, [it for it in hints.texts if type(it) is type(value)])
        yield from in_turns([marked, grafted(value, hints.matches), _without_a_word(value)])
    elif isinstance(value, list) and value:
        sizes = [
            it + more for it in hints.numbers if type(it) is int and 0 < it < 200 for more in (0, 1)
        ]
        yield from ([], value[:1], value * 2, *((value * size)[:size] for size in sizes))
    elif isinstance(value, dict | set) and value:
        first = min(value, key=repr)
        yield (
            {k: it for k, it in value.items() if k != first}
            if isinstance(value, dict)
            else value - {first}
        )


def grafted(value: Any, matches: list[str]) -> Iterator[str]:
    """With a match in place of its first words, or of its last, if it has as many."""
    words = list(_WORD.finditer(value)) if isinstance(value, str) else []
    for match in matches if words else ():
        size, core = len(_WORD.findall(match)), re.sub(r"\W+$", "", match) or match
        if 0 < size < len(words):
            yield core + value[words[size - 1].end() :]
        yield value[: words[-min(max(size, 1), len(words))].start()] + match


def _without_a_word(value: Any) -> Iterator[str]:
    words = list(_WORD.finditer(value)) if isinstance(value, str) else []
    return (value[: it.start()] + value[it.end() :] for it in words[:2] + words[2:][-2:])


def _far_texts(value: Any, marks: list[Any]) -> Iterator[Any]:
    space, half = " " if isinstance(value, str) else b" ", len(value) // 2
    plain = [
        value[:0],
        value.upper(),
        value.lower(),
        space + value + space,
        value * 2,
        value[:half],
    ]
    plain += [value + "é"] if isinstance(value, str) else []
    ends = [it for mark in marks for it in (mark + value, value + mark)]
    middles = [it for mark in marks for it in (value[:half] + mark + value[half:], mark)]
    return in_turns([plain, ends, middles])
