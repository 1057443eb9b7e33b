"""Keep a made-up call from doing harm. It may name any path, as no test of the project would."""

from __future__ import annotations

import os
import sys
from typing import Any

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_ON_PATHS = {"os.rename": 2, "os.link": 2, "os.symlink": 2, "shutil.move": 2, "shutil.rmtree": 1}
_ON_PATHS.update(dict.fromkeys(["os.remove", "os.rmdir", "os.mkdir", "os.truncate"], 1))
_ON_PATHS.update(dict.fromkeys(["os.chmod", "os.chown", "os.utime", "sqlite3.connect"], 1))
"""Audit events that change files, and how many of their first arguments are paths."""
_OUTWARD = ("subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.kill")
_NETWORK = ("socket.connect", "socket.bind", "socket.send", "socket.get")
_FOLDERS = tuple(
    os.path.realpath(os.environ.get(name, "/nonexistent")) + os.sep
    for name in ("HOME", "TMPDIR", "REASON_TREE_BASETEMP", "REASON_TREE_COPY")
)


class Fenced(BaseException):
    """No handler of `Exception` hides it."""


def raise_fence(is_isolated: bool) -> None:
    """For the rest of this process. Under bubblewrap, only the copy itself needs protection."""

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        writes = event == "open" and bool(arguments[2] & _WRITING)
        for path in arguments[: _ON_PATHS.get(event, writes)]:
            real = os.devnull if isinstance(path, int) else os.path.realpath(os.fsdecode(path))
            is_whole = event == "shutil.rmtree" and _FOLDERS[-1].startswith(real + os.sep)
            if is_whole or not (real == os.devnull or (real + os.sep).startswith(_FOLDERS)):
                raise Fenced
        if not is_isolated and event.startswith(_OUTWARD + _NETWORK):
            raise Fenced

    sys.addaudithook(audit)
