"""A result in everyone's local time, and a timeline of who is busy when."""

from typing import Any

from reason_tree.contract import Bars, Picture, Result, Span, Table, TreeNode
from reason_tree_verifiers.schedule.problem import Schedule
from reason_tree_verifiers.shared.times.clock import DAY, HOUR, instant_of, local, span_text
from reason_tree_verifiers.shared.times.intervals import weekly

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
    for part in ("people", "rooms"):
        problem = problem | {part: {n: p | {"calendars": []} for n, p in problem[part].items()}}
    return Schedule.model_validate(problem)


def _span(entry: dict[str, Any]) -> tuple[int, int]:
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
        working = person.hours and person.zone and weekly(person.hours, person.zone, (start, end))
        shown = [Span(*gap, "muted") for gap in working.gaps(start, end)] if working else []
        shown += [Span(instant_of(a), instant_of(b)) for a, b in busy.get(who, ())]
        shown += [Span(*_span(entry), "marked") for entry in marks if who in entry["attendees"]]
        rows.append((who, [span for span in shown if span.start < end and span.end > start]))
    usual, *others = {person.hours for person in problem.people.values()} or {None}
    hours = f"{usual}, local time" if usual and not others else "working hours"
    legend = f"shaded: outside {hours}; solid: busy" + f"; bright: {marked}" * bool(marks)
    title = f"Who is busy when, {span_text(start, end, problem.zone)}"
    return Bars(start, end, rows, _ticks(start, end, problem.zone), legend, title)


def _ticks(start: int, end: int, zone: str | None) -> list[tuple[float, str]]:
    every = 3 if end - start <= 1.5 * DAY else 24
    ticks: list[tuple[float, str]] = []
    for instant in range(start - start % 900, end, 900):
        wall = local(instant, zone)
        if instant >= start and not wall.minute and not wall.hour % every:
            ticks.append((instant, f"{wall:%H:%M}" if wall.hour else f"{wall:%a} {wall.day}"))
    return ticks
