"""A timetable as a CP-SAT model: one Boolean for each meeting and start, and for who then comes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from math import inf
from typing import Any, NamedTuple

from anyio.lowlevel import checkpoint
from ortools.sat.python.cp_model import CpModel, CpSolver, Domain, IntVar, LinearExpr

from reason_tree_adapters.schedule.masks import bits
from reason_tree_adapters.schedule.propagation import OpenChoices, members
from reason_tree_adapters.schedule.timetables import Timetables
from reason_tree_verifiers.schedule.certificate import Placement
from reason_tree_verifiers.schedule.problem import Aim
from reason_tree_verifiers.shared.calendars.people import Period
from reason_tree_verifiers.shared.times.clock import MINUTE, Interval, instant_of, stamp

_Terms = list[tuple[IntVar, int]]
"""A sum of Booleans, each with its weight."""


class _Duty(NamedTuple):
    """If `taken` is true, a person is at these occurrences."""

    taken: IntVar
    spans: tuple[Interval, ...]


class TimetableModel:
    """What one meeting may do alone comes from the plan. The constraints between them are here.

    Twins, such as a class's four maths lessons, share their Booleans, and so many are true.
    That spares the solver from trying them in every order.
    """

    def __init__(self, adapter: Timetables, plan: OpenChoices) -> None:
        self.cp, self.plan, self.capacity = CpModel(), plan, adapter.capacity
        self.masks, self.problem = adapter.masks, adapter.masks.problem
        self.meetings, self.people = adapter.rules.meetings, adapter.rules.people
        self.twins = self._twins()
        """The meetings that each one stands for, itself first."""
        self.starts: dict[int, dict[int, IntVar]] = {}
        """By meeting and place."""
        self.sent: dict[tuple[int, int, int], dict[int, IntVar]] = {}
        """By meeting, place and pool, and then by person."""
        self.duties: dict[str, list[_Duty]] = defaultdict(list)

    async def build(self) -> None:
        """It takes seconds for a large school, so it lets a cancellation through."""
        for index in self.twins:
            await checkpoint()
            self._place(index)
        for who, duties in self.duties.items():
            await checkpoint()
            person = self.problem.everyone[who]
            for rivals in _overlapping(duties, max(person.buffer, person.rest or 0)):
                self.cp.add_at_most_one(rivals)
            if person.caps:
                self._keep_caps(who)
        for clique in range(len(self.capacity.cliques)):
            await checkpoint()
            self._fill(clique)
        self._keep_order()

    def cost(self, aim: Aim) -> LinearExpr:
        return _sum(
            {"inconvenience": self._inconvenience, "load": self._load, "moves": self._moves}[aim]()
        )

    def hint(self, placements: Sequence[Placement]) -> None:
        """Have the solver begin from this timetable."""
        self.cp.clear_hints()  # type: ignore[no-untyped-call]
        named = {each.meeting: each for each in placements}
        for index, twins in self.twins.items():
            theirs = [named[self.meetings[each].name] for each in twins]
            chosen = {self.masks.grid.index(instant_of(p.start)): p.chosen for p in theirs}
            groups = self.plan.groups[index]
            for place, start in self.starts[index].items():
                self.cp.add_hint(start, place in chosen)
                present = {*zip(groups, chosen.get(place, ()), strict=False)}
                for pool in dict.fromkeys(groups):
                    for who, sent in self.sent[index, place, pool].items():
                        self.cp.add_hint(sent, (pool, self.people[who]) in present)

    def placements(self, solver: CpSolver) -> list[Placement]:
        values, found = [*solver.response_proto.solution], {}
        for index, twins in self.twins.items():
            groups = self.plan.groups[index]
            places = [place for place, start in self.starts[index].items() if values[start.index]]
            for twin, place in zip(twins, places, strict=True):
                sent = {
                    pool: [w for w, s in self.sent[index, place, pool].items() if values[s.index]]
                    for pool in groups
                }
                found[twin] = Placement(
                    meeting=self.meetings[twin].name,
                    start=stamp(self.masks.grid[place]),
                    chosen=[self.people[sent[pool].pop(0)] for pool in groups],
                )
        return [found[index] for index in sorted(found)]

    def _twins(self) -> dict[int, list[int]]:
        ordered = {name for m in self.meetings for a in m.after for name in (a.meeting, m.name)}
        alike: dict[Any, list[int]] = defaultdict(list)
        for index, each in enumerate(self.meetings):
            unique = each.groups or each.repeat or each.currently or each.name in ordered
            shape = each.duration, self.plan.present[index], self.plan.starts[index]
            alike[index if unique else shape].append(index)
        return {twins[0]: twins for twins in alike.values()}

    def _place(self, index: int) -> None:
        """One start for each twin, and at that start so many people from each pool."""
        meeting, free = self.meetings[index], self.plan.free[index]
        pools = Counter(self.plan.groups[index])
        self.starts[index] = {}
        for place in members(self.plan.starts[index]):
            start = self.starts[index][place] = self.cp.new_bool_var("")
            duty = _Duty(start, tuple(self.masks.spans(meeting.name, place)))
            for name in meeting.attendees:
                self.duties[name].append(duty)
            for pool, count in pools.items():
                able = (who for who in members(pool) if free[who] >> place & 1)
                sent = self.sent[index, place, pool] = {w: self.cp.new_bool_var("") for w in able}
                self.cp.add(LinearExpr.sum([*sent.values()]) == count * start)
                for who, taken in sent.items():
                    self.duties[self.people[who]].append(_Duty(taken, duty.spans))
        self.cp.add(LinearExpr.sum([*self.starts[index].values()]) == len(self.twins[index]))

    def _keep_caps(self, who: str) -> None:
        agenda = self.masks.agendas[who]
        usage = cache(agenda.usage)
        used: dict[Period, _Terms] = defaultdict(list)
        for taken, spans in self.duties[who]:
            for period, amount in usage(spans).items():
                used[period].append((taken, amount))
        for period, terms in used.items():
            self.cp.add(_sum(terms) <= max(agenda.room(*period), 0))

    def _fill(self, clique: int) -> None:
        """Meetings with no time to spare use every step. It follows, but no solver sees it soon."""
        tally = self.capacity.tally(self.plan, clique)
        if tally.need == tally.once.bit_count():
            takers: dict[int, list[IntVar]] = defaultdict(list)
            for index, length in self.capacity.cliques[clique][1]:
                for place, start in self.starts.get(index, {}).items():
                    for step in members(bits(place, place + length) & tally.once):
                        takers[step].append(start)
            for starts in takers.values():
                self.cp.add_bool_or(starts)

    def _keep_order(self) -> None:
        grid = self.masks.grid
        index_of = {meeting.name: index for index, meeting in enumerate(self.meetings)}

        @cache
        def start_of(name: str) -> LinearExpr:
            starts = self.starts[index_of[name]]
            place = self.cp.new_int_var_from_domain(Domain.from_values([*starts]), "")
            self.cp.add(place == _sum([(start, at) for at, start in starts.items()]))
            return place * grid.step

        for meeting in self.meetings:
            for after in meeting.after:
                end = start_of(after.meeting) + self.problem.named[after.meeting].duration
                self.cp.add_linear_constraint(
                    start_of(meeting.name) - end, after.min_gap, after.most
                )

    def _inconvenience(self) -> _Terms:
        return [
            (taken, -(-(end - start - liked.overlap(start, end)) // MINUTE))
            for who, duties in self.duties.items()
            for liked in self.masks.agendas[who].preferred[:1]
            for taken, spans in duties
            for start, end in spans
        ]

    def _load(self) -> _Terms:
        most = self.cp.new_int_var(0, sum(each.times for each in self.meetings), "")
        for who in sorted(self.problem.pooled):
            self.cp.add(_sum([(taken, len(spans)) for taken, spans in self.duties[who]]) <= most)
        return [(most, 1)]

    def _moves(self) -> _Terms:
        return [
            (start, 1)
            for index, starts in self.starts.items()
            if (currently := self.meetings[index].currently)
            for now in [self.problem.instant(currently)]
            for place, start in starts.items()
            if self.masks.grid[place] != now
        ]


def _sum(terms: _Terms) -> LinearExpr:
    return LinearExpr.weighted_sum([each for each, _ in terms], [weight for _, weight in terms])


def _overlapping(duties: list[_Duty], gap: int) -> Iterator[list[IntVar]]:
    """Each largest set of duties that are all under way at once, the gap after them included."""
    beginning: dict[int, list[tuple[int, IntVar]]] = defaultdict(list)
    for taken, spans in duties:
        for start, end in spans:
            beginning[start].append((end + gap, taken))
    under_way: list[tuple[int, IntVar]] = []
    times = sorted(beginning)
    for now, following in zip(times, [*times[1:], inf], strict=False):
        under_way += beginning[now]
        lasting = [each for each in under_way if each[0] > following]
        if len(lasting) < len(under_way) > 1:
            yield [taken for _, taken in under_way]
        under_way = lasting
