"""Check an answer against its certificate: first constraints, then case splits, then claims."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache
from itertools import chain, combinations, compress, pairwise
from typing import Any, Self

from pydantic import TypeAdapter

from reason_tree.contract import Gap, NoSolution, Refuted, Rejected, Solved, Verdict, Verifier
from reason_tree_verifiers.schedule import certificate as cert
from reason_tree_verifiers.schedule import claims
from reason_tree_verifiers.schedule.certificate import Answer, Evidence
from reason_tree_verifiers.schedule.claims import Violation
from reason_tree_verifiers.schedule.problem import Constraint, Meeting, Schedule
from reason_tree_verifiers.shared.calendars.diary import Reading
from reason_tree_verifiers.shared.calendars.people import Agenda, Diaries, surroundings
from reason_tree_verifiers.shared.times import clock
from reason_tree_verifiers.shared.times.clock import Interval, duration_text, span_text, spoken
from reason_tree_verifiers.shared.times.intervals import Intervals
from reason_tree_verifiers.shared.times.notation import instants
from reason_tree_verifiers.shared.times.timetable import Occurrence, Timetable, summary, written_out
from reason_tree_verifiers.shared.wording import listed

_CERTIFICATE = TypeAdapter[cert.Certificate](cert.Certificate, config={"defer_build": True})


class _BadEvidence(Exception):
    """Its arguments are the reason and the code of a rejection."""


def _require(condition: object, code: str, reason: str) -> None:
    if not condition:
        raise _BadEvidence(reason, code)


@dataclass(frozen=True)
class _Constraints:
    """The problem's constraints, less those in `dropped`, under one reading of its doubts."""

    problem: Schedule
    agendas: dict[str, Agenda]
    dropped: set[Constraint] = field(default_factory=set)
    weekly: dict[object, int] = field(default_factory=dict)

    def only(self, kept: set[Constraint]) -> Self:
        return replace(self, dropped=set(self.problem.constraints) - kept)

    def spans(self, meeting: Meeting, start: int) -> list[Interval]:
        """Its occurrences, or none if it cannot start then and stay inside the window."""
        first, last = self.problem.span
        hopeless = meeting.repeat and start + meeting.repeat.least_length > last
        spans = [] if hopeless else self.problem.occurrences(meeting, start)
        return spans if spans and first <= start and spans[-1][1] <= last else []

    def buffer(self, who: str) -> int:
        return 0 if ("buffer", who) in self.dropped else self.agendas[who].person.buffer

    def room(self, who: str, day: date) -> int:
        return self.agendas[who].person.cap - self.agendas[who].booked(day)

    def outside(self, who: str, span: Interval, preferred: bool = False) -> int:
        """The seconds that their hours must grow by: on the worst clock if cautious, else best."""
        agenda = self.agendas[who]
        clocks = agenda.preferred if preferred else agenda.hours
        if len(clocks) < 2:
            return clocks[0].stretch(*span) if clocks else 0
        # An unknown zone is many fixed offsets, and on those every week is alike.
        if (key := (who, preferred, span[0] % clock.WEEK, span[1] - span[0])) not in self.weekly:
            self.weekly[key] = (max if agenda.cautious else min)(c.stretch(*span) for c in clocks)
        return self.weekly[key]

    def breaches(self, who: str, spans: Sequence[Interval]) -> Iterator[tuple[str, int, Interval]]:
        """Each constraint of theirs that these meetings break, by how many seconds, and where."""
        agenda, buffer = self.agendas[who], self.buffer(who)
        layers = [] if ("busy", who) in self.dropped else agenda.busy
        for span in spans:
            if ("hours", who) not in self.dropped and (seconds := self.outside(who, span)):
                yield "hours", seconds, span
            if taken := _taken(layers, *span):
                yield "busy", taken, span
            if buffer and (seconds := _taken(layers, span[0] - buffer, span[1] + buffer) - taken):
                yield "buffer", seconds, span
        end = None
        for span in sorted(spans):
            if end is not None and span[0] < end + buffer:
                yield "clash" if span[0] < end else "buffer", end + buffer - span[0], span
            end = span[1] if end is None else max(end, span[1])
        if agenda.person.daily_cap is not None and ("cap", who) not in self.dropped:
            added = agenda.added(spans)
            for day, span in {agenda.day(span[0]): span for span in spans}.items():
                if (over := added[day] - self.room(who, day)) > 0:
                    yield "cap", over * (span[1] - span[0]) // agenda.weight(span), span

    def free(self, who: str, spans: Sequence[Interval]) -> bool:
        return not any(self.breaches(who, spans))

    def suits(self, meeting: Meeting, start: int) -> bool:
        spans = self.spans(meeting, start)
        staffed = (any(self.free(who, spans) for who in role) for role in meeting.roles)
        return bool(spans) and all(staffed)

    def shortfall(self, start: int, among: list[str] | None = None) -> tuple[int, int]:
        """How many optional attendees are absent, and how many attendees prefer other hours."""
        (meeting,), displeased = self.problem.meetings, 0
        spans = self.spans(meeting, start)
        for role in meeting.roles + [[who] for who in meeting.optional]:
            dislike = {w: any(self.outside(w, s, preferred=True) for s in spans) for w in role}
            able = (who for who in role if who in (among or role) and self.free(who, spans))
            displeased += any(dislike.values()) and {dislike[who] for who in able} == {True}
        return sum(not self.free(who, spans) for who in meeting.optional), displeased

    def smallest_change(self) -> Timetable | None:
        """The first slot that costs the fewest minutes, and then the fewest people."""
        (meeting,), least, best = self.problem.meetings, None, None
        for spans in filter(None, (self.spans(meeting, start) for start in self.problem.grid)):
            cost, present = (0, 0), list[str]()
            for role in meeting.roles:
                seconds, who = min((sum(b[1] for b in self.breaches(w, spans)), w) for w in role)
                cost, present = (cost[0] + seconds, cost[1] + bool(seconds)), [*present, who]
                if least and cost >= least:
                    break
            else:
                least, best = cost, Timetable(meetings=written_out(meeting.name, spans, present))
        return best

    def place(self, placements: list[cert.Placement]) -> Timetable:
        entries = []
        for each in placements:
            _require(each.meeting in self.problem.named, "bad_placement", "no such meeting")
            meeting, start = self.problem.named[each.meeting], clock.instant_of(each.start)
            spans = self.spans(meeting, start) if start in self.problem.grid else []
            _require(spans, "off_grid", f"{each.start} is not a start on offer")
            _require(len(each.chosen) == len(meeting.groups), "bad_placement", "choose one a group")
            entries += written_out(meeting.name, spans, meeting.attendees + each.chosen)
        return Timetable(meetings=entries)

    def violations(self, timetable: Timetable) -> list[Violation]:
        """All that is wrong with it. Its starts need not be on the grid."""
        problem, series = self.problem, timetable.series()
        found = [Violation(f"no meeting is named {n!r}") for n in series if n not in problem.named]
        for name, meeting in problem.named.items():
            if name in series:
                found += map(Violation, self._malformed(meeting, series[name]))
                found += self._out_of_order(meeting, series)
            elif ("meeting", name) not in self.dropped:
                found.append(Violation(f"{name} is left out", ("meeting", name)))
        first, last = surroundings(problem.span)
        theirs: dict[str, list[Interval]] = {who: [] for who in self.agendas}
        for each in (e for e in timetable.meetings if first <= e.span[0] < e.span[1] <= last):
            for who in theirs.keys() & each.attendees:
                theirs[who].append(each.span)
        for who, agenda in self.agendas.items():
            found += [claims.violation(agenda, *each) for each in self.breaches(who, theirs[who])]
        return found

    def _malformed(self, meeting: Meeting, series: list[Occurrence]) -> Iterator[str]:
        name, present, spans = meeting.name, series[0].attendees, [each.span for each in series]
        window, outside = self.problem.span, False
        for span in spans:
            if span[1] - span[0] != meeting.duration:
                yield f"{name} at {spoken(span[0])} UTC must last {duration_text(meeting.duration)}"
            if min(span) < window[0] or max(span) > window[1]:
                outside = True
                yield f"{name} at {span_text(*span)} is outside the window ({span_text(*window)})"
        due = [start for start, _ in self.problem.occurrences(meeting, spans[0][0])]
        if not due:
            yield f"{name} cannot repeat as asked from {spoken(spans[0][0])} UTC"
        elif [start for start, _ in spans] != due:
            yield f"{name} must occur exactly at {listed([spoken(each) for each in due])} UTC"
        if any(sorted(each.attendees) != sorted(set(present)) for each in series):
            yield f"{name} must list the same attendees each time, once each"
        yield from (f"{name} lacks {who}" for who in meeting.attendees if who not in present)
        yield from (f"{w} is not invited to {name}" for w in present if w not in meeting.invited)
        for group in meeting.groups:
            if (count := len(set(group) & set(present))) != 1:
                # Outside the window no calendar was read, so nobody is known to be busy.
                none_free = not (count or outside or any(self.free(who, spans) for who in group))
                has = "none of them is free then" if none_free else f"it has {count}"
                yield f"{name} needs one of {listed(group, 'or')}, and {has}"

    def _out_of_order(
        self, meeting: Meeting, series: dict[str, list[Occurrence]]
    ) -> Iterator[Violation]:
        for after in meeting.after:
            constraint = ("order", after.meeting, meeting.name)
            if after.meeting in series and constraint not in self.dropped:
                gap = series[meeting.name][0].span[0] - series[after.meeting][0].span[1]
                allowed = max(after.min_gap, min(gap, after.most))
                if gap != allowed:
                    limit = f"at {'least' if gap < allowed else 'most'} {duration_text(allowed)} "
                    limit = "" if gap < allowed == 0 else limit
                    text = f"{meeting.name} must start {limit}after {after.meeting} ends"
                    yield Violation(text, constraint, duration_text(abs(gap - allowed)))


