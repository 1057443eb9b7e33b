"""Long steps that are no part of a search, such as a run of a test suite, for the progress line."""

from collections.abc import Iterator
from contextlib import contextmanager

in_hand: list[str] = []


@contextmanager
def working_on(step: str) -> Iterator[None]:
    in_hand.append(step)
    try:
        yield
    finally:
        in_hand.remove(step)
