"""Run a diagnosis's commands, each in a fresh copy of the project, and read what they show."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from posixpath import basename
from typing import Literal, TypeVar

from reason_tree_verifiers.shared.patches import Changes
from reason_tree_verifiers.shared.pytest_runs.split import Split
from reason_tree_verifiers.shared.sandbox import Sandbox, Undecided, shell, supervisor
from reason_tree_verifiers.shared.sandbox.processes import Finished
from reason_tree_verifiers.shared.sandbox.shell import Shell

T = TypeVar("T")
Probed = Literal["observed", "not observed", "could not run"]
Fixed = Literal["removes the symptom", "removes only the cause", "changes nothing", "is no test"]

_NEVER_STARTED = (126, 127, supervisor.OVER_LIMIT)
_READINGS: dict[str, Probed] = {"observed": "observed", "not observed": "not observed"}


@dataclass(frozen=True)
class Experiments:
    """Repeats each command, and raises `Undecided` if it does not always end the same way."""

    sandbox: Sandbox
    reproduce: str
    probes: Mapping[str, str]
    shell: Shell | None
    seconds: float
    repeats: int = 1

    async def symptom(self) -> Finished:
        """A failing run of `reproduce`, with no fix applied."""
        runs = await self._run(self.reproduce, {})
        for run in runs:
            if run.status in _NEVER_STARTED:
                raise cannot_reproduce(shell.ending(run))
        if not _agreed("`reproduce`", [run.status != 0 for run in runs]):
            if said := shell.missing(runs[0]) or self.misused(runs[0]):
                raise cannot_reproduce(f"it succeeds, but says: {said}")
            raise Undecided(
                "no_symptom",
                "`reproduce` succeeds, so there is no symptom to explain",
                "Give a `reproduce` command that fails while the symptom is there.",
            )
        return runs[0]

    async def probe(self, name: str, changes: Changes) -> tuple[Probed, str]:
        """What the probe says and, if it could not run, why."""
        command, folder = self.probes[name], self.sandbox.project
        readings = [_reading(command, run, folder) for run in await self._run(command, changes)]
        _agreed(f"the probe of {name!r}", [probed for probed, _ in readings])
        return readings[0]

    async def fix(self, name: str, changes: Changes, symptom: Finished) -> tuple[Fixed, str]:
        """What the fix does and, if that shows nothing, why."""
        if edited := self._edited_checks(changes):
            return "is no test", f"it edits {edited[0]}, which is what tests it"
        runs = await self._run(self.reproduce, changes)
        if _agreed(f"`reproduce` after the fix for {name!r}", [run.status == 0 for run in runs]):
            # An error in a condition can turn into a pass.
            if (said := self.misused(runs[0])) and said != self.misused(symptom):
                return "is no test", f"with it, `reproduce` passes, but says: {said}"
            return "removes the symptom", ""
        # The symptom must be the old one, and not a new fault that the fix brought.
        if other := next((run for run in runs if self._kind(run) != self._kind(symptom)), None):
            return "is no test", f"with it, `reproduce` fails in another way: {shell.ending(other)}"
        probed, why = await self.probe(name, changes)
        if probed == "not observed":
            return "removes only the cause", ""
        return "changes nothing", why and f"with it the probe could not run: {why}"

    def misused(self, run: Finished) -> str:
        """Of the errors of `reproduce`, only its own slips count. Any other may be the symptom."""
        return shell.misused(self.reproduce, run, self.sandbox.project)

    def _kind(self, run: Finished) -> tuple[int | None, list[str], bool]:
        """A failure, less the details that may differ from run to run."""
        raised = re.findall(r"\b\w+(?:Error|Exception)\b", f"{run.output}\n{run.errors}")
        return run.status, raised[-1:], bool(shell.missing(run) or self.misused(run))

    def _edited_checks(self, changes: Changes) -> list[str]:
        """Tests, and scripts that the commands run. A command may `cd`, so folders are ignored."""
        commands = [self.reproduce, *self.probes.values()]
        named = {basename(path) for command in commands for path in shell.scripts(command)}
        split = Split.of(changes)
        scripts = sorted(path for path in changes if basename(path) in named)
        return scripts + split.edits + split.extended

    async def _run(self, command: str, changes: Changes) -> list[Finished]:
        runs, command = [], shell.under(self.shell, command)
        for seed in range(self.repeats):
            async with self.sandbox.copy(changes) as copy:
                runs.append(await copy.place(seed).run(command, self.seconds))
            if sum(run.status is None for run in runs) == 2:
                break  # Two time-outs are enough to show that it hangs.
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


def _reading(command: str, run: Finished, folder: Path) -> tuple[Probed, str]:
    """What a probe says, or why it says nothing."""
    said = shell.last_line(run.output)
    why = shell.broke(command, run, folder) if run.status == 0 else shell.ending(run)
    if not why and said.lower() in _READINGS:
        return _READINGS[said.lower()], ""
    return (
        "could not run",
        why or f"its last line is {said[:80]!r}, not `observed` or `not observed`",
    )
