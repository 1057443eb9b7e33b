"""Compile each of the project's modules once, for all the copies that follow.

Code is kept under a hash of its source, so none can be stale, and none comes from the checkout.
Runs under the project's interpreter, inside the reporter: Python 3.8 or later, and pytest.
"""

from __future__ import annotations

import marshal
import sys
import threading
import warnings
from contextlib import suppress
from functools import partial
from hashlib import blake2s
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import TYPE_CHECKING, Any

from _pytest.assertion import rewrite

if TYPE_CHECKING:
    from collections.abc import Callable

_open = open  # A test may replace it.


class Bytecode:
    """Stands between the two compilers, Python's and pytest's, and the modules under `root`."""

    def __init__(self, root: str, store: str) -> None:
        self.root, self.store = root, store
        self.known: dict[tuple[str, bool, bytes], bytes] = {}
        with suppress(OSError, EOFError, ValueError), _open(store, "rb") as stream:
            self.known = marshal.loads(stream.read())
        self.saved = len(self.known)

    def install(self) -> None:
        python: Any = SourceFileLoader
        pytest: Any = rewrite
        # A pytest that lacks this private function never calls ours.
        to_code, rewrite_test = python.source_to_code, vars(pytest).get("_rewrite_test")

        def source_to_code(loader: Any, data: Any, path: Any, *more: Any, **options: Any) -> Any:
            compiled = partial(to_code, loader, data, path, *more, **options)
            plain = isinstance(data, bytes) and not options
            return self._code(str(path), False, data, compiled) if plain else compiled()

        def rewritten(path: Any, config: Any) -> Any:
            if not sys.dont_write_bytecode:  # Only then does pytest use the first value.
                return rewrite_test(path, config)
            source = path.read_bytes()
            return None, self._code(str(path), True, source, lambda: rewrite_test(path, config)[1])

        python.source_to_code, pytest._rewrite_test = source_to_code, rewritten

    def save(self) -> None:
        if len(self.known) > self.saved:
            with suppress(OSError), _open(self.store, "wb") as stream:
                stream.write(marshal.dumps(self.known))
        self.saved = len(self.known)

    def _code(self, path: str, is_test: bool, source: bytes, compiled: Callable[[], Any]) -> Any:
        if not path.startswith(self.root):
            return compiled()
        key = path[len(self.root) :], is_test, blake2s(source).digest()
        if key in self.known:
            return _moved(marshal.loads(self.known[key]), path)
        # A module that warns is not kept, since a suite may turn that warning into a failure.
        if threading.active_count() == 1:  # The filters belong to all threads.
            with suppress(SyntaxError, Warning), warnings.catch_warnings():
                warnings.simplefilter("error")
                code = compiled()
                self.known[key] = marshal.dumps(code)
                return code
        return compiled()


def _moved(code: CodeType, path: str) -> CodeType:
    inner = (_moved(it, path) if isinstance(it, CodeType) else it for it in code.co_consts)
    return code.replace(co_filename=path, co_consts=tuple(inner))
