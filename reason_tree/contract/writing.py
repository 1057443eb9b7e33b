"""Write a file, or a line of one, whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path

from reason_tree.contract.errors import InputError


@contextmanager
def writing(path: Path | str) -> Iterator[None]:
    """Turn a failure to write into a message."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}", "unwritable") from None


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace a file in one step, so that it is always the old one or the new one.

    Text is written as UTF-8. The file keeps its permissions. A failure is an `InputError`.
    """
    data = content.encode() if isinstance(content, str) else content
    with writing(path):
        if path.exists() and not path.is_file():  # A device or a pipe must not be replaced.
            path.write_bytes(data)
            return
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".reason-tree-{os.urandom(6).hex()}.tmp")
        try:
            with draft.open("xb") as stream:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                stream.write(data)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def append_whole(file: FileIO, line: bytes) -> None:
    """One unbuffered write, so that processes can share a file. A partial write is undone."""
    written = 0
    with writing(str(file.name)):
        try:
            while written < len(line):
                written += file.write(line[written:])
        finally:
            if 0 < written < len(line):
                with suppress(OSError):
                    file.truncate(file.tell() - written)
