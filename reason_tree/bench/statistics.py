"""Intervals and tests for counts."""

from math import sqrt
from statistics import NormalDist

from reason_tree.contract import Record

_Z = NormalDist().inv_cdf(0.975)


class Share(Record):
    """A proportion, with Wilson's 95% interval, which holds near 0 and 1 too."""

    count: int
    of: int
    rate: float
    low: float
    high: float

    @staticmethod
    def counted(count: int, of: int) -> "Share":
        centre = (count + _Z**2 / 2) / (of + _Z**2)
        spread = _Z * sqrt(count * (of - count) / of + _Z**2 / 4) / (of + _Z**2)
        low, high = round(max(0, centre - spread), 4), round(centre + spread, 4)
        return Share(count=count, of=of, rate=round(count / of, 4), low=low, high=high)

    def __str__(self) -> str:
        return f"{self.count:,}/{self.of:,} = {self.rate:.1%} ({self.low:.1%} to {self.high:.1%})"


def mcnemar(only_one: int, only_other: int) -> float:
    """The exact two-sided chance of a split this uneven, were two conditions equally good."""
    differing = only_one + only_other
    ways, tail = 1, 0
    for fewer in range(min(only_one, only_other) + 1):
        tail += ways
        ways = ways * (differing - fewer) // (fewer + 1)
    return min(1.0, 2 * tail / (1 << differing))
