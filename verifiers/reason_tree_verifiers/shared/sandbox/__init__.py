"""Run a project's code in a throwaway copy, within limits, and under bubblewrap if it works."""

import json
import os
import re
import shlex
import shutil
import site
import subprocess
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from subprocess import PIPE
from typing import IO, Any

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from reason_tree.contract import CouldNotRun, InputError, Verdict
from reason_tree_verifiers.shared import patches
from reason_tree_verifiers.shared.sandbox import folder, supervisor, variables
from reason_tree_verifiers.shared.sandbox.processes import Place, demand_posix, log, tail
from reason_tree_verifiers.shared.sandbox.repository import Repository, export

NOT_ISOLATED = (
    "bubblewrap is not installed or does not work here, so the project's code ran with your "
    "access to files and the network. Install bubblewrap, or refuse this with --require-sandbox, "
    "which also says what is wrong."
)
_STARTUP = str(Path(__file__).with_name("startup"))
PASSED_ON = re.compile(
    r"LANG(UAGE)?|LC_[A-Z]+|TZ|USER|LOGNAME|SHELL|TERM|CI|GITHUB_ACTIONS|LD_LIBRARY_PATH"
    r"|PYTHON(WARNINGS|UTF8|IOENCODING|DEVMODE)|PYTEST_(ADDOPTS|PLUGINS|DISABLE_PLUGIN_AUTOLOAD)"
    r"|DJANGO_(SETTINGS_MODULE|CONFIGURATION)"
)
_TMP, _HOST_TMP = Path("/tmp"), Path("/run/host-tmp")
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
    *,
    head: str | None = None,
    env: Sequence[str] = (),
) -> Verdict:
    """Run an experiment in a sandbox, and add to its verdict how it was isolated."""
    secrets = variables.passed_through(env)
    if unset := [name for name in secrets if name not in os.environ]:
        message = f"--env names {unset[0]}, which is not set"
        return CouldNotRun(message, "missing_variable", settle=["Set it, or give NAME=VALUE."])
    async with Sandbox.open(project, python, required) as box:
        try:
            given = replace(box, given=variables.resolve(env))
            verdict = await experiment(given.at(head) if head else given)
        except Undecided as doubt:
            verdict = CouldNotRun(doubt.message, doubt.code, settle=doubt.settle)
    verdict = variables.without_values(verdict, secrets) if secrets else verdict
    details, warnings = {**verdict.details, **box.details}, [*verdict.warnings, *box.warnings]
    return replace(verdict, details=details, warnings=warnings)


@dataclass(frozen=True)
class Sandbox:
    """Hands out copies of one project."""

    project: Path
    """The files that are copied: the checkout's, or those of the commit `head`."""
    python: str
    bubblewrap: str | None
    scratch: Path
    lifeline: int
    repository: Repository | None = None
    given: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Variables for the project's code, beside the usual ones."""
    head: str | None = None
    _checkout: Path | None = None
    _numbers: Iterator[int] = field(default_factory=count)

    @staticmethod
    @asynccontextmanager
    async def open(project: Path, python: str | None, required: bool) -> AsyncIterator["Sandbox"]:
        project, temporary = project.resolve(), Path(tempfile.gettempdir()).resolve()
        if temporary.is_relative_to(project):
            raise InputError(f"{project} holds the temporary folder; set TMPDIR to one outside it")
        interpreter, bubblewrap = folder.find_python(project, python), find_bubblewrap(required)
        repository = Repository.around(project)
        with _scratch(temporary) as (scratch, lifeline):
            yield Sandbox(project, interpreter, bubblewrap, scratch, lifeline, repository)

    def at(self, head: str) -> "Sandbox":
        """A sandbox whose copies hold that commit, and nothing of the working tree."""
        tree = export(self.project, head, self.scratch / "head")
        return replace(self, project=tree, head=head, _checkout=self.project)

    @property
    def checkout(self) -> Path:
        return self._checkout or self.project

    @property
    def details(self) -> dict[str, str]:
        return {"sandbox": "bubblewrap" if self.bubblewrap else "none"}

    @property
    def warnings(self) -> list[str]:
        return [] if self.bubblewrap else [NOT_ISOLATED]

    @asynccontextmanager
    async def copy(
        self, changes: patches.Changes, commit: str | None = None
    ) -> AsyncIterator["Copy"]:
        """A fresh copy of the project with these changes, and a home of its own.

        Its repository is at `commit`, or by default where the checkout's is.
        """
        home = self.scratch / str(next(self._numbers))
        top = self.repository.top if self.repository else self.checkout
        copy = Copy(self, home, home / "copy" / self.checkout.relative_to(top.parent))
        try:
            try:
                await anyio.to_thread.run_sync(copy.fill, changes, commit or self.head)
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
    # The name is short because the path of a Unix socket may have only about 100 bytes.
    scratch = parent / f"rt-{os.urandom(5).hex()}"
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
    done = subprocess.run(attempt, capture_output=True) if program else None
    if done and done.returncode == 0:
        return program
    if required:
        said = " ".join(done.stderr.decode(errors="replace").split()) if done else ""
        cause = f"cannot make a sandbox here ({said or 'no error'})" if done else "is not installed"
        raise InputError(
            f"--require-sandbox: bubblewrap {cause}. It needs Linux, the package `bubblewrap`, "
            "and the right to make user namespaces. On Ubuntu 24.04 and later, AppArmor withholds "
            "that right: give bwrap a profile that allows `userns`, or on a throwaway machine run "
            "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`.",
            "no_sandbox",
        )
    return None


