"""From what the search found to an answer and its certificate."""

from collections.abc import Sequence
from typing import Any

from reason_tree.contract import Candidate, Finding, Reason, Run
from reason_tree_adapters.schedule.board import Board, bits
from reason_tree_adapters.schedule.conflicts import RESTARTS, SIDE_NODES, SIDE_RESTARTS, explain
from reason_tree_adapters.schedule.readings import favouring, likeliest, variations
from reason_tree_adapters.schedule.slots import Slots
from reason_tree_adapters.schedule.timetables import Timetables
from reason_tree_verifiers.schedule.calendars.diary import Doubt, Reading, diaries, doubts_of
from reason_tree_verifiers.schedule.certificate import (
    Answer,
    Found,
    Placement,
    Readings,
    Timetable,
    Unproven,
    World,
)
from reason_tree_verifiers.schedule.facts import Facts, entries_of, instant_of
from reason_tree_verifiers.schedule.problem import Schedule
from reason_tree_verifiers.schedule.slots import check_best
from reason_tree_verifiers.schedule.spans import Spans
from reason_tree_verifiers.schedule.times import DAY, HOUR, Span, parse_hours, stamp
from reason_tree_verifiers.schedule.verify import starts_of
from reason_tree_verifiers.schedule.wording import answer_text
from reason_tree_verifiers.shared.wording import listed

_Finding = Finding[Any, Any]


def prepare(run: Run[Schedule]) -> Board:
    """Read the calendars, say what was assumed, and lay out what is safe under every reading."""
    problem = run.problem
    read = diaries(problem)
    run.details["busy"] = {
        who: [[stamp(start), stamp(end)] for start, end in Spans(d.events).within(*problem.span)]
        for who, d in read.items()
    }
    if run.options.assumed:
        run.warn(run.options.assumed)
    invited = {who for meeting in problem.meetings for who in meeting.invited}
    always = [who for who, each in problem.people.items() if who in invited and not each.hours]
    if always:
        run.warn(f"No working hours are given for {listed(always)}, so any time of day counts.")
    if spare := [who for who in problem.everyone if who not in invited]:
        run.warn(f"No meeting invites {listed(spare)}, whose times are therefore ignored.")
    for who, person in problem.everyone.items():
        for key, hours in (("hours", person.hours), ("preferred hours", person.preferred)):
            if hours and any(map(_from_morning_overnight, parse_hours(hours))):
                run.warn(
                    f"The {key} of {who} ({hours}) run from one morning into the next. "
                    "If an afternoon is meant, use the 24-hour clock."
                )
    for diary in read.values():
        for warning in sorted(diary.warnings):
            run.warn(warning)
        for subject in diary.doubts:
            run.warn(f"The busy times shown leave out what depends on {subject}.")
    return Board(problem, read, {}, cautious=True)


def _from_morning_overnight(hours: Span) -> bool:
    opens, closes = hours
    return opens % DAY < 13 * HOUR and opens % DAY + closes - opens >= DAY + HOUR


def adapter_for(board: Board) -> Slots | Timetables:
    return Timetables(board, board.strict()) if board.problem.meetings[1:] else Slots(board)


async def conclude(run: Run[Schedule], finding: _Finding) -> Candidate:
    if finding.kind == "stopped":
        return Candidate(None)
    if run.rejections:
        message = f"the verifier rejected the evidence: {run.rejections[0].reason}"
        return Candidate(None, reason=Reason(code="rejected", message=message))
    sure: Board = finding.adapter.board
    doubts = doubts_of(run.problem, sure.diaries)
    safe = await _answer(run, finding)
    slots = finding.adapter
    if safe and isinstance(slots, Slots) and slots.passes_over_better(finding.best.state[0].low):
        run.warn("A later slot suits more optional attendees or preferences; see --options.")
    if not doubts or (safe and _holds_throughout(sure, safe)):
        return await _candidate(run, finding, safe, sure)
    hopeful = await _search(run, {}, sure)
    if hopeful.kind != "goal":
        return await _candidate(run, hopeful, None, sure)
    best = await _answer(run, hopeful)
    assert best
    if worlds := await _two_worlds(run, sure, best, safe):
        unsafe = None
        if run.problem.meetings[1:] and all(world.answer for world in worlds):
            refutation = await _refutation(run, finding)
            unsafe = refutation.adapter.cases(refutation.proof) if refutation.proof else None
        return Candidate(None, Readings(worlds=worlds, unsafe=unsafe))
    return in_doubt(run.problem, safe, doubts)


def in_doubt(problem: Schedule, guess: Answer | None, doubts: dict[str, Doubt]) -> Candidate:
    message = f"the answer may depend on {listed(list(doubts))}"
    return Candidate(
        guess,
        text=answer_text(problem, guess) if guess else None,
        reason=Reason(code="missing_fact", message=message),
        settle=[doubt.question for doubt in doubts.values()],
    )


