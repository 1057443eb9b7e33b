"""`--answer` as it is given: a time, the answer's own data, a spreadsheet or a calendar file."""

import os
import re
from collections import Counter
from pathlib import Path

from pydantic import Field

from reason_tree.contract import InputError, Run, parse_yaml, read_text, validate
from reason_tree_adapters.inputs.times import read_time, start_caution
from reason_tree_adapters.schedule.addresses import is_address
from reason_tree_adapters.schedule.lenient import LenientRecord
from reason_tree_adapters.schedule.read import refuse_overwriting
from reason_tree_adapters.schedule.readings import is_free
from reason_tree_adapters.schedule.sheets.files import (
    INLINE,
    is_listing,
    parse_listing,
    read_listing,
)
from reason_tree_adapters.schedule.sheets.matching import entries_of, setting_of
from reason_tree_adapters.schedule.sheets.rows import Listing
from reason_tree_verifiers.schedule.problem import Schedule
from reason_tree_verifiers.shared.calendars.meetings import Meeting, Name
from reason_tree_verifiers.shared.calendars.people import Agenda, Diaries
from reason_tree_verifiers.shared.calendars.pools import matching, pools
from reason_tree_verifiers.shared.refusals import refuse_unknown
from reason_tree_verifiers.shared.times.clock import Interval, spoken, stamp, zone
from reason_tree_verifiers.shared.times.notation import instant, instants, is_date, parse_time
from reason_tree_verifiers.shared.times.timetable import MAX_OCCURRENCES, Timetable, written_out

_Agendas = list[dict[str, Agenda]]
"""Everyone's, first with the time in doubt as busy and then with it as free."""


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


def read_proposal(
    run: Run[Schedule], diaries: Diaries, text: str
) -> tuple[list[Timetable], str | None]:
    """The timetables proposed and, if they are two meanings of one local time, that time."""
    problem, agendas = run.problem, [diaries.agendas({}, cautious=each) for each in (True, False)]
    clock, local = zone(problem.zone) if problem.zone else None, None
    if is_address(text):
        raise ValueError("only a person's calendar is fetched; download this, and name the file")
    refuse_overwriting(run.options, [Path(text)])
    if is_listing(text):
        given = [_listed(run, read_listing(text, run.options, setting_of(problem)))]
    elif re.match(r"([A-Za-z]+\.?,? )?\d{4}", text) and not os.path.exists(text):
        if problem.meetings[1:]:
            raise ValueError("there are several meetings; give a timetable as CSV, .ics or JSON")
        if is_date(text := _start(run, text)):
            raise ValueError(f"{text} is no time of day; write it as 2027-03-08T14:00Z")
        starts = instants(text, clock)
        wall = f"{parse_time(text):%Y-%m-%d %H:%M}"
        if starts[1:] and wall not in spoken(starts[0], problem.zone):
            raise ValueError(f"a clock change skips {text} in {problem.zone}; give another time")
        given = [[_ProposedEntry(start=stamp(start))] for start in starts]
        local = text if starts[1:] else None
    else:
        given = _from_data(run, text)
    return [_timetable(run, agendas, each) for each in given], local


def rows_as_answer(problem: Schedule, text: str) -> Timetable:
    """A timetable that is checked on its own is its own answer."""
    if text not in getattr(problem, "read_from", ()):
        message = "--answer: a timetable is checked on its own, or against a problem file in YAML"
        raise InputError(message, "usage", "answer")
    entries = []
    for each in problem.meetings:
        start = problem.starts(each)[0]
        entries += written_out(each.name, [(start, start + each.duration)], each.attendees)
    return Timetable(meetings=entries)


def _start(run: Run[Schedule], typed: str) -> str:
    people = run.problem.everyone.values()
    zones = (each for each in (run.problem.zone, *(p.zone for p in people)) if each)
    if caution := start_caution(typed, zones):
        run.warn(caution)
    return read_time(typed)


def _listed(run: Run[Schedule], listing: Listing) -> list[_ProposedEntry]:
    entries = entries_of(listing, run.problem)
    for note in dict.fromkeys(listing.notes):
        run.warn(f"In {listing.where}, {note}.")
    return [_ProposedEntry.model_construct(None, **each) for each in entries]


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
        if attendees is None and len(counts) > 1:  # Who is free would depend on the other entries.
            if any(group[1:] for group in meeting.groups):
                raise ValueError(f"list the attendees of {name}, to say who comes from each group")
            attendees = [role[0] for role in meeting.roles]
        is_stamp = entry.typed.endswith("Z")
        start = instant(read_time(entry.typed) if is_stamp else _start(run, entry.typed), clock)
        end = instant(entry.end, clock) if entry.end else start + meeting.duration
        whole = entry.end is None and counts[name] == 1  # One start stands for the whole series.
        spans = (whole and problem.occurrences(meeting, start)) or [(start, end)]
        written += written_out(name, spans, attendees or [])
    if len(counts) == 1 and any(entry.attendees is None for entry in given):
        free = _attending(agendas, problem.named[names[0]], [each.span for each in written])
        entries = given * len(written) if len(given) == 1 else given
        written = [
            each.model_copy(update={"attendees": free}) if entry.attendees is None else each
            for entry, each in zip(entries, written, strict=True)
        ]
    return Timetable(meetings=written)


def _from_data(run: Run[Schedule], text: str) -> list[list[_ProposedEntry]]:
    inline = text.startswith(("{", "["))
    if not inline and text != "-" and not os.path.exists(text):
        raise ValueError(f"{text!r} is neither a time, such as 2027-03-08T14:00Z, nor a file")
    where, content = (INLINE, text) if inline else (text, read_text(text))
    if "\n" in content.strip() and is_listing(content):  # Piped in, or saved under another name.
        setting = setting_of(run.problem)
        return [_listed(run, parse_listing(content.encode(), where, run.options, setting))]
    data = parse_yaml(content, where)
    if isinstance(data, dict) and "answer" in data:  # A whole result.
        data = data["answer"]
    if not isinstance(data, dict | list):
        raise ValueError(f"{where} holds no timetable; expected an object with `meetings`")
    data = {"meetings": data} if isinstance(data, list) else data
    proposal = validate(_ProposedAnswer, data, where=where)
    return [each.meetings for each in (proposal, *proposal.alternatives)]


def _attending(agendas: _Agendas, meeting: Meeting, spans: list[Interval]) -> list[str]:
    """Whoever is surely free comes. For a group, someone who may be free will do."""
    people = meeting.attendees + [w for w in meeting.optional if is_free(agendas[0][w], spans)]
    for pool in pools(meeting.groups):
        members = dict.fromkeys(who for group in pool for who in group)
        fitting = [who for who in members if agendas[0][who].person.holds(meeting.size)]
        able = [*dict.fromkeys(w for each in agendas for w in fitting if is_free(each[w], spans))]
        people += matching(pool, able) or able[: len(pool) - 1]
    return people
