"""Give functions that are already loaded the code of a rival, which saves starting pytest."""

from __future__ import annotations

import gc
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any


def loaded_functions(root: str) -> list[FunctionType]:
    functions = (it for it in gc.get_objects() if type(it) is FunctionType)
    return [it for it in functions if it.__code__.co_filename.startswith(root)]


def swap(functions: list[FunctionType], path: str, rival: bytes) -> None:
    """Raises `ValueError` if a closure would need other variables."""
    before, after = (
        dict(_codes(compile(it, path, "exec", dont_inherit=True), ()))
        for it in (Path(path).read_bytes(), rival)
    )
    twins = {(it.co_name, it.co_firstlineno): after.get(key) for key, it in before.items()}
    for function in functions:
        code = function.__code__
        if code.co_filename == path and code.co_name != "<lambda>":
            function.__code__ = twins.get((code.co_name, code.co_firstlineno)) or code


def _codes(code: CodeType, outer: tuple[Any, ...]) -> Iterator[tuple[Any, CodeType]]:
    """Each under its qualified name. A getter and its setter are told apart by their order."""
    times: Counter[str] = Counter()
    for inner in (it for it in code.co_consts if isinstance(it, CodeType)):
        times[inner.co_name] += 1
        key = (*outer, inner.co_name, times[inner.co_name])
        yield key, inner
        yield from _codes(inner, key)
