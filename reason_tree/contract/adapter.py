"""The five functions through which the controller sees a domain."""

from collections.abc import AsyncIterable, Awaitable, Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Protocol, TypeVar

P_contra = TypeVar("P_contra", contravariant=True)
S = TypeVar("S")
A = TypeVar("A")


class Status(Enum):
    """Whether the goal is reached, always as the agent that we search for sees it."""

    PASS = "pass"
    FAIL = "fail"
    OPEN = "open"


@dataclass(slots=True)
class Check:
    """What the adapter makes of one state. A higher score is better for us, whoever moves next.

    The score only guides: no value of it means "won". A draw is `OPEN`, with `Stop.END`.
    The note is shown beside the branch, such as why it failed.
    """

    status: Status = Status.OPEN
    score: float = 0
    note: str = ""


class Stop(Enum):
    """What to do with a branch."""

    EXPAND = "expand"
    END = "end"
    SUBMIT = "submit"

    @staticmethod
    def usual(check: Check) -> "Stop":
        """Submit what passes, end what fails, and expand the rest."""
        return _EXPAND if check.status is _OPEN else _SUBMIT if check.status is _PASS else _END


# Every node goes through `usual`, and looking a member up on its enum costs as much as a call.
_OPEN, _PASS = Status.OPEN, Status.PASS
_EXPAND, _END, _SUBMIT = Stop.EXPAND, Stop.END, Stop.SUBMIT


class Adapter(Protocol[P_contra, S, A]):
    """A search space. Any object with these five functions is one; there is nothing to subclass.

    `actions`, `transition` and `check` may be `async`. The optional extras are declared in
    `GeneralExtras`, `CostExtras`, `GameExtras`, `SlowStepExtras` and `ProposalExtras`.
    """

    def state(self, problem: P_contra, /) -> S:
        """Where the search starts."""

    def actions(self, state: S, /) -> Iterable[A] | Awaitable[Iterable[A]] | AsyncIterable[A]:
        """What can be done here. A list is expanded whole; an iterator only as far as needed."""

    def transition(self, state: S, action: A, /) -> S | Awaitable[S]:
        """Really do it, and return a new state. Never change the one passed in."""

    def check(self, state: S, /) -> Check | Awaitable[Check]:
        """Pass, fail or open, with a score."""

    def stop(self, state: S, check: Check, /) -> Stop:
        """Expand further, end this branch, or submit it to the verifier."""
