"""An oracle for probability. Python's parser reads the facts, and every vertex is listed.

There is no linear program and no dual here: the worlds that fit some facts are the mixtures of
a few extreme ones, which are found by cutting with one fact at a time (double description).
"""

import ast
import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from math import gcd
from typing import NamedTuple

from stress import TooHard

Cases = frozenset[int]
World = tuple[int, ...]


class Cut(NamedTuple):
    """A weighted sum of the cases that is `=`, `>=` or `>` zero."""

    weights: tuple[Fraction, ...]
    relation: str

    def at(self, world: World) -> Fraction:
        return sum((w * n for w, n in zip(self.weights, world, strict=True) if n), Fraction(0))


class Worlds(NamedTuple):
    """Mixtures of the vertices that meet the strict cuts, among which is their sum if any is."""

    vertices: list[World]
    cuts: tuple[Cut, ...] = ()

    def __bool__(self) -> bool:
        strict = (cut for cut in self.cuts if cut.relation == ">")
        return bool(self.vertices) and all(any(map(cut.at, self.vertices)) for cut in strict)

    def where(self, *cuts: Cut) -> "Worlds":
        if not cuts:
            return self
        sides = [(cuts[0].at(vertex), vertex) for vertex in self.vertices]
        kept = {v for side, v in sides if side == 0 or (side > 0 and cuts[0].relation != "=")}
        for (above, first), (below, second) in product(sides, sides):
            if above > 0 > below:
                m, n = (above / -below).as_integer_ratio()
                mixed = [n * a + m * b for a, b in zip(first, second, strict=True)]
                kept.add(tuple(each // gcd(*mixed) for each in mixed))
        if len(kept) > 3000:
            raise TooHard
        done = (*self.cuts, cuts[0])
        slack = {
            v: {i for i, size in enumerate([*v, *(cut.at(v) for cut in done)]) if size}
            for v in kept
        }
        extreme = [v for v in kept if not any(other < slack[v] for other in slack.values())]
        return Worlds(extreme, done).where(*cuts[1:])

    def span(self, event: Cases, given: Cases) -> tuple[Fraction, Fraction]:
        totals = [
            (sum(v[c] for c in event & given), sum(v[c] for c in given)) for v in self.vertices
        ]
        values = [Fraction(part, whole) for part, whole in totals if whole]
        return min(values), max(values)


class Space:
    """The cases of all the events that some lines name."""

    def __init__(self, lines: Sequence[str]) -> None:
        inside = " ".join(re.findall(r"(?:P|independent)\((.*)\)", "\n".join(lines), re.I))
        words = {word.lower() for word in re.findall(r"[^\W\d]\w*", inside)}
        names = sorted(words - {"and", "or", "not", "in"})
        if len(names) > 5:
            raise TooHard
        self.all = frozenset(range(2 ** len(names)))
        self.events = {
            name: frozenset(case for case in self.all if case // 2**place % 2)
            for place, name in enumerate(names)
        }

    def event(self, text: str) -> Cases:
        def cases(node: ast.expr) -> Cases:
            match node:
                case ast.Name(name) if name in self.events:
                    return self.events[name]
                case ast.UnaryOp(ast.Not(), inner):
                    return self.all - cases(inner)
                case ast.BoolOp(ast.And(), parts):
                    return self.all.intersection(*map(cases, parts))
                case ast.BoolOp(ast.Or(), parts):
                    return frozenset().union(*map(cases, parts))
            raise TooHard

        try:
            return cases(ast.parse(text.strip().lower(), mode="eval").body)
        except SyntaxError:
            raise TooHard from None

    def quantity(self, text: str) -> tuple[Cases, Cases]:
        """The cases that count, and those of the condition."""
        event, _, condition = text.strip()[2:-1].partition("|")
        given = self.event(condition) if condition else self.all
        return self.event(event) & given, given

    def cut(self, event: Cases, given: Cases, relation: str, value: Fraction) -> Cut:
        sign = -1 if "<" in relation else 1
        weights = (sign * ((c in event) - value) * (c in given) for c in sorted(self.all))
        return Cut(tuple(weights), relation.replace("<", ">"))

    def occurs(self, event: Cases) -> Cut:
        return self.cut(event, self.all, ">", Fraction(0))

    def fitting(self, facts: Sequence[str], *also: Cut) -> Worlds:
        """Raises `TooHard` where independence leaves a set that is not convex."""
        worlds, pending = self._linear(facts)
        if worlds and pending:
            raise TooHard
        return worlds.where(*also)

    def possible(self, facts: Sequence[str], *also: Cut) -> bool:
        worlds, pending = self._linear(facts)
        if not (worlds := worlds.where(*also)) or not pending:
            return bool(worlds)
        # Guess one event's probability, from the values that it has in some worlds.
        for events, given in pending:
            for event in events:
                low, high = worlds.span(event, given)
                for value in {low + (high - low) * Fraction(n, 6) for n in range(7)}:
                    guess = self.cut(event, given, "=", value)
                    found, left = self._linear(facts, guess, *also)
                    if found and not left:
                        return True
        raise TooHard

    def _linear(
        self, facts: Sequence[str], *also: Cut
    ) -> tuple[Worlds, list[tuple[list[Cases], Cases]]]:
        cuts, pending = [*also], []
        for fact in facts:
            if stated := re.fullmatch(r"independent\(([^|]*)(?:\|(.*))?\)", fact.strip(), re.I):
                given = self.event(stated[2]) if stated[2] else self.all
                pending.append(([self.event(each) for each in stated[1].split(",")], given))
                cuts.append(self.occurs(given))
            else:
                cuts += self._cuts(fact)
        corners = [tuple(int(case == each) for each in sorted(self.all)) for case in self.all]
        worlds = Worlds(corners).where(*sorted(cuts, key=lambda cut: cut.relation != "="))
        while worlds and (known := next(self._known(worlds, pending), None)):
            (events, given), event, value = known
            rest = events.copy()
            rest.remove(event)
            pending.remove((events, given))
            pending += [(rest, given)] * (len(rest) > 1)
            for sides in product(*((each, self.all - each) for each in rest)):
                worlds = worlds.where(self.cut(event, given.intersection(*sides), "=", value))
        return worlds, pending

    def _known(
        self, worlds: Worlds, pending: list[tuple[list[Cases], Cases]]
    ) -> Iterator[tuple[tuple[list[Cases], Cases], Cases, Fraction]]:
        """Events of an independence that have one probability, whatever the others do."""
        for events, given in pending:
            for index, event in enumerate(events):
                other = events[index - 1]
                for side in (given, given & other, given - other):
                    if not worlds.where(self.cut(side, self.all, "=", Fraction(0))):
                        low, high = worlds.span(event, side)
                        if low == high:
                            yield (events, given), event, low

    def _cuts(self, fact: str) -> list[Cut]:
        span = re.fullmatch(r"(P\(.*\)) in ([\[(])(\S+), (\S+)([\])])", fact.strip(), re.I)
        if span:
            text = span[1]
            ends = [
                (">" + "=" * (span[2] == "["), span[3]),
                ("<" + "=" * (span[5] == "]"), span[4]),
            ]
        elif bound := re.fullmatch(r"(P\(.*\)) ([<>]?=|[<>]) (\S+)", fact.strip(), re.I):
            text, ends = bound[1], [(bound[2], bound[3])]
        else:
            raise TooHard
        event, given = self.quantity(text)
        return [self.occurs(given), *(self.cut(event, given, r, number(n)) for r, n in ends)]


def number(text: str) -> Fraction:
    try:
        return Fraction(text.replace(",", ".").rstrip("%")) / (100 if "%" in text else 1)
    except ValueError:
        raise TooHard from None
