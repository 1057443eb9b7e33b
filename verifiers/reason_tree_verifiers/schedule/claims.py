"""The wording of the claims."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from reason_tree.contract import NoSolution, Refuted, Solved
from reason_tree_verifiers.schedule.problem import Constraint, Schedule
from reason_tree_verifiers.shared.calendars.diary import MissingFact
from reason_tree_verifiers.shared.calendars.people import Agenda
from reason_tree_verifiers.shared.times.clock import duration_text, local, span_text, spoken
from reason_tree_verifiers.shared.times.timetable import Timetable
from reason_tree_verifiers.shared.wording import count, listed

_CONSTRAINTS = {
    "meeting": ("the meeting {0}", "leave out {0}"),
    "hours": ("the working hours of {0}", "stretch the working hours of {0} by {by}"),
    "busy": ("the busy times of {0}", "free {by} of the busy time of {0}"),
    "buffer": ("the buffer of {0}", "give up {by} of the buffer of {0}"),
    "cap": ("the daily cap of {0}", "go over the daily cap of {0} by {by}"),
    "order": ("the order of {0} and {1}", "ease the gap between {0} and {1} by {by}"),
}
"""Each kind's name, and the words for easing it."""


class Violation(NamedTuple):
    """Something that a timetable breaks. `constraint` is empty if easing one would not mend it."""

    text: str
    constraint: Constraint = ()
    amount: str = ""


