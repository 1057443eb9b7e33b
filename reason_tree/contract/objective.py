"""What an answer costs, and how little any answer could."""

from decimal import Decimal
from fractions import Fraction
from numbers import Integral
from typing import Annotated, Any, Self

from pydantic import Field, PlainSerializer, PlainValidator, WithJsonSchema, model_validator

from reason_tree.contract.problem import Record

Number = int | float | Fraction


def exact(value: Any) -> Number:
    """A finite number as it is. JSON writes a fraction as text, such as "7/3"."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        return int(value)
    if isinstance(value, float) and value - value == 0:
        return float(value)
    if isinstance(value, Fraction | Decimal) or _is_ratio(value):
        fraction = Fraction(value)
        return fraction.numerator if fraction.denominator == 1 else fraction
    raise ValueError(f"{value!r:.40} is not a finite number")


def _is_ratio(value: Any) -> bool:
    top, _, bottom = value.partition("/") if isinstance(value, str) else ("", "", "")
    return top.removeprefix("-").isdecimal() and bottom.isdecimal() and int(bottom) > 0


def as_json(number: Number) -> int | float | str:
    return str(number) if isinstance(number, Fraction) else number


Cost = Annotated[
    Number,
    PlainValidator(exact),
    PlainSerializer(as_json),
    WithJsonSchema({"anyOf": [{"type": "number"}, {"type": "string", "pattern": r"^-?\d+/\d+$"}]}),
]


class Objective(Record):
    """Less is better. With several aims, each number is a list in order of priority."""

    value: Cost | list[Cost]
    """What the answer costs."""
    bound: Cost | list[Cost]
    """What every answer was shown to cost at least."""
    optimal: bool = Field(default=False, strict=True)
    """Whether the two meet. It follows from them, and need not be given."""

    @model_validator(mode="after")
    def _optimal_follows(self) -> Self:
        value, bound = (each if isinstance(each, list) else [each] for each in self._ends)
        if len(value) != len(bound) or bound > value:
            raise ValueError("the bound must have the value's shape, and be no greater")
        if "optimal" in self.model_fields_set and self.optimal != (value == bound):
            raise ValueError("an answer is optimal if, and only if, its value meets the bound")
        vars(self)["optimal"] = value == bound
        return self

    @property
    def _ends(self) -> tuple[Any, Any]:
        return self.value, self.bound

    def __str__(self) -> str:
        return self.in_words(None)

    def in_words(self, cost: str | None) -> str:
        """`cost` is the value with its unit, such as "60 minutes late"."""
        value, bound = (
            ", ".join(map(str, each)) if isinstance(each, list) else each for each in self._ends
        )
        standing = "optimal" if self.optimal else f"not proved best (bound {bound})"
        return f"{cost or f'cost {value}'}, {standing}"
