"""The wording of the claims."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from reason_tree.contract import NoSolution, Objective, Refuted, Solved
from reason_tree_verifiers.schedule.problem import Constraint, Schedule
from reason_tree_verifiers.shared.calendars.diary import MissingFact
from reason_tree_verifiers.shared.calendars.people import Agenda
from reason_tree_verifiers.shared.times.clock import (
    Interval,
    duration_text,
    local,
    span_text,
    spoken,
)
from reason_tree_verifiers.shared.times.timetable import Timetable
from reason_tree_verifiers.shared.wording import count, cut, few, listed

_CONSTRAINTS = {
    "meeting": ("the meeting {0}", "leave out {0}"),
    "hours": ("the working hours of {0}", "stretch the working hours of {0} by {by}"),
    "busy": ("the busy times of {0}", "free {by} of the busy time of {0}"),
    "buffer": ("the buffer of {0}", "give up {by} of the buffer of {0}"),
    "cap": ("the daily cap of {0}", "go over the daily cap of {0} by {by}"),
    "weekly_cap": ("the weekly cap of {0}", "go over the weekly cap of {0} by {by}"),
    "rest": ("the rest of {0} between duties", "shorten the rest of {0} by {by}"),
    "meeting_hours": ("the hours set for {0}", "stretch the hours set for {0} by {by}"),
    "size": ("the size of {0}", "hold {0} in a room that is too small"),
    "order": ("the order of {0} and {1}", "ease the gap between {0} and {1} by {by}"),
}
"""Each kind's name, and the words for easing it."""
_AIMS = {
    "inconvenience": ("minute", "The time outside preferred hours is {}", "{} of inconvenience"),
    "load": ("meeting", "The most that anyone in a pool has is {}", "a load of {}"),
    "moves": ("meeting", "It moves {}", "{} moved"),
}
"""Each aim's unit, and its words in the claim and in the heading."""
_UNPROVED = "this is not proved best"
_SHOWN = 10
"""How many of anything a claim spells out."""

Breach = tuple[str, int, int, int]
"""A kind of constraint, the seconds it is broken by, and the places of the meetings that do so."""


class Violation(NamedTuple):
    """Something that a timetable breaks. `constraint` is empty if easing one would not mend it."""

    text: str
    constraint: Constraint = ()
    amount: str = ""
    clash: tuple[int, str, str, str] | None = None
    """If two meetings overlap: from what instant, which, for whom, and when."""