def violation(agenda: Agenda, kind: str, seconds: int, span: tuple[int, int]) -> Violation:
    """One of a person's constraints, broken by so many seconds, told in their own zone."""
    who, person, amount = agenda.name, agenda.person, duration_text(seconds)
    when = span_text(*span, person.zone)
    text = {
        "hours": f"{when} is outside the working hours of {who} ({person.hours})",
        "busy": f"{who} is busy for {'at least ' * bool(agenda.doubts)}{amount} of {when}",
        "buffer": f"{when} breaks the {duration_text(person.buffer)} buffer of {who}",
        "cap": f"{when} is over the daily cap of {who} ({person.daily_cap})",
        "clash": f"{who} has another of these meetings during {when}",
    }[kind]
    if kind == "cap" and person.counts_meetings:
        amount = count(seconds // (span[1] - span[0]), "meeting")
    return Violation(text, () if kind == "clash" else (kind, who), amount)


def found(problem: Schedule, offered: list[Timetable]) -> Solved:
    texts, scope = [_timetable(each) for each in offered], _scope(problem)
    numbered = "; ".join(f"({number}) {text}" for number, text in enumerate(texts, 1))
    if problem.meetings[1:] and texts[1:]:
        claim = f"Each of these timetables keeps every constraint: {numbered}."
    elif problem.meetings[1:]:
        claim = f"This timetable keeps every constraint: {texts[0]}."
    elif problem.options:
        claim = (
            f"The {'best' if len(offered) == problem.options else 'only'} slots that keep every "
            f"constraint, {scope}, are: {numbered}. They rank by no overlap with a better one, "
            "then most optional attendees, then fewest people outside their preferred hours, "
            "then earliest."
        )
    else:
        claim = f"The first slot that keeps every constraint, {scope}, is {texts[0]}."
    return _solved(problem, claim, offered[0])


def proposal(
    problem: Schedule, offered: list[Timetable], time: str | None, faults: list[list[Violation]]
) -> Solved | Refuted:
    texts = " or ".join(map(_timetable, offered))
    texts = f"{time} in {problem.zone}, read either way ({texts})" if time else texts
    if not any(faults):
        return _solved(problem, f"The proposal keeps every constraint: {texts}.", offered[0])
    broken = list(dict.fromkeys(fault.text for each in faults for fault in each))
    fails = "does not work" if all(faults) else "has an option that does not work"
    claim = f"The proposal, {texts}, {fails}: {'; '.join(broken)}."
    return Refuted(claim, details={"broken": broken})


def conflict(problem: Schedule, kept: set[Constraint], minimal: bool, doubt: bool) -> NoSolution:
    names = [_CONSTRAINTS[c[0]][0].format(*c[1:]) for c in problem.constraints if c in kept]
    what = "timetable" if problem.meetings[1:] else f"slot for {problem.meetings[0].name}"
    cause = f"{'These collide' if names[1:] else 'The cause is'}: {listed(names)}."
    if not names:
        cause = "It does not fit at any of those starts; widen the window."
    elif not minimal:
        cause += " That set is not shown to be minimal."
    elif names[1:]:
        some = " under some reading" * doubt
        cause += f" That set is minimal: drop any one, and the rest can be kept{some}."
    details = {"conflict": names, "minimal": minimal}
    return NoSolution(f"No {what} exists {_scope(problem)}. {cause}", details=details)


def with_change(
    verdict: NoSolution, problem: Schedule, change: Timetable, faults: list[Violation], doubt: bool
) -> NoSolution:
    """Add what must give way for this timetable, and by how much on each occasion."""
    amounts: dict[Constraint, Counter[str]] = {}
    for _, constraint, amount in faults:
        amounts.setdefault(constraint, Counter())[amount] += 1
    easings = [
        _CONSTRAINTS[kind][1].format(*names, by=by) + f" on {times} occasions" * (times > 1)
        for (kind, *names), counts in amounts.items()
        for by, times in counts.items()
    ]
    how, alone = listed(easings), len(amounts) == 1
    lead = "Changing one constraint, the fewest possible," if alone else "This change"
    sentence = f"{lead} opens a timetable: {how}."
    if len(problem.meetings) == 1:
        sentence = (
            f"The smallest change{' that is sure to work' * doubt}, in the minutes by which a "
            f"slot breaks each constraint, is to {how} for a slot on "
            f"{span_text(*change.meetings[0].span)}."
        )
    details = {**verdict.details, "change": {"text": how, **change.model_dump()}}
    return NoSolution(f"{verdict.claim} {sentence}", details=details)


def every_reading(doubts: dict[str, MissingFact]) -> str:
    zones = any("UTC" in doubt.choices for doubt in doubts.values())
    offsets = " (for a zone, each quarter hour from UTC-12:00 to UTC+14:00)" * zones
    return f" This holds under every reading of {listed(list(doubts))}{offsets}." if doubts else ""


def _scope(problem: Schedule) -> str:
    (start, end), grid, step = problem.span, problem.grid, duration_text(problem.step)
    first = f" from {spoken(grid[0])} UTC" if grid and grid[0] != start else ""
    return f"from {spoken(start)} to {spoken(end)} UTC, with starts every {step}{first}"


def _timetable(timetable: Timetable) -> str:
    parts = []
    for name, series in timetable.series().items():
        later = f" and {len(series) - 1} more times up to {spoken(series[-1].span[0])} UTC"
        when = span_text(*series[0].span) + (later if series[1:] else "")
        parts.append(f"{name} on {when} with {listed(series[0].attendees) or 'nobody'}")
    return "; ".join(parts) or "an empty timetable"


def _solved(problem: Schedule, claim: str, timetable: Timetable) -> Solved:
    notes = list(_clock_changes(problem, timetable))
    return Solved(" ".join([claim, *notes]), details={"clock_changes": notes} if notes else {})


def _clock_changes(problem: Schedule, timetable: Timetable) -> Iterator[str]:
    """The weeks in which a series is at another time of day for someone than it first was."""
    for name, series in timetable.series().items():
        for who in (each for each in series[0].attendees if problem.everyone[each].zone):
            first, *later = (local(each.span[0], problem.everyone[who].zone) for each in series)
            weeks: dict[str, set[str]] = {}
            for wall in (each for each in later if each.time() != first.time()):
                monday = wall.date() - timedelta(wall.weekday())
                weeks.setdefault(f"{wall:%H:%M}", set()).add(str(monday))
            for clock, mondays in weeks.items():
                yield (
                    f"A clock change moves {name} from {first:%H:%M} to {clock} for {who} in the "
                    f"week{'s' * (len(mondays) > 1)} of {listed(sorted(mondays))}."
                )
