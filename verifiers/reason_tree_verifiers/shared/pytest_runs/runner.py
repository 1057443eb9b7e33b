"""One run of a project's tests: a fresh copy, a fresh process, and a time limit on each test."""

import logging
import os
import re
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any

import anyio

from reason_tree.contract import did_you_mean
from reason_tree_verifiers.shared.patches import Changes
from reason_tree_verifiers.shared.pytest_runs.suite import CaseReport, Suite, family_of, is_under
from reason_tree_verifiers.shared.sandbox import Copy, Sandbox, Script, Undecided
from reason_tree_verifiers.shared.sandbox.processes import Finished
from reason_tree_verifiers.shared.wording import count, some

progress = logging.getLogger("reason_tree.progress")
"""The command line shows its latest message while it waits."""

REPORTER = str(Path(__file__).with_name("reporter.py"))
MAX_RESTARTS = 100
GRACE = 3
"""With a patch, and while collecting, the time limit is this many times `test_timeout`."""
_IF_SLOW = "If it is only slow, raise --test-timeout."
_OUT_OF_ROOM = ("MemoryError", "OSError: [Errno 27]", "OSError: [Errno 28]")


class _Bytecode:
    """What earlier runs have compiled, in the reporter's own form."""

    def __init__(self) -> None:
        self.content = b""
        self._collected: anyio.Event | None = None

    @asynccontextmanager
    async def lent(self, copy: Copy) -> AsyncIterator[Callable[[], None]]:
        """Gives a function that takes back what is new. Later runs wait until it is called."""
        if self._collected:
            await self._collected.wait()
        collected = self._collected = self._collected or anyio.Event()
        store = copy.home / "bytecode"

        def take_back() -> None:
            collected.set()
            if store.is_file() and store.lstat().st_size > len(self.content):
                self.content = store.read_bytes()

        try:
            store.write_bytes(self.content)
            yield take_back
        finally:
            take_back()


@dataclass(frozen=True)
class Runner:
    sandbox: Sandbox
    arguments: Sequence[str]
    test_timeout: float
    base: str | None = None
    """The commit that a copy is at if it has changes, which then undo a patch."""
    build: str | None = None
    _: KW_ONLY
    _bytecode: _Bytecode = field(default_factory=_Bytecode)

    async def run(
        self,
        changes: Changes,
        patched_paths: Collection[str] = (),
        *,
        only: Collection[str] | None = None,
        spare: Collection[str] = (),
        seed: int = 0,
        patched: bool = False,
        pace: Suite | None = None,
        watch: Collection[str] = (),
        trace: Collection[str] = (),
        known_to_hang: bool = False,
    ) -> Suite:
        """Run the suite, or the files and functions in `only`. After an abort, run the rest.

        The tests in `spare` are collected, but not run: they are reported as passed.
        `pace` is a run of the same tests with the patch: it tells a slow test from a hang. The
        tests in `watch` are watched for chance, and those in `trace` report what they call.
        """
        suite = Suite(given=set(self.sandbox.given))
        plan = {
            "arguments": self.arguments,
            "only": None if only is None else sorted(only),
            "spare": sorted(spare),
            "watch": sorted(set(map(family_of, watch)))[:50],
            "trace": sorted(set(map(family_of, trace))),
            "changed": [path for path in patched_paths if path.endswith(".py")],
            "data": [path for path in patched_paths if not path.endswith(".py")],
        }
        limits = _TimeLimits(self.test_timeout, patched, pace, known_to_hang)
        commit = self.base if changes else None
        what = "the suite" if only is None else "some of the tests"
        for _ in range(MAX_RESTARTS):
            async with (
                self.sandbox.copy(changes, commit) as copy,
                self._bytecode.lent(copy) as keep,
            ):
                began = await self._build(copy, patched_paths, patched)
                async with copy.script(REPORTER, seed=seed) as script:
                    done = {"skip": [*suite.tests, *suite.broken], "known": suite.ids}
                    await script.send(plan | done)
                    progress.info(f"{what} {side(patched)}")
                    whole = await _follow(script, suite, limits, keep)
                    await script.end(1 if whole else 0)
                suite.written.update(written_since(began, copy.root) if patched else ())
                for path in suite.test_files:
                    if self._rewritten(path, copy.root, changes):
                        suite.tampered.add(f"the file {path}")
            if whole:
                return suite
        raise Undecided(
            "aborted",
            f"the test run was cut short {MAX_RESTARTS} times, so some tests were never reached",
            "Leave out the tests that crash or hang, with --tests.",
        )

    async def _build(self, copy: Copy, paths: Collection[str], patched: bool) -> float:
        """Run the user's build, if any. Returns the time before it."""
        if not self.build:
            return time.time()
        for path in (copy.root / each for each in paths):
            if path.is_file():
                path.touch()  # So that make rebuilds from it, whatever the checkout has built.
        began = time.time()
        progress.info(f"the build {side(patched)}")
        done = await copy.place().run(self._in_copy(self.build), None)
        if done.status:
            raise Undecided(
                "build_failed",
                f"--build failed {side(patched)}: {last_words(done, copy)}",
                "The build must work on both sides, with no network, writing only in the project.",
            )
        return began

    def _in_copy(self, command: str) -> str:
        if re.search(rf"(?<![\w./-]){re.escape(str(self.sandbox.checkout))}(?![\w.-])", command):
            raise Undecided(
                "not_the_copy",
                "a command names the project's own folder, so it would not run the copy under test",
                "Use paths relative to the project. `python` is the project's interpreter.",
            )
        return command

    def _rewritten(self, path: str, copy: Path, changes: Changes) -> bool:
        original = self.sandbox.project / path
        if path not in changes and not original.is_file():
            return True
        expected = changes[path].new if path in changes else original.read_bytes()
        return not (copy / path).is_file() or (copy / path).read_bytes() != expected


