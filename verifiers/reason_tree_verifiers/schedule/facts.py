"""A problem under one reading of its doubts, and what a timetable breaks in it."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from reason_tree_verifiers.schedule import times
from reason_tree_verifiers.schedule.agenda import Agenda, Strain
from reason_tree_verifiers.schedule.calendars.diary import Diary, Reading
from reason_tree_verifiers.schedule.certificate import (
    Entry,
    Placement,
    Timetable,
    Unproven,
    require,
)
from reason_tree_verifiers.schedule.problem import Constraint, Meeting, Schedule
from reason_tree_verifiers.schedule.times import Span, duration_text, span_text, spoken
from reason_tree_verifiers.shared.wording import listed

_NEEDS = {"clash": (), "spacing": ("buffer",), "buffer": ("buffer", "busy")}
"""The constraints without which a strain does not count. The others need their own alone."""


class Fault(NamedTuple):
    """Something broken. It has no constraint where no easing could mend it."""

    text: str
    constraint: Constraint | None = None
    amount: str = ""
    """By how much, in words."""


class Facts:
    """`Agenda` says what `cautious` means. `kept` names the constraints that apply, if not all."""

    def __init__(
        self,
        problem: Schedule,
        diaries: dict[str, Diary],
        reading: Reading,
        *,
        cautious: bool,
    ) -> None:
        self.problem = problem
        self.all = frozenset(problem.constraints)
        self.agendas = {
            name: Agenda(name, problem, diaries[name], reading, cautious=cautious)
            for name in problem.everyone
        }

    def spans(self, meeting: Meeting, start: int) -> list[Span]:
        """Its occurrences, or none if it cannot start then and stay inside the window."""
        first, last = self.problem.span
        if meeting.repeat and start + meeting.repeat.shortest > last:
            return []
        spans = [(s, s + meeting.duration) for s in self.problem.occurrences(meeting, start)]
        return spans if spans and first <= start and spans[-1][1] <= last else []

    def slots(self, meeting: Meeting) -> Iterator[list[Span]]:
        return filter(None, (self.spans(meeting, start) for start in self.problem.grid))

    def strains(
        self, name: str, spans: Sequence[Span], kept: Collection[Constraint] | None = None
    ) -> Iterator[Strain]:
        for strain in self.agendas[name].strains(spans):
            needs = _NEEDS.get(strain.kind, (strain.kind,))
            if kept is None or all((kind, name) in kept for kind in needs):
                yield strain

    def free(
        self, name: str, spans: Sequence[Span], kept: Collection[Constraint] | None = None
    ) -> bool:
        return not any(self.strains(name, spans, kept))

    def suits(
        self, meeting: Meeting, spans: Sequence[Span], kept: Collection[Constraint] | None = None
    ) -> bool:
        return all(self.free(name, spans, kept) for name in meeting.attendees) and all(
            any(self.free(name, spans, kept) for name in group) for group in meeting.groups
        )

    def faults(
        self, timetable: Timetable, kept: Collection[Constraint] | None = None
    ) -> list[Fault]:
        """All that is wrong with it, whatever the grid."""
        series = by_meeting(timetable)
        held = {meeting.name for meeting in self.problem.held(self.all if kept is None else kept)}
        faults = [
            Fault(f"no meeting is named {n!r}") for n in series if n not in self.problem.named
        ]
        for meeting in self.problem.meetings:
            if meeting.name in series:
                faults += map(Fault, self._misshapen(meeting, series[meeting.name]))
                faults += self._disordered(meeting, series, kept)
            elif meeting.name in held:
                faults.append(Fault(f"{meeting.name} is left out", ("meeting", meeting.name)))
        first, last = self.problem.surroundings
        theirs: dict[str, list[Span]] = {name: [] for name in self.agendas}
        for entry in timetable.meetings:
            start, end = span_of(entry)
            if first <= start < end <= last:
                for name in theirs.keys() & entry.attendees:
                    theirs[name].append((start, end))
        for name, agenda in self.agendas.items():
            for strain in self.strains(name, theirs[name], kept):
                kind = {"spacing": "buffer", "clash": None}.get(strain.kind, strain.kind)
                constraint = (kind, name) if kind else None
                faults.append(Fault(agenda.complaint(strain), constraint, agenda.excess(strain)))
        return faults

    def timetable(self, placements: Sequence[Placement]) -> Timetable:
        """The placements written out in full. They must be on the grid."""
        entries = []
        for each in placements:
            require(each.meeting in self.problem.named, f"no meeting is named {each.meeting!r}")
            meeting, start = self.problem.named[each.meeting], instant_of(each.start)
            spans = self.spans(meeting, start)
            require(spans and start in self.problem.grid, f"{each.start} is not a start on offer")
            require(len(each.chosen) == len(meeting.groups), "choose one for each group")
            entries += entries_of(meeting, spans, meeting.attendees + each.chosen)
        return Timetable(meetings=entries)

    def _misshapen(self, meeting: Meeting, entries: list[Entry]) -> Iterator[str]:
        name, present = meeting.name, entries[0].attendees
        spans = [span_of(entry) for entry in entries]
        outside = False
        for start, end in spans:
            if end - start != meeting.duration:
                yield f"{name} at {spoken(start)} UTC must last {duration_text(meeting.duration)}"
            if min(start, end) < self.problem.span[0] or max(start, end) > self.problem.span[1]:
                window, outside = span_text(*self.problem.span), True
                yield f"{name} at {span_text(start, end)} is outside the window ({window})"
        due = self.problem.occurrences(meeting, spans[0][0])
        if not due:
            yield f"{name} cannot repeat as asked from {spoken(spans[0][0])} UTC"
        elif [start for start, _ in spans] != due:
            yield f"{name} must occur exactly at {listed([spoken(each) for each in due])} UTC"
        if any(sorted(entry.attendees) != sorted(set(present)) for entry in entries):
            yield f"{name} must list the same attendees each time, once each"
        yield from (f"{name} lacks {each}" for each in meeting.attendees if each not in present)
        yield from (
            f"{who} is not invited to {name}" for who in present if who not in meeting.invited
        )
        for group in meeting.groups:
            if (count := len(set(group) & set(present))) != 1:
                # Calendars are read for the window alone.
                none_free = not (count or outside or any(self.free(each, spans) for each in group))
                has = "none of them is free then" if none_free else f"it has {count}"
                yield f"{name} needs one of {listed(group, 'or')}, and {has}"

    def _disordered(
        self, meeting: Meeting, series: dict[str, list[Entry]], kept: Collection[Constraint] | None
    ) -> Iterator[Fault]:
        for after in meeting.after:
            constraint = ("order", after.meeting, meeting.name)
            if after.meeting in series and (kept is None or constraint in kept):
                gap = span_of(series[meeting.name][0])[0] - span_of(series[after.meeting][0])[1]
                if gap < after.min_gap:
                    limit = f"at least {duration_text(after.min_gap)} " if after.min_gap else ""
                    seconds = after.min_gap - gap
                elif after.max_gap is not None and gap > after.max_gap:
                    limit, seconds = f"at most {duration_text(after.max_gap)} ", gap - after.max_gap
                else:
                    continue
                text = f"{meeting.name} must start {limit}after {after.meeting} ends"
                yield Fault(text, constraint, duration_text(seconds))


def by_meeting(timetable: Timetable) -> dict[str, list[Entry]]:
    series: dict[str, list[Entry]] = {}
    for entry in sorted(timetable.meetings, key=lambda entry: entry.start):
        series.setdefault(entry.name, []).append(entry)
    return series


def instant_of(stamp: str) -> int:
    try:
        return int(datetime.fromisoformat(stamp).timestamp())
    except ValueError:
        raise Unproven(f"{stamp} is not a time") from None


def span_of(entry: Entry) -> Span:
    return instant_of(entry.start), instant_of(entry.end)


def entries_of(meeting: Meeting, spans: Sequence[Span], attendees: list[str]) -> list[Entry]:
    return [
        Entry(name=meeting.name, start=times.stamp(s), end=times.stamp(e), attendees=attendees)
        for s, e in spans
    ]
