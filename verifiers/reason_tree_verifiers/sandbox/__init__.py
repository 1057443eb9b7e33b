"""Run other people's code in a throwaway copy: within limits, and isolated where that can be."""

import json
import os
import shlex
import shutil
import site
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from reason_tree.contract import InputError
from reason_tree_verifiers import patches
from reason_tree_verifiers.sandbox import folder, warden

NOT_ISOLATED = (
    "bubblewrap is not installed or does not work here, so the project's code ran with your "
    "access to files and the network. Install bubblewrap, or refuse this with --require-sandbox."
)
_WARDEN = [sys.executable, "-I", "-S", warden.__file__]
_STARTUP = str(Path(__file__).with_name("startup"))
_PASSED_ON = ("LANG", "LC_ALL", "LC_CTYPE", "TZ", "LD_LIBRARY_PATH", "DJANGO_SETTINGS_MODULE")
# A socket under /run stays open to a read-only mount, and would lead out.
_BUBBLEWRAP = shlex.split(
    "--ro-bind / / --dev /dev --proc /proc --tmpfs /run --unshare-all --cap-drop ALL "
    "--die-with-parent"
)
_MAX_MESSAGE_BYTES = 256 * 2**20
_TAIL_BYTES = 16_000


@dataclass(frozen=True)
class Finished:
    status: int | None
    """`None` if it ran out of time."""
    output: str
    errors: str


@dataclass(frozen=True)
class Sandbox:
    """Hands out copies of one project."""

    project: Path
    python: str
    bubblewrap: str | None
    scratch: Path
    lifeline: int

    @staticmethod
    @asynccontextmanager
    async def open(project: Path, python: str | None, required: bool) -> AsyncIterator["Sandbox"]:
        project = project.resolve()
        if Path(tempfile.gettempdir()).resolve().is_relative_to(project):
            raise InputError(f"{project} holds the temporary folder; set TMPDIR to one outside it")
        interpreter, bubblewrap = folder.find_python(project, python), find_bubblewrap(required)
        scratch = os.path.realpath(tempfile.mkdtemp(prefix="reason-tree-"))
        sweep = [*_WARDEN, "sweep", scratch]
        with subprocess.Popen(sweep, stdin=subprocess.PIPE, start_new_session=True) as sweeper:
            assert sweeper.stdin
            try:
                yield Sandbox(
                    project, interpreter, bubblewrap, Path(scratch), sweeper.stdin.fileno()
                )
            finally:
                warden.remove(scratch)
                sweeper.kill()

    @property
    def details(self) -> dict[str, str]:
        return {"sandbox": "bubblewrap" if self.bubblewrap else "none"}

    @property
    def warnings(self) -> list[str]:
        return [] if self.bubblewrap else [NOT_ISOLATED]

    @asynccontextmanager
    async def copy(self, changes: patches.Changes) -> AsyncIterator["Copy"]:
        """A fresh copy of the project with these changes, and a home of its own."""
        home = Path(tempfile.mkdtemp(dir=self.scratch))
        try:
            root = home / "copy" / self.project.name
            await anyio.to_thread.run_sync(folder.copy, self.project, root)
            patches.write(root, changes)
            for name in ("home", "tmp", "bin"):
                (home / name).mkdir()
            for name in ("python", "python3"):
                (home / "bin" / name).write_text(f'#!/bin/sh\nexec {shlex.quote(self.python)} "$@"')
                (home / "bin" / name).chmod(0o755)
            yield Copy(self, home, root)
        finally:
            warden.remove(str(home))


def find_bubblewrap(required: bool) -> str | None:
    if os.name != "posix":
        raise InputError("running a project's code needs Linux or macOS; on Windows, use WSL")
    program = shutil.which("bwrap")
    trial = [program or "", *_BUBBLEWRAP, "/bin/sh", "-c", ":"]
    if program and subprocess.run(trial, capture_output=True).returncode == 0:
        return program
    if required:
        cause = "cannot make a sandbox here" if program else "is not installed"
        raise InputError(
            f"--require-sandbox: bubblewrap {cause}. It needs Linux, the package `bubblewrap`, "
            "and the right to make user namespaces.",
            "no_sandbox",
        )
    return None


