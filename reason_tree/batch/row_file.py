"""An output file that grows a row at a time. No run loses or doubles another's rows."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

from reason_tree.contract import InputError
from reason_tree.contract.writing import append_whole, writing


class RowFile:
    """What an earlier run left is replaced only once this run has a result to put there."""

    def __init__(self, file: FileIO, waiting: IO[bytes], replace: bool) -> None:
        self.file, self._waiting = file, waiting
        self.holds_old_rows = replace and os.fstat(file.fileno()).st_size > 0

    def add(self, line: bytes, *, is_result: bool) -> None:
        if self.holds_old_rows:
            with writing(str(self.file.name)):
                if not is_result:
                    self._waiting.write(line)
                    return
                self.file.truncate(0)
            self.holds_old_rows = False
            self._waiting.seek(0)
            for earlier in self._waiting:
                append_whole(self.file, earlier)
        append_whole(self.file, line)


@contextmanager
def open_rows(path: Path, *, replace: bool) -> Iterator[RowFile]:
    with writing(path):
        file = path.open("ab", buffering=0)
    with file, SpooledTemporaryFile(1_000_000) as waiting:
        _lock(file, path)
        yield RowFile(file, waiting, replace)


def refuse_if_busy(path: Path) -> None:
    """Before replacing a file whole, which would cut off a run that is adding rows to it."""
    if path.is_file():
        with writing(path), path.open("rb", buffering=0) as file:
            _lock(file, path)


def _lock(file: FileIO, path: Path) -> None:
    """Until the file is closed or the process dies. Windows and some file systems have no lock."""
    with suppress(ImportError, OSError):
        import fcntl

        try:
            if path.is_file():
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            message = f"another run is writing to {path}; wait for it, or name another file"
            raise InputError(message, "busy") from None
