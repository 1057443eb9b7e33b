"""Check an answer against its certificate: first the constraints, then what is claimed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain
from typing import Any, Self

from pydantic import TypeAdapter

from reason_tree.contract import Gap, NoSolution, Refuted, Rejected, Solved, Verdict, Verifier
from reason_tree_verifiers.schedule import certificate as cert
from reason_tree_verifiers.schedule import claims
from reason_tree_verifiers.schedule.bounds import CaseChecker, objective
from reason_tree_verifiers.schedule.certificate import Answer, Evidence, require
from reason_tree_verifiers.schedule.claims import Violation
from reason_tree_verifiers.schedule.problem import Constraint, Schedule
from reason_tree_verifiers.shared.calendars.diary import Reading
from reason_tree_verifiers.shared.calendars.meetings import Meeting
from reason_tree_verifiers.shared.calendars.people import Agenda, Diaries, surroundings
from reason_tree_verifiers.shared.calendars.pools import matching, pools
from reason_tree_verifiers.shared.times import clock
from reason_tree_verifiers.shared.times.clock import Interval, duration_text, span_text, spoken
from reason_tree_verifiers.shared.times.intervals import Intervals
from reason_tree_verifiers.shared.times.notation import instants
from reason_tree_verifiers.shared.times.timetable import Occurrence, Timetable, written_out
from reason_tree_verifiers.shared.wording import listed

_CERTIFICATE = TypeAdapter[cert.Certificate](cert.Certificate, config={"defer_build": True})


@dataclass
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

    def off_hours(self, meeting: Meeting, spans: Sequence[Interval]) -> int:
        """The seconds that the meeting's own hours must grow by."""
        applies = meeting.hours and ("meeting_hours", meeting.name) not in self.dropped
        return sum(self.problem.hours(meeting).stretch(*span) for span in spans) if applies else 0

    def holds(self, meeting: Meeting, who: str) -> bool:
        fits = self.agendas[who].person.holds(meeting.size)
        return fits or ("size", meeting.name) in self.dropped

    def spacing(self, kind: str, who: str) -> int:
        """Their `buffer` or their `rest`."""
        return 0 if (kind, who) in self.dropped else getattr(self.agendas[who].person, kind) or 0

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

    def breaches(self, who: str, spans: Sequence[Interval]) -> Iterator[claims.Breach]:
        """Each constraint of theirs that these meetings, which are in order, break."""
        agenda, buffer, latest = self.agendas[who], self.spacing("buffer", who), 0
        layers = [] if ("busy", who) in self.dropped else agenda.busy
        for at, (start, end) in enumerate(spans):
            if ("hours", who) not in self.dropped and (seconds := self.outside(who, (start, end))):
                yield "hours", seconds, at, at
            if taken := _taken(layers, start, end):
                yield "busy", taken, at, at
            if buffer and (seconds := _taken(layers, start - buffer, end + buffer) - taken):
                yield "buffer", seconds, at, at
            # Of the meetings before it, take the one that ends last and the one that starts last.
            for other in {latest, at - 1} if at else ():
                if start < spans[other][1]:
                    yield "clash", min(end, spans[other][1]) - start, at, other
            for kind in ("buffer", "rest") if at and start >= spans[latest][1] else ():
                if (seconds := spans[latest][1] + self.spacing(kind, who) - start) > 0:
                    yield kind, seconds, at, latest
            latest = at if end > spans[latest][1] else latest
        for kind in (each for each in agenda.person.caps if (each, who) not in self.dropped):
            used = agenda.usage(spans)
            for period, at in {agenda.period(kind, s[0]): at for at, s in enumerate(spans)}.items():
                if (over := used[period] - agenda.room(*period)) > 0:
                    (start, end), weight = spans[at], agenda.person.weight(kind, spans[at])
                    yield kind, over * (end - start) // weight, at, at

    def free(self, who: str, spans: Sequence[Interval]) -> bool:
        return not any(self.breaches(who, spans))

    def can(self, meeting: Meeting, who: str, spans: Sequence[Interval]) -> bool:
        return self.holds(meeting, who) and self.free(who, spans)

    def suits(self, meeting: Meeting, start: int) -> bool:
        spans = self.spans(meeting, start)
        can = partial(self.can, meeting, spans=spans)
        if not spans or self.off_hours(meeting, spans) or not all(map(can, meeting.attendees)):
            return False
        return matching(meeting.groups, filter(can, chain(*meeting.groups))) is not None

    def shortfall(self, start: int, among: list[str] | None = None) -> tuple[int, int]:
        """How many optional attendees are absent, and how many attendees prefer other hours."""
        (meeting,) = self.problem.meetings
        spans = self.spans(meeting, start)
        dislike = cache(lambda who: any(self.outside(who, s, preferred=True) for s in spans))
        members = sorted(among or chain(*meeting.groups), key=dislike)
        chosen = matching(meeting.groups, (w for w in members if self.can(meeting, w, spans))) or []
        guests = [who for who in meeting.optional if self.can(meeting, who, spans)]
        displeased = sum(map(dislike, meeting.attendees + chosen + guests))
        return len(meeting.optional) - len(guests), displeased

    def smallest_change(self) -> Timetable | None:
        """The first slot that costs the fewest minutes, and then the fewest people."""
        (meeting,), least, best = self.problem.meetings, None, None
        fitting = sorted({who for who in chain(*meeting.roles) if self.holds(meeting, who)})
        for spans in filter(None, (self.spans(meeting, s) for s in self.problem.starts(meeting))):
            strain = {who: sum(each[1] for each in self.breaches(who, spans)) for who in fitting}
            present = matching(meeting.roles, sorted(fitting, key=strain.__getitem__))
            costs = [self.off_hours(meeting, spans), *(strain[who] for who in present or ())]
            cost = sum(costs), sum(map(bool, costs))
            if present and (least is None or cost < least):
                least, best = cost, Timetable(meetings=written_out(meeting.name, spans, present))
        return best

    def place(self, placements: list[cert.Placement]) -> Timetable:
        entries = []
        for each in placements:
            require(each.meeting in self.problem.named, "bad_placement", "no such meeting")
            meeting, start = self.problem.named[each.meeting], clock.instant_of(each.start)
            spans = self.spans(meeting, start) if start in self.problem.grid else []
            require(spans, "off_grid", f"{each.start} is not a start on offer")
            require(len(each.chosen) == len(meeting.groups), "bad_placement", "choose one a group")
            entries += written_out(meeting.name, spans, meeting.attendees + each.chosen)
        return Timetable(meetings=entries)

    def violations(self, timetable: Timetable) -> list[Violation]:
        """All that is wrong with it. Its starts need not be on the grid."""
        problem, series = self.problem, timetable.series()
        found = [Violation(f"no meeting is named {n!r}") for n in series if n not in problem.named]
        for name, meeting in problem.named.items():
            if name in series:
                found += map(Violation, self._malformed(meeting, series[name]))
                found += self._misplaced(meeting, series)
            elif ("meeting", name) not in self.dropped:
                found.append(Violation(f"{name} is left out", ("meeting", name)))
        first, last = surroundings(problem.span)
        theirs: dict[str, list[tuple[Interval, str]]] = {who: [] for who in self.agendas}
        for (start, end), name, people in sorted(
            (e.span, e.name, e.attendees) for e in timetable.meetings
        ):
            for who in theirs.keys() & people if first <= start < end <= last else ():
                theirs[who].append(((start, end), name))
        for who, entries in theirs.items():
            breaches = self.breaches(who, [span for span, _ in entries])
            found += [claims.violation(problem, self.agendas[who], entries, b) for b in breaches]
        return found

    def _malformed(self, meeting: Meeting, series: list[Occurrence]) -> Iterator[str]:
        name, present, spans = meeting.name, series[0].attendees, [each.span for each in series]
        window, zone, outside = self.problem.span, self.problem.clock, False
        at = partial(claims.at, self.problem)
        for span in spans:
            if span[1] - span[0] != meeting.duration:
                yield f"{name} at {at(span[0])} must last {duration_text(meeting.duration)}"
            if min(span) < window[0] or max(span) > window[1]:
                outside = True
                when, allowed = span_text(*span, zone), span_text(*window, zone)
                yield f"{name} at {when} is outside the window ({allowed})"
        if meeting.start and spans[0][0] not in (fixed := self.problem.starts(meeting)):
            yield f"{name} must start at {at(fixed[0])}"
        due = [start for start, _ in self.problem.occurrences(meeting, spans[0][0])]
        if not due:
            yield f"{name} cannot repeat as asked from {at(spans[0][0])}"
        elif [start for start, _ in spans] != due:
            yield f"{name} must occur exactly at {at(*due)}"
        if any(sorted(each.attendees) != sorted(set(present)) for each in series):
            yield f"{name} must list the same attendees each time, once each"
        yield from (f"{name} lacks {who}" for who in meeting.attendees if who not in present)
        yield from (f"{w} is not invited to {name}" for w in present if w not in meeting.invited)
        for pool in pools(meeting.groups):
            members = [*dict.fromkeys(chain(*pool))]
            sent = [who for who in members if who in present]
            if len(sent) != len(pool) or not matching(pool, sent):
                # Outside the window no calendar was read, so nobody is known to be busy.
                none_free = not (sent or outside or any(self.free(who, spans) for who in members))
                yield claims.unstaffed(name, pool, sent, none_free=none_free)

    def _misplaced(
        self, meeting: Meeting, series: dict[str, list[Occurrence]]
    ) -> Iterator[Violation]:
        name, own, (first, last) = meeting.name, series[meeting.name], self.problem.span
        for span in (each.span for each in own if first <= each.span[0] < each.span[1] <= last):
            if seconds := self.off_hours(meeting, [span]):
                when = span_text(*span, self.problem.clock)
                text = f"{name} at {when} is outside its hours ({meeting.hours})"
                yield Violation(text, ("meeting_hours", name), duration_text(seconds))
        for who in own[0].attendees:
            if who in self.agendas and not self.holds(meeting, who):
                seats = f"{who} holds {self.agendas[who].person.capacity}"
                yield Violation(f"{name} is for {meeting.size}, and {seats}", ("size", name))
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
        require(valid, "bad_reading", "a reading must settle each doubt, as its world does")
        return type(self)(self.problem, self.diaries, reading)

    def check(self, answer: Answer | None, proof: Evidence) -> Solved | NoSolution | Refuted:
        if isinstance(proof, cert.Conflict):
            require(answer is None, "unexpected_answer", "a conflict goes with no answer")
            return self.conflict(proof)
        offered = answer.offered if answer else []
        require(offered, "no_answer", "this certificate needs an answer")
        faults = [self.sure.violations(each) for each in offered]
        if isinstance(proof, cert.Found):
            require(not any(faults), "broken", "; ".join(each.text for each in chain(*faults)))
            return self.priced(self.found(offered), offered, proof.floors)
        if proof.local is not None:
            self.meanings(proof.local, offered)
        if any(faults):
            faults = [self.possible.violations(each) for each in offered]
            fails = all(faults) if proof.local else any(faults)
            require(fails, "in_doubt", "whether it works depends on the reading")
            return claims.refutation(self.problem, offered, proof.local, faults)
        verdict = claims.proposal(self.problem, offered, proof.local)
        return self.priced(verdict, offered, proof.floors)

    def priced(self, verdict: Solved, offered: list[Timetable], floors: list[cert.Floor]) -> Solved:
        """Several timetables have no one cost, so none is stated."""
        on_grid = all(start in self.problem.grid for start in offered[0].starts().values())
        require(on_grid or not floors, "off_grid", "a floor holds only for starts on the grid")
        found = None if offered[1:] else objective(self.possible, offered[0], floors)
        return claims.with_objective(verdict, self.problem, found) if found else verdict

    def found(self, offered: list[Timetable]) -> Solved:
        problem, starts = self.problem, [tuple(sorted(each.starts().items())) for each in offered]
        require(len(offered) <= (problem.options or 1), "too_many", "fewer were asked for")
        require(len(set(starts)) == len(offered), "repeated", "a timetable is offered twice")
        on_grid = all(start in problem.grid for _, start in chain(*starts))
        require(on_grid, "off_grid", "a start is not a multiple of the step")
        if problem.ranks_slots:
            self.ranking(offered, [start for _, start in chain(*starts)])
        return claims.found(problem, offered)

    def ranking(self, offered: list[Timetable], picks: list[int]) -> None:
        """Each slot, at its worst, must beat each that is not yet offered, at its best."""
        (meeting,), wanted, sure = self.problem.meetings, self.problem.options, self.sure
        starts = (start for start in self.problem.starts(meeting) if wanted or start < picks[0])
        rivals = {s: self.possible.shortfall(s) for s in starts if self.possible.suits(meeting, s)}
        overlapping: set[int] = set()
        for start, timetable in zip(picks, offered, strict=True):
            present, spans = timetable.meetings[0].attendees, sure.spans(meeting, start)
            exact = all((w in present) == sure.can(meeting, w, spans) for w in meeting.optional)
            require(exact, "wrong_guests", "list exactly those optional attendees who are free")
            rivals.pop(start, None)
            own = start in overlapping, sure.shortfall(start, present), start
            best = min(((s in overlapping, each, s) for s, each in rivals.items()), default=own)
            unbeaten = own <= best if wanted else not rivals
            require(unbeaten, "not_best", f"{spoken(best[2])} UTC beats {spoken(start)} UTC")
            overlapping |= {each for each in rivals if abs(each - start) < meeting.duration}
        require(len(picks) == wanted or not rivals, "too_few", "more slots than these are free")

    def meanings(self, time: str, offered: Sequence[Timetable | None]) -> list[int]:
        """The two instants that a local time may mean. The timetables must start at them."""
        meanings = instants(time, clock.zone(self.problem.zone or "UTC"))
        starts = [each and list(each.starts().values()) for each in offered]
        twofold = len(meanings) == 2 and starts == [[each] for each in meanings]
        require(twofold, "bad_meanings", f"the two starts are not the two meanings of {time}")
        return meanings

    def conflict(self, proof: cert.Conflict) -> NoSolution:
        problem, kept = self.problem, set(proof.constraints)
        known = kept <= set(problem.constraints) and len(kept) == len(proof.constraints)
        require(known, "bad_conflict", "list only constraints of the problem, once each")
        CaseChecker(self.possible.only(kept)).check(proof.cases)
        dropped = {witness.without for witness in proof.witnesses}
        apart = dropped <= kept and len(dropped) == len(proof.witnesses)
        require(apart, "bad_witness", "each witness must drop another constraint of the conflict")
        for witness in proof.witnesses:
            rest = self.under(witness.reading).sure if witness.reading else self.sure
            faults = rest.only(kept - {witness.without}).violations(rest.place(witness.timetable))
            require(not faults, "witness_fails", f"the witness without {witness.without} fails")
        change = None if proof.change is None else self.sure.place(proof.change)
        if len(problem.meetings) == 1:
            require(change is None, "bad_change", "one meeting's change is not certified")
            change = self.sure.smallest_change()
        faults = self.sure.violations(change) if change else []
        require(all(each.constraint for each in faults), "bad_change", "no easing allows it")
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
        require(proposal == also, "unlike_worlds", "check a proposal in both worlds or in neither")
        if (time := proof.local) is not None:
            require(proposal, "bad_meanings", "only a proposal can have two meanings")
            for index, start in enumerate(self.meanings(time, [one.answer, other.answer])):
                # A timetable must fail because of its start, not for a mistake elsewhere in it.
                sure, meeting = self.under(worlds[index].reading).sure, self.problem.meetings[0]
                blameless = isinstance(verdicts[index], Refuted) and sure.suits(meeting, start)
                require(not blameless, "other_fault", f"{spoken(start)} UTC is not what fails")
                ifs[index].append(f"{time} means {spoken(start)} UTC")
            differing.append(f"the meaning of {time}")
            settle.append(f"Ask which {time} is meant, and give its offset.")
        elif proposal:
            require(one.answer == other.answer, "unlike_worlds", "check one proposal in both")
        else:
            differ = one.starts() != other.starts()
        require(differ and differing, "no_gap", "the two readings give the same answer")
        parts = [f"The answer depends on {listed(differing)}."]
        parts += [f"If {listed(c)}: {v.claim}" for c, v in zip(ifs, verdicts, strict=True)]
        # Two right answers to "find one" are no gap.
        if not self.problem.ranks_slots and all(isinstance(each, Solved) for each in verdicts):
            CaseChecker(self.sure).check(proof.unsafe or [])
            parts.append("No timetable avoids all the time that is in doubt.")
        else:
            require(proof.unsafe is None, "stray_cases", "a case split has no place here")
        return Gap(" ".join(parts), settle=settle)


def verify(problem: Schedule, answer: Any, certificate: Any) -> Verdict:
    proof = _CERTIFICATE.validate_python(certificate)
    given = None if answer is None else Answer.model_validate(answer)
    checker = _ClaimChecker(problem, diaries := problem.diaries(), {})
    try:
        if isinstance(proof, cert.TwoReadings):
            require(given is None, "unexpected_answer", "two readings go with no answer")
            return replace(checker.gap(proof), warnings=diaries.outdated)
        verdict = checker.check(given, proof)
    except cert.ScheduleFlaw as flaw:
        return Rejected(*flaw.args)
    claim = verdict.claim + claims.every_reading(diaries.doubts)
    text = verdict.text or (problem.summary(given.offered) if given else None)
    return replace(verdict, claim=claim, text=text, warnings=diaries.outdated)


_SHARED = ["calendars", "times", "problem model"]
verifier = Verifier("schedule", Schedule, verify, version="2", shares=_SHARED)
