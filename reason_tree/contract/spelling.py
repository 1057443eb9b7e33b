"""Numbers that remember how they were written, in case they are names: room 3.10, agent 007."""

from typing import Any


class _Spelt:
    spelling: str

    def __str__(self) -> str:
        return self.spelling


class _SpeltInt(_Spelt, int):
    pass


class _SpeltFloat(_Spelt, float):
    pass


def as_spelt(value: Any, spelling: str) -> Any:
    """The same value, whose `str` is the spelling if it is a number."""
    if type(value) not in (int, float) or str(value) == spelling:
        return value
    number = _SpeltInt(value) if isinstance(value, int) else _SpeltFloat(value)
    number.spelling = spelling
    return number
