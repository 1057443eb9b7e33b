"""Run a diagnosis's experiments, each in a fresh copy of the project."""

import re
from dataclasses import dataclass, field
from posixpath import basename
from typing import TypeVar

from reason_tree.contract import read_text
from reason_tree_verifiers.diagnose.problem import DiagnoseProblem, Evidence, Fixed, Probed
from reason_tree_verifiers.shared import patches
from reason_tree_verifiers.shared.patches import Changes
from reason_tree_verifiers.shared.pytest_runs.split import Split
from reason_tree_verifiers.shared.sandbox import Sandbox, Undecided, shell, supervisor
from reason_tree_verifiers.shared.sandbox.processes import Finished

T = TypeVar("T")

_NEVER_STARTED = (126, 127, supervisor.OVER_LIMIT)
_READINGS: dict[str, Probed] = {"observed": "observed", "not observed": "not observed"}


@dataclass
class Lab:
    """Repeats each experiment, and raises `Undecided` if it does not always end the same way."""

    sandbox: Sandbox
    problem: DiagnoseProblem
    repeats: int = 1
    notes: dict[str, str] = field(default_factory=dict)
    """By hypothesis, why an experiment said nothing."""
    symptom: Finished = field(init=False)
    """A run of `reproduce` without a fix."""

    async def reproduce(self) -> None:
        runs = await self._run(self.problem.reproduce, {})
        for run in runs:
            if run.status in _NEVER_STARTED:
                raise cannot_reproduce(shell.ending(run))
        if not _agreed("`reproduce`", [run.status != 0 for run in runs]):
            raise Undecided(
                "no_symptom",
                "`reproduce` succeeds, so there is no symptom to explain",
                "Give a `reproduce` command that fails while the symptom is there.",
            )
        self.symptom = runs[0]

    async def examine(self, name: str) -> Evidence:
        probed = await self.probe(name, {})
        tried = probed == "observed" and self.problem.hypotheses[name].fix
        return Evidence(probe=probed, fix=await self.fix(name) if tried else None)

    async def probe(self, name: str, changes: Changes) -> Probed:
        command = self.problem.hypotheses[name].probe
        readings = [_reading(command, run) for run in await self._run(command, changes)]
        self.notes[name] = readings[0][1]
        return _agreed(f"the probe of {name!r}", [probed for probed, _ in readings])

    async def fix(self, name: str) -> Fixed:
        changes = self.changes(name)
        if instruments := self._instruments(changes):
            self.notes[name] = f"it edits {instruments[0]}, which is what judges it"
            return "is no test"
        runs = await self._run(self.problem.reproduce, changes)
        if _agreed(f"`reproduce` after the fix for {name!r}", [run.status == 0 for run in runs]):
            return "removes the symptom"
        # The symptom must be the old one, and not a new fault that the fix brought.
        for run in runs:
            if _kind(run) != _kind(self.symptom):
                self.notes[name] = f"with it, `reproduce` fails in another way: {shell.ending(run)}"
                return "is no test"
        gone = await self.probe(name, changes) == "not observed"
        return "removes only the cause" if gone else "changes nothing"

    def changes(self, name: str) -> Changes:
        fix = self.problem.hypotheses[name].fix
        assert fix
        return patches.apply(read_text(fix.location), self.sandbox.project, fix.path)

    def _instruments(self, changes: Changes) -> list[str]:
        """Tests, and the scripts that the commands run, from whichever folder."""
        commands = [self.problem.reproduce, *(h.probe for h in self.problem.hypotheses.values())]
        named = {basename(path) for command in commands for path in shell.scripts(command)}
        scripts = [path for path in changes if basename(path) in named]
        return sorted(scripts) + Split.of(changes).edits

    async def _run(self, command: str, changes: Changes) -> list[Finished]:
        runs = []
        for seed in range(self.repeats):
            async with self.sandbox.copy(changes) as copy:
                runs.append(await copy.place(seed).run(command, self.problem.command_timeout))
            if sum(run.status is None for run in runs) == 2:
                break  # Two long waits are enough.
        return runs


def cannot_reproduce(why: str) -> Undecided:
    return Undecided(
        "cannot_reproduce",
        f"`reproduce` could not run: {why}",
        "Mend `reproduce`. If that is the very symptom, give a fix that makes it pass.",
    )


def _agreed(what: str, results: list[T]) -> T:
    if len(set(results)) > 1:
        raise Undecided(
            "flaky",
            f"{what} does not end the same way each time",
            "Make it deterministic, for instance by repeating its steps until it is sure.",
        )
    return results[0]


def _reading(command: str, run: Finished) -> tuple[Probed, str]:
    """What a probe says, or why it says nothing."""
    said = shell.last_line(run.output)
    why = shell.broke(command, run) if run.status == 0 else shell.ending(run)
    if not why and said.lower() in _READINGS:
        return _READINGS[said.lower()], ""
    return (
        "could not run",
        why or f"its last line is {said[:80]!r}, not `observed` or `not observed`",
    )


def _kind(run: Finished) -> tuple[int | None, list[str], bool]:
    """A failure, less the details that may differ from run to run."""
    raised = re.findall(r"\b\w+(?:Error|Exception)\b", f"{run.output}\n{run.errors}")
    return run.status, raised[-1:], bool(shell.missing(run))
