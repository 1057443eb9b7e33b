"""Counts and lists, worded alike in every built-in domain. Claims quote them, so they stay put."""

from collections.abc import Sequence


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if items[1:] else "".join(items)


def some(items: Sequence[str], shown: int = 5) -> str:
    """The first few, and how many more there are."""
    first = (item if len(item) <= 200 else f"{item[:199]}…" for item in items[:shown])
    return ", ".join(first) + (f" and {len(items) - shown:,} more" if items[shown:] else "")


def cut(items: Sequence[str], shown: int = 10) -> Sequence[str]:
    """The first few and, as one more item, how many are left. A lone last one is kept."""
    return [*items[:shown], f"{len(items) - shown:,} more"] if items[shown + 1 :] else items


def few(items: Sequence[str], conjunction: str = "and") -> str:
    return listed(cut(items), conjunction)
