"""`check`: a proposed time or timetable, made into an answer for the verifier to check."""

import re
from functools import partial
from typing import Any

from reason_tree.contract import Candidate, InputError, Run
from reason_tree_adapters.schedule.adapter import adapter_for, read_diaries, strategy_for
from reason_tree_adapters.schedule.answers import read_proposal, rows_as_answer
from reason_tree_adapters.schedule.conclude import in_doubt
from reason_tree_adapters.schedule.masks import StartMasks
from reason_tree_adapters.schedule.optimum import floors_under
from reason_tree_adapters.schedule.readings import favouring, is_free, likeliest, variations
from reason_tree_verifiers.schedule.certificate import (
    Answer,
    Floor,
    Placement,
    Proposed,
    ScheduleWorld,
    TwoReadings,
)
from reason_tree_verifiers.schedule.problem import MAX_STARTS, Schedule
from reason_tree_verifiers.shared.calendars.diary import Reading
from reason_tree_verifiers.shared.calendars.people import Agenda, Diaries
from reason_tree_verifiers.shared.calendars.pools import matching
from reason_tree_verifiers.shared.times.clock import Interval
from reason_tree_verifiers.shared.times.timetable import Occurrence, Timetable

_DENIAL = re.compile(r"\b(?:no|none|not|impossible|infeasible|unsolvable)\b", re.IGNORECASE)
_MINUTE = 60


async def read_answer(run: Run[Schedule], text: str) -> Candidate:
    if run.problem.source:
        return Candidate(_answer([rows_as_answer(run.problem, text)]), Proposed())
    problem, diaries = run.problem, read_diaries(run)
    try:
        offered, local = read_proposal(run, diaries, text.strip())
    except (ValueError, InputError) as error:
        code = error.code if isinstance(error, InputError) else "bad_input"
        is_denial = len(text) <= 100 and _DENIAL.search(text) and not re.search(r"\d", text)
        if is_denial and await _may_fit_only_between_steps(run, diaries):
            message = "--answer: no start on the step works, but one between steps may; try step 1m"
            raise InputError(message, "ambiguous_answer", "answer") from None
        raise InputError(f"--answer: {error}", code, "answer") from None
    answer = _answer(offered)

    def broken(reading: Reading, *, cautious: bool) -> list[bool]:
        agendas = diaries.agendas(reading, cautious=cautious)
        return [not _works(problem, agendas, each) for each in offered]

    surely_broken = (all if local else any)(broken({}, cautious=False))
    if surely_broken or not any(broken({}, cautious=True)):
        floors = [] if surely_broken else await _floors(run, diaries, offered[0])
        return Candidate(answer, Proposed(local=local, floors=floors))

    together = Timetable(meetings=[entry for each in offered for entry in each.meetings])
    favourable = (favouring(diaries, {}, each) for each in (together, *offered))
    readings = [*(each for each in favourable if each is not None), likeliest(diaries)]
    readings += variations(problem, diaries, readings[0], offered)
    fates = [(reading, broken(reading, cautious=True)) for reading in readings]
    for one, first in fates:
        for other, second in fates:
            if first[0] != second[1] if local else not any(first) and any(second):
                ours, theirs = [_answer([each]) for each in offered] if local else [answer, answer]
                world = partial(ScheduleWorld, certificate=Proposed())
                a, b = world(reading=one, answer=ours), world(reading=other, answer=theirs)
                return Candidate(None, TwoReadings(worlds=(a, b), local=local))
    return in_doubt(problem, answer, diaries.doubts)


async def _floors(run: Run[Schedule], diaries: Diaries, timetable: Timetable) -> list[Floor]:
    """How little a timetable could cost. A floor says nothing of starts between the steps."""
    problem = run.problem
    if not problem.minimize or any(s not in problem.grid for s in timetable.starts().values()):
        return []
    given = [
        Placement(meeting=name, start=first.start, chosen=_chosen(problem, first) or [])
        for name, (first, *_) in timetable.series().items()
    ]
    masks = StartMasks(problem, diaries, {}, cautious=False)
    return await floors_under(run, masks, given)


def _chosen(problem: Schedule, entry: Occurrence) -> list[str] | None:
    return matching(problem.named[entry.name].groups, entry.attendees)


async def _may_fit_only_between_steps(run: Run[Schedule], diaries: Diaries) -> bool:
    """`check` takes any start, so "no solution" must hold for more than the step's multiples."""

    async def has_none(problem: Schedule) -> bool:
        adapter: Any = adapter_for(run, StartMasks(problem, diaries, {}, cautious=False))
        finding = await run.explore(adapter, problem, strategy_for(run))
        return finding.kind == "exhausted" and not finding.survivors

    if run.problem.step == _MINUTE or not await has_none(run.problem):
        return False
    finer = run.problem.model_copy(update={"step": _MINUTE})
    vars(finer).pop("grid", None)  # The copy has the cached grid of the old step.
    occurrences = sum(each.times for each in finer.meetings)
    return len(finer.grid) * occurrences > MAX_STARTS or not await has_none(finer)


def _works(problem: Schedule, agendas: dict[str, Agenda], timetable: Timetable) -> bool:
    """Our forecast of the verdict, which tells whether to look for two readings."""
    series, (first, last) = timetable.series(), problem.span
    if series.keys() != problem.named.keys():
        return False
    for meeting in problem.meetings:
        spans, present = [each.span for each in series[meeting.name]], series[meeting.name][0]
        gaps = [(each, spans[0][0] - series[each.meeting][0].span[1]) for each in meeting.after]
        needs = [
            spans == problem.occurrences(meeting, spans[0][0]),
            first <= spans[0][0] and spans[-1][1] <= last,
            all(sorted(e.attendees) == sorted({*present.attendees}) for e in series[meeting.name]),
            len({*present.attendees} - {*meeting.optional}) == len(meeting.roles),
            matching(meeting.roles, present.attendees) is not None,
            not meeting.start or spans[0][0] in problem.starts(meeting),
            not meeting.hours or all(not problem.hours(meeting).gaps(*span) for span in spans),
            {*present.attendees} <= {*meeting.invited},
            all(after.min_gap <= gap <= after.most for after, gap in gaps),
        ]
        if not all(needs) or not all(
            agendas[w].person.holds(meeting.size) for w in present.attendees
        ):
            return False
    theirs: dict[str, list[Interval]] = {who: [] for who in agendas}
    for entry in timetable.meetings:
        for who in entry.attendees:
            theirs[who].append(entry.span)
    return all(is_free(agendas[who], spans) for who, spans in theirs.items())


def _answer(offered: list[Timetable]) -> Answer:
    return Answer(meetings=offered[0].meetings, alternatives=offered[1:])
