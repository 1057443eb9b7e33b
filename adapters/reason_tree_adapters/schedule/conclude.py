"""From what the search found to an answer and its certificate."""

from collections.abc import Sequence
from typing import Any

from reason_tree.contract import Candidate, Finding, Reason, Run
from reason_tree_adapters.schedule import readings
from reason_tree_adapters.schedule.adapter import adapter_for, strategy_for
from reason_tree_adapters.schedule.conflicts import RESTARTS, SIDE_NODES, explain
from reason_tree_adapters.schedule.masks import MaskSearch, StartMasks, bits
from reason_tree_adapters.schedule.optimum import minimize
from reason_tree_adapters.schedule.slots import Slots
from reason_tree_adapters.schedule.solver.proposer import undecided
from reason_tree_adapters.schedule.timetables import Timetables
from reason_tree_verifiers.schedule import certificate as cert
from reason_tree_verifiers.schedule.certificate import Answer, Placement, ScheduleWorld
from reason_tree_verifiers.schedule.problem import Schedule
from reason_tree_verifiers.shared.calendars.diary import MissingFact, Reading
from reason_tree_verifiers.shared.times.clock import instant_of
from reason_tree_verifiers.shared.times.timetable import Timetable, written_out
from reason_tree_verifiers.shared.wording import listed

_Finding = Finding[Any, Any]


async def conclude(run: Run[Schedule], finding: _Finding) -> Candidate:
    if finding.kind == "stopped":
        return undecided(run)
    if run.rejections and getattr(run.rejections[-1].candidate.certificate, "floors", None):
        run.warn(f"The answer is not shown to be the best: {run.rejections[-1].reason}.")
        return Candidate(run.rejections[-1].candidate.answer, cert.Found())
    if run.rejections:
        message = f"the verifier rejected the evidence: {run.rejections[0].reason}"
        return Candidate(None, reason=Reason(code="rejected", message=message))
    sure = finding.adapter_as(MaskSearch).masks
    if run.problem.minimize and finding.survivors:
        first = finding.adapter_as(Timetables).placements(finding.best.state)
        cheapest, floors = await minimize(run, sure, first)
        answer = Answer(meetings=_with_guests(sure, cheapest).meetings, alternatives=[])
        return Candidate(answer, cert.Found(floors=floors))
    safe = await _answer(run, finding)
    settled = bool(safe) or not sure.diaries.doubts
    if safe and run.problem.ranks_slots:
        slots, places = finding.adapter_as(Slots), _best_places(finding)
        if not run.problem.options and slots.passes_over_better(places[0]):
            run.warn("A later slot suits more optional attendees or preferences; see --options.")
        # Any safe timetable will do, but a safe slot must also be the best under every reading.
        settled = not sure.diaries.doubts or slots.beats(places, Slots(sure.hopeful({})))
    if settled:
        return await _candidate(run, finding, safe, sure)
    hopeful = await _search(run, {}, sure)
    if (best := await _answer(run, hopeful)) is None:
        return await _candidate(run, hopeful, None, sure)
    if worlds := await _two_worlds(run, sure, best, safe):
        unsafe = None
        if not run.problem.ranks_slots and all(world.answer for world in worlds):
            refutation = await _refutation(run, finding)
            if refutation.proof:
                unsafe = refutation.adapter_as(Timetables).cases(refutation.proof)
        return Candidate(None, cert.TwoReadings(worlds=worlds, unsafe=unsafe))
    return in_doubt(run.problem, safe, sure.diaries.doubts)


def _best_places(finding: _Finding) -> list[int]:
    """For one meeting: the best starts in the days that were tested."""
    slots, ends = finding.adapter_as(Slots), finding.leaves or [finding.best]
    tested = sum(bits(end.state.start, end.state.stop) for end in ends)
    return slots.best(slots.test(tested)[0])


def in_doubt(problem: Schedule, guess: Answer | None, doubts: dict[str, MissingFact]) -> Candidate:
    reason = Reason(code="missing_fact", message=f"the answer may depend on {listed([*doubts])}")
    text = problem.summary(guess.offered) if guess else None
    return Candidate(guess, text=text, reason=reason, settle=[d.question for d in doubts.values()])


