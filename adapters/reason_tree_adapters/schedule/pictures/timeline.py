"""A row for each person and room: their hours, their busy time, their meetings and any clash."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from reason_tree.contract import Bars, Span
from reason_tree_adapters.schedule.sheets.rows import NO_ZONE
from reason_tree_verifiers.schedule.problem import Schedule
from reason_tree_verifiers.shared.times.clock import DAY, HOUR, WEEK, Interval, instant_of
from reason_tree_verifiers.shared.times.intervals import Intervals, weekly
from reason_tree_verifiers.shared.times.timetable import Occurrence

MAX_ROWS = 24
MAX_CHARTS = 3
_Rows = dict[str, list[Span]]


class Timeline:
    def __init__(self, problem: Schedule, details: dict[str, Any], with_files: set[str]) -> None:
        self.problem, self._details, self._with_files = problem, details, with_files

    def of_branch(self, state: dict[str, Any] | None) -> Bars:
        """A node is about one meeting's starts. Who else comes is not decided yet."""
        if not state:
            return self.of_answers([])
        meeting = self.problem.named[state["name"]]
        span = instant_of(state["start"]), instant_of(state["end"])
        exact = span[1] - span[0] == meeting.duration
        mark = Span(*span, "marked", meeting.name if exact else f"{meeting.name}, sometime in here")
        rows: _Rows = {who: [mark] * (who in meeting.attendees) for who in meeting.invited}
        top = [] if meeting.attendees else [(meeting.name, [mark])]
        bars = self._bars(rows, self._around([span]), "Who is busy when")
        return bars._replace(rows=[*top, *bars.rows])

    def of_answers(self, offered: Sequence[list[Occurrence]]) -> Bars:
        rows = self._marks(offered)
        invited = (who for meeting in self.problem.meetings for who in meeting.invited)
        rows |= {who: [] for who in invited if who not in rows}
        if len(rows) > MAX_ROWS and (
            rooms := {w: rows[w] for w in self.problem.rooms if w in rows}
        ):
            rows = rooms  # A conference is read by its rooms.
        spans = [entry.span for entries in offered for entry in entries]
        return self._bars(rows, self._around(spans), "Who is busy when")

    def of_faults(self, offered: Sequence[list[Occurrence]], title: str = "") -> list[Bars]:
        """The first days with a clash and, where there are many people, only those who have one."""
        rows, clashes = self._marks(offered), dict[str, list[Span]]()
        for entries in offered:
            for who, marks in self._marks([entries]).items():
                if found := self._clashes(who, marks):
                    clashes.setdefault(who, []).extend(found)
        spans = sorted((int(a), int(b)) for each in clashes.values() for a, b, *_ in each)
        if not spans:
            return [self.of_answers(offered)]
        days: list[list[Interval]] = []
        for span in spans:
            if not days or span[0] >= days[-1][0][0] + 14 * HOUR:
                days.append([])
            days[-1].append(span)
        charts = []
        for day in days[:MAX_CHARTS]:
            start, end = axis = _padded(day[0][0], max(end for _, end in day), 8 * HOUR)
            hit = [w for w in clashes if any(s.start < end and s.end > start for s in clashes[w])]
            shown = hit if len(rows) > 10 else rows
            drawn = {who: rows[who] + clashes.get(who, []) for who in shown}
            charts.append(self._bars(drawn, axis, title or "Where it clashes"))
        if days[MAX_CHARTS:]:
            charts[-1] = charts[-1]._replace(legend="later clashes are not drawn")
        return charts

    def _marks(self, offered: Sequence[list[Occurrence]]) -> _Rows:
        rows: _Rows = {}
        for entry in (entry for entries in offered for entry in entries):
            mark = Span(*entry.span, "marked", entry.name)
            for who in entry.attendees:
                rows.setdefault(who, []).append(mark)
        return {who: rows[who] for who in self.problem.everyone if who in rows}

    def _clashes(self, who: str, marks: list[Span]) -> list[Span]:
        busy, found = self._recorded("busy", who), []
        spans = sorted((int(mark.start), int(mark.end), mark.label) for mark in marks)
        first, last = self.problem.span
        working = self._working(who, (first, last))
        reached, by = 0, ""
        for start, end, name in spans:
            found += [Span(*p, "clash", f"{name}, while busy") for p in busy.within(start, end)]
            off = working.gaps(max(start, first), min(end, last)) if working else []
            found += [Span(*part, "clash", f"{name}, outside their hours") for part in off]
            if start < reached:
                found.append(Span(start, min(end, reached), "clash", f"{by} and {name}"))
            reached, by = max((reached, by), (end, name))
        return found

    def _around(self, spans: list[Interval]) -> Interval:
        """A day around one meeting; otherwise up to a week."""
        first, last = self.problem.span
        if not spans:
            return first, min(last, first + WEEK)
        start = min(spans)[0]
        end = max(end for begins, end in spans if begins < start + 6 * DAY)
        low, high = _padded(start, end, DAY)
        return max(low, min(first, start)), min(high, max(last, end))

    def _bars(self, marks: _Rows, axis: Interval, title: str) -> Bars:
        first, last = self.problem.span
        # A mistyped year would have centuries of working hours drawn.
        start, end = axis = axis[0], min(axis[1], axis[0] + last - first + WEEK)
        rows = []
        for who in list(marks)[:MAX_ROWS]:
            spans = [*self._background(who, axis), *marks[who]]
            rows.append((who, [span for span in spans if span.start < end and span.end > start]))
        legend = f"the first {MAX_ROWS} of {len(marks):,} people and rooms" * (
            len(marks) > MAX_ROWS
        )
        source = self.problem.source
        zone = "" if source and NO_ZONE in source.notes else self.problem.clock or "UTC"
        return Bars(start, end, rows, (), legend, title, zone)

    def _background(self, who: str, axis: Interval) -> Iterable[Span]:
        person, working = self.problem.everyone[who], self._working(who, axis)
        yield from (
            Span(*gap, "muted", "off hours") for gap in (working.gaps(*axis) if working else ())
        )
        yield from (Span(*span, "solid", "busy") for span in self._recorded("busy", who))
        unrecorded = "in_doubt" not in self._details  # As in a result of an earlier release.
        if not person.zone and (person.hours or (person.busy and unrecorded)):
            yield Span(*axis, "unknown", "their zone is unknown")
        else:
            yield from (Span(*s, "unknown", "may be busy") for s in self._recorded("in_doubt", who))
        if person.busy or who in self._with_files:
            outside = Intervals([self.problem.span]).gaps(*axis)
            yield from (Span(*gap, "unknown", "outside the window") for gap in outside)

    def _working(self, who: str, axis: Interval) -> Intervals | None:
        person = self.problem.everyone[who]
        return weekly(person.hours, person.zone, axis) if person.hours and person.zone else None

    def _recorded(self, kind: str, who: str) -> Intervals:
        stamps: Collection[list[str]] = self._details.get(kind, {}).get(who, ())
        return Intervals((instant_of(start), instant_of(end)) for start, end in stamps)


def _padded(start: int, end: int, least: int) -> Interval:
    pad = max((least - (end - start)) // 2, 2 * HOUR)
    return (start - pad) // HOUR * HOUR, -(-(end + pad) // HOUR) * HOUR
