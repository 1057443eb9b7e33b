"""Choose readings of the doubts: one in which a timetable works, and others that differ for it."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain, cycle, islice, pairwise

from reason_tree_verifiers.schedule.certificate import Placement
from reason_tree_verifiers.schedule.problem import Constraint, Schedule
from reason_tree_verifiers.shared.calendars.diary import Reading
from reason_tree_verifiers.shared.calendars.people import Agenda, Diaries
from reason_tree_verifiers.shared.times.clock import Interval, instant_of, stamp
from reason_tree_verifiers.shared.times.intervals import Intervals
from reason_tree_verifiers.shared.times.timetable import Timetable, written_out

MAX_VARIATIONS = 12
_WHOLE_HOURS = 27
"""So many of an unknown zone's readings, listed first, are whole hours."""


def written(problem: Schedule, placements: list[Placement]) -> Timetable:
    entries = []
    for each in placements:
        meeting = problem.named[each.meeting]
        spans = problem.occurrences(meeting, instant_of(each.start))
        entries += written_out(meeting.name, spans, meeting.attendees + each.chosen)
    return Timetable(meetings=entries)


def is_free(
    agenda: Agenda, spans: list[Interval], kept: Collection[Constraint] | None = None
) -> bool:
    """Whether one person can attend all of these, which need not start on the grid."""
    person = agenda.person
    limits = {kind for kind in person.limits if kept is None or (kind, agenda.name) in kept}
    pad = person.buffer if "buffer" in limits else 0
    if "hours" in limits and not _inside(agenda, agenda.hours, spans):
        return False
    for layer in agenda.busy if "busy" in limits else ():
        if any(all(each.overlap(a - pad, b + pad) for each in layer) for a, b in spans):
            return False
    used = agenda.usage(spans).items()
    if any(more > agenda.room(*period) for period, more in used if period.kind in limits):
        return False
    gap = max(pad, (person.rest or 0) * ("rest" in limits))
    return all(a[1] + gap <= b[0] for a, b in pairwise(sorted(spans)))


def _inside(agenda: Agenda, hours: list[Intervals], spans: list[Interval]) -> bool:
    clocks = all if agenda.cautious or not hours else any
    return all(clocks(each.overlap(a, b) == b - a for each in hours) for a, b in spans)


def favouring(
    diaries: Diaries,
    given: Reading,
    timetable: Timetable,
    kept: Collection[Constraint] | None = None,
) -> dict[str, str] | None:
    """A whole reading, extending the given one, in which everyone can attend this timetable."""
    reading = dict(given)
    for subject, doubt in diaries.doubts.items():
        for choice in doubt.choices if subject not in given else ():
            agendas = _concerned(diaries, reading | {subject: choice}, subject)
            if all(is_free(each, timetable.spans_of(each.name), kept) for each in agendas):
                reading[subject] = choice
                break
        if subject not in reading:
            return None
    return reading


def in_doubt(diaries: Diaries, window: Interval) -> dict[str, list[list[str]]]:
    """For the pictures: each person's time that is busy under some reading."""
    return {
        who: [[*map(stamp, span)] for span in Intervals(chain(*choices)).within(*window)]
        for who, diary in diaries.items()
        if (choices := [spans for d in diary.doubts.values() for spans in d.choices.values()])
    }


def likeliest(diaries: Diaries) -> dict[str, str]:
    return {subject: next(iter(doubt.choices)) for subject, doubt in diaries.doubts.items()}


def variations(
    problem: Schedule, diaries: Diaries, reading: dict[str, str], timetables: Sequence[Timetable]
) -> Iterator[dict[str, str]]:
    """Readings in which these timetables suit someone differently, first by one doubt alone."""
    doubts, worst, tried = diaries.doubts, {}, 0
    for subject, doubt in doubts.items():
        effects: dict[tuple[bool, ...], str] = {}
        for choice in (reading[subject], *doubt.choices):
            varied = reading | {subject: choice}
            agendas = _concerned(diaries, varied, subject)
            effect = tuple(chain(*(_suits(problem, a, t) for a in agendas for t in timetables)))
            if effects and effect not in effects and (tried := tried + 1) <= MAX_VARIATIONS:
                yield varied
            effects.setdefault(effect, choice)
        worst[subject] = effects[min(effects, key=sum)]
    # A group fails only if none of its members can come, so vary every doubt at once.
    yield worst
    # Other timetables than these may depend on the reading: try the whole-hour offsets in turn.
    choices = (cycle(doubt.choices) for doubt in doubts.values())
    most = max((len(doubt.choices) for doubt in doubts.values()), default=0)
    for picked in islice(zip(*choices, strict=True), 1, min(most, _WHOLE_HOURS)):
        yield dict(zip(doubts, picked, strict=True))


def _concerned(diaries: Diaries, reading: Reading, subject: str) -> list[Agenda]:
    names = [who for who, diary in diaries.items() if subject in diary.doubts]
    return [diaries.agenda(who, reading, cautious=False) for who in names]


def _suits(problem: Schedule, agenda: Agenda, timetable: Timetable) -> tuple[bool, bool]:
    """Whether this person can come, and whether they like to."""
    spans = timetable.spans_of(agenda.name)
    if len(problem.meetings) == 1 and agenda.name in problem.meetings[0].invited:
        spans = [each.span for each in timetable.meetings]  # The absent affect a slot's rank too.
    return is_free(agenda, spans), _inside(agenda, agenda.preferred, spans)