async def _search(run: Run[Schedule], reading: Reading, sure: Board) -> _Finding:
    board = Board(run.problem, sure.diaries, reading, cautious=False)
    return await run.explore(adapter_for(board), run.problem, RESTARTS)


async def _refutation(run: Run[Schedule], finding: _Finding) -> _Finding:
    """The same finding with a case split, which `Slots` and some strategies do not keep."""
    if finding.kind != "exhausted" or finding.proof:
        return finding
    board = finding.adapter.board
    return await run.explore(Timetables(board, board.strict()), run.problem, RESTARTS)


async def _candidate(
    run: Run[Schedule], finding: _Finding, answer: Answer | None, sure: Board
) -> Candidate:
    if answer:
        return Candidate(answer, Found())
    if conflict := await explain(run, await _refutation(run, finding), sure):
        return Candidate(None, conflict)
    return Candidate(
        None,
        reason=Reason(code="budget", message="the budget ran out before a proof was complete"),
        settle=["Search further with a higher --max-nodes or --timeout."],
    )


def _holds_throughout(sure: Board, answer: Answer) -> bool:
    """A safe timetable is enough. A safe slot must also be the best under every reading."""
    if len(sure.problem.meetings) == 1:
        bounds = (Facts(sure.problem, sure.diaries, {}, cautious=c) for c in (True, False))
        try:
            check_best(next(bounds), next(bounds), [answer, *answer.alternatives])
        except Unproven:
            return False
    return True


async def _two_worlds(
    run: Run[Schedule], sure: Board, best: Answer, safe: Answer | None
) -> tuple[World, World] | None:
    async def world(reading: dict[str, str]) -> World | None:
        finding = await _search(run, reading, sure)
        answer = await _answer(run, finding)
        evidence = (await _candidate(run, finding, answer, finding.adapter.board)).certificate
        return evidence and World(reading=reading, answer=answer, certificate=evidence)

    reading = favouring(sure, best) or likeliest(sure)
    if (one := await world(reading)) is None:
        return None
    offered = [t for each in (one.answer, best, safe) if each for t in (each, *each.alternatives)]
    for varied in variations(sure, reading, offered):
        if (other := await world(varied)) and starts_of(other.answer) != starts_of(one.answer):
            return one, other
    return None


async def _answer(run: Run[Schedule], finding: _Finding) -> Answer | None:
    if finding.kind != "goal":
        return None
    board, state = finding.adapter.board, finding.best.state
    if isinstance(finding.adapter, Slots):
        found = [[finding.adapter.placement(starts.low)] for starts in state]
    else:
        found = [finding.adapter.placements(state)]
        while len(found) < (run.problem.options or 1):
            if (another := await _another(run, finding.adapter, found)) is None:
                run.warn(f"Only {len(found)} of the timetables asked for were found.")
                break
            found.append(another)
    facts = Facts(board.problem, board.diaries, board.reading, cautious=board.cautious)
    first, *others = (_written_out(facts, placements) for placements in found)
    return Answer(meetings=first.meetings, alternatives=others)


async def _another(
    run: Run[Schedule], adapter: Timetables, found: Sequence[list[Placement]]
) -> list[Placement] | None:
    """A timetable in which every meeting has a new start or, failing that, some meeting has."""
    board = adapter.board
    used = dict.fromkeys(adapter.names, 0)
    for each in (placement for placements in found for placement in placements):
        place = board.grid.index(instant_of(each.start))
        used[each.meeting] |= bits(place, place + 1)
    for barred in [used, *({name: mask} for name, mask in used.items())]:
        search = Timetables(board, board.strict(), adapter.trouble, barred)
        finding = await run.explore(search, run.problem, SIDE_RESTARTS, nodes=SIDE_NODES)
        if finding.kind == "goal":
            return search.placements(finding.best.state)
    return None


def _written_out(facts: Facts, placements: list[Placement]) -> Timetable:
    """Every occurrence, with each optional attendee who can still come."""
    problem = facts.problem
    meetings = [problem.named[each.meeting] for each in placements]
    spans = [facts.spans(m, instant_of(p.start)) for m, p in zip(meetings, placements, strict=True)]
    present = [m.attendees + p.chosen for m, p in zip(meetings, placements, strict=True)]
    for index, meeting in enumerate(meetings):
        for who in meeting.optional:
            theirs = [s for each, p in zip(spans, present, strict=True) if who in p for s in each]
            if facts.free(who, theirs + spans[index]):
                present[index].append(who)
    entries = [e for each in zip(meetings, spans, present, strict=True) for e in entries_of(*each)]
    return Timetable(meetings=sorted(entries, key=lambda entry: entry.start))
