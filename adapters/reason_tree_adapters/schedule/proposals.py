"""`check`: a proposed time or timetable, made into an answer for the verifier to judge."""

import os
from collections import Counter
from datetime import tzinfo
from typing import Annotated

from pydantic import ConfigDict, Field

from reason_tree.contract import Candidate, InputError, Record, Run, parse_yaml, read_text, validate
from reason_tree_adapters.schedule.answers import in_doubt, prepare
from reason_tree_adapters.schedule.board import Board
from reason_tree_adapters.schedule.readings import favouring, likeliest, variations
from reason_tree_verifiers.schedule import times
from reason_tree_verifiers.schedule.calendars.diary import Reading, doubts_of
from reason_tree_verifiers.schedule.certificate import (
    Answer,
    Entry,
    Proposed,
    Readings,
    Timetable,
    World,
)
from reason_tree_verifiers.schedule.facts import Facts, entries_of
from reason_tree_verifiers.schedule.fields import Many, Name, Names, refuse_unknown
from reason_tree_verifiers.schedule.problem import MAX_OCCURRENCES, Meeting, Schedule


class _Entry(Record):
    """What is left out is filled in from the problem."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: Name | None = None
    start: str
    end: str | None = None
    attendees: Names | None = None


class _Timetable(Record):
    meetings: list[_Entry] = Field(max_length=MAX_OCCURRENCES)


class _Proposal(_Timetable):
    alternatives: Annotated[list[_Timetable], Many] = Field(default=[], max_length=50)


def judge(run: Run[Schedule], text: str) -> Candidate:
    board = prepare(run)
    try:
        offered, local = _read(board, text.strip())
    except (ValueError, InputError) as error:
        code = error.code if isinstance(error, InputError) else "bad_input"
        raise InputError(f"--answer: {error}", code, "answer") from None
    answer = _answer(offered)

    def broken(reading: Reading, *, cautious: bool) -> list[bool]:
        facts = Facts(run.problem, board.diaries, reading, cautious=cautious)
        return [bool(facts.faults(each)) for each in offered]

    surely_broken = (all if local else any)(broken({}, cautious=False))
    if surely_broken or not any(broken({}, cautious=True)):
        return Candidate(answer, Proposed(local=local))

    together = Timetable(meetings=[entry for each in offered for entry in each.meetings])
    readings = [r for each in (together, *offered) if (r := favouring(board, each)) is not None]
    readings.append(likeliest(board))
    readings += variations(board, readings[0], offered)
    fates = [(reading, broken(reading, cautious=True)) for reading in readings]
    for one, first in fates:
        for other, second in fates:
            if first[0] != second[1] if local else not any(first) and any(second):
                answers = [_answer([each]) for each in offered] if local else [answer, answer]
                worlds = [
                    World(reading=reading, answer=each, certificate=Proposed())
                    for reading, each in zip((one, other), answers, strict=True)
                ]
                return Candidate(None, Readings(worlds=(worlds[0], worlds[1]), local=local))
    return in_doubt(run.problem, answer, doubts_of(run.problem, board.diaries))


def _answer(offered: list[Timetable]) -> Answer:
    return Answer(meetings=offered[0].meetings, alternatives=offered[1:])


def _read(board: Board, text: str) -> tuple[list[Timetable], str | None]:
    """The timetables proposed and, if they are two meanings of one local time, that time."""
    problem = board.problem
    facts = [Facts(problem, board.diaries, {}, cautious=each) for each in (True, False)]
    clock = times.zone(problem.zone) if problem.zone else None
    if text[:4].isdecimal() and not os.path.exists(text):
        if problem.meetings[1:]:
            raise ValueError("there are several meetings; give a file with the answer object")
        if times.is_date(text):
            raise ValueError(f"{text} is no time of day; write it as 2027-03-08T14:00Z")
        starts = times.instants(text, clock)
        wall = f"{times.parse_time(text):%Y-%m-%d %H:%M}"
        if starts[1:] and wall not in times.spoken(starts[0], problem.zone):
            raise ValueError(f"a clock change skips {text} in {problem.zone}; give another time")
        entries = [_series(facts, problem.meetings[0], start, None) for start in starts]
        return [Timetable(meetings=each) for each in entries], text if starts[1:] else None

    proposal = _proposal(text)
    return [_timetable(facts, each, clock) for each in (proposal, *proposal.alternatives)], None


def _timetable(facts: list[Facts], given: _Timetable, clock: tzinfo | None) -> Timetable:
    problem, written = facts[0].problem, []
    names = [entry.name or problem.meetings[0].name for entry in given.meetings]
    counts = Counter(names)
    for name, entry in zip(names, given.meetings, strict=True):
        if entry.name is None and problem.meetings[1:]:
            raise ValueError("give each meeting its name")
        refuse_unknown(name, problem.named, "no meeting is named")
        meeting, attendees = problem.named[name], entry.attendees
        for who in attendees or ():
            refuse_unknown(who, problem.everyone, "unknown person or room")
        if attendees is None and names[1:]:  # Who is free would depend on the other entries.
            if meeting.groups:
                raise ValueError(f"list the attendees of {name}, to say who comes from each group")
            attendees = meeting.attendees
        start = times.instant(entry.start, clock)
        if entry.end is None and counts[name] == 1:
            written += _series(facts, meeting, start, attendees)
        else:
            end = times.instant(entry.end, clock) if entry.end else start + meeting.duration
            if attendees is None:
                attendees = _series(facts, meeting, start, None)[0].attendees
            written += entries_of(meeting, [(start, end)], attendees)
    return Timetable(meetings=written)


def _proposal(text: str) -> _Proposal:
    inline = text.startswith(("{", "["))
    if not inline and text != "-" and not os.path.exists(text):
        raise ValueError(f"{text!r} is neither a time, such as 2027-03-08T14:00Z, nor a file")
    where = "the text given" if inline else text
    data = parse_yaml(text if inline else read_text(text), where)
    if isinstance(data, dict) and "answer" in data:  # A whole result.
        data = data["answer"]
    if not isinstance(data, dict | list):
        raise ValueError(f"{where} holds no timetable; expected an object with `meetings`")
    return validate(_Proposal, {"meetings": data} if isinstance(data, list) else data, where=where)


def _series(
    facts: list[Facts], meeting: Meeting, start: int, attendees: list[str] | None
) -> list[Entry]:
    """Every occurrence. With no attendees given, whoever is surely free, or else may be, comes."""
    sure = facts[0]
    starts = sure.problem.occurrences(meeting, start) or [start]
    spans = [(each, each + meeting.duration) for each in starts]
    if attendees is None:
        attendees = [
            *meeting.attendees,
            *(who for who in meeting.optional if sure.free(who, spans)),
        ]
        for group in meeting.groups:
            attendees += [who for each in facts for who in group if each.free(who, spans)][:1]
    return entries_of(meeting, spans, attendees)
