"""A sandboxed copy in which one version of the project at a time runs tests and scenarios."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import TaskGroup, TaskStatus

from reason_tree.contract import Rejected
from reason_tree_verifiers.shared.calls.probes import TEST_NAME
from reason_tree_verifiers.shared.calls.versions import Contents, Versions
from reason_tree_verifiers.shared.pytest_runs.runner import REPORTER, Runner
from reason_tree_verifiers.shared.sandbox import Script, Undecided
from reason_tree_verifiers.shared.sandbox.variables import without_values

_HOST = str(Path(__file__).with_name("inside") / "host.py")
PATIENCE = 120
"""Seconds for any one reply. The search's own time limit usually comes first."""


@dataclass(frozen=True)
class Observed:
    """What one scenario did. A place is `path:line`, in the version that ran."""

    outputs: Mapping[int, str] = field(default_factory=dict)
    origins: Mapping[int, str] = field(default_factory=dict)
    """For each step that raised, the last place of the project that the error came through."""
    errors: Mapping[int, str] = field(default_factory=dict)
    """For each step that raised, the error with its message."""
    lines: frozenset[str] = frozenset()
    faults: frozenset[str] = frozenset()
    """The places where an error passed, even if it was then caught."""
    seconds: float = 0
    """Of CPU. Infinite if it did not end."""

    @staticmethod
    def of(reply: dict[str, Any] | None) -> "Observed":
        if not reply:
            return Observed(seconds=math.inf)
        outputs, origins, errors = (
            {int(step): text for step, text in reply[name].items() if text and _is_text(text)}
            for name in ("outputs", "origins", "errors")
        )
        lines, faults = frozenset(reply["lines"]), frozenset(reply["faults"])
        return Observed(outputs, origins, errors, lines, faults, reply["seconds"])


def _is_text(text: str) -> bool:
    return "\0" not in text and text.encode(errors="replace").decode() == text


class Lab:
    """It only screens: the verifier runs whatever is found again."""

    def __init__(
        self,
        runner: Runner,
        versions: Versions,
        built: Contents,
        blank: str,
        secrets: Sequence[str],
        group: TaskGroup,
    ) -> None:
        """The copy is made and built as the version `built`. `blank` is a free test file's path."""
        self._runner, self._versions, self._built, self._group = runner, versions, built, group
        self._blank, self._secrets, self._ended = blank, secrets, anyio.Event()
        self._script: Script | None = None
        self._plan: dict[str, Any] = {}
        self._loaded = False

    async def load(self, version: Contents, only: Sequence[str] | None, **watch: Any) -> Any:
        """Collect the tests in these files, or in all. Returns what was collected, or `None`."""
        if self._loaded:
            await self._ask({"end": True})
        files = {**version, self._blank: f"def {TEST_NAME}():\n    pass\n".encode()}
        self._plan = {
            "files": {
                path: None if it is None else it.decode("latin-1") for path, it in files.items()
            },
            "only": None if only is None else [*only, self._blank],
            "blank": self._blank,
        } | ({"known": {}, "watched": {}, "watch_imports": False} | watch)
        return await self._start()

    async def tests(self, limits: Mapping[str, float], seconds: float, **record: Any) -> list[Any]:
        return await self._job({"tests": [*limits.items()], "seconds": seconds, **record})

    async def scenarios(self, test: str, code: list[str], seed: int) -> list[Observed]:
        job = {"test": test, "scenarios": code, "seed": seed}
        replies = await self._job(job | {"isolated": bool(self._runner.sandbox.bubblewrap)})
        return [*map(Observed.of, replies), *[Observed()] * (len(code) - len(replies))]

    async def _job(self, job: dict[str, Any]) -> list[Any]:
        if not self._loaded and not await self._start():
            return []
        return list((await self._ask(job) or {}).get("results", []))

    async def _start(self) -> Any:
        self._script = self._script or await self._group.start(self._keep)
        return await self._ask(self._plan)

    async def _ask(self, message: dict[str, Any]) -> Any:
        """A host that does not answer is given up, so that none is left in mid-job."""
        script, reply = self._script, None
        try:
            with suppress(TimeoutError):
                if script:
                    await script.send(message)
                    reply = await script.receive(PATIENCE)
        finally:
            self._loaded = isinstance(reply, dict) and "ended" not in reply
            if not isinstance(reply, dict):
                self._script = None
                self._ended.set()
        return self._hidden(reply) if self._loaded else None

    def _hidden(self, reply: Any) -> Any:
        """The value of a variable that the user passed on must not reach the result."""
        return (
            without_values(Rejected("", details=reply), self._secrets).details
            if self._secrets
            else reply
        )

    async def _keep(self, *, task_status: TaskStatus[Script | None]) -> None:
        runner, ended = self._runner, anyio.Event()
        self._ended = ended
        async with runner.sandbox.copy(self._versions.changes(self._built)) as copy:
            try:
                await runner._build(copy, self._versions.patch, not self._built)
            except Undecided:  # The verifier will meet that too, and say why.
                task_status.started(None)
                return
            async with copy.script(_HOST, REPORTER, *runner.arguments) as script:
                task_status.started(script)
                await ended.wait()
