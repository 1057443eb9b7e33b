"""Find which of the stated hypotheses causes a symptom. Each is a branch: probe it, then fix it."""

import os
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from reason_tree.contract import (
    Candidate,
    Check,
    Domain,
    Finding,
    InputError,
    Picture,
    Reason,
    Record,
    Result,
    Run,
    Status,
    Stop,
    Table,
    Text,
    TreeNode,
    did_you_mean,
    read_problem,
    validate,
)
from reason_tree_verifiers.diagnose.lab import Lab
from reason_tree_verifiers.diagnose.problem import Certificate, DiagnoseProblem, Evidence
from reason_tree_verifiers.shared import patches
from reason_tree_verifiers.shared.sandbox import Sandbox, Undecided


class Options(Record):
    python: str | None = Field(
        default=None,
        description="What `python` means. Default: that of the project's environment.",
        json_schema_extra={"runs": True},
    )
    command_timeout: float | None = Field(
        default=None, gt=0, description="Seconds after which a command hangs. Default: 30."
    )
    require_sandbox: bool = Field(default=False, description="Run nothing without bubblewrap.")


def read(source: str | None, options: Options) -> DiagnoseProblem:
    given = options.model_dump(exclude_defaults=True)
    if options.python and os.sep in options.python:
        given["python"] = os.path.abspath(options.python)
    return read_problem(DiagnoseProblem, source, **given)


class State(NamedTuple):
    hypothesis: str | None = None
    evidence: Evidence | None = None


class Diagnosis:
    def __init__(self, lab: Lab, jobs: int) -> None:
        self.lab, self.hypotheses = lab, lab.problem.hypotheses
        # Without isolation, two experiments could meet on a port or a file.
        self.concurrency = jobs if lab.sandbox.bubblewrap else 1
        self.found: dict[str, Evidence] = {}
        """For each hypothesis whose experiments are over."""
        self.obstacle: Undecided | None = None

    def state(self, problem: DiagnoseProblem) -> State:
        return State()

    def actions(self, state: State) -> list[str]:
        return [state.hypothesis] if state.hypothesis is not None else list(self.hypotheses)

    async def transition(self, state: State, name: str) -> State:
        if state.evidence is None:
            evidence = Evidence(probe=await self.lab.probe(name, {}))
        else:
            evidence = Evidence(probe="observed", fix=await self.lab.fix(name))
        if not self._awaits_fix(name, evidence):
            self.found[name] = evidence
        return State(name, evidence)

    def _awaits_fix(self, name: str, evidence: Evidence) -> bool:
        return evidence.probe == "observed" and not evidence.fix and bool(self.hypotheses[name].fix)

    def check(self, state: State) -> Check:
        if self.obstacle:
            return Check(Status.FAIL, note=self.obstacle.message)
        if state.hypothesis is None or state.evidence is None:
            return Check(note="the symptom reproduces")
        evidence = state.evidence
        said = f"the fix {evidence.fix}" if evidence.fix else evidence.probe
        note = ": ".join(filter(None, [said, self._note(state.hypothesis, evidence)]))
        if evidence.fix == "removes the symptom":
            return Check(Status.PASS, 2, note)
        return Check(Status.FAIL if evidence.cleared else Status.OPEN, evidence.stands, note)

    def _note(self, name: str, evidence: Evidence) -> str:
        said_nothing = evidence.probe == "could not run" or evidence.fix == "is no test"
        return self.lab.notes[name] if said_nothing else ""

    def stop(self, state: State, check: Check) -> Stop:
        name, evidence = state
        if name is not None and evidence and check.status is Status.OPEN:
            return Stop.EXPAND if self._awaits_fix(name, evidence) else Stop.END
        return Stop.usual(check)

    def describe(self, state: State, name: str) -> str:
        fix = self.hypotheses[name].fix
        return f"apply {fix.path}" if state.evidence and fix else name

    def snapshot(self, state: State) -> dict[str, str]:
        if state.hypothesis is None or state.evidence is None:
            return {"command": self.lab.problem.reproduce}
        if state.evidence.fix:
            return {"diff": patches.render(self.lab.changes(state.hypothesis))[:20_000]}
        return {"command": self.hypotheses[state.hypothesis].probe}