@dataclass(frozen=True)
class Copy:
    sandbox: Sandbox
    home: Path
    root: Path

    def fill(self, changes: patches.Changes, commit: str | None) -> None:
        folder.copy(self.sandbox.project, self.root)
        patches.write(self.root, changes)
        for name in ("home", "tmp", "bin"):
            (self.home / name).mkdir()
        if repository := self.sandbox.repository:
            repository.write(self.home / "copy" / repository.top.name, self.home / "home", commit)
        for shim in (self.home / "bin/python", self.home / "bin/python3"):
            shim.write_text(f'#!/bin/sh\nexec {shlex.quote(self.sandbox.python)} "$@"')
            shim.chmod(0o755)

    def place(self, seed: int = 0) -> Place:
        """`seed` is that of Python's hashes."""
        lifeline = [self.sandbox.lifeline]
        return Place(self.root, self._environment(seed), self._bubblewrap(), lifeline)

    @asynccontextmanager
    async def script(self, *arguments: str, seed: int = 0) -> AsyncIterator["Script"]:
        """Start a script of ours under the project's interpreter."""
        command, place = [self.sandbox.python, *arguments], self.place(seed)
        if self.sandbox.bubblewrap and _TMP.resolve() == _TMP and os.access(_TMP, os.R_OK):
            place = self._with_own_tmp(place)
        with log() as errors:
            async with place.start(command, PIPE, PIPE, errors) as process:
                yield Script(process, errors)

    def _with_own_tmp(self, place: Place) -> Place:
        """Tests write to /tmp by name. The real one's folders stay in view, read-only."""
        mounts = ["--ro-bind", _TMP, _HOST_TMP, "--bind", self.home / "tmp", _TMP]
        for path in filter(os.path.isdir, _TMP.iterdir()):
            if any(it.is_relative_to(path) for it in (self.sandbox.checkout, self.home)):
                mounts += ["--ro-bind", path, path]  # A link would change their real paths.
            else:
                (self.home / "tmp" / path.name).symlink_to(_HOST_TMP / path.name)
        prefix = self._bubblewrap(*map(str, mounts))
        return replace(place, prefix=prefix, environment={**place.environment, "TMPDIR": str(_TMP)})

    def _bubblewrap(self, *mounts: str) -> list[str]:
        program, home = self.sandbox.bubblewrap, str(self.home)
        return [program, *_BUBBLEWRAP, *mounts, "--bind", home, home, "--"] if program else []

    def _environment(self, seed: int) -> dict[str, str]:
        """Built from nothing, since no list of names could tell which variables are secrets."""
        imports = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        programs = [str(self.home / "bin"), os.path.dirname(self.sandbox.python)]
        return {
            **{name: os.environ[name] for name in filter(PASSED_ON.fullmatch, os.environ)},
            **self.sandbox.given,
            "PATH": os.pathsep.join([*programs, *os.get_exec_path()]),
            "HOME": str(self.home / "home"),
            "TMPDIR": str(self.home / "tmp"),
            "PYTHONPATH": os.pathsep.join([_STARTUP, *map(os.path.abspath, imports)]),
            # pytest would use /tmp/pytest-of-USER, which is read-only here if it exists.
            "REASON_TREE_BASETEMP": str(self.home / "t"),
            "PYTHONUSERBASE": site.getuserbase(),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONHASHSEED": str(seed),
            "REASON_TREE_ORIGINAL": str(self.sandbox.checkout),
            "REASON_TREE_HEAD": self.sandbox.head or "",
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

    async def end(self, seconds: float) -> None:
        """Wait for it to exit. The CPU time of a script that is killed is charged to nobody."""
        with anyio.move_on_after(seconds):
            await self._process.wait()

    @property
    def over_limit(self) -> bool:
        return self._process.returncode == supervisor.OVER_LIMIT

    @property
    def errors(self) -> str:
        return tail(self._errors)
