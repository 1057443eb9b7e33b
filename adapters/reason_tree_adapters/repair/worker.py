"""Screen candidates by forking a process in which pytest is ready to go.

Runs under the project's interpreter: Python 3.8 or later, the standard library and pytest. A cold
worker forks before collection, and so sees any change. A warm one forks after it, and swaps one
function's code: much faster, but blind to what that function did while modules were imported.
"""

from __future__ import annotations
import __future__

import gc
import importlib.util
import inspect
import json
import linecache
import os
import select
import shutil
import signal
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any


def _load(path: str) -> Any:
    spec: Any = importlib.util.spec_from_file_location(f"_{os.path.basename(path)[:-3]}", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


reporter = _load(sys.argv[1])
tracing = _load(os.path.join(os.path.dirname(__file__), "tracer.py"))
COPY = reporter.COPY

# The reporter has imported the real pytest, out of the project's reach.
import pytest  # noqa: E402
from _pytest.runner import runtestprotocol  # noqa: E402

PLAIN = "--assert=plain"
QUICK = [PLAIN, "--capture=no"]
EVENTS_IF_PASSING, EVENTS_IF_FAILING, EVENTS_OF_IMPORT = 40_000, 400_000, 5_000_000


class OutOfTime(BaseException):
    pass


def _interrupt(*_: object) -> None:
    raise OutOfTime


def _nothing(*_: object, **__: object) -> str:
    return ""


class Screen:
    """The pytest plugin that runs a job's tests in a forked process."""

    def __init__(self) -> None:
        self.items: dict[str, Any] = {}
        self.plain: dict[str, Any] = {}
        self.broken: dict[str, Any] = {}
        self.error: BaseException | None = None
        self.ready: Callable[[], None] = lambda: None
        self.tracer: Any = None
        self.outermost: Any = None
        """The node, if any, whose fixtures outlast the last test."""
        self.pipe, self.clean = -1, True
        self.clock, self.dumps = time.monotonic, json.dumps

    def say(self, **message: Any) -> None:
        data = self.dumps(message).encode() + b"\n"
        while data:
            data = data[os.write(self.pipe, data) :]

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.broken[reporter.name_of(report)] = report.call.excinfo.value

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        self.items = {reporter.name_of(item): item for item in session.items}
        for item in session.items:  # Wording a failure takes longer than most tests do.
            item.repr_failure = item._repr_failure_py = _nothing
        calls = {name: _plain_call(item) for name, item in self.items.items()}
        self.plain = {name: call for name, call in calls.items() if call}
        self.ready()
        return True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: Any) -> Any:
        yield
        if self.error is None and call.excinfo:
            self.error = call.excinfo.value

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.clean &= not report.failed  # Only subtests are logged.

    def run(self, job: dict[str, Any]) -> None:
        """Each test comes with its seconds, and whether it passed before."""
        if self.tracer:
            self.say(test="", outcome="passed", **self.tracer.stop())
        plan = []
        for name, seconds, passed in job["tests"]:
            inside = [name] if name in self.items else self._inside(name)
            errors = [each for key, each in self.broken.items() if name in (key, ".")]
            if errors or not inside:
                self.say(test=name, outcome="failed", **_failure(errors[0] if errors else None))
                if passed and not self.tracer:
                    return
            else:
                plan += [(each, seconds, passed, each == name) for each in inside]
        trust = 1
        for index, (name, seconds, passed, known) in enumerate(plan):
            following = plan[index + 1][0] if index + 1 < len(plan) else ""
            # A fixed test may take longer than it did to fail, so each pass raises the limit.
            limit = seconds if passed else max(seconds, min(seconds * trust, job["patience"]))
            events = EVENTS_IF_PASSING if passed else EVENTS_IF_FAILING
            outcome = self.run_one(name, following, limit, events, not passed)
            trust = trust * 4 if outcome == "passed" else 1
            if outcome != "passed" and passed and known and not self.tracer:
                return

    def _inside(self, name: str) -> list[str]:
        starts = "" if name == "." else (f"{name}::", f"{name}/")
        return [key for key in self.items if key.startswith(starts)]

    def run_one(self, name: str, following: str, limit: float, *tracing: Any) -> str:
        self.say(start=name, seconds=limit)
        self.error, self.clean, began = None, True, self.clock()
        signal.setitimer(signal.ITIMER_PROF, limit, limit)
        if self.tracer:
            self.tracer.start(*tracing)
        outcome = self._call(name) if name in self.plain else self._protocol(name, following)
        seen = self.tracer.stop() if self.tracer else {}
        signal.setitimer(signal.ITIMER_PROF, 0)
        seen.update(_failure(self.error), seconds=self.clock() - began)
        self.say(test=name, outcome=outcome, **seen)
        return outcome

    def _call(self, name: str) -> str:
        """Call a test without pytest, whose memory a forked process would have to copy."""
        function, arguments = self.plain[name]
        try:
            function(**arguments)
        except BaseException as error:
            self.error = error
        return "failed" if self.error is not None else "passed"

    def _protocol(self, name: str, following: str) -> str:
        after = None if following in self.plain else self.items.get(following)
        reports = runtestprotocol(self.items[name], log=False, nextitem=after or self.outermost)
        if any(each.failed for each in reports) or not self.clean:
            return "failed"
        real = all(each.passed and not hasattr(each, "wasxfail") for each in reports)
        return "passed" if real else "skipped"


