"""The worlds that fit some rows: find one, or an extreme one, or show that there is none."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from math import gcd, lcm
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from reason_tree_adapters.probability.floats import indicator
from reason_tree_adapters.probability.simplex import Array, Optimum, maximise
from reason_tree_verifiers.probability.certificate import Dual
from reason_tree_verifiers.shared import linear_constraints as linear
from reason_tree_verifiers.shared.linear_constraints import Quantity, Row, System, World, cases

K = TypeVar("K")
Side = Literal["<", ">"]

_Bundle = dict[int, int]
"""Cases that can only occur together, in these proportions."""


class Impossible(NamedTuple):
    dual: Dual


def whole(numbers: Mapping[K, Fraction | int]) -> dict[K, int]:
    """The same proportions in the smallest integers, less the zeros."""
    scale = lcm(*(number.denominator for number in numbers.values()))
    scaled = {key: int(number * scale) for key, number in numbers.items() if number}
    common = gcd(*scaled.values())
    return {key: number // common for key, number in scaled.items()}


class Cone:
    """A presolve removes equations that force cases to zero, or fix the ratio of two.

    That is what makes the thousands of rows of a dozen independent events affordable.
    """

    def __init__(self, system: System) -> None:
        self.size = system.size
        self._bundles: dict[int, _Bundle] = {case: {case: 1} for case in range(self.size)}
        self._home = {case: case for case in range(self.size)}
        self._taken: list[tuple[Row, list[tuple[_Bundle, int]]]] = []
        self.rows = [row for row in dict.fromkeys(system.rows) if not self._take_out(row)]
        bundles = self._bundles.values()
        self._cases = np.array([case for bundle in bundles for case in bundle], dtype=int)
        self._counts = np.array([n for bundle in bundles for n in bundle.values()], dtype=object)
        self._starts = np.cumsum([0, *map(len, bundles)])[:-1]

    def find(self, *also: Row) -> World | Impossible:
        """A world that fits the rows and these, with each strict one strictly so."""
        rows = [*self.rows, *also]
        # Add a "this condition occurs" row only once it is broken: each row slows every pivot.
        waiting = [row for row in self.rows[1:] if _only_occurs(row)]
        active = [row for row in rows if row not in waiting or row in also]
        while True:
            # Maximise a margin, of at most 1, by which every strict row holds.
            margin = [-row.value.denominator if row.strict else 0 for row in active]
            nothing = np.zeros(len(self._bundles), dtype=object)
            optimum = self._maximise(active, nothing, nothing, margin)
            if not optimum.value:
                return Impossible(self._dual(zip(active, optimum.prices, strict=True)))
            world = self._world(optimum)
            if not (broken := [row for row in waiting if not row.holds(world)]):
                return world
            active += broken

    def extreme(self, quantity: Quantity, beyond: Side) -> tuple[Fraction, World, Dual]:
        """The least or greatest value, a world with it that fits if < is read as <=, and a dual."""
        rows = [row for row in self.rows if not _only_occurs(row)]
        given = self._vector(quantity.given.mask)
        sought = self._vector(quantity.miss if beyond == "<" else quantity.hit)
        # Rewarding the condition too drives its weight to 1, even if `sought` must be empty.
        optimum = self._maximise(rows, sought + given, given)
        value = 2 - optimum.value if beyond == "<" else optimum.value - 1
        supposed = (Row(quantity, beyond, value), Fraction(-1, value.denominator))
        dual = self._dual([*zip(rows, optimum.prices, strict=True), supposed])
        return value, self._world(optimum), dual

    def _take_out(self, row: Row) -> bool:
        if row.relation != "=":
            return False
        sums: Counter[int] = Counter()
        for mask, coefficient in row.terms:
            for case in cases(mask):
                if (home := self._home.get(case)) is not None:
                    sums[home] += coefficient * self._bundles[home][case]
                if len(sums) > 2 and len(row.terms) > 1:
                    return False
        parts = [(self._bundles.pop(home), total) for home, total in sums.items() if total]
        self._taken.append((row, parts))
        if len(parts) == 2 and parts[0][1] * parts[1][1] < 0:
            (first, a), (second, b) = parts
            tied = {case: count * abs(b) for case, count in first.items()}
            tied |= {case: count * abs(a) for case, count in second.items()}
            home = min(tied)
            self._bundles[home] = whole(tied)
            self._home |= dict.fromkeys(tied, home)
        else:
            for bundle, _ in parts:
                for case in bundle:
                    del self._home[case]
        return True

    def _vector(self, mask: int) -> Array:
        """How much of each bundle lies in the mask."""
        vector: Array = np.add.reduceat(
            self._counts * indicator(mask, self.size)[self._cases], self._starts
        )
        return vector

    def _maximise(
        self, rows: Sequence[Row], gain: Array, limited: Array, margin: Sequence[int] = ()
    ) -> Optimum:
        """The columns are the bundles, a slack for each inequality, and the margin."""
        width = len(self._bundles)
        unequal = [index for index, row in enumerate(rows) if row.relation != "="]
        matrix = np.zeros((len(rows) + 1, width + len(unequal) + 1), dtype=object)
        for index, row in enumerate(rows):
            for mask, coefficient in row.terms:
                matrix[index, :width] += self._vector(mask) * coefficient
        for column, index in enumerate(unequal, width):
            matrix[index, column] = -rows[index].value.denominator
        matrix[-1, :width] = limited
        gains = np.zeros(matrix.shape[1], dtype=object)
        gains[:width] = gain
        if margin:
            matrix[:, -1], gains[-1] = [*margin, 1], 1
        return maximise(gains, matrix)

    def _world(self, optimum: Optimum) -> World:
        bundles = list(self._bundles.values())
        used = [(bundles[i], level) for i, level in optimum.weights.items() if i < len(bundles)]
        return whole({case: n * level for bundle, level in used for case, n in bundle.items()})

    def _dual(self, prices: Iterable[tuple[Row, Fraction]]) -> Dual:
        """Put back the rows taken out, last first, so that no single case sums above zero."""
        multipliers: dict[str, Fraction] = {}
        totals: list[Fraction | int] = [0] * self.size

        def add(row: Row, multiplier: Fraction | int) -> None:
            multipliers[row.label] = multipliers.get(row.label, Fraction(0)) + multiplier
            for mask, coefficient in row.terms:
                term = multiplier * coefficient
                for case in cases(mask):
                    totals[case] += term

        rows, values = zip(*prices, strict=True)
        for index, price in whole(dict(enumerate(values))).items():
            add(rows[index], -price)
        for row, parts in reversed(self._taken):
            excess = [
                Fraction(-total, coefficient)
                for bundle, coefficient in parts
                if (total := sum(totals[case] * count for case, count in bundle.items())) > 0
            ]
            if excess:
                add(row, max(excess, key=abs))
        return {label: linear.write_fraction(value) for label, value in whole(multipliers).items()}


def _only_occurs(row: Row) -> bool:
    return row.relation == ">" and row.value == 0
