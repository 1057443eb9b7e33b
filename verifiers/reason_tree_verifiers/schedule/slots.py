"""One meeting, checked at every start on the grid: the best slots, and the smallest change."""

from collections.abc import Sequence

from reason_tree_verifiers.schedule.certificate import Timetable, require
from reason_tree_verifiers.schedule.facts import Facts, entries_of, span_of
from reason_tree_verifiers.schedule.times import Span, spoken


def check_best(sure: Facts, possible: Facts, offered: Sequence[Timetable]) -> None:
    """Each slot, at its worst, must beat each that is not yet offered, at its best."""
    (meeting,), wanted = sure.problem.meetings, sure.problem.options
    picks = [sorted(map(span_of, each.meetings)) for each in offered]
    for timetable, spans in zip(offered, picks, strict=True):
        joining = {name for name in meeting.optional if sure.free(name, spans)}
        listed = set(timetable.meetings[0].attendees) & set(meeting.optional)
        require(listed == joining, "the optional attendees must be exactly those who are free")
    if wanted is None:
        for spans in possible.slots(meeting):
            if spans >= picks[0]:
                return
            require(not possible.suits(meeting, spans), f"{spoken(spans[0][0])} UTC is earlier")
        return
    rivals = {
        spans[0]: _shortfall(possible, spans)
        for spans in possible.slots(meeting)
        if possible.suits(meeting, spans)
    }
    taken: list[Span] = []

    def rank(span: Span, shortfall: tuple[int, int]) -> tuple[bool, tuple[int, int], Span]:
        return any(span[0] < end and start < span[1] for start, end in taken), shortfall, span

    for timetable, spans in zip(offered, picks, strict=True):
        require(rivals.pop(spans[0], None), "a slot is offered twice")
        own = rank(spans[0], _shortfall(sure, spans, timetable.meetings[0].attendees))
        best = min((rank(*rival) for rival in rivals.items()), default=own)
        require(own <= best, f"{spoken(best[2][0])} UTC ranks above {spoken(spans[0][0])} UTC")
        taken.append(spans[0])
    require(len(picks) == wanted or not rivals, "more slots than these are free")


def _shortfall(facts: Facts, spans: list[Span], among: list[str] | None = None) -> tuple[int, int]:
    """Optional attendees who cannot come, and attendees who are outside their preferred hours."""
    (meeting,) = facts.problem.meetings
    absent = sum(not facts.free(name, spans) for name in meeting.optional)
    roles = [[name] for name in meeting.attendees + meeting.optional] + meeting.groups
    unhappy = 0
    for role in roles:
        able = [name for name in role if facts.free(name, spans) and name in (among or role)]
        unhappy += bool(able) and not any(facts.agendas[name].likes(spans) for name in able)
    return absent, unhappy


def smallest_change(sure: Facts) -> Timetable | None:
    """The slot that needs the fewest minutes given up; then the fewest people; then the first."""
    (meeting,) = sure.problem.meetings
    roles = [[name] for name in meeting.attendees] + meeting.groups
    least, best = None, None
    for spans in sure.slots(meeting):
        cost, present = (0, 0), []
        for role in roles:
            seconds, name = min((sum(s.seconds for s in sure.strains(n, spans)), n) for n in role)
            cost = cost[0] + seconds, cost[1] + bool(seconds)
            present.append(name)
            if least and cost >= least:
                break
        else:
            least, best = cost, Timetable(meetings=entries_of(meeting, spans, present))
    return best
