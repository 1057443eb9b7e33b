"""What a verifier may say. The gate derives every label from one of these and nothing else."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Generic, TypeVar

from reason_tree.contract.objective import Objective

P = TypeVar("P")


@dataclass(frozen=True)
class _Verdict:
    _: KW_ONLY
    details: Mapping[str, Any] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    settle: Sequence[str] = ()


@dataclass(frozen=True)
class _Claim(_Verdict):
    claim: str
    _: KW_ONLY
    text: str | None = None
    """The answer as a person would say it, for the result's `answer_text`.

    It is certified with the claim. Without it, the views show the answer's own data.
    """


@dataclass(frozen=True)
class Solved(_Claim):
    """The answer is right. The claim says exactly what was checked, the same way every time."""

    _: KW_ONLY
    objective: Objective | None = None
    """What the answer costs, and the least that any answer was shown to cost."""


@dataclass(frozen=True)
class NoSolution(_Claim):
    """No answer exists, by the verifier's own exhaustive check or by a certificate."""


@dataclass(frozen=True)
class Refuted(_Claim):
    """The answer is wrong, and the claim says why."""


@dataclass(frozen=True)
class Gap(_Claim):
    """Two worlds fit every fact and give different answers. `settle` names the measurement."""


@dataclass(frozen=True)
class Rejected(_Verdict):
    """The certificate does not prove what it should. That refutes nothing."""

    reason: str
    code: str = "rejected"
    """The kind of flaw, for programs and tests. `verify` reports it as its own `code`."""


@dataclass(frozen=True)
class CouldNotRun(_Verdict):
    """The verifier could not decide: a crash, a time-out, a flaky test, a missing tool."""

    reason: str
    code: str = "verifier_could_not_run"


class Flaw(Exception):
    """The certificate does not hold. The gate makes a `Rejected` of the reason and its code."""


Verdict = Solved | NoSolution | Refuted | Gap | Rejected | CouldNotRun


@dataclass(frozen=True)
class Verifier(Generic[P]):
    """What the entry point in `reason_tree.verifiers` names.

    `verify(problem, answer, certificate)` gets the answer and the certificate as untrusted JSON
    data, exactly as they are saved. A pydantic `ValidationError` that it lets out is `Rejected`;
    any other exception is `CouldNotRun`. A verifier that starts processes should be `async`, so
    that a time-out can cancel it; any other runs in a thread.
    """

    name: str
    problem: type[P]
    verify: Callable[[P, Any, Any], Verdict | Awaitable[Verdict]]
    _: KW_ONLY
    version: str = "1"
    """Raise it when the wording of a claim, or of its `text`, changes."""
    commands: Callable[[P], Sequence[str]] | None = None
    """The commands that verifying would run, for a domain that runs code which a problem names."""
    timeout: float = 120
    """Seconds, unless `--verify-timeout` says otherwise."""
    independent: bool = True
    """False if it checks by the adapter's own rules."""
    shares: Sequence[str] | None = None
    """The parts that the search uses too, so that a fault in one could mislead both."""
