"""Draw cases from a stream of any length, keeping only those drawn."""

import hashlib
import heapq
import operator
import re
from collections.abc import Callable, Iterable, Mapping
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
    """A digest of the problem without its id, so that a renamed copy is still a duplicate."""
    problem = jsonable(case.problem)
    if isinstance(problem, dict):
        problem.pop("id", None)
    return digest(problem)


def draw(
    cases: Iterable[Case[Any]], where: list[str], excluded: set[str], seed: int | None, size: int
) -> tuple[list[Numbered], int]:
    """The first `size` distinct cases in the seed's order (or the file's), and the number read."""
    clauses = [Clause.parse(text) for text in where]
    facts: dict[str, None] = {}
    last_first: list[tuple[int, int, str, Case[Any]]] = []
    held: set[str] = set()
    number = 0
    for number, case in enumerate(cases, 1):
        facts |= dict.fromkeys(case.facts)
        if not all(clause.holds(case.facts) for clause in clauses):
            continue
        if (mark := fingerprint(case)) in held or mark in excluded:
            continue
        place = number if seed is None else _shuffled_place(seed, mark)
        heapq.heappush(last_first, (-place, number, mark, case))
        held.add(mark)
        if len(last_first) > size:
            held.remove(heapq.heappop(last_first)[2])
    for clause in clauses:
        if clause.fact not in facts:
            raise unknown_fact("where", clause.fact, facts)
    return [(row, case) for _, row, _, case in sorted(last_first, reverse=True)], number


def _shuffled_place(seed: int, mark: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{seed} {mark}".encode()).digest())


def unknown_fact(flag: str, fact: str, known: Iterable[str]) -> InputError:
    hint = did_you_mean(fact, known) or f" The facts are: {', '.join(known) or 'none'}."
    return InputError(f"--{flag}: no case has the fact {fact!r}.{hint}", "usage", flag)
