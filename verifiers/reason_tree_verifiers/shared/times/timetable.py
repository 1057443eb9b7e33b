"""A timetable: each occurrence of each meeting, with who attends."""

from collections.abc import Collection, Iterable, Mapping
from typing import Annotated

from pydantic import Field

from reason_tree.contract import Record
from reason_tree_verifiers.shared.times.clock import Interval, instant_of, span_text, stamp
from reason_tree_verifiers.shared.times.notation import Stamp
from reason_tree_verifiers.shared.wording import listed

MAX_OCCURRENCES = 10_000

NameList = Annotated[list[str], Field(max_length=1000)]


class Occurrence(Record):
    name: str
    start: Stamp
    end: Stamp
    attendees: NameList

    @property
    def span(self) -> Interval:
        return instant_of(self.start), instant_of(self.end)


class Timetable(Record):
    meetings: list[Occurrence] = Field(max_length=MAX_OCCURRENCES)

    def series(self) -> dict[str, list[Occurrence]]:
        """Each meeting's occurrences, in order."""
        series: dict[str, list[Occurrence]] = {}
        for each in sorted(self.meetings, key=lambda each: each.start):
            series.setdefault(each.name, []).append(each)
        return series

    def spans_of(self, who: str) -> list[Interval]:
        return [each.span for each in self.meetings if who in each.attendees]

    def starts(self) -> dict[str, int]:
        """Each meeting's first start."""
        return {name: first.span[0] for name, (first, *_) in self.series().items()}


def written_out(name: str, spans: Iterable[Interval], attendees: list[str]) -> list[Occurrence]:
    return [
        Occurrence(name=name, start=stamp(start), end=stamp(end), attendees=attendees)
        for start, end in spans
    ]


def summary(
    timetables: list[Timetable],
    zone: str | None,
    choices: Mapping[str, Collection[str]],
    rooms: Collection[str],
) -> str:
    """A line for each meeting, numbered if there are several timetables.

    It names those attendees who are among the meeting's `choices`.
    """
    lines = []
    for number, timetable in enumerate(timetables, 1):
        for name, series in timetable.series().items():
            times = f", {len(series)} times" if series[1:] else ""
            chosen = [who for who in series[0].attendees if who in choices.get(name, ())]
            line = f"{name}: {span_text(*series[0].span, zone)}{times}"
            if people := [who for who in chosen if who not in rooms]:
                line += f", with {listed(people)}"
            if places := [who for who in chosen if who in rooms]:
                line += f", in {listed(places)}"
            lines.append(f"({number}) {line}" if timetables[1:] else line)
    return "\n".join(lines)
