"""The search for one meeting: test a day's starts at a time against everyone's constraints."""

from collections.abc import Iterator
from functools import reduce
from itertools import chain
from operator import or_
from typing import Any

from reason_tree.contract import Check, GeneralExtras, Status
from reason_tree_adapters.schedule.masks import MaskSearch, StartMasks, bits, lowest, partition
from reason_tree_verifiers.schedule.certificate import Placement
from reason_tree_verifiers.shared.calendars.pools import matching, pools
from reason_tree_verifiers.shared.times.clock import DAY, span_text, spoken, stamp
from reason_tree_verifiers.shared.wording import listed

_LIMITS = {
    "hours": "working hours",
    "busy": "busy times",
    "buffer": "buffer",
    "cap": "daily cap",
    "weekly_cap": "weekly cap",
    "rest": "rest",
}

Shortfall = tuple[int, int]
"""How many optional attendees cannot come, and how many who come prefer other hours."""


class Slots(MaskSearch, GeneralExtras[range | None, range]):
    """A state is the places on the grid to test, or `None` at the root."""

    def __init__(self, masks: StartMasks) -> None:
        self.masks = masks
        (self.meeting,) = masks.problem.meetings

    def state(self, problem: Any) -> range | None:
        return None

    def actions(self, state: range | None) -> Iterator[range]:
        size, a_day = len(self.masks.grid), DAY // self.masks.grid.step
        return (range(low, min(low + a_day, size)) for low in range(0, size, a_day))

    def transition(self, state: range | None, action: range) -> range:
        return action

    def check(self, state: range | None) -> Check:
        if state is None:
            return Check()
        free, obstacles = self.test(bits(state.start, state.stop))
        if not free:
            return Check(Status.FAIL, note=f"ruled out by {'; '.join(obstacles)}")
        first = spoken(self.masks.grid[lowest(free)], zone := self.masks.problem.clock)
        note = f"{first} {zone or 'UTC'} suits everyone who must come{self.proviso()}"
        return Check(Status.PASS, note=note)

    def describe(self, state: range | None, action: range) -> str:
        first, last = self.masks.grid[action[0]], self.masks.grid[action[-1]]
        return span_text(first, last, self.masks.problem.clock)

    def snapshot(self, state: range | None) -> Any:
        if state is None:
            return None
        first = lowest(self.test(bits(state.start, state.stop))[0])
        shown = (state.start, state.stop) if first < 0 else (first, first + 1)
        return self.masks.snapshot(self.meeting.name, *shown)

    def test(self, starts: int = -1) -> tuple[int, list[str]]:
        """Those of these starts that keep every constraint, and the constraints that took any."""
        obstacles: dict[str, list[str]] = {}
        for what, whose, blocked in self._obstacles():
            if lost := starts & blocked:
                obstacles.setdefault(what, []).append(whose)
                if not (starts := starts ^ lost):
                    break
        return starts, [f"{what} {listed(whose)}" for what, whose in obstacles.items()]

    def _obstacles(self) -> Iterator[tuple[str, str, int]]:
        masks, name = self.masks, self.meeting.name
        limit = ("the fixed start of", name) if self.meeting.start else ("the end of", "the window")
        yield *limit, ~masks.inside[name]
        yield "the hours set for", name, masks.off_hours(name)
        for who in self.meeting.attendees:
            yield (
                "the capacity of",
                who,
                -(not masks.problem.everyone[who].holds(self.meeting.size)),
            )
        for kind, words in _LIMITS.items():
            for who in self.meeting.attendees:
                unsure = " (in doubt)" * bool(masks.cautious and masks.agendas[who].doubts)
                yield f"the {words} of", who + unsure, masks.blocked(name, kind, who, 0)
        for pool in pools(self.meeting.groups):
            people = listed([*dict.fromkeys(chain(*pool))], "or")
            need = f"the need for {len(pool)} of" if pool[1:] else "the need for"
            yield need, people, ~reduce(or_, self._staffed(pool))

    def best(self, free: int) -> list[int]:
        """The places of as many of these starts as were asked for, best first."""
        tiers = self.tiers(free) if self.masks.problem.options else {(0, 0): free}
        taken: list[int] = []
        for _ in range(min(self.masks.problem.options or 1, free.bit_count())):
            taken.append(self._ranks(tiers, taken)[0][2])
        return taken

    def beats(self, places: list[int], rivals: "Slots") -> bool:
        """Whether these starts would still be the best if the rivals' starts were free too."""
        free, wanted = rivals.test()[0], self.masks.problem.options
        if not wanted:
            return lowest(free) == places[0]
        theirs = rivals.tiers(free)
        for index, place in enumerate(places):
            own, *_ = self._ranks(self.tiers(1 << place), places[:index])
            others = {shortfall: mask & ~(1 << place) for shortfall, mask in theirs.items()}
            if any(rank < own for rank in self._ranks(others, places[:index])):
                return False
        return len(places) in (wanted, free.bit_count())

    def passes_over_better(self, place: int) -> bool:
        """Whether a later start suits more of the optional attendees or preferences."""
        tiers = self.tiers(self.test()[0])
        return lowest(tiers[min(tiers)]) > place

    def _ranks(
        self, tiers: dict[Shortfall, int], taken: list[int]
    ) -> list[tuple[bool, Shortfall, int]]:
        """The first start of each tier, in order. Those that overlap a taken one come last."""
        reach = -(-self.meeting.duration // self.masks.grid.step)
        near = reduce(or_, (bits(place - reach + 1, place + reach) for place in taken), 0)
        used = sum(1 << place for place in taken)
        return sorted(
            (overlaps, shortfall, lowest(mask & part))
            for overlaps, part in ((False, ~near), (True, near & ~used))
            for shortfall, mask in tiers.items()
            if mask & part
        )

    def tiers(self, free: int) -> dict[Shortfall, int]:
        masks, meeting = self.masks, self.meeting
        absent = [~masks.free(meeting.name, who) for who in meeting.optional]
        displeased = []
        for pool in pools(meeting.roles + [[who] for who in meeting.optional]):
            staffed = self._staffed(pool)
            displeased += [reduce(or_, staffed[number:]) for number in range(1, len(staffed))]
        return {
            (absentees, unhappy): tier
            for absentees, mask in _by_count(free, absent).items()
            for unhappy, tier in _by_count(mask, displeased).items()
        }

    def _staffed(self, pool: list[list[str]]) -> list[int]:
        """The starts at which these groups can be filled, by how many must then be displeased."""
        masks, name = self.masks, self.meeting.name
        offers = {}
        for who in chain(*pool):
            free, disliked = masks.free(name, who), masks.blocked(name, "preferred", who, 0)
            offers[False, who], offers[True, who] = free & ~disliked, free & disliked
        found = [0] * (len(pool) + 1)
        if len(pool) == 1:
            found[0] = reduce(or_, (offers[False, who] for who in pool[0]))
            return [found[0], reduce(or_, offers.values()) & ~found[0]]
        for able, starts in partition(masks.inside[name], offers):
            minds = {who: displeased for displeased, who in sorted(able)}
            if chosen := matching(pool, minds):
                found[sum(minds[who] for who in chosen)] |= starts
        return found

    def placement(self, place: int) -> Placement:
        """From each group comes the first who is free and likes the time, or else who is free."""
        masks, name = self.masks, self.meeting.name
        able = (who for who in chain(*self.meeting.groups) if masks.free(name, who) >> place & 1)
        ranked = sorted(able, key=lambda who: masks.blocked(name, "preferred", who, 0) >> place & 1)
        chosen = matching(self.meeting.groups, ranked) or []
        return Placement(meeting=name, start=stamp(masks.grid[place]), chosen=chosen)


def _by_count(starts: int, masks: list[int]) -> dict[int, int]:
    """The starts, grouped by how many of the masks hold them."""
    tiers = [starts]
    for mask in masks:
        tiers = [a & ~mask | b & mask for a, b in zip([*tiers, 0], [0, *tiers], strict=True)]
    return {count: tier for count, tier in enumerate(tiers) if tier}
