"""The lines of a chess file, streamed. One that is compressed must be whole."""

import io
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from reason_tree.contract import InputError

MAX_LINE = 1_000_000

_UNPACKERS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_SAMPLE_BYTES = 1 << 16
_NOT_ASCII = bytes(range(128, 256))


def lines_of(source: str) -> Iterator[str]:
    try:
        with ExitStack() as stack:
            stream = sys.stdin.buffer if source == "-" else stack.enter_context(open(source, "rb"))
            text = _decoded(_unpacked(stream, Path(source).suffix.lower()))
            stack.callback(lambda: text.detach().detach())  # Leave standard input open.
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE), ""), 1):
                if len(line) == MAX_LINE:
                    message = f"{source}, line {number}: longer than {MAX_LINE:,} characters"
                    raise InputError(message, "too_large", row=number)
                line = line.replace("\0\n", "\n")  # Some tools write a C string's terminator.
                if "\0" in line:
                    fix = "unpack it, save it as UTF-8, or download it again"
                    raise InputError(f"{source}, line {number}: not text; {fix}", "unreadable")
                yield line.lstrip("\ufeff")  # Joined files have a byte order mark each.
    except InputError:
        raise
    except EOFError:
        message = f"{source} is cut short: its compressed data ends early. Download it again."
        raise InputError(message, "unreadable") from None
    except Exception as error:  # Each decompressor has errors of its own.
        if isinstance(error, OSError) and error.strerror:
            message = f"cannot read {source}: {error.strerror}. Give a file, or a FEN in quotes."
        else:
            message = f"cannot unpack {source}: {error}"
        raise InputError(message, "unreadable") from None


def _unpacked(stream: Any, suffix: str) -> Any:
    if suffix in _UNPACKERS:
        return import_module(_UNPACKERS[suffix]).open(stream)
    return _ZstdFrames(stream) if suffix == ".zst" else stream


def _decoded(stream: Any) -> Any:
    from charset_normalizer import from_bytes

    buffered = io.BufferedReader(stream, _SAMPLE_BYTES)
    sample = buffered.peek().rstrip(_NOT_ASCII)  # It may end in the middle of a character.
    match = from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    # A replaced character can spoil a name. In a move or a FEN it is an error.
    return io.TextIOWrapper(buffered, match.encoding if match else "utf_8", errors="replace")


class _ZstdFrames(io.RawIOBase):
    """zstandard's own reader ends in silence where a frame is cut short. This raises `EOFError`."""

    def __init__(self, packed: Any) -> None:
        from zstandard import ZstdDecompressor

        self._packed, self._new_frame = packed, ZstdDecompressor().decompressobj
        self._frame, self._output = self._new_frame(), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (size := self._output.readinto(buffer)):
            # Little at a time, since four bytes can unpack to 128 kB.
            data = self._frame.unused_data or self._packed.read(512)
            if not data and self._frame.eof:
                return 0
            if not data:
                raise EOFError
            if self._frame.eof:
                self._frame = self._new_frame()
            self._output = io.BytesIO(self._frame.decompress(data))
        return size
