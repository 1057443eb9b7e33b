"""Hold one version of a project with its tests collected, and run tests and scenarios in forks.

A scenario stands in for the body of a test. pytest sets that test up as usual, and at the moment
when its function is entered, each scenario runs in a fork of its own with the function's
arguments. So fixtures, a database, a frozen clock and mocks are all as the test has them.
"""

from __future__ import annotations

import asyncio
import gc
import importlib.util
import json
import os
import random
import select
import shutil
import signal
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from types import FrameType
from typing import Any


def _load(path: Path) -> Any:
    spec: Any = importlib.util.spec_from_file_location(f"_{path.stem}", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


_HERE = Path(__file__).parent
worker = _load(_HERE.parents[1] / "worker.py")
fence, hot_swap = _load(_HERE / "fence.py"), _load(_HERE / "hot_swap.py")
values, watcher = _load(_HERE / "values.py"), _load(_HERE / "watcher.py")
COPY = worker.COPY

# The reporter has imported the real pytest, out of the project's reach.
import pytest  # noqa: E402
from _pytest.runner import runtestprotocol  # noqa: E402

SCENARIO_SECONDS = 0.5
"""Of CPU. One that waits gets four times that."""
MAX_HANGS = 2
_UNTELLING = (MemoryError, RecursionError, Warning)
_clock, _cpu_clock = time.monotonic, time.process_time  # A test may replace these.
_dumps, _select = json.dumps, select.select


class Performance:
    """One scenario, in a process of its own. Each of its steps is under `with step(n) as see`."""

    def __init__(self, lines: Any) -> None:
        self.lines = lines
        self.outputs: dict[int, str | None] = {}
        self.origins: dict[int, str] = {}
        self.errors: dict[int, str | None] = {}

    @contextmanager
    def step(self, number: int) -> Iterator[Any]:
        def see(value: Any) -> None:
            self.outputs[number] = values.output_of(value)

        try:
            yield see
        except (Exception, SystemExit) as error:
            frames = traceback.walk_tb(error.__traceback__)
            places = [f"{it.f_code.co_filename}:{line}" for it, line in frames]
            own = [place[len(COPY) :] for place in places if place.startswith(COPY)]
            self.origins[number] = own[-1] if own else ""
            untelling = isinstance(error, _UNTELLING)
            self.outputs[number] = None if untelling else f"raises {type(error).__name__}"
            with suppress(Exception):
                self.errors[number] = values.output_of(f"{type(error).__name__}: {error}")
            raise
        self.outputs.setdefault(number, "runs")

    def run(self, code: str, frame: FrameType, seed: int, is_isolated: bool) -> dict[str, Any]:
        made: dict[str, Any] = {}
        exec(compile(code, "<scenario>", "exec"), frame.f_globals, made)
        random.seed(seed)
        self.lines.start()
        began = _cpu_clock()
        fence.raise_fence(is_isolated)
        with suppress(BaseException):  # A step has noted whatever is worth noting.
            if waiting := made["scenario"](self.step, **frame.f_locals):
                asyncio.events._set_running_loop(None)
                asyncio.run(waiting)
        seen = {"outputs": self.outputs, "origins": self.origins, "errors": self.errors}
        return {**seen, "seconds": _cpu_clock() - began, **self.lines.stop()}


def _in_fork(work: Any) -> Any:
    """What the work returns, or `None` if it dies or hangs."""
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            signal.signal(signal.SIGPROF, signal.SIG_DFL)
            signal.setitimer(signal.ITIMER_PROF, SCENARIO_SECONDS)
            data = _dumps(work()).encode() + b"\n"
            while data:
                data = data[os.write(writing, data) :]
        finally:
            os._exit(0)
    os.close(writing)
    data = b""
    while not data.endswith(b"\n") and _select([reading], [], [], 4 * SCENARIO_SECONDS)[0]:
        if not (chunk := os.read(reading, 1 << 20)):
            break
        data += chunk
    os.close(reading)
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    return json.loads(data) if data.endswith(b"\n") else None


@contextmanager
def _folders_kept(arguments: dict[str, Any]) -> Iterator[Any]:
    """Yields a function that puts back the temporary folders which a test was given."""
    paths = (str(it) for it in arguments.values() if isinstance(it, os.PathLike))
    folders = [it for it in paths if it.startswith(worker.reporter.BASETEMP) and os.path.isdir(it)]
    for folder in folders:
        shutil.copytree(folder, f"{folder}.kept", symlinks=True)

    def restore() -> None:
        for folder in folders:
            for path in Path(folder).iterdir():  # The folder itself may be the current one.
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
            shutil.copytree(f"{folder}.kept", folder, symlinks=True, dirs_exist_ok=True)

    yield restore
    for folder in folders:
        shutil.rmtree(f"{folder}.kept")


class Host(worker.Screen):  # type: ignore[name-defined,misc]
    items: dict[str, Any]

    def __init__(self, channel: Any, plan: dict[str, Any]) -> None:
        super().__init__()
        self.channel, self.plan, self.ready = channel, plan, self.serve
        self.lines = watcher.LineWatcher(COPY, plan["watched"])
        self.blank: Any = None
        """An empty test, for scenarios that need no other."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> None:
        config.option.benchmark_disable = True  # pytest-benchmark then makes each call once.

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection(self, session: Any) -> Any:
        self.session = session
        if self.plan["watch_imports"]:
            self.lines.start()
        yield

    def pytest_itemcollected(self, item: Any) -> None:
        if not self.blank and worker.reporter.relative(item.path) == self.plan["blank"]:
            self.blank = item

    def serve(self) -> None:
        seen = self.lines.stop()
        if not self.blank:  # Named beside its folder, pytest 8 would collect nothing else there.
            self.session.perform_collect([COPY + self.plan["blank"]])
        self.items = {k: it for k, it in self.items.items() if not k.startswith(self.plan["blank"])}
        files: dict[str, Any] = {
            name: getattr(it, "__dict__", {}).get("__file__") for name, it in sys.modules.items()
        }
        modules = {f[len(COPY) :]: n for n, f in files.items() if str(f).startswith(COPY)}
        self.channel.send(tests=list(self.items), modules=modules, lines=seen["lines"])
        gc.collect()
        self.functions = hot_swap.loaded_functions(COPY)
        gc.freeze()
        for job in iter(self.channel.receive, None):
            if "end" in job:
                break
            self.channel.send(results=self._tests(job) if "tests" in job else self._scenarios(job))
        os._exit(0)

    def _tests(self, job: dict[str, Any]) -> Any:
        """Record each test, until the time is up; or else run them up to the first failure."""
        plan, end = [it for it in job["tests"] if it[0] in self.items], _clock() + job["seconds"]

        def work() -> None:
            self.outermost = self.session
            for path, text in job.get("swapped", {}).items():
                hot_swap.swap(self.functions, COPY + path, text.encode("latin-1"))
            if "wanted" in job:
                signal.signal(signal.SIGPROF, worker._interrupt)
                self.tracer = watcher.CallWatcher(self.lines, job["wanted"], values.Speller)
            for at, (name, limit) in enumerate(plan):
                following = plan[at + 1][0] if at + 1 < len(plan) else ""
                passed = self.run_one(name, following, limit, self.items[name]) == "passed"
                if _clock() > end or not (passed or self.tracer):
                    return

        self._leave(self.session)  # Its fixtures, such as a database, are slow to make.
        return worker.forked(self, {}, work, job["seconds"] + 5)

    def _leave(self, item: Any) -> None:
        """Tear down the fixtures that this test does not share with the last one."""
        with suppress(Exception):
            self.session._setupstate.teardown_exact(item)

    def _scenarios(self, job: dict[str, Any]) -> list[Any]:
        item: Any = self.items.get(job["test"]) if job["test"] else self.blank
        code = getattr(watcher.test_function(item), "__code__", None)
        results: list[Any] = []

        def perform(frame: FrameType) -> None:
            with _folders_kept(frame.f_locals) as restore:
                for text in job["scenarios"]:
                    if results.count(None) < MAX_HANGS:
                        how = text, frame, job["seed"], job["isolated"]
                        results.append(_in_fork(partial(Performance(self.lines).run, *how)))
                        restore()

        def enter(frame: FrameType, event: str, value: Any) -> None:
            if frame.f_code is code:
                sys.settrace(None)
                sys.call_tracing(perform, (frame,))
                pytest.skip("The scenarios have run in its place.")

        if code:
            self._leave(item)
            self.at_call = enter
            with suppress(Exception):
                runtestprotocol(item, log=False, nextitem=item.parent)
            self.at_call = None
        return results

    at_call: Any = None

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Any:
        if self.at_call:
            sys.settrace(self.at_call)
        yield
        if self.at_call:
            sys.settrace(None)


def main() -> None:
    """Each plan is served by a fork, so that the next version imports its own code."""
    channel = worker.reporter.Channel()
    for plan in iter(channel.receive, None):
        kept = worker.write_files(plan["files"])
        if os.fork() == 0:
            try:
                channel.pid = os.getpid()
                selection = {"known": plan["known"], "coverage": False, "only": plan["only"]}
                arguments = [*sys.argv[2:], *worker.QUICK]
                worker.reporter.SuiteSelection(selection).run(arguments, Host(channel, plan))
            finally:
                os._exit(0)
        os.wait()
        worker.write_files(kept)
        channel.send(ended=True)


if __name__ == "__main__":
    main()
