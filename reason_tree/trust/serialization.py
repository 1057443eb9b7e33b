"""Problems and evidence to JSON and back, so that a verifier sees exactly what is saved."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic_core import from_json, to_json

from reason_tree.contract import File


def jsonable(value: Any, fallback: Callable[[Any], Any] | None = None) -> Any:
    """Plain data, as it will read back from a result file."""
    return from_json(to_json(value, by_alias=True, inf_nan_mode="null", fallback=fallback))


def restore(kind: Any, data: Any, root: Path) -> Any:
    """A problem from its saved form. Outside files must still match their digests."""
    return _type_adapter(kind).validate_python(data, context={"root": root, "saved": True})


@cache
def _type_adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def same(first: Any, second: Any) -> bool:
    """Equality of what is stated, whichever kind of sequence holds it."""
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
    elif isinstance(value, BaseModel):
        yield from outside_files(vars(value))
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from outside_files(item)


def is_model(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseModel)
