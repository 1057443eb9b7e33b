"""A result in everyone's local time, and a timeline of who is busy when."""

from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from typing import Any

from reason_tree.contract import Bars, Picture, Result, Span, Table, TreeNode
from reason_tree_verifiers.schedule import times
from reason_tree_verifiers.schedule.facts import instant_of
from reason_tree_verifiers.schedule.problem import Schedule
from reason_tree_verifiers.schedule.spans import weekly
from reason_tree_verifiers.schedule.times import DAY, HOUR, span_text

MAX_ROWS = 60
_Entries = list[dict[str, Any]]


def picture(result: Result, node: TreeNode | None) -> list[Picture]:
    problem = _without_files(result.problem)
    busy = result.details.get("busy", {})
    if node is not None:
        marks = [node.state | {"attendees": list(problem.everyone)}] if node.state else []
        return [_timeline(problem, busy, marks, "this branch")]
    if result.answer:
        offered = [each["meetings"] for each in (result.answer, *result.answer["alternatives"])]
        everything = [entry for entries in offered for entry in entries]
        marks = everything if len(problem.meetings) == 1 else offered[0]
        marked = "proposed" if result.outcome == "refuted" else "the meeting"
        return [_local_times(problem, offered), _timeline(problem, busy, marks, marked)]
    if result.label == "underdetermined":
        answers = [world["answer"] for world in result.certificate["worlds"]]
        marks = [entry for answer in answers if answer for entry in answer["meetings"]]
        return [_timeline(problem, busy, marks, "under one reading or the other")]
    changed = result.details.get("change", {}).get("meetings", [])
    table = [_local_times(problem, [changed])._replace(title="After the change")] * bool(changed)
    return [*table, _timeline(problem, busy, changed, "after the change")]


def _without_files(problem: dict[str, Any]) -> Schedule:
    """A saved result can be shown where its calendars are not."""
    stripped = {
        part: {who: person | {"calendars": []} for who, person in problem[part].items()}
        for part in ("people", "rooms")
    }
    return Schedule.model_validate(problem | stripped)


def _span(entry: dict[str, Any]) -> times.Span:
    return instant_of(entry["start"]), instant_of(entry["end"])


def _local_times(problem: Schedule, offered: list[_Entries]) -> Table:
    """A row for each occurrence and zone."""
    rows = []
    for number, entries in enumerate(offered, 1):
        for entry in entries:
            label = f"({number}) " * (len(offered) > 1) + entry["name"]
            zones: dict[str | None, list[str]] = {}
            for who in entry["attendees"]:
                zones.setdefault(problem.everyone[who].zone, []).append(who)
            for zone, people in zones.items():
                rows.append([label, ", ".join(people), span_text(*_span(entry), zone)])
                label = ""
    if len(rows) > MAX_ROWS * 2:
        rows[MAX_ROWS * 2 :] = [["…", "", "the rest is in --json"]]
    return Table(["Meeting", "Who", "Local time"], rows)


def _timeline(problem: Schedule, busy: dict[str, Any], marks: _Entries, marked: str) -> Bars:
    """A day around one meeting; otherwise up to a week."""
    spans = [_span(entry) for entry in marks]
    start, end = problem.span[0], min(problem.span[1], problem.span[0] + 7 * DAY)
    if spans:
        first = min(spans)[0]
        last = max((e for s, e in spans if s < first + 6 * DAY), default=first)
        pad = max((DAY - (last - first)) // 2, 2 * HOUR)
        start, end = (first - pad) // HOUR * HOUR, (last + pad) // HOUR * HOUR
    rows = []
    for who, person in list(problem.everyone.items())[:MAX_ROWS]:
        shown = [Span(*gap, "muted") for gap in _off_duty(person.hours, person.zone, start, end)]
        shown += [Span(instant_of(a), instant_of(b)) for a, b in busy.get(who, ())]
        shown += [Span(*_span(entry), "marked") for entry in marks if who in entry["attendees"]]
        rows.append((who, [span for span in shown if span.start < end and span.end > start]))
    usual, *others = {person.hours for person in problem.people.values()} or {None}
    hours = f"{usual}, local time" if usual and not others else "working hours"
    legend = f"shaded: outside {hours}; solid: busy" + f"; bright: {marked}" * bool(marks)
    title = f"Who is busy when, {span_text(start, end, problem.zone)}"
    return Bars(start, end, rows, _ticks(start, end, problem.zone), legend, title)


def _off_duty(hours: str | None, zone: str | None, start: int, end: int) -> Iterator[times.Span]:
    if hours and zone:
        working = [
            (start, start),
            *weekly(hours, zone, (start, end)).within(start, end),
            (end, end),
        ]
        yield from ((a[1], b[0]) for a, b in pairwise(working) if a[1] < b[0])


def _ticks(start: int, end: int, zone: str | None) -> list[tuple[float, str]]:
    every = 3 if end - start <= 1.5 * DAY else 24
    ticks: list[tuple[float, str]] = []
    for instant in range(start - start % 900, end, 900):
        local = datetime.fromtimestamp(instant, times.zone(zone or "UTC"))
        if instant >= start and not local.minute and not local.hour % every:
            day = f"{times.spoken(instant, zone)[:3]} {local.day}"
            ticks.append((instant, f"{local:%H:%M}" if local.hour else day))
    return ticks
