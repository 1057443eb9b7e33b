"""Bad input is described in our words, not pydantic's."""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal

import pytest
from pydantic import Field

from reason_tree.contract import InputError, Record, validate


class Part(Record):
    size: int = 1


class Form(Record):
    count: Annotated[int, Field(ge=1, le=5000)] = 1
    share: Annotated[float, Field(gt=0)] = 1
    name: Annotated[str, Field(min_length=1, max_length=3)] = "a"
    sure: bool = False
    kind: Literal["a", "b"] = "a"
    names: Annotated[list[str], Field(min_length=2, max_length=3)] = []
    parts: dict[str, Part] = {}
    either: int | list[int] = 1
    day: date | None = None
    path: Path | None = None


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"count": "many"}, "count: must be a whole number, not 'many'"),
        ({"count": 1.5}, "count: must be a whole number, not 1.5"),
        ({"count": "0"}, "count: must be at least 1, not 0"),
        ({"count": 10**5000}, "count: must be at most 5,000, not a value that large"),
        ({"count": None}, "count: must be a whole number, not empty"),
        ({"share": 0}, "share: must be more than 0, not 0"),
        ({"share": "nan"}, "share: must be a number, not 'nan'"),
        ({"name": ""}, "name: must not be empty"),
        ({"name": "long"}, "name: must have at most 3 characters"),
        ({"name": True}, "name: must be text, not true"),
        ({"sure": "maybe"}, "sure: must be true or false, not 'maybe'"),
        ({"kind": "c"}, "kind: must be 'a' or 'b', not 'c'"),
        ({"names": ["a"]}, "names: must have at least 2, and has 1"),
        ({"names": [*"abcd"]}, "names: must have at most 3 items"),
        ({"names": "https://example.org/secret"}, "names: must be a list, not this text"),
        ({"parts": {"x": []}}, "parts.x: must be lines of `key: value`, not a list"),
        ({"either": "x"}, "either: must be a whole number or a list, not 'x'"),
        ({"day": "soon"}, "day: must be a date, such as 2027-03-10, not 'soon'"),
        ({"path": 3}, "path: must be text, not 3"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_complaint_says_what_the_value_must_be_and_what_it_is(given, message):
    with pytest.raises(InputError) as caught:
        validate(Form, given)
    assert caught.value.message == message
    assert caught.value.field == message.partition(":")[0]


def test_a_place_in_a_list_says_how_it_is_counted():
    with pytest.raises(InputError) as caught:
        validate(Form, {"names": ["a", 3]}, where="f.yaml")
    assert caught.value.message == "f.yaml: names.1: must be text, not 3 (lists are counted from 0)"