def _plain_call(item: Any) -> tuple[Any, dict[str, Any]] | None:
    """A test's function and arguments, if it needs nothing of pytest: no fixture and no mark."""
    if type(item) is not pytest.Function or item.cls or inspect.iscoroutinefunction(item.obj):
        return None
    fixtures = item._fixtureinfo.name2fixturedefs
    makers = {fixtures[it][-1].func.__name__ if it in fixtures else "" for it in item.fixturenames}
    if makers - {"get_direct_param_fixture_func"}:
        return None
    if any(mark.name != "parametrize" for mark in item.iter_markers()):
        return None
    return item.obj, {name: item.callspec.params[name] for name in item._fixtureinfo.argnames}


def _failure(error: BaseException | None) -> dict[str, Any]:
    """What was raised, and the project's lines on the way to it, outermost first."""
    if error is None:
        return {}
    stack, error = [], reporter.unwrapped(error)
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_code.co_filename.startswith(COPY):
            stack.append((frame.f_code.co_filename[len(COPY) :], line))
    note = reporter.describe(error)
    if note == "AssertionError" and stack:  # Only a rewritten `assert` has a message.
        note += f": {linecache.getline(COPY + stack[-1][0], stack[-1][1]).strip()[:200]}"
    return {"note": note, "stack": stack[:1] + stack[1:][-8:]}


def forked(screen: Screen, files: dict[str, Any], work: Callable[[], None], seconds: float) -> Any:
    """Do the work in a child, with these files in place. Returns what it said of each test."""
    kept, litter = write_files(files), set(os.listdir(os.environ["TMPDIR"]))
    reading, screen.pipe = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            os.setpgid(0, 0)
            work()
            screen.say(done=True)
        finally:
            os._exit(0)
    os.close(screen.pipe)
    results, pending, current, hung = [], b"", None, False
    while not (hung := not select.select([reading], [], [], seconds)[0]):
        chunk = os.read(reading, 1 << 20)
        *lines, pending = (pending + chunk).split(b"\n")
        messages = [json.loads(line) for line in lines]
        for message in messages:
            current = message.get("start")
            if current:
                seconds = 2 + 5 * message["seconds"]  # For a test that waits, and uses no CPU.
            elif "test" in message:
                results.append(message)
        if not chunk or {"done": True} in messages:
            break
    for pid in (-child, child):
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)
    status = os.waitpid(child, 0)[1]
    os.close(reading)
    if current:
        hung = hung or status == signal.SIGPROF
        results.append({"test": current, "outcome": "hung" if hung else "failed"})
    write_files(kept)
    for name in set(os.listdir(os.environ["TMPDIR"])) - litter:
        path = os.path.join(os.environ["TMPDIR"], name)
        shutil.rmtree(path, ignore_errors=True) if os.path.isdir(path) else os.unlink(path)
    return results


