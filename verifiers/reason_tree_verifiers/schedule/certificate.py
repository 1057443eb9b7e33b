"""The answer and the four kinds of certificate. docs/schedule.md describes each field."""

from typing import Annotated, Literal

from pydantic import Field, StrictInt, StringConstraints

from reason_tree.contract import Record
from reason_tree_verifiers.schedule.problem import MAX_OCCURRENCES, Constraint

MAX_CASES = 1_000_000

Stamp = Annotated[str, StringConstraints(pattern=r"^[12]\d{3}-\d\d-\d\dT\d\d:\d\d:\d\dZ$")]
NameList = Annotated[list[str], Field(max_length=1000)]


class Entry(Record):
    """One occurrence of a meeting."""

    name: str
    start: Stamp
    end: Stamp
    attendees: NameList


class Timetable(Record):
    meetings: list[Entry] = Field(max_length=MAX_OCCURRENCES)


class Answer(Timetable):
    alternatives: list[Timetable] = Field(max_length=50)


class Placement(Record):
    """A meeting in brief: its first start, and who stands for each of its groups."""

    meeting: str
    start: Stamp
    chosen: NameList = []


Placements = Annotated[list[Placement], Field(max_length=200)]


class Split(Record):
    """One case for each stretch of the grid between the cuts, by where this meeting starts."""

    split: str
    cuts: list[StrictInt] = Field(min_length=1)


class Pick(Record):
    """One case for each who can still stand for this group of this meeting."""

    pick: str
    group: StrictInt
    among: NameList


class Crowd(Record):
    """These meetings need more blocks of `unit` steps than their time holds.

    Each needs someone from `pool`; or, with no pool, every two of them share someone.
    """

    crowd: NameList
    unit: StrictInt = Field(ge=1)
    pool: NameList = []


class Capped(Record):
    """This person's meetings need more than their daily caps leave."""

    capped: str


Case = Split | Pick | Crowd | Capped | None
"""A node of a case split, listed in preorder. At `None`, some meeting has no start left."""
Cases = Annotated[list[Case], Field(max_length=MAX_CASES)]


class Found(Record):
    """The answer is the first slot, the best few, or a timetable. It needs no other evidence."""

    kind: Literal["found"] = "found"


class Proposed(Record):
    """The answer is someone's proposal. `local` is a time that may mean either of two starts."""

    kind: Literal["proposed"] = "proposed"
    local: str | None = None


class Witness(Record):
    """A timetable that keeps all of a conflict but one constraint, under one reading."""

    without: Constraint
    timetable: Placements
    reading: dict[str, str] = {}


class Conflict(Record):
    """No timetable keeps these constraints. `change` is one for the problem, slightly eased."""

    kind: Literal["conflict"] = "conflict"
    constraints: list[Constraint]
    cases: Cases
    witnesses: list[Witness]
    change: Placements | None = None


class World(Record):
    reading: dict[str, str]
    answer: Answer | None
    certificate: Annotated[Found | Proposed | Conflict, Field(discriminator="kind")]


class Readings(Record):
    """Two readings with different answers. `unsafe` rules out one timetable for all readings."""

    kind: Literal["readings"] = "readings"
    worlds: tuple[World, World]
    local: str | None = None
    unsafe: Cases | None = None


Certificate = Annotated[Found | Proposed | Conflict | Readings, Field(discriminator="kind")]


class Unproven(Exception):
    """The certificate does not show what it should."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Unproven(otherwise)
