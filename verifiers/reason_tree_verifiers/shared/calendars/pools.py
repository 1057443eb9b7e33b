"""Bipartite matching: a different person for each of some groups."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import TypeVar

T = TypeVar("T")


def matching(groups: Sequence[Collection[T]], people: Iterable[T]) -> list[T] | None:
    """Who stands for each group, or `None` if these people cannot fill them all.

    Each is taken in turn if a place can be made for them. So if they come cheapest first, no
    other choice costs less: the sets that can be placed together form a matroid.
    """
    chosen: dict[int, T] = {}

    def place(who: T, tried: set[int]) -> bool:
        theirs = [index for index, group in enumerate(groups) if who in group]
        for index in sorted(theirs, key=chosen.__contains__):
            if index not in tried:
                tried.add(index)
                if index not in chosen or place(chosen[index], tried):
                    chosen[index] = who
                    return True
        return False

    for who in dict.fromkeys(people):
        if len(chosen) < len(groups):
            place(who, set())
    return [chosen[index] for index in sorted(chosen)] if len(chosen) == len(groups) else None


def pools(groups: Sequence[list[str]]) -> list[list[list[str]]]:
    """The groups, gathered so that no two gatherings have a member in common."""
    found: list[tuple[set[str], list[list[str]]]] = []
    for group in groups:
        linked = [each for each in found if not each[0].isdisjoint(group)]
        found = [each for each in found if each[0].isdisjoint(group)]
        members = set(group).union(*(each[0] for each in linked))
        found.append((members, [*chain(*(each[1] for each in linked)), group]))
    return [each[1] for each in found]