@dataclass(frozen=True)
class Copy:
    sandbox: Sandbox
    home: Path
    root: Path

    async def run(self, command: str, seconds: float, seed: int = 0) -> Finished:
        """Run a shell command to its end. Only the tail of its output is kept."""
        with self._log() as output, self._log() as errors:
            shell = ["/bin/sh", "-c", command]
            async with self._start(shell, seed, subprocess.DEVNULL, output, errors) as process:
                with anyio.move_on_after(seconds):
                    await process.wait()
                status = process.returncode
            return Finished(status, _tail(output), _tail(errors))

    @asynccontextmanager
    async def script(self, *arguments: str, seed: int = 0) -> AsyncIterator["Script"]:
        """Start a script of ours under the project's interpreter."""
        command = [self.sandbox.python, *arguments]
        with self._log() as errors:
            async with self._start(command, seed, subprocess.PIPE, subprocess.PIPE, errors) as it:
                yield Script(it, errors)

    def _log(self) -> IO[bytes]:
        return tempfile.TemporaryFile(dir=self.home)

    @asynccontextmanager
    async def _start(
        self, command: Sequence[str], seed: int, stdin: int, stdout: Any, stderr: Any
    ) -> AsyncIterator[Process]:
        sandbox, home = self.sandbox, str(self.home)
        if sandbox.bubblewrap:
            command = [sandbox.bubblewrap, *_BUBBLEWRAP, "--bind", home, home, "--", *command]
        with anyio.CancelScope(shield=True):
            process = await anyio.open_process(
                [*_WARDEN, "watch", str(os.getpid()), str(sandbox.lifeline), *command],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=self.root,
                env=self._environment(seed),
                start_new_session=True,
                pass_fds=[sandbox.lifeline],
            )
        try:
            yield process
        finally:
            with anyio.CancelScope(shield=True):
                if process.returncode is None:
                    with suppress(ProcessLookupError):
                        os.kill(process.pid, 15)
                await process.aclose()

    def _environment(self, seed: int) -> dict[str, str]:
        """Built from nothing, since no list of names could tell which variables are secrets."""
        imports = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        programs = [str(self.home / "bin"), os.path.dirname(self.sandbox.python)]
        return {name: os.environ[name] for name in _PASSED_ON if name in os.environ} | {
            "PATH": os.pathsep.join([*programs, *os.get_exec_path()]),
            "HOME": str(self.home / "home"),
            "TMPDIR": str(self.home / "tmp"),
            "PYTHONPATH": os.pathsep.join([_STARTUP, *map(os.path.abspath, imports)]),
            "PYTHONUSERBASE": site.getuserbase(),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONHASHSEED": str(seed),
            "REASON_TREE_ORIGINAL": str(self.sandbox.project),
            "REASON_TREE_COPY": str(self.root),
        }


class Script:
    """A running script, which reads and writes one JSON value a line."""

    def __init__(self, process: Process, errors: IO[bytes]) -> None:
        assert process.stdin and process.stdout
        self._process, self._errors, self._input = process, errors, process.stdin
        self._output = BufferedByteReceiveStream(process.stdout)

    async def send(self, message: Any) -> None:
        with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError, OSError):
            await self._input.send(json.dumps(message).encode() + b"\n")

    async def receive(self, seconds: float) -> Any:
        """The next message, or `None` if the script has ended. Raises `TimeoutError`."""
        with anyio.fail_after(seconds):
            try:
                return json.loads(await self._output.receive_until(b"\n", _MAX_MESSAGE_BYTES))
            except (anyio.IncompleteRead, anyio.DelimiterNotFound, ValueError):
                await self._process.wait()
                return None

    @property
    def over_limit(self) -> bool:
        return self._process.returncode == warden.OVER_LIMIT

    @property
    def errors(self) -> str:
        return _tail(self._errors)


def _tail(log: IO[bytes]) -> str:
    start = max(0, os.fstat(log.fileno()).st_size - _TAIL_BYTES)
    return os.pread(log.fileno(), _TAIL_BYTES, start).decode(errors="replace")
