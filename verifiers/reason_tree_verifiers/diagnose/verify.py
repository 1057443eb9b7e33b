"""Certify a cause, among the stated hypotheses, by running every experiment again."""

from dataclasses import replace
from typing import Any

from reason_tree.contract import (
    CouldNotRun,
    Gap,
    NoSolution,
    Refuted,
    Rejected,
    Solved,
    Verdict,
    Verifier,
)
from reason_tree_verifiers.diagnose.lab import Lab, cannot_reproduce
from reason_tree_verifiers.diagnose.problem import Answer, Certificate, DiagnoseProblem, Evidence
from reason_tree_verifiers.shared.sandbox import Sandbox, examine, shell
from reason_tree_verifiers.shared.wording import listed

REPEATS = 5


async def verify(problem: DiagnoseProblem, answer: Any, certificate: Any) -> Verdict:
    claimed = Certificate.model_validate(certificate).evidence
    cause = None if answer is None else Answer.model_validate(answer).cause
    if claimed.keys() != problem.hypotheses.keys() or cause not in (None, *claimed):
        return Rejected("the answer and the evidence must be about the problem's own hypotheses")

    async def experiment(sandbox: Sandbox) -> Verdict:
        lab = Lab(sandbox, problem, REPEATS)
        await lab.reproduce()
        found = {name: await lab.examine(name) for name in problem.hypotheses}
        if differing := [name for name in found if found[name] != claimed[name]]:
            return Rejected(f"the experiments on {differing[0]!r} end otherwise than it says")
        # A command that lacks a file fails like any symptom. Only a pass shows that it works.
        works = any(each.fix == "removes the symptom" for each in found.values())
        if not works and (absent := shell.missing(lab.symptom)):
            raise cannot_reproduce(f"it says: {absent}")
        verdict = _weigh(cause, found, lab.notes)
        if lab.symptom.status is None and not isinstance(verdict, Rejected | CouldNotRun):
            slow = f"The symptom is that `reproduce` runs past {problem.command_timeout:g} s."
            verdict = replace(verdict, claim=f"{verdict.claim} {slow}")
        return replace(verdict, details=Certificate(evidence=found).model_dump())

    return await examine(problem.root.location, problem.python, problem.require_sandbox, experiment)


def _weigh(cause: str | None, found: dict[str, Evidence], notes: dict[str, str]) -> Verdict:
    if cause is not None and found[cause].cleared:
        if found[cause].fix:
            how = "by itself: its fix removes what its probe observes, and the symptom stays"
            return Refuted(f"{cause!r} is not the cause {how}.")
        return Refuted(f"{cause!r} is not the cause: its probe clears it.")
    left = {name: each for name, each in found.items() if not each.cleared}
    standing = [name for name, each in left.items() if each.stands]
    settle = [step for name, each in left.items() if (step := _next_step(name, each))]
    if len(standing) > 1:
        if cause is not None:
            return Rejected("two hypotheses stand, so there is no one answer")
        settle.append("Add a probe that only one of them would pass.")
        return Gap(
            f"The symptom reproduces, and {listed([*map(repr, standing)])} stand: "
            "each is observed by its probe, and none is cleared.",
            settle=settle,
        )
    if all(each.probe == "not observed" for each in found.values()):
        return NoSolution("The symptom reproduces, and the probe of each hypothesis clears it.")
    if [each.fix for each in left.values()] == ["removes the symptom"]:
        if cause is None:
            return Rejected("the evidence shows a cause, and the answer names none")
        rivals = len(found) - 1
        cleared = {0: "no rival was stated", 1: "its 1 rival is cleared"}
        return Solved(
            f"Among these hypotheses the cause is {cause!r}: its probe observes it, its fix "
            f"removes the symptom, and {cleared.get(rivals, f'its {rivals} rivals are cleared')}."
        )
    doubts = [_doubt(name, each, notes) for name, each in left.items()]
    if not left:
        doubts = ["no single fix removes the symptom"]
        settle = ["Add a hypothesis that the causes observed act together, with one fix for all."]
    return CouldNotRun("; ".join(filter(None, doubts)), "undecided", settle=settle)


def _doubt(name: str, evidence: Evidence, notes: dict[str, str]) -> str:
    if evidence.probe == "could not run":
        return f"the probe of {name!r} could not run, which clears nothing: {notes[name]}"
    return {
        None: f"{name!r} is observed, and has no fix to try",
        "is no test": f"the fix for {name!r} shows nothing: {notes.get(name)}",
        "changes nothing": f"the fix for {name!r} does not remove the symptom",
    }.get(evidence.fix, "")


def _next_step(name: str, evidence: Evidence) -> str:
    if evidence.probe == "could not run":
        return (
            f"Mend the probe of {name!r}: it must exit 0 and end in `observed` or `not observed`. "
            "Send the errors that you expect of it to /dev/null."
        )
    if evidence.fix == "removes the symptom":
        return ""
    return f"Give {name!r} a fix that removes what its probe observes, and changes nothing else."


def commands(problem: DiagnoseProblem) -> list[str]:
    python = [f"{problem.python} (as `python`)"] if problem.python else []
    return [*python, problem.reproduce, *(each.probe for each in problem.hypotheses.values())]


verifier = Verifier("diagnose", DiagnoseProblem, verify, commands=commands, timeout=3600)
