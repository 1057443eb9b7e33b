"""A meeting as a problem states it."""

from functools import cached_property
from itertools import chain
from typing import Annotated, Self

from pydantic import Field, StrictInt, model_validator

from reason_tree.contract import Record
from reason_tree_verifiers.shared.calendars.people import later_key
from reason_tree_verifiers.shared.calendars.pools import matching
from reason_tree_verifiers.shared.refusals import refuse_repeats
from reason_tree_verifiers.shared.times.notation import Hours, Seconds, Time
from reason_tree_verifiers.shared.times.series import Repeat

Name = Annotated[str, Field(min_length=1, max_length=200)]


class After(Record):
    meeting: Name
    min_gap: Seconds = 0
    max_gap: Seconds | None = None

    @property
    def most(self) -> int:
        return 10**12 if self.max_gap is None else self.max_gap


class Meeting(Record):
    name: Name = "meeting"
    duration: Seconds
    attendees: list[Name] = []
    optional: list[Name] = []
    one_of: list[Annotated[list[Name], Field(min_length=1)]] = []
    """Each pool sends a different person, so a pool that is listed twice sends two."""
    room: list[Name] = []
    repeat: Repeat | None = None
    after: list[After] = []
    start: Time | None = later_key()
    currently: Time | None = later_key()
    hours: Hours | None = later_key()
    """Every occurrence lies within them. These three keys are on the problem's `clock`."""
    size: StrictInt | None = later_key(ge=0)

    @model_validator(mode="after")
    def _is_a_meeting(self) -> Self:
        if not self.duration:
            raise ValueError("the duration must be at least 1m")
        if not self.roles:
            raise ValueError("name someone under attendees or one_of")
        if any(each.most < each.min_gap for each in self.after):
            raise ValueError("after: max_gap must be at least min_gap")
        for names in (self.invited, *self.one_of):
            refuse_repeats(names, "is invited twice; give each name one role in a meeting")
        if matching(self.groups, self.invited) is None:
            raise ValueError("one_of asks for more people than its pools hold")
        refuse_repeats([each.meeting for each in self.after], "is listed twice under after")
        return self

    @cached_property
    def groups(self) -> list[list[str]]:
        """Each sends one of its members, and no two send the same."""
        return [*self.one_of, self.room] if self.room else self.one_of

    @cached_property
    def roles(self) -> list[list[str]]:
        """The places that must be filled, each with who can fill it."""
        return [[name] for name in self.attendees] + self.groups

    @cached_property
    def invited(self) -> list[str]:
        return [*self.attendees, *dict.fromkeys(chain(*self.one_of)), *self.room, *self.optional]

    @property
    def times(self) -> int:
        return self.repeat.times if self.repeat else 1

    @property
    def limits(self) -> list[str]:
        return ["meeting_hours"] * bool(self.hours) + ["size"] * bool(self.size)
