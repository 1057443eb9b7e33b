"""Make every Python that starts in a copy import the copy, however the project is installed.

Under the pytest reporter it also logs which variables are missing and, if asked, which functions
run. That is done here so that it covers the processes which a test starts.

Runs under the project's interpreter: Python 3.8 or later, and the standard library alone.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ORIGINAL = os.environ.get("REASON_TREE_ORIGINAL", "")
COPY = os.environ.get("REASON_TREE_COPY", "")
HEAD = os.environ.get("REASON_TREE_HEAD", "")
MAX_EVENTS = 1_000_000
_CO_OPTIMIZED = 1
_STANDARD = "<frozen", *map(os.path.dirname, [os.__file__, os.path.realpath(os.__file__)])
_open, _write, _close = os.open, os.write, os.close  # A test may replace these.


def moved(path: str) -> str:
    """Where a path of the project is in the copy. What was not copied stays where it is.

    If the copy holds a commit, nothing of the working tree stays but the interpreter's own files.
    """
    real = os.path.realpath(path)
    if not (real + os.sep).startswith(ORIGINAL + os.sep):
        return path
    twin = COPY + real[len(ORIGINAL) :]
    installed = "-packages" in real or is_standard(real)
    return twin if os.path.exists(twin) or (HEAD and not installed) else path


class Redirect:
    """Wraps the import hook of an editable install."""

    def __init__(self, finder: Any) -> None:
        self.finder = finder

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        from importlib.util import spec_from_file_location

        spec = self.finder.find_spec(name, path, target)
        if spec and spec.origin and moved(spec.origin) != spec.origin:
            twin = moved(spec.origin)
            return spec_from_file_location(name, twin) if os.path.exists(twin) else None
        return spec


def append(log: str, entry: object) -> None:
    """One line of a log that several processes may write to."""
    descriptor = _open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    _write(descriptor, f"{entry!a}\n".encode())
    _close(descriptor)


def record_unset(log: str) -> None:
    """Log each variable that the project, or a library on its behalf, looks up in vain."""
    kind: Any = type(os.environ)
    look_up = kind.__getitem__

    def noting(environ: Any, name: Any) -> Any:
        try:
            return look_up(environ, name)
        except KeyError:
            if isinstance(name, str) and _asks_for_project(sys._getframe(1)):
                append(log, name)
            raise

    kind.__getitem__ = noting


def _asks_for_project(frame: Any) -> bool:
    """False for the lookups that Python and pytest make for themselves."""
    while frame.f_back and frame.f_globals.get("__name__") in ("os", "collections.abc"):
        frame = frame.f_back
    file, module = frame.f_code.co_filename, str(frame.f_globals.get("__name__"))
    if file.endswith(" condition>"):  # That of a skipif, given as a string.
        return True
    if is_standard(file) or module.startswith("_pytest"):
        return False
    while frame and not frame.f_code.co_filename.startswith(COPY):
        frame = frame.f_back
    return frame is not None


def is_standard(file: str) -> bool:
    return file.startswith(_STANDARD) and "-packages" not in file


def record_calls(log: str) -> None:
    """Log each function of the copy that runs: its file, line and names.

    A script that runs as the program counts as a function at line 0.
    """
    import threading

    seen, left = set(), MAX_EVENTS

    def note(frame: Any, event: str, _: Any) -> None:
        nonlocal left
        left, code = left - 1, frame.f_code
        if left < 0:
            sys.setprofile(None)
        place = code.co_filename, code.co_firstlineno, code.co_name
        if event == "call" and place not in seen:
            seen.add(place)
            file, is_function = os.path.abspath(place[0]), code.co_flags & _CO_OPTIMIZED
            is_script = place[2] == "<module>" and frame.f_globals.get("__name__") == "__main__"
            if file.startswith(COPY + os.sep) and (is_function or is_script):
                entry = file[len(COPY) + 1 :], place[1] if is_function else 0, code.co_names
                append(log, entry)

    threading.setprofile(note)
    sys.setprofile(note)


def start() -> None:
    from importlib.machinery import PathFinder

    here = os.path.dirname(__file__)
    others = [entry for entry in sys.path if entry != here]
    shadowed: Any = PathFinder.find_spec("sitecustomize", others)
    if shadowed:
        exec(shadowed.loader.get_code("sitecustomize"), {"__file__": shadowed.origin})

    roots = [COPY]
    source = os.path.join(COPY, "src")
    if os.path.isdir(source) and not os.path.exists(os.path.join(source, "__init__.py")):
        roots.append(source)
    entries = [moved(entry) for entry in sys.path if entry != here]
    installed = [at for at, entry in enumerate(entries) if entry.endswith("-packages")]
    first = installed[0] if installed else len(entries)
    sys.path[:] = entries[:first] + roots + entries[first:]
    sys.meta_path[:] = [
        Redirect(finder) if "editable" in finder.__module__ else finder for finder in sys.meta_path
    ]


if ORIGINAL and COPY:
    start()
    if "REASON_TREE_UNSET" in os.environ:
        record_unset(os.environ["REASON_TREE_UNSET"])
    if "REASON_TREE_CALLS" in os.environ:
        record_calls(os.environ["REASON_TREE_CALLS"])
