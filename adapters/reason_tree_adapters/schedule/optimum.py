"""From any timetable to the best one, and the proof that none is better.

Each question is a search for a timetable within a limit. One that is found lowers the cost, and a
search that is exhausted raises the floor, with its case split as the certificate.
"""

from itertools import chain, zip_longest
from typing import NamedTuple

from reason_tree.contract import Run
from reason_tree_adapters.schedule.conflicts import RESTARTS
from reason_tree_adapters.schedule.costs import costs_of, grain
from reason_tree_adapters.schedule.masks import StartMasks
from reason_tree_adapters.schedule.prices import Priced, Target, price
from reason_tree_adapters.schedule.solver import proposer
from reason_tree_adapters.schedule.timetables import Timetables
from reason_tree_verifiers.schedule.certificate import CaseNode, Floor, Placement
from reason_tree_verifiers.schedule.problem import MAX_STARTS, Aim, Schedule

PATIENCE = 400_000
"""The nodes times meetings that an aim may spend on unanswered questions; or twice the budget."""
MAX_PROOF = 200_000
"""Cases times the work of each. A longer proof might outlast the verifier's time limit."""
_SUMS: tuple[Aim, ...] = ("inconvenience", "moves")
"""The first of these that has a limit is priced. The other limits are then goods."""


class Optimum(NamedTuple):
    placements: list[Placement]
    floors: list[Floor]


async def minimize(run: Run[Schedule], sure: StartMasks, first: list[Placement]) -> Optimum:
    """The answer must work whatever is in doubt, and the floors hold however it turns out."""
    patience = max(_patience(run), _one_descent(run.problem))
    with_solver = proposer.is_wanted(run)
    head_start = proposer.handover(run.problem) if with_solver else patience
    best = await _descend(run, sure, Optimum(first, []), head_start)
    if with_solver and not _is_proved(sure, best):
        cheapest = await proposer.cheapest(run, sure, best.placements)
        best = await _descend(run, sure, Optimum(cheapest, best.floors), patience)
    if not _is_proved(sure, best):
        proposer.warn_unproved(run)
    if sure.cautious and sure.diaries.doubts:
        floors = await floors_under(run, sure.hopeful({}), best.placements)
        return Optimum(best.placements, floors)
    return best


