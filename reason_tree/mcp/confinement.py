"""Hold a worker process to the root folder.

Named files are refused before they are touched. Behind that, an audit hook stops whatever a
domain opens by itself. It guards against what an agent passes in, not against a hostile plugin.
"""

import errno
import os
import sys
import tempfile
import zoneinfo
from importlib.machinery import all_suffixes
from pathlib import Path
from typing import Any

from reason_tree.contract import InputError
from reason_tree.contract.problem import confined_to

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_STARTING = ("subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn")


def enter(root: Path, scratch: Path) -> None:
    os.chdir(root)
    tempfile.tempdir = os.environ["TMPDIR"] = str(scratch)
    confined_to[:] = root, scratch


def refuse_outside(path: str | Path, field: str) -> None:
    if not _within(_real(os.path.expanduser(path)), confined_to):
        message = f"{path} is outside the server's --root; give its content inline, or move it"
        raise InputError(message, "outside_root", field)


def watch(scratch: Path, *, run_code: bool) -> None:
    """From now on, refuse to read outside the root, to write, to fetch, and to start programs."""
    sys.dont_write_bytecode = True
    writable = [scratch, _real(os.devnull)]
    readable = [*confined_to, *writable, *map(_real, zoneinfo.TZPATH)]

    def refuse(why: str, what: Any) -> None:
        raise PermissionError(errno.EACCES, why, str(what))

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _STARTING:
            # A domain may keep an engine of its own in a second interpreter.
            if not run_code and arguments[0] != sys.executable:
                refuse("starting a program needs the server's --run-code", arguments[0])
        elif event == "reason_tree.fetch":  # A reader raises it before it fetches an address.
            refuse("the server fetches nothing", "an address")
        elif event in ("open", "os.listdir", "os.scandir") and not isinstance(arguments[0], int):
            path = _real(arguments[0] or ".")
            if event == "open" and arguments[2] & _WRITING:
                if not _within(path, writable):
                    refuse("the server writes no files", arguments[0])
            elif not _within(path, readable) and not _is_installed(path):
                refuse("it is outside the server's --root", arguments[0])

    sys.addaudithook(hook)


def _is_installed(path: Path) -> bool:
    """Whether this is code that Python may import, or a loaded package's own data."""
    importable = (
        path.name.endswith((*all_suffixes(), ".zip"))
        or path.parent.suffix in (".dist-info", ".egg-info")
        or path.is_dir()
    )
    if importable and _within(path, map(_real, sys.path)):
        return True
    packages = [module for name, module in list(sys.modules.items()) if module and "." not in name]
    return _within(path, (_real(f) for m in packages for f in vars(m).get("__path__", ())))


def _real(path: Any) -> Path:
    return Path(os.path.realpath(os.fsdecode(path)))


def _within(path: Path, folders: Any) -> bool:
    return any(map(path.is_relative_to, folders))
