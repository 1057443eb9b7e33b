"""Run the user's check. The answer goes to its standard input, and never into its command line."""

import os
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import anyio
from anyio.abc import Process

KEPT_BYTES = 4000
MODEL_KEYS = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "REASON_TREE_API_KEY")
"""Withheld, since what the command prints is saved in the result and sent to the model."""


async def run(command: str, folder: Path, answer: str) -> tuple[int, str]:
    """The exit status, and the end of what it printed. Nothing that it started outlives it."""
    tail = bytearray()

    async def read(process: Process) -> None:
        assert process.stdout
        async for chunk in process.stdout:
            tail[:] = (tail + chunk)[-KEPT_BYTES:]

    with tempfile.TemporaryFile() as given:
        given.write(f"{answer}\n".encode())
        given.seek(0)
        process = await anyio.open_process(
            command,
            stdin=given,
            stderr=subprocess.STDOUT,
            cwd=folder,
            env={name: value for name, value in os.environ.items() if name not in MODEL_KEYS},
            start_new_session=True,
        )
    async with process, anyio.create_task_group() as readers:
        readers.start_soon(read, process)
        try:
            # `wait` would also wait for a child that was left holding the pipe.
            while process.returncode is None:
                await anyio.sleep(0.005)
        finally:
            _kill(process)
        readers.cancel_scope.deadline = anyio.current_time() + 2
    return await process.wait(), tail.decode(errors="replace").strip()


def _kill(process: Process) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()