def violation(
    problem: Schedule, agenda: Agenda, theirs: list[tuple[Interval, str]], breach: Breach
) -> Violation:
    """One of a person's constraints, told in their own zone. A clash is told in the problem's."""
    (kind, seconds, at, before), who, person = breach, agenda.name, agenda.person
    (span, name), other, amount = theirs[at], theirs[before][1], duration_text(seconds)
    if kind == "clash":
        start, end = (local(span[0] + each, problem.clock) for each in (0, seconds))
        when = f"{start:%H:%M} to {end:%H:%M} on {spoken(span[0], problem.clock)[:14]}"
        whose = f"{'in' if who in problem.rooms else 'for'} {who}"
        parts = f"{other} overlaps {name}", whose, when
        return Violation("{} {}, {}".format(*parts), clash=(span[0], *parts))
    when, after = span_text(*span, person.zone), f" after {other}" * (before != at)
    text = {
        "hours": f"{when} is outside the working hours of {who} ({person.hours})",
        "busy": f"{who} is busy for {'at least ' * bool(agenda.doubts)}{amount} of {when}",
        "buffer": f"{when} breaks the {duration_text(person.buffer)} buffer of {who}{after}",
        "rest": f"{when} breaks the {duration_text(person.rest or 0)} rest of {who}{after}",
        "cap": f"{when} is over the daily cap of {who} ({person.daily_cap})",
        "weekly_cap": f"{when} is over the weekly cap of {who} ({person.weekly_cap})",
    }[kind]
    if kind in person.caps and person.counts(kind):
        amount = count(seconds // (span[1] - span[0]), "meeting")
    return Violation(f"{name}: {text}" if problem.meetings[1:] else text, (kind, who), amount)


def unstaffed(name: str, pool: list[list[str]], sent: list[str], *, none_free: bool) -> str:
    wanted = Counter(few(group, "or") for group in pool)
    needs = [f"{'one' if number == 1 else number} of {names}" for names, number in wanted.items()]
    has = f"it has {few(sent) if len(sent) == len(pool) else len(sent)}"
    return f"{name} needs {listed(needs)}, and {'none of them is free then' if none_free else has}"


def found(problem: Schedule, offered: list[Timetable]) -> Solved:
    texts, scope = [_timetable(problem, each) for each in offered], _scope(problem)
    numbered = "; ".join(cut([f"({number}) {text}" for number, text in enumerate(texts, 1)]))
    if problem.meetings[1:] and texts[1:]:
        claim = f"Each of these timetables keeps every constraint: {numbered}."
    elif not problem.ranks_slots:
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


def proposal(problem: Schedule, offered: list[Timetable], time: str | None) -> Solved:
    if problem.source:
        rows = f"{count(len(offered[0].meetings), 'row')} read from {problem.source.words}"
        claim = f"Nobody and no room is booked twice at once in the {rows}."
        return Solved(claim, text=_timetable(problem, offered[0], 0))
    claim = f"The proposal keeps every constraint: {_options(problem, offered, time)}."
    return _solved(problem, claim, offered[0])


def refutation(
    problem: Schedule, offered: list[Timetable], time: str | None, faults: list[list[Violation]]
) -> Refuted:
    """A line for each fault, clashes first and in order of time, each once however many it hits."""
    every, whose = [fault for each in faults for fault in each], dict[tuple[str, str], list[str]]()
    clashes = dict.fromkeys(fault.clash for fault in every if fault.clash)
    for _, pair, who, when in sorted(clashes, key=lambda clash: clash[0]):
        whose.setdefault((pair, when), []).append(who)
    broken = [f"{pair} {few(people)}, {when}" for (pair, when), people in whose.items()]
    broken += dict.fromkeys(fault.text for fault in every if not fault.clash)
    more = [f"and {count(len(broken) - _SHOWN, 'more fault')}"] if broken[_SHOWN:] else []
    fails = "does not work" if all(faults) else "has an option that does not work"
    last = f"The proposal, {_options(problem, offered, time)}, {fails}."
    last = f"The rows are read from {problem.source.words}." if problem.source else last
    if clashes and (clock := problem.clock or "UTC") not in last:
        last += f" The overlaps are in {clock} time."
    text = _timetable(problem, offered[0], 0) if offered[0].meetings[_SHOWN:] else None
    claim = "\n".join([*broken[:_SHOWN], *more, last])
    return Refuted(claim, text=text, details={"broken": broken})


def with_objective(verdict: Solved, problem: Schedule, objective: Objective) -> Solved:
    ends = (
        each if isinstance(each, list) else [each] for each in (objective.value, objective.bound)
    )
    fixed = all(each.start for each in problem.meetings)
    scope = "" if fixed else f" {_scope(problem)},"
    parts, costs, tied = [verdict.claim], list[str](), True
    for aim, value, bound in zip(problem.minimize, *ends, strict=True):
        unit, sentence, brief = _AIMS[aim]
        rivals = f"timetable{' that ties so far' * bool(costs)}{scope}"
        standing = f"no {rivals} has less than {bound}, but " * bool(bound)
        standing = f"no {rivals} has less" if value == bound else standing + _UNPROVED
        text = sentence.format(amount := count(int(value), unit))
        parts.append(f"{text}; {standing}." if value and tied else f"{text}.")
        costs.append(brief.format(amount))
        tied, scope = tied and value == bound, ", on the same steps," if scope and value else scope
    details = {**verdict.details, "cost_text": ", ".join(costs)}
    return replace(verdict, claim=" ".join(parts), objective=objective, details=details)


def conflict(problem: Schedule, kept: set[Constraint], minimal: bool, doubt: bool) -> NoSolution:
    names = [_CONSTRAINTS[c[0]][0].format(*c[1:]) for c in problem.constraints if c in kept]
    what = "timetable" if problem.meetings[1:] else f"slot for {problem.meetings[0].name}"
    cause = f"{'These collide' if names[1:] else 'The cause is'}: {few(names)}."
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
    for _, constraint, amount, _ in faults:
        amounts.setdefault(constraint, Counter())[amount] += 1
    easings = [
        _CONSTRAINTS[kind][1].format(*names, by=by) + f" on {times} occasions" * (times > 1)
        for (kind, *names), counts in amounts.items()
        for by, times in counts.items()
    ]
    how, alone = listed(easings), len(amounts) == 1
    lead = "Changing one constraint, the fewest possible," if alone else "This change"
    sentence = f"{lead} opens a timetable: {few(easings)}."
    if len(problem.meetings) == 1:
        sentence = (
            f"The smallest change{' that is sure to work' * doubt}, in the minutes by which a "
            f"slot breaks each constraint, is to {few(easings)} for a slot on "
            f"{span_text(*change.meetings[0].span, problem.clock)}."
        )
    details = {**verdict.details, "change": {"text": how, **change.model_dump()}}
    return NoSolution(f"{verdict.claim} {sentence}", details=details)


def every_reading(doubts: dict[str, MissingFact]) -> str:
    zones = any("UTC" in doubt.choices for doubt in doubts.values())
    offsets = " (for a zone, each quarter hour from UTC-12:00 to UTC+14:00)" * zones
    return f" This holds under every reading of {few(list(doubts))}{offsets}." if doubts else ""


def at(problem: Schedule, *instants: int) -> str:
    """On the clock that the answer is given on."""
    return f"{few([spoken(each, problem.clock) for each in instants])} {problem.clock or 'UTC'}"


def _scope(problem: Schedule) -> str:
    (start, end), grid, step = problem.span, problem.grid, duration_text(problem.step)
    first = f" from {at(problem, grid[0])}" if grid and grid[0] != start else ""
    window = f"from {spoken(start, problem.clock)} to {at(problem, end)}"
    return f"{window}, with starts every {step}{first}"


def _options(problem: Schedule, offered: list[Timetable], time: str | None) -> str:
    texts = " or ".join(cut([_timetable(problem, each) for each in offered]))
    return f"{time} in {problem.zone}, read either way ({texts})" if time else texts


def _timetable(problem: Schedule, timetable: Timetable, most: int = 3) -> str:
    if len(named := timetable.series()) > most:
        starts, ends = zip(*(each.span for each in timetable.meetings), strict=True)
        when = span_text(min(starts), max(ends), problem.clock)
        return f"{count(len(named), 'meeting')} in {when}"
    parts = []
    for name, series in named.items():
        later = f" and {len(series) - 1} more times up to {at(problem, series[-1].span[0])}"
        when = span_text(*series[0].span, problem.clock) + (later if series[1:] else "")
        parts.append(f"{name} on {when} with {few(series[0].attendees) or 'nobody'}")
    return "; ".join(parts) or "an empty timetable"


def _solved(problem: Schedule, claim: str, timetable: Timetable) -> Solved:
    notes = list(_clock_changes(problem, timetable))
    details = {"clock_changes": notes} if notes else {}
    return Solved(" ".join([claim, *notes[:_SHOWN]]), details=details)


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
