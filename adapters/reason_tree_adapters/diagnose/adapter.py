"""A diagnosis as a search space: reproduce the symptom, probe each hypothesis, try its fix."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from reason_tree.contract import Check, GeneralExtras, Run, SlowStepExtras, Status, Stop
from reason_tree_verifiers.diagnose.certificate import Evidence
from reason_tree_verifiers.diagnose.problem import DiagnoseProblem
from reason_tree_verifiers.shared.experiments import Experiments
from reason_tree_verifiers.shared.sandbox import Sandbox, Undecided
from reason_tree_verifiers.shared.sandbox.processes import Finished

REPRODUCE = "reproduce the symptom"


class Inquiry(NamedTuple):
    """What the experiments on one branch have shown."""

    symptom: Finished | None = None
    obstacle: Undecided | None = None
    """Why there is no symptom to explain."""
    hypothesis: str = ""
    evidence: Evidence | None = None
    note: str = ""


class Diagnosis(GeneralExtras[Inquiry, str], SlowStepExtras):
    def __init__(self, problem: DiagnoseProblem, box: Sandbox, jobs: int) -> None:
        self.problem = problem
        self.fixes = {name: problem.changes(name) for name in problem.hypotheses}
        seconds = problem.command_timeout
        self.experiments = Experiments(
            box, problem.reproduce, problem.probes, problem.shell, seconds
        )
        # Without isolation, two experiments could clash over a port or a file.
        self.concurrency = jobs if box.bubblewrap else 1

    def state(self, problem: DiagnoseProblem) -> Inquiry:
        return Inquiry()

    def actions(self, state: Inquiry) -> list[str]:
        if state.symptom is None:
            return [REPRODUCE]
        return [state.hypothesis] if state.evidence else list(self.problem.hypotheses)

    async def transition(self, state: Inquiry, name: str) -> Inquiry:
        if state.symptom is None:
            try:
                return Inquiry(await self.experiments.symptom(), note="the symptom reproduces")
            except Undecided as obstacle:
                return Inquiry(obstacle=obstacle, note=obstacle.message)
        if state.evidence is None:
            probed, why = await self.experiments.probe(name, {})
            evidence, said = Evidence(probe=probed), str(probed)
        else:
            fixed, why = await self.experiments.fix(name, self.fixes[name], state.symptom)
            evidence, said = Evidence(probe="observed", fix=fixed), f"the fix {fixed}"
        return Inquiry(state.symptom, None, name, evidence, f"{said}: {why}" if why else said)

    def check(self, state: Inquiry) -> Check:
        if (evidence := state.evidence) is None:
            return Check(Status.FAIL if state.obstacle else Status.OPEN, note=state.note)
        if evidence.fix == "removes the symptom":
            return Check(Status.PASS, 2, state.note)
        return Check(Status.FAIL if evidence.cleared else Status.OPEN, evidence.stands, state.note)

    def stop(self, state: Inquiry, check: Check) -> Stop:
        if (evidence := state.evidence) and check.status is Status.OPEN:
            awaits_fix = evidence.stands and not evidence.fix and self.fixes[state.hypothesis]
            return Stop.EXPAND if awaits_fix else Stop.END
        return Stop.usual(check)

    def describe(self, state: Inquiry, name: str) -> str:
        if state.evidence is None:
            return name
        fix = self.problem.hypotheses[name].fix
        return f"apply {fix.path if fix else 'its diff'}"

    def snapshot(self, state: Inquiry) -> dict[str, str]:
        if state.evidence is None:
            return {"command": self.problem.reproduce}
        stated = self.problem.hypotheses[state.hypothesis]
        if state.evidence.fix:
            return {"diff": (stated.diff or "")[:20_000]}
        return {"command": stated.probe}


@asynccontextmanager
async def open_adapter(run: Run[DiagnoseProblem]) -> AsyncIterator[Diagnosis]:
    problem = run.problem
    async with Sandbox.open(problem.root.location, problem.python, problem.require_sandbox) as box:
        run.details.update(box.details)
        for warning in box.warnings:
            run.warn(warning)
        yield Diagnosis(problem, box, run.jobs)
