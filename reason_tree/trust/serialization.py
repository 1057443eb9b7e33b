"""Problems and evidence to JSON and back, so that a verifier sees exactly what is saved."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic_core import PydanticSerializationError, from_json, to_json

from reason_tree.contract import File, InputError

_SCALARS = {str, int, float, bool, type(None)}
_RAW_BYTE = re.compile("[\udc80-\udcff]")


def jsonable(value: Any, fallback: Callable[[Any], Any] | None = None) -> Any:
    """Plain data, as it will read back from a result file."""
    try:
        return from_json(to_json(value, by_alias=True, inf_nan_mode="null", fallback=fallback))
    except PydanticSerializationError as error:
        if "surrogates not allowed" not in str(error):
            raise
        message = "a name or text in the input is not UTF-8; rename that file, or retype the text"
        raise InputError(message) from None


def escaped(value: Any) -> Any:
    r"""Data that JSON can hold. A byte of a file's name that is not UTF-8 is written as \xe9."""
    if isinstance(value, str):
        return _RAW_BYTE.sub(lambda found: f"\\x{ord(found[0]) - 0xDC00:x}", value)
    if isinstance(value, Mapping):
        return {escaped(key): escaped(item) for key, item in value.items()}
    return [*map(escaped, value)] if isinstance(value, list | tuple) else value


def unescaped(name: str) -> str:
    return re.sub(r"\\x([89a-f][0-9a-f])", lambda found: chr(0xDC00 + int(found[1], 16)), name)


def restore(kind: Any, data: Any, root: Path) -> Any:
    """A problem from its saved form. Outside files must still match their digests."""
    return _type_adapter(kind).validate_python(data, context={"root": root, "saved": True})


@cache
def _type_adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def same(first: Any, second: Any) -> bool:
    """Equality of what is stated, whichever kind of sequence holds it."""
    if type(first) in _SCALARS:
        return bool(first == second)
    if isinstance(first, BaseModel) and isinstance(second, BaseModel):
        names = type(first).model_fields
        return all(same(getattr(first, name), getattr(second, name, None)) for name in names)
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(same(first[k], second[k]) for k in first)
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(same, first, second))
    return bool(first == second)


def outside_files(value: Any) -> Iterator[File]:
    if isinstance(value, File):
        yield value
        return
    if isinstance(value, BaseModel):
        value = vars(value)
    if isinstance(value, (dict, list, tuple, Mapping)):
        for item in value if isinstance(value, (list, tuple)) else value.values():
            if type(item) not in _SCALARS:
                yield from outside_files(item)


def root_of(problem: Any) -> Path | None:
    """The folder that its outside files are relative to, if it has any."""
    return next((file.root for file in outside_files(problem)), None)


def strings_in(data: Any) -> Iterator[str]:
    """Each key and text of JSON data."""
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for item in [*data, *data.values()] if isinstance(data, dict) else data:
            yield from strings_in(item)


def is_model(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseModel)
