"""The occurrences of a meeting that repeats."""

import re
from calendar import monthrange
from datetime import timedelta
from functools import cached_property

from pydantic import Field, StrictInt, field_validator

from reason_tree.contract import Record
from reason_tree_verifiers.shared.times.clock import DAY, local
from reason_tree_verifiers.shared.times.notation import Zone

_EVERY = re.compile(r"(?:(\d{1,2}) ?)?(day|weekday|week|month)s?")
_FEWEST_DAYS = {"day": 1, "weekday": 1, "week": 7, "month": 28}


class Repeat(Record):
    every: str
    times: StrictInt = Field(ge=1, le=400)
    zone: Zone | None = None

    @field_validator("every")
    @classmethod
    def _known_period(cls, text: str) -> str:
        match = _EVERY.fullmatch(text)
        if not match or (match[1] and (match[2] == "weekday" or not int(match[1]))):
            raise ValueError("write day, weekday, week or month, or a multiple such as 2 weeks")
        return text

    @cached_property
    def period(self) -> tuple[int, str]:
        ((count, unit),) = _EVERY.findall(self.every)
        return int(count or 1), unit

    @cached_property
    def least_gap(self) -> int:
        """The seconds from one start to the next, at least, if no clock changes between them."""
        count, unit = self.period
        return count * _FEWEST_DAYS[unit] * DAY

    @cached_property
    def least_length(self) -> int:
        """Less than the time from the first start to the last, whatever the clocks do."""
        return (self.times - 1) * self.least_gap - 2 * DAY

    def starts(self, first: int, zone: str | None) -> list[int]:
        """Each start on this zone's clock, or none if the series cannot begin on that day.

        As in RFC 5545, a repeated wall time means the first, and a skipped one moves forward.
        """
        count, unit = self.period
        wall, starts = local(first, zone).replace(fold=0), [first]
        if unit == "weekday" and wall.weekday() > 4:
            return []
        for _ in range(self.times - 1):
            if unit == "month":
                year, month = divmod(wall.year * 12 + wall.month - 1 + count, 12)
                if wall.day > monthrange(year, month + 1)[1]:
                    return []
                wall = wall.replace(year=year, month=month + 1)
            else:
                weekend = unit == "weekday" and wall.weekday() == 4
                wall += timedelta(seconds=3 * DAY if weekend else self.least_gap)
            starts.append(int(wall.timestamp()))
        return starts
