"""The record around the five functions, and what the controller offers a domain in return."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, Generic, Literal, Protocol, TypeVar

from pydantic import BaseModel

from reason_tree.contract.adapter import Adapter
from reason_tree.contract.errors import InputError
from reason_tree.contract.finding import Branch, Finding
from reason_tree.contract.model import Model
from reason_tree.contract.pictures import Picture
from reason_tree.contract.result import Budget, Reason, Result, TreeNode
from reason_tree.contract.verdict import Verifier

P = TypeVar("P")
P_co = TypeVar("P_co", covariant=True)
S = TypeVar("S")
A = TypeVar("A")

TRY_ALL = "try-all"
"""The strategy for an answer that depends on every candidate, such as the only cause left.

It follows each branch to its end and submits none. `conclude` then gets one finding, with the
branches' ends in `leaves`. Order cannot matter, so the user's `--strategy` does not replace it.
"""


@dataclass(frozen=True)
class Candidate:
    """An answer on its way to the gate. Answer and certificate are JSON data, or models.

    With no certificate it is a guess: no verifier sees it, and it ends the run as `unverified`.
    A verifier that needs no evidence beside the answer takes `{}`.
    """

    answer: Any
    certificate: Any = None
    _: KW_ONLY
    text: str | None = None
    """A guess as a person would say it. An answer that is accepted gets the verifier's words."""
    details: Mapping[str, Any] = field(default_factory=dict)
    reason: Reason | None = None
    """Why a guess has no certificate. By default, why the search stopped."""
    settle: Sequence[str] = ()
    """What would settle it, if it ends up not verified."""
    tree: Branch | None = None
    """Shown in place of the search's own tree."""


@dataclass(frozen=True)
class Rejection:
    """A candidate that the verifier turned down, and its words."""

    candidate: Candidate
    reason: str
    details: Mapping[str, Any] = field(default_factory=dict)
    code: str = "rejected"
    """The code of a `Rejected` verdict, or `refuted`."""


@dataclass(frozen=True)
class Case(Generic[P]):
    """A row of benchmark data: the problem, its sealed key, and facts to select by (a rating)."""

    problem: P
    key: Any
    facts: Mapping[str, Any] = field(default_factory=dict)


class Run(Protocol[P_co]):
    """The work on one problem. The controller passes it to each of a domain's functions."""

    @property
    def problem(self) -> P_co: ...

    options: Any
    """An instance of the domain's `options`."""
    budget: Budget
    jobs: int
    """How many cores this problem may use. The result must not depend on it."""
    model: Model | None
    propose: bool
    """Whether the user asked the model to propose actions."""
    rejections: list[Rejection]
    """The latest candidates that the verifier turned down."""
    details: dict[str, Any]
    """Facts for the result's `details`, whichever candidate wins."""

    def warn(self, message: str) -> None:
        """Add a warning to the result, once."""

    async def explore(
        self,
        adapter: Adapter[Any, S, A],
        problem: Any,
        strategy: str,
        *,
        nodes: int | None = None,
        seconds: float | None = None,
    ) -> Finding[S, A]:
        """Search a side question up to its first goal, on this run's budget and with no gate.

        `nodes` and `seconds` limit its share of that budget.
        """


_Adapter = Adapter[Any, Any, Any]


@dataclass(frozen=True, kw_only=True)
class Domain(Generic[P]):
    """What the entry point in `reason_tree.adapters` names."""

    name: str
    summary: str = ""
    problem: type[P]
    adapter: Callable[
        [Run[P]],
        _Adapter | AbstractContextManager[_Adapter] | AbstractAsyncContextManager[_Adapter],
    ]
    """Builds the adapter for one problem; as a context manager, if it holds anything."""
    options: type[BaseModel] | None = None
    """The domain's flags. By default, the problem's own fields of simple types."""
    read: Callable[[str | None, Any], P | Iterator[P | InputError]] | None = None
    """INPUT and options to a problem, or to a stream of them. By default, YAML or JSON."""
    read_answered: Callable[[str | None, Any], Iterable[tuple[P, Any] | InputError]] | None = None
    """As `read`, with the answer that each row gives beside its problem, for `--answers input`."""
    self_contained: Callable[[str], bool] | None = None
    """Whether this text names a file that is problem and answer in one, such as a timetable.

    `check` then takes it alone, as INPUT or as the answer, and passes it on as both.
    """
    interpret: Callable[[Run[P]], P | Awaitable[P]] | None = None
    """Returns the problem with each guess about its input written in, such as a file's separator.

    That problem is the one searched, verified and saved. What is stated already must be kept.
    """
    conclude: (
        Callable[[Run[P], Finding[Any, Any]], Candidate | Awaitable[Candidate | None] | None] | None
    ) = None
    """A finding to a candidate, or `None` to search on. By default, the actions taken."""
    judge: Callable[[Run[P], str], Candidate | Awaitable[Candidate]] | None = None
    """Reads `--answer` into a candidate, for `check`. By default, as a list of actions."""
    question: Callable[[Run[P]], str] | None = None
    """The problem and the form of an answer, in words, for a proposer. By default, its data."""
    strategy: str | Callable[[Run[P]], str] = "best-first"
    budget: Budget = field(default_factory=Budget)
    verifier: Verifier[P] | Literal["replay"] | None = None
    """By default the entry point of the same name. `replay` opts in to the adapter's own rules."""
    picture: Callable[[Result, TreeNode | None], Sequence[Picture]] | None = None
    """Draws one node of a result, or with `None` the result as a whole."""
    act: Callable[[Run[P], Result], None] | None = None
    """Carries out options that act, such as `--apply`. Called only for `solved`."""
    examples: Callable[[Path], Iterable[P]] | None = None
    """A few quick problems for the conformance check, given a scratch folder for their files."""
    cases: Callable[[Path], Iterable[Case[P]]] | None = None
    """Streams a benchmark's data file."""
    grade: Callable[[Result, Any], bool | Mapping[str, bool]] | None = None
    """Whether a result agrees with a case's key; or that as `right`, beside other measures."""