async def floors_under(
    run: Run[Schedule], masks: StartMasks, given: list[Placement]
) -> list[Floor]:
    """How little any timetable can cost, up to the first aim in which this one costs more."""
    floors = (await _descend(run, masks, Optimum(given, []), _patience(run) // 4)).floors
    return _as_far_as_met(masks, Optimum(given, floors)).floors


def _patience(run: Run[Schedule]) -> int:
    return max(PATIENCE, 2 * (run.budget.nodes or 0)) // max(len(run.problem.meetings), 20)


def _one_descent(problem: Schedule) -> int:
    """Nodes enough to settle everything, with a few dead ends."""
    return 200 + 3 * sum(1 + len(each.groups) for each in problem.meetings)


async def _descend(run: Run[Schedule], masks: StartMasks, known: Optimum, patience: int) -> Optimum:
    limits: dict[Aim, int] = {}
    best, floors = known.placements, []
    for aim, floor in zip_longest(run.problem.minimize, known.floors):
        bracket = _Bracket(run, masks, limits, aim, best, floor or Floor(least=0, cases=[]))
        await bracket.close(patience)
        best, limits = bracket.best, limits | {aim: bracket.value}
        floors.append(bracket.floor)
    return _as_far_as_met(masks, Optimum(best, floors))


def _is_proved(masks: StartMasks, found: Optimum) -> bool:
    costs = costs_of(masks, found.placements)
    return [floor.least for floor in found.floors] == [costs[a] for a in masks.problem.minimize]


def _as_far_as_met(masks: StartMasks, found: Optimum) -> Optimum:
    """A floor says nothing of a timetable that is dearer in an earlier aim."""
    costs, kept = costs_of(masks, found.placements), []
    for aim, floor in zip(masks.problem.minimize, found.floors, strict=False):
        kept.append(floor)
        if floor.least != costs[aim]:
            break
    return Optimum(found.placements, kept)


def _most_cases(problem: Schedule) -> int:
    """In each case, the verifier looks at every meeting, and for a sum at each start's crews."""
    starts = [(len(problem.starts(each)) * each.times, each) for each in problem.meetings]
    if sum(count for count, _ in starts) > MAX_STARTS:
        return 0
    offers = sum(count * len({*chain(*each.groups)}) for count, each in starts)
    return 1 + MAX_PROOF // (len(starts) + offers // 20 * (problem.minimize != ["load"]))


class _Bracket:
    """The least cost in one aim, within the limits on earlier ones, is from `low` to `value`."""

    def __init__(
        self,
        run: Run[Schedule],
        masks: StartMasks,
        limits: dict[Aim, int],
        aim: Aim,
        best: list[Placement],
        floor: Floor,
    ) -> None:
        self.run, self.masks, self.limits, self.aim = run, masks, limits, aim
        self.best, self.value = best, costs_of(masks, best)[aim]
        self.low, self.floor = floor.least, floor
        self.priced: Priced | None = None
        self._has_budget = True
        self._priced_aim: Aim | None = next((a for a in _SUMS if a in {*limits, aim}), None)
        self._priced_grain = grain(masks) if self._priced_aim == "inconvenience" else 1
        self.grain = self._priced_grain if aim == "inconvenience" else 1
        self._most_cases = _most_cases(masks.problem)

    @property
    def is_open(self) -> bool:
        return self.low < self.value and self._has_budget

    async def close(self, patience: int) -> None:
        await self.count()
        if self.is_open and self.aim == self._priced_aim:
            self.price()
        nodes = _one_descent(self.masks.problem)
        while self.is_open and patience >= nodes:
            patience -= nodes * await self.search(nodes)
            nodes = max(2 * nodes, min(4 * nodes, patience // 2))

    async def count(self) -> None:
        """Raise the floor as far as the bounds go with no case split."""
        high = self.value
        while self.low < high:
            limit = self._round(high - 1 if high == self.value else (self.low + high) // 2)
            if not await self.ask(limit, nodes=1):
                high = limit
            high = min(high, self.value)

    def price(self) -> None:
        """Raise the floor by a Lagrangian bound, and learn from it what to try first."""
        search = Timetables(self.masks, self.masks.strict(), limits=self.limits)
        target = Target(self.aim, self.value, self.grain)
        self.priced = price(search.rules, search.state(None).plan, target)
        if self.priced and self.priced.least > self.low:
            self._raise(self.priced.least, [self.priced.bound])

    async def search(self, nodes: int) -> int:
        """Try the floor, then ever longer strides down. Returns the questions left unanswered."""
        unanswered, stride = int(not await self.ask(self.low, nodes)), self.grain
        untried = self.low + unanswered * self.grain
        while self.is_open and untried < self.value:
            limit = max(self.value - stride, self.low, untried)
            if await self.ask(limit, nodes):
                stride *= 2
            else:
                unanswered, stride, untried = unanswered + 1, self.grain, limit + self.grain
        return unanswered

    async def ask(self, limit: int, nodes: int) -> bool:
        """Whether the search could tell if any timetable costs no more than this."""
        masks, limits = self.masks, self.limits | {self.aim: limit}
        search = Timetables(masks, masks.strict(), limits=limits)
        if nodes > 1 and (aim := self._priced_aim):
            unit = self._priced_grain
            search.follow(Target(aim, limits[aim] + unit, unit), self.priced)
        finding = await self.run.explore(search, masks.problem, RESTARTS, nodes=nodes)
        if finding.kind == "goal":
            self.best = search.placements(finding.best.state)
            self.value = costs_of(masks, self.best)[self.aim]
        elif finding.kind == "exhausted":
            self._raise(limit + 1, search.cases(finding.proof) if finding.proof else [])
        elif 2 * search.transitions < nodes - 1:
            self._has_budget = False
        return finding.kind != "stopped"

    def _round(self, cost: int) -> int:
        return cost - cost % self.grain

    def _raise(self, least: int, cases: list[CaseNode]) -> None:
        self.low = least + -least % self.grain
        if 0 < len(cases) <= self._most_cases:
            self.floor = Floor(least=self.low, cases=cases)
