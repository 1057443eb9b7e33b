"""The search for one meeting: pass over each blocked stretch, then take the best free starts."""

from collections.abc import Iterator
from functools import reduce
from operator import and_, or_
from typing import Any, NamedTuple

from reason_tree.contract import Check, Status, Stop
from reason_tree_adapters.schedule.board import Board, bits, lowest
from reason_tree_verifiers.schedule.certificate import Placement
from reason_tree_verifiers.schedule.times import span_text, spoken, stamp
from reason_tree_verifiers.shared.wording import listed

_REASONS = {
    "hours": "it is outside the working hours of {}",
    "busy": "{} is busy",
    "buffer": "it is too close to a busy time of {}",
    "cap": "it is over the daily cap of {}",
}


class Starts(NamedTuple):
    """From one place on the grid up to another."""

    low: int
    high: int


class Slots:
    """A state is the starts taken so far, best first."""

    def __init__(self, board: Board) -> None:
        self.board = board
        (self.meeting,) = board.problem.meetings
        name, everywhere = self.meeting.name, board.inside[self.meeting.name]
        self.obstacles = {
            reason.format(who) + self._unsure(who): everywhere & board.blocked(name, kind, who, 0)
            for who in self.meeting.attendees
            for kind, reason in _REASONS.items()
        }
        for group in self.meeting.groups:
            anyone = reduce(or_, (board.free(name, who) for who in group))
            self.obstacles[f"none of {listed(group, 'or')} is free"] = everywhere & ~anyone
        self.obstacles["it would not fit the window"] = bits(0, len(board.grid)) & ~everywhere
        self.free = reduce(and_, (~mask for mask in self.obstacles.values()), everywhere)
        self.tiers = self._tiers() if board.problem.options else [self.free]

    def state(self, problem: Any) -> tuple[Starts, ...]:
        return ()

    def actions(self, taken: tuple[Starts, ...]) -> Iterator[Starts]:
        place = 0
        while not taken and place < len(self.board.grid) and not self.free >> place & 1:
            length = max(lowest(~(mask >> place)) for mask in self.obstacles.values())
            yield Starts(place, place + length)
            place += length
        if (best := self._best(taken)) is not None:
            yield Starts(best, best + 1)

    def transition(self, taken: tuple[Starts, ...], starts: Starts) -> tuple[Starts, ...]:
        return (*taken, starts)

    def check(self, taken: tuple[Starts, ...]) -> Check:
        if not taken:
            return Check()
        wanted = bits(*taken[-1])
        if not self.free & wanted:
            reasons = (why for why, mask in self.obstacles.items() if mask & wanted == wanted)
            once = ", at least once" if self.meeting.repeat else ""
            return Check(Status.FAIL, note=next(reasons) + once)
        done = len(taken) == (self.board.problem.options or 1) or self._best(taken) is None
        return Check(Status.PASS if done else Status.OPEN, note="suits everyone who must come")

    def stop(self, taken: tuple[Starts, ...], check: Check) -> Stop:
        return Stop.usual(check)

    def describe(self, taken: tuple[Starts, ...], starts: Starts) -> str:
        first, last = self.board.grid[starts.low], self.board.grid[starts.high - 1]
        return f"{spoken(first)} UTC" if first == last else span_text(first, last)

    def snapshot(self, taken: tuple[Starts, ...]) -> Any:
        return snapshot(self.board, self.meeting.name, *taken[-1]) if taken else None

    def placement(self, place: int) -> Placement:
        """From each group comes the first who is free and likes the time, or else who is free."""
        board, name = self.board, self.meeting.name
        chosen = [
            min(
                (who for who in group if board.free(name, who) >> place & 1),
                key=lambda who: board.blocked(name, "preferred", who, 0) >> place & 1,
            )
            for group in self.meeting.groups
        ]
        return Placement(meeting=name, start=stamp(board.grid[place]), chosen=chosen)

    def passes_over_better(self, place: int) -> bool:
        """Whether a later start suits more of the optional attendees or preferences."""
        return not self._tiers()[0] >> place & 1

    def _unsure(self, who: str) -> str:
        return ", or may be" if self.board.diaries[who].doubts and self.board.cautious else ""

    def _best(self, taken: tuple[Starts, ...]) -> int | None:
        reach = -(-self.meeting.duration // self.board.grid.step)
        overlapping = reduce(or_, (bits(low - reach + 1, low + reach) for low, _ in taken), 0)
        chosen = sum(1 << low for low, _ in taken)
        left = (tier & ~out for out in (overlapping, chosen) for tier in self.tiers)
        return next((lowest(mask) for mask in left if mask), None)

    def _tiers(self) -> list[int]:
        """The free starts, by how many optional attendees they lose and people they displease."""
        board, meeting = self.board, self.meeting
        absent = [~board.free(meeting.name, who) for who in meeting.optional]
        displeased = []
        for role in [[who] for who in meeting.attendees + meeting.optional] + meeting.groups:
            able = {who: board.free(meeting.name, who) for who in role}
            glad = (able[who] & ~board.blocked(meeting.name, "preferred", who, 0) for who in role)
            displeased.append(reduce(or_, able.values()) & ~reduce(or_, glad))
        return [
            tier for mask in _by_count(self.free, absent) for tier in _by_count(mask, displeased)
        ]


def _by_count(starts: int, masks: list[int]) -> list[int]:
    """The starts that are in none of the masks, those in one, and so on."""
    tiers = [starts]
    for mask in masks:
        tiers = [a & ~mask | b & mask for a, b in zip([*tiers, 0], [0, *tiers], strict=True)]
    return [tier for tier in tiers if tier]


def snapshot(board: Board, meeting: str, low: int, high: int) -> dict[str, str]:
    """The time that a node is about: from its first start to its last end."""
    end = board.grid[high - 1] + board.problem.named[meeting].duration
    return {"name": meeting, "start": stamp(board.grid[low]), "end": stamp(end)}