def side(patched: bool) -> str:
    return "with the patch" if patched else "on the old source"


def last_words(done: Finished, copy: Copy) -> str:
    text = (done.errors.strip() or done.output).replace(f"{copy.root}/", "")
    return " ".join(text.split())[-400:] or f"exit status {done.status}"


def written_since(moment: float, root: Path) -> Iterator[str]:
    for folder, _, names in os.walk(root):
        for path in (os.path.join(folder, name) for name in names):
            with suppress(OSError):
                if os.lstat(path).st_mtime > moment:
                    yield os.path.relpath(path, root)


@dataclass
class _TimeLimits:
    timeout: float
    patched: bool
    pace: Suite | None
    has_hung: bool
    inherited: float = 0

    def leave_out_all_but(self, tests: Collection[str]) -> None:
        """A test that is left out may have paid for a shared fixture, which another now sets up."""
        reports = self.pace.tests.items() if self.pace else ()
        self.inherited = max((it.seconds for name, it in reports if name not in tests), default=0)

    def seconds(self, test: str | None) -> float:
        """Seconds for a test, or with `None` for each step of starting and collecting."""
        if test is None:
            return max(GRACE * self.timeout, 10, 10 * self.pace.startup if self.pace else 0)
        if self.patched:
            return GRACE * self.timeout
        known = self.pace[test] if self.pace else CaseReport("absent")
        # After one hang, wait less for tests that are quick with the patch. The search's first
        # run has no `pace` and proves nothing, so it waits less for every test.
        quick = self.has_hung and (known.passes or self.pace is None)
        floor = self.timeout / 10 if quick else self.timeout
        if self.pace and not known.passes and not self.has_hung:
            floor *= GRACE  # A slow pass mistaken for a hang would hide a regression.
        return max(floor, 10 * known.seconds) + GRACE * self.inherited


async def _follow(
    script: Script, suite: Suite, limits: _TimeLimits, on_collected: Callable[[], None]
) -> bool:
    """Record one process's events. Returns whether nothing is left to run."""
    collected: set[str] | None = None
    current, known = ".", len(suite.tests) + len(suite.broken)
    while True:
        is_test = collected is not None and current != "."
        limit = limits.seconds(current if is_test else None)
        try:
            event = await script.receive(limit)
        except TimeoutError:
            if limits.patched:
                what = "pytest" if current == "." else current
                message = f"with the patch, {what} did not end in {limit:g} s"
                raise Undecided("test_hangs", message, _IF_SLOW) from None
            limits.has_hung, abort = True, CaseReport("hung", "it hangs")
            break
        if event is None:
            if limits.patched and script.over_limit:
                raise _over_limit(current)
            abort = CaseReport("failed", _last_exception(script.errors) or "the test process died")
            break
        if "start" in event:
            current = event["start"]
        elif "collected" in event:
            on_collected()
            collected, suite.startup = set(event["collected"]), event["seconds"]
            limits.leave_out_all_but(collected)
            suite.tests |= dict.fromkeys(event["spared"], CaseReport("passed"))
            suite.test_files.update(event["test_files"])
            suite.plugins.update(event["plugins"])
            suite.doctests |= event["doctests"]
            suite.cases |= event["cases"]
            suite.deselected, suite.distributed = event["deselected"], event["distributed"]
        elif "end" in event:
            name, current = event.pop("end"), "."
            if event["outcome"] == "aborted":
                raise Undecided("aborted", f"pytest itself failed: {event['note']}")
            if limits.patched and event.get("note", "").startswith(_OUT_OF_ROOM):
                raise _over_limit(name)
            table = suite.broken if collected is None else suite.tests
            if name not in table or table[name].passes:
                table[name] = CaseReport(**event)
        else:
            _record_summary(event, suite)
            status, abort = event["status"], CaseReport("failed", _last_exception(script.errors))
            if collected is not None and status in (0, 1, 5) and collected <= suite.tests.keys():
                return True
            break

    abort = replace(abort, started=is_test)
    if current != ".":
        (suite.tests if is_test else suite.broken)[current] = abort
    if len(suite.tests) + len(suite.broken) > known:
        return bool(collected and collected <= suite.tests.keys())
    if collected:
        unreached = sorted(collected - suite.tests.keys())
        raise Undecided(
            "aborted", f"pytest never ran {count(len(unreached), 'test')}: {some(unreached)}"
        )
    _refuse_setup(script.errors)
    suite.broken["."] = abort
    return True


