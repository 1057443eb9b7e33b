"""Call into the project with literal arguments, and say what comes back.

Runs under the project's interpreter: Python 3.8 or later, and the standard library alone. Each
input gets a process of its own, so that no call can affect the next.
"""

from __future__ import annotations

import ast
import importlib
import itertools
import json
import os
import random
import signal
import sys
from collections.abc import Iterator
from typing import Any

MAX_ITEMS = 1000
MAX_OUTPUT = 2000


def plain(value: Any, depth: int = 0) -> Any:
    """Data whose text is the same whenever the value is: no addresses, and no rounding noise."""
    if depth > 20:
        raise RecursionError
    if value is None or type(value) in (bool, int, str, bytes):
        return value
    if isinstance(value, float):
        return float(f"{value:.9g}")
    if isinstance(value, dict):
        return {plain(key, depth + 1): plain(each, depth + 1) for key, each in value.items()}
    if isinstance(value, Iterator):
        value = list(itertools.islice(value, MAX_ITEMS))
    for kind in (list, tuple, set):
        if isinstance(value, kind):
            return kind(plain(each, depth + 1) for each in value)
    if " at 0x" not in repr(value):
        return _Text(repr(value))
    public = {key: each for key, each in vars(value).items() if not key.startswith("_")}
    return _Text(f"<{type(value).__name__} with {plain(public, depth + 1)}>")


class _Text(str):
    __repr__ = str.__str__


def output(module: Any, calls: list[dict[str, Any]]) -> str:
    owner = module
    for call in calls:
        function = owner
        for name in call["name"].split("."):
            function = getattr(function, name)
        given = [ast.literal_eval(each) for each in call["arguments"]]
        named = {key: ast.literal_eval(each) for key, each in call["keywords"].items()}
        try:
            result = function(*given, **named)
            lazy = isinstance(result, Iterator) and call is calls[-1]
            listed = list(itertools.islice(result, MAX_ITEMS)) if lazy else result
        except MemoryError:
            raise
        except Exception as error:
            if call is not calls[-1]:
                raise
            return f"raises {type(error).__name__}"
        owner = result if owner is module else owner
    if result is None and given != [ast.literal_eval(each) for each in call["arguments"]]:
        return f"leaves its arguments as {plain(given)!r}"
    return f"{'yields' if lazy else 'returns'} {plain(listed)!r}"


def load(file: str, name: str) -> Any:
    path = os.path.realpath(file)
    root = os.path.dirname(path) if path.endswith("__init__.py") else path
    for _ in name.split("."):
        root = os.path.dirname(root)
    sys.path.insert(0, root)
    module = importlib.import_module(name)
    if os.path.realpath(module.__file__ or "") != path:
        raise ImportError(f"{name} is not {file}")
    return module


def main() -> None:
    del sys.path[0]
    request, replies = json.loads(sys.stdin.readline()), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    for each in request["inputs"]:
        random.seed(os.environ["PYTHONHASHSEED"])  # The same draws under both patches.
        module = load(each["file"], each["module"])
        if os.fork() == 0:
            try:
                random.seed(os.environ["PYTHONHASHSEED"])
                signal.setitimer(signal.ITIMER_PROF, request["seconds"])
                signal.setitimer(signal.ITIMER_REAL, 10 * request["seconds"])
                text = output(module, each["calls"])
                signal.setitimer(signal.ITIMER_PROF, 0)
                signal.setitimer(signal.ITIMER_REAL, 0)
                if len(text) <= MAX_OUTPUT:
                    print(json.dumps([text]), file=replies, flush=True)
                    os._exit(0)
            finally:
                os._exit(1)
        if os.wait()[1]:
            print("[null]", file=replies, flush=True)


if __name__ == "__main__":
    main()
