"""The default reader: one problem in YAML or JSON, or many as JSON lines."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

from reason_tree.contract import InputError, read_problem
from reason_tree.contract.limits import MAX_BYTES
from reason_tree.contract.reading import as_problem, decoded, parse_yaml

_SUFFIXES = (".jsonl", ".ndjson")


def read_problems(
    model: Any, source: str | None, overrides: dict[str, Any], answered: bool = False
) -> Any:
    """A file is JSON lines if it is named so, or its first line is one object of several.

    With `answered`, each problem comes in a pair with its row's `answer`.
    """
    if source is None or not (source == "-" or os.path.exists(source)):
        problem = read_problem(model, source, **overrides)
        return (problem, None) if answered else problem
    rows = _rows(model, source, overrides, answered)
    return chain([next(rows)], rows)


def _rows(model: Any, source: str, overrides: dict[str, Any], answered: bool) -> Iterator[Any]:
    def parse(data: bytes, where: str, is_row: bool = True) -> Any:
        fields = parse_yaml(decoded(data, where), where)
        is_apart = answered or (is_row and "answer" not in _keys(model))
        answer = fields.pop("answer", None) if is_apart and isinstance(fields, dict) else None
        problem = as_problem(model, fields, where, Path(source).parent, overrides)
        return (problem, answer) if answered else problem

    try:
        with nullcontext(sys.stdin.buffer) if source == "-" else open(source, "rb") as stream:
            head = _first_lines(stream)
            if not _are_rows(source, [line for line in head if line.strip()]):
                whole = b"".join(head) + stream.read(MAX_BYTES + 1)
                yield parse(whole, source, source.lower().endswith(_SUFFIXES))
                return
            rest = iter(partial(stream.readline, MAX_BYTES + 1), b"")
            for number, line in enumerate(chain(head, rest), 1):
                try:
                    if line.strip():
                        yield parse(line, f"{source}, row {number}")
                except InputError as error:
                    if len(line) > MAX_BYTES:
                        raise
                    yield InputError(error.message, error.code, error.field, number)
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}", "unreadable") from None


def _keys(model: Any) -> set[str]:
    return {field.alias or name for name, field in model.model_fields.items()}


def _first_lines(stream: IO[bytes]) -> list[bytes]:
    """Up to the second that is not blank."""
    lines: list[bytes] = []
    size = filled = 0
    while filled < 2 and size <= MAX_BYTES and (line := stream.readline(MAX_BYTES + 1)):
        lines.append(line)
        size, filled = size + len(line), filled + bool(line.strip())
    return lines


def _are_rows(source: str, lines: list[bytes]) -> bool:
    if len(lines) < 2 or lines[1].lstrip().startswith(b"#"):
        return False
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(lines[0]), dict)
    return source.lower().endswith(_SUFFIXES) and lines[0].strip() not in (b"{", b"[")
