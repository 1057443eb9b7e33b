"""The answer and the four kinds of certificate, as docs/certificates/schedule.md describes them."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field, StrictInt

from reason_tree.contract import Record
from reason_tree_verifiers.schedule.problem import MAX_MEETINGS, Aim, Constraint
from reason_tree_verifiers.shared.calendars.people import later_key
from reason_tree_verifiers.shared.times.notation import Stamp, Time
from reason_tree_verifiers.shared.times.timetable import NameList, Timetable


class ScheduleFlaw(Exception):
    """Its arguments are the reason and the code of a rejection."""


def require(condition: object, code: str, reason: str) -> None:
    if not condition:
        raise ScheduleFlaw(reason, code)


class Answer(Timetable):
    alternatives: list[Timetable] = Field(max_length=50)

    @property
    def offered(self) -> list[Timetable]:
        return [self, *self.alternatives]


class Placement(Record):
    """A meeting in brief: its first start, and who stands for each of its groups."""

    meeting: str
    start: Stamp
    chosen: NameList = []


class StartSplit(Record):
    """One case for each stretch of the grid between the cuts, by where this meeting starts."""

    split: str
    cuts: list[StrictInt] = Field(min_length=1)


class GroupSplit(Record):
    """One case for each who can still stand for this group of this meeting."""

    pick: str
    group: StrictInt
    among: NameList


class CapacityBound(Record):
    """These meetings need more blocks of `unit` steps than their time holds.

    Each needs someone from `pool`; or, with no pool, every two of them share someone.
    """

    crowd: NameList
    unit: StrictInt = Field(ge=1)
    pool: NameList = []


class DailyCapBound(Record):
    """This person's meetings need more than their daily caps leave."""

    capped: str


Price = Annotated[StrictInt, Field(ge=0, le=10**18)]


class CapPrice(Record):
    """The price of each whole `unit` of one person's cap, in the period that begins on `first`."""

    who: str
    kind: str
    first: date | None = Field(default=None, ge=date(1000, 1, 1), le=date(9999, 1, 1))
    unit: StrictInt = Field(default=1, ge=1)
    price: Price


class PriceBound(Record):
    """Prices for people's instants, for their caps, and for the aims that are sums."""

    time: dict[str, dict[int, Price]]
    caps: list[CapPrice]
    aims: dict[Aim, Price]


CaseNode = StartSplit | GroupSplit | CapacityBound | DailyCapBound | PriceBound | None
"""A node of a case split, listed in preorder. At `None`, some meeting has no start left."""
CaseSplit = Annotated[list[CaseNode], Field(max_length=1_000_000)]
Placements = Annotated[list[Placement], Field(max_length=MAX_MEETINGS)]


class Floor(Record):
    """No timetable that meets the floors before this one costs less in its aim."""

    least: StrictInt = Field(ge=0)
    cases: CaseSplit


class Found(Record):
    """The answer is the first slot, the best few, or a timetable."""

    kind: Literal["found"] = "found"
    floors: list[Floor] = later_key([])


class Proposed(Record):
    """The answer is someone's proposal. `local` is a time that may mean either of two starts."""

    kind: Literal["proposed"] = "proposed"
    local: Time | None = None
    floors: list[Floor] = later_key([])


class MinimalityWitness(Record):
    """A timetable that keeps all of a conflict but one constraint, under one reading."""

    without: Constraint
    timetable: Placements
    reading: dict[str, str] = {}


class Conflict(Record):
    """No timetable keeps these constraints. `change` is a timetable that nearly does."""

    kind: Literal["conflict"] = "conflict"
    constraints: list[Constraint]
    cases: CaseSplit
    witnesses: list[MinimalityWitness]
    change: Placements | None = None


Evidence = Found | Proposed | Conflict


class ScheduleWorld(Record):
    reading: dict[str, str]
    answer: Answer | None
    certificate: Annotated[Evidence, Field(discriminator="kind")]

    def starts(self) -> list[dict[str, int]]:
        return [each.starts() for each in self.answer.offered] if self.answer else []


class TwoReadings(Record):
    """Two readings with different answers. `unsafe` shows that no timetable suits all readings."""

    kind: Literal["readings"] = "readings"
    worlds: tuple[ScheduleWorld, ScheduleWorld]
    local: Time | None = None
    unsafe: CaseSplit | None = None


Certificate = Annotated[Evidence | TwoReadings, Field(discriminator="kind")]
