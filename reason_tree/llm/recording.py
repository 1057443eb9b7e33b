"""A file of exchanges, one JSON object a line, from which a run can be played again."""

from functools import lru_cache
from pathlib import Path

from pydantic import ValidationError

from reason_tree.contract import InputError, Record
from reason_tree.contract.writing import append_whole
from reason_tree.llm.exchange import Reply

_START = b'{"model":'


class RecordedCall(Record):
    model: str
    request: str
    """The request's digest."""
    sample: int
    """How often the run had made this same request before."""
    retry: int = 0
    """How often the server had turned this call away."""
    prompt: str
    reply: Reply


def append(path: Path, entry: RecordedCall | None = None) -> None:
    """Workers can share a file. With no entry, only try the path."""
    try:
        with open(path, "ab", buffering=0) as stream:
            if entry:
                append_whole(stream, entry.model_dump_json().encode() + b"\n")
            elif path.is_file():
                with path.open("rb") as earlier:
                    if not _START.startswith(earlier.read(len(_START))):
                        message = f"{path} holds something else; name a new file for --record"
                        raise InputError(message, field="record")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}", "unwritable", "record") from None


def load(path: Path) -> dict[tuple[str, int, int], RecordedCall]:
    """Where a request was recorded twice, the later run's reply stands."""
    try:
        status = path.stat()
        return _load(path.absolute(), status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}", "unreadable", "replay") from None


@lru_cache(maxsize=1)
def _load(path: Path, *version: int) -> dict[tuple[str, int, int], RecordedCall]:
    """Cached, since each problem of a file of many connects anew."""
    entries = {}
    with open(path, encoding="utf-8-sig", errors="replace") as lines:
        for row, line in enumerate(lines, 1):
            if line.strip():
                try:
                    entry = RecordedCall.model_validate_json(line)
                except ValidationError:
                    message = f"{path}, line {row}: this is not a line that --record wrote"
                    raise InputError(message, field="replay", row=row) from None
                entries[entry.request, entry.sample, entry.retry] = entry
    return entries
