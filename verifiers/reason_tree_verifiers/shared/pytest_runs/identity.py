"""Recognise the cases of a parametrized test from run to run, whatever their ids.

pytest numbers ids by position, so a row added to a table renames those below it. An id or an
argument may also hold the time or a random token.
"""

from collections.abc import Callable, Collection, Hashable
from dataclasses import replace
from itertools import islice
from operator import eq

from reason_tree_verifiers.shared.pytest_runs.suite import Suite

_Cases = dict[str, list[str]]
_LOOK_AHEAD = 50


class CaseNames:
    """Names every run's cases after those of the first of several runs of one tree."""

    def __init__(self, first: Suite, *repeats: Suite) -> None:
        self._first = first.cases
        self._changing: set[str] = set()
        self._names: dict[str, str] = {}
        for family, cases in first.cases.items():
            for others in (each.cases[family] for each in repeats if family in each.cases):
                arguments = set(map(tuple, others.values()))
                for position, (name, given) in enumerate(cases.items(), 1):
                    if name not in others:  # A claim that quoted this id could not be made again.
                        self._names[name] = f"{family}[#{position}]"
                    if tuple(given) not in arguments or name not in others:
                        self._changing.add(name)

    def applied(self, suite: Suite) -> Suite:
        names: dict[str, str] = {}
        for family, cases in suite.cases.items():
            known = self._first.get(family, {})
            twins = _match(cases, known, self._changing)
            names |= {name: f"{name} (before)" for name in cases if name in known}
            names |= {name: self._names.get(twin, twin) for name, twin in twins.items()}
        return replace(suite, tests={names.get(it, it): each for it, each in suite.tests.items()})


def _match(cases: _Cases, known: _Cases, changing: Collection[str]) -> dict[str, str]:
    """Pair by id and arguments, then by arguments, then by id. What changes anyway, by likeness."""
    twins: dict[str, str] = {}
    free = dict(known)

    def pair_by(key: Callable[[str, list[str]], Hashable]) -> None:
        waiting: dict[Hashable, list[str]] = {}
        for name in reversed(free):
            waiting.setdefault(key(name, free[name]), []).append(name)
        for name, given in cases.items():
            if name not in twins and (equal := waiting.get(key(name, given))):
                twins[name] = equal.pop()
                del free[twins[name]]

    pair_by(lambda name, given: (name, *given))
    pair_by(lambda name, given: tuple(given))
    pair_by(lambda name, given: name)
    free = {name: given for name, given in free.items() if name in changing}
    for name, given in cases.items():
        if free and name not in twins:
            likeness = {it: sum(map(eq, given, free[it])) for it in islice(free, _LOOK_AHEAD)}
            twins[name] = max(likeness, key=likeness.__getitem__)
            del free[twins[name]]
    return twins
