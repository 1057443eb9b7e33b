"""From any timetable to the best one, and the proof that none is better.

Each question is a search for a timetable within a limit. One that is found lowers the cost, and a
search that is exhausted raises the floor, with its case split as the certificate.
"""

from typing import NamedTuple

from reason_tree.contract import Run
from reason_tree_adapters.schedule.conflicts import RESTARTS
from reason_tree_adapters.schedule.costs import costs_of, grain
from reason_tree_adapters.schedule.masks import StartMasks
from reason_tree_adapters.schedule.prices import price
from reason_tree_adapters.schedule.solver import proposer
from reason_tree_adapters.schedule.timetables import Timetables
from reason_tree_verifiers.schedule.certificate import CaseNode, Floor, Placement
from reason_tree_verifiers.schedule.problem import MAX_STARTS, Aim, Schedule

PATIENCE = 20_000
"""The nodes that an aim may spend on unanswered questions, or a tenth of a larger budget."""
MAX_PROOF = 300_000
"""Cases times meetings. A longer proof might outlast the verifier's time limit."""


class Optimum(NamedTuple):
    placements: list[Placement]
    floors: list[Floor]


async def minimize(run: Run[Schedule], sure: StartMasks, first: list[Placement]) -> Optimum:
    """The answer must work whatever is in doubt, and the floors hold however it turns out."""
    patience = max(PATIENCE, (run.budget.nodes or 0) // 10)
    with_solver = proposer.is_wanted(run)
    head_start = proposer.handover(run.problem) if with_solver else patience
    best = await _descend(run, sure, first, head_start)
    if with_solver and not _is_proved(sure, best):
        cheapest = await proposer.cheapest(run, sure, best.placements)
        best = await _descend(run, sure, cheapest, patience)
    if not _is_proved(sure, best):
        proposer.warn_unproved(run)
    if sure.cautious and sure.diaries.doubts:
        floors = await floors_under(run, sure.hopeful({}), best.placements, patience)
        return Optimum(best.placements, floors)
    return best


async def floors_under(
    run: Run[Schedule], masks: StartMasks, given: list[Placement], patience: int
) -> list[Floor]:
    """How little any timetable can cost, up to the first aim in which this one costs more."""
    floors = (await _descend(run, masks, given, patience)).floors
    return _as_far_as_met(masks, Optimum(given, floors)).floors


async def _descend(
    run: Run[Schedule], masks: StartMasks, best: list[Placement], patience: int
) -> Optimum:
    limits: dict[Aim, int] = {}
    floors = []
    for aim in run.problem.minimize:
        bracket = _Bracket(run, masks, limits, aim, best)
        await bracket.count()
        bracket.price()
        await bracket.search(patience)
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


class _Bracket:
    """The least cost in one aim, within the limits on earlier ones, is from `low` to `value`."""

    def __init__(
        self,
        run: Run[Schedule],
        masks: StartMasks,
        limits: dict[Aim, int],
        aim: Aim,
        best: list[Placement],
    ) -> None:
        self.run, self.masks, self.limits, self.aim = run, masks, limits, aim
        self.best, self.value = best, costs_of(masks, best)[aim]
        self.low, self.floor = 0, Floor(least=0, cases=[])
        self.shares: list[dict[tuple[int, int], float]] = []
        problem, self.grain = masks.problem, grain(masks) if aim == "inconvenience" else 1
        self._checkable = (
            sum(len(problem.starts(m)) * m.times for m in problem.meetings) <= MAX_STARTS
        )

    async def count(self) -> None:
        """Raise the floor as far as the bounds go with no case split."""
        high = self.value
        while self.low < high:
            limit = self._round(high - 1 if high == self.value else (self.low + high) // 2)
            if not await self.ask(limit, nodes=1):
                high = limit
            high = min(high, self.value)

    def _round(self, cost: int) -> int:
        return cost - cost % self.grain

    def price(self) -> None:
        """Raise the floor by a Lagrangian bound, and learn from it what to try first."""
        if self.aim == "load" or self.low >= self.value:
            return
        search = Timetables(self.masks, self.masks.strict(), limits=self.limits)
        if priced := price(search.rules, search.state(None).plan, self.aim, self.value, self.grain):
            self.shares = priced.shares
            if priced.least > self.low:
                self._raise(priced.least, [priced.bound])

    def _raise(self, least: int, cases: list[CaseNode]) -> None:
        self.low = least + -least % self.grain
        if self._checkable and 0 < len(cases) * len(self.masks.problem.meetings) <= MAX_PROOF:
            self.floor = Floor(least=self.low, cases=cases)

    async def search(self, patience: int) -> None:
        """Try the floor, then limits ever nearer the best; with more nodes if none is answered."""
        nodes = 200 + 3 * sum(1 + len(each.groups) for each in self.masks.problem.meetings)
        unanswered = self.low - 1  # The highest limit for which this many nodes were too few.
        while self.low < self.value and patience > 0:
            limit = self.low if unanswered < self.low else (unanswered + self.value) // 2
            if limit > unanswered and not await self.ask(limit, nodes):
                unanswered, patience = self._round(limit) + self.grain - 1, patience - nodes
            if unanswered >= self.value - 1:
                unanswered, nodes = self.low - 1, 4 * nodes

    async def ask(self, limit: int, nodes: int) -> bool:
        """Whether the search could tell if any timetable costs no more than this."""
        masks, problem = self.masks, self.masks.problem
        search = Timetables(
            masks, masks.strict(), limits=self.limits | {self.aim: self._round(limit)}
        )
        search.branching.shares = self.shares
        finding = await self.run.explore(search, problem, RESTARTS, nodes=nodes)
        if finding.kind == "goal":
            self.best = search.placements(finding.best.state)
            self.value = costs_of(masks, self.best)[self.aim]
        elif finding.kind == "exhausted":
            self._raise(limit + 1, search.cases(finding.proof) if finding.proof else [])
        return finding.kind != "stopped"
