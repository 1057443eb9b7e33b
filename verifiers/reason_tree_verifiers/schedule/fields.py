"""The types of a problem's fields, and the checks that they share."""

from collections.abc import Collection
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    PlainSerializer,
    PlainValidator,
    StringConstraints,
    WithJsonSchema,
)
from pydantic_core import PydanticCustomError

from reason_tree.contract import did_you_mean
from reason_tree_verifiers.schedule import times
from reason_tree_verifiers.shared.wording import some


def as_list(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list | tuple) else [value]


class Duration(int):
    """A duration that has been read. A bare number is refused, since it has no unit."""


def _seconds(value: Any) -> int:
    return value if isinstance(value, Duration) else Duration(times.parse_duration(value))


def _hours(value: Any) -> str:
    text = "; ".join(map(str, as_list(value)))
    refuse_past(2000, len(text), "characters")
    times.parse_hours(text)
    return text


def _period(text: str) -> str:
    times.parse_period(text)
    return text


Many = BeforeValidator(as_list)
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Names = Annotated[list[Name], Many]
Zone = Annotated[str, AfterValidator(times.parse_zone)]
Hours = Annotated[str, BeforeValidator(_hours)]
Seconds = Annotated[
    int,
    PlainValidator(_seconds),
    PlainSerializer(times.duration_text, return_type=str),
    WithJsonSchema({"type": "string", "examples": ["45m"]}),
]
Period = Annotated[str, AfterValidator(_period)]
Blocks = Literal["busy", "free"]


def refuse_unknown(name: str, known: Collection[str], complaint: str) -> None:
    if name not in known:
        hint = did_you_mean(name, known) or f" The names are: {some([*known], 20) or 'none'}."
        raise ValueError(f"{complaint} {name!r}.{hint}")


def refuse_past(limit: int, amount: float, what: str) -> None:
    if amount > limit:
        raise PydanticCustomError("too_large", f"past the limit of {limit:,} {what}")


def refuse_repeats(names: list[str], complaint: str) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise ValueError(f"{name!r} {complaint}")
        seen.add(name)