async def _search(run: Run[Schedule], reading: Reading, sure: StartMasks) -> _Finding:
    adapter = adapter_for(run, sure.hopeful(reading))
    return await run.explore(adapter, run.problem, strategy_for(run))


async def _refutation(run: Run[Schedule], finding: _Finding) -> _Finding:
    """The same finding with a case split, which `Slots` and some strategies do not keep."""
    if finding.kind != "exhausted" or finding.proof:
        return finding
    masks = finding.adapter_as(MaskSearch).masks
    return await run.explore(Timetables(masks, masks.strict()), run.problem, RESTARTS)


async def _candidate(
    run: Run[Schedule], finding: _Finding, answer: Answer | None, sure: StartMasks
) -> Candidate:
    if answer:
        return Candidate(answer, cert.Found())
    if conflict := await explain(run, await _refutation(run, finding), sure):
        return Candidate(None, conflict)
    reason = Reason(code="budget", message="the budget ran out before a proof was complete")
    advice = "Search further with a higher --max-nodes or --timeout."
    return Candidate(None, reason=reason, settle=[advice])


async def _two_worlds(
    run: Run[Schedule], sure: StartMasks, best: Answer, safe: Answer | None
) -> tuple[ScheduleWorld, ScheduleWorld] | None:
    async def world(reading: dict[str, str]) -> ScheduleWorld | None:
        finding = await _search(run, reading, sure)
        answer = await _answer(run, finding)
        masks = finding.adapter_as(MaskSearch).masks
        evidence = (await _candidate(run, finding, answer, masks)).certificate
        return evidence and ScheduleWorld(reading=reading, answer=answer, certificate=evidence)

    reading = readings.favouring(sure.diaries, {}, best) or readings.likeliest(sure.diaries)
    if (one := await world(reading)) is None:
        return None
    offered = [t for each in (one.answer, best, safe) if each for t in each.offered]
    for varied in readings.variations(run.problem, sure.diaries, reading, offered):
        if (other := await world(varied)) and other.starts() != one.starts():
            return one, other
    return None


async def _answer(run: Run[Schedule], finding: _Finding) -> Answer | None:
    if finding.kind == "stopped" or not finding.survivors:
        return None
    if not run.problem.ranks_slots:
        adapter = finding.adapter_as(Timetables)
        found = [adapter.placements(finding.best.state)]
        while len(found) < (run.problem.options or 1):
            if (another := await _another(run, adapter, found)) is None:
                run.warn(f"Only {len(found)} of the timetables asked for were found.")
                break
            found.append(another)
    else:
        found = [[finding.adapter_as(Slots).placement(place)] for place in _best_places(finding)]
    first, *others = (_with_guests(finding.adapter_as(MaskSearch).masks, each) for each in found)
    return Answer(meetings=first.meetings, alternatives=others)


async def _another(
    run: Run[Schedule], adapter: Timetables, found: Sequence[list[Placement]]
) -> list[Placement] | None:
    """A timetable in which every meeting has a new start or, failing that, some meeting has."""
    masks = adapter.masks
    used = dict.fromkeys(adapter.names, 0)
    for each in (placement for placements in found for placement in placements):
        place = masks.grid.index(instant_of(each.start))
        used[each.meeting] |= bits(place, place + 1)
    for barred in [used, *({name: mask} for name, mask in used.items())]:
        search = Timetables(masks, masks.strict(), adapter.failures, barred)
        finding = await run.explore(search, run.problem, RESTARTS, nodes=SIDE_NODES)
        if finding.kind == "goal":
            return search.placements(finding.best.state)
    return None


def _with_guests(masks: StartMasks, placements: list[Placement]) -> Timetable:
    """Every occurrence, with each optional attendee who can still come."""
    series = readings.written(masks.problem, placements).series()
    present = {name: each[0].attendees[:] for name, each in series.items()}
    spans = {name: [occurrence.span for occurrence in each] for name, each in series.items()}
    for name in series:
        for who in masks.problem.named[name].optional:
            theirs = [span for other in series if who in present[other] for span in spans[other]]
            fits = masks.problem.everyone[who].holds(masks.problem.named[name].size)
            if fits and readings.is_free(masks.agendas[who], theirs + spans[name]):
                present[name].append(who)
    entries = [each for name in series for each in written_out(name, spans[name], present[name])]
    return Timetable(meetings=sorted(entries, key=lambda entry: entry.start))
