"""Plain interval arithmetic."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, chain, pairwise

from reason_tree_verifiers.shared.times.clock import A_MONDAY, DAY, WEEK, Interval, local
from reason_tree_verifiers.shared.times.notation import parse_hours


class Intervals:
    """A set of instants, as sorted spans that neither overlap nor touch."""

    def __init__(self, spans: Iterable[Interval] = ()) -> None:
        self.starts: list[int] = []
        self.ends: list[int] = []
        for start, end in sorted(spans):
            if self.ends and start <= self.ends[-1]:
                self.ends[-1] = max(self.ends[-1], end)
            elif start < end:
                self.starts.append(start)
                self.ends.append(end)
        self._before = [0, *accumulate(end - start for start, end in self)]
        """The seconds that all the spans before each one add up to."""

    def __iter__(self) -> Iterator[Interval]:
        return zip(self.starts, self.ends, strict=True)

    def within(self, start: int, end: int) -> list[Interval]:
        """The parts that lie inside this span."""
        touching = range(bisect_right(self.ends, start), bisect_left(self.starts, end))
        return [(max(self.starts[i], start), min(self.ends[i], end)) for i in touching]

    def gaps(self, start: int, end: int) -> list[Interval]:
        """The parts of this span that are left out."""
        edges = [start, *chain(*self.within(start, end)), end]
        return [(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b]

    def overlap(self, start: int, end: int) -> int:
        first, last = bisect_right(self.ends, start), bisect_left(self.starts, end)
        if first >= last:
            return 0
        cut_off = max(start - self.starts[first], 0) + max(self.ends[last - 1] - end, 0)
        return self._before[last] - self._before[first] - cut_off

    def stretch(self, start: int, end: int) -> int:
        """How many seconds these spans must grow by to take in this one."""
        if inside := self.overlap(start, end):
            return end - start - inside
        after = bisect_left(self.starts, end)
        before = [end - last for last in self.ends[max(after - 1, 0) : after]]
        return min(before + [first - start for first in self.starts[after : after + 1]])


@lru_cache(maxsize=2048)
def weekly(hours: str, clock: str | int, window: Interval) -> Intervals:
    """The instants at which a zone's clock, or one at a fixed offset, shows these hours."""
    first, last = window[0] - 8 * DAY, window[1] + 8 * DAY
    pieces = [(first, last, clock)] if isinstance(clock, int) else _offsets(clock, first, last)
    return Intervals(
        (max(monday + opens - offset, start), min(monday + closes - offset, end))
        for start, end, offset in pieces
        for monday in range(start - (start - A_MONDAY) % WEEK - WEEK, end + WEEK, WEEK)
        for opens, closes in parse_hours(hours)
    )


def _offsets(name: str, first: int, last: int) -> list[tuple[int, int, int]]:
    """The stretches between a zone's clock changes, each with its offset."""

    def offset(instant: int) -> int:
        shift = local(instant, name).utcoffset()
        return int(shift.total_seconds()) if shift else 0

    def change(day: int) -> int:
        before = offset(day)
        return day + bisect_left(range(day, day + DAY), True, key=lambda t: offset(t) != before)

    changes = [change(day) for day in range(first, last, DAY) if offset(day) != offset(day + DAY)]
    return [(start, end, offset(start)) for start, end in pairwise([first, *changes, last + DAY])]
