"""`verify`: derive a saved result's label, outcome and claim afresh, and compare."""

from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from reason_tree import gate
from reason_tree.contract import CouldNotRun, InputError, Record, Rejected, Verdict, Verifier
from reason_tree.contract.result import Label, Outcome, VerifierInfo
from reason_tree.problems import restore
from reason_tree.report import identify

Standing = Literal["confirmed", "rejected", "unchecked"]


class Audit(Record):
    """What the verifier says now. Nothing here but the problem and answer is from the file."""

    status: Standing
    """`confirmed`: the file is honest. `unchecked`: no verifier could say either way."""
    message: str
    domain: str
    problem: Any
    answer: Any
    label: Label = "unverified"
    outcome: Outcome = "unknown"
    claim: str | None = None
    verifier: VerifierInfo | None = None


class Saved(Record, extra="ignore"):
    """The certified part of a result, read without trusting any of it."""

    format: Literal[1]
    domain: str
    problem: Any = None
    root: str | None = None
    label: Any = None
    outcome: Any = None
    answer: Any = None
    claim: Any = None
    certificate: Any = None
    verifier: VerifierInfo | None = None


async def audit(
    saved: Saved,
    verifier: Verifier[Any] | None,
    *,
    expect: str | None = None,
    root: Path | None = None,
    beside: Path = Path(),
    run_code: bool = False,
    timeout: float | None = None,
) -> Audit:
    """Outside files are sought under `root`; failing that, as recorded or `beside` the result."""
    roots = (
        [root] if root else [Path(saved.root or ""), beside / (saved.root or ""), beside, Path()]
    )
    if root and saved.root:
        roots.append(root / saved.root)
    verdict = await _verdict(saved, verifier, roots, run_code, timeout)
    label, outcome = gate.label(verdict)
    now = identify(verifier) if verifier else None
    status, message = _compare(saved, verdict, now)
    if status == "confirmed" and expect not in (None, outcome):
        status, message = "rejected", f"the file is honest, but {outcome} is not {expect}"
    return Audit(
        status=status,
        message=message,
        domain=saved.domain,
        problem=saved.problem,
        answer=saved.answer,
        label=label,
        outcome=outcome,
        claim=getattr(verdict, "claim", None),
        verifier=now,
    )


async def _verdict(
    saved: Saved,
    verifier: Verifier[Any] | None,
    roots: list[Path],
    run_code: bool,
    timeout: float | None,
) -> Verdict:
    if saved.certificate is None:
        if (saved.label, saved.outcome, saved.claim) == ("unverified", "unknown", None):
            return CouldNotRun("the result is unverified: it has no certificate to check")
        return Rejected("it makes a claim, and has no certificate")
    if verifier is None:
        return CouldNotRun(f"no verifier is installed for the domain {saved.domain!r}")
    failures = []
    for root in roots:
        try:
            problem = restore(verifier.problem, saved.problem, root)
        except (ValidationError, InputError) as error:
            failures.append(gate.unreadable(error))
            continue
        if not run_code and (commands := verifier.commands and verifier.commands(problem)):
            return CouldNotRun(
                f"verifying would run: {'; '.join(commands)}. If you trust that, add --run-code"
            )
        return await gate.examine(
            verifier, saved.problem, saved.answer, saved.certificate, root=root, timeout=timeout
        )
    if isinstance(failures[0], CouldNotRun) and failures[0].code == "outside_file":
        return CouldNotRun(f"{failures[0].reason}. --root says where the files are now")
    return failures[0]


def _compare(saved: Saved, verdict: Verdict, now: VerifierInfo | None) -> tuple[Standing, str]:
    if isinstance(verdict, CouldNotRun):
        return "unchecked", verdict.reason
    if isinstance(verdict, Rejected):
        return "rejected", verdict.reason
    label, outcome = gate.label(verdict)
    if (saved.label, saved.outcome) != (label, outcome):
        said = f"{saved.outcome}, {saved.label}"
        return "rejected", f"the file says {said}, and the verifier finds {outcome}, {label}"
    then = saved.verifier
    if not (now and then and (then.name, then.independent) == (now.name, now.independent)):
        return "rejected", "the file names another verifier than this domain's"
    if saved.claim == verdict.claim:
        return "confirmed", "the verifier accepts the certificate, and makes the same claim"
    if _precedes(then.version, now.version):
        return "confirmed", "the verifier accepts the certificate; only its newer claim is checked"
    return "rejected", "the file's claim is not the one that the verifier makes"


def _precedes(then: str, now: str) -> bool:
    """Only an earlier version excuses another wording; they count from 1."""
    earlier, later = ([part.zfill(9) for part in version.split(".")] for version in (then, now))
    return then.replace(".", "").isdecimal() and ["1".zfill(9)] <= earlier < later