def write_files(files: dict[str, Any]) -> dict[str, Any]:
    """Write files, given as Latin-1 text. Returns their old contents."""
    kept: dict[str, Any] = dict.fromkeys(files)
    for name, text in files.items():
        path = Path(COPY, name)
        if path.is_file():
            kept[name] = path.read_bytes().decode("latin-1")
        if text is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode("latin-1"))
        elif kept[name] is not None:
            path.unlink()
    return kept


def serve_cold(channel: Any, arguments: list[str], plan: dict[str, Any]) -> None:
    for job in iter(channel.receive, None):
        screen = Screen()

        def work(job: Any = job, screen: Screen = screen) -> None:
            def finish() -> None:
                screen.run(job)
                screen.say(done=True)
                os._exit(0)

            screen.ready = finish
            if job["sources"]:
                signal.signal(signal.SIGPROF, _interrupt)
                screen.tracer = tracing.Tracer(COPY, job["sources"])
                screen.tracer.start(EVENTS_OF_IMPORT, closely=job["imports_fail"])
            try:
                words = [it for it in arguments if it != PLAIN or not job["explains"]]
                reporter.SuiteSelection({**plan, "only": job["only"]}).run(words, screen)
            finally:
                finish()

        channel.send(results=forked(screen, job["files"], work, job["startup"]))


def serve_warm(channel: Any, arguments: list[str], plan: dict[str, Any]) -> None:
    screen = Screen()

    def serve() -> None:
        functions: dict[tuple[str, int], list[FunctionType]] = {}
        for thing in gc.get_objects():
            if type(thing) is FunctionType and thing.__code__.co_filename.startswith(COPY):
                place = thing.__code__.co_filename[len(COPY) :], thing.__code__.co_firstlineno
                functions.setdefault(place, []).append(thing)
        loaded = {path for path, _ in functions}
        gc.collect()
        gc.freeze()
        for job in iter(channel.receive, None):
            swap = job["swap"]
            try:
                needs_swap = swap and swap["path"] in loaded
                swaps = _swaps(functions, swap) if needs_swap else []
            except (SyntaxError, ValueError):
                channel.send(results=[])
                continue
            if swaps is None or (swap and not needs_swap and not job["files"]):
                channel.send(results=None, imported=bool(needs_swap))
                continue

            def work(job: Any = job, swaps: Any = swaps) -> None:
                for function, code in swaps:
                    function.__code__ = code
                screen.run(job)

            channel.send(results=forked(screen, job["files"], work, job["startup"]))
        os._exit(0)

    screen.ready = serve
    reporter.SuiteSelection(plan).run(arguments, screen)


def _swaps(functions: dict[tuple[str, int], list[FunctionType]], swap: dict[str, Any]) -> Any:
    """New code for a function and for the closures that it has made. `None` if it cannot fit."""
    path, name, line = swap["path"], swap["name"], swap["line"]
    olds = [each for each in functions.get((path, line), []) if each.__code__.co_name == name]
    if not olds:
        return None
    flags = olds[0].__code__.co_flags & __future__.annotations.compiler_flag
    code = compile(swap["text"], COPY + path, "exec", flags, dont_inherit=True)
    while code.co_name != name or code.co_firstlineno != line:
        code = [each for each in _inner(code) if each.co_name != "__annotate__"][-1]
    pairs, swaps = [(olds[0].__code__, code)], []
    for old, new in pairs:
        for function in functions.get((path, old.co_firstlineno), []):
            if function.__code__ is old:
                if old.co_freevars != new.co_freevars:
                    return None
                swaps.append((function, new))
        pairs += zip(_inner(old, named=True), _inner(new, named=True))  # noqa: B905
    return swaps


def _inner(code: CodeType, named: bool = False) -> list[CodeType]:
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    return [each for each in inner if not (named and each.co_name.endswith(("comp>", "expr>")))]


if __name__ == "__main__":
    serve, channel = serve_warm if sys.argv[2] == "warm" else serve_cold, reporter.Channel()
    # Coverage would be slow, and would take the tracer's place.
    serve(channel, [*sys.argv[3:], *QUICK], {"known": channel.receive(), "coverage": False})
