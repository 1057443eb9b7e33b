"""The sentences of a claim."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from reason_tree_verifiers.schedule import times
from reason_tree_verifiers.schedule.certificate import Answer, Timetable, Unproven
from reason_tree_verifiers.schedule.facts import Fault, by_meeting, span_of
from reason_tree_verifiers.schedule.problem import Constraint, Schedule
from reason_tree_verifiers.schedule.times import duration_text, span_text, spoken
from reason_tree_verifiers.shared.wording import listed


def scope(problem: Schedule) -> str:
    """The window and the step."""
    start, end = problem.span
    grid = problem.grid
    first = f" from {spoken(grid[0])} UTC" if grid and grid[0] != start else ""
    return (
        f"from {spoken(start)} to {spoken(end)} UTC, "
        f"with starts every {duration_text(problem.step)}{first}"
    )


def timetable_text(timetable: Timetable) -> str:
    parts = []
    for name, entries in by_meeting(timetable).items():
        later = f" and {len(entries) - 1} more times up to {spoken(span_of(entries[-1])[0])} UTC"
        when = span_text(*span_of(entries[0])) + (later if entries[1:] else "")
        parts.append(f"{name} on {when} with {listed(entries[0].attendees) or 'nobody'}")
    return "; ".join(parts) or "an empty timetable"


def answer_text(problem: Schedule, answer: Answer) -> str:
    lines = []
    for number, timetable in enumerate([answer, *answer.alternatives], 1):
        for name, entries in by_meeting(timetable).items():
            times = f", {len(entries)} times" if entries[1:] else ""
            line = f"{name}: {span_text(*span_of(entries[0]), problem.zone)}{times}"
            lines.append(f"({number}) {line}" if answer.alternatives else line)
    return "\n".join(lines)


def constraint_text(constraint: Constraint) -> str:
    return {
        "meeting": "the meeting {}",
        "hours": "the working hours of {}",
        "busy": "the busy times of {}",
        "buffer": "the buffer of {}",
        "cap": "the daily cap of {}",
        "order": "the order of {} and {}",
    }[constraint[0]].format(*constraint[1:])


def change_text(faults: Sequence[Fault]) -> str:
    """What must give way, and by how much on each occasion."""
    needed: dict[Constraint, list[str]] = {}
    for _, constraint, amount in faults:
        if constraint is None:
            raise Unproven("the change is no mere easing")
        needed.setdefault(constraint, []).append(amount)
    phrases = {
        "meeting": "leave out {0}",
        "hours": "stretch the working hours of {0} by {by}",
        "busy": "free {by} of the busy time of {0}",
        "buffer": "give up {by} of the buffer of {0}",
        "cap": "go over the daily cap of {0} by {by}",
        "order": "ease the gap between {0} and {1} by {by}",
    }
    return listed(
        [
            phrases[kind].format(*of, by=by) + f" on {count} occasions" * (count > 1)
            for (kind, *of), amounts in needed.items()
            for by, count in Counter(amounts).items()
        ]
    )


def clock_changes(problem: Schedule, timetable: Timetable) -> list[str]:
    """The weeks in which a series is at another time of day for someone than it first was."""
    notes = []
    for name, entries in by_meeting(timetable).items():
        for who in entries[0].attendees:
            if (own := problem.everyone[who].zone) is None:
                continue
            zone = times.zone(own)
            first, *later = (datetime.fromtimestamp(span_of(each)[0], zone) for each in entries)
            weeks: dict[str, dict[str, None]] = {}
            for local in later:
                if local.time() != first.time():
                    monday = local.date() - timedelta(local.weekday())
                    weeks.setdefault(f"{local:%H:%M}", {})[str(monday)] = None
            notes += [
                f"A clock change moves {name} from {first:%H:%M} to {clock} for {who} in the "
                f"week{'s' * (len(mondays) > 1)} of {listed(list(mondays))}."
                for clock, mondays in weeks.items()
            ]
    return notes


def sentences(parts: Iterable[str]) -> str:
    return " ".join(filter(None, parts))
