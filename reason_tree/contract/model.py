"""A language model, as a domain sees it. Whatever it says is a proposal."""

from typing import Protocol, TypeVar

from pydantic import BaseModel

R = TypeVar("R", bound=BaseModel)


class ModelError(Exception):
    """The call failed, or its reply did not fit the schema. The message holds no key."""


class Model(Protocol):
    async def ask(
        self,
        prompt: str,
        reply: type[R],
        *,
        system: str = "",
        temperature: float | None = None,
        max_tokens: int = 512,
    ) -> R:
        """Make one call, charged to the run's budget, or raise `ModelError`.

        Not every server shows the model the schema, so let the prompt name the reply's keys.
        A call that the budget cannot cover is never sent, and ends the search.
        """
