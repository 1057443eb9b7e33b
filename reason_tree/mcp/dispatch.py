"""Start a worker for one call, and see that it ends when the call does."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import anyio
from anyio.abc import Process

from reason_tree.contract import InputError, Record
from reason_tree.mcp.calls import Limits

SPARE_SECONDS = 10
"""For starting up and reading the problem, beyond the search and one run of the verifier."""
STOPPING_SECONDS = 6


async def run_worker(tool: str, call: Record, limits: Limits) -> Any:
    """The call's value as JSON data. A refusal or a fault is an `InputError`."""
    output = bytearray()
    with TemporaryDirectory(prefix="reason-tree-", ignore_cleanup_errors=True) as scratch:
        request = [tool, call.model_dump(), limits.model_dump(mode="json"), _real(scratch)]
        # With -P, a module in the current folder cannot stand in for one of ours.
        command = [sys.executable, "-P", "-m", "reason_tree.mcp.worker"]
        with anyio.CancelScope(shield=True):
            worker = await anyio.open_process(command, stderr=None)
        try:
            assert worker.stdin
            with anyio.move_on_after(limits.timeout + limits.verify_timeout + SPARE_SECONDS):
                with suppress(anyio.BrokenResourceError):
                    await worker.stdin.send(json.dumps(request).encode() + b"\n")
                await _collect(worker, output)
        finally:
            with anyio.CancelScope(shield=True):
                await _stop(worker, output)
    try:
        reply = json.loads(output)
    except ValueError:
        message = "the call ended with no reply: it ran past the server's time limit, or crashed"
        raise InputError(message, "fault") from None
    if "error" in reply:
        raise InputError(**reply["error"])
    return reply["value"]


async def _collect(worker: Process, output: bytearray) -> None:
    assert worker.stdout
    async for chunk in worker.stdout:
        output += chunk


async def _stop(worker: Process, output: bytearray) -> None:
    """Ask first, so that it can clean up and give its best result so far."""
    assert worker.stdin
    with anyio.move_on_after(STOPPING_SECONDS):
        await worker.stdin.aclose()
        await _collect(worker, output)
        await worker.wait()
    with suppress(ProcessLookupError):
        worker.kill()
    await worker.aclose()


def _real(folder: str) -> str:
    return str(Path(folder).resolve())
