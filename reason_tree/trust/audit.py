"""`verify`: derive a saved result's label, outcome and claim afresh, and compare."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from reason_tree.contract import CouldNotRun, Objective, Record, Rejected, Verdict, Verifier
from reason_tree.contract.result import Label, Outcome, VerifierInfo
from reason_tree.trust import gate
from reason_tree.trust.serialization import escaped, jsonable, outside_files, unescaped

AuditStatus = Literal["confirmed", "rejected", "unchecked"]


class Audit(Record):
    """What the verifier says now. Nothing here but the problem and answer is from the file."""

    status: AuditStatus
    """`confirmed`: the file is honest. `unchecked`: no verifier could say either way."""
    code: str | None = None
    """Why it is not confirmed, for programs. `message` says it in words."""
    message: str
    domain: str
    problem: Any
    answer: Any
    label: Label = "unverified"
    outcome: Outcome = "unknown"
    objective: Objective | None = None
    claim: str | None = None
    verifier: VerifierInfo | None = None
    warnings: list[str] = []

    def __bool__(self) -> bool:
        """So that `assert verify(...)` cannot pass on a forgery."""
        return self.status == "confirmed"


class Saved(Record, extra="ignore"):
    """The certified part of a result, read without trusting any of it."""

    format: Literal[1]
    domain: str
    problem: Any = None
    root: str | None = None
    label: Any = None
    outcome: Any = None
    answer: Any = None
    answer_text: Any = None
    objective: Any = None
    claim: Any = None
    certificate: Any = None
    verifier: VerifierInfo | None = None
    details: Any = None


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
    problem, place = saved.problem, ""
    verdict = _unexaminable(saved)
    if verdict is None and verifier:

        def verify(restored: Any, answer: Any, certificate: Any) -> Any:
            nonlocal problem, place
            problem = jsonable(restored, repr)
            if file := next(outside_files(restored), None):
                place = f" with the files in {os.path.normpath(file.root)}"
            if not run_code and (commands := verifier.commands and verifier.commands(restored)):
                would = f"verifying{place} would run: {'; '.join(commands)}"
                return CouldNotRun(f"{would}. If you trust that, add --run-code", "runs_code")
            return verifier.verify(restored, answer, certificate)

        roots = _roots(Path(unescaped(saved.root or "")), root, beside)
        verdict = await _examine(saved, replace(verifier, verify=verify), roots, timeout)
    if verdict is None:
        missing = f"no verifier is installed for the domain {saved.domain!r}"
        verdict = CouldNotRun(missing, "no_verifier")
    label, outcome = gate.label(verdict)
    now = gate.identify(verifier) if verifier else None
    status, code, message = _compare(saved, verdict, now)
    warnings = [*verdict.warnings]
    if status == "confirmed":
        message += place
        warnings += _discrepancies(saved, verdict, now)
        if expect not in (None, outcome):
            status, code = "rejected", "unexpected_outcome"
            message = f"the file is honest, but {outcome} is not {expect}"
    return Audit(
        status=status,
        code=code,
        message=escaped(message),
        domain=saved.domain,
        problem=problem,
        answer=saved.answer,
        label=label,
        outcome=outcome,
        objective=getattr(verdict, "objective", None),
        claim=getattr(verdict, "claim", None),
        verifier=now,
        warnings=escaped(warnings),
    )


def _unexaminable(saved: Saved) -> Verdict | None:
    if saved.certificate is not None:
        return None
    if (saved.label, saved.outcome, saved.claim) == ("unverified", "unknown", None):
        return CouldNotRun(
            "the result is unverified: it has no certificate to check", "no_certificate"
        )
    return Rejected("it makes a claim, and has no certificate", "no_certificate")


def _roots(recorded: Path, given: Path | None, beside: Path) -> list[Path]:
    if given is None:
        return [recorded, beside / recorded, beside, Path()]
    # Never look outside --root: an untouched original there could pass for an edited copy.
    leaves = recorded.anchor or ".." in recorded.parts
    return [given] if leaves else [given, given / recorded]


async def _examine(
    saved: Saved, verifier: Verifier[Any], roots: list[Path], timeout: float | None
) -> Verdict:
    """Run the verifier in the first folder whose files match their digests."""
    misses = []
    for root in dict.fromkeys(roots):
        verdict = await gate.examine(
            verifier, saved.problem, saved.answer, saved.certificate, root=root, timeout=timeout
        )
        if not (isinstance(verdict, CouldNotRun) and verdict.code == "outside_file"):
            return verdict
        misses.append(verdict.reason)
    return CouldNotRun(f"{misses[0]}. --root says where the files are now", "outside_file")


def _compare(
    saved: Saved, verdict: Verdict, now: VerifierInfo | None
) -> tuple[AuditStatus, str | None, str]:
    if isinstance(verdict, CouldNotRun):
        return "unchecked", verdict.code, verdict.reason
    if isinstance(verdict, Rejected):
        return "rejected", verdict.code, verdict.reason
    label, outcome = gate.label(verdict)
    if (saved.label, saved.outcome) != (label, outcome):
        said = f"{saved.outcome}, {saved.label}"
        message = f"the file says {said}, and the verifier finds {outcome}, {label}"
        return "rejected", "other_verdict", message
    if jsonable(saved.objective) not in (None, jsonable(getattr(verdict, "objective", None))):
        return "rejected", "other_objective", "the file's objective is not what the verifier finds"
    then = saved.verifier
    if not (then and now and (then.name, then.independent) == (now.name, now.independent)):
        return "rejected", "other_verifier", "the file names another verifier than this domain's"
    if reworded := _reworded(saved, verdict):
        if not _precedes(then.version, now.version):
            message = f"the file's {reworded} is not the one that the verifier gives"
            return "rejected", "other_claim", message
        return "confirmed", None, "the verifier accepts the certificate"
    return "confirmed", None, "the verifier accepts the certificate, and makes the same claim"


def _reworded(saved: Saved, verdict: Any) -> str:
    """The names of the file's fields whose wording is not the verifier's."""
    same = {
        "claim": saved.claim == verdict.claim,
        "answer_text": saved.answer_text in (None, verdict.text),
    }
    return " and ".join(name for name in same if not same[name])


def _discrepancies(saved: Saved, verdict: Verdict, now: VerifierInfo | None) -> list[str]:
    """Warnings about uncertified fields of the file that the verifier contradicts."""
    warnings = []
    if reworded := _reworded(saved, verdict):
        warnings.append(
            f"The file names an earlier version of the verifier, so its own {reworded} could not "
            "be checked. Go by the answer and the claim given here."
        )
    if now and saved.verifier and saved.verifier.shares not in (None, now.shares):
        parts = ", ".join(now.shares or ["nothing that it states"])
        warnings.append(f"Unlike what the file says, the verifier shares with the search: {parts}.")
    fresh = jsonable(escaped(verdict.details))
    recorded = saved.details if isinstance(saved.details, dict) else {}
    if others := [name for name in fresh if recorded.get(name, fresh[name]) != fresh[name]]:
        warnings.append(f"The file's details are not what the verifier finds: {', '.join(others)}.")
    return warnings


def _precedes(then: str, now: str) -> bool:
    """Whether `then` is a real earlier version. Versions start at 1."""
    earlier, later = ([part.zfill(9) for part in version.split(".")] for version in (then, now))
    return then.replace(".", "").isdecimal() and ["1".zfill(9)] <= earlier < later