def _record_summary(event: dict[str, Any], suite: Suite) -> None:
    suite.chance |= event["chance"]
    suite.readers |= event["readers"]
    suite.unset |= event["unset"]
    for name in ("tampered", "opened", "extensions", "installed_builds"):
        getattr(suite, name).update(event[name])
    if event["strays"]:
        raise Undecided(
            "not_the_copy",
            f"the tests imported {some(event['strays'])} from outside the copy under test",
            "Install the project in editable mode or not at all, and put no absolute path to it "
            "on sys.path.",
        )


def _refuse_setup(errors: str) -> None:
    """Raise if pytest is missing or refuses its arguments, which no patch is to blame for."""
    if re.search(r"reporter\.py.*\n *import pytest.*\n(.*\n)?ModuleNotFoundError", errors):
        raise Undecided(
            "missing_dependency",
            "the project's interpreter has no pytest, which runs unittest-style tests too",
            "Install pytest in the project's environment, or name another with --python. To leave "
            "the environment as it is, run `pip install --target DIR pytest` and set "
            "PYTHONPATH=DIR; or give `check` the project's own runner with --test-command.",
        )
    if usage := re.search(
        r"^(?:ERROR: (?!usage)|\S+: error: |(?=pytest \S+ is too))(.*)", errors, re.M
    ):
        raise Undecided(
            "bad_tests",
            f"pytest refused to start: {re.sub(r'/[^ :]*/copy/[^/]*/', '', usage[1])}",
            "Check --tests, and that the pytest plugins which the project uses are installed.",
        )


def _last_exception(errors: str) -> str:
    raised = re.findall(
        r"^(?:E +)?(?:\w+\.)*(\w+(?:Error|Exception|Configured|NotReady)\b.*)", errors, re.M
    )
    return raised[-1][:300] if raised else ""


def _over_limit(test: str) -> Undecided:
    what = "pytest" if test == "." else test
    return Undecided("over_limit", f"with the patch, {what} ran out of memory, processes or disk")


def flaky(tests: list[str], when: str) -> Undecided:
    return Undecided(
        "flaky",
        f"flaky: {some(tests)} did not end the same way in each run {when} the patch",
        "Make the test deterministic, or leave it out with --tests='--deselect ID'.",
    )


def missing_dependency(modules: list[str]) -> Undecided:
    return Undecided(
        "missing_dependency",
        f"the tests need {some(modules)}, which the project's interpreter cannot import",
        "Install the project's dependencies, or name an interpreter that has them with --python.",
    )


def missing_variable(names: Collection[str]) -> Undecided:
    return Undecided(
        "missing_variable",
        f"the tests read {some(sorted(names))}, which you have set and the sandbox withholds, so "
        "their results here may not be yours",
        "Pass it to `check` with --env NAME, or set it in the project's conftest.py. If the tests "
        "do not need it, unset it for this command.",
    )


def cannot_run(suite: Suite, test: str) -> Undecided:
    """For a test whose failure comes from its surroundings, or before its body runs."""
    what, lacks = "pytest" if test == "." else test, suite.setup_fault(test)
    return Undecided(
        "cannot_run",
        f"{suite[test].note.rstrip('.') or 'no error was given'}: {what} "
        + (f"seems to need {lacks}" if lacks else "stops there, before any test's body runs"),
        "Make it run under plain pytest with no network and no variables of yours, or leave it "
        "out with --tests. If it needs a generated file, give `check` the command with --build.",
    )


def select(name: str, tests: Collection[str]) -> set[str]:
    """The tests that `--must-pass NAME` means. A file that did not load stands for its tests."""
    meant = {it for it in tests if is_under(it, name) or ("::" not in it and is_under(name, it))}
    if not meant:
        message = f"--must-pass: the suite has no test {name}.{did_you_mean(name, tests)}"
        raise Undecided("unknown_test", message.rstrip("."))
    return meant