@asynccontextmanager
async def open_adapter(run: Run[DiagnoseProblem]) -> AsyncIterator[Diagnosis]:
    problem = run.problem
    async with Sandbox.open(problem.root.location, problem.python, problem.require_sandbox) as box:
        run.details.update(box.details)
        for warning in box.warnings:
            run.warn(warning)
        adapter = Diagnosis(Lab(box, problem), run.jobs)
        for name, hypothesis in problem.hypotheses.items():
            if hypothesis.fix:
                # A fix that does not apply is bad input: say so first.
                adapter.lab.changes(name)
        try:
            await adapter.lab.reproduce()
        except Undecided as obstacle:
            adapter.obstacle = obstacle
        yield adapter


def conclude(run: Run[DiagnoseProblem], finding: Finding[State, str]) -> Candidate | None:
    """Every branch is followed to its end first, since a cause needs its rivals cleared."""
    return None if finding.kind == "goal" else _candidate(finding.adapter)


async def judge(run: Run[DiagnoseProblem], answer: str) -> Candidate:
    names = run.problem.hypotheses
    alike = [name for name in names if name.casefold().split() == answer.casefold().split()]
    if answer not in names and len(alike) != 1:
        hint = did_you_mean(answer, names) or f" They are: {', '.join(names)}."
        raise InputError(f"--answer: no hypothesis is named {answer!r}.{hint}", field="answer")
    async with open_adapter(run) as adapter:
        for name in () if adapter.obstacle else names:
            adapter.found[name] = await adapter.lab.examine(name)
        return _candidate(adapter, answer if answer in names else alike[0])


def _candidate(adapter: Diagnosis, cause: str | None = None) -> Candidate:
    if obstacle := adapter.obstacle:
        reason = Reason(code=obstacle.code, message=obstacle.message)
        return Candidate(None, reason=reason, settle=obstacle.settle)
    found = {name: adapter.found[name] for name in adapter.hypotheses if name in adapter.found}
    standing = [name for name, evidence in found.items() if evidence.stands]
    if cause is None or not found[cause].cleared:
        cause = None if len(standing) > 1 else cause or next(iter(standing), None)
    certificate = Certificate(evidence=found) if len(found) == len(adapter.hypotheses) else None
    evidence = {name: each.model_dump() for name, each in found.items()}
    answer = None if cause is None else {"cause": cause}
    return Candidate(answer, certificate, details={"evidence": evidence})


def picture(result: Result, node: TreeNode | None) -> list[Picture]:
    if node is not None:
        shown: dict[str, Any] = node.state or {}
        return [Text(text, kind="diff" if key == "diff" else "code") for key, text in shown.items()]
    evidence = result.details.get("evidence", {})
    rows = [[name, each["probe"], each["fix"] or "not tried"] for name, each in evidence.items()]
    return [Table(["Hypothesis", "Probe", "Fix"], rows)] if rows else []


def examples(scratch: Path) -> Iterator[DiagnoseProblem]:
    (scratch / "disk").write_text("full\n")
    (scratch / "free.patch").write_text("--- a/disk\n+++ b/disk\n@@ -1 +1 @@\n-full\n+free\n")
    hypotheses = {
        "the disk is full": {"probe": "grep -q full disk && echo observed", "fix": "free.patch"},
        "a lock is left": {"probe": "test -e lock && echo observed || echo not observed"},
    }
    fields = {"reproduce": "grep -q free disk", "hypotheses": hypotheses}
    yield validate(DiagnoseProblem, fields, root=scratch)


domain = Domain(
    name="diagnose",
    summary="Which of the stated hypotheses causes a symptom, shown by probes and a fix. "
    "INPUT is a YAML or JSON file.",
    problem=DiagnoseProblem,
    options=Options,
    read=read,
    adapter=open_adapter,
    conclude=conclude,
    judge=judge,
    picture=picture,
    examples=examples,
)
