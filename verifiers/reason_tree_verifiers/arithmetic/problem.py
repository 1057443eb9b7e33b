"""The Game of 24 and its kin: use each number once, with + - * /, to make the target."""

from typing import Annotated

from pydantic import Field

from reason_tree.contract import Problem

Number = Annotated[int, Field(ge=-(10**12), le=10**12)]


class Hand(Problem):
    numbers: tuple[Number, ...] = Field(min_length=1, max_length=6)
    target: Number = 24
