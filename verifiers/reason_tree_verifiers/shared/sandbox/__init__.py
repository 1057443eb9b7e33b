"""Run a project's code in a throwaway copy, within limits, and under bubblewrap if it works."""

import json
import os
import shlex
import shutil
import site
import subprocess
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import PIPE
from typing import IO, Any

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from reason_tree.contract import CouldNotRun, InputError, Verdict
from reason_tree_verifiers.shared import patches
from reason_tree_verifiers.shared.sandbox import folder, supervisor
from reason_tree_verifiers.shared.sandbox.processes import Place, demand_posix, log, tail

NOT_ISOLATED = (
    "bubblewrap is not installed or does not work here, so the project's code ran with your "
    "access to files and the network. Install bubblewrap, or refuse this with --require-sandbox."
)
_STARTUP = str(Path(__file__).with_name("startup"))
_PASSED_ON = ("LANG", "LC_ALL", "LC_CTYPE", "TZ", "LD_LIBRARY_PATH", "DJANGO_SETTINGS_MODULE")
# A read-only mount does not stop a connection to a socket, so /run is hidden.
_BUBBLEWRAP = shlex.split(
    "--ro-bind / / --dev /dev --proc /proc --tmpfs /run --unshare-all --cap-drop ALL "
    "--die-with-parent"
)
_MAX_MESSAGE_BYTES = 256 * 2**20


class Undecided(Exception):
    """The code could not be run, or what it did cannot be relied on."""

    def __init__(self, code: str, message: str, *settle: str) -> None:
        super().__init__(message)
        self.code, self.message, self.settle = code, message, settle


async def examine(
    project: Path,
    python: str | None,
    required: bool,
    experiment: Callable[["Sandbox"], Awaitable[Verdict]],
) -> Verdict:
    """Run an experiment in a sandbox, and add to its verdict how it was isolated."""
    async with Sandbox.open(project, python, required) as box:
        try:
            verdict = await experiment(box)
        except Undecided as doubt:
            verdict = CouldNotRun(doubt.message, doubt.code, settle=doubt.settle)
    details, warnings = {**verdict.details, **box.details}, [*verdict.warnings, *box.warnings]
    return replace(verdict, details=details, warnings=warnings)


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
        project, temporary = project.resolve(), Path(tempfile.gettempdir()).resolve()
        if temporary.is_relative_to(project):
            raise InputError(f"{project} holds the temporary folder; set TMPDIR to one outside it")
        interpreter, bubblewrap = folder.find_python(project, python), find_bubblewrap(required)
        with _scratch(temporary) as (scratch, lifeline):
            yield Sandbox(project, interpreter, bubblewrap, scratch, lifeline)

    @property
    def details(self) -> dict[str, str]:
        return {"sandbox": "bubblewrap" if self.bubblewrap else "none"}

    @property
    def warnings(self) -> list[str]:
        return [] if self.bubblewrap else [NOT_ISOLATED]

    @asynccontextmanager
    async def copy(self, changes: patches.Changes) -> AsyncIterator["Copy"]:
        """A fresh copy of the project with these changes, and a home of its own."""
        home = self.scratch / os.urandom(6).hex()
        copy = Copy(self, home, home / "copy" / self.project.name)
        try:
            try:
                await anyio.to_thread.run_sync(copy.fill, changes)
            except OSError as error:
                raise _cannot_copy(self.scratch.parent, error) from None
            yield copy
        finally:
            supervisor.remove(str(home))


def _cannot_copy(target: Path, error: OSError) -> InputError:
    place = f" ({error.filename})" if error.filename else ""
    message = f"cannot copy the project to {target}: {error.strerror}{place}"
    return InputError(message, "cannot_copy")


@contextmanager
def _scratch(parent: Path) -> Iterator[tuple[Path, int]]:
    """A temporary folder, and a pipe to the process that removes it if this one is killed."""
    scratch = parent / f"reason-tree-{os.urandom(12).hex()}"
    sweep = [*supervisor.COMMAND, "sweep", str(scratch)]
    with subprocess.Popen(sweep, stdin=PIPE, start_new_session=True) as sweeper:
        assert sweeper.stdin
        try:
            scratch.mkdir(0o700)
        except OSError as error:
            sweeper.kill()
            raise _cannot_copy(parent, error) from None
        try:
            yield scratch, sweeper.stdin.fileno()
        finally:
            supervisor.remove(str(scratch))
            sweeper.kill()


def find_bubblewrap(required: bool) -> str | None:
    demand_posix()
    program = shutil.which("bwrap")
    attempt = [program or "", *_BUBBLEWRAP, "/bin/sh", "-c", ":"]
    if program and subprocess.run(attempt, capture_output=True).returncode == 0:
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

    def fill(self, changes: patches.Changes) -> None:
        folder.copy(self.sandbox.project, self.root)
        patches.write(self.root, changes)
        for name in ("home", "tmp", "bin"):
            (self.home / name).mkdir()
        for shim in (self.home / "bin/python", self.home / "bin/python3"):
            shim.write_text(f'#!/bin/sh\nexec {shlex.quote(self.sandbox.python)} "$@"')
            shim.chmod(0o755)

    def place(self, seed: int = 0) -> Place:
        """`seed` is that of Python's hashes."""
        program, home = self.sandbox.bubblewrap, str(self.home)
        prefix = [program, *_BUBBLEWRAP, "--bind", home, home, "--"] if program else []
        return Place(self.root, self._environment(seed), prefix, [self.sandbox.lifeline])

    @asynccontextmanager
    async def script(self, *arguments: str, seed: int = 0) -> AsyncIterator["Script"]:
        """Start a script of ours under the project's interpreter."""
        command = [self.sandbox.python, *arguments]
        with log() as errors:
            async with self.place(seed).start(command, PIPE, PIPE, errors) as process:
                yield Script(process, errors)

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
        return self._process.returncode == supervisor.OVER_LIMIT

    @property
    def errors(self) -> str:
        return tail(self._errors)
