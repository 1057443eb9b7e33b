"""Problems on their way in from a user, with the options that override their fields."""

import errno
import os
import re
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice
from typing import Any, Literal, get_origin

from pydantic import BaseModel, Field, create_model

from reason_tree.contract import Domain, InputError, Problem, Record
from reason_tree.contract.problem import plain_type
from reason_tree.run.json_lines import read_problems
from reason_tree.run.settings import LATER_OPTIONS, Settings
from reason_tree.trust.serialization import is_model

_NO_SUCH_FILE = os.strerror(errno.ENOENT), os.strerror(errno.ENAMETOOLONG)


def options_of(domain: Domain[Any]) -> type[BaseModel]:
    problem: Any = domain.problem
    return domain.options or _simple_fields(problem)


def shadowed(domain: Domain[Any]) -> set[str]:
    own = options_of(domain).model_fields
    return LATER_OPTIONS & {*own, *(field.alias or name for name, field in own.items())}


def settings_of(domain: Domain[Any]) -> set[str]:
    return Settings.model_fields.keys() - shadowed(domain)


def read(domain: Domain[Any], source: str | None, options: BaseModel) -> Any:
    """One problem, or an iterator of problems and bad rows."""
    try:
        if domain.read:
            found = domain.read(source, options)
        else:
            found = read_problems(domain.problem, source, overrides(domain, options))
        if isinstance(found, Iterator) and _is_prose(source):
            first = list(islice(found, 1))
            if first and _finds_no_file(first[0]):
                raise first[0]
            return chain(first, found)
        return found
    except InputError as error:
        if _is_prose(source) and _finds_no_file(error):
            raise _prose_refusal(domain) from None
        raise


def paired(domain: Domain[Any], source: Any, answer: Any) -> tuple[Any, Any]:
    """INPUT and the answer for `check`, where one file that is given alone may be both."""
    alone = answer if source is None else source if answer in (None, "") else None
    if isinstance(alone, str | os.PathLike) and domain.self_contained:
        return (str(alone),) * 2 if domain.self_contained(str(alone)) else (source, answer)
    return source, answer


def _finds_no_file(row: Any) -> bool:
    return isinstance(row, InputError) and any(why in row.message for why in _NO_SUCH_FILE)


def _prose_refusal(domain: Domain[Any]) -> InputError:
    fields = domain.problem.model_fields if is_model(domain.problem) else {}
    keys = ", ".join(field.alias or name for name, field in fields.items() if name != "id")
    takes = domain.summary if "INPUT" in domain.summary else "INPUT is YAML or JSON, or its file."
    return InputError(
        f"INPUT is no file's name, and {domain.name} reads no question in prose. {takes} "
        f"The keys of a problem are: {keys}",
        "prose",
    )


def _is_prose(source: str | None) -> bool:
    """Several words on one line or more, which do not end as a file's name does."""
    if not source or re.search(r"^[{./~]|\.\w{1,5}$", source) or os.path.exists(source):
        return False
    return len(re.findall(r"(?<!\S)[^\W\d]{2,}\b", source[:2000])) >= (1 if "?" in source else 3)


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


@cache
def _simple_fields(problem: Any) -> type[BaseModel]:
    """Options that override a problem's own numbers, words and switches."""
    fields: dict[str, Any] = {}
    for name, field in problem.model_fields.items() if is_model(problem) else ():
        kind = plain_type(field.annotation)
        simple = kind in (int, float, str, bool) or get_origin(kind) is Literal
        if simple and name not in {*Settings.model_fields, *Problem.model_fields} - LATER_OPTIONS:
            fields[name] = (kind | None, Field(None, description=field.description))
    return create_model("Options", __base__=Record, **fields)