def _taken(layers: list[list[Intervals]], start: int, end: int) -> int:
    """The seconds that are surely busy. Layers may overlap, so only the fullest counts."""
    taken = 0
    for layer in layers:
        if all(each.overlap(start, end) > taken for each in layer):
            taken = min(each.overlap(start, end) for each in layer)
    return taken


@dataclass
class _OpenCase:
    """For each meeting: its starts, who may stand for each group, and who is sure to attend."""

    starts: dict[str, list[int]]
    groups: dict[str, list[list[str]]]
    present: dict[str, set[str]]


class _CaseChecker:
    """In each case, four rules strike out the starts that no timetable of that case can use."""

    def __init__(self, constraints: _Constraints) -> None:
        problem, dropped = constraints.problem, constraints.dropped
        self.constraints, self.grid, self.buffer = constraints, problem.grid, constraints.buffer
        self.meetings = {m.name: m for m in problem.meetings if ("meeting", m.name) not in dropped}
        self.orders = [
            (after, name)
            for name, meeting in self.meetings.items()
            for after in meeting.after
            if after.meeting in self.meetings and ("order", after.meeting, name) not in dropped
        ]
        self.capped = {c[1] for c in set(problem.constraints) - dropped if c[0] == "cap"}
        self.spans = cache(lambda name, start: tuple(constraints.spans(self.meetings[name], start)))
        self.free = cache(constraints.free)
        self.load = cache(lambda who, n, s: constraints.agendas[who].added(self.spans(n, s)))

    def check(self, nodes: list[cert.CaseNode]) -> None:
        """Reject a case split unless it shows that no timetable on the grid exists."""
        pending = [(self.whole(), set(self.meetings))]
        for number, node in enumerate(nodes):
            _require(pending, "stray_cases", "the case split goes on after its last case")
            case, changed = pending.pop()
            alive = self.narrow(case, changed)
            if isinstance(node, cert.StartSplit | cert.GroupSplit):
                ways = len(node.cuts) + 1 if isinstance(node, cert.StartSplit) else len(node.among)
                enough = len(pending) + ways < len(nodes) - number
                _require(enough, "cases_left_out", "the case split leaves cases out")
                pending += reversed(list(self.branches(case, node)))
            elif alive:
                bound = isinstance(node, cert.CapacityBound) and self.over_capacity(case, node)
                capped = isinstance(node, cert.DailyCapBound) and self.over_cap(case, node.capped)
                _require(bound or capped, "open_case", f"case {number} is not ruled out")
        _require(not pending, "cases_left_out", "the case split leaves cases out")

    def whole(self) -> _OpenCase:
        """The starts that suit each meeting's required attendees, taken alone."""
        case = _OpenCase({}, {}, {})
        for name, meeting in self.meetings.items():
            case.groups[name], case.present[name] = meeting.groups, set(meeting.attendees)
            case.starts[name] = [start for start in self.grid if self.spans(name, start)]
            for who in meeting.attendees:
                case.starts[name] = self._free(case, who, name)
        return case

    def branches(
        self, case: _OpenCase, node: cert.StartSplit | cert.GroupSplit
    ) -> Iterator[tuple[_OpenCase, set[str]]]:
        name = node.split if isinstance(node, cert.StartSplit) else node.pick
        _require(name in self.meetings, "bad_split", f"{name!r} is not in the conflict")
        starts, groups = case.starts[name], case.groups[name]
        if isinstance(node, cert.StartSplit):
            edges = [0, *node.cuts, len(self.grid)]
            _require(edges == sorted(set(edges)), "bad_split", "cuts must rise, inside the grid")
            places = [bisect_left(starts, self.grid[0] + edge * self.grid.step) for edge in edges]
            ways = [(starts[first:last], groups) for first, last in pairwise(places)]
        else:
            index, among = node.group, set(node.among)
            _require(index in range(len(groups)), "bad_split", f"{name} has no such group")
            covers = among >= set(groups[index]) or not all(case.starts.values())
            members = among <= set(self.meetings[name].groups[index])
            _require(covers and members, "bad_split", "a pick must try all that can be chosen")
            ways = [(starts, [*groups[:index], [w], *groups[index + 1 :]]) for w in node.among]
        for starts, groups in ways:
            narrower = case.starts | {name: starts}, case.groups | {name: groups}
            yield _OpenCase(*narrower, dict(case.present)), {name}

    def narrow(self, case: _OpenCase, changed: set[str]) -> bool:
        """Apply the rules in place, in any order. Returns whether every meeting has a start."""
        placed: dict[str, set[str]] = {}
        while changed and all(case.starts.values()):
            changed.remove(name := min(changed))
            rules = (self._groups, self._overlaps, self._orders, self._caps)
            for other, starts in chain.from_iterable(rule(case, name) for rule in rules):
                if not starts:
                    case.starts[other] = []
                    return False
                if len(starts) < len(case.starts[other]):
                    case.starts[other] = starts
                    changed.add(other)
            if len(case.starts[name]) == 1 and placed.get(name) != case.present[name]:
                # Those who attend may no longer be able to stand for another meeting's group.
                people = placed[name] = case.present[name]
                changed |= {n for n, g in case.groups.items() if people.intersection(chain(*g))}
        return all(case.starts.values())

    def _groups(self, case: _OpenCase, name: str) -> Iterator[tuple[str, list[int]]]:
        """Someone from each group must be able to come. The only one left is then an attendee."""
        able = [{who: self._able(case, who, name) for who in g} for g in case.groups[name]]
        groups = case.groups[name] = [[who for who in group if group[who]] for group in able]
        for staffed in (set(chain(*group.values())) for group in able):
            yield name, [start for start in case.starts[name] if start in staffed]
        if joined := {group[0] for group in groups if len(group) == 1} - case.present[name]:
            case.present[name] = case.present[name] | joined
            for other in (each for each in self.meetings if joined & case.present[each]):
                yield from chain(self._overlaps(case, other), self._caps(case, other))

    def _free(self, case: _OpenCase, who: str, name: str) -> list[int]:
        return [start for start in case.starts[name] if self.free(who, self.spans(name, start))]

    def _able(self, case: _OpenCase, who: str, name: str) -> list[int]:
        """The starts at which this person is free, and at no other meeting that is placed."""
        starts = self._free(case, who, name)
        for other, present in case.present.items():
            if who in present and other != name and len(case.starts[other]) == 1:
                starts = self._apart(case, other, name, starts, self.buffer(who))
        return starts

    def _overlaps(self, case: _OpenCase, name: str) -> Iterator[tuple[str, list[int]]]:
        """A start goes if it clashes with this meeting wherever this one is put."""
        for other, present in case.present.items():
            if other != name and (shared := case.present[name] & present):
                buffer = max(map(self.buffer, shared))
                yield other, self._apart(case, name, other, case.starts[other], buffer)

    def _apart(
        self, case: _OpenCase, name: str, other: str, starts: list[int], buffer: int
    ) -> list[int]:
        """Those of the other meeting's starts that leave this meeting some place."""
        meeting, rival = self.meetings[name], self.meetings[other]
        first, last = case.starts[name][0], case.starts[name][-1]
        if first == last and (meeting.repeat or rival.repeat):
            taken = Intervals((a - buffer, b + buffer) for a, b in self.spans(name, first))
            return [s for s in starts if not any(taken.overlap(*o) for o in self.spans(other, s))]
        low = bisect_right(starts, last - rival.duration - buffer)
        high = bisect_left(starts, first + meeting.duration + buffer)
        return starts[:low] + starts[high:] if low < high else starts

    def _orders(self, case: _OpenCase, name: str) -> Iterator[tuple[str, list[int]]]:
        """A start goes if no start of this meeting leaves the right gap."""
        for after, later in (pair for pair in self.orders if name in (pair[0].meeting, pair[1])):
            length, own = self.meetings[after.meeting].duration, case.starts[name]
            other, low, high = after.meeting, length + after.min_gap, length + after.most
            if name != later:
                other, low, high = later, -high, -low
            starts = case.starts[other]
            fit = (bisect_left(own, s + low) < bisect_right(own, s + high) for s in starts)
            yield other, list(compress(starts, fit))

    def _caps(self, case: _OpenCase, name: str) -> Iterator[tuple[str, list[int]]]:
        """A start goes if it breaks a cap, counting the meetings whose days are certain."""
        for who in case.present[name] & self.capped:
            theirs = [other for other in self.meetings if who in case.present[other]]
            loads = {n: [self.load(who, n, start) for start in case.starts[n]] for n in theirs}
            certain = {n: each[0] for n, each in loads.items() if each.count(each[0]) == len(each)}
            total, room = sum(certain.values(), Counter[date]()), self.constraints.room
            for other, each in loads.items():
                used = total - certain.get(other, Counter())
                fit = (all(used[d] + load[d] <= room(who, d) for d in load) for load in each)
                yield other, list(compress(case.starts[other], fit))

    def over_cap(self, case: _OpenCase, who: str) -> bool:
        if who not in self.capped:
            return False
        agenda = self.constraints.agendas[who]
        theirs = {n: starts for n, starts in case.starts.items() if who in case.present[n]}
        days = {agenda.day(a) for n in theirs for s in theirs[n] for a, _ in self.spans(n, s)}
        weights = [agenda.weight(span) for n in theirs for span in self.spans(n, theirs[n][0])]
        rooms = [max(self.constraints.room(who, day), 0) for day in days]
        return any(sum(w // u for w in weights) > sum(r // u for r in rooms) for u in {1, *weights})

    def over_capacity(self, case: _OpenCase, bound: cert.CapacityBound) -> bool:
        """Meetings that cannot overlap hold no more whole units than their stretches of time do."""
        names, pool, step = set(bound.crowd), set(bound.pool), self.grid.step
        if not names <= self.meetings.keys() or not pool <= self.constraints.agendas.keys():
            return False
        roles = {name: [[who] for who in case.present[name]] + case.groups[name] for name in names}
        if pool:
            exclusive = all(any(pool >= set(role) for role in roles[name]) for name in names)
            buffer = min(map(self.buffer, pool))
            lanes = [
                {n: self._able(case, who, n) for n in names if who in chain(*roles[n])}
                for who in pool
            ]
        else:
            shared = [case.present[a] & case.present[b] for a, b in combinations(names, 2)]
            exclusive, lanes = all(shared), [{name: case.starts[name] for name in names}]
            buffer = min((max(map(self.buffer, each)) for each in shared if each), default=0)
        # Starts are on the grid, so a meeting and its buffer use up whole steps.
        length = {n: -(-(self.meetings[n].duration + buffer) // step) * step for n in names}
        times = (Intervals((s, s + length[n]) for n in lane for s in lane[n]) for lane in lanes)
        unit = bound.unit * step
        room = sum((end - start) // unit for start, end in chain(*times))
        return exclusive and sum(each // unit for each in length.values()) > room


class _ClaimChecker:
    """Checks a claim for every reading of the doubts that agrees with a given one.

    What is claimed to work must pass `sure`. What is claimed not to work must fail `possible`.
    """

    def __init__(self, problem: Schedule, diaries: Diaries, reading: Reading) -> None:
        self.problem, self.diaries, self.reading = problem, diaries, reading
        self.sure = _Constraints(problem, diaries.agendas(reading, cautious=True))
        self.possible = _Constraints(problem, diaries.agendas(reading, cautious=False))
        self.doubt = bool(diaries.doubts.keys() - reading.keys())

    def under(self, reading: Reading) -> Self:
        doubts = self.diaries.doubts
        whole = reading.keys() == doubts.keys() and reading.items() >= self.reading.items()
        valid = whole and all(reading[name] in doubts[name].choices for name in doubts)
        _require(valid, "bad_reading", "a reading must settle each doubt, as its world does")
        return type(self)(self.problem, self.diaries, reading)

    def check(self, answer: Answer | None, proof: Evidence) -> Solved | NoSolution | Refuted:
        if isinstance(proof, cert.Conflict):
            _require(answer is None, "unexpected_answer", "a conflict goes with no answer")
            return self.conflict(proof)
        offered = answer.offered if answer else []
        _require(offered, "no_answer", "this certificate needs an answer")
        faults = [self.sure.violations(each) for each in offered]
        if isinstance(proof, cert.Found):
            _require(not any(faults), "broken", "; ".join(each.text for each in chain(*faults)))
            return self.found(offered)
        if proof.local is not None:
            self.meanings(proof.local, offered)
        if any(faults):
            faults = [self.possible.violations(each) for each in offered]
            fails = all(faults) if proof.local else any(faults)
            _require(fails, "in_doubt", "whether it works depends on the reading")
        return claims.proposal(self.problem, offered, proof.local, faults)

    def found(self, offered: list[Timetable]) -> Solved:
        problem, starts = self.problem, [tuple(sorted(each.starts().items())) for each in offered]
        _require(len(offered) <= (problem.options or 1), "too_many", "fewer were asked for")
        _require(len(set(starts)) == len(offered), "repeated", "a timetable is offered twice")
        on_grid = all(start in problem.grid for _, start in chain(*starts))
        _require(on_grid, "off_grid", "a start is not a multiple of the step")
        if len(problem.meetings) == 1:
            self.ranking(offered, [start for _, start in chain(*starts)])
        return claims.found(problem, offered)

    def ranking(self, offered: list[Timetable], picks: list[int]) -> None:
        """Each slot, at its worst, must beat each that is not yet offered, at its best."""
        (meeting,), wanted, sure = self.problem.meetings, self.problem.options, self.sure
        starts = (start for start in self.problem.grid if wanted or start < picks[0])
        rivals = {s: self.possible.shortfall(s) for s in starts if self.possible.suits(meeting, s)}
        overlapping: set[int] = set()
        for start, timetable in zip(picks, offered, strict=True):
            present, spans = timetable.meetings[0].attendees, sure.spans(meeting, start)
            exact = all((who in present) == sure.free(who, spans) for who in meeting.optional)
            _require(exact, "wrong_guests", "list exactly those optional attendees who are free")
            rivals.pop(start, None)
            own = start in overlapping, sure.shortfall(start, present), start
            best = min(((s in overlapping, each, s) for s, each in rivals.items()), default=own)
            unbeaten = own <= best if wanted else not rivals
            _require(unbeaten, "not_best", f"{spoken(best[2])} UTC beats {spoken(start)} UTC")
            overlapping |= {each for each in rivals if abs(each - start) < meeting.duration}
        _require(len(picks) == wanted or not rivals, "too_few", "more slots than these are free")

    def meanings(self, time: str, offered: Sequence[Timetable | None]) -> list[int]:
        """The two instants that a local time may mean. The timetables must start at them."""
        meanings = instants(time, clock.zone(self.problem.zone or "UTC"))
        starts = [each and list(each.starts().values()) for each in offered]
        twofold = len(meanings) == 2 and starts == [[each] for each in meanings]
        _require(twofold, "bad_meanings", f"the two starts are not the two meanings of {time}")
        return meanings

    def conflict(self, proof: cert.Conflict) -> NoSolution:
        problem, kept = self.problem, set(proof.constraints)
        known = kept <= set(problem.constraints) and len(kept) == len(proof.constraints)
        _require(known, "bad_conflict", "list only constraints of the problem, once each")
        _CaseChecker(self.possible.only(kept)).check(proof.cases)
        dropped = {witness.without for witness in proof.witnesses}
        apart = dropped <= kept and len(dropped) == len(proof.witnesses)
        _require(apart, "bad_witness", "each witness must drop another constraint of the conflict")
        for witness in proof.witnesses:
            rest = self.under(witness.reading).sure if witness.reading else self.sure
            faults = rest.only(kept - {witness.without}).violations(rest.place(witness.timetable))
            _require(not faults, "witness_fails", f"the witness without {witness.without} fails")
        change = None if proof.change is None else self.sure.place(proof.change)
        if len(problem.meetings) == 1:
            _require(change is None, "bad_change", "one meeting's change is not certified")
            change = self.sure.smallest_change()
        faults = self.sure.violations(change) if change else []
        _require(all(each.constraint for each in faults), "bad_change", "no easing allows it")
        verdict = claims.conflict(problem, kept, kept == dropped, self.doubt)
        if change:
            return claims.with_change(verdict, problem, change, faults, self.doubt)
        return verdict

    def gap(self, proof: cert.TwoReadings) -> Gap:
        one, other = worlds = proof.worlds
        doubts = self.diaries.doubts
        verdicts = [self.under(w.reading).check(w.answer, w.certificate) for w in worlds]
        differing = [name for name in doubts if one.reading[name] != other.reading[name]]
        ifs = [[f"{name} is {world.reading[name]}" for name in differing] for world in worlds]
        settle = [doubts[name].question for name in differing]
        differ = type(verdicts[0]) is not type(verdicts[1])
        proposal, also = (isinstance(world.certificate, cert.Proposed) for world in worlds)
        _require(proposal == also, "unlike_worlds", "check a proposal in both worlds or in neither")
        if (time := proof.local) is not None:
            _require(proposal, "bad_meanings", "only a proposal can have two meanings")
            for index, start in enumerate(self.meanings(time, [one.answer, other.answer])):
                # A timetable must fail because of its start, not for a mistake elsewhere in it.
                sure, meeting = self.under(worlds[index].reading).sure, self.problem.meetings[0]
                blameless = isinstance(verdicts[index], Refuted) and sure.suits(meeting, start)
                _require(not blameless, "other_fault", f"{spoken(start)} UTC is not what fails")
                ifs[index].append(f"{time} means {spoken(start)} UTC")
            differing.append(f"the meaning of {time}")
            settle.append(f"Ask which {time} is meant, and give its offset.")
        elif proposal:
            _require(one.answer == other.answer, "unlike_worlds", "check one proposal in both")
        else:
            differ = one.starts() != other.starts()
        _require(differ and differing, "no_gap", "the two readings give the same answer")
        parts = [f"The answer depends on {listed(differing)}."]
        parts += [f"If {listed(c)}: {v.claim}" for c, v in zip(ifs, verdicts, strict=True)]
        # Two right answers to "find one" are no gap.
        if self.problem.meetings[1:] and all(isinstance(each, Solved) for each in verdicts):
            _CaseChecker(self.sure).check(proof.unsafe or [])
            parts.append("No timetable avoids all the time that is in doubt.")
        else:
            _require(proof.unsafe is None, "stray_cases", "a case split has no place here")
        return Gap(" ".join(parts), settle=settle)


def verify(problem: Schedule, answer: Any, certificate: Any) -> Verdict:
    proof = _CERTIFICATE.validate_python(certificate)
    new = [
        m.start or m.limits or len({*chain(*m.groups)}) < len([*chain(*m.groups)])
        for m in problem.meetings
    ]
    if (
        problem.minimize
        or any(new)
        or any(p.rest or "weekly_cap" in p.caps for p in problem.everyone.values())
    ):
        return Rejected("the problem has a key that is not checked yet", "unchecked_key")
    given = None if answer is None else Answer.model_validate(answer)
    checker = _ClaimChecker(problem, diaries := problem.diaries(), {})
    try:
        if isinstance(proof, cert.TwoReadings):
            _require(given is None, "unexpected_answer", "two readings go with no answer")
            return replace(checker.gap(proof), warnings=diaries.outdated)
        verdict = checker.check(given, proof)
    except _BadEvidence as flaw:
        return Rejected(*flaw.args)
    claim = verdict.claim + claims.every_reading(diaries.doubts)
    text = summary(given.offered, problem.zone) if given else None
    return replace(verdict, claim=claim, text=text, warnings=diaries.outdated)


verifier = Verifier("schedule", Schedule, verify, shares=["calendars", "times", "problem model"])
