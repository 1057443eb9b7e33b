"""The record of how a timetable's own file was made into a problem."""

from pydantic import Field

from reason_tree.contract import Record
from reason_tree_verifiers.shared.wording import listed


class Source(Record):
    """The problem holds every row that was read, so the verifier never opens this file."""

    file: str
    people: list[str]
    """Where their names were found, such as `the column Speakers`."""
    rooms: list[str]
    notes: list[str] = Field(default=[], max_length=20)
    """What was left out or assumed, as clauses."""

    @property
    def words(self) -> str:
        people = f"people from {listed(self.people)}" if self.people else "no people"
        rooms = f"rooms from {listed(self.rooms)}" if self.rooms else "no rooms"
        return "; ".join([f"{self.file}, with {people} and {rooms}", *self.notes])
