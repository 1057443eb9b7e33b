"""One person's busy time: what is certain, and what depends on a missing fact."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta, timezone

from reason_tree_verifiers.shared.times.clock import Interval

CALENDAR_RULES = 2
"""The latest edition of the rules for reading calendars. A saved problem records its edition, so
raise this whenever a file comes to mean other busy time, and keep what it meant before."""

OFFSETS = {
    str(timezone(timedelta(minutes=15 * quarters))): quarters * 900
    for stride in (4, 1)
    for quarters in sorted(range(-48, 57, stride), key=abs)
}
"""The readings of an unknown zone, likeliest first. Every zone in use keeps one of them."""

Reading = Mapping[str, str]
"""A choice for each doubt, by its subject."""


@dataclass
class MissingFact:
    """A missing fact, the question that would supply it, and the busy time under each answer."""

    question: str
    choices: dict[str, set[Interval]]


@dataclass
class Diary:
    window: Interval
    events: set[Interval] = field(default_factory=set)
    doubts: dict[str, MissingFact] = field(default_factory=dict)
    warnings: set[str] = field(default_factory=set)
    outdated: set[str] = field(default_factory=set)
    """Warnings for files that are read by earlier rules, where the latest rules differ."""
    blocking: dict[str, float] = field(default_factory=dict)
    """For each UID that takes up time here, its SEQUENCE."""
    latest: dict[str, float] = field(default_factory=dict)
    """For each UID, its highest SEQUENCE. A cancellation counts as higher than any."""

    def add(self, spans: Iterable[Interval]) -> bool:
        """Returns whether any is in the window."""
        self.events |= (inside := self._inside(spans))
        return bool(inside)

    def doubt(
        self,
        subject: str,
        question: str,
        choices: Mapping[str, Iterable[Interval]],
        *,
        always: bool = False,
    ) -> None:
        inside = {label: self._inside(spans) for label, spans in choices.items()}
        if always or any(inside.values()):
            doubt = self.doubts.setdefault(subject, MissingFact(question, {}))
            for label, spans in inside.items():
                doubt.choices.setdefault(label, set()).update(spans)

    def under(self, reading: Reading) -> tuple[set[Interval], list[MissingFact]]:
        """The events once these doubts are settled, and the doubts that remain."""
        chosen = [d.choices[reading[name]] for name, d in self.doubts.items() if name in reading]
        remaining = [doubt for name, doubt in self.doubts.items() if name not in reading]
        return self.events.union(*chosen), remaining

    def _inside(self, spans: Iterable[Interval]) -> set[Interval]:
        first, last = self.window
        return {(start, end) for start, end in spans if max(start, first) < min(end, last)}


def zone_doubt(name: str) -> tuple[str, str]:
    return f"the zone of {name}", f"Ask {name} which time zone they are in, and give it as `zone`."
