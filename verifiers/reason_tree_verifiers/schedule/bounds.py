"""Proofs that no timetable exists, or none that costs less: case splits that end in counting."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache, partial
from itertools import accumulate, chain, combinations, compress, pairwise
from math import gcd
from typing import Protocol

from reason_tree.contract import Objective
from reason_tree_verifiers.schedule import certificate as cert
from reason_tree_verifiers.schedule.certificate import require
from reason_tree_verifiers.schedule.problem import MAX_STARTS, Aim, Constraint, Schedule
from reason_tree_verifiers.shared.calendars.meetings import Meeting
from reason_tree_verifiers.shared.calendars.people import Agenda
from reason_tree_verifiers.shared.calendars.pools import matching
from reason_tree_verifiers.shared.times.clock import MINUTE, Interval
from reason_tree_verifiers.shared.times.intervals import Intervals
from reason_tree_verifiers.shared.times.timetable import Timetable

_Spans = Sequence[Interval]
_Struck = Iterator[tuple[str, list[int]]]
"""What a rule yields: a meeting, and the starts that it keeps."""


class _Rules(Protocol):
    """What a proof takes from the constraints, of which those in `dropped` do not apply."""

    problem: Schedule
    agendas: dict[str, Agenda]
    dropped: set[Constraint]

    def spans(self, meeting: Meeting, start: int) -> list[Interval]: ...
    def off_hours(self, meeting: Meeting, spans: _Spans) -> int: ...
    def holds(self, meeting: Meeting, who: str) -> bool: ...
    def free(self, who: str, spans: _Spans) -> bool: ...
    def spacing(self, kind: str, who: str) -> int: ...


def objective(rules: _Rules, timetable: Timetable, floors: list[cert.Floor]) -> Objective | None:
    """What a valid timetable costs, and the least that the floors show any on the grid to cost."""
    problem, loads = rules.problem, Counter[str]()
    require(len(floors) <= len(problem.minimize), "bad_floor", "give one floor for each aim")
    if not problem.minimize:
        return None
    costs = {"moves": sum(_moved(problem, *each) for each in timetable.starts().items())}
    costs["inconvenience"] = 0
    for each in timetable.meetings:
        duty = set(each.attendees).difference(problem.named[each.name].optional)
        loads.update(duty & problem.pooled)
        costs["inconvenience"] += sum(_dislike(rules.agendas[who], [each.span]) for who in duty)
    costs["load"] = max(loads.values(), default=0)
    limits: dict[Aim, int] = {}
    for aim, floor in zip(problem.minimize, floors, strict=False):
        settled = all(costs[earlier] == least for earlier, least in limits.items())
        require(settled, "bad_floor", "a floor needs those before it to be met")
        if floor.least:
            CaseChecker(rules, limits | {aim: floor.least - 1}).check(floor.cases)
        limits[aim] = floor.least
    value, bound = zip(*((costs[aim], limits.get(aim, 0)) for aim in problem.minimize), strict=True)
    if problem.minimize[1:]:
        return Objective(value=[*value], bound=[*bound])
    return Objective(value=value[0], bound=bound[0])


def _moved(problem: Schedule, name: str, start: int) -> bool:
    currently = problem.named[name].currently
    return currently is not None and problem.instant(currently) != start


def _dislike(agenda: Agenda, spans: _Spans) -> int:
    """The minutes outside their preferred hours."""
    seconds = (b - a - liked.overlap(a, b) for liked in agenda.preferred[:1] for a, b in spans)
    return sum(-(-each // MINUTE) for each in seconds)


@dataclass
class _OpenCase:
    """For each meeting: its starts, who may stand for each group, and who is sure to attend."""

    starts: dict[str, list[int]]
    groups: dict[str, list[list[str]]]
    present: dict[str, set[str]]
    duties: dict[str, tuple[str, ...]]
    """For each person, the meetings at which they are `present`."""

    def join(self, name: str, people: set[str]) -> None:
        self.present[name] = self.present.get(name, set()) | people
        self.duties.update({who: (*self.duties[who], name) for who in people})


class CaseChecker:
    """In each case, five rules strike out the starts that no timetable of that case can use.

    With `limits`, it considers only the timetables that cost no more in each of those aims.
    """

    def __init__(self, rules: _Rules, limits: Mapping[Aim, int] | None = None) -> None:
        problem, dropped = rules.problem, rules.dropped
        self.rules, self.grid, self.limits = rules, problem.grid, dict(limits or {})
        self.meetings = {m.name: m for m in problem.meetings if ("meeting", m.name) not in dropped}
        self.orders = [
            (after, name)
            for name, meeting in self.meetings.items()
            for after in meeting.after
            if after.meeting in self.meetings and ("order", after.meeting, name) not in dropped
        ]
        self.caps = {
            who: [kind for kind in person.caps if (kind, who) not in dropped]
            + ["load"] * ("load" in self.limits and who in problem.pooled)
            for who, person in problem.everyone.items()
        }
        """A limit on load is one more cap, over the whole window."""
        self.spans = cache(lambda name, start: tuple(rules.spans(self.meetings[name], start)))
        self.free, self.usage = cache(rules.free), cache(self._usage)
        self.gap = cache(lambda who: max(rules.spacing(kind, who) for kind in ("buffer", "rest")))
        self.known: dict[tuple[str, Aim], dict[int, int]] = {}
        self.moved = cache(partial(_moved, problem))
        self.dislike = cache(lambda who, spans: _dislike(rules.agendas[who], spans))

    def check(self, nodes: list[cert.CaseNode]) -> None:
        """Reject a case split unless it shows that no timetable on the grid exists."""
        pending = [(whole := self.whole(), set(self.meetings))]
        if "inconvenience" in self.limits:
            self.limits["inconvenience"] -= self.limits["inconvenience"] % self.grain(whole)
        for number, node in enumerate(nodes):
            require(pending, "stray_cases", "the case split goes on after its last case")
            case, changed = pending.pop()
            alive = self.narrow(case, changed)
            if isinstance(node, cert.StartSplit | cert.GroupSplit):
                ways = len(node.cuts) + 1 if isinstance(node, cert.StartSplit) else len(node.among)
                enough = len(pending) + ways < len(nodes) - number
                require(enough, "cases_left_out", "the case split leaves cases out")
                pending += reversed(list(self.branches(case, node)))
            elif alive:
                require(self.closes(case, node), "open_case", f"case {number} is not ruled out")
        require(not pending, "cases_left_out", "the case split leaves cases out")

    def grain(self, case: _OpenCase) -> int:
        """The minutes of which every inconvenience is a multiple, so that a limit rounds down."""
        people = {name: set(chain(*each.roles)) for name, each in self.meetings.items()}
        spans = ((name, self.spans(name, s)) for name in people for s in case.starts[name])
        return gcd(*{self.dislike(who, at) for name, at in spans for who in people[name]}) or 1

    def closes(self, case: _OpenCase, node: cert.CaseNode) -> bool:
        if isinstance(node, cert.PriceBound):
            return self.over_budget(case, node)
        if isinstance(node, cert.DailyCapBound):
            return self.over_cap(case, node.capped)
        return isinstance(node, cert.CapacityBound) and self.over_capacity(case, node)

    def whole(self) -> _OpenCase:
        """The starts that suit each meeting and its required attendees, taken alone."""
        case, rules = _OpenCase({}, {}, {}, dict.fromkeys(self.caps, ())), self.rules
        offered = {name: rules.problem.starts(each) for name, each in self.meetings.items()}
        size = sum(len(offered[name]) * each.times for name, each in self.meetings.items())
        require(size <= MAX_STARTS, "too_large", f"a proof covers at most {MAX_STARTS:,} starts")
        for name, meeting in self.meetings.items():
            require(all(s in self.grid for s in offered[name][:1]), "off_grid", "use a finer step")
            case.groups[name] = meeting.groups
            case.join(name, set(meeting.attendees))
            spans = ((start, self.spans(name, start)) for start in offered[name])
            case.starts[name] = [s for s, at in spans if at and not rules.off_hours(meeting, at)]
            for who in meeting.attendees:
                case.starts[name] = self._free(case, who, name)
        return case

    def branches(
        self, case: _OpenCase, node: cert.StartSplit | cert.GroupSplit
    ) -> Iterator[tuple[_OpenCase, set[str]]]:
        name = node.split if isinstance(node, cert.StartSplit) else node.pick
        require(name in self.meetings, "bad_split", f"{name!r} is not in the conflict")
        starts, groups = case.starts[name], case.groups[name]
        if isinstance(node, cert.StartSplit):
            edges = [0, *node.cuts, len(self.grid)]
            require(edges == sorted(set(edges)), "bad_split", "cuts must rise, inside the grid")
            places = [bisect_left(starts, self.grid[0] + edge * self.grid.step) for edge in edges]
            ways = [(starts[first:last], groups) for first, last in pairwise(places)]
        else:
            require(node.group in range(len(groups)), "bad_split", f"{name} has no such group")
            left, among, ways = set(groups[node.group]), set(node.among), []
            covers = among >= left or not all(case.starts.values())
            members = among <= set(self.meetings[name].groups[node.group])
            require(covers and members, "bad_split", "a pick must try all that can be chosen")
            # Groups with the same members can swap people, so whoever was tried leaves them all.
            twins = [set(group) == left for group in groups]
            for who in node.among:
                picked = [
                    sorted(left) if twin else g for twin, g in zip(twins, groups, strict=True)
                ]
                picked[node.group] = [who] * (who in left)
                ways.append((starts, picked))
                left.discard(who)
        for starts, groups in ways:
            narrower = case.starts | {name: starts}, case.groups | {name: groups}
            yield _OpenCase(*narrower, dict(case.present), dict(case.duties)), {name}

    def narrow(self, case: _OpenCase, changed: set[str]) -> bool:
        """Apply the rules in place, in any order. Returns whether every meeting has a start."""
        placed: dict[str, set[str]] = {}
        alive = all(case.starts.values())
        while changed and alive:
            changed.remove(name := min(changed))
            groups, rules = case.groups[name], [self._groups, self._overlaps, self._orders]
            rules += [self._caps] if changed else [self._caps, self._costs]
            for other, starts in chain.from_iterable(rule(case, name) for rule in rules):
                if not starts:
                    case.starts[other] = []
                    return False
                if len(starts) < len(case.starts[other]):
                    case.starts[other] = starts
                    changed.add(other)
            changed |= {name} if case.groups[name] != groups else set()
            people = case.present[name]
            if len(case.starts[name]) == 1 and people and placed.get(name) != people:
                # Those who attend may no longer be able to stand for another meeting's group.
                placed[name] = people
                changed |= {n for n, g in case.groups.items() if people.intersection(chain(*g))}
        return alive

    def _groups(self, case: _OpenCase, name: str) -> _Struck:
        """Each group must be able to send someone else. Its last member is then an attendee."""
        if not (before := case.groups[name]):
            return
        able = self._staffing(case, name)
        yield name, [start for start in able if matching(before, able[start])]
        anyone = set(chain(*able.values()))
        groups = [[w for w in g if w in anyone and (g == [w] or [w] not in before)] for g in before]
        case.groups[name] = groups
        if joined := {group[0] for group in groups if len(group) == 1} - case.present[name]:
            case.join(name, joined)
            for other in {each for who in joined for each in case.duties[who]}:
                yield from self._overlaps(case, other)

    def _staffing(self, case: _OpenCase, name: str) -> dict[int, list[str]]:
        """For each start, the members of its groups who can come."""
        able: dict[int, list[str]] = {start: [] for start in case.starts[name]}
        for who in set(chain(*case.groups[name])):
            for start in self._able(case, who, name):
                able[start].append(who)
        return able

    def _free(self, case: _OpenCase, who: str, name: str) -> list[int]:
        starts = case.starts[name] if self.rules.holds(self.meetings[name], who) else []
        return [start for start in starts if self.free(who, self.spans(name, start))]

    def _able(self, case: _OpenCase, who: str, name: str) -> list[int]:
        """The starts at which this person is free, and at no other meeting that is placed."""
        starts, gap = self._free(case, who, name), self.gap(who)
        for other in case.duties[who]:
            if starts and other != name and len(case.starts[other]) == 1:
                starts = self._apart(case, other, name, starts, gap)
        return starts

    def _overlaps(self, case: _OpenCase, name: str) -> _Struck:
        """A start goes if it clashes with this meeting wherever this one is put."""
        for other in {each for who in case.present[name] for each in case.duties[who]} - {name}:
            gap = max(map(self.gap, case.present[name] & case.present[other]))
            yield other, self._apart(case, name, other, case.starts[other], gap)

    def _apart(
        self, case: _OpenCase, name: str, other: str, starts: list[int], gap: int
    ) -> list[int]:
        """Those of the other meeting's starts that leave this meeting some place."""
        meeting, rival = self.meetings[name], self.meetings[other]
        first, last = case.starts[name][0], case.starts[name][-1]
        if first == last and (meeting.repeat or rival.repeat):
            taken = Intervals((a - gap, b + gap) for a, b in self.spans(name, first))
            return [s for s in starts if not any(taken.overlap(*o) for o in self.spans(other, s))]
        low = bisect_right(starts, last - rival.duration - gap)
        high = bisect_left(starts, first + meeting.duration + gap)
        return starts[:low] + starts[high:] if low < high else starts

    def _orders(self, case: _OpenCase, name: str) -> _Struck:
        """A start goes if no start of this meeting leaves the right gap."""
        for after, later in (pair for pair in self.orders if name in (pair[0].meeting, pair[1])):
            length, own = self.meetings[after.meeting].duration, case.starts[name]
            other, low, high = after.meeting, length + after.min_gap, length + after.most
            if name != later:
                other, low, high = later, -high, -low
            starts = case.starts[other]
            fit = (bisect_left(own, s + low) < bisect_right(own, s + high) for s in starts)
            yield other, list(compress(starts, fit))

    def _usage(self, kind: str, who: str, spans: _Spans) -> Counter[date | None]:
        """What these take of one cap, by the first day of each period that it counts over."""
        if kind == "load":
            return Counter({None: len(spans)})
        used = self.rules.agendas[who].usage(spans)
        return Counter({period.first: used[period] for period in used if period.kind == kind})

    def _room(self, kind: str, who: str, first: date | None) -> int:
        return self.rules.agendas[who].room(kind, first) if first else self.limits["load"]

    def _caps(self, case: _OpenCase, name: str) -> _Struck:
        """A start goes if it breaks a cap, counting the meetings whose periods are certain."""
        for kind, who in [(kind, w) for w in case.present[name] for kind in self.caps[w]]:
            usage, room = partial(self.usage, kind, who), partial(self._room, kind, who)
            loads = {n: [usage(self.spans(n, s)) for s in case.starts[n]] for n in case.duties[who]}
            certain = {n: each[0] for n, each in loads.items() if each.count(each[0]) == len(each)}
            total = Counter[date | None]()
            for load in certain.values():
                total.update(load)
            for other, each in loads.items():
                more = other not in certain
                fit = (all(total[d] + load[d] * more <= room(d) for d in load) for load in each)
                yield other, list(compress(case.starts[other], fit))

    def _costs(self, case: _OpenCase, name: str) -> _Struck:
        """A start goes if it costs too much even with every other meeting at its cheapest."""
        for aim in self.limits.keys() - {"load"}:
            costs = {n: self._priced(case, n, aim) for n in self.meetings}
            least = {n: min(each.values(), default=0) for n, each in costs.items()}
            spare = self.limits[aim] - sum(least.values())
            for n, each in costs.items():
                yield n, [start for start in each if each[start] <= least[n] + spare]

    def _priced(self, case: _OpenCase, name: str, aim: Aim) -> dict[int, int]:
        """What each start costs in one aim. With no group to fill, that never changes."""
        known, starts = self.known.setdefault((name, aim), {}), case.starts[name]
        if case.groups[name] or not known.keys() >= set(starts):
            known.update(found := self._cheapest(case, name, {aim: 1}))
            return found
        return {start: known[start] for start in starts}

    def _cheapest(
        self,
        case: _OpenCase,
        name: str,
        weights: Mapping[Aim, int],
        fee: Callable[[str, _Spans], int] = lambda who, spans: 0,
    ) -> dict[int, int]:
        """For each start that can be staffed, the least that the weighted aims and fees add to."""
        found, attendees = {}, self.meetings[name].attendees
        weight = weights.get("inconvenience", 0)
        for start, able in self._staffing(case, name).items():
            at = self.spans(name, start)
            cost = {
                w: fee(w, at) + (weight and weight * self.dislike(w, at)) for w in attendees + able
            }
            chosen = matching(case.groups[name], sorted(able, key=cost.__getitem__))
            if chosen is not None:
                found[start] = sum(cost[who] for who in attendees + chosen)
                found[start] += weights.get("moves", 0) * self.moved(name, start)
        return found

    def over_budget(self, case: _OpenCase, bound: cert.PriceBound) -> bool:
        """At these prices, the meetings at their cheapest cost more than all there is to buy.

        An instant of someone's time is sold once, since their meetings, each with the gap after
        it, never overlap. A cap sells the whole units that it has room for, and an aim its limit.
        """
        quotas: dict[str, list[cert.CapPrice]] = {who: [] for who in self.caps}
        for each in bound.caps:
            has_its_period = bool(each.first) == (each.kind != "load")
            if not (has_its_period and each.kind in self.caps.get(each.who, ())):
                return False
            quotas[each.who].append(each)
        if not bound.aims.keys() <= self.limits.keys() - {"load"}:
            return False
        instants = {who: sorted(prices) for who, prices in bound.time.items()}
        sums = {w: [0, *accumulate(bound.time[w][t] for t in instants[w])] for w in instants}

        @cache
        def fee(who: str, spans: _Spans) -> int:
            paid = sum(
                q.price * (self.usage(q.kind, who, spans)[q.first] // q.unit) for q in quotas[who]
            )
            for start, end in spans if who in instants else ():
                low, high = (bisect_left(instants[who], t) for t in (start, end + self.gap(who)))
                paid += sums[who][high] - sums[who][low]
            return paid

        budget = sum(each[-1] for each in sums.values())
        budget += sum(weight * self.limits[aim] for aim, weight in bound.aims.items())
        budget += sum(
            q.price * (max(self._room(q.kind, q.who, q.first), 0) // q.unit) for q in bound.caps
        )
        costs = (self._cheapest(case, name, bound.aims, fee) for name in self.meetings)
        return sum(min(each.values(), default=0) for each in costs) > budget

    def over_cap(self, case: _OpenCase, who: str) -> bool:
        """Their meetings need more whole units than the days on which they can fall have left."""
        if "cap" not in self.caps.get(who, ()):
            return False
        agenda = self.rules.agendas[who]
        ways = [
            [self.spans(name, start) for start in case.starts[name]] for name in case.duties[who]
        ]
        days = {day for spans in chain(*ways) for day in self.usage("cap", who, spans)}
        weights = [agenda.person.weight("cap", span) for each in ways for span in each[0]]
        rooms = [max(self._room("cap", who, day), 0) for day in days]
        return any(sum(w // u for w in weights) > sum(r // u for r in rooms) for u in {1, *weights})

    def over_capacity(self, case: _OpenCase, bound: cert.CapacityBound) -> bool:
        """Meetings that cannot overlap hold no more whole units than their stretches of time do."""
        names, pool, step = set(bound.crowd), set(bound.pool), self.grid.step
        if not names <= self.meetings.keys() or not pool <= self.caps.keys():
            return False
        roles = {n: [[who] for who in self.meetings[n].attendees] + case.groups[n] for n in names}
        if pool:
            needs = {name: sum(pool >= set(role) for role in roles[name]) for name in names}
            gap = min(map(self.gap, pool))
            lanes = [
                {n: self._able(case, who, n) for n in names if who in chain(*roles[n])}
                for who in pool
            ]
        else:
            shared = [case.present[a] & case.present[b] for a, b in combinations(names, 2)]
            needs, lanes = dict.fromkeys(names, all(shared)), [{n: case.starts[n] for n in names}]
            gap = min((max(map(self.gap, each)) for each in shared if each), default=0)
        # Starts are on the grid, so a meeting and the gap after it use up whole steps.
        length = {n: -(-(self.meetings[n].duration + gap) // step) * step for n in names}
        times = (Intervals((s, s + length[n]) for n in lane for s in lane[n]) for lane in lanes)
        unit = bound.unit * step
        room = sum((end - start) // unit for start, end in chain(*times))
        return all(needs.values()) and sum(length[n] // unit * needs[n] for n in names) > room
