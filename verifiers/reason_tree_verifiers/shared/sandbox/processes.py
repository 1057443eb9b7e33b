"""Start a command under the supervisor: within limits, and with nothing left of it afterwards."""

import os
import shutil
import signal
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import anyio
from anyio.abc import Process

from reason_tree.contract import InputError
from reason_tree_verifiers.shared.sandbox import supervisor

TAIL_BYTES = 16_000
MIN_FREE_BYTES = 2**20


@dataclass(frozen=True)
class Finished:
    status: int | None
    """`None` if it ran out of time."""
    output: str = ""
    errors: str = ""


@dataclass(frozen=True)
class Place:
    """The folder, the variables and any wrapper program with which commands run."""

    folder: Path
    environment: Mapping[str, str]
    prefix: Sequence[str] = ()
    lifeline: Sequence[int] = ()
    """A descriptor that the supervisor holds for as long as the command may use its folder."""

    async def run(self, command: str, seconds: float | None, given: str = "") -> Finished:
        """Run a shell command to its end. Only the tail of its output is kept."""
        with log() as source, log() as output, log() as errors:
            source.write(given.encode())
            source.seek(0)
            async with self.start(["/bin/sh", "-c", command], source, output, errors) as process:
                with anyio.move_on_after(seconds):
                    await process.wait()
                status = process.returncode
            return Finished(status, tail(output), tail(errors))

    @asynccontextmanager
    async def start(
        self, command: Sequence[str], stdin: Any, stdout: Any, stderr: Any
    ) -> AsyncIterator[Process]:
        demand_posix()
        held = ",".join(map(str, self.lifeline))
        with anyio.CancelScope(shield=True):
            process = await anyio.open_process(
                [*supervisor.COMMAND, "watch", str(os.getpid()), held, *self.prefix, *command],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=self.folder,
                env=self.environment,
                start_new_session=True,
                pass_fds=self.lifeline,
            )
        try:
            yield process
        finally:
            await _end(process)
        disk = shutil.disk_usage(tempfile.gettempdir())
        if disk.free < min(MIN_FREE_BYTES, disk.total):
            raise InputError(
                f"the disk of {tempfile.gettempdir()} is full, so a failure there shows nothing; "
                "make room, or set TMPDIR to another",
                "disk_full",
            )


async def _end(process: Process) -> None:
    with anyio.CancelScope(shield=True):
        while process.returncode is None:  # A supervisor that is just starting may miss the signal.
            with suppress(ProcessLookupError), anyio.move_on_after(0.2):
                os.kill(process.pid, signal.SIGTERM)
                await process.wait()
            await anyio.sleep(0)
        await process.aclose()


def demand_posix() -> None:
    if os.name != "posix":
        raise InputError("running code needs Linux or macOS; on Windows, use WSL", "no_sandbox")


def log() -> IO[bytes]:
    return tempfile.TemporaryFile()


def tail(log: IO[bytes]) -> str:
    start = max(0, os.fstat(log.fileno()).st_size - TAIL_BYTES)
    return os.pread(log.fileno(), TAIL_BYTES, start).decode(errors="replace")
