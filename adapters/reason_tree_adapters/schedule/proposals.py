"""`check`: a proposed time or timetable, made into an answer for the verifier to check."""

import os
import re
from collections import Counter
from functools import partial
from typing import Any

from pydantic import Field

from reason_tree.contract import Candidate, InputError, Run, parse_yaml, read_text, validate
from reason_tree_adapters.inputs.times import read_time, start_caution
from reason_tree_adapters.schedule.adapter import adapter_for, read_diaries, strategy_for
from reason_tree_adapters.schedule.conclude import in_doubt
from reason_tree_adapters.schedule.lenient import LenientRecord
from reason_tree_adapters.schedule.masks import StartMasks
from reason_tree_adapters.schedule.readings import favouring, is_free, likeliest, variations
from reason_tree_verifiers.schedule.certificate import Answer, Proposed, ScheduleWorld, TwoReadings
from reason_tree_verifiers.schedule.problem import MAX_STARTS, Meeting, Name, Schedule
from reason_tree_verifiers.shared.calendars.diary import Reading
from reason_tree_verifiers.shared.calendars.people import Agenda, Diaries
from reason_tree_verifiers.shared.refusals import refuse_unknown
from reason_tree_verifiers.shared.times.clock import Interval, spoken, stamp, zone
from reason_tree_verifiers.shared.times.notation import instant, instants, is_date, parse_time
from reason_tree_verifiers.shared.times.timetable import MAX_OCCURRENCES, Timetable, written_out

_Agendas = list[dict[str, Agenda]]
"""Everyone's, first with the time in doubt as busy and then with it as free."""
_DENIAL = re.compile(r"\b(?:no|none|not|impossible|infeasible|unsolvable)\b", re.IGNORECASE)
_MINUTE = 60


class _ProposedEntry(LenientRecord):
    """What is left out is filled in from the problem."""

    name: Name | None = None
    typed: str = Field(alias="start", coerce_numbers_to_str=True)
    """Not respelt yet, since only the problem's zones can tell an offset from a range."""
    end: str | None = None
    attendees: list[Name] | None = None


class _ProposedTimetable(LenientRecord):
    meetings: list[_ProposedEntry] = Field(max_length=MAX_OCCURRENCES)


class _ProposedAnswer(_ProposedTimetable):
    alternatives: list[_ProposedTimetable] = Field(default=[], max_length=50)


async def read_answer(run: Run[Schedule], text: str) -> Candidate:
    problem, diaries = run.problem, read_diaries(run)
    try:
        offered, local = _read(run, diaries, text.strip())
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
        return Candidate(answer, Proposed(local=local))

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


async def _may_fit_only_between_steps(run: Run[Schedule], diaries: Diaries) -> bool:
    """`check` takes any start, so "no solution" must hold for more than the step's multiples."""

    async def has_none(problem: Schedule) -> bool:
        adapter: Any = adapter_for(StartMasks(problem, diaries, {}, cautious=False))
        finding = await run.explore(adapter, problem, strategy_for(problem))
        return finding.kind == "exhausted" and not finding.survivors

    if run.problem.step == _MINUTE or not await has_none(run.problem):
        return False
    finer = run.problem.model_copy(update={"step": _MINUTE})
    vars(finer).pop("grid", None)  # The copy has the cached grid of the old step.
    occurrences = sum(each.repeat.times if each.repeat else 1 for each in finer.meetings)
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
            all(len({*role} & {*present.attendees}) == 1 for role in meeting.roles),
            {*present.attendees} <= {*meeting.invited},
            all(after.min_gap <= gap <= after.most for after, gap in gaps),
        ]
        if not all(needs):
            return False
    return all(is_free(agenda, timetable.spans_of(who)) for who, agenda in agendas.items())


def _answer(offered: list[Timetable]) -> Answer:
    return Answer(meetings=offered[0].meetings, alternatives=offered[1:])


