"""Hand each call to a warm worker, and see that its work ends when the call does."""

import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import anyio
from anyio.abc import Process

from reason_tree.contract import InputError, Record
from reason_tree.mcp.calls import READY, Limits, Solve
from reason_tree.trust.plugins import domain_names

SPARE_SECONDS = 10
"""For starting up and reading the problem, beyond the search and one run of the verifier."""
STOPPING_SECONDS = 6
MAX_IDLE = 6


class WarmWorkers:
    """A worker has loaded one domain at most, and takes only that domain's calls."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._idle: list[tuple[str, Process]] = []

    async def run(self, tool: str, call: Record) -> Any:
        """The call's value as JSON data. A refusal or a fault is an `InputError`."""
        limits, output = self._limits, bytearray()
        domain = call.domain if isinstance(call, Solve) and call.domain in domain_names() else ""
        with TemporaryDirectory(prefix="reason-tree-", ignore_cleanup_errors=True) as scratch:
            request = [tool, call.model_dump(), limits.model_dump(mode="json"), _real(scratch)]
            with anyio.CancelScope(shield=True):
                worker = await self._take(domain)
            try:
                assert worker.stdin
                with anyio.move_on_after(limits.timeout + limits.verify_timeout + SPARE_SECONDS):
                    with suppress(anyio.BrokenResourceError):
                        await worker.stdin.send(json.dumps(request).encode() + b"\n")
                    await _collect(worker, output)
            finally:
                if output.endswith(READY):
                    self._idle.append((domain, worker))
                else:
                    await _stop(worker, output)
        await self.retire(keep=MAX_IDLE)
        try:
            reply = json.loads(output.removesuffix(READY))
        except ValueError:
            why = "the call ended with no reply: it ran past the server's time limit, or crashed"
            raise InputError(why, "fault") from None
        if "error" in reply:
            raise InputError(**reply["error"])
        return reply["value"]

    async def retire(self, keep: int = 0) -> None:
        while len(self._idle) > keep:
            await _stop(self._idle.pop(0)[1], bytearray())

    async def _take(self, domain: str) -> Process:
        for index, (loaded, worker) in enumerate(self._idle):
            if loaded == domain and worker.returncode is None:
                return self._idle.pop(index)[1]
        # With -P, a module in the current folder cannot stand in for one of ours.
        command = [sys.executable, "-P", "-m", "reason_tree.mcp.worker", domain]
        return await anyio.open_process(command, stderr=None, start_new_session=True)


async def _collect(worker: Process, output: bytearray) -> None:
    assert worker.stdout
    while not output.endswith(READY) and (chunk := await anext(worker.stdout, b"")):
        output += chunk


async def _stop(worker: Process, output: bytearray) -> None:
    """Ask first, so that it can clean up and give its best result so far."""
    assert worker.stdin
    with anyio.CancelScope(shield=True):
        with anyio.move_on_after(STOPPING_SECONDS):
            await worker.stdin.aclose()
            await _collect(worker, output)
            await worker.wait()
        with suppress(ProcessLookupError):
            if worker.returncode is None and hasattr(os, "killpg"):
                os.killpg(worker.pid, signal.SIGKILL)  # The call runs in its child.
            worker.kill()
        await worker.aclose()


def _real(folder: str) -> str:
    return str(Path(folder).resolve())
