"""What the answer's own lines do not show: other zones, a rota by day, and an objective's parts."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from reason_tree.contract import Bars, Picture, Span, Table
from reason_tree_verifiers.schedule.problem import Schedule
from reason_tree_verifiers.shared.times.clock import MINUTE, local, span_text, spoken
from reason_tree_verifiers.shared.times.intervals import Intervals, weekly
from reason_tree_verifiers.shared.times.timetable import Occurrence
from reason_tree_verifiers.shared.wording import count, some

MAX_ROWS = 100
MAX_SHIFTS = 6


def _table(columns: list[str], rows: list[list[str]], title: str) -> Table:
    if rest := rows[MAX_ROWS:]:
        rows = [*rows[:MAX_ROWS], [f"and {len(rest):,} more", *[""] * (len(columns) - 1)]]
    return Table(columns, rows, title)


def elsewhere(problem: Schedule, offered: Sequence[list[Occurrence]]) -> list[Table]:
    """For those in another zone than the answer's. Of a series, only where its time changes."""
    rows, seen = [], set[object]()
    for number, entries in enumerate(offered, 1):
        for entry in entries:
            label, zones = f"({number}) " * (len(offered) > 1) + entry.name, dict[str, list[str]]()
            for who in entry.attendees:
                if (zone := problem.everyone[who].zone) and zone != (problem.clock or "UTC"):
                    zones.setdefault(zone, []).append(who)
            for zone, people in zones.items():
                if (time := (label, zone, local(entry.span[0], zone).time())) not in seen:
                    seen.add(time)
                    rows.append([label, some(people), span_text(*entry.span, zone)])
    return [_table(["Meeting", "Who", "Their time"], rows, "In other zones")] if rows else []


def after_the_change(problem: Schedule, entries: list[Occurrence]) -> Table:
    rows = [[e.name, span_text(*e.span, problem.clock), some(e.attendees)] for e in entries]
    return _table(["Meeting", "When", "Who"], rows, "After the change")


def rota(problem: Schedule, entries: list[Occurrence]) -> Table | None:
    """Days by shifts, if every meeting is a duty at a fixed time that a pool staffs."""
    if not all(meeting.start and meeting.one_of for meeting in problem.meetings):
        return None
    days: dict[str, dict[str, list[str]]] = {}
    for entry in sorted(entries, key=lambda each: each.start):
        start, end = (local(instant, problem.clock) for instant in entry.span)
        rotating = re.fullmatch(r"(.+) \d{4}-\d\d-\d\d", entry.name)
        shift = rotating[1] if rotating else f"{start:%H:%M}-{end:%H:%M}"
        day = days.setdefault(spoken(entry.span[0], problem.clock)[: len("Mon 2027-01-04")], {})
        day.setdefault(shift, []).extend(w for w in entry.attendees if w in problem.people)
    shifts = [*dict.fromkeys(shift for day in days.values() for shift in day)]
    if len(days) < 2 or len(shifts) > MAX_SHIFTS:
        return None
    rows = [[day, *(", ".join(on.get(each, ())) for each in shifts)] for day, on in days.items()]
    return _table(["Day", *shifts], rows, "The rota")


def aims(problem: Schedule, entries: list[Occurrence]) -> Iterator[Picture]:
    """Each objective's parts. A rota's load is shown even where it is not minimized."""
    is_rota = len(entries) > 1 and all(each.one_of for each in problem.meetings)
    if problem.pooled and ("load" in problem.minimize or is_rota):
        yield _load(problem, entries)
    if "moves" in problem.minimize and (moved := _moves(problem, entries)):
        yield _table(["Meeting", "From", "To"], moved, f"What moves ({problem.clock or 'UTC'})")
    if "inconvenience" in problem.minimize and (parts := _inconvenience(problem, entries)):
        yield _table(["Who", "Their time", "Minutes"], parts, "Outside preferred hours")


def _in_a_role(problem: Schedule, entry: Occurrence) -> list[str]:
    return [who for who in entry.attendees if who not in problem.named[entry.name].optional]


def _load(problem: Schedule, entries: list[Occurrence]) -> Bars:
    loads = Counter(who for entry in entries for who in _in_a_role(problem, entry))
    people = sorted((w for w in problem.people if w in problem.pooled), key=lambda w: -loads[w])
    most = max(loads[people[0]], 1)
    rows = []
    for who in people[:MAX_ROWS]:
        bar = Span(0, loads[who], "marked", count(loads[who], "meeting"))
        rows.append((f"{who}: {loads[who]}", [bar] if loads[who] else []))
    return Bars(0, most, rows, [(0, "0"), (most, str(most))], title="Load")


def _moves(problem: Schedule, entries: list[Occurrence]) -> list[list[str]]:
    starts = {e.name: e.span[0] for e in sorted(entries, key=lambda e: e.start, reverse=True)}
    was = {m.name: problem.instant(m.currently) for m in problem.meetings if m.currently}
    return [
        [name, spoken(before, problem.clock), spoken(starts[name], problem.clock)]
        for name, before in was.items()
        if starts.get(name, before) != before
    ]


def _inconvenience(problem: Schedule, entries: list[Occurrence]) -> list[list[str]]:
    liked: dict[str, Intervals] = {
        who: weekly(each.preferred, each.zone, problem.span)
        for who, each in problem.everyone.items()
        if each.preferred and each.zone
    }
    rows = []
    for entry in entries:
        start, end = entry.span
        for who in (each for each in _in_a_role(problem, entry) if each in liked):
            if minutes := (end - start - liked[who].overlap(start, end)) // MINUTE:
                when = span_text(start, end, problem.everyone[who].zone)
                rows.append([who, f"{entry.name}, {when}", str(minutes)])
    return rows
