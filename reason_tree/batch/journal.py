"""A file of rows that grows as they finish, and survives a kill."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from reason_tree.batch.workers import Row
from reason_tree.contract import InputError, Result
from reason_tree.contract.reading import parse_json
from reason_tree.contract.writing import append_whole, writing
from reason_tree.trust.storage import as_result, error_line


def as_line(row: Row) -> str:
    return error_line(row) if isinstance(row, InputError) else row.model_dump_json()


class Journal:
    def __init__(self, path: Path, resume: bool) -> None:
        self.path, self._resume = path, resume

    def __enter__(self) -> Self:
        with writing(self.path):
            self._file = self.path.open("ab" if self._resume else "wb", buffering=0)
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def finished(self) -> Iterator[Row]:
        """The rows of an earlier run. A last line that a kill cut short is dropped."""
        if not self._resume:
            return
        with self.path.open("rb") as earlier:
            for number, line in enumerate(earlier, 1):
                if not line.endswith(b"\n") and _cut_short(line):
                    self._file.truncate(earlier.tell() - len(line))
                    return
                yield _row(line, f"{self.path}, line {number}")

    def recording(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Save each row before passing it on. An interrupted search is not a finished row."""
        for row in rows:
            if isinstance(row, InputError) or row.search.stopped_by != "interrupt":
                append_whole(self._file, as_line(row).encode() + b"\n")
            yield row


def _cut_short(line: bytes) -> bool:
    return any(start.startswith(line[: len(start)]) for start in (b'{"format":', b'{"error":'))


def _row(line: bytes, where: str) -> Row:
    try:
        data = parse_json(line)
        return InputError(**data["error"]) if "error" in data else as_result(Result, data, where)
    except (ValueError, TypeError):
        raise InputError(f"cannot resume: {where} is not a saved row", "resume") from None
