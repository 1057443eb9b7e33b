"""Read INPUT: the problem itself, a path, or `-`; and YAML 1.2 or JSON into a model."""

import json
import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from reason_tree.contract.errors import InputError, invalid
from reason_tree.contract.limits import MAX_BYTES, MAX_NESTING, MAX_YAML_CHARACTERS
from reason_tree.contract.spelling import as_spelt

M = TypeVar("M", bound=BaseModel)

MAX_WARNINGS = 10

_NESTED = (dict, list, tuple)
_warnings: ContextVar[list[str] | None] = ContextVar("warnings", default=None)
_not_a_path: ContextVar[str | None] = ContextVar("not_a_path", default=None)


@contextmanager
def collecting_warnings() -> Iterator[list[str]]:
    """What readers `warn` of within the block."""
    collected: list[str] = []
    token = _warnings.set(collected)
    try:
        yield collected
    finally:
        _warnings.reset(token)


@contextmanager
def never_a_path(text: str | None) -> Iterator[None]:
    """Within the block, `read_text` refuses this name. A model could name the answer key's file."""
    token = _not_a_path.set(text)
    try:
        yield
    finally:
        _not_a_path.reset(token)


def warn(message: str) -> None:
    """Add a warning to the result from a domain's `read`, which has no run to tell."""
    collected = _warnings.get()
    if collected is not None and len(collected) < MAX_WARNINGS:
        collected.append(message)


def read_text(source: str | Path) -> str:
    """The UTF-8 text of a file, or of standard input for `-`."""
    return decoded(read_bytes(source), source)


def read_bytes(source: str | Path) -> bytes:
    """As `read_text`, for a file that may be in another encoding."""
    answer = _not_a_path.get()
    if answer is not None and Path(answer.strip()) == Path(str(source).strip()):
        raise InputError("--answer: give the answer itself, and no file's name", field="answer")
    try:
        if source == "-":
            data = sys.stdin.buffer.read(MAX_BYTES + 1)
        else:
            with open(source, "rb") as stream:
                data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}", "unreadable") from None
    return _bounded(data, source)


def _bounded(data: bytes, source: str | Path) -> bytes:
    if len(data) > MAX_BYTES:
        raise InputError(f"{source}: larger than the limit of {MAX_BYTES:,} bytes", "too_large")
    return data


def decoded(data: bytes, source: str | Path) -> str:
    try:
        return _bounded(data, source).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        message = f"{source}: byte {error.start} is not UTF-8; save the file as UTF-8"
        raise InputError(message, "unreadable") from None


def parse_json(data: str | bytes) -> Any:
    """JSON that every reader takes alike, or a `ValueError`: no key twice, no NaN or infinity."""

    def distinct(pairs: list[tuple[str, Any]]) -> None:
        seen = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key {key!r:.60} is given twice in one object")
            seen.add(key)

    def finite(number: str) -> None:
        if not math.isfinite(float(number)):
            raise ValueError(f"{number:.30} is not a finite number")

    # Only `json` can report a repeated key. pydantic also refuses deep nests and lone surrogates.
    with suppress(RecursionError):
        json.loads(data, object_pairs_hook=distinct, parse_float=finite, parse_constant=finite)
    return from_json(data)


def nests_too_deep(*values: Any) -> bool:
    level = list(values)
    for _ in range(MAX_NESTING):
        if not level:
            return False
        level = [
            item
            for value in level
            if isinstance(value, _NESTED)
            for item in (value.values() if isinstance(value, dict) else value)
            if isinstance(item, _NESTED)
        ]
    return bool(level)


def parse_yaml(text: str, where: str) -> Any:
    """Plain data from YAML 1.2 or JSON. Keys, dates and times stay text, for the domain to read.

    The `str` of a number is its spelling, so a field for a name can take 3.10 or 007.
    """
    try:
        data = parse_json(text)
    except ValueError as error:
        if len(text) <= MAX_YAML_CHARACTERS:
            from reason_tree.contract.yaml_data import load

            return load(text, where, warn)
        raise InputError(
            f"{where}: past the limit of {MAX_YAML_CHARACTERS:,} characters for YAML, and not "
            f"JSON ({error}). Save it as JSON",
            "too_large",
        ) from None
    if nests_too_deep(data):
        raise InputError(f"{where}: past the limit of {MAX_NESTING} levels", "too_large")
    return json.loads(text, parse_float=lambda number: as_spelt(float(number), number))


def validate(model: type[M], data: Any, *, root: Path = Path(), where: str = "") -> M:
    """Build a model, or raise `InputError`. Outside files are looked for under `root`."""
    try:
        return model.model_validate(data, context={"root": root})
    except ValidationError as error:
        raise invalid(error, where) from None


def read_problem(model: type[M], source: str | None, **overrides: Any) -> M:
    """A problem from a YAML or JSON file, `-`, or inline text, with `overrides` laid over it."""
    if source is None:
        return validate(model, overrides, where="no INPUT was given")
    if not os.path.exists(source) and (source.lstrip().startswith("{") or ": " in source):
        return as_problem(model, parse_yaml(source, "INPUT"), "INPUT", Path(), overrides)
    data = parse_yaml(read_text(source), source)
    return as_problem(model, data, source, Path(source).parent, overrides)


def as_problem(model: type[M], data: Any, where: str, root: Path, overrides: dict[str, Any]) -> M:
    if not isinstance(data, dict):
        keys = ", ".join(field.alias or name for name, field in model.model_fields.items())
        raise InputError(f"{where}: expected lines of `key: value`, with the keys {keys}")
    return validate(model, data | overrides, root=root, where=where)
