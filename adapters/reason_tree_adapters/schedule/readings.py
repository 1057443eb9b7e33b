"""Choose readings of the doubts: one in which a timetable works, and ones in which it fares
otherwise. These are only proposals, so they use the verifier's own view of a person."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain, cycle, islice

from reason_tree_adapters.schedule.board import Board
from reason_tree_verifiers.schedule.calendars.diary import Reading, doubts_of
from reason_tree_verifiers.schedule.certificate import Placement, Timetable
from reason_tree_verifiers.schedule.facts import Facts, span_of
from reason_tree_verifiers.schedule.problem import Constraint

MAX_VARIATIONS = 12
_WHOLE_HOURS = 27
"""So many of an unknown zone's readings, listed first, are whole hours."""


def favouring(
    board: Board,
    timetable: Timetable | list[Placement],
    kept: Collection[Constraint] | None = None,
) -> dict[str, str] | None:
    """A whole reading, extending the board's, in which nobody is kept from this timetable."""
    doubts, reading = doubts_of(board.problem, board.diaries), dict(board.reading)
    if isinstance(timetable, list):
        if not doubts:
            return {}
        timetable = _facts(board, reading).timetable(timetable)
    for subject, doubt in doubts.items():
        if subject not in reading:
            trials = (reading | {subject: choice} for choice in doubt.choices)
            fine = (t for t in trials if all(_fares(board, t, subject, timetable, kept)[::2]))
            if (found := next(fine, None)) is None:
                return None
            reading = found
    return reading


def likeliest(board: Board) -> dict[str, str]:
    doubts = doubts_of(board.problem, board.diaries)
    return {subject: next(iter(doubt.choices)) for subject, doubt in doubts.items()}


def variations(
    board: Board, reading: dict[str, str], timetables: Sequence[Timetable]
) -> Iterator[dict[str, str]]:
    """Readings in which these timetables suit someone differently, first by one doubt alone."""
    doubts, worst, tried = doubts_of(board.problem, board.diaries), {}, 0
    for subject, doubt in doubts.items():
        fates: dict[tuple[bool, ...], str] = {}
        for choice in (reading[subject], *doubt.choices):
            trial = reading | {subject: choice}
            each = (_fares(board, trial, subject, t, everyone=True) for t in timetables)
            fate = tuple(chain.from_iterable(each))
            if fates and fate not in fates and (tried := tried + 1) <= MAX_VARIATIONS:
                yield trial
            fates.setdefault(fate, choice)
        worst[subject] = fates[min(fates, key=sum)]
    # A choice among several people gives way only when all of them are kept from coming.
    yield worst
    # These timetables may suit under no reading, and others under some: try blindly.
    choices = (cycle(doubt.choices) for doubt in doubts.values())
    most = max((len(doubt.choices) for doubt in doubts.values()), default=0)
    for picked in islice(zip(*choices, strict=True), 1, min(most, _WHOLE_HOURS)):
        yield dict(zip(doubts, picked, strict=True))


def _fares(
    board: Board,
    reading: Reading,
    subject: str,
    timetable: Timetable,
    kept: Collection[Constraint] | None = None,
    *,
    everyone: bool = False,
) -> tuple[bool, ...]:
    """For each whom the doubt is about: whether they can come, and whether they like to."""
    facts, fate = _facts(board, reading), []
    for who, diary in board.diaries.items():
        if subject in diary.doubts:
            spans = [
                span_of(entry)
                for entry in timetable.meetings
                if who in entry.attendees or (everyone and who in _invited(board, entry.name))
            ]
            fate += [facts.free(who, spans, kept), facts.agendas[who].likes(spans)]
    return tuple(fate)


def _invited(board: Board, meeting: str) -> list[str]:
    """With one meeting, those who are left out matter too: they change how it ranks."""
    return board.problem.named[meeting].invited if len(board.problem.meetings) == 1 else []


def _facts(board: Board, reading: Reading) -> Facts:
    return Facts(board.problem, board.diaries, reading, cautious=False)
