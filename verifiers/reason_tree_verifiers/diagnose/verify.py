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
from reason_tree_verifiers.diagnose import claims
from reason_tree_verifiers.diagnose.certificate import Answer, Certificate, Evidence
from reason_tree_verifiers.diagnose.problem import DiagnoseProblem
from reason_tree_verifiers.shared.experiments import Experiments, cannot_reproduce
from reason_tree_verifiers.shared.sandbox import Sandbox, examine, shell

REPEATS = 5


async def verify(problem: DiagnoseProblem, answer: Any, certificate: Any) -> Verdict:
    claimed = Certificate.model_validate(certificate).evidence
    cause = None if answer is None else Answer.model_validate(answer).cause
    if claimed.keys() != problem.hypotheses.keys() or cause not in (None, *claimed):
        message = "the answer and the evidence must be about the problem's own hypotheses"
        return Rejected(message, "other_hypotheses")

    async def rerun(sandbox: Sandbox) -> Verdict:
        seconds = problem.command_timeout
        experiments = Experiments(
            sandbox, problem.reproduce, problem.probes, problem.shell, seconds, REPEATS
        )
        symptom, found, notes = await experiments.symptom(), {}, {}
        for name in problem.hypotheses:
            fixed = None
            probed, notes[name] = await experiments.probe(name, {})
            if probed == "observed" and (changes := problem.changes(name)):
                fixed, notes[name] = await experiments.fix(name, changes, symptom)
            found[name] = Evidence(probe=probed, fix=fixed)
        if differing := [name for name in found if found[name] != claimed[name]]:
            message = f"the experiments on {differing[0]!r} end otherwise than it says"
            return Rejected(message, "other_evidence")
        # A broken `reproduce` fails just as a symptom does. Only a pass shows that it works.
        works = any(each.fix == "removes the symptom" for each in found.values())
        if not works and (said := shell.missing(symptom) or experiments.misused(symptom)):
            raise cannot_reproduce(f"it says: {said}")
        verdict = _weigh(cause, found, notes)
        if symptom.status is None and not isinstance(verdict, Rejected | CouldNotRun):
            verdict = replace(verdict, claim=claims.with_hang(verdict.claim, seconds))
        if isinstance(verdict, Refuted | Gap):  # These claims do not speak of a broken probe.
            broken = (name for name in found if found[name].probe == "could not run")
            warnings = [claims.doubt(name, found[name], notes[name]) for name in broken]
            verdict = replace(verdict, warnings=warnings)
        return replace(verdict, details=Certificate(evidence=found).model_dump())

    return await examine(problem.root.location, problem.python, problem.require_sandbox, rerun)


def _weigh(cause: str | None, found: dict[str, Evidence], notes: dict[str, str]) -> Verdict:
    if cause is not None and found[cause].cleared:
        return Refuted(claims.refuted(cause, found[cause]))
    left = {name: each for name, each in found.items() if not each.cleared}
    doubtful = {name: each for name, each in left.items() if each.fix != "removes the symptom"}
    settle = [claims.next_step(name, each) for name, each in doubtful.items()]
    if len(standing := [name for name, each in left.items() if each.stands]) > 1:
        if cause is not None:
            return Rejected("two hypotheses stand, so there is no one answer", "several_causes")
        settle.append("Add a probe that only one of them would pass.")
        return Gap(claims.gap(standing), settle=settle)
    if all(each.probe == "not observed" for each in found.values()):
        return NoSolution(claims.ALL_CLEARED)
    if len(left) == 1 and not doubtful:
        if cause is None:
            return Rejected("the evidence shows a cause, and the answer names none", "no_cause")
        return Solved(claims.solved(cause, len(found) - 1))
    doubts = [claims.doubt(name, each, notes[name]) for name, each in doubtful.items()]
    if not left:
        doubts = ["no single fix removes the symptom"]
        settle = ["Add a hypothesis that the causes observed act together, with one fix for all."]
    return CouldNotRun("; ".join(doubts), "undecided", settle=settle)


def commands(problem: DiagnoseProblem) -> list[str]:
    python = [f"{problem.python} (as `python`)"] if problem.python else []
    return [*python, problem.reproduce, *problem.probes.values()]


verifier = Verifier(
    "diagnose",
    DiagnoseProblem,
    verify,
    commands=commands,
    timeout=3600,
    shares=["experiments", "history", "patches", "pytest runs", "sandbox"],
)
