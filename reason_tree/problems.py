"""Problems on their way in from a user, out to JSON, and back for a verifier."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, Field, TypeAdapter, create_model
from pydantic_core import from_json, to_json

from reason_tree.contract import Domain, File, InputError, Problem, Record, read_problem
from reason_tree.settings import Settings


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


def options_of(domain: Domain[Any]) -> type[BaseModel]:
    problem: Any = domain.problem
    return domain.options or _simple_fields(problem)


def read(domain: Domain[Any], source: str | None, options: BaseModel) -> Any:
    """One problem, or an iterator of problems and bad rows."""
    if domain.read:
        return domain.read(source, options)
    return read_problem(domain.problem, source, **overrides(domain, options))


def overrides(domain: Domain[Any], options: BaseModel) -> dict[str, Any]:
    """The options given that are also fields of the problem."""
    fields = domain.problem.model_fields
    return {
        fields[name].alias or name: getattr(options, name)
        for name in options.model_fields_set
        if name in fields
    }


def only(problems: Any, source: str | None) -> Any:
    """The single problem that `read` gave."""
    if not isinstance(problems, Iterator):
        return problems
    first = next(problems, InputError(f"{source}: there is no problem in it"))
    if isinstance(first, InputError):
        raise first
    if next(problems, None) is not None:
        raise InputError(f"{source} holds many problems; give one at a time")
    return first


def plain_type(annotation: Any) -> Any:
    """An annotation without its `| None` and its constraints."""
    if get_origin(annotation) is Annotated:
        return plain_type(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        members = [member for member in get_args(annotation) if member is not NoneType]
        return plain_type(members[0]) if len(members) == 1 else annotation
    return annotation


@cache
def _simple_fields(problem: Any) -> type[BaseModel]:
    """Options that override a problem's own numbers, words and switches."""
    fields: dict[str, Any] = {}
    for name, field in problem.model_fields.items() if is_model(problem) else ():
        kind = plain_type(field.annotation)
        simple = kind in (int, float, str, bool) or get_origin(kind) is Literal
        if simple and name not in {*Settings.model_fields, *Problem.model_fields}:
            fields[name] = (kind | None, Field(None, description=field.description))
    return create_model("Options", __base__=Record, **fields)
