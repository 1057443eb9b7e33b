"""Draw cases from a stream of any length, keeping only those drawn."""

import hashlib
import heapq
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from reason_tree.bench.manifest import digest
from reason_tree.contract import Case, InputError, did_you_mean
from reason_tree.trust.serialization import jsonable

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "==": operator.eq,
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}
_CLAUSE = re.compile(rf"\s*(\w+)\s*({'|'.join(_COMPARISONS)}|!?~)\s*([^\s<>=~][^<>=]*?)\s*")

Numbered = tuple[int, Case[Any]]


@dataclass(frozen=True)
class Clause:
    fact: str
    sign: str
    value: str

    @staticmethod
    def parse(text: str) -> "Clause":
        if not (match := _CLAUSE.fullmatch(text)):
            raise InputError(
                f"--where {text!r}: write one comparison for each --where, such as "
                "'rating>=1800', or 'themes~fork' for a fact that contains a word",
                "usage",
                "where",
            )
        return Clause(*match.groups())

    def holds(self, facts: Mapping[str, Any]) -> bool:
        if (fact := facts.get(self.fact)) is None:
            return False
        if self.sign.endswith("~"):
            words = fact if isinstance(fact, list | tuple | set | frozenset) else str(fact).split()
            return (self.value.casefold() in map(_word, words)) == (self.sign == "~")
        if not is_number(fact):
            return _COMPARISONS[self.sign](_word(fact), self.value.casefold())
        try:
            return _COMPARISONS[self.sign](fact, float(self.value))
        except ValueError:
            message = f"--where: {self.fact} is a number, and {self.value!r} is not"
            raise InputError(message, "usage", "where") from None


def is_number(fact: Any) -> bool:
    return isinstance(fact, int | float) and not isinstance(fact, bool)


def _word(fact: Any) -> str:
    return str(fact).casefold()


def fingerprint(case: Case[Any]) -> str:
    """The same for the same question, whatever a file calls it."""
    problem = jsonable(case.problem)
    if isinstance(problem, dict):
        problem.pop("id", None)
    return digest(problem)


def _place(seed: int, mark: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{seed} {mark}".encode()).digest())


class Draw:
    """The `size` distinct cases that come first in the seed's order, or with none, the file's."""

    def __init__(self, where: list[str], excluded: set[str], seed: int | None, size: int) -> None:
        self._clauses = [Clause.parse(text) for text in where]
        self._excluded, self._seed, self._size = excluded, seed, size
        self._facts: dict[str, None] = {}
        self.rows = 0

    def take(self, cases: Iterable[Case[Any]]) -> list[Numbered]:
        last_first: list[tuple[int, int, str, Case[Any]]] = []
        held: set[str] = set()
        for number, case in self._matching(cases):
            if (mark := fingerprint(case)) in held or mark in self._excluded:
                continue
            place = number if self._seed is None else _place(self._seed, mark)
            heapq.heappush(last_first, (-place, number, mark, case))
            held.add(mark)
            if len(last_first) > self._size:
                held.remove(heapq.heappop(last_first)[2])
        for clause in self._clauses:
            if clause.fact not in self._facts:
                raise unknown_fact("where", clause.fact, self._facts)
        return [(number, case) for _, number, _, case in sorted(last_first, reverse=True)]

    def _matching(self, cases: Iterable[Case[Any]]) -> Iterator[Numbered]:
        for case in cases:
            self.rows += 1
            self._facts.update(dict.fromkeys(case.facts))
            if all(clause.holds(case.facts) for clause in self._clauses):
                yield self.rows, case


def unknown_fact(flag: str, fact: str, known: Iterable[str]) -> InputError:
    hint = did_you_mean(fact, known) or f" The facts are: {', '.join(known) or 'none'}."
    return InputError(f"--{flag}: no case has the fact {fact!r}.{hint}", "usage", flag)
