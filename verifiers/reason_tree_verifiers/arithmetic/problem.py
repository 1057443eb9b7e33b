"""The Game of 24 and its kin: use each number once, with + - * /, to make the target."""

from typing import Annotated

from pydantic import Field

from reason_tree.contract import Problem

Number = Annotated[int, Field(ge=-(10**12), le=10**12)]
_Rule = Annotated[bool, Field(exclude_if=lambda applies: not applies)]
"""Saved only if it applies, so that a frozen benchmark's hands keep their digests."""


class Hand(Problem):
    numbers: tuple[Number, ...] = Field(min_length=1, max_length=6)
    target: Number = 24
    subset: _Rule = False
    """Whether numbers may go unused."""
    negation: _Rule = False
    """Whether a lone minus sign is allowed."""

    @property
    def goals(self) -> tuple[int, ...]:
        """What the four operations may make. Every lone minus sign can be moved to the front."""
        return (self.target, -self.target) if self.negation else (self.target,)
