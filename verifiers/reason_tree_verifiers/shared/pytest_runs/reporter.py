"""Run pytest once, and say what really happened to each test, whatever the exit status says.

Runs under the project's interpreter: Python 3.8 or later, the standard library and pytest. It reads
a plan from standard input, and writes one event a line.
"""

from __future__ import annotations

import json
import os
import random
import sys
import time
from types import FrameType, FunctionType
from typing import Any

COPY = os.environ["REASON_TREE_COPY"] + os.sep
ORIGINAL = os.environ["REASON_TREE_ORIGINAL"] + os.sep

# pytest is imported with the project out of reach, so that no file there can stand in for it.
_path, sys.path[:] = sys.path[1:], [e for e in sys.path[1:] if not (e + os.sep).startswith(COPY)]
import pytest  # noqa: E402

sys.path[:] = [COPY[:-1], *_path]

_CHANCE = {"random", "getrandbits", "urandom", "time", "time_ns", "now", "utcnow", "getpid"}
_CHANCE |= {"monotonic", "monotonic_ns", "perf_counter", "perf_counter_ns"}
_CHANCE |= {"start_new_thread", "start_joinable_thread", "fork_exec", "posix_spawn"}
_INFRASTRUCTURE = ("_pytest", "pluggy", "unittest", "logging", "tempfile", "__main__")
_FRAMEWORKS = ("_pytest", "pytest", "pluggy", "unittest")


class Channel:
    """Standard input and output, moved to where the project's code will not use them."""

    def __init__(self) -> None:
        self.input, self.output = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
        nothing = os.open(os.devnull, os.O_RDWR)
        os.dup2(nothing, 0)
        os.dup2(nothing, 1)
        self.dumps, self.loads = json.dumps, json.loads
        self.getpid, self.leave, self.pid = os.getpid, os._exit, os.getpid()

    def receive(self) -> Any:
        return self.loads(self.input.readline() or "null")

    def send(self, **message: Any) -> None:
        if self.getpid() != self.pid:
            self.leave(1)  # A test forked, and its child came back into pytest.
        self.output.write(self.dumps(message) + "\n")
        self.output.flush()


def name_of(node: Any) -> str:
    """An id that is the same in every copy."""
    return str(node.nodeid).replace(COPY, "./") or "."


def relative(path: Any) -> str | None:
    real = os.path.realpath(str(path))
    return real[len(COPY) :] if real.startswith(COPY) and os.path.isfile(real) else None


class SuiteSelection:
    """Runs pytest in this process, on the files in `only` (or all), less the ids in `skip`."""

    def __init__(self, only: list[str] | None, skip: list[str], changed: list[str]) -> None:
        self.only, self.skip = None if only is None else set(only), set(skip)
        self.absent = [path for path in changed if not os.path.exists(COPY + path)]

    def run(self, arguments: list[str], *plugins: object) -> int:
        ours = [f"--rootdir={COPY}", "--continue-on-collection-errors", "--maxfail=0", "--tb=no"]
        ours += ["-p", "no:randomly", "--color=no"]
        return int(pytest.main([*ours, *arguments], plugins=[self, *plugins]))

    def _wanted(self, path: Any) -> bool:
        file = relative(path)
        if not os.path.exists(path) and any(each.startswith(str(path)) for each in self.absent):
            return False  # The arguments name tests that only the patch brings.
        return file is None or (file not in self.skip and (self.only is None or file in self.only))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Any:
        early_config.known_args_namespace.no_cov = True
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Any:
        vars(config.option).update(numprocesses=0, dist="no", no_cov=True, usepdb=False, maxfail=0)
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: Any) -> None:
        config = session.config
        if config.getini("python_files") == ["test_*.py", "*_test.py"]:
            config.addinivalue_line("python_files", "tests.py")  # As unittest would find it.
        config.args[:] = [each for each in config.args if self._wanted(each.partition("::")[0])]

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        if is_file(collector) and not self._wanted(collector.path):
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return None

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if name_of(item) not in self.skip]


def is_file(collector: Any) -> bool:
    return isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)


