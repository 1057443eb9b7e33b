"""One linear program, solved exactly: floats suggest a basis, and integer pivots finish."""

import random
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

import anyio.from_thread
import numpy as np
from numpy.typing import NDArray

from reason_tree_adapters.probability.floats import suggest_basis

Array = NDArray[Any]
"""Of Python's own integers, which do not overflow."""

FEW_COLUMNS = 64
"""With no more columns than this, a start from HiGHS saves no time."""


class Optimum(NamedTuple):
    value: Fraction
    weights: dict[int, int]
    """The columns in use, up to a common factor."""
    prices: list[Fraction]
    """The dual value of each row."""


def maximise(gain: Array, matrix: Array) -> Optimum:
    """Maximise `gain @ x` over x >= 0, where `matrix @ x` is 0, but for a last row of at most 1.

    The origin is feasible, so there is no first phase. The maximum must be finite.
    """
    height, width = matrix.shape
    slack = np.array([[0]] * (height - 1) + [[1]], dtype=object)
    matrix, gain = np.hstack([matrix, slack]), np.append(gain, 0)
    basis = _Basis(height, slack=width)
    pool = suggest_basis(gain, matrix) if width > FEW_COLUMNS else list(range(width))
    for column in pool:
        entering = basis.express(matrix[:, column])
        if (row := basis.unfilled(entering)) is not None:
            basis.pivot(row, column, entering)
    pool.append(width)

    while True:
        prices = basis.prices(gain)
        profits = gain[pool] * basis.scale - prices @ matrix[:, pool]
        if profits.max() > 0:
            column = pool[profits.argmax()]
            entering = basis.express(matrix[:, column])
            basis.pivot(basis.leaving(entering), column, entering)
            continue
        profits = gain * basis.scale - prices @ matrix
        if profits.max() <= 0:
            break
        pool += [int(each) for each in np.argsort(-profits, kind="stable")[:height]]

    levels = zip(basis.columns, basis.table[:, -2], strict=True)
    weights = {column: level for column, level in levels if level and 0 <= column < width}
    *duals, value = (Fraction(price, basis.scale) for price in prices)
    return Optimum(value, weights, duals)


class _Basis:
    """The inverse of a basis, times its determinant, so that every entry stays an integer.

    The inverse's last column is also the solution. One more column holds random positive numbers
    that break ties between rows: nearly every pivot here is degenerate, and could otherwise cycle.
    """

    def __init__(self, height: int, slack: int) -> None:
        self.columns = [-1] * (height - 1) + [slack]
        """-1 marks a row that no column has filled yet."""
        self.table = np.eye(height, height + 1, dtype=object)
        self.scale = 1
        self._random = random.Random(0)
        self._break_ties()

    def _break_ties(self) -> None:
        self.table[:, -1] = [self.scale * self._random.randrange(1, 2**60) for _ in self.columns]

    def express(self, column: Array) -> Array:
        used = column.nonzero()[0]
        entering: Array = self.table[:, used] @ column[used]
        return entering

    def prices(self, gain: Array) -> Array:
        gains = np.array([gain[each] if each >= 0 else 0 for each in self.columns], dtype=object)
        used = gains.nonzero()[0]
        prices: Array = gains[used] @ self.table[used, :-1]
        return prices

    def unfilled(self, entering: Array) -> int | None:
        return next((i for i, each in enumerate(self.columns) if each < 0 and entering[i]), None)

    def leaving(self, entering: Array) -> int:
        if (row := self.unfilled(entering)) is not None:
            return row
        best, *rivals = (row for row, entry in enumerate(entering) if entry > 0)
        for row in rivals:
            if [*self.table[row, -2:] * entering[best]] < [*self.table[best, -2:] * entering[row]]:
                best = row
        return best

    def pivot(self, row: int, column: int, entering: Array) -> None:
        with suppress(anyio.NoEventLoopError):
            anyio.from_thread.check_cancelled()
        kept, pivot = self.table[row].copy(), entering[row]
        self.table = (self.table * pivot - np.outer(entering, kept)) // self.scale
        self.table[row] = kept
        if pivot < 0:
            self.table = -self.table
        self.scale = abs(pivot)
        if self.columns[row] < 0:
            self._break_ties()
        self.columns[row] = column
