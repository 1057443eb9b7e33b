"""Run a diagnosis's experiments, each in a fresh copy of the project."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import TypeVar

from reason_tree.contract import read_text
from reason_tree_verifiers import patches
from reason_tree_verifiers.diagnose.problem import DiagnoseProblem, Evidence, Fixed, Probed
from reason_tree_verifiers.patches import Changes
from reason_tree_verifiers.repair.split import Split
from reason_tree_verifiers.repair.suite import Undecided
from reason_tree_verifiers.sandbox import Finished, Sandbox, warden

T = TypeVar("T")

_SCRIPT = r"[\w./-]+\.(?:py|sh|bash|js|mjs|ts|rb|pl|php)\b|\./[\w/.-]+"
_NEVER_STARTED = (126, 127, warden.OVER_LIMIT)


@dataclass
class Lab:
    """Repeats each experiment, and raises `Undecided` if it does not always end the same way."""

    sandbox: Sandbox
    problem: DiagnoseProblem
    repeats: int = 1
    notes: dict[str, str] = field(default_factory=dict)
    """By hypothesis, why an experiment said nothing."""

    async def reproduce(self) -> None:
        runs = await self._run(self.problem.reproduce, {}, 2 * self.repeats - 1)
        if runs[0].status in _NEVER_STARTED or "can't open file" in runs[0].errors:
            raise Undecided("cannot_reproduce", f"`reproduce` could not run: {_why(runs[0])}")
        if not self._agreed("`reproduce`", [run.status != 0 for run in runs]):
            raise Undecided(
                "no_symptom",
                "`reproduce` succeeds, so there is no symptom to explain",
                "Give a `reproduce` command that fails while the symptom is there.",
            )

    async def examine(self, name: str) -> Evidence:
        probed = await self.probe(name, {})
        tried = probed == "observed" and self.problem.hypotheses[name].fix
        return Evidence(probe=probed, fix=await self.fix(name) if tried else None)

    async def probe(self, name: str, changes: Changes) -> Probed:
        runs = await self._run(self.problem.hypotheses[name].probe, changes, self.repeats)
        probed = self._agreed(f"the probe of {name!r}", [_reading(run) for run in runs])
        if probed == "could not run" and not changes:
            self.notes[name] = _why(runs[0])
        return probed

    async def fix(self, name: str) -> Fixed:
        changes = self.changes(name)
        if instruments := self._instruments(changes):
            self.notes[name] = f"it edits {instruments[0]}, which is what judges it"
            return "is no test"
        runs = await self._run(self.problem.reproduce, changes, 2 * self.repeats - 1)
        if self._agreed(f"`reproduce` after the fix for {name!r}", [r.status == 0 for r in runs]):
            return "removes the symptom"
        # The symptom must be the old one, and not a new fault that the fix brought.
        (before,) = await self._run(self.problem.reproduce, {}, 1)
        if _symptom(runs[0]) != _symptom(before):
            self.notes[name] = f"with it, `reproduce` fails in another way: {_why(runs[0])}"
            return "is no test"
        gone = await self.probe(name, changes) == "not observed"
        return "removes only the cause" if gone else "changes nothing"

    def changes(self, name: str) -> Changes:
        fix = self.problem.hypotheses[name].fix
        assert fix
        return patches.apply(read_text(fix.location), self.sandbox.project, fix.path)

    def _instruments(self, changes: Changes) -> list[str]:
        """Tests, and the scripts that the commands name."""
        commands = [self.problem.reproduce, *(h.probe for h in self.problem.hypotheses.values())]
        text = " ".join(commands)
        named = {PurePosixPath(word).name for word in re.findall(_SCRIPT, text)}
        named |= {f"{module.rpartition('.')[2]}.py" for module in re.findall(r"-m +([\w.]+)", text)}
        scripts = [path for path in changes if PurePosixPath(path).name in named]
        return sorted(scripts) + Split.of(changes).edits

    async def _run(self, command: str, changes: Changes, times: int) -> list[Finished]:
        runs = []
        for seed in range(times):
            async with self.sandbox.copy(changes) as copy:
                runs.append(await copy.run(command, self.problem.command_timeout, seed))
            if runs[-1].status is None and len(runs) == 2:
                break  # Two long waits are enough.
        return runs

    def _agreed(self, what: str, results: list[T]) -> T:
        if len(set(results)) > 1:
            raise Undecided(
                "flaky",
                f"{what} does not end the same way each time",
                "Make it deterministic, for instance by repeating its steps until it is sure.",
            )
        return results[0]


def _reading(run: Finished) -> Probed:
    said = _last_line(run.output).lower() if run.status == 0 else ""
    return (
        "observed"
        if said == "observed"
        else "not observed"
        if said == "not observed"
        else "could not run"
    )


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2].strip()


def _symptom(run: Finished) -> tuple[int | None, list[str]]:
    """A failure, less the details that may differ from run to run."""
    return run.status, re.findall(r"\b\w+(?:Error|Exception)\b", run.output + run.errors)[-1:]


def _why(run: Finished) -> str:
    if run.status is None:
        return "it ran out of time"
    if run.status == warden.OVER_LIMIT:
        return "it met the limit on memory or processes"
    if run.status:
        said = _last_line(run.errors) or _last_line(run.output)
        return f"it exited with status {run.status}: {said[:200]}".rstrip(": ")
    return f"its last line is {_last_line(run.output)[:80]!r}, not `observed` or `not observed`"
