"""One person's busy time: what is certain, and what depends on a missing fact."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, timedelta, timezone

from reason_tree_verifiers.schedule import times
from reason_tree_verifiers.schedule.problem import Person, Schedule
from reason_tree_verifiers.schedule.times import Span

OFFSETS = {
    str(timezone(timedelta(minutes=15 * quarters))): quarters * 900
    for stride in (4, 1)
    for quarters in sorted(range(-48, 57, stride), key=abs)
}
"""The readings of an unknown zone, likeliest first. Every zone in use keeps one of them."""

Reading = Mapping[str, str]
"""A choice for each doubt, by its subject."""


@dataclass
class Doubt:
    """A missing fact, the question that would supply it, and the busy time under each answer."""

    question: str
    choices: dict[str, set[Span]]


@dataclass
class Diary:
    window: Span
    events: set[Span] = field(default_factory=set)
    doubts: dict[str, Doubt] = field(default_factory=dict)
    warnings: set[str] = field(default_factory=set)

    def add(self, spans: Iterable[Span]) -> None:
        self.events |= self._inside(spans)

    def doubt(
        self,
        subject: str,
        question: str,
        choices: Mapping[str, Iterable[Span]],
        *,
        always: bool = False,
    ) -> None:
        inside = {label: self._inside(spans) for label, spans in choices.items()}
        if always or any(inside.values()):
            doubt = self.doubts.setdefault(subject, Doubt(question, {}))
            for label, spans in inside.items():
                doubt.choices.setdefault(label, set()).update(spans)

    def under(self, reading: Reading) -> tuple[set[Span], list[Doubt]]:
        """The events once these doubts are settled, and the doubts that remain."""
        chosen = [d.choices[reading[name]] for name, d in self.doubts.items() if name in reading]
        remaining = [doubt for name, doubt in self.doubts.items() if name not in reading]
        return self.events.union(*chosen), remaining

    def _inside(self, spans: Iterable[Span]) -> set[Span]:
        first, last = self.window
        return {(start, end) for start, end in spans if max(start, first) < min(end, last)}


def zone_doubt(name: str) -> tuple[str, str]:
    return f"the zone of {name}", f"Ask {name} which time zone they are in, and give it as `zone`."


def diaries(problem: Schedule) -> dict[str, Diary]:
    return {name: _diary(problem, name, person) for name, person in problem.everyone.items()}


def doubts_of(problem: Schedule, diaries: dict[str, Diary]) -> dict[str, Doubt]:
    """Those of everyone who is invited. A file that two people share has its doubts once."""
    invited = {name for meeting in problem.meetings for name in meeting.invited}
    theirs = (diary.doubts for name, diary in diaries.items() if name in invited)
    return {subject: doubt for doubts in theirs for subject, doubt in doubts.items()}


def _diary(problem: Schedule, name: str, person: Person) -> Diary:
    window = problem.span[0] - person.buffer, problem.span[1] + person.buffer
    if person.daily_cap is not None:
        window = problem.surroundings
    diary = Diary(window)
    for file in person.calendars:
        from reason_tree_verifiers.schedule.calendars.reader import Owner, read_file

        flags = problem.tentative == "busy", problem.declined == "busy"
        owner = Owner(name, person.zone, person.email, *flags, window)
        read = read_file(file.location, file.path, file.sha256, owner)
        diary.events |= read.events
        diary.warnings |= read.warnings
        if not read.events and not read.doubts:
            diary.warnings.add(f"Nothing in {file.path} blocks time in this window.")
        for subject, doubt in read.doubts.items():
            diary.doubt(subject, doubt.question, doubt.choices)
    for text in person.busy:
        _add_period(diary, text, name, person)
    if person.zone is None and (person.hours or person.preferred):
        diary.doubt(*zone_doubt(name), dict.fromkeys(OFFSETS, ()), always=True)
    return diary


def _add_period(diary: Diary, text: str, name: str, person: Person) -> None:
    first, last = times.parse_period(text)
    clock = times.zone(person.zone) if person.zone else UTC
    starts, ends = times.instants(first, clock), times.instants(last, clock, closing=True)
    spans = [(start, end) for start in starts for end in ends if start < end]
    if person.zone is None and times.parse_time(first).tzinfo is None:
        ((start, end),) = spans
        shifted = {label: [(start - offset, end - offset)] for label, offset in OFFSETS.items()}
        diary.doubt(*zone_doubt(name), shifted)
    elif len(starts) == len(ends) == 1:
        diary.add(spans)
    else:
        choices = {times.span_text(*span): [span] for span in spans}
        diary.doubt(
            f"the busy time {text} of {name}",
            f"Ask {name} which time {text} means: a clock change repeats or skips it in "
            f"{person.zone}. Add the offsets.",
            choices if spans[1:] else choices | {"no time at all": []},
        )