def describe(error: BaseException) -> str:
    """An exception in one short line, without pytest's wrappers around it."""
    while type(error).__name__ in ("CollectError", "ConftestImportFailure") and error.__context__:
        error = error.__context__
    try:
        text = " ".join(str(error)[:2000].replace(COPY, "").split())
    except Exception:
        text = ""
    return f"{type(error).__name__}: {text}"[:300].rstrip(": ")


class Reporter:
    def __init__(self, channel: Channel, plan: dict[str, Any]) -> None:
        self.channel, self.plan = channel, plan
        self.clock = time.monotonic
        self.seed, self.deselected = random.getstate(), 0
        self.chance, self.calls = False, 0
        self.readers: dict[str, list[str]] = {}
        self.plugins: list[str] = []
        self.errors: dict[str, str] = {}
        self.began = self.clock()
        self.test: dict[str, Any] = {}
        if plan["data"]:
            sys.addaudithook(self._note_reader)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        name = name_of(collector)
        if is_file(collector):
            self.channel.send(start=name)
        report = (yield).get_result()
        if report.failed:
            error = getattr(getattr(report, "call", None), "excinfo", None)
            note = describe(error.value) if error else ""
            self.channel.send(end=name, outcome="failed", note=note)
        elif report.skipped:
            self.channel.send(end=name, outcome="skipped")
        self.channel.send(start=".")

    def pytest_deselected(self, items: list[Any]) -> None:
        self.deselected += len(items)

    def pytest_collection_finish(self, session: Any) -> None:
        holders, doctests = set(), {}
        for item in session.items:
            if hasattr(item, "dtest"):
                examples = item.dtest.examples
                doctests[name_of(item)] = [[e.source, e.want, sorted(e.options)] for e in examples]
            elif isinstance(item, pytest.Function):
                holders |= {str(item.path), os.path.join(COPY, item.location[0])}
        plugins = session.config.pluginmanager.get_plugins()
        files = (relative(getattr(plugin, "__file__", "")) for plugin in plugins)
        self.channel.send(
            collected=[name_of(item) for item in session.items],
            test_files=sorted(filter(None, map(relative, holders))),
            plugins=sorted(filter(None, files)),
            doctests=doctests,
            deselected=self.deselected,
            seconds=self.clock() - self.began,
        )

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Any:
        self.channel.send(start=name_of(item))
        self.test, began = {"phases": set(), "outcomes": set(), "skips": 0}, self.clock()
        stopped = (yield).excinfo
        phases, outcomes = self.test["phases"], self.test["outcomes"]
        if stopped:
            self.test["note"] = f"it stopped the run with {describe(stopped[1])}"
        if stopped or "failed" in outcomes:
            outcome = "failed"
        else:
            whole = phases == {"setup", "call", "teardown"}
            outcome = "passed" if whole and outcomes == {"passed"} else "skipped"
        self.channel.send(
            end=name_of(item),
            outcome=outcome,
            note=self.test.get("note", ""),
            seconds=self.clock() - began,
            skips=self.test["skips"],
        )

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: Any) -> Any:
        if name_of(item) in self.plan["watch"] and not self.chance:
            self.calls = 0
            sys.setprofile(self._note_chance)
        yield
        sys.setprofile(None)

    pytest_runtest_setup = pytest_runtest_call

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Any:
        """A test that raised has not passed, even if another hook rewrites its report."""
        error = call.excinfo
        report = (yield).get_result()
        error = error or call.excinfo
        if error:
            self.test.setdefault("note", describe(error.value))
        if error and report.passed:
            self.test["outcomes"].add("failed")

    def pytest_runtest_logreport(self, report: Any) -> None:
        subtest = hasattr(report, "context")
        if subtest and report.skipped:
            self.test["skips"] += 1
        elif hasattr(report, "wasxfail") or report.skipped:
            self.test["outcomes"].add("skipped")
        else:
            self.test["outcomes"].add("passed" if report.passed else "failed")
        if isinstance(report.longrepr, str):  # Such as a strict xfail that passes.
            self.test.setdefault("note", report.longrepr[:300])
        if not subtest:
            self.test["phases"].add(report.when)

    def pytest_sessionfinish(self, session: Any) -> None:
        plugins = session.config.pluginmanager.get_plugins()
        self.plugins = [type(each).__qualname__ for each in plugins if _is_projects(type(each))]

    def pytest_internalerror(self, excinfo: Any) -> None:
        self.channel.send(end=".", outcome="aborted", note=describe(excinfo.value))

    def _note_chance(self, frame: FrameType, event: str, called: Any) -> None:
        self.calls += 1
        if event == "c_call" and getattr(called, "__name__", "") in _CHANCE:
            self.chance |= not frame.f_globals.get("__name__", "").startswith(_INFRASTRUCTURE)
        if self.chance or self.calls > 100_000:
            sys.setprofile(None)

    def _note_reader(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (file := relative(arguments[0])) in self.plan["data"]:
            frame: FrameType | None = sys._getframe(1)
            while frame and not frame.f_code.co_filename.startswith(COPY):
                frame = frame.f_back
            reader = frame.f_code.co_filename[len(COPY) :] if frame else "conftest.py"
            self.readers.setdefault(str(file), []).append(reader)

    def finish(self, status: int) -> None:
        self.channel.send(
            status=status,
            chance=self.chance or random.getstate() != self.seed or "numpy.random" in sys.modules,
            readers=self.readers,
            tampered=sorted(self.plugins + _replaced()),
            strays=_strays(self.plan["changed"]),
        )


def _is_projects(thing: Any) -> bool:
    if isinstance(thing, FunctionType):
        return thing.__code__.co_filename.startswith(COPY)
    module = sys.modules.get(thing.__module__)
    return str(getattr(module, "__file__", "")).startswith(COPY)


def _replaced() -> list[str]:
    """The parts of pytest and unittest that are now the project's own functions."""
    found = []
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] not in _FRAMEWORKS or relative(vars(module).get("__file__")):
            continue
        for key, value in list(vars(module).items()):
            own = issubclass(type(value), type) and value.__module__ == name
            for member, part in (vars(value) if own else {"": value}).items():
                if type(part) is FunctionType and _is_projects(part):
                    found.append(f"{name}.{key}.{member}".rstrip("."))
    return found


