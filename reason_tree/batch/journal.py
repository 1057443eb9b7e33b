"""A file of rows that grows as they finish, and survives a kill."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from reason_tree.batch.row_file import RowFile, open_rows
from reason_tree.batch.workers import Row
from reason_tree.contract import InputError, Result
from reason_tree.contract.reading import parse_json
from reason_tree.trust.storage import as_result, error_line


def as_line(row: Row) -> str:
    return error_line(row) if isinstance(row, InputError) else row.model_dump_json()


@contextmanager
def open_journal(path: Path, resume: bool) -> Iterator["Journal"]:
    with open_rows(path, replace=not resume) as rows:
        yield Journal(path, resume, rows)


@dataclass(frozen=True)
class Journal:
    path: Path
    resume: bool
    rows: RowFile

    def finished(self) -> Iterator[Row]:
        """The rows of an earlier run. A last line that a kill cut short is dropped."""
        if not self.resume:
            return
        with self.path.open("rb") as earlier:
            for number, line in enumerate(earlier, 1):
                if not line.endswith(b"\n") and _cut_short(line):
                    self.rows.file.truncate(earlier.tell() - len(line))
                    return
                yield _row(line, f"{self.path}, line {number}")

    def recording(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Save each row before passing it on. An interrupted search is not a finished row."""
        for row in rows:
            if isinstance(row, InputError) or row.search.stopped_by != "interrupt":
                self.rows.add(as_line(row).encode() + b"\n", is_result=isinstance(row, Result))
            yield row


def _cut_short(line: bytes) -> bool:
    return any(start.startswith(line[: len(start)]) for start in (b'{"format":', b'{"error":'))


def _row(line: bytes, where: str) -> Row:
    try:
        data = parse_json(line)
        return InputError(**data["error"]) if "error" in data else as_result(Result, data, where)
    except (ValueError, TypeError):
        raise InputError(f"cannot resume: {where} is not a saved row", "resume") from None
