"""The fast runner: a few workers, each in a sandboxed copy of its own. It only screens."""

import ast
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import TaskGroup, TaskStatus

from reason_tree_adapters.repair.source import Edit, first_line
from reason_tree_adapters.repair.templates.site import Site
from reason_tree_verifiers.shared.patches import Changes
from reason_tree_verifiers.shared.pytest_runs.runner import REPORTER
from reason_tree_verifiers.shared.pytest_runs.suite import file_of
from reason_tree_verifiers.shared.sandbox import Sandbox, Script
from reason_tree_verifiers.shared.tasks import task_group

_WORKER = str(Path(__file__).with_name("worker.py"))

Planned = tuple[str, float, bool]
"""A test, its limit in seconds of CPU, and whether it passed before: then a failure ends a job."""
WorkerReport = dict[str, Any]


@dataclass(frozen=True)
class Variant:
    """The project with `changes`. A warm worker holds `base`, and swaps in the one edit on top."""

    changes: Changes
    base: Changes | None = None
    edit: tuple[Site, Edit] | None = None
    explains: bool = False
    """Whether a failed `assert` is to show its values, which is slower."""


@dataclass
class _Worker:
    script: Script
    base: Changes
    ended: anyio.Event
    answered: bool = False


class WorkerPool:
    def __init__(self, sandbox: Sandbox, tests: list[str], jobs: int, group: TaskGroup):
        self.sandbox, self._arguments, self._group = sandbox, tests, group
        self.startup = 60.0
        """Seconds in which a worker must have collected the tests."""
        self.ids: dict[str, list[str]] = {}
        """What the baseline called each parametrized function's cases."""
        self._lanes: list[dict[str, _Worker]] = [{} for _ in range(jobs)]
        self._free = anyio.Semaphore(jobs, fast_acquire=True)
        self._cannot_warm: list[Changes] = []

    @staticmethod
    @asynccontextmanager
    async def open(sandbox: Sandbox, tests: list[str], jobs: int) -> AsyncIterator["WorkerPool"]:
        async with task_group() as group:
            yield WorkerPool(sandbox, tests, jobs, group)
            group.cancel_scope.cancel()

    async def run(
        self, variant: Variant, tests: Sequence[Planned], patience: float = 5, **tracing: Any
    ) -> list[WorkerReport]:
        """What became of each test that was reached."""
        job = {"tests": tests, "patience": patience, "startup": self.startup, "files": {}}
        async with self._free:
            lane = self._lanes.pop()
            try:
                if variant.base is not None and variant.base not in self._cannot_warm:
                    swap = variant.edit and _swap(*variant.edit)
                    reply = await self._ask(lane, "warm", variant.base, job | {"swap": swap})
                    if reply.get("imported") is False:  # A test will import the file itself.
                        job |= {"swap": swap, "files": as_text(variant.changes)}
                        reply = await self._ask(lane, "warm", variant.base, job)
                    if reply.get("results") is not None:
                        return list(reply["results"])
                files = {file_of(name) for name, _, _ in tests}
                only = sorted(files) if all(Path(name).suffix for name in files) else None
                job |= {"files": as_text(variant.changes), "only": only, "sources": [], **tracing}
                job["explains"] = variant.explains
                return list((await self._ask(lane, "cold", {}, job)).get("results", []))
            finally:
                self._lanes.append(lane)

    async def _ask(
        self, lane: dict[str, _Worker], kind: str, base: Changes, job: dict[str, Any]
    ) -> dict[str, Any]:
        """A worker is put back only after it has answered, so none is left in mid-job."""
        worker = lane.pop(kind, None)
        if worker and worker.base != base:
            worker.ended.set()
            worker = None
        worker = worker or await self._group.start(self._keep, kind, base)
        limit = 2 * self.startup + sum(5 * max(it[1], job["patience"]) + 2 for it in job["tests"])
        reply = None
        try:
            await worker.script.send(job)
            reply = await worker.script.receive(limit)
        except TimeoutError:
            pass
        finally:
            if reply is None:
                worker.ended.set()
        if reply is not None:
            lane[kind], worker.answered = worker, True
        elif kind == "warm" and not worker.answered:
            self._cannot_warm.append(base)
        return reply or {}

    async def _keep(self, kind: str, base: Changes, *, task_status: TaskStatus[_Worker]) -> None:
        command = [_WORKER, REPORTER, kind, *self._arguments]
        async with self.sandbox.copy(base) as copy, copy.script(*command) as script:
            await script.send(self.ids)
            worker = _Worker(script, base, anyio.Event())
            task_status.started(worker)
            await worker.ended.wait()


def as_text(changes: Changes) -> dict[str, str | None]:
    """Latin-1 carries any bytes through JSON."""
    return {
        path: None if change.new is None else change.new.decode("latin-1")
        for path, change in changes.items()
    }


def can_swap(site: Site, edit: Edit) -> bool:
    if not site.functions:
        return False
    start, end = site.source.rows(site.functions[-1])
    return start <= edit.start and edit.end <= end


def _swap(site: Site, edit: Edit) -> dict[str, Any]:
    """The edited function alone, on its own lines and in a class of the same name."""
    source, function = site.source, site.functions[-1]
    start, end = source.rows(function)
    text = source.text[start : edit.start] + edit.text + source.text[edit.end : end]
    owners = [each.name for each in source.ancestors(function) if isinstance(each, ast.ClassDef)]
    header = f"class {owners[0]}:\n" if owners else "if 1:\n" * bool(function.col_offset)
    line = first_line(function)
    code = "\n" * (line - 1 - bool(header)) + header + text
    return {"path": source.path, "name": function.name, "line": line, "text": code}