def _strays(changed: list[str]) -> list[str]:
    """Modules of the project that were imported from somewhere else than this copy."""
    names = set()
    for path in changed:
        folder, name = os.path.split(os.path.splitext(path)[0])
        while folder and os.path.exists(os.path.join(COPY, folder, "__init__.py")):
            folder, package = os.path.split(folder)
            name = f"{package}.{name}".replace(".__init__", "")
        if not any(relative(getattr(m, "__file__", "")) == path for m in _named(name)):
            names.add(name)
    library = os.path.dirname(os.path.realpath(os.__file__))
    strays = []
    for name, module in list(sys.modules.items()):
        file = os.path.realpath(getattr(module, "__dict__", {}).get("__file__") or COPY + "_")
        own = file[len(ORIGINAL) :]
        in_original = file.startswith(ORIGINAL) and (own in changed or os.path.exists(COPY + own))
        standard = file.startswith(library) and "-packages" not in file
        if in_original or (name in names and not file.startswith(COPY) and not standard):
            strays.append(name)
    return sorted(strays)


def _named(name: str) -> list[Any]:
    return [m for key, m in list(sys.modules.items()) if f".{key}".endswith(f".{name}")]


def main() -> None:
    channel = Channel()
    plan = channel.receive()
    if int(pytest.__version__.partition(".")[0]) < 7:
        sys.exit(f"pytest {pytest.__version__} is too old: install pytest 7 or later")
    reporter = Reporter(channel, plan)
    selection = SuiteSelection(plan["only"], plan["skip"], plan["changed"])
    reporter.finish(selection.run(plan["arguments"], reporter))
    channel.leave(0)  # A thread that a test left running must not hold up the verdict.


if __name__ == "__main__":
    main()
