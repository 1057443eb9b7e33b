"""Set the search up: read the calendars, say what was assumed, and choose the adapter."""

from collections.abc import Iterator, Sequence

from reason_tree.contract import TRY_ALL, InputError, Run
from reason_tree_adapters.inputs.times import hours_caution, zone_caution
from reason_tree_adapters.schedule.masks import StartMasks
from reason_tree_adapters.schedule.readings import in_doubt
from reason_tree_adapters.schedule.slots import Slots
from reason_tree_adapters.schedule.solver.proposer import TimetablesWithSolver, default_chain
from reason_tree_adapters.schedule.timetables import Timetables
from reason_tree_verifiers.schedule.problem import Schedule
from reason_tree_verifiers.shared.calendars.people import Diaries
from reason_tree_verifiers.shared.times.clock import DAY, HOUR, WEEK, stamp
from reason_tree_verifiers.shared.times.intervals import Intervals
from reason_tree_verifiers.shared.times.notation import parse_hours, parse_period, parse_time
from reason_tree_verifiers.shared.wording import listed


def adapter(run: Run[Schedule]) -> Slots | Timetables:
    """It searches the time that is free under every reading."""
    if run.problem.source:
        message = "a timetable is checked, not solved: run reason-tree check schedule FILE"
        raise InputError(message, "usage")
    return adapter_for(run, StartMasks(run.problem, read_diaries(run), {}, cautious=True))


def adapter_for(run: Run[Schedule], masks: StartMasks) -> Slots | Timetables:
    return Slots(masks) if masks.problem.ranks_slots else TimetablesWithSolver(run, masks)


def strategy_for(run: Run[Schedule]) -> str:
    """The first slot is in the first day that has one. The best few may be in any."""
    if not run.problem.ranks_slots:
        return default_chain(run)
    return TRY_ALL if run.problem.options else "dfs"


def read_diaries(run: Run[Schedule]) -> Diaries:
    """Everyone's busy time. It goes in the details, and likely mistakes in the warnings."""
    problem = run.problem
    read = problem.diaries()
    run.details["busy"] = {
        who: [[*map(stamp, span)] for span in Intervals(d.events).within(*problem.span)]
        for who, d in read.items()
    }
    if doubtful := in_doubt(read, problem.span):
        run.details["in_doubt"] = doubtful
    if run.options.assumed:
        run.warn(run.options.assumed)
    invited = {who for meeting in problem.meetings for who in meeting.invited}
    movable = {who for m in problem.meetings if not (m.start or m.hours) for who in m.invited}
    always = [who for who, each in problem.people.items() if who in movable and not each.hours]
    if always:
        run.warn(f"No working hours are given for {listed(always)}, so any time of day counts.")
    if spare := [who for who in problem.everyone if who not in invited]:
        run.warn(f"No meeting invites {listed(spare)}, whose times are therefore ignored.")
    for caution in _cautions(problem):
        run.warn(caution)
    for diary in read.values():
        for warning in sorted(diary.warnings):
            run.warn(warning)
        for subject in diary.doubts:
            run.warn(f"The busy times shown leave out what depends on {subject}.")
    return read


def _cautions(problem: Schedule) -> Iterator[str]:
    """Where a zone or a time may have been meant otherwise."""
    zones = [problem.zone, *(person.zone for person in problem.everyone.values())]
    zones += [meeting.repeat.zone for meeting in problem.meetings if meeting.repeat]
    yield from filter(None, map(zone_caution, filter(None, zones)))
    yield from _idle_aims(problem)
    advice = "If an afternoon is meant, use the 24-hour clock."
    for who, person in problem.everyone.items():
        for key, hours in (("hours", person.hours), ("preferred hours", person.preferred)):
            if hours and (caution := hours_caution(hours)):
                yield f"The {key} of {who} ({hours}) {caution}. {advice}"
        for text in person.busy:
            if person.hours and _is_off_duty_at_night(text, person.hours):
                yield f"The busy time {text} of {who} is at night, outside their hours. {advice}"


def _idle_aims(problem: Schedule) -> Iterator[str]:
    needs: dict[str, tuple[str, Sequence[object]]] = {
        "inconvenience": (
            "nobody has preferred hours",
            [p.preferred for p in problem.everyone.values()],
        ),
        "load": ("no meeting has a pool of people under one_of", [*problem.pooled]),
        "moves": ("no meeting says where it is currently", [m.currently for m in problem.meetings]),
    }
    for aim in problem.minimize:
        if not any(needs[aim][1]):
            yield f"Minimizing {aim} changes nothing, since {needs[aim][0]}."


def _is_off_duty_at_night(period: str, hours: str) -> bool:
    start, end = map(parse_time, parse_period(period))
    at_night = not start.tzinfo and 1 <= start.hour < 6 and end <= start.replace(hour=10)
    in_week = start.weekday() * DAY + start.hour * HOUR + start.minute * 60
    return at_night and not any((in_week - a) % WEEK < b - a for a, b in parse_hours(hours))
