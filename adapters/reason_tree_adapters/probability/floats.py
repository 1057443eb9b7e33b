"""Quick linear programs in floating point. Nothing that they say is certified."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import highspy
import numpy as np
from numpy.typing import NDArray

from reason_tree_verifiers.shared.linear_constraints import Quantity, System, World

Floats = NDArray[Any]
_Interval = tuple[float, float]

_OPTIONS = {
    "output_flag": False,
    "presolve": "off",
    "simplex_strategy": 4,  # Primal: the origin is feasible, and adding columns keeps it so.
    "primal_simplex_bound_perturbation_multiplier": 0.0,
    "simplex_iteration_limit": 5000,
    "small_matrix_value": 1e-12,
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-9,
}


def indicator(mask: int, size: int) -> NDArray[np.uint8]:
    data = np.frombuffer(mask.to_bytes(size // 8 + 1, "little"), dtype=np.uint8)
    return np.unpackbits(data, count=size, bitorder="little")


def _maximise(
    gain: Floats, matrix: Floats, start: Sequence[int], ceiling: float = np.inf
) -> tuple[float | None, list[int]]:
    """The value and best columns of `simplex.maximise`'s program.

    There are thousands of columns and few rows, so HiGHS gets only the columns that look useful.
    """
    highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    for option in _OPTIONS.items():
        highs.setOptionValue(*option)
    height = len(matrix)
    lower, upper = np.zeros(height), np.zeros(height)
    lower[-1], upper[-1] = -np.inf, 1
    highs.addRows(height, lower, upper, 0, [], [], [])
    pool: list[int] = []
    fresh = list(start) or np.argsort(-gain, kind="stable")[:height].tolist()
    while fresh:
        block = matrix[:, fresh].T
        columns, rows = block.nonzero()
        starts = np.searchsorted(columns, np.arange(len(fresh)))
        bounds = np.zeros(len(fresh)), np.full(len(fresh), np.inf)
        highs.addCols(len(fresh), -gain[fresh], *bounds, len(rows), starts, rows, block[block != 0])
        pool += fresh
        highs.run()
        if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return None, pool
        solution = highs.getSolution()
        if -highs.getObjectiveValue() > ceiling - 1e-12:
            break
        profits = gain + np.einsum("i,ij->j", solution.row_dual, matrix)
        profits[pool] = 0
        useful = np.flatnonzero(profits > 1e-9)
        fresh = useful[np.argsort(-profits[useful], kind="stable")[:height]].tolist()
    basic = [index for index in highs.getBasicVariables()[1] if index >= 0]
    levels = solution.col_value
    return -highs.getObjectiveValue(), [pool[i] for i in sorted(basic, key=lambda i: -levels[i])]


def suggest_basis(gain: NDArray[Any], matrix: NDArray[Any]) -> list[int]:
    table = np.vstack([matrix, gain])
    table = (table / np.maximum(abs(table).max(axis=1, keepdims=True), 1)).astype(float)
    return _maximise(table[-1], table[:-1], [])[1]


class Estimator:
    """Estimates the range that a quantity would have if others had known values."""

    def __init__(self, system: System, world: World) -> None:
        size = system.size
        rows = [row for row in system.rows if row.relation != ">" or row.value]
        slack = -np.eye(len(rows))[:, [row.relation != "=" for row in rows]]
        self._size, self._slacks = size, slack.shape[1]
        self._matrix = np.hstack([np.zeros((len(rows), size)), slack])
        for vector, row in zip(self._matrix, rows, strict=True):
            for mask, coefficient in row.terms:
                vector += self._vector(mask) * (coefficient / row.value.denominator)
        self._start = [*world, *range(size, size + self._slacks)]
        self._bases: dict[Hashable, list[int]] = {}

    def range(
        self, quantity: Quantity, known: Mapping[Quantity, float], within: _Interval = (0, 1)
    ) -> _Interval | None:
        """`None` if no world was found."""
        given = self._vector(quantity.given.mask)
        more = [self._vector(q.hit) - v * self._vector(q.given.mask) for q, v in known.items()]
        matrix = np.vstack([self._matrix, *more, given])
        shares = []
        for sought, most in ((quantity.miss, 1 - within[0]), (quantity.hit, within[1])):
            # Another outcome of the same measurement needs much the same columns.
            key = sought, *known
            start = list(dict.fromkeys(self._bases.get(key, []) + self._start))
            gain = self._vector(sought) + given
            value, self._bases[key] = _maximise(gain, matrix, start, 1 + most)
            if value is None or value < 0.5:
                return None
            shares.append(min(1.0, max(0.0, value - 1)))
        return 1 - shares[0], shares[1]

    def _vector(self, mask: int) -> Floats:
        return indicator(mask, self._size + self._slacks).astype(float)
