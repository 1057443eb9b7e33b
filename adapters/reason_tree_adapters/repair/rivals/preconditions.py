"""What docstrings, comments and names ask of an argument, in the usual words."""

import ast
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from reason_tree_adapters.repair.rivals.parts import names_in
from reason_tree_adapters.repair.rivals.reading import Routine

_NO_LOWER = (
    r"positive|non-?\s?(negative|zero)|(not|never)( be)? (negative|zero)|greater than|>=? ?\d"
)
_NO_LOWER += r"|at least|natural number|unsigned|PositiveInt"
_BOUNDED = r"between -?\d|from -?[\d.]+ to|in (the )?range|(at most|less than|<=?) ?\d"
_BOUNDED += r"|\[-?\d[\d., ]*[\])]|\b\d+ ?(-|to|\.\.) ?\d+\b"
_NOT_EMPTY = r"non-?\s?empty|(not|never)( be)? empty|at least|one or more"
_SAME_SIZE = r"(same|equal) (length|size)|exactly \w+|(even|odd) (length|number)"
_ORDERED = r"sorted|ascending|descending|increasing|decreasing|monoton|bisect"
_DISTINCT = r"unique|distinct|no duplicate"


@dataclass(frozen=True)
class Preconditions:
    prose: str
    """The sentences that may state one, each on a line."""

    @staticmethod
    @lru_cache(maxsize=1000)
    def of(name: str, routines: tuple[Routine, ...]) -> "Preconditions":
        """From each docstring's first sentence, and those that name it or make a demand."""
        found = []
        for routine in routines:
            text = re.sub(r"(?m)^\s*(>>>|\.\.\.) .*", "", routine.documentation).strip()
            first, *rest = re.split(r"(?<=\.)\s+|\n\s*\n|\n\s*(?=:|\w+( \(.*\))?:)", text)
            rest += re.findall(r"# (.*)", routine.source.of(routine.node))
            wanted = rf"(?i)must|should be|assum|requir|expect|precond|\b{name or 'only'}\b"
            found += [first, *(it for it in rest if it and re.search(wanted, it))]
            found.append(routine.name)
            found += [ast.unparse(it) for it in routine.parameters if it.arg == name]
            found += sorted(it for it in names_in(routine.node) if "bisect" in it)
        return Preconditions("\n".join(" ".join(it.split()) for it in found))

    def allow_number(self, was: float, value: float) -> bool:
        """`was` is the tests' own value, which is taken to be allowed."""
        if self._says(_NO_LOWER) and value < min(was, 1):
            return False
        if bounded := re.search(rf"({_BOUNDED}).*", self.prose, re.IGNORECASE):
            ends = [was, *map(float, re.findall(r"-?\d+\.?\d*", bounded[0]))]
            return min(ends) < value < max(ends) or value == was
        return True

    def allow_items(self, was: Any, value: Any) -> bool:
        broken = {_NOT_EMPTY: bool(was) and not value, _SAME_SIZE: len(was) != len(value)}
        if isinstance(was, list | tuple):
            broken[_ORDERED] = _is_ordered(was) and not _is_ordered(value)
            broken[_DISTINCT] = _is_distinct(was) and not _is_distinct(value)
        return not any(is_broken and self._says(demand) for demand, is_broken in broken.items())

    def _says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.prose, re.IGNORECASE))


def _is_distinct(items: Any) -> bool:
    return len(set(map(repr, items))) == len(items)


def _is_ordered(items: Any) -> bool:
    try:
        return (
            list(items) in (sorted(items), sorted(items, reverse=True)) and items[:1] <= items[-1:]
        )
    except TypeError:
        return False
