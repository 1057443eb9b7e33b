"""Result files: one JSON object, or one a line. Never half of one."""

import json
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any, TypeVar

from pydantic import BaseModel

from reason_tree.contract import InputError, validate
from reason_tree.contract.reading import parse_json

M = TypeVar("M", bound=BaseModel)

MAX_RESULT_BYTES = 128_000_000


def error_line(error: InputError) -> str:
    fields = {"code": error.code, "message": error.message, "field": error.field, "row": error.row}
    return json.dumps({"error": fields})


def read_objects(source: str | Path) -> Iterator[tuple[str, Any]]:
    """Each JSON value in a file, with its place; a line that is not JSON gives an `InputError`."""
    try:
        with nullcontext(sys.stdin.buffer) if source == "-" else open(source, "rb") as stream:
            yield from _objects(stream, str(source))
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}", "unreadable") from None


def _objects(stream: IO[bytes], name: str) -> Iterator[tuple[str, Any]]:
    first = True
    for number, line in enumerate(iter(lambda: stream.readline(MAX_RESULT_BYTES + 1), b""), 1):
        if not (line := line.removeprefix(b"\xef\xbb\xbf")).strip():
            continue
        where = name if first else f"{name}, line {number}"
        if first and not line.rstrip().endswith(b"}"):  # One object, laid out over many lines.
            line += stream.read(MAX_RESULT_BYTES + 1 - len(line))
        if len(line) > MAX_RESULT_BYTES:
            raise InputError(f"{where}: past the limit of {MAX_RESULT_BYTES:,} bytes", "too_large")
        first = False
        try:
            yield where, parse_json(line)
        except ValueError as error:
            yield where, InputError(f"{where}: not a result in UTF-8 JSON: {error}", row=number)
    if first:
        raise InputError(f"{name} is empty; save a result with `solve ... -o FILE`")


def as_result(model: type[M], data: Any, where: str) -> M:
    """Read one saved object as a result. An error line is raised again."""
    if isinstance(data, InputError):
        raise data
    if isinstance(data, dict) and isinstance(error := data.get("error"), dict):
        raise InputError(f"{where} records an error: {error.get('message')}", "recorded_error")
    if not isinstance(data, dict) or "format" not in data:
        raise InputError(f"{where} is not a result; save one with `solve ... -o FILE`")
    if type(data["format"]) is not int:
        raise InputError(f"{where} has format {data['format']!r:.40}, where a number should be")
    if data["format"] != 1:
        raise InputError(f"{where} has format {data['format']!r}; upgrade reason-tree to read it")
    return validate(model, data, where=where)
