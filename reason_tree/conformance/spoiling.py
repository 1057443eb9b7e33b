"""The verifier's side of the contract: it takes the real claim again, and no spoiled one."""

from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from reason_tree.conformance.report import Breach, Failure, Report
from reason_tree.contract import NoSolution, Result, Solved, Verdict, Verifier
from reason_tree.trust import gate

_NONSENSE = {"nonsense": "spoiled"}
_WRONG_FILE = (
    "the verifier opens a File's `path`, which finds a file in the current folder and not the one "
    "that the digest is of. Open its `location`."
)


async def try_verifier(verifier: Verifier[Any], result: Result, root: Path, report: Report) -> None:
    answer, certificate = result.answer, result.certificate

    async def spoiled(answer: Any, certificate: Any) -> Verdict:
        report.spoiled += 1
        return await gate.examine(verifier, result.problem, answer, certificate, root=root)

    def stands(verdict: Verdict) -> bool:
        said = *gate.label(verdict), getattr(verdict, "claim", None)
        return said == (result.label, result.outcome, result.claim)

    # A claim that quotes the answer changes with it, so these look at the outcome alone.
    for nonsense in [(_NONSENSE, _NONSENSE), (_garbled(answer), certificate or {})]:
        if isinstance(await spoiled(*nonsense), Solved):
            cause = "the verifier accepts anything. It must work the answer through by itself."
            raise Breach("verifier", f"it called {nonsense[0]!r:.120} a solution.", cause)
    if result.label == "unverified":
        if result.reason and result.root and "FileNotFoundError" in result.reason.message:
            raise Breach("verifier", result.reason.message, _WRONG_FILE)
        if result.reason and (result.verifier or result.search.rejected):
            cause = (
                "the adapter and the verifier disagree on a rule, or on how answers are written."
            )
            raise Breach("verifier", f"no certificate passed: {result.reason.message}", cause)
        return
    if not stands(await gate.examine(verifier, result.problem, answer, certificate, root=root)):
        cause = "the verifier keeps state, or its claim holds a time or something random."
        raise Breach("verifier", "a second run gave another verdict or claim.", cause)
    if result.root:
        with TemporaryDirectory() as empty, chdir(empty):
            if not stands(
                await gate.examine(verifier, result.problem, answer, certificate, root=root)
            ):
                raise Breach("verifier", "in another folder, it gave another verdict.", _WRONG_FILE)
    if result.outcome == "solved" and isinstance(await spoiled(None, certificate), NoSolution):
        found = "it agreed that a problem with a verified answer has no solution."
        cause = "the verifier takes the search's word. `NoSolution` needs an argument of its own."
        report.add(Failure("verifier", found, cause))
    for name, changed in _spoilings(answer):
        if stands(await spoiled(changed, certificate)):
            found = f"it made the same claim with answer{name} spoiled."
            report.add(Failure("verifier", found, f"the verifier never checks answer{name}."))
    for name, changed in _spoilings(certificate):
        if stands(await spoiled(answer, changed)):
            found = f"it made the same claim with certificate{name} spoiled."
            cause = f"the verifier never checks certificate{name}; check it, or leave it out."
            report.add(Failure("verifier", found, cause))


def _spoilings(value: Any) -> Iterator[tuple[str, Any]]:
    """One copy for each field, with everything in that field changed."""
    if isinstance(value, dict):
        yield from ((f".{name}", value | {name: _garbled(item)}) for name, item in value.items())
    elif value is not None:
        yield "", _garbled(value)


def _garbled(value: Any) -> Any:
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return -value - 1009  # Far off, so as not to hit on a second right answer.
    if isinstance(value, list) and value:
        return [_garbled(item) for item in value]
    if isinstance(value, dict) and value:
        return {name: _garbled(item) for name, item in value.items()}
    return "spoiled"