def _read(run: Run[Schedule], diaries: Diaries, text: str) -> tuple[list[Timetable], str | None]:
    """The timetables proposed and, if they are two meanings of one local time, that time."""
    problem, agendas = run.problem, [diaries.agendas({}, cautious=each) for each in (True, False)]
    clock = zone(problem.zone) if problem.zone else None
    if re.match(r"([A-Za-z]+\.?,? )?\d{4}", text) and not os.path.exists(text):
        if problem.meetings[1:]:
            raise ValueError("there are several meetings; give a file with the answer object")
        if is_date(text := _start(run, text)):
            raise ValueError(f"{text} is no time of day; write it as 2027-03-08T14:00Z")
        starts = instants(text, clock)
        wall = f"{parse_time(text):%Y-%m-%d %H:%M}"
        if starts[1:] and wall not in spoken(starts[0], problem.zone):
            raise ValueError(f"a clock change skips {text} in {problem.zone}; give another time")
        given = [[_ProposedEntry(start=stamp(start))] for start in starts]
        local = text if starts[1:] else None
    else:
        proposal, local = _proposal(text), None
        given = [each.meetings for each in (proposal, *proposal.alternatives)]
    return [_timetable(run, agendas, each) for each in given], local


def _start(run: Run[Schedule], typed: str) -> str:
    zones = {run.problem.zone, *(person.zone for person in run.problem.everyone.values())}
    if caution := start_caution(typed, filter(None, zones)):
        run.warn(caution)
    return read_time(typed)


def _timetable(run: Run[Schedule], agendas: _Agendas, given: list[_ProposedEntry]) -> Timetable:
    problem = run.problem
    written, clock = [], zone(problem.zone) if problem.zone else None
    names = [entry.name or problem.meetings[0].name for entry in given]
    counts = Counter(names)
    for name, entry in zip(names, given, strict=True):
        if entry.name is None and problem.meetings[1:]:
            raise ValueError("give each meeting its name")
        refuse_unknown([name], problem.named, "no meeting is named")
        meeting, attendees = problem.named[name], entry.attendees
        refuse_unknown(attendees or (), problem.everyone, "unknown person or room")
        if attendees is None and names[1:]:  # Who is free would depend on the other entries.
            if meeting.groups:
                raise ValueError(f"list the attendees of {name}, to say who comes from each group")
            attendees = meeting.attendees
        start = instant(_start(run, entry.typed), clock)
        end = instant(entry.end, clock) if entry.end else start + meeting.duration
        series = problem.occurrences(meeting, start) or [(start, end)]
        people = _attending(agendas, meeting, series) if attendees is None else attendees
        whole = entry.end is None and counts[name] == 1  # One start stands for the whole series.
        written += written_out(name, series if whole else [(start, end)], people)
    return Timetable(meetings=written)


def _proposal(text: str) -> _ProposedAnswer:
    inline = text.startswith(("{", "["))
    if not inline and text != "-" and not os.path.exists(text):
        raise ValueError(f"{text!r} is neither a time, such as 2027-03-08T14:00Z, nor a file")
    where = "the text given" if inline else text
    data = parse_yaml(text if inline else read_text(text), where)
    if isinstance(data, dict) and "answer" in data:  # A whole result.
        data = data["answer"]
    if not isinstance(data, dict | list):
        raise ValueError(f"{where} holds no timetable; expected an object with `meetings`")
    data = {"meetings": data} if isinstance(data, list) else data
    return validate(_ProposedAnswer, data, where=where)


def _attending(agendas: _Agendas, meeting: Meeting, spans: list[Interval]) -> list[str]:
    """Whoever is surely free comes. For a group, someone who may be free will do."""
    people = meeting.attendees + [w for w in meeting.optional if is_free(agendas[0][w], spans)]
    for group in meeting.groups:
        people += [who for each in agendas for who in group if is_free(each[who], spans)][:1]
    return people
